//! The float types, for generic code.

use std::cmp::Ordering;
use std::ops::Neg;

use crate::Number;
use crate::number::inherent;

macro_rules! float_methods {
    ($mode:tt) => {
        inherent! {
            $mode
            abs() -> Self; signum() -> Self; sqrt() -> Self; cbrt() -> Self;
            recip() -> Self; floor() -> Self; ceil() -> Self; trunc() -> Self;
            fract() -> Self; round() -> Self; round_ties_even() -> Self; exp() -> Self;
            exp2() -> Self; exp_m1() -> Self; ln() -> Self; ln_1p() -> Self;
            log2() -> Self; log10() -> Self; sin() -> Self; cos() -> Self;
            tan() -> Self; asin() -> Self; acos() -> Self; atan() -> Self;
            sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self;
            acosh() -> Self; atanh() -> Self; to_degrees() -> Self; to_radians() -> Self;
            min(other: Self) -> Self; max(other: Self) -> Self; copysign(other: Self) -> Self;
            hypot(other: Self) -> Self; atan2(other: Self) -> Self; powf(other: Self) -> Self;
            log(other: Self) -> Self; rem_euclid(other: Self) -> Self; div_euclid(other: Self) -> Self;
            is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool;
            is_normal() -> bool; is_sign_positive() -> bool; is_sign_negative() -> bool;
            powi(exponent: i32) -> Self;
            mul_add(factor: Self, term: Self) -> Self;
            clamp(low: Self, high: Self) -> Self;
            sin_cos() -> (Self, Self);
        }
    };
}

/// `f32` or `f64`, with their math functions. Write other constants as [`T::cast_from(0.5)`](Number::cast_from).
///
/// ```
/// use impel::prelude::*;
///
/// fn norm<T: Float>(v: &DeviceVec<T>) -> impel::Result<T> {
///     Ok(v.iter().map(op!(|x| x.powi(2))).sum()?.sqrt())
/// }
///
/// let dev = Device::best()?;
/// assert_eq!((norm(&dev.upload(&[3f32, 4.0])?)?, norm(&dev.upload(&[5f64, 12.0])?)?), (5.0, 13.0));
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Float: Number + Neg<Output = Self> + impel_ir::language::Float {
    /// ∞.
    const INFINITY: Self;
    /// −∞.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;
    /// The distance from 1 to the next number.
    const EPSILON: Self;
    /// The least positive number that is not subnormal.
    const MIN_POSITIVE: Self;
    /// π.
    const PI: Self;

    float_methods!("f32");

    /// As [`f32::total_cmp`].
    fn total_cmp(&self, other: &Self) -> Ordering;
}

macro_rules! floats {
    ($($ty:ident),*) => {$(
        impl Float for $ty {
            const INFINITY: Self = $ty::INFINITY;
            const NEG_INFINITY: Self = $ty::NEG_INFINITY;
            const NAN: Self = $ty::NAN;
            const EPSILON: Self = $ty::EPSILON;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            const PI: Self = std::$ty::consts::PI;

            float_methods!(impl);

            #[inline(always)]
            fn total_cmp(&self, other: &Self) -> Ordering {
                $ty::total_cmp(self, other)
            }
        }
    )*};
}

floats!(f32, f64);
