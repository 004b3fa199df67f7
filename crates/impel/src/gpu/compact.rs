//! The pass that puts the items that are present side by side.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::Mailbox;
use super::look_back::look_back;
use super::maybe::{Items, Maybe, combine_by, present};
use super::pass::{Inputs, Pass};
use super::pipeline::{words, words_of, words_with_count};
use super::ranks::{Ranks, rank_bits, rank_in_warp};
use super::runs::{Keyed, Totalling, begin_totals};
use super::scan::{Scan, scan_stretch};
use super::tile::{Grid, Tile, Tiling, draw_ticket, tile};
use super::trace_call;
use super::tuning::Shape;
use super::warp::{lane, warp};
use crate::device::{Batch, Gpu};
use crate::plan::{Node, Plan, Type};
use crate::{Element, Result};

/// Items up to this size are gathered in shared memory, so that their stores coalesce. Larger ones fill whole
/// sectors by themselves.
pub(super) const MAX_STAGED_BYTES: usize = 64;
/// The stores that a lane has under way at once.
const STORES_AT_ONCE: u32 = 4;

#[derive(Clone, Copy, Element)]
pub(super) struct Parameters {
    /// How many items the outputs can take.
    pub(super) room: u64,
    pub(super) count: Mailbox,
}

#[derive(Clone, Copy)]
pub(super) struct Compaction {
    pub(super) tile: Tile,
    pub(super) parameters: Parameters,
    /// The words on the boards of the pipeline's scans.
    pub(super) earlier_words: u32,
    /// Whether the outputs are where the items came from.
    pub(super) is_in_place: bool,
    pub(super) store: fn(u64, Item),
}

/// Writes as many items as there is `room` for, and counts them all.
pub(crate) fn compact(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, room: usize) -> Result<usize> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(0));
    }
    let (fused, is_in_place) = (fused_stage(plan), plan.compacts_in_place);
    let (earlier_nodes, own_words) = match fused {
        Some((index, total)) => (&plan.nodes[..index], words_with_count(total)),
        None => (&plan.nodes[..], words(Type::of::<u64>())),
    };
    let earlier_words: u32 = earlier_nodes.iter().filter_map(words_of).sum();
    let shape = Shape::for_compact(gpu.target(), plan, ty);
    let pass = Pass::new::<Parameters>(gpu, plan, ("compact", (ty, is_in_place)), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let constants = Value::constant((earlier_words, is_in_place));
        let work = |store| trace_call!(begin(grid, tiling, parameters, constants, store));
        let Some((index, _)) = fused else {
            let (work, produce) = (work(pipeline.store_item())?, pipeline.produce());
            return match ty.size {
                ..=MAX_STAGED_BYTES => trace_call!(compact_staged(work, produce)),
                _ => trace_call!(compact_directly(work, produce)),
            };
        };
        let [produce, stage, store] = pipeline.split_around(index);
        match plan.nodes[index] {
            Node::Scan { .. } => trace_call!(scan_and_compact(work(store)?, produce, stage)),
            _ => trace_call!(total_and_compact(work(store)?, produce, stage)),
        }
    })?;
    let [count] =
        count(&pass, earlier_words + own_words, |_, count| Ok(Parameters { room: room as u64, count }))?;
    Ok(count)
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

/// Launches a compaction, and waits for its `N` counts. `parameters` must give the room that the outputs have.
pub(super) fn count<const N: usize, P: Element>(
    pass: &Pass<'_, '_>,
    board_words: u32,
    parameters: impl FnOnce(&mut Batch<'_, '_>, Mailbox) -> Result<P>,
) -> Result<[usize; N]> {
    let blocks = pass.blocks(1)?;
    let answer = pass.submit(|batch| {
        let answer = batch.answer(size_of::<[u64; N]>())?;
        let parameters = parameters(batch, Mailbox::of(&answer))?;
        // SAFETY: the outputs have that much room, and the answer takes the counts.
        unsafe { pass.launch(batch, blocks, Some(board_words), &parameters) }.map(|()| answer)
    })?;
    // The counts are known before the other blocks finish, and so before their faults are.
    let bytes = if pass.can_fault() { answer.wait_for_stream() } else { answer.wait() }?;
    Ok(std::array::from_fn(|index| usize::from_le_bytes(bytes.as_chunks().0[index])))
}

#[kernel]
pub(super) fn begin(
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    (earlier_words, is_in_place): (u32, bool),
    store: fn(u64, Item),
) -> Compaction {
    let ticket = draw_ticket(grid, true);
    let tile = tile(grid, tiling, ticket, ticket.number as u64);
    Compaction { tile, parameters, earlier_words, is_in_place, store }
}

#[kernel]
fn compact_staged(work: Compaction, produce: fn(Tile) -> Items) {
    let items = produce(work.tile);
    let (ranks, staged) = (rank_in_warp(work.tile, items), work.stage(items));
    let start = work.find_start(ranks.kept, || {
        ranks.for_each(work.tile, items, |rank, item| staged.add(rank).write(item))
    });
    work.write_out(start, ranks.kept, |rank| staged.add(rank).read());
    work.report_count(start + ranks.kept as u64);
}

#[kernel]
fn compact_directly(work: Compaction, produce: fn(Tile) -> Items) {
    let items = produce(work.tile);
    let ranks = rank_in_warp(work.tile, items);
    let start = work.find_start(ranks.kept, || {});
    work.write_directly(start, ranks, items);
    work.report_count(start + ranks.kept as u64);
}

/// Each warp stages the scan of its own stretch, and what comes before is added on the way out. So the tile waits
/// once, for the count and the total together, and holds no items in registers while it does.
#[kernel]
fn scan_and_compact(work: Compaction, produce: fn(Tile) -> Items, Scan { op, initial }: Scan) {
    let from_nothing = |total: Maybe<Item>| total.only_if(false);
    let (items, total) = scan_stretch(work.tile, produce(work.tile), op, false, from_nothing);
    let (ranks, staged) = (rank_in_warp(work.tile, items), work.stage(items));
    let own = Maybe { value: (ranks.kept as u64, total.value), is_present: total.is_present };
    let count_and_total = combine_by(|a: (u64, Item), b: (u64, Item)| {
        let Maybe { value, is_present } = op(a.1, b.1);
        Maybe { value: (a.0 + b.0, value), is_present }
    });
    let stage = || ranks.for_each(work.tile, items, |rank, item| staged.add(rank).write(item));
    let Maybe { value: (count, before), is_present } =
        look_back(work.tile, work.earlier_words, own, count_and_total, stage);
    let (start, before) =
        (if is_present { count } else { 0 }, initial.then(Maybe { value: before, is_present }, op));
    work.write_out(start, ranks.kept, |rank| {
        let within = match initial.is_present {
            true => present(staged.add(rank.max(1) - 1).read()).only_if(rank > 0),
            false => present(staged.add(rank).read()),
        };
        before.then(within, op).value
    });
    work.report_count(start + ranks.kept as u64);
}

/// Likewise, the count of the heads is looked back for together with the total of the run that is under way. Only
/// the warp's first head needs that total.
#[kernel]
fn total_and_compact(work: Compaction, produce: fn(Tile) -> Keyed, totalling: Totalling) {
    let stretch = begin_totals(work.tile, produce(work.tile.shortened(1)), totalling);
    let (totals, op) = (stretch.totals(stretch.total.only_if(false)), stretch.op);
    let mut begins_with_head = false;
    let ended = registers(totals.count(), |k| {
        begins_with_head |= stretch.is_head(k) & !totals[k].0.is_present;
        totals[k].0
    });
    let has_lead = ballot(begins_with_head) == 0;
    let (ranks, staged) = (rank_bits(work.tile, stretch.heads), work.stage(ended));

    let own = Maybe { value: (ranks.kept as u64, stretch.total.value), is_present: stretch.total.is_present };
    let count_and_total = combine_by(|a: (u64, Item), b: (u64, Item)| {
        let Maybe { value, is_present } = present(a.1).only_if(b.0 == 0).then(present(b.1), op);
        Maybe { value: (a.0 + b.0, value), is_present }
    });
    let stage = || ranks.for_each(work.tile, ended, |rank, total| staged.add(rank).write(total));
    let Maybe { value: (heads, before), is_present } =
        look_back(work.tile, work.earlier_words, own, count_and_total, stage);
    if lane() == 0 && ranks.kept > 0 {
        staged.write(
            Maybe { value: before, is_present }.then(present(staged.read()).only_if(has_lead), op).value,
        );
    }
    warp_barrier();

    // The first head of all ends no run.
    let heads = if is_present { heads } else { 0 };
    let (start, skipped) = (heads.max(1) - 1, ranks.kept.min((heads == 0) as u32));
    work.write_out(start, ranks.kept - skipped, |rank| staged.add(rank + skipped).read());
    work.report_count(start + (ranks.kept - skipped) as u64);
}

#[kernel]
impl Compaction {
    /// Room for the warp's items.
    pub(super) fn stage(self, items: Items) -> Pointer<Item> {
        shared(items[0].value, threads() * self.tile.count()).add(warp() * warp_width() * self.tile.count())
    }

    /// How many items are kept before the warp's.
    pub(super) fn find_start(self, kept: u32, meanwhile: impl Fn()) -> u64 {
        let add = combine_by(|a, b| present(a + b));
        let tile = self.tile.overwritten(self.is_in_place);
        look_back(tile, self.earlier_words, present(kept as u64), add, meanwhile).or(0)
    }

    /// How many of the warp's items to store from `start` on. Until an item is dropped, those that are in place stay
    /// untouched, so the next warp can still read the last of them.
    fn to_store(self, start: u64, kept: u32) -> u32 {
        let stays = self.is_in_place && start + kept as u64 == self.tile.stretch_end();
        if stays { 0 } else { self.parameters.room.saturating_sub(start).min(kept as u64) as u32 }
    }

    /// Stores the warp's items from `start` on, straight from its registers.
    pub(super) fn write_directly(self, start: u64, ranks: Ranks, items: Items) {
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

    /// Tells the host the count, if the warp's items are the last.
    pub(super) fn report_count(self, end: u64) {
        if self.tile.leads_last_warp() {
            global::<u64>(self.parameters.count.address).write(end);
            self.parameters.count.raise_flag();
        }
    }
}
