//! The radix sort: most significant digit first, in one launch.
//!
//! A *segment* is a range whose keys agree above some bit. Each round [counts](count) the next 8 bits of every
//! segment, [divides](divide) it by them, and [scatters](scatter) it to the other of two copies of the data. A
//! part that fits a block is then [finished](finish) on chip, and the others are the next round's segments. So
//! evenly spread keys take two rounds whatever their width, and skewed ones take more only where they crowd.
//!
//! Counting also finds which bits vary, and the others cost nothing. Where a record is nothing but its key, the
//! last bits are only counted, and the records are [generated](generate) from the counts.
//!
//! The host cannot know the number of rounds without waiting, so blocks take their work from [lists](work) on the
//! device until [none is left](rounds).

mod count;
mod divide;
mod finish;
mod generate;
mod keys;
mod rank;
mod rounds;
mod scatter;
mod sorter;
mod tuning;
mod work;

use std::sync::Arc;

use impel_ir::trace::Value;

use self::keys::Piece;
use self::rounds::{sort_in_rounds, sort_one_tile};
use self::sorter::prepare;
use self::work::{Lists, Sizes};
use super::launch::{self, Blocks};
use super::trace_call;
use crate::Result;
use crate::device::{Gpu, LoadedKernel};
use crate::key::KeyType;
use crate::plan::{Operator, Plan};

/// Sorts the plan's outputs in place by the key that `op` gives, or else by the records themselves.
pub(crate) fn radix_sort(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    key: KeyType,
    op: Option<Operator>,
    is_stable: bool,
) -> Result<()> {
    let blocks = tuning::blocks(gpu.target(), plan, is_stable && op.is_some());
    let is_one_tile = plan.len <= blocks.items as usize;
    let kernel = |piece| kernel(gpu, plan, piece, blocks, is_one_tile);
    let kernels = Piece::all(key, op, is_stable).map(kernel).collect::<Result<Vec<_>>>()?;
    let sizes = Sizes::new(gpu.target(), plan, blocks, key.bits, op.is_some());
    gpu.submit(&plan.uses(), |batch| {
        let (lists, count) =
            if is_one_tile { (Lists::none(plan), 1) } else { (sizes.allocate(batch)?, sizes.blocks) };
        // SAFETY: the lists have room for the most work that these records can make.
        kernels.iter().try_for_each(|kernel| unsafe { launch::launch(batch, kernel, plan, count, &lists) })
    })
}

fn kernel(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    piece: Piece,
    blocks: Blocks,
    is_one_tile: bool,
) -> Result<Arc<LoadedKernel>> {
    let name = if is_one_tile { "radix_sort_tile" } else { "radix_sort" };
    launch::find(gpu, plan, (name, (piece, blocks)), || {
        launch::build::<Lists>(gpu, plan, name, blocks, |pipeline, lists| {
            let rows = Value::constant(blocks.items / blocks.threads);
            let sorter =
                trace_call!(prepare(pipeline.table()?, piece.traced(plan, &pipeline)?, rows, lists))?;
            if is_one_tile { trace_call!(sort_one_tile(sorter)) } else { trace_call!(sort_in_rounds(sorter)) }
        })
    })
}
