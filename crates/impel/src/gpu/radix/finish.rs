//! Sorts up to a tile of records on chip.
//!
//! The top bits that vary deal the records into about as many cells, and each then finds its place among the few
//! in its own cell. That takes the same time however wide the keys are. Keys that crowd into a few cells get
//! stable passes over their digits instead.

use impel_macros::kernel;

use super::keys::{Bits, bit_length, precedes};
use super::rank::stage_by_digit;
use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;
use crate::gpu::warp::opaque;

/// Cells are used unless the average record has more than this many in its own.
const CROWDED_CELL: u32 = 16;
/// The neighbours that every record is compared with.
const WINDOW: u32 = 4;

/// Gives a record its cell. There are two 16-bit cells to a counter.
#[derive(Clone, Copy)]
struct Cells {
    shift: u32,
    mask: u32,
    /// Where few bits vary, this many more come from a record's position, to spread its ties.
    spread: u32,
    position_shift: u32,
}

#[kernel]
impl Cells {
    fn of(self, key: Bits, position: u32) -> u32 {
        let from_key = ((key >> self.shift) as u32) << self.spread;
        (from_key | if is_surely(self.spread == 0) { 0 } else { position >> self.position_shift }) & self.mask
    }
}

/// The tables may be the same.
#[kernel]
pub(super) fn finish(sorter: Sorter, from: Table, to: Table, len: u32, is_stable: bool) {
    let (share, first) = (sorter.share(len), from.read());
    let records = share.load(from);
    sorter.clear_counters();
    let mut varying = sorter.key(records[0]) ^ sorter.key(first);
    for k in unrolled(share.rows) {
        varying |= sorter.key(records[k]) ^ sorter.key(first);
    }
    let varying = block_union(varying);
    let (top, cell_bits) = (bit_length(varying), sorter.counter_bits() + 1);
    let (shift, spread) =
        (top.saturating_sub(cell_bits), if is_stable { cell_bits.saturating_sub(top) } else { 0 });
    let position_shift = (32 - len.leading_zeros()).saturating_sub(spread);
    let cells = Cells { shift, mask: (1 << cell_bits) - 1, spread, position_shift };
    // With no bits left over, a cell's records have equal keys.
    let is_exact = shift == 0 && !is_stable;

    // Each is the counter as it was, and so has the record's rank in one of its halves.
    let ranked = registers(share.rows, |k| {
        let cell = cells.of(sorter.key(records[k]), share.position(k));
        let counter = if share.has(k) { cell / 2 } else { sorter.padding_counter() };
        sorter.counters.add(counter).fetch_add_in_block(if cell % 2 == 0 { 1 } else { 1 << 16 })
    });
    barrier();
    let own = sorter.counters.add(thread() * sorter.counters_each);
    let (pairs, mut own_total, mut squares) = (own.read_run(sorter.counters_each), 0, 0);
    for k in unrolled(sorter.counters_each) {
        let (low, high) = (pairs[k] & 0xffff, pairs[k] >> 16);
        (own_total, squares) = (own_total + low + high, squares + low * low + high * high);
    }
    let (before, totals) = block_sum((squares as u64) << 32 | own_total as u64);
    if (totals >> 32) as u32 > CROWDED_CELL * len && !is_exact || len < WINDOW {
        return sort_by_digits(sorter, from, to, opaque(len), varying);
    }

    let mut start = before as u32;
    own.write_run(registers(sorter.counters_each, |k| {
        let starts = start * 0x1_0001 + (pairs[k] << 16);
        start = (starts >> 16) + (pairs[k] >> 16);
        starts
    }));
    if thread() == 0 {
        sorter.counters.add(sorter.counters_each * threads()).write(len);
    }
    barrier();
    let starts = sorter.counters.as_halves();
    let cells = Cells { shift: opaque(shift), ..cells };
    let slots = registers(share.rows, |k| {
        let cell = cells.of(sorter.key(records[k]), share.position(k));
        starts.add(cell).read() as u32 + if cell % 2 == 0 { ranked[k] & 0xffff } else { ranked[k] >> 16 }
    });
    share.for_each(|k| {
        sorter.staged.add(slots[k]).write(records[k]);
        if is_stable {
            sorter.sources.add(slots[k]).write(share.position(k) as u16);
        }
    });
    barrier();

    let mut done = 0;
    repeat_while(|| {
        let slot = (done + thread()).min(len - 1);
        let record = sorter.staged.add(slot).read();
        let place = if is_exact {
            slot
        } else {
            place_in_cell(sorter, cells, len, slot, sorter.key(record), is_stable)
        };
        // The lanes come together again here, and would otherwise stay apart.
        warp_barrier();
        if done + thread() < len {
            to.add(place).write(record);
        }
        done += threads();
        done < len
    });
}

/// The final place of the record that is staged at `slot`.
#[kernel]
fn place_in_cell(sorter: Sorter, cells: Cells, len: u32, slot: u32, key: Bits, is_stable: bool) -> u32 {
    let tie_breaker = |slot: u32| if is_stable { sorter.sources.add(slot).read() as u32 } else { slot };
    let own = tie_breaker(slot);
    let bounds = sorter.counters.as_halves().add(cells.of(key, own));
    let (start, end) = (bounds.read() as u32, bounds.add(1).read() as u32);
    let comes_before =
        |other: Table, slot: u32| precedes((sorter.key(other.read()), tie_breaker(slot)), (key, own)) as u32;
    // Records of other cells compare as their cells do, so a window that holds most cells needs no bounds.
    let first = start.min(len - WINDOW);
    let (mut place, window) = (first, sorter.staged.add(first));
    for k in unrolled(WINDOW) {
        place += comes_before(window.add(k), first + k);
    }
    let mut other = first + WINDOW;
    if other < end {
        repeat_while(|| {
            place += comes_before(sorter.staged.add(other), other);
            other += 1;
            other < end
        });
    }
    place
}

/// Stable passes over the digits that vary, from the least significant.
#[kernel]
fn sort_by_digits(sorter: Sorter, from: Table, to: Table, len: u32, varying: Bits) {
    let mut records = sorter.share(len).load(from);
    let mut shift = varying.trailing_zeros();
    while shift < bit_length(varying) {
        if (varying >> shift) as u32 % DIGITS != 0 {
            let share = sorter.share(len);
            stage_by_digit(sorter, share, records, (shift, DIGITS - 1), true, |_, _| {});
            records = share.load(sorter.staged);
        }
        shift += DIGIT_BITS;
    }
    sorter.share(len).store(to, records);
}
