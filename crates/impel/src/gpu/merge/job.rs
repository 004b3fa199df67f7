//! What every kernel of a sort is given, and where things are in its scratch.

use impel_macros::kernel;

use super::record::Rows;
use crate::Element;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::Order;
use crate::gpu::windows::Windows;

/// The parameters of a launch. A sort of one tile has no scratch.
#[derive(Clone, Copy, Default, Element)]
pub(super) struct Job {
    pub(super) len: u64,
    /// Room for a copy of the data.
    pub(super) copy: u64,
    /// Room for a copy of the samples.
    pub(super) samples: u64,
    /// Words that the first kernel clears: the number of a pass that has failed, then the cuts of each tile.
    pub(super) board: u64,
    pub(super) board_words: u64,
    pub(super) step: Step,
    /// For the launch that sorts short segments.
    pub(super) windows: Windows,
}

/// One pass over memory.
#[derive(Clone, Copy, Default, Element)]
pub(super) struct Step {
    /// Passes are numbered so that odd ones write to the data. The last is odd, and none that merges is 0.
    pub(super) number: u32,
    pub(super) is_last: bool,
    /// The samples in a whole run of the input.
    pub(super) run_samples: u32,
    /// The tiles of a whole group of runs.
    pub(super) group_tiles: u32,
    /// How many records ahead of its own a block asks the cache to fetch, or 0.
    pub(super) lead: u64,
}

impl Step {
    /// Of a sort that merges nothing.
    pub(super) const ONLY: Self = Self { number: 1, is_last: true, run_samples: 0, group_tiles: 0, lead: 0 };
}

/// A kernel's view of the sort. The numbers are known while tracing.
#[derive(Clone, Copy)]
pub(super) struct Sort {
    pub(super) job: Job,
    pub(super) data: Rows,
    pub(super) order: Order,
    /// The records that a thread holds.
    pub(super) items: u32,
    /// The runs in a group.
    pub(super) ways: u32,
    /// The runs that a thread searches at once.
    pub(super) searches: u32,
    /// The last of every so many records is a sample.
    pub(super) spacing: u32,
    /// The samples between one cut and the next.
    pub(super) tile_samples: u32,
}

#[kernel]
impl Sort {
    pub(super) fn copy(self) -> Rows {
        self.data.copy_at(self.job.copy, self.job.len)
    }

    /// Where the pass with this number writes.
    fn output_of(self, number: u32) -> Rows {
        if number & 1 == 1 { self.data } else { self.copy() }
    }

    /// The runs that a merging pass reads.
    pub(super) fn input(self) -> Rows {
        self.output_of(self.job.step.number - 1)
    }

    pub(super) fn output(self) -> Rows {
        self.output_of(self.job.step.number)
    }

    pub(super) fn sample_count(self) -> u32 {
        (self.job.len / self.spacing as u64) as u32
    }

    /// The samples of the latest runs, side by side so that they stay in the cache.
    pub(super) fn samples(self) -> Rows {
        self.data.copy_at(self.job.samples, self.sample_count() as u64)
    }

    /// Where a run starts, by its number among all the runs of the input. Those past the end are empty.
    pub(super) fn run_start(self, run: u32) -> u64 {
        (run as u64 * self.job.step.run_samples as u64 * self.spacing as u64).min(self.job.len)
    }

    pub(super) fn group_end(self, group: u32) -> u64 {
        self.run_start((group + 1) * self.ways)
    }

    /// The earliest that a group's tile can start in the output. It can be up to `slack` later.
    pub(super) fn tile_start(self, group: u32, tile: u32) -> u64 {
        self.run_start(group * self.ways) + tile as u64 * (self.tile_samples * self.spacing) as u64
    }

    pub(super) fn slack(self) -> u32 {
        (self.ways - 1) * (self.spacing - 1)
    }

    /// Has the cache fetch `count` of `rows`, as far ahead of `first` as the pass wants.
    pub(super) fn fetch_ahead(self, rows: Rows, first: u64, count: u32) {
        let ahead = first + self.job.step.lead;
        if ahead > first && ahead + count as u64 <= self.job.len {
            rows.skip(ahead).table.prefetch(count);
        }
    }

    pub(super) fn clear_board(self) {
        for_each_index(self.job.board_words, |index| global::<u64>(self.job.board).add(index).write(0));
    }

    /// The place on the board for where a tile starts in one run of its group.
    pub(super) fn cut(self, tile: u32, way: u32) -> Pointer<u64> {
        global::<u64>(self.job.board).add(1 + tile as u64 * self.ways as u64 + way as u64)
    }

    /// Added to each cut, so that it outranks what earlier passes left, and is not mistaken for that.
    pub(super) fn cut_tag(self) -> u64 {
        (self.job.step.number as u64) << 56
    }

    /// The number of the pass that has failed, or 0.
    pub(super) fn failure(self) -> Pointer<u64> {
        global::<u64>(self.job.board).relaxed()
    }

    pub(super) fn fail(self) {
        self.failure().write(self.job.step.number as u64);
    }

    /// Whether an earlier pass has failed, on which all threads agree.
    pub(super) fn is_abandoned(self) -> bool {
        let failed = self.failure().read();
        (failed != 0) & (failed < self.job.step.number as u64)
    }
}

/// Shares `0..count` among all the threads of the launch.
#[kernel]
pub(super) fn for_each_index(count: u64, body: impl Fn(u64)) {
    let mut index = block() as u64 * threads() as u64 + thread() as u64;
    while index < count {
        body(index);
        index += blocks() as u64 * threads() as u64;
    }
}
