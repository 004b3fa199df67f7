//! Keeps the first few items of each segment by a key, in one pass.
//!
//! Each thread keeps a [`Shortlist`]. What it has of a segment that goes beyond its chunk meets the other threads' at
//! the end.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::slice::ParallelSliceMut;

use super::shortlist::{MAX_ORDERED, Shortlist, compare};
use super::simd::widened;
use super::spares::Spares;
use super::{Chunk, Chunks, Sharing, ahead};
use crate::iter::{Chain, Cursor, Quota};
use crate::operator::Mode;
use crate::{Key, Result, lock};

/// Fewer entries are sorted by one thread.
const MIN_SHARED: usize = 1 << 14;

/// Calls `place` with the index in the result, the item and its position, for each item that is kept. Counts them.
pub(crate) fn top_k<M: Mode, C: Chain<M, Item = T>, T: Copy + Send, K: Key>(
    chunks: Chunks,
    chain: &C,
    quota: &Quota<'_>,
    key_of: impl Fn(T) -> K + Sync,
    place: impl Fn(usize, T, usize) + Sync,
) -> Result<usize> {
    let (lists, unfinished, placed) = (Spares::new(), Mutex::new(Vec::new()), AtomicUsize::new(0));
    let finish: &(dyn Fn(&mut Shortlist<K, T>) -> usize + Sync) = &|list| {
        list.trim(quota.k);
        match list.entries.len() {
            _ if quota.k <= MAX_ORDERED => {}
            MIN_SHARED.. if chunks.sharing == Sharing::Free => list.entries.par_sort_unstable_by(compare),
            _ => list.entries.sort_unstable_by(compare),
        }
        let (first, count) = (quota.first_index(list.segment), list.entries.len());
        (first..).zip(list.entries.drain(..)).for_each(|(index, entry)| place(index, entry.2, entry.1));
        list.bound = None;
        count
    };
    let work = |chunk: Chunk<'_>, list: &mut Shortlist<K, T>| {
        let (end, mut count) = (chunk.start + chunk.len, 0);
        let segments = quota.cuts.starting_before(chunk.start + 1) - 1..quota.cuts.starting_before(end);
        widened(
            #[inline(always)]
            || {
                // SAFETY: the chunk is one of this pass.
                let (cursor, mut ahead) = (unsafe { chain.cursor(chunk) }, ahead!(chain, chunk));
                for segment in segments {
                    if list.segment != segment && !list.entries.is_empty() {
                        list.trim(quota.k);
                        lock(&unfinished).push(std::mem::replace(list, Shortlist::new()));
                    }
                    list.segment = segment;
                    let range = quota.cuts.range(segment, chunks.len);
                    let mut positions = range.start.max(chunk.start)..range.end.min(end);
                    // SAFETY: each position of the chunk is in one segment, and is taken off it once.
                    let item_at = |position: usize| unsafe { cursor.item(position - chunk.start) };
                    if const { !C::IS_FILTERED } {
                        let item_at = |position| item_at(position).expect("the chain has no gaps");
                        list.prime(&mut positions, item_at, &key_of, quota.k, &mut ahead);
                    }
                    list.screen(positions, item_at, &key_of, quota.k, &mut ahead);
                    if chunk.start <= range.start && range.end <= end {
                        count += finish(list);
                    }
                }
            },
        );
        placed.fetch_add(count, Relaxed);
    };
    let work: &(dyn Fn(Chunk<'_>, &mut Shortlist<K, T>) + Sync) = &work;
    chunks.merged().for_each(&|chunk| match chunk.len == chunks.len {
        true => work(chunk, &mut Shortlist::new()),
        false => lists.lend(Shortlist::new, |list| work(chunk, list)),
    })?;
    if chunks.count() < 2 {
        return Ok(placed.into_inner());
    }

    let mut pieces = lists.into_all();
    pieces.append(&mut lock(&unfinished));
    pieces.retain(|piece| !piece.entries.is_empty());
    pieces.sort_unstable_by_key(|piece| piece.segment);
    let segments: Vec<_> = pieces.chunk_by_mut(|a, b| a.segment == b.segment).map(Mutex::new).collect();
    Chunks::singly(segments.len(), chunks.sharing).for_each(&|chunk| {
        let mut pieces = lock(&segments[chunk.number]);
        let (list, others) = pieces.split_first_mut().expect("a group is never empty");
        others
            .iter_mut()
            .flat_map(|other| other.entries.drain(..))
            .for_each(|entry| list.consider(entry, quota.k));
        placed.fetch_add(finish(list), Relaxed);
    })?;
    Ok(placed.into_inner())
}
