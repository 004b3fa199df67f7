//! The methods of floats.

use super::Float;
use super::method::{by_value, methods};
use super::number::{ordering, power};
use super::operators::scalar;
use crate::Unary::*;
use crate::trace::{Value, select};
use crate::{Binary, Scalar};

macro_rules! unary_methods {
    ($($name:ident $operation:ident),*) => {
        methods! { for T: Float, by_value; $($name(x) = x.unary($operation);)* }
    };
}

unary_methods!(
    sqrt Sqrt, cbrt Cbrt, floor Floor, ceil Ceil, trunc Trunc, round Round, round_ties_even RoundTiesEven,
    exp Exp, exp2 Exp2, exp_m1 ExpM1, ln Ln, ln_1p Ln1p, log2 Log2, log10 Log10,
    sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan,
    sinh Sinh, cosh Cosh, tanh Tanh, asinh Asinh, acosh Acosh, atanh Atanh
);

methods! {
    for T: Float, by_value;
    mul_add(x, factor, term) = x.mul_add(factor, term);
    recip(x) = recip(x);
    fract(x) = x - x.unary(Trunc);
    copysign(x, sign) = copysign(x, sign);
    powf(x, exponent) = x.binary(Binary::Powf, exponent);
    powi(x, exponent) = {
        let positive = power(x, select(exponent.lt(0), -exponent, exponent).convert(Scalar::U32), &|a, b| a * b);
        select(exponent.lt(0), recip(positive), positive)
    };
    log(x, base) = x.unary(Ln) / base.unary(Ln);
    hypot(x, y) = x.binary(Binary::Hypot, y);
    atan2(y, x) = y.binary(Binary::Atan2, x);
    sin_cos(x) = Value::tuple(&[x.unary(Sin), x.unary(Cos)]);
    to_degrees(x) = x * either(x, 1f32.to_degrees(), 1f64.to_degrees());
    to_radians(x) = x * either(x, 1f32.to_radians(), 1f64.to_radians());

    is_nan(x) = x.ne(x);
    is_finite(x) = is_finite(x);
    is_infinite(x) = x.unary(Abs).eq(infinity(x));
    is_normal(x) = x.unary(Abs).lt(infinity(x)) & x.unary(Abs).ge(either(x, f32::MIN_POSITIVE, f64::MIN_POSITIVE));
    is_sign_negative(x) = is_negative(x);
    is_sign_positive(x) = signed_bits(x).ge(0);

    to_bits(x) = x.reinterpret(x.ty().unsigned());
    from_bits(bits) = bits.reinterpret(scalar::<T>());
    total_cmp(a, b) = {
        let rank = |bits: Value| select(bits.lt(0), bits ^ bits.greatest(), bits);
        ordering(rank(signed_bits(a)), rank(signed_bits(b)))
    };
}

/// Whichever constant has the type of `x`.
fn either(x: Value, single: f32, double: f64) -> Value {
    if x.ty() == Scalar::F32 { Value::constant(single) } else { Value::constant(double) }
}

fn infinity(x: Value) -> Value {
    either(x, f32::INFINITY, f64::INFINITY)
}

pub(super) fn is_finite(x: Value) -> Value {
    x.unary(Abs).lt(infinity(x))
}

/// By its sign bit.
pub(super) fn is_negative(x: Value) -> Value {
    signed_bits(x).lt(0)
}

pub(super) fn recip(x: Value) -> Value {
    either(x, 1.0, 1.0) / x
}

fn signed_bits(x: Value) -> Value {
    x.reinterpret(x.ty().signed())
}

fn copysign(x: Value, sign: Value) -> Value {
    let (magnitude, sign) = (signed_bits(x), signed_bits(sign));
    (magnitude & sign.greatest() | sign & sign.least()).reinterpret(x.ty())
}

pub(super) fn signum(x: Value) -> Value {
    select(x.ne(x), x, copysign(either(x, 1.0, 1.0), x))
}
