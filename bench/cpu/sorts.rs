//! Sorts of keys, of pairs, by a comparator and within segments. `numpy_sorts` has the same keys.

use std::cmp::Ordering;

use impel::Key;
use impel::prelude::*;
use rayon::prelude::*;
use rdst::{RadixKey, RadixSort as _};
use voracious_radix_sort::{RadixSort, Radixable};

use crate::harness::{Case, Entry, Outcome, draw};
use crate::interfaces::{LikeSlice, each_interface};

pub const CASES: &[Entry] = &[
    ("sort_u32_even", |case| keys(case, |index| uniform(index) as u32)),
    ("sort_u64_even", |case| keys(case, uniform)),
    ("sort_f32_bell", |case| keys(case, |index| bell(index) as f32)),
    ("sort_f64_bell", |case| keys(case, bell)),
    ("sort_u32_few", |case| keys(case, |index| draw(draw(index, 2, 16), 1, 0) as u32)),
    ("sort_u32_zipf", |case| keys(case, |index| draw(zipf(index), 1, 0) as u32)),
    ("sort_u64_zipf", |case| keys(case, |index| draw(zipf(index), 1, 0))),
    ("sort_u64_magnitudes", |case| keys(case, |index| uniform(index) >> draw(index, 2, 64))),
    ("sort_pairs_u32", pairs),
    ("sort_by_unstable_u32", unstable_by_comparator),
    ("sort_by_unstable_f32", floats_by_comparator),
    ("sort_by_stable_pairs", stable_by_comparator),
    ("sort_chunks_8", |case| chunks(case, 8)),
    ("sort_chunks_100", |case| chunks(case, 100)),
    ("sort_chunks_5000", |case| chunks(case, 5000)),
];

fn uniform(index: u64) -> u64 {
    draw(index, 1, 0)
}

/// Nearly normal: the sum of four even ones.
fn bell(index: u64) -> f64 {
    (1..=4).map(|seed| draw(index, seed, 1 << 50)).sum::<u64>() as f64 / (1u64 << 50) as f64 - 2.0
}

/// One of a million ranks, each about as frequent as its reciprocal.
fn zipf(index: u64) -> u64 {
    uniform(index) >> (44 + draw(index, 2, 20))
}

/// Times a peer's sort of the items, which it leaves in `sorted`.
fn time_peer<T: Copy>(case: &Case, name: &str, items: &[T], sorted: &mut [T], sort: impl Fn(&mut [T])) {
    case.time_in_place(name, sorted, |sorted| sorted.copy_from_slice(items), sort);
}

/// Times the unstable sorts of `std` and rayon, and gives the sorted items.
fn time_unstable_peers<T: Copy + Send>(
    case: &Case,
    items: &[T],
    order: impl Fn(&T, &T) -> Ordering + Copy + Sync,
) -> Vec<T> {
    let mut sorted = items.to_vec();
    time_peer(case, "std", items, &mut sorted, |items| items.sort_unstable_by(order));
    time_peer(case, "rayon", items, &mut sorted, |items| items.par_sort_unstable_by(order));
    sorted.par_sort_unstable_by(order);
    sorted
}

/// Times a sort through each interface, and checks it.
macro_rules! time_ours {
    ($case:ident, $items:ident, $expected:ident, |$found:ident| $sort:expr) => {
        each_interface!($case, |side| {
            let (items, mut found) = (side.hold(&$items)?, side.hold(&$items)?);
            side.time_in_place(&mut found, |found| items.par().write_to(found), |$found| $sort)?;
            side.check(&found, &$expected)?;
        })
    };
}

fn keys<T, K>(case: &Case, key: impl Fn(u64) -> T + Sync) -> Outcome
where
    T: Key + RadixKey + Radixable<K> + std::fmt::Debug,
    K: voracious_radix_sort::RadixKey,
{
    let items = case.generate(key);
    let mut sorted = items.clone();
    time_peer(case, "rdst", &items, &mut sorted, |items| items.radix_sort_unstable());
    let threads = rayon::current_num_threads();
    time_peer(case, "voracious", &items, &mut sorted, |items| items.voracious_mt_sort(threads));
    sorted = time_unstable_peers(case, &items, |a, b| a.partial_cmp(b).expect("there is no NaN"));
    time_ours!(case, items, sorted, |found| found.par_mut().sort());
    Ok(())
}

fn numbered(case: &Case) -> Vec<(u32, u32)> {
    case.generate(|index| (uniform(index) as u32, index as u32))
}

fn pairs(case: &Case) -> Outcome {
    let items = numbered(case);
    let mut sorted = items.clone();
    time_peer(case, "std", &items, &mut sorted, |items| items.sort_by_key(|pair| pair.0));
    time_peer(case, "rayon", &items, &mut sorted, |items| items.par_sort_by_key(|pair| pair.0));
    sorted.par_sort_unstable();
    time_ours!(case, items, sorted, |found| found.par_mut().sort_by_key(closure!(|(key, _)| key)));
    Ok(())
}

fn unstable_by_comparator(case: &Case) -> Outcome {
    let items = case.generate(|index| uniform(index) as u32);
    let sorted = time_unstable_peers(case, &items, |a, b| b.cmp(a));
    time_ours!(case, items, sorted, |found| found.par_mut().sort_unstable_by(closure!(|a, b| b.cmp(&a))));
    Ok(())
}

fn floats_by_comparator(case: &Case) -> Outcome {
    let items = case.generate(|index| bell(index) as f32);
    let sorted = time_unstable_peers(case, &items, |a, b| a.partial_cmp(b).unwrap());
    time_ours!(case, items, sorted, |found| found
        .par_mut()
        .sort_unstable_by(closure!(|a, b| a.partial_cmp(&b).unwrap())));
    Ok(())
}

fn stable_by_comparator(case: &Case) -> Outcome {
    let (items, order) = (numbered(case), |a: &(u32, u32), b: &(u32, u32)| a.0.cmp(&b.0));
    let mut sorted = items.clone();
    time_peer(case, "std", &items, &mut sorted, |items| items.sort_by(order));
    time_peer(case, "rayon", &items, &mut sorted, |items| items.par_sort_by(order));
    sorted.par_sort_unstable();
    time_ours!(case, items, sorted, |found| found.par_mut().sort_by(closure!(|a, b| a.0.cmp(&b.0))));
    Ok(())
}

fn chunks(case: &Case, each: usize) -> Outcome {
    let items = case.generate(|index| uniform(index) as u32);
    let (mut sorted, sort) = (items.clone(), <[u32]>::sort_unstable);
    time_peer(case, "std", &items, &mut sorted, |items| items.chunks_mut(each).for_each(sort));
    time_peer(case, "rayon", &items, &mut sorted, |items| items.par_chunks_mut(each).for_each(sort));
    sorted.par_chunks_mut(each).for_each(sort);
    time_ours!(case, items, sorted, |found| found.par_mut().chunks_mut(each).sort());
    Ok(())
}
