use impel_ir::language::Equatable;

use super::{Data, Mode};
use crate::cpu::read;
use crate::{Element, OnDevice, OnHost, Op, Op2, op};

/// What a chain can compare with `==`: on a device, whatever an operator can, and in ordinary slices any
/// [`PartialEq`] type. So a NaN equals nothing, and `-0.0` equals `0.0`.
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::Equate;
///
/// fn runs<T: Element + Equate>(v: &DeviceVec<T>) -> impel::Result<usize> {
///     v.iter().dedup().count()
/// }
///
/// assert_eq!(runs(&Device::best()?.upload(&[0.0, -0.0, f32::NAN, f32::NAN])?)?, 3);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a chain cannot compare items of type `{Self}` with `==`",
    note = "on a struct of your own, put `#[device]` above its `#[derive(PartialEq)]`",
    note = "or give the comparison as an operator, to the method's `_by` form or to `position`"
)]
pub trait Equate<M: Mode = OnDevice>: Data<M> {
    #[doc(hidden)]
    fn equal() -> impl Op2<Self, Self, bool, M>;

    #[doc(hidden)]
    fn differ() -> impl Op<(Self, Self), bool, M>;

    #[doc(hidden)]
    fn equal_labels<I: Copy>() -> impl Op2<(I, Self), (I, Self), bool, M>;
}

impl<T: Element + PartialEq + Equatable> Equate for T {
    fn equal() -> impl Op2<T, T, bool> {
        op!(|a: T, b: T| a == b)
    }

    fn differ() -> impl Op<(T, T), bool> {
        op!(|(a, b): (T, T)| a != b)
    }

    fn equal_labels<I: Copy>() -> impl Op2<(I, T), (I, T), bool> {
        op!(|(_, a): (I, T), (_, b): (I, T)| a == b)
    }
}

impl<T: Data<OnHost> + PartialEq> Equate<OnHost> for T {
    fn equal() -> impl Op2<T, T, bool, OnHost> {
        |a, b| a == b
    }

    fn differ() -> impl Op<(T, T), bool, OnHost> {
        // SAFETY: both are references. Large items would else be compared within the pair, and stall on its stores.
        |pair: (T, T)| unsafe { read(&pair.0) != read(&pair.1) }
    }

    fn equal_labels<I: Copy>() -> impl Op2<(I, T), (I, T), bool, OnHost> {
        |(_, a), (_, b)| a == b
    }
}
