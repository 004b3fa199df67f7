//! The pass that leaves each item at its own position, or only runs for its effects.

use std::hash::Hash;

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::limit::Tiles;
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
    let pass = Pass::new::<u64>(gpu, plan, name_and_variant, shape, |inputs| {
        let Inputs { ref pipeline, grid, tiling, parameters: first_tile } = inputs;
        let is_ordered = Value::constant(board_words.is_some());
        let write = || {
            trace_call!(write_tiles(
                grid,
                tiling,
                is_ordered,
                first_tile,
                pipeline.produce(),
                store(pipeline)?
            ))
        };
        inputs.in_needed_blocks(Tiles::OneFrom(first_tile), &write, &|| Some(Value::unit()))
    })?;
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
