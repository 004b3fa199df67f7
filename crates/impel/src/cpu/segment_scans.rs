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
    let (relay, occupied) = (Relay::new(None::<T>), cuts.occupied(chunks.len));
    let (from, to) = (DevicePtr::from_raw(from), DevicePtr::from_raw(to));
    chunks.merged().for_each(&|chunk| {
        let (from, to) = ((from + chunk.start).as_raw().cast_const(), (to + chunk.start).as_raw());
        let (occupied, (ended, len)) = (occupied, occupied.ending_in(chunk));
        // SAFETY: the chunk is within both slices, and no other reads or writes there.
        unsafe {
            // The next chunk needs only the total of the other items, and need not wait for the scan.
            let tail = (len < chunk.len).then(|| {
                widened(
                    #[inline(always)]
                    || in_a_row(len..chunk.len, |index| *from.add(index), combine),
                )
            });
            let mut earlier = relay.pass(chunk, |earlier| {
                let before = earlier.filter(|_| len == 0).or(initial);
                tail.map(|tail| before.map_or(tail, |before| combine(before, tail)))
            });
            let upcoming = from.wrapping_byte_add(AHEAD_BYTES);
            let course = Course { from, to, is_inclusive: initial.is_none(), is_streamed: false, upcoming };
            let (mut start, mut ordinal) = (0, ended.start);
            while start < chunk.len {
                let end = chunk.len.min(occupied.end(ordinal) - chunk.start);
                scan(&course.skip(start), end - start, earlier.take().or(initial), combine);
                (start, ordinal) = (end, ordinal + 1);
            }
        }
    })
}
