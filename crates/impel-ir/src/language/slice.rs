//! The methods of slices and arrays, but for those that need an order.

use super::comparable::equal_items;
use super::iterator::for_each_index;
use super::library::array_of;
use super::method::{assign, by_value, methods, methods_of};
use super::operators::locate;
use super::sequence::Sequence;
use super::variant::option;
use super::{Equal, Equatable, Indexable, index, swap};
use crate::Binary;
use crate::trace::{Flow, Value, block, branch, fail_if, select, when};

/// A type that has the methods of a slice.
pub trait Slice {
    /// What it holds.
    type Item;
}

impl<T> Slice for [T] {
    type Item = T;
}

impl<T, const N: usize> Slice for [T; N] {
    type Item = T;
}

impl<T: Slice + ?Sized> Slice for &T {
    type Item = T::Item;
}

impl<T: Slice + ?Sized> Slice for &mut T {
    type Item = T::Item;
}

pub(super) fn at(index: u64) -> Value {
    Value::constant(index)
}

/// A reference to `len` items from `start` on, with no check.
fn part(items: Value, start: Value, len: Value) -> Value {
    items.items_from(start, len).borrow()
}

fn iter(items: Value) -> Value {
    Value::record(&[("items", part(items, at(0), items.len()))])
}

fn get(items: Value, position: Value) -> Value {
    let mut is_inside = Value::constant(true);
    let place = locate(items, position, &mut |is_outside, _, _| is_inside = is_inside & !is_outside());
    option(is_inside, place.borrow())
}

/// The item at `index` and the others, which start at `rest`, unless there are no items.
fn split_off(items: Value, index: Value, rest: Value) -> Value {
    option(items.len().ne(0), Value::tuple(&[items.at(index).borrow(), part(items, rest, items.len() - 1)]))
}

fn split_at(items: Value, mid: Value) -> Value {
    fail_if(mid.gt(items.len()), "mid > len", &[]);
    Value::tuple(&[part(items, at(0), mid), part(items, mid, items.len() - mid)])
}

fn windows(items: Value, size: Value) -> Value {
    fail_if(size.eq(0), "window size must be non-zero", &[]);
    let count = select(size.gt(items.len()), at(0), items.len() - size + 1);
    Sequence::counted(count, move |start| Some(part(items, start, size))).value()
}

fn chunks(items: Value, size: Value, is_exact: bool) -> Value {
    fail_if(size.eq(0), "chunk size must be non-zero", &[]);
    let (len, divisor) = (items.len(), size.binary(Binary::Max, 1));
    let count = len / divisor + if is_exact { at(0) } else { (len % divisor).ne(0).convert(len.ty()) };
    let chunk = move |index: Value| {
        let start = index * size;
        Some(part(items, start, if is_exact { size } else { size.binary(Binary::Min, len - start) }))
    };
    Sequence::counted(count, chunk).value()
}

fn fill(items: Value, item: &dyn Fn(Value) -> Value) -> Flow {
    for_each_index(items.len(), &|index| assign(items.at(index), item(index)))
}

fn copy_from_slice(items: Value, source: Value) -> Flow {
    let cause = "copy_from_slice: source slice length ({0}) does not match destination slice length ({1})";
    fail_if(source.len().ne(items.len()), cause, &[source.len(), items.len()]);
    fill(items, &|index| source.at(index).read())
}

fn reverse(items: Value) -> Flow {
    let len = items.len();
    for_each_index(len / 2, &|index| Some(swap(items.at(index), items.at(len - 1 - index))))
}

fn contains(items: Value, wanted: Value, equal: Equal) -> Flow {
    block(&|found| {
        for_each_index(items.len(), &|index| {
            when(equal(items.at(index), wanted)?, &|| found.leave(Value::constant(true)))
        })?;
        Some(Value::constant(false))
    })
}

fn has_at(items: Value, start: Value, wanted: Value, equal: Equal) -> Flow {
    let compare = || equal_items(equal, part(items, start, wanted.len()), wanted);
    branch(wanted.len().le(items.len()), &compare, &|| Some(Value::constant(false)))
}

/// The place of the items, which for a temporary array is its own.
pub(super) fn writable(items: Value) -> Value {
    items.target().writable()
}

methods! {
    for T: Indexable, Value::target;
    len(items) = items.len();
    is_empty(items) = items.len().eq(0);
    swap(items, a, b) = {
        let items = items.borrow_mut();
        swap(index(items, a).borrow_mut(), index(items, b).borrow_mut())
    };
}

methods_of! {
    [T: Slice + ?Sized] T, Value::target;
    iter(items) = iter(items);
    as_slice(items) = part(items, at(0), items.len());
    get(items, position) = get(items, position);
    first(items) = get(items, at(0));
    last(items) = get(items, items.len() - 1);
    split_first(items) = split_off(items, at(0), at(1));
    split_last(items) = split_off(items, items.len() - 1, at(0));
    split_at(items, mid) = split_at(items, mid);
    windows(items, size) = windows(items, size);
    chunks(items, size) = chunks(items, size, false);
    chunks_exact(items, size) = chunks(items, size, true);
}

methods_of! {
    [T: Slice + ?Sized] T, writable;
    iter_mut(items) = iter(items);
    get_mut(items, position) = get(items, position);
    first_mut(items) = get(items, at(0));
    last_mut(items) = get(items, items.len() - 1);
    split_at_mut(items, mid) = split_at(items, mid);
    fill(items, value) = fill(items, &|_| value)?;
    copy_from_slice(items, source) = copy_from_slice(items, source)?;
    reverse(items) = reverse(items)?;
}

methods_of! {
    [T: Slice<Item: Equatable> + ?Sized] T, Value::target;
    contains(items, wanted) = contains(items, wanted, T::Item::equal)?;
    starts_with(items, wanted) = has_at(items, at(0), wanted, T::Item::equal)?;
    ends_with(items, wanted) = has_at(items, items.len() - wanted.len(), wanted, T::Item::equal)?;
}

methods_of! {
    [T, const N: usize] [T; N], and references, by_value;
    map(items, change) = array_of(N, &|index| change.call(&[items.at(index).read()]))?;
}
