//! What decides the order of two records.

use impel_ir::trace::{self, Flow, Value};
use impel_macros::kernel;

use crate::gpu::intrinsics::*;
use crate::gpu::maybe::{Maybe, maybe};
use crate::gpu::merge_path;
use crate::gpu::pipeline::Pipeline;
use crate::gpu::trace_call;
use crate::key::KeyType;
use crate::plan::{Operator, Plan};

/// What rows are compared by. `O` is some form of an operator.
#[derive(Clone, Copy, Hash)]
pub(crate) enum By<O = Operator> {
    Comparator(O),
    /// With no operator, the rows are their own keys.
    Key(KeyType, Option<O>),
}

impl<O> By<O> {
    pub(crate) fn map<P>(self, change: impl FnOnce(O) -> P) -> By<P> {
        match self {
            Self::Comparator(op) => By::Comparator(change(op)),
            Self::Key(ty, op) => By::Key(ty, op.map(change)),
        }
    }
}

/// The traced [`Order`](merge_path::Order) of the plan's records. If they are numbered, the first column comes before
/// `by`, which sees only the rest.
pub(super) fn order(plan: &Plan<'_>, pipeline: &Pipeline, by: By, is_numbered: bool) -> Value {
    let by = by.map(|op| pipeline.operator(op));
    let compare = Value::closure(move |records| {
        if !is_numbered {
            return compare_rows(by, records);
        }
        let order = compare_rows(by, &[0, 1].map(|side| joined(&records[side].items()[1..])))?;
        trace_call!(by_number_first(records[0].field(0), records[1].field(0), order))
    });
    let zeros: Vec<_> = plan.outputs.iter().map(|output| Value::zero(&(output.column.ty.layout)())).collect();
    merge_path::order(compare, joined(&zeros))
}

fn joined(fields: &[Value]) -> Value {
    if let [only] = *fields { only } else { Value::tuple(fields) }
}

/// A merge asks only whether the first row is less, so keys tell no more than that.
fn compare_rows(by: By<Value>, rows: &[Value]) -> Flow {
    let (ty, op) = match by {
        By::Comparator(op) => return op.call(rows),
        By::Key(ty, op) => (ty, op),
    };
    let key_of = |row| op.map_or(Some(maybe(row, Value::constant(true))), |op| op.call(&[row]));
    let keys = [key_of(rows[0])?, key_of(rows[1])?];
    let is_less = (ty.precedes)(keys[0].field("value"), keys[1].field("value"));
    let order = trace::select(is_less, Value::constant(-1i8), Value::constant(0i8));
    Some(maybe(order, keys[0].field("is_present") & keys[1].field("is_present")))
}

#[kernel]
fn by_number_first(a: u64, b: u64, rest: Maybe<i8>) -> Maybe<i8> {
    Maybe { value: select(a == b, rest.value, select(a < b, -1i8, 1i8)), is_present: rest.is_present }
}
