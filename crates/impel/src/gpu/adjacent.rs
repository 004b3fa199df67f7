//! The stages that hold each item against the one before it.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::look_back::look_back_until;
use super::maybe::{Combine, Items, Maybe, and_then, combine_by, maybe, present};
use super::scan::scan_stretch;
use super::tile::Tile;

/// The item before each. The warp has `produce` make the one before its stretch again, and so waits for nothing.
#[kernel]
pub(super) fn previous_by_rereading(tile: Tile, items: Items, produce: fn(Tile) -> Items) -> Items {
    // Without the shuffle, the compiler would have lane 0 load it only after the tile's own loads had arrived.
    let before_stretch = from_lane(produce(tile.before_stretch())[0], 0).only_if(tile.stretch_start() > 0);
    previous(tile, items, |_| with_bytes(before_stretch))
}

/// The item before each, for chains that can only be run once. Tiles hand on their last.
#[kernel]
pub(super) fn previous_by_looking_back(tile: Tile, items: Items, earlier_words: u32) -> Items {
    previous(tile, items, |last| look_back_until(tile, earlier_words, last, later(), |_| true, || {}))
}

/// An exclusive scan that keeps the later operand. Where no item is missing, it folds to a few shuffles.
#[kernel]
fn previous(tile: Tile, items: Items, before_stretch: impl Fn(Maybe<Item>) -> Maybe<Item>) -> Items {
    let scanned = registers(items.count(), |k| with_bytes(items[k]));
    let previous = scan_stretch(tile, scanned, later(), true, before_stretch).0;
    registers(items.count(), |k| match count_words(items[k].value) {
        0 => Maybe { value: items[k].value, ..previous[k] },
        _ => previous[k],
    })
}

#[kernel]
fn later() -> Combine<Item> {
    combine_by(|_, later| present(later))
}

/// A word in place of an item of no bytes, which a scan would take for its identity, and so never miss.
#[intrinsic]
fn with_bytes(item: Maybe<Item>) -> Maybe<Item> {
    match item.field("value").layout().size() {
        0 => maybe(Value::constant(0u32), item.field("is_present")),
        _ => item,
    }
}

/// `op(item, previous)`, or the item if it is the first.
#[kernel]
pub(super) fn differences(tile: Tile, items: Items, previous: Items, op: Combine<Item>) -> Items {
    let items = tile.guard(items, is_harmless(|| op(items[0].value, items[0].value)));
    registers(items.count(), |k| {
        let difference = items[k].then(previous[k].only_if(items[k].is_present), op);
        Maybe { value: difference.value, is_present: difference.is_present & items[k].is_present }
    })
}

/// Each item, and whether it begins a run.
#[kernel]
pub(super) fn heads(
    tile: Tile,
    items: Items,
    previous: Items,
    is_same: fn(Item, Item) -> Maybe<bool>,
) -> Registers<Maybe<(Item, bool)>> {
    let items = tile.guard(items, is_harmless(|| is_same(items[0].value, items[0].value)));
    registers(items.count(), |k| {
        let Maybe { value, is_present } = items[k];
        let verdict = and_then(previous[k].only_if(is_present), |previous| is_same(previous, value));
        Maybe { value: (value, !(verdict.is_present & verdict.value)), is_present }
    })
}
