//! Writes the items that pass a chain's filters side by side.

use std::mem::MaybeUninit;

use super::{Chunks, Relay};
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::{Data, Mode};

/// Writes as many items as `sink` has room for, and counts them all.
pub(crate) fn compact<M: Mode, C: Chain<M, Item: Data<M>>>(
    chunks: Chunks,
    chain: &C,
    sink: &impl Sink<Item = C::Item>,
    room: usize,
) -> Result<usize> {
    let relay = Relay::new(0);
    chunks.for_each(&|chunk| {
        let mut kept = Vec::with_capacity(chunk.len);
        let (slots, mut count) = (kept.spare_capacity_mut(), 0);
        // SAFETY: the chunk is one of this pass.
        let cursor = unsafe { chain.cursor(chunk) };
        for index in 0..chunk.len {
            // Writing every slot, kept or not, leaves no branch to mispredict.
            // SAFETY: each position is asked for once, and no more are kept than have been seen.
            let (item, slot) = unsafe { (cursor.item(index), slots.get_unchecked_mut(count)) };
            *slot = item.map_or(MaybeUninit::uninit(), MaybeUninit::new);
            count += usize::from(item.is_some());
        }
        // SAFETY: that many slots have been written.
        unsafe { kept.set_len(count) };
        let start = relay.pass(chunk, |before| before + count).min(room);
        let sink = *sink;
        for (position, &item) in (start..room).zip(&kept) {
            // SAFETY: the relay gives each chunk its own positions, and these are below `room`.
            unsafe { sink.write(position, item) };
        }
    })?;
    Ok(relay.total())
}
