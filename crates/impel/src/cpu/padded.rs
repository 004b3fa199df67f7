//! Totals a short stretch of integers by a loop that is padded to whole vectors.
//!
//! The compiler masks off the padding. So the loop has no remainder to take one by one, and its end is seldom a surprise.

use std::hint::black_box;
use std::ops::Range;

use super::chunks::MAX_CHUNK_ITEMS;
use super::runs::MIN_LOOPED_ITEMS;
use super::simd::{IS_WIDENED, has_masked_loads};
use super::tree::is_integer;

/// Stretches that are shorter on average are faster in one scan.
const MIN_ITEMS: usize = 12;
/// Loops are padded to a multiple of this. Where narrow items would often take two rounds, it is doubled.
const MULTIPLE: usize = 32;

/// Whether `count` stretches of so many `items` are too long for a scan, and too short for plain loops.
#[inline(always)]
pub(super) fn are_middling(count: usize, items: usize) -> bool {
    items / MIN_ITEMS >= count && items / MIN_LOOPED_ITEMS < count
}

/// The multiple that a loop is padded to.
#[derive(Clone, Copy)]
pub(super) struct Padding(usize);

impl Padding {
    /// For `count` stretches that have so many `items` between them, if it suits those.
    #[inline(always)]
    pub(super) fn for_stretches<T>(count: usize, items: usize) -> Option<Self> {
        let suits = IS_WIDENED && is_integer::<T>() && has_masked_loads::<T>();
        let is_doubled = size_of::<T>() < size_of::<u64>() && items >= MULTIPLE / 2 * count;
        // A loop of a known length would be unrolled, and no longer vectorise.
        (suits && are_middling(count, items)).then(|| Self(black_box(MULTIPLE << u32::from(is_doubled))))
    }

    /// The total of the items at `positions`, from left to right. There is one at least, and they are of one chunk.
    #[inline(always)]
    pub(super) fn total<T>(
        self,
        positions: Range<usize>,
        item: impl Fn(usize) -> T,
        combine: &impl Fn(T, T) -> T,
    ) -> T {
        const { assert!(MAX_CHUNK_ITEMS - 1 <= i16::MAX as usize) };
        let (mut total, rest) = (item(positions.start), positions.len() - 1);
        for offset in 0..(rest | (self.0 - 1)) + 1 {
            // The mask is quickest to make in lanes as wide as the items.
            let is_item = match size_of::<T>() {
                8 => offset < rest,
                4 => (offset as i32) < rest as i32,
                _ => (offset as i16) < rest as i16,
            };
            if is_item {
                total = combine(total, item(positions.start + 1 + offset));
            }
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::random::Philox;

    /// It is here because the library's own tests are the only debug build that has vector loops.
    #[test]
    fn padded_loops_total_just_the_items_of_each_run_in_order() {
        let word = |index| Philox::new(3).block_at(index).0;
        // It does not commute.
        let last_odd = |a: u32, b: u32| if b % 2 == 1 { b } else { a };
        for mean in [13, 20, 100] {
            let mut key = 0;
            let keys = Vec::from_iter((0..600_000).map(|index| {
                key += u32::from(word(index) % mean == 0);
                key
            }));
            let values = Vec::from_iter((1..=keys.len() as u64).map(|index| word(!index)));
            let mut rest = &values[..];
            let runs = Vec::from_iter(keys.chunk_by(u32::eq).filter_map(|run| rest.split_off(..run.len())));

            let expected = Vec::from_iter(runs.iter().filter_map(|run| run.iter().copied().reduce(last_odd)));
            let (_, found) = keys.par().runs().reduce(&values, last_odd).unzip().unwrap();
            assert_eq!(found, expected);

            let segments = Segments::from_runs(&Device::cpu().upload(&keys).unwrap()).unwrap();
            assert_eq!(values.par().segments(&segments).reduce_or(0, last_odd).collect().unwrap(), expected);

            let bytes = values.par().map(|value| value as u8);
            let (_, found) = keys.par().runs().reduce(bytes, u8::wrapping_add).unzip().unwrap();
            let sum = |run: &&[u32]| run.iter().fold(0u8, |sum, &value| sum.wrapping_add(value as u8));
            assert_eq!(found, Vec::from_iter(runs.iter().map(sum)));
        }
    }
}
