//! Counts every digit of every key in one read.

use impel_macros::kernel;

use super::board::{Board, GROUP_TILES, Tickets};
use crate::gpu::block::block_union;
use crate::gpu::intrinsics::*;
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS, Sorter};

/// Does the first phase, which also clears the rows of each tile for the sweeps.
#[kernel]
pub(super) fn tally_keys(sorter: Sorter, board: Board, tickets: Tickets) -> Tickets {
    let (digits, first) = (sorter.keys.digits, sorter.key(sorter.home.read()));
    let mut varying = zeroed(first);
    let count = |record, times: u32| {
        let key = sorter.key(record);
        for digit in unrolled(digits) {
            let value = (key >> (digit * DIGIT_BITS)) as u32 & (DIGITS - 1);
            sorter.counters.add(digit * DIGITS).add(value).fetch_add_in_block(times);
        }
    };
    sorter.clear_counters();
    barrier();
    let tickets = board.for_each_tile(sorter, tickets, 0, |tile, records| {
        sorter.prefetch(false, board.start(tile) + board.start(blocks()));
        if thread() < DIGITS {
            board.tile_row(tile).add(thread()).write(0);
            if tile % GROUP_TILES == 0 {
                for digit in 0..digits {
                    board.group_row(digit, tile / GROUP_TILES).add(thread()).write(0);
                }
            }
        }
        let share = board.share(sorter, tile);
        share.for_each_row(|k| {
            varying |= sorter.key(records[k]) ^ first;
            count(records[k], 1);
        });
        // Padding repeats the last record.
        if share.padding() > 0 && thread() == 0 {
            let last = sorter.home.skip(board.start(tile)).add(share.len - 1).read();
            count(last, share.padding().wrapping_neg());
        }
    });
    for index in (thread()..digits * DIGITS).step_by(threads() as usize) {
        let count = sorter.counters.add(index).read();
        if count > 0 {
            board.totals().add(index).fetch_add(count);
        }
    }
    let varying = block_union(varying);
    if thread() == 0 {
        let mut mask = 0;
        for digit in unrolled(digits) {
            mask |= (((varying >> (digit * DIGIT_BITS)) as u32 & (DIGITS - 1) != 0) as u32) << digit;
        }
        board.varying_digits().fetch_or(mask);
    }
    tickets
}
