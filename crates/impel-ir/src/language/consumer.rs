//! The methods of `Iterator` that run it.

use std::convert::identity;
use std::{array, iter, ops, slice};

use super::adaptor::map;
use super::comparison::comparator;
use super::iterator::{Lazy, drain, for_each, for_each_iterator, into_iter, next};
use super::method::{assign, methods_of};
use super::operators::scalar;
use super::sequence::Sequence;
use super::variant::{has_value, inside, nothing, some};
use super::{Equal, Equatable, Integer, Operator, Ordered, Primitive, operate};
use crate::Scalar;
use crate::trace::{Flow, Value, block, branch, when};

fn fold(items: Value, initial: Value, combine: &dyn Fn(Value, Value) -> Flow) -> Flow {
    let total = initial.variable();
    for_each(items, &|item| assign(total, combine(total.read(), item)?))?;
    Some(total.read())
}

/// `Some` of what `rest` makes of the next item in `place`, if there is one.
fn with_next(place: Value, rest: &dyn Fn(Value) -> Flow) -> Flow {
    block(&|empty| rest(next(place, Value::closure(move |_| empty.leave(nothing())))?).map(some))
}

fn reduce(items: Value, combine: &dyn Fn(Value, Value) -> Flow) -> Flow {
    let place = items.variable();
    with_next(place, &|first| fold(place.read(), first, combine))
}

fn total(items: Value, operator: Operator, ty: Scalar) -> Flow {
    let zero = Value::from_bits(ty, 0);
    let initial = if operator == Operator::Mul { zero + 1 } else { -zero };
    fold(items, initial, &|total, item| Some(operate(operator, total, item)))
}

fn count(items: Value) -> Flow {
    match Sequence::of(items) {
        Some(sequence) if !sequence.has_effects => Some(sequence.len()),
        _ => fold(items, Value::constant(0u64), &|count, _| Some(count + 1)),
    }
}

/// As in `std`, the first of equal minima and the last of equal maxima.
fn extreme(items: Value, is_max: bool, compare: Value) -> Flow {
    reduce(items, &|best, item| {
        let is_greater = compare.call(&[best.borrow(), item.borrow()])?.gt(0);
        branch(if is_max { is_greater } else { !is_greater }, &|| Some(best), &|| Some(item))
    })
}

fn extreme_by_key(items: Value, is_max: bool, key: Value, order: Value) -> Flow {
    let keyed = map(items, true, move |item| Some(Value::tuple(&[key.call(&[item.borrow()])?, item])));
    let best = extreme(
        keyed,
        is_max,
        Value::closure(move |pair| order.call(&[pair[0].field(0), pair[1].field(0)])),
    )?;
    Some(super::option(has_value(best), inside(best).field(1)))
}

/// Stops at the first item for which `test`, given its index too, holds, and gives `Some` of what `pick` makes of
/// the two.
fn find(place: Value, test: &dyn Fn(Value, Value) -> Flow, pick: fn(Value, Value) -> Value) -> Flow {
    let counter = Value::constant(0u64).variable();
    block(&|found| {
        drain(place, &|item| {
            let index = counter.read();
            when(test(index, item)?, &|| found.leave(some(pick(index, item))))?;
            assign(counter, index + 1)
        })?;
        Some(nothing())
    })
}

fn find_map(place: Value, change: Value) -> Flow {
    block(&|found| {
        drain(place, &|item| {
            let option = change.call(&[item])?;
            when(has_value(option), &|| found.leave(option))
        })?;
        Some(nothing())
    })
}

fn position(place: Value, test: Value, wanted: bool) -> Flow {
    find(place, &|_, item| Some(test.call(&[item])?.eq(Value::constant(wanted))), |index, _| index)
}

fn equal(first: Value, second: Value, equal: Equal) -> Flow {
    let second = into_iter(second).variable();
    block(&|decided| {
        let differ = Value::closure(move |_| decided.leave(Value::constant(false)));
        for_each(first, &|item| when(!equal(item, next(second, differ)?)?, &|| differ.call(&[])))?;
        Some(!has_value(with_next(second, &Some)?))
    })
}

methods_of! {
    [T: Lazy] T, Value::read;
    for_each(items, body) = for_each(items, &|item| body.call(&[item]))?;
    fold(items, initial, combine) = fold(items, initial, &|total, item| combine.call(&[total, item]))?;
    reduce(items, combine) = reduce(items, &|total, item| combine.call(&[total, item]))?;
    count(items) = count(items)?;
    min_by(items, compare) = extreme(items, false, compare)?;
    max_by(items, compare) = extreme(items, true, compare)?;
    min_by_key(items, key, order) = extreme_by_key(items, false, key, order)?;
    max_by_key(items, key, order) = extreme_by_key(items, true, key, order)?;
}

// These take `&mut self`, and leave the rest of the items.
methods_of! {
    [T: Lazy] T, identity;
    next(place) = with_next(place.writable(), &Some)?;
    nth(place, n) = find(place, &|index, _| Some(index.eq(n)), |_, item| item)?;
    find(place, test) = find(place, &|_, item| test.call(&[item.borrow()]), |_, item| item)?;
    find_map(place, change) = find_map(place, change)?;
    position(place, test) = position(place, test, true)?;
    any(place, test) = has_value(position(place, test, true)?);
    all(place, test) = !has_value(position(place, test, false)?);
}

methods_of! {
    [T: Lazy + Iterator<Item: Primitive>] T, Value::read;
    sum(items) = total(items, Operator::Add, scalar::<T::Item>())?;
    product(items) = total(items, Operator::Mul, scalar::<T::Item>())?;
}

methods_of! {
    [T: Lazy + Iterator<Item: Equatable>] T, Value::read;
    eq(first, second) = equal(first, second, T::Item::equal)?;
    ne(first, second) = !equal(first, second, T::Item::equal)?;
}

/// Other kinds of type have these names too, and only one kind can have a name by its bound.
macro_rules! shared_names {
    ([$($generics:tt)*] $ty:ty) => {
        methods_of! {
            [$($generics)*] $ty, Value::read;
            last(items) = reduce(items, &|_, item| Some(item))?;
        }

        shared_names!(@extreme [$($generics)*] $ty, "min", false);
        shared_names!(@extreme [$($generics)*] $ty, "max", true);
    };
    (@extreme [$($generics:tt)*] $ty:ty, $name:literal, $is_max:literal) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> super::Method<{ super::name($name) }> for $ty
        where
            Self: Iterator<Item: Ordered>,
        {
            fn trace(arguments: &[Value]) -> Flow {
                extreme(arguments[0], $is_max, comparator(<Self as Iterator>::Item::ordering))
            }
        }
    };
}

for_each_iterator!(shared_names);
