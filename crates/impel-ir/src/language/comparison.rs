//! `==`, `<`, `cmp` and their kin, for every type that a device compares.
//!
//! The operands of the traits' functions may be references or places.

use super::method::{by_value, methods, methods_of};
use super::overload::returned;
use super::variant::{has_value, inside, option};
use super::{Operands, Operator, Slot};
use crate::trace::{Flow, Value, branch, fail_if, select, unsupported};
use crate::{Binary, Member, Scalar};

/// A type whose `==` a device has.
#[diagnostic::on_unimplemented(
    message = "comparing `{Self}` exists only for the host",
    label = "it has no device form",
    note = "put `#[device]` above the `#[derive(PartialEq)]` of a struct of your own, or on its `impl PartialEq`"
)]
pub trait Equatable {
    /// What the types that this one compares with have in common.
    type Model;

    /// `a == b`.
    fn equal(a: Value, b: Value) -> Flow;
}

/// A type whose `<` a device has.
#[diagnostic::on_unimplemented(
    message = "ordering `{Self}` exists only for the host",
    label = "it has no device form",
    note = "put `#[device]` above the `#[derive(PartialOrd)]` of a struct of your own, or on its `impl PartialOrd`"
)]
pub trait Ordered: Equatable {
    /// `a < b`, or `a <= b`.
    fn less(a: Value, b: Value, or_equal: bool) -> Flow;

    /// `a.cmp(&b)`.
    fn ordering(a: Value, b: Value) -> Flow {
        let (a, b) = (by_value(a), by_value(b));
        Some(order_of(Self::less(a, b, false)?, Self::less(b, a, false)?))
    }
}

/// A type whose `cmp`, `min` and `max` follow from its `<`.
pub trait Ranked: Ordered {
    /// Whether it is a `&mut`.
    const IS_EXCLUSIVE: bool = false;
}

/// An [`Equatable::equal`].
pub type Equal = fn(Value, Value) -> Flow;

/// An [`Ordered::less`].
pub type Less = fn(Value, Value, bool) -> Flow;

/// `a == b`.
pub fn equal<L, R>(_: Operands<L, R>, a: Value, b: Value) -> Value
where
    L: Equatable + ?Sized,
    R: Equatable<Model = L::Model> + ?Sized,
{
    returned(L::equal(a, b))
}

/// `a < b` or its kin.
pub fn order<L, R>(_: Operands<L, R>, operator: Operator, a: Value, b: Value) -> Value
where
    L: Ordered + ?Sized,
    R: Equatable<Model = L::Model> + ?Sized,
{
    let (a, b) = if matches!(operator, Operator::Lt | Operator::Le) { (a, b) } else { (b, a) };
    returned(L::less(a, b, matches!(operator, Operator::Le | Operator::Ge)))
}

/// Notes the type of the key that a `_by_key` method's closure gives.
pub fn note_key<T, K>(_: Slot<K>, item: T, key: &mut impl FnMut(T) -> K) -> K {
    key(item)
}

/// The closure that compares two keys, which the `_by_key` methods take after their own arguments.
pub fn order_of_keys<K: Ordered>(_: Slot<K>) -> Value {
    comparator(K::ordering)
}

pub(super) fn comparator(ordering: fn(Value, Value) -> Flow) -> Value {
    Value::closure(move |pair| ordering(pair[0], pair[1]))
}

/// In this form, the vendor's compiler folds a test of the sign back into the comparison.
pub(super) fn order_of(is_less: Value, is_greater: Value) -> Value {
    select(is_less, Value::constant(-1i8), is_greater.convert(Scalar::I8))
}

/// `==` by the twin of a type's own `eq`.
pub fn equal_by(eq: fn(&[Value]) -> Flow, a: Value, b: Value) -> Flow {
    eq(&[a, b].map(|operand| operand.target().borrow()))
}

/// `<` or `<=` by the twin of a type's own `partial_cmp`.
pub fn less_by(partial_cmp: fn(&[Value]) -> Flow, a: Value, b: Value, or_equal: bool) -> Flow {
    let order = equal_by(partial_cmp, a, b)?;
    branch(has_value(order), &|| Some(inside(order).lt(i64::from(or_equal))), &|| {
        Some(Value::constant(false))
    })
}

/// `==` of a struct or a tuple.
pub fn equal_fields(fields: &[(Member, Equal)], a: Value, b: Value) -> Flow {
    let and =
        |all: Value, &(member, equal): &(Member, Equal)| Some(all & equal(a.field(member), b.field(member))?);
    fields.iter().try_fold(Value::constant(true), and)
}

/// `<` or `<=` of a struct or a tuple, from its first field on.
pub fn less_fields(fields: &[(Member, Equal, Less)], a: Value, b: Value, or_equal: bool) -> Flow {
    fields.iter().rev().try_fold(Value::constant(or_equal), |rest, &(member, equal, less)| {
        let (a, b) = (by_value(a.field(member)), by_value(b.field(member)));
        // A selection between `bool`s would go through integer registers.
        Some(less(a, b, false)? | equal(a, b)? & rest)
    })
}

methods! {
    for T: Ranked, Value::target;
    cmp(a, b) = T::ordering(a, b)?;
    partial_cmp(a, b) = option(T::less(a, b, true)? | T::less(b, a, false)?, T::ordering(a, b)?);
}

methods_of! {
    [T: Ranked] T, by_value;
    min(a, b) = extreme(Binary::Min, T::less, T::IS_EXCLUSIVE, a, b)?;
    max(a, b) = extreme(Binary::Max, T::less, T::IS_EXCLUSIVE, a, b)?;
    clamp(x, low, high) = {
        let (low, high) = (chosen(T::IS_EXCLUSIVE, low), by_value(high));
        let is_float = x.is_scalar() && x.ty().is_float();
        fail_if(!T::less(low, high, true)?, if is_float { "min > max, or either was NaN" } else { "min > max" }, &[]);
        if x.is_scalar() && x.ty() != Scalar::Bool {
            return Some(select(x.lt(low), low, select(x.gt(high), high, x)));
        }
        let capped = branch(T::less(high, x, false)?, &|| Some(high), &|| Some(x))?;
        branch(T::less(x, low, false)?, &|| Some(low), &|| Some(capped))?
    };
}

/// The value of an argument that a method may give as its result.
fn chosen(is_exclusive: bool, argument: Value) -> Value {
    // The result is a copy, so a write through it would be lost. A `&mut f32` also comes here, but with a number.
    if is_exclusive && argument.is_reference() {
        unsupported("`min`, `max` and `clamp` cannot choose between `&mut` references; use `if`");
    }
    by_value(argument)
}

fn extreme(operation: Binary, less: Less, is_exclusive: bool, a: Value, b: Value) -> Flow {
    let (a, b) = (by_value(a), chosen(is_exclusive, b));
    if a.is_scalar() && a.ty() != Scalar::Bool {
        return Some(a.binary(operation, b));
    }
    let (if_descending, otherwise) = if operation == Binary::Min { (b, a) } else { (a, b) };
    branch(less(b, a, false)?, &|| Some(if_descending), &|| Some(otherwise))
}
