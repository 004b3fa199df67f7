//! Where the items that are present go among those of their warp.

use impel_macros::kernel;

use super::bits::bit;
use super::intrinsics::*;
use super::maybe::Items;
use super::tile::Tile;
use super::warp::running_sum;

#[derive(Clone, Copy)]
pub(super) struct Ranks {
    /// A bit for each of the thread's items that is present.
    kept_bits: u64,
    /// How many the warp keeps before each of the thread's runs.
    before_runs: Registers<u32>,
    /// How many it keeps in all.
    pub(super) kept: u32,
}

#[kernel]
pub(super) fn rank_in_warp(tile: Tile, items: Items) -> Ranks {
    let mut kept_bits = 0;
    for k in unrolled(tile.count()) {
        kept_bits |= (items[k].is_present as u64) << k;
    }
    rank_bits(tile, kept_bits)
}

/// The same, given a bit for each of the thread's items that is kept.
#[kernel]
pub(super) fn rank_bits(tile: Tile, bits: u64) -> Ranks {
    let kept_bits = bits & tile.real_bits();
    // A row's count is small, so several rows share a word, and a scan.
    let bits = if tile.run * warp_width() < 256 { 8 } else { 16 };
    let (rows_each, field) = (32 / bits, |word: u32, row| word >> (row * bits % 32) & ((1 << bits) - 1));
    let sums = registers(tile.rows.div_ceil(rows_each), |word| {
        let mut own = 0;
        for row in unrolled(rows_each.min(tile.rows)) {
            let run = kept_bits >> ((word * rows_each + row) * tile.run) & ((1 << tile.run) - 1);
            own |= (run as u32).count_ones() << (row * bits);
        }
        let running = running_sum(own);
        (running - own, from_lane(running, warp_width() - 1))
    });
    let mut kept = 0;
    let before_runs = registers(tile.rows, |row| {
        let (before_lane, whole_row) = sums[row / rows_each];
        let before = kept + field(before_lane, row);
        kept += field(whole_row, row);
        before
    });
    Ranks { kept_bits, before_runs, kept }
}

#[kernel]
impl Ranks {
    /// Writes the items that are kept side by side from `first` on.
    pub(super) fn stage(self, tile: Tile, items: Items, first: Pointer<Item>) {
        for row in unrolled(tile.rows) {
            let mut slot = first.add(self.before_runs[row]);
            for k in unrolled(tile.run) {
                if bit(self.kept_bits, row * tile.run + k) {
                    slot.write(items[row * tile.run + k].value);
                    slot = slot.add(1);
                }
            }
        }
    }

    /// Calls `place` with the rank and the value of each item that is kept.
    pub(super) fn for_each(self, tile: Tile, items: Items, place: impl Fn(u32, Item)) {
        for row in unrolled(tile.rows) {
            let mut rank = self.before_runs[row];
            for k in unrolled(tile.run) {
                if bit(self.kept_bits, row * tile.run + k) {
                    place(rank, items[row * tile.run + k].value);
                    rank += 1;
                }
            }
        }
    }
}
