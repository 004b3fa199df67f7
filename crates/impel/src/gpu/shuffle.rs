//! The shuffle that [`deal`](crate::random::deal) defines. It reads and writes each item twice.

use std::sync::Arc;

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::block::block_sum;
use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::table::{Table, copy_bytes, record_bytes};
use super::trace_call;
use super::warp::{lane, warp, warps};
use crate::device::{Access, Gpu, LoadedKernel};
use crate::plan::Plan;
use crate::random::deal::{
    BUCKETS, MAX_SWAPPED, MAX_UNDEALT, TILE_LEN, bucket_order, draw_buckets, tile_order,
};
use crate::{Device, DeviceVec, Element, Error, InPlace, Result, op};

/// The items that a thread has under way at once, unless they are large.
const ROWS: u32 = 8;
/// More than the shared memory that a tile takes to know its runs.
const RUN_BYTES: u32 = 5 << 10;

#[derive(Clone, Copy, Element)]
struct Shuffle {
    seed: u64,
    len: u64,
    /// 0 if the items are not dealt.
    tiles: u32,
    /// How many blocks share a bucket.
    parts: u32,
    /// The address of each tile's run in the first bucket, then in the second, and so on, and then of the length.
    starts: u64,
    /// The address of the buckets.
    dealt: u64,
}

/// Shuffles the plan's output.
pub(crate) fn shuffle(gpu: Gpu<'_>, device: &Device, mut plan: Plan<'_>, seed: u64) -> Result<()> {
    if plan.len <= MAX_SWAPPED as usize {
        return super::swaps::swap(gpu, &plan, seed);
    }
    let (len, size) = (plan.len, record_bytes(&plan) as u32);
    let (tiles, buckets) =
        if len <= MAX_UNDEALT { (0, 1) } else { (len.div_ceil(TILE_LEN as usize), BUCKETS) };
    let rows = if tiles == 0 { 1 } else { (32 / size).clamp(1, ROWS) };
    let gather = Blocks { threads: 256, resident: 0, items: 256 * rows };
    // A bucket may be a little longer than the mean. One that is longer still gives its blocks a second turn.
    let mean = len / buckets as usize;
    let parts = (mean + 4 * mean.isqrt()).div_ceil(gather.items as usize);
    let parts = parts.min((gpu.max_blocks(gather.threads) / buckets).max(1) as usize) as u32;
    let mut shuffle = Shuffle { seed, len: len as u64, tiles: tiles as u32, parts, starts: 0, dealt: 0 };

    let is_aligned = plan.outputs[0].column.is_aligned;
    let mut deal = None;
    if tiles > 0 {
        let threads = if gpu.target().is_hopper() { 512 } else { 256 };
        if tiles > gpu.max_blocks(threads) as usize {
            return Err(Error::Unsupported(format!("a shuffle of {len} items, which needs too many blocks")));
        }
        let starts = run_starts(gpu, device, shuffle)?;
        plan.hold(starts.as_slice().lease(Access::Read));
        shuffle.starts = starts.as_slice().address();
        let is_staged = size.saturating_mul(TILE_LEN) <= gpu.target().max_shared_bytes - RUN_BYTES;
        let blocks = Blocks { threads, resident: 0, items: TILE_LEN };
        deal = Some(kernel(gpu, &plan, "shuffle_deal", blocks, |table, shuffle| {
            trace_call!(deal_tile(shuffle, table?, Value::constant((is_staged, is_aligned))))
        })?);
    }
    let gather = kernel(gpu, &plan, "shuffle_buckets", gather, |table, shuffle| {
        trace_call!(permute_bucket(shuffle, table?, Value::constant((rows, is_aligned))))
    })?;
    let items = plan.arguments.word(plan.outputs[0].column.address);
    gpu.submit(&plan.uses(), |batch| {
        shuffle.dealt = batch.scratch(copy_bytes(&plan))?;
        // SAFETY: the scratch holds a copy of the items, and the runs fill it exactly.
        unsafe {
            match deal {
                Some(deal) => launch::launch(batch, &deal, &plan, shuffle.tiles, &shuffle),
                None => batch.copy(shuffle.dealt, items, len * size as usize),
            }?;
            launch::launch(batch, &gather, &plan, buckets * parts, &shuffle)
        }
    })
}

/// `body` is given the plan's outputs and the [`Shuffle`].
fn kernel(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name: &'static str,
    blocks: Blocks,
    body: impl FnOnce(Flow, Value) -> Flow,
) -> Result<Arc<LoadedKernel>> {
    launch::kernel::<Shuffle>(gpu, plan, (name, blocks), blocks, |pipeline, shuffle| {
        body(pipeline.table(), shuffle)
    })
}

fn run_starts(gpu: Gpu<'_>, device: &Device, shuffle: Shuffle) -> Result<DeviceVec<u64>> {
    let entries = (BUCKETS as usize * shuffle.tiles as usize) + 1;
    let (mut starts, plan) = (DeviceVec::with_capacity(device, entries)?, Plan::default());
    let blocks = Blocks { threads: BUCKETS, resident: 0, items: TILE_LEN };
    let count = kernel(gpu, &plan, "shuffle_count", blocks, |_, shuffle| trace_call!(count_draws(shuffle)))?;
    let table = starts.spare_mut(entries);
    let shuffle = Shuffle { starts: table.address(), ..shuffle };
    gpu.submit(&[table.usage(Access::Overwrite)], |batch| {
        // SAFETY: the table has an entry for each bucket of each tile, and one more.
        unsafe { launch::launch(batch, &count, &plan, shuffle.tiles, &shuffle) }
    })?;
    // SAFETY: the kernel writes them all.
    unsafe { starts.set_len(entries) };
    starts.exclusive_scan_in_place(0, op!(|a: u64, b| a.wrapping_add(b)))?;
    Ok(starts)
}

#[kernel]
impl Shuffle {
    /// The length of the block's tile.
    fn tile_len(self) -> u32 {
        (self.len - block() as u64 * TILE_LEN as u64).min(TILE_LEN as u64) as u32
    }

    fn start(self, bucket: u32, tile: u32) -> Pointer<u64> {
        global::<u64>(self.starts).add(bucket as u64 * self.tiles as u64 + tile as u64)
    }
}

/// A thread for each bucket.
#[kernel]
fn count_draws(shuffle: Shuffle) {
    let (counters, len) = (shared(0u32, BUCKETS), shuffle.tile_len());
    counters.add(thread()).write(0);
    barrier();
    let mut group = thread();
    while group * 16 < len {
        let words = draw_buckets(shuffle.seed, block() as u64, group);
        for k in unrolled(16) {
            let bucket = words[k as usize / 4] >> (k % 4 * 8) & 0xff;
            counters.add(bucket).fetch_add_in_block((group * 16 + k < len) as u32);
        }
        group += threads();
    }
    barrier();
    shuffle.start(thread(), block()).write(counters.add(thread()).read() as u64);
    if thread() == 0 && block() == 0 {
        shuffle.start(BUCKETS, 0).write(0);
    }
}

/// Items that would not fit shared memory are stood in for by their numbers.
#[kernel]
fn deal_tile(shuffle: Shuffle, table: Table, (is_staged, is_aligned): (bool, bool)) {
    let (tile, buckets) =
        (table.skip(block() as u64 * TILE_LEN as u64), table.copy_at(shuffle.dealt, shuffle.len));
    if is_staged {
        let staged = table.shared(TILE_LEN);
        let write = |slot, place| buckets.skip(place).write(staged.add(slot).read());
        deal_through(shuffle, |k| tile.add(k).read(), |slot, item| staged.add(slot).write(item), write);
    } else {
        let staged = shared(0u16, TILE_LEN);
        let write = |slot, place| {
            buckets.skip(place).store(tile.add(staged.add(slot).read() as u32).load(is_aligned), true)
        };
        deal_through(shuffle, |k| k as u16, |slot, k| staged.add(slot).write(k), write);
    }
}

/// Has `stage` put what `load` gives for each item into its slot, and then `write` take each slot to its place.
#[kernel]
fn deal_through<T: Copy>(
    shuffle: Shuffle,
    load: impl Fn(u32) -> T,
    stage: impl Fn(u32, T),
    write: impl Fn(u32, u64),
) {
    let own = shuffle.start(thread().min(BUCKETS - 1), block());
    let (start, end) = (own.read(), own.add(1).read());
    let (len, mut item) = (shuffle.tile_len(), thread());
    if len == TILE_LEN {
        let order = tile_order(shuffle.seed, block() as u64, TILE_LEN);
        repeat_while(|| {
            let items = registers(ROWS, |k| load(item + k * threads()));
            let slots = registers(ROWS, |k| order.network((item + k * threads()) as usize) as u32);
            for k in unrolled(ROWS) {
                stage(slots[k], items[k]);
            }
            item += ROWS * threads();
            item < TILE_LEN
        });
    } else {
        let order = tile_order(shuffle.seed, block() as u64, len);
        while item < len {
            stage(order.get_unchecked(item as usize) as u32, load(item));
            item += threads();
        }
    }

    let (runs, count) =
        (shared((0u64, 0u16, 0u16), BUCKETS), if thread() < BUCKETS { (end - start) as u32 } else { 0 });
    let first_slot = block_sum(count).0;
    if thread() < BUCKETS {
        let distance = start.wrapping_sub(first_slot as u64);
        runs.add(thread()).write((distance, first_slot as u16, (first_slot + count) as u16));
    }
    barrier();
    for turn in 0..BUCKETS / warps() {
        let (distance, first_slot, end_slot) = runs.add(turn * warps() + warp()).read();
        let mut slot = first_slot as u32 + lane();
        repeat_while(|| {
            if slot < end_slot as u32 {
                write(slot, distance.wrapping_add(slot as u64));
            }
            slot += warp_width();
            slot < end_slot as u32
        });
    }
}

/// Blocks start roughly in order, so only a few buckets are being read at a time.
#[kernel]
fn permute_bucket(shuffle: Shuffle, table: Table, (rows, is_aligned): (u32, bool)) {
    let (bucket, part) = (block() / shuffle.parts, block() % shuffle.parts);
    let (start, end) = if shuffle.tiles == 0 {
        (0, shuffle.len)
    } else {
        (shuffle.start(bucket, 0).read(), shuffle.start(bucket + 1, 0).read())
    };
    let (from, to) =
        (table.copy_at(shuffle.dealt, shuffle.len).skip(start), table.columns[0].add(start).streaming());
    let (len, items) = (end - start, (threads() * rows) as u64);
    let (order, mut first) =
        (bucket_order(shuffle.seed, bucket, len as usize), part as u64 * items + thread() as u64);
    while first < len {
        let place = |k| first + (k * threads()) as u64;
        let values = registers(rows, |k| {
            from.skip(order.get_unchecked(place(k).min(len - 1) as usize) as u64).load(true)
        });
        for k in unrolled(rows) {
            if place(k) < len {
                to.add(place(k)).store(values[k], is_aligned);
            }
        }
        first += shuffle.parts as u64 * items;
    }
}
