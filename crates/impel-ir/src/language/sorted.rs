//! Searching and sorting a slice within one thread.
//!
//! Every index stays inside the slice whatever a comparator says, so none is checked.

use super::comparison::comparator;
use super::iterator::for_each;
use super::iterator::for_each_index;
use super::method::{assign, methods_of};
use super::slice::{at, writable};
use super::variant::result;
use super::{Ordered, Slice, range};
use crate::trace::{Flow, Value, block, branch, repeat_while, select, when};
use crate::{Binary, Scalar};

/// Up to this many items, a plain insertion sort is the quickest.
const SHORT: u128 = 24;

/// `Ok` of the last item of which `order` says `Equal`, or `Err` of where one would go. The number of turns depends
/// on the length alone, so a warp stays together.
fn binary_search(items: Value, order: &dyn Fn(Value) -> Flow) -> Flow {
    let order = |index| order(items.at(index).borrow());
    let search = || {
        let (base, size) = (at(0).variable(), items.len().variable());
        repeat_while(&|| {
            let half = size.read() >> 1;
            when(half.ne(0), &|| {
                let middle = base.read() + half;
                base.write(select(order(middle)?.gt(0), base.read(), middle));
                assign(size, size.read() - half)
            })?;
            Some(half.ne(0))
        })?;
        let (base, last) = (base.read(), order(base.read())?);
        Some(result(last.eq(0), base, base + last.lt(0).convert(Scalar::U64)))
    };
    branch(items.len().ne(0), &search, &|| Some(result(Value::constant(false), at(0), at(0))))
}

fn partition_point(items: Value, test: Value) -> Flow {
    let order = |item| Some(select(test.call(&[item])?, Value::constant(-1i8), Value::constant(1i8)));
    Some(binary_search(items, &order)?.field(crate::trace::ERROR))
}

/// Sorts each of the interleaved lists whose items are `gap` apart, keeping the order of ties.
fn insertion_sort(items: Value, gap: Value, compare: Value) -> Flow {
    for_each(range(&[("start", gap), ("end", items.len())]), &|start| {
        let (item, hole) = (items.at(start).read(), start.variable());
        repeat_while(&|| {
            let (here, below) = (hole.read(), hole.read() - gap);
            let earlier = items.at(below).read();
            let is_less = compare.call(&[item.borrow(), earlier.borrow()])?.lt(0);
            when(is_less, &|| assign(items.at(here), earlier).and(assign(hole, below)))?;
            Some(is_less & below.ge(gap))
        })?;
        assign(items.at(hole.read()), item)
    })
}

fn sort(items: Value, compare: Value) -> Flow {
    insertion_sort(items, at(1), compare)
}

/// Shell's sort, with each gap five elevenths of the one before.
fn sort_unstable(items: Value, compare: Value) -> Flow {
    if items.len().known().is_some_and(|len| len <= SHORT) {
        return sort(items, compare);
    }
    let gap = items.len().variable();
    repeat_while(&|| {
        let next = (gap.read() * 5 / 11).binary(Binary::Max, 1);
        gap.write(next);
        insertion_sort(items, next, compare)?;
        Some(next.gt(1))
    })
}

/// Whether `is_in_order` holds of each item and the next.
fn is_sorted(items: Value, is_in_order: &dyn Fn(Value, Value) -> Flow) -> Flow {
    block(&|descent| {
        for_each_index(items.len().binary(Binary::Max, 1) - 1, &|index| {
            let holds = is_in_order(items.at(index).borrow(), items.at(index + 1).borrow())?;
            when(!holds, &|| descent.leave(Value::constant(false)))
        })?;
        Some(Value::constant(true))
    })
}

/// The comparator of items by the `order` of their keys.
fn by_key(key: Value, order: Value) -> Value {
    Value::closure(move |pair| order.call(&[key.call(&pair[..1])?, key.call(&pair[1..])?]))
}

methods_of! {
    [T: Slice + ?Sized] T, Value::target;
    partition_point(items, test) = partition_point(items, test)?;
    binary_search_by(items, order) = binary_search(items, &|item| order.call(&[item]))?;
    binary_search_by_key(items, wanted, key, order) =
        binary_search(items, &|item| order.call(&[key.call(&[item])?, wanted]))?;
    is_sorted_by(items, test) = is_sorted(items, &|a, b| test.call(&[a, b]))?;
}

methods_of! {
    [T: Slice<Item: Ordered> + ?Sized] T, Value::target;
    binary_search(items, wanted) = binary_search(items, &|item| T::Item::ordering(item.target().read(), wanted))?;
    is_sorted(items) = is_sorted(items, &|a, b| T::Item::less(a, b, true))?;
}

methods_of! {
    [T: Slice + ?Sized] T, writable;
    sort_by(items, compare) = sort(items, compare)?;
    sort_by_key(items, key, order) = sort(items, by_key(key, order))?;
    sort_unstable_by(items, compare) = sort_unstable(items, compare)?;
    sort_unstable_by_key(items, key, order) = sort_unstable(items, by_key(key, order))?;
}

methods_of! {
    [T: Slice<Item: Ordered> + ?Sized] T, writable;
    sort(items) = sort(items, comparator(T::Item::ordering))?;
    sort_unstable(items) = sort_unstable(items, comparator(T::Item::ordering))?;
}
