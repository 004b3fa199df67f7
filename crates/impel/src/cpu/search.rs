//! Searches a sorted chain for many needles.

use super::guide::Guide;
use super::{Chunk, Chunks, as_one_chunk};
use crate::iter::{self, Cursor, Mode, Sink};
use crate::sorted::{Order, Question, Wanted};
use crate::{IndexedChain, Result};

/// Needles that are searched in step, so that their cache misses overlap.
const TOGETHER: usize = 16;
/// How far beyond the last needle so many are sought first.
const NEAR: usize = 63;

/// # Safety
/// The chain is described and `Clone`, its memory is the host's, and `position` is inside it.
#[inline(always)]
pub(crate) unsafe fn item_at<M: Mode, C: IndexedChain<M>>(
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
#[inline]
pub(crate) unsafe fn search<M: Mode, C: IndexedChain<M>, O: Order<C::Item, M>, Q: Question<R>, R>(
    chunks: Chunks,
    (table, order): (&C, &O),
    needles: &impl IndexedChain<M, Item = O::Key>,
    sink: impl Sink<Item = R>,
) -> Result<()> {
    let len = table.len();
    let guide = match O::RANK {
        Some(rank) if Guide::suits(len, chunks.len) => Some(as_one_chunk(len, |chunk| {
            // SAFETY: the guide asks for the table's own positions.
            Guide::new(len, &|position| rank(order.key(unsafe { item_at(table, chunk, position) })))
        })?),
        _ => None,
    };
    chunks.for_each(&|chunk| {
        // SAFETY: every position below is less than `len`, whatever the comparisons say.
        let key_at = |position| order.key(unsafe { item_at(table, chunk, position) });
        let is_below = |position, needle| order.is_less(key_at(position), needle);
        let is_not_above = |position, needle| !order.is_less(needle, key_at(position));
        let has_end = matches!(Q::WANTED, Wanted::UpperBound | Wanted::EqualRange);
        // SAFETY: the chunk is one of this pass.
        let (cursor, sink) = (unsafe { needles.cursor(chunk) }, sink);
        // SAFETY: each index comes once.
        let needle_at = |index| unsafe { cursor.item(index) }.expect("an indexed chain has no filter");
        // Answers the needles from `first` on, whose bounds are at most `width` after their starts, and
        // gives the last one's first bound.
        macro_rules! answer {
            ($first:expr, $needles:expr, $starts:expr, $width:expr) => {{
                let starts = match Q::WANTED {
                    Wanted::UpperBound => bisect($starts, $width, &$needles, is_not_above),
                    _ => bisect($starts, $width, &$needles, is_below),
                };
                let ends = if Q::WANTED == Wanted::EqualRange {
                    bisect($starts, $width, &$needles, is_not_above)
                } else {
                    starts
                };
                for (k, (start, end)) in starts.into_iter().zip(ends).enumerate() {
                    let answer = match Q::WANTED {
                        Wanted::Membership => {
                            Q::answer((start < len && is_not_above(start, $needles[k])).into(), 0)
                        }
                        _ => Q::answer(start, end.max(start)),
                    };
                    // SAFETY: the chunks are disjoint, and inside the sink.
                    unsafe { sink.write(chunk.start + $first + k, answer) };
                }
                starts[starts.len() - 1]
            }};
        }
        let (whole, mut last) = (chunk.len - chunk.len % TOGETHER, None);
        for first in (0..whole).step_by(TOGETHER) {
            let needles: [_; TOGETHER] = std::array::from_fn(|k| needle_at(first + k));
            let highest = needles[TOGETHER - 1];
            // Needles that come in order are near the one before them, unless a look further on says that they are not.
            let near = last.filter(|&(before, start)| {
                let ascends = |a, b| !order.is_less(b, a);
                let is_far = |end| if has_end { is_not_above(end, highest) } else { is_below(end, highest) };
                needles.iter().fold((true, before), |(all, a), &b| (all & ascends(a, b), b)).0
                    && (len - start <= NEAR || !is_far(start + NEAR))
            });
            let (starts, width) = match (O::RANK, &guide, near) {
                (Some(rank), Some(guide), _) => {
                    (std::array::from_fn(|k| guide.start(rank(needles[k]))), guide.width)
                }
                (.., Some((_, start))) => ([start; TOGETHER], NEAR.min(len - start)),
                _ => ([0; TOGETHER], len),
            };
            let start = answer!(first, needles, starts, width);
            last = (len > NEAR * NEAR && guide.is_none()).then_some((highest, start));
        }
        for index in whole..chunk.len {
            let needle = [needle_at(index)];
            _ = answer!(index, needle, [0], len);
        }
    })
}

/// For each needle, the first of the `left` positions from its start on that it has not passed, or their end. There is no
/// branch on the comparisons.
#[inline(always)]
pub(super) fn bisect<T: Copy, const N: usize>(
    mut starts: [usize; N],
    mut left: usize,
    needles: &[T; N],
    is_passed: impl Fn(usize, T) -> bool,
) -> [usize; N] {
    while left > 0 {
        let (half, step) = (left / 2, left - left / 2);
        for (start, &needle) in starts.iter_mut().zip(needles) {
            let next = *start + step;
            *start = std::hint::select_unpredictable(is_passed(next - 1, needle), next, *start);
        }
        left = half;
    }
    starts
}
