//! The sort's kernels, and how many blocks each needs for a length that only the device knows.

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::cuts::find_cuts;
use super::job::Sort;
use super::pass::{merge_tile, restore};
use super::runs::{sort_tile, sort_window};
use crate::gpu::intrinsics::*;
use crate::gpu::limit::trace_in_first_blocks;
use crate::gpu::trace_call;

#[derive(Clone, Copy)]
pub(super) enum Role {
    SortWindows,
    SortTiles,
    FindCuts,
    MergeTiles,
    Restore,
}

impl Role {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::SortWindows => "sort_windows",
            Self::SortTiles => "sort_tiles",
            Self::FindCuts => "find_cuts",
            Self::MergeTiles => "merge_tiles",
            Self::Restore => "restore",
        }
    }

    /// Traces the kernel, given a [`Sort`].
    pub(super) fn trace(self, sort: Value) -> Flow {
        match self {
            Self::SortWindows => trace_call!(sort_window(sort)),
            Self::SortTiles => trace_call!(sort_tile(sort)),
            Self::FindCuts => trace_call!(find_cuts(sort)),
            Self::MergeTiles => trace_call!(merge_tile(sort)),
            Self::Restore => trace_call!(restore(sort)),
        }
    }

    /// The same for a launch that may have too many blocks.
    pub(super) fn trace_in_needed_blocks(self, sort: Value) -> Flow {
        let needed = match self {
            Self::SortWindows => unreachable!("segments have no limit"),
            Self::SortTiles | Self::Restore => trace_call!(blocks_for_records(sort)),
            Self::FindCuts => trace_call!(blocks_for_samples(sort)),
            Self::MergeTiles => trace_call!(blocks_for_merges(sort)),
        }?;
        trace_in_first_blocks(needed, &|| self.trace(sort))
    }
}

/// The tiles of a pass that makes runs of `group` records. Kernels trace this, and the host runs it.
#[kernel]
pub(super) fn merging_tiles(len: u64, group: u64, tile: u64) -> u64 {
    len / group * group.div_ceil(tile) + (len % group).div_ceil(tile)
}

#[kernel]
fn blocks_for_records(sort: Sort) -> u64 {
    sort.job.len.div_ceil((threads() * sort.items) as u64)
}

#[kernel]
fn blocks_for_samples(sort: Sort) -> u64 {
    (sort.sample_count() as u64 * (sort.ways / sort.searches) as u64).div_ceil(threads() as u64)
}

#[kernel]
fn blocks_for_merges(sort: Sort) -> u64 {
    let group = sort.job.step.run_samples as u64 * (sort.spacing * sort.ways) as u64;
    merging_tiles(sort.job.len, group, (sort.tile_samples * sort.spacing) as u64)
}
