//! How the blocks of one launch share out its tiles, and bring their totals down to one.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::block::is_last_to_arrive;
use super::intrinsics::*;
use super::launch::report_fault;
use super::mailbox::Mailbox;
use super::maybe::{Combine, Maybe};
use super::pass::{Inputs, Pass};
use super::tile::{Grid, Tile, Tiling, draw_ticket, tile};
use super::warp::{lane, warp, warp_reduce, warps};
use crate::device::{Batch, Target};
use crate::{Element, Result};

/// A block takes more tiles, to spread the cost of handing in its total, until a multiprocessor has about this
/// many blocks to run.
const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;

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

/// How many tiles in a row each block should take.
pub(super) fn tiles_each(pass: &Pass<'_, '_>, target: &Target) -> u32 {
    let wanted = pass.tiles() / (BLOCKS_PER_MULTIPROCESSOR * u64::from(target.multiprocessors));
    wanted.next_power_of_two().min(1 << 31) as u32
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

    /// The same in a batch of its own. Waits for `answer_bytes`, and a flag after them that says whether they are real.
    pub(super) fn launch_and_wait(
        self,
        pass: &Pass<'_, '_>,
        total_bytes: usize,
        answer_bytes: usize,
    ) -> Result<Option<Vec<u8>>> {
        let answer = pass.submit(|batch| {
            let answer = batch.answer(answer_bytes + 1)?;
            self.launch(pass, batch, total_bytes, Mailbox::of(&answer)).map(|()| answer)
        })?;
        let mut total = answer.wait()?;
        Ok((total.pop() == Some(1)).then_some(total))
    }
}

/// How the blocks go through their tiles.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    pub(super) is_ordered: bool,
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
