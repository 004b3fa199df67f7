//! Rust's operators, with the panics that they have.

use super::method::by_value;
use super::{Primitive, Slot};
use crate::trace::{Checks, Value, checks, fail_if, select};
use crate::{Binary, Element, Scalar};

/// A binary operator other than `&&` and `||`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "Rust defines them")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// `left operator right`.
pub fn operate(operator: Operator, left: Value, right: Value) -> Value {
    let (a, b) = (by_value(left), by_value(right));
    match operator {
        Operator::Add => arithmetic(Binary::Add, a, b, "add"),
        Operator::Sub => arithmetic(Binary::Sub, a, b, "subtract"),
        Operator::Mul => arithmetic(Binary::Mul, a, b, "multiply"),
        Operator::Div => division(Binary::Div, a, b, "divide by zero", "divide"),
        Operator::Rem => division(
            Binary::Rem,
            a,
            b,
            "calculate the remainder with a divisor of zero",
            "calculate the remainder",
        ),
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::Shl => a << shift_amount(a, b, "shift left"),
        Operator::Shr => a >> shift_amount(a, b, "shift right"),
        Operator::Eq => compare(Binary::Eq, a, b),
        Operator::Ne => !compare(Binary::Eq, a, b),
        Operator::Lt => compare(Binary::Lt, a, b),
        Operator::Le => compare(Binary::Le, a, b),
        Operator::Gt => compare(Binary::Lt, b, a),
        Operator::Ge => compare(Binary::Le, b, a),
    }
}

/// `place operator= right`. As in Rust, the right side comes first.
pub fn assign_with(operator: Operator, right: Value, place: Value) -> Value {
    place.write(operate(operator, place, right));
    Value::unit()
}

/// `-operand`.
pub fn negate(operand: Value) -> Value {
    let operand = by_value(operand);
    if !operand.ty().is_float() {
        forbid_overflow(Checks::Debug, "negate", || operand.eq(operand.least()));
    }
    -operand
}

/// `!operand`.
pub fn not(operand: Value) -> Value {
    !by_value(operand)
}

/// `operand as T`.
#[inline(never)]
pub fn cast<T: Primitive>(_: Slot<T>, operand: Value) -> Value {
    by_value(operand).convert(scalar::<T>())
}

pub(super) fn scalar<T: Primitive + ?Sized>() -> Scalar {
    T::Scalar::layout().scalar()
}

/// `items[position]`, where the position is an integer or a range.
pub fn index(items: Value, position: Value) -> Value {
    locate(items, position, &mut |is_outside, cause, details| {
        if checks() >= Checks::Release {
            fail_if(is_outside(), cause, details);
        }
    })
}

/// Is shown each way in which a position can be out of bounds: the test, the panic's message and its details.
pub(super) type BoundsCheck<'a> = dyn FnMut(&dyn Fn() -> Value, &str, &[Value]) + 'a;

/// As [`index`], with checks of the caller's own.
pub(super) fn locate(items: Value, position: Value, check: &mut BoundsCheck<'_>) -> Value {
    let len = items.len();
    if position.is_scalar() {
        let position = position.convert(Scalar::U64);
        check(
            &|| position.ge(len),
            "index out of bounds: the len is {0} but the index is {1}",
            &[len, position],
        );
        return items.at(position);
    }
    let start = position.find_field("start").unwrap_or(Value::constant(0u64));
    let (end, is_past) = match (position.find_field("last"), position.find_field("end").unwrap_or(len)) {
        (Some(last), _) => (select(last.lt(len), last + 1, last), last.ge(len)),
        (None, end) => (end, end.gt(len)),
    };
    check(&|| start.gt(len), "range start index {0} out of range for slice of length {1}", &[start, len]);
    check(&|| is_past, "range end index {0} out of range for slice of length {1}", &[end, len]);
    check(&|| start.gt(end), "slice index starts at {0} but ends at {1}", &[start, end]);
    items.items_from(start, end - start)
}

pub(super) fn forbid_overflow(level: Checks, verb: &str, overflowed: impl FnOnce() -> Value) {
    if checks() >= level {
        fail_if(overflowed(), &format!("attempt to {verb} with overflow"), &[]);
    }
}

fn arithmetic(operation: Binary, a: Value, b: Value, verb: &str) -> Value {
    if !a.ty().is_float() {
        forbid_overflow(Checks::Debug, verb, || overflows(operation, a, b));
    }
    a.binary(operation, b)
}

/// Whether adding, subtracting or multiplying the integers wraps.
pub(super) fn overflows(operation: Binary, a: Value, b: Value) -> Value {
    let (ty, wrapped) = (a.ty(), a.binary(operation, b));
    match (operation, ty.is_signed()) {
        (Binary::Add, false) => wrapped.lt(a),
        (Binary::Add, true) => ((a ^ wrapped) & (b ^ wrapped)).lt(0),
        (Binary::Sub, false) => a.lt(b),
        (Binary::Sub, true) => ((a ^ b) & (a ^ wrapped)).lt(0),
        _ if ty.size() < 4 => {
            (a.convert(Scalar::I32) * b.convert(Scalar::I32)).ne(wrapped.convert(Scalar::I32))
        }
        (_, false) if ty.size() < 16 => a.binary(Binary::MulHigh, b).ne(0),
        (_, true) if ty.size() < 16 => a.binary(Binary::MulHigh, b).ne(wrapped >> i64::from(ty.bits() - 1)),
        (_, signed) => {
            let negates = Value::constant(signed) & a.eq(-1);
            let trivial = a.eq(0) | negates;
            let undone = wrapped / select(trivial, Value::from_bits(ty, 1), a);
            select(trivial, negates & b.eq(b.least()), undone.ne(b))
        }
    }
}

fn division(operation: Binary, a: Value, b: Value, by_zero: &str, verb: &str) -> Value {
    if !a.ty().is_float() && checks() >= Checks::Release {
        fail_if(b.eq(0), &format!("attempt to {by_zero}"), &[]);
        forbid_overflow(Checks::Release, verb, || {
            Value::constant(a.ty().is_signed()) & b.eq(-1) & a.eq(a.least())
        });
    }
    a.binary(operation, b)
}

fn shift_amount(value: Value, amount: Value, verb: &str) -> Value {
    let width = i64::from(value.ty().bits());
    forbid_overflow(Checks::Debug, verb, || amount.convert(amount.ty().unsigned()).ge(width));
    if checks() == Checks::None { amount } else { amount.convert(Scalar::U32) & (width - 1) }
}

/// Compares scalars, or tuples, structs and arrays from their first items on.
fn compare(operation: Binary, a: Value, b: Value) -> Value {
    if a.is_scalar() {
        return a.binary(operation, b);
    }
    let pairs = a.items().into_iter().zip(b.items());
    pairs.rev().fold(Value::constant(operation != Binary::Lt), |rest, (a, b)| {
        let (a, b) = (by_value(a), by_value(b));
        // A selection between `bool`s would go through integer registers.
        let is_tied = compare(Binary::Eq, a, b) & rest;
        if operation == Binary::Eq { is_tied } else { compare(Binary::Lt, a, b) | is_tied }
    })
}
