//! Orders a tile by one digit, in shared memory.

use impel_macros::kernel;

use super::sorter::{DIGIT_BITS, DIGITS, Share, Sorter};
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::{lane, lanes_below, opaque, warp, warps};

/// With this many lanes on one digit, their atomics would queue for longer than it takes to merge them.
const CROWDED_LANES: u32 = 6;

/// Puts the tile's records in `sorter.staged` in the order of their digits. On the way each digit's thread is
/// shown where that digit starts and how many have it, and can see by then what `once_ranked` wrote.
#[kernel]
pub(super) fn stage_by_digit(
    sorter: Sorter,
    share: Share,
    records: Registers<Item>,
    (shift, mask): (u32, u32),
    is_stable: bool,
    once_ranked: impl FnOnce(),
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
    let digit = |k| sorter.digit(records[k], (shift, mask));
    let ranks = if is_stable {
        registers(share.rows, |k| {
            if share.has_row(k) { stable_rank(counters, digit(k), share.has(k)) } else { 0 }
        })
    } else if ballot(digit(0) == from_lane(digit(0), 0)).count_ones() >= CROWDED_LANES {
        registers(share.rows, |k| crowded_rank(counters, digit(k), share.has(k), sorter.padding_counter()))
    } else {
        let counter = |k| if share.has(k) { digit(k) } else { sorter.padding_counter() };
        registers(share.rows, |k| counters.add(counter(k)).fetch_add_in_block(1))
    };
    once_ranked();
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

    // Working the digits out again takes fewer registers than keeping them.
    let shift = opaque(shift);
    let slots =
        registers(share.rows, |k| counters.add(sorter.digit(records[k], (shift, mask))).read() + ranks[k]);
    share.for_each(|k| sorter.staged.add(slots[k]).write(records[k]));
    barrier();
}

/// How many of the warp's records with this digit come before this one.
#[kernel]
fn stable_rank(counters: Pointer<u32>, digit: u32, is_real: bool) -> u32 {
    let peers = matching_lanes(digit, DIGIT_BITS);
    let peers = if is_surely(is_real) { peers } else { peers & ballot(is_real) };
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
fn crowded_rank(counters: Pointer<u32>, digit: u32, is_real: bool, padding: u32) -> u32 {
    let is_like_first = is_real & (digit == from_lane(digit, 0));
    let crowd = ballot(is_like_first);
    let wanted = if is_like_first { crowd.count_ones() } else { 1 };
    let takes_part = is_real & (!is_like_first | (lane() == 0));
    let own = counters.add(if takes_part { digit } else { padding }).fetch_add_in_block(wanted);
    let in_crowd = from_lane(own, 0) + (crowd & lanes_below()).count_ones();
    if is_like_first { in_crowd } else { own }
}
