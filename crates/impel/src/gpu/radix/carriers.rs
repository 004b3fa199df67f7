//! Records move as the widest unsigned numbers that their columns' addresses allow, and not field by field.

use impel_ir::trace::Value;
use impel_ir::{Layout, Scalar};

use crate::gpu::intrinsics::pointer;
use crate::plan::Plan;

const WIDEST_BYTES: u64 = 16;

/// A hexadecimal digit for each column: the logarithm of the bytes in each of the numbers that carry its items.
#[derive(Clone, Copy, Hash)]
pub(super) struct Carriers(u64);

impl Carriers {
    pub(super) fn of(plan: &Plan<'_>) -> Self {
        Self(plan.outputs.iter().rev().fold(0, |later, output| {
            let (address, size) = (plan.arguments.word(output.column.address), output.column.ty.size as u64);
            later << 4 | u64::from((address | size | WIDEST_BYTES).trailing_zeros())
        }))
    }

    /// For each column, the bytes in a number, and how many an item takes.
    fn shapes(self, plan: &Plan<'_>) -> impl Iterator<Item = (usize, usize)> {
        plan.outputs.iter().enumerate().map(move |(index, output)| {
            let bytes = 1 << (self.0 >> (4 * index) & 15);
            (bytes, output.column.ty.size / bytes)
        })
    }

    /// The registers that a record takes. A number takes one however narrow it is.
    pub(super) fn registers(self, plan: &Plan<'_>) -> usize {
        self.shapes(plan).map(|(bytes, count)| count * bytes.div_ceil(4)).sum()
    }

    /// The plan's traced [`Table`](crate::gpu::table::Table), as one of the numbers.
    pub(super) fn table(self, plan: &Plan<'_>, table: Value) -> Value {
        let recast = |(column, (bytes, count)): (Value, _)| {
            let number = Value::zero(&Layout::from(Scalar::unsigned_of_size(bytes as u32)));
            let item = if count == 1 { number } else { Value::tuple(&vec![number; count]) };
            pointer(column.field(0).cast(item.layout()))
        };
        let columns: Vec<_> =
            table.field("columns").items().into_iter().zip(self.shapes(plan)).map(recast).collect();
        Value::record(&[("columns", Value::tuple(&columns))])
    }
}

/// The record that numbers carry, given the layout of each column.
pub(super) fn unload(carried: Value, layouts: &[fn() -> Layout]) -> Value {
    let item = |numbers: Value, layout: &fn() -> Layout| numbers.words().words_as(&layout());
    match layouts {
        [only] => item(carried, only),
        _ => Value::tuple(&Vec::from_iter(carried.items().into_iter().zip(layouts).map(|(a, b)| item(a, b)))),
    }
}
