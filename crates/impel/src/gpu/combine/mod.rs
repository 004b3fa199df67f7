//! Merge and the set operations, in one pass over both inputs.
//!
//! The merged positions are [cut](cuts) into equal tiles. A block gathers its part of each input in shared memory, and
//! each thread finds its own part of that and [walks](tiles) along it. A set operation then compacts what it keeps.

mod cuts;
mod tiles;
mod tuning;

use impel_ir::trace::{Flow, Value, branch};

use self::cuts::find_cuts;
use self::tiles::{merge_tile, select_tile};
use self::tuning::{CUTTING_THREADS, Tuning};
use super::compact::{COUNT_WORDS, Manner, Parameters, begin};
use super::intrinsics::Item;
use super::launch::{self, Blocks};
use super::merge_path::{self, Order};
use super::pass::{Inputs, Pass};
use super::pipeline::Pipeline;
use super::{TwoChains, trace_call};
use crate::device::{Batch, Gpu};
use crate::gpu::mailbox::Mailbox;
use crate::plan::{Plan, Type};
use crate::sorted::Operation;
use crate::{Element, Result};

/// Larger items stay where they are, and their positions are merged.
const MAX_MOVED_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Combination {
    pub(crate) inputs: TwoChains,
    pub(crate) ty: Type,
    pub(crate) operation: Operation,
    /// How many items the outputs can take.
    pub(crate) room: usize,
}

#[derive(Clone, Copy, Element)]
struct Job {
    first_len: u64,
    second_len: u64,
    /// The address of the cuts before each tile and after the last, unless each block finds its own.
    cuts: u64,
    tiles: u32,
}

/// A kernel's view of the inputs. A *handle* is an item, or if those are large, its position in both inputs together.
#[derive(Clone, Copy)]
struct Merger {
    job: Job,
    tuning: Tuning,
    first: fn(u64) -> Item,
    second: fn(u64) -> Item,
    /// Hints that some items of each input will soon be read.
    fetch_first: fn(u64),
    fetch_second: fn(u64),
    item_of: fn(Item) -> Item,
    /// Of handles.
    order: Order,
}

/// Writes as many items as there is room for, and counts them all. The plan is as long as both inputs together.
pub(crate) fn combine(gpu: Gpu<'_>, plan: &Plan<'_>, combination: Combination) -> Result<usize> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(0));
    }
    let Combination { inputs, ty, operation, room } = combination;
    let tuning = Tuning::of(gpu.target(), plan, combination.handle().size, operation);
    let (variant, shape) = ((inputs, ty, operation, tuning), tuning.shape());
    let pass = match operation {
        Operation::Merge => Pass::new::<Job>(gpu, plan, ("merge", variant), shape, |traced| {
            let merger = combination.traced(&traced.pipeline, traced.parameters, tuning);
            trace_call!(merge_tile(merger, traced.pipeline.store_item()))
        }),
        Operation::Set(keeps) => {
            let manner = Manner::new(plan, &[], Type::of::<()>());
            Pass::new::<(Job, Parameters)>(gpu, plan, ("select", (variant, manner)), shape, |traced| {
                let Inputs { pipeline, grid, tiling, parameters } = traced;
                let (manner, store) = (Value::constant(manner), pipeline.store_item());
                let work = trace_call!(begin(grid, tiling, parameters.field(1), manner, store))?;
                let merger = combination.traced(&pipeline, parameters.field(0), tuning);
                trace_call!(select_tile(merger, work, Value::constant((keeps, !plan.outputs.is_empty()))))
            })
        }
    }?;
    let (tiles, is_set) = (pass.blocks(1)?, matches!(operation, Operation::Set(_)));
    let cutter = (!tuning.cuts_in_place).then(|| {
        let blocks = Blocks { threads: CUTTING_THREADS, resident: 0, items: CUTTING_THREADS / tuning.team };
        launch::kernel::<Job>(gpu, plan, ("merge_cuts", variant), blocks, |pipeline, job| {
            trace_call!(find_cuts(combination.traced(&pipeline, job, tuning), Value::constant(is_set)))
        })
    });
    let cutter = cutter.transpose()?;
    let cut = |batch: &mut Batch<'_, '_>| {
        let [first_len, second_len] = inputs.lens.map(|len| len as u64);
        let mut job = Job { first_len, second_len, cuts: 0, tiles };
        let Some(kernel) = &cutter else { return Ok(job) };
        job.cuts = batch.scratch((tiles as usize + 1) * size_of::<(u64, u64)>())?;
        // SAFETY: the lengths are the chains', and the scratch has room for every cut.
        unsafe { launch::launch(batch, kernel, plan, tiles / kernel.block_items + 1, &job) }.map(|()| job)
    };
    if is_set {
        let parameters = |batch: &mut Batch<'_, '_>, count: Mailbox| {
            Ok((cut(batch)?, Parameters { room: room as u64, count }))
        };
        return super::count::count(&pass, COUNT_WORDS, parameters).map(|[count]| count);
    }
    pass.submit(|batch| {
        let job = cut(batch)?;
        // SAFETY: every block has a tile, and the outputs are as long as both inputs.
        unsafe { pass.launch(batch, tiles, None, &job) }.map(|()| plan.len)
    })
}

impl Combination {
    fn is_moved(self) -> bool {
        (1..=MAX_MOVED_BYTES).contains(&self.ty.size)
    }

    fn handle(self) -> Type {
        if self.is_moved() { self.ty } else { Type::of::<u64>() }
    }

    /// The traced form of a [`Merger`].
    fn traced(self, pipeline: &Pipeline, job: Value, tuning: Tuning) -> Value {
        let ([first, second], first_len) = (self.inputs.readers(pipeline), job.field("first_len"));
        let itself = Value::closure(|arguments| Some(arguments[0]));
        let ([first, second], item_of) = if self.is_moved() {
            ([first, second], itself)
        } else {
            let item_of = move |at: &[Value]| -> Flow {
                branch(at[0].lt(first_len), &|| first.call(at), &|| second.call(&[at[0] - first_len]))
            };
            ([itself, Value::closure(move |at| Some(at[0] + first_len))], Value::closure(item_of))
        };
        let (key_of, compare) =
            (self.inputs.keys_of(pipeline, item_of), pipeline.operator(self.inputs.comparison.compare));
        let compare =
            Value::closure(move |pair| compare.call(&[key_of.call(&pair[..1])?, key_of.call(&pair[1..])?]));
        let [fetch_first, fetch_second] =
            pipeline.split_at(self.inputs.split).map(|chain| chain.prefetch(tiles::FETCHED_ITEMS));
        Value::record(&[
            ("job", job),
            ("tuning", Value::constant(tuning)),
            ("first", first),
            ("second", second),
            ("fetch_first", fetch_first),
            ("fetch_second", fetch_second),
            ("item_of", item_of),
            ("order", merge_path::order(compare, Value::zero(&(self.handle().layout)()))),
        ])
    }
}
