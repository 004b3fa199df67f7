//! Sorts a column of numbers that are their own keys, and can be sorted where they lie as words.

use std::ops::Range;

use super::cells::{self, OVERSAMPLING};
use super::crew::Crew;
use super::words::{self, Word};
use super::workspace::Workspace;
use super::{Order, Slope, Split, sample_positions, tally};
use crate::cpu::simd::{dispatch, level};
use crate::key::Coding;

pub(super) struct Numbers<W> {
    start: *mut W,
    code: Code<W>,
}

// SAFETY: each thread is given ranges of its own.
unsafe impl<W> Sync for Numbers<W> {}

/// Turns numbers into words that have their order.
#[derive(Clone, Copy)]
struct Code<W> {
    flipped: W,
    /// For floats: the bits of infinity.
    infinity: Option<W>,
}

impl<W: Word> Code<W> {
    /// Makes floats compare as two's complement integers, and back again.
    #[inline(always)]
    fn fold(bits: W) -> W {
        if bits > W::MAX >> 1 { bits ^ W::MAX >> 1 } else { bits }
    }

    /// One float for both zeros, and one for all NaNs.
    #[inline(always)]
    fn canonical(bits: W, infinity: W) -> W {
        let magnitude = bits & W::MAX >> 1;
        let number = if magnitude == W::default() { magnitude } else { bits };
        if magnitude > infinity { W::MAX >> 1 } else { number }
    }

    #[inline(always)]
    fn word(self, bits: W) -> W {
        match self.infinity {
            Some(infinity) => Self::fold(Self::canonical(bits, infinity)) ^ self.flipped,
            None => bits ^ self.flipped,
        }
    }

    /// Sorts floats. Zeros and NaNs are the only ones whose order among their equals can show.
    #[inline(always)]
    fn sort_floats(self, numbers: &mut [W], infinity: W, space: &mut Workspace) {
        let canonical = |bits| Self::canonical(bits, infinity);
        let shared = [W::default(), W::MAX >> 1];
        let originals = match numbers.iter().fold(false, |any, &bits| any | (canonical(bits) != bits)) {
            true => shared.map(|to| numbers.iter().copied().filter(|&bits| canonical(bits) == to).collect()),
            false => [Vec::new(), Vec::new()],
        };
        numbers.iter_mut().for_each(|bits| *bits = Self::fold(canonical(*bits)) ^ self.flipped);
        words::sort(level(), numbers, space.words(numbers.len()));
        numbers.iter_mut().for_each(|word| *word = Self::fold(*word ^ self.flipped));
        for originals in originals.iter().filter(|originals| !originals.is_empty()) {
            let start = numbers.partition_point(|&bits| self.word(bits) < self.word(originals[0]));
            numbers[start..start + originals.len()].copy_from_slice(originals);
        }
    }

    #[inline(always)]
    fn sort(self, numbers: &mut [W], space: &mut Workspace) {
        if const { size_of::<W>() < size_of::<u32>() } {
            self.sort_widened(numbers, space);
        } else if let Some(infinity) = self.infinity {
            self.sort_floats(numbers, infinity, space);
        } else {
            self.flip(numbers);
            words::sort(level(), numbers, space.words(numbers.len()));
            self.flip(numbers);
        }
    }

    #[inline(always)]
    fn sort_widened(self, numbers: &mut [W], space: &mut Workspace) {
        let (words, spare) = space.words(2 * numbers.len()).split_at_mut(numbers.len());
        for (word, &bits) in words.iter_mut().zip(&*numbers) {
            word.write((bits ^ self.flipped).into() as u32);
        }
        // SAFETY: they have just been written.
        let words = unsafe { words.assume_init_mut() };
        words::sort(level(), words, spare);
        for (bits, &mut word) in numbers.iter_mut().zip(words) {
            *bits = W::truncated(word.into()) ^ self.flipped;
        }
    }

    #[inline(always)]
    fn flip(self, numbers: &mut [W]) {
        if self.flipped != W::default() {
            numbers.iter_mut().for_each(|bits| *bits ^= self.flipped);
        }
    }
}

impl<W: Word> Numbers<W> {
    pub(super) fn new(start: *mut W, Coding { flipped, infinity }: Coding) -> Self {
        Self { start, code: Code { flipped: W::truncated(flipped), infinity: infinity.map(W::truncated) } }
    }

    /// # Safety
    /// They exist, and no thread is writing them.
    #[inline(always)]
    unsafe fn at(&self, range: Range<usize>) -> &[W] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start.add(range.start), range.len()) }
    }
}

impl<W: Word> Order for Numbers<W> {
    fn room_for_a_row(&self) -> usize {
        if size_of::<W>() == 4 { 4 } else { 8 }
    }

    unsafe fn has_slope(&self, range: Range<usize>, slope: Slope) -> bool {
        // SAFETY: the caller's promise is passed on.
        let (numbers, code) = (unsafe { self.at(range) }, self.code);
        dispatch!(level(), _ => slope.is_that_of(numbers, #[inline(always)] |bits| code.word(bits), code.infinity.is_none()))
    }

    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_> {
        let code = self.code;
        // SAFETY: the caller's promise is passed on.
        let word = |index| code.word(unsafe { self.at(index..index + 1) }[0]).into();
        let sample = sample_positions(&range, buckets * OVERSAMPLING).map(word).collect();
        let (cells, bucket_of_cell) = cells::choose(sample, range.len());
        Split::new(bucket_of_cell, move |start, found| {
            // SAFETY: a split is asked about rows of its range.
            let numbers = unsafe { self.at(start..start + found.len()) };
            dispatch!(level(), _ => cells.find(numbers, #[inline(always)] |bits| code.word(bits), found));
        })
    }

    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        // SAFETY: the range is the caller's.
        let numbers = unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) };
        let code = self.code;
        dispatch!(level(), _ => code.sort(numbers, space));
    }

    unsafe fn sort_by_counting(&self, range: &Range<usize>, crew: &Crew) -> bool {
        // SAFETY: the range is the caller's.
        let numbers = unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) };
        let code = self.code;
        tally::sort(numbers, |bits| code.word(bits), crew)
    }
}
