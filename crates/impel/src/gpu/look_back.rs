//! How a tile learns the total of all the tiles before it, in one pass.
//!
//! Totals are posted on a board in levels. Level 0 has each tile's own. The last tile of each group of a warp's
//! width posts the group's total on level 1, the last of a group of groups posts on level 2, and so on. Written
//! in that base, each digit of a tile's number says how many totals of its level come before the tile, and one
//! warp reads them all at once.
//!
//! So no tile waits for a chain of others longer than the levels, and the grouping depends on nothing but the
//! tile's number, which makes floats repeatable.
//!
//! Each word on a board holds 32 bits of a total beside a tag: the launch's epoch, and whether the total is
//! present. A reader that finds this launch's tag on every word needs no fence, and nothing has to be cleared.

use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::{Combine, Maybe};
use super::tile::{Grid, Tile};
use super::warp::{lane, warp, warp_reduce, warp_scan, warps};

/// Enough for 2^31 tiles in groups of 32.
const MAX_LEVELS: u32 = 7;
/// The ticket counter has a cache line to itself.
const FIRST_BOARD_WORD: u64 = 16;
const POLL_PAUSE_NANOSECONDS: u32 = 100;

/// The entries that a board needs for `tiles`. See `Board::entry` for how the levels share them.
pub(super) fn entries(tiles: u32) -> u32 {
    tiles + tiles / 8 + 1
}

/// The tagged memory for boards whose totals have `words` words between them.
pub(super) fn tagged_bytes(grid: &Grid, words: u32) -> usize {
    (FIRST_BOARD_WORD as usize + grid.entries as usize * words as usize) * size_of::<u64>()
}

#[derive(Clone, Copy)]
struct Board<T> {
    tile: Tile,
    words: Pointer<u64>,
    op: Combine<T>,
}

/// The total of everything before this warp's stretch, given the total of each warp's. The whole block calls it.
///
/// The totals on the boards that come before this one have `earlier_words` words between them.
#[kernel]
pub(super) fn look_back<T: Copy>(tile: Tile, earlier_words: u32, own: Maybe<T>, op: Combine<T>) -> Maybe<T> {
    let first_word = FIRST_BOARD_WORD + tile.grid.entries as u64 * earlier_words as u64;
    let board = Board { tile, words: global::<u64>(tile.grid.tagged).add(first_word).relaxed(), op };
    let (warp_totals, level_totals) = (shared(own, warps()), shared(own, MAX_LEVELS));
    if lane() == 0 {
        warp_totals.add(warp()).write(own);
    }
    barrier();

    let running = warp_scan(warp_totals.add(lane() % warps()).read().only_if(lane() < warps()), warps(), op);
    if warp() == warps() - 1 && tile.ticket.number + 1 < blocks() {
        board.announce(from_lane(running, warps() - 1));
    }
    let levels = (32 - tile.ticket.number.leading_zeros()).div_ceil(warp_width().ilog2());
    let mut level = warp();
    while level < levels {
        let total = board.earlier_in_group(level, own.value);
        if lane() == 0 {
            level_totals.add(level).write(total);
        }
        level += warps();
    }
    barrier();

    let mut prefix = from_lane(running, warp().max(1) - 1).only_if(warp() > 0);
    for level in 0..levels {
        prefix = level_totals.add(level).read().then(prefix, op);
    }
    prefix
}

#[kernel]
impl<T: Copy> Board<T> {
    /// The number of the tile's group on `level`.
    fn index(self, level: u32) -> u32 {
        self.tile.ticket.number >> (level * warp_width().ilog2())
    }

    /// Each level takes fifteen sixteenths of the entries that are left.
    fn entry(self, level: u32, index: u32, model: T) -> Pointer<u64> {
        let start = self.tile.grid.entries - (self.tile.grid.entries >> (4 * level));
        self.words.add((start + index) as u64 * count_words(model) as u64)
    }

    /// Posts the tile's total, and that of each group that it ends.
    fn announce(self, mut total: Maybe<T>) {
        let mut level = 0;
        loop {
            if lane() == 0 {
                let entry = self.entry(level, self.index(level), total.value);
                let tag = self.tile.ticket.epoch << 1 | total.is_present as u32;
                map_words(total.value, |word, index| {
                    entry.add(index).write((tag as u64) << 32 | word as u64);
                    word
                });
            }
            if self.index(level) % warp_width() < warp_width() - 1 {
                break;
            }
            total = self.earlier_in_group(level, total.value).then(total, self.op);
            level += 1;
        }
    }

    /// The total of the entries on `level` that come before the tile's own in its group.
    fn earlier_in_group(self, level: u32, model: T) -> Maybe<T> {
        let earlier = self.index(level) % warp_width();
        let entry = self.entry(level, self.index(level) - earlier + lane(), model);
        let posted = loop {
            let (mut is_late, mut is_present) = (false, false);
            let value = map_words(model, |_, index| {
                let word = if lane() < earlier { entry.add(index).read() } else { 0 };
                is_late |= (word >> 33) as u32 != self.tile.ticket.epoch;
                is_present = word >> 32 & 1 == 1;
                word as u32
            });
            if ballot(is_late & (lane() < earlier)) == 0 {
                break Maybe { value, is_present };
            }
            sleep(POLL_PAUSE_NANOSECONDS);
        };
        from_lane(warp_reduce(posted, warp_width(), self.op), 0)
    }
}
