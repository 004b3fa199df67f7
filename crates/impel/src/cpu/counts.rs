//! Tables with a count for each of several groups.

use std::mem::{MaybeUninit, replace};
use std::ops::Add;

use crate::Number;

/// Replaces each count with the sum of those before it, which is where its group starts if they lie side by side.
#[inline(always)]
pub(super) fn counts_to_starts<T: Copy + Default + Add<Output = T>>(counts: &mut [T]) {
    counts.iter_mut().fold(T::default(), |start, count| start + replace(count, start));
}

#[inline]
pub(super) fn zeroed<N: Number>(slots: &mut [MaybeUninit<N>]) -> &mut [N] {
    slots.fill(MaybeUninit::new(N::ZERO));
    // SAFETY: they have all been written.
    unsafe { slots.assume_init_mut() }
}
