//! The comparison sort: a merge sort that joins up to 16 runs in each pass over memory.
//!
//! First each block sorts a tile into a [run](runs). Then passes go to and fro between the data and one copy,
//! and each merges groups of runs in two launches:
//!
//! 1. [`cuts`] ranks evenly spaced samples of the runs, and cuts each group at some of them into tiles that fit
//!    a block, whatever the records are.
//! 2. [`pass`] gathers a tile's piece of each run in shared memory, and merges them there in pairs, with the
//!    [step](block) that also made the first runs.
//!
//! Segments that fit a block are sorted there, a [window](super::windows) at a time.
//!
//! If only the device knows the length, the passes are those for the most that it can be. One that finds a single
//! run copies it.
//!
//! # Inconsistent comparators
//!
//! Their cuts may cross, which would lose some records and repeat others. So every cut is checked against its
//! neighbour. A pass that finds a bad one marks itself as failed, later passes do nothing, and the sort ends
//! with that pass's input, which is intact.

mod block;
mod cuts;
mod job;
mod order;
mod pass;
mod record;
mod role;
mod runs;
mod tuning;

use std::sync::Arc;

use impel_ir::trace::Value;

use self::job::{Job, Step};
pub(crate) use self::order::By;
use self::role::{Role, merging_tiles};
pub(crate) use self::tuning::can_merge;
use self::tuning::{Crew, Tuning};
use super::launch;
use super::table::{copy_bytes, record_bytes, table_bytes};
use super::windows::Windows;
use crate::device::{Gpu, LoadedKernel};
use crate::plan::Plan;
use crate::segments::Cuts;
use crate::{Error, Result};

const WINDOWS_PER_MULTIPROCESSOR: usize = 4;

/// A launch that is ready but for its scratch.
struct Launch {
    kernel: Arc<LoadedKernel>,
    blocks: u64,
    step: Step,
}

/// Sorts the plan's outputs in place, stably. If they are numbered, the first column is a key that comes before `by`,
/// which sees only the rest.
pub(crate) fn comparison_sort(gpu: Gpu<'_>, plan: &Plan<'_>, by: By, is_numbered: bool) -> Result<()> {
    let sorter = Sorter { gpu, plan, by, is_numbered, tuning: Tuning::of(gpu.target(), plan) };
    let (launches, board_words) = sorter.schedule()?;
    let is_too_wide = |launch: &Launch| launch.blocks > gpu.max_blocks(launch.kernel.threads).into();
    // Samples are numbered in 32 bits, with room for a search's stride.
    if launches.iter().any(is_too_wide) || plan.len / sorter.tuning.spacing as usize >= 1 << 31 {
        return Err(Error::Unsupported(format!("a sort of {} items", plan.len)));
    }
    gpu.submit(&plan.uses(), |batch| {
        let mut job = Job { len: plan.len as u64, board_words, ..Job::default() };
        if board_words > 0 {
            let (copy, board) = (copy_bytes(plan), 8 * board_words as usize);
            let samples = table_bytes(plan, plan.len / sorter.tuning.spacing as usize);
            job.copy = batch.scratch(copy + samples + board)?;
            job.samples = job.copy + copy as u64;
            job.board = job.samples + samples as u64;
        }
        launches.iter().try_for_each(|&Launch { ref kernel, blocks, step }| {
            // SAFETY: the scratch is as `Job` describes it, and the schedule gave each step its kernel and blocks.
            unsafe { launch::launch(batch, kernel, plan, blocks as u32, &Job { step, ..job }) }
        })
    })
}

/// Sorts each segment of the plan's outputs, which has the uses of the cuts. `None` if one is too long for a block.
pub(crate) fn sort_short_segments(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    by: By,
    cuts: Cuts<'_>,
) -> Option<Result<()>> {
    let tuning = Tuning::for_segments(gpu.target(), plan, cuts.longest(plan.len));
    let resident = WINDOWS_PER_MULTIPROCESSOR * gpu.target().multiprocessors as usize;
    let windows = Windows::new(cuts, plan.len, tuning.sort.blocks(), resident);
    let job = Job { len: plan.len as u64, step: Step::ONLY, windows, ..Job::default() };
    (windows.most_listed() == 0).then(|| {
        let kernel =
            Sorter { gpu, plan, by, is_numbered: false, tuning }.kernel(Role::SortWindows, tuning.sort, 1)?;
        // SAFETY: each window's segments fit a block, which needs no scratch.
        gpu.submit(&plan.uses(), |batch| unsafe {
            launch::launch(batch, &kernel, plan, windows.blocks(), &job)
        })
    })
}

struct Sorter<'a, 'p> {
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    by: By,
    is_numbered: bool,
    tuning: Tuning,
}

impl Sorter<'_, '_> {
    /// The launches of the whole sort, and the words of the board that they need.
    fn schedule(&self) -> Result<(Vec<Launch>, u64)> {
        let (Tuning { sort, merge, spacing, searches, most_levels, lead_bytes }, len) =
            (self.tuning, self.plan.len as u64);
        let lead = u64::from(lead_bytes) / record_bytes(self.plan) as u64;
        let mut run = u64::from(sort.capacity());
        let mut levels_left = len.div_ceil(run).next_power_of_two().ilog2();
        let passes = levels_left.div_ceil(most_levels);

        let mut step = Step { number: 1 - passes % 2, is_last: passes == 0, lead, ..Step::default() };
        let kernel = self.kernel(Role::SortTiles, sort, 1)?;
        let mut launches = vec![Launch { kernel, blocks: len.div_ceil(run), step }];
        let mut board_words = 0;
        for passes_left in (1..=passes).rev() {
            // Cuts cost least while runs are short, so the wider passes come first.
            let levels = levels_left.div_ceil(passes_left);
            let (ways, group) = (1 << levels, run << levels);
            let tile = u64::from(self.tuning.tile_samples(ways) * spacing);
            let tiles = merging_tiles(len, group, tile);
            step = Step {
                number: step.number + 1,
                is_last: passes_left == 1,
                run_samples: (run / u64::from(spacing)) as u32,
                group_tiles: group.div_ceil(tile) as u32,
                // Blocks move along all the runs of a long group at once.
                lead: if group <= lead { lead / group * group } else { lead >> levels },
            };
            let kernel = self.kernel(Role::FindCuts, Crew::LIGHT, ways)?;
            let threads = len / u64::from(spacing) * u64::from(ways.div_ceil(searches));
            launches.push(Launch { kernel, blocks: threads.div_ceil(Crew::LIGHT.threads.into()), step });
            let kernel = self.kernel(Role::MergeTiles, merge, ways)?;
            launches.push(Launch { kernel, blocks: tiles, step });
            board_words = board_words.max(1 + tiles * u64::from(ways));
            (run, levels_left) = (group, levels_left - levels);
        }
        // Keys are never inconsistent.
        if passes > 0 && matches!(self.by, By::Comparator(_)) {
            let kernel = self.kernel(Role::Restore, Crew::LIGHT, 1)?;
            launches.push(Launch { kernel, blocks: self.gpu.target().multiprocessors.into(), step });
        }
        Ok((launches, board_words))
    }

    /// The kernel for a sort that merges `ways` runs at once.
    fn kernel(&self, role: Role, crew: Crew, ways: u32) -> Result<Arc<LoadedKernel>> {
        let (&Self { gpu, plan, by, is_numbered, tuning }, name) = (self, role.name());
        let key = (name, (by, is_numbered, tuning, ways));
        launch::kernel::<Job>(gpu, plan, key, crew.blocks(), |pipeline, job| {
            let sort = Value::record(&[
                ("job", pipeline.with_limit(job)),
                ("data", record::rows(plan, pipeline.table()?)),
                ("order", order::order(plan, &pipeline, by, is_numbered)),
                ("items", Value::constant(crew.items)),
                ("ways", Value::constant(ways)),
                ("searches", Value::constant(tuning.searches.min(ways))),
                ("spacing", Value::constant(tuning.spacing)),
                ("tile_samples", Value::constant(tuning.tile_samples(ways))),
            ]);
            match pipeline.limit {
                Some(_) => role.trace_in_needed_blocks(sort),
                None => role.trace(sort),
            }
        })
    }
}
