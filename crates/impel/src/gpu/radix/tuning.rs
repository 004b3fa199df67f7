//! Which way to sort, and in what tiles.

use impel_macros::kernel;

use super::bottom_up::{Board, Contest, SWEEPS_WORTH};
use super::carriers::Carriers;
use super::keys::digits;
use crate::device::Target;
use crate::gpu::launch::Blocks;
use crate::gpu::table::copy_bytes;
use crate::plan::Plan;
use crate::segments::Cuts;

/// From this many records for each multiprocessor, throughput matters more than the time of one block.
const LARGE_SHARE: usize = 200_000;
/// Up to this many, the sweeps find most of their records in the cache.
const CACHED_SHARE: usize = 30_000;
/// A kernel with only this many rows for each thread compiles sooner, and has less to skip.
const SHORT_ROWS: u32 = 16;
/// So few records in segments this short are sorted sooner by small blocks.
const MAX_FEW_RECORDS: usize = 1 << 16;
const MAX_SHORT_SEGMENT: usize = 256;
/// Bookkeeping may take a twentieth of the records' bytes, or this many, since less would slow small sorts down.
const SMALL_ALLOWANCE: usize = 190 << 10;

pub(super) fn allowance(plan: &Plan<'_>) -> usize {
    (copy_bytes(plan) / 20).max(SMALL_ALLOWANCE)
}

/// The blocks that the GPU runs at once.
pub(super) fn resident(target: &Target, shape: Blocks) -> usize {
    (target.multiprocessors * if shape.resident > 0 { shape.resident } else { 2 }) as usize
}

pub(super) fn words(plan: &Plan<'_>) -> usize {
    Carriers::of(plan).registers(plan)
}

pub(super) fn is_large(target: &Target, plan: &Plan<'_>) -> bool {
    plan.len >= LARGE_SHARE * target.multiprocessors as usize
}

pub(super) fn is_cached(target: &Target, len: usize) -> bool {
    len / target.multiprocessors as usize <= CACHED_SHARE
}

/// The tile is also the most that a block finishes on chip.
///
/// Two rounds cut a power of two records into parts that fall a little either side of another, so a thread's rows
/// are one more than a power of two. Longer tiles write longer runs, and are limited by registers.
pub(super) fn top_down(target: &Target, plan: &Plan<'_>, may_be_stable: bool) -> Blocks {
    let (threads, resident, rows) = match (target.is_hopper(), words(plan)) {
        (true, ..=2) if is_large(target, plan) && !may_be_stable => (512, 1, 33),
        (true, ..=1) => (512, 2, 17),
        (true, ..=3) => (512, 1, 17),
        (true, _) => (512, 1, 9),
        // These fit 64 KB. With shorter tiles, the lists would take over a twentieth of the records' memory.
        (false, ..=1) => (512, 0, 14),
        (false, ..=2) => (256, 0, 17),
        (false, ..=3) => (256, 0, 9),
        (false, _) => (256, 0, 5),
    };
    Blocks { threads, resident, items: threads * rows }
}

/// How records are sorted from the bottom.
#[derive(Clone, Copy)]
pub(super) struct Sweeps {
    pub(super) shape: Blocks,
    pub(super) blocks: u32,
    pub(super) board: Board,
    pub(super) contest: Contest,
}

/// There are none where the sort from the top is better whatever the keys are.
pub(super) fn bottom_up(target: &Target, plan: &Plan<'_>, key_bits: u32) -> Option<Sweeps> {
    let (share, digits) = (plan.len / target.multiprocessors as usize, digits(key_bits));
    let shape = if target.is_hopper() {
        let most_rows = [48, 32, 20, 16][words(plan).min(4) - 1] / words(plan).div_ceil(4) as u32;
        let rows = if share <= 512 * SHORT_ROWS as usize { most_rows.min(SHORT_ROWS) } else { most_rows };
        Blocks { threads: 512, resident: 1, items: 512 * rows }
    } else {
        top_down(target, plan, true)
    };
    let mut contest = contest_for(share, words(plan), digits);
    // Short keys gain too little from the top for a prefix, which may be short too, to pay for those launches.
    contest.is_held &= plan.limit.is_none() || digits > SWEEPS_WORTH;
    // Positions have 32 bits, with room for a tile's padding.
    let is_too_long = plan.len + shape.items as usize > u32::MAX as usize;
    // From the top, a key of two digits is moved once at most.
    if is_too_long || digits <= 2 && !is_cached(target, plan.len) {
        return None;
    }
    let board = Board::new(plan.len, shape, resident(target, shape));
    let blocks = board.tile_count().min(resident(target, shape)) as u32;
    let (rows, zeros) = board.bytes(digits);
    (rows + zeros <= allowance(plan)).then_some(Sweeps { shape, blocks, board, contest })
}

/// The contest for a `share` of records on each multiprocessor. Kernels trace this, and the host runs it.
#[kernel]
pub(super) fn contest_for(share: usize, words: usize, digits: u32) -> Contest {
    let is_cached = share <= CACHED_SHARE;
    Contest {
        is_held: digits > SWEEPS_WORTH || share * words >= LARGE_SHARE,
        min_digits: if is_cached { SWEEPS_WORTH + 1 } else { 0 },
        bits_per_sweep: if is_cached { 0.5 } else { 2.0 },
    }
}

/// The blocks that sort segments. A tile has no more records than cells.
pub(super) fn windows(target: &Target, plan: &Plan<'_>, cuts: Cuts<'_>) -> Blocks {
    let are_few_and_short = plan.len <= MAX_FEW_RECORDS && cuts.longest(plan.len) <= MAX_SHORT_SEGMENT;
    let (threads, resident, rows) = match (target.is_hopper(), words(plan)) {
        (true, ..=1) if are_few_and_short => (256, 1, 4),
        (true, ..=1) => (512, 2, 16),
        (true, ..=2) => (512, 2, 12),
        (true, ..=4) => (512, 2, 8),
        (true, _) => (512, 1, 8),
        (false, ..=1) => (256, 0, 16),
        (false, ..=2) => (256, 0, 12),
        (false, _) => (256, 0, 6),
    };
    Blocks { threads, resident, items: threads * rows }
}
