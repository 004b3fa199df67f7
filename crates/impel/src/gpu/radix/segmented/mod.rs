//! Sorts each segment by itself.
//!
//! Each block has a [window](crate::gpu::windows), and sorts on chip all the segments that start there. It
//! [deals](super::cells) each into as many cells as it has records, or [merges](merge) where keys crowd.
//! The shortest are sorted by comparing each record with each, or by a [network].
//! A segment that would overrun its block's tile is listed for the [sort from the top](super::top_down),
//! as if an earlier round had left it.

mod merge;
mod network;

use impel_macros::kernel;

use self::merge::merge_runs;
use self::network::sort_each_alone;
use super::cells::{Placing, WINDOW, deal, place, slots_of};
use super::sorter::{DIGIT_BITS, Sorter};
use super::spread::{Spread, key_range, measure_spread};
use super::work::Segment;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::opaque;
use crate::gpu::windows::{Windows, find_bounds};

/// So many records are sorted with no deal and no merge.
const FIRST_RUN: u32 = 16;
/// Cells are used unless the average record has more than this many in its own.
const CROWDED_CELL: u32 = 96;

#[kernel]
pub(super) fn sort_windows(sorter: Sorter, windows: Windows) {
    let is_stable = sorter.keys.is_stable || sorter.keys.may_be_ambiguous;
    if block() >= windows.count {
        return list_for_second_round(sorter, windows, is_stable);
    }
    windows.prefetch(sorter.home, sorter.lists.len, sorter.tile_len());
    let bounds = find_bounds(windows, sorter.lists.len, sorter.tile_len());
    if bounds.len < 2 {
        return;
    }
    let (home, share) = (sorter.home.skip(windows.start()).add(bounds.first), sorter.share(bounds.len));
    let (first, records) = (home.read(), share.load(home));
    if thread() < WINDOW {
        sorter.staged.add(bounds.len + thread()).write(first);
        if is_stable {
            sorter.sources.add(bounds.len + thread()).write(0);
        }
    }
    let longest = if windows.longest > FIRST_RUN { bounds.about_longest() } else { windows.longest };
    let placing = Placing { has_sources: false, is_settled: false, are_cells_ordered: false, stride: WINDOW };

    if longest > FIRST_RUN {
        sorter.clear_counters();
        let (least, top) = key_range(sorter, records);
        if top == 0 {
            return;
        }
        // A segment's cells are numbered as its slots are. Padding may get any.
        let spread = measure_spread(sorter, share, records, (least, top));
        let cell_of = |key, position, top| {
            let (start, end) = bounds.around(position);
            (start + Spread { top, ..spread }.cell(key, end - start)) % (2 << sorter.counter_bits())
        };
        let is_worthwhile = |comparisons| comparisons <= CROWDED_CELL * bounds.len;
        if deal(sorter, (share, records), is_stable, top, cell_of, is_worthwhile) {
            let placing = Placing { has_sources: is_stable, ..placing };
            return place(sorter, (home, bounds.len), placing, |key, position| {
                slots_of(sorter, cell_of(key, position, top))
            });
        }
    }
    let share = sorter.share(opaque(bounds.len));
    share.store(sorter.staged, records);
    if sorter.keys.is_plain && !is_stable && count_words(first) <= 2 && longest <= FIRST_RUN {
        sort_each_alone(sorter, bounds);
        return share.store(home, share.load_used(sorter.staged));
    }
    barrier();
    place(sorter, (home, bounds.len), placing, |_, slot| {
        let (start, end) = bounds.around(slot);
        let first = slot - (slot - start) % FIRST_RUN;
        (first, end.min(first + FIRST_RUN))
    });
    if longest > FIRST_RUN {
        merge_runs(sorter, home, bounds, (FIRST_RUN, longest));
    }
}

#[kernel]
fn list_for_second_round(sorter: Sorter, windows: Windows, is_stable: bool) {
    let (lister, top) = (block() - windows.count, sorter.keys.digits * DIGIT_BITS);
    if sorter.keys.may_be_ambiguous && lister == 0 && thread() == 0 {
        sorter.lists.ambiguity().write(1);
    }
    windows.list_long_segments(lister, (sorter.lists.len, sorter.tile_len() as u64), |start, len| {
        sorter.enqueue(1, Segment { start, len, top, is_spare: false }, is_stable)
    });
}
