//! How the types of `std` compare.

use std::cmp::Reverse;
use std::marker::PhantomData;

use super::iterator::for_each_index;
use super::variant::{has_value, inside};
use super::{Equal, Equatable, Less, Operator, Ordered, Ranked, equal_fields, less_fields, operate};
use crate::trace::{Flow, Value, block, branch, when};
use crate::{Binary, Member};

/// Arrays up to this long are compared with no loop.
const MOST_UNROLLED: u128 = 32;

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
