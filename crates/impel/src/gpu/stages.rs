//! The sources and stages that work on each of a thread's items alone.

use impel_macros::kernel;

use super::column::Column;
use super::intrinsics::*;
use super::maybe::{Items, Maybe, and_then, present};
use super::tile::Tile;

#[kernel]
pub(super) fn shortened(tile: Tile, by: u32) -> Tile {
    tile.shortened(by)
}

#[kernel]
pub(super) fn read(tile: Tile, column: Column) -> Items {
    let values = column.load(tile);
    registers(tile.count(), |k| present(values[k]))
}

#[kernel]
pub(super) fn copy_in(tile: Tile, column: Column) -> Registers<Item> {
    column.load(tile)
}

#[kernel]
pub(super) fn copy_out(tile: Tile, column: Column, values: Registers<Item>) {
    column.store(tile, values);
}

#[kernel]
pub(super) fn generate(tile: Tile, item: fn(u32) -> Item) -> Items {
    registers(tile.count(), |k| present(item(k)))
}

#[kernel]
pub(super) fn tabulate(tile: Tile, item_at: fn(u64) -> Item) -> Items {
    registers(tile.count(), |k| present(item_at(tile.position(k))))
}

#[kernel]
pub(super) fn zip(a: Items, b: Items) -> Registers<Maybe<(Item, Item)>> {
    registers(a.count(), |k| Maybe {
        value: (a[k].value, b[k].value),
        is_present: a[k].is_present & b[k].is_present,
    })
}

#[kernel]
pub(super) fn zip_all(chains: Registers<Items>) -> Registers<Maybe<Registers<Item>>> {
    registers(chains[0].count(), |k| {
        let mut is_present = true;
        let value = registers(chains.count(), |chain| {
            is_present &= chains[chain][k].is_present;
            chains[chain][k].value
        });
        Maybe { value, is_present }
    })
}

#[kernel]
pub(super) fn map(tile: Tile, items: Items, op: fn(Item) -> Maybe<Item>) -> Items {
    let items = tile.guard(items, is_harmless(|| op(items[0].value)));
    registers(items.count(), |k| and_then(items[k], op))
}

#[kernel]
pub(super) fn filter(tile: Tile, items: Items, op: fn(Item) -> Maybe<bool>) -> Items {
    let items = tile.guard(items, is_harmless(|| op(items[0].value)));
    registers(items.count(), |k| {
        let verdict = and_then(items[k], op);
        items[k].only_if(verdict.is_present & verdict.value)
    })
}
