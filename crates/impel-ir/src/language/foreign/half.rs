//! `f16` and `bf16`. Their arithmetic is done in `f32`, which is wide enough that rounding twice does no harm.

use half::{bf16, f16};

use super::arithmetic;
use crate::language::float::is_finite;
use crate::language::method::{assign, by_value, methods_of};
use crate::language::{Equatable, Ordered};
use crate::trace::{Flow, Value, select};
use crate::{Plain, Scalar, Unary};

/// The names of the one field, by which a value tells its type.
const F16: &str = "f16";
const BF16: &str = "bf16";

const F32_INFINITY: i64 = 0x7f80_0000;
/// The bits of an `f32`'s fraction that an `f16` lacks.
const DROPPED_BITS: i64 = 13;
/// How much greater the bias of an `f32`'s exponent is.
const EXTRA_BIAS: i64 = 112;

/// `x` as an `f32` if it is one of these types, and otherwise as it is.
pub(in crate::language) fn widened(x: Value) -> Value {
    let bits = |name| x.find_field(name).map(|bits| bits.read().convert(Scalar::U32));
    let wide = match (bits(F16), bits(BF16)) {
        (Some(bits), _) => {
            let shifted = (bits & 0x7fff) << DROPPED_BITS;
            // A product, unlike a sum of exponents, also normalises a subnormal.
            let finite = shifted.reinterpret(Scalar::F32) * power_of_two(EXTRA_BIAS);
            let is_number = (bits & 0x7fff).lt(0x7c00);
            select(is_number, finite.reinterpret(Scalar::U32), shifted | F32_INFINITY) | (bits & 0x8000) << 16
        }
        (_, Some(bits)) => bits << 16,
        _ => return x,
    };
    wide.reinterpret(Scalar::F32)
}

fn power_of_two(exponent: i64) -> Value {
    Value::from_bits(Scalar::F32, ((exponent + 127) << 23) as u128)
}

/// `bits >> count`, rounded to the nearest, and from a tie to even.
fn rounded(bits: Value, count: i64) -> Value {
    (bits + ((1 << (count - 1)) - 1) + (bits >> count & 1)) >> count
}

fn to_f16(x: Value) -> Value {
    let size = x.unary(Unary::Abs);
    let bits = size.reinterpret(Scalar::U32);
    // The last place of a half is the step between subnormal `f16`s, so the addition does the rounding.
    let half = power_of_two(-1);
    let subnormal = (size + half).reinterpret(Scalar::U32) - half.reinterpret(Scalar::U32);
    let normal = rounded(bits - (EXTRA_BIAS << 23), DROPPED_BITS).binary(crate::Binary::Min, 0x7c00);
    let number = select(size.lt(power_of_two(-14)), subnormal, normal);
    let magnitude = select(x.ne(x), bits >> DROPPED_BITS & 0x3ff | 0x7e00, number);
    Value::record(&[(F16, (magnitude | x.reinterpret(Scalar::U32) >> 16 & 0x8000).convert(Scalar::U16))])
}

fn to_bf16(x: Value) -> Value {
    let bits = x.reinterpret(Scalar::U32);
    Value::record(&[(BF16, select(x.ne(x), bits >> 16 | 0x40, rounded(bits, 16)).convert(Scalar::U16))])
}

/// `other` where it `is_better`, or `own` is a NaN.
fn extreme(own: Value, other: Value, is_better: fn(Value, Value) -> Value) -> Value {
    select(widened(own).ne(widened(own)) | is_better(widened(other), widened(own)), other, own)
}

macro_rules! half {
    ($ty:ty, $field:ident, $narrowed:ident) => {
        impl Plain for $ty {}
        element_of_fields!(unsafe [] $ty; $field, 0, u16;);

        half!(@arithmetic $ty, $ty, $narrowed);
        half!(@arithmetic $ty, &$ty, $narrowed);
        operations! { [] $ty, (); neg(x) = Value::record(&[($field, x.field($field) ^ 0x8000)]); }

        methods_of! {
            [] $ty, and references, by_value;
            from_f32(x) = $narrowed(x);
            to_f32(x) = widened(x);
            to_f64(x) = widened(x).convert(Scalar::F64);
            from_bits(bits) = Value::record(&[($field, bits)]);
            to_bits(x) = x.field($field);
            is_nan(x) = widened(x).ne(widened(x));
            is_finite(x) = is_finite(widened(x));
            is_infinite(x) = !is_finite(widened(x)) & widened(x).eq(widened(x));
            min(a, b) = extreme(a, b, Value::lt);
            max(a, b) = extreme(a, b, Value::gt);
        }

        #[diagnostic::do_not_recommend]
        impl Equatable for $ty {
            type Model = Self;

            fn equal(a: Value, b: Value) -> Flow {
                f32::equal(widened(a), widened(b))
            }
        }

        #[diagnostic::do_not_recommend]
        impl Ordered for $ty {
            fn less(a: Value, b: Value, or_equal: bool) -> Flow {
                f32::less(widened(a), widened(b), or_equal)
            }
        }
    };
    (@arithmetic $ty:ty, $right:ty, $narrowed:ident) => {
        arithmetic! {
            [] $ty, $right;
            add add_assign = |a, b| $narrowed(widened(a) + widened(b));
            sub sub_assign = |a, b| $narrowed(widened(a) - widened(b));
            mul mul_assign = |a, b| $narrowed(widened(a) * widened(b));
            div div_assign = |a, b| $narrowed(widened(a) / widened(b));
            rem rem_assign = |a, b| $narrowed(widened(a) % widened(b));
        }
    };
}

half!(f16, F16, to_f16);
half!(bf16, BF16, to_bf16);
