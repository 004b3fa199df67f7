//! Sorts up to a tile of records on chip.
//!
//! The top bits that vary deal the records into about as many cells, and each then finds its place among the few
//! in its own cell. That takes the same time however wide the keys are. Keys that crowd into a few cells get
//! stable passes over their digits instead.

use impel_macros::kernel;

use super::keys::{Bits, bit_length};
use super::rank::stage_by_digit;
use super::sorter::{COUNTERS_EACH, DIGIT_BITS, DIGITS, Share, Sorter};
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;

/// Cells are used unless the average record has more than twice this many in its own.
const CROWDED_RANK: u32 = 12;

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
    let records = share.load(from, first);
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

    let mut crowding = 0;
    let ranked = registers(share.rows, |k| {
        let cell = cells.of(sorter.key(records[k]), share.position(k));
        let (counter, half) = (sorter.counters.add(cell / 2), cell % 2 * 16);
        let rank = if share.has(k) { counter.fetch_add_in_block(1 << half) } else { 0 } >> half & 0xffff;
        crowding += rank;
        rank << 16 | cell
    });
    barrier();
    let own = sorter.counters.add(thread() * COUNTERS_EACH);
    let (pairs, mut own_total) = (own.read_run(COUNTERS_EACH), 0);
    for k in unrolled(COUNTERS_EACH) {
        own_total += pairs[k];
    }
    let (before, totals) =
        block_sum((crowding as u64) << 32 | ((own_total >> 16) + (own_total & 0xffff)) as u64);
    if (totals >> 32) as u32 > CROWDED_RANK * len && !is_exact {
        return sort_by_digits(sorter, share, records, varying, to);
    }

    let mut start = before as u32;
    own.write_run(registers(COUNTERS_EACH, |k| {
        let starts = start * 0x1_0001 + (pairs[k] << 16);
        start = (starts >> 16) + (pairs[k] >> 16);
        starts
    }));
    if thread() == 0 {
        sorter.counters.add(COUNTERS_EACH * threads()).write(len);
    }
    barrier();
    let starts = sorter.counters.as_halves();
    let slots = registers(share.rows, |k| starts.add(ranked[k] & 0xffff).read() as u32 + (ranked[k] >> 16));
    share.for_each(|k| {
        sorter.staged.add(slots[k]).write(records[k]);
        if is_stable {
            sorter.sources.add(slots[k]).write(share.position(k) as u16);
        }
    });
    barrier();

    let mut slot = thread();
    if slot < len {
        repeat_while(|| {
            let record = sorter.staged.add(slot).read();
            let place = if is_exact {
                slot
            } else {
                place_in_cell(sorter, cells, slot, sorter.key(record), is_stable)
            };
            to.add(place).write(record);
            slot += threads();
            slot < len
        });
    }
}

/// The final place of the record that is staged at `slot`.
#[kernel]
fn place_in_cell(sorter: Sorter, cells: Cells, slot: u32, key: Bits, is_stable: bool) -> u32 {
    let tie_breaker = |slot: u32| if is_stable { sorter.sources.add(slot).read() as u32 } else { slot };
    let own = tie_breaker(slot);
    let bounds = sorter.counters.as_halves().add(cells.of(key, own));
    let (start, end) = (bounds.read() as u32, bounds.add(1).read() as u32);
    let (mut place, mut other) = (start, start);
    repeat_while(|| {
        let other_key = sorter.key(sorter.staged.add(other).read());
        place += ((other_key < key) | (other_key == key) & (tie_breaker(other) < own)) as u32;
        other += 1;
        other < end
    });
    place
}

/// Stable passes over the digits that vary, from the least significant.
#[kernel]
fn sort_by_digits(sorter: Sorter, share: Share, mut records: Registers<Item>, varying: Bits, to: Table) {
    let mut shift = varying.trailing_zeros();
    while shift < bit_length(varying) {
        if (varying >> shift) as u32 % DIGITS != 0 {
            stage_by_digit(sorter, share, records, shift, true, |_, _| {});
            records = share.load(sorter.staged, sorter.staged.read());
        }
        shift += DIGIT_BITS;
    }
    share.store(to, records);
}
