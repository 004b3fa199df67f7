//! Maps, reductions, searches, scans and filters.

use std::fmt::Debug;

use impel::prelude::*;
use rayon::iter::Either::{Left, Right};
use rayon::prelude::*;

use super::{Item, Skewed};
use crate::harness::{Case, Entry, Outcome, check};

pub const CASES: &[Entry] = at_each_width![
    copy,
    fill,
    map_in_place,
    zip,
    collect,
    unzip,
    fold,
    count,
    max,
    minmax,
    position_min,
    max_by_key,
    find,
    all,
    mismatch,
    is_sorted,
    is_partitioned,
    scan,
    scan_in_place,
    scan_of_map,
    compact_to,
    filter_map,
    retain,
    partition,
    partition_in_place,
];

/// The items of a job, in the cases where rayon needs to be told.
const BLOCK: usize = 1 << 14;

/// Times three ways to fill `data`, from whatever the last left there, and checks impel's against the serial one.
fn race<D: Clone + PartialEq>(
    case: &Case,
    data: D,
    ours: impl Fn(&mut D) -> impel::Result<()>,
    serial: impl Fn(&mut D),
    rayon: impl Fn(&mut D),
) -> Outcome {
    let (mut found, mut expected) = (data.clone(), data);
    ours(&mut found)?;
    serial(&mut expected);
    if found != expected {
        return Err("the output is wrong".into());
    }
    case.time("impel-par", || ours(&mut found)).transpose()?;
    ["std", "serial"].into_iter().for_each(|name| _ = case.time(name, || serial(&mut found)));
    case.time("rayon", || rayon(&mut found));
    Ok(())
}

/// The same for three ways to make a value.
fn race_to<R: PartialEq + Debug>(
    case: &Case,
    ours: impl Fn() -> impel::Result<R>,
    serial: impl Fn() -> R,
    rayon: impl Fn() -> R,
) -> Outcome {
    check(&[ours()?], &[serial()])?;
    case.time("impel-par", ours).transpose()?;
    ["std", "serial"].into_iter().for_each(|name| _ = case.time(name, &serial));
    case.time("rayon", rayon);
    Ok(())
}

/// The same for ways to move some of the items to the front, which count those.
fn race_in_place<T: Item>(
    case: &Case,
    ours: impl Fn(&mut [T]) -> impel::Result<usize>,
    serial: impl Fn(&mut [T]) -> usize,
    rayon: impl Fn(&mut [T]) -> usize,
) -> Outcome {
    let (items, [mut found, mut expected]) = (drawn::<T>(case), [(); 2].map(|()| drawn::<T>(case)));
    let counts = (ours(&mut found)?, serial(&mut expected));
    check(&found[..counts.0], &expected[..counts.1])?;
    let reset = |data: &mut [T]| data.copy_from_slice(&items);
    case.time_in_place("impel-par", &mut *found, reset, ours).transpose()?;
    ["std", "serial"].into_iter().for_each(|name| _ = case.time_in_place(name, &mut *found, reset, &serial));
    case.time_in_place("rayon", &mut *found, reset, rayon);
    Ok(())
}

fn drawn<T: Item>(case: &Case) -> Skewed<T> {
    Skewed::drawn(case, 1)
}

/// Equal items, but for the last.
fn flat<T: Item>(case: &Case) -> Skewed<T> {
    Skewed::of(&case.generate(|index| T::of(2 + u64::from(index + 1 == case.n as u64))))
}

fn is_even<T: Item>(item: T) -> bool {
    item.bits().is_multiple_of(2)
}

fn twice<T: Item>(item: T) -> T {
    item.plus(item)
}

fn copy<T: Item>(case: &Case) -> Outcome {
    let from = drawn::<T>(case);
    race(
        case,
        flat::<T>(case),
        |to| from.par().write_to(&mut **to),
        |to| to.copy_from_slice(&from),
        |to| to.par_iter_mut().zip(&*from).for_each(|(to, from)| *to = *from),
    )
}

fn fill<T: Item>(case: &Case) -> Outcome {
    let value = std::hint::black_box(T::of(7));
    race(
        case,
        drawn::<T>(case),
        |to| to.par_mut().fill(value),
        |to| to[..].fill(value),
        |to| to.par_iter_mut().for_each(|to| *to = value),
    )
}

fn map_in_place<T: Item>(case: &Case) -> Outcome {
    let step = |item: &mut T| *item = twice(*item);
    race(
        case,
        drawn::<T>(case),
        |items| items.par_mut().for_each(step),
        |items| items.iter_mut().for_each(step),
        |items| items.par_iter_mut().for_each(step),
    )
}

fn zip<T: Item>(case: &Case) -> Outcome {
    let (a, b) = (drawn::<T>(case), Skewed::<T>::drawn(case, 2));
    let step = |((to, &a), &b): ((&mut T, &T), &T)| *to = a.plus(b);
    race(
        case,
        flat::<T>(case),
        |to| a.par().zip(&*b).map(|(a, b)| a.plus(b)).write_to(&mut **to),
        |to| to.iter_mut().zip(&*a).zip(&*b).for_each(step),
        |to| to.par_iter_mut().zip(&*a).zip(&*b).for_each(step),
    )
}

fn collect<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(
        case,
        || items.par().map(twice).collect(),
        || items.iter().copied().map(twice).collect(),
        || items.par_iter().copied().map(twice).collect(),
    )
}

fn unzip<T: Item>(case: &Case) -> Outcome {
    let (items, split) = (drawn::<T>(case), |item| (twice(item), is_even(item)));
    race(
        case,
        (Vec::new(), Vec::new()),
        |to| items.par().map(split).unzip_into_vecs(to),
        |to| {
            to.0.clear();
            to.1.clear();
            to.extend(items.iter().copied().map(split));
        },
        |to| items.par_iter().copied().map(split).unzip_into_vecs(&mut to.0, &mut to.1),
    )
}

fn fold<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(
        case,
        || items.par().fold(T::default(), T::plus),
        || items.iter().copied().fold(T::default(), T::plus),
        || items.par_iter().copied().reduce(T::default, T::plus),
    )
}

fn count<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(
        case,
        || items.par().filter(is_even).count(),
        || items.iter().filter(|&&item| is_even(item)).count(),
        || items.par_iter().filter(|&&item| is_even(item)).count(),
    )
}

fn max<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(case, || items.par().max(), || items.iter().copied().max(), || items.par_iter().copied().max())
}

fn minmax<T: Item>(case: &Case) -> Outcome {
    let (items, widen) = (drawn::<T>(case), |a: (T, T), b: (T, T)| (a.0.min(b.0), a.1.max(b.1)));
    race_to(
        case,
        || items.par().minmax(),
        || items.iter().map(|&item| (item, item)).reduce(widen),
        || Some(items.par_iter().map(|&item| (item, item)).reduce(|| (items[0], items[0]), widen)),
    )
}

fn position_min<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(
        case,
        || items.par().position_min(),
        || items.iter().enumerate().min_by_key(|entry| *entry.1).map(|entry| entry.0),
        || items.par_iter().enumerate().min_by_key(|entry| *entry.1).map(|entry| entry.0),
    )
}

fn max_by_key<T: Item>(case: &Case) -> Outcome {
    let (items, key) = (drawn::<T>(case), |item: T| !item.bits());
    race_to(
        case,
        || items.par().max_by_key(key),
        || items.iter().copied().max_by_key(|&item| key(item)),
        || items.par_iter().copied().max_by_key(|&item| key(item)),
    )
}

fn find<T: Item>(case: &Case) -> Outcome {
    let items = flat::<T>(case);
    race_to(
        case,
        || items.par().find(|item| !is_even(item)),
        || items.iter().copied().find(|&item| !is_even(item)),
        || items.par_iter().copied().find_first(|&item| !is_even(item)),
    )
}

fn all<T: Item>(case: &Case) -> Outcome {
    let items = flat::<T>(case);
    race_to(
        case,
        || items.par().all(is_even),
        || items.iter().copied().all(is_even),
        || items.par_iter().copied().all(is_even),
    )
}

fn mismatch<T: Item>(case: &Case) -> Outcome {
    let (a, b) = (flat::<T>(case), Skewed::of(&vec![T::of(2); case.n]));
    race_to(
        case,
        || a.par().mismatch(&*b),
        || a.iter().zip(&*b).position(|(a, b)| a != b),
        || a.par_iter().zip(&*b).position_first(|(a, b)| a != b),
    )
}

fn is_sorted<T: Item>(case: &Case) -> Outcome {
    let items = flat::<T>(case);
    race_to(
        case,
        || items.par().is_sorted(),
        || items.is_sorted(),
        || items.par_windows(2).all(|pair| pair[0] <= pair[1]),
    )
}

fn is_partitioned<T: Item>(case: &Case) -> Outcome {
    let (items, is_in_order) = (flat::<T>(case), |pair: &[T]| is_even(pair[0]) | !is_even(pair[1]));
    race_to(
        case,
        || items.par().is_partitioned(is_even),
        || !items.iter().copied().skip_while(|&item| is_even(item)).any(is_even),
        || items.par_windows(2).all(is_in_order),
    )
}

fn scan_serially<T: Item>(from: &[T], to: &mut [T], mut total: T, map: impl Fn(T) -> T) {
    from.iter().zip(to).for_each(|(&item, to)| (*to, total) = (total, total.plus(map(item))));
}

/// The total before each block.
fn block_starts<T: Item>(items: &[T], map: impl Fn(T) -> T + Sync) -> Vec<T> {
    let total = |block: &[T]| block.iter().fold(T::default(), |total, &item| total.plus(map(item)));
    let mut starts: Vec<T> = items.par_chunks(BLOCK).map(total).collect();
    scan_serially(&starts.clone(), &mut starts, T::default(), |item| item);
    starts
}

fn race_scans<T: Item>(
    case: &Case,
    map: impl Fn(T) -> T + Copy + Sync,
    ours: impl Fn(&[T], &mut [T]) -> impel::Result<()>,
) -> Outcome {
    let from = drawn::<T>(case);
    race(
        case,
        flat::<T>(case),
        |to| ours(&from, to),
        |to| scan_serially(&from, to, T::default(), map),
        |to| {
            let blocks = from.par_chunks(BLOCK).zip(to.par_chunks_mut(BLOCK)).zip(block_starts(&from, map));
            blocks.for_each(|((from, to), start)| scan_serially(from, to, start, map));
        },
    )
}

fn scan<T: Item>(case: &Case) -> Outcome {
    race_scans::<T>(
        case,
        |item| item,
        |from, to| from.par().exclusive_scan(T::default(), T::plus).write_to(to),
    )
}

fn scan_of_map<T: Item>(case: &Case) -> Outcome {
    race_scans::<T>(case, twice, |from, to| {
        from.par().map(twice).exclusive_scan(T::default(), T::plus).write_to(to)
    })
}

fn scan_in_place<T: Item>(case: &Case) -> Outcome {
    let scan = |items: &mut [T], mut total: T| {
        for item in items {
            total = total.plus(*item);
            *item = total;
        }
    };
    race(
        case,
        drawn::<T>(case),
        |items| items.par_mut().inclusive_scan_in_place(T::plus),
        |items| scan(items, T::default()),
        |items| {
            let starts = block_starts(items, |item| item);
            items.par_chunks_mut(BLOCK).zip(starts).for_each(|(block, start)| scan(block, start));
        },
    )
}

fn compact_to<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    let even = || items.iter().filter(|&&item| is_even(item));
    race(
        case,
        vec![T::default(); even().count()],
        |to| items.par().filter(is_even).compact_to(to).map(drop),
        |to| to.iter_mut().zip(even()).for_each(|(to, item)| *to = *item),
        |to| {
            to.clear();
            to.par_extend(items.par_iter().filter(|&&item| is_even(item)));
        },
    )
}

fn filter_map<T: Item>(case: &Case) -> Outcome {
    let (items, step) = (drawn::<T>(case), |item| is_even(item).then(|| twice(item)));
    race_to(
        case,
        || items.par().filter_map(step).collect(),
        || items.iter().copied().filter_map(step).collect(),
        || items.par_iter().copied().filter_map(step).collect(),
    )
}

/// Closes up the even items, and hands the others to `rest`.
fn close_up<T: Item>(items: &mut [T], mut rest: impl FnMut(T)) -> usize {
    let mut count = 0;
    for index in 0..items.len() {
        match items[index] {
            item if is_even(item) => (items[count], count) = (item, count + 1),
            item => rest(item),
        }
    }
    count
}

fn retain<T: Item>(case: &Case) -> Outcome {
    race_in_place::<T>(
        case,
        |items| items.par_mut().retain(is_even),
        |items| close_up(items, drop),
        |items| {
            let even: Vec<T> = items.par_iter().copied().filter(|&item| is_even(item)).collect();
            items.par_iter_mut().zip(&even).for_each(|(to, item)| *to = *item);
            even.len()
        },
    )
}

fn partition_by_rayon<T: Item>(items: &[T]) -> (Vec<T>, Vec<T>) {
    items.par_iter().partition_map(|&item| if is_even(item) { Left(item) } else { Right(item) })
}

fn partition<T: Item>(case: &Case) -> Outcome {
    let items = drawn::<T>(case);
    race_to(
        case,
        || items.par().partition(is_even),
        || items.iter().partition(|&&item| is_even(item)),
        || partition_by_rayon(&items),
    )
}

fn partition_in_place<T: Item>(case: &Case) -> Outcome {
    race_in_place::<T>(
        case,
        |items| items.par_mut().partition_in_place(is_even),
        |items| {
            let mut odd = Vec::with_capacity(items.len());
            let count = close_up(items, |item| odd.push(item));
            items[count..].copy_from_slice(&odd);
            count
        },
        |items| {
            let (even, odd) = partition_by_rayon(items);
            items.par_iter_mut().zip(even.par_iter().chain(&odd)).for_each(|(to, item)| *to = *item);
            even.len()
        },
    )
}
