//! The runs family: neighbours, runs of keys, removal and partition, searches, and extremes.

use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome, draw};

pub const CASES: [Entry; 25] = [
    ("minmax_element f32", minmax),
    ("stable_partition u32", partition_in_place),
    ("unique u32 run 8", dedup),
    ("reduce_by_key u32 f32 run 8", |case| reduce_by_key(case, 8)),
    ("scan_by_key u32 f32 run 8", |case| inclusive_scan_by_key(case, 8)),
    ("reduce_by_key u32 f32 run 1", |case| reduce_by_key(case, 1)),
    ("reduce_by_key u32 f32 run 20000", |case| reduce_by_key(case, 20_000)),
    ("scan_by_key u32 f32 run 20000", |case| inclusive_scan_by_key(case, 20_000)),
    ("exclusive_scan_by_key u32 u32 in place", exclusive_scan_by_key),
    ("run_length_encode u32 run 8", run_lengths),
    ("unique u32 in place", dedup_in_place),
    ("unique_count u32", dedup_count),
    ("unique_by_key u32 f32 in place", dedup_by_key),
    ("adjacent_difference u32", difference),
    ("adjacent_difference u32 in place", difference_in_place),
    ("remove_if u32 half", retain),
    ("stable_partition_copy u32", partition_to),
    ("is_partitioned u32", is_partitioned),
    ("partition_point u32", partition_point),
    ("find_if u32 middle", find),
    ("mismatch u32 last", mismatch),
    ("equal u32", equal),
    ("all_of u32", all),
    ("max_element u32", max),
    ("inner_product f32", dot),
];

fn input<T: Drawn>(case: &Case) -> impel::Result<DeviceVec<T>> {
    T::on_device(case.dev, case.n, T::SEED)
}

fn host<T: Drawn>(case: &Case) -> impl Iterator<Item = T> {
    T::on_host(case.n, T::SEED)
}

/// Ascending keys whose runs have this mean length.
fn keys(case: &Case, mean: u64) -> impel::Result<DeviceVec<u32>> {
    let steps = case.dev.range(0..case.n as u64).map(op!(|index| u32::from(draw(index, 9, mean) == 0)));
    steps.inclusive_scan(op!(|a, b| a + b)).collect()
}

fn host_keys(case: &Case, mean: u64) -> impl Iterator<Item = u32> {
    (0..case.n as u64).scan(0, move |key, index| {
        *key += u32::from(draw(index, 9, mean) == 0);
        Some(*key)
    })
}

/// For each key, the total of its run's values up to its own.
fn running<T: Copy>(
    rows: impl Iterator<Item = (u32, T)>,
    add: fn(T, T) -> T,
) -> impl Iterator<Item = (u32, T)> {
    rows.scan(None, move |last: &mut Option<(u32, T)>, (key, value)| {
        *last = Some((key, last.filter(|last| last.0 == key).map_or(value, |last| add(last.1, value))));
        *last
    })
}

/// Each run's key and total.
fn totals<T: Copy>(
    rows: impl Iterator<Item = (u32, T)>,
    add: fn(T, T) -> T,
) -> impl Iterator<Item = (u32, T)> {
    let mut running = running(rows, add).peekable();
    std::iter::from_fn(move || {
        let first = running.next()?;
        std::iter::successors(Some(first), |_| running.next_if(|next| next.0 == first.0)).last()
    })
}

fn distinct_keys(case: &Case) -> impl Iterator<Item = u32> {
    totals(host_keys(case, 8).map(|key| (key, ())), |(), ()| ()).map(|(key, ())| key)
}

/// Digests and checks a whole output.
fn expect<T: Drawn>(case: &Case, found: DeviceSlice<T>, expected: impl Iterator<Item = T>) -> Outcome {
    case.digest(found)?;
    case.check(found, expected)
}

fn expect_index(case: &Case, found: usize, expected: impl FnOnce() -> usize) -> Outcome {
    case.digest_value(found);
    case.check_value(found, expected, PartialEq::eq)
}

/// Times a call that changes a copy of `input`, and gives the copy.
fn time_on_copy<T: Drawn, R>(
    case: &Case,
    input: &DeviceVec<T>,
    call: impl Fn(&mut DeviceVec<T>) -> impel::Result<R>,
) -> impel::Result<DeviceVec<T>> {
    let mut copy = DeviceVec::new(case.dev);
    case.time_in_place(&mut copy, |copy| input.iter().collect_into_vec(copy), |copy| call(copy).map(drop))?;
    Ok(copy)
}

fn blank<T: Drawn>(case: &Case) -> impel::Result<DeviceVec<T>> {
    DeviceVec::from_elem(case.dev, T::ZERO, case.n)
}

fn minmax(case: &Case) -> Outcome {
    let items = input::<f32>(case)?;
    let (least, greatest) = case.time_value(|| items.iter().position_minmax())?.unwrap_or_default();
    let first = |wanted: Option<f32>| host::<f32>(case).position(|x| Some(x) == wanted).unwrap_or(0);
    expect_index(case, least, || first(host(case).reduce(f32::min)))?;
    expect_index(case, greatest, || first(host(case).reduce(f32::max)))
}

fn side(case: &Case, remainder: u32) -> impl Iterator<Item = u32> {
    host::<u32>(case).filter(move |x| x % 2 == remainder)
}

fn partition_in_place(case: &Case) -> Outcome {
    let items = time_on_copy(case, &input::<u32>(case)?, |v| v.partition_in_place(op!(|x| x % 2 == 1)))?;
    expect(case, items.as_slice(), side(case, 1).chain(side(case, 0)))
}

fn partition_to(case: &Case) -> Outcome {
    let (items, mut odd, mut even, mut counts) = (input::<u32>(case)?, blank(case)?, blank(case)?, (0, 0));
    case.time(|| {
        items.iter().partition_to(&mut odd, &mut even, op!(|x| x % 2 == 1)).map(|both| counts = both)
    })?;
    expect(case, odd.slice(..counts.0), side(case, 1))?;
    expect(case, even.slice(..counts.1), side(case, 0))
}

fn retain(case: &Case) -> Outcome {
    let items = time_on_copy(case, &input::<u32>(case)?, |v| v.retain(op!(|x| x % 2 == 0)))?;
    expect(case, items.as_slice(), side(case, 0))
}

fn dedup(case: &Case) -> Outcome {
    let (keys, mut to) = (keys(case, 8)?, DeviceVec::with_capacity(case.dev, case.n)?);
    case.time(|| keys.iter().dedup().collect_into_vec(&mut to))?;
    expect(case, to.as_slice(), distinct_keys(case))
}

fn dedup_in_place(case: &Case) -> Outcome {
    expect(case, time_on_copy(case, &keys(case, 8)?, |v| v.dedup())?.as_slice(), distinct_keys(case))
}

fn dedup_count(case: &Case) -> Outcome {
    let keys = keys(case, 8)?;
    expect_index(case, case.time_value(|| keys.iter().dedup().count())?, || distinct_keys(case).count())
}

fn dedup_by_key(case: &Case) -> Outcome {
    let (all_keys, all_values) = (keys(case, 8)?, input::<f32>(case)?);
    let mut columns = (DeviceVec::new(case.dev), DeviceVec::new(case.dev));
    case.time_in_place(
        &mut columns,
        |(keys, values)| {
            all_keys.iter().collect_into_vec(keys).and(all_values.iter().collect_into_vec(values))
        },
        |columns| columns.dedup_by_key(op!(|(key, _)| key)).map(drop),
    )?;
    expect(case, columns.0.as_slice(), distinct_keys(case))?;
    let firsts = totals(host_keys(case, 8).zip(host::<f32>(case)), |first, _| first);
    expect(case, columns.1.as_slice(), firsts.map(|(_, value)| value))
}

/// The values are small whole numbers, so their sums are exact in any grouping.
fn reduce_by_key(case: &Case, mean: u64) -> Outcome {
    let (keys, values) = (keys(case, mean)?, input::<f32>(case)?);
    let (mut firsts, mut sums, mut runs) = (blank(case)?, blank(case)?, 0);
    case.time(|| {
        let totals = keys.iter().runs().reduce(&values, op!(|a, b| a + b));
        totals.compact_to((&mut firsts, &mut sums)).map(|count| runs = count)
    })?;
    let expected = || totals(host_keys(case, mean).zip(host::<f32>(case)), |a, b| a + b);
    expect(case, firsts.slice(..runs), expected().map(|(key, _)| key))?;
    expect(case, sums.slice(..runs), expected().map(|(_, sum)| sum))
}

fn run_lengths(case: &Case) -> Outcome {
    let (keys, mut firsts, mut lengths, mut runs) = (keys(case, 8)?, blank(case)?, blank(case)?, 0);
    case.time(|| {
        keys.iter().runs().lengths::<u32>().compact_to((&mut firsts, &mut lengths)).map(|count| runs = count)
    })?;
    expect(case, firsts.slice(..runs), distinct_keys(case))?;
    let expected = totals(host_keys(case, 8).map(|key| (key, 1u32)), |a, b| a + b);
    expect(case, lengths.slice(..runs), expected.map(|(_, length)| length))
}

fn inclusive_scan_by_key(case: &Case, mean: u64) -> Outcome {
    let (keys, values, mut to) = (keys(case, mean)?, input::<f32>(case)?, blank(case)?);
    case.time(|| keys.iter().runs().inclusive_scan(&values, op!(|a, b| a + b)).write_to(&mut to))?;
    let expected = running(host_keys(case, mean).zip(host::<f32>(case)), |a, b| a + b);
    expect(case, to.as_slice(), expected.map(|(_, sum)| sum))
}

fn exclusive_scan_by_key(case: &Case) -> Outcome {
    let keys = keys(case, 8)?;
    let values = time_on_copy(case, &input::<u32>(case)?, |values| {
        keys.iter().runs().exclusive_scan_in_place(values, 7, op!(|a, b| a.wrapping_add(b)))
    })?;
    let through = running(host_keys(case, 8).zip(host::<u32>(case)), u32::wrapping_add);
    let before = through.zip(host::<u32>(case)).map(|((_, sum), own)| sum.wrapping_sub(own).wrapping_add(7));
    expect(case, values.as_slice(), before)
}

fn differences(case: &Case) -> impl Iterator<Item = u32> {
    host::<u32>(case).scan(0, |previous, item| Some(item.wrapping_sub(std::mem::replace(previous, item))))
}

fn difference(case: &Case) -> Outcome {
    let (from, mut to) = (input::<u32>(case)?, blank(case)?);
    case.time(|| from.iter().adjacent_difference(op!(|a, b| a.wrapping_sub(b))).write_to(&mut to))?;
    expect(case, to.as_slice(), differences(case))
}

fn difference_in_place(case: &Case) -> Outcome {
    let subtract = op!(|a: u32, b: u32| a.wrapping_sub(b));
    let items = time_on_copy(case, &input::<u32>(case)?, |v| v.adjacent_difference_in_place(&subtract))?;
    expect(case, items.as_slice(), differences(case))
}

/// The numbers below the case's size, and half that size.
fn ascending(case: &Case) -> impel::Result<(DeviceVec<u32>, u32)> {
    Ok((case.dev.range(0..case.n as u32).collect()?, case.n as u32 / 2))
}

fn is_partitioned(case: &Case) -> Outcome {
    let (items, half) = ascending(case)?;
    expect_index(case, case.time_value(|| items.iter().is_partitioned(op!(|x| x < half)))?.into(), || 1)
}

fn partition_point(case: &Case) -> Outcome {
    let (items, half) = ascending(case)?;
    expect_index(case, case.time_value(|| items.iter().partition_point(op!(|x| x < half)))?, || case.n / 2)
}

fn find(case: &Case) -> Outcome {
    let (items, half) = ascending(case)?;
    let found = case.time_value(|| items.iter().position(op!(|x| x >= half)))?;
    expect_index(case, found.unwrap_or(case.n), || case.n / 2)
}

fn mismatch(case: &Case) -> Outcome {
    let ((a, _), (mut b, _)) = (ascending(case)?, ascending(case)?);
    b.write(case.n - 1, u32::MAX)?;
    expect_index(case, case.time_value(|| a.iter().mismatch(&b))?.unwrap_or(case.n), || case.n - 1)
}

fn equal(case: &Case) -> Outcome {
    let (a, b) = (input::<u32>(case)?, input::<u32>(case)?);
    expect_index(case, case.time_value(|| a.try_eq(&b))?.into(), || 1)
}

fn all(case: &Case) -> Outcome {
    let ((items, _), limit) = (ascending(case)?, case.n as u32);
    expect_index(case, case.time_value(|| items.iter().all(op!(|x| x < limit)))?.into(), || 1)
}

fn max(case: &Case) -> Outcome {
    let items = input::<u32>(case)?;
    let found = case.time_value(|| items.iter().position_max())?.unwrap_or(0);
    expect_index(case, found, || {
        host::<u32>(case).enumerate().min_by_key(|&(_, x)| !x).map_or(0, |max| max.0)
    })
}

fn dot(case: &Case) -> Outcome {
    let (a, b) = (input::<f32>(case)?, f32::on_device(case.dev, case.n, 3)?);
    let total = case.time_value(|| a.iter().dot(&b))?;
    case.digest_value(total);
    case.may_differ("Repeatability");
    let exact = || host::<f32>(case).zip(f32::on_host(case.n, 3)).map(|(a, b)| f64::from(a * b)).sum();
    case.check_value(f64::from(total), exact, |&found, &exact: &f64| (found - exact).abs() <= exact * 2e-6)
}
