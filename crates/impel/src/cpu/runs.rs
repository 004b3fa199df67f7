//! The totals of the runs that end in a chunk.

use std::slice;

use super::flags::pack;
use super::scan::{BLOCK, Stretch};
use super::{Chunk, Progress, Room};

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
                for index in 0..len {
                    ((*keys.add(index), *heads.add(index)), *totals.add(index)) = item(first + index);
                }
                let total = Stretch::of_runs(totals, heads, len).scan(open, combine, progress);
                let heads = slice::from_raw_parts(heads, len);
                parts.last += pack(totals, heads, totals);
                if size_of::<K>() > 0 {
                    pack(keys, heads, keys);
                }
                (*parts.totals.at(parts.last), open) = (total, Some(total));
            }
        }
        parts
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
