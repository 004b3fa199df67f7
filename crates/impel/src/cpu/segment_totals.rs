//! Totals each segment of a chain. Chunks are cut by items, and a segment that spans several is handed on.

use super::scan::suits_vectors;
use super::simd::widened_over;
use super::tree::total_of;
use super::{Chunks, MIN_LOOPED_ITEMS, Parts, Relay, ahead};
use crate::Result;
use crate::iter::{Cursor, ExactChain, Sink};
use crate::operator::Mode;
use crate::segments::Cuts;

/// Writes the total of each segment that has items. The cuts fit the chain, and the sink has a slot for each segment.
pub(crate) fn total_segments<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &impl ExactChain<M, Item = T>,
    cuts: Cuts<'_>,
    combine: &(impl Fn(T, T) -> T + Sync),
    sink: impl Sink<Item = T>,
) -> Result<()> {
    let (relay, occupied) = (Relay::new(None::<T>), cuts.occupied(chunks.len));
    chunks.relayed().for_each(&|chunk| {
        let end = chunk.start + chunk.len;
        let (first, last) = (occupied.at(chunk.start), occupied.at(end - 1));
        let count = last - first + 1;
        let totals = widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass.
                let (cursor, mut progress) = (unsafe { chain.cursor(chunk) }, ahead!(chain, chunk));
                // SAFETY: either way below asks for each position once.
                let item = |index| unsafe { cursor.item(index) }.expect("the chain has no gaps");
                if const { suits_vectors::<T>() }
                    && chunk.len >= MIN_LOOPED_ITEMS
                    && count * MIN_LOOPED_ITEMS > chunk.len
                {
                    let heads = occupied.heads(chunk);
                    // SAFETY: there is a flag for each position. With the first one clear, no part is empty.
                    return unsafe {
                        *heads.at(0) = false;
                        Parts::new(
                            chunk,
                            chunk.len,
                            #[inline(always)]
                            |index| (((), *heads.at(index)), item(index)),
                            combine,
                            &mut progress,
                        )
                        .totals
                    };
                }
                let (totals, mut start) = (chunk.room::<T>(count), 0);
                for part in 0..count {
                    let items = start..occupied.end(first + part).min(end) - chunk.start;
                    start = items.end;
                    let total = total_of(items, item, combine, &mut progress);
                    // SAFETY: there is a slot for each part.
                    unsafe { *totals.at(part) = total };
                }
                totals
            },
        );

        let is_open = occupied.end(last) > end;
        // SAFETY: each part has a total, and only the chunk where a segment ends writes its slot of the sink.
        unsafe {
            relay.pass(chunk, |earlier| {
                *totals.at(0) = earlier.map_or(*totals.at(0), |earlier| combine(earlier, *totals.at(0)));
                is_open.then(|| *totals.at(count - 1))
            });
            let (sink, occupied, is_all) = (sink, occupied, occupied.is_all());
            for part in 0..count - usize::from(is_open) {
                sink.write(
                    if is_all { first + part } else { occupied.number(first + part) },
                    *totals.at(part),
                );
            }
        }
    })
}
