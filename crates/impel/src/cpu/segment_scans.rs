//! Scans each segment of a slice by a loop of its own, with no buffer.

use super::runs::MIN_BLOCKED_ITEMS;
use super::scan::suits_vectors;
use super::segment_totals::MAX_LEARNT_ITEMS;
use super::simd::widened;
use super::slice_scan::scan;
use super::sliding::Course;
use super::tree::{in_a_row, is_integer};
use super::{Chunks, Relay};
use crate::segments::Cuts;
use crate::{DevicePtr, Result};

/// Integers in shorter segments than this, on average, are faster by [blocks](super::run_scan).
const MIN_LOOPED_ITEMS: usize = 256;
/// Segments are left whole if there is room for so many of the longest.
const MIN_SHARES: usize = 256;
/// How far the requests for later items are ahead of the work.
const AHEAD_BYTES: usize = 4096;

/// Whether [`scan_segments`] is the faster way for so many items.
#[inline(always)]
pub(crate) fn suits_segment_loops<T>(cuts: Cuts<'_>, items: usize) -> bool {
    let is_learnt = items <= MAX_LEARNT_ITEMS && size_of::<T>() == size_of::<u64>();
    let are_long = || items / MIN_LOOPED_ITEMS >= cuts.count(items);
    !suits_vectors::<T>() || items < MIN_BLOCKED_ITEMS || is_integer::<T>() && (is_learnt || are_long())
}

/// The scan is exclusive if it has an `initial` value.
///
/// # Safety
/// Both slices and the cuts are as long as the pass. The slices are the same or do not overlap, and nothing else uses
/// the second.
#[inline(always)]
pub(crate) unsafe fn scan_segments<T: Copy + Send + Sync>(
    chunks: Chunks,
    (from, to): (*const T, *mut T),
    cuts: Cuts<'_>,
    (combine, initial): (&(impl Fn(T, T) -> T + Sync), Option<T>),
) -> Result<()> {
    let (from, to) = (DevicePtr::from_raw(from), DevicePtr::from_raw(to));
    let (relay, occupied) = (Relay::new(None::<T>), cuts.occupied(chunks.len));
    // A chunk can then finish its last segment itself, and needs nothing of any other.
    let are_short = cuts.longest(chunks.len) <= (chunks.len / MIN_SHARES).max(chunks.each);
    let chunks = if are_short { chunks.without_waits().in_any_order() } else { chunks };
    chunks.merged().for_each(&|chunk| {
        let (from, to) = ((from + chunk.start).as_raw().cast_const(), (to + chunk.start).as_raw());
        let (occupied, (ended, len)) = (occupied, occupied.ending_in(chunk));
        let (mut start, mut ordinal, mut earlier) = (0, ended.start, None);
        // SAFETY: the chunk and its segments are within both slices, and no other chunk reads or writes what it takes.
        unsafe {
            if !are_short {
                // The next chunk needs only the total of the other items, and need not wait for the scan.
                let tail = (len < chunk.len).then(|| {
                    widened(
                        #[inline(always)]
                        || in_a_row(len..chunk.len, |index| *from.add(index), combine),
                    )
                });
                earlier = relay.pass(chunk, |earlier| {
                    let before = earlier.filter(|_| len == 0).or(initial);
                    tail.map(|tail| before.map_or(tail, |before| combine(before, tail)))
                });
            } else if ordinal.checked_sub(1).map_or(0, |before| occupied.end(before)) < chunk.start {
                (start, ordinal) = (occupied.end(ordinal) - chunk.start, ordinal + 1);
            }
            let upcoming = from.wrapping_byte_add(AHEAD_BYTES);
            let course = Course { from, to, is_inclusive: initial.is_none(), is_streamed: false, upcoming };
            let furthest = if are_short { usize::MAX } else { chunk.len };
            while start < chunk.len {
                let end = furthest.min(occupied.end(ordinal) - chunk.start);
                scan(&course.skip(start), end - start, earlier.take().or(initial), combine);
                (start, ordinal) = (end, ordinal + 1);
            }
        }
    })
}
