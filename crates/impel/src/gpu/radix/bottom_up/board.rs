//! What the blocks of a sort from the bottom tell each other.

use impel_macros::kernel;

use crate::Element;
use crate::gpu::intrinsics::*;
use crate::gpu::launch::Blocks;
use crate::gpu::radix::share::Share;
use crate::gpu::radix::sorter::{DIGITS, MAX_ROW_STEP, Sorter};
use crate::gpu::warp::opaque;

/// The tiles whose counts are also added up in one row.
pub(super) const GROUP_TILES: u32 = 16;
/// Counters that are fought over have a cache line each.
const LINE_WORDS: u32 = 32;
const TOTALS: u32 = 3 * LINE_WORDS;

#[derive(Clone, Copy, Element)]
pub(in crate::gpu::radix) struct Board {
    /// Words that start and end as zeros.
    zeroed: u64,
    /// A row of counts for each tile, and then for each digit a row for each group.
    rows: u64,
    pub(super) tiles: u32,
    tile_len: u32,
}

impl Board {
    /// Cuts `len` records into tiles that keep `resident` blocks equally busy.
    pub(in crate::gpu::radix) fn new(len: usize, shape: Blocks, resident: usize) -> Self {
        let (tiles, tile_len) = cut(len as u64, (shape.threads, shape.items), resident as u32, u32::MAX);
        Self { zeroed: 0, rows: 0, tiles, tile_len }
    }

    pub(in crate::gpu::radix) fn tile_count(self) -> usize {
        self.tiles as usize
    }

    /// The bytes of scratch and of zeros that it needs for keys of so many digits.
    pub(in crate::gpu::radix) fn bytes(self, digits: u32) -> (usize, usize) {
        let group_rows = (digits * self.tiles.div_ceil(GROUP_TILES)) as usize;
        let row_bytes = self.tile_count() * size_of::<u16>() + group_rows * size_of::<u32>();
        (row_bytes * DIGITS as usize, (TOTALS + digits * DIGITS) as usize * size_of::<u32>())
    }

    pub(in crate::gpu::radix) fn at(self, rows: u64, zeroed: u64) -> Self {
        Self { rows, zeroed, ..self }
    }
}

/// The number and the length of tiles that keep `resident` blocks equally busy. `most` tiles of `items` would hold the
/// records, and there are no more. Kernels trace this, and the host runs it.
#[kernel]
fn cut(len: u64, (threads, items): (u32, u32), resident: u32, most: u32) -> (u32, u32) {
    let turns = len.div_ceil(resident as u64 * items as u64);
    let even = len.div_ceil((turns * resident as u64).min(most as u64));
    let tile_len = even.next_multiple_of((MAX_ROW_STEP * threads) as u64).min(items as u64);
    (len.div_ceil(tile_len) as u32, tile_len as u32)
}

/// A block's place in the queue. Ticket `t` is for tile `t % tiles` of phase `t / tiles`.
#[derive(Clone, Copy)]
pub(super) struct Tickets {
    pub(super) held: u32,
    /// How many it has finished and not yet handed in.
    finished: u32,
    slot: Pointer<u32>,
}

#[kernel]
impl Tickets {
    /// Passes on what [`Board::draw`] gave. A barrier must have come since the last call.
    pub(super) fn advance(self, drawn: u32) -> Self {
        if thread() == 0 {
            self.slot.write(drawn);
        }
        barrier();
        Tickets { held: opaque(self.slot.read()), finished: self.finished + 1, ..self }
    }
}

#[kernel]
impl Board {
    /// The board for the sorter's records, which may be fewer than it was made for.
    pub(super) fn shortened(self, sorter: Sorter) -> Self {
        let (tiles, tile_len) = cut(sorter.lists.len, (threads(), sorter.tile_len()), blocks(), self.tiles);
        Board { tiles, tile_len, ..self }
    }

    fn word(self, index: u32) -> Pointer<u32> {
        global::<u32>(self.zeroed).relaxed().add(index)
    }

    fn done(self) -> Pointer<u32> {
        self.word(LINE_WORDS)
    }

    pub(super) fn exits(self) -> Pointer<u32> {
        self.word(2 * LINE_WORDS)
    }

    /// A bit for each digit that is not the same in all keys.
    pub(super) fn varying_digits(self) -> Pointer<u32> {
        self.exits().add(1)
    }

    /// For each digit of the key, how many keys have each value.
    pub(super) fn totals(self) -> Pointer<u32> {
        self.word(TOTALS)
    }

    pub(super) fn tile_row(self, tile: u32) -> Pointer<u16> {
        global::<u16>(self.rows).relaxed().add(tile * DIGITS)
    }

    pub(super) fn group_row(self, digit: u32, group: u32) -> Pointer<u32> {
        let row = digit * self.tiles.div_ceil(GROUP_TILES) + group;
        self.tile_row(self.tiles).as_words().relaxed().add(row * DIGITS)
    }

    pub(super) fn start(self, tile: u32) -> u64 {
        (tile * self.tile_len) as u64
    }

    pub(super) fn share(self, sorter: Sorter, tile: u32) -> Share {
        sorter.share((sorter.lists.len as u32 - tile * self.tile_len).min(self.tile_len))
    }

    /// This thread's records of a tile as a phase finds it.
    pub(super) fn load(self, sorter: Sorter, phase: u32, tile: u32) -> Registers<Item> {
        let from = sorter.table(phase > 0 && phase.is_multiple_of(2), self.start(tile));
        self.share(sorter, tile).load_used(from)
    }

    /// A new ticket, which only the first thread knows until it calls [`Tickets::advance`].
    pub(super) fn draw(self) -> u32 {
        if thread() == 0 { self.word(0).fetch_add(1) } else { 0 }
    }

    pub(super) fn first_ticket(self) -> Tickets {
        let tickets = Tickets { held: 0, finished: 0, slot: shared(0u32, 1) }.advance(self.draw());
        Tickets { finished: 0, ..tickets }
    }

    /// Calls `work` with each tile of the phase that this block gets, and its records.
    pub(super) fn for_each_tile(
        self,
        sorter: Sorter,
        mut tickets: Tickets,
        phase: u32,
        mut work: impl FnMut(u32, Registers<Item>),
    ) -> Tickets {
        repeat_while(|| {
            let tile = tickets.held - phase * self.tiles;
            let (records, drawn) = (self.load(sorter, phase, tile), self.draw());
            work(tile, records);
            barrier();
            tickets = tickets.advance(drawn);
            tickets.held < (phase + 1) * self.tiles
        });
        tickets
    }

    pub(super) fn hand_in(self, tickets: Tickets) -> Tickets {
        barrier();
        if thread() == 0 {
            self.done().fetch_add_ordered(tickets.finished);
        }
        Tickets { finished: 0, ..tickets }
    }

    /// Waits until the phases before this one are done.
    pub(super) fn wait_for(self, phase: u32) {
        if thread() == 0 {
            repeat_while(|| self.done().acquiring().read() < phase * self.tiles);
        }
        barrier();
    }

    /// Ends the first phase with no digit to sort by.
    pub(super) fn call_off(self) {
        if thread() == 0 {
            self.done().write(self.tiles);
        }
    }

    pub(super) fn clear(self, sorter: Sorter) {
        for index in (thread()..TOTALS + sorter.keys.digits * DIGITS).step_by(threads() as usize) {
            self.word(index).write(0);
        }
    }
}
