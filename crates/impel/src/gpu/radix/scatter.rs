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
    /// Where the first of their records with this thread's digit goes.
    pub(super) next: u64,
}

/// The tile of a shared segment that has this ticket.
#[kernel]
pub(super) fn tile_of_chunk(sorter: Sorter, round: u32, ticket: u32, tickets: u32) -> Tiles {
    let lists = sorter.lists;
    let locate = |ticket: u32| {
        let (number, tile) = (ticket >> lists.chunk_order, ticket & ((1 << lists.chunk_order) - 1));
        let whole = Segment { start: 0, len: lists.len, top: 0, is_spare: false };
        let chunk = if round == 0 {
            Chunk { segment: whole, index: number, row: 0 }
        } else {
            lists.chunk(round, number).read()
        };
        (number, tile, chunk, ((chunk.index << lists.chunk_order) + tile) as u64 * sorter.tile_len() as u64)
    };
    let (number, tile, Chunk { segment, index, row }, skipped) = locate(ticket);
    if thread() == threads() - 1 && ticket + lists.lead_tiles < tickets && lists.lead_tiles > 0 {
        let (_, _, later, skipped) = locate(ticket + lists.lead_tiles);
        sorter.prefetch(later.segment.is_spare, later.segment.start + skipped);
    }
    let (verdict, len) =
        (lists.verdict(row).read(), segment.len.saturating_sub(skipped).min(sorter.tile_len() as u64) as u32);
    let mut next = 0;
    if thread() < DIGITS && len > 0 {
        let before_tile = if tile > 0 && segment.top + (round == 0) as u32 > 0 {
            lists.before_tile(number, tile).read()
        } else {
            0
        };
        let before_chunk = lists.before_group(row + 1 + index / GROUP_CHUNKS).read()
            + lists.before_chunk(number).read() as u64;
        next = lists.before_group(row).read()
            + if verdict.action == GENERATE { 0 } else { before_chunk + before_tile as u64 };
    }
    Tiles { start: segment.start + skipped, len, is_spare: segment.is_spare, verdict, next }
}

#[kernel]
impl Tiles {
    pub(super) fn carry_out(self, sorter: Sorter) {
        let Tiles { start, len, is_spare, verdict: Verdict { action, shift, pattern }, mut next } = self;
        if action == LEAVE || len == 0 {
            return;
        }
        let (from, home) = (sorter.table(is_spare, start), sorter.table(false, start));
        if sorter.keys.is_plain && action == GENERATE {
            if thread() < DIGITS {
                sorter.counters.add(thread()).write(next.saturating_sub(start).min(len as u64) as u32);
            }
            return generate(sorter, home, len, DIGITS, pattern);
        }
        let (to, is_stable) = (sorter.table(!is_spare, 0), sorter.is_stable());
        for done in (0..len).step_by(sorter.tile_len() as usize) {
            let tile_len = (len - done).min(sorter.tile_len());
            let (share, tile) = (sorter.share(tile_len), from.add(done));
            let records = share.load(tile, tile.read());
            if action == COPY_HOME {
                share.store(home.add(done), records);
                continue;
            }
            stage_by_digit(sorter, share, records, shift, is_stable, |first_slot, count| {
                sorter.positions.add(thread()).write(next.wrapping_sub(first_slot as u64));
                next += count as u64;
            });
            let own = sorter.staged.add(thread());
            let last_row = (tile_len as i32 - thread() as i32).max(0) as u32;
            for k in unrolled(sorter.rows) {
                if k * threads() < last_row {
                    let record = own.add(k * threads()).read();
                    let position = sorter
                        .positions
                        .add(sorter.digit(record, shift))
                        .read()
                        .wrapping_add(thread() as u64);
                    to.skip(position).add(k * threads()).write(record);
                }
            }
        }
    }
}
