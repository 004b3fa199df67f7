//! Vector loops over a `bool` for each item. They know an item only by its size, and so are compiled once.

use std::mem::MaybeUninit;
use std::slice;

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use super::lanes::packed;
use super::reinterpret::reinterpret;
use super::simd::{Level, dispatch, level};

/// The flags that make one word of bits.
const WORD: usize = 64;
/// So many words are judged together, so that the choice of a way for each is seldom a surprise.
const GROUP: usize = 4;
/// So few items of a word are faster one by one.
const FEW: usize = 4;
/// Where vectors are slow to pack, so are this many.
const MORE: usize = 8;

/// Whether [`pack`] moves items of this type by the vector.
pub(super) const fn is_packed_by_vector<T>() -> bool {
    matches!(size_of::<T>(), 1 | 2 | 4 | 8) && cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
}

/// Copies the items whose flags are set to `out`, side by side, and counts them. The slots after those are spoilt.
///
/// # Safety
/// `items` and `out` have a slot for each flag, and are the same or do not overlap.
#[inline(always)]
pub(crate) unsafe fn pack<T>(items: *mut T, flags: &[bool], out: *mut T) -> usize {
    let (items, out) = (items.cast::<MaybeUninit<T>>(), out.cast::<MaybeUninit<T>>());
    let (mut done, mut count) = (0, 0);
    // SAFETY: no more items are kept than have been read.
    unsafe {
        if const { is_packed_by_vector::<T>() } && flags.len() >= WORD {
            done = flags.len() / WORD * WORD;
            count = pack_words(level(), size_of::<T>(), items.cast(), flags.as_chunks().0, out.cast());
        }
        for (index, &flag) in flags.iter().enumerate().skip(done) {
            out.add(count).write(items.add(index).read());
            count += usize::from(flag);
        }
    }
    count
}

/// # Safety
/// As for [`pack`], with items of `size` bytes, which is that of an integer.
unsafe fn pack_words(
    level: Level,
    size: usize,
    items: *mut u8,
    flags: &[[bool; WORD]],
    out: *mut u8,
) -> usize {
    /// # Safety
    /// The same.
    #[inline(always)]
    unsafe fn by_size<S: Simd>(
        simd: S,
        size: usize,
        items: *mut u8,
        flags: &[[bool; WORD]],
        out: *mut u8,
    ) -> usize {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match size {
                1 => pack_as::<S, S::u8s>(simd, items.cast(), flags, out.cast()),
                2 => pack_as::<S, S::u16s>(simd, items.cast(), flags, out.cast()),
                4 => pack_as::<S, S::u32s>(simd, items.cast(), flags, out.cast()),
                _ => pack_as::<S, S::u64s>(simd, items.cast(), flags, out.cast()),
            }
        }
    }

    reinterpret(items);
    // SAFETY: the caller's promise is passed on, and the items are now integers.
    let count = dispatch!(level, simd => unsafe { by_size(simd, size, items, flags, out) });
    reinterpret(items);
    reinterpret(out);
    count
}

/// # Safety
/// As for [`pack`], but the items need not be aligned.
#[inline(always)]
unsafe fn pack_as<S: Simd, V: SimdBase<S>>(
    simd: S,
    items: *const V::Element,
    flags: &[[bool; WORD]],
    out: *mut V::Element,
) -> usize {
    let (mut count, [below_for_few, below_for_more]) = (0, const { sparse_limits::<S, V>() });
    for (group, flags) in flags.chunks(GROUP).enumerate() {
        let (mut words, mut set) = ([0; GROUP], 0);
        for (bits, flags) in words.iter_mut().zip(flags) {
            *bits = bits_of(simd, flags);
            set += bits.count_ones() as usize;
        }
        for (word, &bits) in words.iter().enumerate().take(if set > 0 { flags.len() } else { 0 }) {
            // SAFETY: no more items are kept than have been read, so `out` has room for a whole word's.
            unsafe {
                let (items, out) = (items.add((group * GROUP + word) * WORD), out.add(count));
                let own = bits.count_ones() as usize;
                if set < below_for_few && own <= FEW {
                    pack_few::<_, FEW>(items, bits, out);
                } else if set < below_for_more && own <= MORE {
                    pack_few::<_, MORE>(items, bits, out);
                } else {
                    pack_word::<S, V>(simd, items, bits, out);
                }
            }
            count += bits.count_ones() as usize;
        }
    }
    count
}

/// With fewer flags set than these, a group's words are expected to have a [`FEW`] each, and [`MORE`].
const fn sparse_limits<S: Simd, V: SimdBase<S>>() -> [usize; 2] {
    // Of the narrow vectors, only those of eight lanes are quick to pack.
    let is_slow = size_of::<V>() < 64 && V::LEN != 8;
    match (V::LEN < WORD / 2, is_slow) {
        (true, true) => [5, 21],
        (false, true) => [0, 21],
        (true, false) => [9, 0],
        (false, false) => [0, 0],
    }
}

/// # Safety
/// As for [`pack_as`], with a word's items. At most `N` of its bits are set.
#[inline(always)]
unsafe fn pack_few<W, const N: usize>(items: *const W, mut bits: u64, out: *mut W) {
    for slot in 0..N {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            out.add(slot).write_unaligned(items.add(bits.trailing_zeros() as usize % WORD).read_unaligned())
        };
        bits &= bits.wrapping_sub(1);
    }
}

/// # Safety
/// As for [`pack_as`], with a word's items.
#[inline(always)]
unsafe fn pack_word<S: Simd, V: SimdBase<S>>(
    simd: S,
    items: *const V::Element,
    bits: u64,
    mut out: *mut V::Element,
) {
    for first in (0..WORD / V::LEN).map(|vector| vector * V::LEN) {
        let bits = bits >> first & u64::MAX >> (WORD - V::LEN);
        // SAFETY: no more items are kept than have been read, so `out` has room for a whole vector.
        unsafe {
            let vector = V::load_array(simd, items.add(first).cast::<V::Array>().read_unaligned());
            out.cast::<V::Array>().write_unaligned(packed(vector, bits).to_array());
            out = out.add(bits.count_ones() as usize);
        }
    }
}

#[inline(always)]
fn bits_of<S: Simd>(simd: S, flags: &[bool; WORD]) -> u64 {
    // SAFETY: a `bool` is a byte.
    let bytes = unsafe { slice::from_raw_parts(flags.as_ptr().cast::<u8>(), WORD) };
    u8x64::from_slice(simd, bytes).simd_eq(1).to_bitmask()
}

/// The index of the first flag that is set.
pub(crate) fn first_set(flags: &[bool]) -> Option<usize> {
    first_set_at(level(), flags)
}

fn first_set_at(level: Level, flags: &[bool]) -> Option<usize> {
    let (words, rest) = flags.as_chunks::<WORD>();
    dispatch!(level, simd => {
        for (word, flags) in words.iter().enumerate() {
            if let bits @ 1.. = bits_of(simd, flags) {
                return Some(word * WORD + bits.trailing_zeros() as usize);
            }
        }
        Some(words.len() * WORD + rest.iter().position(|&flag| flag)?)
    })
}

/// Writes a bit for each flag, 64 to a word, with the number of those that are set before that word. Counts them all.
pub(crate) fn gather_bits(flags: &[bool], words: &mut [MaybeUninit<(u64, usize)>]) -> usize {
    let ((whole, rest), mut last, mut count) = (flags.as_chunks::<WORD>(), [false; WORD], 0);
    last[..rest.len()].copy_from_slice(rest);
    dispatch!(level(), simd => for (index, word) in words.iter_mut().enumerate() {
        let bits = bits_of(simd, whole.get(index).unwrap_or(&last));
        word.write((bits, count));
        count += bits.count_ones() as usize;
    });
    count
}

/// Makes a flag of each of the bits of `words` from number `first` on. Bits past their end are clear.
pub(crate) fn spread(words: &[u32], first: usize, flags: &mut [MaybeUninit<bool>]) {
    spread_at(level(), words, first, flags);
}

fn spread_at(level: Level, words: &[u32], first: usize, flags: &mut [MaybeUninit<bool>]) {
    let word = |index: usize| u128::from(words.get(first / 32 + index).copied().unwrap_or(0));
    dispatch!(level, simd => for (index, flags) in flags.chunks_mut(WORD).enumerate() {
        let bits = (word(2 * index) | word(2 * index + 1) << 32 | word(2 * index + 2) << 64) >> (first % 32);
        let bytes = mask8x64::from_bitmask(simd, bits as u64).select(u8x64::splat(simd, 1), u8x64::splat(simd, 0));
        // SAFETY: each byte is 0 or 1.
        let all = unsafe { std::mem::transmute::<[u8; WORD], [MaybeUninit<bool>; WORD]>(bytes.to_array()) };
        match flags.first_chunk_mut() {
            Some(flags) => *flags = all,
            None => flags.copy_from_slice(&all[..flags.len()]),
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::levels;
    use crate::random::Philox;

    /// From none set to all set.
    fn patterns() -> impl Iterator<Item = Vec<bool>> {
        let flag = |index, share| Philox::new(7).block_at(index).0 % 100 < share;
        [0, 1, 3, 7, 50, 97, 100]
            .into_iter()
            .map(move |share| (0..5 * WORD as u64).map(|index| flag(index, share)).collect())
    }

    #[test]
    fn every_level_packs_items_of_each_size_where_they_are() {
        for ((name, level), size) in levels().flat_map(|level| [1, 2, 4, 8].map(|size| (level, size))) {
            for flags in patterns() {
                let mut bytes = Vec::from_iter((0..=size * flags.len()).map(|index| (index % 251) as u8));
                let kept = bytes[1..].chunks(size).zip(&flags).filter(|&(_, &flag)| flag);
                let expected = Vec::from_iter(kept.flat_map(|(item, _)| item.to_vec()));
                let items = bytes[1..].as_mut_ptr();
                // SAFETY: there is an item for each flag.
                let count = unsafe { pack_words(level, size, items, flags.as_chunks().0, items) };
                assert_eq!(bytes[1..][..count * size], expected, "{name}, {size} bytes");
            }
        }
    }

    #[test]
    fn every_level_spreads_bits_and_finds_the_first() {
        for ((name, level), first) in
            levels().flat_map(|level| [0, 1, 31, 200, 319].map(|first| (level, first)))
        {
            for flags in patterns() {
                let word =
                    |flags: &[bool]| flags.iter().rev().fold(0, |word, &flag| 2 * word + u32::from(flag));
                let (words, expected) = (Vec::from_iter(flags.chunks(32).map(word)), &flags[first..]);
                let mut found = vec![MaybeUninit::new(false); expected.len()];
                spread_at(level, &words, first, &mut found);
                // SAFETY: they had values from the start.
                assert_eq!(unsafe { found.assume_init_ref() }, expected, "{name}");
                assert_eq!(first_set_at(level, expected), expected.iter().position(|&flag| flag), "{name}");
            }
        }
    }
}
