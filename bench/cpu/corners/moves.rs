//! The corners of `../sorted.rs` and `../permute.rs`. Where there are two sorted inputs, they have `n` items between them.

use std::fmt::Debug;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::random::Permutation;
use rayon::prelude::*;

use super::{Item, Skewed};
use crate::harness::{Case, Entry, Outcome, check, draw};
use crate::permute::fisher_yates;
use crate::sorted::{combine_serially, combine_with_rayon, job_len, merge_serially, merge_with_rayon};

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

/// `len` sorted items, of about four times as many values as the case has items, or all that the type has.
fn ascending<T: Item>(case: &Case, len: usize, seed: u64) -> Skewed<T> {
    let mut items = needles(&Case { n: len, ..*case }, case.n, seed);
    items.par_sort_unstable();
    items
}

fn needles<T: Item>(case: &Case, table_len: usize, seed: u64) -> Skewed<T> {
    Skewed::of(&case.generate(|index| T::of(draw(index, seed, 4 * table_len as u64))))
}

fn merge_one_in<T: Item>(case: &Case, one_in: usize) -> Outcome {
    let (a, b) = (ascending::<T>(case, case.n - case.n / one_in, 1), ascending(case, case.n / one_in, 2));
    let ours = &mut |out: &mut [T]| a.par().assume_sorted().merge(&*b).write_to(out);
    race(
        case,
        &Skewed::drawn(case, 3),
        ours,
        &mut |out| merge_serially(&a, &b, out),
        Some(&mut |out| merge_with_rayon(&a, &b, out)),
    )
}

fn merge<T: Item>(case: &Case) -> Outcome {
    merge_one_in::<T>(case, 2)
}

fn merge_lopsided<T: Item>(case: &Case) -> Outcome {
    merge_one_in::<T>(case, 200)
}

/// A value that goes by its key alone.
#[derive(Clone, Copy, Debug, Eq)]
struct Keyed<T>(u32, T);

impl<T> PartialEq for Keyed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Eq> Ord for Keyed<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T: Eq> PartialOrd for Keyed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

fn merge_by_key<T: Item>(case: &Case) -> Outcome {
    let rows =
        |len, seed| Vec::from_iter(ascending(case, len, seed).iter().map(|&key| Keyed(key, T::of(seed))));
    let (a, b) = (rows(case.n - case.n / 2, 1), rows(case.n / 2, 2));
    let ours = &mut |out: &mut [Keyed<T>]| a.par().assume_sorted_by_key(|row| row.0).merge(&b).write_to(out);
    race(
        case,
        &rows(case.n, 3),
        ours,
        &mut |out| merge_serially(&a, &b, out),
        Some(&mut |out| merge_with_rayon(&a, &b, out)),
    )
}

macro_rules! set_operations {
    ($($name:ident: $paired:literal, $first:literal, $second:literal;)*) => {$(
        fn $name<T: Item>(case: &Case) -> Outcome {
            let (a, b) = (ascending::<T>(case, case.n - case.n / 2, 1), ascending(case, case.n / 2, 2));
            let (combine, mut spread) = (combine_serially::<T, $paired, $first, $second>, Skewed::drawn(case, 3));
            let ours = &mut |out: &mut [T]| a.par().assume_sorted().$name(&*b).compact_to(out).map(drop);
            // The serial loop may spoil the slot after its last item.
            let serial = &mut |out: &mut [T]| {
                let len = combine(&a, &b, out);
                out[len..].iter_mut().take(1).for_each(|slot| *slot = T::default());
            };
            let rayon = &mut |out: &mut [T]| combine_with_rayon(combine, [&a, &b], &mut spread, out);
            race(case, &vec![T::default(); case.n], ours, serial, Some(rayon))
        }
    )*};
}

set_operations! {
    union: true, true, true;
    intersection: true, false, false;
    difference: false, true, false;
    symmetric_difference: false, true, true;
}

fn lower_bound<T: Item>(case: &Case) -> Outcome {
    let (table, needle) = (ascending::<T>(case, case.n, 1), needles::<T>(case, case.n, 2)[0]);
    let ours =
        &mut |out: &mut [usize]| table.par().assume_sorted().lower_bound(needle).map(|place| out[0] = place);
    race(case, &[0], ours, &mut |out| out[0] = table.partition_point(|&key| key < needle), None)
}

macro_rules! searches {
    ($($name:ident: |$table:ident, $needle:ident| $answer:expr;)*) => {$(
        fn $name<T: Item>(case: &Case) -> Outcome {
            let ($table, needles) = (&*ascending::<T>(case, case.n, 1), needles::<T>(case, case.n, 2));
            let make = |$needle| $answer;
            race_to_map(case, &needles, &mut |out| $table.par().assume_sorted().$name(&*needles).write_to(out), make)
        }
    )*};
}

searches! {
    lower_bounds: |table, needle| table.partition_point(|&key| key < needle) as u32;
    upper_bounds: |table, needle| table.partition_point(|&key| key <= needle) as u32;
    equal_ranges: |table, needle| (table.partition_point(|&key| key < needle) as u32, table.partition_point(|&key| key <= needle) as u32);
    contains_each: |table, needle| table.binary_search(&needle).is_ok();
}

fn indices(case: &Case, len: usize) -> Skewed<u32> {
    Skewed::of(&case.generate(|index| draw(index, 2, len as u64) as u32))
}

fn gather<T: Item>(case: &Case) -> Outcome {
    let (table, indices) = (&*Skewed::<T>::drawn(case, 1), indices(case, case.n));
    race_to_map(case, &indices, &mut |out| table.par().gather(&*indices).write_to(out), |index| {
        table[index as usize]
    })
}

/// No index repeats. Where one might, rayon has no way to store a whole item that is wider than an atomic.
fn scatter_by<T: Item>(case: &Case, is_unique: bool) -> Outcome {
    let order = Permutation::new(case.n, 2);
    let (values, indices) =
        (Skewed::<T>::drawn(case, 1), Skewed::of(&case.generate(|index| order.get(index as usize) as u32)));
    let ours = &mut |out: &mut [T]| match indices.par().zip(&*values) {
        // SAFETY: the indices are a permutation.
        pairs if is_unique => unsafe { pairs.scatter_unique(out) },
        pairs => pairs.scatter(out),
    };
    let serial = &mut |out: &mut [T]| {
        indices.iter().zip(&*values).for_each(|(&index, &value)| out[index as usize] = value)
    };
    let rayon: Change<T> = &mut |out| {
        let (len, start, each) = (out.len(), AtomicPtr::new(out.as_mut_ptr()), job_len(out.len()));
        indices.par_chunks(each).zip(values.par_chunks(each)).for_each(|(indices, values)| {
            let start = start.load(Relaxed);
            for (&index, &value) in indices.iter().zip(values) {
                assert!((index as usize) < len);
                // SAFETY: as above.
                unsafe { start.add(index as usize).write(value) };
            }
        });
    };
    race(case, &values, ours, serial, (is_unique || size_of::<T>() <= 8).then_some(rayon))
}

fn scatter<T: Item>(case: &Case) -> Outcome {
    scatter_by::<T>(case, false)
}

fn scatter_unique<T: Item>(case: &Case) -> Outcome {
    scatter_by::<T>(case, true)
}

/// Each of rayon's threads has a table of its own.
fn scatter_reduce_into<T: Item>(case: &Case, len: usize) -> Outcome {
    let (values, indices) = (Skewed::<T>::drawn(case, 1), indices(case, len));
    let add = |indices: &[u32], values: &[T], out: &mut [T]| {
        indices
            .iter()
            .zip(values)
            .for_each(|(&index, &value)| out[index as usize] = out[index as usize].plus(value));
    };
    let rayon = &mut |out: &mut [T]| {
        let each = case.n.div_ceil(rayon::current_num_threads());
        let tables = indices.par_chunks(each).zip(values.par_chunks(each)).map(|(indices, values)| {
            let mut table = vec![T::default(); len];
            add(indices, values, &mut table);
            table
        });
        let tables: Vec<_> = tables.collect();
        out.par_chunks_mut(job_len(len)).enumerate().for_each(|(job, out)| {
            for table in &tables {
                out.iter_mut()
                    .zip(&table[job * job_len(len)..])
                    .for_each(|(out, &more)| *out = out.plus(more));
            }
        });
    };
    let ours = &mut |out: &mut [T]| indices.par().zip(&*values).scatter_reduce(out, T::plus);
    race(case, &values[..len], ours, &mut |out| add(&indices, &values, out), Some(rayon))
}

fn scatter_reduce<T: Item>(case: &Case) -> Outcome {
    scatter_reduce_into::<T>(case, case.n.div_ceil(4))
}

fn scatter_reduce_few<T: Item>(case: &Case) -> Outcome {
    scatter_reduce_into::<T>(case, case.n.min(100))
}

/// Rayon has no shuffle.
fn shuffle<T: Item>(case: &Case) -> Outcome {
    let mut items = Skewed::<T>::drawn(case, 1);
    let expected = items.par().sorted()?;
    case.time("impel-par", || items.par_mut().shuffle(1)).transpose()?;
    check(&items.par().sorted()?, &expected)?;
    case.time("std", || fisher_yates(&mut items));
    case.time("serial", || fisher_yates(&mut items));
    Ok(())
}

fn reverse_with_rayon<T: Send>(items: &mut [T]) {
    let (half, each) = (items.len() / 2, job_len(items.len()));
    let (front, back) = items.split_at_mut(items.len() - half);
    front[..half].par_chunks_mut(each).zip(back.par_rchunks_mut(each)).for_each(|(front, back)| {
        front.iter_mut().zip(back.iter_mut().rev()).for_each(|(a, b)| std::mem::swap(a, b));
    });
}

fn reverse<T: Item>(case: &Case) -> Outcome {
    race(
        case,
        &Skewed::<T>::drawn(case, 1),
        &mut |v| v.par_mut().reverse(),
        &mut |v| v.reverse(),
        Some(&mut reverse_with_rayon),
    )
}

fn rotate_by<T: Item>(case: &Case, count: usize) -> Outcome {
    let rayon = &mut |v: &mut [T]| {
        [0..count, count..case.n, 0..case.n].into_iter().for_each(|part| reverse_with_rayon(&mut v[part]))
    };
    race(
        case,
        &Skewed::<T>::drawn(case, 1),
        &mut |v| v.par_mut().rotate_left(count),
        &mut |v| v.rotate_left(count),
        Some(rayon),
    )
}

fn rotate<T: Item>(case: &Case) -> Outcome {
    rotate_by::<T>(case, case.n * 5 / 8)
}

fn rotate_by_few<T: Item>(case: &Case) -> Outcome {
    rotate_by::<T>(case, case.n.min(3))
}

fn swap<T: Item>(case: &Case) -> Outcome {
    let ([mut a, mut b, mut c], each) = ([(); 3].map(|()| Skewed::<T>::drawn(case, 2)), job_len(case.n));
    let rayon = &mut |v: &mut [T]| {
        v.par_chunks_mut(each).zip(c.par_chunks_mut(each)).for_each(|(v, c)| v.swap_with_slice(c))
    };
    race(
        case,
        &Skewed::drawn(case, 1),
        &mut |v| v.par_mut().swap_with_slice(&mut a),
        &mut |v| v.swap_with_slice(&mut b),
        Some(rayon),
    )
}

/// Once they have been replaced, nothing matches.
fn replace<T: Item>(case: &Case) -> Outcome {
    let items = Skewed::<T>::drawn(case, 1);
    let (old, new) = (items[0], T::of(7));
    race_in_parts(case, &items, &mut |v| v.par_mut().replace(old, new), &|_, v| {
        v.iter_mut().filter(|item| **item == old).for_each(|item| *item = new);
    })
}

/// Half the items match, each time.
fn replace_if<T: Item>(case: &Case) -> Outcome {
    let (is_odd, new) = (|item: T| item.bits() % 2 == 1, T::of(7));
    race_in_parts(case, &Skewed::drawn(case, 1), &mut |v| v.par_mut().replace_if(is_odd, new), &|_, v| {
        v.iter_mut().for_each(|item| *item = std::hint::select_unpredictable(is_odd(*item), new, *item));
    })
}

fn rev<T: Item>(case: &Case) -> Outcome {
    let from = Skewed::<T>::drawn(case, 1);
    race_in_parts(case, &from, &mut |out| from.par().rev().write_to(out), &|first, out| {
        out.iter_mut().zip(from[..case.n - first].iter().rev()).for_each(|(out, item)| *out = *item);
    })
}

fn step_by<T: Item>(case: &Case) -> Outcome {
    let (from, step) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(3));
    race_in_parts(
        case,
        &from[..case.n.div_ceil(step)],
        &mut |out| from.par().step_by(step).write_to(out),
        &|first, out| {
            out.iter_mut()
                .zip(from[first * step..].iter().step_by(step))
                .for_each(|(out, item)| *out = *item);
        },
    )
}

fn chain<T: Item>(case: &Case) -> Outcome {
    let from = Skewed::<T>::drawn(case, 1);
    let (b, a) = from.split_at(case.n / 3);
    race_in_parts(case, &from, &mut |out| a.par().chain(b).write_to(out), &|first, out| {
        let (front, back) = out.split_at_mut(a.len().saturating_sub(first).min(out.len()));
        front.copy_from_slice(&a[first.min(a.len())..][..front.len()]);
        back.copy_from_slice(&b[first.saturating_sub(a.len())..][..back.len()]);
    })
}

fn tiled<T: Item>(case: &Case) -> Outcome {
    let (from, period) = (Skewed::<T>::drawn(case, 1), case.n.isqrt());
    race_in_parts(
        case,
        &from[..period * period],
        &mut |out| from[..period].par().tiled(period).write_to(out),
        &|first, out| {
            let (front, rest) = out.split_at_mut((period - first % period).min(out.len()));
            front.copy_from_slice(&from[first % period..][..front.len()]);
            rest.chunks_mut(period).for_each(|tile| tile.copy_from_slice(&from[..tile.len()]));
        },
    )
}

fn repeat_each<T: Item>(case: &Case) -> Outcome {
    let (from, times) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(5));
    let few = &from[..case.n / times];
    race_in_parts(
        case,
        &from[..few.len() * times],
        &mut |out| few.par().repeat_each(times).write_to(out),
        &|first, out| {
            let (front, rest) = out.split_at_mut((times - first % times).min(out.len()));
            front.fill(few[first / times]);
            rest.chunks_mut(times).zip(&few[first / times + 1..]).for_each(|(run, &item)| run.fill(item));
        },
    )
}

/// Serial code shuffles a copy, which gives another order.
fn shuffled<T: Item>(case: &Case) -> Outcome {
    let (from, mut out, order) =
        (Skewed::<T>::drawn(case, 1), Skewed::<T>::drawn(case, 2), Permutation::new(case.n, 1));
    if case.time("impel-par", || from.par().shuffled(1).write_to(&mut *out)).transpose()?.is_some() {
        check(&out, &case.generate(|index| from[order.get(index as usize)]))?;
    }
    let mut serial = || {
        out.copy_from_slice(&from);
        fisher_yates(&mut out);
    };
    case.time("std", &mut serial);
    case.time("serial", &mut serial);
    Ok(())
}

fn assign<T: Item>(case: &Case) -> Outcome {
    let (from, step) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(3));
    let values = &from[..case.n.div_ceil(step)];
    race_in_parts(case, &from, &mut |out| out.par_mut().step_by(step).assign(values), &|first, out| {
        let places = out.iter_mut().skip(first.next_multiple_of(step) - first).step_by(step);
        places.zip(&values[first.div_ceil(step)..]).for_each(|(place, value)| *place = *value);
    })
}
