//! Totals each segment of a chain. Chunks are cut by items, and a segment that spans several is handed on.

use super::runs::{MIN_BLOCKED_ITEMS, MIN_LOOPED_ITEMS};
use super::scan::suits_vectors;
use super::simd::widened_over;
use super::tree::{is_integer, total_of};
use super::{Chunks, Parts, Relay, ahead};
use crate::Result;
use crate::iter::{Cursor, ExactChain, Sink};
use crate::operator::Mode;
use crate::segments::Cuts;

/// Up to so many items, a core learns where their segments end, if it meets them again.
pub(super) const MAX_LEARNT_ITEMS: usize = 1 << 14;
/// Shorter chunks do not repay a loop each.
const MIN_LOOPED_CHUNK: usize = 8;

/// Whether a core can tell where the loop for each segment will end, which makes even a short one fast.
#[inline(always)]
fn is_foreseen(cuts: Cuts<'_>, items: usize) -> bool {
    match cuts {
        Cuts::Every(each) => each >= MIN_LOOPED_CHUNK,
        Cuts::At(_) => items <= MAX_LEARNT_ITEMS,
    }
}

/// Writes the total of each segment that has items. The cuts fit the chain, and the sink has a slot for each segment.
#[inline(always)]
pub(crate) fn total_segments<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &impl ExactChain<M, Item = T>,
    cuts: Cuts<'_>,
    combine: &(impl Fn(T, T) -> T + Sync),
    sink: impl Sink<Item = T>,
) -> Result<()> {
    let (relay, occupied) = (Relay::new(None::<T>), cuts.occupied(chunks.len));
    let extend = |total: Option<T>, more| total.map_or(more, |total| combine(total, more));
    let is_foreseen = is_foreseen(cuts, chunks.len);
    let min_looped = if size_of::<T>() < size_of::<u64>() { MIN_LOOPED_ITEMS } else { MIN_LOOPED_ITEMS / 4 };
    chunks.relayed(!is_integer::<T>()).merged().for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass, and each of its positions is asked for once. Only the chunk where a
        // segment ends writes its slot of the sink.
        widened_over(
            chain,
            #[inline(always)]
            |chain| unsafe {
                let (cursor, mut progress, sink, occupied) =
                    (chain.cursor(chunk), ahead!(chain, chunk), sink, occupied);
                let item = |index| cursor.item(index).expect("the chain has no gaps");
                let (ended, len) = occupied.ending_in(chunk);

                // The next chunk needs only the other items, so they come first, and it need not wait for the rest.
                let tail = chunk.at(chunk.start + len).within(chunk.start + chunk.len);
                let tail = (len < chunk.len).then(
                    #[inline(always)]
                    || total_of(len..chunk.len, item, combine, &mut ahead!(chain, tail)),
                );
                let mut earlier =
                    relay.pass(chunk, |earlier| tail.map(|tail| extend(earlier.filter(|_| len == 0), tail)));

                if const { suits_vectors::<T>() }
                    && !is_foreseen
                    && len >= MIN_BLOCKED_ITEMS
                    && ended.len() * min_looped > len
                {
                    // With the first flag clear, no part is empty.
                    let heads = occupied.heads(chunk);
                    *heads.at(0) = false;
                    let Parts { totals, .. } = Parts::new(
                        chunk,
                        len,
                        #[inline(always)]
                        |index| (((), *heads.at(index)), item(index)),
                        (combine, |_| None),
                        &mut progress,
                    );
                    *totals.at(0) = extend(earlier, *totals.at(0));
                    if occupied.is_all() {
                        (0..ended.len()).for_each(|part| sink.write(ended.start + part, *totals.at(part)));
                    } else {
                        (0..ended.len()).for_each(|part| {
                            sink.write(occupied.number(ended.start + part), *totals.at(part))
                        });
                    }
                    return;
                }
                let mut start = 0;
                for ordinal in ended {
                    let items = start..occupied.end(ordinal) - chunk.start;
                    start = items.end;
                    sink.write(
                        occupied.number(ordinal),
                        extend(earlier.take(), total_of(items, item, combine, &mut progress)),
                    );
                }
            },
        )
    })
}
