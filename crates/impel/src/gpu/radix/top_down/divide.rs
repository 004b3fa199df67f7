//! Decides what becomes of a segment that has been counted, and lists its parts.

use impel_macros::kernel;

use super::generate::pattern;
use crate::gpu::bits::{Bits, bit_length};
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::gpu::radix::work::{COPY_HOME, GENERATE, LEAVE, SCATTER, Segment, Verdict};

/// A digit with this many constant bits at its top is not worth a scatter: counting again costs less.
const WASTED_BITS: u32 = 3;
/// Fewer digits make longer runs to write, but their counters are fought over.
const MAX_MERGED_DIGITS: u32 = 8;

/// Gives the verdict on a segment that has `count` keys with this thread's digit, and where those will start.
#[kernel]
pub(super) fn divide(
    sorter: Sorter,
    next_round: u32,
    segment: Segment,
    first: Item,
    count: u64,
    varying: Bits,
) -> (Verdict, u64) {
    let (shift, top, is_stable) =
        (segment.top.saturating_sub(DIGIT_BITS), bit_length(varying), sorter.is_stable());
    let start = segment.start + block_sum(count).0;
    let mut merged = 0;
    let action = if top == 0 {
        if segment.is_spare { COPY_HOME } else { LEAVE }
    } else if top > shift + DIGIT_BITS || shift > 0 && top + WASTED_BITS <= shift + DIGIT_BITS {
        if thread() == 0 {
            sorter.enqueue(next_round, Segment { top, ..segment }, is_stable);
        }
        LEAVE
    } else if shift == 0 && sorter.can_generate(segment, is_stable) {
        GENERATE
    } else {
        let generates_next = sorter.can_generate(Segment { top: shift, ..segment }, is_stable);
        let paired = (shift > 0 && !generates_next && can_spare_a_bit(sorter, segment.len, count)) as u32;
        let top = bit_length(varying ^ (varying >> (shift + paired) << (shift + paired)));
        // Parts with equal keys are sorted, and need only be at home.
        if top > 0 || !segment.is_spare {
            let moved = Segment { top, is_spare: !segment.is_spare, ..segment };
            merged = list_parts(sorter, next_round, moved, start, 1 << paired, is_stable);
        }
        SCATTER
    };
    (Verdict { action, shift, merged, pattern: pattern(sorter, first, DIGITS - 1) }, start)
}

/// Whether a long segment is so evenly spread that the next round should finish its parts even if there are half
/// as many. Those are written in longer runs, which costs memory less.
#[kernel]
fn can_spare_a_bit(sorter: Sorter, len: u64, count: u64) -> bool {
    let (tile, mean) = (sorter.tile_len() as u64, len / DIGITS as u64);
    let fits_next_round = tile * DIGITS as u64 * 31 / 32;
    let is_uneven = thread() < DIGITS && count > mean + mean / 64;
    sorter.variant.is_large
        && mean > tile
        && 2 * mean <= fits_next_round
        && block_union(is_uneven as u64) == 0
}

/// Lists the parts of `whole`, where this thread's digit begins at `start`. At least `fewest` digits stay together,
/// and more as long as they fit a tile, in runs of a power of two, so that the bits that vary in a part are used in
/// full. Gives the logarithm of the shortest run.
#[kernel]
fn list_parts(sorter: Sorter, round: u32, whole: Segment, start: u64, fewest: u32, is_stable: bool) -> u32 {
    if thread() < DIGITS {
        sorter.positions.add(thread()).write(start);
    }
    if thread() == 0 {
        sorter.positions.add(DIGITS).write(whole.start + whole.len);
    }
    barrier();
    let mut digits = MAX_MERGED_DIGITS;
    if thread() < DIGITS {
        let run_len = |digits: u32| {
            let first = sorter.positions.add(thread() & !(digits - 1));
            first.add(digits).read() - first.read()
        };
        digits = fewest;
        for order in unrolled(DIGIT_BITS - 1) {
            digits = if run_len(2 << order) <= sorter.tile_len() as u64 { 2 << order } else { digits };
        }
        if thread() & (digits - 1) == 0 && run_len(digits) > 0 {
            sorter.enqueue(round, Segment { start, len: run_len(digits), ..whole }, is_stable);
        }
    }
    block_union(digits as u64).trailing_zeros().min(MAX_MERGED_DIGITS.ilog2())
}
