//! An operator with its types erased.

use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::sync::{LazyLock, Mutex};

use impel_ir::language::Slot;
use impel_ir::trace::{self, Flow, Value};
use rustc_hash::FxHashMap;

use super::capture::{Captured, Reader};
use crate::memory::Lease;
use crate::plan::Arguments;
use crate::{Element, lock};

/// No argument asks for more, so a callee's keep their places.
const CALLEE_ALIGNMENT: usize = 16;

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
    /// The operators that it calls. Equal lists are one list.
    callees: &'static [Twin],
}

impl Hash for Twin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Twin {
    /// For an operator that only the CPU runs.
    #[inline(always)]
    pub(crate) fn of_host_closure() -> Self {
        Self {
            trace: |_, _| trace::unsupported("an operator that `op!` did not make"),
            captures: <() as Captured>::trace,
            adapter: |_, parameters| parameters.to_vec(),
            location: Location::caller(),
            callees: &[],
        }
    }

    fn identity(&self) -> [usize; 5] {
        let (location, callees) = (&raw const *self.location, self.callees.as_ptr());
        [self.trace as usize, self.captures as usize, self.adapter as usize, location.addr(), callees.addr()]
    }

    /// The one list that is `callees` and then this. A program has few, so they are never freed.
    fn after(self, callees: &'static [Twin]) -> &'static [Twin] {
        type Lists = FxHashMap<(usize, [usize; 5]), &'static [Twin]>;
        static LISTS: LazyLock<Mutex<Lists>> = LazyLock::new(Mutex::default);
        let key = (callees.as_ptr().addr(), self.identity());
        lock(&LISTS).entry(key).or_insert_with(|| [callees, &[self]].concat().leak())
    }

    fn read_captures(self, reader: &mut Reader) -> Value {
        let outer = std::mem::replace(&mut reader.callees, self.callees);
        let captures = (self.captures)(reader);
        reader.callees = outer;
        captures
    }

    /// Traces a call, giving its value and whether it finished without a fault.
    pub(crate) fn call(self, mut captures: Reader, parameters: &[Value]) -> Option<(Value, Value)> {
        let arguments =
            [self.read_captures(&mut captures), Value::tuple(&(self.adapter)(captures, parameters))];
        trace::attempt(self.location.file(), self.location.line(), &|| (self.trace)(Slot::EMPTY, &arguments))
    }
}

impl Reader {
    /// The closure that is the next operator among the captures.
    pub(super) fn next_callee(&mut self) -> Value {
        let twin = *self.callees.split_off_first().expect("each callee has been described");
        self.offset = self.offset.next_multiple_of(CALLEE_ALIGNMENT as u32);
        let captures = twin.read_captures(self);
        Value::closure(move |parameters| (twin.trace)(Slot::EMPTY, &[captures, Value::tuple(parameters)]))
    }
}

/// An operator's code and what it captures.
pub struct Description {
    pub(crate) twin: Twin,
    pub(crate) captured: Arguments,
    pub(crate) leases: Vec<Lease>,
    /// Whether it reaches memory by its own indices.
    pub(crate) has_slices: bool,
    /// Whether the CPU sees all that it captures.
    pub(super) is_on_host: bool,
}

impl Description {
    #[inline]
    pub(super) fn new<C: Captured, Types>(
        captures: &C,
        trace: Trace<Types>,
        location: &'static Location<'static>,
    ) -> Self {
        // SAFETY: the signatures differ only in types of size 0 and alignment 1, which are ABI-compatible.
        let trace = unsafe { std::mem::transmute::<Trace<Types>, Trace>(trace) };
        let adapter: Adapter = |_, parameters| parameters.to_vec();
        let mut description = Self {
            twin: Twin { trace, captures: C::trace, adapter, location, callees: &[] },
            captured: Arguments::default(),
            leases: Vec::new(),
            has_slices: false,
            is_on_host: captures.is_on_host(),
        };
        captures.describe(&mut description);
        description
    }

    /// Adds an operator that this one calls to its captures.
    pub(super) fn push_callee(&mut self, mut callee: Self) {
        let bytes = &mut self.captured.0;
        bytes.resize(bytes.len().next_multiple_of(CALLEE_ALIGNMENT), 0);
        bytes.extend_from_slice(&callee.captured.0);
        self.leases.append(&mut callee.leases);
        self.has_slices |= callee.has_slices;
        self.twin.callees = callee.twin.after(self.twin.callees);
    }

    /// Stands for a closure that has an operator's signature but cannot describe itself.
    pub(super) fn of_host_closure() -> Self {
        Self::built_in(Twin::of_host_closure().trace)
    }

    /// This operator, called with other values than its parameters.
    pub(crate) fn adapted(mut self, adapter: Adapter) -> Self {
        self.twin.adapter = adapter;
        self
    }

    /// One of the library's own operators, which captures nothing.
    #[inline]
    pub(crate) fn built_in(trace: Trace) -> Self {
        Self::new(&(), trace, Location::caller())
    }

    /// The same, with a value for its captures.
    pub(crate) fn capturing(captures: &impl Element, trace: Trace) -> Self {
        Self::new(captures, trace, Location::caller())
    }

    /// This operator, whose faults are blamed on the code at `location`.
    pub(crate) fn located(mut self, location: &'static Location<'static>) -> Self {
        self.twin.location = location;
        self
    }
}
