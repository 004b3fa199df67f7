//! Answers the grouped needles, a bucket at a time.

use impel_macros::kernel;

use super::Groups;
use super::lookup::Lookup;
use super::tree::Tree;
use super::tuning::Crew;
use crate::Element;
use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;

/// A block's work: one bucket's runs in some tiles.
#[derive(Clone, Copy, Element)]
pub(super) struct Task {
    bucket: u32,
    first_tile: u32,
    end_tile: u32,
}

/// Gives each bucket tasks in proportion to its needles. Each thread has `each` buckets.
///
/// Neighbouring buckets share cache lines in every tile, so their tasks are neighbours too.
#[kernel]
pub(super) fn list_tasks(lookup: Lookup, groups: Groups, each: u32) {
    let (totals, own) = (global::<u32>(groups.totals), thread() * each);
    let mut sum = 0;
    let counts = registers(each, |k| {
        let total = if own < lookup.buckets() { totals.relaxed().add(own + k).read() } else { 0 };
        let count = total.div_ceil(groups.task_needles).min(groups.tiles);
        sum += count;
        count
    });
    let (mut next, all) = block_sum(sum);
    for k in unrolled(each) {
        let edge = |part: u32| (groups.tiles as u64 * part as u64 / counts[k] as u64) as u32;
        for part in 0..counts[k] {
            let task = Task { bucket: own + k, first_tile: edge(part), end_tile: edge(part + 1) };
            global::<Task>(groups.tasks).add(next + part).write(task);
        }
        next += counts[k];
    }
    if thread() == 0 {
        totals.add(lookup.buckets() + 1).write(all);
    }
}

/// The runs of a batch of tiles are numbered through, so that every thread has equally many needles however long each
/// run is.
#[kernel]
pub(super) fn answer_bucket(lookup: Lookup, groups: Groups) {
    if !lookup.is_grouped() || block() >= global::<u32>(groups.totals).add(lookup.buckets() + 1).read() {
        return;
    }
    let Crew { rows, runs, tile_len, .. } = lookup.crew;
    let Task { bucket, mut first_tile, end_tile } = global::<Task>(groups.tasks).add(block()).read();
    let index = lookup.index(bucket as u64 * lookup.job.sampling.stride, groups.within);
    // For each run: the number of its first needle, and how far each of its needles lies from its number.
    let (firsts, distances) = (shared(0u32, threads() * runs), shared(0u32, threads() * runs));

    while first_tile < end_tile {
        let tiles = (end_tile - first_tile).min(threads() * runs);
        let tree = Tree { nodes: firsts, depth: (tiles.max(2) - 1).ilog2() + 1 };
        let own = |k: u32| thread() * runs + k;
        let found = registers(runs, |k| {
            if own(k) < tiles { groups.runs(lookup, first_tile + own(k)).add(bucket).read() } else { 0 }
        });
        let mut sum = 0;
        for k in unrolled(runs) {
            sum += found[k] >> 16;
        }
        let (mut number, count) = block_sum(sum);
        for k in unrolled(runs) {
            if own(k) > 0 && own(k) < 1 << tree.depth {
                tree.set(own(k), number);
            }
            distances
                .add(own(k))
                .write(((first_tile + own(k)) * tile_len + (found[k] & 0xffff)).wrapping_sub(number));
            number += found[k] >> 16;
        }
        barrier();

        let mut next = thread();
        while next < count {
            // Past the end a thread repeats its own needle, since any other may have become an answer.
            let is_real = |row: u32| row * threads() < count - next;
            let numbers = registers(rows, |row| select(is_real(row), next + row * threads(), next));
            let owners = tree.descend(rows, |row, first| first <= numbers[row]);
            let places = registers(rows, |row| numbers[row].wrapping_add(distances.add(owners[row]).read()));
            let answers =
                index.answers(registers(rows, |row| groups.needles(lookup).add(places[row]).load(true)));
            for row in unrolled(rows) {
                let (start, end) = answers[row];
                let answer = registers(1 + lookup.is_range as u32, |k| select(k == 0, start, end) as u32);
                if is_real(row) {
                    groups.answers(lookup).add(places[row]).store(answer, true);
                }
            }
            next = next.saturating_add(rows * threads());
        }
        barrier();
        first_tile += tiles;
    }
}
