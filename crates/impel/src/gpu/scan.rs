//! The scan stage.

use impel_macros::kernel;

use super::intrinsics::*;
use super::look_back::look_back;
use super::maybe::{Combine, Items, Maybe, present};
use super::tile::Tile;
use super::warp::warp_prefixes;

/// Replaces each item with the total up to it. If `initial` is present, the totals start from it and leave out
/// their own items.
#[kernel]
pub(super) fn scan(
    tile: Tile,
    earlier_words: u32,
    input: Items,
    is_filtered: bool,
    initial: Maybe<Item>,
    op: Combine<Item>,
) -> Items {
    // What comes after the end changes no total before it, so an operator that cannot show it needs no guards.
    let is_dense = !is_filtered && is_harmless(|| op(input[0].value, input[0].value));
    let items = registers(tile.count(), |k| if is_dense { present(input[k].value) } else { input[k] });
    let run_totals = registers(tile.rows, |row| {
        let mut total = items[row * tile.run];
        for k in unrolled(tile.run - 1) {
            total = total.then(items[row * tile.run + k + 1], op);
        }
        total
    });
    let (within_warp, warp_total) = warp_prefixes(run_totals, op);
    let before_warp = initial.then(look_back(tile, earlier_words, warp_total, op), op);

    let mut running = before_warp;
    registers(tile.count(), |k| {
        if k % tile.run == 0 {
            running = before_warp.then(within_warp[k / tile.run], op);
        } else if initial.is_present {
            running = running.then(items[k - 1], op);
        }
        if !initial.is_present {
            running = running.then(items[k], op);
        }
        running.only_if(input[k].is_present)
    })
}
