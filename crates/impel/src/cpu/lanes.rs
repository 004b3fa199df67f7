//! Ways to reorder the lanes of a vector.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

/// For each byte of a vector, the byte that it comes from.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Shuffle([u8; 64]);

impl Shuffle {
    const NONE: Self = Self([0; 64]);

    const fn take(&mut self, to: usize, from: usize, lane_bytes: usize) {
        let mut byte = 0;
        while byte < lane_bytes {
            self.0[to * lane_bytes + byte] = (from * lane_bytes + byte) as u8;
            byte += 1;
        }
    }

    #[inline(always)]
    pub(super) fn apply<S: Simd, V: SimdBase<S>>(&self, vector: V) -> V {
        let simd = vector.token();
        let indices = V::ByteVector::from_slice(simd, &self.0[..V::ByteVector::LEN]);
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let (32, Some(avx2)) = (V::ByteVector::LEN, simd.level().as_avx2()) {
            let widen = |bytes: V::ByteVector| fearless_simd::u8x32::from_slice(avx2, bytes.as_slice());
            let shuffled = shuffle_words(avx2, widen(vector.to_bytes()), widen(indices));
            return V::from_bytes(V::ByteVector::from_slice(simd, shuffled.as_slice()));
        }
        vector.swizzle_dyn(indices)
    }
}

// AVX2 takes six instructions to shuffle bytes across a vector, and two for whole words.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
fearless_simd::kernel!(
    #[inline(always)]
    fn shuffle_words(
        avx2: Avx2,
        bytes: fearless_simd::u8x32<fearless_simd::Avx2>,
        indices: fearless_simd::u8x32<fearless_simd::Avx2>,
    ) -> fearless_simd::u8x32<fearless_simd::Avx2> {
        #[cfg(target_arch = "x86")]
        use std::arch::x86::{_mm256_permutevar8x32_epi32, _mm256_srli_epi32};
        #[cfg(target_arch = "x86_64")]
        use std::arch::x86_64::{_mm256_permutevar8x32_epi32, _mm256_srli_epi32};
        _mm256_permutevar8x32_epi32(bytes.into(), _mm256_srli_epi32::<2>(indices.into())).simd_into(avx2)
    }
);

/// The shuffles of vectors of type `V`.
pub(super) struct Shuffles<S, V>(PhantomData<(S, V)>);

impl<S: Simd, V: SimdBase<S>> Shuffles<S, V> {
    /// Entry `n` swaps each lane with the one whose number differs in the bits of `n`.
    pub(super) const SWAPS: &'static [Shuffle; 16] = &{
        let (mut swaps, mut entry) = ([Shuffle::NONE; 16], 0);
        while V::LEN <= 16 && entry < V::LEN * V::LEN {
            let (bits, lane) = (entry / V::LEN, entry % V::LEN);
            swaps[bits].take(lane, lane ^ bits, size_of::<V::Element>());
            entry += 1;
        }
        swaps
    };

    /// Entry `n` moves each lane up by `n`, and the highest round to the front.
    pub(super) const ROTATIONS: &'static [Shuffle; 16] = &{
        let (mut rotations, mut entry) = ([Shuffle::NONE; 16], 0);
        while V::LEN <= 16 && entry < V::LEN * V::LEN {
            let (steps, lane) = (entry / V::LEN, entry % V::LEN);
            rotations[steps].take((lane + steps) % V::LEN, lane, size_of::<V::Element>());
            entry += 1;
        }
        rotations
    };

    /// For up to eight lanes, entry `n` moves those whose bits are set in `n` to the front.
    const PARTINGS: &'static [Shuffle; 256] = &{
        let (mut partings, mut bits) = ([Shuffle::NONE; 256], 0usize);
        while V::LEN <= 8 && bits < 1 << V::LEN {
            let (mut next, mut lane) = ([bits.count_ones() as usize, 0], 0);
            while lane < V::LEN {
                partings[bits].take(next[bits >> lane & 1], lane, size_of::<V::Element>());
                next[bits >> lane & 1] += 1;
                lane += 1;
            }
            bits += 1;
        }
        partings
    };
}

/// The chosen lanes in their order, and then the others.
#[inline(always)]
pub(super) fn parted<S: Simd, V: SimdBase<S>>(vector: V, chosen: V::Mask) -> V {
    if const { V::LEN <= 8 } {
        Shuffles::<S, V>::PARTINGS[chosen.to_bitmask() as u8 as usize].apply(vector)
    } else {
        vector.compress_merge(chosen, vector.compress(!chosen).reverse())
    }
}

/// The lanes whose bits are set, in their order, and then any.
#[inline(always)]
pub(super) fn packed<S: Simd, V: SimdBase<S>>(vector: V, bits: u64) -> V {
    // AVX2 would make a mask of the bits, only to turn it back and look that up.
    if const { V::ByteVector::LEN == 32 && V::LEN <= 8 } {
        Shuffles::<S, V>::PARTINGS[bits as u8 as usize].apply(vector)
    } else {
        vector.compress_merge(V::Mask::from_bitmask(vector.token(), bits), vector)
    }
}
