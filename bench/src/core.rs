//! The core family: copy, map, reduce, scan, filter, and chains of them.

use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};

/// How many items a case skips at the start of its input and of its output.
type Skew = (usize, usize);
const ALIGNED: Skew = (0, 0);
const UNALIGNED: Skew = (1, 3);

macro_rules! wrapping_scan {
    ($ty:ty, $skew:expr) => {
        |case| scan::<$ty>(case, $skew, op!(|a, b| a.wrapping_add(b)), <$ty>::wrapping_add)
    };
}

macro_rules! filter {
    ($ty:ty, |$x:ident| $keep:expr) => {
        |case| filter::<$ty>(case, op!(|$x| $keep), |$x| $keep)
    };
}

pub const CASES: [Entry; 18] = [
    ("copy u32", copy),
    ("saxpy f32", |case| saxpy(case, ALIGNED)),
    ("sum f32", float_sum::<f32>),
    ("scan u32", wrapping_scan!(u32, ALIGNED)),
    ("scan f32", float_scan),
    ("copy_if u32 half", filter!(u32, |x| x % 2 == 1)),
    ("filter map scan u32", filter_map_scan),
    ("zip map filter sum f32", zip_map_filter_sum),
    ("sum u8", byte_sum),
    ("sum f64", float_sum::<f64>),
    ("max u32", max),
    ("scan u8", wrapping_scan!(u8, ALIGNED)),
    ("scan u64", wrapping_scan!(u64, ALIGNED)),
    ("copy_if u8 half", filter!(u8, |x| x % 2 == 1)),
    ("copy_if u64 half", filter!(u64, |x| x % 2 == 1)),
    ("copy_if u32 sparse", filter!(u32, |x| x.is_multiple_of(64))),
    ("scan u32 unaligned", wrapping_scan!(u32, UNALIGNED)),
    ("saxpy f32 unaligned", |case| saxpy(case, UNALIGNED)),
];

fn input<T: Drawn>(case: &Case, extra: usize) -> impel::Result<DeviceVec<T>> {
    T::on_device(case.dev, case.n + extra, T::SEED)
}

fn host<T: Drawn>(case: &Case, skipped: usize) -> impl Iterator<Item = T> {
    T::on_host(case.n + skipped, T::SEED).skip(skipped)
}

fn running<T: Number>(items: impl Iterator<Item = T>, add: impl Fn(T, T) -> T) -> impl Iterator<Item = T> {
    items.scan(T::ZERO, move |total, item| {
        *total = add(*total, item);
        Some(*total)
    })
}

/// Sums of these inputs are exact in `f64`. Rounding them to `f32` along a tree costs a few parts in 10^7.
fn is_close(found: f64, exact: f64) -> bool {
    (found - exact).abs() <= exact * 2e-6
}

fn copy(case: &Case) -> Outcome {
    let (from, mut to) = (input::<u32>(case, 0)?, DeviceVec::from_elem(case.dev, 0, case.n)?);
    case.time(|| from.iter().write_to(&mut to))?;
    case.digest(to.as_slice())?;
    case.check(to.as_slice(), host(case, 0))
}

fn saxpy(case: &Case, (x_skew, y_skew): Skew) -> Outcome {
    let (x, mut y, a) = (input::<f32>(case, x_skew)?, input::<f32>(case, y_skew)?, 2.0);
    let calls = case.time(|| {
        y.slice_mut(y_skew..).iter_mut().zip(x.slice(x_skew..)).for_each(op!(|(y, x)| *y += a * x))
    })?;
    let pairs = host::<f32>(case, x_skew).zip(host::<f32>(case, y_skew));
    case.digest(y.slice(y_skew..))?;
    case.check(y.slice(y_skew..), pairs.map(|(x, y)| y + calls as f32 * a * x))
}

fn float_sum<T: Drawn + Into<f64>>(case: &Case) -> Outcome {
    let items = input::<T>(case, 0)?;
    let total = case.time_value(|| items.iter().sum())?;
    case.digest_value(total);
    case.may_differ("Repeatability");
    case.check_value(total.into(), || host::<T>(case, 0).map(T::into).sum(), |&a, &b| is_close(a, b))
}

fn byte_sum(case: &Case) -> Outcome {
    let items = input::<u8>(case, 0)?;
    let total = case.time_value(|| items.iter().map(op!(|byte| byte as u64)).sum())?;
    case.digest_value(total);
    case.check_value(total, || host::<u8>(case, 0).map(u64::from).sum::<u64>(), PartialEq::eq)
}

fn max(case: &Case) -> Outcome {
    let items = input::<u32>(case, 0)?;
    let largest = case.time_value(|| items.iter().max())?;
    case.digest_value(largest.unwrap_or(0));
    case.check_value(largest, || host::<u32>(case, 0).max(), PartialEq::eq)
}

fn scan<T: Drawn>(
    case: &Case,
    (from_skew, to_skew): Skew,
    op: impl Op2<T, T, T>,
    add: fn(T, T) -> T,
) -> Outcome {
    let (from, mut to) =
        (input::<T>(case, from_skew)?, DeviceVec::from_elem(case.dev, T::ZERO, case.n + to_skew)?);
    case.time(|| from.slice(from_skew..).iter().inclusive_scan(&op).write_to(to.slice_mut(to_skew..)))?;
    case.digest(to.slice(to_skew..))?;
    case.check(to.slice(to_skew..), running(host(case, from_skew), add))
}

fn float_scan(case: &Case) -> Outcome {
    let (from, mut to) = (input::<f32>(case, 0)?, DeviceVec::from_elem(case.dev, 0.0, case.n)?);
    case.time(|| from.iter().inclusive_scan(op!(|a, b| a + b)).write_to(&mut to))?;
    let exact = running(host::<f32>(case, 0).map(f64::from), |a, b| a + b);
    case.digest(to.as_slice())?;
    case.may_differ("Repeatability");
    case.check_by(to.as_slice(), exact, |found, &exact| is_close(found.into(), exact))
}

fn filter<T: Drawn>(case: &Case, op: impl Op<T, bool>, keep: fn(T) -> bool) -> Outcome {
    let (from, mut to) = (input::<T>(case, 0)?, DeviceVec::with_capacity(case.dev, case.n)?);
    case.time(|| from.iter().filter(&op).collect_into_vec(&mut to))?;
    case.digest(to.as_slice())?;
    case.check(to.as_slice(), host(case, 0).filter(|&x| keep(x)))
}

fn filter_map_scan(case: &Case) -> Outcome {
    let (from, mut to) = (input::<u32>(case, 0)?, DeviceVec::with_capacity(case.dev, case.n)?);
    case.time(|| {
        let scrambled = from.iter().filter(op!(|x| x % 2 == 1)).map(op!(|x| (x >> 8) ^ x));
        scrambled.inclusive_scan(op!(|a, b| a.wrapping_add(b))).collect_into_vec(&mut to)
    })?;
    let scrambled = host::<u32>(case, 0).filter(|x| x % 2 == 1).map(|x| (x >> 8) ^ x);
    case.digest(to.as_slice())?;
    case.check(to.as_slice(), running(scrambled, u32::wrapping_add))
}

fn zip_map_filter_sum(case: &Case) -> Outcome {
    let (a, b) = (input::<f32>(case, 0)?, f32::on_device(case.dev, case.n, 3)?);
    let total =
        case.time_value(|| a.iter().zip(&b).map(op!(|(a, b)| a * b)).filter(op!(|x| x > 2000.0)).sum())?;
    let products = host::<f32>(case, 0).zip(f32::on_host(case.n, 3)).map(|(a, b)| f64::from(a * b));
    case.digest_value(total);
    case.may_differ("Repeatability");
    case.check_value(total.into(), || products.filter(|&x| x > 2000.0).sum(), |&a, &b| is_close(a, b))
}
