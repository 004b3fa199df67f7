//! What the scheme needs to know of an order.

use std::ops::Range;

use super::workspace::Workspace;
use crate::Result;
use crate::cpu::Sharing;
use crate::segments::Cuts;

/// How to sort some rows. The methods must be given rows that exist, and that no other thread is writing.
pub(super) trait Order: Sync {
    fn traits(&self) -> Traits;

    /// Where the longest start of the range ends that has the slope. The range is not empty.
    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize;

    /// Chooses about so many buckets, which are at least two and less than half of the most that there can be.
    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_>;

    /// Sorts two rows or more, which no other thread may read either.
    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace);

    /// The same for each of some segments of `len` rows, which may have fewer than two.
    unsafe fn sort_each(
        &self,
        (cuts, len): (Cuts<'_>, usize),
        segments: Range<usize>,
        space: &mut Workspace,
    ) {
        for range in segments.map(|segment| cuts.range(segment, len)).filter(|range| range.len() > 1) {
            // SAFETY: the caller's promise is passed on.
            unsafe { self.sort_small(range, space) };
        }
    }

    /// Sorts them by their [tally](super::tally), if that suits them, and says whether it did. No other thread may
    /// read them.
    unsafe fn sort_by_counting(&self, _range: Range<usize>, _sharing: Sharing) -> Result<bool> {
        Ok(false)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Traits {
    /// The bytes that `sort_small` takes for each row.
    pub(super) room_for_a_row: usize,
    /// Fewer rows go to `sort_small` without a look at whether they need it.
    pub(super) min_surveyed: usize,
    /// One core sorts so many rows in less time than it takes to share them out.
    pub(super) max_unshared: usize,
    /// Whether equal rows must keep their order.
    pub(super) is_stable: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub(super) is_falling: bool,
    /// Whether a tie ends it.
    pub(super) is_strict: bool,
}

impl Slope {
    pub(super) const RISING: Self = Self { is_falling: false, is_strict: false };
    pub(super) const FALLING: Self = Self { is_falling: true, is_strict: false };

    /// [`Order::end_of_run`], for an order that says whether the row at one index precedes that at another. Those
    /// compare `key_bytes` each, which is a constant.
    #[inline(always)]
    pub(super) fn end_of_run(
        self,
        range: Range<usize>,
        key_bytes: usize,
        precedes: impl Fn(usize, usize) -> bool,
    ) -> usize {
        /// So many rows are compared with no branch between them, by vector instructions if they can be.
        const STRIDE: usize = 32;
        let back = usize::from(self.is_falling != self.is_strict);
        let mut next = range.start + 1;
        loop {
            for _ in 0..STRIDE / 4 {
                if next == range.end || precedes(next - back, next - 1 + back) != self.is_strict {
                    return next;
                }
                next += 1;
            }
            // Rows that are out of order mostly show it at once, so strides come second.
            while key_bytes <= 8 && range.end - next >= STRIDE {
                let mut holding = 0u32;
                for index in next..next + STRIDE {
                    holding += u32::from(precedes(index - back, index - 1 + back));
                }
                if holding != STRIDE as u32 * u32::from(self.is_strict) {
                    break;
                }
                next += STRIDE;
            }
        }
    }
}

/// A division of rows into buckets, each of which comes wholly before the next.
pub(super) struct Split<'a> {
    pub(super) buckets: usize,
    pub(super) bucket_of_cell: Vec<u16>,
    pub(super) find_cells: Box<FindCells<'a>>,
}

/// Finds the cells of up to a [batch](super::deal::BATCH) of rows, from a position on.
type FindCells<'a> = dyn Fn(usize, &mut [u16]) + Sync + 'a;

impl<'a> Split<'a> {
    pub(super) fn new(bucket_of_cell: Vec<u16>, find_cells: impl Fn(usize, &mut [u16]) + Sync + 'a) -> Self {
        let buckets = bucket_of_cell.last().map_or(0, |&last| usize::from(last) + 1);
        Self { buckets, bucket_of_cell, find_cells: Box::new(find_cells) }
    }
}

/// Steps of the golden ratio fall into step with no period of the input.
pub(super) fn sample_positions(range: &Range<usize>, count: usize) -> impl Iterator<Item = usize> + use<> {
    let (start, len) = (range.start, range.len() as u128);
    let fractions = (0..count as u64).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    fractions.map(move |fraction| start + ((u128::from(fraction) * len) >> 64) as usize)
}
