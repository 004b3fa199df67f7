//! Cuts each group of runs into tiles.
//!
//! Each sample is ranked among those of its group. Every `tile_samples`th in that order is then ranked
//! among all the records, which is a cut. Fewer than `spacing` records of each other run lie between the
//! two ranks, and that bounds the size of a tile.

use impel_ir::{Ordering, Scope, Update};
use impel_macros::{intrinsic, kernel};

use super::job::Sort;
use super::record::Rows;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::Record;
use crate::gpu::warp::lane;

/// `sort.searches` runs are searched by each of a team of neighbouring lanes.
#[kernel]
pub(super) fn find_cuts(sort: Sort) {
    let Sort { ways, searches, spacing, tile_samples, .. } = sort;
    let (team, run_samples, is_abandoned) = (ways / searches, sort.job.step.run_samples, sort.is_abandoned());
    // Spare teams repeat the last sample.
    let own = (block() * (threads() / team) + thread() / team).min(sort.sample_count() - 1);
    let (sample, own_run) = (sort.samples().get(own), own / run_samples);
    let group = own_run / ways;
    let run = |k: u32| group * ways + thread() % team * searches + k;
    let first_sample = |run: u32| (run as u64 * run_samples as u64).min(sort.sample_count() as u64) as u32;

    let windows = registers(searches, |k| Window {
        rows: sort.samples(),
        start: select(run(k) == own_run, own + 1, first_sample(run(k))),
        end: select(run(k) == own_run, own + 1, first_sample(run(k) + 1)),
        wins_ties: run(k) < own_run,
    });
    let passed = search(sort, sample, windows, run_samples);
    let mut rank = 0;
    for k in unrolled(searches) {
        rank += passed[k] - first_sample(run(k));
    }
    for step in unrolled(team.ilog2()) {
        rank += from_lane(rank, lane() ^ (1 << step));
    }
    let tile = rank / tile_samples;
    let is_cut = rank.is_multiple_of(tile_samples) && sort.tile_start(group, tile) < sort.group_end(group);
    if !is_cut || is_abandoned {
        return;
    }

    // Each window counts from the last sample that was passed, so that even an empty one follows a record.
    let origin = |k: u32| (passed[k] as u64 * spacing as u64).max(1) - 1;
    let windows = registers(searches, |k| {
        let start = (passed[k] > 0) as u32;
        let end = (sort.run_start(run(k) + 1) - origin(k)).min((start + spacing - 1) as u64) as u32;
        let end = select(run(k) == own_run, start, end);
        Window { rows: sort.input().skip(origin(k)), start, end, ..windows[k] }
    });
    let reached = search(sort, sample, windows, spacing - 1);
    for k in unrolled(searches) {
        let position = (origin(k) + reached[k] as u64).max(sort.run_start(run(k)));
        // An inconsistent comparator can give two samples one rank. The maximum does not depend on their timing.
        raise(sort.cut(group * sort.job.step.group_tiles + tile, run(k) % ways), sort.cut_tag() + position);
    }
}

/// An atomic `fetch_max`.
#[intrinsic]
fn raise(word: Pointer<u64>, value: u64) -> u64 {
    word.field(0).atomic(Update::Max, value, Ordering::Relaxed, Scope::Device)
}

/// Sorted records to search. `end` is not 0, and the record before it is real even if the window is empty.
#[derive(Clone, Copy)]
struct Window {
    rows: Rows,
    start: u32,
    end: u32,
    /// Whether its records go before an equal one.
    wins_ties: bool,
}

/// Where `record` belongs in each window, of `longest` records at most.
#[kernel]
fn search(sort: Sort, record: Record, windows: Registers<Window>, longest: u32) -> Registers<u32> {
    let probe = |window: Window, passed: u32, stride: u32| {
        let reach = (passed + stride).min(window.end);
        (reach, window.rows.get(reach - 1))
    };
    let mut stride = 1u32 << longest.ilog2();
    let mut passed = registers(windows.count(), |k| windows[k].start);
    // Each round loads for the next. Within one, the vendor's compiler would wait for each load in turn.
    let mut probes = registers(windows.count(), |k| probe(windows[k], passed[k], stride));
    repeat_while(|| {
        stride /= 2;
        for k in unrolled(windows.count()) {
            let ((reach, found), wins_ties) = (probes[k], windows[k].wins_ties);
            let (a, b) = (select(wins_ties, record, found), select(wins_ties, found, record));
            passed[k] = select(sort.order.is_less(a, b) != wins_ties, reach, passed[k]);
            probes[k] = probe(windows[k], passed[k], stride.max(1));
        }
        stride > 0
    });
    passed
}
