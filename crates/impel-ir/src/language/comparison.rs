//! `==`, `<`, `cmp` and their kin, for every type that a device compares.
//!
//! The operands of the traits' functions may be references or places.

use std::cmp::Reverse;
use std::marker::PhantomData;

use super::iterator::for_each_index;
use super::method::{by_value, methods, methods_of};
use super::overload::returned;
use super::variant::{has_value, inside, option};
use super::{Operands, Operator, Slot, operate};
use crate::trace::{Flow, Value, block, branch, fail_if, select, unsupported, when};
use crate::{Binary, Member, Scalar};

/// Arrays up to this long are compared with no loop.
const MOST_UNROLLED: u128 = 32;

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

/// The length that both have, if it is known and short.
fn unrolled_len(a: Value, b: Value) -> Option<u32> {
    a.len().known().filter(|&len| len <= MOST_UNROLLED && b.len().known() == Some(len)).map(|len| len as u32)
}

/// What `decide` says of the first items that differ, or else what `by_length` says of the lengths.
fn at_mismatch(
    equal: Equal,
    [a, b]: [Value; 2],
    decide: &dyn Fn(Value, Value) -> Flow,
    by_length: &dyn Fn(Value, Value) -> Flow,
) -> Flow {
    block(&|decided| {
        for_each_index(a.len().binary(Binary::Min, b.len()), &|index| {
            let (a, b) = (a.at(index).read(), b.at(index).read());
            when(!equal(a, b)?, &|| decided.leave(decide(a, b)?))
        })?;
        by_length(a.len(), b.len())
    })
}

pub(super) fn equal_items(equal: Equal, a: Value, b: Value) -> Flow {
    let [yes, no] = [true, false].map(Value::constant);
    if let Some(len) = unrolled_len(a, b) {
        return (0..len).map(Value::constant).try_fold(yes, |all, at| Some(all & equal(a.at(at), b.at(at))?));
    }
    branch(a.len().eq(b.len()), &|| at_mismatch(equal, [a, b], &|_, _| Some(no), &|_, _| Some(yes)), &|| {
        Some(no)
    })
}

fn less_items(equal: Equal, less: Less, a: Value, b: Value, or_equal: bool) -> Flow {
    let Some(len) = unrolled_len(a, b) else {
        return at_mismatch(equal, [a, b], &|a, b| less(a, b, false), &|a, b| usize::less(a, b, or_equal));
    };
    (0..len).rev().map(Value::constant).try_fold(Value::constant(or_equal), |rest, at| {
        let (a, b) = (a.at(at).read(), b.at(at).read());
        Some(less(a, b, false)? | equal(a, b)? & rest)
    })
}

/// `present` of the contents if both options have some, and otherwise `absent` of whether each has.
fn of_options(
    a: Value,
    b: Value,
    present: &dyn Fn(Value, Value) -> Flow,
    absent: fn(Value, Value, bool) -> Flow,
    or_equal: bool,
) -> Flow {
    let (has_a, has_b) = (has_value(a), has_value(b));
    branch(has_a & has_b, &|| present(inside(a), inside(b)), &|| absent(has_a, has_b, or_equal))
}

/// The model of arrays and slices.
pub struct Items<T>(PhantomData<T>);

/// Implements the traits for a type that holds `T`s, as far as those have them.
macro_rules! compared {
    (
        [$($item:ident $(: ?$sized:ident)?),*] [$($constant:tt)*] $ty:ty, $model:ty;
        equal($a:ident, $b:ident) = $equal:expr;
        less($or_equal:ident) = $less:expr;
        $(ordering = $ordering:expr;)?
        $(is_exclusive = $is_exclusive:expr;)?
    ) => {
        #[diagnostic::do_not_recommend]
        impl<$($item: Equatable $(+ ?$sized)?,)* $($constant)*> Equatable for $ty {
            type Model = $model;

            fn equal($a: Value, $b: Value) -> Flow {
                $equal
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($item: Ordered $(+ ?$sized)?,)* $($constant)*> Ordered for $ty {
            fn less($a: Value, $b: Value, $or_equal: bool) -> Flow {
                $less
            }

            $(fn ordering($a: Value, $b: Value) -> Flow {
                $ordering
            })?
        }

        impl<$($item: Ranked $(+ ?$sized)?,)* $($constant)*> Ranked for $ty {
            $(const IS_EXCLUSIVE: bool = $is_exclusive;)?
        }
    };
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        compared! {
            [] [] $ty, Self;
            equal(a, b) = Some(operate(Operator::Eq, a, b));
            less(or_equal) = Some(operate(if or_equal { Operator::Le } else { Operator::Lt }, a, b));
        }
    )*};
}

scalars!(
    u8,
    u16,
    u32,
    u64,
    u128,
    usize,
    i8,
    i16,
    i32,
    i64,
    i128,
    isize,
    f32,
    f64,
    bool,
    char,
    std::cmp::Ordering,
    ()
);

macro_rules! references {
    ($($ty:ty: $is_exclusive:literal),*) => {$(
        compared! {
            [T: ?Sized] [] $ty, T::Model;
            equal(a, b) = T::equal(a, b);
            less(or_equal) = T::less(a, b, or_equal);
            ordering = T::ordering(a, b);
            is_exclusive = $is_exclusive;
        }
    )*};
}

references!(&T: false, &mut T: true);

macro_rules! tuple {
    ($($name:ident $index:tt),*) => {
        compared! {
            [$($name),*] [] ($($name,)*), ($($name::Model,)*);
            equal(a, b) = equal_fields(&[$((Member::Index($index), $name::equal)),*], a, b);
            less(or_equal) = less_fields(&[$((Member::Index($index), $name::equal, $name::less)),*], a, b, or_equal);
        }
    };
}

for_each_tuple!(tuple);

compared! {
    [T] [const N: usize] [T; N], Items<T::Model>;
    equal(a, b) = equal_items(T::equal, a, b);
    less(or_equal) = less_items(T::equal, T::less, a, b, or_equal);
}

compared! {
    [T] [] [T], Items<T::Model>;
    equal(a, b) = equal_items(T::equal, a, b);
    less(or_equal) = less_items(T::equal, T::less, a, b, or_equal);
    ordering = at_mismatch(T::equal, [a, b], &T::ordering, &usize::ordering);
}

compared! {
    [T] [] Reverse<T>, Reverse<T::Model>;
    equal(a, b) = T::equal(a.field(0), b.field(0));
    less(or_equal) = T::less(b.field(0), a.field(0), or_equal);
}

compared! {
    [T] [] Option<T>, Option<T::Model>;
    equal(a, b) = of_options(a, b, &T::equal, |a, b, _| bool::equal(a, b), true);
    less(or_equal) = of_options(a, b, &|a, b| T::less(a, b, or_equal), bool::less, or_equal);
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
