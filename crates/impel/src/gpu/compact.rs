//! The pass that puts the items that are present side by side.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::{Inputs, Pass, scan_words};
use super::look_back::look_back;
use super::maybe::{Items, combine_by, present};
use super::pipeline::words;
use super::tile::{Grid, Tile, Tiling, draw_ticket, tile};
use super::trace_call;
use super::tuning::Shape;
use super::warp::{lane, warp, warp_prefixes};
use crate::device::Gpu;
use crate::plan::{Plan, Type};
use crate::{Element, Result};

/// Items up to this size are gathered in shared memory, so that their stores coalesce. Larger ones fill whole
/// sectors by themselves.
const MAX_STAGED_BYTES: usize = 64;

#[derive(Clone, Copy, Element)]
struct Parameters {
    /// How many items the outputs can take.
    room: u64,
    /// Where the count goes.
    answer: u64,
}

/// Writes as many items as there is `room` for, and counts them all.
pub(crate) fn compact(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, room: usize) -> Result<usize> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(0));
    }
    let earlier_words = scan_words(plan).unwrap_or(0);
    let shape = Shape::for_compact(gpu.target(), plan, ty);
    let pass = Pass::new::<Parameters>(gpu, plan, ("compact", ty), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let (earlier_words, is_staged) =
            (Value::constant(earlier_words), Value::constant(ty.size <= MAX_STAGED_BYTES));
        let (produce, store) = (pipeline.produce(), pipeline.store_item());
        trace_call!(compact_tiles(grid, tiling, parameters, earlier_words, is_staged, produce, store))
    })?;
    let (blocks, board_words) = (pass.blocks(1)?, earlier_words + words(Type::of::<u64>()));
    let answer = gpu.submit(&plan.uses(), |batch| {
        let answer = batch.answer(size_of::<u64>())?;
        let parameters = Parameters { room: room as u64, answer: answer.address() };
        // SAFETY: the outputs have that much room, and the answer takes a count.
        unsafe { pass.launch(batch, blocks, Some(board_words), &parameters) }.map(|()| answer)
    })?;
    Ok(usize::from_le_bytes(answer.wait_for_stream()?.try_into().expect("the answer is a count")))
}

#[kernel]
fn compact_tiles(
    grid: Grid,
    tiling: Tiling,
    Parameters { room, answer }: Parameters,
    earlier_words: u32,
    is_staged: bool,
    produce: fn(Tile) -> Items,
    store: fn(u64, Item),
) {
    let ticket = draw_ticket(grid, true);
    let tile = tile(grid, tiling, ticket, ticket.number as u64);
    let items = produce(tile);
    let (ranks, kept) = rank_in_warp(tile, items);
    let find_start =
        || look_back(tile, earlier_words, present(kept as u64), combine_by(|a, b| present(a + b))).or(0);
    let start = if is_staged {
        let staged = shared(items[0].value, tiling.tile_items()).add(warp() * warp_width() * tile.count());
        for_each_present(items, |k| staged.add(ranks[k]).write(items[k].value));
        let start = find_start();
        let fitting = room.saturating_sub(start).min(kept as u64) as u32;
        let mut rank = lane();
        while rank < fitting {
            store(start + rank as u64, staged.add(rank).read());
            rank += warp_width();
        }
        start
    } else {
        let start = find_start();
        for_each_present(items, |k| {
            if start + (ranks[k] as u64) < room {
                store(start + ranks[k] as u64, items[k].value);
            }
        });
        start
    };
    if ticket.number == blocks() - 1 && thread() == threads() - 1 {
        global::<u64>(answer).write(start + kept as u64);
    }
}

/// How many items are present in the warp's stretch before each of this thread's, and in all of it.
#[kernel]
fn rank_in_warp(tile: Tile, items: Items) -> (Registers<u32>, u32) {
    let run_counts = registers(tile.rows, |row| {
        let mut count = 0;
        for k in unrolled(tile.run) {
            count += items[row * tile.run + k].is_present as u32;
        }
        present(count)
    });
    let (before_runs, kept) = warp_prefixes(run_counts, combine_by(|a, b| present(a + b)));
    let mut rank = 0;
    let ranks = registers(tile.count(), |k| {
        rank = if k % tile.run == 0 {
            before_runs[k / tile.run].or(0)
        } else {
            rank + items[k - 1].is_present as u32
        };
        rank
    });
    (ranks, kept.value)
}

#[kernel]
fn for_each_present(items: Items, action: impl Fn(u32)) {
    for k in unrolled(items.count()) {
        if items[k].is_present {
            action(k);
        }
    }
}
