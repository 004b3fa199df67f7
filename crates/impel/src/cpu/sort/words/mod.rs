//! Sorts unsigned integers on one core, in its cache. Every sort by a key ends here, so this is compiled only once.
//!
//! Vectors of eight lanes or more make a quicksort the fastest way, and the one that skewed words slow the least.
//! With narrower ones, a radix sort is, unless the words are so skewed that `std`'s is.

mod network;
mod partition;
mod quick;
mod radix;

use std::mem::MaybeUninit;

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::select::select_by;
use crate::cpu::simd::{Level, dispatch};

/// Fewer words than this do not pay for clearing and summing a radix sort's counts.
const MIN_RADIX_WORDS: usize = 192;
/// The most that a network of four lanes sorts.
const MAX_NETWORK_WORDS: usize = 4 * network::MAX_ROWS;
/// Unoptimised, vector code takes several times as long as the radix sort.
const MAX_QUICK_WORDS: usize = if cfg!(debug_assertions) { 1 << 11 } else { usize::MAX - 1 };

/// If only some words need be in their places, the ranks of those, which rise.
pub(super) type Ranks<'a> = Option<&'a [usize]>;

pub(crate) trait Word: SimdIntElement + Into<u64> + Send + Sync {
    const MAX: Self;

    fn truncated(bits: u64) -> Self;
}

macro_rules! words {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn truncated(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

words!(u8, u16, u32, u64);

/// Sorts `u32`s or `u64`s. `spare` has room for as many.
pub(super) fn sort<W: Word>(level: Level, words: &mut [W], spare: &mut [MaybeUninit<W>]) {
    dispatch!(level, simd => sort_with(simd, words, None, spare));
}

/// The same within a dispatch. For some ranks it needs no spare room.
#[inline(always)]
pub(super) fn sort_with<S: Simd, W: Word>(
    simd: S,
    words: &mut [W],
    ranks: Ranks<'_>,
    spare: &mut [MaybeUninit<W>],
) {
    if const { W::Native::<S>::LEN >= 8 } && words.len() <= MAX_QUICK_WORDS {
        quick::sort(simd, words, ranks);
    } else if let Some(ranks) = ranks {
        select_by(words, 0, ranks, W::cmp);
    } else if const { has_short_networks::<S, W>() }
        && words.len() >= MIN_RADIX_WORDS
        && let Some(word) = quick::prevailing(words)
    {
        // A radix sort is at its slowest on copies of one word, each of which waits for the same count.
        let middle = quick::single_out(simd, words, word);
        for side in [0..middle.start, middle.end..words.len()] {
            sort_by_narrow_vectors(simd, &mut words[side], spare);
        }
    } else {
        sort_by_narrow_vectors(simd, words, spare);
    }
}

#[inline(always)]
fn sort_by_narrow_vectors<S: Simd, W: Word>(simd: S, words: &mut [W], spare: &mut [MaybeUninit<W>]) {
    if const { has_short_networks::<S, W>() } && words.len() <= MAX_NETWORK_WORDS {
        network::sort(simd, words);
    } else if words.len() >= MIN_RADIX_WORDS && !radix::would_leave_ties(words) {
        radix::sort(simd, words, spare);
    } else {
        words.sort_unstable();
    }
}

/// Whether vectors have four lanes. That leaves out SSE2, which cannot shuffle by a table.
const fn has_short_networks<S: Simd, W: Word>() -> bool {
    W::Native::<S>::LEN == 4 && (S::u8s::LEN > 16 || cfg!(target_arch = "aarch64"))
}

/// The least of some words, and the greatest.
#[inline(always)]
pub(super) fn bounds<W: Word>(words: &[W]) -> (u64, u64) {
    let (mut least, mut most) = (words[0], words[0]);
    for &word in words {
        (least, most) = (least.min(word), most.max(word));
    }
    (least.into(), most.into())
}
