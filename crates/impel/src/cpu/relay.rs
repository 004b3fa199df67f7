//! Passes a running total from each chunk to the next.

use std::cell::UnsafeCell;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Chunk;
use super::workers::Team;

/// After this many spins, the thread ahead has probably lost its core.
const SPINS_BEFORE_YIELDING: usize = 2000;
/// Each look at the turn takes its cache line from the chunk that has it. So for each chunk that is ahead, a thread
/// spins this often between looks.
const SPINS_A_CHUNK: usize = 4;

/// It serves one pass at a time, as does the chain or the call that owns it.
pub(crate) struct Relay<T> {
    turn: AtomicUsize,
    total: UnsafeCell<T>,
}

// SAFETY: only the chunk whose turn it is uses the total, and one thread runs that chunk.
unsafe impl<T: Send> Sync for Relay<T> {}

impl<T: Copy> Relay<T> {
    pub(crate) fn new(start: T) -> Self {
        Self { turn: AtomicUsize::new(0), total: UnsafeCell::new(start) }
    }

    /// Waits for the chunks before this one and gives their total, which `extend` turns into the next chunk's.
    /// After the last chunk, the relay is ready for another pass.
    #[inline(always)]
    pub(crate) fn pass(&self, chunk: Chunk<'_>, extend: impl FnOnce(T) -> T) -> T {
        if self.turn.load(Acquire) != chunk.number {
            wait(&self.turn, chunk.number, chunk.team);
        }
        // SAFETY: it is this chunk's turn.
        let total = unsafe { &mut *self.total.get() };
        let before = *total;
        *total = extend(before);
        self.turn.store(if chunk.is_last { 0 } else { chunk.next }, Release);
        before
    }

    /// Whether [`pass`](Self::pass) would not wait.
    #[inline(always)]
    pub(crate) fn has_come_to(&self, chunk: Chunk<'_>) -> bool {
        self.turn.load(Acquire) == chunk.number
    }

    /// What [`pass`](Self::pass) will give, if no other chunk is running.
    #[inline(always)]
    pub(super) fn peek(&self, chunk: Chunk<'_>) -> Option<T> {
        // SAFETY: it is then this chunk's turn.
        chunk.team.is_absent().then(|| unsafe { *self.total.get() })
    }

    pub(crate) fn total(self) -> T {
        self.total.into_inner()
    }
}

fn wait(turn: &AtomicUsize, number: usize, team: Team<'_>) {
    let mut spun = 0;
    while let ahead @ 1.. = number.wrapping_sub(turn.load(Acquire)) {
        if team.has_failed() {
            resume_unwind(Box::new("an earlier chunk failed"));
        } else if spun < SPINS_BEFORE_YIELDING {
            let spins = 1 + SPINS_A_CHUNK * (ahead - 1).min(64);
            (0..spins).for_each(|_| std::hint::spin_loop());
            spun += spins;
        } else {
            team.give_way();
        }
    }
}
