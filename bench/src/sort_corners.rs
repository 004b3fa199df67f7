//! Sorts and selections at each width, in slices that start one item into their vectors.

use std::iter::once_with;

use impel::key_cmp;
use impel::prelude::*;

use crate::harness::{Case, Entry, Outcome, draw};
use crate::item::{Item, Wide, at_each_width};

pub const CASES: &[Entry] = &at_each_width![
    "sort" => sort,
    "sort by comparator" => by_comparator,
    "sort pairs with values of" => pairs,
    "argsort" => argsort,
    "sort segments" => in_segments,
    "sort segments by comparator" => in_segments_by,
    "sort long chunks" => in_chunks,
    "sort long chunks by comparator" => in_chunks_by,
    "bottom 100 of" => bottom_few,
    "bottom 100000 of" => bottom_many,
    "select_nth" => median;
    ("sort by a field of 48 bytes", by_field),
    ("sort a prefix of 2^26", prefix),
];

const MEAN_SEGMENT: usize = 100;
const CHUNK: usize = 30_000;

fn drawn<T: Item>(case: &Case, seed: u64) -> impel::Result<DeviceVec<T>> {
    T::drawn(case, case.n + 1, seed, 0)
}

fn ascending<T: Item>() -> impl Op2<T, T, std::cmp::Ordering> {
    op!(|a: T, b: T| key_cmp(&a, &b))
}

/// Holds `found` against what `expected` makes of the items after the first of `input`.
fn check<T: Item, U: Item>(
    case: &Case,
    found: DeviceSlice<U>,
    input: &DeviceVec<T>,
    expected: impl FnOnce(Vec<T>) -> Vec<U>,
) -> Outcome {
    case.digest(found)?;
    let input = if case.is_checked { input.slice(1..=case.n).to_vec()? } else { Vec::new() };
    case.check(found, once_with(|| expected(input)).flatten())
}

fn sorted<T: Item>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

fn in_place<T: Item>(
    case: &Case,
    call: impl Fn(DeviceSliceMut<T>) -> impel::Result<()>,
    serial: impl FnOnce(&mut [T]),
) -> Outcome {
    let (input, mut items) = (drawn::<T>(case, 1)?, drawn(case, 1)?);
    case.time_in_place(&mut items, |items| items.copy_from(&input), |items| call(items.slice_mut(1..)))?;
    check(case, items.slice(1..), &input, |mut items| {
        serial(&mut items);
        items
    })
}

fn sort<T: Item>(case: &Case) -> Outcome {
    in_place::<T>(case, |mut items| items.sort(), <[T]>::sort)
}

fn by_comparator<T: Item>(case: &Case) -> Outcome {
    in_place::<T>(case, |mut items| items.sort_by(ascending()), <[T]>::sort)
}

fn by_field(case: &Case) -> Outcome {
    let serial = |items: &mut [Wide]| items.sort_by_key(|item| item[0] as u32);
    in_place(case, |mut items| items.sort_by_key(op!(|item| item[0] as u32)), serial)
}

fn pairs<T: Item>(case: &Case) -> Outcome {
    let (keys, values) = (drawn::<u32>(case, 2)?, drawn::<T>(case, 1)?);
    let mut both = (keys.try_clone()?, values.try_clone()?);
    case.time_in_place(
        &mut both,
        |both| both.0.copy_from(&keys).and(both.1.copy_from(&values)),
        |both| (both.0.slice_mut(1..), both.1.slice_mut(1..)).sort_by_key(op!(|(key, _)| key)),
    )?;
    check(case, both.0.slice(1..), &keys, sorted)?;
    check(case, both.1.slice(1..), &values, |values| {
        let keys = Vec::from_iter((1..=case.n as u64).map(|index| draw(index, 2, 0) as u32));
        order_of(keys).into_iter().map(|index| values[index as usize]).collect()
    })
}

fn order_of<T: Item>(keys: Vec<T>) -> Vec<u32> {
    let mut order = Vec::from_iter(0..keys.len() as u32);
    order.sort_by_key(|&index| keys[index as usize]);
    order
}

fn argsort<T: Item>(case: &Case) -> Outcome {
    let keys = drawn::<T>(case, 1)?;
    check(case, case.time_new(|| keys.slice(1..).iter().argsort::<u32>())?.as_slice(), &keys, order_of)
}

/// Each segment starts less than the mean length after a multiple of that.
fn with_segments<T: Item>(
    case: &Case,
    call: fn(DeviceSliceMut<T>, &Segments) -> impel::Result<()>,
) -> Outcome {
    let start = |segment| segment * MEAN_SEGMENT + draw(segment as u64, 0, MEAN_SEGMENT as u64) as usize;
    let ends = (1..=case.n.div_ceil(MEAN_SEGMENT)).map(|segment| start(segment).min(case.n));
    let offsets = Vec::from_iter([0].into_iter().chain(ends));
    let segments = Segments::from_offsets(&case.dev.upload(&offsets)?, case.n)?;
    let serial = |items: &mut [T]| offsets.windows(2).for_each(|ends| items[ends[0]..ends[1]].sort());
    in_place(case, |items| call(items, &segments), serial)
}

fn in_segments<T: Item>(case: &Case) -> Outcome {
    with_segments::<T>(case, |mut items, segments| items.segments_mut(segments).sort())
}

fn in_segments_by<T: Item>(case: &Case) -> Outcome {
    with_segments::<T>(case, |mut items, segments| items.segments_mut(segments).sort_by(ascending()))
}

fn sort_chunks<T: Item>(items: &mut [T]) {
    items.chunks_mut(CHUNK).for_each(<[T]>::sort);
}

fn in_chunks<T: Item>(case: &Case) -> Outcome {
    in_place::<T>(case, |mut items| items.chunks_mut(CHUNK).sort(), sort_chunks)
}

fn in_chunks_by<T: Item>(case: &Case) -> Outcome {
    in_place::<T>(case, |mut items| items.chunks_mut(CHUNK).sort_by(ascending()), sort_chunks)
}

fn bottom<T: Item>(case: &Case, k: usize) -> Outcome {
    let items = drawn::<T>(case, 1)?;
    let least = case.time_new(|| items.slice(1..).iter().bottom_k(k))?;
    check(case, least.as_slice(), &items, |items| sorted(items).into_iter().take(k).collect())
}

fn bottom_few<T: Item>(case: &Case) -> Outcome {
    bottom::<T>(case, 100)
}

fn bottom_many<T: Item>(case: &Case) -> Outcome {
    bottom::<T>(case, 100_000)
}

fn median<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case, 1)?;
    let found = case.time_value(|| items.slice(1..).iter().select_nth(case.n / 2))?;
    check(case, case.dev.upload(&[found])?.as_slice(), &items, |items| vec![sorted(items)[case.n / 2]])
}

/// Only the device knows the length.
fn prefix(case: &Case) -> Outcome {
    let (input, len) = (drawn::<u32>(case, 1)?, DeviceValue::new(case.dev, case.n)?);
    let mut items = DeviceVec::from_elem(case.dev, 0, case.n.max(1 << 26) + 1)?;
    case.time_in_place(
        &mut items,
        |items| items.slice_mut(..=case.n).copy_from(&input),
        |items| items.slice_mut(1..).prefix_mut(&len).sort(),
    )?;
    check(case, items.slice(1..=case.n), &input, sorted)
}
