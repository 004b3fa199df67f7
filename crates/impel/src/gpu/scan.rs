//! The scan stage.

use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::report_fault;
use super::look_back::look_back;
use super::maybe::{Combine, Items, Maybe};
use super::tile::Tile;
use super::warp::warp_prefixes;

#[derive(Clone, Copy)]
pub(super) struct Scan {
    pub(super) op: Combine<Item>,
    /// If this is present, the totals start from it and leave out their own items.
    pub(super) initial: Maybe<Item>,
}

/// Replaces each item with the total up to it.
#[kernel]
pub(super) fn scan(tile: Tile, earlier_words: u32, items: Items, Scan { op, initial }: Scan) -> Items {
    let before_stretch = |total| initial.then(look_back(tile, earlier_words, total, op, || {}), op);
    scan_stretch(tile, items, op, initial.is_present, before_stretch).0
}

/// Scans the warp's stretch, starting from what `before_stretch` makes of the stretch's total. Also gives that
/// total.
#[kernel]
pub(super) fn scan_stretch<T: Copy>(
    tile: Tile,
    input: Registers<Maybe<T>>,
    op: Combine<T>,
    is_exclusive: bool,
    before_stretch: impl Fn(Maybe<T>) -> Maybe<T>,
) -> (Registers<Maybe<T>>, Maybe<T>) {
    // The gap that a fault leaves may make `op` fail too, which must not be reported first.
    report_fault();
    let takes_padding = is_harmless(|| op(input[0].value, input[0].value));
    let input = registers(tile.count(), |k| input[k].only_if(takes_padding || tile.has(k)));
    let items = registers(tile.count(), |k| input[k].filled(op));
    let run_totals = registers(tile.rows, |row| {
        let mut total = items[row * tile.run];
        for k in unrolled(tile.run - 1) {
            total = total.then(items[row * tile.run + k + 1], op);
        }
        total
    });
    let (before_runs, total) = warp_prefixes(run_totals, op);
    let start = before_stretch(total);

    let mut running = start;
    let totals = registers(tile.count(), |k| {
        if k % tile.run == 0 {
            running = start.then(before_runs[k / tile.run], op);
        } else if is_exclusive {
            running = running.then(items[k - 1], op);
        }
        if !is_exclusive {
            running = running.then(items[k], op);
        }
        running.only_if(input[k].is_present)
    });
    (totals, total)
}
