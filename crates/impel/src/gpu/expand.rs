//! The pass that prepares an expansion: a compaction of the items whose counts are not 0, each with the sum of the
//! counts before it. Only the counts are scanned, and their total reaches the host together with the items' number.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::compact::{COUNT_WORDS, Compaction, Manner, Parameters};
use super::count::{Count, count, trace_tiles};
use super::intrinsics::*;
use super::look_back::look_back;
use super::mailbox::write_second;
use super::maybe::{Maybe, combine_by, present};
use super::pass::Pass;
use super::ranks::rank_in_warp;
use super::scan::scan_stretch;
use super::shape::Shape;
use super::tile::Tile;
use super::trace_call;
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Operator, Plan, Type};

type Counted = Registers<Maybe<(Item, u64)>>;

/// The plan yields `(item, count)`, a `ty`, and its outputs have room for all. Gives how many it wrote, and the sum of
/// the counts, which saturates.
pub(crate) fn place_counted(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type) -> Result<[usize; 2]> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok([0; 2]));
    }
    let (pass, board_words) = prepare(gpu, plan, ty, None)?;
    count(&pass, board_words, |_, count| Ok(Parameters { room: plan.len as u64, count }))
}

/// The same with no wait. If the plan has no positions, the counts stay as they are.
pub(crate) fn place_counted_deferred(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, counts: Count) -> Result<()> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(()));
    }
    let (pass, board_words) = prepare(gpu, plan, ty, Some(counts.check))?;
    counts.launch(&pass, board_words, plan.len)
}

/// The pass, and the words on its boards.
fn prepare<'a, 'p>(
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    ty: Type,
    check: Option<Operator>,
) -> Result<(Pass<'a, 'p>, u32)> {
    let (manner, shape) = (Manner::new(plan, &plan.nodes, ty), Shape::for_compact(gpu.target(), plan, ty));
    let pass = Pass::new::<Parameters>(gpu, plan, ("place", (ty, manner, check)), shape, |inputs| {
        let body = |work| trace_call!(place(work, inputs.pipeline.produce()));
        trace_tiles(&inputs, (inputs.parameters, manner, check), inputs.pipeline.store_item(), &body)
    })?;
    Ok((pass, manner.earlier_words + COUNT_WORDS))
}

#[kernel]
fn place(work: Compaction, produce: fn(Tile) -> Counted) {
    let (tile, items) = (work.tile, produce(work.tile));
    let counts = registers(tile.count(), |k| {
        present(if items[k].is_present & tile.has(k) { items[k].value.1 } else { 0 })
    });
    let add = combine_by(|a: u64, b| present(a.saturating_add(b)));
    let (starts, total) = scan_stretch(tile, counts, add, true, |_| present(0));
    let placed = |before: u64| {
        registers(tile.count(), |k| Maybe {
            value: beside(items[k].value.0, before + starts[k].value),
            is_present: counts[k].value > 0,
        })
    };
    let ranks = rank_in_warp(tile, placed(0));

    let own = present((ranks.kept as u64, total.value));
    let add_both = combine_by(|a: (u64, u64), b: (u64, u64)| present((a.0 + b.0, a.1.saturating_add(b.1))));
    let (first, before) = look_back(tile, work.manner.earlier_words, own, add_both, || {}).or((0, 0));
    let placed = placed(before);
    let staged = work.stage(placed);
    if work.manner.is_staged {
        ranks.stage(tile, placed, staged);
        warp_barrier();
    }
    work.write(first, ranks, placed, staged);
    if !work.is_deferred {
        if tile.leads_last_warp() {
            global::<u64>(work.parameters.count.address).add(1).write(before.saturating_add(total.value));
        }
        work.report_count(first + ranks.kept as u64);
    } else if tile.leads_last_warp() {
        let (counts, pairs) = (work.parameters.count, (work.check)(before.saturating_add(total.value)));
        global::<u64>(counts.address).write(if pairs.is_present { first + ranks.kept as u64 } else { 0 });
        write_second(counts, pairs.or(0));
    }
}

#[intrinsic]
fn beside(item: Item, start: u64) -> Item {
    Value::tuple(&[item, start])
}
