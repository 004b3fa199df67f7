//! How the things around an operator get into it.

use impel_ir::language::{Copied, option};
use impel_ir::trace::{self, Value};
use impel_ir::{Access, Layout};

use super::{Description, Twin};
use crate::plan::Arguments;
use crate::{DeviceSlice, Element, device};

/// Something that an operator can use from outside.
#[diagnostic::on_unimplemented(
    message = "an operator cannot capture `{Self}`",
    note = "it can capture elements, `Option`s of them, device values, vectors and slices, and other operators"
)]
pub trait Capture {
    /// What the operator sees.
    type Inside<'a>
    where
        Self: 'a;

    /// Makes the operator's copy.
    fn capture_for_device(&self) -> Self::Inside<'_>;

    /// Puts that at the head of a list. A `DeviceValue` has a method of this name too.
    #[inline(always)]
    fn capture_before<Rest>(&self, rest: Rest) -> Captures<Self::Inside<'_>, Rest> {
        Captures(self.capture_for_device(), rest, ())
    }
}

impl<T: Copied> Capture for T {
    type Inside<'a> = T;

    #[inline(always)]
    fn capture_for_device(&self) -> T {
        *self
    }
}

/// What the host's vectors and slices are not.
#[diagnostic::on_unimplemented(
    message = "an operator cannot capture `{Self}`, which is in the host's memory",
    label = "copy it to the device with `Device::upload`, and capture that"
)]
pub trait Uploaded {
    type Inside;
}

/// Gives them the method of [`Capture`], since rustc shows no advice where a method is missing.
pub trait RefusedCapture {
    /// Naming this is the error.
    fn capture_before<Rest>(&self, _: Rest) -> <Self as Uploaded>::Inside
    where
        Self: Uploaded,
    {
        unreachable!("no type is `Uploaded`")
    }
}

impl<T> RefusedCapture for Vec<T> {}
impl<T> RefusedCapture for [T] {}

/// What an operator holds. `trace` reads back what `describe` writes.
#[diagnostic::on_unimplemented(
    message = "an operator cannot hold `{Self}`",
    note = "for a vector or a slice, hold the `View` that `as_view()` gives"
)]
pub trait Captured {
    /// Adds it to the kernel's arguments.
    fn describe(&self, description: &mut Description);

    /// What it is inside a kernel.
    fn trace(reader: &mut Reader) -> Value;

    /// Whether the CPU sees all of it.
    #[inline(always)]
    fn is_on_host(&self) -> bool {
        true
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copied> Captured for T {
    fn describe(&self, description: &mut Description) {
        if T::IS_OPTIONAL {
            description.captured.push(&self.item().is_some());
        }
        description.captured.push_or_zero(self.item());
    }

    fn trace(reader: &mut Reader) -> Value {
        let has_value = T::IS_OPTIONAL.then(|| reader.next(bool::layout()));
        let item = reader.next(T::Item::layout());
        has_value.map_or(item, |has_value| option(has_value, item))
    }
}

/// A list of captures. Where a GPU must not go by the operator's copy of the first, `Origin` says where that is.
#[derive(Clone, Copy)]
pub struct Captures<First, Rest, Origin = ()>(pub First, pub Rest, pub Origin);

impl<First: Captured, Rest: Captured> Captured for Captures<First, Rest> {
    fn describe(&self, description: &mut Description) {
        self.0.describe(description);
        self.1.describe(description);
    }

    fn trace(reader: &mut Reader) -> Value {
        Value::tuple(&[First::trace(reader), Rest::trace(reader), Value::unit()])
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.0.is_on_host() && self.1.is_on_host()
    }
}

impl Description {
    pub(super) fn push_slice<T: Element>(&mut self, slice: DeviceSlice<'_, T>, access: device::Access) {
        self.captured.push(&[slice.address(), slice.len() as u64]);
        self.leases.push(slice.lease(access));
        self.has_slices = true;
    }
}

/// Reads a kernel's arguments in order.
#[derive(Clone, Copy)]
pub struct Reader {
    /// Points to their first byte.
    pub(crate) start: Value,
    pub(crate) offset: u32,
    /// The operators whose captures are still to come.
    pub(super) callees: &'static [Twin],
}

impl Reader {
    pub(crate) fn new(start: Value, offset: u32) -> Self {
        Self { start, offset, callees: &[] }
    }

    pub(crate) fn next(&mut self, layout: Layout) -> Value {
        let offset = Arguments::place(self.offset, layout.align());
        self.offset = offset + layout.size();
        self.start.offset(Value::constant(offset)).cast(layout).target().read()
    }

    /// The item whose address comes next. However often an operator is called, a thread loads it once.
    pub(crate) fn next_stored(&mut self, layout: Layout) -> Value {
        let before = *self;
        self.next(u64::layout());
        trace::hoist(self.offset, &|| {
            trace::global({ before }.next(u64::layout()), layout.clone(), Access::ReadOnly).target().read()
        })
    }

    pub(super) fn next_slice<T: Element>(&mut self, access: Access) -> Value {
        let (address, len) = (self.next(u64::layout()), self.next(u64::layout()));
        trace::global(address, T::layout(), access).slice(len)
    }
}
