//! The lists of work on the device.
//!
//! A short segment is a *job*, which one block does alone. A long one is shared: it is counted in *chunks* of a few
//! tiles, whose counts are added up in *groups*, and scattered a tile at a time.

use impel_macros::kernel;

use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::Element;
use crate::gpu::intrinsics::*;
use crate::plan::Plan;

pub(super) const GROUP_CHUNKS: u32 = 32;

/// A digit takes at most two rounds, one of which finds that the bits that vary are elsewhere.
const MAX_ROUNDS: u32 = 2 * 128 / DIGIT_BITS + 4;
const ROUND_WORDS: u32 = 8;
/// The zeroed words that the last block to leave clears: the exits, two flags, and each round's counters.
pub(super) const CONTROL_WORDS: u32 = ROUND_WORDS * (MAX_ROUNDS + 1);
/// The zeroed words of each group: its arrivals, its segment's, and the bits that vary.
pub(super) const GROUP_WORDS: u32 = 8;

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
    pub(super) zeroed: u64,
    pub(super) jobs: u64,
    pub(super) chunks: u64,
    pub(super) verdicts: u64,
    pub(super) tile_rows: u64,
    pub(super) chunk_rows: u64,
    pub(super) group_rows: u64,
    pub(super) max_jobs: u32,
    pub(super) max_chunks: u32,
    /// A chunk has 2 to this power of tiles.
    pub(super) chunk_order: u32,
    pub(super) max_job_len: u32,
    /// A job that is only counted and generated may be longer.
    pub(super) max_generated_len: u32,
}

impl Lists {
    pub(super) fn none(plan: &Plan<'_>) -> Self {
        Self { len: plan.len as u64, ..Self::default() }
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

    /// Whether the records have been sorted from the bottom, so that there is nothing to do.
    pub(super) fn is_sorted(self) -> Pointer<u32> {
        self.control().add(2)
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
        (((len - 1) / self.variant.listed_tile as u64) >> self.lists.chunk_order) as u32 + 1
    }

    /// Whether the segment's counts fit the block's counters, and say all there is to say of it.
    pub(super) fn can_generate(self, segment: Segment, is_stable: bool) -> bool {
        self.keys.is_plain && !is_stable && segment.top <= self.counter_bits()
    }

    /// The chunks, long jobs and short jobs of a round, once the round before has been counted.
    pub(super) fn listed(self, round: u32) -> (u32, u32, u32) {
        let Round { chunks, jobs, .. } = self.lists.round(round);
        if round == 0 {
            (if self.lists.is_sorted().read() == 0 { self.chunks_in(self.lists.len) } else { 0 }, 0, 0)
        } else {
            (chunks.read(), jobs.read(), jobs.add(1).read())
        }
    }

    /// Lists a segment for `round`. Any thread may call it.
    pub(super) fn enqueue(self, round: u32, segment: Segment, is_stable: bool) {
        let (lists, counters) = (self.lists, self.lists.round(round));
        let max_len =
            if self.can_generate(segment, is_stable) { lists.max_generated_len } else { lists.max_job_len };
        if segment.len <= self.variant.listed_tile as u64 {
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
