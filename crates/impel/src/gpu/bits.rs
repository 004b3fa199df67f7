//! Keys and flags as the bits of a number.

use impel_macros::kernel;

use super::intrinsics::count_words;

/// A key, or some of its bits. When traced it has 32, 64 or 128 bits, so no literal can be one.
pub(super) type Bits = u64;

/// How many bits there are up to the highest that is set.
#[kernel]
pub(super) fn bit_length(bits: Bits) -> u32 {
    32 * count_words(bits) - bits.leading_zeros()
}

/// Whether the bit at a constant `index` is set. A mask takes one instruction, and a shift would take two.
#[kernel]
pub(super) fn bit(bits: u64, index: u32) -> bool {
    bits & 1 << index != 0
}
