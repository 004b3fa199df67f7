//! Least significant digit first, which takes the same time however the keys are spread.
//!
//! One launch does it all, in phases. The first [tallies](tally) every digit in one read. Then each digit that varies
//! has a stable [sweep] from one copy of the data to the other, and an odd number of them ends with a copy
//! home. A phase has a ticket for each tile, and begins when the one before is done. Blocks wait only for tiles that
//! a running block holds, so they need not all be on the GPU at once.

mod board;
mod survey;
mod sweep;
mod tally;

use impel_macros::kernel;

pub(super) use self::board::Board;
use self::survey::is_even_enough;
pub(super) use self::survey::{Contest, SWEEPS_WORTH};
use self::sweep::sweep_tiles;
use self::tally::tally_keys;
use super::sorter::Sorter;
use super::tuning::contest_for;
use crate::gpu::block::is_last_to_arrive;
use crate::gpu::intrinsics::*;
use crate::gpu::limit::in_first_blocks;

/// Sorts fewer records than the board and the contest were made for. Each has so many `words`.
#[kernel]
pub(super) fn sort_prefix_bottom_up(sorter: Sorter, board: Board, contest: Contest, words: usize) {
    let board = board.shortened(sorter);
    let own = contest_for((sorter.lists.len / blocks() as u64) as usize, words, sorter.keys.digits);
    // The sort from the top has been launched if there was to be a contest, so one that is not due is rigged instead.
    let min_digits = if own.is_held { own.min_digits } else { u32::MAX };
    let contest = Contest { is_held: contest.is_held, min_digits, ..own };
    in_first_blocks(board.tiles as u64, || sort_bottom_up(sorter, board, contest));
}

/// Leaves the records as they are if they win the `contest` for the sort from the top.
#[kernel]
pub(super) fn sort_bottom_up(sorter: Sorter, board: Board, contest: Contest) {
    let mut tickets = board.first_ticket();
    if tickets.held < board.tiles {
        if contest.is_held && is_even_enough(sorter, contest) {
            board.call_off();
        } else {
            if contest.is_held && thread() == 0 {
                sorter.lists.is_sorted().write(1);
            }
            tickets = board.hand_in(tally_keys(sorter, board, tickets));
        }
    }
    board.wait_for(1);
    let digits = board.varying_digits().read();
    let (sweeps, phases) = (digits.count_ones(), 1 + digits.count_ones().next_multiple_of(2));
    while (1..phases).contains(&(tickets.held / board.tiles)) {
        let phase = tickets.held / board.tiles;
        if phase > 1 {
            board.wait_for(phase);
        }
        tickets = if phase <= sweeps {
            let mut left = digits;
            for _ in 1..phase {
                left &= left - 1;
            }
            sweep_tiles(sorter, board, tickets, phase, left.trailing_zeros())
        } else {
            board.for_each_tile(sorter, tickets, phase, |tile, records| {
                board.share(sorter, tile).store(sorter.table(false, board.start(tile)), records);
            })
        };
        if phase + 1 < phases {
            tickets = board.hand_in(tickets);
        }
    }
    if is_last_to_arrive(board.exits(), blocks()) {
        board.clear(sorter);
    }
}
