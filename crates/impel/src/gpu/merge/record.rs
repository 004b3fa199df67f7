//! The sort's columns, read and written as records.

use impel_ir::trace::Value;
use impel_macros::kernel;

use crate::gpu::merge_path::{Order, Record, pack};
use crate::gpu::table::Table;
use crate::plan::Plan;

/// A table in global memory.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub(super) table: Table,
    /// Whether every column allows wide accesses.
    is_aligned: bool,
}

/// The traced form of the plan's [`Rows`].
pub(super) fn rows(plan: &Plan<'_>, table: Value) -> Value {
    let is_aligned = plan.outputs.iter().all(|output| output.column.is_aligned);
    Value::record(&[("table", table), ("is_aligned", Value::constant(is_aligned))])
}

#[kernel]
impl Rows {
    pub(super) fn copy_at(self, address: u64, len: u64) -> Self {
        Rows { table: self.table.copy_at(address, len), ..self }
    }

    pub(super) fn skip(self, count: u64) -> Self {
        Rows { table: self.table.skip(count), ..self }
    }

    pub(super) fn get(self, index: u32) -> Record {
        pack(self.table.add(index).load(self.is_aligned))
    }

    pub(super) fn set(self, index: u32, record: Record, order: Order) {
        self.table.add(index).store(order.item(record), self.is_aligned);
    }
}
