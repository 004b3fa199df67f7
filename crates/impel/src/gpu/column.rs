//! How a thread reads and writes its items of a slice.

use impel_macros::kernel;

use super::intrinsics::*;
use super::tile::Tile;
use super::warp::{lane, warp};

/// The bytes of the widest access.
const PIECE_BYTES: u32 = 16;
/// Longer runs would take too much shared memory to store in pieces.
const MAX_PIECES: u32 = 16;

/// A slice that goes in step with the chain's positions.
#[derive(Clone, Copy)]
pub(super) struct Column {
    /// Its start, or its end if it is reversed.
    pub(super) edge: Pointer<Item>,
    pub(super) is_reversed: bool,
    pub(super) is_aligned: bool,
    /// Whether the block has shared memory to spare, to store in pieces.
    has_room: bool,
}

#[kernel]
pub(super) fn column(edge: Pointer<Item>, is_reversed: bool, is_aligned: bool, has_room: bool) -> Column {
    Column { edge, is_reversed, is_aligned, has_room }
}

#[kernel]
impl Column {
    /// The lowest address among the thread's `count` items from `k` on.
    fn at(self, tile: Tile, k: u32, count: u32) -> Pointer<Item> {
        if self.is_reversed {
            self.edge.add(-(tile.first as i64)).add(-((tile.distance(k) + count) as i64))
        } else {
            self.edge.add(tile.first).add(tile.distance(k))
        }
    }

    /// Where in its run, in memory, the thread's item `k` is.
    fn slot(self, tile: Tile, k: u32) -> u32 {
        if self.is_reversed { tile.run - 1 - k % tile.run } else { k % tile.run }
    }

    /// Blocks that wait for each other leave the bus idle, and one slow load holds them all up. So each has the
    /// cache fetch a later tile: the bus is then never short of work, and loads seldom reach it.
    fn prefetch(self, tile: Tile) {
        tile.look_ahead(|later, stretch| self.at(later, 0, stretch).prefetch(stretch));
    }

    pub(super) fn load(self, tile: Tile) -> Registers<Item> {
        self.prefetch(tile);
        if tile.is_full && self.is_aligned {
            let runs = registers(tile.rows, |row| self.at(tile, row * tile.run, tile.run).read_run(tile.run));
            registers(tile.count(), |k| runs[k / tile.run][self.slot(tile, k)])
        } else {
            // Padding repeats the last item, which takes no branches.
            let (first, last) =
                (self.at(tile, 0, 1), if is_surely(tile.is_full) { i32::MAX } else { tile.reach - 1 });
            let direction = if self.is_reversed { -1 } else { 1 };
            registers(tile.count(), |k| {
                first.add((tile.distance(k) as i32).min(last) * direction).load(self.is_aligned)
            })
        }
    }

    pub(super) fn store(self, tile: Tile, items: Registers<Item>) {
        if tile.is_full && self.is_aligned {
            let run = |row| registers(tile.run, |k| items[row * tile.run + self.slot(tile, k)]);
            if self.has_room && self.pieces(tile) > 1 {
                return self.store_in_pieces(tile, run);
            }
            for row in unrolled(tile.rows) {
                self.at(tile, row * tile.run, tile.run).write_run(run(row));
            }
        } else if tile.run == 1 || self.is_aligned {
            for k in unrolled(tile.count()) {
                let place = self.at(tile, k, 1);
                if tile.has(k) {
                    place.store(items[k], self.is_aligned);
                }
            }
        } else {
            self.store(tile.striped(), self.stripe(tile, items));
        }
    }

    /// The wide accesses that make up a run, or 0 if they do not fit it.
    fn pieces(self, tile: Tile) -> u32 {
        let bytes = tile.run * self.edge.item_bytes();
        let fits =
            bytes.is_multiple_of(PIECE_BYTES) && bytes <= MAX_PIECES * PIECE_BYTES && self.edge.moves_words();
        if fits { bytes / PIECE_BYTES } else { 0 }
    }

    /// Each of a lane's own stores would fill half a sector, and take twice as long. So the lanes swap pieces, until
    /// neighbours store neighbouring ones. With an odd number from one run to the next, they meet in no bank.
    fn store_in_pieces(self, tile: Tile, run: impl Fn(u32) -> Registers<Item>) {
        let (pieces, words) = (self.pieces(tile), PIECE_BYTES / 4);
        let (room, place) = (pieces | 1, if self.is_reversed { warp_width() - 1 - lane() } else { lane() });
        let buffer = shared(0u32, threads() * room * words).add(warp() * warp_width() * room * words);
        for row in unrolled(tile.rows) {
            warp_barrier();
            buffer.add(place * room * words).cast_like(self.edge).write_run(run(row));
            warp_barrier();
            let start = self.at(tile, row * tile.run, tile.run).add(-((place * tile.run) as i32)).as_words();
            for step in unrolled(pieces) {
                let piece = step * warp_width() + lane();
                let staged = buffer.add((piece + piece / pieces * (room - pieces)) * words);
                start.add(piece * words).write_run(staged.read_run(words));
            }
        }
    }

    /// Deals each row out again in runs of one, which coalesce however they are aligned.
    fn stripe(self, tile: Tile, items: Registers<Item>) -> Registers<Item> {
        let buffer = self.edge.shared(threads() * tile.run).add(warp() * warp_width() * tile.run);
        registers(tile.count(), |k| {
            if k % tile.run == 0 {
                warp_barrier();
                buffer.add(lane() * tile.run).write_run(registers(tile.run, |j| items[k + j]));
                warp_barrier();
            }
            buffer.add(k % tile.run * warp_width() + lane()).read()
        })
    }
}
