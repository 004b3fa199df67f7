//! Sorts a tile by dealing its records into about as many cells. Each then finds its place among the few in its own
//! cell, which takes the same time however wide the keys are.

use impel_macros::kernel;

use super::keys::count_before;
use super::share::Share;
use super::sorter::Sorter;
use crate::gpu::bits::Bits;
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;
use crate::gpu::warp::opaque;

/// The neighbours that a record is compared with at a time.
pub(super) const WINDOW: u32 = 4;
/// The records that a thread places at once, so that it has something to do while it waits for each.
const AT_ONCE: u32 = 2;

/// Stages the records by cell, and leaves in the counters, which were clear, where each cell starts, two to a
/// counter. `cell_of` is given a key, its position and `shift`.
///
/// It does neither, and says so, unless `is_worthwhile` holds for the number of comparisons that would be left.
#[kernel]
pub(super) fn deal(
    sorter: Sorter,
    (share, records): (Share, Registers<Item>),
    is_stable: bool,
    shift: u32,
    cell_of: impl Fn(Bits, u32, u32) -> u32,
    is_worthwhile: impl FnOnce(u32) -> bool,
) -> bool {
    // A register keeps the ranks of two rows in their cells.
    let mut ranks = registers(share.rows.div_ceil(2), |_| 0);
    share.for_each_step(|first, rows| {
        let counted = registers(rows, |k| {
            let cell = cell_of(sorter.key(records[first + k]), share.position(first + k), shift);
            let counter = if share.has(first + k) { cell / 2 } else { sorter.padding_counter() };
            let half = cell % 2 * 16;
            (sorter.counters.add(counter).fetch_add_in_block(1 << half), half)
        });
        for k in unrolled(rows) {
            let (rank, pair) = (counted[k].0 >> counted[k].1, (first + k) / 2);
            let packed = if k % 2 == 0 { rank } else { ranks[pair] & 0xffff | rank << 16 };
            ranks[pair] = if k % 2 == 1 || k + 1 == rows { pin(packed) } else { packed };
        }
    });
    if !start_cells(sorter, share.len, is_worthwhile) {
        return false;
    }
    // Working the cells out again takes fewer registers than keeping them.
    let (starts, shift) = (sorter.counters.as_halves(), opaque(shift));
    share.for_each_step(|first, rows| {
        let slots = registers(rows, |k| {
            let cell = cell_of(sorter.key(records[first + k]), share.position(first + k), shift);
            starts.add(cell).read() as u32 + (ranks[(first + k) / 2] >> (k % 2 * 16) & 0xffff)
        });
        for k in unrolled(rows) {
            if share.has(first + k) {
                sorter.staged.add(slots[k]).write(records[first + k]);
                if sorter.has_tags {
                    let low_bits = (sorter.key(records[first + k]) as u32) << sorter.source_bits();
                    sorter.tags.add(slots[k]).write(low_bits | share.position(first + k));
                } else if is_stable {
                    sorter.sources.add(slots[k]).write(share.position(first + k) as u16);
                }
            }
        }
    });
    if sorter.has_tags && thread() < WINDOW {
        sorter.tags.add(share.len + thread()).write(0);
    }
    barrier();
    true
}

/// Replaces the count of each cell, `len` in all, with where it starts, unless `is_worthwhile` says no.
#[kernel]
pub(super) fn start_cells(sorter: Sorter, len: u32, is_worthwhile: impl FnOnce(u32) -> bool) -> bool {
    barrier();
    let own = sorter.counters.add(thread() * sorter.counters_each);
    let (pairs, mut own_total, mut squares) = (own.read_run(sorter.counters_each), 0, 0);
    for k in unrolled(sorter.counters_each) {
        let (low, high) = (pairs[k] & 0xffff, pairs[k] >> 16);
        (own_total, squares) = (own_total + low + high, squares + low * low + high * high);
    }
    let (before, totals) = block_sum((squares as u64) << 32 | own_total as u64);
    if !is_worthwhile((totals >> 32) as u32) {
        return false;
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
    true
}

/// The slots of a cell, after a deal.
#[kernel]
pub(super) fn slots_of(sorter: Sorter, cell: u32) -> (u32, u32) {
    let bounds = sorter.counters.as_halves().add(cell);
    (bounds.read() as u32, bounds.add(1).read() as u32)
}

/// How [`place`] may go about it.
#[derive(Clone, Copy)]
pub(super) struct Placing {
    /// Whether ties go by `sorter.sources`, and not by their slots.
    pub(super) has_sources: bool,
    /// Whether a cell's records may stay in any order.
    pub(super) is_settled: bool,
    /// Whether records of other cells compare as their cells do. If not, a window of slots after the last is filled.
    pub(super) are_cells_ordered: bool,
    /// The records to compare with at a time after the first window.
    pub(super) stride: u32,
}

/// Writes each of `len` staged records to its final place, which it finds among those of its cell. `cell_of` gives
/// the slots of that, from a key and where it came from.
#[kernel]
pub(super) fn place(
    sorter: Sorter,
    (to, len): (Table, u32),
    Placing { has_sources, is_settled, are_cells_ordered, stride }: Placing,
    cell_of: impl Fn(Bits, u32) -> (u32, u32),
) {
    let order = |record: Item, slot: u32| {
        let tie = if sorter.has_tags {
            sorter.tags.add(slot).read()
        } else if has_sources {
            sorter.sources.add(slot).read() as u32
        } else {
            slot
        };
        (sorter.key(record), tie)
    };
    let precedes = |other: Table, slot: u32, own: (Bits, u32)| {
        if sorter.has_tags {
            (sorter.tags.add(slot).read() < own.1) as u32
        } else {
            count_before(order(other.read(), slot), own)
        }
    };
    let mut done = 0u32;
    repeat_while(|| {
        let slot = |row: u32| (done + row * threads() + thread()).min(len - 1);
        let records = registers(AT_ONCE, |row| sorter.staged.add(slot(row)).read());
        let places = if is_settled {
            registers(AT_ONCE, slot)
        } else {
            let searches = registers(AT_ONCE, |row| {
                let own = order(records[row], slot(row));
                let (first, end) =
                    cell_of(own.0, if sorter.has_tags { own.1 % (1 << sorter.source_bits()) } else { own.1 });
                let first = if are_cells_ordered { first.min(len - WINDOW) } else { first };
                let (mut place, window) = (first, sorter.staged.add(first));
                for k in unrolled(WINDOW) {
                    let counts = are_cells_ordered || k == 0 || k < end - first;
                    place += precedes(window.add(k), first + k, own) * counts as u32;
                }
                (own, place, first + WINDOW, end)
            });
            registers(AT_ONCE, |row| {
                let (own, mut place, mut other, end) = searches[row];
                if other < end {
                    repeat_while(|| {
                        for k in unrolled(stride) {
                            let slot =
                                if are_cells_ordered && k > 0 { (other + k).min(len - 1) } else { other + k };
                            let before = precedes(sorter.staged.add(slot), slot, own);
                            place += before * (k == 0 || k < end - other) as u32;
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
