//! Sorts only as far as it takes to put the keys of some ranks in their places, on one core.

use std::cmp::Ordering;

use super::{compare_keys, numbers};
use crate::Key;

/// Puts at each of the `ranks`, which rise, a key that a sort could put there. No key before it then comes after it,
/// and none after it comes before. Among numbers, it is the key that a stable sort would.
#[inline]
pub(crate) fn select<K: Key>(keys: &mut [K], ranks: &[usize]) {
    if const { K::CODING.is_some() } {
        let coding = const { &K::CODING }.as_ref().expect("they have one");
        // SAFETY: a type with a coding is laid out as an integer, and the keys are only permuted.
        unsafe { numbers::select(keys.as_mut_ptr().cast(), keys.len(), size_of::<K>(), coding, ranks) }
    } else {
        select_by(keys, 0, ranks, compare_keys);
    }
}

/// The same by comparing. The first of the items has rank `start`.
pub(super) fn select_by<T>(
    items: &mut [T],
    start: usize,
    ranks: &[usize],
    compare: impl Fn(&T, &T) -> Ordering + Copy,
) {
    let Some(&middle) = ranks.get(ranks.len() / 2) else { return };
    let (lower, _, upper) = items.select_nth_unstable_by(middle - start, compare);
    select_by(lower, start, &ranks[..ranks.partition_point(|&rank| rank < middle)], compare);
    select_by(upper, middle + 1, &ranks[ranks.partition_point(|&rank| rank <= middle)..], compare);
}
