//! The code that stores items in a plan's outputs.

use impel_ir::Access;
use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::column::Column;
use super::intrinsics::*;
use super::maybe::{Items, Maybe};
use super::pipeline::Pipeline;
use super::tile::Tile;
use super::trace_call;
use crate::plan::Output;

impl Pipeline {
    /// The outputs as a [`Table`](super::table::Table).
    pub(super) fn table(&self) -> Flow {
        let edge = |output: &Output| Some(self.column(output.column, Access::Plain)?.field("edge"));
        let columns = self.outputs.iter().map(edge).collect::<Option<Vec<_>>>()?;
        Some(Value::record(&[("columns", Value::tuple(&columns))]))
    }

    /// The same with only the outputs before `mid`, and with only the rest.
    pub(super) fn split_outputs(&self, mid: usize) -> [Self; 2] {
        [&self.outputs[..mid], &self.outputs[mid..]].map(|part| self.with_outputs(part))
    }

    /// `fn(Tile, Items)`, which stores each item at its own position in the outputs.
    pub(super) fn store_tile(&self) -> Value {
        self.for_each_output(|column, part, arguments| {
            trace_call!(store_part(column, arguments[0], arguments[1], part))
        })
    }

    /// `fn(u64, Item)`, which stores the item at that position in the outputs.
    pub(super) fn store_item(&self) -> Value {
        self.for_each_output(|column, part, arguments| {
            trace_call!(store_one(column, arguments[0], part.call(&arguments[1..])?))
        })
    }

    fn for_each_output(&self, store: fn(Value, Value, &[Value]) -> Flow) -> Value {
        let this = self.clone();
        Value::closure(move |arguments| {
            this.outputs.iter().try_fold(Value::unit(), |_, &Output { column, part }| {
                let part = Value::closure(move |item| Some(part.fields().fold(item[0], Value::field)));
                store(this.column(column, this.output_access)?, part, arguments)
            })
        })
    }
}

#[kernel]
fn store_part(column: Column, tile: Tile, items: Items, part: fn(Item) -> Item) {
    column.store(tile, registers(tile.count(), |k| part(items[k].value)));
}

#[kernel]
pub(super) fn store_one(column: Column, position: u64, item: Item) {
    column.edge.add(position).store(item, column.is_aligned);
}

#[kernel]
pub(super) fn store_mapped(store: fn(u64, Item), op: fn(Item) -> Maybe<Item>, position: u64, item: Item) {
    let mapped = op(item);
    if mapped.is_present {
        store(position, mapped.value);
    }
}
