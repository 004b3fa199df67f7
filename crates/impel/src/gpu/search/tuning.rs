//! The shapes of a search's blocks, and which way it goes.

use super::{Sampling, Search};
use crate::Element;
use crate::device::Target;

/// Larger keys are in no tree, and are never grouped.
pub(super) const MAX_SAMPLED_BYTES: usize = 16;
/// From this many needles for each multiprocessor, the direct search has a large tree on each.
const MEDIUM_SHARE: u64 = 4 << 10;
/// From this many it has two, which hide each other's waits.
const LARGE_SHARE: u64 = 64 << 10;
/// From this many, grouping pays for its launches.
const GROUPED_SHARE: u64 = 16 << 10;
/// It does not pay for a table of up to this many of the direct search's trees.
const LEAST_GROUPED_TREES: u64 = 4;
/// It reads the whole table, which does not pay if that has over this many items for each needle.
const MOST_ITEMS_PER_NEEDLE: u64 = 32;
/// Fewer buckets would have a tile's needles queue for their counters.
const LEAST_BUCKET_LEVELS: u32 = 6;

/// The blocks of one kernel.
#[derive(Clone, Copy, Hash, Element)]
pub(super) struct Crew {
    pub(super) threads: u32,
    /// How many should fit one multiprocessor together, or 0 to leave it to the compiler.
    pub(super) resident: u32,
    /// The needles that a thread holds.
    pub(super) rows: u32,
    /// The most levels of its tree, or 0 for none.
    pub(super) depth: u32,
    /// For the buckets' kernel, the runs that a thread lists at once, and the needles of a tile.
    pub(super) runs: u32,
    pub(super) tile_len: u32,
}

const fn crew(threads: u32, resident: u32, rows: u32, depth: u32) -> Crew {
    Crew { threads, resident, rows, depth, runs: 0, tile_len: 0 }
}

impl Crew {
    pub(super) const JUDGE: Self = crew(256, 0, 2, 8);
}

/// Sizes in shared memory are in KB.
#[derive(Clone, Copy)]
struct Row {
    /// Of the direct search, and of the kernels that take a tile at a time.
    threads: u32,
    direct_tree: u32,
    tile: u32,
    bucket_levels: u32,
    task_threads: u32,
    resident_tasks: u32,
    slice_tree: u32,
    task_runs: u32,
}

const SM_90: Row = Row {
    threads: 1024,
    direct_tree: 64,
    tile: 64,
    bucket_levels: 12,
    task_threads: 512,
    resident_tasks: 2,
    slice_tree: 64,
    task_runs: 2,
};

/// From this size of table, runs are so short that nothing matters more than their length.
const LARGE_TABLE_BYTES: u64 = 96 << 20;
const SM_90_LARGE_TABLE: Row =
    Row { tile: 128, task_threads: 1024, resident_tasks: 1, slice_tree: 128, task_runs: 4, ..SM_90 };

/// Within 56 KB. It has not been measured.
const PORTABLE: Row = Row {
    threads: 512,
    direct_tree: 16,
    tile: 32,
    bucket_levels: 10,
    task_threads: 512,
    resident_tasks: 0,
    slice_tree: 32,
    task_runs: 2,
};

#[derive(Clone, Copy)]
pub(super) struct Grouping {
    /// For the kernels that take a tile at a time.
    pub(super) tiles: Crew,
    pub(super) tasks: Crew,
    pub(super) task_needles: u32,
    pub(super) buckets: Sampling,
    pub(super) within: Sampling,
}

pub(super) struct Sizes {
    row: Row,
    multiprocessors: u64,
    table_len: u64,
    needle_count: u64,
    key_bytes: usize,
    answer_bytes: usize,
}

/// The levels of a tree that tells apart `len` positions, and at least one.
pub(super) fn levels(len: u64) -> u32 {
    (len.max(2) - 1).ilog2() + 1
}

impl Sizes {
    pub(super) fn of(target: &Target, search: Search) -> Self {
        let ([table_len, needle_count], key_bytes) =
            (search.inputs.lens.map(|len| len as u64), search.key.size);
        let row = match target.is_hopper() {
            true if table_len.saturating_mul(key_bytes as u64) >= LARGE_TABLE_BYTES => SM_90_LARGE_TABLE,
            true => SM_90,
            false => PORTABLE,
        };
        let (multiprocessors, answer_bytes) = (target.multiprocessors.into(), search.answer_bytes());
        Self { row, multiprocessors, table_len, needle_count, key_bytes, answer_bytes }
    }

    fn has_tree(&self) -> bool {
        (1..=MAX_SAMPLED_BYTES).contains(&self.key_bytes)
    }

    /// The levels of keys that fit this many KB.
    fn depth(&self, kilobytes: u32) -> u32 {
        ((kilobytes << 10) / self.key_bytes.max(4) as u32).ilog2()
    }

    /// The direct search's crew, its blocks and its tree.
    pub(super) fn direct(&self) -> (Crew, u32, Sampling) {
        let large = |rows| crew(self.row.threads, 0, rows, self.depth(self.row.direct_tree));
        let (crew, resident) = match self.needle_count / self.multiprocessors {
            _ if !self.has_tree() => (crew(256, 0, 1, 0), 8),
            ..MEDIUM_SHARE => (crew(256, 0, 1, 8), 8),
            MEDIUM_SHARE..LARGE_SHARE => (large(2), 1),
            _ => (large(if self.key_bytes <= 8 { 4 } else { 2 }), 2),
        };
        let tiles = self.needle_count.div_ceil((crew.threads * crew.rows).into());
        let blocks = tiles.min(resident * self.multiprocessors);
        // A tree with more keys than its block has needles takes more reads than it saves.
        let depth = crew.depth.min(levels(self.needle_count / blocks).max(8));
        (crew, blocks as u32, Sampling::of(self.table_len, depth))
    }

    /// How to group the needles, if that pays when they are scattered.
    pub(super) fn grouping(&self) -> Option<Grouping> {
        let Self { row, multiprocessors, table_len, needle_count, .. } = *self;
        let is_worthwhile = self.has_tree()
            && table_len > LEAST_GROUPED_TREES << self.depth(row.direct_tree)
            && needle_count >= (GROUPED_SHARE * multiprocessors).max(table_len / MOST_ITEMS_PER_NEEDLE);
        // Positions have 32 bits, even after a tile's padding.
        if !is_worthwhile || table_len.max(needle_count.saturating_add(1 << 16)) > u32::MAX.into() {
            return None;
        }
        let widest = self.key_bytes.max(self.answer_bytes).next_power_of_two() as u32;
        let tile_len = (row.tile << 10) / widest;
        let rows = if widest <= 4 { 8 } else { 4 };
        let tasks = crew(row.task_threads, row.resident_tasks, rows, self.depth(row.slice_tree));
        let depth =
            levels(table_len).saturating_sub(tasks.depth).clamp(LEAST_BUCKET_LEVELS, row.bucket_levels);
        let within = Sampling::of(table_len.div_ceil(1 << depth), tasks.depth);
        Some(Grouping {
            tiles: crew(row.threads, 1, tile_len / row.threads, row.bucket_levels),
            tasks: Crew { runs: row.task_runs, tile_len, ..tasks },
            task_needles: (needle_count / (4 * multiprocessors)).clamp(1 << 13, 1 << 17) as u32,
            buckets: Sampling { depth, stride: within.stride << within.depth },
            within,
        })
    }
}
