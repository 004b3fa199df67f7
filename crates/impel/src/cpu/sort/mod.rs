//! All sorts are one scheme. The threads [deal] the rows stably into buckets, in a copy. Each bucket is then
//! gathered to its place, which brings it into one core's cache, and is sorted there. A bucket that is too large for
//! that is dealt again. An [`Order`] chooses the buckets and sorts the small ones.
//!
//! Dealing does not spoil the rows, and gathering runs none of the user's code. So whatever that code does, giving up
//! on a range leaves a permutation.

mod cells;
mod comparison;
mod crew;
mod deal;
mod keys;
mod numbers;
mod packed;
mod sorter;
mod tally;
mod words;
mod workspace;

use std::cmp::Ordering;
use std::ops::Range;

use crate::iter::Column;
use crate::key::Coding;
use crate::segments::Cuts;
use crate::sort::Rows;
use crate::{Device, Key, OnHost, Result};
use comparison::ByComparison;
use crew::Crew;
use keys::{ByKeys, Keys, KeysOf};
use numbers::Numbers;
pub use packed::Packed;
use packed::Table;
use words::Word;
use workspace::Workspace;

/// Their blocks must fit a core's own cache.
const MAX_BUCKETS: usize = 2048;

/// A sort of `len` rows. Its methods must be given that many, in the host's memory, which nothing else uses.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) len: usize,
    /// The segments to sort each by itself, if any. They suit the rows.
    pub(crate) cuts: Option<Cuts<'a>>,
    pub(crate) is_parallel: bool,
}

impl Job<'_> {
    /// Sorts stably by a key, which must be the same each time.
    pub(crate) unsafe fn sort_by_key<'r, R: Rows<'r>, K: Key>(
        self,
        rows: R,
        key: impl Fn(R::Item) -> K + Sync,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if const { K::BITS_OF_KEY <= u128::BITS } {
                self.sort_by_keys(&rows, &KeysOf(rows, key))
            } else {
                self.sort_by(rows, |a, b| key(b).precedes(&key(a)).cmp(&key(a).precedes(&key(b))), true)
            }
        }
    }

    pub(crate) unsafe fn sort_by<'r, R: Rows<'r>>(
        self,
        rows: R,
        compare: impl Fn(R::Item, R::Item) -> Ordering + Sync,
        is_stable: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { sorter::sort(&rows, &ByComparison { rows, compare, is_stable }, self) }
    }

    unsafe fn sort_by_keys(self, table: &dyn Table, keys: &dyn Keys) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { sorter::sort(table, &ByKeys { table, keys }, self) }
    }

    /// Sorts a column of numbers, of `bytes` each, that are their own keys.
    pub(crate) unsafe fn sort_numbers(self, start: *mut u8, bytes: usize, coding: Coding) -> Result<()> {
        // SAFETY: the caller's promise is passed on, and a type with a coding is laid out as an integer.
        unsafe {
            match bytes {
                1 => self.sort_words::<u8>(start, coding),
                2 => self.sort_words::<u16>(start.cast(), coding),
                4 => self.sort_words::<u32>(start.cast(), coding),
                _ => self.sort_words::<u64>(start.cast(), coding),
            }
        }
    }

    unsafe fn sort_words<W: Word>(self, start: *mut W, coding: Coding) -> Result<()> {
        let column = Column::<W, OnHost>::of_host(start, self.len);
        // SAFETY: the caller's promise is passed on.
        unsafe { sorter::sort(&column, &Numbers::new(start, coding), self) }
    }
}

/// How to sort some rows. The methods must be given two or more that exist, and that no other thread is writing.
trait Order: Sync {
    /// The bytes that `sort_small` takes for each.
    fn room_for_a_row(&self) -> usize;

    unsafe fn has_slope(&self, range: Range<usize>, slope: Slope) -> bool;

    /// Chooses about so many buckets, which are less than half of [`MAX_BUCKETS`].
    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_>;

    /// No other thread may read these rows either.
    unsafe fn sort_small(&self, range: Range<usize>, space: &mut Workspace);

    /// Sorts them by their [tally], if that suits them, and says whether it did. No other thread may read them.
    unsafe fn sort_by_counting(&self, _range: &Range<usize>, _crew: &Crew) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Slope {
    /// The rows are sorted.
    Rising,
    /// Reversing them would sort them stably.
    Falling,
}

impl Slope {
    /// Whether the items' words have this slope. `are_alike` says that items with equal words cannot be told apart.
    #[inline(always)]
    fn is_that_of<T: Copy, W: Ord>(self, items: &[T], word: impl Fn(T) -> W, are_alike: bool) -> bool {
        const STRIDE: usize = 128;
        for (earlier, later) in items.chunks(STRIDE).zip(items[1..].chunks(STRIDE)) {
            let (mut rises, mut falls, mut ties) = (false, false, false);
            for (&a, &b) in earlier.iter().zip(later) {
                let (a, b) = (word(a), word(b));
                (rises, falls, ties) = (rises | (a < b), falls | (a > b), ties | (a == b));
            }
            if if self == Self::Rising { falls } else { rises | ties & !are_alike } {
                return false;
            }
        }
        true
    }
}

/// A division of rows into buckets, each of which comes wholly before the next.
struct Split<'a> {
    buckets: usize,
    bucket_of_cell: Vec<u16>,
    find_cells: Box<FindCells<'a>>,
}

/// Finds the cells of up to a [batch](deal::BATCH) of rows, from a position on.
type FindCells<'a> = dyn Fn(usize, &mut [u16]) + Sync + 'a;

impl<'a> Split<'a> {
    fn new(bucket_of_cell: Vec<u16>, find_cells: impl Fn(usize, &mut [u16]) + Sync + 'a) -> Self {
        let buckets = bucket_of_cell.last().map_or(0, |&last| usize::from(last) + 1);
        Self { buckets, bucket_of_cell, find_cells: Box::new(find_cells) }
    }
}

/// Steps of the golden ratio fall into step with no period of the input.
fn sample_positions(range: &Range<usize>, count: usize) -> impl Iterator<Item = usize> + use<> {
    let (start, len) = (range.start, range.len() as u128);
    let fractions = (0..count as u64).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    fractions.map(move |fraction| start + ((u128::from(fraction) * len) >> 64) as usize)
}
