//! Compactions that take the chain's last scan into themselves, so that a tile does not wait twice in a row.

use impel_macros::kernel;

use super::compact::{COUNT_WORDS, Compaction};
use super::intrinsics::*;
use super::look_back::look_back;
use super::maybe::{Combine, Items, Maybe, combine_by, present};
use super::ranks::{rank_bits, rank_in_warp};
use super::runs::{
    Keyed, end_bits, halves, keep_first_key, look_back_to_head, pair, scan_alone, sealed, values,
};
use super::scan::{Scan, scan_stretch};
use super::tile::Tile;
use super::warp::{lane, warp, warps};

/// Each warp stages the scan of its own stretch, and what comes before is added on the way out. So the tile waits
/// once, for the count and the total together, and holds no items in registers while it does.
#[kernel]
pub(super) fn scan_and_compact(work: Compaction, produce: fn(Tile) -> Items, Scan { op, initial }: Scan) {
    let from_nothing = |total: Maybe<Item>| total.only_if(false);
    let (items, total) = scan_stretch(work.tile, produce(work.tile), op, false, from_nothing);
    let (ranks, staged) = (rank_in_warp(work.tile, items), work.stage(items));
    let own = Maybe { value: (ranks.kept as u64, total.value), is_present: total.is_present };
    let count_and_total = combine_by(|a: (u64, Item), b: (u64, Item)| {
        let Maybe { value, is_present } = op(a.1, b.1);
        Maybe { value: (a.0 + b.0, value), is_present }
    });
    let stage = || ranks.stage(work.tile, items, staged);
    let Maybe { value: (count, before), is_present } =
        look_back(work.tile, work.manner.earlier_words, own, count_and_total, stage);
    let (start, before) =
        (if is_present { count } else { 0 }, initial.then(Maybe { value: before, is_present }, op));
    work.write_out(start, ranks.kept, |rank| {
        let within = match initial.is_present {
            true => present(staged.add(rank.max(1) - 1).read()).only_if(rank > 0),
            false => present(staged.add(rank).read()),
        };
        before.then(within, op).value
    });
    work.report_count(start + ranks.kept as u64);
}

/// The heads are counted first, and the runs are totalled while that count is on its way.
///
/// Each of a warp's heads stages its key, and the total of the run that it ends. The key for that total is thus the
/// one before. Only the warp's first head ends a run that began before its stretch.
#[kernel]
pub(super) fn total_and_compact(work: Compaction, produce: fn(Tile) -> Keyed, op: Combine<Item>) {
    let (tile, input) = (work.tile, produce(work.tile.shortened(1)));
    let keys = registers(tile.count(), |k| present(input[k].value.0.0));
    // A head in the padding would have nothing before it, as one that begins the stretch has.
    let ends = end_bits(tile, input) & tile.real_bits();
    let (ranks, slots) = (rank_bits(tile, ends), tile.count() * warp_width() + 1);
    let first_keys = shared(keys[0].value, warps() * slots).add(warp() * slots);
    let totals = work.stage(values(input));

    let heads = work.find_start(ranks.kept, || {
        ranks.stage(tile, keys, first_keys.add(1));
        let stretch = scan_alone(tile.shortened(1), values(input), sealed(tile, ends), op);
        let (before_items, mut begins_with_head) = (stretch.totals(stretch.total.only_if(false)), false);
        let ended = registers(tile.count(), |k| {
            begins_with_head |= stretch.is_head(k) & !before_items[k].0.is_present;
            before_items[k].0
        });
        let has_lead = ballot(begins_with_head) == 0;

        warp_barrier();
        let last_key = if ranks.kept > 0 { first_keys.add(ranks.kept).read() } else { keys[0].value };
        let own = Maybe { value: pair(last_key, stretch.total.value), is_present: stretch.total.is_present };
        let earlier_words = work.manner.earlier_words + COUNT_WORDS;
        let before = look_back_to_head(tile, earlier_words, own, ranks.kept > 0, keep_first_key(op), || {
            ranks.stage(tile, ended, totals)
        });
        if lane() == 0 && ranks.kept > 0 {
            let (key, total) = halves(before.value);
            let lead = present(totals.read()).only_if(has_lead);
            first_keys.write(key);
            totals.write(Maybe { value: total, is_present: before.is_present }.then(lead, op).value);
        }
    });
    // The first head of all ends no run.
    let (start, skipped) = (heads.max(1) - 1, ranks.kept.min((heads == 0) as u32));
    work.write_out(start, ranks.kept - skipped, |rank| {
        pair(first_keys.add(rank + skipped).read(), totals.add(rank + skipped).read())
    });
    work.report_count(start + (ranks.kept - skipped) as u64);
}
