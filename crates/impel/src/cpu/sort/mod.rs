//! Both sorts are one scheme: all threads deal the rows stably into buckets, back and forth between the rows and a
//! copy, until a bucket fits one core's cache and is sorted there. An [`Order`] chooses the buckets and sorts
//! the small ones.
//!
//! No step spoils its source. So whatever the user's code does, giving up on a range leaves a permutation.

mod comparison;
mod digits;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::workers::fault_of;
use crate::memory::HostScratch;
use crate::segments::Cuts;
use crate::sort::Rows;
use crate::{Error, Fault, Result};
pub(crate) use comparison::ByComparison;
pub(crate) use digits::ByDigits;

/// A range of this size and a copy of it stay in a core's own cache.
const SMALL_BYTES: usize = 1 << 18;
/// More streams of writes than this would miss the caches for addresses.
const BUCKETS: usize = 256;
/// The digits of any key run out sooner, and a total order all but surely does.
const MAX_DEPTH: u32 = 32;
/// Enough parts of a range to keep the threads evenly busy.
const PARTS_PER_THREAD: usize = 4;
/// Items whose buckets are sought together, so that a core can overlap the searches.
const BATCH: usize = 8;

/// How to sort items of type `T`.
pub(crate) trait Order<T>: Sync {
    fn precedes(&self, a: T, b: T) -> bool;

    /// Chooses at least `2^bits` buckets for the items if it can, or gives `None` if they are all equal.
    fn split(&self, items: Items<'_, impl Fn(usize) -> T + Sync>, bits: u32) -> Option<impl Split<T>>;

    fn sort_small(&self, items: &mut [T]);
}

/// A division of items into buckets, each of which comes wholly before the next.
pub(crate) trait Split<T>: Sync {
    fn buckets<const N: usize>(&self, items: [T; N]) -> [u8; N];

    /// Whether the bucket's items are known to be all equal.
    fn is_settled(&self, bucket: usize) -> bool;
}

/// The items that are to be split. `at` must be asked for those in `range` alone.
pub(crate) struct Items<'a, F> {
    crew: &'a Crew,
    range: Range<usize>,
    at: F,
}

/// The threads of a sort, and the first panic among them.
struct Crew {
    is_parallel: bool,
    fault: OnceLock<Fault>,
}

impl Crew {
    /// Gives `None` if `work` panics, or if anything has before.
    fn attempt<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        if self.fault.get().is_some() {
            return None;
        }
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| self.fault.set(fault_of(panic))).ok()
    }

    fn map<R: Send>(&self, count: usize, task: &(dyn Fn(usize) -> R + Sync)) -> Vec<R> {
        match self.is_parallel && count > 1 {
            true => (0..count).into_par_iter().with_max_len(1).map(task).collect(),
            false => (0..count).map(task).collect(),
        }
    }

    /// Cuts `range` into a part for each task.
    fn parts(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let count = if self.is_parallel { PARTS_PER_THREAD * rayon::current_num_threads() } else { 1 };
        let each = range.len().div_ceil(count).max(16 * BUCKETS);
        range.clone().step_by(each).map(|start| start..range.end.min(start + each)).collect()
    }

    fn attempt_each<R: Send>(&self, count: usize, task: &(dyn Fn(usize) -> R + Sync)) -> Option<Vec<R>> {
        self.map(count, &|number| self.attempt(|| task(number))).into_iter().collect()
    }
}

/// # Safety
/// `rows` are `len` rows in the host's memory, which nothing else uses, and any `cuts` suit them.
pub(crate) unsafe fn sort<'a, R: Rows<'a>>(
    rows: R,
    (len, cuts): (usize, Option<Cuts<'_>>),
    order: impl Order<R::Item>,
    mut scratch: HostScratch<'_>,
    is_parallel: bool,
) -> Result<()> {
    let small = (SMALL_BYTES / size_of::<R::Item>().max(1)).max(BUCKETS);
    let mut sorter =
        Sorter { sides: [rows; 2], order, small, crew: Crew { is_parallel, fault: OnceLock::new() } };
    if let Some(cuts) = cuts {
        if cuts.longest(len) > small {
            sorter.sides[1] = rows.twin_in(&mut scratch)?;
        }
        sorter.sort_segments(cuts, len);
    } else if len <= small {
        sorter.sort(0..len, 0);
    } else if sorter.has_descent(len) == Some(true) {
        sorter.sides[1] = rows.twin_in(&mut scratch)?;
        sorter.sort(0..len, 0);
    }
    sorter.crew.fault.into_inner().map_or(Ok(()), |fault| Err(Error::Fault(fault)))
}

/// Each method is given a range that no other thread has, on either side.
struct Sorter<R, O> {
    /// The rows and their copy. A range that has been dealt `depth` times lies on side `depth % 2`.
    sides: [R; 2],
    order: O,
    /// The most rows that are sorted in the cache.
    small: usize,
    crew: Crew,
}

impl<'a, R: Rows<'a>, O: Order<R::Item>> Sorter<R, O> {
    fn side(&self, depth: u32) -> R {
        self.sides[depth as usize % 2]
    }

    /// Unless the rows are nearly sorted, this looks at few of them.
    fn has_descent(&self, len: usize) -> Option<bool> {
        let (rows, parts) = (self.side(0), self.crew.parts(&(1..len)));
        // SAFETY: both are rows, and nothing is being written.
        let descends = |index| unsafe { self.order.precedes(rows.read(index), rows.read(index - 1)) };
        Some(self.crew.attempt_each(parts.len(), &|part| parts[part].clone().any(descends))?.contains(&true))
    }

    /// Each task takes the segments that start in its part of the rows.
    fn sort_segments(&self, cuts: Cuts<'_>, len: usize) {
        let parts = self.crew.parts(&(0..len));
        self.crew.map(parts.len(), &|part| {
            let (Range { start, end }, mut items) = (parts[part].clone(), Vec::new());
            for segment in cuts.starting_before(start)..cuts.starting_before(end) {
                match cuts.range(segment, len) {
                    range if range.len() < 2 => {}
                    range if range.len() <= self.small => _ = self.sort_small(&range, 0, &mut items),
                    range => self.sort(range, 0),
                }
            }
        });
    }

    /// Leaves the range sorted, on the first side.
    fn sort(&self, range: Range<usize>, depth: u32) {
        let is_small = range.len() <= self.small || depth == MAX_DEPTH;
        let done = if is_small {
            self.sort_small(&range, depth, &mut Vec::new())
        } else {
            self.sort_large(&range, depth)
        };
        if done.is_none() {
            self.bring_back(&range, depth);
        }
    }

    /// `items` is empty, and lends its room.
    fn sort_small(&self, range: &Range<usize>, depth: u32, items: &mut Vec<R::Item>) -> Option<()> {
        let (from, to) = (self.side(depth), self.side(0));
        // SAFETY: the range is this call's, and lies on that side.
        items.extend(range.clone().map(|index| unsafe { from.read(index) }));
        self.crew.attempt(|| self.order.sort_small(items))?;
        // SAFETY: the range is this call's.
        range.clone().zip(items.drain(..)).for_each(|(index, item)| unsafe { to.write(index, item) });
        Some(())
    }

    fn sort_large(&self, range: &Range<usize>, depth: u32) -> Option<()> {
        let from = self.side(depth);
        // SAFETY: an order reads within the range, which is this call's, and lies on that side.
        let at = move |index| unsafe { from.read(index) };
        let items = Items { crew: &self.crew, range: range.clone(), at };
        let bits = ((range.len() / self.small).ilog2() + 3).clamp(4, BUCKETS.ilog2());
        let split = self.crew.attempt(|| self.order.split(items, bits))??;
        let buckets = self.deal(range, depth, &split)?;
        self.crew.map(BUCKETS, &|bucket| match buckets[bucket].clone() {
            range if range.len() < 2 || split.is_settled(bucket) => self.bring_back(&range, depth + 1),
            range => self.sort(range, depth + 1),
        });
        Some(())
    }

    /// Copies the range to the other side, bucket by bucket, and says where each bucket lies. It gives up if
    /// `split` changes its mind about a row.
    fn deal(
        &self,
        range: &Range<usize>,
        depth: u32,
        split: &impl Split<R::Item>,
    ) -> Option<Vec<Range<usize>>> {
        let (from, to, parts) = (self.side(depth), self.side(depth + 1), self.crew.parts(range));
        // SAFETY: the range is this call's, and lies on that side.
        let at = move |index| unsafe { from.read(index) };
        let counts = self.crew.attempt_each(parts.len(), &|part| {
            let mut counts = [0; BUCKETS];
            classify(parts[part].clone(), at, split, |_, bucket| counts[bucket] += 1);
            counts
        })?;
        let (buckets, slots) = lay_out(range.start, &counts);
        let are_dealt = self.crew.attempt_each(parts.len(), &|part| {
            let (mut slots, to, mut is_dealt) = (slots[part].clone(), to, true);
            classify(parts[part].clone(), at, split, |item, bucket| match slots[bucket].next() {
                // SAFETY: each slot is in the range, and is given out once.
                Some(slot) => unsafe { to.write(slot, item) },
                None => is_dealt = false,
            });
            is_dealt
        })?;
        // A part has as many slots as rows, so if no bucket overflowed, all are full.
        are_dealt.into_iter().all(|is_dealt| is_dealt).then_some(buckets)
    }

    /// Moves the range to the first side as it is.
    fn bring_back(&self, range: &Range<usize>, depth: u32) {
        if depth % 2 == 1 {
            let parts = self.crew.parts(range);
            self.crew.map(parts.len(), &|part| {
                let [to, from] = self.sides;
                // SAFETY: the part is this task's, and lies on the second side.
                parts[part].clone().for_each(|index| unsafe { to.write(index, from.read(index)) });
            });
        }
    }
}

/// Calls `visit` with each item in turn, and its bucket.
#[inline(always)]
fn classify<T: Copy>(
    range: Range<usize>,
    at: impl Fn(usize) -> T,
    split: &impl Split<T>,
    mut visit: impl FnMut(T, usize),
) {
    let rest = range.end - range.len() % BATCH;
    for start in (range.start..rest).step_by(BATCH) {
        let items: [T; BATCH] = std::array::from_fn(|offset| at(start + offset));
        items.into_iter().zip(split.buckets(items)).for_each(|(item, bucket)| visit(item, bucket.into()));
    }
    (rest..range.end).map(at).for_each(|item| visit(item, split.buckets([item])[0].into()));
}

/// Given each part's count for each bucket: where the buckets lie, and each part's slots in each.
fn lay_out(mut end: usize, counts: &[[usize; BUCKETS]]) -> (Vec<Range<usize>>, Vec<[Range<usize>; BUCKETS]>) {
    let mut slots = vec![[const { 0..0 }; BUCKETS]; counts.len()];
    let place = |bucket: usize| {
        let start = end;
        for (slots, counts) in slots.iter_mut().zip(counts) {
            slots[bucket] = end..end + counts[bucket];
            end += counts[bucket];
        }
        start..end
    };
    ((0..BUCKETS).map(place).collect(), slots)
}
