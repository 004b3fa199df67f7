//! Finds the segment around any of a block's records.

use impel_macros::kernel;

use super::Windows;
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;

/// Stands for a head beyond the tile.
const FAR: u32 = 0xffff;

/// The segments that a block sorts.
#[derive(Clone, Copy)]
pub(in crate::gpu) struct Bounds {
    /// For each 32 positions of the tile: their heads, and in one word the nearest head on either side of them.
    table: Pointer<u32>,
    words: u32,
    /// Where in the window the first segment starts. Other positions count from here.
    pub(in crate::gpu) first: u32,
    /// The records of all the segments.
    pub(in crate::gpu) len: u32,
}

/// For a block that holds a `tile` of `len` records in all, and fewer than 32 for each thread.
#[kernel]
pub(in crate::gpu) fn find_bounds(windows: Windows, len: u64, tile: u32) -> Bounds {
    let (words, own) = (tile / 32 + 1, 32 * thread());
    let heads = if thread() < words { windows.heads(len, own) } else { 0 };
    let heads = if thread() == words - 1 { heads & 1 } else { heads };
    // The first and the last head of each word that has any.
    let (extremes, table) = (shared(0u32, words), shared(0u32, 4 * words));
    let (rank, count) = block_sum((heads != 0) as u32);
    if heads != 0 {
        extremes.add(rank).write((own + heads.trailing_zeros()) << 16 | (own + 31 - heads.leading_zeros()));
    }
    barrier();
    if thread() < words {
        let after = rank + (heads != 0) as u32;
        let earlier = if rank > 0 { extremes.add(rank - 1).read() & 0xffff } else { 0 };
        let later = if after < count { extremes.add(after).read() >> 16 } else { FAR };
        table
            .add(2 * thread())
            .write_run(registers(2, |k| if k == 0 { heads } else { later << 16 | earlier }));
        // Padding looks up to a tile further.
        table.add(2 * (words + thread())).write_run(registers(2, |_| u32::MAX));
    }
    barrier();
    let first = if count > 0 { extremes.read() >> 16 } else { FAR };
    let (last_start, last_end) = Bounds { table, words, first: 0, len: 0 }.around(windows.stride - 1);
    let end = if last_end == FAR { last_start } else { last_end };
    Bounds { table, words, first, len: end.saturating_sub(first) }
}

#[kernel]
impl Bounds {
    /// The start and the end of the segment that has this position.
    pub(in crate::gpu) fn around(self, position: u32) -> (u32, u32) {
        let at = position + self.first;
        let entry = self.table.add(at / 32 * 2).read_run(2);
        let (up_to, after) = (entry[0] << (31 - at % 32), entry[0] >> (at % 32) >> 1);
        (
            if up_to != 0 { position - up_to.leading_zeros() } else { (entry[1] & 0xffff) - self.first },
            if after != 0 { position + 1 + after.trailing_zeros() } else { (entry[1] >> 16) - self.first },
        )
    }

    /// A bit for each of the 32 positions after this one, if a segment starts there.
    pub(in crate::gpu) fn heads_after(self, position: u32) -> u32 {
        let at = position + self.first;
        let words = self.table.add(at / 32 * 2);
        (((words.add(2).read() as u64) << 32 | words.read() as u64) >> (at % 32 + 1)) as u32
    }

    /// Lists where each segment starts, and then where the last ends. Gives the number of segments.
    pub(in crate::gpu) fn list_starts(self, starts: Pointer<u16>) -> u32 {
        let (own, end) = (32 * thread(), self.first + self.len);
        let mut heads = if own <= end {
            self.table.add(2 * thread()).read() & u32::MAX >> (own + 31).saturating_sub(end)
        } else {
            0
        };
        let (mut rank, count) = block_sum(heads.count_ones());
        while heads != 0 {
            starts.add(rank).write((own + heads.trailing_zeros() - self.first) as u16);
            (heads, rank) = (heads & (heads - 1), rank + 1);
        }
        count - 1
    }

    /// A length that no segment exceeds, and that is less than twice the longest.
    pub(in crate::gpu) fn about_longest(self) -> u32 {
        let mut lengths = 0;
        if thread() < self.words {
            let entry = self.table.add(2 * thread()).read_run(2);
            let (mut heads, mut end) = (entry[0], entry[1] >> 16);
            while heads != 0 {
                let bit = 31 - heads.leading_zeros();
                let start = 32 * thread() + bit;
                lengths |= if end <= self.first + self.len { end - start - 1 } else { 0 };
                (heads, end) = (heads ^ 1 << bit, start);
            }
        }
        block_union(lengths as u64) as u32 + 1
    }
}
