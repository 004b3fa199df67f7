//! Searches a sorted chain for many needles.

use super::{Chunk, Chunks};
use crate::iter::{self, Cursor, Mode, Sink};
use crate::sorted::path::gallop;
use crate::sorted::{Order, Question, Wanted};
use crate::{IndexedChain, Result};

/// Needles that are searched in step, so that their cache misses overlap.
const TOGETHER: usize = 16;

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
        let whole = chunk.len - chunk.len % TOGETHER;
        for first in (0..whole).step_by(TOGETHER) {
            let needles: [_; TOGETHER] = std::array::from_fn(|k| needle_at(first + k));
            for (k, start) in bisect(len, &needles, is_passed).into_iter().enumerate() {
                // SAFETY: the chunks are disjoint, and inside the sink.
                unsafe { sink.write(chunk.start + first + k, answer(start, needles[k])) };
            }
        }
        for index in whole..chunk.len {
            let needle = needle_at(index);
            let [start] = bisect(len, &[needle], is_passed);
            // SAFETY: as above.
            unsafe { sink.write(chunk.start + index, answer(start, needle)) };
        }
    })
}

/// For each needle, how many of `0..len` it has passed. There is no branch on the comparisons.
#[inline(always)]
fn bisect<T: Copy, const N: usize>(
    len: usize,
    needles: &[T; N],
    is_passed: impl Fn(usize, T) -> bool,
) -> [usize; N] {
    let (mut starts, mut left) = ([0; N], len);
    while left > 0 {
        let half = left / 2;
        for (start, &needle) in starts.iter_mut().zip(needles) {
            *start += std::hint::select_unpredictable(is_passed(*start + half, needle), left - half, 0);
        }
        left = half;
    }
    starts
}
