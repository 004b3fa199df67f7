//! What `op!` makes, and how chains call it.
//!
//! An operator is a closure whose parameters are either items or a request to describe itself. That keeps
//! rustc's inference for closures, and after inlining the CPU runs nothing but the user's own code.

mod atomic_float;
mod atomics;
mod callee;
mod capture;
mod description;
mod dispatch;
mod mode;
mod shared;
mod view;

pub use atomic_float::{AtomicF32, AtomicF64};
pub use atomics::{Atomics, HasAtomic};
pub use callee::{BinaryOperator, DeviceFunction, UnaryOperator};
pub use capture::{Capture, Captured, Captures, Reader, RefusedCapture};
pub use description::Description;
pub(crate) use description::{Adapter, Twin};
pub use dispatch::dispatch;
pub(crate) use dispatch::{built_in, panic_at, take_unwound_operator};
pub use mode::{Data, Mode, OnDevice, OnHost};
pub use shared::Shared;
pub use view::{Position, View};

/// An operator from `T` to `R`, as [`op!`](crate::op) makes it. On ordinary slices, any closure is one.
///
/// ```
/// use impel::prelude::*;
///
/// fn scale(factor: f32) -> impl Op<f32, f32> {
///     op!(|v| v * factor)
/// }
///
/// let v = Device::best()?.upload(&[1.0, 2.0])?;
/// assert_eq!(v.iter().map(scale(10.0)).sum()?, 30.0);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// One operator can call another. It borrows that one, unless it is written with `move`.
///
/// ```
/// use impel::prelude::*;
///
/// fn twice<T: Element>(step: impl Op<T, T>) -> impl Op<T, T> {
///     op!(move |v| step(step(v)))
/// }
///
/// let v = Device::best()?.upload(&[1, 2])?;
/// assert_eq!(v.iter().map(twice(op!(|v| 3 * v))).collect()?.to_vec()?, [9, 18]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("functor", "unary_function"))]
pub trait Op<T, R, M: Mode = OnDevice>: Fn(M::Argument<T>) -> M::Reply<R> + Sync {}

impl<T, R, M: Mode, F: Fn(M::Argument<T>) -> M::Reply<R> + Sync> Op<T, R, M> for F {}

/// As [`Op`], with two parameters.
///
/// ```
/// use impel::prelude::*;
///
/// fn total(v: &DeviceVec<u32>, add: impl Op2<u32, u32, u32>) -> impel::Result<u32> {
///     v.iter().fold(0, add)
/// }
///
/// assert_eq!(total(&Device::best()?.upload(&[1, 2, 4])?, op!(|a, b| a | b))?, 7);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "binary_function")]
pub trait Op2<A, B, R, M: Mode = OnDevice>: Fn(M::Argument<A>, M::Argument<B>) -> M::Reply<R> + Sync {}

impl<A, B, R, M: Mode, F: Fn(M::Argument<A>, M::Argument<B>) -> M::Reply<R> + Sync> Op2<A, B, R, M> for F {}
