//! A radix sort, which spends its passes on the highest bits that vary.

use std::ops::Range;

use super::{Items, Order, Split};
use crate::Key;

/// Fewer items than this do not pay for clearing and summing the counts.
const MIN_RADIX_ITEMS: usize = 128;
/// The widest digit of a pass in the cache.
const MAX_DIGIT_BITS: u32 = 9;
/// With this many more bits than it takes to number the items, few are left tied.
const SURPLUS_BITS: u32 = 3;

/// Sorts stably by a key of up to 128 bits, which must be the same each time.
pub(crate) struct ByDigits<F>(pub(crate) F);

impl<F> ByDigits<F> {
    /// The bits of the key from `low` up, as one number.
    #[inline(always)]
    fn bits<T, K: Key>(&self, item: T, low: u32) -> u128
    where
        F: Fn(T) -> K,
    {
        let mut bits = 0u128;
        self.0(item).visit_digits(&mut |digit, width| bits = bits.unbounded_shl(width) | digit);
        if K::BITS_OF_KEY <= u64::BITS { u128::from(bits as u64 >> low) } else { bits >> low }
    }

    /// The bits in which any of the items differs from `first`.
    fn differences<T, K: Key>(&self, first: T, items: impl Iterator<Item = T>) -> u128
    where
        F: Fn(T) -> K,
    {
        let first = self.bits(first, 0);
        items.fold(0, |differences, item| differences | (self.bits(item, 0) ^ first))
    }

    /// Sorts by the highest bits that vary, the lowest digit first, and then each run of ties by the rest.
    fn sort_in_cache<T: Copy, K: Key>(&self, items: &mut [T], spare: &mut Vec<T>)
    where
        F: Fn(T) -> K,
    {
        if items.len() < MIN_RADIX_ITEMS {
            return items.sort_by_key(|&item| self.bits(item, 0));
        }
        let Some(varying) = span(self.differences(items[0], items.iter().copied())) else { return };
        let passes = (varying.len() as u32).min(items.len().ilog2() + SURPLUS_BITS).div_ceil(MAX_DIGIT_BITS);
        let low = varying.start.max(varying.end.saturating_sub(passes * MAX_DIGIT_BITS));
        let width = (varying.end - low).div_ceil(passes);

        spare.clear();
        spare.extend_from_slice(items);
        let (mut from, mut to) = (&mut *items, &mut spare[..]);
        // The two are equal, so the passes can begin wherever makes them end in `items`.
        if passes % 2 == 1 {
            (from, to) = (to, from);
        }
        for pass in 0..passes {
            deal(from, to, |item| self.bits(item, low + pass * width) as usize & ((1 << width) - 1));
            (from, to) = (to, from);
        }
        if low > varying.start {
            let ties = items.chunk_by_mut(|&a, &b| self.bits(a, low) == self.bits(b, low));
            ties.filter(|run| run.len() > 1).for_each(|run| self.sort_in_cache(run, spare));
        }
    }
}

/// From the lowest bit that is set to the highest.
fn span(bits: u128) -> Option<Range<u32>> {
    (bits != 0).then(|| bits.trailing_zeros()..bits.ilog2() + 1)
}

/// One pass of a counting sort.
#[inline(always)]
fn deal<T: Copy>(from: &[T], to: &mut [T], digit: impl Fn(T) -> usize) {
    let mut slots = [0u32; 1 << MAX_DIGIT_BITS];
    let digit = |item| digit(item) % (1 << MAX_DIGIT_BITS);
    from.iter().for_each(|&item| slots[digit(item)] += 1);
    slots.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    for &item in from {
        let slot = &mut slots[digit(item)];
        to[*slot as usize] = item;
        *slot += 1;
    }
}

impl<T: Copy, K: Key, F: Fn(T) -> K + Sync> Order<T> for ByDigits<F> {
    #[inline(always)]
    fn precedes(&self, a: T, b: T) -> bool {
        self.bits(a, 0) < self.bits(b, 0)
    }

    fn split(
        &self,
        Items { crew, range, at }: Items<'_, impl Fn(usize) -> T + Sync>,
        bits: u32,
    ) -> Option<impl Split<T>> {
        let parts = crew.parts(&range);
        let of_part = |part: usize| self.differences(at(range.start), parts[part].clone().map(&at));
        let varying =
            span(crew.attempt_each(parts.len(), &of_part)?.into_iter().fold(0, |all, more| all | more))?;
        // If one digit can settle the order, it is worth more buckets.
        let is_last = varying.len() as u32 <= u8::BITS;
        let low = if is_last { varying.start } else { varying.end - bits };
        Some(Digit { order: self, low, mask: u8::MAX >> (u8::BITS - (varying.end - low)), is_last })
    }

    fn sort_small(&self, items: &mut [T]) {
        self.sort_in_cache(items, &mut Vec::new());
    }
}

struct Digit<'a, F> {
    order: &'a ByDigits<F>,
    low: u32,
    mask: u8,
    is_last: bool,
}

impl<T, K: Key, F: Fn(T) -> K + Sync> Split<T> for Digit<'_, F> {
    #[inline(always)]
    fn buckets<const N: usize>(&self, items: [T; N]) -> [u8; N] {
        items.map(|item| self.order.bits(item, self.low) as u8 & self.mask)
    }

    fn is_settled(&self, _: usize) -> bool {
        self.is_last
    }
}
