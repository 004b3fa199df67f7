//! What the passes share on the host: finding the kernel, and laying out its arguments.
//!
//! The arguments are the fault header, the `Grid`, the pass's own parameters, and then the plan's arguments, or
//! their address if they are too large.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use impel_ir::trace::{self, Flow, Launch, Value};
use impel_ir::{Access, MAX_ARGUMENT_BYTES, Program};
use impel_macros::kernel;
use smallvec::{SmallVec, smallvec};

use super::intrinsics::*;
use super::pipeline::{Pipeline, words};
use super::tile::{Grid, Tiling};
use super::tuning::Shape;
use super::{look_back, trace_call};
use crate::device::{Answer, Batch, FAULT_HEADER_BYTES, Gpu, LoadedKernel};
use crate::plan::{Node, Plan, write_scalars};
use crate::{Element, Error, Result};

const GRID_OFFSET: usize = FAULT_HEADER_BYTES;
const PARAMETERS_OFFSET: usize = GRID_OFFSET + size_of::<Grid>();
const PLAN_OFFSET: usize = 112;

/// Above this [cost](impel_ir::Kernel::cost) a kernel gets fewer items a thread. Its operators are then heavy
/// enough that memory no longer sets the pace, and each copy of them takes time to compile.
const MAX_COST: u32 = 1800;

/// The values that a pass's kernel is traced with.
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
        const { assert!(PARAMETERS_OFFSET + size_of::<P>() <= PLAN_OFFSET) };
        let mut key = Key::default();
        (name.as_ptr(), variant, shape, &plan.nodes, &plan.outputs, plan.arguments.0.len()).hash(&mut key);
        let kernel = gpu.kernel(&key.0, || {
            let (mut shape, mut tiling) = (shape, shape.tiling());
            loop {
                let program = build::<P>(gpu, plan, name, shape, tiling, &body)?;
                let is_too_large = program.kernel.shared_bytes > gpu.target().max_shared_bytes;
                if is_too_large && let Some(smaller) = shape.with_fewer_threads() {
                    shape = smaller;
                    continue;
                }
                match tiling {
                    _ if shape.is_fixed() || program.kernel.cost() <= MAX_COST => return Ok(program),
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
        let mut arguments: SmallVec<[u8; 256]> = smallvec![0; PLAN_OFFSET];
        write_scalars(&grid, &mut arguments[GRID_OFFSET..]);
        write_scalars(parameters, &mut arguments[PARAMETERS_OFFSET..]);
        match fits_launch(self.plan) {
            true => arguments.extend_from_slice(&self.plan.arguments.0),
            false => arguments.extend_from_slice(&batch.upload(&self.plan.arguments.0)?.to_le_bytes()),
        }
        arguments.resize(arguments.len().next_multiple_of(16), 0);
        // SAFETY: the plan's columns and captures are as it declares, and the caller vouches for the rest.
        unsafe { batch.launch(&self.kernel, blocks, &mut arguments) }
    }
}

/// Where a kernel leaves an [`Answer`].
#[derive(Clone, Copy, Element)]
pub(super) struct Mailbox {
    pub(super) address: u64,
    flag: u64,
    flag_value: u32,
}

impl Mailbox {
    pub(super) fn of(answer: &Answer<'_>) -> Self {
        Self { address: answer.address(), flag: answer.flag_address(), flag_value: answer.flag_value() }
    }
}

#[kernel]
impl Mailbox {
    /// Tells the host that this thread has written the answer.
    pub(super) fn raise_flag(self) {
        global::<u32>(self.flag).releasing_to_host().write(self.flag_value);
    }
}

/// The words on the boards of the plan's scans, if it has any.
pub(super) fn scan_words(plan: &Plan<'_>) -> Option<u32> {
    plan.scans().map(words).reduce(|all, more| all + more)
}

fn fits_launch(plan: &Plan<'_>) -> bool {
    PLAN_OFFSET + plan.arguments.0.len() <= MAX_ARGUMENT_BYTES as usize
}

fn build<P: Element>(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name: &str,
    shape: Shape,
    tiling: Tiling,
    body: &dyn Fn(Inputs) -> Flow,
) -> Result<Program> {
    let plan_bytes = if fits_launch(plan) { plan.arguments.0.len() } else { size_of::<u64>() };
    let launch = Launch {
        threads: shape.threads(),
        warp_width: gpu.target().warp_width,
        resident_blocks: shape.resident_blocks(),
        argument_bytes: (PLAN_OFFSET + plan_bytes) as u32,
        block_items: shape.threads() * tiling.run * tiling.rows,
    };
    let traced = trace::record(kernel_name(plan, name), launch, || {
        let arguments = match fits_launch(plan) {
            true => trace::argument(PLAN_OFFSET as u32, u8::layout()),
            false => trace::global(argument::<u64>(PLAN_OFFSET), u8::layout(), Access::ReadOnly),
        };
        let (grid, parameters) = (argument::<Grid>(GRID_OFFSET), argument::<P>(PARAMETERS_OFFSET));
        body(Inputs {
            pipeline: Pipeline::new(plan, arguments, tiling),
            grid,
            tiling: Value::constant(tiling),
            parameters,
        })?;
        trace_call!(report_fault())
    });
    traced.map_err(|unsupported| Error::Unsupported(unsupported.0))
}

fn argument<T: Element>(offset: usize) -> Value {
    trace::argument(offset as u32, T::layout()).target().read()
}

/// Such as `impel_filter_map_reduce`.
fn kernel_name(plan: &Plan<'_>, pass: &str) -> String {
    let stage = |node: &Node| match node {
        Node::Zip => "zip_",
        Node::Map(_) => "map_",
        Node::Filter(_) => "filter_",
        Node::Scan { .. } => "scan_",
        _ => "",
    };
    format!("impel_{}{pass}", plan.nodes.iter().map(stage).collect::<String>())
}

/// Keeps everything that is hashed into it, so equal keys mean equal values.
#[derive(Default)]
struct Key(SmallVec<[u64; 64]>);

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0.push(u64::from_le_bytes(word));
        }
    }

    fn finish(&self) -> u64 {
        unreachable!("the words themselves are the key")
    }
}

/// The addresses of the fault record and the claim word, and the launch's serial number.
#[impel_macros::intrinsic]
fn fault_header() -> (u64, u64, u32) {
    Value::tuple(&[argument::<u64>(0), argument::<u64>(8), argument::<u32>(16)])
}

/// Tells the host of this thread's fault, unless another thread has told it of one.
#[kernel]
pub(super) fn report_fault() {
    take_fault(|(site, first, second)| {
        let (record, claim, serial) = fault_header();
        if site != 0 && global::<u32>(claim).exchange(serial) != serial {
            global::<u32>(record).write(site);
            global::<[u64; 2]>(record + 8).write([first, second]);
            host_fence();
        }
    });
}
