//! The sort family. `sort ...` cases have evenly spread keys, and `keys ...` cases other types and distributions.
//!
//! Outputs are checked on the device, by chains that do not sort, since the host would take minutes.

use std::fmt::Debug;

use bytemuck::NoUninit;
use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};
use crate::keys::{Row, and_of, ascending, fraction, morton, normal, row, timestamp, word, zipf};

/// Up to this many items, the output is also compared with that of `std`'s stable sort.
const MOST_SORTED_ON_HOST: usize = 1 << 20;

macro_rules! keys {
    ($ty:ty, |$index:ident $(, $n:ident)?| $key:expr) => {
        |case| {
            $(let $n = case.n as u64;)?
            sort(case, generate(case, op!(|$index| $key as $ty))?, |keys| keys.sort())
        }
    };
}

pub const CASES: [Entry; 26] = [
    ("sort u32", keys!(u32, |i| word(i, 1))),
    ("sort u64", keys!(u64, |i| word(i, 1))),
    ("sort u64 below 2^20", keys!(u64, |i| word(i, 1) % (1 << 20))),
    ("sort pairs u32 u32", sort_pairs::<u32>),
    ("sort pairs u64 u32", sort_pairs::<u64>),
    ("sort_by u32", sort_by),
    ("keys f32 uniform", keys!(f32, |i| fraction(i, 1))),
    ("keys f32 normal", keys!(f32, |i| normal(i))),
    ("keys f64 uniform", keys!(f64, |i| fraction(i, 1))),
    ("keys f64 normal", keys!(f64, |i| normal(i))),
    ("keys u32 zipf", keys!(u32, |i, n| zipf(i, n))),
    ("keys u32 hashed zipf", keys!(u32, |i, n| word(zipf(i, n), 2))),
    ("keys u32 16 values", keys!(u32, |i| word(word(i, 1) % 16, 2))),
    ("keys u32 constant", keys!(u32, |_i| word(0, 1))),
    ("keys u32 ascending", keys!(u32, |i, n| ascending(i, n))),
    ("keys u32 descending", keys!(u32, |i, n| ascending(n - 1 - i, n))),
    ("keys u32 and of 2", keys!(u32, |i| and_of(i, 2))),
    ("keys u32 and of 3", keys!(u32, |i| and_of(i, 3))),
    ("keys u32 and of 4", keys!(u32, |i| and_of(i, 4))),
    ("keys u32 and of 5", keys!(u32, |i| and_of(i, 5))),
    ("keys u64 and of 3", keys!(u64, |i| and_of(i, 3))),
    ("keys u64 timestamps", keys!(u64, |i| timestamp(i))),
    ("keys u32 morton", keys!(u32, |i| morton(i))),
    ("keys u8", keys!(u8, |i| word(i, 1))),
    ("keys u16", keys!(u16, |i| word(i, 1))),
    ("keys 16 bytes by comparator", sort_rows),
];

/// What the checks need of a type. Its `PartialOrd` is the order that a stable sort must leave.
trait Checked: Element + NoUninit + PartialOrd + Debug {
    fn hash() -> impl Op<Self, u64>;
    fn is_descent() -> impl Op<(Self, Self), bool>;
}

macro_rules! checked_numbers {
    ($($ty:ty),*: |$key:ident| $bits:expr) => {$(
        impl Checked for $ty {
            fn hash() -> impl Op<Self, u64> {
                op!(|$key: $ty| word(u64::from($bits), 0))
            }

            fn is_descent() -> impl Op<(Self, Self), bool> {
                op!(|(a, b): ($ty, $ty)| b < a)
            }
        }
    )*};
}

checked_numbers!(u8, u16, u32, u64: |key| key);
checked_numbers!(f32, f64: |key| key.to_bits());

impl Checked for Row {
    fn hash() -> impl Op<Self, u64> {
        op!(|row: Row| word(word((row.group as u64) << 32 | row.score as u64, 0) ^ row.id, 0))
    }

    fn is_descent() -> impl Op<(Self, Self), bool> {
        op!(|(a, b): (Row, Row)| (b.group, b.score, b.id) < (a.group, a.score, a.id))
    }
}

fn generate<T: Element>(case: &Case, item_at: impl Op<u64, T>) -> impel::Result<DeviceVec<T>> {
    case.dev.range(0..case.n as u64).map(item_at).collect()
}

fn sort_by(case: &Case) -> Outcome {
    sort(case, u32::on_device(case.dev, case.n, 1)?, |keys| keys.sort_by(op!(|a, b| a.cmp(&b))))
}

fn sort_rows(case: &Case) -> Outcome {
    sort(case, generate(case, op!(|i| row(i)))?, |rows| {
        rows.sort_by(op!(|a, b| (a.group, a.score).cmp(&(b.group, b.score))))
    })
}

fn sort<T: Checked>(
    case: &Case,
    input: DeviceVec<T>,
    call: fn(&mut DeviceVec<T>) -> impel::Result<()>,
) -> Outcome {
    let mut items = input.try_clone()?;
    case.time_in_place(&mut items, |items| items.copy_from(&input), call)?;
    case.digest(items.as_slice())?;
    if case.is_checked { check_sorted(case, &input, &items) } else { Ok(()) }
}

fn sort_pairs<K: Checked + Drawn + Key>(case: &Case) -> Outcome {
    let (keys, values) = (K::on_device(case.dev, case.n, 1)?, u32::on_device(case.dev, case.n, 2)?);
    let call =
        |(keys, values): &mut (DeviceVec<K>, DeviceVec<u32>)| (keys, values).sort_by_key(op!(|(key, _)| key));
    let mut pairs = (keys.try_clone()?, values.try_clone()?);
    case.time_in_place(&mut pairs, |pairs| pairs.1.copy_from(&values).and(pairs.0.copy_from(&keys)), call)?;
    case.digest(pairs.0.as_slice())?;
    case.digest(pairs.1.as_slice())?;
    if !case.is_checked {
        return Ok(());
    }
    check_sorted(case, &keys, &pairs.0)?;

    // With indices for values, the same sort shows where each pair came from.
    let mut traced = (keys.try_clone()?, case.dev.range(0..case.n as u32).collect()?);
    call(&mut traced)?;
    let ((sorted_keys, sorted_values), origins) = (&pairs, &traced.1);
    let moved = sorted_keys.iter().zip(sorted_values).zip(origins);
    none(
        "pairs are torn",
        moved.filter(op!(|((key, value), from)| key != keys[from] || value != values[from])),
    )?;
    let ranked = || sorted_keys.iter().zip(origins);
    let neighbours = ranked().take(case.n - 1).zip(ranked().skip(1));
    none("equal keys changed places", neighbours.filter(op!(|((a, i), (b, j))| a == b && i >= j)))
}

fn check_sorted<T: Checked>(case: &Case, input: &DeviceVec<T>, output: &DeviceVec<T>) -> Outcome {
    let neighbours = output.iter().take(case.n - 1).zip(output.slice(1..));
    none("neighbours are out of order", neighbours.filter(T::is_descent()))?;
    if output.iter().map(T::hash()).sum()? != input.iter().map(T::hash()).sum()? {
        return Err("the output is not a permutation of the input".into());
    }
    if case.n > MOST_SORTED_ON_HOST {
        return Ok(());
    }
    let mut expected = input.to_vec()?;
    expected.sort_by(|a, b| a.partial_cmp(b).expect("no distribution has a NaN"));
    case.check(output.as_slice(), expected.into_iter())
}

fn none(complaint: &str, offenders: impl Chain) -> Outcome {
    match offenders.count()? {
        0 => Ok(()),
        count => Err(format!("{count} {complaint}").into()),
    }
}
