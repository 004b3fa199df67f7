//! Replaces each item of a slice with what an operator makes of it and the one before it.

use std::mem::replace;
use std::slice;

use super::caches::lead;
use super::indices::lead_and_rest;
use super::simd::widened_over;
use super::wide::{one_at_a_time, read};
use super::{Chunks, Relay};
use crate::{DevicePtr, Result};

/// `pair` takes the item before, and then the item. The first item stays as it is.
///
/// # Safety
/// The slice is as long as the pass, and nothing else uses it.
#[inline(always)]
pub(crate) unsafe fn differences<T: Copy + Send + Sync>(
    chunks: Chunks,
    items: *mut T,
    pair: &(impl Fn(T, T) -> T + Sync),
) -> Result<()> {
    let (relay, items) = (Relay::new(None::<T>), DevicePtr::from_raw(items));
    chunks.slow_to_start().merged().for_each(&|chunk| {
        // SAFETY: the chunk is within the slice, and no other reads or writes there.
        let items = unsafe { slice::from_raw_parts_mut((items + chunk.start).as_raw(), chunk.len) };
        let earlier = relay.pass(chunk, |_| items.last().copied());
        let (first, rest) = earlier.map_or((items[0], 1), |earlier| (earlier, 0));
        widened_over(
            pair,
            #[inline(always)]
            |pair| {
                let (mut before, items) = (first, &mut items[rest..]);
                for indices in lead_and_rest(lead(items.as_ptr(), items.len()), items.len()) {
                    for slot in &mut items[indices] {
                        one_at_a_time::<T>();
                        // SAFETY: it is a reference.
                        let item = unsafe { read(slot) };
                        *slot = pair(replace(&mut before, item), item);
                    }
                }
            },
        );
    })
}
