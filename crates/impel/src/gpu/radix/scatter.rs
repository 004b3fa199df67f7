//! Moves the tiles of a segment as its verdict says.

use impel_macros::kernel;

use super::generate::generate;
use super::rank::stage_by_digit;
use super::sorter::{DIGITS, Sorter};
use super::work::{COPY_HOME, Chunk, GENERATE, GROUP_CHUNKS, LEAVE, Segment, Verdict};
use crate::gpu::intrinsics::*;

/// Neighbouring tiles of a segment.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub(super) start: u64,
    pub(super) len: u32,
    pub(super) is_spare: bool,
    pub(super) verdict: Verdict,
    pub(super) origin: Origin,
}

/// Where the counts before a tile of a shared segment are. A job has set the block's cursors itself.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    is_shared: bool,
    ticket: u32,
    segment_row: u32,
    group_row: u32,
}

#[kernel]
pub(super) fn no_origin() -> Origin {
    Origin { is_shared: false, ticket: 0, segment_row: 0, group_row: 0 }
}

/// The tile of a shared segment that has this ticket.
#[kernel]
pub(super) fn tile_of_chunk(sorter: Sorter, round: u32, ticket: u32) -> Tiles {
    let (lists, number) = (sorter.lists, ticket >> sorter.lists.chunk_order);
    let (verdict, whole) =
        (lists.verdict(number).read(), Segment { start: 0, len: lists.len, top: 0, is_spare: false });
    let Chunk { segment, index, row } = if round == 0 {
        Chunk { segment: whole, index: number, row: 0 }
    } else {
        lists.chunk(round, number).read()
    };
    let skipped = (ticket - ((number - index) << lists.chunk_order)) as u64 * sorter.tile_len() as u64;
    if knob(3) > 0 && thread() == 0 {
        sorter.prefetch(segment.is_spare, segment.start + skipped + (knob(3) * sorter.tile_len()) as u64);
    }
    let len = segment.len.saturating_sub(skipped).min(sorter.tile_len() as u64) as u32;
    let origin =
        Origin { is_shared: true, ticket, segment_row: row, group_row: row + 1 + index / GROUP_CHUNKS };
    Tiles { start: segment.start + skipped, len, is_spare: segment.is_spare, verdict, origin }
}

#[kernel]
impl Origin {
    /// Where the tile's first record with this thread's digit, or those merged with it, goes.
    fn cursor(self, sorter: Sorter, merged: u32) -> u64 {
        let (lists, chunk) = (sorter.lists, self.ticket >> sorter.lists.chunk_order);
        let tile = self.ticket - (chunk << lists.chunk_order);
        let (in_chunk, in_group) = (
            if tile > 0 { lists.before_tile(chunk, tile).read() } else { 0 },
            lists.before_chunk(chunk).read(),
        );
        let (in_segment, start) =
            (lists.before_group(self.group_row).read(), lists.before_group(self.segment_row).read());
        let mut before = in_segment + (in_group + in_chunk as u32) as u64;
        for step in 0..merged {
            before += from_above(before, 1 << step);
        }
        start + before
    }
}

#[kernel]
impl Tiles {
    pub(super) fn carry_out(self, sorter: Sorter) {
        let Tiles { start, len, is_spare, verdict: Verdict { action, shift, merged, pattern }, origin } =
            self;
        if action == LEAVE || len == 0 {
            return;
        }
        if sorter.keys.is_plain && action == GENERATE {
            if thread() < DIGITS {
                let digit_start = sorter.lists.before_group(origin.segment_row).read();
                sorter.counters.add(thread()).write(digit_start.saturating_sub(start).min(len as u64) as u32);
            }
            return generate(sorter, sorter.table(false, start), len, DIGITS, pattern);
        }
        let (mut done, is_stable, digit) = (0, sorter.is_stable(), (shift + merged, (DIGITS - 1) >> merged));
        repeat_while(|| {
            let tile_len = (len - done).min(sorter.tile_len());
            let share = sorter.share(tile_len);
            let records = share.load(sorter.table(is_spare, start + done as u64));
            if action == COPY_HOME {
                share.store(sorter.table(false, start + done as u64), records);
            } else {
                if origin.is_shared && thread() < DIGITS {
                    sorter.set_cursor(merged, origin.cursor(sorter, merged));
                }
                stage_by_digit(sorter, share, records, digit, is_stable, |first_slot, count| {
                    let cursor = if thread() <= digit.1 { sorter.cursors.add(thread()).read() } else { 0 };
                    sorter.positions.add(thread()).write(cursor.wrapping_sub(first_slot as u64));
                    sorter.cursors.add(thread()).write(cursor + count as u64);
                });
                write_staged(sorter, !is_spare, tile_len, digit);
            }
            done += sorter.tile_len();
            !origin.is_shared && done < len
        });
    }
}

/// Writes the staged records in their order, so that those of one digit coalesce.
#[kernel]
fn write_staged(sorter: Sorter, is_spare: bool, len: u32, digit: (u32, u32)) {
    let to = sorter.table(is_spare, thread() as u64);
    for k in unrolled(sorter.rows) {
        let slot = thread() + k * threads();
        let record = sorter.staged.add(slot.min(len - 1)).read();
        let place = to.skip(sorter.positions.add(sorter.digit(record, digit)).read()).add(k * threads());
        if slot < len {
            place.write(record);
        }
    }
}
