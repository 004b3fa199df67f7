//! Which of a tile's records a thread has.

use impel_macros::kernel;

use super::sorter::{MAX_ROW_STEP, Sorter};
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;
use crate::gpu::warp::{lane, warp};

/// A thread's records in a tile. Each warp has a stretch of it, which its lanes take in turn. So among the rows
/// that are used, padding comes after all the records.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) len: u32,
    pub(super) step: u32,
    pub(super) rows: u32,
    is_full: bool,
    used_rows: u32,
    first: u32,
    /// The position of the stretch's last record.
    last: u32,
}

#[kernel]
impl Sorter {
    /// This thread's share of a tile of `len` records.
    pub(super) fn share(self, len: u32) -> Share {
        let step = self.variant.row_step;
        let needed = len.div_ceil(step * threads()) * step;
        let used_rows = if self.variant.is_elastic { needed.min(self.rows) } else { self.rows };
        let stretch = used_rows * warp_width();
        Share {
            len,
            step,
            rows: self.rows,
            is_full: false,
            used_rows,
            first: warp() * stretch + lane(),
            last: ((warp() + 1) * stretch).min(len) - 1,
        }
    }

    /// Whether a tile of `len` records takes the code that has no guards.
    pub(super) fn is_unguarded(self, len: u32) -> bool {
        self.variant.is_large && len == self.tile_len()
    }

    /// This thread's share of a tile that is known to be full.
    pub(super) fn full_share(self) -> Share {
        Share { is_full: true, ..self.share(self.tile_len()) }
    }

    /// This thread's records of the `len` at `tile`.
    pub(super) fn load(self, tile: Table, len: u32) -> Registers<Item> {
        if self.is_unguarded(len) { self.full_share().load(tile) } else { self.share(len).load(tile) }
    }
}

#[kernel]
impl Share {
    pub(super) fn has(self, k: u32) -> bool {
        self.is_full || ((k * warp_width()) as i32) <= self.last as i32 - self.first as i32
    }

    /// Whether any warp may have a row `k`.
    fn has_row(self, k: u32) -> bool {
        k / self.step * self.step < self.used_rows
    }

    /// The places in the used rows of all threads that have no record.
    pub(super) fn padding(self) -> u32 {
        self.used_rows * threads() - self.len
    }

    /// The same records with no row skipped, in longer steps. That is quicker where tiles are nearly full.
    pub(super) fn with_all_rows(self) -> Self {
        Share { used_rows: self.rows, step: 2 * MAX_ROW_STEP, ..self }
    }

    pub(super) fn position(self, k: u32) -> u32 {
        self.first + k * warp_width()
    }

    /// The thread's records, padded with the last of the stretch.
    pub(super) fn load(self, tile: Table) -> Registers<Item> {
        let place = |k| {
            if self.is_full {
                tile.add(self.first).add(k * warp_width())
            } else {
                tile.add(self.position(k).min(self.last))
            }
        };
        registers(self.rows, |k| place(k).read())
    }

    /// The same, with nothing in the rows that are not used.
    pub(super) fn load_used(self, tile: Table) -> Registers<Item> {
        let read = |place: Table, k| if self.has_row(k) { place.read() } else { undefined() };
        if self.padding() == 0 {
            registers(self.rows, |k| read(tile.add(self.first).add(k * warp_width()), k))
        } else {
            registers(self.rows, |k| read(tile.add(self.position(k).min(self.last)), k))
        }
    }

    pub(super) fn store(self, tile: Table, records: Registers<Item>) {
        let own = tile.add(self.first);
        self.for_each(|k| own.add(k * warp_width()).write(records[k]));
    }

    pub(super) fn for_each(self, action: impl Fn(u32)) {
        for k in unrolled(self.rows) {
            if self.has(k) {
                action(k);
            }
        }
    }

    /// Calls `action` with the first row and the length of each step of rows that is used.
    pub(super) fn for_each_step(self, mut action: impl FnMut(u32, u32)) {
        for step in unrolled(self.rows.div_ceil(self.step)) {
            let first = step * self.step;
            if first > 0 && !self.has_row(first) {
                break;
            }
            action(first, self.step.min(self.rows - first));
        }
    }

    /// Calls `action` with each row that is used, whether it has a record or padding.
    pub(super) fn for_each_row(self, mut action: impl FnMut(u32)) {
        self.for_each_step(|first, rows| {
            for k in unrolled(rows) {
                action(first + k);
            }
        });
    }
}
