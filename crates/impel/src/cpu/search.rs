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
    chunks.in_any_order().for_each(&|chunk| {
        // SAFETY: the caller's promise is passed on.
        let table = unsafe { probes(table, order, chunk) };
        let has_end = matches!(Q::WANTED, Wanted::UpperBound | Wanted::EqualRange);
        // SAFETY: the chunk is one of this pass.
        let (cursor, sink) = (unsafe { needles.cursor(chunk) }, sink);
        // SAFETY: each index comes once.
        let needle_at = |index| unsafe { cursor.item(index) }.expect("an indexed chain has no filter");
        // SAFETY: the chunks are disjoint, and inside the sink.
        let store = |index, answer| unsafe { sink.write(chunk.start + index, answer) };
        let (whole, mut last) = (chunk.len - chunk.len % TOGETHER, None);
        for first in (0..whole).step_by(TOGETHER) {
            let needles: [_; TOGETHER] = std::array::from_fn(|k| needle_at(first + k));
            let highest = needles[TOGETHER - 1];
            // Needles that come in order are near the one before them, unless a look further on says that they are not.
            let near = last.filter(|&(before, start)| {
                let ascends = |a, b| !order.is_less(b, a);
                let is_far = |end| {
                    if has_end { (table.is_not_above)(end, highest) } else { (table.is_below)(end, highest) }
                };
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
            let start =
                table.answer::<Q, R, _, _>(needles, (starts, width), |k, answer| store(first + k, answer));
            last = (len > NEAR * NEAR && guide.is_none()).then_some((highest, start));
        }
        for index in whole..chunk.len {
            table.answer::<Q, R, _, _>([needle_at(index)], ([0], len), |_, answer| store(index, answer));
        }
    })
}

/// The same for one needle.
///
/// # Safety
/// The table is described, in the host's memory, and `Clone`.
#[inline(always)]
pub(crate) unsafe fn search_once<M: Mode, C: IndexedChain<M>, O: Order<C::Item, M>, Q: Question<R>, R>(
    (table, order): (&C, &O),
    needle: O::Key,
) -> Result<R> {
    as_one_chunk(
        1,
        #[inline(always)]
        |chunk| {
            // SAFETY: the caller's promise is passed on.
            let (table, mut found) = (unsafe { probes(table, order, chunk) }, Q::answer(0, 0));
            table.answer::<Q, R, _, _>([needle], ([0], table.len), |_, answer| found = answer);
            found
        },
    )
}

/// Ways to hold the key at a position against a needle.
struct Probes<B, A> {
    len: usize,
    is_below: B,
    is_not_above: A,
}

/// # Safety
/// As for [`search_once`], and only the table's own positions are probed.
#[inline(always)]
#[expect(clippy::type_complexity, reason = "the closures cannot be named")]
unsafe fn probes<M: Mode, C: IndexedChain<M>, O: Order<C::Item, M>>(
    table: &C,
    order: &O,
    chunk: Chunk<'_>,
) -> Probes<impl Fn(usize, O::Key) -> bool, impl Fn(usize, O::Key) -> bool> {
    // SAFETY: the caller's promise is passed on.
    let key_at = move |position| order.key(unsafe { item_at(table, chunk, position) });
    Probes {
        len: table.len(),
        is_below: move |position, needle| order.is_less(key_at(position), needle),
        is_not_above: move |position, needle| !order.is_less(needle, key_at(position)),
    }
}

impl<B, A> Probes<B, A> {
    /// Answers needles whose bounds are at most `width` after their starts, and gives the last one's first bound. It
    /// probes nothing further than that, whatever the comparisons say.
    #[inline(always)]
    fn answer<Q: Question<R>, R, K: Copy, const N: usize>(
        &self,
        needles: [K; N],
        (from, width): ([usize; N], usize),
        mut store: impl FnMut(usize, R),
    ) -> usize
    where
        B: Fn(usize, K) -> bool,
        A: Fn(usize, K) -> bool,
    {
        let Self { len, is_below, is_not_above } = self;
        let starts = match Q::WANTED {
            Wanted::UpperBound => bisect(from, width, &needles, is_not_above),
            _ => bisect(from, width, &needles, is_below),
        };
        let ends = if Q::WANTED == Wanted::EqualRange {
            bisect(from, width, &needles, is_not_above)
        } else {
            starts
        };
        for (k, (start, end)) in starts.into_iter().zip(ends).enumerate() {
            let answer = match Q::WANTED {
                Wanted::Membership => Q::answer((start < *len && is_not_above(start, needles[k])).into(), 0),
                _ => Q::answer(start, end.max(start)),
            };
            store(k, answer);
        }
        starts[N - 1]
    }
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
