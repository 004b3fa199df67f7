//! The methods of integers.

use super::method::{by_value, methods};
use super::number::power;
use super::operators::{forbid_overflow, overflows, scalar};
use super::variant::{option, result};
use super::{Integer, Operator, operate};
use crate::trace::{Checks, Value, checks, fail_if, select};
use crate::{Binary, Scalar, Unary};

methods! {
    for T: Integer, by_value;
    wrapping_add(a, b) = a + b;
    wrapping_sub(a, b) = a - b;
    wrapping_mul(a, b) = a * b;
    wrapping_add_signed(a, b) = a + b.convert(a.ty());
    wrapping_neg(x) = -x;
    wrapping_abs(x) = select(x.lt(0), -x, x);
    wrapping_shl(x, by) = x << (by & (width(x) - 1));
    wrapping_shr(x, by) = x >> (by & (width(x) - 1));
    wrapping_pow(x, exponent) = power(x, exponent, &|a, b| a * b);
    pow(x, exponent) = power(x, exponent, &|a, b| operate(Operator::Mul, a, b));

    overflowing_add(a, b) = Value::tuple(&[a + b, overflows(Binary::Add, a, b)]);
    overflowing_sub(a, b) = Value::tuple(&[a - b, overflows(Binary::Sub, a, b)]);
    overflowing_mul(a, b) = Value::tuple(&[a * b, overflows(Binary::Mul, a, b)]);
    saturating_add(a, b) = saturate(Binary::Add, a, b, b.lt(0));
    saturating_sub(a, b) = saturate(Binary::Sub, a, b, b.gt(0));
    saturating_mul(a, b) = saturate(Binary::Mul, a, b, a.lt(0) ^ b.lt(0));

    checked_add(a, b) = option(!overflows(Binary::Add, a, b), a + b);
    checked_sub(a, b) = option(!overflows(Binary::Sub, a, b), a - b);
    checked_mul(a, b) = option(!overflows(Binary::Mul, a, b), a * b);
    checked_div(a, b) = checked_division(Binary::Div, a, b);
    checked_rem(a, b) = checked_division(Binary::Rem, a, b);
    checked_neg(x) = option(!overflows(Binary::Sub, x.zeroed(), x), -x);
    checked_abs(x) = option(x.ne(x.least()), select(x.lt(0), -x, x));
    checked_shl(x, by) = option(by.lt(width(x)), x << (by & (width(x) - 1)));
    checked_shr(x, by) = option(by.lt(width(x)), x >> (by & (width(x) - 1)));
    checked_add_signed(a, b) = option((a + b.convert(a.ty())).lt(a).eq(b.lt(0)), a + b.convert(a.ty()));
    checked_ilog2(x) = option(x.gt(0), -x.unary(Unary::LeadingZeros) + (width(x) - 1));
    checked_pow(x, exponent) = checked_pow(x, exponent);
    try_from(x) = {
        let x = if x.ty() == Scalar::Bool { x.convert(Scalar::U8) } else { x };
        let converted = x.convert(scalar::<T>());
        result(converted.convert(x.ty()).eq(x) & converted.lt(0).eq(x.lt(0)), converted, Value::unit())
    };

    cast_signed(x) = x.convert(x.ty().signed());
    cast_unsigned(x) = unsigned(x);
    unsigned_abs(x) = unsigned(select(x.lt(0), -x, x));
    abs_diff(a, b) = unsigned(select(a.lt(b), b - a, a - b));
    is_positive(x) = x.gt(0);
    is_negative(x) = x.lt(0);

    count_ones(x) = x.unary(Unary::CountOnes);
    count_zeros(x) = (!x).unary(Unary::CountOnes);
    leading_zeros(x) = x.unary(Unary::LeadingZeros);
    leading_ones(x) = (!x).unary(Unary::LeadingZeros);
    trailing_zeros(x) = x.unary(Unary::TrailingZeros);
    trailing_ones(x) = (!x).unary(Unary::TrailingZeros);
    reverse_bits(x) = x.unary(Unary::ReverseBits);
    swap_bytes(x) = swap_bytes(x);
    rotate_left(x, by) = rotate_left(x, by);
    rotate_right(x, by) = rotate_left(x, -by);

    div_ceil(a, b) = operate(Operator::Div, a, b) + (a % b).ne(0).convert(a.ty());
    is_multiple_of(a, b) = select(b.eq(0), a, a % b.binary(Binary::Max, 1)).eq(0);
    next_multiple_of(a, b) = {
        let rest = operate(Operator::Rem, a, b);
        operate(Operator::Add, a, select(rest.eq(0), rest, b - rest))
    };
    is_power_of_two(x) = x.unary(Unary::CountOnes).eq(1);
    next_power_of_two(x) = {
        let zeros = (x - 1).unary(Unary::LeadingZeros) & (width(x) - 1);
        let below = select(x.le(1), x.zeroed(), x.greatest() >> zeros);
        forbid_overflow(Checks::Debug, "add", || below.eq(x.greatest()));
        below + 1
    };
    ilog2(x) = {
        if checks() >= Checks::Release {
            fail_if(x.le(0), "argument of integer logarithm must be positive", &[]);
        }
        -x.unary(Unary::LeadingZeros) + (width(x) - 1)
    };
}

fn width(x: Value) -> i64 {
    x.ty().bits().into()
}

fn unsigned(x: Value) -> Value {
    x.reinterpret(x.ty().unsigned())
}

fn saturate(operation: Binary, a: Value, b: Value, downwards: Value) -> Value {
    select(overflows(operation, a, b), select(downwards, a.least(), a.greatest()), a.binary(operation, b))
}

fn checked_division(operation: Binary, a: Value, b: Value) -> Value {
    let fails = b.eq(0) | Value::constant(a.ty().is_signed()) & b.eq(-1) & a.eq(a.least());
    option(!fails, a.binary(operation, select(fails, b.zeroed() + 1, b)))
}

fn checked_pow(x: Value, exponent: Value) -> Value {
    let has_overflowed = Value::constant(false).variable();
    let value = power(x, exponent, &|a, b| {
        has_overflowed.write(has_overflowed.read() | overflows(Binary::Mul, a, b));
        a * b
    });
    option(!has_overflowed.read(), value)
}

fn rotate_left(x: Value, by: Value) -> Value {
    let (bits, mask) = (unsigned(x), width(x) - 1);
    (bits << (by & mask) | bits >> (-by & mask)).reinterpret(x.ty())
}

pub(super) fn swap_bytes(x: Value) -> Value {
    let bits = unsigned(x);
    let byte = |shift: i64| (bits >> shift & 255) << (width(x) - 8 - shift);
    (0..width(x)).step_by(8).fold(bits.zeroed(), |swapped, shift| swapped | byte(shift)).reinterpret(x.ty())
}
