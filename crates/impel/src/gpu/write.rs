//! The pass that leaves each item at its own position, or only runs for its effects.

use std::hash::Hash;

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::intrinsics::{barrier, block, blocks};
use super::maybe::Items;
use super::pass::{Inputs, Pass, scan_words};
use super::pipeline::Pipeline;
use super::shape::Shape;
use super::sliced;
use super::tile::{Grid, Tile, Tiling, draw_ticket, own_tile, specialise, tile};
use super::trace_call;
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
        let Inputs { ref pipeline, grid, tiling, parameters: first_block } = inputs;
        let (produce, store) = (pipeline.produce(), store(pipeline)?);
        if is_strided {
            return trace_call!(write_strided(grid, tiling, produce, store));
        }
        if board_words.is_none() {
            return trace_call!(write_in_any_order(grid, tiling, first_block, produce, store));
        }
        inputs.in_needed_blocks(None, &|| trace_call!(write_in_order(grid, tiling, produce, store)), &|| {
            Some(Value::unit())
        })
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
    if board_words.is_some() {
        let blocks = pass.blocks(1)?;
        // SAFETY: every block has a tile of the plan's positions.
        return pass.submit(|batch| unsafe { pass.launch(batch, blocks, board_words, &0u64) });
    }
    let (len, size) = (plan.len as u64, u64::from(pass.tile_items()));
    let (all, most) = (len / size + (len % size).div_ceil(pass.threads().into()), pass.max_blocks());
    pass.submit(|batch| {
        (0..all).step_by(most as usize).try_for_each(|first_block| {
            let blocks = (all - first_block).min(most.into()) as u32;
            // SAFETY: every block has a full tile of the plan's positions, or a part of the rest.
            unsafe { pass.launch(batch, blocks, None, &first_block) }
        })
    })
}

#[kernel]
fn write_in_order(grid: Grid, tiling: Tiling, produce: fn(Tile) -> Items, store: fn(Tile, Items)) {
    let tile = own_tile(grid, tiling, true);
    store(tile, produce(tile));
}

/// After the last full tile, each thread takes one item. So little guarded code has to be compiled, or run.
#[kernel]
fn write_in_any_order(
    grid: Grid,
    tiling: Tiling,
    first_block: u64,
    produce: fn(Tile) -> Items,
    store: fn(Tile, Items),
) {
    let (ticket, number) = (draw_ticket(grid, false), first_block + block() as u64);
    let full_tiles = grid.len / tiling.tile_items() as u64;
    let write = |tile| store(tile, produce(tile));
    if number < full_tiles {
        write(Tile { is_full: true, ..tile(grid, tiling, ticket, number) });
    } else {
        let number = number - full_tiles + full_tiles * (tiling.run * tiling.rows) as u64;
        write(Tile { is_full: false, ..tile(grid, Tiling { run: 1, rows: 1, lead: 0 }, ticket, number) });
    }
}

/// Each block takes every so many tiles.
#[kernel]
fn write_strided(grid: Grid, tiling: Tiling, produce: fn(Tile) -> Items, store: fn(Tile, Items)) {
    let (ticket, mut number) = (draw_ticket(grid, false), block() as u64);
    while number < tiling.tiles_in(grid.len) {
        specialise(tile(grid, tiling, ticket, number), true, |tile| store(tile, produce(tile)));
        // A store may use shared memory.
        barrier();
        number += blocks() as u64;
    }
}
