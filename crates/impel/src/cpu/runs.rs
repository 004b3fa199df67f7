//! The totals of the runs that end in a chunk.

use std::hint::assert_unchecked;
use std::ops::Range;
use std::slice;

use super::flags::pack;
use super::indices::each_index;
use super::padded::Padding;
use super::room::Slots;
use super::scan::{BLOCK, Stretch, suits_vectors};
use super::tree::{in_a_row, is_integer};
use super::{Chunk, Progress, Room, Way};

/// Where runs are shorter than this on average, one scan is faster than a loop for each.
pub(super) const MIN_LOOPED_ITEMS: usize = 128;
/// Fewer items are faster one by one.
pub(super) const MIN_BLOCKED_ITEMS: usize = 192;
/// The items that are read between two requests for later ones.
const BATCH: usize = BLOCK / 4;

/// A chunk's heads cut it into parts, of which the first goes on with an earlier run, and may be empty.
pub(crate) struct Parts<K, V> {
    /// The first key of each part. That of the first part has not been written.
    pub(crate) keys: Room<K>,
    /// The total of each. If the first part is empty, its total may not have been written.
    pub(crate) totals: Room<V>,
    /// Whether each item is a head.
    pub(crate) heads: Room<bool>,
    /// The number of the last part, which is that of the heads.
    pub(crate) last: usize,
    /// The number of items.
    pub(crate) len: usize,
}

impl<K: Copy, V: Copy> Parts<K, V> {
    /// Calls `item` with each index below `len`, in order. If a run's total depends on its length alone, `of_length` gives it.
    #[inline(always)]
    pub(crate) fn new(
        chunk: Chunk<'_>,
        way: Way,
        len: usize,
        item: impl Fn(usize) -> ((K, bool), V),
        (combine, of_length): (&impl Fn(V, V) -> V, impl Fn(usize) -> Option<V>),
        progress: &mut impl Progress,
    ) -> Self {
        let (keys, totals, heads) = (chunk.room(len + 1), chunk.room(len + 1), chunk.room(len));
        let mut parts = Self { keys, totals, heads, last: 0, len };
        // SAFETY: there are no more heads than items, so each room has space.
        unsafe {
            if const { suits_vectors::<V>() && size_of::<K>() <= size_of::<u64>() }
                && len >= MIN_BLOCKED_ITEMS
            {
                parts.by_blocks(way, item, combine, of_length, progress);
            } else if len > 0 {
                parts.in_a_row(item, combine);
            }
        }
        parts
    }

    /// # Safety
    /// The rooms are as `new` makes them, and there are items.
    #[inline(always)]
    unsafe fn in_a_row(&mut self, item: impl Fn(usize) -> ((K, bool), V), combine: &impl Fn(V, V) -> V) {
        let Self { keys, totals, heads, len, .. } = *self;
        assert!(len < 1 << 16);
        let ((key, is_head), mut total) = item(0);
        let mut last = usize::from(is_head);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            heads.at(0).write_bytes(0, len);
            (*keys.at(1), *heads.at(0)) = (key, is_head);
            for before in 0..len - 1 {
                // This spares the loop the test for a first item.
                assert_unchecked(before < 1 << 16);
                let ((key, is_head), value) = item(before + 1);
                if is_head {
                    (*totals.at(last), *keys.at(last + 1), *heads.at(before + 1)) = (total, key, true);
                    (total, last) = (value, last + 1);
                } else {
                    total = combine(total, value);
                }
            }
            (*totals.at(last), self.last) = (total, last);
        }
    }

    /// # Safety
    /// The rooms are as `new` makes them.
    #[inline(always)]
    unsafe fn by_blocks(
        &mut self,
        way: Way,
        item: impl Fn(usize) -> ((K, bool), V),
        combine: &impl Fn(V, V) -> V,
        of_length: impl Fn(usize) -> Option<V>,
        progress: &mut impl Progress,
    ) {
        let (mut keys, mut values) = (Slots::<K, BLOCK>::new(), Slots::<V, BLOCK>::new());
        let (keys, values, is_count) = (keys.start(), values.start(), of_length(0).is_some());
        let (mut open, mut is_looped, mut ends) = (None, true, Slots::<u16, { BLOCK + 1 }>::new());
        let (all_heads, ends) = (self.heads, ends.start());
        // Between loops the requests come faster, and a core drops some of a long burst.
        let looped_batch =
            if is_count || size_of::<(K, V)>() <= size_of::<u32>() { BATCH } else { BATCH / 2 };
        for first in (0..self.len).step_by(BLOCK) {
            let (heads, len) = (all_heads.at(first), BLOCK.min(self.len - first));
            // SAFETY: a block fits its slots, and the rooms have as many after the last part. To pack to another place
            // only reads.
            unsafe {
                let (mut batch, each) = (first, if is_looped { looped_batch } else { BATCH });
                while batch < first + len {
                    // If the last block was scanned, then most of the time is yet to come.
                    if is_looped {
                        progress.advance(looped_batch / 4 * 3)
                    } else {
                        progress.advance(BATCH / 4)
                    }
                    each_index(
                        batch..self.len.min(batch + each),
                        true,
                        #[inline(always)]
                        |index| {
                            let ((key, is_head), value) = item(index);
                            (*keys.add(index - first), *all_heads.at(index)) = (key, is_head);
                            if !is_count {
                                *values.add(index - first) = value;
                            }
                        },
                    );
                    batch += each;
                }
                let flags = slice::from_raw_parts(heads, len);
                let padding = |count| Padding::for_stretches::<V>(count, len).filter(|_| way == Way::Usual);
                let are_long = |count| {
                    is_count
                        || way == Way::Loops
                        || is_integer::<V>() && count <= len / MIN_LOOPED_ITEMS + 1
                        || padding(count).is_some()
                };
                // The last block says whether this one's heads are worth listing.
                let listed = (is_looped && are_long(0)).then(
                    #[inline(always)]
                    || pack(INDICES.as_ptr().cast_mut(), flags, ends),
                );
                let count = if let Some(count) = listed.filter(|&count| are_long(count)) {
                    *ends.add(count) = len as u16;
                    let (padding, value) = (padding(count), |index| *values.add(index));
                    progress.advance(BLOCK / 8);
                    self.by_loops(
                        (keys, slice::from_raw_parts(ends, count + 1)),
                        open,
                        combine,
                        #[inline(always)]
                        |run| match (of_length(run.len()), padding) {
                            (Some(total), _) => total,
                            (None, Some(padding)) => padding.total(run, value, combine),
                            (None, None) => in_a_row(run, value, combine),
                        },
                    );
                    progress.advance(BLOCK / 8);
                    count
                } else {
                    let total =
                        Stretch::of_runs(values, heads, len).scan(open, combine, &mut Halved(progress));
                    progress.advance(BLOCK / 8);
                    let count = pack(values, flags, self.totals.at(self.last));
                    progress.advance(BLOCK / 8);
                    if size_of::<K>() > 0 {
                        pack(keys, flags, self.keys.at(self.last + 1));
                    }
                    *self.totals.at(self.last + count) = total;
                    count
                };
                (self.last, is_looped) = (self.last + count, are_long(count));
                open = Some(*self.totals.at(self.last));
            }
        }
    }

    /// Writes the parts of a block, given where each ends. The first goes on with the last so far, whose total is `open`.
    ///
    /// # Safety
    /// There is a key for each of the block's items, which are at least one. The rooms have as many more slots.
    #[inline(always)]
    unsafe fn by_loops(
        &self,
        (keys, ends): (*mut K, &[u16]),
        open: Option<V>,
        combine: &impl Fn(V, V) -> V,
        total_of: impl Fn(Range<usize>) -> V,
    ) {
        let (first_keys, totals) = (self.keys.at(self.last + 1), self.totals.at(self.last));
        let (starts_with_head, mut start) = (ends[0] == 0, 0);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            for (part, &end) in ends.iter().enumerate().skip(starts_with_head.into()) {
                (*totals.add(part), start) = (total_of(start..end.into()), end.into());
            }
            for (part, &head) in ends[..ends.len() - 1].iter().enumerate() {
                *first_keys.add(part) = *keys.add(head.into());
            }
            if let Some(open) = open.filter(|_| !starts_with_head) {
                *totals = combine(open, *totals);
            }
        }
    }
}

static INDICES: [u16; BLOCK] = {
    let (mut indices, mut index) = ([0; BLOCK], 0);
    while index < BLOCK {
        (indices[index], index) = (index as u16, index + 1);
    }
    indices
};

/// For work that is half of what its positions take.
struct Halved<'p, P>(&'p mut P);

impl<P: Progress> Progress for Halved<'_, P> {
    #[inline(always)]
    fn advance(&mut self, positions: usize) {
        self.0.advance(positions / 2);
    }
}

/// Writes how many of the heads come before each.
///
/// # Safety
/// Both rooms have `len` slots, and the heads have been written.
#[cold]
pub(crate) unsafe fn count_heads(heads: Room<bool>, len: usize, counts: Room<u16>) {
    let mut count = 0;
    for index in 0..len {
        // SAFETY: the caller's promise is passed on.
        unsafe { (*counts.at(index), count) = (count, count + u16::from(*heads.at(index))) };
    }
}
