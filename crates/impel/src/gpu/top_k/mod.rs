//! Selects the first `k` items of each row by a key, where `k` is small enough for one block to sort.
//!
//! The items are dealt at random to at least `2 * k` slots, each of which keeps its best. The `k`th best slot is then a
//! bound that all the winners meet, and about `1.4 * k` items at most in all. These are gathered and sorted.
//!
//! Only comparisons are used, and positions settle ties, so the keys' distribution makes no difference. Chance decides
//! the time alone, never the result.

mod network;
mod row;
mod shape;
mod team;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;
pub(crate) use shape::{MAX_SLOTS as MAX_TOP_K_SLOTS, Shape as TopKShape};

use self::row::select_alone;
use self::shape::RESIDENT_THREADS;
pub(super) use self::shape::is_light;
use self::team::{GROUP, Teams, find_bounds, select_together};
use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::maybe::{Items, Maybe, and_then, maybe};
use super::pipeline::Pipeline;
use super::tile::{Tile, tile_of_one};
use super::trace_call;
use crate::device::{Access, Gpu, LoadedKernel};
use crate::iter::Quota;
use crate::key::KeyType;
use crate::plan::{Operator, Plan};
use crate::segments::Cuts;
use crate::{DeviceVec, Element, Result};

/// Blocks that take rows alone take several in turn, once there are so many threads for each multiprocessor.
const SOLO_THREADS: usize = 1 << 14;

/// The order of a selection, and what it stores.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Ranking {
    pub(crate) ty: KeyType,
    pub(crate) key: Operator,
    /// Makes an item of the outputs from an item and its position.
    pub(crate) finish: Operator,
}

#[derive(Clone, Copy, Element)]
struct Parameters {
    len: u64,
    rows: u64,
    /// The length of a row, if they are even.
    each: u64,
    /// Otherwise the addresses of their offsets, and of their ends in the result.
    offsets: u64,
    ends: u64,
    /// The address of a count of the items stored, or 0.
    stored: u64,
    k: u32,
    seed: u32,
    teams: Teams,
}

/// Stores in the plan's outputs what the quota keeps, and adds its length to `stored`. The shape is for these.
pub(crate) fn top_k<'a>(
    gpu: Gpu<'_>,
    mut plan: Plan<'a>,
    quota: &'a Quota<'_>,
    (shape, ranking): (TopKShape, Ranking),
    stored: Option<&DeviceVec<u32>>,
) -> Result<()> {
    // No input can be made to defeat a deal that differs from one process to the next.
    static SEED: LazyLock<u32> = LazyLock::new(|| RandomState::new().hash_one(()) as u32);

    let mut parameters = Parameters {
        len: plan.len as u64,
        rows: shape.rows as u64,
        each: quota.cuts.longest(plan.len) as u64,
        offsets: 0,
        ends: 0,
        stored: stored.map_or(0, |stored| stored.as_slice().address()),
        k: quota.k as u32,
        seed: *SEED,
        teams: Teams::default(),
    };
    if let (Cuts::At(segments), Some(ends)) = (quota.cuts, &quota.ends) {
        (parameters.offsets, parameters.ends) = (segments.offsets().address(), ends.as_slice().address());
        quota.cuts.uses().chain([ends.as_slice().usage(Access::Read)]).for_each(|usage| plan.touch(usage));
    }
    stored.inspect(|stored| plan.hold(stored.as_slice().lease(Access::Update)));
    let (plan, is_even) = (&plan, quota.ends.is_none());
    let find = |name, body| kernel(gpu, plan, name, (shape, ranking, is_even), body);

    let Some(members) = shape.team else {
        let kernel = find("top_k", |selector, all| trace_call!(select_alone(selector, all.field("rows"))))?;
        let most = gpu.target().multiprocessors as usize * SOLO_THREADS / shape.layout.threads as usize;
        // SAFETY: the rows are the plan's, and the outputs have room for the quota.
        return gpu.submit(&plan.uses(), |batch| unsafe {
            launch::launch(batch, &kernel, plan, shape.rows.min(most) as u32, &parameters)
        });
    };
    let kernels = [
        find("top_k_bounds", |selector, all| trace_call!(find_bounds(selector, all.field("teams"))))?,
        find("top_k_sift", |selector, all| trace_call!(select_together(selector, all.field("teams"))))?,
    ];
    let levels =
        std::iter::successors(Some(members), |&count| (count > GROUP).then(|| count.div_ceil(GROUP)));
    let (steps, stations) = (shape.tiles.div_ceil(members), levels.sum::<u32>());
    let (TopKShape { rows, entry_bytes, layout, .. }, warp_width) = (shape, gpu.target().warp_width);
    let slots = rows * (stations * layout.threads * layout.slots_each) as usize * entry_bytes;
    let notes = rows * (members * steps * (layout.threads / warp_width)) as usize * entry_bytes / 2;
    gpu.submit(&plan.uses(), |batch| {
        let scratch = batch.scratch(slots + rows * entry_bytes + notes + rows * size_of::<u32>())?;
        let (bounds, notes_at) = (scratch + slots as u64, scratch + (slots + rows * entry_bytes) as u64);
        let (counts, arrivals) =
            (notes_at + notes as u64, batch.zeroed(rows * stations as usize * size_of::<u32>())?);
        parameters.teams =
            Teams { members, steps, stations, notes: notes_at, slots: scratch, bounds, counts, arrivals };
        // SAFETY: as above, and the scratch has room for each row's team.
        kernels.iter().try_for_each(|kernel| unsafe {
            launch::launch(batch, kernel, plan, rows as u32 * members, &parameters)
        })
    })
}

/// The kernel that `body` traces, given a [`Selector`](row::Selector) and the [`Parameters`].
fn kernel(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    name: &'static str,
    (TopKShape { layout, .. }, ranking, is_even): (TopKShape, Ranking, bool),
    body: fn(Value, Value) -> Flow,
) -> Result<Arc<LoadedKernel>> {
    let threads = layout.threads;
    let blocks = Blocks { threads, resident: (RESIDENT_THREADS / threads).min(16), items: threads };
    launch::kernel::<Parameters>(gpu, plan, (name, (layout, ranking, is_even)), blocks, |pipeline, all| {
        let locate = Value::closure(move |row| trace_call!(locate(all, Value::constant(is_even), row[0])));
        let selector = Value::record(&[
            ("layout", Value::constant(layout)),
            ("k", all.field("k")),
            ("seed", all.field("seed")),
            ("last_key", Value::from_bits(ranking.ty.scalar(), 0).greatest()),
            ("key_at", ranking.key_at(&pipeline)),
            ("emit", ranking.emit(&pipeline, all.field("stored"))),
            ("locate", locate),
        ]);
        body(selector, all)
    })
}

impl Ranking {
    fn key_at(self, pipeline: &Pipeline) -> Value {
        let (produce, key) = (pipeline.produce(), pipeline.operator(self.key));
        Value::closure(move |position| {
            let key = trace_call!(key_at(produce, key, position[0]))?;
            Some(maybe(self.ty.joined(key.field("value")), key.field("is_present")))
        })
    }

    fn emit(self, pipeline: &Pipeline, stored: Value) -> Value {
        let (produce, finish, store) =
            (pipeline.produce(), pipeline.operator(self.finish), pipeline.store_item());
        Value::closure(move |at| trace_call!(emit(produce, finish, store, stored, Value::tuple(at))))
    }
}

#[kernel]
fn key_at(produce: fn(Tile) -> Items, key: fn(Item) -> Maybe<Item>, position: u64) -> Maybe<Item> {
    and_then(produce(tile_of_one(position))[0], key)
}

#[kernel]
fn emit(
    produce: fn(Tile) -> Items,
    finish: fn((Item, u64)) -> Maybe<Item>,
    store: fn(u64, Item),
    stored: u64,
    (index, position): (u64, u64),
) {
    store(index, finish((produce(tile_of_one(position))[0].value, position)).value);
    if stored != 0 {
        global::<u32>(stored).fetch_add(1);
    }
}

#[kernel]
fn locate(all: Parameters, is_even: bool, row: u64) -> (u64, u64, u64) {
    if is_even {
        return (row * all.each, (all.len - row * all.each).min(all.each), row * all.k as u64);
    }
    let (offsets, ends) = (global::<u64>(all.offsets).add(row), global::<u64>(all.ends).add(row));
    let (start, len) = (offsets.read(), offsets.add(1u32).read() - offsets.read());
    (start, len, ends.read() - len.min(all.k as u64))
}
