//! Rotates a long slice in place.
//!
//! Seen as rows as long as its shorter side, that side is swapped with one row after another. The columns do not meet,
//! so each job takes a strip of them. What is left is a shorter rotation. Once the side is too short to cut into strips,
//! the jobs are stretches of the slice instead.

use std::slice;

use super::{Chunks, Relay, Sharing};
use crate::{DevicePtr, Result};

/// A strip's width. It stays in the core's cache from one swap to the next.
const STRIP_BYTES: usize = 16 << 10;
/// A side has at least this many bytes if it is cut into strips.
const MIN_SIDE_BYTES: usize = 16 * STRIP_BYTES;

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
        Chunks::singly(side.div_ceil(width), Sharing::Free).in_any_order().for_each(&|job| {
            let (column, width) = (job.number * width, width.min(side - job.number * width));
            for distance in (0..swaps).map(|row| row * side + column) {
                // SAFETY: the strip is this job's, in two rows that are within the items.
                unsafe {
                    std::ptr::swap_nonoverlapping(at(distance, width), at(distance + side, width), width)
                };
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
unsafe fn shift<T: Copy>(at: impl Fn(usize, usize) -> *mut T + Sync, len: usize, side: usize) -> Result<()> {
    // SAFETY: the caller's promise. A chunk writes over the items of others only once they have been read.
    unsafe {
        let (saved, relay) = (slice::from_raw_parts(at(0, side), side).to_vec(), Relay::new(()));
        Chunks::new(len - side, size_of::<T>(), Sharing::Free).for_each(&|chunk| {
            // Only the first of its items go to where earlier chunks' are.
            let (early, late) = (side.min(chunk.len), chunk.len.saturating_sub(side));
            let room = chunk.room::<T>(early).at(0);
            room.copy_from_nonoverlapping(at(side + chunk.start, early), early);
            at(chunk.start + early, late).copy_from(at(side + chunk.start + early, late), late);
            relay.pass(chunk, drop);
            room.copy_to_nonoverlapping(at(chunk.start, early), early);
        })?;
        at(len - side, side).copy_from_nonoverlapping(saved.as_ptr(), side);
    }
    Ok(())
}
