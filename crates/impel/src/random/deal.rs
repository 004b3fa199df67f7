//! The order of a shuffle, which each back end follows.
//!
//! A short one is Fisher and Yates's: each item in turn is swapped with itself or an earlier one.
//!
//! A long one is Rao and Sandelius's: send each item to a random bucket, and then permute each bucket. A bucket fits the
//! cache, so no pass reaches memory at random.
//!
//! Items are dealt a tile at a time. A tile only draws how many of its items go to each bucket. It is then permuted,
//! and cut into runs of those lengths. That is as random as a draw for each item, and needs no ranking.
//!
//! A seed's order depends on the constants here, so none can be tuned to a device.

use super::{Permutation, Philox};
use crate::device;

/// Up to this many items are swapped. A GPU takes 6 bytes of shared memory for each.
pub(crate) const MAX_SWAPPED: u32 = 10 << 10;
/// Up to this many items are one bucket, and are not dealt.
pub(crate) const MAX_UNDEALT: usize = 1 << 20;
/// A byte chooses one.
pub(crate) const BUCKETS: u32 = 256;
pub(crate) const TILE_LEN: u32 = 1 << 14;

/// The place, from 0 to `item`, that an item is swapped to. The draws are SplitMix64's, from a state that the seed hashes to.
#[device]
#[inline(always)]
pub(crate) fn swap_place(seed: u64, item: u32) -> u32 {
    let draw = mix(mix(seed).wrapping_add((item as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    ((draw >> 16).wrapping_mul((item as u64).wrapping_add(1)) >> 48) as u32
}

/// SplitMix64's last step is left out, as it changes only the low bits.
#[device]
#[inline(always)]
fn mix(state: u64) -> u64 {
    let spread = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (spread ^ spread >> 27).wrapping_mul(0x94d0_49bb_1331_11eb)
}

/// The buckets of a tile's draws from `16 * group` on, a byte each.
#[device]
#[inline]
pub(crate) fn draw_buckets(seed: u64, tile: u64, group: u32) -> [u32; 4] {
    let (a, b, c, d) = Philox::new(seed).stream(tile).block_at(group as u64);
    [a, b, c, d]
}

/// Gives the slot of each of a tile's items. Only the bucket that a slot leads to can show, so few rounds will do.
#[device]
#[inline]
pub(crate) fn tile_order(seed: u64, tile: u64, len: u32) -> Permutation {
    let order = Permutation::drawn(len as usize, Philox::new(seed).stream(tile));
    if len >= TILE_LEN / 2 { order.with_rounds(3) } else { order }
}

/// Gives the item for each of a bucket's places.
#[device]
#[inline]
pub(crate) fn bucket_order(seed: u64, bucket: u32, len: usize) -> Permutation {
    Permutation::drawn(len, Philox::new(seed).stream(!(bucket as u64)))
}
