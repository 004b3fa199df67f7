//! The totals of the runs that end in a chunk.

use std::slice;

use super::flags::{first_set, pack};
use super::scan::{BLOCK, Stretch};
use super::tree::{in_a_row, is_integer};
use super::{Chunk, Progress, Room};

/// Where runs are shorter than this on average, one scan is faster than a loop for each.
pub(super) const MIN_LOOPED_ITEMS: usize = 128;

/// A chunk's heads cut it into parts, of which the first goes on with an earlier run, and may be empty.
pub(crate) struct Parts<K, V> {
    /// The first key of each part. That of the first part has not been written.
    pub(crate) keys: Room<K>,
    /// The total of each. If the first part is empty, its total is just some value of the chunk.
    pub(crate) totals: Room<V>,
    /// Whether each item is a head.
    pub(crate) heads: Room<bool>,
    /// The number of the last part, which is that of the heads.
    pub(crate) last: usize,
    /// The number of items.
    pub(crate) len: usize,
}

impl<K: Copy, V: Copy> Parts<K, V> {
    /// Calls `item` once with each index below `len`. With no items, no total is written.
    #[inline(always)]
    pub(crate) fn new(
        chunk: Chunk<'_>,
        len: usize,
        item: impl Fn(usize) -> ((K, bool), V),
        combine: &impl Fn(V, V) -> V,
        progress: &mut impl Progress,
    ) -> Self {
        let mut parts = Self {
            keys: chunk.room(len + 1),
            totals: chunk.room(len + 1),
            heads: chunk.room(len),
            last: 0,
            len,
        };
        let mut open = None;
        for first in (0..len).step_by(BLOCK) {
            let (keys, totals) = (parts.keys.at(parts.last + 1), parts.totals.at(parts.last));
            let (heads, len) = (parts.heads.at(first), BLOCK.min(len - first));
            // SAFETY: there are no more heads than items so far, so each room has space for the block.
            unsafe {
                let mut count = 0u16;
                for index in 0..len {
                    let ((key, is_head), value) = item(first + index);
                    (*keys.add(index), *heads.add(index), *totals.add(index)) = (key, is_head, value);
                    count += u16::from(is_head);
                }
                let flags = slice::from_raw_parts(heads, len);
                let total = if is_integer::<V>() && usize::from(count) <= len / MIN_LOOPED_ITEMS + 1 {
                    by_loops((keys, flags, totals), open, combine)
                } else {
                    let total = Stretch::of_runs(totals, heads, len).scan(open, combine, progress);
                    pack(totals, flags, totals);
                    if size_of::<K>() > 0 {
                        pack(keys, flags, keys);
                    }
                    total
                };
                parts.last += usize::from(count);
                (*parts.totals.at(parts.last), open) = (total, Some(total));
            }
        }
        parts
    }
}

/// Packs each head's key and the total before it, as a scan and two packs would, and gives the total after the last.
///
/// # Safety
/// There is a key and a value for each head's flag, and at least one.
#[inline(always)]
unsafe fn by_loops<K: Copy, V: Copy>(
    (keys, heads, values): (*mut K, &[bool], *mut V),
    before: Option<V>,
    combine: &impl Fn(V, V) -> V,
) -> V {
    // SAFETY: a head's slot is at or before its item, and is written once that item has been read.
    unsafe {
        let (mut total, mut start, mut count) = (before.unwrap_or(*values), 0, 0);
        while start < heads.len() {
            let end = first_set(&heads[start + 1..]).map_or(heads.len(), |distance| start + 1 + distance);
            let own = in_a_row(
                start..end,
                #[inline(always)]
                |index| *values.add(index),
                combine,
            );
            if heads[start] {
                (*keys.add(count), *values.add(count), count) = (*keys.add(start), total, count + 1);
            }
            total = if heads[start] || before.is_none() { own } else { combine(total, own) };
            start = end;
        }
        total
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
