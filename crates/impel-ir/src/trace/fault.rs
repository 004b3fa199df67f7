//! What a panic becomes: the operator's call ends with no value, and the thread remembers why.

use super::builder::{unsupported, with};
use super::control::{Exit, Flow, block, fork};
use super::value::Value;
use crate::{FaultSite, Scalar};

#[derive(Default)]
pub(super) struct Faults {
    pub(super) sites: Vec<FaultSite>,
    pub(super) operators: Vec<(&'static str, u32)>,
    /// The variable `(site, detail, detail)`.
    pending: Option<Value>,
    operator: Option<Operator>,
}

#[derive(Clone, Copy)]
struct Operator {
    exit: Exit,
    file: &'static str,
    line: u32,
}

impl Faults {
    pub(super) fn begin() {
        let pending = Value::constant((0u32, 0u64, 0u64)).variable();
        with(|builder| builder.faults.pending = Some(pending));
    }

    pub(super) fn location(&self) -> Option<(&'static str, u32)> {
        self.operator.map(|operator| (operator.file, operator.line))
    }
}

/// The variable `(site, detail, detail)` of this thread's last fault, if any code so far can fault.
pub fn pending_fault() -> Option<Value> {
    with(|builder| builder.faults.pending.filter(|_| !builder.faults.sites.is_empty()))
}

/// Traces a call of the operator written at `file` and `line`, giving its value and whether it finished.
pub fn attempt(file: &'static str, line: u32, call: &dyn Fn() -> Flow) -> Option<(Value, Value)> {
    with(|builder| {
        if !builder.faults.operators.contains(&(file, line)) {
            builder.faults.operators.push((file, line));
        }
    });
    let outcome = block(&|exit| {
        let outer = with(|builder| builder.faults.operator.replace(Operator { exit, file, line }));
        let flow = call();
        with(|builder| builder.faults.operator = outer);
        Some(Value::tuple(&[flow?, Value::constant(true)]))
    })?;
    Some((outcome.field(0), outcome.field(1)))
}

/// Panics. `{0}` and `{1}` in `cause` stand for the details, which are integers.
pub fn fail(cause: &str, details: &[Value]) -> Flow {
    let Some(Operator { exit, file, line }) = with(|builder| builder.faults.operator) else {
        unsupported(format!("a kernel can panic outside any operator: {cause}"))
    };
    let site = FaultSite { cause: cause.to_owned(), file, line };
    let (index, pending) = with(|builder| {
        builder.effects.visible = true;
        let sites = &mut builder.faults.sites;
        let index = sites.iter().position(|known| *known == site).unwrap_or(sites.len());
        if index == sites.len() {
            sites.push(site);
        }
        (index, builder.faults.pending)
    });
    pending?.field(0).write(Value::constant(index as u32 + 1));
    for (field, detail) in (1..).zip(details) {
        pending?.field(field).write(detail.convert(Scalar::U64));
    }
    exit.leave(Value::tuple(&[Value::undefined(), Value::constant(false)]))
}

/// Panics where `condition` holds.
pub fn fail_if(condition: Value, cause: &str, details: &[Value]) {
    // A check that always fails is still a branch, so that what follows it has values to trace.
    if condition.known() != Some(0) {
        fork(condition, &|| fail(cause, details), &|| Some(Value::unit()));
    }
}
