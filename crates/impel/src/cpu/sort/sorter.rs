//! The scheme that all sorts follow.

use std::ops::Range;

use super::crew::{Crew, MIN_SHARED_ROWS};
use super::deal::{Pile, gather};
use super::packed::Table;
use super::workspace::Workspace;
use super::{Job, MAX_BUCKETS, Order, Slope};
use crate::cpu::spares::Spares;
use crate::memory::HostScratch;
use crate::segments::Cuts;
use crate::{DevicePtr, Result};

/// Enough buckets to keep many threads evenly busy.
const MIN_BUCKETS: usize = 128;
/// What a bucket should hold, if there may be enough of them.
const BUCKET_BYTES: usize = 1 << 16;
/// The least that a bucket should hold, to be worth its blocks.
const MIN_BUCKET_ROWS: usize = 1 << 11;
/// The most memory that a thread takes to sort a bucket.
const MAX_ROOM_BYTES: usize = 4 << 20;
/// A copy of more than this would not stay in the caches.
const MAX_CACHED_BYTES: usize = 16 << 20;
/// The bits of any key run out sooner, and a total order all but surely does.
const MAX_DEPTH: u32 = 32;
/// Fewer rows are sorted without a look at whether they need it.
const MIN_SURVEYED_ROWS: usize = 32;
/// Rows that are out of order mostly show it within so many.
const GLANCE_ROWS: usize = 9;

/// # Safety
/// The table has the job's rows, which nothing else uses, and the order is of those.
pub(super) unsafe fn sort(table: &dyn Table, order: &dyn Order, job: Job<'_>) -> Result<()> {
    let Job { device, len, cuts, is_parallel } = job;
    let small = match len {
        ..=MIN_SHARED_ROWS => MIN_SHARED_ROWS,
        _ => (len / 32).min(MAX_ROOM_BYTES / order.room_for_a_row().max(1)).max(MIN_SHARED_ROWS),
    };
    let (crew, mut memory) = (Crew::new(is_parallel), HostScratch::new(device));
    let mut sorter =
        Sorter { table, order, small, scratch: DevicePtr::from_address(0), crew, spaces: Spares::new() };
    let mut allocate = || memory.allocate(len * table.row_bytes());
    if let Some(cuts) = cuts {
        if cuts.longest(len) > small {
            sorter.scratch = allocate()?;
        }
        sorter.sort_segments(cuts, len);
    } else if len <= small {
        sorter.sort_small(0..len, &mut Workspace::new());
    } else if !sorter.sort_without_dealing(&(0..len)) {
        sorter.scratch = allocate()?;
        sorter.sort_large(0..len, 0);
    }
    sorter.crew.finish()
}

/// Each method is given a range that no other thread has, in the table or in the scratch memory.
struct Sorter<'a> {
    table: &'a dyn Table,
    order: &'a dyn Order,
    /// The most rows that one core sorts by itself.
    small: usize,
    /// Room for all the rows, if any range is not small.
    scratch: DevicePtr<u8>,
    crew: Crew,
    spaces: Spares<Box<Workspace>>,
}

impl Sorter<'_> {
    fn with_space(&self, work: impl FnOnce(&mut Workspace)) {
        self.spaces.lend(|| Box::new(Workspace::new()), |space| work(space));
    }

    /// Each task takes the segments that start in its part of the rows.
    fn sort_segments(&self, cuts: Cuts<'_>, len: usize) {
        self.crew.map_parts(&(0..len), 16, &|part| {
            let mut space = Workspace::new();
            for segment in cuts.starting_before(part.start)..cuts.starting_before(part.end) {
                match cuts.range(segment, len) {
                    range if range.len() <= self.small => self.sort_small(range, &mut space),
                    range if self.sort_without_dealing(&range) => {}
                    range => self.sort_large(range, 0),
                }
            }
        });
    }

    #[inline]
    fn sort_small(&self, range: Range<usize>, space: &mut Workspace) {
        if range.len() > 1 && (range.len() < MIN_SURVEYED_ROWS || !self.settle(&range)) {
            // SAFETY: the range is this call's.
            self.crew.attempt(|| unsafe { self.order.sort_small(range, space) });
        }
    }

    fn sort_without_dealing(&self, range: &Range<usize>) -> bool {
        // SAFETY: the range is this call's.
        self.settle(range) || unsafe { self.order.sort_by_counting(range, &self.crew) }
    }

    /// Sorts rows that are in order already, or in the reverse of it, and says whether they were.
    fn settle(&self, range: &Range<usize>) -> bool {
        // SAFETY: the part is in the range, and nothing is being written.
        let holds =
            |part, slope| self.crew.attempt(|| unsafe { self.order.has_slope(part, slope) }) == Some(true);
        let everywhere = |range: Range<usize>, task: &(dyn Fn(Range<usize>) -> bool + Sync)| match range.len()
            <= self.small
        {
            true => task(range),
            false => !self.crew.map_parts(&range, 4, task).contains(&false),
        };
        let has_slope = |slope| {
            holds(range.start..range.start + GLANCE_ROWS, slope)
                && everywhere(range.start..range.end - 1, &|part| holds(part.start..part.end + 1, slope))
        };
        has_slope(Slope::Rising)
            || has_slope(Slope::Falling)
                && everywhere(range.start..range.start + range.len() / 2, &|part| {
                    // SAFETY: the part and its mirror image are this task's.
                    unsafe { self.table.mirror(part, range.start + range.end - 1) };
                    true
                })
    }

    fn sort_large(&self, range: Range<usize>, depth: u32) {
        let Some((piles, buckets)) = self.deal(&range) else { return };
        let mut starts = vec![range.start];
        for bucket in 0..buckets {
            starts.push(starts[bucket] + piles.iter().map(|pile| pile.count(bucket)).sum::<usize>());
        }
        let range_of = |bucket: usize| starts[bucket]..starts[bucket + 1];
        // SAFETY: the piles are this call's, and each of their rows has a position of its own in the range.
        let gather = |piles, bucket, start| unsafe {
            gather((self.table, self.scratch.as_raw()), piles, bucket, start)
        };
        let is_small = |bucket| range_of(bucket).len() <= self.small || depth == MAX_DEPTH;
        self.crew.map(buckets, &|bucket| {
            if is_small(bucket) {
                gather(&piles, bucket, starts[bucket]);
                return self.with_space(|space| self.sort_small(range_of(bucket), space));
            }
            self.crew.map(piles.len(), &|number| {
                let before: usize = piles[..number].iter().map(|pile| pile.count(bucket)).sum();
                gather(&piles[number..=number], bucket, starts[bucket] + before);
            });
        });
        // Only now is the scratch memory free again.
        let large: Vec<_> = (0..buckets).filter(|&bucket| !is_small(bucket)).map(range_of).collect();
        self.crew.map(large.len(), &|number| {
            if !self.sort_without_dealing(&large[number]) {
                self.sort_large(large[number].clone(), depth + 1);
            }
        });
    }

    /// Copies the range to the scratch memory, and counts the buckets that it is in there.
    fn deal(&self, range: &Range<usize>) -> Option<(Vec<Pile>, usize)> {
        let bytes = range.len() * self.table.row_bytes();
        let wanted =
            (bytes / BUCKET_BYTES).clamp(MIN_BUCKETS, MAX_BUCKETS / 2 - 1).min(range.len() / MIN_BUCKET_ROWS);
        // SAFETY: the range is this call's, and nothing is being written.
        let split = self.crew.attempt(|| unsafe { self.order.split(range.clone(), wanted) })?;
        let piles = self.crew.map_parts(range, 3, &|part| {
            let mut pile = None;
            self.with_space(|space| {
                let memory = (self.table, self.scratch.as_raw());
                // SAFETY: the part is this task's.
                pile = self
                    .crew
                    .attempt(|| unsafe { Pile::deal(memory, part, &split, space, bytes > MAX_CACHED_BYTES) });
            });
            pile
        });
        Some((piles.into_iter().collect::<Option<_>>()?, split.buckets))
    }
}
