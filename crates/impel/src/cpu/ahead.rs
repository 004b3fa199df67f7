//! Fetches a chunk's later input while the core is busy with arithmetic, and would leave the bus idle.

use std::ops::Range;

/// How many positions ahead of the work the requests are.
const DISTANCE: usize = 2048;

/// So many bytes together are of a stream that is about to be read, and are fetched into the nearest cache.
#[cfg(target_arch = "x86_64")]
const MIN_NEAR_BYTES: usize = 256;

/// Something to be told how far the work has got. A burst of requests would stall the core, so it is told often.
pub(crate) trait Progress {
    /// The work has taken as long as `positions` more are worth.
    fn advance(&mut self, positions: usize);
}

pub(crate) struct Ahead<F> {
    rest: Range<usize>,
    prefetch: F,
}

impl<F: Fn(usize, usize)> Ahead<F> {
    /// `prefetch` takes a first position and a count, which are within the `len` from `start` on.
    #[inline(always)]
    pub(crate) fn new(start: usize, len: usize, prefetch: F) -> Self {
        Self::over(start.saturating_add(DISTANCE)..start + len, prefetch)
    }

    /// The same for positions that the work will come to next.
    #[inline(always)]
    pub(crate) fn over(rest: Range<usize>, prefetch: F) -> Self {
        Self { rest, prefetch }
    }
}

impl<F: Fn(usize, usize)> Progress for Ahead<F> {
    #[inline(always)]
    fn advance(&mut self, positions: usize) {
        if self.rest.len() >= positions {
            (self.prefetch)(self.rest.start, positions);
            self.rest.start += positions;
        }
    }
}

/// The [`Ahead`] for a chain's chunk.
macro_rules! ahead {
    ($chain:expr, $chunk:expr) => {
        $crate::cpu::Ahead::new(
            $chunk.start,
            $chunk.len,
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
