//! All sorts are one scheme. The threads [deal] the rows stably into buckets, in a copy. Each bucket is then
//! gathered to its place, which brings it into one core's cache, and is sorted there. A bucket that is too large for
//! that is dealt again. An [`Order`](order::Order) chooses the buckets and sorts the small ones.
//!
//! Dealing does not spoil the rows, and gathering runs none of the user's code. So whatever that code does, giving up
//! on a range leaves a permutation.

mod cells;
mod comparison;
mod deal;
mod keys;
mod numbers;
mod order;
mod packed;
mod prefix;
mod select;
mod sorter;
mod survey;
mod tally;
mod words;
mod workspace;

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::Sharing;
use super::workers::caught;
use crate::iter::Column;
use crate::key::Coding;
use crate::segments::Cuts;
use crate::sort::Rows;
use crate::{Device, Key, OnHost, Result};
use comparison::ByComparison;
pub(super) use keys::number_of;
use keys::{ByKeys, KeysOf};
use numbers::{Numbers, with_word};
pub use packed::Packed;
use prefix::ByPrefix;
pub(crate) use select::select;
pub(super) use words::Word;

/// Their blocks must fit a core's own cache.
const MAX_BUCKETS: usize = 2048;
/// So few rows take less time to insert one by one than to turn into words.
const MAX_INSERTED_ROWS: usize = 20;

/// A sort of `len` rows. Its methods must be given that many, in the host's memory, which nothing else uses.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) len: usize,
    /// The segments to sort each by itself, if any. They suit the rows.
    pub(crate) cuts: Option<Cuts<'a>>,
    pub(crate) sharing: Sharing,
}

impl<'a> Job<'a> {
    #[inline(always)]
    pub(crate) fn new(device: &'a Device, len: usize) -> Self {
        Self { device, len, cuts: None, sharing: Sharing::of(device) }
    }

    /// Sorts by a key, which must be the same each time.
    #[inline(always)]
    pub(crate) unsafe fn sort_by_key<'r, R: Rows<'r>, K: Key>(
        &self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
        is_stable: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if self.len <= MAX_INSERTED_ROWS && self.cuts.is_none() {
                return caught(|| insert_each(rows, self.len, &key));
            }
            let by_keys = ByKeys { table: &rows, keys: &KeysOf(rows, &key), is_stable };
            if const { K::BITS_OF_KEY <= u128::BITS } {
                sorter::sort(&rows, &by_keys, self)
            } else {
                let whole = &ByComparison::new(
                    rows,
                    is_stable,
                    #[inline(always)]
                    |a, b| compare_keys(&key(a), &key(b)),
                );
                sorter::sort(&rows, &ByPrefix { prefix: by_keys, whole }, self)
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn sort_by<'r, R: Rows<'r>>(
        &self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
        is_stable: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { sorter::sort(&rows, &ByComparison::new(rows, is_stable, compare), self) }
    }

    /// Sorts a column of numbers, of `bytes` each, that are their own keys.
    pub(crate) unsafe fn sort_numbers(&self, start: *mut u8, bytes: usize, coding: &Coding) -> Result<()> {
        with_word!(bytes, W => {
            let column = Column::<W, OnHost>::of_host(start.cast(), self.len);
            // SAFETY: the caller's promise is passed on, and a type with a coding is laid out as an integer.
            unsafe { sorter::sort(&column, &Numbers::<W>::new(start.cast(), coding), self) }
        })
    }

    /// Sorts rows that are their own keys, or are laid out as those.
    #[inline(always)]
    pub(crate) unsafe fn sort_keys<'r, R: Rows<'r>, K: Key>(
        &self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if const { K::CODING.is_some() } {
                let start = rows.as_host_slice().expect("numbers are one column").cast();
                self.sort_numbers(
                    start,
                    size_of::<K>(),
                    const { &K::CODING }.as_ref().expect("they have one"),
                )
            } else {
                self.sort_by_key(rows, key, K::HAS_FLOAT_DIGITS)
            }
        }
    }
}

/// [`key_cmp`](crate::key_cmp) with no branch on the answer, which would slow `std`'s partitions threefold.
#[inline(always)]
fn compare_keys<K: Key>(a: &K, b: &K) -> Ordering {
    select_unpredictable(a.precedes(b), Ordering::Less, b.precedes(a).cmp(&false))
}

/// An insertion sort, which leaves a permutation at every step.
///
/// # Safety
/// There are `len` rows, which nothing else uses.
#[inline]
unsafe fn insert_each<'r, R: Rows<'r>, K: Key>(rows: R, len: usize, key: impl Fn(R::Item) -> K) {
    for next in 1..len {
        // SAFETY: every index is below `len`.
        unsafe {
            let (row, mut slot) = (rows.read(next), next);
            let own = key(row);
            while slot > 0 && own.precedes(&key(rows.read(slot - 1))) {
                slot -= 1;
                // A row of several columns that does not fit in registers is slow to put together and take apart.
                if size_of::<R::Item>() > 32 && rows.as_host_slice().is_none() {
                    rows.swap(slot, slot + 1);
                } else {
                    rows.write(slot + 1, rows.read(slot));
                    rows.write(slot, row);
                }
            }
        }
    }
}
