//! Totals segments that are few and short, with a block for each.
//!
//! They all run at about the same time, so there is no work to balance. And no block hands anything on, which would
//! take longer than all the rest.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::{Combine, Items, Maybe};
use super::pass::{Inputs, Pass, scan_words};
use super::reduce::{reduce_warps, total_stretch};
use super::segment_totals::BySegment;
use super::tile::{Grid, Tile, Tiling, tile_between};
use super::trace_call;
use super::tuning::Shape;
use super::warp::warps;
use crate::device::{Access, Gpu};
use crate::plan::{Plan, Type};
use crate::segments::Cuts;
use crate::{Element, Result};

const MAX_SEGMENTS_PER_MULTIPROCESSOR: usize = 16;
const MAX_SEGMENT_BYTES: usize = 32 << 10;

/// The address of the offsets, or else 0 and the length of a chunk.
#[derive(Clone, Copy, Element)]
struct Bounds {
    offsets: u64,
    chunk_len: u64,
}

/// What is done to each segment.
#[derive(Clone, Copy)]
struct Job {
    produce: fn(Tile) -> Items,
    /// A missing item.
    nothing: Maybe<Item>,
    op: Combine<Item>,
    store: fn(u64, Item),
}

pub(super) fn are_few(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, cuts: Cuts<'_>) -> bool {
    cuts.count(plan.len) <= MAX_SEGMENTS_PER_MULTIPROCESSOR * gpu.target().multiprocessors as usize
        && cuts.longest(plan.len) <= MAX_SEGMENT_BYTES / ty.size.max(size_of::<u32>())
        && scan_words(plan).is_none()
}

/// Does what [`total_segments`](super::total_segments) does, to segments that [`are_few`].
pub(super) fn total_few<'p>(
    gpu: Gpu<'_>,
    plan: &mut Plan<'p>,
    BySegment { ty, operator, cuts }: BySegment<'p>,
) -> Result<()> {
    let bounds = match cuts {
        Cuts::Every(_) => Bounds { offsets: 0, chunk_len: cuts.longest(plan.len) as u64 },
        Cuts::At(segments) => {
            plan.touch(segments.offsets().usage(Access::Read));
            Bounds { offsets: segments.offsets().address(), chunk_len: 0 }
        }
    };
    let shape = Shape::for_few_segments(gpu.target(), plan, ty);
    let pass = Pass::new::<Bounds>(gpu, plan, ("total_few_segments", (ty, operator)), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let job = Value::record(&[
            ("produce", pipeline.produce()),
            ("nothing", pipeline.optional(ty, None)),
            ("op", pipeline.operator(operator)),
            ("store", pipeline.store_item()),
        ]);
        trace_call!(total_one(grid, tiling, parameters, job))
    })?;
    // SAFETY: the segments fit the plan, which reads their offsets, and each has its block and its output.
    pass.submit(|batch| unsafe { pass.launch(batch, cuts.count(plan.len) as u32, None, &bounds) })
}

#[kernel]
fn total_one(grid: Grid, tiling: Tiling, Bounds { offsets, chunk_len }: Bounds, job: Job) {
    let (segment, identity) = (block() as u64, job.nothing.filled(job.op));
    let (start, end) = if offsets == 0 {
        (segment * chunk_len, ((segment + 1) * chunk_len).min(grid.len))
    } else {
        (global::<u64>(offsets).add(segment).read(), global::<u64>(offsets).add(segment + 1).read())
    };
    if start == end {
        return;
    }
    let (mut first, mut total, warp_totals) = (start, job.nothing, shared(identity, warps()));
    repeat_while(|| {
        let tile = tile_between(grid, tiling, first, end);
        let has_items = tile.stretch_start() < end;
        let own = if has_items { total_stretch(tile, job.produce, identity, job.op) } else { identity };
        let more = reduce_warps(own, warp_totals, job.op);
        first += tiling.tile_items() as u64;
        if thread() == 0 {
            total = total.then(more, job.op);
        }
        if first < end {
            barrier();
        }
        first < end
    });
    if thread() == 0 {
        (job.store)(segment, total.value);
    }
}
