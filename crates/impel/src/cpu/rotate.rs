//! Rotates a long slice in place.
//!
//! Seen as rows as long as its shorter side, that side is swapped with one row after another. The columns do not meet,
//! so each job takes a strip of them. What is left is a shorter rotation. Once the side is too short to cut into strips,
//! the jobs are stretches of the slice instead.

use std::slice;

use super::simd::widened;
use super::{Chunks, Sharing};
use crate::{DevicePtr, Result};

/// A strip's width. It stays in the core's cache from one swap to the next.
const STRIP_BYTES: usize = 16 << 10;
/// A side has at least this many bytes if it is cut into strips.
const MIN_SIDE_BYTES: usize = 16 * STRIP_BYTES;
/// Each stretch copies as many items aside as the side has, so there are few, and they are so many times as long.
const MAX_STRETCHES: usize = 64;
const MIN_SIDES_IN_STRETCH: usize = 4;
const MIN_STRETCH_BYTES: usize = 64 << 10;

/// Moves the first `count` items to the end. They have a size.
pub(crate) fn rotate<T: Copy + Send + Sync>(mut items: &mut [T], mut count: usize) -> Result<()> {
    loop {
        let (len, start) = (items.len(), DevicePtr::from_raw(items.as_mut_ptr()));
        let (side, goes_up) = (count.min(len - count), count <= len - count);
        // Where so many items start, that are so far from the end that the side comes from.
        let at = move |distance: usize, count: usize| {
            (start + if goes_up { distance } else { len - distance - count }).as_raw()
        };
        if side == 0 {
            return Ok(());
        }
        if side * size_of::<T>() < MIN_SIDE_BYTES {
            // SAFETY: `at` stays within the items, and nothing else uses them.
            return unsafe { shift(at, len, side) };
        }
        let (swaps, width) = (len / side - 1, STRIP_BYTES.div_ceil(size_of::<T>()));
        let strips = side.div_ceil(width);
        Chunks::singly(strips, Sharing::Free).in_any_order().for_each(&|job| {
            // Each thread goes up through memory, as it does within a strip.
            let column = width * if goes_up { job.number } else { strips - 1 - job.number };
            let width = width.min(side - column);
            for distance in (0..swaps).map(|row| row * side + column) {
                let (near, far) = (at(distance, width), at(distance + side, width));
                widened(
                    // SAFETY: the strip is this job's, in two rows that are within the items.
                    #[inline(always)]
                    || unsafe { std::ptr::swap_nonoverlapping(near, far, width) },
                );
            }
        })?;
        let settled = swaps * side;
        (items, count) = if goes_up {
            (&mut items[settled..], side)
        } else {
            (&mut items[..len - settled], count - settled)
        };
    }
}

/// Moves the `side` nearest of `len` items to the far end, and the others nearer.
///
/// # Safety
/// `at` gives where a count of them starts, by their distance, and nothing else uses them.
unsafe fn shift<T: Copy + Send + Sync>(
    at: impl Fn(usize, usize) -> *mut T + Sync,
    len: usize,
    side: usize,
) -> Result<()> {
    let shortest = (MIN_SIDES_IN_STRETCH * side).max(MIN_STRETCH_BYTES / size_of::<T>());
    let count = (len / shortest).clamp(1, MAX_STRETCHES);
    let edge = |number: usize| if number == count { len } else { len / count * number };
    let stretches = Chunks::singly(count, Sharing::Free).in_any_order();
    // SAFETY: the caller's promise. Each job keeps to its stretch, which is no shorter than the side.
    unsafe {
        let firsts =
            stretches.map(&|job| slice::from_raw_parts(at(edge(job.number), side), side).to_vec())?;
        stretches.for_each(&|job| {
            let (start, moved) = (edge(job.number), edge(job.next) - edge(job.number) - side);
            at(start, moved).copy_from(at(start + side, moved), moved);
            at(start + moved, side).copy_from_nonoverlapping(firsts[job.next % count].as_ptr(), side);
        })
    }
}
