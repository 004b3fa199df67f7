//! Cuts a pass into chunks and shares them out.

use std::any::Any;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use super::clock::rough_nanos;
use super::room::{Room, Rooms};
use crate::operator::take_unwound_operator;
use crate::{Error, Fault, Result};

const MIN_CHUNK_ITEMS: usize = 1 << 8;
/// A stage that waits for earlier chunks has more to do for each.
const MIN_RELAYED_ITEMS: usize = 1 << 10;
const MIN_COARSE_ITEMS: usize = 1 << 12;
const MAX_CHUNK_ITEMS: usize = 1 << 15;
/// A chunk's buffers should stay in the core's own cache.
const MAX_BUFFER_BYTES: usize = 320 << 10;
/// Enough chunks to keep many threads evenly busy.
const WANTED_CHUNKS: usize = 64;
/// Waking other threads pays only for work that takes longer than this.
const WORTH_SHARING: Duration = Duration::from_micros(50);

/// The least that a cautious thread waits to join a pass before it gives up.
const MIN_PATIENCE: Duration = Duration::from_millis(10);

/// Whether other threads may join a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    None,
    Free,
    /// For chunks that wait for each other and run closures that may wait in rayon. A thread that takes up the
    /// pass may then be in the middle of a job that a running chunk needs, and must not wait for that chunk.
    Cautious,
}

/// A pass, cut into chunks of a power of two items.
#[derive(Clone, Copy)]
pub(crate) struct Chunks {
    pub(super) len: usize,
    pub(super) each: usize,
    pub(super) sharing: Sharing,
    /// How many chunks could be run as one, and how many will be.
    mergeable: usize,
    merged: usize,
}

/// The part of a stage that one thread evaluates in one go.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) number: usize,
    /// The number of the chunk after it.
    pub(super) next: usize,
    pub(crate) is_last: bool,
    fault: &'a OnceLock<Fault>,
    rooms: &'a Rooms,
}

impl Chunk<'_> {
    /// The same chunk in a stage where it starts at `start`.
    #[inline(always)]
    pub(crate) fn at(&self, start: usize) -> Self {
        Self { start, ..*self }
    }

    /// The part of the chunk that lies within a stage of only `len` positions, which may be none.
    #[inline(always)]
    pub(crate) fn within(&self, len: usize) -> Self {
        let start = self.start.min(len);
        Self { start, len: self.len.min(len - start), ..*self }
    }

    /// `len` slots for the chunk to work in.
    #[inline(always)]
    pub(crate) fn room<T>(&self, len: usize) -> Room<T> {
        self.rooms.take(len)
    }

    /// Whether another chunk has failed.
    pub(super) fn is_abandoned(&self) -> bool {
        self.fault.get().is_some()
    }

    /// Offers the core to a thread that this chunk waits for.
    pub(super) fn give_way(&self) {
        HAS_GIVEN_WAY.set(true);
        thread::yield_now();
    }
}

thread_local! {
    /// Such a thread would wait in vain for the running chunks, since one of them may be its own.
    static IS_IN_CHUNK: Cell<bool> = const { Cell::new(false) };
    /// Such a thread yields once more before it claims a chunk. Two that share a core would else go on taking turns.
    static HAS_GIVEN_WAY: Cell<bool> = const { Cell::new(false) };
}

impl Chunks {
    /// Cuts `len` items, for each of which a chunk may buffer `item_bytes`.
    #[inline]
    pub(crate) fn new(len: usize, item_bytes: usize, sharing: Sharing) -> Self {
        let longest = match item_bytes {
            bytes if bytes <= MAX_BUFFER_BYTES / MAX_CHUNK_ITEMS => MAX_CHUNK_ITEMS,
            bytes => 1 << (MAX_BUFFER_BYTES / bytes).max(1).ilog2(),
        };
        let bits = (len / WANTED_CHUNKS).max(MIN_CHUNK_ITEMS).min(longest).ilog2();
        Self { len, each: 1 << bits, sharing, mergeable: longest >> bits, merged: 1 }
    }

    /// For a chain whose stages hand totals on from chunk to chunk. Its cuts show in the rounding, and so are fixed.
    #[inline]
    pub(crate) fn relayed(self) -> Self {
        Self { each: self.each.max(MIN_RELAYED_ITEMS.min(self.each * self.mergeable)), mergeable: 1, ..self }
    }

    /// For a pass whose result does not depend on the cuts. While one thread runs it alone, a chunk may stand for a
    /// power of two of them, which divides its number.
    #[inline]
    pub(crate) fn merged(self) -> Self {
        Self { merged: self.mergeable, ..self }
    }

    /// For a pass whose chunks are dear to start, and each buffer `item_bytes` for an item and nothing else.
    #[inline]
    pub(super) fn coarse(self, item_bytes: usize) -> Self {
        let each = (self.len / WANTED_CHUNKS).max(MIN_COARSE_ITEMS).min(MAX_BUFFER_BYTES / item_bytes.max(1));
        Self { each: 1 << each.max(1).ilog2(), mergeable: 1, merged: 1, ..self }
    }

    /// For the calling thread only.
    pub(super) fn alone(self) -> Self {
        Self { sharing: Sharing::None, ..self }
    }

    /// `count` jobs that are each worth a chunk.
    pub(super) fn singly(count: usize, sharing: Sharing) -> Self {
        Self { len: count, each: 1, sharing, mergeable: 1, merged: 1 }
    }

    #[inline]
    pub(super) fn count(self) -> usize {
        self.len.checked_sub(1).map_or(0, |last| self.number_at(last) + 1)
    }

    /// The number of the chunk that has a position.
    #[inline]
    pub(super) fn number_at(self, position: usize) -> usize {
        position >> self.each.trailing_zeros()
    }

    /// Calls `work` once for each chunk, starting them in order. A panic stops the pass, and is its fault.
    #[inline]
    pub(crate) fn for_each(self, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
        self.until_break(&|chunk| {
            work(chunk);
            ControlFlow::Continue(())
        })
    }

    /// The same, but after a `Break` no more chunks start. All the chunks before that one still finish.
    pub(super) fn until_break(self, work: &(dyn Fn(Chunk<'_>) -> ControlFlow<()> + Sync)) -> Result<()> {
        let (count, fault) = (self.count(), OnceLock::new());
        let run = |number: usize, next: usize| {
            let start = number * self.each;
            let len = ((next - number) * self.each).min(self.len - start);
            let chunk = Chunk {
                start,
                len,
                number,
                next,
                is_last: next == count,
                fault: &fault,
                rooms: &Rooms::default(),
            };
            let was_in_chunk = IS_IN_CHUNK.replace(true);
            let flow = catch_unwind(AssertUnwindSafe(|| work(chunk))).unwrap_or_else(|panic| {
                let own = fault_of(panic);
                fault.get_or_init(|| own);
                ControlFlow::Break(())
            });
            IS_IN_CHUNK.set(was_in_chunk);
            flow.is_continue() && fault.get().is_none()
        };

        let start = (self.sharing != Sharing::None && count > 2).then(rough_nanos);
        let (mut done, mut next_look) = (0, 1);
        while done < count {
            // A look at the clock costs as much as a short chunk, so the looks grow rarer.
            if let Some(start) = start.filter(|_| done >= next_look && done < count - 1) {
                let pace = rough_nanos().saturating_sub(start) >> done.ilog2();
                if u128::from(pace) * (count - done) as u128 > WORTH_SHARING.as_nanos() {
                    let patience = MIN_PATIENCE.max(4 * Duration::from_nanos(pace));
                    self.share(done, patience, &|number| run(number, number + 1));
                    break;
                }
                next_look = 4 * done;
            }
            let next =
                count.min(done + if start.is_some() { done.clamp(1, self.merged) } else { self.merged });
            if !run(done, next) {
                break;
            }
            done = next;
        }
        fault.into_inner().map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }

    /// Runs the chunks from `first` on in the current rayon pool, for as long as `run` returns true.
    fn share(self, first: usize, patience: Duration, run: &(dyn Fn(usize) -> bool + Sync)) {
        let count = self.count();
        // Once a chunk has finished, none before it holds up any other.
        let (claimed, cleared) = (AtomicUsize::new(first), AtomicUsize::new(first));
        let drain = || {
            while let number = claimed.fetch_add(1, Relaxed)
                && number < count
            {
                if !run(number) {
                    claimed.store(count, Relaxed);
                } else if self.sharing == Sharing::Cautious {
                    cleared.fetch_max(number + 1, Relaxed);
                }
                if HAS_GIVEN_WAY.take() {
                    thread::yield_now();
                }
            }
        };
        let outlasts_running_chunks = || {
            let (running, start) = (claimed.load(Relaxed), Instant::now());
            while cleared.load(Relaxed) < running {
                if IS_IN_CHUNK.get() || claimed.load(Relaxed) >= count || start.elapsed() > patience {
                    return false;
                }
                thread::yield_now();
            }
            true
        };
        let help = || {
            if self.sharing == Sharing::Free || outlasts_running_chunks() {
                drain();
            }
        };
        rayon::in_place_scope(|scope| {
            recruit(scope, rayon::current_num_threads().min(count - first) - 1, &help);
            drain();
        });
    }
}

/// Has so many threads call `help`. Each wakes two more, as to wake them all would hold up the first.
fn recruit<'s>(scope: &rayon::Scope<'s>, threads: usize, help: &'s (dyn Fn() + Sync)) {
    for team in [threads.div_ceil(2), threads / 2].into_iter().filter(|&team| team > 0) {
        scope.spawn(move |scope| {
            recruit(scope, team - 1, help);
            help();
        });
    }
}

/// Makes a fault of a panic in `work`.
#[inline]
pub(super) fn caught<R>(work: impl FnOnce() -> R) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| Error::Fault(fault_of(panic)))
}

pub(super) fn fault_of(panic: Box<dyn Any + Send>) -> Fault {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let (file, line) = take_unwound_operator().map_or(("", 0), |operator| (operator.file(), operator.line()));
    Fault { cause: text.unwrap_or("a panic with no message").into(), file, line }
}
