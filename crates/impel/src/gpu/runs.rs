//! Scans that start afresh at each head, and the totals of the runs between heads.
//!
//! The stages take `((key, is_head), value)`, and do not mind how the heads were found. In this file, a thread's
//! neighbouring items in a row, which a [`Tile`] calls a run, are its *share* of the row.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::bits::bit;
use super::intrinsics::*;
use super::launch::report_fault;
use super::look_back::look_back_until;
use super::maybe::{Combine, Items, Maybe, combine_by, present};
use super::scan::Scan;
use super::tile::Tile;
use super::warp::{lane, lanes_below};

pub(super) type Keyed = Registers<Maybe<((Item, bool), Item)>>;

/// A warp's stretch, scanned as far as it can be without what comes before it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    tile: Tile,
    items: Items,
    op: Combine<Item>,
    /// A bit for each of the thread's items that is a head.
    heads: u64,
    /// For each of the thread's shares, the total before it since the last head, and whether there is no head.
    before_shares: Registers<(Maybe<Item>, bool)>,
    /// The total since the last head.
    pub(super) total: Maybe<Item>,
    has_head: bool,
}

/// Replaces each value with the total of its run up to it.
#[kernel]
pub(super) fn scan_runs(tile: Tile, earlier_words: u32, input: Keyed, Scan { op, initial }: Scan) -> Items {
    let stretch = scan_alone(tile, values(input), sealed(tile, head_bits(input)), op);
    let totals = stretch.totals(stretch.look_back(earlier_words));
    registers(input.count(), |k| {
        let (before, through) = totals[k];
        let total = match initial.is_present {
            true => initial.then(before.only_if(!stretch.is_head(k) & stretch.items[k].is_present), op),
            false => through,
        };
        total.only_if(input[k].is_present)
    })
}

/// Gives each run's first key and total where the next run begins. `tile` is one position longer than the input,
/// so that the last run has such a place too.
#[kernel]
pub(super) fn total_runs(tile: Tile, earlier_words: u32, input: Keyed, op: Combine<Item>) -> Items {
    let pairs = registers(input.count(), |k| {
        let ((key, _), value) = input[k].value;
        Maybe { value: pair(key, value), is_present: input[k].is_present }
    });
    let stretch = scan_alone(tile.shortened(1), pairs, end_bits(tile, input), keep_first_key(op));
    let totals = stretch.totals(stretch.look_back(earlier_words));
    registers(input.count(), |k| totals[k].0.only_if(stretch.is_head(k)))
}

/// Combines pairs of a key and a value.
#[kernel]
pub(super) fn keep_first_key(op: Combine<Item>) -> Combine<Item> {
    combine_by(move |a, b| {
        let Maybe { value, is_present } = op(halves(a).1, halves(b).1);
        Maybe { value: pair(halves(a).0, value), is_present }
    })
}

#[kernel]
pub(super) fn values(input: Keyed) -> Items {
    registers(input.count(), |k| Maybe { value: input[k].value.1, is_present: input[k].is_present })
}

/// A bit for each of the thread's items that is a head, or is past the input's end.
#[kernel]
pub(super) fn end_bits(tile: Tile, input: Keyed) -> u64 {
    sealed(tile, head_bits(input) | !tile.shortened(1).real_bits())
}

/// The total before the warp's stretch since the last head, given that of each stretch.
#[kernel]
pub(super) fn look_back_to_head(
    tile: Tile,
    earlier_words: u32,
    total: Maybe<Item>,
    has_head: bool,
    op: Combine<Item>,
    meanwhile: impl Fn(),
) -> Maybe<Item> {
    let own = Maybe { value: (has_head, total.value), is_present: total.is_present };
    let join = combine_by(|a: (bool, Item), b: (bool, Item)| {
        let Maybe { value, is_present } = present(a.1).only_if(!b.0).then(present(b.1), op);
        Maybe { value: (a.0 | b.0, value), is_present }
    });
    let before = look_back_until(tile, earlier_words, own, join, |total| total.0, meanwhile);
    Maybe { value: before.value.1, is_present: before.is_present }
}

#[intrinsic]
pub(super) fn pair(key: Item, value: Item) -> Item {
    Value::tuple(&[key, value])
}

#[intrinsic]
pub(super) fn halves(pair: Item) -> (Item, Item) {
    pair
}

#[kernel]
fn head_bits(input: Keyed) -> u64 {
    let mut bits = 0;
    for k in unrolled(input.count()) {
        bits |= ((input[k].is_present & input[k].value.0.1) as u64) << k;
    }
    bits
}

#[kernel]
pub(super) fn scan_alone(tile: Tile, items: Items, heads: u64, op: Combine<Item>) -> Stretch {
    // The gap that a fault leaves may make `op` fail too, which must not be reported first.
    report_fault();
    let items = tile.guard(items, is_harmless(|| op(items[0].value, items[0].value)));
    let (mut total, mut has_head) = (items[0].only_if(false), false);
    let before_shares = registers(tile.rows, |row| {
        let (first, mut own) = (row * tile.run, items[row * tile.run]);
        for k in unrolled(tile.run - 1) {
            own = own.only_if(!bit(heads, first + k + 1)).then(items[first + k + 1], op);
        }
        let lanes_with_heads = ballot(heads >> first & ((1 << tile.run) - 1) != 0);
        let running = scan_lanes(own, lanes_with_heads, op);
        let is_row_open = lanes_with_heads & lanes_below() == 0;
        let before = total.only_if(is_row_open).then(from_below(running, 1).only_if(lane() > 0), op);
        let is_open = is_row_open & !has_head;
        total = total.only_if(lanes_with_heads == 0).then(from_lane(running, warp_width() - 1), op);
        has_head |= lanes_with_heads != 0;
        (before, is_open)
    });
    Stretch { tile, items, op, heads: sealed(tile, heads), before_shares, total, has_head }
}

/// Gives each lane the total from the last lane with a head up to itself.
#[kernel]
fn scan_lanes(mut total: Maybe<Item>, lanes_with_heads: u64, op: Combine<Item>) -> Maybe<Item> {
    let reach = match warp_width() {
        32 => ((lanes_with_heads as u32 | 1) << (31 - lane())).leading_zeros(),
        _ => ((lanes_with_heads | 1) << (63 - lane())).leading_zeros(),
    };
    for step in unrolled(warp_width().ilog2()) {
        total = from_below(total, 1 << step).only_if(reach >= 1 << step).then(total, op);
    }
    total
}

/// A bit for each of the thread's items, in a form that the compiler knows nothing of. It would otherwise keep a flag
/// for each alive from one use to the next, and run out of registers.
#[kernel]
pub(super) fn sealed(tile: Tile, bits: u64) -> u64 {
    if tile.count() <= 32 { from_lane(bits as u32, lane()) as u64 } else { from_lane(bits, lane()) }
}

#[kernel]
impl Stretch {
    pub(super) fn is_head(self, k: u32) -> bool {
        bit(self.heads, k)
    }

    fn look_back(self, earlier_words: u32) -> Maybe<Item> {
        look_back_to_head(self.tile, earlier_words, self.total, self.has_head, self.op, || {})
    }

    /// For each item, the total since the last head before it, and that of its own run up to it. `start` comes
    /// before the stretch.
    pub(super) fn totals(self, start: Maybe<Item>) -> Registers<(Maybe<Item>, Maybe<Item>)> {
        let mut running = start;
        registers(self.tile.count(), |k| {
            if k % self.tile.run == 0 {
                let (before_share, is_open) = self.before_shares[k / self.tile.run];
                running = start.only_if(is_open).then(before_share, self.op);
            }
            let before = running;
            running = before.only_if(!self.is_head(k)).then(self.items[k], self.op);
            (before, running)
        })
    }
}
