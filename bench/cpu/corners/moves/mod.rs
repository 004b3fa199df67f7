//! The corners of `../../sorted.rs` and `../../permute.rs`.

mod permute;
mod sorted;
mod views;

use std::fmt::Debug;

use rayon::prelude::*;

use self::permute::*;
use self::sorted::*;
use self::views::*;
use crate::harness::{Case, Entry, Outcome, check};
use crate::sorted::job_len;

#[rustfmt::skip]
pub const CASES: &[Entry] = at_each_width![
    merge, merge_lopsided, merge_by_key, union, intersection, difference, symmetric_difference,
    lower_bound, lower_bounds, upper_bounds, equal_ranges, contains_each,
    gather, scatter, scatter_unique, scatter_reduce, scatter_reduce_few,
    shuffle, reverse, rotate, rotate_by_few, swap, replace, replace_if,
    rev, step_by, chain, tiled, repeat_each, shuffled, assign,
];

type Change<'a, T> = &'a mut dyn FnMut(&mut [T]);
type Ours<'a, T> = &'a mut dyn FnMut(&mut [T]) -> impel::Result<()>;

/// Times three ways to change a slice, which `serial` defines. Each must take as long on what it leaves.
fn race<T: Copy + PartialEq + Debug>(
    case: &Case,
    start: &[T],
    ours: Ours<T>,
    serial: Change<T>,
    rayon: Option<Change<T>>,
) -> Outcome {
    let [mut found, mut expected] = [(); 2].map(|()| [&start[..1], start].concat());
    let (found, expected) = (&mut found[1..], &mut expected[1..]);
    ours(found)?;
    serial(expected);
    check(found, expected)?;
    case.time("impel-par", || ours(found)).transpose()?;
    case.time("std", || serial(found));
    case.time("serial", || serial(found));
    rayon.map(|rayon| case.time("rayon", || rayon(found)));
    Ok(())
}

/// The same where `part` changes any part of the slice, given where that starts.
fn race_in_parts<T: Copy + PartialEq + Debug + Send>(
    case: &Case,
    start: &[T],
    ours: Ours<T>,
    part: &(dyn Fn(usize, &mut [T]) + Sync),
) -> Outcome {
    let each = job_len(start.len());
    let rayon = &mut |all: &mut [T]| {
        all.par_chunks_mut(each).enumerate().for_each(|(job, items)| part(job * each, items))
    };
    race(case, start, ours, &mut |all| part(0, all), Some(rayon))
}

/// The same where `make` gives an output's item for each of `inputs`.
fn race_to_map<I: Copy + Sync, T: Copy + PartialEq + Debug + Send + Default>(
    case: &Case,
    inputs: &[I],
    ours: Ours<T>,
    make: impl Fn(I) -> T + Sync,
) -> Outcome {
    race_in_parts(case, &vec![T::default(); inputs.len()], ours, &|first, out| {
        out.iter_mut().zip(&inputs[first..]).for_each(|(out, &input)| *out = make(input));
    })
}
