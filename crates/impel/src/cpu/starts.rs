//! Where each of several groups starts, if they lie side by side.

use std::mem::replace;
use std::ops::Add;

/// Replaces each count with the sum of those before it.
#[inline(always)]
pub(super) fn counts_to_starts<T: Copy + Default + Add<Output = T>>(counts: &mut [T]) {
    counts.iter_mut().fold(T::default(), |start, count| start + replace(count, start));
}
