//! The threads that copy between a transfer's host memory and its staging buffers.
//!
//! Helpers come from the current rayon pool, and take pieces from a counter, as the calling thread does. That thread
//! waits only for pieces that have been taken, never for a helper to start, so a pool that is busy or blocked costs
//! speed and nothing else.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use super::staging::Ring;
use super::{Direction, host_copy};

/// One core copies this much in about the time that it takes to wake another.
const SOLO_BYTES: usize = 768 << 10;
const BYTES_PER_THREAD: usize = 256 << 10;

/// Enough to fill the bus even while each page that they write is a fault.
const MOST_THREADS: usize = 13;

/// With this many at work, the calling thread does more good by keeping the bus fed.
const ENOUGH_HELPERS: usize = 4;

/// Pieces are short, as a slot waits for its slowest one.
const SMALLEST_PIECE: usize = 32 << 10;
const LARGEST_PIECE: usize = 256 << 10;

/// In new memory they are as long as a huge page, so that threads seldom fault on the same one.
const LARGEST_PIECE_OF_NEW_MEMORY: usize = 2 << 20;

/// A shorter download is left in the cache, for its reader.
const UNCACHED_DOWNLOAD_BYTES: usize = 16 << 20;

/// A helper that finds no piece for this long goes back to its pool.
const PATIENCE: Duration = Duration::from_micros(300);

/// A helper keeps its board until it has had its turn, which a pool that stays busy never gives it. So a thread that has
/// left this many boards behind calls no more.
const MOST_BOARDS: usize = 32;

thread_local! {
    /// Each board of this thread's holds a clone.
    static BOARDS: Arc<()> = Arc::default();
}

/// How many threads copy, the calling one included, unless the transfer is too short to share.
pub(super) fn threads_for(bytes: usize) -> Option<usize> {
    (bytes > SOLO_BYTES)
        .then(|| (bytes / BYTES_PER_THREAD).min(MOST_THREADS).min(rayon::current_num_threads()))
}

/// What is to be copied.
pub(super) struct Job {
    pub(super) direction: Direction,
    pub(super) host: *mut u8,
    pub(super) ring: Ring,
    pub(super) bytes: usize,
}

// SAFETY: its pointers are followed only within a piece, which one thread has taken.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

struct Board {
    job: Job,
    piece: usize,
    /// The pieces before this may be taken.
    opened: AtomicUsize,
    /// The first piece that has not been taken.
    next: AtomicUsize,
    is_copied: Box<[AtomicBool]>,
    /// The helpers that have been called and have not left.
    called: AtomicUsize,
    at_work: AtomicUsize,
    most_helpers: usize,
    _counted: Arc<()>,
}

/// The calling thread's end of a job. Dropping it stops the work, and waits for the pieces in hand.
pub(super) struct Crew {
    board: Arc<Board>,
    pieces_per_chunk: usize,
    /// The pieces before this are known to be copied.
    copied: usize,
}

impl Crew {
    /// `chunk` is a power of two.
    ///
    /// # Safety
    /// Both ends of a chunk are valid, and free of conflicting use, from when it is [opened](Self::open) until it is
    /// copied or this is dropped.
    pub(super) unsafe fn new(job: Job, chunk: usize) -> Self {
        let largest =
            if job.direction == Direction::DownToNew { LARGEST_PIECE_OF_NEW_MEMORY } else { LARGEST_PIECE };
        let piece = (job.bytes / 128).next_power_of_two().clamp(SMALLEST_PIECE, largest).min(chunk);
        let counted = BOARDS.try_with(Arc::clone).unwrap_or_default();
        let threads = threads_for(job.bytes).filter(|_| Arc::strong_count(&counted) <= MOST_BOARDS);
        let most_helpers = threads.map_or(0, |threads| threads - 1);
        let is_copied = (0..job.bytes.div_ceil(piece)).map(|_| AtomicBool::new(false)).collect();
        let [opened, next, called, at_work] = [0; 4].map(AtomicUsize::new);
        let board =
            Board { job, piece, opened, next, is_copied, called, at_work, most_helpers, _counted: counted };
        Self { board: Arc::new(board), pieces_per_chunk: chunk / piece, copied: 0 }
    }

    /// Lets the first `chunks` chunks be copied.
    pub(super) fn open(&self, chunks: usize) {
        self.board.opened.store((chunks * self.pieces_per_chunk).min(self.board.pieces()), Release);
        self.board.call_helper();
    }

    /// How many chunks are copied, with none missing before them.
    pub(super) fn chunks_copied(&mut self) -> usize {
        self.copied +=
            self.board.is_copied[self.copied..].iter().take_while(|flag| flag.load(Acquire)).count();
        if self.copied == self.board.pieces() {
            self.copied.div_ceil(self.pieces_per_chunk)
        } else {
            self.copied / self.pieces_per_chunk
        }
    }

    /// Whether all that is open had been copied at the last count.
    pub(super) fn is_idle(&self) -> bool {
        self.copied == self.board.opened.load(Relaxed)
    }

    /// Copies a piece on this thread, if there is one and the helpers are few.
    pub(super) fn lend_a_hand(&self) -> bool {
        self.board.at_work.load(Relaxed) < ENOUGH_HELPERS && self.board.copy_piece()
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        let taken = self.board.next.swap(self.board.pieces(), AcqRel);
        for is_copied in &self.board.is_copied[self.copied..taken] {
            while !is_copied.load(Acquire) {
                thread::yield_now();
            }
        }
    }
}

impl Board {
    fn pieces(&self) -> usize {
        self.is_copied.len()
    }

    /// Calls one more helper, if there is a piece for it. Waking a thread is slow, so all share that work too.
    fn call_helper(self: &Arc<Self>) {
        let waiting = self.opened.load(Relaxed).saturating_sub(self.next.load(Relaxed));
        let coming = |called: usize| called.saturating_sub(self.at_work.load(Relaxed));
        let one_more =
            |called| (called < self.most_helpers && coming(called) < waiting).then_some(called + 1);
        if self.called.fetch_update(Relaxed, Relaxed, one_more).is_ok() {
            let board = self.clone();
            rayon::spawn(move || board.help());
        }
    }

    fn help(self: &Arc<Self>) {
        self.at_work.fetch_add(1, Relaxed);
        let mut last_piece = Instant::now();
        while self.next.load(Relaxed) < self.pieces() && last_piece.elapsed() < PATIENCE {
            self.call_helper();
            if self.copy_piece() {
                last_piece = Instant::now();
            } else {
                thread::yield_now();
            }
        }
        self.at_work.fetch_sub(1, Relaxed);
        self.called.fetch_sub(1, Relaxed);
    }

    fn copy_piece(&self) -> bool {
        let take = |next| (next < self.opened.load(Acquire)).then_some(next + 1);
        let Ok(index) = self.next.fetch_update(AcqRel, Acquire, take) else { return false };
        let Job { direction, host, ref ring, bytes } = self.job;
        let offset = index * self.piece;
        let (host, staged) = (host.wrapping_add(offset), ring.at(offset));
        let (to, from) = if direction == Direction::Up { (staged, host) } else { (host, staged) };
        let skips_cache = direction == Direction::Up || bytes >= UNCACHED_DOWNLOAD_BYTES;
        // SAFETY: the piece is open and this thread's alone, and the crew is not dropped before the flag is set.
        unsafe { host_copy::copy(to, from, self.piece.min(bytes - offset), skips_cache) };
        self.is_copied[index].store(true, Release);
        true
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;
    use crate::Device;

    #[test]
    fn calls_for_help_do_not_pile_up_in_a_pool_that_stays_busy() {
        let items = vec![[7u128; 64]; SOLO_BYTES / 1024 + 1];
        let v = Device::simulator().upload(&items).unwrap();
        let (pool, end) = (rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap(), Barrier::new(3));
        let outcomes = pool.broadcast(|context| {
            let downloads = if context.index() == 0 { MOST_BOARDS + 5 } else { 0 };
            end.wait();
            let is_right = (0..downloads).all(|_| v.to_vec().is_ok_and(|copy| copy == items));
            let boards = BOARDS.with(Arc::strong_count);
            end.wait();
            (is_right, boards)
        });
        assert_eq!(outcomes[0], (true, MOST_BOARDS));
    }
}
