//! Finds the positions of the first few keys of a long chain, where they are too many for a GPU to select on chip.
//!
//! The keys are cut into groups. The first `k` are all in the `k` groups whose own first keys come first, so one pass
//! leaves two selections that are each about as long as the root of `k` times the length. No size depends on the keys,
//! so nothing waits.

use crate::iter::reindex::gather_runs;
use crate::iter::{gpu_of, order};
use crate::prelude::*;
use crate::segments::least_of_chunks;
use crate::{Integer, OnDevice, Result};

/// Smaller groups leave too many keys to be worth a pass.
const MIN_GROUP: usize = 8;
/// Fewer items, for each multiprocessor of a GPU or for the CPU, take no longer to sort than to narrow down.
const MIN_NARROWED: usize = 1 << 15;

pub(super) fn is_worth_narrowing(keys: &impl ExactChain) -> bool {
    let processors = gpu_of::<OnDevice>(keys.runner()).map_or(1, |gpu| gpu.target().multiprocessors);
    keys.len() >= MIN_NARROWED * processors as usize
}

/// The start of a stable `argsort`. An `I` holds every position, and `k` is from 1 to their number.
pub(super) fn first_positions<K: Key, I: Integer>(
    keys: impl IndexedChain<Item = K> + Clone,
    k: usize,
) -> Result<DeviceVec<I>> {
    let (device, bits) = (keys.runner().clone(), (keys.len() / k).ilog2().div_ceil(2));
    if 1 << bits < MIN_GROUP || !is_worth_narrowing(&keys) {
        let mut order = order::argsort::<OnDevice, K, I>(keys, None)?;
        order.truncate(k);
        return Ok(order);
    }
    let (grouped, chosen) = (keys.len() >> bits << bits, k << bits);
    let leaders = least_of_chunks(keys.clone().take(grouped), 1 << bits)?;
    let mut groups = first_positions::<K, I>(leaders.iter(), k)?;
    // In their own order, so that the first of equals still wins.
    groups.sort()?;
    // The keys after the last whole group are candidates too.
    let position_of = op!(|index: I| {
        let index = usize::cast_from(index);
        let is_in_group = index < chosen;
        let start = if is_in_group { usize::cast_from(groups[index >> bits]) << bits } else { grouped };
        I::cast_from(start + index % (1 << bits))
    });
    let indices = device
        .range(0..chosen + keys.len() - grouped)
        .map(op!(|index: usize| { usize::cast_from(position_of(I::cast_from(index))) }));
    let candidates = gather_runs(keys, indices).collect()?;
    first_positions::<K, I>(candidates.iter(), k)?.iter().map(&position_of).collect()
}
