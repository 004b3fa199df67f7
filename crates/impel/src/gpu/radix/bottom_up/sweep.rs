//! Moves every record by one digit, in one read and one write.
//!
//! A tile posts its counts, and adds them to its group's, before it ranks its records. After that it adds up the
//! tiles before it in its group, and the groups since the block's last tile. Nothing that it reads waits for
//! anything but a count, so no chain of waits forms.

use impel_macros::kernel;

use super::board::{Board, GROUP_TILES, Tickets};
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::radix::rank::{stage_by_digit, write_staged};
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS, Sorter};

/// In a tile's count, this bit is the lowest of the phase that posted it.
const TAG_SHIFT: u32 = 15;
/// From this bit up, a group's count says how many tiles have added to it.
const ARRIVALS_SHIFT: u32 = 24;
/// As many groups as have room for their arrivals in one word.
const GROUPS_AT_ONCE: u32 = u32::MAX / (GROUP_TILES << ARRIVALS_SHIFT);

/// Does this block's tiles of a phase that sorts by the key's `digit`, counted from the lowest.
#[kernel]
pub(super) fn sweep_tiles(
    sorter: Sorter,
    board: Board,
    mut tickets: Tickets,
    phase: u32,
    digit: u32,
) -> Tickets {
    let (first, bits, tag) =
        (phase * board.tiles, (digit * DIGIT_BITS, DIGITS - 1), (phase % 2) << TAG_SHIFT);
    let total = if thread() < DIGITS { board.totals().add(digit * DIGITS + thread()).read() } else { 0 };
    let mut records = board.load(sorter, phase, tickets.held - first);
    // Where each value's records start, after those of the groups seen.
    let (starts, start, mut groups_seen) = (shared(0u32, DIGITS), block_sum(total).0, 0);
    if thread() < DIGITS {
        starts.add(thread()).write(start);
    }
    repeat_while(|| {
        let (tile, mut drawn) = (tickets.held - first, 0);
        let (share, group) = (board.share(sorter, tile), tile / GROUP_TILES);
        sorter.prefetch(phase.is_multiple_of(2), board.start(tile) + board.start(blocks()));
        stage_by_digit(
            sorter,
            share,
            records,
            bits,
            true,
            || {},
            |first_slot, count| {
                board.tile_row(tile).add(thread()).write((count | tag) as u16);
                board.group_row(digit, group).add(thread()).fetch_add(count | 1 << ARRIVALS_SHIFT);
                sorter.positions.add(thread()).as_words().write(first_slot.wrapping_neg());
                drawn = board.draw();
            },
        );
        for turn in unrolled((2 * DIGITS).div_ceil(threads())) {
            let (task, value) = (turn * threads() + thread(), thread() % DIGITS);
            let before = if task < DIGITS {
                sum_tiles(board.tile_row(group * GROUP_TILES).add(value), tile % GROUP_TILES, tag)
            } else {
                let rows = board.group_row(digit, groups_seen).add(value);
                let start = starts.add(value).read() + sum_groups(rows, group - groups_seen);
                starts.add(value).write(start);
                start
            };
            sorter.positions.add(value).as_words().fetch_add_in_block(before);
        }
        (groups_seen, tickets) = (group, tickets.advance(drawn));
        let has_more = tickets.held < first + board.tiles;
        records = if has_more { board.load(sorter, phase, tickets.held - first) } else { undefined() };
        write_staged(sorter, phase % 2 == 1, share, bits);
        has_more
    });
    tickets
}

/// Waits for the counts in `rows` rows of tiles, and adds them up.
#[kernel]
fn sum_tiles(first: Pointer<u16>, rows: u32, tag: u32) -> u32 {
    let mut sum = 0;
    repeat_while(|| {
        let read = |row| if row < rows { first.add(row * DIGITS).read() as u32 } else { tag };
        let (counts, mut union) = (registers(GROUP_TILES - 1, read), 0);
        sum = 0;
        for row in unrolled(counts.count()) {
            (sum, union) = (sum + (counts[row] ^ tag), union | counts[row] ^ tag);
        }
        union >> TAG_SHIFT != 0
    });
    sum
}

/// The same for groups.
#[kernel]
fn sum_groups(first: Pointer<u32>, rows: u32) -> u32 {
    let (mut sum, mut done) = (0, 0);
    repeat_while(|| {
        let (next, wanted) = (first.add(done * DIGITS), (rows - done).min(GROUPS_AT_ONCE));
        let read = |row| if row < wanted { next.add(row * DIGITS).read() } else { 0 };
        let (counts, mut both) = (registers(GROUPS_AT_ONCE, read), 0);
        for row in unrolled(counts.count()) {
            both += counts[row];
        }
        if both >> ARRIVALS_SHIFT == wanted * GROUP_TILES {
            (sum, done) = (sum + both % (1 << ARRIVALS_SHIFT), done + wanted);
        }
        done < rows
    });
    sum
}
