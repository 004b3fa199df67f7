//! Totals short segments with a block for each, if they are few or their items are wide.
//!
//! None is long enough to hold up the rest, so there is no work to balance. And no block hands anything on, which would
//! take longer than all else.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::fold::reduce_warps;
use super::intrinsics::*;
use super::launch::report_fault;
use super::maybe::{Combine, Items, Maybe};
use super::pass::{Inputs, Pass, scan_words};
use super::reduce::total_stretch;
use super::segment_totals::BySegment;
use super::shape::Shape;
use super::tile::{Grid, Tile, Tiling, tile_between, tile_of_one};
use super::trace_call;
use super::tuning::WIDE_TOTAL_BYTES;
use super::warp::{warp_reduce, warps};
use crate::device::{Access, Gpu};
use crate::plan::{Node, Plan, Type};
use crate::segments::Cuts;
use crate::{Element, Result};

/// How many times over the blocks may fill the GPU, unless the items are wide.
const MAX_TURNS: usize = 2;
/// The tiles of the longest segment, unless there are many turns to hide it behind.
const MAX_STEPS: usize = 4;
/// Wide items are shared out, and a step is then this many of each thread's.
const SHARED_STEP: usize = 4;
/// Below this mean length, too many threads would have no share.
const MIN_SHARED_MEAN: usize = 32;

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

/// The shape of the blocks, if the segments suit this pass.
pub(super) fn shape_for_few(gpu: Gpu<'_>, plan: &Plan<'_>, ty: Type, cuts: Cuts<'_>) -> Option<Shape> {
    let (count, is_shared) = (cuts.count(plan.len), is_shared_out(plan, ty));
    let is_suited = |shape: &Shape| {
        let turns = shape.turns(gpu.target(), count);
        let step = if is_shared { SHARED_STEP * shape.threads as usize } else { shape.tile_items() };
        (turns <= MAX_TURNS || is_shared && plan.len / count >= MIN_SHARED_MEAN)
            && cuts.longest(plan.len).div_ceil(step) <= MAX_STEPS + turns / 4
            && count <= gpu.max_blocks(shape.threads) as usize
            && scan_words(plan).is_none()
    };
    Shape::for_few_segments(gpu.target(), plan, ty, count).into_iter().find(is_suited)
}

/// Whether each thread adds up a share of the segment by itself. A stage over neighbours needs the whole warp.
fn is_shared_out(plan: &Plan<'_>, ty: Type) -> bool {
    ty.size >= WIDE_TOTAL_BYTES && !plan.nodes.iter().any(|node| matches!(node, Node::Adjacent { .. }))
}

/// Does what [`total_segments`](super::total_segments) does, to segments that have a [shape](shape_for_few).
pub(super) fn total_few<'p>(
    gpu: Gpu<'_>,
    plan: &mut Plan<'p>,
    BySegment { ty, operator, cuts }: BySegment<'p>,
    shape: Shape,
) -> Result<()> {
    let bounds = match cuts {
        Cuts::Every(_) => Bounds { offsets: 0, chunk_len: cuts.longest(plan.len) as u64 },
        Cuts::At(segments) => {
            plan.touch(segments.offsets().usage(Access::Read));
            Bounds { offsets: segments.offsets().address(), chunk_len: 0 }
        }
    };
    let pass = Pass::new::<Bounds>(gpu, plan, ("total_few_segments", (ty, operator)), shape, |inputs| {
        let Inputs { pipeline, grid, tiling, parameters } = inputs;
        let job = Value::record(&[
            ("produce", pipeline.produce()),
            ("nothing", pipeline.optional(ty, None)),
            ("op", pipeline.operator(operator)),
            ("store", pipeline.store_item()),
        ]);
        trace_call!(total_one(grid, tiling, parameters, job, Value::constant(is_shared_out(plan, ty))))
    })?;
    // SAFETY: the segments fit the plan, which reads their offsets, and each has its block and its output.
    pass.submit(|batch| unsafe { pass.launch(batch, cuts.count(plan.len) as u32, None, &bounds) })
}

#[kernel]
fn total_one(grid: Grid, tiling: Tiling, Bounds { offsets, chunk_len }: Bounds, job: Job, is_shared: bool) {
    let segment = block() as u64;
    let (start, end) = if offsets == 0 {
        (segment * chunk_len, ((segment + 1) * chunk_len).min(grid.len))
    } else {
        (global::<u64>(offsets).add(segment).read(), global::<u64>(offsets).add(segment + 1).read())
    };
    if start == end {
        return;
    }
    let total =
        if is_shared { total_shares(start, end, job) } else { total_tiles(grid, tiling, start, end, job) };
    if thread() == 0 {
        (job.store)(segment, total.value);
    }
}

/// Wide totals are dear to move between lanes, so that is done only once. The first thread gets the result.
#[kernel]
fn total_shares(start: u64, end: u64, job: Job) -> Maybe<Item> {
    let share = (end - start).div_ceil(threads() as u64);
    let (first, mut own) = (start + thread() as u64 * share, job.nothing);
    for position in first..end.min(first + share) {
        let item = (job.produce)(tile_of_one(position))[0];
        // The gap that a fault leaves may make `op` fail too, which must not be reported first.
        report_fault();
        own = own.then(item, job.op);
    }
    reduce_warps(warp_reduce(own, warp_width(), job.op), shared(own, warps()), job.op)
}

/// The first thread gets the result.
#[kernel]
fn total_tiles(grid: Grid, tiling: Tiling, start: u64, end: u64, job: Job) -> Maybe<Item> {
    let identity = job.nothing.filled(job.op);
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
    total
}
