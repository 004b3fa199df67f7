//! Orders a tile's indices by slice, and afterwards puts a gather's values back.

use impel_macros::kernel;

use super::{LISTED, MAX_SLICES, Slices};
use crate::gpu::block::block_sum;
use crate::gpu::column::Column;
use crate::gpu::intrinsics::*;
use crate::gpu::look_up::{Indices, read_at, within};
use crate::gpu::maybe::{Items, Maybe, present};
use crate::gpu::scatter::{Pairs, place_tile};
use crate::gpu::tile::{Grid, Tile, Tiling, own_tile, specialise};
use crate::gpu::warp::{lane, warp};

/// Stands for an index that is missing.
const MISSING: u32 = u32::MAX;
/// The slots that a thread saves in one access.
const SLOT_RUN: u32 = 8;

#[kernel]
pub(super) fn split_gather(
    slices: Slices,
    grid: Grid,
    tiling: Tiling,
    produce: fn(Tile) -> Indices,
    table: Column,
    store: fn(Tile, Items),
) {
    specialise(own_tile(grid, tiling, false), true, |tile| {
        // A faulted index has poisoned the output, so any item will do for it.
        let indices = within(tile, produce(tile), slices.table_len);
        let indices = registers(tile.count(), |k| present(indices[k].or(0) as u32));
        if tile.is_full && are_scattered(slices, indices[0]) {
            let slots = rank(slices, indices).0;
            let saved = saved_slots(slices, block(), tile.count());
            for run in unrolled(tile.count() / SLOT_RUN) {
                let narrow = registers(SLOT_RUN, |k| slots[run * SLOT_RUN + k] as u16);
                saved.add(run * SLOT_RUN * threads()).write_run(narrow);
            }
            let len = tiling.tile_items();
            write_in_slots(indices, (slots, len), shared(0u32, len), global::<u32>(slices.indices));
        } else {
            store(tile, read_at(registers(tile.count(), |k| present(indices[k].value as u64)), table));
        }
    });
}

#[kernel]
pub(super) fn split_scatter(
    slices: Slices,
    grid: Grid,
    tiling: Tiling,
    produce: fn(Tile) -> Pairs,
    table: Column,
    place: fn(Pairs),
) {
    specialise(own_tile(grid, tiling, false), true, |tile| {
        let pairs = produce(tile);
        // One register then holds both an index and whether it is there.
        let words =
            registers(tile.count(), |k| if pairs[k].is_present { pairs[k].value.0 as u32 } else { MISSING });
        let indices = registers(tile.count(), |k| present(words[k]).only_if(words[k] != MISSING));
        let values = registers(tile.count(), |k| present(pairs[k].value.1).only_if(indices[k].is_present));
        if tile.is_full && are_scattered(slices, indices[0]) {
            let slots = rank(slices, indices);
            let staged = shared(0u32, tiling.tile_items() * table.edge.item_bytes().div_ceil(4));
            write_in_slots(indices, slots, staged, global::<u32>(slices.indices));
            barrier();
            let payload = table.edge.at_address(slices.payload);
            write_in_slots(values, slots, staged.cast_like(table.edge), payload);
        } else {
            let pair =
                |k| Maybe { value: (words[k] as u64, values[k].value), is_present: values[k].is_present };
            place_tile(tile, registers(tile.count(), pair), place);
        }
    });
}

/// Whether most of the block's sample of indices are far from those of their neighbours.
#[kernel]
fn are_scattered(slices: Slices, sample: Maybe<u32>) -> bool {
    let neighbour = from_below(sample, 1);
    let is_pair = sample.is_present & neighbour.is_present & (lane() > 0);
    let is_far = is_pair & (sample.value.abs_diff(neighbour.value) >> (slices.shift - 1) != 0);
    let counts = block_sum((is_far as u32) << 16 | is_pair as u32).1;
    2 * (counts >> 16) > (counts & 0xffff).max(threads() / 16)
}

/// Lists the block's tile and its runs. Gives the slot of each index that is present, and how many slots are taken.
#[kernel]
fn rank(slices: Slices, indices: Registers<Maybe<u32>>) -> (Registers<u32>, u32) {
    let (counters, entry) = (shared(0u32, MAX_SLICES), shared(0u32, 1));
    let counter = |k| counters.add(indices[k].value >> slices.shift);
    let drawn = if thread() == 0 { slices.counter(LISTED).fetch_add(1) } else { 0 };
    if thread() < MAX_SLICES {
        counters.add(thread()).write(0);
    }
    barrier();
    let take = |k| if indices[k].is_present { counter(k).fetch_add_in_block(1) } else { 0 };
    let ranks = registers(indices.count(), take);
    if thread() == 0 {
        entry.write(drawn);
        slices.listed_tile(drawn).write(block());
    }
    barrier();
    let count = if thread() < slices.count { counters.add(thread()).read() } else { 0 };
    let (start, total) = block_sum(count);
    if thread() < slices.count {
        counters.add(thread()).write(start);
        slices.run(thread(), entry.read()).write((start + count) << 16 | start);
    }
    barrier();
    let slot = |k| if indices[k].is_present { counter(k).read() + ranks[k] } else { 0 };
    (registers(indices.count(), slot), total)
}

/// Writes the items to the block's tile of `to` in the order of their slots, by way of `staged`.
#[kernel]
fn write_in_slots<T: Copy>(
    items: Registers<Maybe<T>>,
    (slots, total): (Registers<u32>, u32),
    staged: Pointer<T>,
    to: Pointer<T>,
) {
    for k in unrolled(items.count()) {
        if items[k].is_present {
            staged.add(slots[k]).write(items[k].value);
        }
    }
    barrier();
    let (len, staged) = (items.count() * threads(), staged.add(thread()));
    let to = to.add(block() as u64 * len as u64).add(thread());
    for k in unrolled(items.count()) {
        if is_surely(total == len) || k * threads() + thread() < total {
            to.add(k * threads()).write(staged.add(k * threads()).read());
        }
    }
}

/// The thread's first run of slots. Its others follow, each a run of every thread further on.
#[kernel]
fn saved_slots(slices: Slices, tile: u32, rows: u32) -> Pointer<u16> {
    global::<u16>(slices.payload).add(tile as u64 * (rows * threads()) as u64).add(thread() * SLOT_RUN)
}

/// The blocks have as many threads as those that split.
#[kernel]
pub(super) fn restore_order(slices: Slices, rows: u32, output: Column) {
    let staged = output.edge.shared(rows * threads());
    let (listed, mut entry) = (slices.listed_tile(slices.tiles).read(), block());
    let mut tile = if entry < listed { slices.listed_tile(entry).read() } else { 0 };
    while entry < listed {
        let (items, saved) =
            (output.edge.add(tile as u64 * slices.tile_len as u64), saved_slots(slices, tile, rows));
        let values = registers(rows, |k| items.add(thread()).add(k * threads()).read());
        let slots =
            registers(rows / SLOT_RUN, |run| saved.add(run * SLOT_RUN * threads()).read_run(SLOT_RUN));
        entry += blocks();
        tile = slices.listed_tile(entry.min(listed - 1)).read();
        barrier();
        for k in unrolled(rows) {
            staged.add(thread()).add(k * threads()).write(values[k]);
        }
        barrier();
        let own = items.add(warp() * warp_width() * rows + lane());
        for k in unrolled(rows) {
            own.add(k * warp_width()).write(staged.add(slots[k / SLOT_RUN][k % SLOT_RUN] as u32).read());
        }
    }
}
