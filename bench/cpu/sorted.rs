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

/// Cuts both inputs at the same keys, for rayon's jobs.
fn jobs<'a>(a: &'a [u32], b: &'a [u32]) -> Vec<(&'a [u32], &'a [u32])> {
    let cut =
        |job| a.get(job * BLOCK).map_or(b.len(), |first| b.partition_point(|key| job > 0 && key < first));
    a.par_chunks(BLOCK).enumerate().map(|(job, a)| (a, &b[cut(job)..cut(job + 1)])).collect()
}

/// The better of the two loops, for inputs like these.
fn merge_serially(a: &[u32], b: &[u32], out: &mut [u32]) {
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

fn merge(case: &Case, one_in: usize) -> Outcome {
    let ([a, b], mut out) = (inputs(case, one_in), vec![0; case.n]);
    merge_serially(&a, &b, &mut out);
    case.time("std", || merge_serially(&a, &b, &mut out));
    case.time("rayon", || {
        let (jobs, mut rest) = (jobs(&a, &b), &mut out[..]);
        let parts = Vec::from_iter(jobs.iter().filter_map(|(a, b)| rest.split_off_mut(..a.len() + b.len())));
        jobs.into_par_iter().zip(parts).for_each(|((a, b), out)| merge_serially(a, b, out));
    });
    case.time_bus(4 * case.n, 4 * case.n);
    each_interface!(case, |side| {
        let (a, b, mut found) = (side.hold(&a)?, side.hold(&b)?, side.hold(&words(case))?);
        side.time(|| a.par().assume_sorted().merge(&b).write_to(&mut found))?;
        side.check(&found, &out)?;
    });
    Ok(())
}

/// A union, or else an intersection. It gives the length.
fn combine_serially<const IS_UNION: bool>(a: &[u32], b: &[u32], out: &mut [u32]) -> usize {
    let (mut i, mut j, mut len) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        let (x, y) = (a[i], b[j]);
        out[len] = x.min(y);
        (i, j, len) =
            (i + usize::from(x <= y), j + usize::from(y <= x), len + usize::from(IS_UNION || x == y));
    }
    let rest = if IS_UNION { if i < a.len() { &a[i..] } else { &b[j..] } } else { &[] };
    out[len..len + rest.len()].copy_from_slice(rest);
    len + rest.len()
}

fn set_operation<const IS_UNION: bool>(case: &Case) -> Outcome {
    let ([a, b], mut out, mut spread) = (inputs(case, 2), vec![0; case.n], words(case));
    let len = combine_serially::<IS_UNION>(&a, &b, &mut out);
    case.time("std", || combine_serially::<IS_UNION>(&a, &b, &mut out));
    case.time("rayon", || {
        let (jobs, mut rest) = (jobs(&a, &b), &mut spread[..]);
        let parts = Vec::from_iter(jobs.iter().filter_map(|(a, b)| rest.split_off_mut(..a.len() + b.len())));
        let kept = jobs.into_par_iter().zip(parts).map(|((a, b), part)| {
            let len = combine_serially::<IS_UNION>(a, b, part);
            &part[..len]
        });
        let (kept, mut rest): (Vec<_>, _) = (kept.collect(), &mut out[..]);
        let places = Vec::from_iter(kept.iter().filter_map(|kept| rest.split_off_mut(..kept.len())));
        places.into_par_iter().zip(kept).for_each(|(place, kept)| place.copy_from_slice(kept));
    });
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
