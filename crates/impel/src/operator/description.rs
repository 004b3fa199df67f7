//! An operator with its types erased.

use std::hash::{Hash, Hasher};
use std::panic::Location;

use impel_ir::language::Slot;
use impel_ir::trace::{self, Flow, Value};

use super::capture::{Captured, Reader};
use crate::memory::Lease;
use crate::plan::Arguments;

/// Takes the captures and the parameters, each as one tuple.
pub(crate) type Trace<Types = ()> = fn(Slot<Types>, &[Value]) -> Flow;

/// Makes an operator's parameters from the values that it is called with, and the arguments after its captures.
pub(crate) type Adapter = fn(Reader, &[Value]) -> Vec<Value>;

/// The code of an operator. Equal function pointers are equal code, so they can key the kernel cache.
#[derive(Clone, Copy)]
pub(crate) struct Twin {
    trace: Trace,
    captures: fn(&mut Reader) -> Value,
    adapter: Adapter,
    location: &'static Location<'static>,
}

impl Hash for Twin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.trace, self.captures, self.adapter, &raw const *self.location).hash(state);
    }
}

impl Twin {
    /// Traces a call, giving its value and whether it finished without a fault.
    pub(crate) fn call(self, mut captures: Reader, parameters: &[Value]) -> Option<(Value, Value)> {
        let arguments = [(self.captures)(&mut captures), Value::tuple(&(self.adapter)(captures, parameters))];
        trace::attempt(self.location.file(), self.location.line(), &|| (self.trace)(Slot::EMPTY, &arguments))
    }
}

/// An operator's code and what it captures.
pub struct Description {
    pub(crate) twin: Twin,
    pub(crate) captured: Arguments,
    pub(crate) leases: Vec<Lease>,
}

impl Description {
    pub(super) fn new<C: Captured, Types>(
        captures: &C,
        trace: Trace<Types>,
        location: &'static Location<'static>,
    ) -> Self {
        // SAFETY: the signatures differ only in types of size 0 and alignment 1, which are ABI-compatible.
        let trace = unsafe { std::mem::transmute::<Trace<Types>, Trace>(trace) };
        let twin = Twin { trace, captures: C::trace, adapter: |_, parameters| parameters.to_vec(), location };
        let mut description = Self { twin, captured: Arguments::default(), leases: Vec::new() };
        captures.describe(&mut description);
        description
    }

    /// This operator, called with other values than its parameters.
    pub(crate) fn adapted(mut self, adapter: Adapter) -> Self {
        self.twin.adapter = adapter;
        self
    }

    /// One of the library's own operators, which captures nothing.
    pub(crate) fn built_in(trace: Trace) -> Self {
        Self::new(&(), trace, Location::caller())
    }
}
