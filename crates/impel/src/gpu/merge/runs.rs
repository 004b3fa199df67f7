//! The first pass, in which each block sorts a tile into a run.

use impel_macros::kernel;

use super::block::buffer;
use super::job::Sort;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::{Order, Record, Span};

#[kernel]
pub(super) fn sort_tile(sort: Sort) {
    let (buffer, is_spoiled, capacity) = (buffer(sort), shared(0u32, 1), threads() * sort.items);
    let first = block() as u64 * capacity as u64;
    let count = (sort.job.len - first).min(capacity as u64) as u32;
    if thread() == 0 {
        sort.fetch_ahead(sort.data, first, capacity);
        buffer.slots.set(capacity, sort.order.padding());
        is_spoiled.write(0);
    }
    let load = || {
        let column = sort.data.skip(first + thread() as u64);
        buffer.load(thread(), column, (sort.items, threads()), count as i32 - thread() as i32, i32::MAX);
        barrier();
    };
    load();
    sort.clear_board();

    if buffer.slots.first_own() < count {
        let own = registers(sort.items, |k| buffer.slots.get(buffer.slots.first_own() + k));
        let real = count - buffer.slots.first_own();
        // With a constant count, nothing is guarded.
        buffer.slots.set_own(if real >= sort.items {
            sort_registers(own, sort.items, sort.order)
        } else {
            sort_registers(own, real, sort.order)
        });
    }
    barrier();

    let (mut run_threads, mut is_whole) = (1, true);
    while run_threads * sort.items < count {
        let edge = |runs: u32| ((thread() & !(2 * run_threads - 1)) + runs * run_threads) * sort.items;
        let (start, middle, end) = (edge(0).min(count), edge(1).min(count), edge(2).min(count));
        is_whole &= buffer.merge_pairs(Span { start, end: middle }, Span { start: middle, end });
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

/// Sorts the first `count` records by exchanging neighbours, which unlike a smaller network is stable.
#[kernel]
fn sort_registers(mut records: Registers<Record>, count: u32, order: Order) -> Registers<Record> {
    let mut rounds = 0;
    repeat_while(|| {
        for parity in unrolled(2) {
            for pair in unrolled((records.count() - parity) / 2) {
                let k = 2 * pair + parity;
                let (a, b, are_real) = (records[k], records[k + 1], k + 1 < count);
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
