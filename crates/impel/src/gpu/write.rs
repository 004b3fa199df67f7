//! The pass that leaves each item at its own position, or only runs for its effects.

use std::hash::Hash;

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::intrinsics::{barrier, block, blocks};
use super::maybe::Items;
use super::pass::{Inputs, Pass, scan_words};
use super::pipeline::Pipeline;
use super::sliced;
use super::tile::{Grid, Tile, Tiling, draw_ticket, specialise, tile};
use super::trace_call;
use super::tuning::Shape;
use crate::Result;
use crate::device::Gpu;
use crate::plan::Plan;

/// Even a block that leaves at once takes time to start. So where the length may be far below the most that it can
/// be, each has this many tiles of the most, once a multiprocessor has so many blocks to run.
const TILES_PER_STRIDING_BLOCK: u64 = 8;
const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;

pub(crate) fn write(gpu: Gpu<'_>, plan: &Plan<'_>, shape: Option<Shape>) -> Result<()> {
    sliced::gather(gpu, plan).unwrap_or_else(|| {
        let shape = shape.unwrap_or_else(|| Shape::for_write(gpu.target(), plan));
        store_tiles(gpu, plan, ("write", ()), shape, |pipeline| Some(pipeline.store_tile()))
    })
}

/// Gives each tile's items to the `fn(Tile, Items)` that `store` makes, which the variant must decide.
pub(super) fn store_tiles(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name_and_variant: (&'static str, impl Hash),
    shape: Shape,
    store: impl Fn(&Pipeline) -> Flow,
) -> Result<()> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(()));
    }
    let board_words = scan_words(plan);
    let is_strided = plan.limit.is_some() && board_words.is_none();
    let pass = Pass::new::<u64>(gpu, plan, name_and_variant, shape, |inputs| {
        let Inputs { ref pipeline, grid, tiling, parameters: first_tile } = inputs;
        let (is_ordered, produce, store) =
            (Value::constant(board_words.is_some()), pipeline.produce(), store(pipeline)?);
        if is_strided {
            return trace_call!(write_strided(grid, tiling, produce, store));
        }
        let write = || trace_call!(write_tiles(grid, tiling, is_ordered, first_tile, produce, store));
        inputs.in_needed_blocks(None, &write, &|| Some(Value::unit()))
    })?;
    if is_strided {
        let busy = BLOCKS_PER_MULTIPROCESSOR * u64::from(gpu.target().multiprocessors);
        let blocks = (pass.tiles() / TILES_PER_STRIDING_BLOCK)
            .max(busy)
            .min(pass.tiles())
            .min(pass.max_blocks().into());
        // SAFETY: any number of blocks share out the plan's positions.
        return pass.submit(|batch| unsafe { pass.launch(batch, blocks as u32, None, &0u64) });
    }
    // Tiles that do not depend on each other may take several launches.
    let most = if board_words.is_some() { pass.blocks(1)? } else { pass.max_blocks() };
    gpu.submit(&plan.uses(), |batch| {
        (0..pass.tiles()).step_by(most as usize).try_for_each(|first_tile| {
            let blocks = (pass.tiles() - first_tile).min(most.into()) as u32;
            // SAFETY: every block has a tile of the plan's positions.
            unsafe { pass.launch(batch, blocks, board_words, &first_tile) }
        })
    })
}

#[kernel]
fn write_tiles(
    grid: Grid,
    tiling: Tiling,
    is_ordered: bool,
    first_tile: u64,
    produce: fn(Tile) -> Items,
    store: fn(Tile, Items),
) {
    let ticket = draw_ticket(grid, is_ordered);
    let tile = tile(grid, tiling, ticket, first_tile + ticket.number as u64);
    specialise(tile, !is_ordered, |tile| store(tile, produce(tile)));
}

/// Each block takes every so many tiles.
#[kernel]
fn write_strided(grid: Grid, tiling: Tiling, produce: fn(Tile) -> Items, store: fn(Tile, Items)) {
    let (ticket, mut number) = (draw_ticket(grid, false), block() as u64);
    while number < grid.len.div_ceil(tiling.tile_items() as u64) {
        specialise(tile(grid, tiling, ticket, number), true, |tile| store(tile, produce(tile)));
        // A store may use shared memory.
        barrier();
        number += blocks() as u64;
    }
}
