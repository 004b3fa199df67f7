//! Moves the tiles of a segment as its verdict says.

use impel_macros::kernel;

use super::generate::generate;
use crate::gpu::intrinsics::*;
use crate::gpu::radix::rank::{stage_by_digit, write_staged};
use crate::gpu::radix::share::Share;
use crate::gpu::radix::sorter::{DIGITS, Sorter};
use crate::gpu::radix::work::{COPY_HOME, Chunk, GENERATE, GROUP_CHUNKS, SCATTER, Verdict};

/// A tile, and what to do with it.
#[derive(Clone, Copy)]
pub(super) struct Task {
    /// The tile's number in its round, if its segment is shared.
    pub(super) ticket: u32,
    /// Whether it is. Otherwise the block has set its cursors itself, and `chunk.index` numbers the tile.
    pub(super) is_shared: bool,
    pub(super) chunk: Chunk,
    pub(super) verdict: Verdict,
}

/// The task for a tile of a shared segment.
#[kernel]
pub(super) fn shared_tile(sorter: Sorter, round: u32, ticket: u32) -> Task {
    let (lists, number) = (sorter.lists, ticket >> sorter.lists.chunk_order);
    let chunk = if round == 0 {
        Chunk { segment: sorter.whole(0), index: number, row: 0 }
    } else {
        lists.chunk(round, number).read()
    };
    Task { ticket, is_shared: true, chunk, verdict: lists.verdict(number).read() }
}

#[kernel]
impl Task {
    /// The tile's number in its chunk.
    fn in_chunk(self, sorter: Sorter) -> u32 {
        self.ticket & ((1 << sorter.lists.chunk_order) - 1)
    }

    /// The tile's start and length. A chunk's last tiles may be empty.
    pub(super) fn range(self, sorter: Sorter) -> (u64, u32) {
        let Chunk { segment, index, .. } = self.chunk;
        let tile =
            if self.is_shared { index << sorter.lists.chunk_order | self.in_chunk(sorter) } else { index };
        let skipped = tile as u64 * sorter.tile_len() as u64;
        (segment.start + skipped, segment.len.saturating_sub(skipped).min(sorter.tile_len() as u64) as u32)
    }

    /// The tile's records, if they are needed.
    pub(super) fn load(self, sorter: Sorter) -> Registers<Item> {
        let (start, len) = self.range(sorter);
        if len > 0 && matches!(self.verdict.action, SCATTER | COPY_HOME) {
            sorter.load(sorter.table(self.chunk.segment.is_spare, start), len)
        } else {
            undefined()
        }
    }

    /// `meanwhile` runs once the records have left the registers.
    pub(super) fn carry_out(self, sorter: Sorter, records: Registers<Item>, meanwhile: impl FnOnce()) {
        let ((start, len), Verdict { action, shift, merged, pattern }) = (self.range(sorter), self.verdict);
        let (digit, is_scattered) = ((shift + merged, (DIGITS - 1) >> merged), action == SCATTER && len > 0);
        // A kernel that also finishes jobs scatters little, and is long enough.
        let is_full = !sorter.variant.can_finish && sorter.is_unguarded(len);
        if is_scattered && is_full {
            self.stage(sorter, sorter.full_share(), records, digit);
        } else if is_scattered {
            self.stage(sorter, sorter.share(len), records, digit);
        } else if action == COPY_HOME && len > 0 {
            sorter.share(len).store(sorter.table(false, start), records);
        } else if sorter.keys.is_plain && action == GENERATE && len > 0 {
            if thread() < DIGITS {
                let digit_start = sorter.lists.before_group(self.chunk.row).read();
                sorter.counters.add(thread()).write(digit_start.saturating_sub(start).min(len as u64) as u32);
            }
            generate(sorter, sorter.table(false, start), len, DIGITS, pattern);
        }
        meanwhile();
        if is_scattered && is_full {
            write_staged(sorter, !self.chunk.segment.is_spare, sorter.full_share(), digit);
        } else if is_scattered {
            write_staged(sorter, !self.chunk.segment.is_spare, sorter.share(len), digit);
        }
    }

    /// Stages the records by digit, and notes for each digit how far its records then are from their places.
    fn stage(self, sorter: Sorter, share: Share, records: Registers<Item>, digit: (u32, u32)) {
        let (lists, Chunk { index, row, .. }, tile) = (sorter.lists, self.chunk, self.in_chunk(sorter));
        let (number, needs_cursor) = (self.ticket >> lists.chunk_order, self.is_shared && thread() < DIGITS);
        // These are asked for before the ranking and used after it, so nothing waits for them.
        let (start, in_segment, in_group, in_chunk) = if needs_cursor {
            (
                lists.before_group(row).read(),
                lists.before_group(row + 1 + index / GROUP_CHUNKS).read(),
                lists.before_chunk(number).read(),
                if tile > 0 { lists.before_tile(number, tile).read() } else { 0 },
            )
        } else {
            undefined()
        };
        let set_cursor = || {
            if needs_cursor {
                let mut before = in_segment + (in_group + in_chunk as u32) as u64;
                for step in 0..self.verdict.merged {
                    before += from_above(before, 1 << step);
                }
                sorter.set_cursor(self.verdict.merged, start + before);
            }
        };
        stage_by_digit(sorter, share, records, digit, sorter.is_stable(), set_cursor, |first_slot, count| {
            let cursor = if thread() <= digit.1 { sorter.cursors.add(thread()).read() } else { 0 };
            sorter.positions.add(thread()).write(cursor.wrapping_sub(first_slot as u64));
            sorter.cursors.add(thread()).write(cursor + count as u64);
        });
        barrier();
    }
}
