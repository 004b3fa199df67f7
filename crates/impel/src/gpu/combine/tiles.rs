//! What a block does with its tile.

use impel_macros::kernel;

use super::Merger;
use super::cuts::Parts;
use crate::gpu::bits::bit;
use crate::gpu::block::for_rows_within;
use crate::gpu::compact::Compaction;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::{Record, Slots, Span, pack, slots};
use crate::gpu::warp::{lane, running_sum, warp};
use crate::sorted::Keeps;
use crate::sorted::path::balance;

/// How many items a thread has the cache fetch at once.
pub(super) const FETCHED_ITEMS: u32 = 256;

#[kernel]
pub(super) fn merge_tile(merger: Merger, store: fn(u64, Item)) {
    let Merger { tuning, order, item_of, .. } = merger;
    let parts = merger.parts(block(), false);
    let slots = merger.gather(block(), parts);
    let (rank, (left, right)) = (slots.first_own().min(parts.len), parts.spans());
    let from_left = slots.split(left, right, rank);
    let merged = slots.take(left.after(from_left), right.after(rank - from_left)).0;
    barrier();
    slots.set_own(merged);
    barrier();

    let first = block() as u64 * (threads() * tuning.items) as u64 + thread() as u64;
    let records = registers(tuning.items, |row| slots.get(row * threads() + thread()));
    let put = |row: u32| store(first + (row * threads()) as u64, item_of(order.item(records[row])));
    for_rows_within(tuning.items, parts.len as i32 - thread() as i32, put);
}

#[kernel]
pub(super) fn select_tile(merger: Merger, work: Compaction, (keeps, is_stored): (Keeps, bool)) {
    let Merger { tuning, order, item_of, .. } = merger;
    let parts = merger.parts(work.tile.ticket.number, true);
    // Where one input is much the longer, most of it need not be read.
    let is_barren = !keeps.second & (parts.first_len == 0)
        | !keeps.first & !keeps.second & (parts.first_len == parts.len);
    let parts = if is_barren { Parts { first_len: 0, len: 0, ..parts } } else { parts };
    let slots = merger.gather(work.tile.ticket.number, parts);
    let (records, kept_bits) = select_own(merger, slots, parts, keeps);

    let own = kept_bits.count_ones();
    let running = running_sum(own);
    let (kept, staged) = (from_lane(running, warp_width() - 1), warp() * warp_width() * tuning.items);
    // By then every thread has left the slots.
    let start = work.find_start(kept, || {
        let mut slot = staged + running - own;
        for k in unrolled(tuning.items) {
            if is_stored && bit(kept_bits as u64, k) {
                slots.set(slot, records[k]);
                slot += 1;
            }
        }
    });
    if is_stored {
        work.write_out(start, kept, |rank| item_of(order.item(slots.get(staged + rank))));
    }
    work.report_count(start + kept as u64);
}

/// The thread's records, and a bit for each that is kept. The second of a pair is taken straight after the first.
#[kernel]
fn select_own(merger: Merger, slots: Slots, parts: Parts, keeps: Keeps) -> (Registers<Record>, u32) {
    let (order, (left, right)) = (merger.order, parts.spans());
    let rank = slots.first_own().min(parts.len);
    let from_left = slots.split(left, right, rank);
    let (i, j) = balance(
        (from_left, rank - from_left),
        right.end - right.start,
        |i| slots.get(i),
        |j| slots.get(right.start + j),
        |a, b| order.is_less(a, b),
    );
    let (mut kept_bits, mut step, mut is_in_pair) = (0u32, 0u32, false);
    let (records, _) = slots.walk(left.after(i), right.after(j), |(a, has_a), (b, has_b)| {
        let (are_real, ends_pair) = (has_a & has_b, is_in_pair);
        let is_a_less = !has_b | has_a & order.is_less_if(are_real, a, b);
        let takes_b = ends_pair | !is_a_less & (!has_a | order.is_less_if(are_real, b, a));
        is_in_pair = !is_a_less & !takes_b;
        let is_kept = keeps.paired & is_in_pair
            | keeps.first & is_a_less & !ends_pair
            | keeps.second & takes_b & !ends_pair;
        kept_bits = select(is_kept, kept_bits | 1 << step, kept_bits);
        step += 1;
        takes_b
    });
    let steps = (rank + merger.tuning.items).min(parts.len) - (i + j);
    (records, kept_bits & ((1 << steps) - 1))
}

#[kernel]
impl Parts {
    /// Where they are in shared memory.
    fn spans(self) -> (Span, Span) {
        (Span { start: 0, end: self.first_len }, Span { start: self.first_len, end: self.len })
    }
}

#[kernel]
impl Merger {
    /// Copies the parts' handles to shared memory, with padding after them for a walk to run into.
    fn gather(self, tile: u32, parts: Parts) -> Slots {
        let Merger { tuning, first, second, order, .. } = self;
        let (spare, stretch) = (tuning.items + 2, warp_width() * tuning.items);
        let (slots, start) = (slots(order, tuning.items, spare), warp() * stretch);
        let own = start + lane();
        let (in_first, in_second) = (
            parts.first_start + own as u64,
            (parts.second_start + own as u64).wrapping_sub(parts.first_len as u64),
        );
        let of_first = |row: u32| pack(first(in_first + (row * warp_width()) as u64));
        let of_second = |row: u32| pack(second(in_second.wrapping_add((row * warp_width()) as u64)));
        // Most warps have a stretch of one input alone, and need no guards.
        let records = if tuning.is_light && start + stretch <= parts.first_len {
            registers(tuning.items, of_first)
        } else if tuning.is_light && start >= parts.first_len && start + stretch <= parts.len {
            registers(tuning.items, of_second)
        } else {
            let (first_reach, reach) = (parts.first_len as i32 - own as i32, parts.len as i32 - own as i32);
            registers(tuning.items, |row| {
                let (distance, mut record) = ((row * warp_width()) as i32, order.padding());
                if distance < first_reach {
                    record = of_first(row);
                }
                if (distance >= first_reach) & (distance < reach) {
                    record = of_second(row);
                }
                record
            })
        };
        if thread() < spare {
            // One record past a whole tile ends a pair, and so is the second input's.
            let slot = threads() * tuning.items + thread();
            let position = parts.second_start + (parts.len - parts.first_len) as u64;
            slots.set(slot, if slot < parts.len { pack(second(position - 1)) } else { order.padding() });
        }
        if tuning.lead > 0 && tile + tuning.lead < self.job.tiles {
            self.fetch(self.known_parts(tile + tuning.lead));
        }
        for row in unrolled(tuning.items) {
            slots.set(own + row * warp_width(), records[row]);
        }
        barrier();
        slots
    }

    fn fetch(self, parts: Parts) {
        let Merger { job, fetch_first, fetch_second, .. } = self;
        let distance = thread() * FETCHED_ITEMS;
        let (in_first, in_second) =
            (parts.first_start + distance as u64, parts.second_start + distance as u64);
        if distance < parts.first_len && in_first + FETCHED_ITEMS as u64 <= job.first_len {
            fetch_first(in_first);
        }
        if distance < parts.len - parts.first_len && in_second + FETCHED_ITEMS as u64 <= job.second_len {
            fetch_second(in_second);
        }
    }
}
