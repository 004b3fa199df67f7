//! Keeps the first few items of each segment by a key, in one pass.
//!
//! A thread gathers the items that beat its bound, and whenever it has twice what it needs, drops the worse half and
//! tightens the bound. What it has of a segment that goes beyond its chunk meets the other threads' at the end.

use std::cmp::Ordering;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::slice::ParallelSliceMut;

use super::spares::Spares;
use super::{Chunks, Sharing};
use crate::iter::{Chain, Cursor, Quota};
use crate::operator::Mode;
use crate::{Key, Result, key_cmp, lock};

/// Room for at least so many more than are needed, since tightening the bound has a fixed cost too.
const MIN_SLACK: usize = 32;
/// Fewer entries are sorted by one thread.
const MIN_SHARED: usize = 1 << 14;

/// A key, a position and an item.
type Entry<K, T> = (K, usize, T);

/// The best that one thread has seen of a segment.
struct Shortlist<K, T> {
    segment: usize,
    entries: Vec<Entry<K, T>>,
    /// Enough entries are known that do not come after this.
    bound: Option<(K, usize)>,
}

/// Calls `place` with the index in the result, the item and its position, for each item that is kept. Counts them.
pub(crate) fn top_k<M: Mode, T: Copy + Send, K: Key>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = T>,
    quota: &Quota<'_>,
    key_of: impl Fn(T) -> K + Sync,
    place: impl Fn(usize, T, usize) + Sync,
) -> Result<usize> {
    let (lists, unfinished, placed) = (Spares::new(), Mutex::new(Vec::new()), AtomicUsize::new(0));
    let finish = |list: &mut Shortlist<K, T>| {
        list.trim(quota.k);
        match list.entries.len() {
            MIN_SHARED.. if chunks.sharing == Sharing::Free => list.entries.par_sort_unstable_by(compare),
            _ => list.entries.sort_unstable_by(compare),
        }
        let (first, count) = (quota.first_index(list.segment), list.entries.len());
        (first..).zip(list.entries.drain(..)).for_each(|(index, entry)| place(index, entry.2, entry.1));
        list.bound = None;
        count
    };
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let (cursor, end) = (unsafe { chain.cursor(chunk) }, chunk.start + chunk.len);
        let segments = quota.cuts.starting_before(chunk.start + 1) - 1..quota.cuts.starting_before(end);
        lists.lend(Shortlist::new, |list| {
            let mut count = 0;
            for segment in segments {
                if list.segment != segment && !list.entries.is_empty() {
                    list.trim(quota.k);
                    lock(&unfinished).push(std::mem::replace(list, Shortlist::new()));
                }
                list.segment = segment;
                let range = quota.cuts.range(segment, chunks.len);
                let entries = (range.start.max(chunk.start)..range.end.min(end)).filter_map(|position| {
                    // SAFETY: each position of the chunk is in one segment.
                    unsafe { cursor.item(position - chunk.start) }.map(|item| (key_of(item), position, item))
                });
                list.consider(entries, quota.k);
                if chunk.start <= range.start && range.end <= end {
                    count += finish(list);
                }
            }
            placed.fetch_add(count, Relaxed);
        });
    })?;

    let mut pieces = lists.into_all();
    pieces.append(&mut lock(&unfinished));
    pieces.retain(|piece| !piece.entries.is_empty());
    pieces.sort_unstable_by_key(|piece| piece.segment);
    let segments: Vec<_> = pieces.chunk_by_mut(|a, b| a.segment == b.segment).map(Mutex::new).collect();
    Chunks::singly(segments.len(), chunks.sharing).for_each(&|chunk| {
        let mut pieces = lock(&segments[chunk.number]);
        let (list, others) = pieces.split_first_mut().expect("a group is never empty");
        others.iter_mut().for_each(|other| list.consider(other.entries.drain(..), quota.k));
        placed.fetch_add(finish(list), Relaxed);
    })?;
    Ok(placed.into_inner())
}

#[inline]
fn compare<K: Key, T>(a: &Entry<K, T>, b: &Entry<K, T>) -> Ordering {
    key_cmp(&a.0, &b.0).then(a.1.cmp(&b.1))
}

impl<K: Key, T> Shortlist<K, T> {
    fn new() -> Self {
        Self { segment: 0, entries: Vec::new(), bound: None }
    }

    #[inline(always)]
    fn consider(&mut self, entries: impl Iterator<Item = Entry<K, T>>, k: usize) {
        let (room, mut bound) = (k.saturating_add(k.max(MIN_SLACK)), self.bound);
        for entry in entries {
            if let Some((key, position)) = bound
                && (key.precedes(&entry.0) || !entry.0.precedes(&key) && position < entry.1)
            {
                continue;
            }
            self.entries.push(entry);
            if self.entries.len() >= room {
                self.trim(k);
                bound = self.bound;
            }
        }
    }

    /// Keeps the first `k` entries in their order, in any order.
    #[inline(never)]
    fn trim(&mut self, k: usize) {
        if self.entries.len() > k {
            let (_, last, _) = self.entries.select_nth_unstable_by(k.saturating_sub(1), compare);
            self.bound = Some((last.0, last.1)).filter(|_| k > 0);
            self.entries.truncate(k);
        }
    }
}
