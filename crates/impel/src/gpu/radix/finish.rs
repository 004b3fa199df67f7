//! Sorts up to a tile of records on chip.
//!
//! The top bits that vary deal the records into about as many cells, and each then finds its place among the few
//! in its own cell. That takes the same time however wide the keys are. Keys that crowd into a few cells get
//! stable passes over their digits instead.

use impel_macros::kernel;

use super::keys::{Bits, bit_length, precedes};
use super::rank::stage_by_digit;
use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use super::work::Segment;
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;
use crate::gpu::warp::opaque;

/// Cells are used unless the average record has more than this many in its own.
const CROWDED_CELL: u32 = 16;
/// However few records there are, a pass over one digit takes as long as this many comparisons.
const PASS_COMPARISONS: u32 = 1500;
/// The neighbours that every record is compared with.
const WINDOW: u32 = 4;
/// The records that a thread places at once, so that it has something to do while it waits for each.
const AT_ONCE: u32 = 2;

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
    /// Whether a cell's records may stay in any order.
    fn is_exact(self, is_stable: bool) -> bool {
        self.shift == 0 && !is_stable
    }

    fn of(self, key: Bits, position: u32) -> u32 {
        let from_key = ((key >> self.shift) as u32) << self.spread;
        (from_key | if is_surely(self.spread == 0) { 0 } else { position >> self.position_shift }) & self.mask
    }
}

/// The records of a short job, in registers.
#[derive(Clone, Copy)]
pub(super) struct Loaded {
    job: Segment,
    first: Item,
    records: Registers<Item>,
}

#[kernel]
pub(super) fn load_job(sorter: Sorter, job: Segment) -> Loaded {
    let from = sorter.table(job.is_spare, job.start);
    Loaded { job, first: from.read(), records: sorter.share(job.len as u32).load(from) }
}

#[kernel]
pub(super) fn sort_one_tile(sorter: Sorter) {
    let is_stable = sorter.keys.is_stable || sorter.keys.may_be_ambiguous;
    let whole = Segment { start: 0, len: sorter.lists.len, top: 0, is_spare: false };
    finish(sorter, load_job(sorter, whole), is_stable, || {});
}

/// Sorts the job into its place at home. `meanwhile` runs once its records have left the registers.
#[kernel]
pub(super) fn finish(sorter: Sorter, loaded: Loaded, is_stable: bool, meanwhile: impl FnOnce()) {
    let (is_dealt, cells) = deal(sorter, loaded, is_stable);
    meanwhile();
    if is_dealt {
        place(sorter, cells, sorter.table(false, loaded.job.start), loaded.job.len as u32, is_stable);
    }
}

/// Stages the records by cell. If they are too crowded for that, it sorts them another way, and says so.
#[kernel]
fn deal(sorter: Sorter, Loaded { job, first, records }: Loaded, is_stable: bool) -> (bool, Cells) {
    let len = job.len as u32;
    let share = sorter.share(len);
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

    // Each is the counter as it was, and so has the record's rank in one of its halves.
    let ranked = registers(share.rows, |k| {
        let cell = cells.of(sorter.key(records[k]), share.position(k));
        let counter = if share.has(k) { cell / 2 } else { sorter.padding_counter() };
        sorter.counters.add(counter).fetch_add_in_block(if cell & 1 == 0 { 1 } else { 1 << 16 })
    });
    barrier();
    let own = sorter.counters.add(thread() * sorter.counters_each);
    let (pairs, mut own_total, mut squares) = (own.read_run(sorter.counters_each), 0, 0);
    for k in unrolled(sorter.counters_each) {
        let (low, high) = (pairs[k] & 0xffff, pairs[k] >> 16);
        (own_total, squares) = (own_total + low + high, squares + low * low + high * high);
    }
    let (before, totals) = block_sum((squares as u64) << 32 | own_total as u64);
    let affordable = CROWDED_CELL * len + PASS_COMPARISONS * (top / DIGIT_BITS);
    if (totals >> 32) as u32 > affordable && !cells.is_exact(is_stable) || len < WINDOW {
        let (from, to) = (sorter.table(job.is_spare, job.start), sorter.table(false, job.start));
        sort_by_digits(sorter, from, to, opaque(len), varying);
        return (false, cells);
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
        starts.add(cell).read() as u32 + if cell & 1 == 0 { ranked[k] & 0xffff } else { ranked[k] >> 16 }
    });
    share.for_each(|k| {
        sorter.staged.add(slots[k]).write(records[k]);
        if is_stable {
            sorter.sources.add(slots[k]).write(share.position(k) as u16);
        }
    });
    barrier();
    (true, cells)
}

/// Writes each staged record to its final place, which it finds among those of its cell.
#[kernel]
fn place(sorter: Sorter, cells: Cells, to: Table, len: u32, is_stable: bool) {
    let order = |record: Item, slot: u32| {
        (sorter.key(record), if is_stable { sorter.sources.add(slot).read() as u32 } else { slot })
    };
    // Only evenly spread keys get here in a large sort, and few of those have more to compare with.
    let (mut done, stride) = (0u32, if sorter.variant.is_large { 1 } else { WINDOW });
    repeat_while(|| {
        let slot = |row: u32| (done + row * threads() + thread()).min(len - 1);
        let records = registers(AT_ONCE, |row| sorter.staged.add(slot(row)).read());
        let places = if cells.is_exact(is_stable) {
            registers(AT_ONCE, slot)
        } else {
            // Records of other cells compare as their cells do, so a window that holds most cells needs no bounds.
            let searches = registers(AT_ONCE, |row| {
                let own = order(records[row], slot(row));
                let bounds = sorter.counters.as_halves().add(cells.of(own.0, own.1));
                let (first, end) = ((bounds.read() as u32).min(len - WINDOW), bounds.add(1).read() as u32);
                let (mut place, window) = (first, sorter.staged.add(first));
                for k in unrolled(WINDOW) {
                    place += precedes(order(window.add(k).read(), first + k), own) as u32;
                }
                (own, place, first + WINDOW, end)
            });
            registers(AT_ONCE, |row| {
                let (own, mut place, mut other, end) = searches[row];
                if other < end {
                    repeat_while(|| {
                        for k in unrolled(stride) {
                            let slot = if k == 0 { other } else { (other + k).min(len - 1) };
                            let is_before = precedes(order(sorter.staged.add(slot).read(), slot), own);
                            place += (is_before & (k == 0 || other + k < len)) as u32;
                        }
                        other += stride;
                        other < end
                    });
                }
                // The lanes come together again here, and would otherwise stay apart.
                warp_barrier();
                place
            })
        };
        for row in unrolled(AT_ONCE) {
            if done + row * threads() + thread() < len {
                to.add(places[row]).write(records[row]);
            }
        }
        done += AT_ONCE * threads();
        done < len
    });
}

/// Stable passes over the digits that vary, from the least significant.
#[kernel]
fn sort_by_digits(sorter: Sorter, from: Table, to: Table, len: u32, varying: Bits) {
    let mut records = sorter.share(len).load_used(from);
    let mut shift = varying.trailing_zeros();
    while shift < bit_length(varying) {
        if (varying >> shift) as u32 & (DIGITS - 1) != 0 {
            let share = sorter.share(len);
            stage_by_digit(sorter, share, records, (shift, DIGITS - 1), true, || {}, |_, _| {});
            barrier();
            records = share.load_used(sorter.staged);
        }
        shift += DIGIT_BITS;
    }
    sorter.share(len).store(to, records);
}
