//! Finds the even bins of 32-bit integers.
//!
//! That takes the high half of each product. The compiler would widen the numbers for it and narrow them again, but in
//! alternate lanes they are wide already.

use std::iter::zip;
use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::{u32x16, u64x8};

use crate::cpu::simd::{dispatch, level};

const LANES: usize = 16;

/// A number that is up to `span` after `first` is in bin `(offset * fraction) >> 32`. Any other is `outside`.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) first: u32,
    pub(crate) span: u32,
    pub(crate) fraction: u32,
    pub(crate) outside: u32,
}

impl Scale {
    /// Writes the bins of the numbers that fill whole vectors, and counts those.
    pub(crate) fn locate(self, numbers: &[u32], bins: &mut [MaybeUninit<u32>]) -> usize {
        let (numbers, bins) = (numbers.as_chunks::<LANES>().0, bins.as_chunks_mut::<LANES>().0);
        dispatch!(level(), simd => {
            let Self { first, span, fraction, outside } = self;
            let (fraction, outside) = (u64::from(fraction), u32x16::splat(simd, outside));
            for (numbers, bins) in zip(numbers, &mut *bins) {
                let offsets = u32x16::load_array(simd, *numbers) - first;
                let (pairs, low): (u64x8<_>, _) = (offsets.bitcast(), u64::from(u32::MAX));
                let found: u32x16<_> = (((pairs & low) * fraction) >> 32 | ((pairs >> 32) * fraction) & !low).bitcast();
                *bins = offsets.simd_le(span).select(found, outside).to_array().map(MaybeUninit::new);
            }
        });
        LANES * numbers.len().min(bins.len())
    }
}
