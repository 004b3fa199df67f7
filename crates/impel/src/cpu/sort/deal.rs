//! Deals a part of the rows into buckets, in one pass and with no counts known beforehand.
//!
//! Each bucket has a block in the cache. A block that fills up is appended to the part's share of the scratch
//! memory, so memory is written in order however many buckets there are. What is left in the blocks goes last.

use std::ops::Range;

use super::MAX_BUCKETS;
use super::order::Split;
use super::packed::Table;
use super::workspace::Workspace;
use crate::cpu::caches::{self, Fence, LINE_BYTES};
use crate::cpu::prefetch;
use crate::cpu::simd::level;

/// A longer block is read back faster, and takes more of the cache.
const BLOCK_BYTES: usize = 512;
/// Rows whose cells are worked out together.
pub(super) const BATCH: usize = 256;
/// How many blocks ahead of its reading a thread asks for.
const BLOCKS_AHEAD: usize = 8;

/// The rows in a block.
#[inline(always)]
const fn block_rows(row_bytes: usize) -> usize {
    if row_bytes == 0 || row_bytes > BLOCK_BYTES { 1 } else { 1 << (BLOCK_BYTES / row_bytes).ilog2() }
}

/// The blocks that a thread is filling.
pub(super) struct Hands<'a> {
    bucket_of_cell: &'a [u16],
    blocks: *mut u8,
    /// For each bucket, where its next row goes among the blocks, in rows.
    heads: [u32; MAX_BUCKETS],
    /// Where the next full block goes.
    pile: *mut u8,
    /// The bucket of each block on the pile.
    owners: Vec<u16>,
    /// Whether the piles are too large for the caches.
    is_streamed: bool,
}

impl Hands<'_> {
    /// Has `pack` put a row for each of the cells at the place that it is given.
    #[inline(always)]
    pub(super) fn take(&mut self, cells: &[u16], row_bytes: usize, pack: impl Fn(usize, *mut u8)) {
        let (bucket_of_cell, blocks, rows) = (self.bucket_of_cell, self.blocks, block_rows(row_bytes));
        for (offset, &cell) in cells.iter().enumerate() {
            let bucket = usize::from(bucket_of_cell[usize::from(cell)]) % MAX_BUCKETS;
            let head = self.heads[bucket] as usize;
            self.heads[bucket] = head as u32 + 1;
            pack(offset, blocks.wrapping_add(head * row_bytes));
            if (head + 1).is_multiple_of(rows) {
                self.put_down(bucket, rows, rows * row_bytes);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn put_down(&mut self, bucket: usize, rows: usize, bytes: usize) {
        // SAFETY: the block is full, and the pile has room for every row of the part.
        unsafe {
            let block = self.blocks.add(bucket * bytes);
            if self.is_streamed {
                caches::copy_past(level(), block, self.pile, bytes);
            } else {
                block.copy_to_nonoverlapping(self.pile, bytes);
            }
        }
        self.pile = self.pile.wrapping_add(bytes);
        self.heads[bucket] -= rows as u32;
        self.owners.push(bucket as u16);
    }
}

/// Where a part's rows lie in the scratch memory. Positions count rows, as in the table.
pub(super) struct Pile {
    start: usize,
    block_rows: usize,
    /// The numbers of the full blocks, by bucket.
    blocks: Vec<u32>,
    /// For each bucket, and then for the end: where it starts in `blocks`, and where its leftover rows start.
    starts: Vec<(usize, usize)>,
}

impl Pile {
    /// # Safety
    /// The part's rows, and their positions in `scratch`, are this thread's.
    pub(super) unsafe fn deal(
        (table, scratch): (&dyn Table, *mut u8),
        part: Range<usize>,
        split: &Split<'_>,
        space: &mut Workspace,
        is_streamed: bool,
    ) -> Self {
        let (row_bytes, rows) = (table.row_bytes(), block_rows(table.row_bytes()));
        let blocks =
            space.words::<u8>(split.buckets * rows * row_bytes + LINE_BYTES).as_mut_ptr().cast::<u8>();
        let mut hands = Hands {
            bucket_of_cell: &split.bucket_of_cell,
            blocks: blocks.wrapping_add(blocks.addr().wrapping_neg() % LINE_BYTES),
            heads: std::array::from_fn(|bucket| (bucket * rows) as u32),
            pile: scratch.wrapping_add(part.start * row_bytes),
            owners: Vec::with_capacity(part.len() / rows),
            is_streamed,
        };
        let (mut cells, _fence) = ([0; BATCH], Fence);
        for start in part.clone().step_by(BATCH) {
            let cells = &mut cells[..BATCH.min(part.end - start)];
            (split.find_cells)(start, cells);
            // SAFETY: the rows are the part's.
            unsafe { table.deal(start, cells, &mut hands) };
        }

        let mut counts = [0; MAX_BUCKETS];
        hands.owners.iter().for_each(|&owner| counts[usize::from(owner)] += 1);
        let mut starts = vec![(0, part.start + hands.owners.len() * rows)];
        for bucket in 0..split.buckets {
            let ((first, position), left) = (starts[bucket], hands.heads[bucket] as usize % rows);
            let block = hands.blocks.wrapping_add(bucket * rows * row_bytes);
            // SAFETY: with these, the pile has each row of the part once.
            unsafe { block.copy_to_nonoverlapping(scratch.add(position * row_bytes), left * row_bytes) };
            starts.push((first + std::mem::replace(&mut counts[bucket], first), position + left));
        }
        let mut blocks = vec![0; hands.owners.len()];
        for (number, &owner) in (0..).zip(&hands.owners) {
            blocks[counts[usize::from(owner)]] = number;
            counts[usize::from(owner)] += 1;
        }
        Self { start: part.start, block_rows: rows, blocks, starts }
    }

    /// How many of its rows are in the bucket.
    pub(super) fn count(&self, bucket: usize) -> usize {
        let (start, end) = (self.starts[bucket], self.starts[bucket + 1]);
        (end.0 - start.0) * self.block_rows + end.1 - start.1
    }

    /// Where those lie, in their order.
    fn pieces(&self, bucket: usize) -> impl Iterator<Item = Range<usize>> + Clone {
        let (start, end) = (self.starts[bucket], self.starts[bucket + 1]);
        let starts =
            self.blocks[start.0..end.0].iter().map(|&block| self.start + block as usize * self.block_rows);
        starts.map(|start| start..start + self.block_rows).chain(std::iter::once(start.1..end.1))
    }
}

/// Puts the bucket's rows of each pile in turn into the table, from `position` on.
///
/// # Safety
/// The piles are in `scratch`, and those positions of the table are this thread's.
pub(super) unsafe fn gather(
    (table, scratch): (&dyn Table, *mut u8),
    piles: &[Pile],
    bucket: usize,
    mut position: usize,
) {
    let row_bytes = table.row_bytes();
    let pieces = piles.iter().flat_map(|pile| pile.pieces(bucket));
    let mut ahead = pieces.clone().skip(BLOCKS_AHEAD);
    pieces.for_each(|piece| {
        if let Some(later) = ahead.next() {
            prefetch(scratch.wrapping_add(later.start * row_bytes), later.len() * row_bytes);
        }
        table.prefetch_beyond(position..position + piece.len());
        // SAFETY: the caller's promise.
        unsafe { table.fill(position..position + piece.len(), scratch.add(piece.start * row_bytes)) };
        position += piece.len();
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::OnHost;
    use crate::iter::Column;

    /// A sort streams only tens of megabytes.
    #[test]
    fn streamed_rows_with_padding_are_gathered_in_their_order() {
        const LEN: usize = 3000;
        const BUCKETS: u16 = 5;
        let bucket_at = |position: usize| (position * position / 7) as u16 % BUCKETS;
        let split = Split::new(Vec::from_iter(0..BUCKETS), |start, cells| {
            (start..).zip(cells).for_each(|(position, cell)| *cell = bucket_at(position));
        });
        let mut rows = Vec::from_iter((0..LEN).map(|position| (bucket_at(position), position as u32)));
        let mut expected = rows.clone();
        expected.sort();

        let mut room = Workspace::new();
        let scratch = room.words::<u8>(size_of_val(&rows[..]) + LINE_BYTES).as_mut_ptr().cast::<u8>();
        let table = Column::<_, OnHost>::of_host(rows.as_mut_ptr(), LEN);
        let memory = (&table as &dyn Table, scratch.wrapping_add(scratch.addr().wrapping_neg() % LINE_BYTES));
        // SAFETY: the scratch has room for the rows, and the buckets have each of them once.
        unsafe {
            // The first pile starts a line, and the second does not.
            let piles = [0..1001, 1001..LEN]
                .map(|part| Pile::deal(memory, part, &split, &mut Workspace::new(), true));
            let mut position = 0;
            for bucket in 0..split.buckets {
                gather(memory, &piles, bucket, position);
                position += piles.iter().map(|pile| pile.count(bucket)).sum::<usize>();
            }
        }
        assert_eq!(rows, expected);
    }
}
