//! Visits the table a slice at a time.

use impel_macros::kernel;

use super::{ARRIVALS, LISTED, Slices, TICKETS};
use crate::gpu::block::is_last_to_arrive;
use crate::gpu::column::Column;
use crate::gpu::intrinsics::*;
use crate::gpu::look_up::{Indices, look_up, read_at};
use crate::gpu::maybe::present;
use crate::gpu::scatter::Pairs;
use crate::gpu::warp::{lane, warp, warps};

const PREFETCH_BYTES: u32 = 256;

/// Puts each index's item in the output, at the slot that the index has.
#[kernel]
pub(super) fn sweep_gather(slices: Slices, rows: u32, table: Column, output: Column) {
    let copy = |slots: Indices| {
        let items = read_at(look_up(slots, |slot| index_in(slices, slot)), table);
        for k in unrolled(slots.count()) {
            if slots[k].is_present {
                output.edge.add(slots[k].value).write(items[k].value);
            }
        }
    };
    sweep(slices, rows, |_, _, _| (), copy);
}

#[kernel]
pub(super) fn sweep_scatter(slices: Slices, rows: u32, table: Column, place: fn(Pairs)) {
    let values = table.edge.at_address(slices.payload);
    // A store to part of a sector waits for the rest of it, so each piece of a slice fetches its share of the next.
    let fetch_next = |slice: u32, piece: u32, pieces: u32| {
        let (share, step) = ((1 << slices.shift) / pieces, PREFETCH_BYTES / table.edge.item_bytes());
        let own = lane() * step;
        let first = (((slice + 1) as u64) << slices.shift) + (piece * share + own) as u64;
        if own < share && first + step as u64 <= slices.table_len {
            table.edge.add(first).prefetch(step);
        }
    };
    sweep(slices, rows, fetch_next, |slots| {
        place(look_up(slots, |slot| (index_in(slices, slot), values.add(slot).read())))
    });
}

#[kernel]
fn index_in(slices: Slices, slot: u64) -> u64 {
    global::<u32>(slices.indices).add(slot).read() as u64
}

/// Calls `visit` with the slots of every run, counted from the start of the first tile. Before each piece of a slice's
/// work, `on_piece` is given the slice, the piece's number, and how many pieces there are.
///
/// Blocks draw tickets, which keeps them all on the same slice or the next. A ticket has a piece for each warp. Those are
/// in neighbouring tiles, so they share their translations of addresses.
#[kernel]
fn sweep(slices: Slices, rows: u32, on_piece: impl Fn(u32, u32, u32), visit: impl Fn(Indices)) {
    let (listed, tickets) = (slices.counter(LISTED).relaxed().read(), slices.counter(TICKETS));
    let (each_slice, step) = (listed * slices.parts, rows * warp_width());
    let draw = || if thread() == 0 && listed > 0 { tickets.fetch_add(1) } else { 0 };
    // Each ticket is drawn a turn early, and is posted where no warp can still be reading the last.
    let (posted, mut turn, mut drawn) = (shared(0u32, 2), 0, draw());
    repeat_while(|| {
        if thread() == 0 {
            posted.add(turn).write(drawn);
        }
        drawn = draw();
        barrier();
        let (first_piece, pieces) = (posted.add(turn).read() * warps(), each_slice * slices.count);
        let number = first_piece + warp();
        if number < pieces {
            let (slice, piece) = (number / each_slice, number % each_slice);
            let (entry, part) = (piece / slices.parts, piece % slices.parts);
            let (tile, run) = (slices.listed_tile(entry).read(), slices.run(slice, entry).read());
            on_piece(slice, piece, each_slice);
            let (first, end) = (tile as u64 * slices.tile_len as u64 + lane() as u64, run >> 16);
            let mut slot = (run & 0xffff) + part * step;
            while slot < end {
                let own = |k| slot + k * warp_width();
                visit(registers(rows, |k| {
                    present((first + slot as u64) + (k * warp_width()) as u64).only_if(own(k) + lane() < end)
                }));
                slot += slices.parts * step;
            }
        }
        turn ^= 1;
        first_piece < pieces
    });
    if listed == 0 {
        if block() == 0 && thread() == 0 {
            slices.listed_tile(slices.tiles).write(0);
        }
    } else if is_last_to_arrive(slices.counter(ARRIVALS), blocks()) && thread() == 0 {
        tickets.relaxed().write(0);
        slices.counter(LISTED).relaxed().write(0);
        slices.listed_tile(slices.tiles).write(listed);
    }
}
