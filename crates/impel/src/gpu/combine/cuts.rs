//! Finds where tiles begin in each input.

use impel_macros::kernel;

use super::Merger;
use super::tuning::THREADS;
use crate::gpu::intrinsics::*;
use crate::gpu::warp::{lane, warp};
use crate::sorted::path::balance;

/// A tile's part of each input.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    pub(super) first_start: u64,
    pub(super) second_start: u64,
    pub(super) first_len: u32,
    /// Of both parts together. If the cuts are balanced, it may be one more than a block has positions.
    pub(super) len: u32,
}

#[kernel]
pub(super) fn find_cuts(merger: Merger, is_balanced: bool) {
    let team = merger.tuning.team;
    let tile = block() * (threads() / team) + thread() / team;
    let cut = merger.cut(tile.min(merger.job.tiles), is_balanced);
    if thread().is_multiple_of(team) && tile <= merger.job.tiles {
        merger.cuts().add(tile).store(cut, true);
    }
}

#[kernel]
impl Merger {
    fn cuts(self) -> Pointer<(u64, u64)> {
        global::<(u64, u64)>(self.job.cuts)
    }

    /// The whole block calls it.
    pub(super) fn parts(self, tile: u32, is_balanced: bool) -> Parts {
        if !self.tuning.cuts_in_place {
            return self.known_parts(tile);
        }
        let cuts = shared((0u64, 0u64), 2);
        if warp() < 2 {
            let cut = self.cut(tile + warp(), is_balanced);
            if lane() == 0 {
                cuts.add(warp()).write(cut);
            }
        }
        barrier();
        self.between(cuts)
    }

    pub(super) fn known_parts(self, tile: u32) -> Parts {
        self.between(self.cuts().add(tile))
    }

    /// How many items of each input come before a tile.
    fn cut(self, tile: u32, is_balanced: bool) -> (u64, u64) {
        let Merger { job, tuning, first, second, order, .. } = self;
        let capacity = (THREADS * tuning.items) as u64;
        let rank = (tile as u64 * capacity).min(job.first_len + job.second_len);
        let is_taken = |i: u64| !order.is_item_less(second(rank - 1 - i), first(i));
        let (mut low, mut high) = (rank.saturating_sub(job.second_len), rank.min(job.first_len));
        if !tuning.cuts_in_place {
            // Whole tiles come first. All cuts then read the same few items, which stay in the cache.
            let whole = (low.div_ceil(capacity), high.div_ceil(capacity));
            let taken = search_together(tuning.team, whole, |tiles| is_taken(tiles * capacity));
            (low, high) =
                (low.max((taken * capacity).saturating_sub(capacity - 1)), high.min(taken * capacity));
        }
        let low = search_together(tuning.team, (low, high), is_taken);
        if is_balanced {
            balance((low, rank - low), job.second_len, first, second, |a, b| order.is_item_less(a, b))
        } else {
            (low, rank - low)
        }
    }

    /// The parts between two cuts. They are inside the inputs even if the cuts cross, as they may if those are
    /// unsorted.
    fn between(self, cuts: Pointer<(u64, u64)>) -> Parts {
        let ((i, j), (end_i, end_j)) = (cuts.load(true), cuts.add(1).load(true));
        let len = end_i + end_j - i - j;
        let first_len = end_i.saturating_sub(i).min(len) as u32;
        let capacity = THREADS * self.tuning.items;
        // Only the second input may go past a whole tile.
        let len = select(first_len > capacity, capacity, len as u32);
        Parts { first_start: i, second_start: j, first_len: first_len.min(capacity), len }
    }
}

/// The first of `low..high` of which `holds` is false, or `high`. Each of a `team` of lanes tries one at each step. The
/// whole warp calls it.
#[kernel]
fn search_together(team: u32, (mut low, mut high): (u64, u64), holds: impl Fn(u64) -> bool) -> u64 {
    let member = lane() % team;
    while ballot(low < high) != 0 {
        let (is_open, start, span) = (low < high, low, high - low);
        let place = |member: u32| start + span * (member + 1) as u64 / (team + 1) as u64;
        let held = (ballot(is_open && holds(place(member))) >> (lane() - member)).trailing_ones().min(team);
        low = select(held > 0, place(held.max(1) - 1) + 1, low);
        high = select(is_open & (held < team), place(held), high);
    }
    low
}
