//! The family of sorted sequences: searches, merge and the set operations.
//!
//! Outputs are checked against serial code up to a size. Above it `differ` compares them with Thrust's.

use std::cmp::Ordering;

use impel::prelude::*;

use crate::harness::{Case, Entry, Outcome, draw};
use crate::keys::{and_of, word, zipf};

const MOST_CHECKED: usize = 1 << 24;

macro_rules! lower_bounds {
    ($ty:ty, |$index:ident, $n:ident| $table_len:expr, $key:expr, $needle_count:expr, $needle:expr) => {
        |case| {
            let $n = case.n as u64;
            let table = case.dev.range(0..$table_len).map(op!(|$index| $key as $ty)).sorted()?;
            let needles = case.dev.range(0..$needle_count).map(op!(|$index| $needle as $ty)).collect()?;
            lower_bounds(case, &table, &needles)
        }
    };
}

/// The last three say whether it keeps pairs, the rest of the first input, and the rest of the second.
macro_rules! set_operation {
    ($method:ident, $values:expr, $paired:literal, $first:literal, $second:literal) => {
        |case| {
            let ((a, b), mut out) =
                (halves(case, $values(case.n))?, DeviceVec::with_capacity(case.dev, case.n)?);
            case.time(|| a.iter().assume_sorted().$method(&b).collect_into_vec(&mut out))?;
            case.digest(out.as_slice())?;
            check(case, &out, || Ok(select(&a.to_vec()?, &b.to_vec()?, [$paired, $first, $second])))
        }
    };
}

pub const CASES: [Entry; 21] = [
    ("merge u32", merge),
    ("merge_by_key u32 u32", merge_by_key),
    ("set_intersection u32", set_operation!(intersection, |n| n, true, false, false)),
    ("set_union u32", set_operation!(union, |n| n, true, true, true)),
    ("set_difference u32", set_operation!(difference, |n| n, false, true, false)),
    ("set_symmetric_difference u32", set_operation!(symmetric_difference, |n| n, false, true, true)),
    ("set_union u32 long runs", set_operation!(union, |n| n / 1000 + 1, true, true, true)),
    ("set_union_by_key u32 u32", union_by_key),
    ("lower_bound u32 random", lower_bounds!(u32, |i, n| n / 2, draw(i, 5, n), n, draw(i, 7, n))),
    ("lower_bound u32 ascending", lower_bounds!(u32, |i, n| n / 2, draw(i, 5, n), n, i)),
    ("lower_bound u32 zipf", lower_bounds!(u32, |i, n| n / 2, draw(i, 5, n), n, word(zipf(i, n), 2) % n)),
    ("lower_bound u32 narrow", lower_bounds!(u32, |i, n| n / 2, draw(i, 5, n), n, draw(i, 7, n / 1024 + 1))),
    ("lower_bound u32 table 1000", lower_bounds!(u32, |i, n| 1000, draw(i, 5, n), n, draw(i, 7, n))),
    ("lower_bound u32 table 200000", lower_bounds!(u32, |i, n| 200_000, draw(i, 5, n), n, draw(i, 7, n))),
    ("lower_bound u32 few needles", lower_bounds!(u32, |i, n| n, draw(i, 5, n), n / 256 + 1, draw(i, 7, n))),
    ("lower_bound u64 and of 3", lower_bounds!(u64, |i, n| n / 2, and_of(i, 3), n, and_of(n + i, 3))),
    ("upper_bound u32 random", upper_bounds),
    ("binary_search u32 random", contains_each),
    ("equal_range u32 random", equal_ranges),
    ("lower_bound u32 one", lower_bound),
    ("equal_range u32 one", equal_range),
];

fn drawn(case: &Case, len: usize, seed: u64, values: usize) -> impl Chain<Item = u32> {
    case.dev.range(0..len as u64).map(op!(|index| draw(index, seed, values as u64) as u32))
}

/// Two sorted inputs of half the size, with keys below `values`.
fn halves(case: &Case, values: usize) -> impel::Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    Ok((drawn(case, case.n / 2, 5, values).sorted()?, drawn(case, case.n / 2, 6, values).sorted()?))
}

fn table_and_needles(case: &Case) -> impel::Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    Ok((drawn(case, case.n / 2, 5, case.n).sorted()?, drawn(case, case.n, 7, case.n).collect()?))
}

fn check<T: Element + PartialEq + std::fmt::Debug>(
    case: &Case,
    found: &DeviceVec<T>,
    expected: impl FnOnce() -> impel::Result<Vec<T>>,
) -> Outcome {
    if case.is_checked && case.n <= MOST_CHECKED {
        case.check(found.as_slice(), expected()?.into_iter())
    } else {
        Ok(())
    }
}

/// Digests what a search found, and checks it against what `answer` says of each needle.
fn check_answers<K: Element, T: Element + bytemuck::NoUninit + PartialEq + std::fmt::Debug>(
    case: &Case,
    (table, needles): (&DeviceVec<K>, &DeviceVec<K>),
    found: &DeviceVec<T>,
    answer: fn(&[K], K) -> T,
) -> Outcome {
    case.digest(found.as_slice())?;
    check(case, found, || {
        let table = table.to_vec()?;
        needles.to_vec()?.par().map(|needle| answer(&table, needle)).collect()
    })
}

fn lower<K: Ord>(table: &[K], needle: K) -> u32 {
    table.partition_point(|key| *key < needle) as u32
}

fn upper(table: &[u32], needle: u32) -> u32 {
    table.partition_point(|key| *key <= needle) as u32
}

fn select(mut a: &[u32], mut b: &[u32], [paired, first, second]: [bool; 3]) -> Vec<u32> {
    let mut kept = Vec::new();
    while let (Some(x), Some(y)) = (a.first(), b.first()) {
        let is_kept = match x.cmp(y) {
            Ordering::Less => first,
            Ordering::Equal => paired,
            Ordering::Greater => second,
        };
        kept.extend(is_kept.then_some(x.min(y)));
        (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
    }
    kept.extend(a.iter().filter(|_| first).chain(b.iter().filter(|_| second)));
    kept
}

fn merged(a: &DeviceVec<u32>, b: &DeviceVec<u32>) -> impel::Result<Vec<u32>> {
    let mut all = [a.to_vec()?, b.to_vec()?].concat();
    all.sort();
    Ok(all)
}

fn merge(case: &Case) -> Outcome {
    let ((a, b), mut out) = (halves(case, case.n)?, DeviceVec::from_elem(case.dev, 0, case.n / 2 * 2)?);
    case.time(|| a.iter().assume_sorted().merge(&b).write_to(&mut out))?;
    case.digest(out.as_slice())?;
    check(case, &out, || merged(&a, &b))
}

fn values(case: &Case) -> impel::Result<(DeviceVec<u32>, DeviceVec<u32>)> {
    Ok((drawn(case, case.n / 2, 1, 0).collect()?, drawn(case, case.n / 2, 2, 0).collect()?))
}

fn merge_by_key(case: &Case) -> Outcome {
    let ((a, b), (a_values, b_values)) = (halves(case, case.n)?, values(case)?);
    let mut keys = DeviceVec::from_elem(case.dev, 0, case.n / 2 * 2)?;
    let (mut values, first) =
        (keys.try_clone()?, a.iter().zip(&a_values).assume_sorted_by_key(op!(|(key, _)| key)));
    case.time(|| first.merge(b.iter().zip(&b_values)).write_to((&mut keys, &mut values)))?;
    case.digest(keys.as_slice())?;
    case.digest(values.as_slice())?;
    check(case, &keys, || merged(&a, &b))
}

fn union_by_key(case: &Case) -> Outcome {
    let ((a, b), (a_values, b_values)) = (halves(case, case.n)?, values(case)?);
    let first = a.iter().zip(&a_values).assume_sorted_by_key(op!(|(key, _)| key));
    let (keys, values) = case.time_value(|| {
        let both = first.union(b.iter().zip(&b_values)).unzip()?;
        case.dev.sync().map(|()| both)
    })?;
    case.digest(keys.as_slice())?;
    case.digest(values.as_slice())?;
    check(case, &keys, || Ok(select(&a.to_vec()?, &b.to_vec()?, [true; 3])))
}

fn lower_bounds<K: Key + Ord>(case: &Case, table: &DeviceVec<K>, needles: &DeviceVec<K>) -> Outcome {
    let mut found = DeviceVec::from_elem(case.dev, 0u32, needles.len())?;
    case.time(|| table.iter().assume_sorted().lower_bounds(needles).write_to(&mut found))?;
    check_answers(case, (table, needles), &found, lower)
}

fn upper_bounds(case: &Case) -> Outcome {
    let ((table, needles), mut found) =
        (table_and_needles(case)?, DeviceVec::from_elem(case.dev, 0, case.n)?);
    case.time(|| table.iter().assume_sorted().upper_bounds(&needles).write_to(&mut found))?;
    check_answers(case, (&table, &needles), &found, upper)
}

fn contains_each(case: &Case) -> Outcome {
    let ((table, needles), mut found) =
        (table_and_needles(case)?, DeviceVec::from_elem(case.dev, false, case.n)?);
    case.time(|| table.iter().assume_sorted().contains_each(&needles).write_to(&mut found))?;
    check_answers(case, (&table, &needles), &found, |table, needle| table.binary_search(&needle).is_ok())
}

fn equal_ranges(case: &Case) -> Outcome {
    let ((table, needles), mut starts) =
        (table_and_needles(case)?, DeviceVec::from_elem(case.dev, 0, case.n)?);
    let mut ends = starts.try_clone()?;
    case.time(|| table.iter().assume_sorted().equal_ranges(&needles).write_to((&mut starts, &mut ends)))?;
    check_answers(case, (&table, &needles), &starts, lower)?;
    check_answers(case, (&table, &needles), &ends, upper)
}

fn lower_bound(case: &Case) -> Outcome {
    let (table, needle) = (drawn(case, case.n, 5, case.n).sorted()?, case.n as u32 / 3);
    let found = case.time_value(|| table.iter().assume_sorted().lower_bound(needle))?;
    case.digest_value(found);
    case.check_value(Ok(found), || table.iter().filter(op!(|key| key < needle)).count(), PartialEq::eq)
}

fn equal_range(case: &Case) -> Outcome {
    let (table, needle) = (drawn(case, case.n, 5, case.n / 8 + 1).sorted()?, case.n as u32 / 24);
    let found = case.time_value(|| table.iter().assume_sorted().equal_range(needle))?;
    case.digest_value([found.start, found.end]);
    case.check_value(Ok(found.len()), || table.iter().filter(op!(|key| key == needle)).count(), PartialEq::eq)
}
