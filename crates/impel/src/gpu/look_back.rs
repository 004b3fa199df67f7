//! How a tile learns the total of all the tiles before it, in one pass.
//!
//! Totals are posted on a board in levels. Level 0 has each tile's own. The last tile of each group of a warp's
//! width posts the group's total on level 1, the last of a group of groups posts on level 2, and so on. The
//! tiles before any other then make up a few spans, each of at most a warp's width of entries on one level, and
//! each span is read by a warp of its own. The previous group is still read from level 0: its total is posted
//! too late to wait for.
//!
//! So no tile waits for a chain of others longer than the levels, and the grouping depends on nothing but the
//! tile's number, which makes floats repeatable.
//!
//! Each word on a board holds 32 bits of a total beside a tag: the launch's epoch, and whether the total is
//! present. A reader that finds this launch's tag on every word needs no fence, and nothing has to be cleared.

use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::maybe::{Combine, Maybe};
use super::tile::{Grid, Tile};
use super::warp::{lane, warp, warp_reduce, warp_scan, warps};
use crate::plan::Node;

/// Enough for 2^31 tiles in groups of 32.
const MAX_SPANS: u32 = 8;
/// The words in a cache line. The ticket counter has one to itself, and so has each entry: a store is slow to land in
/// a line that others are polling.
pub(super) const LINE_WORDS: u32 = 16;
/// Of a longer total, only the last word is polled, or the tiles that wait would swamp the cache.
const MAX_POLLED_WORDS: u32 = 4;
const POLL_PAUSE_NANOSECONDS: u32 = 100;

/// The entries that a board needs for `tiles`. See `Board::entry` for how the levels share them.
pub(super) fn entries(tiles: u32) -> u32 {
    tiles + tiles / 8 + 1
}

/// The words of an entry for a total of this many bytes.
pub(super) fn entry_words(bytes: usize) -> u32 {
    (bytes.div_ceil(4).max(1) as u32).next_multiple_of(LINE_WORDS)
}

/// The words of an entry on the stage's board, if it has one.
pub(super) fn words_of(node: &Node) -> Option<u32> {
    node.handed_on().map(|ty| entry_words(if node.is_keyed() { ty.size_with_count() } else { ty.size }))
}

/// The tagged memory for boards whose totals have `words` words between them.
pub(super) fn tagged_bytes(grid: &Grid, words: u32) -> usize {
    (LINE_WORDS as usize + grid.entries as usize * words as usize) * size_of::<u64>()
}

#[derive(Clone, Copy)]
struct Board<T> {
    tile: Tile,
    words: Pointer<u64>,
    op: Combine<T>,
    is_final: fn(T) -> bool,
}

/// The total of everything before this warp's stretch, given the total of each warp's. The whole block calls it.
///
/// The totals on the boards that come before this one have `earlier_words` words between them. `meanwhile` runs
/// while the tile's own total is on its way to the others, and its writes are visible when this returns.
#[kernel]
pub(super) fn look_back<T: Copy>(
    tile: Tile,
    earlier_words: u32,
    own: Maybe<T>,
    op: Combine<T>,
    meanwhile: impl Fn(),
) -> Maybe<T> {
    look_back_until(tile, earlier_words, own, op, |_| false, meanwhile)
}

/// The same, where a total may be final: unchanged by whatever `op` puts before it. If the previous tile's is, this
/// one waits for no other, and so is not held up by the slowest of hundreds.
#[kernel]
pub(super) fn look_back_until<T: Copy>(
    tile: Tile,
    earlier_words: u32,
    own: Maybe<T>,
    op: Combine<T>,
    is_final: impl Fn(T) -> bool,
    meanwhile: impl Fn(),
) -> Maybe<T> {
    let first_word = LINE_WORDS as u64 + tile.grid.entries as u64 * earlier_words as u64;
    let board = Board {
        tile,
        words: global::<u64>(tile.grid.tagged).add(first_word).relaxed(),
        op,
        is_final: as_pointer(is_final),
    };
    let (warp_totals, span_totals) = (shared(own, warps()), shared(own, MAX_SPANS));
    if lane() == 0 {
        warp_totals.add(warp()).write(own);
    }
    barrier();

    let warp_total = warp_totals.add(lane() % warps()).read().only_if(lane() < warps());
    let running = warp_scan(warp_total.filled(op), warps(), op);
    if warp() == warps() - 1 && tile.ticket.number + 1 < blocks() {
        board.announce(from_lane(running, warps() - 1));
    }
    meanwhile();
    let within_tile = from_lane(running, warp().max(1) - 1).only_if(warp() > 0).filled(op);
    if !is_surely(!(board.is_final)(own.value)) && tile.ticket.number > 0 {
        let previous = board.wait_for(board.entry(0, tile.ticket.number - 1, own.value), true, own.value);
        if board.is_final(previous) {
            barrier();
            return previous.then(within_tile, op);
        }
    }

    let mut span = warp();
    while span < board.spans() {
        let total = board.span_total(span, own.value);
        if lane() == 0 {
            span_totals.add(span).write(total);
        }
        span += warps();
    }
    barrier();
    let mut prefix = within_tile;
    for span in 0..board.spans() {
        prefix = span_totals.add(span).read().then(prefix, op);
    }
    prefix.filled(op)
}

#[intrinsic]
fn as_pointer<T>(test: impl Fn(T) -> bool) -> fn(T) -> bool {
    test
}

#[kernel]
impl<T: Copy> Board<T> {
    /// The groups before the previous one.
    fn older_groups(self) -> u32 {
        (self.tile.ticket.number / warp_width()).max(1) - 1
    }

    /// How many spans the earlier tiles make up: part of this group, the previous group, and one for each digit
    /// of `older_groups`.
    fn spans(self) -> u32 {
        let digits = (32 - self.older_groups().leading_zeros()).div_ceil(warp_width().ilog2());
        (self.tile.ticket.number > 0) as u32 + (self.tile.ticket.number >= warp_width()) as u32 + digits
    }

    /// The total of a span, counting from the nearest.
    fn span_total(self, span: u32, model: T) -> Maybe<T> {
        let end = match span {
            0 => self.tile.ticket.number,
            1 => self.older_groups() * warp_width(),
            _ => self.older_groups() >> ((span - 2) * warp_width().ilog2()),
        };
        let count = if span == 1 { warp_width() } else { end % warp_width() };
        self.total_of(span.max(1) - 1, end - end % warp_width(), count, model)
    }

    /// Each level takes fifteen sixteenths of the entries that are left.
    fn entry(self, level: u32, index: u32, model: T) -> Pointer<u64> {
        let start = self.tile.grid.entries - (self.tile.grid.entries >> (4 * level));
        self.words.add((start + index) as u64 * count_words(model).next_multiple_of(LINE_WORDS) as u64)
    }

    /// Posts the tile's total, and that of each group that it ends.
    fn announce(self, mut total: Maybe<T>) {
        let (mut level, mut index) = (0, self.tile.ticket.number);
        loop {
            self.order_reads_before_writes();
            if lane() == 0 {
                let entry = self.entry(level, index, total.value);
                let tag = self.tile.ticket.epoch << 1 | total.is_present as u32;
                map_words(total.value, |word, k| {
                    entry.add(k).write((tag as u64) << 32 | word as u64);
                    word
                });
            }
            if index % warp_width() < warp_width() - 1 {
                break;
            }
            let others = warp_width() - 1;
            if !self.is_final(total) {
                total = self.total_of(level, index - others, others, total.value).then(total, self.op);
            }
            (level, index) = (level + 1, index / warp_width());
        }
    }

    /// Waits for `count` entries of `level` from `first` on, and totals them.
    fn total_of(self, level: u32, first: u32, count: u32, model: T) -> Maybe<T> {
        let posted = self.wait_for(self.entry(level, first + lane(), model), lane() < count, model);
        from_lane(warp_reduce(posted.filled(self.op), warp_width(), self.op), 0)
    }

    /// Waits for each lane's entry, if it is wanted.
    fn wait_for(self, entry: Pointer<u64>, is_wanted: bool, model: T) -> Maybe<T> {
        if count_words(model) > MAX_POLLED_WORDS {
            let (last, mut is_late) = (entry.add(count_words(model) - 1), is_wanted);
            repeat_while(|| {
                is_late = is_late && (last.read() >> 33) as u32 != self.tile.ticket.epoch;
                let is_any_late = ballot(is_late) != 0;
                if is_any_late {
                    sleep(POLL_PAUSE_NANOSECONDS);
                }
                is_any_late
            });
        }
        let posted = loop {
            let (mut is_late, mut is_present) = (false, false);
            let value = map_words(model, |_, index| {
                let word = if is_wanted { entry.add(index).read() } else { 0 };
                is_late |= (word >> 33) as u32 != self.tile.ticket.epoch;
                is_present = word >> 32 & 1 == 1;
                word as u32
            });
            if ballot(is_late & is_wanted) == 0 {
                break Maybe { value, is_present };
            }
            sleep(POLL_PAUSE_NANOSECONDS);
        };
        self.order_reads_before_writes();
        posted
    }

    fn is_final(self, total: Maybe<T>) -> bool {
        total.is_present & (self.is_final)(total.value)
    }

    /// In place, a posted total also says that the tile has read its items, so it is released and acquired.
    fn order_reads_before_writes(self) {
        if self.tile.is_overwritten {
            fence();
            warp_barrier();
        }
    }
}
