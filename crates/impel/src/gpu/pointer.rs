//! How kernels reach memory. They get all of this with the other [intrinsics](super::intrinsics).

use std::marker::PhantomData;

use impel_ir::Ordering::{AcqRel, Acquire, Relaxed, Release};
use impel_ir::trace::{self, Value};
use impel_ir::{Access, Scope, Update};
use impel_macros::intrinsic;

use super::intrinsics::Registers;
use crate::Element;

/// A pointer to global or shared memory.
pub(super) struct Pointer<T>(PhantomData<T>);

impl<T> Copy for Pointer<T> {}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The traced form of a [`Pointer`]. A bare reference would be looked through at each method call.
pub(super) fn pointer(reference: Value) -> Value {
    Value::tuple(&[reference])
}

#[intrinsic]
pub(super) fn global<T: Element>(address: u64) -> Pointer<T> {
    pointer(trace::global(address, T::layout(), Access::Plain))
}

/// A pointer to scratch for values like `model`.
#[intrinsic]
pub(super) fn global_like<T>(model: T, address: u64) -> Pointer<T> {
    pointer(trace::global(address, model.layout(), Access::Plain))
}

/// Room in the block's shared memory for `count` values like `model`.
#[intrinsic]
pub(super) fn shared<T>(model: T, count: u32) -> Pointer<T> {
    pointer(trace::shared(model.layout(), count.count()))
}

#[intrinsic]
impl<T> Pointer<T> {
    pub(super) fn add<I>(self, count: I) -> Self {
        pointer(self.field(0).offset(count))
    }

    pub(super) fn add_bytes(self, bytes: u32) -> Self {
        pointer(self.field(0).cast(u8::layout()).offset(bytes).cast(self.field(0).pointee()))
    }

    pub(super) fn as_words(self) -> Pointer<u32> {
        pointer(self.field(0).cast(u32::layout()))
    }

    /// A pointer to the type that `model` points to.
    pub(super) fn cast_like<U>(self, model: Pointer<U>) -> Pointer<U> {
        pointer(self.field(0).cast(model.field(0).pointee()))
    }

    pub(super) fn as_halves(self) -> Pointer<u16> {
        pointer(self.field(0).cast(u16::layout()))
    }

    pub(super) fn as_flag(self) -> Pointer<bool> {
        pointer(self.field(0).cast(bool::layout()))
    }

    pub(super) fn read(self) -> T {
        self.field(0).target().read()
    }

    pub(super) fn write(self, value: T) {
        self.field(0).target().write(value);
        Value::unit()
    }

    /// Reads `count` items in as few accesses as can be. They start at a multiple of `count` items from a
    /// multiple of 16 bytes.
    pub(super) fn read_run(self, count: u32) -> Registers<T> {
        Value::tuple(&self.field(0).read_run(count.count()))
    }

    /// The counterpart of `read_run`.
    pub(super) fn write_run(self, items: Registers<T>) {
        self.field(0).write_run(&items.items());
        Value::unit()
    }

    /// Reads the item, in as few accesses as can be if its slice is known to start at a multiple of 16 bytes.
    pub(super) fn load(self, is_aligned: bool) -> T {
        let place = self.field(0);
        if is_aligned.known() == Some(1) { place.read_run(1)[0] } else { place.target().read() }
    }

    /// The counterpart of `load`.
    pub(super) fn store(self, item: T, is_aligned: bool) {
        let place = self.field(0);
        if is_aligned.known() == Some(1) {
            place.write_run(&[item])
        } else {
            place.target().write(item)
        }
        Value::unit()
    }

    /// Whether a run of whole wide accesses is moved as words, padding and all.
    pub(super) fn moves_words(self) -> bool {
        Value::constant(self.field(0).moves_words())
    }

    /// Hints that `count` items will soon be read, by any block.
    pub(super) fn prefetch(self, count: u32) {
        self.field(0).prefetch(count.count());
        Value::unit()
    }

    /// Room in the block's shared memory for `count` items of this type.
    pub(super) fn shared(self, count: u32) -> Self {
        pointer(trace::shared(self.field(0).pointee(), count.count()))
    }

    /// A pointer to the same type at `address` in global memory.
    pub(super) fn at_address(self, address: u64) -> Self {
        pointer(trace::global(address, self.field(0).pointee(), Access::Plain))
    }

    pub(super) fn item_bytes(self) -> u32 {
        Value::constant(self.field(0).pointee().size())
    }

    /// A pointer whose reads and writes are relaxed atomics.
    pub(super) fn relaxed(self) -> Self {
        pointer(self.field(0).with_access(Access::Atomic(Relaxed, Scope::Device)))
    }

    /// A pointer to global memory that will not be wanted again soon.
    pub(super) fn streaming(self) -> Self {
        pointer(self.field(0).with_access(Access::Streaming))
    }

    /// A pointer whose reads acquire.
    pub(super) fn acquiring(self) -> Self {
        pointer(self.field(0).with_access(Access::Atomic(Acquire, Scope::Device)))
    }

    /// A pointer whose writes release all earlier ones to the host.
    pub(super) fn releasing_to_host(self) -> Self {
        pointer(self.field(0).with_access(Access::Atomic(Release, Scope::System)))
    }

    pub(super) fn fetch_add(self, value: T) -> T {
        self.field(0).atomic(Update::Add, value, Relaxed, Scope::Device)
    }

    /// A `fetch_add` that only the block's own threads take part in.
    pub(super) fn fetch_add_in_block(self, value: T) -> T {
        self.field(0).atomic(Update::Add, value, Relaxed, Scope::Block)
    }

    pub(super) fn fetch_or(self, value: T) -> T {
        self.field(0).atomic(Update::Or, value, Relaxed, Scope::Device)
    }

    pub(super) fn fetch_or_acquiring(self, value: T) -> T {
        self.field(0).atomic(Update::Or, value, Acquire, Scope::Device)
    }

    pub(super) fn fetch_and(self, value: T) -> T {
        self.field(0).atomic(Update::And, value, Relaxed, Scope::Device)
    }

    /// A `fetch_add` that releases and acquires.
    pub(super) fn fetch_add_ordered(self, value: T) -> T {
        self.field(0).atomic(Update::Add, value, AcqRel, Scope::Device)
    }

    pub(super) fn exchange(self, value: T) -> T {
        self.field(0).atomic(Update::Swap, value, Relaxed, Scope::Device)
    }
}
