//! The pass that puts the items that are present side by side.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::Mailbox;
use super::look_back::look_back;
use super::maybe::{Items, Maybe, combine_by, present};
use super::pass::{Inputs, Pass, scan_words};
use super::pipeline::words;
use super::ranks::rank_in_warp;
use super::scan::{Scan, scan_stretch};
use super::tile::{Grid, Tile, Tiling, draw_ticket, tile};
use super::trace_call;
use super::tuning::Shape;
use super::warp::{lane, warp};
use crate::device::Gpu;
use crate::plan::{Node, Plan, Type};
use crate::{Element, Result};

/// Items up to this size are gathered in shared memory, so that their stores coalesce. Larger ones fill whole
/// sectors by themselves.
const MAX_STAGED_BYTES: usize = 64;
/// The stores that a lane has under way at once.
const STORES_AT_ONCE: u32 = 4;

#[derive(Clone, Copy, Element)]
struct Parameters {
    /// How many items the outputs can take.
    room: u64,
    count: Mailbox,
}

#[derive(Clone, Copy)]
struct Compaction {
    tile: Tile,
    parameters: Parameters,
    /// The words on the boards of the pipeline's scans.
    earlier_words: u32,
    store: fn(u64, Item),
}

/// Writes as many items as there is `room` for, and counts them all.
pub(crate) fn compact(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, room: usize) -> Result<usize> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(0));
    }
    let is_staged = ty.size <= MAX_STAGED_BYTES;
    let ends_in_scan = is_staged && matches!(plan.nodes.last(), Some(Node::Scan { .. }));
    let scan_words = scan_words(plan).unwrap_or(0);
    let (earlier_words, own_words) = match ends_in_scan {
        true => (scan_words - words(ty), (size_of::<u64>() + ty.size).next_multiple_of(16) as u32 / 4),
        false => (scan_words, words(Type::of::<u64>())),
    };
    let shape = Shape::for_compact(gpu.target(), plan, ty);
    let pass = Pass::new::<Parameters>(gpu, plan, ("compact", ty), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let work = trace_call!(begin(
            grid,
            tiling,
            parameters,
            Value::constant(earlier_words),
            pipeline.store_item()
        ))?;
        if ends_in_scan {
            let (pipeline, scan) = pipeline.split_last_scan();
            trace_call!(scan_and_compact(work, pipeline.produce(), scan))
        } else if is_staged {
            trace_call!(compact_staged(work, pipeline.produce()))
        } else {
            trace_call!(compact_directly(work, pipeline.produce()))
        }
    })?;
    let blocks = pass.blocks(1)?;
    let answer = gpu.submit(&plan.uses(), |batch| {
        let answer = batch.answer(size_of::<u64>())?;
        let parameters = Parameters { room: room as u64, count: Mailbox::of(&answer) };
        // SAFETY: the outputs have that much room, and the answer takes a count.
        unsafe { pass.launch(batch, blocks, Some(earlier_words + own_words), &parameters) }.map(|()| answer)
    })?;
    // The count is known before the other blocks finish, and so before their faults are.
    let count = if pass.can_fault() { answer.wait_for_stream() } else { answer.wait() }?;
    Ok(usize::from_le_bytes(count.try_into().expect("the answer is a count")))
}

#[kernel]
fn begin(
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    earlier_words: u32,
    store: fn(u64, Item),
) -> Compaction {
    let ticket = draw_ticket(grid, true);
    Compaction { tile: tile(grid, tiling, ticket, ticket.number as u64), parameters, earlier_words, store }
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
    ranks.for_each(work.tile, items, |rank, item| {
        if start + (rank as u64) < work.parameters.room {
            (work.store)(start + rank as u64, item);
        }
    });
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

#[kernel]
impl Compaction {
    /// Room for the warp's items.
    fn stage(self, items: Items) -> Pointer<Item> {
        shared(items[0].value, threads() * self.tile.count()).add(warp() * warp_width() * self.tile.count())
    }

    /// How many items are kept before the warp's.
    fn find_start(self, kept: u32, meanwhile: impl Fn()) -> u64 {
        let add = combine_by(|a, b| present(a + b));
        look_back(self.tile, self.earlier_words, present(kept as u64), add, meanwhile).or(0)
    }

    /// Stores the warp's items from `start` on. The lanes are lined up with the output's cache lines.
    fn write_out(self, start: u64, kept: u32, item: impl Fn(u32) -> Item) {
        let fitting = self.parameters.room.saturating_sub(start).min(kept as u64) as u32;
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
    fn report_count(self, end: u64) {
        if self.tile.ticket.number == blocks() - 1 && thread() == threads() - 1 {
            global::<u64>(self.parameters.count.address).write(end);
            self.parameters.count.raise_flag();
        }
    }
}
