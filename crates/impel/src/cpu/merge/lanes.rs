//! The parts that a walk along two sorted inputs is cut into.
//!
//! A walk is a chain of loads and comparisons, each of which waits for the last. So a chunk is cut again, into lanes
//! whose steps are taken in turn, and the core overlaps those.

use std::ops::Range;

use crate::cpu::search::bisect;
use crate::cpu::wide::MAX_NARROW_BYTES;

pub(super) const LANES: usize = 4;
/// If a lane has so many items of one input for each of the other, they are best taken a run at a time.
const LOPSIDED: usize = 32;
/// The end of a run is first sought among every so many items.
const STRIDE: usize = 16;

/// What is left of a lane's part of each input.
#[derive(Clone, Default)]
pub(super) struct Lane {
    pub(super) i: Range<usize>,
    pub(super) j: Range<usize>,
    /// Where it puts the next item that it keeps.
    pub(super) slot: usize,
}

impl Lane {
    /// Between two cuts. Together its parts are as long as the way between those, even if they cross.
    #[inline(always)]
    pub(super) fn between((i, j): (usize, usize), (end_i, end_j): (usize, usize)) -> Self {
        let count = end_i + end_j - i - j;
        let from_first = end_i.saturating_sub(i).min(count);
        Self { i: i..i + from_first, j: j..j + count - from_first, slot: i + j }
    }

    /// How many steps it can take for certain.
    #[inline(always)]
    pub(super) fn steps(&self) -> usize {
        self.i.len().min(self.j.len())
    }

    #[inline(always)]
    pub(super) fn is_lopsided(&self) -> bool {
        self.steps() < (self.i.len() + self.j.len()) / LOPSIDED
    }
}

/// Where the run ends that starts `positions`. It leaves at least one of them. A run of wide items comes in pieces, so
/// that the misses of its search overlap those of its copy.
#[inline(always)]
pub(super) fn end_of_run<T>(positions: &Range<usize>, is_in_run: impl Fn(usize) -> bool) -> usize {
    let (mut start, last) = (positions.start, positions.end - 1);
    while last - start >= STRIDE && is_in_run(start + STRIDE - 1) {
        start += STRIDE;
        if size_of::<T>() > MAX_NARROW_BYTES {
            return start;
        }
    }
    bisect([start], (last - start).min(STRIDE - 1), &[()], |position, ()| is_in_run(position))[0]
}
