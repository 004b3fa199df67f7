//! What a block does with a row: survey it for a bound, sift it by that, and settle on the winners.

use impel_macros::kernel;

use super::network::{Entry, earlier, precedes, publish, sort_into, sort_warp};
use super::shape::Layout;
use crate::gpu::bits::Bits;
use crate::gpu::intrinsics::*;
use crate::gpu::maybe::{Maybe, combine_by, present};
use crate::gpu::warp::{lane, running_sum, warp, warp_reduce, warps};

/// The place of an entry that stands for no item.
const NOWHERE: u32 = u32::MAX;

/// What the rows of a launch have in common.
#[derive(Clone, Copy)]
pub(super) struct Selector {
    pub(super) layout: Layout,
    pub(super) k: u32,
    pub(super) seed: u32,
    /// A key that none comes after.
    pub(super) last_key: Bits,
    /// The key at a position of the chain.
    pub(super) key_at: fn(u64) -> Maybe<Bits>,
    /// Stores at an index of the result what belongs there for a position of the chain.
    pub(super) emit: fn(u64, u64),
    /// A row's first position, its length, and its first index in the result.
    pub(super) locate: fn(u64) -> (u64, u64, u64),
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    selector: Selector,
    start: u64,
    pub(super) len: u32,
    first_index: u64,
}

/// Where entries are gathered: room for as many as there are slots, and a count that may go beyond.
#[derive(Clone, Copy)]
pub(super) struct Tray {
    pub(super) entries: Pointer<Entry>,
    pub(super) count: Pointer<u32>,
}

#[kernel]
impl Selector {
    pub(super) fn row(self, number: u64) -> Row {
        let (start, len, first_index) = (self.locate)(number);
        // The compiler would otherwise work the start out again for each item.
        Row { selector: self, start: from_lane(start, 0), len: len as u32, first_index }
    }

    pub(super) fn slots(self) -> u32 {
        threads() * self.layout.slots_each
    }

    pub(super) fn tile_len(self) -> u32 {
        threads() * self.layout.items_each
    }

    pub(super) fn absent(self) -> Entry {
        (self.last_key, NOWHERE)
    }

    pub(super) fn shared_tray(self) -> Tray {
        Tray { entries: shared(self.absent(), self.slots()), count: shared(0u32, 1) }
    }

    /// The thread's share of the first `count` entries of a tray.
    pub(super) fn take(self, entries: Pointer<Entry>, count: u32) -> Registers<Entry> {
        registers(self.layout.slots_each, |k| {
            let index = thread() * self.layout.slots_each + k;
            if index < count { entries.add(index).load(true) } else { self.absent() }
        })
    }

    /// An entry that at least `k` of the block's come before, and not many more. `k` is at most half of them.
    ///
    /// Each warp sorts its own, and offers those around its share of `k`. All the warps count what they have before
    /// each offer, and the earliest that has enough wins. The latest offer always has, and it leaves some entries out.
    pub(super) fn bound(self, room: Pointer<Entry>, own: Registers<Entry>) -> Entry {
        let (offers, counts) = (shared(self.absent(), warp_width()), shared(0u32, warp_width()));
        let (run_len, offers_each) = (warp_width() * own.count(), warp_width() / warps());
        let run = room.add(warp() * run_len);
        publish(room, sort_warp(own));
        if lane() < offers_each {
            let (key, place) = run.add(self.k.div_ceil(warps()).saturating_sub(lane() + 1)).read();
            offers.add(warp() * offers_each + lane()).write((key, place.saturating_add(1)));
            counts.add(warp() * offers_each + lane()).write(0);
        }
        barrier();
        let (offer, mut before) = (offers.add(lane()).load(true), 0);
        for step in unrolled(run_len.ilog2() + 1) {
            let stride = (run_len >> (step + 1)).max(1);
            before += select(precedes(run.add(before + stride - 1).load(true), offer), stride, 0);
        }
        counts.add(lane()).fetch_add_in_block(before);
        barrier();
        let valid = present(select(counts.add(lane()).read() >= self.k, offer, self.absent()));
        from_lane(warp_reduce(valid, warp_width(), combine_by(|a, b| present(earlier(a, b)))).value, 0)
    }
}

#[kernel]
pub(super) fn scramble(number: u32) -> u32 {
    let bits = number.wrapping_mul(0x9e37_79b9);
    (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b) >> 16
}

#[kernel]
impl Row {
    pub(super) fn tiles(self) -> u32 {
        self.len.div_ceil(self.selector.tile_len())
    }

    /// The thread's entries in a tile, of which number `k` is for its slot `k % slots_each`.
    ///
    /// Each stretch of as many items as slots is dealt out in another order, so that no period of the input can crowd
    /// the best into a few slots. A warp still reads whole lines.
    fn entries(self, tile: u32, is_full: bool) -> Registers<Entry> {
        let Selector { layout, seed, key_at, .. } = self.selector;
        let (slots, first) = (self.selector.slots(), tile * self.selector.tile_len());
        let first = (first + thread()) ^ (scramble(tile.wrapping_add(seed)) % slots);
        registers(layout.items_each, |k| {
            let place = first ^ ((k * threads()) ^ (scramble(k / layout.slots_each) % slots));
            let real_place = if is_full { place } else { place.min(self.len - 1) };
            let key = key_at(self.start + real_place as u64).only_if(is_full || place < self.len);
            if key.is_present { (key.value, place) } else { self.selector.absent() }
        })
    }

    /// The best entry for each of the thread's slots, in every `step`th tile from `tile` on. Calls `note` with the
    /// thread's best key in each.
    pub(super) fn survey(self, mut tile: u32, step: u32, mut note: impl FnMut(Bits)) -> Registers<Entry> {
        let slots_each = self.selector.layout.slots_each;
        let mut best = registers(slots_each, |_| self.selector.absent());
        let mut visit = |entries: Registers<Entry>| {
            let mut leader = entries[0].0;
            for k in unrolled(entries.count()) {
                best[k % slots_each] = earlier(best[k % slots_each], entries[k]);
                leader = leader.min(entries[k].0);
            }
            note(leader);
        };
        while tile < self.len / self.selector.tile_len() {
            visit(self.entries(tile, true));
            tile += step;
        }
        if tile < self.tiles() {
            visit(self.entries(tile, false));
        }
        best
    }

    /// Puts the warp's entries in a tile that come before `bound` on the tray.
    pub(super) fn sift(self, tile: u32, bound: Entry, tray: Tray) {
        let (entries, mut own) = (self.entries(tile, false), 0u32);
        for k in unrolled(entries.count()) {
            own += precedes(entries[k], bound) as u32;
        }
        if ballot(own > 0) == 0 {
            return;
        }
        let through = running_sum(own);
        let first = if lane() == warp_width() - 1 { tray.count.fetch_add(through) } else { 0 };
        let mut index = from_lane(first, warp_width() - 1) + through - own;
        for k in unrolled(entries.count()) {
            if precedes(entries[k], bound) & (index < self.selector.slots()) {
                tray.entries.add(index).store(entries[k], true);
                index += 1;
            }
        }
    }

    /// Emits the winners, given the block's entries in slots, of which the first `filled` may be real.
    ///
    /// Unless they are `complete`, in that the winners are all among them, they give a bound, and `sift_all` gathers
    /// what comes before it. In the rare case that the tray cannot hold that, what it does hold gives a tighter bound.
    pub(super) fn settle(
        self,
        tray: Tray,
        (mut own, mut filled): (Registers<Entry>, u32),
        mut is_complete: bool,
        sift_all: impl Fn(Entry),
    ) {
        let (selector, slots) = (self.selector, self.selector.slots());
        while !selector.layout.is_roomy && !is_complete {
            let bound = selector.bound(tray.entries, own);
            if thread() == 0 {
                tray.count.write(0);
            }
            barrier();
            sift_all(bound);
            barrier();
            filled = tray.count.read();
            (own, is_complete) = (selector.take(tray.entries, filled), filled <= slots);
        }
        sort_into(tray.entries, own, filled);
        for rank in (thread()..selector.k).step_by(threads() as usize) {
            let (_, place) = tray.entries.add(rank).read();
            if place != NOWHERE {
                (selector.emit)(self.first_index + rank as u64, self.start + place as u64);
            }
        }
    }
}

/// Each block takes whole rows.
#[kernel]
pub(super) fn select_alone(selector: Selector, rows: u64) {
    let (tray, mut number) = (selector.shared_tray(), block() as u64);
    while number < rows {
        let row = selector.row(number);
        if row.len > 0 {
            let (best, slots) = (row.survey(0, 1, |_| {}), selector.slots());
            row.settle(tray, (best, slots), row.len <= slots, |bound| {
                for tile in 0..row.tiles() {
                    row.sift(tile, bound, tray);
                }
            });
        }
        number += blocks() as u64;
    }
}
