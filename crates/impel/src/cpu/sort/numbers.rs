//! Sorts a column of numbers that are their own keys, and can be sorted where they lie as words.

use std::ops::Range;

use fearless_simd::Simd;

use super::cells::{self, OVERSAMPLING};
use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::tally;
use super::words::{self, Ranks, Word};
use super::workspace::Workspace;
use crate::Result;
use crate::cpu::Sharing;
use crate::cpu::simd::{dispatch, level};
use crate::key::Coding;
use crate::segments::Cuts;

/// `with_word!(bytes, W => body)` runs the body with `W` as the word of so many bytes.
macro_rules! with_word {
    ($bytes:expr, $word:ident => $body:expr) => {
        $crate::cpu::sort::numbers::with_word!($bytes, $word => $body; 1 u8, 2 u16, 4 u32, _ u64)
    };
    ($bytes:expr, $word:ident => $body:expr; $($size:tt $ty:ty),*) => {
        match $bytes {$(
            $size => {
                type $word = $ty;
                $body
            }
        )*}
    };
}

pub(super) use with_word;

/// [`select`](super::select) for `len` numbers of `bytes` each.
///
/// # Safety
/// They are at `start`, and nothing else uses them.
pub(super) unsafe fn select(start: *mut u8, len: usize, bytes: usize, coding: &Coding, ranks: &[usize]) {
    with_word!(bytes, W => {
        // SAFETY: the caller's promise.
        let numbers = unsafe { std::slice::from_raw_parts_mut(start.cast::<W>(), len) };
        Code::new(coding).sort(numbers, Some(ranks), &mut Workspace::new());
    });
}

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
    #[inline(always)]
    fn new(&Coding { flipped, infinity }: &Coding) -> Self {
        Self { flipped: W::truncated(flipped), infinity: infinity.map(W::truncated) }
    }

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

    fn sort(&self, numbers: &mut [W], ranks: Ranks<'_>, space: &mut Workspace) {
        let code = *self;
        dispatch!(level(), simd => code.sort_with(simd, numbers, ranks, space));
    }

    #[inline(always)]
    fn sort_with<S: Simd>(self, simd: S, numbers: &mut [W], ranks: Ranks<'_>, space: &mut Workspace) {
        if const { size_of::<W>() < size_of::<u32>() } {
            self.sort_widened(simd, numbers, ranks, space);
        } else if let Some(infinity) = self.infinity {
            self.sort_floats(simd, numbers, infinity, ranks, space);
        } else {
            self.flip(numbers);
            words::sort_with(simd, numbers, ranks, space.words(ranks.map_or(numbers.len(), |_| 0)));
            self.flip(numbers);
        }
    }

    /// Zeros and NaNs are the only floats whose order among their equals can show.
    #[inline(always)]
    fn sort_floats<S: Simd>(
        self,
        simd: S,
        numbers: &mut [W],
        infinity: W,
        ranks: Ranks<'_>,
        space: &mut Workspace,
    ) {
        let (canonical, mut has_odd_ones) = (|bits| Self::canonical(bits, infinity), false);
        for &bits in &*numbers {
            has_odd_ones |= Self::canonical(bits, infinity) != bits;
        }
        let equal_to = |to| Vec::from_iter(numbers.iter().copied().filter(|&bits| canonical(bits) == to));
        let originals = has_odd_ones.then(|| [W::default(), W::MAX >> 1].map(equal_to));
        for bits in &mut *numbers {
            *bits = Self::fold(Self::canonical(*bits, infinity)) ^ self.flipped;
        }
        let ranks = ranks.filter(|_| !has_odd_ones);
        words::sort_with(simd, numbers, ranks, space.words(ranks.map_or(numbers.len(), |_| 0)));
        for word in &mut *numbers {
            *word = Self::fold(*word ^ self.flipped);
        }
        for originals in originals.iter().flatten().filter(|originals| !originals.is_empty()) {
            let start = numbers.partition_point(|&bits| self.word(bits) < self.word(originals[0]));
            numbers[start..start + originals.len()].copy_from_slice(originals);
        }
    }

    #[inline(always)]
    fn sort_widened<S: Simd>(self, simd: S, numbers: &mut [W], ranks: Ranks<'_>, space: &mut Workspace) {
        let (words, spare) = space.words(2 * numbers.len()).split_at_mut(numbers.len());
        for (word, &bits) in words.iter_mut().zip(&*numbers) {
            word.write((bits ^ self.flipped).into() as u32);
        }
        // SAFETY: they have just been written.
        let words = unsafe { words.assume_init_mut() };
        words::sort_with(simd, words, ranks, spare);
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
    #[inline(always)]
    pub(super) fn new(start: *mut W, coding: &Coding) -> Self {
        Self { start, code: Code::new(coding) }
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
    #[inline(always)]
    fn traits(&self) -> Traits {
        let room_for_a_row = if size_of::<W>() == 4 { 4 } else { 8 };
        let max_unshared = (256 << 10) / room_for_a_row;
        Traits { room_for_a_row, min_surveyed: 48, max_unshared, is_stable: self.code.infinity.is_some() }
    }

    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize {
        let (start, code) = (self.start, self.code);
        // SAFETY: the caller's promise is passed on.
        let at = move |index| unsafe { start.add(index).read() };
        dispatch!(level(), _ => match code.infinity {
            None => slope.end_of_run(range, size_of::<W>(), #[inline(always)] |a, b| at(a) ^ code.flipped < at(b) ^ code.flipped),
            Some(_) => slope.end_of_run(range, size_of::<W>(), #[inline(always)] |a, b| code.word(at(a)) < code.word(at(b))),
        })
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

    #[inline]
    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        // SAFETY: the range is the caller's.
        let numbers = unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) };
        self.code.sort(numbers, None, space);
    }

    unsafe fn sort_each(
        &self,
        (cuts, len): (Cuts<'_>, usize),
        segments: Range<usize>,
        space: &mut Workspace,
    ) {
        let (start, code) = (self.start, self.code);
        dispatch!(level(), simd => for segment in segments {
            let range = cuts.range(segment, len);
            // SAFETY: the segments are the caller's.
            let numbers = unsafe { std::slice::from_raw_parts_mut(start.add(range.start), range.len()) };
            code.sort_with(simd, numbers, None, space);
        });
    }

    unsafe fn sort_by_counting(&self, range: Range<usize>, sharing: Sharing) -> Result<bool> {
        // SAFETY: the range is the caller's.
        let numbers = unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) };
        let code = self.code;
        tally::sort(numbers, |bits| code.word(bits), sharing)
    }
}
