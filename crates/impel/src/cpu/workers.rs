//! Cuts a pass into chunks and shares them out.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::operator::take_unwound_operator;
use crate::{Error, Fault, Result};

const MIN_CHUNK_ITEMS: usize = 1 << 8;
const MAX_CHUNK_ITEMS: usize = 1 << 15;
/// A chunk's buffer should stay in the core's own cache.
const MAX_BUFFER_BYTES: usize = 1 << 17;
/// Enough chunks to keep many threads evenly busy.
const WANTED_CHUNKS: usize = 64;
/// Waking other threads pays only for work that takes longer than this.
const WORTH_SHARING: Duration = Duration::from_micros(20);

/// A pass, cut into chunks of a power of two items.
#[derive(Clone, Copy)]
pub(crate) struct Chunks {
    len: usize,
    each: usize,
    is_parallel: bool,
}

/// The part of a stage that one thread evaluates in one go.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) number: usize,
    pub(crate) is_last: bool,
    fault: &'a OnceLock<Fault>,
}

impl Chunk<'_> {
    /// The same chunk in a stage where it starts at `start`.
    pub(crate) fn at(&self, start: usize) -> Self {
        Self { start, ..*self }
    }

    /// Whether another chunk has failed.
    pub(super) fn is_abandoned(&self) -> bool {
        self.fault.get().is_some()
    }
}

thread_local! {
    static IS_IN_CHUNK: Cell<bool> = const { Cell::new(false) };
}

impl Chunks {
    /// Cuts `len` items, for each of which a chunk may buffer `item_bytes`.
    pub(crate) fn new(len: usize, item_bytes: usize, is_parallel: bool) -> Self {
        let fitting = MAX_BUFFER_BYTES / item_bytes.max(1);
        let each = (len / WANTED_CHUNKS).clamp(MIN_CHUNK_ITEMS, MAX_CHUNK_ITEMS).min(fitting).max(1);
        Self { len, each: 1 << each.ilog2(), is_parallel }
    }

    pub(super) fn count(self) -> usize {
        self.len.div_ceil(self.each)
    }

    /// Calls `work` once for each chunk, starting them in order. A panic stops the pass, and is its fault.
    pub(crate) fn for_each(self, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
        let (count, claimed, fault) = (self.count(), AtomicUsize::new(0), OnceLock::new());
        let run = |number: usize| {
            let start = number * self.each;
            let len = self.each.min(self.len - start);
            let chunk = Chunk { start, len, number, is_last: number + 1 == count, fault: &fault };
            let was_in_chunk = IS_IN_CHUNK.replace(true);
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(chunk))) {
                let own = fault_of(panic);
                fault.get_or_init(|| own);
            }
            IS_IN_CHUNK.set(was_in_chunk);
        };

        let start = (self.is_parallel && count > 2).then(Instant::now);
        let mut done = 0;
        while done < count && fault.get().is_none() {
            let is_slow = |start: Instant| start.elapsed().as_nanos() * (count - done) as u128 / done as u128;
            if done.is_power_of_two() && start.is_some_and(|start| is_slow(start) > WORTH_SHARING.as_nanos())
            {
                break;
            }
            run(done);
            done += 1;
        }
        let claim =
            || Some(done + claimed.fetch_add(1, Relaxed)).filter(|&n| n < count && fault.get().is_none());
        let drain = || std::iter::from_fn(claim).for_each(run);
        if done < count {
            rayon::in_place_scope(|scope| {
                for _ in 1..rayon::current_num_threads().min(count - done) {
                    // A closure that itself waits in rayon may steal this job. Its thread must not then claim
                    // a chunk that waits for the one it holds.
                    scope.spawn(|_| {
                        if !IS_IN_CHUNK.get() {
                            drain()
                        }
                    });
                }
                drain();
            });
        }
        fault.into_inner().map_or(Ok(()), |fault| Err(Error::Fault(fault)))
    }
}

fn fault_of(panic: Box<dyn Any + Send>) -> Fault {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    let (file, line) = take_unwound_operator().map_or(("", 0), |operator| (operator.file(), operator.line()));
    Fault { cause: text.unwrap_or("a panic with no message").into(), file, line }
}
