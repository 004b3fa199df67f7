//! A quicksort that partitions a vector at a time, down to what a [network](super::network) can sort.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::network::{self, MAX_ROWS};
use super::partition::partition;
use super::{Ranks, Word, bounds};

/// What is known of words that are still to be sorted.
#[derive(Clone, Copy)]
struct Outlook<'a> {
    /// The rank of the first.
    start: usize,
    ranks: Ranks<'a>,
    least: u64,
    most: u64,
    /// Whether they seem evenly spread, so that a pivot can be worked out and need not be sampled.
    is_even: bool,
    /// How many more partitions they may take. Only an adversary's input runs out.
    patience: u32,
}

impl Outlook<'_> {
    /// For those of the words that are at these offsets, and within these bounds.
    #[inline(always)]
    fn narrowed(self, offsets: Range<usize>, least: u64, most: u64) -> Self {
        let ranks = self.ranks.map(|ranks| {
            let before = |offset| ranks.partition_point(|&rank| rank < self.start + offset);
            &ranks[before(offsets.start)..before(offsets.end)]
        });
        Self { start: self.start + offsets.start, ranks, least, most, ..self }
    }
}

#[inline(always)]
pub(super) fn sort<S: Simd, W: Word>(simd: S, words: &mut [W], ranks: Ranks<'_>) {
    if words.len() <= MAX_ROWS * W::Native::<S>::LEN {
        return network::sort(simd, words);
    }
    let ((least, most), patience) = (bounds(words), 3 * words.len().ilog2());
    sort_part(simd, words, Outlook { start: 0, ranks, least, most, is_even: true, patience });
}

fn sort_part<S: Simd, W: Word>(simd: S, mut words: &mut [W], mut outlook: Outlook<'_>) {
    let capacity = MAX_ROWS * W::Native::<S>::LEN;
    simd.vectorize(
        #[inline(always)]
        move || {
            while outlook.least < outlook.most && outlook.ranks.is_none_or(|ranks| !ranks.is_empty()) {
                let (Outlook { least, most, is_even, patience, .. }, len) = (outlook, words.len());
                if len <= capacity {
                    return network::sort(simd, words);
                } else if patience == 0 {
                    return words.sort_unstable();
                }
                outlook.patience -= 1;
                // The words in the middle are in their places. Those before are at most the one bound, and those after at
                // least the other.
                let (middle, lower_most, upper_least) = if let Some(word) = prevailing(words) {
                    (
                        single_out(simd, words, word),
                        word.into().saturating_sub(1),
                        word.into().saturating_add(1),
                    )
                } else {
                    let span = (most - least) as f32;
                    let pivot = match is_even {
                        true => least.saturating_add((span * share(len, capacity)) as u64),
                        false => sample(simd, words),
                    };
                    let pivot = pivot.min(most - 1);
                    let low = partition::<S, W, false>(simd, words, W::truncated(pivot));
                    let surprise = (pivot - least) as f32 * len as f32 - low as f32 * span;
                    outlook.is_even = surprise.abs() < 0.1 * span * len as f32;
                    if low == 0 || low == len {
                        ((outlook.least, outlook.most), outlook.is_even) = (bounds(words), false);
                        continue;
                    }
                    (low..low, pivot, pivot + 1)
                };
                let (lower, upper) = words.split_at_mut(middle.end);
                let lower =
                    (&mut lower[..middle.start], outlook.narrowed(0..middle.start, least, lower_most));
                let upper = (upper, outlook.narrowed(middle.end..len, upper_least, most));
                // Leaving the longer side to the loop bounds the stack.
                let (shorter, longer) =
                    if lower.0.len() <= upper.0.len() { (lower, upper) } else { (upper, lower) };
                sort_part(simd, shorter.0, shorter.1);
                (words, outlook) = longer;
            }
        },
    );
}

/// A word that most of them seem to be.
#[inline(always)]
pub(super) fn prevailing<W: Word>(words: &[W]) -> Option<W> {
    let step = words.len() / 5;
    let (a, b, c, d) = (words[step], words[2 * step], words[3 * step], words[4 * step]);
    let is_a = (a == b) & ((a == c) | (a == d));
    (is_a | (c == d) & ((c == a) | (c == b))).then_some(if is_a { a } else { c })
}

/// Puts all the copies of `word` in their places, with the lesser words before them, and says where those are. There
/// are more words than a network sorts.
#[inline(never)]
pub(super) fn single_out<S: Simd, W: Word>(simd: S, words: &mut [W], word: W) -> Range<usize> {
    simd.vectorize(
        #[inline(always)]
        || {
            let others = partition::<S, W, true>(simd, words, word);
            let low = if others > MAX_ROWS * W::Native::<S>::LEN {
                partition::<S, W, false>(simd, &mut words[..others], word)
            } else {
                network::sort(simd, &mut words[..others]);
                words[..others].partition_point(|&other| other < word)
            };
            let high = words.len() - (others - low);
            words.copy_within(low..others, high);
            words[low..others.min(high)].fill(word);
            low..high
        },
    )
}

/// What part of `len` words should go below the pivot, so that networks of `capacity` end up nearly full.
#[inline(always)]
fn share(len: usize, capacity: usize) -> f32 {
    let full = capacity * 29 / 32;
    (len.div_ceil(full) / 2 * full) as f32 / len as f32
}

/// About the median.
#[inline(always)]
fn sample<S: Simd, W: Word>(simd: S, words: &[W]) -> u64 {
    let (mut sample, step) = ([W::MAX; 16], words.len() / 16);
    for (number, word) in sample.iter_mut().enumerate() {
        *word = words[number * step + step / 2];
    }
    network::sort(simd, &mut sample);
    sample[7].into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::{dispatch, levels};
    use crate::random::Philox;

    /// Debug builds leave so many words to the radix sort, and no ordinary input runs out of patience.
    fn check<W: Word>(word: impl Fn(u64) -> u64) {
        let random = |index| Philox::new(7).block_at(index).0;
        let draw = |index: u64| u64::from(random(2 * index)) << 32 | u64::from(random(2 * index + 1));
        let words = Vec::from_iter((0..4999).map(|index| W::truncated(word(draw(index)))));
        let (mut expected, (least, most)) = (words.clone(), bounds(&words));
        expected.sort_unstable();
        for ((name, level), patience) in levels().flat_map(|level| [(level, 2), (level, 36)]) {
            for ranks in [None, Some(&[0, 700, 700, 701, 4998][..])] {
                let outlook = Outlook { start: 0, ranks, least, most, is_even: true, patience };
                dispatch!(level, simd => check_at(simd, &mut words.clone(), outlook, &expected, name));
            }
        }
    }

    #[inline(always)]
    fn check_at<S: Simd, W: Word>(
        simd: S,
        words: &mut [W],
        outlook: Outlook<'_>,
        expected: &[W],
        name: &str,
    ) {
        if const { W::Native::<S>::LEN >= 8 } {
            sort_part(simd, words, outlook);
            if let Some(ranks) = outlook.ranks {
                // Sorting between the ranks finishes the sort only if they are in place.
                ranks
                    .windows(2)
                    .filter(|pair| pair[0] < pair[1])
                    .for_each(|pair| words[pair[0] + 1..pair[1]].sort_unstable());
            }
            assert!(words == expected, "{name}, with a patience of {}", outlook.patience);
        }
    }

    #[test]
    fn every_level_sorts_long_parts_that_are_even_skewed_or_extreme() {
        let kinds: [fn(u64) -> u64; 5] = [
            |bits| bits,
            |bits| bits >> (bits % 64),
            |bits| (bits % 5).wrapping_sub(2),
            |bits| if bits % 5 == 0 { bits } else { 0x8000_0000_8000_0000 },
            |bits| if bits % 99 == 0 { bits } else { u64::MAX },
        ];
        for word in kinds {
            check::<u32>(word);
            check::<u64>(word);
        }
    }
}
