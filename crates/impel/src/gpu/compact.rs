//! The pass that puts the items that are present side by side.

use impel_macros::kernel;

use super::count::{Count, count, trace_tiles};
use super::fused::{scan_and_compact, total_and_compact};
use super::intrinsics::*;
use super::look_back::{LINE_WORDS, entry_words, look_back, words_of};
use super::mailbox::Mailbox;
use super::maybe::{Items, Maybe, combine_by, present};
use super::pass::Pass;
use super::ranks::{Ranks, rank_in_warp};
use super::shape::Shape;
use super::tile::{Grid, Tile, Tiling, own_tile};
use super::trace_call;
use super::warp::{lane, warp};
use crate::device::Gpu;
use crate::plan::{Node, Operator, Plan, Type};
use crate::{Element, Number, Result};

/// Items up to this size are gathered in shared memory, so that their stores coalesce. Larger ones fill whole
/// sectors by themselves.
const MAX_STAGED_BYTES: usize = 64;
/// What the counts take on their board.
pub(super) const COUNT_WORDS: u32 = LINE_WORDS;
/// The stores that a lane has under way at once.
const STORES_AT_ONCE: u32 = 4;

#[derive(Clone, Copy, Element)]
pub(super) struct Parameters {
    /// How many items the outputs can take.
    pub(super) room: u64,
    pub(super) count: Mailbox,
}

/// What is known of a compaction while it is traced.
#[derive(Clone, Copy, Hash, Element)]
pub(super) struct Manner {
    /// The words on the boards of the pipeline's scans.
    pub(super) earlier_words: u32,
    /// Whether the outputs are where the items came from.
    pub(super) is_in_place: bool,
    pub(super) is_staged: bool,
    /// Whether the counts may need 64 bits.
    pub(super) is_long: bool,
}

impl Manner {
    /// For items of `ty` that come from these of the plan's nodes.
    pub(super) fn new(plan: &Plan<'_>, nodes: &[Node], ty: Type) -> Self {
        Self {
            earlier_words: nodes.iter().filter_map(words_of).sum(),
            is_in_place: plan.compacts_in_place,
            is_staged: ty.size <= MAX_STAGED_BYTES,
            is_long: plan.len > u32::MAX as usize,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Compaction {
    pub(super) tile: Tile,
    pub(super) parameters: Parameters,
    pub(super) manner: Manner,
    pub(super) store: fn(u64, Item),
    /// Whether the count stays on the device. If so, `check` makes it a fault if the items do not fit.
    pub(super) is_deferred: bool,
    pub(super) check: fn(u64) -> Maybe<u64>,
}

/// Writes as many items as there is `room` for, and counts them all.
pub(crate) fn compact(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, room: usize) -> Result<usize> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(0));
    }
    let (pass, board_words) = prepare(gpu, plan, ty, None)?;
    let [count] = count(&pass, board_words, |_, count| Ok(Parameters { room: room as u64, count }))?;
    Ok(count)
}

/// The same with no wait, for a plan that has positions.
pub(crate) fn compact_deferred(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    ty: Type,
    room: usize,
    count: Count,
) -> Result<()> {
    let (pass, board_words) = prepare(gpu, plan, ty, Some(count.check))?;
    count.launch(&pass, board_words, room)
}

/// The pass, and the words on its boards.
fn prepare<'a, 'p>(
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    ty: Type,
    check: Option<Operator>,
) -> Result<(Pass<'a, 'p>, u32)> {
    let fused = fused_stage(plan);
    let (earlier_nodes, own_words) = match fused {
        Some((index, total)) => (&plan.nodes[..index], COUNT_WORDS + entry_words(total.size_with_count())),
        None => (&plan.nodes[..], COUNT_WORDS),
    };
    let manner = Manner::new(plan, earlier_nodes, fused.map_or(ty, |(_, total)| total));
    let shape = Shape::for_compact(gpu.target(), plan, ty);
    let pass = Pass::new::<Parameters>(gpu, plan, ("compact", (ty, manner, check)), shape, |inputs| {
        let (pipeline, terms) = (&inputs.pipeline, (inputs.parameters, manner, check));
        let Some((index, _)) = fused else {
            let body = |work| trace_call!(compact_items(work, pipeline.produce()));
            return trace_tiles(&inputs, terms, pipeline.store_item(), &body);
        };
        let [produce, stage, store] = pipeline.split_around(index);
        trace_tiles(&inputs, terms, store, &|work| match plan.nodes[index] {
            Node::Scan { .. } => trace_call!(scan_and_compact(work, produce, stage)),
            _ => trace_call!(total_and_compact(work, produce, stage)),
        })
    })?;
    Ok((pass, manner.earlier_words + own_words))
}

/// The stage that can share the compaction's look-back, and the type of its totals. The maps that follow it are run
/// as the items are stored.
fn fused_stage(plan: &Plan<'_>) -> Option<(usize, Type)> {
    match plan.nodes.iter().enumerate().rfind(|(_, node)| !matches!(node, Node::Map(_)))? {
        (index, &(Node::Scan { ty, .. } | Node::RunTotals { ty, .. })) if ty.size <= MAX_STAGED_BYTES => {
            Some((index, ty))
        }
        _ => None,
    }
}

#[kernel]
pub(super) fn begin(
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    manner: Manner,
    store: fn(u64, Item),
) -> Compaction {
    let tile = own_tile(grid, tiling, true);
    Compaction { tile, parameters, manner, store, is_deferred: false, check: undefined() }
}

#[kernel]
fn compact_items(work: Compaction, produce: fn(Tile) -> Items) {
    let items = produce(work.tile);
    let (ranks, staged) = (rank_in_warp(work.tile, items), work.stage(items));
    let start = work.find_start(ranks.kept, || ranks.stage(work.tile, items, staged));
    work.write(start, ranks, items, staged);
    work.report_count(start + ranks.kept as u64);
}

/// Calls `stage` if the items are staged, and gives each of the warp's `counts` for all that comes before it.
#[kernel]
pub(super) fn count_before(work: Compaction, counts: Registers<u32>, stage: impl Fn()) -> Registers<u64> {
    // In place, later tiles write over this one as soon as they have its count. If its items are in shared memory by
    // then, it has surely read them. That spares the fences, which would take a quarter more time.
    if work.manner.is_staged && work.manner.is_in_place {
        stage();
    }
    let tile = work.tile.overwritten(work.manner.is_in_place && !work.manner.is_staged);
    let meanwhile = || {
        if work.manner.is_staged && !work.manner.is_in_place {
            stage();
        }
    };
    if work.manner.is_long {
        let counts = registers(counts.count(), |k| counts[k] as u64);
        return sums_before(tile, work.manner.earlier_words, counts, meanwhile);
    }
    let sums = sums_before(tile, work.manner.earlier_words, counts, meanwhile);
    registers(sums.count(), |k| sums[k] as u64)
}

#[kernel]
fn sums_before<N: Number>(
    tile: Tile,
    earlier_words: u32,
    own: Registers<N>,
    meanwhile: impl Fn(),
) -> Registers<N> {
    let add = combine_by(|a: Registers<N>, b: Registers<N>| present(registers(a.count(), |k| a[k] + b[k])));
    look_back(tile, earlier_words, present(own), add, meanwhile).or(zeroed(own))
}

#[kernel]
impl Compaction {
    /// Room for the warp's items, if they are staged.
    pub(super) fn stage(self, items: Items) -> Pointer<Item> {
        let each = if self.manner.is_staged { self.tile.count() } else { 0 };
        shared(items[0].value, threads() * each).add(warp() * warp_width() * each)
    }

    /// How many items are kept before the warp's.
    pub(super) fn find_start(self, kept: u32, stage: impl Fn()) -> u64 {
        count_before(self, registers(1, |_| kept), stage)[0]
    }

    /// How many of the warp's items to store from `start` on. Until an item is dropped, those that are in place stay
    /// untouched, so the next warp can still read the last of them.
    fn to_store(self, start: u64, kept: u32) -> u32 {
        let stays = self.manner.is_in_place && start + kept as u64 == self.tile.stretch_end();
        if stays { 0 } else { self.parameters.room.saturating_sub(start).min(kept as u64) as u32 }
    }

    /// Stores the warp's items from `start` on, out of `staged` or else straight from its registers.
    pub(super) fn write(self, start: u64, ranks: Ranks, items: Items, staged: Pointer<Item>) {
        if self.manner.is_staged {
            return self.write_out(start, ranks.kept, |rank| staged.add(rank).read());
        }
        let fitting = self.to_store(start, ranks.kept);
        ranks.for_each(self.tile, items, |rank, item| {
            if rank < fitting {
                (self.store)(start + rank as u64, item);
            }
        });
    }

    /// Stores the warp's items from `start` on. The lanes are lined up with the output's cache lines.
    pub(super) fn write_out(self, start: u64, kept: u32, item: impl Fn(u32) -> Item) {
        let fitting = self.to_store(start, kept);
        let mut first = lane() as i32 - (start as u32 % warp_width()) as i32;
        while first < fitting as i32 {
            let rank = |k| first as u32 + k * warp_width();
            let items =
                registers(STORES_AT_ONCE, |k| if rank(k) < fitting { item(rank(k)) } else { undefined() });
            for k in unrolled(STORES_AT_ONCE) {
                if rank(k) < fitting {
                    (self.store)(start + first as u64 + (k * warp_width()) as u64, items[k]);
                }
            }
            first += (STORES_AT_ONCE * warp_width()) as i32;
        }
    }

    /// Leaves the count, if the warp's items are the last.
    pub(super) fn report_count(self, end: u64) {
        if self.tile.leads_last_warp() {
            let count = global::<u64>(self.parameters.count.address);
            if self.is_deferred {
                count.write((self.check)(end).or(0));
            } else {
                count.write(end);
                self.parameters.count.raise_flag();
            }
        }
    }
}
