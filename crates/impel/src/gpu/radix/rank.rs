//! Orders a tile by one digit, in shared memory.

use impel_macros::kernel;

use super::sorter::{DIGIT_BITS, DIGITS, Share, Sorter};
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::{lane, lanes_below, warp, warps};

/// With this many lanes on one digit, their atomics would queue for longer than it takes to merge them.
const CROWDED_LANES: u32 = 6;

/// Puts the tile's records in `sorter.staged` in the order of their digits. Each digit's thread is first shown
/// where that digit starts and how many have it.
#[kernel]
pub(super) fn stage_by_digit(
    sorter: Sorter,
    share: Share,
    records: Registers<Item>,
    shift: u32,
    is_stable: bool,
    on_digit: impl FnOnce(u32, u32),
) {
    // Stable ranks need a set of counters for each warp.
    let counters = sorter.counters.add(if is_stable { warp() * DIGITS } else { 0 });
    if is_stable {
        for k in unrolled(DIGITS / warp_width()) {
            counters.add(k * warp_width() + lane()).write(0);
        }
    } else {
        if thread() < DIGITS {
            counters.add(thread()).write(0);
        }
        barrier();
    }
    let rank_all = |rank: &dyn Fn(u32, bool) -> u32| {
        registers(share.rows, |k| {
            let digit = sorter.digit(records[k], shift);
            rank(digit, share.has(k)) << DIGIT_BITS | digit
        })
    };
    let first_digit = sorter.digit(records[0], shift);
    let ranked = if is_stable {
        rank_all(&|digit, is_real| stable_rank(counters, digit, is_real))
    } else if ballot(first_digit == from_lane(first_digit, 0)).count_ones() >= CROWDED_LANES {
        rank_all(&|digit, is_real| crowded_rank(counters, digit, is_real))
    } else {
        rank_all(&|digit, is_real| if is_real { counters.add(digit).fetch_add_in_block(1) } else { 0 })
    };
    barrier();

    let (own, sets) = (sorter.counters.add(thread()), if is_stable { warps() } else { 1 });
    let mut count = 0;
    if thread() < DIGITS {
        for set in 0..sets {
            count += own.add(set * DIGITS).read();
        }
    }
    let mut start = block_sum(count).0;
    if thread() < DIGITS {
        on_digit(start, count);
        for set in 0..sets {
            let in_set = own.add(set * DIGITS).read();
            own.add(set * DIGITS).write(start);
            start += in_set;
        }
    }
    barrier();

    let slots =
        registers(share.rows, |k| counters.add(ranked[k] % DIGITS).read() + (ranked[k] >> DIGIT_BITS));
    share.for_each(|k| sorter.staged.add(slots[k]).write(records[k]));
    barrier();
}

/// How many of the warp's records with this digit come before this one.
#[kernel]
fn stable_rank(counters: Pointer<u32>, digit: u32, is_real: bool) -> u32 {
    let mut peers = ballot(is_real);
    for bit in unrolled(DIGIT_BITS) {
        let is_set = digit >> bit & 1 == 1;
        let set = ballot(is_set);
        peers &= if is_set { set } else { !set };
    }
    warp_barrier();
    let (before, rank) = (counters.add(digit).read(), (peers & lanes_below()).count_ones());
    warp_barrier();
    if is_real & (rank == 0) {
        counters.add(digit).write(before + peers.count_ones());
    }
    before + rank
}

/// Any rank that no other record with this digit has. Those like the first lane's take theirs together.
#[kernel]
fn crowded_rank(counters: Pointer<u32>, digit: u32, is_real: bool) -> u32 {
    let is_like_first = is_real & (digit == from_lane(digit, 0));
    let crowd = ballot(is_like_first);
    let wanted = if is_like_first { crowd.count_ones() } else { 1 };
    let own = if is_real & (!is_like_first | (lane() == 0)) {
        counters.add(digit).fetch_add_in_block(wanted)
    } else {
        0
    };
    let in_crowd = from_lane(own, 0) + (crowd & lanes_below()).count_ones();
    if is_like_first { in_crowd } else { own }
}
