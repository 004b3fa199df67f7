//! The pass that combines all the items, in one launch.
//!
//! Every step combines neighbours in a balanced tree: a run, the lanes of a row, the rows, the warps, the tiles of
//! a block, and the blocks. All their counts are powers of two, so together they are one tree over the positions,
//! whatever the tuning and the warp's width. The CPU builds the same one.

use impel_ir::Access;
use impel_ir::trace::{self, Value};
use impel_macros::kernel;

use super::block::is_last_to_arrive;
use super::intrinsics::*;
use super::launch::report_fault;
use super::mailbox::{Mailbox, write_second};
use super::maybe::{Combine, Items, Maybe, present};
use super::pass::{Inputs, Pass, scan_words};
use super::tile::{Grid, Tile, Tiling, draw_ticket, specialise, tile};
use super::trace_call;
use super::tuning::Shape;
use super::warp::{lane, warp, warp_reduce, warps};
use crate::device::{Batch, Gpu, Target};
use crate::plan::{Argument, Operator, Plan, Type};
use crate::{Element, Result};

/// A block takes more tiles, to spread the cost of handing in its total, until a multiprocessor has about this
/// many blocks to run.
const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;
/// Totals of larger items would not fit shared memory, several tiles to a block.
const MAX_BATCHED_BYTES: usize = 64;

#[derive(Clone, Copy, Hash)]
pub(crate) struct Reduction {
    pub(crate) ty: Type,
    pub(crate) operator: Operator,
    pub(crate) identity: Option<Argument>,
    pub(crate) initial: Option<Argument>,
}

#[derive(Clone, Copy, Element)]
pub(super) struct Parameters {
    /// Room for the total of each block, and of each group of them.
    partials: u64,
    /// A zeroed `u64` for the kernel's own use, if there are several blocks.
    pub(super) counter: u64,
    /// A zeroed counter for each group.
    arrivals: u64,
    pub(super) answer: Mailbox,
    pub(super) tiles_each: u32,
}

/// How a launch shares out its tiles.
pub(super) struct Work {
    pub(super) blocks: u32,
    pub(super) tiles_each: u32,
    pub(super) board_words: Option<u32>,
}

/// The bytes of the total, unless there are no items.
pub(crate) fn reduce(gpu: Gpu<'_>, plan: &Plan<'_>, reduction: Reduction) -> Result<Option<Vec<u8>>> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(None));
    }
    let (pass, work) = prepare(gpu, plan, reduction, false)?;
    gather(&pass, work, reduction.ty.size + 16, reduction.ty.size)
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

/// How many tiles in a row each block should take.
pub(super) fn tiles_each(pass: &Pass<'_, '_>, target: &Target) -> u32 {
    let wanted = pass.tiles() / (BLOCKS_PER_MULTIPROCESSOR * u64::from(target.multiprocessors));
    wanted.next_power_of_two().min(1 << 31) as u32
}

/// Launches a kernel that ends in [`combine_blocks`], with totals of at most `total_bytes`. Waits for its answer of
/// `answer_bytes`, which a flag follows that says whether there is one.
pub(super) fn gather(
    pass: &Pass<'_, '_>,
    work: Work,
    total_bytes: usize,
    answer_bytes: usize,
) -> Result<Option<Vec<u8>>> {
    let answer = pass.submit(|batch| {
        let answer = batch.answer(answer_bytes + 1)?;
        work.launch(pass, batch, total_bytes, Mailbox::of(&answer)).map(|()| answer)
    })?;
    let mut total = answer.wait()?;
    Ok((total.pop() == Some(1)).then_some(total))
}

impl Work {
    /// Launches a kernel that ends in [`combine_blocks`], with totals of at most `total_bytes`, in a batch that the
    /// pass has opened.
    pub(super) fn launch(
        self,
        pass: &Pass<'_, '_>,
        batch: &mut Batch<'_, '_>,
        total_bytes: usize,
        answer: Mailbox,
    ) -> Result<()> {
        let Self { blocks, tiles_each, board_words } = self;
        let shrink = |&count: &usize| (count > 1).then(|| count.div_ceil(pass.threads() as usize));
        let groups: usize = std::iter::successors(Some(blocks as usize), shrink).skip(1).sum();
        let (partials, counter) = match groups {
            0 => (0, 0),
            _ => (batch.scratch((blocks as usize + groups) * total_bytes)?, batch.zeroed(8 + groups * 4)?),
        };
        let parameters = Parameters { partials, counter, arrivals: counter + 8, answer, tiles_each };
        // SAFETY: the scratch has room for that many blocks and groups, and the answer for what the kernel leaves.
        unsafe { pass.launch(batch, blocks, board_words, &parameters) }
    }
}

/// How the blocks go through their tiles.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    is_ordered: bool,
    /// The most that a block takes.
    most_tiles: u32,
}

impl Walk {
    pub(super) fn traced(inputs: &Inputs, board_words: Option<u32>, most_tiles: u32) -> Value {
        Value::record(&[
            ("grid", inputs.grid),
            ("tiling", inputs.tiling),
            ("parameters", inputs.parameters),
            ("is_ordered", Value::constant(board_words.is_some())),
            ("most_tiles", Value::constant(most_tiles)),
        ])
    }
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

/// Totals what `warp_total` gives the first lane of each warp of each tile, which is like `model`. Unless `op` is
/// harmless, it is called just once for each two totals that it joins.
#[kernel]
pub(super) fn fold_tiles<T: Copy>(
    Walk { grid, tiling, parameters, is_ordered, most_tiles }: Walk,
    model: Maybe<T>,
    warp_total: impl Fn(Tile) -> Maybe<T>,
    op: Combine<T>,
    finish: impl Fn(Maybe<T>),
) {
    let ticket = draw_ticket(grid, is_ordered);
    let warp_totals = shared(model, most_tiles * warps());
    let first_tile = ticket.number as u64 * parameters.tiles_each as u64;
    let tiles = (tiling.tiles_in(grid.len) - first_tile).min(parameters.tiles_each as u64) as u32;
    for step in 0..tiles {
        let total = warp_total(tile(grid, tiling, ticket, first_tile + step as u64));
        if lane() == 0 {
            warp_totals.add(step * warps() + warp()).write(total);
        }
    }
    barrier();
    let own =
        if thread() < tiles * warps() { warp_totals.add(thread()).read() } else { model.only_if(false) };
    combine_blocks(parameters, ticket.number, own, op, finish);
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

/// Totals a value from each thread of each block. Blocks hand in their totals in groups of a block's threads,
/// and the last of a group to arrive goes on to total it, until one is left to `finish`.
#[kernel]
pub(super) fn combine_blocks<T: Copy>(
    parameters: Parameters,
    number: u32,
    mut own: Maybe<T>,
    op: Combine<T>,
    finish: impl Fn(Maybe<T>),
) {
    let (mut partials, mut arrivals) =
        (global_like(own, parameters.partials), global::<u32>(parameters.arrivals));
    let (mut index, mut count) = (number, blocks());
    let warp_totals = shared(own, warps());
    loop {
        let total = reduce_warps(warp_reduce(own, warp_width(), op), warp_totals, op);
        report_fault();
        if count == 1 {
            barrier();
            if thread() == 0 {
                finish(total);
            }
            return;
        }
        let group = index / threads();
        let members = (count - group * threads()).min(threads());
        if thread() == 0 {
            partials.add(index).write(total);
        }
        if !is_last_to_arrive(arrivals.add(group), members) {
            return;
        }
        own = if thread() < members {
            partials.add(group * threads() + thread()).read()
        } else {
            own.only_if(false)
        };
        partials = partials.add(count);
        (index, count) = (group, count.div_ceil(threads()));
        arrivals = arrivals.add(count);
    }
}

/// Gives thread 0 the total of what the first lane of each warp has.
#[kernel]
pub(super) fn reduce_warps<T: Copy>(
    total: Maybe<T>,
    warp_totals: Pointer<Maybe<T>>,
    op: Combine<T>,
) -> Maybe<T> {
    if lane() == 0 {
        warp_totals.add(warp()).write(total);
    }
    barrier();
    if warp() == 0 {
        warp_reduce(warp_totals.add(lane() % warps()).read().only_if(lane() < warps()), warps(), op)
    } else {
        total
    }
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
