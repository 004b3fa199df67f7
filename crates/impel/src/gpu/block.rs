//! Totals across the threads of a block. Every thread must take part, and a barrier must come between one use
//! of a call and its next.

use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::{Combine, combine_by, present};
use super::warp::{lane, warp, warp_scan, warps};

/// The sum over the threads before this one, and over all.
#[kernel]
pub(super) fn block_sum<T: Copy + std::ops::Add<Output = T>>(value: T) -> (T, T) {
    block_scan(value, combine_by(|a: T, b| present(a + b)))
}

/// The bits that are set in any thread.
#[kernel]
pub(super) fn block_union(bits: u64) -> u64 {
    block_scan(bits, combine_by(|a: u64, b| present(a | b))).1
}

/// The greatest value in any thread.
#[kernel]
pub(super) fn block_max(value: u64) -> u64 {
    block_scan(value, combine_by(|a: u64, b| present(a.max(b)))).1
}

/// `op` has zero for its identity.
#[kernel]
fn block_scan<T: Copy>(value: T, op: Combine<T>) -> (T, T) {
    let (totals, running) = (shared(value, warps()), warp_scan(present(value), warp_width(), op));
    if lane() == warp_width() - 1 {
        totals.add(warp()).write(running.value);
    }
    barrier();
    let over_warps = warp_scan(present(totals.add(lane() % warps()).read()), warps(), op);
    let before_warp = from_lane(over_warps, warp().max(1) - 1).only_if(warp() > 0);
    let before = before_warp.then(from_below(running, 1).only_if(lane() > 0), op);
    (before.or(zeroed(value)), from_lane(over_warps.value, warps() - 1))
}

/// Whether this block is the last of `members` to call this with `arrivals`, which it then leaves at zero again.
/// The last sees all that the others wrote before they called.
#[kernel]
pub(super) fn is_last_to_arrive(arrivals: Pointer<u32>, members: u32) -> bool {
    let is_last = shared(false, 1);
    barrier();
    if thread() == 0 {
        let has_all = members == 1 || arrivals.fetch_add_ordered(1) == members - 1;
        if has_all {
            arrivals.relaxed().write(0);
        }
        is_last.write(has_all);
    }
    barrier();
    is_last.read()
}

/// Calls `visit` with each of `rows`, which are a block's width apart, that starts less than `reach` after the first.
/// Where all do, none is guarded.
#[kernel]
pub(super) fn for_rows_within(rows: u32, reach: i32, mut visit: impl FnMut(u32)) {
    let is_within = |row: u32| ((row * threads()) as i32) < reach;
    if is_within(rows - 1) {
        for row in unrolled(rows) {
            visit(row);
        }
    } else {
        for row in unrolled(rows - 1) {
            if is_within(row) {
                visit(row);
            }
        }
    }
}
