//! Which positions a thread has.
//!
//! A tile is cut into one stretch a warp, a stretch into rows, and a row into one run a lane. A run is as long as
//! a wide access, so a warp moves each row in one coalesced step.

use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::Items;
use super::warp::{lane, warp};
use crate::Element;

/// How a thread's items are arranged.
#[derive(Clone, Copy, Element)]
pub(super) struct Tiling {
    pub(super) run: u32,
    pub(super) rows: u32,
    /// How many items ahead of its own a block asks the cache to fetch, or 0.
    pub(super) lead: u32,
}

/// The tiles of a launch.
#[derive(Clone, Copy, Element)]
pub(super) struct Grid {
    /// The positions of the whole pass.
    pub(super) len: u64,
    /// The address of the ticket counter, which the boards follow.
    pub(super) tagged: u64,
    /// The entries of each board.
    pub(super) entries: u32,
}

/// A block's turn in a launch.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub(super) number: u32,
    /// Tells this launch's words on a board from those that earlier launches left. It is never 0.
    pub(super) epoch: u32,
}

/// One thread's view of a tile.
#[derive(Clone, Copy)]
pub(super) struct Tile {
    pub(super) grid: Grid,
    pub(super) ticket: Ticket,
    pub(super) run: u32,
    pub(super) rows: u32,
    pub(super) lead: u32,
    pub(super) is_full: bool,
    /// Whether later tiles write where this one reads, once they have looked back.
    pub(super) is_overwritten: bool,
    /// The position of the thread's first item.
    pub(super) first: u64,
    /// How far the tile goes on from there.
    pub(super) reach: i32,
}

#[kernel]
impl Tiling {
    pub(super) fn tile_items(self) -> u32 {
        threads() * self.run * self.rows
    }

    pub(super) fn tiles_in(self, len: u64) -> u64 {
        len.div_ceil(self.tile_items() as u64)
    }
}

/// A block that waits for others needs them to have started, so its turn comes from a counter and not from
/// its own number. The last block to draw moves the counter on to the next epoch.
#[kernel]
pub(super) fn draw_ticket(grid: Grid, is_ordered: bool) -> Ticket {
    if !is_ordered || blocks() == 1 {
        return Ticket { number: block(), epoch: 1 };
    }
    let (counter, drawn) = (global::<u64>(grid.tagged), shared(0u64, 1));
    if thread() == 0 {
        let ticket = counter.fetch_add(1);
        if ticket as u32 == blocks() - 1 {
            counter.fetch_add((1 << 32) - blocks() as u64);
        }
        drawn.write(ticket);
    }
    barrier();
    let ticket = drawn.read();
    Ticket { number: ticket as u32, epoch: (ticket >> 32) as u32 + 1 }
}

#[kernel]
pub(super) fn tile(grid: Grid, tiling: Tiling, ticket: Ticket, number: u64) -> Tile {
    let (Tiling { run, rows, lead }, size) = (tiling, tiling.tile_items() as u64);
    let (own, left) = ((warp() * warp_width() * rows + lane()) * run, grid.len - number * size);
    let (first, reach) = (number * size + own as u64, left.min(size) as i32 - own as i32);
    Tile { grid, ticket, run, rows, lead, is_overwritten: false, is_full: left >= size, first, reach }
}

/// The tile of a block that takes just one.
#[kernel]
pub(super) fn own_tile(grid: Grid, tiling: Tiling, is_ordered: bool) -> Tile {
    let ticket = draw_ticket(grid, is_ordered);
    tile(grid, tiling, ticket, ticket.number as u64)
}

/// A tile of as many of the positions `start..end` as it holds. They need not be aligned, so it is never full.
#[kernel]
pub(super) fn tile_between(grid: Grid, tiling: Tiling, start: u64, end: u64) -> Tile {
    let alone = tile(Grid { len: end - start, ..grid }, tiling, Ticket { number: 0, epoch: 1 }, 0);
    Tile { grid, first: start + alone.first, is_full: false, ..alone }
}

/// A tile in which the thread has nothing but this position, which is real. It is not full, since the other lanes do not
/// have the positions beside it.
#[kernel]
pub(super) fn tile_of_one(position: u64) -> Tile {
    let (grid, ticket) = (Grid { len: u64::MAX, tagged: 0, entries: 0 }, Ticket { number: 0, epoch: 1 });
    let alone = tile(grid, Tiling { run: 1, rows: 1, lead: 0 }, ticket, 0);
    Tile { first: position, reach: 1, is_full: false, ..alone }
}

/// Runs `body` on `tile`. With `is_specialised` it is traced twice, so that a full tile's code has no guards.
/// Otherwise only its loads and stores are, which is for bodies that would take too long to compile twice.
#[kernel]
pub(super) fn specialise<T>(tile: Tile, is_specialised: bool, body: impl Fn(Tile) -> T) -> T {
    if !is_specialised {
        body(tile)
    } else if tile.is_full {
        body(Tile { is_full: true, ..tile })
    } else {
        body(Tile { is_full: false, ..tile })
    }
}

#[kernel]
impl Tile {
    /// How many items the thread has.
    pub(super) fn count(self) -> u32 {
        self.run * self.rows
    }

    /// How far the thread's item `k` is from its first.
    pub(super) fn distance(self, k: u32) -> u32 {
        k / self.run * self.run * warp_width() + k % self.run
    }

    pub(super) fn position(self, k: u32) -> u64 {
        self.first + self.distance(k) as u64
    }

    /// The view of a thread whose first item is `by` positions further on.
    fn moved(self, by: i32) -> Self {
        Tile { first: self.first.wrapping_add(by as u64), reach: self.reach - by, ..self }
    }

    /// The same stretch, with each lane's items in one run.
    pub(super) fn in_one_run(self) -> Self {
        Tile { run: self.count(), rows: 1, ..self.moved((lane() * (self.count() - self.run)) as i32) }
    }

    /// The same stretch, in runs of one.
    pub(super) fn striped(self) -> Self {
        Tile { run: 1, rows: self.count(), ..self.moved(lane() as i32 * (1 - self.run as i32)) }
    }

    /// If the cache is to fetch ahead, has one lane call `fetch` with a view of a later stretch, and its length.
    pub(super) fn look_ahead(self, fetch: impl Fn(Self, u32)) {
        if self.lead > 0 && lane() == 0 && self.first + (self.lead + self.stretch()) as u64 <= self.grid.len {
            fetch(self.moved(self.lead as i32), self.stretch());
        }
    }

    pub(super) fn overwritten(self, is_overwritten: bool) -> Self {
        Tile { is_overwritten, ..self }
    }

    /// How many positions the warp has.
    fn stretch(self) -> u32 {
        self.count() * warp_width()
    }

    pub(super) fn stretch_start(self) -> u64 {
        self.first - (lane() * self.run) as u64
    }

    pub(super) fn stretch_end(self) -> u64 {
        (self.stretch_start() + self.stretch() as u64).min(self.grid.len)
    }

    /// Holds for one thread of the pass, in the warp that has its last position.
    pub(super) fn leads_last_warp(self) -> bool {
        let is_last_tile = self.ticket.number == blocks() - 1;
        is_last_tile && lane() == 0 && self.first < self.grid.len && self.stretch_end() == self.grid.len
    }

    /// A view of the one position before the warp's stretch, or of the nearest that there is.
    pub(super) fn before_stretch(self) -> Self {
        let first = self.stretch_start().min(self.grid.len).max(1) - 1;
        Tile { run: 1, rows: 1, lead: 0, is_full: true, first, reach: 1, ..self }
    }

    /// The same tile of a pass that ends `by` positions earlier.
    pub(super) fn shortened(self, by: u32) -> Self {
        let (len, size) = (self.grid.len - by as u64, (self.count() * threads()) as i64);
        let own = (warp() * self.stretch() + lane() * self.run) as i64;
        let left = (len as i64 - self.first as i64 + own).min(size);
        Tile { grid: Grid { len, ..self.grid }, is_full: left == size, reach: (left - own) as i32, ..self }
    }

    /// How many of the thread's items come before the end. The rest are padding.
    fn real_items(self) -> u32 {
        let (reach, row) = (self.reach.max(0) as u32, self.run * warp_width());
        (reach / row * self.run + (reach % row).min(self.run)).min(self.count())
    }

    pub(super) fn has(self, k: u32) -> bool {
        is_surely(self.is_full) || k < self.real_items()
    }

    /// A bit for each of the thread's items that is not padding.
    pub(super) fn real_bits(self) -> u64 {
        if self.real_items() == 0 { 0 } else { u64::MAX >> (64 - self.real_items()) }
    }

    /// The items that an operator may be given. Guards cost more than most operators, so one that could not
    /// show it is given the padding past the end too.
    pub(super) fn guard(self, items: Items, is_harmless: bool) -> Items {
        registers(self.count(), |k| items[k].only_if(is_harmless || self.has(k)))
    }
}
