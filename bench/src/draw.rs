//! The generator behind all the data, here and in `../cpu/`. `../peers/draw.h` is its twin.

use impel::prelude::*;

/// Item `index` of a stream of SplitMix64 values, reduced by `modulus` unless that is zero.
#[device]
pub fn draw(index: u64, seed: u64, modulus: u64) -> u64 {
    let mut bits = ((seed << 40) + index).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^= bits >> 31;
    if modulus == 0 { bits } else { bits % modulus }
}
