//! Counts up to 1,024 bins with AVX-512, in less time than a store for each item would take.
//!
//! Numbers are sieved by their high bits into groups of 64 bins. Each then becomes a word with one bit set, and
//! carry-save adders count the bits in each place. Those steps follow an idea of Harold Aptroot's.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::iter::zip;
use std::mem::transmute;
use std::slice;

use fearless_simd::Avx512;

use super::bytes::count_singly;
use crate::cpu::prefetch;
use crate::cpu::room::Slots;
use crate::cpu::simd::{Level, Simd, level};

const VECTOR: usize = 64;
/// Each sieve makes so many groups.
const WAYS: usize = 4;
/// The bytes that are sieved together.
const ROUND: usize = 4096;
/// Room for those, for a batch more, and for whole vectors at their end. It puts the groups in different sets of the
/// cache.
type Group = [u8; ROUND + super::BATCH + 3 * VECTOR];
/// Fewer bytes are faster one by one.
const MIN_SIEVED: usize = 320;
/// A byte can count the carries of so many vectors.
const MAX_SUMMED: usize = 31;

/// Gives a function a chunk's numbers, in batches.
type Batches<'a> = dyn FnMut(&mut dyn FnMut(&[u32])) + 'a;

#[derive(Clone, Copy)]
pub(super) struct Sieve {
    simd: Avx512,
    /// How many tables of 256 hold the bins.
    pages: usize,
}

impl Sieve {
    /// `None` if there are too many, or the processor cannot.
    pub(super) fn for_bins(bins: usize) -> Option<Self> {
        let (Level::Avx512(simd), pages @ ..=WAYS) = (level(), bins.div_ceil(256)) else { return None };
        Some(Self { simd, pages })
    }

    pub(super) fn entries(self) -> usize {
        self.pages * 256
    }

    /// Adds to the table, which has the [`entries`](Self::entries). No number is above theirs.
    pub(super) fn count(self, batches: &mut Batches<'_>, table: &mut [u64]) {
        let (mut groups, mut lens) = (Slots::<Group, WAYS>::new(), [0; WAYS]);
        let (groups, pages) = (groups.start(), table.as_chunks_mut().0);
        let mut drain = |lens: &mut [usize; WAYS], least: usize| {
            for (page, len) in lens.iter_mut().enumerate().filter(|(_, len)| **len >= least) {
                // SAFETY: the group has that many bytes.
                let bytes = unsafe { slice::from_raw_parts(groups.add(page).cast(), std::mem::take(len)) };
                self.count_bytes(bytes, &mut pages[page]);
            }
        };
        batches(&mut |numbers| {
            assert!(numbers.len() <= super::BATCH);
            // SAFETY: the processor has the instructions. Each group has less than a round, so it has room.
            self.simd.vectorize(
                #[inline(always)]
                || unsafe {
                    match self.pages {
                        1 => sieve_numbers::<1>(numbers, groups, &mut lens),
                        _ => sieve_numbers::<WAYS>(numbers, groups, &mut lens),
                    }
                },
            );
            // The groups after the last page take the numbers that are in no bin.
            for (page, len) in lens.iter_mut().enumerate() {
                *len = if page < self.pages { *len } else { 0 };
            }
            drain(&mut lens, ROUND - super::BATCH);
        });
        drain(&mut lens, 1);
    }

    pub(super) fn count_bytes(self, bytes: &[u8], counts: &mut [u64; 256]) {
        for round in bytes.chunks(ROUND) {
            if round.len() < MIN_SIEVED {
                return count_singly(round, counts);
            }
            // SAFETY: the processor has the instructions.
            self.simd.vectorize(
                #[inline(always)]
                || unsafe { count_round(round, counts) },
            );
        }
    }
}

/// Appends each of the `wanted` bytes to the group whose number, times `step`, is its key.
///
/// # Safety
/// The processor has AVX-512, and each group has room for a vector.
#[inline(always)]
unsafe fn sieve<const N: usize>(
    (bytes, keys, wanted): (__m512i, __m512i, u64),
    step: u8,
    groups: *mut Group,
    lens: &mut [usize; WAYS],
) {
    for (group, len) in lens.iter_mut().enumerate().take(N) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            let own = _mm512_mask_cmpeq_epi8_mask(wanted, keys, _mm512_set1_epi8((group as u8 * step) as i8));
            let end = groups.add(group).cast::<u8>().add(*len);
            _mm512_storeu_si512(end.cast(), _mm512_mask_compress_epi8(bytes, own, bytes));
            *len += own.count_ones() as usize;
        }
    }
}

/// Appends the low byte of each number to the group that its next byte names.
///
/// # Safety
/// The processor has AVX-512, and each group has room for them all and a vector more.
#[inline(always)]
unsafe fn sieve_numbers<const N: usize>(numbers: &[u32], groups: *mut Group, lens: &mut [usize; WAYS]) {
    let ((whole, rest), mut ends) = (numbers.as_chunks::<VECTOR>(), *lens);
    let mut padded = [u32::from(u16::MAX); VECTOR];
    if !rest.is_empty() {
        padded[..rest.len()].copy_from_slice(rest);
    }
    for index in 0..numbers.len().div_ceil(VECTOR) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            // The order does not matter, so each half of a word takes a number, and then each byte.
            let [a, b, c, d] = transmute::<[u32; VECTOR], [__m512i; 4]>(*whole.get(index).unwrap_or(&padded));
            let (a, b) = (_mm512_packus_epi32(a, b), _mm512_packus_epi32(c, d));
            let low = _mm512_set1_epi16(0xff);
            let bytes = _mm512_ternarylogic_epi32::<0xca>(low, a, _mm512_slli_epi16::<8>(b));
            let keys = _mm512_ternarylogic_epi32::<0xca>(low, _mm512_srli_epi16::<8>(a), b);
            sieve::<N>((bytes, keys, u64::MAX), 1, groups, &mut ends);
        }
    }
    *lens = ends;
}

/// # Safety
/// The processor has AVX-512, and there are at most a [`ROUND`] of bytes.
#[inline(always)]
unsafe fn count_round(bytes: &[u8], counts: &mut [u64; 256]) {
    let (mut groups, mut lens) = (Slots::<Group, WAYS>::new(), [0; WAYS]);
    let (groups, (whole, rest)) = (groups.start(), bytes.as_chunks::<VECTOR>());
    // SAFETY: a group has room for a round and two vectors, and is padded before it is read.
    unsafe {
        let high = _mm512_set1_epi8(0xc0u8 as i8);
        for vector in whole {
            prefetch(vector.as_ptr().wrapping_add(ROUND), VECTOR);
            let vector = _mm512_loadu_si512(vector.as_ptr().cast());
            sieve::<WAYS>((vector, _mm512_and_si512(vector, high), u64::MAX), 64, groups, &mut lens);
        }
        let wanted = (1 << rest.len()) - 1;
        let vector = _mm512_maskz_loadu_epi8(wanted, rest.as_ptr().cast());
        sieve::<WAYS>((vector, _mm512_and_si512(vector, high), wanted), 64, groups, &mut lens);
        for (group, len) in lens.into_iter().enumerate() {
            groups.add(group).cast::<u8>().add(len).write_bytes(0, 2 * VECTOR);
        }
        for (group, (counts, len)) in zip(counts.as_chunks_mut().0, lens).enumerate() {
            let vectors = len.div_ceil(VECTOR);
            for first in (0..vectors).step_by(MAX_SUMMED) {
                let start = groups.add(group).cast::<u8>().add(first * VECTOR);
                count_low_bits(start, MAX_SUMMED.min(vectors - first), counts);
            }
            counts[0] -= (vectors * VECTOR - len) as u64;
        }
    }
}

/// Counts the bytes of so many vectors by their lowest six bits.
///
/// # Safety
/// The processor has AVX-512. There are at most [`MAX_SUMMED`] vectors, and a word of any bytes after them.
#[inline(always)]
unsafe fn count_low_bits(bytes: *const u8, vectors: usize, counts: &mut [u64; 64]) {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        let [mut ones, mut twos, mut fours, mut eights] = [_mm512_setzero_si512(); 4];
        for vector in 0..vectors {
            // A rotation looks only at the lowest bits of each word, so a load at each offset covers all the bytes.
            let mut bits = [_mm512_set1_epi64(1); 8];
            for (offset, bits) in bits.iter_mut().enumerate() {
                *bits =
                    _mm512_rolv_epi64(*bits, _mm512_loadu_si512(bytes.add(vector * VECTOR + offset).cast()));
            }
            let [a, b, c, d, e, f, g, h] = bits;
            let [a, b] = [carry(&mut ones, a, b), carry(&mut ones, c, d)];
            let [c, d] = [carry(&mut ones, e, f), carry(&mut ones, g, h)];
            let [a, b] = [carry(&mut twos, a, b), carry(&mut twos, c, d)];
            eights = _mm512_add_epi8(eights, by_place(carry(&mut fours, a, b)));
        }
        let mut rest = by_place(fours);
        for digit in [twos, ones] {
            rest = _mm512_add_epi8(_mm512_add_epi8(rest, rest), by_place(digit));
        }
        let [eights, rest] = transmute::<[__m512i; 2], [[u8; 64]; 2]>([eights, rest]);
        let found: [u16; 64] = from_fn(|place| 8 * u16::from(eights[place]) + u16::from(rest[place]));
        zip(counts, found).for_each(|(count, more)| *count += u64::from(more));
    }
}

/// Adds `a` and `b` to `sum` bit by bit, and gives the carries.
///
/// # Safety
/// The processor has AVX-512.
#[inline(always)]
unsafe fn carry(sum: &mut __m512i, a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        let carries = _mm512_ternarylogic_epi64::<0xe8>(*sum, a, b);
        *sum = _mm512_ternarylogic_epi64::<0x96>(*sum, a, b);
        carries
    }
}

/// A byte for each place in a word, which says how many of the eight words have that bit.
///
/// # Safety
/// The processor has AVX-512.
#[inline(always)]
unsafe fn by_place(words: __m512i) -> __m512i {
    const TRANSPOSED: [u8; 64] = {
        let (mut order, mut index) = ([0; 64], 0);
        while index < 64 {
            (order[index], index) = ((index % 8 * 8 + index / 8) as u8, index + 1);
        }
        order
    };
    // SAFETY: the caller's promise is passed on.
    unsafe {
        let bytes = _mm512_permutexvar_epi8(transmute::<[u8; 64], __m512i>(TRANSPOSED), words);
        let each_bit = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
        _mm512_popcnt_epi8(_mm512_gf2p8affine_epi64_epi8::<0>(each_bit, bytes))
    }
}
