//! Sets some of a slice's items to one value.

use std::hint::select_unpredictable;

use super::Chunks;
use super::caches::lead;
use super::room::Slots;
use super::simd::widened_over;
use crate::{DevicePtr, Result};

/// So many items are tested with no branch. If none is to be replaced, their memory is not written.
const BATCH: usize = 512;

/// # Safety
/// There is an item for each position, in the host's memory, and nothing else uses them.
#[inline]
pub(crate) unsafe fn replace<T: Copy + Send + Sync>(
    chunks: Chunks,
    items: DevicePtr<T>,
    is_replaced: impl Fn(T) -> bool + Sync,
    new: T,
) -> Result<()> {
    chunks.merged().in_any_order().for_each(&|chunk| {
        widened_over(
            &is_replaced,
            #[inline(always)]
            move |is_replaced| {
                // SAFETY: the chunks are disjoint.
                let items =
                    unsafe { std::slice::from_raw_parts_mut((items + chunk.start).as_raw(), chunk.len) };
                let (mut flags, mut spare, new) = (Slots::<bool, BATCH>::new(), new, new);
                let first = match lead(items.as_ptr(), items.len()) {
                    0 => BATCH,
                    lead => lead,
                };
                let (mut rest, mut most) = (items, first);
                while !rest.is_empty() {
                    let batch;
                    (batch, rest) = rest.split_at_mut(rest.len().min(std::mem::replace(&mut most, BATCH)));
                    let (flags, mut any) = (flags.start(), 0);
                    for (index, &item) in batch.iter().enumerate() {
                        let flag = is_replaced(item);
                        // SAFETY: a batch fits the flags.
                        unsafe { flags.add(index).write(flag) };
                        any |= u8::from(flag);
                    }
                    // SAFETY: that many have been written.
                    let flags =
                        unsafe { std::slice::from_raw_parts(flags, if any == 0 { 0 } else { batch.len() }) };
                    for (item, &flag) in batch.iter_mut().zip(flags) {
                        if const { size_of::<T>() <= 8 } {
                            *item = select_unpredictable(flag, new, *item);
                        } else {
                            *select_unpredictable(flag, item, &mut spare) = new;
                        }
                    }
                }
            },
        )
    })
}
