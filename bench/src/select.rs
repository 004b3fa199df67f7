//! Histograms and selections.

use std::cmp::Reverse;

use impel::bins;
use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome, draw};
use crate::keys::{ascending, fraction};

pub const CASES: [Entry; 18] = [
    ("histogram 256", |case| even(case, 256, 256)),
    ("histogram 65536", |case| even(case, 65_536, 65_536)),
    ("histogram 4096", |case| even(case, 4096, 4096)),
    ("histogram 2^20", |case| even(case, 1 << 20, 1 << 20)),
    ("histogram 256 all in one", |case| even(case, 256, 1)),
    ("histogram 65536 all in one", |case| even(case, 65_536, 1)),
    ("histogram 2^20 all in one", |case| even(case, 1 << 20, 1)),
    ("histogram 256 edges", edges),
    ("histogram 256 weighted", |case| weighted(case, 256)),
    ("histogram 256 weighted all in one", |case| weighted(case, 1)),
    ("top 1000 u32", |case| top(case, 1000, u32::on_device(case.dev, case.n, 1)?)),
    ("top 10 u32", |case| top(case, 10, u32::on_device(case.dev, case.n, 1)?)),
    ("top 100000 u32", |case| top(case, 100_000, u32::on_device(case.dev, case.n, 1)?)),
    ("top 1000 u32 sorted", |case| top(case, 1000, rising(case)?)),
    ("top 1000 u32 constant", |case| top(case, 1000, indices(case, 1)?)),
    ("top 1000 f32", |case| top(case, 1000, fractions(case)?)),
    ("median f32", |case| quantiles(case, 2)),
    ("deciles f32", |case| quantiles(case, 10)),
];

fn indices(case: &Case, values: u64) -> impel::Result<DeviceVec<u32>> {
    case.dev.range(0..case.n as u64).map(op!(|index| draw(index, 3, values) as u32)).collect()
}

fn rising(case: &Case) -> impel::Result<DeviceVec<u32>> {
    let n = case.n as u64;
    case.dev.range(0..n).map(op!(|index| ascending(index, n) as u32)).collect()
}

fn fractions(case: &Case) -> impel::Result<DeviceVec<f32>> {
    case.dev.range(0..case.n as u64).map(op!(|index| fraction(index, 1) as f32)).collect()
}

/// Checks the counts of the [`indices`] below `values`.
fn check_counts(case: &Case, counts: DeviceVec<u32>, values: u64, bin_of: fn(u64) -> usize) -> Outcome {
    case.digest(counts.as_slice())?;
    let expected = std::iter::once_with(|| {
        let mut expected = vec![0; counts.len()];
        (0..case.n as u64).for_each(|index| expected[bin_of(draw(index, 3, values))] += 1);
        expected
    });
    case.check(counts.as_slice(), expected.flatten())
}

fn even(case: &Case, count: u32, values: u64) -> Outcome {
    let samples = indices(case, values)?;
    let counts = case.time_new(|| samples.iter().histogram(bins::even(0..count, count as usize)?))?;
    check_counts(case, counts, values, |value| value as usize)
}

/// The edges are the squares.
fn edges(case: &Case) -> Outcome {
    let (samples, squares) =
        (indices(case, 65_536)?, case.dev.range(0..257u32).map(op!(|n| n * n)).collect()?);
    let bins = bins::by_edges(&squares)?;
    let counts = case.time_new(|| samples.iter().histogram(&bins))?;
    check_counts(case, counts, 65_536, |value| value.isqrt() as usize)
}

fn weighted(case: &Case, values: u64) -> Outcome {
    let (samples, weights) = (indices(case, values)?, f32::on_device(case.dev, case.n, 2)?);
    let sums = case.time_new(|| samples.iter().zip(&weights).weighted_histogram(bins::by_index(256)))?;
    case.digest(sums.as_slice())?;
    case.may_differ("Repeatability");
    let expected = std::iter::once_with(|| {
        let (mut expected, weights) = (vec![0.0; 256], f32::on_host(case.n, 2));
        (0..)
            .zip(weights)
            .for_each(|(index, weight)| expected[draw(index, 3, values) as usize] += f64::from(weight));
        expected
    });
    case.check_by(sums.as_slice(), expected.flatten(), |sum, exact| {
        (f64::from(sum) - exact).abs() <= 1e-4 * exact
    })
}

/// The keys come out sorted, which CUB's do not.
fn top<K: Drawn>(case: &Case, k: usize, keys: DeviceVec<K>) -> Outcome {
    let top = case.time_new(|| keys.iter().top_k(k))?;
    case.digest(top.as_slice())?;
    if !case.is_checked {
        return Ok(());
    }
    let mut sorted = keys.iter().map(op!(|key| Reverse(key))).sorted()?;
    sorted.truncate(k);
    case.check(top.as_slice(), sorted.to_vec()?.into_iter().map(|key| key.0))
}

/// The items that cut the keys into so many equal `parts`.
fn quantiles(case: &Case, parts: u32) -> Outcome {
    let (mut keys, cuts) =
        (fractions(case)?, Vec::from_iter((1..parts).map(|cut| f64::from(cut) / f64::from(parts))));
    let found = case.time_value(|| keys.iter().quantiles(&cuts))?.unwrap_or_default();
    found.iter().for_each(|&item| case.digest_value(item));
    keys.sort()?;
    let expected = cuts.iter().map(|cut| keys.read((cut * (case.n - 1) as f64) as usize));
    let expected = expected.collect::<impel::Result<Vec<_>>>()?;
    case.check_value(found, || expected, PartialEq::eq)
}
