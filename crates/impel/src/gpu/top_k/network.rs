//! Sorts entries by a bitonic network, whose time does not depend on them.
//!
//! Each thread has a power of two entries in a row. A merge begins by mirroring its two runs, so that every exchange
//! puts the earlier entry first. Padding at the end therefore never moves.

use impel_ir::trace::Value;
use impel_ir::{Scalar, Shuffle};
use impel_macros::{intrinsic, kernel};

use crate::gpu::bits::Bits;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::{lane, warp, warps};

/// A key, and its place in its row. No two are equal, so there are no ties.
pub(super) type Entry = (Bits, u32);

/// As one wide number, an entry takes a single chain of instructions to compare.
#[intrinsic]
pub(super) fn precedes(a: Entry, b: Entry) -> bool {
    let (keys, places) = ([a.field(0), b.field(0)], [a.field(1), b.field(1)]);
    if keys[0].ty() == Scalar::U128 {
        return Some(keys[0].lt(keys[1]) | keys[0].eq(keys[1]) & places[0].lt(places[1]));
    }
    let wide = Scalar::unsigned_of_size(2 * keys[0].ty().size());
    let [a, b]: [Value; 2] = [0, 1].map(|side| keys[side].convert(wide) << 32 | places[side].convert(wide));
    a.lt(b)
}

/// `value` in the lane whose number differs from this one's by the bits of `mask`.
#[intrinsic]
fn from_partner<T>(value: T, mask: u32) -> T {
    value.shuffle(Shuffle::Xor, mask)
}

#[kernel]
pub(super) fn earlier(a: Entry, b: Entry) -> Entry {
    select(precedes(b, a), b, a)
}

/// Sorts the entries of each warp by themselves.
#[kernel]
pub(super) fn sort_warp(mut own: Registers<Entry>) -> Registers<Entry> {
    for stage in unrolled(own.count().ilog2()) {
        own = merge_own(exchange_own(own, (2 << stage) - 1), stage);
    }
    for stage in unrolled(warp_width().ilog2()) {
        own = merge_lanes(exchange_lanes(own, (2 << stage) - 1, true), stage);
    }
    own
}

/// Sorts the block's entries, of which all but the first `count` are padding. Leaves them in `room`, for all to read.
#[kernel]
pub(super) fn sort_into(room: Pointer<Entry>, mut own: Registers<Entry>, count: u32) {
    let is_busy = warp() * warp_width() * own.count() < count;
    if is_busy {
        own = sort_warp(own);
    }
    let mut run_threads = warp_width();
    while warps() > 1 && run_threads * own.count() < count {
        own = keep(own, trade(room, own, 2 * run_threads - 1), thread() & run_threads != 0, true);
        let mut distance = run_threads / 2;
        while distance >= warp_width() {
            own = keep(own, trade(room, own, distance), thread() & distance != 0, false);
            distance /= 2;
        }
        if is_busy {
            own = merge_lanes(own, warp_width().ilog2());
        }
        run_threads *= 2;
    }
    publish(room, own);
}

/// Puts the entries in `room`, once all have done with what it held.
#[kernel]
pub(super) fn publish(room: Pointer<Entry>, own: Registers<Entry>) {
    barrier();
    room.add(thread() * own.count()).write_run(own);
    barrier();
}

/// The entries of the thread whose number differs from this one's by the bits of `mask`.
#[kernel]
fn trade(room: Pointer<Entry>, own: Registers<Entry>, mask: u32) -> Registers<Entry> {
    publish(room, own);
    room.add((thread() ^ mask) * own.count()).read_run(own.count())
}

/// The end of a merge: so many `steps` between lanes, and then those within each.
#[kernel]
fn merge_lanes(mut own: Registers<Entry>, steps: u32) -> Registers<Entry> {
    for step in unrolled(steps) {
        own = exchange_lanes(own, 1 << (steps - 1 - step), false);
    }
    merge_own(own, own.count().ilog2())
}

#[kernel]
fn merge_own(mut own: Registers<Entry>, steps: u32) -> Registers<Entry> {
    for step in unrolled(steps) {
        own = exchange_own(own, 1 << (steps - 1 - step));
    }
    own
}

#[kernel]
fn exchange_lanes(own: Registers<Entry>, mask: u32, is_mirrored: bool) -> Registers<Entry> {
    let theirs = registers(own.count(), |k| from_partner(own[k], mask));
    keep(own, theirs, lane() & (1 << mask.ilog2()) != 0, is_mirrored)
}

/// Orders each two of the thread's entries whose indices differ by the bits of `mask`.
#[kernel]
fn exchange_own(own: Registers<Entry>, mask: u32) -> Registers<Entry> {
    registers(own.count(), |k| {
        select(precedes(own[k.max(k ^ mask)], own[k.min(k ^ mask)]), own[k ^ mask], own[k])
    })
}

/// The earlier of each entry and its partner in another thread, or the later if this thread `is_upper`.
#[kernel]
fn keep(
    own: Registers<Entry>,
    theirs: Registers<Entry>,
    is_upper: bool,
    is_mirrored: bool,
) -> Registers<Entry> {
    registers(own.count(), |k| {
        let other = theirs[if is_mirrored { own.count() - 1 - k } else { k }];
        select(precedes(other, own[k]) != is_upper, other, own[k])
    })
}
