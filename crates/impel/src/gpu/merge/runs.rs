//! The first pass, in which each block sorts a tile into a run, and the sort of short segments, which needs no other.

use impel_macros::kernel;

use super::block::buffer;
use super::job::Sort;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::{Order, Record, Span};
use crate::gpu::windows::{Bounds, find_bounds};

#[kernel]
pub(super) fn sort_tile(sort: Sort) {
    let capacity = threads() * sort.items;
    let first = block() as u64 * capacity as u64;
    if thread() == 0 {
        sort.fetch_ahead(sort.data, first, capacity);
    }
    sort_on_chip(sort, (first, (sort.job.len - first).min(capacity as u64) as u32), false, undefined());
}

#[kernel]
pub(super) fn sort_window(sort: Sort) {
    let (windows, capacity) = (sort.job.windows, threads() * sort.items);
    windows.prefetch(sort.data.table, sort.job.len, capacity);
    let bounds = find_bounds(windows, sort.job.len, capacity);
    if bounds.len > 1 {
        sort_on_chip(sort, (windows.start() + bounds.first as u64, bounds.len), true, bounds);
    }
}

/// Sorts `count` records from `first` on. If they are cut into segments, none leaves its own.
#[kernel]
fn sort_on_chip(sort: Sort, (first, count): (u64, u32), is_cut: bool, bounds: Bounds) {
    let (buffer, is_spoiled) = (buffer(sort), shared(0u32, 1));
    if thread() == 0 {
        buffer.slots.set(threads() * sort.items, sort.order.padding());
        is_spoiled.write(0);
    }
    let load = || {
        let column = sort.data.skip(first + thread() as u64);
        buffer.load(thread(), column, (sort.items, threads()), count as i32 - thread() as i32, i32::MAX);
        barrier();
    };
    load();
    if !is_cut {
        sort.clear_board();
    }

    if buffer.slots.first_own() < count {
        let own = registers(sort.items, |k| buffer.slots.get(buffer.slots.first_own() + k));
        let real = count - buffer.slots.first_own();
        buffer.slots.set_own(if is_cut {
            let heads = bounds.heads_after(buffer.slots.first_own()) | u32::MAX << (real.min(sort.items) - 1);
            sort_registers(own, sort.items, sort.order, |k| heads >> k & 1 == 0)
        } else if real >= sort.items {
            sort_registers(own, sort.items, sort.order, |_| true)
        } else {
            sort_registers(own, real, sort.order, |k| k + 1 < real)
        });
    }
    barrier();

    let (mut run_threads, mut is_whole) = (1, true);
    while run_threads * sort.items < count {
        let edge = |runs: u32| ((thread() & !(2 * run_threads - 1)) + runs * run_threads) * sort.items;
        let (mut start, middle, mut end) = (edge(0).min(count), edge(1).min(count), edge(2).min(count));
        let rank = buffer.slots.first_own() - start;
        if is_cut {
            // Only the segment that both runs have a part of is out of order.
            let (head, next_head) = bounds.around(middle.min(count - 1));
            let is_shared = head < middle && middle < end;
            (start, end) = if is_shared { (start.max(head), end.min(next_head)) } else { (middle, middle) };
        }
        is_whole &=
            buffer.merge_pairs(Span { start, end: middle }, Span { start: middle, end }, rank, is_cut);
        run_threads *= 2;
    }

    // An inconsistent comparator leaves the tile as it was.
    if !is_whole {
        is_spoiled.exchange(1);
    }
    barrier();
    if is_spoiled.read() != 0 {
        load();
    }
    buffer.store(first, count);
}

/// Sorts up to `count` records by exchanging neighbours, which unlike a smaller network is stable. `is_linked` says
/// whether a record belongs with the next.
#[kernel]
fn sort_registers(
    mut records: Registers<Record>,
    count: u32,
    order: Order,
    is_linked: impl Fn(u32) -> bool,
) -> Registers<Record> {
    let mut rounds = 0;
    repeat_while(|| {
        for parity in unrolled(2) {
            for pair in unrolled((records.count() - parity) / 2) {
                let k = 2 * pair + parity;
                let (a, b, are_real) = (records[k], records[k + 1], is_linked(k));
                let swaps = are_real & order.is_less_if(are_real, b, a);
                records[k] = select(swaps, b, a);
                records[k + 1] = select(swaps, a, b);
            }
        }
        rounds += 2;
        rounds < count
    });
    records
}
