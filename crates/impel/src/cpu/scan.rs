//! Scans by any operator, in loops that the compiler vectorises.
//!
//! As in Brent and Kung's adder, neighbours are combined in pairs, the pairs are scanned in the same way, and that
//! gives each item its total. An operator only ever sees the totals of neighbouring stretches.

use std::hint::black_box;

use super::Progress;
use super::room::Slots;
use super::simd::has_masks;
use super::tree::is_integer;

/// The most items that are scanned together. They and their pairs fit the nearest cache.
pub(crate) const BLOCK: usize = 1024;
/// The items under each entry of the highest level, which is scanned in a row.
const GROUP: usize = 16;
/// Fewer items than this are scanned in a row.
pub(super) const MIN_PAIRED: usize = 128;

/// Whether vectors of `T` have enough lanes to pay for combining each item twice.
pub(super) const fn suits_vectors<T>() -> bool {
    matches!(size_of::<T>(), 1..=8)
}

/// Whether runs of `T` are scanned faster in a row, if their heads are found from keys `K` on the way. Only an integer's
/// totals are the same either way.
#[inline(always)]
pub(super) fn are_runs_faster_in_a_row<K, T>() -> bool {
    is_integer::<T>() && (size_of::<K>() > 0 || size_of::<T>() == size_of::<u64>()) && !has_masks()
}

/// Items to scan. If there are heads, then each item has one, which says whether the scan starts afresh there.
#[derive(Clone, Copy)]
pub(crate) struct Stretch<T, const HAS_HEADS: bool> {
    items: *mut T,
    heads: *const bool,
    len: usize,
}

impl<T> Stretch<T, false> {
    #[inline(always)]
    pub(crate) fn plain(items: *mut T, len: usize) -> Self {
        Self { items, heads: std::ptr::null(), len }
    }
}

impl<T> Stretch<T, true> {
    #[inline(always)]
    pub(crate) fn of_runs(items: *mut T, heads: *const bool, len: usize) -> Self {
        Self { items, heads, len }
    }
}

/// Goes from a level of `$len` items, through those above it, to `$top`.
macro_rules! through_levels {
    ($level:ident, $combine:ident, $progress:ident, [], $top:expr) => { $top };
    ($level:ident, $combine:ident, $progress:ident, [$pairs:expr $(, $higher:expr)*], $top:expr) => {
        $level.through_pairs::<{ $pairs }, _>($combine, $progress, #[inline(always)] |$level, $progress| {
            through_levels!($level, $combine, $progress, [$($higher),*], $top)
        })
    };
}

impl<T: Copy, const HAS_HEADS: bool> Stretch<T, HAS_HEADS> {
    /// Replaces each item with the total before it, and gives the total after the last. With no total `before`
    /// the first item, that stays as it is.
    ///
    /// # Safety
    /// There are 1 to [`BLOCK`] items. They and any heads have been written, and are this call's alone.
    #[inline(always)]
    pub(crate) unsafe fn scan(
        self,
        before: Option<T>,
        combine: &impl Fn(T, T) -> T,
        progress: &mut impl Progress,
    ) -> T {
        // SAFETY: the parts are within the items, and the middle one is of whole groups.
        unsafe {
            let (mut total, mut done) = before.map_or((*self.items, 1), |before| (before, 0));
            if const { suits_vectors::<T>() }
                && self.len >= MIN_PAIRED
                && !(HAS_HEADS && are_runs_faster_in_a_row::<(), T>())
            {
                let first = done * GROUP;
                total = self.part(done, first).in_a_row(total, combine);
                // Loops of a known length would be unrolled, and no longer vectorise.
                done = black_box(self.len / GROUP) * GROUP;
                let level = self.part(first, done);
                progress.advance(BLOCK / 4);
                total = through_levels!(
                    level,
                    combine,
                    progress,
                    [BLOCK / 2, BLOCK / 4, BLOCK / 8, BLOCK / GROUP],
                    {
                        progress.advance(BLOCK / 8);
                        level.in_a_row(total, combine)
                    }
                );
            }
            self.part(done, self.len).in_a_row(total, combine)
        }
    }

    #[inline(always)]
    fn part(self, start: usize, end: usize) -> Self {
        Self {
            items: self.items.wrapping_add(start),
            heads: self.heads.wrapping_add(start),
            len: end - start,
        }
    }

    /// # Safety
    /// As for `scan`, but there may be any number of items.
    #[inline(always)]
    unsafe fn in_a_row(self, mut total: T, combine: &impl Fn(T, T) -> T) -> T {
        for index in 0..self.len {
            // SAFETY: the caller's promise is passed on.
            let (item, is_head) =
                unsafe { (self.items.add(index).replace(total), HAS_HEADS && *self.heads.add(index)) };
            total = if is_head { item } else { combine(total, item) };
        }
        total
    }

    /// Has `scan_pairs` scan the totals of the pairs, and finishes from those.
    ///
    /// # Safety
    /// As for `scan`, and the items are whole pairs, at most `N`.
    #[inline(always)]
    unsafe fn through_pairs<const N: usize, P: Progress>(
        self,
        combine: &impl Fn(T, T) -> T,
        progress: &mut P,
        scan_pairs: impl FnOnce(Self, &mut P) -> T,
    ) -> T {
        // Each has its own variable, or the loops could not be shown free of overlap.
        let (mut totals, mut lefts) = (Slots::<T, N>::new(), Slots::<T, N>::new());
        let (mut heads, mut left_heads) = (Slots::<bool, N>::new(), Slots::<u8, N>::new());
        let (totals, lefts, heads, left_heads) =
            (totals.start(), lefts.start(), heads.start(), left_heads.start());
        let (len, share) = (self.len / 2, if N == BLOCK / 2 { BLOCK / 8 } else { BLOCK / 16 });
        progress.advance(share);
        // SAFETY: each array has a slot for each pair, which is written before it is read.
        unsafe {
            for pair in 0..len {
                let (left, right) = (*self.items.add(2 * pair), *self.items.add(2 * pair + 1));
                let both = if HAS_HEADS {
                    u16::from_le(self.heads.cast::<u16>().add(pair).read_unaligned())
                } else {
                    0
                };
                *lefts.add(pair) = left;
                *totals.add(pair) = if both > 0xff { right } else { combine(left, right) };
                if HAS_HEADS {
                    (*heads.add(pair), *left_heads.add(pair)) = (both != 0, both as u8);
                }
            }
            let total = scan_pairs(Self { items: totals, heads, len }, progress);
            progress.advance(share);
            for pair in 0..len {
                let (before, left) = (*totals.add(pair), *lefts.add(pair));
                let through_left =
                    if HAS_HEADS && *left_heads.add(pair) != 0 { left } else { combine(before, left) };
                *self.items.add(2 * pair) = before;
                *self.items.add(2 * pair + 1) = through_left;
            }
            total
        }
    }
}
