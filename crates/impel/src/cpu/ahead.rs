//! Fetches a chunk's later input while the core is busy with arithmetic, and would leave the bus idle.

use std::ops::Range;

use super::Chunk;
use super::workers::Team;

/// How many positions ahead of the work the requests are.
const DISTANCE: usize = 2048;
/// A thread that waits asks for so many between its looks.
const IDLE_STEP: usize = 128;

/// So many bytes together are of a stream that is about to be read, and are fetched into the nearest cache.
#[cfg(target_arch = "x86_64")]
const MIN_NEAR_BYTES: usize = 256;

/// Something to be told how far the work has got. A burst of requests would stall the core, so it is told often.
pub(crate) trait Progress {
    /// The work has taken as long as `positions` more are worth.
    fn advance(&mut self, positions: usize);
}

/// For work that has nothing to ask for.
impl Progress for () {
    #[inline(always)]
    fn advance(&mut self, _: usize) {}
}

pub(crate) struct Ahead<'a, F> {
    rest: Range<usize>,
    /// After the rest comes the chunk that this thread runs after this one.
    chunk: Option<&'a Chunk<'a>>,
    prefetch: F,
}

impl<'a, F: Fn(usize, usize)> Ahead<'a, F> {
    /// `prefetch` takes a first position and a count, and must be harmless at any. Near the chunk's end this claims the
    /// next, which later ones may wait for. So little of the chunk's work may follow, and the pass must not break off.
    #[inline(always)]
    pub(crate) fn new(chunk: &'a Chunk<'a>, prefetch: F) -> Self {
        Self {
            rest: chunk.start.saturating_add(DISTANCE)..chunk.start + chunk.len,
            chunk: Some(chunk),
            prefetch,
        }
    }

    /// For positions that the work will come to next, and no others.
    #[inline(always)]
    pub(crate) fn over(rest: Range<usize>, prefetch: F) -> Self {
        Self { rest, chunk: None, prefetch }
    }
}

impl<F: Fn(usize, usize)> Ahead<'_, F> {
    /// For a stage that others may follow. It keeps to its own chunk.
    #[inline(always)]
    pub(crate) fn within_chunk(self) -> Self {
        Self { chunk: None, ..self }
    }

    /// Goes on while the thread has nothing else to do.
    #[inline(always)]
    pub(crate) fn until(&mut self, is_done: impl Fn() -> bool) {
        while self.rest.len() >= IDLE_STEP && !is_done() {
            self.advance(IDLE_STEP);
        }
    }
}

impl<F: Fn(usize, usize)> Progress for Ahead<'_, F> {
    #[inline(always)]
    fn advance(&mut self, positions: usize) {
        if self.rest.len() >= positions {
            (self.prefetch)(self.rest.start, positions);
            self.rest.start += positions;
        } else if let Some(chunk) = self.chunk.take().filter(|chunk| !chunk.team.is_absent()) {
            self.rest = start_of_next(chunk.team, chunk.number, chunk.start..chunk.start + chunk.len);
        }
    }
}

/// The processor's own prefetching starts afresh at each chunk, and takes a tenth of a long one to get going.
#[cold]
fn start_of_next(team: Team<'_>, number: usize, own: Range<usize>) -> Range<usize> {
    let next = (own.len() >= 4 * DISTANCE).then(|| team.claim_next()).flatten();
    next.map_or(0..0, |next| {
        let start = own.start.saturating_add((next - number).saturating_mul(own.len()));
        start..start.saturating_add(own.len())
    })
}

/// The [`Ahead`] for a chain's chunk.
macro_rules! ahead {
    ($chain:expr, $chunk:expr) => {
        $crate::cpu::Ahead::new(
            &$chunk,
            #[inline(always)]
            |first, count| $chain.prefetch(first, count),
        )
    };
}

pub(crate) use ahead;

/// Asks for the cache lines of `len` items from `start` on. It is harmless at any address.
#[inline(always)]
pub(crate) fn prefetch<T>(start: *const T, len: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..(len * size_of::<T>()).div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        let address = start.cast::<i8>().wrapping_add(64 * line);
        // SAFETY: every x86-64 has the instruction, and it never faults.
        unsafe {
            if len * size_of::<T>() >= MIN_NEAR_BYTES {
                _mm_prefetch::<_MM_HINT_T0>(address)
            } else {
                _mm_prefetch::<_MM_HINT_T1>(address)
            }
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (start, len);
}
