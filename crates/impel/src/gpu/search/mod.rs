//! Searches a sorted table for many needles.
//!
//! A block keeps evenly spaced keys of the table in a [tree] in shared memory, and only the last steps of a search
//! read the table itself. That is all that the [direct](lookup) search does.
//!
//! In a large table those last steps miss the cache. So scattered needles go to their part of the table instead:
//!
//! 1. [`group`] sorts each tile of needles by *bucket*, a slice of the table that fits a tree or nearly, and notes
//!    where each needle went. A tile's needles of one bucket are a *run*.
//! 2. In [`buckets`], a block holds one slice, and answers its run in each of many tiles.
//! 3. Each tile's answers are put back in the order of its needles.
//!
//! Needles that are close to their neighbours need none of that. A first kernel [judges](lookup::judge) a sample, and
//! the kernels of the other way end at once.

mod buckets;
mod group;
mod lookup;
mod tree;
mod tuning;

use std::sync::Arc;

use impel_ir::Scalar;
use impel_ir::trace::{Flow, Value};

use self::buckets::answer_bucket;
use self::group::{group_tiles, restore_tile};
use self::lookup::{judge, search_directly};
use self::tuning::{Crew, Grouping, MAX_SAMPLED_BYTES, Sizes};
use super::launch::{self, Blocks};
use super::pipeline::Pipeline;
use super::{TwoChains, merge_path, trace_call};
use crate::device::{Batch, Gpu, LoadedKernel};
use crate::memory::ALIGNMENT;
use crate::plan::{Plan, Type};
use crate::sorted::Wanted;
use crate::{Element, Result};

/// The first of the chains is the table, and the second the needles.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Search {
    pub(crate) inputs: TwoChains,
    pub(crate) key: Type,
    pub(crate) wanted: Wanted,
    /// The type of each number in an answer.
    pub(crate) index: Type,
}

/// Which keys a tree holds: the last of every `stride`, as many as fill `depth` levels.
#[derive(Clone, Copy, Default, Element)]
struct Sampling {
    depth: u32,
    stride: u64,
}

impl Sampling {
    /// Tells apart `len` positions, with a tree of at most this depth.
    fn of(len: u64, depth: u32) -> Self {
        let depth = depth.min(tuning::levels(len));
        Self { depth, stride: len.div_ceil(1 << depth) }
    }
}

#[derive(Clone, Copy, Default, Element)]
struct Job {
    table_len: u64,
    needle_count: u64,
    sampling: Sampling,
    /// The address of a word that is 1 if the needles are grouped, or 0 if there is no choice.
    verdict: u64,
}

/// What grouping adds to a [`Job`]. The addresses are of scratch.
#[derive(Clone, Copy, Default, Element)]
struct Groups {
    /// Of a bucket's slice.
    within: Sampling,
    tiles: u32,
    /// About how many needles a block answers.
    task_needles: u32,
    /// A `u32` for each bucket, which counts its needles. Then one that counts blocks, and one that counts tasks.
    totals: u64,
    tasks: u64,
    /// For each tile and bucket, the start of the run in the low half of a `u32`, and its length in the high.
    runs: u64,
    /// For each needle, a `u16` that says where in its tile it went.
    slots: u64,
    needles: u64,
    /// These replace the needles if they are as large.
    answers: u64,
}

/// Writes the answer for each of the plan's positions.
pub(crate) fn search(gpu: Gpu<'_>, plan: &Plan<'_>, search: Search) -> Result<()> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(()));
    }
    let (searcher, sizes) = (Searcher { gpu, plan, search }, Sizes::of(gpu.target(), search));
    let [table_len, needle_count] = search.inputs.lens.map(|len| len as u64);
    let (crew, blocks, sampling) = sizes.direct();
    let job = Job { table_len, needle_count, sampling, verdict: 0 };
    let direct = searcher.kernel::<()>("search", crew, |lookup, _| trace_call!(search_directly(lookup)))?;
    match sizes.grouping() {
        Some(grouping) => searcher.choose_on_device(grouping, (&direct, blocks), job),
        // SAFETY: the lengths are the chains', and the outputs are as long as the needles.
        None => gpu.submit(&plan.uses(), |batch| unsafe {
            launch::launch(batch, &direct, plan, blocks, &(job, ()))
        }),
    }
}

struct Searcher<'a, 'p> {
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    search: Search,
}

impl Searcher<'_, '_> {
    /// Launches both ways, after the kernel that picks one.
    fn choose_on_device(&self, grouping: Grouping, direct: (&LoadedKernel, u32), job: Job) -> Result<()> {
        let Grouping { tiles, tasks, .. } = grouping;
        let tile_len = tiles.threads * tiles.rows;
        let judge = self.kernel::<Groups>("search_judge", Crew::JUDGE, |lookup, groups| {
            trace_call!(judge(lookup, groups))
        })?;
        let group = self.kernel::<Groups>("search_group", tiles, |lookup, groups| {
            trace_call!(group_tiles(lookup, groups))
        })?;
        let answer = self.kernel::<Groups>("search_buckets", tasks, |lookup, groups| {
            trace_call!(answer_bucket(lookup, groups))
        })?;
        let restore = self.kernel::<Groups>("search_restore", tiles, |lookup, groups| {
            trace_call!(restore_tile(lookup, groups))
        })?;
        self.gpu.submit(&self.plan.uses(), |batch| {
            let (groups, verdict, most_tasks) =
                self.allocate(batch, grouping, job.needle_count.div_ceil(tile_len.into()))?;
            let by_bucket = Job { sampling: grouping.buckets, verdict, ..job };
            let groupers = groups.tiles.min(self.gpu.target().multiprocessors);
            // SAFETY: the lengths are the chains', the outputs are as long as the needles, and the scratch is as
            // `Groups` describes it, with room for the most tasks that there can be.
            unsafe {
                launch::launch(batch, &judge, self.plan, 1, &(by_bucket, groups))?;
                launch::launch(batch, direct.0, self.plan, direct.1, &(Job { verdict, ..job }, ()))?;
                launch::launch(batch, &group, self.plan, groupers, &(by_bucket, groups))?;
                launch::launch(batch, &answer, self.plan, most_tasks, &(by_bucket, groups))?;
                launch::launch(batch, &restore, self.plan, groups.tiles, &(by_bucket, groups))
            }
        })
    }

    /// The scratch, the address of the verdict, and the most tasks that there can be.
    fn allocate(
        &self,
        batch: &mut Batch<'_, '_>,
        grouping: Grouping,
        tiles: u64,
    ) -> Result<(Groups, u64, u32)> {
        let Grouping { within, task_needles, .. } = grouping;
        let (tiles, buckets) = (tiles as usize, 1usize << grouping.buckets.depth);
        let padded = tiles * (grouping.tiles.threads * grouping.tiles.rows) as usize;
        let most_tasks = buckets + padded / task_needles as usize;
        let (key_bytes, answer_bytes) = (self.search.key.size, self.search.answer_bytes());
        let apart = if key_bytes == answer_bytes { 0 } else { answer_bytes };
        let parts = [
            4,
            4 * (buckets + 2),
            size_of::<buckets::Task>() * most_tasks,
            4 * tiles * buckets,
            2 * padded,
            key_bytes * padded,
            apart * padded,
        ];
        let parts = parts.map(|bytes| bytes.next_multiple_of(ALIGNMENT));
        let mut next = batch.scratch(parts.iter().sum())?;
        let [verdict, totals, tasks, runs, slots, needles, answers] = parts.map(|bytes| {
            next += bytes as u64;
            next - bytes as u64
        });
        let answers = if apart == 0 { needles } else { answers };
        let tiles = tiles as u32;
        let groups = Groups { within, tiles, task_needles, totals, tasks, runs, slots, needles, answers };
        Ok((groups, verdict, most_tasks as u32))
    }

    /// The kernel that `body` traces, given a [`Lookup`](lookup::Lookup) and a `P`.
    fn kernel<P: Element>(
        &self,
        name: &'static str,
        crew: Crew,
        body: fn(Value, Value) -> Flow,
    ) -> Result<Arc<LoadedKernel>> {
        let Self { gpu, plan, search } = *self;
        let can_rerun = !plan.has_effects();
        let blocks =
            Blocks { threads: crew.threads, resident: crew.resident, items: crew.threads * crew.rows };
        let key = (name, (search, crew, can_rerun));
        launch::kernel::<(Job, P)>(gpu, plan, key, blocks, |pipeline, parameters| {
            body(search.traced(&pipeline, parameters.field(0), crew, can_rerun), parameters.field(1))
        })
    }
}

impl Search {
    /// In scratch, each number of an answer has 32 bits.
    fn answer_bytes(self) -> usize {
        if self.wanted == Wanted::EqualRange { 8 } else { 4 }
    }

    /// The traced form of a [`Lookup`](lookup::Lookup).
    fn traced(self, pipeline: &Pipeline, job: Value, crew: Crew, can_rerun: bool) -> Value {
        // The start of a large key mostly decides a step.
        let inputs =
            if self.key.size > MAX_SAMPLED_BYTES { pipeline.clone().lazy() } else { pipeline.clone() };
        let ([table, needle], store) = (self.inputs.readers(&inputs), pipeline.store_item());
        let (index, is) = (Value::zero(&(self.index.layout)()).ty(), |wanted| self.wanted == wanted);
        let (is_range, compare) = (is(Wanted::EqualRange), pipeline.operator(self.inputs.comparison.compare));
        let store = Value::closure(move |arguments| {
            let number = |field: u32| match (arguments[1].field(field), index) {
                (number, Scalar::Bool) => number.ne(0),
                (number, _) => number.convert(index),
            };
            let answer = if is_range { Value::tuple(&[number(0), number(1)]) } else { number(0) };
            store.call(&[arguments[0], answer])
        });
        Value::record(&[
            ("job", job),
            ("crew", Value::constant(crew)),
            ("key", self.inputs.keys_of(pipeline, table)),
            ("needle", needle),
            ("store", store),
            ("order", merge_path::order(compare, Value::zero(&(self.key.layout)()))),
            ("is_upper", Value::constant(is(Wanted::UpperBound))),
            ("is_range", Value::constant(is_range)),
            ("is_membership", Value::constant(is(Wanted::Membership))),
            ("can_rerun", Value::constant(can_rerun)),
        ])
    }
}
