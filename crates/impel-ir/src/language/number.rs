//! The methods that integers and floats share, and those of characters and `Ordering`.

use super::comparison::order_of;
use super::method::{by_value, methods, methods_of};
use super::operators::scalar;
use super::{Character, Operator, Primitive, float, integer, negate, operate};
use crate::trace::{Value, block, branch, repeat, select, when};
use crate::{Binary, Layout, Scalar, Unary};

methods! {
    for T: Primitive, by_value;
    clone(x) = x;
    from(x) = {
        #[cfg(feature = "half")]
        let x = super::foreign::half::widened(x);
        x.convert(scalar::<T>())
    };
    cast_from(x) = x.convert(scalar::<T>());
    lesser(a, b) = a.binary(Binary::Min, b);
    greater(a, b) = a.binary(Binary::Max, b);
    abs(x) = if x.ty().is_float() { x.unary(Unary::Abs) } else { select(x.lt(0), negate(x), x) };
    signum(x) = if x.ty().is_float() { float::signum(x) } else { ordering(x, x.zeroed()).convert(x.ty()) };
    rem_euclid(a, b) = {
        let rest = operate(Operator::Rem, a, b);
        select(rest.lt(0), select(b.lt(0), rest - b, rest + b), rest)
    };
    div_euclid(a, b) = {
        let exact = operate(Operator::Div, a, b);
        let whole = if a.ty().is_float() { exact.unary(Unary::Trunc) } else { exact };
        select((a % b).lt(0), select(b.gt(0), whole - 1, whole + 1), whole)
    };
    to_le_bytes(x) = x.words().words_as(&bytes(x.ty()));
    to_be_bytes(x) = integer::swap_bytes(x).words().words_as(&bytes(x.ty()));
    from_le_bytes(array) = array.words().words_as(&scalar::<T>().into());
    from_be_bytes(array) = integer::swap_bytes(array.words().words_as(&scalar::<T>().into()));
}

methods_of! {
    [] std::cmp::Ordering, and references, by_value;
    reverse(order) = order_of(order.gt(0), order.lt(0));
    then(first, second) = order_of(first.lt(0) | first.le(0) & second.lt(0), first.gt(0) | second.gt(0));
    then_with(first, second) = branch(first.eq(0), &|| second.call(&[]), &|| Some(first))?;
    is_lt(order) = order.lt(0);
    is_le(order) = order.le(0);
    is_eq(order) = order.eq(0);
    is_ne(order) = order.ne(0);
    is_ge(order) = order.ge(0);
    is_gt(order) = order.gt(0);
}

methods! {
    for T: Character, by_value;
    is_ascii(c) = c.lt(128);
    is_ascii_digit(c) = is_between(c, b'0', b'9');
    is_ascii_lowercase(c) = is_between(c, b'a', b'z');
    is_ascii_uppercase(c) = is_between(c, b'A', b'Z');
    is_ascii_alphabetic(c) = is_between(c | 32, b'a', b'z');
    is_ascii_alphanumeric(c) = is_between(c | 32, b'a', b'z') | is_between(c, b'0', b'9');
    is_ascii_graphic(c) = is_between(c, b'!', b'~');
    is_ascii_whitespace(c) = c.eq(32) | is_between(c, b'\t', b'\r') & c.ne(11);
    to_ascii_lowercase(c) = select(is_between(c, b'A', b'Z'), c | 32, c);
    to_ascii_uppercase(c) = select(is_between(c, b'a', b'z'), c ^ 32, c);
}

/// `a.cmp(&b)`, which is -1, 0 or 1.
pub(super) fn ordering(a: Value, b: Value) -> Value {
    order_of(operate(Operator::Lt, a, b), operate(Operator::Gt, a, b))
}

fn is_between(character: Value, first: u8, last: u8) -> Value {
    (character - i64::from(first)).le(i64::from(last - first))
}

fn bytes(ty: Scalar) -> Layout {
    Layout::from(Scalar::U8).array(ty.size())
}

/// `base` to an unsigned power, by squaring. It never squares once more than it must, which could overflow.
pub(super) fn power(base: Value, exponent: Value, multiply: &dyn Fn(Value, Value) -> Value) -> Value {
    times_power(base.zeroed() + 1, base, exponent, multiply)
}

/// `factor` times the [`power`], for any type.
pub(super) fn times_power(
    factor: Value,
    base: Value,
    exponent: Value,
    multiply: &dyn Fn(Value, Value) -> Value,
) -> Value {
    let [result, base, exponent] = [factor, base, exponent].map(Value::variable);
    let update = |place: Value| {
        place.write(multiply(place.read(), base.read()));
        Some(Value::unit())
    };
    let step = || {
        let bits = exponent.read();
        exponent.write(bits >> 1);
        when((bits & 1).eq(1), &|| update(result))?;
        when(bits.gt(1), &|| update(base))
    };
    match exponent.read().known() {
        Some(known) => (0..128 - known.leading_zeros()).try_fold(result, |_, _| step()),
        None => block(&|done| {
            repeat(&|| when(exponent.read().eq(0), &|| done.leave(result)).and_then(|_| step()))
        }),
    };
    result.read()
}
