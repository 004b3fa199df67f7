//! Orders a tile by one digit, in shared memory, and writes it out.

use impel_macros::kernel;

use super::share::Share;
use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::{lane, lanes_above, lanes_below, opaque, warp, warps};

/// With this many lanes on one digit, their atomics would queue for longer than it takes to merge them.
const CROWDED_LANES: u32 = 6;
/// The warps' counts that are read before any is replaced, so that the reads overlap.
const SETS_AT_ONCE: u32 = 8;

/// Puts the tile's records in `sorter.staged` in the order of their digits. On the way each digit's thread is
/// shown where that digit starts and how many have it, and can see by then what `once_counted` wrote. In a stable
/// order, padding counts as the last digit. A barrier must follow.
#[kernel]
pub(super) fn stage_by_digit(
    sorter: Sorter,
    share: Share,
    records: Registers<Item>,
    (shift, mask): (u32, u32),
    is_stable: bool,
    once_counted: impl FnOnce(),
    on_digit: impl FnOnce(u32, u32),
) {
    // Stable ranks need a set of counters for each warp.
    let counters = sorter.counters.add(if is_stable { warp() * DIGITS } else { 0 });
    if is_stable {
        for k in unrolled(DIGITS / warp_width()) {
            counters.add(k * warp_width() + lane()).write(0);
        }
        warp_barrier();
    } else {
        if thread() < DIGITS {
            counters.add(thread()).write(0);
        }
        barrier();
    }
    let digit = |k| sorter.digit(records[k], (shift, mask));
    let ranks = if is_stable {
        // These ranks come later. Until then, the first row of each step keeps the digits of them all.
        let mut packed = registers(share.rows, |_| 0);
        share.for_each_step(|first, rows| {
            for k in unrolled(rows) {
                let digit = if share.has(first + k) { digit(first + k) } else { mask };
                counters.add(digit).fetch_add_in_block(1);
                packed[first] |= digit << (k * DIGIT_BITS);
            }
        });
        packed
    } else if ballot(digit(0) == from_lane(digit(0), 0)).count_ones() >= CROWDED_LANES {
        registers(share.rows, |k| crowded_rank(counters, digit(k), share.has(k), sorter.padding_counter()))
    } else {
        let counter = |k| if share.has(k) { digit(k) } else { sorter.padding_counter() };
        registers(share.rows, |k| counters.add(counter(k)).fetch_add_in_block(1))
    };
    once_counted();
    barrier();

    let own = sorter.counters.add(thread());
    let read_sets =
        |first: u32| registers(SETS_AT_ONCE.min(warps()), |set| own.add((first + set) * DIGITS).read());
    let mut count = 0;
    if thread() < DIGITS && is_stable {
        for set in unrolled(warps()) {
            count += own.add(set * DIGITS).read();
        }
    } else if thread() < DIGITS {
        count = own.read();
    }
    let mut start = block_sum(count).0;
    if thread() < DIGITS {
        on_digit(start, count);
        if is_stable {
            for batch in unrolled(warps().div_ceil(SETS_AT_ONCE)) {
                let in_sets = read_sets(batch * SETS_AT_ONCE);
                for set in unrolled(in_sets.count()) {
                    own.add((batch * SETS_AT_ONCE + set) * DIGITS).write(start);
                    start += in_sets[set];
                }
            }
        } else {
            own.write(start);
        }
    }
    barrier();

    if is_stable {
        share.for_each_row(|k| {
            let digit = ranks[k / share.step * share.step] >> (k % share.step * DIGIT_BITS) & (DIGITS - 1);
            sorter.staged.add(take_in_order(counters.add(digit), digit)).write(records[k]);
        });
    } else {
        // Working the digits out again takes fewer registers than keeping them.
        let bits = (opaque(shift), mask);
        let slots = registers(share.rows, |k| counters.add(sorter.digit(records[k], bits)).read() + ranks[k]);
        share.for_each(|k| sorter.staged.add(slots[k]).write(records[k]));
    }
}

/// Gives the lanes that share a digit the next slots from its counter, in their own order.
#[kernel]
fn take_in_order(counter: Pointer<u32>, digit: u32) -> u32 {
    let peers = matching_lanes(digit, DIGIT_BITS);
    warp_barrier();
    let slot = counter.read() + (peers & lanes_below()).count_ones();
    warp_barrier();
    if peers & lanes_above() == 0 {
        counter.write(slot + 1);
    }
    slot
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

/// Writes the staged records in their order, so that those of one digit coalesce. Each goes as far beyond its slot as
/// `sorter.positions` says for its digit.
#[kernel]
pub(super) fn write_staged(sorter: Sorter, is_spare: bool, share: Share, digit: (u32, u32)) {
    let (to, len) = (sorter.table(is_spare, 0), share.len);
    let is_whole = is_surely(share.padding() == 0);
    share.for_each_step(|first, rows| {
        let slot = |k| thread() + (first + k) * threads();
        let records = registers(rows, |k| {
            sorter.staged.add(if is_whole { slot(k) } else { slot(k).min(len - 1) }).read()
        });
        let places = registers(rows, |k| {
            let distance = sorter.positions.add(sorter.digit(records[k], digit));
            if sorter.variant.is_narrow {
                to.add(distance.as_words().read().wrapping_add(slot(k)))
            } else {
                to.skip(distance.read().wrapping_add(slot(k) as u64))
            }
        });
        for k in unrolled(rows) {
            if is_whole || slot(k) < len {
                places[k].write(records[k]);
            }
        }
    });
}
