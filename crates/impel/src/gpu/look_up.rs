//! Sources that are read at indices, and not at the tile's own positions.
//!
//! The stages after them need know nothing of it: where an index is missing, so is the item.

use impel_macros::kernel;

use super::column::Column;
use super::intrinsics::*;
use super::maybe::{Items, Maybe};
use super::tile::Tile;

/// A thread's indices, each within its source if it is present.
pub(super) type Indices = Registers<Maybe<u64>>;

/// Those of `indices` that are below `len`.
#[kernel]
pub(super) fn within(tile: Tile, indices: Indices, len: u64) -> Indices {
    registers(tile.count(), |k| indices[k].only_if(tile.has(k) & (indices[k].value < len)))
}

/// What `item_at` gives for each index.
#[kernel]
pub(super) fn look_up<T: Copy>(indices: Indices, item_at: impl Fn(u64) -> T) -> Registers<Maybe<T>> {
    registers(indices.count(), |k| {
        let Maybe { value: index, is_present } = indices[k];
        Maybe { value: speculate(is_present, || item_at(index), undefined()), is_present }
    })
}

#[kernel]
pub(super) fn tabulate_at(indices: Indices, item_at: fn(u64) -> Item) -> Items {
    look_up(indices, item_at)
}

#[kernel]
pub(super) fn read_at(indices: Indices, column: Column) -> Items {
    look_up(indices, |index| place_at(column, index).load(column.is_aligned))
}

#[kernel]
pub(super) fn place_at(column: Column, index: u64) -> Pointer<Item> {
    column.edge.add(if column.is_reversed { !index } else { index })
}

/// Whichever of each two items is present.
#[kernel]
pub(super) fn either(a: Items, b: Items) -> Items {
    registers(a.count(), |k| Maybe {
        value: a[k].or(b[k].value),
        is_present: a[k].is_present | b[k].is_present,
    })
}
