//! Searches a sorted chain for many needles.

use std::ops::Range;

use super::{Chunk, Chunks};
use crate::iter::{self, Cursor, Mode, Sink};
use crate::sorted::path::gallop;
use crate::sorted::{Order, Question, Wanted};
use crate::{IndexedChain, Result};

/// Needles that are searched in step, so that their cache misses overlap.
const TOGETHER: usize = 16;
/// How far beyond the last needle so many are sought first.
const NEAR: usize = 63;

/// # Safety
/// The chain is described and `Clone`, its memory is the host's, and `position` is inside it.
#[inline(always)]
pub(super) unsafe fn item_at<M: Mode, C: IndexedChain<M>>(
    chain: &C,
    chunk: Chunk<'_>,
    position: usize,
) -> C::Item {
    // SAFETY: reading a position again is as reading it from a clone.
    unsafe { iter::item_at(chain, chunk, position) }.expect("an indexed chain has no filter")
}

/// # Safety
/// Both chains are described and in the host's memory, the table is `Clone`, and the chunks and the sink are as long as
/// the needles.
pub(crate) unsafe fn search<M: Mode, C: IndexedChain<M>, O: Order<C::Item, M>, Q: Question<R>, R>(
    chunks: Chunks,
    (table, order): (&C, &O),
    needles: &impl IndexedChain<M, Item = O::Key>,
    sink: impl Sink<Item = R>,
) -> Result<()> {
    let len = table.len();
    chunks.for_each(&|chunk| {
        // SAFETY: every position below is less than `len`, whatever the comparisons say.
        let key_at = |position| order.key(unsafe { item_at(table, chunk, position) });
        let is_passed = |position, needle| match Q::WANTED {
            Wanted::UpperBound => !order.is_less(needle, key_at(position)),
            _ => order.is_less(key_at(position), needle),
        };
        let answer = |start: usize, needle| {
            let is_equal = |offset| !order.is_less(needle, key_at(start + offset));
            match Q::WANTED {
                Wanted::EqualRange => Q::answer(start, start + gallop(len - start, is_equal)),
                Wanted::Membership => Q::answer(usize::from(start < len && is_equal(0)), 0),
                _ => Q::answer(start, 0),
            }
        };
        // SAFETY: the chunk is one of this pass.
        let (cursor, sink) = (unsafe { needles.cursor(chunk) }, sink);
        // SAFETY: each index comes once.
        let needle_at = |index| unsafe { cursor.item(index) }.expect("an indexed chain has no filter");
        let (whole, mut last) = (chunk.len - chunk.len % TOGETHER, None);
        for first in (0..whole).step_by(TOGETHER) {
            let needles: [_; TOGETHER] = std::array::from_fn(|k| needle_at(first + k));
            let highest = needles[TOGETHER - 1];
            // Needles that come in order are near the one before them, unless a look further on says that they are not.
            let near = last.filter(|&(before, start)| {
                let ascends = |a, b| !order.is_less(b, a);
                needles.iter().fold((true, before), |(all, a), &b| (all & ascends(a, b), b)).0
                    && (len - start <= NEAR || !is_passed(start + NEAR, highest))
            });
            let range = near.map_or(0..len, |(_, start)| start..start + NEAR.min(len - start));
            let starts = bisect(range, &needles, is_passed);
            last = (len > NEAR * NEAR).then_some((highest, starts[TOGETHER - 1]));
            for (k, start) in starts.into_iter().enumerate() {
                // SAFETY: the chunks are disjoint, and inside the sink.
                unsafe { sink.write(chunk.start + first + k, answer(start, needles[k])) };
            }
        }
        for index in whole..chunk.len {
            let needle = needle_at(index);
            let [start] = bisect(0..len, &[needle], is_passed);
            // SAFETY: as above.
            unsafe { sink.write(chunk.start + index, answer(start, needle)) };
        }
    })
}

/// For each needle, the first position that it has not passed, or the end. There is no branch on the comparisons.
#[inline(always)]
pub(super) fn bisect<T: Copy, const N: usize>(
    range: Range<usize>,
    needles: &[T; N],
    is_passed: impl Fn(usize, T) -> bool,
) -> [usize; N] {
    let (mut starts, mut left) = ([range.start; N], range.len());
    while left > 0 {
        let half = left / 2;
        for (start, &needle) in starts.iter_mut().zip(needles) {
            *start += std::hint::select_unpredictable(is_passed(*start + half, needle), left - half, 0);
        }
        left = half;
    }
    starts
}
