//! The pass that leaves each item at its own position, or only runs for its effects.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::maybe::Items;
use super::pass::{Inputs, Pass, scan_words};
use super::tile::{Grid, Tile, Tiling, draw_ticket, specialise, tile};
use super::trace_call;
use super::tuning::Shape;
use crate::Result;
use crate::device::Gpu;
use crate::plan::Plan;

pub(crate) fn write(gpu: Gpu<'_>, plan: &Plan<'_>, shape: Option<Shape>) -> Result<()> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(()));
    }
    let board_words = scan_words(plan);
    let shape = shape.unwrap_or_else(|| Shape::for_write(gpu.target(), plan));
    let pass = Pass::new::<u64>(
        gpu,
        plan,
        ("write", ()),
        shape,
        |Inputs { pipeline, grid, tiling, parameters }| {
            let is_ordered = Value::constant(board_words.is_some());
            trace_call!(write_tiles(
                grid,
                tiling,
                is_ordered,
                parameters,
                pipeline.produce(),
                pipeline.store_tile()
            ))
        },
    )?;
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
