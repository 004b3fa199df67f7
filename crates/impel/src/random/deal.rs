//! The order of a shuffle, which each back end follows.
//!
//! It is Rao and Sandelius's: send each item to a random bucket, and then permute each bucket. A bucket fits the
//! cache, so no pass reaches memory at random.
//!
//! Items are dealt a tile at a time. A tile only draws how many of its items go to each bucket. It is then permuted,
//! and cut into runs of those lengths. That is as random as a draw for each item, and needs no ranking.
//!
//! A seed's order depends on the constants here, so none can be tuned to a device.

use super::{Permutation, Philox};
use crate::device;

/// Up to this many items are one bucket, and are not dealt.
pub(crate) const MAX_UNDEALT: usize = 1 << 20;
/// A byte chooses one.
pub(crate) const BUCKETS: u32 = 256;
pub(crate) const TILE_LEN: u32 = 1 << 14;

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
