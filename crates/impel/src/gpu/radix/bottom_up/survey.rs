//! Judges from a sample whether the keys would be sorted sooner from the top.
//!
//! That needs about as many top bits as it takes to number the records. A digit in which two keys agree `c` times as
//! often as by chance is worth `log2(c)` bits less than its width, and further rounds must make up for them.

use impel_macros::kernel;

use crate::Element;
use crate::gpu::bits::bit_length;
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS, Sorter};

/// On evenly spread keys, a sort from the top takes about as long as this many sweeps.
pub(in crate::gpu::radix) const SWEEPS_WORTH: u32 = 4;
/// Lost bits that cost nothing, and cover the sample's noise.
const FREE_BITS: f32 = 0.8;

/// The terms on which the sort from the top gets the keys.
#[derive(Clone, Copy, Default, Element)]
pub(in crate::gpu::radix) struct Contest {
    pub(in crate::gpu::radix) is_held: bool,
    /// The fewest digits that must vary.
    pub(in crate::gpu::radix) min_digits: u32,
    /// How many lost bits cost as much as one sweep.
    pub(in crate::gpu::radix) bits_per_sweep: f32,
}

/// Every block gives the same answer.
#[kernel]
pub(super) fn is_even_enough(sorter: Sorter, contest: Contest) -> bool {
    let (len, samples) = (sorter.lists.len, threads() as u64);
    // Evenly spaced samples would fall in step with keys that repeat.
    let scrambled = thread().wrapping_mul(0x9e37_79b9);
    let offset = ((scrambled ^ scrambled >> 15).wrapping_mul(0x85eb_ca6b) as u64 * (len / samples)) >> 32;
    let key = sorter.key(sorter.home.skip(len * thread() as u64 / samples + offset).read());
    let varying = block_union(key ^ sorter.key(sorter.home.read()));
    let mut top = bit_length(varying);
    let digits = top.saturating_sub(varying.trailing_zeros()).div_ceil(DIGIT_BITS);

    let (mut wanted_bits, mut lost_bits) = (len.ilog2() as f32, 0.0);
    while digits >= contest.min_digits && top > 0 && wanted_bits > 0.0 {
        top = top.saturating_sub(DIGIT_BITS);
        if (varying >> top) as u32 & (DIGITS - 1) != 0 {
            let lost = crowding(sorter, (key >> top) as u32 & (DIGITS - 1)).log2();
            (wanted_bits, lost_bits) = (wanted_bits - (DIGIT_BITS as f32 - lost), lost_bits + lost);
        }
    }
    let affordable = FREE_BITS + digits.saturating_sub(SWEEPS_WORTH) as f32 * contest.bits_per_sweep;
    digits >= contest.min_digits && lost_bits < affordable
}

/// How many times as often as by chance two threads have the same `value` of a digit.
#[kernel]
fn crowding(sorter: Sorter, value: u32) -> f32 {
    if thread() < DIGITS {
        sorter.counters.add(thread()).write(0);
    }
    barrier();
    let pairs = block_sum(sorter.counters.add(value).fetch_add_in_block(1)).1;
    (pairs as f32 / (threads() * (threads() - 1) / 2 / DIGITS) as f32).max(1.0)
}
