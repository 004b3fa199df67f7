//! Runs a pass's chunks, and shares them out once that pays.

use std::any::Any;
use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use super::clock::rough_nanos;
use super::enlist::with_help;
use super::room::Rooms;
use super::{Chunk, Chunks, Sharing};
use crate::operator::take_unwound_operator;
use crate::{Error, Fault, Result};

/// Waking other threads pays only for work that takes longer than this, and each should get so much of it.
const WORTH_SHARING_NANOS: u64 = 35_000;
const SHARE_NANOS: u64 = 2_000;
/// Between passes that start within this time of each other, the threads stay awake.
const SERIES_NANOS: u64 = 60_000;
/// Work whose chunks need not take turns is then worth sharing if it takes so long, and so much longer for each thread.
const AWAKE_NANOS: (u64, u64) = (12_000, 500);
/// A chunk of one quick item may take this long, if nothing is in the cache.
const COLD_NANOS: u64 = 5_000;
/// So many items nearly always take that long.
const MIN_UNTIMED_ITEMS: usize = 1 << 21;
/// The least that a cautious thread waits to join a pass before it gives up.
const MIN_PATIENCE: Duration = Duration::from_millis(10);

thread_local! {
    /// Such a thread would wait in vain for the running chunks, since one of them may be its own.
    static IS_IN_CHUNK: Cell<bool> = const { Cell::new(false) };
    /// When this thread last began to time a pass.
    static LAST_START: Cell<u64> = const { Cell::new(0) };
}

type Work<'a> = &'a (dyn Fn(Chunk<'_>) -> ControlFlow<()> + Sync);

impl Chunks {
    /// Calls `work` once for each chunk. A panic stops the pass, and is its fault.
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
        let work = |chunk: Chunk<'_>| {
            work(chunk);
            ControlFlow::Continue(())
        };
        // A cautious thread has to know how long a chunk takes.
        Pass::run(
            self,
            &work,
            self.sharing == Sharing::Free && (self.is_eager || self.len >= MIN_UNTIMED_ITEMS),
        )
    }

    /// As `for_each`, but after a `Break` no more chunks start. All those that have started still finish.
    pub(super) fn until_break(self, work: Work<'_>) -> Result<()> {
        Pass::run(self, work, false)
    }
}

/// Runs a whole pass of `len` items as one chunk on this thread, with no clock and nothing shared. A panic is its fault.
///
/// A chain's cursor takes from 1 to 2^15 items, or any number if it has no stages.
#[inline(always)]
pub(crate) fn as_one_chunk<R>(len: usize, work: impl FnOnce(Chunk<'_>) -> R) -> Result<R> {
    caught(
        #[inline(always)]
        || {
            Rooms::with(
                #[inline(always)]
                |rooms| {
                    work(Chunk {
                        start: 0,
                        len,
                        number: 0,
                        next: 1,
                        is_last: true,
                        keeps_gaps: true,
                        team: Team(None),
                        rooms,
                    })
                },
            )
        },
    )
}

fn run_whole(len: usize, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
    if len == 0 { Ok(()) } else { as_one_chunk(len, work) }
}

struct Pass<'a> {
    chunks: Chunks,
    work: Work<'a>,
    fault: OnceLock<Fault>,
}

impl Pass<'_> {
    /// Unless the pass `is_long`, the caller starts alone, and times itself.
    #[inline(always)]
    fn run(chunks: Chunks, work: Work<'_>, is_long: bool) -> Result<()> {
        let pass = Pass { chunks, work, fault: OnceLock::new() };
        if is_long {
            pass.share(chunks.done, usize::MAX, MIN_PATIENCE);
        } else {
            let has_shared = pass.start_alone();
            chunks.on_trial.inspect(|site| site.note(chunks.len, !has_shared));
        }
        pass.fault.into_inner().map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }

    /// Says whether it came to share the pass.
    fn start_alone(&self) -> bool {
        let (first, count) = (self.chunks.done, self.chunks.count());
        let start = (self.chunks.sharing != Sharing::None && count > 2).then(rough_nanos);
        let is_in_series = start
            .is_some_and(|start| start.wrapping_sub(LAST_START.replace(start)) < SERIES_NANOS)
            && !self.chunks.is_slow_to_start
            && !self.chunks.is_ordered;
        let (mut done, mut next_look) = (first, first + 1);
        while done < count {
            // A look at the clock costs as much as a short chunk, so the looks grow rarer.
            if let Some(start) = start.filter(|_| done >= next_look && done < count - 1) {
                let elapsed = rough_nanos().saturating_sub(start);
                let pace = elapsed >> (done - first).ilog2();
                let rest = pace.saturating_mul((count - done) as u64);
                if is_worth_sharing(rest, is_in_series)
                    && (self.chunks.on_trial.is_none() || elapsed > COLD_NANOS)
                {
                    let threads = (rest / SHARE_NANOS).try_into().unwrap_or(usize::MAX);
                    self.share(done, threads, MIN_PATIENCE.max(4 * Duration::from_nanos(pace)));
                    return true;
                }
                next_look = done + 7 * (done - first);
            }
            let next = count.min(done + self.chunks.stride(done - first, start.is_some()));
            if !self.run_as_one(done..next, Team(None)) {
                break;
            }
            done = next;
        }
        false
    }

    /// Says whether to go on.
    #[inline(always)]
    fn run_as_one(&self, Range { start: number, end: next }: Range<usize>, team: Team<'_>) -> bool {
        let Chunks { len, each, .. } = self.chunks;
        let (start, is_last) = (number * each, next == self.chunks.count());
        let len = ((next - number) * each).min(len - start);
        let was_in_chunk = IS_IN_CHUNK.replace(true);
        let work = || {
            Rooms::with(|rooms| {
                (self.work)(Chunk { start, len, number, next, is_last, keeps_gaps: true, team, rooms })
            })
        };
        let flow = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            _ = self.fault.set(fault_of(panic));
            ControlFlow::Break(())
        });
        IS_IN_CHUNK.set(was_in_chunk);
        flow.is_continue() && self.fault.get().is_none()
    }

    /// Runs the chunks from `first` on in the current rayon pool, on so many threads at most.
    #[inline(never)]
    fn share(&self, first: usize, most_threads: usize, patience: Duration) {
        let (count, pool) = (self.chunks.count(), rayon::current_num_threads());
        let threads = pool.min(most_threads).min(count.saturating_sub(first)).max(1);
        // From pass to pass, a thread has the same lane, and so may find its items in its cache.
        let lanes = if self.chunks.is_ordered { 1 } else { threads };
        let edge = |lane: usize| (count as u128 * lane as u128 / lanes as u128).max(first as u128) as usize;
        let lanes =
            Vec::from_iter((0..lanes).map(|lane| Lane { next: edge(lane).into(), end: edge(lane + 1) }));
        let index = || rayon::current_thread_index().unwrap_or(pool - 1);
        let own_index = index();
        // Once a chunk of an ordered pass has finished, none before it holds up any other.
        let cleared = AtomicUsize::new(first);
        let is_cautious = self.chunks.sharing == Sharing::Cautious;
        let drain = || {
            let home = (index() + pool - own_index) % pool % lanes.len();
            for lane in lanes[home..].iter().chain(&lanes[..home]) {
                let member = Member {
                    fault: &self.fault,
                    lane,
                    claimed: Cell::new(None),
                    has_given_way: Cell::new(false),
                };
                while let Some(number) = member.claimed.take().or_else(|| lane.claim()) {
                    if !self.run_as_one(number..number + 1, Team(Some(&member))) {
                        return lanes.iter().for_each(|lane| lane.next.store(lane.end, Relaxed));
                    } else if is_cautious {
                        cleared.fetch_max(number + 1, Relaxed);
                    }
                    // Two threads that share a core would else go on taking turns.
                    if member.has_given_way.take() {
                        thread::yield_now();
                    }
                }
            }
        };
        let outlasts_running_chunks = || {
            let (claimed, start) = (&lanes[0].next, Instant::now());
            let running = claimed.load(Relaxed);
            while cleared.load(Relaxed) < running {
                if IS_IN_CHUNK.get() || claimed.load(Relaxed) >= count || start.elapsed() > patience {
                    return false;
                }
                thread::yield_now();
            }
            true
        };
        let help = || {
            if !is_cautious || outlasts_running_chunks() {
                drain();
            }
        };
        with_help(threads - 1, &help, drain);
    }
}

#[inline]
fn is_worth_sharing(nanos: u64, is_in_series: bool) -> bool {
    let (least, each) = AWAKE_NANOS;
    nanos > WORTH_SHARING_NANOS
        || is_in_series && nanos > least && nanos > least + each * rayon::current_num_threads() as u64
}

/// Chunks that are claimed in order.
#[repr(align(128))]
struct Lane {
    next: AtomicUsize,
    end: usize,
}

impl Lane {
    fn claim(&self) -> Option<usize> {
        // To look first leaves a finished lane's line in every cache.
        let is_open = self.next.load(Relaxed) < self.end;
        is_open.then(|| self.next.fetch_add(1, Relaxed)).filter(|&number| number < self.end)
    }
}

/// One thread's part in a pass that is shared.
struct Member<'a> {
    fault: &'a OnceLock<Fault>,
    lane: &'a Lane,
    /// The chunk that it will run next, if it has claimed that early.
    claimed: Cell<Option<usize>>,
    has_given_way: Cell<bool>,
}

/// A chunk's link to the other threads of its pass, if there are any yet.
#[derive(Clone, Copy)]
pub(super) struct Team<'a>(Option<&'a Member<'a>>);

impl Team<'_> {
    /// Whether all the earlier chunks have finished, and no later one has begun.
    #[inline(always)]
    pub(super) fn is_absent(self) -> bool {
        self.0.is_none()
    }

    pub(super) fn has_failed(self) -> bool {
        self.0.is_some_and(|member| member.fault.get().is_some())
    }

    /// Offers the core to a thread that the caller waits for.
    pub(super) fn give_way(self) {
        self.0.inspect(|member| member.has_given_way.set(true));
        thread::yield_now();
    }

    /// Claims the chunk that this thread will run next, and gives its number. A `Break` would leave that undone.
    pub(super) fn claim_next(self) -> Option<usize> {
        let member = self.0?;
        member.claimed.set(member.claimed.get().or_else(|| member.lane.claim()));
        member.claimed.get()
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
