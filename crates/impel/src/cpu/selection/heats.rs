//! The first few items of each of many short segments. Keys become numbers, and the code that ranks those is compiled once.

use std::ops::Range;

use fearless_simd::Simd;

use super::Contest;
use super::field::{Field, MAX_LANES};
use crate::Key;
use crate::cpu::Room;
use crate::cpu::room::Slots;
use crate::cpu::simd::{IS_WIDENED, Level, dispatch, has_wide_vectors, level};
use crate::cpu::sort::{Word, number_of};
use crate::cpu::wide::MAX_NARROW_BYTES;
use crate::segments::Cuts;

/// The most items that are taken together. Their numbers stay in the nearest cache.
pub(super) const MAX_ITEMS: usize = 1024;
/// For more winners than these, a sort is faster. Bare items are the quickest to sort.
const MAX_WINNERS: usize = 32;
const MAX_BARE_WINNERS: usize = 16;
/// The best of so many items is found faster one by one.
const MAX_IN_A_ROW: usize = 64;
/// Fewer items are faster to rank than to narrow down.
const MIN_NARROWED: usize = 24;
/// With fewer columns, each comparison would wait for the one before it.
const MIN_COLUMNS: usize = 8;
const SLOTS: usize = MAX_ITEMS + MAX_WINNERS + 2 * MAX_LANES;

/// Whether heats can take a contest's items at all. If not, no code is made for them.
pub(super) const fn fit<C: Contest>() -> bool {
    IS_WIDENED && C::Key::BITS_OF_KEY <= u64::BITS && size_of::<C::Item>() <= MAX_NARROW_BYTES
}

/// Whether heats are the fastest way to keep up to `k` items of each segment that fits them.
#[inline(always)]
pub(super) fn suit<C: Contest>(k: usize) -> bool {
    let most = if C::IS_BARE { MAX_BARE_WINNERS } else { MAX_WINNERS };
    fit::<C>() && (1..=most).contains(&k) && has_wide_vectors()
}

/// Whole segments that follow each other, with at most [`MAX_ITEMS`] between them.
pub(super) struct Heats<'a> {
    cuts: Cuts<'a>,
    /// The length of the whole sequence.
    len: usize,
    pub(super) segments: Range<usize>,
    pub(super) positions: Range<usize>,
}

impl<'a> Heats<'a> {
    /// The segments of a sequence that lie in `positions`, from `segment` on. There are none if that starts earlier, or is too long.
    #[inline(always)]
    pub(super) fn within(
        (cuts, len): (Cuts<'a>, usize),
        segment: usize,
        positions: Range<usize>,
    ) -> Option<Self> {
        let (own, limit) = (cuts.range(segment, len), positions.end.min(positions.start + MAX_ITEMS));
        (own.start == positions.start && own.end <= limit).then(|| {
            let past = if limit == len { cuts.count(len) } else { cuts.starting_before(limit + 1) - 1 };
            Self { cuts, len, segments: segment..past, positions: own.start..cuts.range(past - 1, len).end }
        })
    }

    /// Awards the best `k` of each segment their places from `first` on, and counts them. It asks for each item once.
    ///
    /// # Safety
    /// Heats [`suit`] the contest and `k`. The room has a slot for each position.
    #[inline(always)]
    pub(super) unsafe fn award<C: Contest>(
        &self,
        (items, item_at): (Room<C::Item>, impl Fn(usize) -> Option<C::Item>),
        (contest, k, first): (&C, usize, usize),
    ) -> usize {
        let (mut numbers, mut winners) = (Slots::<u64, SLOTS>::new(), Slots::<u16, SLOTS>::new());
        let (numbers, winners) = (numbers.start(), winners.start());
        let (start, len, are_wide) =
            (self.positions.start, self.positions.len(), C::Key::BITS_OF_KEY > u32::BITS);
        // SAFETY: there are slots for the positions and the padding, and a winner is the offset of one of the items.
        unsafe {
            let put = |offset: usize, number: u128| match are_wide {
                true => *numbers.add(offset) = number as u64,
                false => *numbers.cast::<u32>().add(offset) = number as u32,
            };
            for offset in 0..len {
                let item = item_at(start + offset).expect("the chain has no gaps");
                *items.at(offset) = item;
                put(offset, number_of(contest.key(item)));
            }
            (len..len + MAX_LANES).for_each(|offset| put(offset, 0));
            let count = self.run(level(), k, (numbers, are_wide), winners);
            for index in 0..count {
                let offset = usize::from(*winners.add(index));
                contest.award(first + index, *items.at(offset), start + offset);
            }
            count
        }
    }

    /// Writes the offsets of each segment's least `k` numbers, from the least up and with ties in order, and counts them.
    ///
    /// # Safety
    /// There is a `u64`, or else a `u32`, for each position and [`MAX_LANES`] more. The winners have [`SLOTS`], and `k` is from 1
    /// to [`MAX_WINNERS`].
    unsafe fn run(
        &self,
        level: Level,
        k: usize,
        (numbers, are_wide): (*const u64, bool),
        winners: *mut u16,
    ) -> usize {
        // SAFETY: the caller's promise is passed on.
        dispatch!(level, simd => unsafe {
            match are_wide {
                true => self.run_as(simd, k, numbers, winners),
                false => self.run_as(simd, k, numbers.cast::<u32>(), winners),
            }
        })
    }

    /// # Safety
    /// The same.
    #[inline(always)]
    unsafe fn run_as<S: Simd, W: Word>(
        &self,
        simd: S,
        k: usize,
        numbers: *const W,
        winners: *mut u16,
    ) -> usize {
        let (mut finalists, mut indices) = (Slots::<W, SLOTS>::new(), Slots::<W, SLOTS>::new());
        let (finalists, indices, mut ties) = (finalists.start(), indices.start(), Slots::<u16, SLOTS>::new());
        let (columns, mut count) = ((2 * k).max(MIN_COLUMNS).next_multiple_of(Field::<S, W>::LANES), 0);
        for own in self.segments.clone().map(|segment| self.cuts.range(segment, self.len)) {
            let first = own.start - self.positions.start;
            // SAFETY: a segment has no more finalists or places than items, and every array is padded.
            unsafe {
                let (field, places) = (Field::new(simd, numbers.add(first), own.len()), winners.add(count));
                if k == 1 && own.len() <= MAX_IN_A_ROW {
                    *places = (first + field.first_least()) as u16;
                } else if own.len() < MIN_NARROWED.max(2 * columns) {
                    field.place(ties.start(), |index, place| *places.add(place) = (first + index) as u16);
                } else {
                    let bound = field.bound(k, columns, finalists);
                    field.narrow(k, bound, (finalists, indices)).place(ties.start(), |index, place| {
                        *places.add(place) = (first as u64 + (*indices.add(index)).into()) as u16;
                    });
                }
            }
            count += k.min(own.len());
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::levels;
    use crate::prelude::*;
    use crate::random::Philox;

    fn word(index: usize) -> u64 {
        let (low, high, ..) = Philox::new(5).block_at(index as u64);
        u64::from(high) << 32 | u64::from(low)
    }

    /// Spread, with many ties at either end, falling, and with the least in a few columns.
    const PATTERNS: [fn(usize) -> u64; 5] = [
        word,
        |index| word(index) % 3,
        |index| if word(index).is_multiple_of(50) { word(!index) } else { u64::MAX },
        |index| !(index as u64),
        |index| index as u64 % 4 * 1000 + word(index) % 1000,
    ];

    fn least<K: Ord>(
        segments: impl Iterator<Item = Range<usize>>,
        k: usize,
        key: impl Fn(usize) -> K,
    ) -> Vec<usize> {
        let of = |positions| {
            let mut order = Vec::from_iter(positions);
            order.sort_by_key(|&position| key(position));
            order.into_iter().take(k)
        };
        segments.flat_map(of).collect()
    }

    #[test]
    fn every_level_finds_the_least_numbers_with_ties_in_order() {
        let shapes =
            [(1, 1), (50, 1), (7, 9), (24, 3), (37, 8), (64, 16), (127, 32), (131, 32), (333, 1), (1024, 8)];
        for ((name, level), pattern) in levels().flat_map(|level| PATTERNS.map(|pattern| (level, pattern))) {
            let wide = Vec::from_iter((0..MAX_ITEMS + MAX_LANES).map(pattern));
            let narrow = Vec::from_iter(wide.iter().map(|&number| number as u32));
            for ((each, k), are_wide) in shapes.into_iter().flat_map(|shape| [(shape, false), (shape, true)])
            {
                let (cuts, mut winners) = (Cuts::Every(each), [0; SLOTS]);
                let heats = Heats::within((cuts, MAX_ITEMS), 0, 0..MAX_ITEMS).unwrap();
                let numbers = if are_wide { wide.as_ptr() } else { narrow.as_ptr().cast() };
                // SAFETY: the numbers are padded, and the winners have their slots.
                let count = unsafe { heats.run(level, k, (numbers, are_wide), winners.as_mut_ptr()) };
                let segments = heats.segments.map(|segment| cuts.range(segment, MAX_ITEMS));
                let expected = least(segments, k, |at| if are_wide { wide[at] } else { narrow[at].into() });
                let found = Vec::from_iter(winners[..count].iter().copied().map(usize::from));
                assert_eq!(found, expected, "{name}, {k} of {each}");
            }
        }
    }

    /// It is here because the library's own tests are the only debug build that has heats.
    #[test]
    fn short_segments_among_long_and_empty_ones_agree_with_a_sort() {
        let lengths = Vec::from_iter(
            (0..400).map(|index| (word(index) % [1, 9, 70, 1500][index * index / 7 % 4]) as usize),
        );
        let segments = Segments::from_lengths(&Device::cpu().upload(&lengths).unwrap()).unwrap();
        let ranges =
            || (0..lengths.len()).map(|segment| Cuts::At(&segments).range(segment, segments.items()));
        for (pattern, k) in PATTERNS.into_iter().zip([1, 5, 32, 8, 16]) {
            let keys = Vec::from_iter((0..segments.items()).map(|index| pattern(index) as i16));
            let (_, found) = keys.par().segments(&segments).bottom_k_with_positions::<usize>(k).unwrap();
            assert_eq!(found, least(ranges(), k, |at| keys[at]), "the least {k}");
        }
    }
}
