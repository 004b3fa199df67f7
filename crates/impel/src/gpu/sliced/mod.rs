//! Gathers and scatters whose table is much larger than the cache.
//!
//! Memory moves a sector at a time, and slowly if the sectors are far apart. So the table is cut into *slices* that
//! fit the cache, and is visited one slice at a time:
//!
//! 1. Each tile [splits](split) its indices by slice, into a *run* for each.
//! 2. A [sweep] takes each slice through all the tiles' runs for it.
//! 3. In a gather, each tile then puts its values back in their order.
//!
//! The host cannot look at the indices without waiting, so each tile judges its own. If they lie close together it does
//! its work at once, and only the other tiles join the list that the later steps go through.

mod split;
mod sweep;
mod tuning;

use std::hash::Hash;
use std::sync::Arc;

use impel_ir::Access;
use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use self::split::{restore_order, split_gather, split_scatter};
use self::sweep::{sweep_gather, sweep_scatter};
use self::tuning::{Direction, Tuning};
use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::pass::{Inputs, Pass};
use super::pipeline::Pipeline;
use super::scatter::Placer;
use super::shape::Shape;
use super::trace_call;
use crate::device::{Gpu, LoadedKernel};
use crate::plan::{Node, Plan};
use crate::{Element, Error, Result};

const MAX_SLICES: u32 = 256;
/// Each counter has a cache line to itself.
const COUNTER_BYTES: u32 = 256;
// The counters: of the listed tiles, of the blocks that have swept, and of tickets.
const LISTED: u32 = 0;
const ARRIVALS: u32 = 1;
const TICKETS: u32 = 2;

#[derive(Clone, Copy, Element)]
struct Slices {
    /// An index's slice is its bits from this one up.
    shift: u32,
    count: u32,
    tiles: u32,
    tile_len: u32,
    /// How many warps share a run.
    parts: u32,
    table_len: u64,
    /// The address of each tile's indices, in the order of their slices.
    indices: u64,
    /// The address of a scatter's values in that order, or of the slots that a gather's indices went to.
    payload: u64,
    /// The address of the first and end slots of the listed tiles' runs, for one slice after another.
    runs: u64,
    /// The address of the listed tiles' numbers. After the sweep, their count follows the room for all.
    list: u64,
    /// The address of the counters, which begin and end at 0.
    counters: u64,
}

#[kernel]
impl Slices {
    fn run(self, slice: u32, entry: u32) -> Pointer<u32> {
        global::<u32>(self.runs).add(slice as u64 * self.tiles as u64 + entry as u64)
    }

    fn listed_tile(self, entry: u32) -> Pointer<u32> {
        global::<u32>(self.list).add(entry)
    }

    fn counter(self, number: u32) -> Pointer<u32> {
        global::<u32>(self.counters + (number * COUNTER_BYTES) as u64)
    }
}

/// Runs the plan, if all that it does is to store a gather that is worth slicing.
pub(super) fn gather(gpu: Gpu<'_>, plan: &Plan<'_>) -> Option<Result<()>> {
    let ([.., Node::Enter { len, may_be_scattered: true }, Node::Read(table), Node::Leave], [output]) =
        (&plan.nodes[..], &plan.outputs[..])
    else {
        return None;
    };
    let (table, output, address) = (*table, output.column, plan.arguments.word(output.column.address));
    let job = Job::new(gpu, plan, Direction::Gather, plan.arguments.word(*len), table.ty.size)?;
    let run = || {
        let split = job.split("gather_split", (), |Inputs { pipeline, grid, tiling, parameters }| {
            let (indices, table) =
                (pipeline.without_last(3).produce(), pipeline.column(table, Access::ReadOnly)?);
            trace_call!(split_gather(parameters, grid, tiling, indices, table, pipeline.store_tile()))
        })?;
        let sweep = job.step("gather_sweep", (), job.tuning.sweep, |pipeline, slices, rows| {
            let (table, output) =
                (pipeline.column(table, Access::ReadOnly)?, pipeline.column(output, Access::Plain)?);
            trace_call!(sweep_gather(slices, rows, table, output))
        })?;
        let restore = job.step("gather_restore", (), job.tuning.split, |pipeline, slices, rows| {
            trace_call!(restore_order(slices, rows, pipeline.column(output, Access::Plain)?))
        })?;
        // An output of words can hold the indices until the values take their places.
        let indices = (output.ty.size == 4 && address.is_multiple_of(4)).then_some(address);
        job.submit(&split, &[sweep, restore], indices, size_of::<u16>())
    };
    run().transpose()
}

/// Runs a [scatter](mod@super::scatter) into `len` items, if it is worth slicing.
pub(super) fn scatter(gpu: Gpu<'_>, plan: &Plan<'_>, placer: Placer, len: usize) -> Option<Result<()>> {
    let job = Job::new(gpu, plan, Direction::Scatter, len as u64, placer.target.ty.size)?;
    let run = || {
        let split = job.split("scatter_split", placer, |Inputs { pipeline, grid, tiling, parameters }| {
            let (table, place) = (pipeline.column(placer.target, Access::Plain)?, placer.traced(&pipeline)?);
            trace_call!(split_scatter(parameters, grid, tiling, pipeline.produce(), table, place))
        })?;
        let sweep = job.step("scatter_sweep", placer, job.tuning.sweep, |pipeline, slices, rows| {
            let (table, place) = (pipeline.column(placer.target, Access::Plain)?, placer.traced(&pipeline)?);
            trace_call!(sweep_scatter(slices, rows, table, place))
        })?;
        job.submit(&split, &[sweep], None, placer.target.ty.size)
    };
    run().transpose()
}

/// What the two have in common on the host.
struct Job<'a, 'p> {
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    tuning: Tuning,
    table_len: u64,
    tiles: u32,
}

/// A kernel that comes after the split, and as many of its blocks as run at once.
type Step = (Arc<LoadedKernel>, u32);

impl<'a, 'p> Job<'a, 'p> {
    /// The table's items have `size` bytes.
    fn new(
        gpu: Gpu<'a>,
        plan: &'a Plan<'p>,
        direction: Direction,
        table_len: u64,
        size: usize,
    ) -> Option<Self> {
        let tuning = Tuning::of(gpu.target(), direction, plan.len as u64, table_len, size as u64)?;
        let tiles = u32::try_from(plan.len.div_ceil(tuning.split.items as usize)).ok()?;
        let has_tickets = u64::from(tiles) * u64::from(tuning.slices * tuning.parts) < 1 << 31;
        let is_one_launch = has_tickets && tiles <= gpu.max_blocks(tuning.split.threads);
        let is_plain = plan.limit.is_none() && plan.scans().next().is_none();
        (is_one_launch && is_plain).then_some(Self { gpu, plan, tuning, table_len, tiles })
    }

    fn split(
        &self,
        name: &'static str,
        variant: impl Hash,
        body: impl Fn(Inputs) -> Flow,
    ) -> Result<Pass<'a, 'p>> {
        let shape = Shape::exactly(self.tuning.split, self.tuning.lead);
        Pass::new::<Slices>(self.gpu, self.plan, (name, variant), shape, body)
    }

    /// `body` is given the [`Slices`], and how many items each thread takes at a time.
    fn step(
        &self,
        name: &'static str,
        variant: impl Hash,
        blocks: Blocks,
        body: impl FnOnce(Pipeline, Value, Value) -> Flow,
    ) -> Result<Step> {
        let body = |pipeline, slices| body(pipeline, slices, Value::constant(blocks.items / blocks.threads));
        let kernel = launch::kernel::<Slices>(self.gpu, self.plan, (name, (variant, blocks)), blocks, body)?;
        Ok((kernel, self.gpu.target().multiprocessors * blocks.resident))
    }

    /// Does nothing if there is no room for the scratch, since the plain pass needs none. `indices` is memory for
    /// those that need not be allocated.
    fn submit(
        &self,
        split: &Pass<'_, '_>,
        steps: &[Step],
        indices: Option<u64>,
        payload_size: usize,
    ) -> Result<Option<()>> {
        let Tuning { shift, slices: count, parts, split: Blocks { items: tile_len, .. }, .. } = self.tuning;
        let (len, tiles, mut has_scratch) = (self.plan.len, self.tiles, false);
        let outcome = self.gpu.submit(&self.plan.uses(), |batch| {
            let slices = Slices {
                shift,
                count,
                tiles,
                tile_len,
                parts,
                table_len: self.table_len,
                indices: indices.map_or_else(|| batch.scratch(size_of::<u32>() * len), Ok)?,
                payload: batch.scratch(payload_size * len)?,
                runs: batch.scratch(size_of::<u32>() * count as usize * tiles as usize)?,
                list: batch.scratch(size_of::<u32>() * (tiles as usize + 1))?,
                counters: batch.zeroed(((TICKETS + 1) * COUNTER_BYTES) as usize)?,
            };
            has_scratch = true;
            // SAFETY: the scratch has room for every tile, and the plan's indices are within the table.
            unsafe {
                split.launch(batch, tiles, None, &slices)?;
                steps.iter().try_for_each(|(kernel, blocks)| {
                    launch::launch(batch, kernel, self.plan, *blocks, &slices)
                })
            }
        });
        match outcome {
            Err(Error::OutOfMemory { .. }) if !has_scratch => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}
