//! Finds, builds and launches a kernel that works on a plan's columns and operators.
//!
//! Its arguments are the fault header, its own parameters, and then the plan's arguments, or their address if
//! they are too large.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use impel_ir::trace::{self, Flow, Launch, Value};
use impel_ir::{Access, MAX_ARGUMENT_BYTES, Program};
use impel_macros::kernel;
use smallvec::{SmallVec, smallvec};

use super::intrinsics::*;
use super::pipeline::Pipeline;
use super::trace_call;
use crate::device::{Batch, FAULT_HEADER_BYTES, Gpu, LoadedKernel};
use crate::plan::{Plan, write_scalars};
use crate::{Element, Error, Result};

/// The blocks that a kernel is built for.
#[derive(Clone, Copy, Hash)]
pub(super) struct Blocks {
    pub(super) threads: u32,
    /// How many should fit one multiprocessor together, or 0 to leave it to the compiler.
    pub(super) resident: u32,
    /// How many items each takes at a time.
    pub(super) items: u32,
}

/// The kernel that `body` traces, as in [`build`]. `variant` must decide the blocks, and whatever `body` uses besides
/// the plan.
pub(super) fn kernel<P: Element>(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    (name, variant): (&'static str, impl Hash),
    blocks: Blocks,
    body: impl FnOnce(Pipeline, Value) -> Flow,
) -> Result<Arc<LoadedKernel>> {
    find(gpu, plan, (name, variant), || build::<P>(gpu, plan, name, blocks, body))
}

/// The kernel that `build` makes, which runs only the first time. `variant` must decide whatever it uses besides
/// the plan.
pub(super) fn find(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    (name, variant): (&'static str, impl Hash),
    build: impl FnOnce() -> Result<Program>,
) -> Result<Arc<LoadedKernel>> {
    let chain =
        (&plan.nodes[..], plan.limit.map(|limit| limit.offset), &plan.outputs, plan.arguments.0.len());
    let parts = (name.as_ptr(), name.len(), variant, chain);
    gpu.kernel(&key_of(parts), build)
}

/// Words that are equal only for equal values.
#[inline(always)]
pub(super) fn key_of(value: impl Hash) -> SmallVec<[u64; 64]> {
    let mut key = Key(SmallVec::new());
    value.hash(&mut key);
    key.0
}

/// Traces `body`, which is given the plan and the kernel's parameters, a `P`.
pub(super) fn build<P: Element>(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name: &str,
    blocks: Blocks,
    body: impl FnOnce(Pipeline, Value) -> Flow,
) -> Result<Program> {
    let (offset, fits) = (plan_offset::<P>(), fits_launch::<P>(plan));
    let launch = Launch {
        threads: blocks.threads,
        warp_width: gpu.target().warp_width,
        resident_blocks: blocks.resident,
        argument_bytes: (offset + if fits { plan.arguments.0.len() } else { size_of::<u64>() }) as u32,
        block_items: blocks.items,
    };
    let traced = trace::record(kernel_name(plan, name), launch, || {
        let arguments = match fits {
            true => trace::argument(offset as u32, u8::layout()),
            false => trace::global(argument::<u64>(offset), u8::layout(), Access::ReadOnly),
        };
        body(Pipeline::new(plan, arguments), argument::<P>(FAULT_HEADER_BYTES))?;
        trace_call!(report_fault())
    });
    traced.map_err(|unsupported| Error::Unsupported(unsupported.0))
}

/// Ends in the type of the first column, if there is one, as in `impel_map_reduce_f32`.
fn kernel_name(plan: &Plan<'_>, name: &str) -> String {
    match plan.inputs().chain(plan.outputs.iter().map(|output| output.column)).next() {
        Some(column) => format!("impel_{name}_{}", (column.ty.layout)().name()),
        None => format!("impel_{name}"),
    }
}

/// # Safety
/// The kernel was built for this plan and a `P`, the batch was opened with the plan's uses, and the parameters
/// are right for the kernel and the blocks.
pub(super) unsafe fn launch<P: Element>(
    batch: &mut Batch<'_, '_>,
    kernel: &LoadedKernel,
    plan: &Plan<'_>,
    blocks: u32,
    parameters: &P,
) -> Result<()> {
    let mut arguments: SmallVec<[u8; 256]> = smallvec![0; plan_offset::<P>()];
    write_scalars(parameters, &mut arguments[FAULT_HEADER_BYTES..]);
    match fits_launch::<P>(plan) {
        true => arguments.extend_from_slice(&plan.arguments.0),
        false => arguments.extend_from_slice(&batch.upload(&plan.arguments.0)?.to_le_bytes()),
    }
    arguments.resize(arguments.len().next_multiple_of(16), 0);
    // SAFETY: the plan's columns and captures are as it declares, and the caller vouches for the rest.
    unsafe { batch.launch(kernel, blocks, &mut arguments) }
}

fn plan_offset<P>() -> usize {
    (FAULT_HEADER_BYTES + size_of::<P>()).next_multiple_of(16)
}

fn fits_launch<P>(plan: &Plan<'_>) -> bool {
    plan_offset::<P>() + plan.arguments.0.len() <= MAX_ARGUMENT_BYTES as usize
}

fn argument<T: Element>(offset: usize) -> Value {
    trace::argument(offset as u32, T::layout()).target().read()
}

/// Keeps everything that is hashed into it, so equal keys mean equal values.
struct Key(SmallVec<[u64; 64]>);

macro_rules! word_writers {
    ($($method:ident: $ty:ty),*) => {$(
        #[inline(always)]
        fn $method(&mut self, value: $ty) {
            self.0.push(value as u64);
        }
    )*};
}

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0.push(u64::from_le_bytes(word));
        }
    }

    word_writers!(write_u8: u8, write_u32: u32, write_u64: u64, write_usize: usize, write_isize: isize);

    fn finish(&self) -> u64 {
        unreachable!("the words themselves are the key")
    }
}

/// The addresses of the fault record and the claim word, and the launch's serial number.
#[impel_macros::intrinsic]
pub(super) fn fault_header() -> (u64, u64, u32) {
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
