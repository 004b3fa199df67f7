//! What kernels have that ordinary Rust does not.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use impel_ir::language::conjure;
use impel_ir::trace::{self, Value};
use impel_ir::{Position, Scope, Shuffle, Statement};
use impel_macros::intrinsic;

pub(super) use super::pointer::*;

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
