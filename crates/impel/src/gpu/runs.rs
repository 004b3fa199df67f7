//! Scans that start afresh at each head, and the totals of the runs between heads.
//!
//! The stages take `((key, is_head), value)`, and do not mind how the heads were found. In this file, a thread's
//! neighbouring items in a row, which a [`Tile`] calls a run, are its *share* of the row.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::launch::report_fault;
use super::look_back::look_back;
use super::maybe::{Combine, Items, Maybe, combine_by, present};
use super::scan::Scan;
use super::tile::Tile;
use super::warp::{lane, lanes_below};

pub(super) type Keyed = Registers<Maybe<((Item, bool), Item)>>;

/// How a run's keys and values become its first key and its total.
#[derive(Clone, Copy)]
pub(super) struct Totalling {
    pub(super) op: Combine<Item>,
    /// Whether the keys of a run are `==`.
    pub(super) has_equal_keys: bool,
}

/// A warp's stretch, scanned as far as it can be without what comes before it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    tile: Tile,
    items: Items,
    pub(super) op: Combine<Item>,
    /// A bit for each of the thread's items that is a head.
    pub(super) heads: u64,
    /// For each of the thread's shares, the total before it since the last head, and whether there is no head.
    before_shares: Registers<(Maybe<Item>, bool)>,
    /// The total since the last head.
    pub(super) total: Maybe<Item>,
    has_head: bool,
}

/// Replaces each value with the total of its run up to it.
#[kernel]
pub(super) fn scan_runs(tile: Tile, earlier_words: u32, input: Keyed, Scan { op, initial }: Scan) -> Items {
    let values =
        registers(input.count(), |k| Maybe { value: input[k].value.1, is_present: input[k].is_present });
    let stretch = scan_alone(tile, tile, values, head_bits(input), op);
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
pub(super) fn total_runs(tile: Tile, earlier_words: u32, input: Keyed, totalling: Totalling) -> Items {
    let stretch = begin_totals(tile, input, totalling);
    let totals = stretch.totals(stretch.look_back(earlier_words));
    registers(input.count(), |k| totals[k].0.only_if(stretch.is_head(k)))
}

/// The part of [`total_runs`] that needs no other warp.
#[kernel]
pub(super) fn begin_totals(tile: Tile, input: Keyed, totalling: Totalling) -> Stretch {
    let pairs = registers(input.count(), |k| Maybe {
        value: pair(input[k].value.0.0, input[k].value.1),
        is_present: input[k].is_present,
    });
    // Equal integers cannot be told apart, and taking the later one spares the scan carrying any.
    let takes_any_key = totalling.has_equal_keys & is_integer(input[0].value.0.0);
    let op = combine_by(|a, b| {
        let (a, b) = (halves(a), halves(b));
        let Maybe { value, is_present } = (totalling.op)(a.1, b.1);
        Maybe { value: pair(if takes_any_key { b.0 } else { a.0 }, value), is_present }
    });
    let inner = tile.shortened(1);
    scan_alone(tile, inner, pairs, head_bits(input) | !inner.real_bits(), op)
}

#[intrinsic]
fn pair(key: Item, value: Item) -> Item {
    Value::tuple(&[key, value])
}

#[intrinsic]
fn halves(pair: Item) -> (Item, Item) {
    pair
}

#[intrinsic]
fn is_integer(value: Item) -> bool {
    Value::constant(value.is_scalar() && !value.ty().is_float())
}

#[kernel]
fn head_bits(input: Keyed) -> u64 {
    let mut bits = 0;
    for k in unrolled(input.count()) {
        bits |= ((input[k].is_present & input[k].value.0.1) as u64) << k;
    }
    bits
}

/// `inner` says which of the items are padding.
#[kernel]
pub(super) fn scan_alone(tile: Tile, inner: Tile, items: Items, heads: u64, op: Combine<Item>) -> Stretch {
    // The gap that a fault leaves may make `op` fail too, which must not be reported first.
    report_fault();
    let items = inner.guard(items, is_harmless(|| op(items[0].value, items[0].value)));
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
    Stretch { tile, items, op, heads, before_shares, total, has_head }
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

#[kernel]
fn bit(bits: u64, index: u32) -> bool {
    bits >> index & 1 == 1
}

#[kernel]
impl Stretch {
    pub(super) fn is_head(self, k: u32) -> bool {
        bit(self.heads, k)
    }

    /// The total before the stretch since the last head.
    fn look_back(self, earlier_words: u32) -> Maybe<Item> {
        let own = Maybe { value: (self.has_head, self.total.value), is_present: self.total.is_present };
        let join = combine_by(|a: (bool, Item), b: (bool, Item)| {
            let Maybe { value, is_present } = present(a.1).only_if(!b.0).then(present(b.1), self.op);
            Maybe { value: (a.0 | b.0, value), is_present }
        });
        let before = look_back(self.tile, earlier_words, own, join, || {});
        Maybe { value: before.value.1, is_present: before.is_present }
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
