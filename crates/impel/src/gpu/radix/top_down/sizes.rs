//! How a sort's work is cut up, and the most room that its lists can then need.

use impel_macros::kernel;

use crate::device::Target;
use crate::gpu::intrinsics::blocks;
use crate::gpu::launch::Blocks;
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS};
use crate::gpu::radix::tuning;
use crate::gpu::radix::work::{Chunk, GROUP_CHUNKS, GROUP_WORDS, Lists, Segment, Verdict};
use crate::gpu::table::{copy_bytes, record_bytes};
use crate::plan::Plan;

const MAX_CHUNK_TILES: usize = 8;
const MIN_JOB_TILES: usize = 2;
const MAX_JOB_TILES: usize = 32;

#[derive(Clone, Copy)]
pub(in crate::gpu::radix) struct Sizes {
    len: usize,
    tile: usize,
    /// The blocks that the GPU runs at once.
    resident: usize,
    spare_bytes: usize,
    /// The most segments, or jobs, that the keys can make in one round.
    max_parts: usize,
    /// The most segments that the sort starts with, if it is not of the whole.
    listed: usize,
    chunk_tiles: usize,
    max_job_len: usize,
}

impl Sizes {
    pub(in crate::gpu::radix) fn new(
        target: &Target,
        plan: &Plan<'_>,
        shape: Blocks,
        (key_bits, is_keyed): (u32, bool),
        listed: usize,
    ) -> Self {
        let (len, tile) = (plan.len, shape.items as usize);
        let resident = tuning::resident(target, shape);
        // The counts before a chunk's last tile must fit 16 bits.
        let most_tiles = 1 << MAX_CHUNK_TILES.min(usize::from(u16::MAX) / tile + 1).ilog2();
        let mut sizes = Self {
            len,
            tile,
            resident,
            // Bytes that are their own keys are counted and generated, and never move.
            spare_bytes: if record_bytes(plan) == 1 && !is_keyed { 0 } else { copy_bytes(plan) },
            // The second digit of a key of two brings its records home, and leaves nothing to list.
            max_parts: if key_bits <= 2 * DIGIT_BITS && listed == 0 { DIGITS as usize } else { usize::MAX },
            listed,
            chunk_tiles: 1 << (len / tile / resident / 2).clamp(1, most_tiles).ilog2(),
            max_job_len: 0,
        };
        sizes.max_job_len = sizes.fair_len().clamp(MIN_JOB_TILES * tile, MAX_JOB_TILES * tile);
        let allowed = tuning::allowance(plan) + copy_bytes(plan) - sizes.spare_bytes;
        while sizes.bytes().0 + sizes.bytes().1 > allowed {
            if sizes.chunk_tiles < most_tiles && 2 * sizes.chunk_tiles * tile <= sizes.max_job_len {
                sizes.chunk_tiles *= 2;
            } else if sizes.max_job_len < 4 * MAX_JOB_TILES * tile {
                sizes.max_job_len += sizes.max_job_len / 2;
            } else {
                break;
            }
        }
        sizes
    }

    /// A job should not take much longer than a block's share of the round.
    fn fair_len(self) -> usize {
        2 * self.len / self.resident
    }

    /// The most jobs, chunks and group rows of a round.
    fn bounds(self) -> (usize, usize, usize) {
        let segments = (self.len / self.max_job_len).clamp(1, self.max_parts);
        let chunks = self.len / (self.tile * self.chunk_tiles) + segments;
        // Each of a digit's bits halves the parts that are longer than a tile, and each halving makes a job.
        let jobs = ((DIGIT_BITS as usize + 1) * (self.len / self.tile)).min(self.max_parts).max(self.listed);
        (jobs, chunks, chunks / GROUP_CHUNKS as usize + 2 * segments)
    }

    fn parts(self) -> [usize; 6] {
        let ((jobs, chunks, group_rows), digits) = (self.bounds(), DIGITS as usize);
        [
            2 * jobs * size_of::<Segment>(),
            2 * chunks * size_of::<Chunk>(),
            chunks * size_of::<Verdict>(),
            chunks * (self.chunk_tiles - 1) * digits * size_of::<u16>(),
            chunks * digits * size_of::<u32>(),
            group_rows * digits * size_of::<u64>(),
        ]
        .map(|bytes| bytes.next_multiple_of(256))
    }

    pub(in crate::gpu::radix) fn spare_bytes(self) -> usize {
        self.spare_bytes
    }

    /// The bytes of scratch that the lists need, and of zeros after the control words.
    pub(in crate::gpu::radix) fn bytes(self) -> (usize, usize) {
        (self.parts().iter().sum(), self.bounds().2 * GROUP_WORDS as usize * size_of::<u32>())
    }

    pub(in crate::gpu::radix) fn blocks(self) -> u32 {
        self.resident.min(2 * self.len.div_ceil(self.tile)) as u32
    }

    /// The lists in the scratch at `address`, as yet with no spare copy and no zeros.
    pub(in crate::gpu::radix) fn at(self, mut address: u64) -> Lists {
        let [jobs, chunks, verdicts, tile_rows, chunk_rows, group_rows] = self.parts().map(|bytes| {
            address += bytes as u64;
            address - bytes as u64
        });
        Lists {
            len: self.len as u64,
            spare: 0,
            zeroed: 0,
            jobs,
            chunks,
            verdicts,
            tile_rows,
            chunk_rows,
            group_rows,
            max_jobs: self.bounds().0 as u32,
            max_chunks: self.bounds().1 as u32,
            chunk_order: self.chunk_tiles.ilog2(),
            max_job_len: self.max_job_len as u32,
            max_generated_len: self.fair_len().clamp(self.max_job_len, 1 << 31) as u32,
        }
    }
}

/// The same lists for only the first `len` records. Chunks and jobs get shorter, so that every block still has work,
/// but by no more than the records do, so that there are no more of them.
#[kernel]
pub(in crate::gpu::radix) fn shortened(lists: Lists, len: u64, tile: u32) -> Lists {
    let (halvings, share, tile) = ((lists.len / len).ilog2(), len / blocks() as u64, tile as u64);
    let fair_order = (share / tile / 2).max(1).ilog2();
    let fair_len = (2 * share).max(MIN_JOB_TILES as u64 * tile);
    let shorter = |most: u32| (((most as u64) >> halvings) + 1).max(fair_len).min(most as u64) as u32;
    Lists {
        len,
        chunk_order: fair_order.max(lists.chunk_order.saturating_sub(halvings)).min(lists.chunk_order),
        max_job_len: shorter(lists.max_job_len),
        max_generated_len: shorter(lists.max_generated_len),
        ..lists
    }
}
