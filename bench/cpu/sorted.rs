//! Merges, set operations and searches. Where there are two inputs, they have `n` items between them.

use std::hint::select_unpredictable;

use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Entry, Outcome, draw};
use crate::interfaces::{LikeSlice, each_interface};
use crate::streams::{BLOCK, words};

pub const CASES: &[Entry] = &[
    ("merge_u32", |case| merge(case, 2)),
    ("merge_lopsided_u32", |case| merge(case, 200)),
    ("union_u32", set_operation::<true>),
    ("intersection_u32", set_operation::<false>),
    ("lower_bounds_u32", |case| lower_bounds(case, case.n, false)),
    ("lower_bounds_in_1000_u32", |case| lower_bounds(case, 1000, false)),
    ("lower_bounds_sorted_u32", |case| lower_bounds(case, case.n, true)),
];

/// `len` numbers that rise by uneven steps to about four times the case's size. None comes twice.
fn rising(case: &Case, len: usize, seed: u64) -> Vec<u32> {
    let step = (4 * case.n / len.max(1)).max(1) as u64;
    (0..len as u64).into_par_iter().map(|index| (step * index + draw(index, seed, step)) as u32).collect()
}

/// Two sorted inputs. The second has one in so many of the items.
fn inputs(case: &Case, one_in: usize) -> [Vec<u32>; 2] {
    [rising(case, case.n - case.n / one_in, 1), rising(case, case.n / one_in, 2)]
}

/// Cuts both inputs at the same keys, for rayon's jobs, and gives each job as many of the slots as it has items.
fn jobs<'a, T: Ord + Sync>(
    a: &'a [T],
    b: &'a [T],
    mut slots: &'a mut [T],
) -> Vec<(&'a [T], &'a [T], &'a mut [T])> {
    let (each, longer) = (job_len(a.len() + b.len()), if a.len() < b.len() { b } else { a });
    let cut = |items: &[T], job| {
        longer
            .get(job * each)
            .map_or(items.len(), |first| items.partition_point(|key| job > 0 && key < first))
    };
    let part = |items: &'a [T], job| &items[cut(items, job)..cut(items, job + 1)];
    let parts: Vec<_> =
        (0..longer.len().div_ceil(each)).into_par_iter().map(|job| (part(a, job), part(b, job))).collect();
    parts.into_iter().filter_map(|(a, b)| Some((a, b, slots.split_off_mut(..a.len() + b.len())?))).collect()
}

/// How many of `len` items one of rayon's jobs should take.
pub fn job_len(len: usize) -> usize {
    (len / (4 * rayon::current_num_threads())).clamp(BLOCK / 16, BLOCK)
}

/// The better of the two loops, for inputs like these.
pub fn merge_serially<T: Copy + Ord>(a: &[T], b: &[T], out: &mut [T]) {
    let (mut i, mut j) = (0, 0);
    if a.len() > 8 * b.len() {
        for &key in b {
            while i < a.len() && a[i] <= key {
                (out[i + j], i) = (a[i], i + 1);
            }
            (out[i + j], j) = (key, j + 1);
        }
    }
    while i < a.len() && j < b.len() {
        let takes_b = b[j] < a[i];
        out[i + j] = select_unpredictable(takes_b, b[j], a[i]);
        (i, j) = (i + usize::from(!takes_b), j + usize::from(takes_b));
    }
    out[i + j..].copy_from_slice(if i < a.len() { &a[i..] } else { &b[j..] });
}

pub fn merge_with_rayon<T: Copy + Ord + Send + Sync>(a: &[T], b: &[T], out: &mut [T]) {
    jobs(a, b, out).into_par_iter().for_each(|(a, b, out)| merge_serially(a, b, out));
}

fn merge(case: &Case, one_in: usize) -> Outcome {
    let ([a, b], mut out) = (inputs(case, one_in), vec![0; case.n]);
    merge_serially(&a, &b, &mut out);
    case.time("std", || merge_serially(&a, &b, &mut out));
    case.time("rayon", || merge_with_rayon(&a, &b, &mut out));
    case.time_bus(4 * case.n, 4 * case.n);
    each_interface!(case, |side| {
        let (a, b, mut found) = (side.hold(&a)?, side.hold(&b)?, side.hold(&words(case))?);
        side.time(|| a.par().assume_sorted().merge(&b).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// A set operation that keeps the `PAIRED` items, and the others of the `FIRST` input and of the `SECOND`. It gives the
/// length.
pub fn combine_serially<T: Copy + Ord, const PAIRED: bool, const FIRST: bool, const SECOND: bool>(
    a: &[T],
    b: &[T],
    out: &mut [T],
) -> usize {
    let (mut i, mut j, mut len) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a[i], b[j]);
        out[len] = if SECOND { x.min(y) } else { x };
        len += usize::from(PAIRED & FIRST & SECOND || PAIRED & (x == y) | FIRST & (x < y) | SECOND & (y < x));
        (i, j) = (i + usize::from(x <= y), j + usize::from(y <= x));
    }
    let rest = if i < a.len() && FIRST {
        &a[i..]
    } else if SECOND {
        &b[j..]
    } else {
        &[]
    };
    out[len..len + rest.len()].copy_from_slice(rest);
    len + rest.len()
}

/// Each job runs `combine` into its part of `spread`, and the results are then put side by side.
pub fn combine_with_rayon<T: Copy + Ord + Send + Sync>(
    combine: fn(&[T], &[T], &mut [T]) -> usize,
    [a, b]: [&[T]; 2],
    spread: &mut [T],
    mut out: &mut [T],
) {
    let kept = jobs(a, b, spread).into_par_iter().map(|(a, b, part)| {
        let len = combine(a, b, part);
        &part[..len]
    });
    let kept: Vec<_> = kept.collect();
    let places = Vec::from_iter(kept.iter().filter_map(|kept| out.split_off_mut(..kept.len())));
    places.into_par_iter().zip(kept).for_each(|(place, kept)| place.copy_from_slice(kept));
}

/// A union, or else an intersection.
fn set_operation<const IS_UNION: bool>(case: &Case) -> Outcome {
    let ([a, b], mut out, mut spread) = (inputs(case, 2), vec![0; case.n], words(case));
    let combine = combine_serially::<u32, true, IS_UNION, IS_UNION>;
    let len = combine(&a, &b, &mut out);
    case.time("std", || combine(&a, &b, &mut out));
    case.time("rayon", || combine_with_rayon(combine, [&a, &b], &mut spread, &mut out));
    case.time_bus(4 * case.n, 4 * len);
    each_interface!(case, |side| {
        let (a, b, mut found) = (side.hold(&a)?, side.hold(&b)?, side.hold(&[])?);
        let a = a.par().assume_sorted();
        side.time(|| if IS_UNION { a.union(&b) } else { a.intersection(&b) }.collect_into_vec(&mut found))?;
        side.check(&found, &out[..len])?;
    });
    Ok(())
}

fn lower_bounds(case: &Case, table_len: usize, are_sorted: bool) -> Outcome {
    let (table, end) = (rising(case, table_len, 1), (4 * case.n).max(table_len) as u64);
    let needles =
        if are_sorted { rising(case, case.n, 2) } else { case.generate(|index| draw(index, 2, end) as u32) };
    let search = |needle: &u32| table.partition_point(|key| key < needle) as u32;
    let mut out: Vec<_> = needles.par_iter().map(search).collect();
    case.time("std", || out.iter_mut().zip(&needles).for_each(|(out, needle)| *out = search(needle)));
    case.time("rayon", || needles.par_iter().map(search).collect_into_vec(&mut out));
    each_interface!(case, |side| {
        let (table, mut found, needles) = (side.hold(&table)?, side.hold(&needles)?, side.hold(&needles)?);
        side.time(|| table.par().assume_sorted().lower_bounds(&needles).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}
