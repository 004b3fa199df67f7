//! The two kinds of chain: over a device's memory, and over ordinary slices.

use super::dispatch::{ReplyOfOp, WrapThisClosureInOp};
use super::{Description, Op, Op2};
use crate::plan::{Argument, Arguments, Type};
use crate::{DeviceVec, Element, Error, Result};

/// Marks a chain over a device's memory. It takes operators made by [`op!`](crate::op).
///
/// ```
/// # use impel::prelude::*;
/// fn total(chain: impl Chain<impel::OnDevice, Item = i32>) -> impel::Result<i32> {
///     chain.sum()
/// }
///
/// assert_eq!(total(Device::best()?.range(1..5))?, 10);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub enum OnDevice {}

/// Marks a chain over ordinary slices. It runs on every CPU core, and takes any closure.
///
/// ```
/// # use impel::prelude::*;
/// fn total(chain: impl Chain<impel::OnHost, Item = i32>) -> impel::Result<i32> {
///     chain.sum()
/// }
///
/// assert_eq!(total([7, 8].par())?, 15);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub enum OnHost {}

/// [`OnDevice`] or [`OnHost`].
///
/// ```
/// # use impel::prelude::*;
/// fn length<M: impel::iter::Mode>(chain: impl ExactChain<M>) -> usize {
///     chain.len()
/// }
///
/// assert_eq!((length(Device::best()?.range(0..2)), length([7, 8, 9].par())), (2, 3));
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Mode: Sized + Sync + 'static {
    /// What `collect` gives.
    type Vec<T>;

    #[doc(hidden)]
    type Argument<T>;
    #[doc(hidden)]
    type Reply<R>;
    /// Whether closures are plain ones, which may have any effect.
    #[doc(hidden)]
    const IS_HOST: bool;

    #[doc(hidden)]
    fn argument<T>(item: T) -> Self::Argument<T>;
    #[doc(hidden)]
    fn value<R>(reply: Self::Reply<R>) -> R;
    /// Lets one of the library's own operators serve in this mode.
    #[doc(hidden)]
    fn own<T, R>(op: impl Op<T, R>) -> impl Op<T, R, Self>;
    #[doc(hidden)]
    fn own2<A, B, R>(op: impl Op2<A, B, R>) -> impl Op2<A, B, R, Self>;
    /// Describes the operator that `call` passes its parameters to.
    #[doc(hidden)]
    fn describe<A, B, R>(
        call: impl FnOnce(Self::Argument<A>, Self::Argument<B>) -> Self::Reply<R>,
    ) -> Result<Description>;
}

impl Mode for OnDevice {
    type Vec<T> = DeviceVec<T>;
    type Argument<T> = WrapThisClosureInOp<T>;
    type Reply<R> = ReplyOfOp<R>;
    const IS_HOST: bool = false;

    #[inline(always)]
    fn argument<T>(item: T) -> WrapThisClosureInOp<T> {
        WrapThisClosureInOp(Some(item))
    }

    #[inline(always)]
    fn value<R>(reply: ReplyOfOp<R>) -> R {
        reply.value()
    }

    fn own<T, R>(op: impl Op<T, R>) -> impl Op<T, R> {
        op
    }

    fn own2<A, B, R>(op: impl Op2<A, B, R>) -> impl Op2<A, B, R> {
        op
    }

    fn describe<A, B, R>(
        call: impl FnOnce(Self::Argument<A>, Self::Argument<B>) -> ReplyOfOp<R>,
    ) -> Result<Description> {
        match call(WrapThisClosureInOp(None), WrapThisClosureInOp(None)) {
            ReplyOfOp::Description(description) => Ok(*description),
            ReplyOfOp::Value(_) => Err(Error::Unsupported("an operator that `op!` did not make".into())),
        }
    }
}

impl Mode for OnHost {
    type Vec<T> = Vec<T>;
    type Argument<T> = T;
    type Reply<R> = R;
    const IS_HOST: bool = true;

    #[inline(always)]
    fn argument<T>(item: T) -> T {
        item
    }

    #[inline(always)]
    fn value<R>(reply: R) -> R {
        reply
    }

    fn own<T, R>(op: impl Op<T, R>) -> impl Op<T, R, Self> {
        #[inline(always)]
        move |item| op(OnDevice::argument(item)).value()
    }

    fn own2<A, B, R>(op: impl Op2<A, B, R>) -> impl Op2<A, B, R, Self> {
        #[inline(always)]
        move |a, b| op(OnDevice::argument(a), OnDevice::argument(b)).value()
    }

    fn describe<A, B, R>(_: impl FnOnce(A, B) -> R) -> Result<Description> {
        Ok(Description::built_in(|_, _| unreachable!("no GPU sees a chain over ordinary slices")))
    }
}

/// What a chain can store or combine: an [`Element`] on a device, and any `Copy` type in ordinary slices.
///
/// ```
/// # use impel::prelude::*;
/// use impel::{OnHost, iter::Data};
///
/// fn reversed<T: Data<OnHost>>(items: &[T]) -> impel::Result<Vec<T>> {
///     items.par().rev().collect()
/// }
///
/// assert_eq!(reversed(&["a", "b"])?, ["b", "a"]);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a chain cannot store or combine items of type `{Self}`",
    note = "on a device they must be `Element`s, and in ordinary slices `Copy + Send + Sync`"
)]
pub trait Data<M>: Copy + Send + Sync {
    #[doc(hidden)]
    const TYPE: Type;

    #[doc(hidden)]
    fn push(&self, arguments: &mut Arguments) -> Argument;
}

impl<T: Element> Data<OnDevice> for T {
    const TYPE: Type = Type::of::<T>();

    fn push(&self, arguments: &mut Arguments) -> Argument {
        arguments.push(self)
    }
}

impl<T: Copy + Send + Sync> Data<OnHost> for T {
    const TYPE: Type = Type::opaque::<T>();

    fn push(&self, arguments: &mut Arguments) -> Argument {
        arguments.push(&())
    }
}
