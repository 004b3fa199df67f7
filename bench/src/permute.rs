//! The permute family: gathers, scatters, rearrangements in place, lazy views and random numbers.

use std::iter::{repeat_n, zip};

use bytemuck::NoUninit;
use impel::prelude::*;
use impel::random::{MinStd, Philox};

use crate::harness::{Case, Drawn, Entry, Outcome, draw};

pub const CASES: [Entry; 29] = [
    ("gather u32 random", |case| gather::<u32>(case, random_indices(case)?)),
    ("gather u64 random", |case| gather::<u64>(case, random_indices(case)?)),
    ("gather u32 sorted", |case| gather::<u32>(case, random_indices(case)?.iter().sorted()?)),
    ("gather u32 local", |case| gather::<u32>(case, local_indices(case)?)),
    ("gather_if u32 local", gather_if),
    ("scatter u32 far", |case| scatter(case, far_indices(case)?, input::<u32>(case)?, op!(|_| true))),
    ("scatter u32 near", |case| scatter(case, near_indices(case)?, input::<u32>(case)?, op!(|_| true))),
    ("scatter_if u32 far", |case| {
        scatter(case, far_indices(case)?, input::<u32>(case)?, op!(|(_, n)| n % 2 == 1))
    }),
    ("scatter 16 bytes near", |case| scatter_wide::<2>(case, false)),
    ("scatter_unique 16 bytes near", |case| scatter_wide::<2>(case, true)),
    ("scatter 24 bytes near", |case| scatter_wide::<3>(case, false)),
    ("scatter_unique 24 bytes near", |case| scatter_wide::<3>(case, true)),
    ("scatter_reduce u32 random", |case| {
        scatter_sum::<u32>(case, op!(|a, b| a.wrapping_add(b)), u32::wrapping_add)
    }),
    ("scatter_reduce f32 random", |case| scatter_sum::<f32>(case, op!(|a, b| a + b), |a, b| a + b)),
    ("shuffle u32", shuffle::<u32>),
    ("shuffle u64", shuffle::<u64>),
    ("reverse u32", |case| in_place(case, |v| v.reverse(), |v| v.reverse())),
    ("swap_ranges u32", swap_halves),
    ("replace u32 sparse", |case| in_place(case, |v| v.replace(7, 0), |v| replace_if(v, |n| n == 7))),
    ("replace_if u32 half", |case| {
        in_place(case, |v| v.replace_if(op!(|n| n % 2 == 1), 0), |v| replace_if(v, |n| n % 2 == 1))
    }),
    ("sequence u32", sequence),
    ("view strided u32", |case| view(case, 3 * case.n, |v, to| v.iter().step_by(3).write_to(to), |i| 3 * i)),
    ("view repeated u32", |case| {
        view(case, case.n.div_ceil(3), |v, to| v.iter().repeat_each(3).take(to.len()).write_to(to), |i| i / 3)
    }),
    ("view tiled u32", |case| {
        view(case, 1000, |v, to| v.iter().tiled(to.len()).take(to.len()).write_to(to), |i| i % 1000)
    }),
    ("view chained u32", |case| {
        let (n, third) = (case.n, case.n / 3);
        view(case, n, |v, to| v.iter().skip(third).chain(v.slice(..third)).write_to(to), |i| (i + third) % n)
    }),
    ("view shuffled u32", shuffled_range),
    ("random minstd", min_std),
    ("random philox", philox),
    ("random normal f32", normal),
];

fn input<T: Drawn>(case: &Case) -> impel::Result<DeviceVec<T>> {
    T::on_device(case.dev, case.n, T::SEED)
}

fn tabulate<T: Element>(case: &Case, item: impl Op<u64, T>) -> impel::Result<DeviceVec<T>> {
    case.dev.range(0..case.n as u64).map(item).collect()
}

fn random_indices(case: &Case) -> impel::Result<DeviceVec<u32>> {
    let n = case.n as u64;
    tabulate(case, op!(|i| draw(i, 4, n) as u32))
}

/// Each is within 256 of its position.
fn local_indices(case: &Case) -> impel::Result<DeviceVec<u32>> {
    let n = case.n as u64;
    tabulate(case, op!(|i| ((i + draw(i, 4, 256)) % n) as u32))
}

/// A permutation, since the factor is a prime.
fn far_indices(case: &Case) -> impel::Result<DeviceVec<u32>> {
    let n = case.n as u64;
    tabulate(case, op!(|i| (i * 2_654_435_761 % n) as u32))
}

fn near_indices(case: &Case) -> impel::Result<DeviceVec<u32>> {
    let n = case.n as u64;
    tabulate(case, op!(|i| (n - 1 - i) as u32))
}

/// Digests the output, and checks it against what `expected` makes, which runs only if checks are wanted.
fn finish<T: Drawn>(
    case: &Case,
    found: &DeviceVec<T>,
    expected: impl FnOnce() -> impel::Result<Vec<T>>,
) -> Outcome {
    case.digest(found.as_slice())?;
    if case.is_checked { case.check(found.as_slice(), expected()?.into_iter()) } else { Ok(()) }
}

fn gather<T: Drawn>(case: &Case, indices: DeviceVec<u32>) -> Outcome {
    let (table, mut to) = (input::<T>(case)?, DeviceVec::from_elem(case.dev, T::ZERO, case.n)?);
    case.time(|| table.iter().gather(&indices).write_to(&mut to))?;
    finish(case, &to, || table.to_vec()?.par().gather(&indices.to_vec()?).collect())
}

fn gather_if(case: &Case) -> Outcome {
    let (table, indices, mut to) = (input::<u32>(case)?, local_indices(case)?, input::<u32>(case)?);
    case.time(|| {
        to.iter_mut().zip(&indices).for_each(op!(|(slot, i)| if i % 2 == 1 {
            *slot = table[i]
        }))
    })?;
    finish(case, &to, || {
        let table = table.to_vec()?;
        Ok(zip(indices.to_vec()?, &table)
            .map(|(i, &old)| if i % 2 == 1 { table[i as usize] } else { old })
            .collect())
    })
}

fn scatter(
    case: &Case,
    indices: DeviceVec<u32>,
    values: DeviceVec<u32>,
    keep: impl Op<(u32, u32), bool>,
) -> Outcome {
    let mut to = DeviceVec::from_elem(case.dev, 0, case.n)?;
    let pairs = indices.iter().zip(&values).filter(&keep);
    case.time(|| pairs.scatter(&mut to))?;
    finish(case, &to, || {
        let mut expected = vec![0; case.n];
        pairs.collect()?.to_vec()?.into_iter().for_each(|(i, value)| expected[i as usize] = value);
        Ok(expected)
    })
}

fn scatter_wide<const WORDS: usize>(case: &Case, is_unique: bool) -> Outcome
where
    [u64; WORDS]: NoUninit,
{
    let (indices, values) = (near_indices(case)?, tabulate(case, op!(|i| [i; WORDS]))?);
    let (pairs, mut to) = (indices.iter().zip(&values), DeviceVec::from_elem(case.dev, [0; WORDS], case.n)?);
    // SAFETY: the indices are a permutation.
    case.time(|| if is_unique { unsafe { pairs.scatter_unique(&mut to) } } else { pairs.scatter(&mut to) })?;
    case.digest(to.as_slice())?;
    case.check(to.as_slice(), (0..case.n as u64).rev().map(|i| [i; WORDS]))
}

/// The floats are small whole numbers, so their sums are exact.
fn scatter_sum<T: Drawn>(case: &Case, op: impl Op2<T, T, T>, add: fn(T, T) -> T) -> Outcome {
    let (indices, values, mut to) = (random_indices(case)?, input::<T>(case)?, input::<T>(case)?);
    case.time_in_place(
        &mut to,
        |to| to.fill(T::ZERO),
        |to| indices.iter().zip(&values).scatter_reduce(to, &op),
    )?;
    finish(case, &to, || {
        let mut sums = vec![T::ZERO; case.n];
        zip(indices.to_vec()?, values.to_vec()?)
            .for_each(|(i, n)| sums[i as usize] = add(sums[i as usize], n));
        Ok(sums)
    })
}

/// The two libraries' orders differ, so it is the sorted items that are compared.
fn shuffle<T: Drawn>(case: &Case) -> Outcome {
    let (from, mut items) = (input::<T>(case)?, input::<T>(case)?);
    case.time_in_place(&mut items, |items| items.copy_from(&from), |items| items.shuffle(1))?;
    case.digest(items.iter().sorted()?.as_slice())?;
    if !case.is_checked {
        return Ok(());
    }
    let mut expected = from.to_vec()?;
    expected.par_mut().shuffle(1)?;
    case.check(items.as_slice(), expected.into_iter())
}

fn replace_if(items: &mut [u32], is_replaced: fn(u32) -> bool) {
    items.iter_mut().filter(|n| is_replaced(**n)).for_each(|n| *n = 0);
}

fn in_place(
    case: &Case,
    change: fn(&mut DeviceVec<u32>) -> impel::Result<()>,
    serial: fn(&mut [u32]),
) -> Outcome {
    let (from, mut items) = (input::<u32>(case)?, input::<u32>(case)?);
    case.time_in_place(&mut items, |items| items.copy_from(&from), change)?;
    finish(case, &items, || {
        let mut expected = from.to_vec()?;
        serial(&mut expected);
        Ok(expected)
    })
}

fn swap_halves(case: &Case) -> Outcome {
    let swap = |v: &mut DeviceVec<u32>| {
        let half = v.len() / 2;
        let (mut front, mut back) = v.split_at_mut(half);
        front.swap_with_slice(back.slice_mut(..half))
    };
    in_place(case, swap, |v| {
        let half = v.len() / 2;
        v[..2 * half].rotate_left(half);
    })
}

fn sequence(case: &Case) -> Outcome {
    let (mut to, start, step) = (input::<u32>(case)?, 5, 3);
    case.time(|| case.dev.range(0..case.n as u32).map(op!(|i| start + step * i)).write_to(&mut to))?;
    finish(case, &to, || Ok((start..).step_by(step as usize).take(case.n).collect()))
}

/// `store` writes a view of `len` items, whose item `i` is their item `source(i)`.
fn view(
    case: &Case,
    len: usize,
    store: impl Fn(&DeviceVec<u32>, &mut DeviceVec<u32>) -> impel::Result<()>,
    source: impl Fn(usize) -> usize,
) -> Outcome {
    let (from, mut to) = (u32::on_device(case.dev, len, 1)?, input::<u32>(case)?);
    case.time(|| store(&from, &mut to))?;
    finish(case, &to, || Ok((0..case.n).map(|i| draw(source(i) as u64, 1, 0) as u32).collect()))
}

fn shuffled_range(case: &Case) -> Outcome {
    let mut to = input::<u32>(case)?;
    case.time(|| case.dev.range(0..case.n as u32).shuffled(1).write_to(&mut to))?;
    finish(case, &to.iter().sorted()?, || Ok((0..case.n as u32).collect()))
}

/// Item `i` is what `next` gives after `i` others.
fn stream<T: Drawn>(case: &Case, item: impl Op<u64, T>, mut next: impl FnMut() -> T) -> Outcome {
    let mut to = input::<T>(case)?;
    case.time(|| case.dev.range(0..case.n as u64).map(&item).write_to(&mut to))?;
    finish(case, &to, || Ok(repeat_n((), case.n).map(|()| next()).collect()))
}

fn min_std(case: &Case) -> Outcome {
    let (mut serial, item) = (
        MinStd::new(1),
        op!(|i| {
            let mut rng = MinStd::new(1);
            rng.discard(i);
            rng.next_value()
        }),
    );
    stream(case, item, || serial.next_value())
}

fn philox(case: &Case) -> Outcome {
    let (mut serial, item) = (
        Philox::new(1),
        op!(|i| {
            let mut rng = Philox::new(1);
            rng.discard(4 * i);
            rng.next_u32()
        }),
    );
    stream(case, item, || [(); 4].map(|()| serial.next_u32())[0])
}

fn normal(case: &Case) -> Outcome {
    let (mut streams, item) = (0.., op!(|i| Philox::new(1).stream(i).normal_f32(0.0, 1.0)));
    case.may_differ("Random numbers");
    stream(case, item, || Philox::new(1).stream(streams.next().unwrap_or(0)).normal_f32(0.0, 1.0))
}
