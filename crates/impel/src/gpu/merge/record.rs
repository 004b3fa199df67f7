//! Records as words, which move in one access whatever their fields, and their order.

use impel_ir::trace::{self, Value};
use impel_macros::{intrinsic, kernel};

use crate::gpu::intrinsics::*;
use crate::gpu::maybe::Maybe;
use crate::gpu::table::{Table, join, split};
use crate::plan::Plan;

/// The words of a record.
#[derive(Clone, Copy)]
pub(super) struct Record(());

#[intrinsic]
fn pack(item: Item) -> Record {
    item.words()
}

#[intrinsic]
fn unpack(record: Record, model: Item) -> Item {
    record.words_as(&model.layout())
}

/// `if condition { then } else { otherwise }`, never as a branch.
#[intrinsic]
pub(super) fn select<T>(condition: bool, then: T, otherwise: T) -> T {
    trace::select(condition, then, otherwise)
}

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
        let columns = self.table.add(index).columns;
        let field = |k| if self.is_aligned { columns[k].read_run(1)[0] } else { columns[k].read() };
        pack(join(registers(columns.count(), field)))
    }

    pub(super) fn set(self, index: u32, record: Record, order: Order) {
        let columns = self.table.add(index).columns;
        let fields = split(unpack(record, order.zeros), columns.count());
        for k in unrolled(columns.count()) {
            if self.is_aligned {
                columns[k].write_run(registers(1, |_| fields[k]));
            } else {
                columns[k].write(fields[k]);
            }
        }
    }
}

/// The user's comparator.
#[derive(Clone, Copy)]
pub(super) struct Order {
    compare: fn(Item, Item) -> Maybe<i8>,
    /// A record that is all zeros.
    zeros: Item,
}

/// The traced form of an [`Order`] of the plan's records.
pub(super) fn order(plan: &Plan<'_>, compare: Value) -> Value {
    let zeros: Vec<_> = plan.outputs.iter().map(|output| Value::zero(&(output.column.ty.layout)())).collect();
    let zeros = if let [only] = zeros[..] { only } else { Value::tuple(&zeros) };
    Value::record(&[("compare", compare), ("zeros", zeros)])
}

#[kernel]
impl Order {
    pub(super) fn padding(self) -> Record {
        pack(self.zeros)
    }

    /// Whether `a` must come before `b`. After a fault it need not.
    pub(super) fn is_less(self, a: Record, b: Record) -> bool {
        let compare = self.compare;
        let order = compare(unpack(a, self.zeros), unpack(b, self.zeros));
        order.is_present & (order.value < 0)
    }

    /// As `is_less`, but of no meaning unless both records are real. Only a harmless comparator sees padding.
    pub(super) fn is_less_if(self, are_real: bool, a: Record, b: Record) -> bool {
        speculate(are_real, || self.is_less(a, b), false)
    }
}
