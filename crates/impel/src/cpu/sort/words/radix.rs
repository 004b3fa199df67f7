//! A radix sort in the cache, which spends its passes on the highest bits that vary.

use std::mem::MaybeUninit;

use fearless_simd::Simd;

use super::{Word, bounds};
use crate::cpu::counts::{counts_to_starts, zeroed};

/// The widest digit of a pass.
const MAX_DIGIT_BITS: u32 = 11;
/// With this many more bits than it takes to number the words, few are left tied.
const SURPLUS_BITS: u32 = 5;
/// Words are skewed if a sample of so many has so many tied pairs.
const SAMPLE: usize = 8;
const MIN_TIED_PAIRS: usize = 3;

/// Whether a sample has several distinct words that both digits would not tell apart.
#[inline(always)]
pub(super) fn would_leave_ties<W: Word>(words: &[W]) -> bool {
    let sample: [u64; SAMPLE] = std::array::from_fn(|number| words[words.len() / SAMPLE * number].into());
    let (least, most) = bounds(&sample);
    let (near, mut ties) = ((most - least) >> sorted_bits(words.len()), 0);
    for (later, word) in sample.iter().enumerate() {
        ties +=
            sample[..later].iter().filter(|earlier| (1..=near).contains(&earlier.abs_diff(*word))).count();
    }
    ties >= MIN_TIED_PAIRS
}

/// The bits that the two digits have between them, at most.
#[inline(always)]
fn sorted_bits(len: usize) -> u32 {
    (len.ilog2() + SURPLUS_BITS).min(2 * MAX_DIGIT_BITS)
}

/// Sorts by two digits, the lower first, and then each run that they leave tied.
#[inline(never)]
pub(super) fn sort<S: Simd, W: Word>(simd: S, words: &mut [W], spare: &mut [MaybeUninit<W>]) {
    simd.vectorize(
        #[inline(always)]
        || sort_by_digits(simd, words, spare),
    );
}

#[inline(always)]
fn sort_by_digits<S: Simd, W: Word>(simd: S, words: &mut [W], spare: &mut [MaybeUninit<W>]) {
    let (least, most) = bounds(words);
    let Some(top) = (most - least).checked_ilog2().map(|bit| bit + 1) else { return };
    let width = top.min(sorted_bits(words.len())).div_ceil(2);
    let (low, mask) = (top.saturating_sub(2 * width), (1 << width) - 1);
    let digits = |word: W| ((word.into() - least) >> low) as usize;

    let mut room = [[MaybeUninit::uninit(); 1 << MAX_DIGIT_BITS]; 2];
    let mut slots = room.each_mut().map(|room| zeroed::<u32>(&mut room[..=mask]));
    let digit = |word, pass: usize| digits(word) >> (pass as u32 * width) & mask;
    // SAFETY: each digit has a slot.
    in_fours(words, |word| unsafe {
        (0..2).for_each(|pass| *slots[pass].get_unchecked_mut(digit(word, pass)) += 1)
    });
    for slots in &mut slots {
        counts_to_starts(slots);
    }
    let dealt = &mut spare[..words.len()];
    // SAFETY: each digit has a slot, and the counts give each word a place of its own.
    unsafe {
        let mut take = |word, pass: usize| {
            let slot = slots[pass].get_unchecked_mut(digit(word, pass));
            std::mem::replace(slot, *slot + 1) as usize
        };
        in_fours(words, |word| _ = dealt.get_unchecked_mut(take(word, 0)).write(word));
        in_fours(dealt.assume_init_ref(), |word| *words.get_unchecked_mut(take(word, 1)) = word);
    }

    // Only a run that is out of order needs more work.
    let mut next = 0;
    while let Some(descent) = words[next..].windows(2).position(|pair| pair[0] > pair[1]) {
        let (at, tied) = (next + descent, digits(words[next + descent]));
        let start = at - words[..at].iter().rev().take_while(|&&word| digits(word) == tied).count();
        next = at + words[at..].iter().take_while(|&&word| digits(word) == tied).count();
        super::sort(simd.level(), &mut words[start..next], spare);
    }
}

/// Visits each word, with one turn of the loop for four.
#[inline(always)]
fn in_fours<W: Word>(words: &[W], mut visit: impl FnMut(W)) {
    let (fours, rest) = words.as_chunks::<4>();
    fours.iter().for_each(|&four| four.into_iter().for_each(&mut visit));
    rest.iter().copied().for_each(visit);
}
