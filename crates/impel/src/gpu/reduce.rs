//! The pass that combines all the items, in one launch.
//!
//! Every step combines neighbours in a balanced tree: a run, the lanes of a row, the rows, the warps, the tiles of
//! a block, and the blocks. All their counts are powers of two, so together they are one tree over the positions,
//! whatever the tuning and the warp's width. The CPU builds the same one.

use impel_ir::Access;
use impel_ir::trace::{self, Value};
use impel_macros::kernel;

use super::fold::{Parameters, Walk, Work, fold_tiles, tiles_each};
use super::intrinsics::*;
use super::launch::report_fault;
use super::mailbox::{Mailbox, write_second};
use super::maybe::{Combine, Items, Maybe, present};
use super::pass::{Pass, scan_words};
use super::shape::Shape;
use super::tile::{Tile, specialise};
use super::trace_call;
use super::warp::{lane, warp_reduce};
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Argument, Operator, Plan, Type};

/// Totals of larger items would not fit shared memory, several tiles to a block.
const MAX_BATCHED_BYTES: usize = 64;

#[derive(Clone, Copy, Hash)]
pub(crate) struct Reduction {
    pub(crate) ty: Type,
    pub(crate) operator: Operator,
    pub(crate) identity: Option<Argument>,
    pub(crate) initial: Option<Argument>,
}

/// The bytes of the total, unless there are no items.
pub(crate) fn reduce(gpu: Gpu<'_>, plan: &Plan<'_>, reduction: Reduction) -> Result<Option<Vec<u8>>> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(None));
    }
    let (pass, work) = prepare(gpu, plan, reduction, false)?;
    work.launch_and_wait(&pass, reduction.ty.size + 16, reduction.ty.size)
}

/// Leaves the total at the first of `addresses`, or the identity if there are no items, and at the second, unless
/// that is 0, whether there are any. The plan has their uses, and has positions.
pub(crate) fn reduce_deferred(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    reduction: Reduction,
    addresses: [u64; 2],
) -> Result<()> {
    let (pass, work) = prepare(gpu, plan, reduction, true)?;
    pass.submit(|batch| work.launch(&pass, batch, reduction.ty.size + 16, Mailbox::on_device(addresses)))
}

fn prepare<'a, 'p>(
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    reduction: Reduction,
    is_deferred: bool,
) -> Result<(Pass<'a, 'p>, Work)> {
    let (Reduction { ty, operator, identity, initial }, target) = (reduction, gpu.target());
    let (board_words, shape) = (scan_words(plan), Shape::for_reduce(target, plan, ty));
    let most_tiles =
        if board_words.is_none() && ty.size <= MAX_BATCHED_BYTES { target.warp_width } else { 1 };
    let pass = Pass::new::<Parameters>(gpu, plan, ("reduce", (reduction, is_deferred)), shape, |inputs| {
        let (walk, parameters) = (Walk::traced(&inputs, board_words, most_tiles), inputs.parameters);
        let pipeline = inputs.pipeline.clone();
        let (op, identity) = (pipeline.operator(operator), pipeline.optional(ty, identity));
        let produce = pipeline.produce();
        let finish = Value::closure(move |total| {
            let address = parameters.field("answer").field("address");
            let answer = pointer(trace::global(address, (ty.layout)(), Access::Plain));
            let initial = pipeline.optional(ty, initial);
            match is_deferred {
                true => trace_call!(keep_on_device(parameters, answer, initial, total[0], op, identity)),
                false => trace_call!(hand_to_host(parameters, answer, initial, total[0], op)),
            }
        });
        inputs.in_needed_blocks(
            Some(parameters.field("tiles_each")),
            &|| trace_call!(reduce_tiles(walk, produce, identity, op, finish)),
            &|| finish.call(&[inputs.pipeline.optional(ty, None)]),
        )
    })?;

    let tiles_each = tiles_each(&pass, target).min(most_tiles);
    let work = Work { blocks: pass.blocks(tiles_each)?, tiles_each, board_words };
    Ok((pass, work))
}

#[kernel]
fn reduce_tiles(
    walk: Walk,
    produce: fn(Tile) -> Items,
    identity: Maybe<Item>,
    op: Combine<Item>,
    finish: fn(Maybe<Item>),
) {
    let total = |tile| total_stretch(tile, produce, identity, op);
    fold_tiles(walk, identity, |tile| specialise(tile, !walk.is_ordered, total), op, finish);
}

/// Gives the warp's first lane the total of its items.
#[kernel]
pub(super) fn total_stretch(
    tile: Tile,
    produce: fn(Tile) -> Items,
    identity: Maybe<Item>,
    op: Combine<Item>,
) -> Maybe<Item> {
    let items = tile.guard(produce(tile), false);
    // The gap that a fault leaves may make `op` fail too, which must not be reported first.
    report_fault();
    let item = |k| if identity.is_present { present(items[k].or(identity.value)) } else { items[k] };
    let run_total = |row| tree(registers(tile.run, |k| item(row * tile.run + k)), op);
    let rows = registers(tile.rows, |row| warp_reduce(run_total(row), warp_width(), op));
    speculate(lane() == 0, || tree(rows, op), rows[0])
}

/// The total of a power of two values.
#[kernel]
fn tree(mut values: Registers<Maybe<Item>>, op: Combine<Item>) -> Maybe<Item> {
    for level in unrolled(values.count().ilog2()) {
        for k in unrolled(values.count() >> (level + 1)) {
            values[k] = values[2 * k].then(values[2 * k + 1], op);
        }
    }
    values[0]
}

#[kernel]
fn hand_to_host(
    parameters: Parameters,
    answer: Pointer<Item>,
    initial: Maybe<Item>,
    total: Maybe<Item>,
    op: Combine<Item>,
) {
    let total = initial.then(total, op);
    answer.write(total.value);
    answer.add(1).as_flag().write(total.is_present);
    report_fault();
    parameters.answer.raise_flag();
}

#[kernel]
fn keep_on_device(
    parameters: Parameters,
    place: Pointer<Item>,
    initial: Maybe<Item>,
    total: Maybe<Item>,
    op: Combine<Item>,
    identity: Maybe<Item>,
) {
    let total = initial.then(total, op);
    place.write(total.or(identity.value));
    write_second(parameters.answer, total.is_present);
}
