//! Finds the positions of the first few keys of a long chain, where they are too many for a GPU to select on chip.
//!
//! A [sieve](gpu::sieve) reads the keys a few times, and leaves little more than `k` to sort. Keys that are too many for
//! the cache are first cut into groups. The first `k` are all in the `k` groups whose own first keys come first, so one
//! pass leaves two selections that are each about as long as the root of `k` times the length. No size depends on the
//! keys, so nothing waits.

use crate::iter::reindex::gather_runs;
use crate::iter::{Collection, Mode, Sink, gpu_of, order, pass};
use crate::key::KeyType;
use crate::plan::Part;
use crate::prelude::*;
use crate::segments::least_of_chunks;
use crate::{Integer, OnDevice, Result, SortColumn, gpu, sort};

/// Smaller groups leave too many keys to be worth a pass.
const MIN_GROUP: usize = 8;
/// Fewer items, for each multiprocessor of a GPU or for the CPU, take no longer to sort than to narrow down, if they
/// have one word.
const MIN_NARROWED: usize = 1 << 15;
/// The same for a sieve that finds one key, and the bytes for one that leaves several to sort.
const MIN_SIEVED: usize = 1 << 8;
const MIN_SIEVED_BYTES: usize = 1 << 14;
/// The most bytes that a sieve finds in the cache when it reads them again.
const CACHED_BYTES: usize = 1 << 19;
/// Room for this share more than `k` positions spares a sieve its later rounds.
const SLACK: usize = 8;

/// How many keys there are for each multiprocessor of a GPU, or for the CPU.
fn share<M: Mode>(keys: &impl Chain<M>) -> usize {
    keys.positions() / gpu_of::<M>(keys.runner()).map_or(1, |gpu| gpu.target().multiprocessors as usize)
}

pub(super) fn is_worth_narrowing<M: Mode, K>(keys: &impl Chain<M, Item = K>) -> bool {
    share(keys) >= MIN_NARROWED / size_of::<K>().div_ceil(8).max(1)
}

pub(super) fn is_cached<K>(keys: &impl ExactChain<Item = K>) -> bool {
    share(keys).saturating_mul(size_of::<K>()) <= CACHED_BYTES
}

/// The start of a stable `argsort`. An `I` holds every position, and `k` is from 1 to their number.
pub(super) fn first_positions<K: Key, I: Integer>(
    keys: impl IndexedChain<Item = K> + Clone,
    k: usize,
) -> Result<DeviceVec<I>> {
    let mut order = match narrowed::<K, I>(keys.clone(), k)? {
        None => order::argsort::<OnDevice, K, I>(keys, None)?,
        Some(mut positions) => {
            let mut kept = gather_runs(keys, positions.iter().map(widened())).collect()?;
            sort::by_first_column(kept.column(), positions.column(), sort::Terms::STABLE)?;
            positions
        }
    };
    order.truncate(k);
    Ok(order)
}

fn widened<I: Integer>() -> impl Op<I, usize> {
    op!(|index: I| usize::cast_from(index))
}

/// So many rising positions: that of the key at `rank`, or more than `rank` with all up to it among them. `None` if a
/// sort would be quicker, or there is no sieve for these keys.
pub(super) fn sieved<K: Key, I: Integer>(
    keys: &impl IndexedChain<Item = K>,
    (rank, room): (usize, usize),
) -> Result<Option<DeviceVec<I>>> {
    let (mut positions, mut plan) = (DeviceVec::new(keys.runner()), pass::describe(keys)?);
    let least = if room == 1 { MIN_SIEVED } else { MIN_SIEVED_BYTES / size_of::<K>().max(1) };
    let is_due = share(keys) >= least && room <= keys.len() / 2 && gpu::can_sieve(&plan, KeyType::of::<K>());
    let Some(gpu) = gpu_of::<OnDevice>(keys.runner()).filter(|_| is_due) else { return Ok(None) };
    positions.slots(room)?.describe(room, Part::default(), &mut plan)?;
    gpu::sieve(gpu, &plan, KeyType::of::<K>(), (rank, room))?;
    drop(plan);
    // SAFETY: the sieve has written that many, or poisoned them all.
    unsafe { positions.set_len(room) };
    Ok(Some(positions))
}

/// Rising positions, so that the first of equals still wins, with those of the first `k` keys among them.
fn shortlist<K: Key, I: Integer>(keys: &DeviceVec<K>, k: usize) -> Result<DeviceVec<I>> {
    if let Some(positions) = narrowed(keys.iter(), k)? {
        return Ok(positions);
    }
    let mut order = keys.argsort::<I>()?;
    order.truncate(k);
    order.sort()?;
    Ok(order)
}

/// The same, or `None` if that takes a sort.
fn narrowed<K: Key, I: Integer>(
    keys: impl IndexedChain<Item = K> + Clone,
    k: usize,
) -> Result<Option<DeviceVec<I>>> {
    let (device, bits) = (keys.runner().clone(), (keys.len() / k).ilog2().div_ceil(2));
    let has_groups = 1 << bits >= MIN_GROUP && is_worth_narrowing(&keys);
    if !has_groups || is_cached(&keys) {
        let positions = sieved(&keys, (k - 1, k + k / SLACK))?;
        if positions.is_some() || !has_groups {
            return Ok(positions);
        }
    }
    let grouped = keys.len() >> bits << bits;
    let groups = shortlist::<K, I>(&least_of_chunks(keys.clone().take(grouped), 1 << bits)?, k)?;
    let chosen = groups.len() << bits;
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
    shortlist::<K, I>(&candidates, k)?.iter().map(&position_of).collect().map(Some)
}
