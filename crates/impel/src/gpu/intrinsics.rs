//! What kernels have that ordinary Rust does not.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use impel_ir::Ordering::{AcqRel, Acquire, Relaxed, Release};
use impel_ir::language::conjure;
use impel_ir::trace::{self, Value};
use impel_ir::{Access, Position, Scope, Shuffle, Statement, Update};
use impel_macros::intrinsic;

use crate::Element;

/// A value of the chain's own type, whatever that is.
#[derive(Clone, Copy)]
pub(super) struct Item(());

/// The thread's number in its block.
#[intrinsic]
pub(super) fn thread() -> u32 {
    trace::position(Position::Thread)
}

#[intrinsic]
pub(super) fn threads() -> u32 {
    Value::constant(trace::launch().threads)
}

#[intrinsic]
pub(super) fn block() -> u32 {
    trace::position(Position::Block)
}

#[intrinsic]
pub(super) fn blocks() -> u32 {
    trace::position(Position::Blocks)
}

#[intrinsic]
pub(super) fn warp_width() -> u32 {
    Value::constant(trace::launch().warp_width)
}

/// Waits for the whole block, whose writes are then visible.
#[intrinsic]
pub(super) fn barrier() {
    trace::synchronize(Statement::Barrier)
}

/// The same for the lanes of the warp.
#[intrinsic]
pub(super) fn warp_barrier() {
    trace::synchronize(Statement::WarpBarrier)
}

/// Orders the thread's accesses before it with those after it, as other blocks see them.
#[intrinsic]
pub(super) fn fence() {
    trace::synchronize(Statement::Fence(Scope::Device))
}

/// Makes the thread's writes so far visible to the host.
#[intrinsic]
pub(super) fn host_fence() {
    trace::synchronize(Statement::Fence(Scope::System))
}

#[intrinsic]
pub(super) fn sleep(nanoseconds: u32) {
    trace::synchronize(Statement::Sleep(nanoseconds.count()))
}

/// A bit for each lane of the warp in which `condition` holds.
#[intrinsic]
pub(super) fn ballot(condition: bool) -> u64 {
    trace::ballot(condition)
}

/// A bit for each lane of the warp whose `value` agrees with this lane's in the low `bits`.
#[intrinsic]
pub(super) fn matching_lanes(value: u32, bits: u32) -> u64 {
    trace::matching_lanes(value, bits.count())
}

#[intrinsic]
pub(super) fn from_lane<T>(value: T, lane: u32) -> T {
    value.shuffle(Shuffle::From, lane)
}

/// `value` in the lane `distance` below, if there is one.
#[intrinsic]
pub(super) fn from_below<T>(value: T, distance: u32) -> T {
    value.shuffle(Shuffle::Up, distance)
}

/// `value` in the lane `distance` above, if there is one.
#[intrinsic]
pub(super) fn from_above<T>(value: T, distance: u32) -> T {
    value.shuffle(Shuffle::Down, distance)
}

/// `if condition { then } else { otherwise }`, never as a branch.
#[intrinsic]
pub(super) fn select<T>(condition: bool, then: T, otherwise: T) -> T {
    trace::select(condition, then, otherwise)
}

#[intrinsic]
pub(super) fn zeroed<T>(model: T) -> T {
    model.zeroed()
}

/// `word`, which the vendor's compiler must compute here and not where it is used.
#[intrinsic]
pub(super) fn pin(word: u32) -> u32 {
    word.unary(impel_ir::Unary::Pin)
}

/// For one arm of a branch, when nothing will look at that arm's value.
#[intrinsic]
pub(super) fn undefined<T>() -> T {
    Value::undefined()
}

/// `then()` where `condition` holds. Elsewhere it gives `otherwise`, or if `then` is harmless, `then()` too.
#[intrinsic]
pub(super) fn speculate<T>(condition: bool, then: impl Fn() -> T, otherwise: T) -> T {
    trace::speculate(condition, &|| then.call(&[]), otherwise)?
}

/// Whether `body` can neither fault, nor loop, nor touch memory. It is not run.
#[intrinsic]
pub(super) fn is_harmless<T>(body: impl Fn() -> T) -> bool {
    Value::constant(trace::is_harmless(&|| body.call(&[])))
}

/// Whether `condition` is known while tracing to hold.
#[intrinsic]
pub(super) fn is_surely(condition: bool) -> bool {
    Value::constant(condition.known() == Some(1))
}

/// Calls `report` with the site and details of the thread's last fault, if code so far can fault, and clears it.
#[intrinsic]
pub(super) fn take_fault(report: impl Fn((u32, u64, u64))) {
    if let Some(pending) = trace::pending_fault() {
        report.call(&[pending.read()])?;
        pending.field(0).write(Value::constant(0u32));
    }
    Value::unit()
}

/// `0..count`, for a `for` loop that is unrolled, so that its counter is a constant.
#[intrinsic]
pub(super) fn unrolled(count: u32) -> Range<u32> {
    impel_ir::language::unrolled(count)
}

/// Calls `body` until it gives false, in a loop that the vendor's compiler does not unroll.
#[intrinsic]
pub(super) fn repeat_while(body: impl FnMut() -> bool) {
    trace::repeat_while(&|| body.call(&[]))?
}

/// A thread's array whose length and indices are constants.
#[derive(Clone, Copy)]
pub(super) struct Registers<T>(PhantomData<T>);

/// `[item(0), item(1), ..]`.
#[intrinsic]
pub(super) fn registers<T>(len: u32, item: impl FnMut(u32) -> T) -> Registers<T> {
    Value::tuple(
        &(0..len.count()).map(|index| item.call(&[Value::constant(index)])).collect::<Option<Vec<_>>>()?,
    )
}

#[intrinsic]
impl<T> Registers<T> {
    pub(super) fn count(self) -> u32 {
        Value::constant(self.len().count())
    }
}

impl<T> Index<u32> for Registers<T> {
    type Output = T;

    fn index(&self, _: u32) -> &T {
        conjure()
    }
}

impl<T> IndexMut<u32> for Registers<T> {
    fn index_mut(&mut self, _: u32) -> &mut T {
        conjure()
    }
}

/// The value whose 32-bit words are what `change` makes of each word of `value` and its index.
#[intrinsic]
pub(super) fn map_words<T>(value: T, change: impl FnMut(u32, u32) -> u32) -> T {
    let change = |word, index| change.call(&[word, index]).expect("the change has a value");
    value.words().map_words(&change).words_as(&value.layout())
}

#[intrinsic]
pub(super) fn count_words<T>(value: T) -> u32 {
    Value::constant(value.layout().size().div_ceil(4))
}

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

    /// Reads the item in as few accesses as can be, if it is known to be in a slice that starts at a multiple of 16 bytes.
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
