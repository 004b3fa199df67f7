//! The lists of work on the device, and the room that they need.
//!
//! A short segment is a *job*, which one block does alone. A long one is shared: it is counted in *chunks* of a few
//! tiles, whose counts are added up in *groups*, and scattered a tile at a time.

use impel_macros::kernel;

use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::device::{Batch, Target};
use crate::gpu::intrinsics::*;
use crate::gpu::launch::Blocks;
use crate::gpu::table::{copy_bytes, record_bytes};
use crate::plan::Plan;
use crate::{Element, Result};

pub(super) const GROUP_CHUNKS: u32 = 32;
const MAX_CHUNK_TILES: usize = 8;
const MIN_JOB_TILES: usize = 2;
const MAX_JOB_TILES: usize = 32;
/// How far ahead of the blocks the cache fetches their records.
const LEAD_BYTES: usize = 4 << 20;

/// A digit takes at most two rounds, one of which finds that the bits that vary are elsewhere.
const MAX_ROUNDS: u32 = 2 * 128 / DIGIT_BITS + 4;
const ROUND_WORDS: u32 = 8;
/// The zeroed words that the last block to leave clears: the exits, the ambiguity, and each round's counters.
pub(super) const CONTROL_WORDS: u32 = ROUND_WORDS * (MAX_ROUNDS + 1);
/// The zeroed words of each group: its arrivals, its segment's, and the bits that vary.
const GROUP_WORDS: u32 = 8;

#[derive(Clone, Copy, Element)]
pub(super) struct Segment {
    pub(super) start: u64,
    pub(super) len: u64,
    /// Its keys agree from this bit up.
    pub(super) top: u32,
    pub(super) is_spare: bool,
}

#[derive(Clone, Copy, Element)]
pub(super) struct Chunk {
    pub(super) segment: Segment,
    /// Its number within the segment.
    pub(super) index: u32,
    /// The segment's row of digit starts, which its groups' rows follow.
    pub(super) row: u32,
}

/// What is to be done with a segment that has been counted.
#[derive(Clone, Copy, Element)]
pub(super) struct Verdict {
    pub(super) action: u32,
    pub(super) shift: u32,
    /// The digit's low bits that a scatter ignores, since they would only cut up parts that fit a tile.
    pub(super) merged: u32,
    /// For `GENERATE`, the record whose digit is 0.
    pub(super) pattern: u128,
}

pub(super) const LEAVE: u32 = 0;
pub(super) const SCATTER: u32 = 1;
pub(super) const COPY_HOME: u32 = 2;
pub(super) const GENERATE: u32 = 3;

/// The kernel's parameters. Jobs and chunks have two lists each, for this round and the next.
#[derive(Clone, Copy, Default, Element)]
pub(super) struct Lists {
    pub(super) len: u64,
    pub(super) spare: u64,
    zeroed: u64,
    jobs: u64,
    chunks: u64,
    verdicts: u64,
    tile_rows: u64,
    chunk_rows: u64,
    group_rows: u64,
    max_jobs: u32,
    max_chunks: u32,
    /// A chunk has 2 to this power of tiles.
    pub(super) chunk_order: u32,
    max_job_len: u32,
    /// A job that is only counted and generated may be longer.
    max_generated_len: u32,
    pub(super) lead_tiles: u32,
}

/// The bounds of a sort's lists.
pub(super) struct Sizes {
    pub(super) blocks: u32,
    lists: Lists,
    spare_bytes: usize,
    group_rows: usize,
}

impl Lists {
    pub(super) fn none(plan: &Plan<'_>) -> Self {
        Self { len: plan.len as u64, ..Self::default() }
    }
}

impl Sizes {
    pub(super) fn new(
        target: &Target,
        plan: &Plan<'_>,
        shape: Blocks,
        key_bits: u32,
        is_keyed: bool,
    ) -> Self {
        let (len, tile) = (plan.len, shape.items as usize);
        let resident =
            (target.multiprocessors * if shape.resident > 0 { shape.resident } else { 2 }) as usize;
        let tiles_each = len / tile / resident;
        let chunk_order =
            (tiles_each / 2).clamp(1, MAX_CHUNK_TILES.min(usize::from(u16::MAX) / tile + 1)).ilog2();
        // A job should not take much longer than a block's fair share of the round.
        let fair_len = 2 * len / resident;
        let max_job_len = fair_len.clamp(MIN_JOB_TILES * tile, MAX_JOB_TILES * tile);

        // The second digit of a key of two brings its records home, and leaves nothing to list.
        let max_parts = if key_bits <= 2 * DIGIT_BITS { DIGITS as usize } else { usize::MAX };
        let segments = (len / max_job_len).clamp(1, max_parts);
        let chunks = len / (tile << chunk_order) + segments;
        // Each of a digit's bits halves the parts that are longer than a tile, and each halving makes a job.
        let jobs = ((DIGIT_BITS as usize + 1) * (len / tile)).min(max_parts);
        static LEAD: std::sync::LazyLock<u32> =
            std::sync::LazyLock::new(|| super::tuning::xk(13, LEAD_BYTES as u32 >> 10));
        let lists = Lists {
            max_jobs: jobs as u32,
            max_chunks: chunks as u32,
            chunk_order,
            max_job_len: max_job_len as u32,
            max_generated_len: fair_len.clamp(max_job_len, 1 << 31) as u32,
            lead_tiles: (((*LEAD as usize) << 10) / (tile * record_bytes(plan))) as u32,
            ..Lists::none(plan)
        };
        let blocks = resident.min(2 * len.div_ceil(tile)) as u32;
        // Bytes that are their own keys are counted and generated, and never move.
        let spare_bytes = if record_bytes(plan) == 1 && !is_keyed { 0 } else { copy_bytes(plan) };
        Self { blocks, lists, spare_bytes, group_rows: chunks / GROUP_CHUNKS as usize + 2 * segments }
    }

    /// The most tiles that a round can scatter.
    pub(super) fn max_tiles(&self) -> u32 {
        self.lists.max_chunks << self.lists.chunk_order
    }

    pub(super) fn allocate(&self, batch: &mut Batch<'_, '_>) -> Result<Lists> {
        let (jobs, chunks, digits) =
            (self.lists.max_jobs as usize, self.lists.max_chunks as usize, DIGITS as usize);
        let later_tiles = (chunks << self.lists.chunk_order) - chunks;
        let parts = [
            self.spare_bytes,
            2 * jobs * size_of::<Segment>(),
            2 * chunks * size_of::<Chunk>(),
            chunks * size_of::<Verdict>(),
            later_tiles * digits * size_of::<u16>(),
            chunks * digits * size_of::<u32>(),
            self.group_rows * digits * size_of::<u64>(),
        ]
        .map(|bytes| bytes.next_multiple_of(256));
        let mut next = batch.scratch(parts.iter().sum())?;
        let [spare, jobs, chunks, verdicts, tile_rows, chunk_rows, group_rows] = parts.map(|bytes| {
            next += bytes as u64;
            next - bytes as u64
        });
        let zeroed = batch
            .zeroed((CONTROL_WORDS as usize + self.group_rows * GROUP_WORDS as usize) * size_of::<u32>())?;
        Ok(Lists { spare, zeroed, jobs, chunks, verdicts, tile_rows, chunk_rows, group_rows, ..self.lists })
    }
}

/// The counters of a round.
#[derive(Clone, Copy)]
pub(super) struct Round {
    chunks: Pointer<u32>,
    /// The long jobs, and then the short ones, which fit a tile.
    jobs: Pointer<u32>,
    rows: Pointer<u32>,
    /// For each of its two phases, the tickets drawn and the tickets done.
    pub(super) progress: Pointer<u32>,
}

#[kernel]
impl Lists {
    pub(super) fn control(self) -> Pointer<u32> {
        global::<u32>(self.zeroed).relaxed()
    }

    /// Whether any key has been seen that other records share.
    pub(super) fn ambiguity(self) -> Pointer<u32> {
        self.control().add(1)
    }

    pub(super) fn round(self, round: u32) -> Round {
        let words = self.control().add((round + 1) * ROUND_WORDS);
        Round { chunks: words, jobs: words.add(1), rows: words.add(3), progress: words.add(4) }
    }

    /// Long jobs fill a list from its start, and short ones from its end.
    pub(super) fn job(self, round: u32, index: u32, is_short: bool) -> Pointer<Segment> {
        let index = if is_short { self.max_jobs - 1 - index } else { index };
        global::<Segment>(self.jobs).add(round % 2 * self.max_jobs + index)
    }

    pub(super) fn chunk(self, round: u32, index: u32) -> Pointer<Chunk> {
        global::<Chunk>(self.chunks).add(round % 2 * self.max_chunks + index)
    }

    pub(super) fn verdict(self, chunk: u32) -> Pointer<Verdict> {
        global::<Verdict>(self.verdicts).add(chunk)
    }

    /// How many keys with this thread's digit come before `tile`, which is not the first, in its chunk.
    pub(super) fn before_tile(self, chunk: u32, tile: u32) -> Pointer<u16> {
        let row = (chunk << self.chunk_order) - chunk + tile - 1;
        global::<u16>(self.tile_rows).add(row as u64 * DIGITS as u64).add(thread())
    }

    /// How many the chunk has, and later how many come before it in its group.
    pub(super) fn before_chunk(self, chunk: u32) -> Pointer<u32> {
        global::<u32>(self.chunk_rows).add(chunk as u64 * DIGITS as u64).add(thread())
    }

    /// The same for a group in its segment. A segment's own row has where each digit starts.
    pub(super) fn before_group(self, row: u32) -> Pointer<u64> {
        global::<u64>(self.group_rows).add(row as u64 * DIGITS as u64).add(thread())
    }

    /// How many parts of the row's group or segment have been counted.
    pub(super) fn arrivals(self, row: u32) -> Pointer<u32> {
        self.control().add(CONTROL_WORDS + row * GROUP_WORDS)
    }

    /// The words of the bits that vary in the row's segment.
    pub(super) fn varying(self, row: u32) -> Pointer<u32> {
        self.arrivals(row).add(4)
    }
}

#[kernel]
impl Sorter {
    pub(super) fn chunk_len(self) -> u32 {
        self.tile_len() << self.lists.chunk_order
    }

    pub(super) fn chunks_in(self, len: u64) -> u32 {
        (((len - 1) / self.tile_len() as u64) >> self.lists.chunk_order) as u32 + 1
    }

    /// Whether the segment's counts fit the block's counters, and say all there is to say of it.
    pub(super) fn can_generate(self, segment: Segment, is_stable: bool) -> bool {
        self.keys.is_plain && !is_stable && segment.top <= self.counter_bits()
    }

    /// The chunks, long jobs and short jobs of a round, once the round before has been counted.
    pub(super) fn listed(self, round: u32) -> (u32, u32, u32) {
        let Round { chunks, jobs, .. } = self.lists.round(round);
        if round == 0 {
            (self.chunks_in(self.lists.len), 0, 0)
        } else {
            (chunks.read(), jobs.read(), jobs.add(1).read())
        }
    }

    /// Lists a segment for `round`. Any thread may call it.
    pub(super) fn enqueue(self, round: u32, segment: Segment, is_stable: bool) {
        let (lists, counters) = (self.lists, self.lists.round(round));
        let max_len =
            if self.can_generate(segment, is_stable) { lists.max_generated_len } else { lists.max_job_len };
        if segment.len <= self.tile_len() as u64 {
            lists.job(round, counters.jobs.add(1).fetch_add(1), true).write(segment);
        } else if segment.len <= max_len as u64 {
            lists.job(round, counters.jobs.fetch_add(1), false).write(segment);
        } else {
            let chunks = self.chunks_in(segment.len);
            let first = counters.chunks.fetch_add(chunks);
            let row = counters.rows.fetch_add(chunks.div_ceil(GROUP_CHUNKS) + 1);
            for index in 0..chunks {
                lists.chunk(round, first + index).write(Chunk { segment, index, row });
            }
        }
    }
}
