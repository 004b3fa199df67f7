//! Chooses buckets for keys, from a sample of them.
//!
//! A little arithmetic puts each key in one of many cells, and a table groups neighbouring cells into buckets of
//! about the same size. So skewed keys, such as floats, take no more passes than even ones.

use std::mem::MaybeUninit;

use super::{MAX_BUCKETS, words};
use crate::cpu::simd::level;

/// Samples for each bucket.
pub(super) const OVERSAMPLING: usize = 16;
/// Few enough cells for their table to stay in the nearest cache, and as many as a `u16` can number.
const CELL_BITS: [u32; 2] = [12, 16];

/// With so many rows for each word between the least and the greatest, each is worth a bucket.
const MIN_ROWS_PER_WORD: usize = 128;

/// A function from words to cells, which never falls.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    base: u64,
    /// Whether the cells grow with their distance from `base`, as the gaps between floats do.
    is_logarithmic: bool,
    shift: u32,
    last: u64,
}

impl Cells {
    /// About `2^bits` at most. Words outside `least..=most` are mostly in the first and the last.
    fn between(least: u64, most: u64, bits: u32, is_logarithmic: bool) -> Self {
        let mut cells = Self { base: least.saturating_sub(1), is_logarithmic, shift: 0, last: u64::MAX };
        cells.shift = (cells.of(most, is_logarithmic).saturating_add(1).ilog2() + 1).saturating_sub(bits);
        cells.last = (cells.of(most, is_logarithmic) + 1).min((1 << bits) - 1);
        cells
    }

    #[inline(always)]
    fn of(self, word: u64, is_logarithmic: bool) -> u64 {
        let mut distance = word.saturating_sub(self.base);
        if is_logarithmic {
            distance = u64::from((distance as f32).to_bits().saturating_sub(0.5f32.to_bits()));
        }
        (distance >> self.shift).min(self.last)
    }

    /// Finds the cell of what `word` makes of each item.
    #[inline(always)]
    pub(super) fn find<T: Copy, W: words::Word>(self, items: &[T], word: impl Fn(T) -> W, cells: &mut [u16]) {
        let pairs = cells.iter_mut().zip(items);
        if self.is_logarithmic {
            pairs.for_each(|(cell, &item)| *cell = self.of(word(item).into(), true) as u16);
        } else {
            // The same as `of`, in lanes no wider than the words.
            let (base, last) = (W::truncated(self.base), W::truncated(self.last.min(W::MAX.into())));
            let of = |word: W| ((word.max(base) - base) >> self.shift as usize).min(last);
            pairs.for_each(|(cell, &item)| *cell = of(word(item)).into() as u16);
        }
    }

    /// The runs of a sorted sample that share a cell: that cell, and the run's length.
    fn runs(self, sample: &[u64]) -> impl Iterator<Item = (usize, usize)> {
        let of = move |&word: &u64| self.of(word, self.is_logarithmic) as usize;
        sample.chunk_by(move |a, b| of(a) == of(b)).map(move |run| (of(&run[0]), run.len()))
    }
}

/// Gives the cells, and the bucket of each. There are at most two buckets for each [`OVERSAMPLING`] samples, and one,
/// unless each word can have its own.
pub(super) fn choose(mut sample: Vec<u64>, len: usize) -> (Cells, Vec<u16>) {
    let mut spare = vec![MaybeUninit::uninit(); sample.len()];
    words::sort(level(), &mut sample, &mut spare);
    // An outlier would stretch the cells.
    let (least, most) = (sample[OVERSAMPLING / 2], sample[sample.len() - 1 - OVERSAMPLING / 2]);
    // A bucket of one word needs no sorting.
    if most - least < (len / MIN_ROWS_PER_WORD).min(MAX_BUCKETS / 2) as u64 {
        let cells = Cells::between(least, most, CELL_BITS[0], false);
        return (cells, Vec::from_iter(0..=cells.last as u16));
    }
    // How many samples are in crowded cells, beyond those that no cells could part.
    let crowding = |runs: &mut dyn Iterator<Item = usize>| -> usize {
        runs.map(|count| count.saturating_sub(2 * OVERSAMPLING)).sum()
    };
    let tolerable = crowding(&mut sample.chunk_by(u64::eq).map(<[_]>::len)) + sample.len() / 16;
    let [few, many] = CELL_BITS.map(|bits| bits.min(len.ilog2() - 4));
    let mut best = (usize::MAX, Cells::between(least, most, few, false));
    for (bits, is_logarithmic) in [(few, false), (many, false), (many, true)] {
        let cells = Cells::between(least, most, bits, is_logarithmic);
        let crowded = crowding(&mut cells.runs(&sample).map(|run| run.1));
        if crowded < best.0 - best.0 / 8 {
            best = (crowded, cells);
        }
        if crowded <= tolerable {
            break;
        }
    }

    let (cells, mut bucket_of_cell) = (best.1, Vec::new());
    let (mut bucket, mut filled) = (0, 0);
    for (cell, count) in cells.runs(&sample) {
        // A full cell has a bucket to itself, which needs no more sorting if its keys are all one.
        if count >= OVERSAMPLING && cell > bucket_of_cell.len() {
            bucket_of_cell.resize(cell, bucket);
            bucket += 1;
        }
        filled += count;
        if filled >= OVERSAMPLING {
            bucket_of_cell.resize(cell + 1, bucket);
            (bucket, filled) = (bucket + 1, 0);
        }
    }
    bucket_of_cell.resize(cells.last as usize + 1, bucket);
    (cells, bucket_of_cell)
}
