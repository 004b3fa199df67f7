//! Branches, loops and closures, in the form that costs a twin least to compile.

use super::iterator;
use crate::trace::{self, Checks, Exit, Flow, Value};

/// A part of a twin that is traced on demand. Behind a `dyn Fn` each would be compiled twice, once for `FnOnce`.
pub trait Code<Input> {
    /// Traces it.
    fn trace(&self, input: Input) -> Flow;
}

impl<Input, F: Fn(Input) -> Flow> Code<Input> for F {
    fn trace(&self, input: Input) -> Flow {
        self(input)
    }
}

/// The body of a function that makes these checks.
pub fn function(checks: Checks, body: &dyn Code<()>) -> Flow {
    trace::frame(checks, &|| body.trace(()))
}

type Body<'a> = Box<dyn for<'b> Code<&'b [Value]> + 'a>;

/// A closure that makes these checks.
///
/// # Safety
///
/// `body` must capture nothing that borrows. Slots may name lifetimes, but hold nothing.
pub unsafe fn closure(checks: Checks, body: Body<'_>) -> Value {
    // SAFETY: only the lifetime changes, and the caller promises that nothing depends on it.
    let body = unsafe { std::mem::transmute::<Body<'_>, Body<'static>>(body) };
    Value::closure(move |arguments| trace::frame(checks, &|| body.trace(arguments)))
}

/// `if condition { then }`.
pub fn if_then(condition: Value, then: &dyn Code<()>) -> Flow {
    trace::when(condition, &|| then.trace(()))
}

/// `if condition { then } else { otherwise }`.
pub fn if_else(condition: Value, then: &dyn Code<()>, otherwise: &dyn Code<()>) -> Flow {
    trace::branch(condition, &|| then.trace(()), &|| otherwise.trace(()))
}

/// `first && second`.
pub fn and(first: Value, second: &dyn Code<()>) -> Flow {
    trace::branch(first, &|| second.trace(()), &|| Some(Value::constant(false)))
}

/// `first || second`.
pub fn or(first: Value, second: &dyn Code<()>) -> Flow {
    trace::branch(first, &|| Some(Value::constant(true)), &|| second.trace(()))
}

/// Something that `break`, `continue` or `return` leaves.
pub fn labelled(body: &dyn Code<Exit>) -> Flow {
    trace::block(&|exit| body.trace(exit))
}

/// `loop { body }`.
pub fn endless(body: &dyn Code<()>) -> Flow {
    trace::repeat(&|| body.trace(()))
}

/// `for item in iterable { body }`.
pub fn for_in(iterable: Value, body: &dyn Code<Value>) -> Flow {
    iterator::for_each(iterable, &|item| body.trace(item))
}
