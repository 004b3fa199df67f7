//! The shuffle that [`deal`](crate::random::deal) defines.

use std::slice;

use super::counts::counts_to_starts;
use super::{Chunk, Chunks, Sharing, prefetch};
use crate::memory::HostScratch;
use crate::random::deal::{
    BUCKETS, MAX_SWAPPED, MAX_UNDEALT, TILE_LEN, bucket_order, draw_buckets, swap_place, tile_order,
};
use crate::{Device, DevicePtr, Result};

/// Items that will be read at random are first fetched in order, up to this many bytes.
const MAX_PREFETCHED: usize = 4 << 20;

/// Scratch comes from `device`.
#[inline]
pub(crate) fn shuffle<T: Copy + Send + Sync>(
    items: &mut [T],
    seed: u64,
    device: &Device,
    sharing: Sharing,
) -> Result<()> {
    if items.len() > MAX_SWAPPED as usize {
        return permute(items, seed, HostScratch::new(device), sharing);
    }
    let start = items.as_mut_ptr();
    for item in 1..items.len() as u32 {
        // SAFETY: the place is not after the item.
        unsafe { start.add(item as usize).swap(start.add(swap_place(seed, item) as usize)) };
    }
    Ok(())
}

fn permute<T: Copy + Send + Sync>(
    items: &mut [T],
    seed: u64,
    mut scratch: HostScratch<'_>,
    sharing: Sharing,
) -> Result<()> {
    let (len, items) = (items.len(), DevicePtr::from_raw(items.as_mut_ptr()));
    let dealt = scratch.allocate::<T>(len)?;
    if len <= MAX_UNDEALT {
        // SAFETY: chunks are disjoint, and the scratch is as long as the items.
        Chunks::new(len, 0, sharing).merged().for_each(&|Chunk { start, len, .. }| unsafe {
            (dealt + start).as_raw().copy_from_nonoverlapping((items + start).as_raw(), len)
        })?;
        let order = bucket_order(seed, 0, len);
        return Chunks::new(len, 0, sharing).merged().for_each(&|chunk| {
            // SAFETY: chunks are disjoint, and the order stays below the length.
            order.for_each(chunk.start..chunk.start + chunk.len, move |place, item| unsafe {
                move_item(dealt + item, items + place)
            });
        });
    }

    let tiles = len.div_ceil(TILE_LEN as usize);
    let tile_len = |tile: usize| (len - tile * TILE_LEN as usize).min(TILE_LEN as usize) as u32;
    let starts = run_starts(seed, tiles, tile_len, &mut scratch, sharing)?;
    Chunks::singly(tiles, sharing).for_each(&|job| {
        let (tile, mut in_slots) = (job.number, [0u16; TILE_LEN as usize]);
        let order = tile_order(seed, tile as u64, tile_len(tile));
        prefetch(
            (items + tile * TILE_LEN as usize).as_raw(),
            (tile_len(tile) as usize).min(MAX_PREFETCHED / size_of::<T>().max(1)),
        );
        order.for_each(0..tile_len(tile) as usize, |item, slot| in_slots[slot] = item as u16);
        let runs = (0..BUCKETS as usize).map(|bucket| bucket * tiles + tile);
        let (first, mut in_slots) = (items + tile * TILE_LEN as usize, in_slots.iter());
        for run in runs {
            if let Some(&[start, end, ..]) = starts.get(run + 4 * tiles..) {
                prefetch((dealt + start).as_raw(), end - start);
            }
            for (place, &item) in (starts[run]..starts[run + 1]).zip(&mut in_slots) {
                // SAFETY: the runs are disjoint parts of the scratch, and the item is in the tile.
                unsafe { move_item(first + usize::from(item), dealt + place) };
            }
        }
    })?;
    Chunks::singly(BUCKETS as usize, sharing).for_each(&|job| {
        let (start, end) = (starts[job.number * tiles], starts[(job.number + 1) * tiles]);
        let order = bucket_order(seed, job.number as u32, end - start);
        prefetch((dealt + start).as_raw(), (end - start).min(MAX_PREFETCHED / size_of::<T>().max(1)));
        // SAFETY: the buckets are disjoint, the runs have filled them, and the order stays within this one.
        order.for_each(0..end - start, |place, item| unsafe {
            move_item(dealt + (start + item), items + (start + place))
        });
    })
}

/// Where each tile's run starts, for one bucket after another, and then the length.
fn run_starts<'s>(
    seed: u64,
    tiles: usize,
    tile_len: impl Fn(usize) -> u32 + Sync,
    scratch: &'s mut HostScratch<'_>,
    sharing: Sharing,
) -> Result<&'s [usize]> {
    let runs = BUCKETS as usize * tiles;
    let table = scratch.allocate::<usize>(runs + 1)?;
    Chunks::singly(tiles, sharing).for_each(&|job| {
        let (tile, mut counts) = (job.number, [0; BUCKETS as usize]);
        for first in (0..tile_len(tile)).step_by(16) {
            let draws = draw_buckets(seed, tile as u64, first / 16).map(u32::to_le_bytes);
            let wanted = (tile_len(tile) - first).min(16) as usize;
            draws.as_flattened()[..wanted].iter().for_each(|&bucket| counts[usize::from(bucket)] += 1);
        }
        for (bucket, count) in counts.into_iter().enumerate() {
            // SAFETY: the table has an entry for each bucket of each tile.
            unsafe { (table + (bucket * tiles + tile)).as_raw().write(count) };
        }
    })?;
    // SAFETY: this writes the one entry that no tile has, and the scratch stays borrowed.
    let table = unsafe {
        (table + runs).as_raw().write(0);
        slice::from_raw_parts_mut(table.as_raw(), runs + 1)
    };
    counts_to_starts(table);
    Ok(table)
}

/// # Safety
/// Both are the host's, `from` holds an item, and no other thread uses `to`.
#[inline(always)]
unsafe fn move_item<T>(from: DevicePtr<T>, to: DevicePtr<T>) {
    // SAFETY: the caller's promise is passed on.
    unsafe { to.as_raw().write(from.as_raw().read()) }
}
