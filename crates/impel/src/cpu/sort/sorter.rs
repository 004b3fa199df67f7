//! The scheme that all sorts follow.

use std::ops::Range;
use std::sync::OnceLock;

use super::deal::{Pile, gather};
use super::order::Order;
use super::packed::Table;
use super::workspace::Workspace;
use super::{Job, MAX_BUCKETS, survey};
use crate::cpu::spares::Spares;
use crate::cpu::workers::caught;
use crate::cpu::{Chunks, Sharing};
use crate::memory::HostScratch;
use crate::segments::Cuts;
use crate::{DevicePtr, Error, Result};

/// Enough buckets to keep many threads evenly busy.
const MIN_BUCKETS: usize = 128;
/// What a bucket should hold, if there may be enough of them.
const BUCKET_BYTES: usize = 1 << 16;
/// The least that a bucket should hold, to be worth its blocks.
const MIN_BUCKET_ROWS: usize = 1 << 11;
/// The parts that threads deal are multiples of this, so that they start on lines of the cache.
const MIN_PART_ROWS: usize = 1 << 12;
const PARTS_PER_THREAD: usize = 3;
/// So many rows in long segments are surely worth sharing.
const MIN_EAGER_ROWS: usize = 1 << 17;
/// The most memory that a thread takes to sort a bucket.
const MAX_ROOM_BYTES: usize = 4 << 20;
/// A copy of more than this would not stay in the caches.
const MAX_CACHED_BYTES: usize = 16 << 20;
/// The bits of any key run out sooner, and a total order all but surely does.
const MAX_DEPTH: u32 = 32;

/// # Safety
/// The table has the job's rows, which nothing else uses, and the order is of those.
#[inline(always)]
pub(super) unsafe fn sort(table: &dyn Table, order: &impl Order, job: &Job<'_>) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        if job.cuts.is_none() && job.len <= order.traits().max_unshared {
            caught(
                #[inline(always)]
                || sort_small(table, order, 0..job.len, &mut Workspace::new()),
            )
        } else {
            sort_in_steps(table, order, job)
        }
    }
}

/// # Safety
/// As for [`sort`], with the rows of the range.
#[inline(always)]
unsafe fn sort_small(
    table: &dyn Table,
    order: &(impl Order + ?Sized),
    range: Range<usize>,
    space: &mut Workspace,
) {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        if range.len() > 1
            && (range.len() < order.traits().min_surveyed
                || !survey::settle_small(table, order, range.clone()))
        {
            order.sort_small(range, space);
        }
    }
}

/// # Safety
/// As for [`sort`].
unsafe fn sort_in_steps(table: &dyn Table, order: &dyn Order, job: &Job<'_>) -> Result<()> {
    let (Job { device, len, cuts, sharing }, traits) = (*job, order.traits());
    let small = (len / 32).min(MAX_ROOM_BYTES / traits.room_for_a_row.max(1)).max(traits.max_unshared);
    let (mut memory, scratch) = (HostScratch::new(device), DevicePtr::from_address(0));
    let mut sorter = Sorter { table, order, small, sharing, scratch, failure: OnceLock::new() };
    let mut allocate = || memory.allocate(len * table.row_bytes());
    if let Some(cuts) = cuts {
        if cuts.longest(len) > small {
            sorter.scratch = allocate()?;
        }
        sorter.sort_segments(cuts, len)?;
    } else if !sorter.sort_without_dealing(0..len)? {
        sorter.scratch = allocate()?;
        sorter.sort_large(0..len, 0)?;
    }
    sorter.failure.into_inner().map_or(Ok(()), Err)
}

/// Each method is given a range that no other thread has, in the table or in the scratch memory.
struct Sorter<'a> {
    table: &'a dyn Table,
    order: &'a dyn Order,
    /// The most rows that one core sorts by itself.
    small: usize,
    sharing: Sharing,
    /// Room for all the rows, if any range is not small.
    scratch: DevicePtr<u8>,
    /// The first in a task that cannot stop the others.
    failure: OnceLock<Error>,
}

impl Sorter<'_> {
    /// Does `work` unless something has failed.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) {
        if self.failure.get().is_none()
            && let Err(error) = work()
        {
            self.failure.get_or_init(|| error);
        }
    }

    /// So many tasks, which between them cover a range that is too long for one core.
    fn tasks(&self, count: usize) -> Chunks {
        Chunks::singly(count, self.sharing).eager()
    }

    /// Each chunk takes the segments that start in it.
    fn sort_segments(&self, cuts: Cuts<'_>, len: usize) -> Result<()> {
        let (chunks, longest) = (Chunks::new(len, 0, self.sharing), cuts.longest(len));
        let chunks =
            if longest >= MIN_PART_ROWS && len >= MIN_EAGER_ROWS { chunks.eager() } else { chunks.merged() };
        let are_short = longest < self.order.traits().min_surveyed.min(self.small);
        chunks.in_any_order().for_each(&|chunk| {
            let mut space = Workspace::new();
            let segments = cuts.starting_before(chunk.start)..cuts.starting_before(chunk.start + chunk.len);
            if are_short {
                // SAFETY: the segments are this chunk's.
                return unsafe { self.order.sort_each((cuts, len), segments, &mut space) };
            }
            for segment in segments {
                match cuts.range(segment, len) {
                    // SAFETY: the segment is this chunk's.
                    range if range.len() <= self.small => unsafe {
                        sort_small(self.table, self.order, range, &mut space)
                    },
                    range => self.attempt(|| self.sort_any(range, 0)),
                }
            }
        })
    }

    fn sort_any(&self, range: Range<usize>, depth: u32) -> Result<()> {
        if self.sort_without_dealing(range.clone())? { Ok(()) } else { self.sort_large(range, depth) }
    }

    fn sort_without_dealing(&self, range: Range<usize>) -> Result<bool> {
        // SAFETY: the range is this call's.
        unsafe {
            Ok(survey::settle(self.table, self.order, range.clone(), self.sharing)?
                || self.order.sort_by_counting(range, self.sharing)?)
        }
    }

    fn sort_large(&self, range: Range<usize>, depth: u32) -> Result<()> {
        let spaces = Spares::new();
        let with_space = |work: &mut dyn FnMut(&mut Workspace)| {
            spaces.lend(|| Box::new(Workspace::new()), |space| work(space))
        };
        let (piles, buckets) = self.deal(&range, &with_space)?;
        let mut starts = vec![range.start];
        for bucket in 0..buckets {
            starts.push(starts[bucket] + piles.iter().map(|pile| pile.count(bucket)).sum::<usize>());
        }
        let range_of = |bucket: usize| starts[bucket]..starts[bucket + 1];
        // SAFETY: the piles are this call's, and each of their rows has a position of its own in the range.
        let gather = |piles, bucket, start| unsafe {
            gather((self.table, self.scratch.as_raw()), piles, bucket, start)
        };
        let (small, large): (Vec<_>, Vec<_>) =
            (0..buckets).partition(|&bucket| range_of(bucket).len() <= self.small || depth == MAX_DEPTH);
        // A large bucket is gathered a pile at a time. No task may fail, or some rows would stay in the piles.
        self.tasks(small.len() + large.len() * piles.len()).for_each(&|task| {
            if let Some(&bucket) = small.get(task.number) {
                gather(&piles, bucket, starts[bucket]);
                // SAFETY: the bucket is this task's.
                let mut sort =
                    |space: &mut _| unsafe { sort_small(self.table, self.order, range_of(bucket), space) };
                self.attempt(|| caught(|| with_space(&mut sort)));
            } else {
                let number = task.number - small.len();
                let (bucket, pile) = (large[number / piles.len()], number % piles.len());
                let before: usize = piles[..pile].iter().map(|pile| pile.count(bucket)).sum();
                gather(&piles[pile..=pile], bucket, starts[bucket] + before);
            }
        })?;
        drop(spaces);
        // Only now is the scratch memory free again.
        self.tasks(large.len())
            .for_each(&|task| self.attempt(|| self.sort_any(range_of(large[task.number]), depth + 1)))
    }

    /// Copies the range to the scratch memory, and counts the buckets that it is in there.
    fn deal(&self, range: &Range<usize>, with_space: &Lender<'_>) -> Result<(Vec<Pile>, usize)> {
        let bytes = range.len() * self.table.row_bytes();
        let wanted =
            (bytes / BUCKET_BYTES).clamp(MIN_BUCKETS, MAX_BUCKETS / 2 - 1).min(range.len() / MIN_BUCKET_ROWS);
        // SAFETY: the range is this call's, and nothing is being written.
        let split = caught(|| unsafe { self.order.split(range.clone(), wanted) })?;
        let rows =
            range.len().div_ceil(PARTS_PER_THREAD * self.sharing.threads()).next_multiple_of(MIN_PART_ROWS);
        let piles = self.tasks(range.len().div_ceil(rows)).map(&|task| {
            let (start, mut pile) = (range.start + task.number * rows, None);
            with_space(&mut |space| {
                let (memory, part) =
                    ((self.table, self.scratch.as_raw()), start..range.end.min(start + rows));
                // SAFETY: the part is this task's.
                pile = Some(unsafe { Pile::deal(memory, part, &split, space, bytes > MAX_CACHED_BYTES) });
            });
            pile.expect("the part has been dealt")
        })?;
        Ok((piles, split.buckets))
    }
}

type Lender<'a> = dyn Fn(&mut dyn FnMut(&mut Workspace)) + Sync + 'a;
