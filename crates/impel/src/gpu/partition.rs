//! The pass that makes two compactions at once: of the items whose label is true, and of the rest.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::compact::{Compaction, MAX_STAGED_BYTES, Parameters, begin, count};
use super::intrinsics::*;
use super::look_back::look_back;
use super::maybe::{Maybe, combine_by, present};
use super::pass::{Inputs, Pass, scan_words};
use super::pipeline::words;
use super::ranks::rank_in_warp;
use super::tile::Tile;
use super::trace_call;
use super::tuning::Shape;
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Plan, Type};

/// Writes as many of each side's items as there is room for, and counts them all. The first `first_outputs` of the
/// plan's outputs take the first side.
pub(crate) fn partition(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    ty: Type,
    first_outputs: usize,
    rooms: [usize; 2],
) -> Result<[usize; 2]> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok([0; 2]));
    }
    let (earlier_words, is_in_place) = (scan_words(plan).unwrap_or(0), plan.compacts_in_place);
    let (shape, variant) = (Shape::for_compact(gpu.target(), plan, ty), (ty, first_outputs, is_in_place));
    let pass = Pass::new::<(Parameters, u64)>(gpu, plan, ("partition", variant), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let [first, second] = pipeline.split_outputs(first_outputs).map(|side| side.store_item());
        let constants = Value::constant((earlier_words, is_in_place));
        let work = trace_call!(begin(grid, tiling, parameters.field(0), constants, first))?;
        let is_staged = Value::constant(ty.size <= MAX_STAGED_BYTES);
        trace_call!(split(work, parameters.field(1), second, is_staged, pipeline.produce()))
    })?;
    let board_words = earlier_words + words(Type::of::<(u64, u64)>());
    count(&pass, board_words, |_, count| Ok((Parameters { room: rooms[0] as u64, count }, rooms[1] as u64)))
}

/// `room` and `store` are the second side's.
#[kernel]
fn split(
    first: Compaction,
    room: u64,
    store: fn(u64, Item),
    is_staged: bool,
    produce: fn(Tile) -> Registers<Maybe<(Item, bool)>>,
) {
    let (tile, parameters) = (first.tile, Parameters { room, ..first.parameters });
    let (second, items) = (Compaction { parameters, is_in_place: false, store, ..first }, produce(tile));
    let side = |wanted: bool| {
        registers(items.count(), |k| {
            let (value, label) = items[k].value;
            Maybe { value, is_present: items[k].is_present & (label == wanted) }
        })
    };
    let (passed, failed) = (side(true), side(false));
    let ranks = (rank_in_warp(tile, passed), rank_in_warp(tile, failed));
    let kept = (ranks.0.kept, ranks.1.kept);

    let starts = if is_staged {
        let staged = first.stage(passed);
        let starts = find_starts(first, kept, || {
            ranks.0.for_each(tile, passed, |rank, item| staged.add(rank).write(item));
            ranks.1.for_each(tile, failed, |rank, item| staged.add(kept.0 + rank).write(item));
        });
        first.write_out(starts.0, kept.0, |rank| staged.add(rank).read());
        second.write_out(starts.1, kept.1, |rank| staged.add(kept.0 + rank).read());
        starts
    } else {
        let starts = find_starts(first, kept, || {});
        first.write_directly(starts.0, ranks.0, passed);
        second.write_directly(starts.1, ranks.1, failed);
        starts
    };
    if tile.leads_last_warp() {
        global::<u64>(parameters.count.address).add(1).write(starts.1 + kept.1 as u64);
    }
    first.report_count(starts.0 + kept.0 as u64);
}

/// How many items each side has before the warp's.
#[kernel]
fn find_starts(work: Compaction, kept: (u32, u32), meanwhile: impl Fn()) -> (u64, u64) {
    let add = combine_by(|a: (u64, u64), b: (u64, u64)| present((a.0 + b.0, a.1 + b.1)));
    let own = present((kept.0 as u64, kept.1 as u64));
    look_back(work.tile.overwritten(work.is_in_place), work.earlier_words, own, add, meanwhile).or((0, 0))
}
