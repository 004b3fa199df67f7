//! Totals each segment of a chain. Chunks are cut by items, and a segment that spans several is handed on.

use super::reduce::{MAX_TREE_BYTES, tree};
use super::{Chunks, Relay};
use crate::Result;
use crate::iter::{Cursor, ExactChain, Sink};
use crate::operator::Mode;
use crate::segments::Cuts;

/// Fewer items than this are folded in a row.
const MIN_TREE_ITEMS: usize = 64;

/// Writes the total of each segment that has items. The cuts fit the chain, and the sink has a slot for each segment.
pub(crate) fn total_segments<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &impl ExactChain<M, Item = T>,
    cuts: Cuts<'_>,
    combine: &(impl Fn(T, T) -> T + Sync),
    sink: impl Sink<Item = T>,
) -> Result<()> {
    let (relay, segment_at) = (Relay::new(None::<T>), cuts.finder(chunks.len));
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let (cursor, end) = (unsafe { chain.cursor(chunk) }, chunk.start + chunk.len);
        // SAFETY: the parts of segments below are disjoint and inside the chunk, and each item of one is taken once.
        let item = |position| unsafe { cursor.item(position - chunk.start) }.expect("the chain has no gaps");
        // The segment that holds `first`, the total of its items in the chunk from there on, and its end.
        let part = |first: usize| {
            let (segment, segment_end) = segment_at(first);
            let part = first..segment_end.min(end);
            let total = match part.len() >= MIN_TREE_ITEMS && size_of::<T>() <= MAX_TREE_BYTES {
                true => tree(part, &item, combine),
                false => (first + 1..part.end).fold(item(first), |total, next| combine(total, item(next))),
            };
            (segment, total, segment_end)
        };
        // SAFETY: the sink has a slot for each segment, which only the chunk where it ends writes.
        let store = |segment, total| unsafe { sink.write(segment, total) };

        let (first_segment, mut lead, lead_end) = part(chunk.start);
        let (mut next, mut open) = (lead_end, None);
        while next < end {
            let (segment, total, segment_end) = part(next);
            if segment_end <= end {
                store(segment, total)
            } else {
                open = Some(total)
            }
            next = segment_end;
        }
        relay.pass(chunk, |earlier| {
            lead = earlier.map_or(lead, |earlier| combine(earlier, lead));
            if lead_end > end { Some(lead) } else { open }
        });
        if lead_end <= end {
            store(first_segment, lead);
        }
    })
}
