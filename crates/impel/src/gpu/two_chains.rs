//! A plan with two chains in it, which a kernel reads at positions of its own choosing and compares.

use std::hash::{Hash, Hasher};

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::Items;
use super::pipeline::Pipeline;
use super::tile::{Tile, tile_of_one};
use super::trace_call;
use crate::plan::Operator;

/// An order: `compare` gives an `Ordering` of two keys, which are the items unless there is a `key`.
#[derive(Clone, Copy, Hash)]
pub struct Comparison {
    pub(crate) key: Option<Operator>,
    pub(crate) compare: Operator,
}

#[derive(Clone, Copy)]
pub(crate) struct TwoChains {
    /// How many of the plan's nodes are the first chain's.
    pub(crate) split: usize,
    pub(crate) comparison: Comparison,
    pub(crate) lens: [usize; 2],
}

/// The lengths are no part of a kernel.
impl Hash for TwoChains {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.split, self.comparison).hash(state);
    }
}

impl TwoChains {
    /// For each chain, `fn(u64) -> Item`. An item that faults is zeros.
    pub(super) fn readers(&self, pipeline: &Pipeline) -> [Value; 2] {
        pipeline
            .split_at(self.split)
            .map(|chain| Value::closure(move |position| trace_call!(item_at(chain.produce(), position[0]))))
    }

    /// `fn(u64) -> Item`, for the key of what `item` gives.
    pub(super) fn keys_of(&self, pipeline: &Pipeline, item: Value) -> Value {
        let Some(key) = self.comparison.key.map(|key| pipeline.operator(key)) else { return item };
        Value::closure(move |arguments| Some(key.call(&[item.call(arguments)?])?.field("value")))
    }
}

#[kernel]
fn item_at(produce: fn(Tile) -> Items, position: u64) -> Item {
    produce(tile_of_one(position))[0].value
}
