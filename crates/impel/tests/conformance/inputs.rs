//! Seeded data, and operators that show any mistake in the order of their operands.

use impel::prelude::*;

/// Around the sizes that warps, blocks, tiles and the CPU's chunks can have.
pub const LENGTHS: [usize; 20] =
    [0, 1, 2, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1023, 2049, 4095, 4096, 8191, 8192, 8193, 33_001];

/// Several tiles under any tuning, the last of them partial.
pub const SEVERAL_TILES: usize = 40_003;

/// Bits that look random, and depend on `seed` alone.
pub fn scramble(seed: usize) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mix(mix(mix(seed as u64 + 1))) >> 8
}

/// An input of each of the [`LENGTHS`].
pub fn of_each_length<T>(item: fn(usize) -> T) -> Vec<Vec<T>> {
    LENGTHS.iter().map(|&len| items(len, item)).collect()
}

/// Inputs of different lengths share few items, so that one call's leftovers cannot pass for the next's result.
pub fn items<T>(len: usize, item: fn(usize) -> T) -> Vec<T> {
    (len..2 * len).map(item).collect()
}

pub fn word(seed: usize) -> u32 {
    scramble(seed) as u32
}

/// Of either sign and many magnitudes, so that sums depend on their grouping.
pub fn float(seed: usize) -> f32 {
    let bits = word(seed);
    f32::from_bits(bits & 0x807f_ffff | (115 + (bits >> 23) % 24) << 23)
}

/// The function `x * .0 + .1`.
pub type Affine = (u32, u32);

/// Its factor is odd, so that no product of them forgets an operand.
pub fn affine(seed: usize) -> Affine {
    (word(2 * seed) | 1, word(2 * seed + 1))
}

/// Associative, and not commutative.
#[device]
pub fn compose(first: Affine, second: Affine) -> Affine {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}

/// Joins two intervals that meet.
#[device]
pub fn join(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    assert!(a.1 == b.0, "the operands are not neighbours");
    (a.0, b.1)
}
