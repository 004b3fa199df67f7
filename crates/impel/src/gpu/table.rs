//! Columns whose items move together, as records.

use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use crate::plan::Plan;

/// Each column of a table in scratch starts on a cache line.
const COLUMN_ALIGNMENT: u64 = 256;

/// Columns in global or shared memory. A record is the item of the only column, or else a tuple.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub(super) columns: Registers<Pointer<Item>>,
}

/// The bytes of a record of the plan's outputs.
pub(super) fn record_bytes(plan: &Plan<'_>) -> usize {
    plan.outputs.iter().map(|output| output.column.ty.size).sum()
}

/// The scratch that a copy of the plan's outputs takes. See [`Table::copy_at`].
pub(super) fn copy_bytes(plan: &Plan<'_>) -> usize {
    table_bytes(plan, plan.len)
}

/// The same for a table of `len` such records.
pub(super) fn table_bytes(plan: &Plan<'_>, len: usize) -> usize {
    plan.outputs.iter().map(|output| column_bytes(output.column.ty.size, len)).sum()
}

/// The same for one of its columns.
pub(crate) fn column_bytes(item_bytes: usize, len: usize) -> usize {
    (item_bytes * len).next_multiple_of(COLUMN_ALIGNMENT as usize)
}

#[intrinsic]
fn join(fields: Registers<Item>) -> Item {
    if let [only] = fields.items()[..] { only } else { fields }
}

#[intrinsic]
fn split(record: Item, columns: u32) -> Registers<Item> {
    if columns.count() == 1 { impel_ir::trace::Value::tuple(&[record]) } else { record }
}

#[kernel]
impl Table {
    fn map(self, column: impl FnMut(u32) -> Pointer<Item>) -> Self {
        Table { columns: registers(self.columns.count(), column) }
    }

    /// A table like this one, of `len` records, in the scratch at `address`.
    pub(super) fn copy_at(self, mut address: u64, len: u64) -> Self {
        self.map(|k| {
            let column = self.columns[k].at_address(address);
            address += (len * column.item_bytes() as u64).next_multiple_of(COLUMN_ALIGNMENT);
            column
        })
    }

    /// A table like this one, of `len` records, in the block's shared memory.
    pub(super) fn shared(self, len: u32) -> Self {
        self.map(|k| self.columns[k].shared(len))
    }

    /// The records from `index` on.
    pub(super) fn skip(self, index: u64) -> Self {
        self.map(|k| self.columns[k].add(index))
    }

    /// As `skip`, for a table in shared memory or a short distance.
    pub(super) fn add(self, index: u32) -> Self {
        self.map(|k| self.columns[k].add(index))
    }

    pub(super) fn read(self) -> Item {
        self.load(false)
    }

    pub(super) fn write(self, record: Item) {
        self.store(record, false);
    }

    /// As `read`, in wide accesses if every column is aligned for them.
    pub(super) fn load(self, is_aligned: bool) -> Item {
        join(registers(self.columns.count(), |k| self.columns[k].load(is_aligned)))
    }

    /// The counterpart of `load`.
    pub(super) fn store(self, record: Item, is_aligned: bool) {
        let fields = split(record, self.columns.count());
        for k in unrolled(self.columns.count()) {
            self.columns[k].store(fields[k], is_aligned);
        }
    }

    /// Hints that `count` records will soon be read, by any block.
    pub(super) fn prefetch(self, count: u32) {
        for k in unrolled(self.columns.count()) {
            self.columns[k].prefetch(count);
        }
    }
}
