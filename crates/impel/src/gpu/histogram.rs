//! The pass that totals weights by bin. Its items are pairs of a bin's number, which is in bounds, and a weight.
//!
//! Where it can, each block keeps a table of the bins in shared memory, and adds that to the totals at the end. Few bins
//! have a copy for each lane, so that no two lanes meet in a bank. Bins that are too many for one table are cut into
//! parts, and a block for each part reads the same tiles: all but one of them find those in the cache.
//!
//! Otherwise weights go straight to the totals, through a cache of the bins that each tile meets first. A bin that has
//! many of the tile's items is nearly sure to be among them.

use impel_ir::Ordering::Relaxed;
use impel_ir::trace::Value;
use impel_ir::{Scope, Update};
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::maybe::Maybe;
use super::pass::{Inputs, Pass};
use super::shape::Shape;
use super::table::Table;
use super::tile::{Grid, Tile, Tiling, draw_ticket, specialise, tile};
use super::trace_call;
use super::warp::lane;
use super::write::store_tiles;
use crate::device::{Gpu, Target};
use crate::plan::{Plan, Type};
use crate::{Element, Result};

/// The bytes of a table that leaves room for other blocks, and of the largest.
const TABLE_BYTES: [u32; 2] = [32 << 10, 192 << 10];
/// With more parts, reading the items again costs more than atomics on the totals.
const MAX_PARTS: usize = 8;
/// A large table must be cleared and added to the totals by each block, which takes this many items a bin to repay.
const MIN_ITEMS_A_BIN: usize = 32;
/// No block takes more items than its counters can hold.
const MAX_BLOCK_ITEMS: usize = 1 << 31;
const CACHE_BITS: u32 = 10;
const NO_BIN: u64 = u64::MAX;

/// Traced, it has the weights' own type, so no literal can be one.
type Weight = u32;

type Pairs = Registers<Maybe<(u64, Weight)>>;

/// What a histogram adds up.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Tally {
    pub(crate) weight: Type,
    /// Whether each weight is the constant 1.
    pub(crate) is_count: bool,
}

/// How the bins are laid out in the blocks' tables.
#[derive(Clone, Copy, Element)]
struct Parts {
    bins: u32,
    count: u32,
    bins_each: u32,
    copies: u32,
}

/// Sets the plan's one output, of so many `bins`, to the totals.
pub(crate) fn histogram(gpu: Gpu<'_>, plan: &Plan<'_>, tally: Tally, bins: usize) -> Result<()> {
    let (target, totals) = (gpu.target(), plan.outputs[0].column);
    // SAFETY: these are the bytes of the output.
    gpu.submit(&plan.uses(), |batch| unsafe {
        batch.clear(plan.arguments.word(totals.address), bins * totals.ty.size)
    })?;
    let most_entries = target.max_shared_bytes / tally.weight.size as u32 - target.warp_width;
    let [small, large] = TABLE_BYTES.map(|bytes| most_entries.min(bytes / tally.weight.size as u32));
    let (is_small, count) = (bins <= small as usize, bins.div_ceil(large as usize));
    let most_parts = if plan.has_effects() { 1 } else { MAX_PARTS };
    let is_worthwhile = is_small || count <= most_parts && plan.len / MIN_ITEMS_A_BIN >= bins;
    if !is_worthwhile || plan.len == 0 || bins == 0 || plan.scans().next().is_some() {
        let shape = Shape::for_histogram(target, plan, 256, 0);
        return store_tiles(gpu, plan, ("histogram_cached", tally), shape, |pipeline| {
            let totals = pipeline.table()?;
            Some(Value::closure(move |tile| trace_call!(add_through_cache(tile[0], tile[1], totals))))
        });
    }

    // Only as many blocks as run at once, since each has a table to hand in.
    let (entries, threads, resident) = if is_small { (small, 512, 4) } else { (large, 1024, 1) };
    let joins_repeats = !(tally.is_count && counts_repeats_itself(target));
    let shape = Shape::for_histogram(target, plan, threads, if is_small { 0 } else { 1 });
    let pass = Pass::new::<Parts>(gpu, plan, ("histogram", (tally, entries)), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let table = Value::record(&[
            ("zero", Value::zero(&(tally.weight.layout)())),
            ("entries", Value::constant(entries)),
            ("joins_repeats", Value::constant(joins_repeats)),
        ]);
        trace_call!(add_in_tables(grid, tiling, parameters, table, pipeline.produce(), pipeline.table()?))
    })?;

    let (bins, count) = (bins as u32, count as u32);
    let busy = (target.multiprocessors * resident / count).max(1) as usize;
    let teams = busy.max(plan.len.div_ceil(MAX_BLOCK_ITEMS)).min(pass.tiles() as usize);
    let bins_each = bins.div_ceil(count);
    // Each copy has to be cleared and read, which few items do not repay.
    let room = (plan.len / teams / 8).min(entries as usize) as u32;
    let copies = 1 << (room / bins_each).clamp(1, target.warp_width).ilog2();
    let blocks = teams.min((pass.max_blocks() / count) as usize) as u32 * count;
    // SAFETY: the copies of a part fit the table, and the parts cover the output.
    pass.submit(|batch| unsafe {
        pass.launch(batch, blocks, None, &Parts { bins, count, bins_each, copies })
    })
}

/// Whether lanes that add 1 to the same word of shared memory take one step together.
fn counts_repeats_itself(target: &Target) -> bool {
    target.is_hopper()
}

/// What is known of a block's table while tracing.
#[derive(Clone, Copy)]
struct Counters {
    zero: Weight,
    entries: u32,
    joins_repeats: bool,
}

#[kernel]
fn add_in_tables(
    grid: Grid,
    tiling: Tiling,
    parts: Parts,
    counters: Counters,
    produce: fn(Tile) -> Pairs,
    totals: Table,
) {
    let (table, copies) = (shared(counters.zero, counters.entries + warp_width()), parts.copies);
    let first_bin = block() % parts.count * parts.bins_each;
    let bins = parts.bins_each.min(parts.bins - first_bin);
    for entry in (thread()..(bins + 1) * copies).step_by(threads() as usize) {
        table.add(entry).write(counters.zero);
    }
    barrier();

    let (own_copy, ticket) = (table.add(lane() & (copies - 1)), draw_ticket(grid, false));
    let mut number = (block() / parts.count) as u64;
    while number < tiling.tiles_in(grid.len) {
        specialise(tile(grid, tiling, ticket, number), true, |tile: Tile| {
            let (pairs, in_part) = (produce(tile), |bin: u64| (bin as u32).wrapping_sub(first_bin));
            if counters.joins_repeats {
                for_each_run(tile, pairs, |bin, weight| {
                    if in_part(bin) < bins {
                        own_copy.add(in_part(bin) * copies).fetch_add_in_block(weight);
                    }
                });
            } else {
                for k in unrolled(tile.count()) {
                    // A spare bin for the items that are left out costs less than a branch.
                    let (bin, weight) = pairs[k].value;
                    let bin = select(pairs[k].is_present & tile.has(k), in_part(bin).min(bins), bins);
                    own_copy.add(bin * copies).fetch_add_in_block(weight);
                }
            }
        });
        number += (blocks() / parts.count) as u64;
    }
    barrier();

    for bin in (thread()..bins).step_by(threads() as usize) {
        let mut sum = counters.zero;
        for copy in 0..copies {
            // Each lane starts at another copy, and so in another bank.
            sum += table.add(bin * copies + ((copy + lane()) & (copies - 1))).read();
        }
        if sum != counters.zero {
            add_to(totals.columns[0].add(first_bin + bin), sum);
        }
    }
}

#[kernel]
fn add_through_cache(tile: Tile, pairs: Pairs, totals: Table) {
    let zero = zeroed(pairs[0].value.1);
    let (bins, sums) = (shared(NO_BIN, 1 << CACHE_BITS), shared(zero, 1 << CACHE_BITS));
    for slot in (thread()..1 << CACHE_BITS).step_by(threads() as usize) {
        bins.add(slot).write(NO_BIN);
        sums.add(slot).write(zero);
    }
    barrier();
    for_each_run(tile, pairs, |bin, weight| {
        let slot = (bin as u32).wrapping_mul(0x9e37_79b9) >> (32 - CACHE_BITS);
        let mut owner = bins.add(slot).relaxed().read();
        if owner == NO_BIN {
            owner = claim(bins.add(slot), bin);
        }
        if owner == NO_BIN || owner == bin {
            sums.add(slot).fetch_add_in_block(weight);
        } else {
            add_to(totals.columns[0].add(bin), weight);
        }
    });
    barrier();
    for slot in (thread()..1 << CACHE_BITS).step_by(threads() as usize) {
        let bin = bins.add(slot).read();
        if bin != NO_BIN {
            add_to(totals.columns[0].add(bin), sums.add(slot).read());
        }
    }
}

/// Calls `add` once for the pairs in a row that share a bin.
#[kernel]
fn for_each_run(tile: Tile, pairs: Pairs, add: impl Fn(u64, Weight)) {
    let mut open = pairs[0].only_if(tile.has(0));
    for k in unrolled(tile.count() - 1) {
        let next = pairs[k + 1].only_if(tile.has(k + 1));
        let is_joined = open.is_present & next.is_present & (open.value.0 == next.value.0);
        if open.is_present & !is_joined {
            add(open.value.0, open.value.1);
        }
        let weight = if is_joined { open.value.1 + next.value.1 } else { next.value.1 };
        open = Maybe { value: (next.value.0, weight), is_present: next.is_present };
    }
    if open.is_present {
        add(open.value.0, open.value.1);
    }
}

/// Gives a slot of the cache to `bin` unless it has an owner. Returns what the slot held.
#[intrinsic]
fn claim(slot: Pointer<u64>, bin: u64) -> u64 {
    slot.field(0).swap_if(Value::constant(NO_BIN), bin, Relaxed, Scope::Block)
}

/// A total may be wider than a weight.
#[intrinsic]
fn add_to(total: Pointer<Item>, weight: Weight) {
    let widened = weight.convert(Value::zero(&total.field(0).pointee()).ty());
    total.field(0).atomic(Update::Add, widened, Relaxed, Scope::Device);
    Value::unit()
}
