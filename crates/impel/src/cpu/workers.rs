//! Runs a pass's chunks, and shares them out once that pays.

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
use super::{Chunks, Sharing};
use crate::operator::take_unwound_operator;
use crate::{Error, Fault, Result};

/// Waking other threads pays only for work that takes longer than this.
const WORTH_SHARING: Duration = Duration::from_micros(50);

/// The least that a cautious thread waits to join a pass before it gives up.
const MIN_PATIENCE: Duration = Duration::from_millis(10);

/// The part of a stage that one thread evaluates in one go.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) number: usize,
    /// The number of the chunk after it.
    pub(super) next: usize,
    pub(crate) is_last: bool,
    pub(super) team: Team<'a>,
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
}

/// The other chunks of a pass, if it has any, and the first fault among them.
#[derive(Clone, Copy)]
pub(super) struct Team<'a>(Option<&'a OnceLock<Fault>>);

impl Team<'_> {
    pub(super) fn has_failed(self) -> bool {
        self.0.is_some_and(|fault| fault.get().is_some())
    }

    /// Offers the core to a thread that the caller waits for.
    pub(super) fn give_way(self) {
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
    /// Calls `work` once for each chunk, starting them in order. A panic stops the pass, and is its fault.
    #[inline(always)]
    pub(crate) fn for_each(self, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
        if self.is_whole() { run_whole(self.len, work) } else { self.run_each(work) }
    }

    /// What `work` gives for each chunk. They must not be merged.
    pub(super) fn map<R: Send + Sync>(self, work: &(dyn Fn(Chunk<'_>) -> R + Sync)) -> Result<Vec<R>> {
        let results = Vec::from_iter((0..self.count()).map(|_| OnceLock::new()));
        self.for_each(&|chunk| _ = results[chunk.number].set(work(chunk)))?;
        Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    fn run_each(self, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
        self.until_break(&|chunk| {
            work(chunk);
            ControlFlow::Continue(())
        })
    }

    /// As `for_each`, but after a `Break` no more chunks start. All the chunks before that one still finish.
    pub(super) fn until_break(self, work: &(dyn Fn(Chunk<'_>) -> ControlFlow<()> + Sync)) -> Result<()> {
        let (count, fault) = (self.count(), OnceLock::new());
        let run = |number: usize, next: usize| {
            let start = number * self.each;
            let len = ((next - number) * self.each).min(self.len - start);
            let (is_last, team) = (next == count, Team(Some(&fault)));
            let work = || Rooms::with(|rooms| work(Chunk { start, len, number, next, is_last, team, rooms }));
            let was_in_chunk = IS_IN_CHUNK.replace(true);
            let flow = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
                let own = fault_of(panic);
                fault.get_or_init(|| own);
                ControlFlow::Break(())
            });
            IS_IN_CHUNK.set(was_in_chunk);
            flow.is_continue() && fault.get().is_none()
        };

        let start = (self.sharing != Sharing::None && count > 2).then(rough_nanos);
        let (mut done, mut next_look) = (self.done, self.done + 1);
        if self.is_eager && self.sharing != Sharing::None && done + 1 < count {
            self.share(done, MIN_PATIENCE, &|number| run(number, number + 1));
            done = count;
        }
        while done < count {
            // A look at the clock costs as much as a short chunk, so the looks grow rarer.
            if let Some(start) = start.filter(|_| done >= next_look && done < count - 1) {
                let pace = rough_nanos().saturating_sub(start) >> (done - self.done).ilog2();
                if u128::from(pace) * (count - done) as u128 > WORTH_SHARING.as_nanos() {
                    let patience = MIN_PATIENCE.max(4 * Duration::from_nanos(pace));
                    self.share(done, patience, &|number| run(number, number + 1));
                    break;
                }
                next_look = done + 7 * (done - self.done);
            }
            let next = count.min(done + self.stride(done - self.done, start.is_some()));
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

/// Runs a whole pass of `len` items as one chunk on this thread, with no clock and nothing shared. A panic is its fault.
///
/// A chain's cursor takes from 1 to 2^15 items.
#[inline(always)]
pub(crate) fn as_one_chunk<R>(len: usize, work: impl FnOnce(Chunk<'_>) -> R) -> Result<R> {
    caught(
        #[inline(always)]
        || {
            Rooms::with(
                #[inline(always)]
                |rooms| {
                    work(Chunk { start: 0, len, number: 0, next: 1, is_last: true, team: Team(None), rooms })
                },
            )
        },
    )
}

fn run_whole(len: usize, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
    if len == 0 { Ok(()) } else { as_one_chunk(len, work) }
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
#[inline(always)]
pub(super) fn caught<R>(work: impl FnOnce() -> R) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| Error::Fault(fault_of(panic)))
}

#[cold]
fn fault_of(panic: Box<dyn Any + Send>) -> Fault {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let (file, line) = take_unwound_operator().map_or(("", 0), |operator| (operator.file(), operator.line()));
    Fault { cause: text.unwrap_or("a panic with no message").into(), file, line }
}
