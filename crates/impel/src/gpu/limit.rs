//! Passes whose length only the device knows.
//!
//! They are launched for the most that it can be. Each block loads it, and those that are not needed leave at once. The
//! rest are traced as if they were the whole launch, so that no stage need know.

use impel_ir::trace::{self, Flow, Value};
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::pass::Inputs;
use super::pipeline::Pipeline;
use super::tile::Tiling;
use super::trace_call;
use crate::Element;
use crate::operator::Reader;
use crate::plan::{Plan, extra_positions};

/// Where a pass finds the length of its source.
#[derive(Clone, Copy, Element)]
pub(crate) struct Limit {
    /// The address of a number of items, which may be anything.
    pub(crate) address: u64,
    pub(crate) most: u64,
    /// The positions that each item has.
    pub(crate) each: u64,
}

/// The plan's positions, if it has a limit. `arguments` points to its first.
pub(super) fn positions(plan: &Plan<'_>, arguments: Value) -> Option<Value> {
    let limit = Reader::new(arguments, plan.limit?.offset).next(Limit::layout());
    trace_call!(load(limit, Value::constant(extra_positions(&plan.nodes))))
}

#[kernel]
fn load(limit: Limit, extra: u32) -> u64 {
    let len = global::<u64>(limit.address).read().min(limit.most) * limit.each;
    if len == 0 { 0 } else { len + extra as u64 }
}

impl Pipeline {
    /// `parameters`, with the limit for their `len` if there is one.
    pub(super) fn with_limit(&self, parameters: Value) -> Value {
        self.limit.map_or(parameters, |len| Value::record(&[("len", len)]).completed_by(parameters))
    }
}

impl Inputs {
    /// Traces `body` for the blocks that have a tile, and `if_empty` for one thread if none has. Each takes one tile,
    /// or else a `u32` of them.
    pub(super) fn in_needed_blocks(
        &self,
        tiles_each: Option<Value>,
        body: &dyn Fn() -> Flow,
        if_empty: &dyn Fn() -> Flow,
    ) -> Flow {
        let Some(len) = self.pipeline.limit else { return body() };
        let tiles_each = tiles_each.unwrap_or(Value::constant(1u32));
        trace::when(trace_call!(stands_for_nothing(len))?, if_empty)?;
        trace_in_first_blocks(trace_call!(needed_blocks(len, self.tiling, tiles_each))?, body)
    }
}

#[kernel]
fn needed_blocks(len: u64, tiling: Tiling, tiles_each: u32) -> u64 {
    tiling.tiles_in(len).div_ceil(tiles_each as u64)
}

#[kernel]
fn stands_for_nothing(len: u64) -> bool {
    (len == 0) & (block() == 0) & (thread() == 0)
}

/// Has at most the `needed` first blocks run `body`, as if there were no others.
#[intrinsic]
pub(super) fn in_first_blocks(needed: u64, body: impl Fn()) {
    trace_in_first_blocks(needed, &|| body.call(&[]))?
}

/// The same from ordinary code.
pub(super) fn trace_in_first_blocks(needed: Value, body: &dyn Fn() -> Flow) -> Flow {
    let count = trace_call!(at_most_all(needed))?;
    trace::when(trace_call!(block())?.lt(count), &|| trace::with_blocks(count, body))
}

#[kernel]
fn at_most_all(needed: u64) -> u32 {
    needed.min(blocks() as u64) as u32
}
