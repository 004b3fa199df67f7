//! Sorts rows by a key, or by the first 128 bits of a longer one.
//!
//! In the cache, each row becomes a word: the bits of its key that vary, and then its offset. Sorting the words sorts
//! the rows stably, and they are moved just once.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::cells::{self, OVERSAMPLING};
use super::deal::BATCH;
use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::packed::Table;
use super::workspace::Workspace;
use super::{MAX_INSERTED_ROWS, words};
use crate::Key;
use crate::cpu::simd::{dispatch, level, widened};
use crate::sort::Rows;

/// Up to so many rows, comparing every pair is faster than a network.
const MAX_RANKED_ROWS: usize = 12;

/// Narrows keys to words, and keeps their order but for new ties.
#[derive(Clone, Copy)]
pub(super) struct Window {
    base: u128,
    shift: u32,
}

impl Window {
    /// The finest that fits all of `keys` in `bits`, unless they are all one.
    fn around(keys: impl Iterator<Item = u128>, bits: u32) -> Option<Self> {
        let (least, most) = keys.fold((u128::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
        Some(Self { base: least, shift: ((most - least).checked_ilog2()? + 1).saturating_sub(bits) })
    }

    #[inline(always)]
    fn narrow(self, key: u128) -> u64 {
        (key.saturating_sub(self.base) >> self.shift).min(u64::MAX.into()) as u64
    }
}

/// The keys of some rows, as unsigned numbers. This is all that is compiled for each key function.
///
/// The methods must be given rows that exist, and that no other thread is writing.
pub(super) trait Keys: Sync {
    fn bits(&self) -> u32;

    unsafe fn key(&self, index: usize) -> u128;

    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize;

    /// Writes a word for each row from `start` on. Only keys that are wider than a word go through the window.
    unsafe fn words(&self, start: usize, window: Window, words: &mut [MaybeUninit<u64>]);
}

pub(super) struct KeysOf<R, F>(pub(super) R, pub(super) F);

#[inline(always)]
pub(crate) fn number_of<K: Key>(key: K) -> u128 {
    let (mut number, mut room) = (0u128, u128::BITS);
    key.visit_digits(&mut |digit, width| {
        let taken = width.min(room);
        (number, room) = (number.unbounded_shl(taken) | digit.unbounded_shr(width - taken), room - taken);
    });
    number
}

impl<'a, R: Rows<'a>, K: Key, F: Fn(R::Item) -> K + Sync> Keys for KeysOf<R, F> {
    fn bits(&self) -> u32 {
        K::BITS_OF_KEY.min(u128::BITS)
    }

    unsafe fn key(&self, index: usize) -> u128 {
        // SAFETY: the caller's promise is passed on.
        number_of(self.1(unsafe { self.0.read(index) }))
    }

    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize {
        let rows = self.0;
        widened(
            #[inline(always)]
            move || {
                slope.end_of_run(
                    range,
                    size_of::<K>(),
                    #[inline(always)]
                    |a, b| {
                        // SAFETY: the caller's promise is passed on.
                        let (a, b) = unsafe { (self.1(rows.read(a)), self.1(rows.read(b))) };
                        if const { K::BITS_OF_KEY <= u128::BITS } {
                            a.precedes(&b)
                        } else {
                            number_of(a) < number_of(b)
                        }
                    },
                )
            },
        )
    }

    unsafe fn words(&self, start: usize, window: Window, words: &mut [MaybeUninit<u64>]) {
        let rows = self.0;
        for (offset, word) in words.iter_mut().enumerate() {
            // SAFETY: the caller's promise is passed on.
            let key = number_of(self.1(unsafe { rows.read(start + offset) }));
            word.write(if const { K::BITS_OF_KEY <= u64::BITS } { key as u64 } else { window.narrow(key) });
        }
    }
}

pub(super) struct ByKeys<'a> {
    pub(super) table: &'a dyn Table,
    pub(super) keys: &'a dyn Keys,
    pub(super) is_stable: bool,
}

impl ByKeys<'_> {
    /// The window that keeps the top of every key.
    fn top(&self) -> Window {
        Window { base: 0, shift: self.keys.bits().saturating_sub(u64::BITS) }
    }

    /// # Safety
    /// As for [`Keys`].
    #[inline(always)]
    unsafe fn words<'w>(
        &self,
        start: usize,
        window: Window,
        room: &'w mut [MaybeUninit<u64>],
    ) -> &'w mut [u64] {
        // SAFETY: the caller's promise is passed on, and every word is written.
        unsafe {
            self.keys.words(start, window, room);
            room.assume_init_mut()
        }
    }

    /// Sorts each run of the words that agree in all but their `offset_bits`, by the keys of those offsets.
    ///
    /// # Safety
    /// As for [`Keys`], with the rows at those offsets from `start`.
    unsafe fn break_ties(
        &self,
        start: usize,
        offset_bits: u32,
        words: &mut [u64],
        spare: &mut [MaybeUninit<u64>],
    ) {
        let mask = (1 << offset_bits) - 1;
        // SAFETY: the caller's promise is passed on.
        let key = |word: u64| unsafe { self.keys.key(start + (word & mask) as usize) };
        for run in words.chunk_by_mut(|a, b| a ^ b <= mask).filter(|run| run.len() > 1) {
            if let Some(window) = Window::around(run.iter().copied().map(key), u64::BITS - offset_bits) {
                run.iter_mut()
                    .for_each(|word| *word = window.narrow(key(*word)) << offset_bits | *word & mask);
                words::sort(level(), run, spare);
                if window.shift > 0 {
                    // SAFETY: the offsets are the same.
                    unsafe { self.break_ties(start, offset_bits, run, spare) };
                }
            }
        }
    }
}

impl Order for ByKeys<'_> {
    #[inline]
    fn traits(&self) -> Traits {
        let (room_for_a_row, is_stable) = (8 + self.table.row_bytes().max(8), self.is_stable);
        Traits { room_for_a_row, min_surveyed: MAX_INSERTED_ROWS + 1, max_unshared: 1 << 15, is_stable }
    }

    #[inline]
    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.keys.end_of_run(range, slope) }
    }

    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_> {
        // SAFETY: the caller's promise is passed on.
        let key = |index| unsafe { self.keys.key(index) };
        let sample: Vec<_> = sample_positions(&range, buckets * OVERSAMPLING).map(key).collect();
        let window = match self.keys.bits() {
            ..=u64::BITS => self.top(),
            // The margin keeps the keys that are below the sample apart from its least.
            _ => {
                let edges = sample.iter().flat_map(|key| [key.saturating_sub(1), key.saturating_add(1)]);
                Window::around(edges, u64::BITS).unwrap_or(self.top())
            }
        };
        let (cells, bucket_of_cell) =
            cells::choose(sample.into_iter().map(|key| window.narrow(key)).collect(), range.len());
        Split::new(bucket_of_cell, move |start, found| {
            let mut room = [MaybeUninit::uninit(); BATCH];
            // SAFETY: a split is asked about rows of its range.
            let words = unsafe { self.words(start, window, &mut room[..found.len()]) };
            dispatch!(level(), _ => cells.find(words, |word| word, found));
        })
    }

    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        let (start, len, offset_bits) = (range.start, range.len(), (range.len() - 1).ilog2() + 1);
        let (words, spare) = space.words((len * self.traits().room_for_a_row).div_ceil(8)).split_at_mut(len);
        // SAFETY: the caller's promise is passed on.
        let words = unsafe { self.words(start, self.top(), words) };
        let dropped = self.top().shift;
        let has_ties = if len <= MAX_RANKED_ROWS && dropped == 0 {
            rank(words);
            false
        } else {
            let dropped = dropped + dispatch!(level(), _ => number(words, offset_bits));
            words::sort(level(), words, spare);
            dropped > 0
        };
        // SAFETY: the words hold each offset of the range once, and `spare` has room for the rows.
        unsafe {
            if has_ties {
                self.break_ties(start, offset_bits, words, spare);
            }
            self.table.pick(start, words, (1 << offset_bits) - 1, spare.as_mut_ptr().cast());
            self.table.fill(range, spare.as_ptr().cast());
        }
    }
}

/// Replaces a few words with the offsets that would sort them stably.
fn rank(words: &mut [u64]) {
    match words.len() {
        ..=4 => rank_up_to::<4>(words),
        5..=8 => rank_up_to::<8>(words),
        _ => rank_up_to::<MAX_RANKED_ROWS>(words),
    }
}

#[inline(always)]
fn rank_up_to<const N: usize>(words: &mut [u64]) {
    let padded: [_; N] = std::array::from_fn(|offset| words.get(offset).copied().unwrap_or(u64::MAX));
    // Each takes four bits. They start as the offsets, and change by one for each pair that is out of order.
    let mut ranks = 0xfedc_ba98_7654_3210u64;
    for later in 1..N {
        for earlier in 0..later {
            let change = (1u64 << (4 * earlier)).wrapping_sub(1 << (4 * later));
            ranks = ranks.wrapping_add(if padded[later] < padded[earlier] { change } else { 0 });
        }
    }
    for offset in 0..words.len() {
        words[(ranks >> (4 * offset) & 15) as usize] = offset as u64;
    }
}

/// Puts each word's offset in its lowest bits, and says how many of its own had to go.
#[inline(always)]
fn number(words: &mut [u64], offset_bits: u32) -> u32 {
    let (least, most) = words::bounds(words);
    let dropped = offset_bits.saturating_sub((most - least).leading_zeros());
    for (offset, word) in words.iter_mut().enumerate() {
        *word = (*word - least) >> dropped << offset_bits | offset as u64;
    }
    dropped
}
