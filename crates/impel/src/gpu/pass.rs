//! What the passes share on the host: a kernel over the tiles of a plan.

use std::hash::Hash;
use std::sync::Arc;

use impel_ir::Program;
use impel_ir::trace::{Flow, Value};

use super::launch::{self, Blocks};
use super::look_back::{self, words_of};
use super::pipeline::Pipeline;
use super::shape::Shape;
use super::tile::{Grid, Tiling};
use crate::device::{Batch, Gpu, LoadedKernel};
use crate::plan::{Node, Plan};
use crate::{Element, Error, Result};

/// Above this [cost](impel_ir::Kernel::cost) a kernel gets fewer items a thread. Its operators are then heavy
/// enough that memory no longer sets the pace, and each copy of them takes time to compile.
const MAX_COST: u32 = 1800;
/// The same for kernels whose own work comes near that with the lightest operators.
const MAX_COST_OF_HEAVY: u32 = 3200;

/// Wide items raise those limits by their number of 8-byte words, up to this.
const MAX_COST_FACTOR: usize = 6;

/// The values that a pass's kernel is traced with. If the plan has a limit, the launch may have more blocks than the
/// grid has tiles: see [`in_needed_blocks`](Self::in_needed_blocks).
pub(super) struct Inputs {
    pub(super) pipeline: Pipeline,
    pub(super) grid: Value,
    pub(super) tiling: Value,
    pub(super) parameters: Value,
}

/// A plan with the kernel that runs it.
pub(super) struct Pass<'a, 'p> {
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    kernel: Arc<LoadedKernel>,
}

impl<'a, 'p> Pass<'a, 'p> {
    /// Finds or builds the kernel. `variant` must decide whatever `body` uses besides the plan.
    pub(super) fn new<P: Element>(
        gpu: Gpu<'a>,
        plan: &'a Plan<'p>,
        (name, variant): (&'static str, impl Hash),
        shape: Shape,
        body: impl Fn(Inputs) -> Flow,
    ) -> Result<Self> {
        let kernel = launch::find(gpu, plan, (name, (variant, shape)), || {
            let (mut shape, mut tiling, mut has_room) = (shape, shape.tiling(), true);
            let is_heavy = shape.is_heavy || plan.nodes.iter().any(Node::is_keyed);
            let max_cost = if is_heavy { MAX_COST_OF_HEAVY } else { MAX_COST };
            // Moving wide items between lanes costs much, and less for each the more a thread has.
            let widest = plan.inputs().map(|column| column.ty).chain(plan.scans()).map(|ty| ty.size).max();
            let max_cost = max_cost * widest.unwrap_or(0).div_ceil(8).clamp(1, MAX_COST_FACTOR) as u32;
            loop {
                let program = build::<P>(gpu, plan, name, shape, tiling, &|inputs| {
                    body(Inputs { pipeline: inputs.pipeline.with_room(has_room), ..inputs })
                })?;
                let is_too_large = program.kernel.shared_bytes > gpu.target().max_shared_bytes;
                if is_too_large && has_room {
                    has_room = false;
                    continue;
                }
                if is_too_large && let Some(smaller) = shape.with_fewer_threads() {
                    shape = smaller;
                    continue;
                }
                match tiling {
                    _ if shape.is_fixed || program.kernel.cost() <= max_cost => return Ok(program),
                    Tiling { rows: 2.., .. } => tiling.rows /= 2,
                    Tiling { run: 2.., .. } => tiling.run /= 2,
                    _ => return Ok(program),
                }
            }
        })?;
        Ok(Self { gpu, plan, kernel })
    }

    pub(super) fn tiles(&self) -> u64 {
        (self.plan.len as u64).div_ceil(self.kernel.block_items.into())
    }

    pub(super) fn tile_items(&self) -> u32 {
        self.kernel.block_items
    }

    pub(super) fn can_fault(&self) -> bool {
        self.kernel.fault_sites.is_some()
    }

    pub(super) fn threads(&self) -> u32 {
        self.kernel.threads
    }

    pub(super) fn max_blocks(&self) -> u32 {
        self.gpu.max_blocks(self.threads())
    }

    /// The blocks for a pass that must be one launch, in which each takes `tiles_each` tiles.
    pub(super) fn blocks(&self, tiles_each: u32) -> Result<u32> {
        let most =
            u128::from(self.max_blocks()) * u128::from(tiles_each) * u128::from(self.kernel.block_items);
        match self.plan.len as u128 {
            len if len > most => {
                Err(Error::Unsupported(format!("a pass over {len} items; the most is {most}")))
            }
            _ => Ok(self.tiles().div_ceil(tiles_each.into()) as u32),
        }
    }

    /// Puts `work` on the stream, in a batch that has the plan's uses.
    pub(super) fn submit<R>(&self, work: impl FnOnce(&mut Batch<'a, '_>) -> Result<R>) -> Result<R> {
        self.plan.with_uses(|uses| self.gpu.submit(uses, work))
    }

    /// Launches the kernel, with boards for totals of `board_words` words between them.
    ///
    /// # Safety
    /// The batch was opened with the plan's uses, and the parameters are right for the kernel and the blocks.
    pub(super) unsafe fn launch<P: Element>(
        &self,
        batch: &mut Batch<'_, '_>,
        blocks: u32,
        board_words: Option<u32>,
        parameters: &P,
    ) -> Result<()> {
        let mut grid = Grid { len: self.plan.len as u64, tagged: 0, entries: look_back::entries(blocks) };
        if let Some(words) = board_words.filter(|_| blocks > 1) {
            grid.tagged = batch.tagged(look_back::tagged_bytes(&grid, words))?;
        }
        // SAFETY: the grid is the plan's, and the caller vouches for the rest.
        unsafe { launch::launch(batch, &self.kernel, self.plan, blocks, &(grid, *parameters)) }
    }
}

/// The words on the boards of the plan's scans, if it has any.
pub(super) fn scan_words(plan: &Plan<'_>) -> Option<u32> {
    plan.nodes.iter().filter_map(words_of).reduce(|all, more| all + more)
}

fn build<P: Element>(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name: &str,
    shape: Shape,
    tiling: Tiling,
    body: &dyn Fn(Inputs) -> Flow,
) -> Result<Program> {
    let (threads, resident) = (shape.threads, shape.resident_blocks);
    let blocks = Blocks { threads, resident, items: threads * tiling.run * tiling.rows };
    launch::build::<(Grid, P)>(gpu, plan, &kernel_name(plan, name), blocks, |pipeline, both| {
        let pipeline = if tiling.lead > 0 { pipeline.streaming() } else { pipeline };
        let grid = pipeline.with_limit(both.field(0));
        body(Inputs { pipeline, grid, tiling: Value::constant(tiling), parameters: both.field(1) })
    })
}

/// Such as `filter_map_reduce`.
fn kernel_name(plan: &Plan<'_>, pass: &str) -> String {
    let stage = |node: &Node| match node {
        Node::Zip => "zip_",
        Node::Leave => "look_up_",
        Node::Map(_) => "map_",
        Node::Filter(_) => "filter_",
        Node::Scan { .. } => "scan_",
        Node::Adjacent { .. } => "adjacent_",
        Node::RunScan { .. } => "runscan_",
        Node::RunTotals { .. } => "runtotals_",
        _ => "",
    };
    format!("{}{pass}", plan.nodes.iter().map(stage).collect::<String>())
}
