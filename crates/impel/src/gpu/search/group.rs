//! Sorts each tile of needles by bucket, and later puts its answers back in order.

use impel_macros::kernel;

use super::Groups;
use super::buckets::list_tasks;
use super::lookup::Lookup;
use crate::gpu::block::{block_sum, for_rows_within, is_last_to_arrive};
use crate::gpu::intrinsics::*;

/// The needles that a thread searches in step, whose slots are also stored in one access.
const TOGETHER: u32 = 8;

#[kernel]
pub(super) fn group_tiles(lookup: Lookup, groups: Groups) {
    if !lookup.is_grouped() {
        return;
    }
    let (rows, index) = (lookup.crew.rows, lookup.index(0, lookup.job.sampling));
    let (tile_len, together) = (threads() * rows, rows.min(TOGETHER));
    let (staged, counters) = (shared(lookup.key_model(), tile_len), shared(0u32, 1 << lookup.crew.depth));
    // Each of the first threads looks after a few buckets.
    let each = (1u32 << lookup.crew.depth).div_ceil(threads());
    let (own, has_buckets) = (thread() * each, thread() * each < lookup.buckets());
    let mut totals = registers(each, |_| 0u32);

    let mut tile = block();
    while tile < groups.tiles {
        let needles = index.needles(tile as u64 * tile_len as u64 + thread() as u64);
        if has_buckets {
            counters.add(own).write_run(registers(each, |_| 0));
        }
        barrier();
        // The bucket is in the low half, and how many took it earlier in the high.
        let tickets = registers(rows / together, |part| {
            let buckets = index.ranks(registers(together, |k| needles[part * together + k]));
            registers(together, |k| counters.add(buckets[k]).fetch_add_in_block(1 << 16) | buckets[k])
        });
        barrier();

        let lens = if has_buckets { counters.add(own).read_run(each) } else { registers(each, |_| 0) };
        let mut sum = 0;
        let before = registers(each, |k| {
            totals[k] += lens[k] >> 16;
            sum += lens[k] >> 16;
            sum - (lens[k] >> 16)
        });
        let start = block_sum(sum).0;
        if has_buckets {
            counters.add(own).write_run(registers(each, |k| start + before[k]));
            groups.runs(lookup, tile).add(own).write_run(registers(each, |k| lens[k] | (start + before[k])));
        }
        barrier();

        for part in unrolled(rows / together) {
            let ticket = |k: u32| tickets[part][k];
            let slots = registers(together, |k| counters.add(ticket(k) & 0xffff).read() + (ticket(k) >> 16));
            for k in unrolled(together) {
                staged.add(slots[k]).store(needles[part * together + k], true);
            }
            groups.slots(tile, rows, part).write_run(registers(together, |k| slots[k] as u16));
        }
        barrier();
        copy_tile(groups.needles(lookup).add(tile * tile_len), staged, rows);
        tile += blocks();
    }

    for k in unrolled(each) {
        if has_buckets && totals[k] > 0 {
            global::<u32>(groups.totals).add(own + k).fetch_add(totals[k]);
        }
    }
    if is_last_to_arrive(global::<u32>(groups.totals).add(lookup.buckets()), blocks()) {
        list_tasks(lookup, groups, each);
    }
}

#[kernel]
pub(super) fn restore_tile(lookup: Lookup, groups: Groups) {
    if !lookup.is_grouped() {
        return;
    }
    let (Lookup { crew, store, .. }, answers) = (lookup, groups.answers(lookup));
    let (tile_len, together) = (threads() * crew.rows, crew.rows.min(TOGETHER));
    let slots =
        registers(crew.rows / together, |part| groups.slots(block(), crew.rows, part).read_run(together));
    let staged = answers.shared(tile_len);
    copy_tile(staged, answers.add(block() * tile_len), crew.rows);
    barrier();
    let first = (block() * tile_len + thread()) as u64;
    let found =
        registers(crew.rows, |row| staged.add(slots[row / together][row % together] as u32).load(true));
    for_rows_within(crew.rows, lookup.reach(first), |row| {
        let numbers = found[row];
        store(first + (row * threads()) as u64, (numbers[0] as u64, numbers[numbers.count() - 1] as u64));
    });
}

/// Copies `rows` items for each thread, in wide accesses.
#[kernel]
fn copy_tile<T: Copy>(to: Pointer<T>, from: Pointer<T>, rows: u32) {
    let run = (16 / from.item_bytes().next_power_of_two()).min(rows);
    let place = |part: u32| (part * threads() + thread()) * run;
    let runs = registers(rows / run, |part| from.add(place(part)).read_run(run));
    for part in unrolled(rows / run) {
        to.add(place(part)).write_run(runs[part]);
    }
}

#[kernel]
impl Groups {
    /// A tile's runs.
    pub(super) fn runs(self, lookup: Lookup, tile: u32) -> Pointer<u32> {
        global::<u32>(self.runs).add(tile as u64 * lookup.buckets() as u64)
    }

    /// Where the thread keeps the slots of one part of its needles.
    fn slots(self, tile: u32, rows: u32, part: u32) -> Pointer<u16> {
        global::<u16>(self.slots)
            .add(tile * threads() * rows + (part * threads() + thread()) * rows.min(TOGETHER))
    }

    pub(super) fn needles(self, lookup: Lookup) -> Pointer<Item> {
        global_like(lookup.key_model(), self.needles)
    }

    pub(super) fn answers(self, lookup: Lookup) -> Pointer<Registers<u32>> {
        global_like(registers(1 + lookup.is_range as u32, |_| 0u32), self.answers)
    }
}
