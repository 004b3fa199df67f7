//! The pass that makes two compactions at once: of the items whose label is true, and of the rest.

use impel_macros::kernel;

use super::compact::{COUNT_WORDS, Compaction, Manner, Parameters, count_before};
use super::count::{count, trace_tiles};
use super::intrinsics::*;
use super::maybe::Maybe;
use super::pass::{Inputs, Pass};
use super::ranks::rank_in_warp;
use super::shape::Shape;
use super::tile::Tile;
use super::trace_call;
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Plan, Type};

type Labelled = Registers<Maybe<(Item, bool)>>;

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
    let manner = Manner::new(plan, &plan.nodes, ty);
    let (variant, shape) = ((ty, first_outputs, manner), Shape::for_compact(gpu.target(), plan, ty).heavy());
    let pass = Pass::new::<(Parameters, u64)>(gpu, plan, ("partition", variant), shape, |inputs| {
        let Inputs { ref pipeline, parameters, .. } = inputs;
        let [first, second] = pipeline.split_outputs(first_outputs).map(|side| side.store_item());
        let body = |work| trace_call!(split(work, parameters.field(1), second, pipeline.produce()));
        trace_tiles(&inputs, (parameters.field(0), manner, None), first, &body)
    })?;
    let board_words = manner.earlier_words + COUNT_WORDS;
    count(&pass, board_words, |_, count| Ok((Parameters { room: rooms[0] as u64, count }, rooms[1] as u64)))
}

/// `room` and `store` are the second side's.
#[kernel]
fn split(first: Compaction, room: u64, store: fn(u64, Item), produce: fn(Tile) -> Labelled) {
    let (tile, parameters) = (first.tile, Parameters { room, ..first.parameters });
    let manner = Manner { is_in_place: false, ..first.manner };
    let (second, items) = (Compaction { parameters, manner, store, ..first }, produce(tile));
    let side = |wanted: bool| {
        registers(items.count(), |k| {
            let (value, label) = items[k].value;
            Maybe { value, is_present: items[k].is_present & (label == wanted) }
        })
    };
    let (passed, failed) = (side(true), side(false));
    let ranks = (rank_in_warp(tile, passed), rank_in_warp(tile, failed));
    let (kept, staged) =
        (registers(2, |side| if side == 0 { ranks.0.kept } else { ranks.1.kept }), first.stage(passed));
    let starts = count_before(first, kept, || {
        ranks.0.stage(tile, passed, staged);
        ranks.1.stage(tile, failed, staged.add(ranks.0.kept));
    });
    first.write(starts[0], ranks.0, passed, staged);
    second.write(starts[1], ranks.1, failed, staged.add(ranks.0.kept));
    if tile.leads_last_warp() {
        global::<u64>(parameters.count.address).add(1).write(starts[1] + kept[1] as u64);
    }
    first.report_count(starts[0] + kept[0] as u64);
}
