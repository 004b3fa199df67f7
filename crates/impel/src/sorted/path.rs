//! The short searches that both back ends make. Kernels trace these functions, and the CPU runs them.

use impel_macros::kernel;

use crate::Integer;

/// For how many of `0..limit` `holds` is true before it turns false. It takes the fewer calls the fewer they are.
#[kernel]
#[inline(always)]
pub(crate) fn gallop<P: Integer>(limit: P, holds: impl Fn(P) -> bool) -> P {
    let (mut low, mut high) = (P::ZERO, limit);
    while low < high {
        let probe = low + low.min((high - low) / (P::ONE + P::ONE));
        (low, high) = if holds(probe) { (probe + P::ONE, high) } else { (low, probe) };
    }
    low
}

/// Moves a cut of a merge, which is after `i` items of the first input and `j` of the second, to one that set
/// operations can use. They pair the copies of a key in order, so each input must have passed equally many, or all.
///
/// The cut is at the same distance from the start, or one item further if it would part a pair. `is_less` compares
/// what `first` and `second` give.
#[kernel]
#[inline(always)]
pub(crate) fn balance<P: Integer, T: Copy>(
    (i, j): (P, P),
    second_len: P,
    first: impl Fn(P) -> T,
    second: impl Fn(P) -> T,
    is_less: impl Fn(T, T) -> bool,
) -> (P, P) {
    if j == second_len {
        return (i, j);
    }
    let key = second(j);
    let passed = gallop(i, |back| !is_less(first(i - P::ONE - back), key));
    let unpaired = passed - gallop(j.min(passed), |back| !is_less(second(j - P::ONE - back), key));
    if unpaired == P::ZERO {
        return (i, j);
    }
    let half = unpaired / (P::ONE + P::ONE);
    let most = (unpaired - half).min(second_len - j);
    let ahead = P::ONE + gallop(most - P::ONE, |on| !is_less(key, second(j + P::ONE + on)));
    (i - ahead.min(half), j + ahead)
}
