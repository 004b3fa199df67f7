//! Merges, set operations and searches. Where there are two inputs, they have `n` items between them.

use impel::prelude::*;
use rayon::prelude::*;

use super::{race, race_to_map};
use crate::corners::{Item, Skewed};
use crate::harness::{Case, Outcome, draw};
use crate::sorted::{combine_serially, combine_with_rayon, merge_serially, merge_with_rayon};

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

pub fn merge<T: Item>(case: &Case) -> Outcome {
    merge_one_in::<T>(case, 2)
}

pub fn merge_lopsided<T: Item>(case: &Case) -> Outcome {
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

pub fn merge_by_key<T: Item>(case: &Case) -> Outcome {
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
        pub fn $name<T: Item>(case: &Case) -> Outcome {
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

pub fn lower_bound<T: Item>(case: &Case) -> Outcome {
    let (table, needle) = (ascending::<T>(case, case.n, 1), needles::<T>(case, case.n, 2)[0]);
    let ours =
        &mut |out: &mut [usize]| table.par().assume_sorted().lower_bound(needle).map(|place| out[0] = place);
    race(case, &[0], ours, &mut |out| out[0] = table.partition_point(|&key| key < needle), None)
}

macro_rules! searches {
    ($($name:ident: |$table:ident, $needle:ident| $answer:expr;)*) => {$(
        pub fn $name<T: Item>(case: &Case) -> Outcome {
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
