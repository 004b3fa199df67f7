//! A quicksort that partitions a vector at a time, down to what a [network](super::network) can sort.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::lanes::parted;
use super::network::{self, MAX_ROWS};
use super::{Word, bounds};

/// Vectors that a partition reads from one end before it chooses an end again.
const STRIDE: usize = 8;

type Array<S, W> = <<W as SimdIntElement>::Native<S> as SimdBase<S>>::Array;
type Mask<S, W> = <<W as SimdIntElement>::Native<S> as SimdBase<S>>::Mask;

/// What is known of words that are still to be sorted.
#[derive(Clone, Copy)]
struct Outlook {
    least: u64,
    most: u64,
    /// Whether they seem evenly spread, so that a pivot can be worked out and need not be sampled.
    is_even: bool,
    /// How many more partitions they may take. Only an adversary's input runs out.
    patience: u32,
}

#[inline(always)]
pub(super) fn sort<S: Simd, W: Word>(simd: S, words: &mut [W]) {
    if words.len() <= MAX_ROWS * W::Native::<S>::LEN {
        return network::sort(simd, words);
    }
    let (least, most) = bounds(words);
    sort_part(simd, words, Outlook { least, most, is_even: true, patience: 3 * words.len().ilog2() });
}

fn sort_part<S: Simd, W: Word>(simd: S, mut words: &mut [W], mut outlook: Outlook) {
    let capacity = MAX_ROWS * W::Native::<S>::LEN;
    simd.vectorize(
        #[inline(always)]
        move || {
            while outlook.least < outlook.most {
                let (Outlook { least, most, is_even, patience }, len) = (outlook, words.len());
                if len <= capacity {
                    return network::sort(simd, words);
                } else if patience == 0 {
                    return words.sort_unstable();
                }
                let span = (most - least) as f32;
                let pivot = match is_even {
                    true => least.saturating_add((span * share(len, capacity)) as u64),
                    false => sample(simd, words),
                };
                let pivot = pivot.min(most - 1);
                let low = partition(simd, words, W::truncated(pivot));
                let surprise = (pivot - least) as f32 * len as f32 - low as f32 * span;
                (outlook.is_even, outlook.patience) =
                    (surprise.abs() < 0.1 * span * len as f32, patience - 1);
                if low == 0 || low == len {
                    ((outlook.least, outlook.most), outlook.is_even) = (bounds(words), false);
                } else {
                    let (lower, upper) = words.split_at_mut(low);
                    let lower = (lower, Outlook { most: pivot, ..outlook });
                    let upper = (upper, Outlook { least: pivot + 1, ..outlook });
                    // Leaving the longer side to the loop bounds the stack.
                    let (shorter, longer) = if 2 * low <= len { (lower, upper) } else { (upper, lower) };
                    sort_part(simd, shorter.0, shorter.1);
                    (words, outlook) = longer;
                }
            }
        },
    );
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

/// Moves the words that are at most `pivot` to the front, and counts them.
///
/// A stride is lifted from each end, which leaves two strides of room. Reading from the end that has less room then
/// leaves at least a stride at both.
#[inline(always)]
fn partition<S: Simd, W: Word>(simd: S, words: &mut [W], pivot: W) -> usize {
    let lanes = W::Native::<S>::LEN;
    let (stride, len, base) = (STRIDE * lanes, words.len(), words.as_mut_ptr());
    assert!(len >= 2 * stride);
    let mut ends = Ends { base, low: 0, high: len, pivot: W::Native::<S>::splat(simd, pivot) };
    let (mut next, mut end) = (stride, len - stride);
    // SAFETY: all that is read is within the words, and there is room for each `put`, as explained above. The odd
    // words at the start are less than a stride, so they cannot use up the room at the high end.
    unsafe {
        let lifted = [ends.load_stride(0), ends.load_stride(end)];
        let odd = len % lanes;
        let vector = ends.load(next);
        // The lanes beyond the odd words go with the low ones, where they are written over.
        let beyond = Mask::<S, W>::from_bitmask(simd, u64::MAX << odd);
        if odd > 0 {
            ends.put_by(vector, vector.simd_le(ends.pivot) | beyond, lanes - odd);
            next += odd;
        }
        while !(end - next).is_multiple_of(stride) {
            ends.put(ends.load(next));
            next += lanes;
        }
        while next < end {
            let is_low = next - ends.low <= stride;
            let from = if is_low { next } else { end - stride };
            (next, end) = if is_low { (next + stride, end) } else { (next, from) };
            for vector in ends.load_stride(from) {
                ends.put(vector);
            }
        }
        for &vector in lifted.as_flattened() {
            ends.put(vector);
        }
    }
    ends.low
}

/// The words before `low` and from `high` on have been partitioned.
struct Ends<S: Simd, W: Word> {
    base: *mut W,
    low: usize,
    high: usize,
    pivot: W::Native<S>,
}

impl<S: Simd, W: Word> Ends<S, W> {
    const LANES: usize = W::Native::<S>::LEN;

    /// # Safety
    /// A whole vector lies there.
    #[inline(always)]
    unsafe fn load(&self, at: usize) -> W::Native<S> {
        // SAFETY: the caller's promise.
        W::Native::<S>::load_array(self.pivot.token(), unsafe {
            self.base.add(at).cast::<Array<S, W>>().read()
        })
    }

    /// # Safety
    /// A whole stride lies there.
    #[inline(always)]
    unsafe fn load_stride(&self, at: usize) -> [W::Native<S>; STRIDE] {
        let mut vectors = [self.pivot; STRIDE];
        for (number, vector) in vectors.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *vector = unsafe { self.load(at + number * Self::LANES) };
        }
        vectors
    }

    /// # Safety
    /// There is room for a vector at each end. The two rooms are the same, or do not overlap.
    #[inline(always)]
    unsafe fn put(&mut self, vector: W::Native<S>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.put_by(vector, vector.simd_le(self.pivot), 0) }
    }

    /// As [`put`](Self::put), but the last `ignored` lanes that are low do not count.
    #[inline(always)]
    unsafe fn put_by(&mut self, vector: W::Native<S>, is_low: Mask<S, W>, ignored: usize) {
        let (parted, lows) = (parted(vector, is_low).to_array(), is_low.to_bitmask().count_ones() as usize);
        // SAFETY: the caller's promise.
        unsafe {
            self.base.add(self.low).cast::<Array<S, W>>().write(parted);
            self.base.add(self.high - Self::LANES).cast::<Array<S, W>>().write(parted);
        }
        (self.low, self.high) = (self.low + lows - ignored, self.high + lows - Self::LANES);
    }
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
            let (mut found, outlook) = (words.clone(), Outlook { least, most, is_even: true, patience });
            dispatch!(level, simd => check_at(simd, &mut found, outlook, &expected, name));
        }
    }

    #[inline(always)]
    fn check_at<S: Simd, W: Word>(simd: S, words: &mut [W], outlook: Outlook, expected: &[W], name: &str) {
        if const { W::Native::<S>::LEN >= 8 } {
            sort_part(simd, words, outlook);
            assert!(words == expected, "{name}, with a patience of {}", outlook.patience);
        }
    }

    #[test]
    fn every_level_sorts_long_parts_that_are_even_skewed_or_extreme() {
        let kinds: [fn(u64) -> u64; 3] =
            [|bits| bits, |bits| bits >> (bits % 64), |bits| (bits % 5).wrapping_sub(2)];
        for word in kinds {
            check::<u32>(word);
            check::<u64>(word);
        }
    }
}
