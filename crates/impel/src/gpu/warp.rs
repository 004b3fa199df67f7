//! Totals across the lanes of a warp. Every lane must take part.

use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::{Combine, Maybe, combine_by, present};

#[kernel]
pub(super) fn lane() -> u32 {
    thread() % warp_width()
}

#[kernel]
pub(super) fn warp() -> u32 {
    thread() / warp_width()
}

#[kernel]
pub(super) fn warps() -> u32 {
    threads() / warp_width()
}

/// A value that is the same in every lane, in a form that no compiler knows for the one it has seen.
#[kernel]
pub(super) fn opaque(value: u32) -> u32 {
    from_lane(value, 0)
}

/// A bit for each lane before this one.
#[kernel]
pub(super) fn lanes_below() -> u64 {
    if warp_width() == 32 { ((1u32 << lane()) - 1) as u64 } else { (1 << lane()) - 1 }
}

/// A bit for each lane after this one.
#[kernel]
pub(super) fn lanes_above() -> u64 {
    if warp_width() == 32 { (!1u32 << lane()) as u64 } else { !1 << lane() }
}

/// Gives lane 0 the total of the first `lanes` lanes, a power of two: neighbours first, then pairs, and so on.
#[kernel]
pub(super) fn warp_reduce<T: Copy>(mut total: Maybe<T>, lanes: u32, op: Combine<T>) -> Maybe<T> {
    for step in unrolled(lanes.ilog2()) {
        let (own, next) = (total, from_above(total, 1 << step));
        total = speculate(lane() & ((2 << step) - 1) == 0, || own.then(next, op), own);
    }
    total
}

/// Gives each of the first `lanes` lanes, a power of two, the total up to and including its own value.
#[kernel]
pub(super) fn warp_scan<T: Copy>(mut total: Maybe<T>, lanes: u32, op: Combine<T>) -> Maybe<T> {
    for step in unrolled(lanes.ilog2()) {
        total = from_below(total, 1 << step).only_if(lane() >= 1 << step).then(total, op);
    }
    total
}

/// The sum over the lanes up to and including this one.
#[kernel]
pub(super) fn running_sum(own: u32) -> u32 {
    warp_scan(present(own), warp_width(), combine_by(|a: u32, b| present(a + b))).value
}

/// Reads `rows` across the warp, one after another. Gives the total before each of this lane's values, and the
/// total of all.
#[kernel]
pub(super) fn warp_prefixes<T: Copy>(
    rows: Registers<Maybe<T>>,
    op: Combine<T>,
) -> (Registers<Maybe<T>>, Maybe<T>) {
    let mut earlier_rows = rows[0].only_if(false);
    let prefixes = registers(rows.count(), |row| {
        let running = warp_scan(rows[row], warp_width(), op);
        let prefix = earlier_rows.then(from_below(running, 1).only_if(lane() > 0).filled(op), op);
        earlier_rows = earlier_rows.then(from_lane(running, warp_width() - 1), op);
        prefix
    });
    (prefixes, earlier_rows)
}
