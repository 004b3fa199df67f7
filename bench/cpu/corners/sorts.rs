//! The corners of `../sorts.rs` and `../selection.rs`.

use std::cmp::{Ordering, Reverse};

use impel::prelude::*;
use rayon::prelude::*;

use super::{Item, Skewed};
use crate::harness::{Case, Entry, Outcome, check, draw};
use crate::selection::top_serially;

pub const CASES: &[Entry] = at_each_width![
    sort_random,
    sort_rising,
    sort_falling,
    sort_constant,
    sort_few,
    sort_by_key,
    sort_by_key_rising,
    sort_by_dear_key,
    sort_unstable_by_key,
    sort_descending,
    sort_by,
    sort_by_falling,
    sort_unstable_by,
    sort_unstable_by_few,
    sort_columns,
    argsort,
    sorted,
    sort_chunks,
    sort_chunks_by,
    sort_segments_by_key,
    top_10,
    top_10_rising,
    top_tenth,
    bottom_100_by_key,
    top_3_of_chunks,
    top_5_of_segments,
    select_nth,
    select_nth_constant,
    quartiles,
];

type Peer<'a, T> = &'a dyn Fn(&mut [T]);

const CHUNK: usize = 37;

fn random<T: Item>(case: &Case) -> Skewed<T> {
    Skewed::drawn(case, 1)
}

fn rising<T: Item>(case: &Case) -> Skewed<T> {
    let mut items = random(case);
    items.par_sort_unstable();
    items
}

fn falling<T: Item>(case: &Case) -> Skewed<T> {
    let mut items = rising(case);
    items.reverse();
    items
}

fn among<T: Item>(case: &Case, values: u64) -> Skewed<T> {
    Skewed::of(&case.generate(|index| T::of(draw(draw(index, 2, values), 1, 0))))
}

/// The lengths of segments, from none to 200 items.
fn lengths(case: &Case) -> Vec<usize> {
    let (mut lengths, mut left) = (Vec::new(), case.n);
    while left > 0 {
        lengths.push(left.min(draw(lengths.len() as u64, 3, 201) as usize));
        left -= lengths[lengths.len() - 1];
    }
    lengths
}

fn segments_of(lengths: &[usize]) -> impel::Result<Segments> {
    Segments::from_lengths(&Device::cpu().upload(lengths)?)
}

fn key<T: Item>(item: &T) -> u32 {
    item.bits() as u32 ^ 0x55
}

fn dear_key<T: Item>(item: &T) -> u64 {
    draw(item.bits(), 4, 1_000_003)
}

fn order<T: Item>(a: &T, b: &T) -> Ordering {
    b.bits().cmp(&a.bits())
}

/// Times sorts in place: impel's, the serial one and rayon's. The second is taken to be right.
fn race<T: Item>(
    case: &Case,
    items: Skewed<T>,
    ours: &dyn Fn(&mut [T]) -> impel::Result<()>,
    [serial, parallel]: [Peer<'_, T>; 2],
) -> Outcome {
    let (mut found, mut expected) = (items.clone(), items.clone());
    let reset = |data: &mut [T]| data.copy_from_slice(&items);
    for (name, peer) in [("std", serial), ("serial", serial), ("rayon", parallel)] {
        case.time_in_place(name, &mut *expected, reset, peer);
    }
    if case.time_in_place("impel-par", &mut *found, reset, ours).transpose()?.is_some() {
        reset(&mut expected);
        parallel(&mut expected);
        check(&found, &expected)?;
    }
    Ok(())
}

/// The same for calls that make a vector.
fn race_to<T: PartialEq + std::fmt::Debug>(
    case: &Case,
    ours: &dyn Fn() -> impel::Result<Vec<T>>,
    [serial, parallel]: [&dyn Fn() -> Vec<T>; 2],
) -> Outcome {
    for (name, peer) in [("std", serial), ("serial", serial), ("rayon", parallel)] {
        case.time(name, peer);
    }
    case.time("impel-par", ours).map_or(Ok(()), |found| check(&found?, &parallel()))
}

/// Equal items are alike, so the peers need not be stable.
fn sort<T: Item>(case: &Case, items: Skewed<T>) -> Outcome {
    race(case, items, &|v| v.par_mut().sort(), [&|v| v.sort_unstable(), &|v| v.par_sort_unstable()])
}

fn sort_random<T: Item>(case: &Case) -> Outcome {
    sort::<T>(case, random(case))
}

fn sort_rising<T: Item>(case: &Case) -> Outcome {
    sort::<T>(case, rising(case))
}

fn sort_falling<T: Item>(case: &Case) -> Outcome {
    sort::<T>(case, falling(case))
}

fn sort_constant<T: Item>(case: &Case) -> Outcome {
    sort::<T>(case, among(case, 1))
}

fn sort_few<T: Item>(case: &Case) -> Outcome {
    sort::<T>(case, among(case, 16))
}

fn by_key<T: Item>(case: &Case, items: Skewed<T>) -> Outcome {
    let ours = |v: &mut [T]| v.par_mut().sort_by_key(|item| key(&item));
    race(case, items, &ours, [&|v| v.sort_by_key(key), &|v| v.par_sort_by_key(key)])
}

fn sort_by_key<T: Item>(case: &Case) -> Outcome {
    by_key::<T>(case, random(case))
}

fn sort_by_key_rising<T: Item>(case: &Case) -> Outcome {
    let mut items = random::<T>(case);
    items.par_sort_by_key(key);
    by_key(case, items)
}

fn sort_by_dear_key<T: Item>(case: &Case) -> Outcome {
    let ours = |v: &mut [T]| v.par_mut().sort_by_key(|item| dear_key(&item));
    race(
        case,
        random(case),
        &ours,
        [&|v| v.sort_by_cached_key(dear_key), &|v| v.par_sort_by_cached_key(dear_key)],
    )
}

fn sort_unstable_by_key<T: Item>(case: &Case) -> Outcome {
    let key = |item: &T| item.bits();
    let ours = |v: &mut [T]| v.par_mut().sort_unstable_by_key(T::bits);
    race(case, random(case), &ours, [&|v| v.sort_unstable_by_key(key), &|v| v.par_sort_unstable_by_key(key)])
}

fn sort_descending<T: Item>(case: &Case) -> Outcome {
    let peers: [Peer<'_, T>; 2] = [&|v| v.sort_unstable_by(order), &|v| v.par_sort_unstable_by(order)];
    race(case, random(case), &|v| v.par_mut().sort_unstable_by_key(Reverse), peers)
}

fn stably_by<T: Item>(case: &Case, items: Skewed<T>) -> Outcome {
    let ours = |v: &mut [T]| v.par_mut().sort_by(|a, b| order(&a, &b));
    race(case, items, &ours, [&|v| v.sort_by(order), &|v| v.par_sort_by(order)])
}

fn sort_by<T: Item>(case: &Case) -> Outcome {
    stably_by::<T>(case, random(case))
}

fn sort_by_falling<T: Item>(case: &Case) -> Outcome {
    stably_by::<T>(case, rising(case))
}

fn unstably_by<T: Item>(case: &Case, items: Skewed<T>) -> Outcome {
    let ours = |v: &mut [T]| v.par_mut().sort_unstable_by(|a, b| order(&a, &b));
    race(case, items, &ours, [&|v| v.sort_unstable_by(order), &|v| v.par_sort_unstable_by(order)])
}

fn sort_unstable_by<T: Item>(case: &Case) -> Outcome {
    unstably_by::<T>(case, random(case))
}

fn sort_unstable_by_few<T: Item>(case: &Case) -> Outcome {
    unstably_by::<T>(case, among(case, 16))
}

fn first<T: Copy, U>(pair: &(T, U)) -> T {
    pair.0
}

/// Each call makes the column of keys anew, and the peers sort pairs.
fn sort_columns<T: Item>(case: &Case) -> Outcome {
    let keys = Skewed::<u32>::drawn(case, 2);
    let ours = |v: &mut [T]| (&mut keys.to_vec(), v).sort_by_key(|(key, _)| key);
    let serial = |v: &mut [T]| {
        let mut keys = keys.to_vec();
        let mut pairs = Vec::from_iter(keys.iter().copied().zip(v.iter().copied()));
        pairs.sort_by_key(first);
        keys.iter_mut().zip(v).zip(pairs).for_each(|((key, item), pair)| (*key, *item) = pair);
        std::hint::black_box(keys);
    };
    let parallel = |v: &mut [T]| {
        let mut keys = keys.to_vec();
        let mut pairs: Vec<_> = keys.par_iter().copied().zip(v.par_iter().copied()).collect();
        pairs.par_sort_by_key(first);
        keys.par_iter_mut().zip(v).zip(pairs).for_each(|((key, item), pair)| (*key, *item) = pair);
    };
    race(case, random(case), &ours, [&serial, &parallel])
}

fn argsort<T: Item>(case: &Case) -> Outcome {
    let items = random::<T>(case);
    let serial = || {
        let mut pairs = Vec::from_iter(items.iter().copied().zip(0u32..));
        pairs.sort_by_key(first);
        pairs.iter().map(|pair| pair.1).collect()
    };
    let parallel = || {
        let mut pairs: Vec<_> = items.par_iter().copied().zip(0..case.n as u32).collect();
        pairs.par_sort_unstable();
        pairs.par_iter().map(|pair| pair.1).collect()
    };
    race_to(case, &|| items.par().argsort::<u32>(), [&serial, &parallel])
}

fn sorted<T: Item>(case: &Case) -> Outcome {
    let items = random::<T>(case);
    let with = |sort: fn(&mut [T])| {
        let mut copy = items.to_vec();
        sort(&mut copy);
        copy
    };
    race_to(
        case,
        &|| items.par().sorted(),
        [&|| with(<[T]>::sort_unstable), &|| with(<[T]>::par_sort_unstable)],
    )
}

fn in_chunks<T: Item>(
    case: &Case,
    ours: &dyn Fn(&mut [T]) -> impel::Result<()>,
    sort: fn(&mut [T]),
) -> Outcome {
    race(
        case,
        random(case),
        ours,
        [&|v| v.chunks_mut(CHUNK).for_each(sort), &|v| v.par_chunks_mut(CHUNK).for_each(sort)],
    )
}

fn sort_chunks<T: Item>(case: &Case) -> Outcome {
    in_chunks(case, &|v| v.par_mut().chunks_mut(CHUNK).sort(), <[T]>::sort_unstable)
}

fn sort_chunks_by<T: Item>(case: &Case) -> Outcome {
    in_chunks::<T>(case, &|v| v.par_mut().chunks_mut(CHUNK).sort_by(|a, b| order(&a, &b)), |v| {
        v.sort_by(order)
    })
}

fn sort_segments_by_key<T: Item>(case: &Case) -> Outcome {
    let lengths = lengths(case);
    let segments = segments_of(&lengths)?;
    let ours = |v: &mut [T]| v.par_mut().segments_mut(&segments).sort_by_key(|item| key(&item));
    let serial = |mut v: &mut [T]| {
        lengths.iter().filter_map(|&len| v.split_off_mut(..len)).for_each(|part| part.sort_by_key(key));
    };
    let parallel = |mut v: &mut [T]| {
        let parts = Vec::from_iter(lengths.iter().filter_map(|&len| v.split_off_mut(..len)));
        parts.into_par_iter().for_each(|part| part.sort_by_key(key));
    };
    race(case, random(case), &ours, [&serial, &parallel])
}

/// The better way when many of the items would enter a heap.
fn top_by_selecting<T: Item>(items: &[T], k: usize) -> Vec<T> {
    let (mut copy, first) = (items.to_vec(), items.len() - k);
    copy.select_nth_unstable(first);
    copy[first..].sort_unstable();
    copy[first..].iter().rev().copied().collect()
}

fn in_parallel<T: Send + Sync>(items: &[T], top: impl Fn(&[T]) -> Vec<T> + Sync) -> Vec<T> {
    let each = items.len().div_ceil(rayon::current_num_threads());
    top(&items.par_chunks(each).flat_map_iter(&top).collect::<Vec<_>>())
}

fn top<T: Item>(case: &Case, items: Skewed<T>, k: usize, top: fn(&[T], usize) -> Vec<T>) -> Outcome {
    let top = |items: &[T]| top(items, k.min(items.len()));
    race_to(case, &|| items.par().top_k(k), [&|| top(&items), &|| in_parallel(&items, top)])
}

fn top_10<T: Item>(case: &Case) -> Outcome {
    top::<T>(case, random(case), 10, top_serially)
}

fn top_10_rising<T: Item>(case: &Case) -> Outcome {
    top::<T>(case, rising(case), 10, top_by_selecting)
}

fn top_tenth<T: Item>(case: &Case) -> Outcome {
    top::<T>(case, random(case), case.n.div_ceil(10), top_by_selecting)
}

fn bottom_100_by_key<T: Item>(case: &Case) -> Outcome {
    let items = random::<T>(case);
    let bottom = |items: &[T]| -> Vec<T> {
        let mut entries = items.iter().map(key).zip(0..);
        let mut heap: std::collections::BinaryHeap<_> = entries.by_ref().take(100).collect();
        let mut bound = heap.peek().map_or(0, first);
        for entry in entries {
            if entry.0 < bound {
                *heap.peek_mut().expect("it is full") = entry;
                bound = heap.peek().map_or(0, first);
            }
        }
        heap.into_sorted_vec().iter().map(|entry| items[entry.1]).collect()
    };
    let ours = || items.par().bottom_k_by_key(100, |item| key(&item));
    race_to(case, &ours, [&|| bottom(&items), &|| in_parallel(&items, bottom)])
}

fn top_of_each<T: Item>(
    case: &Case,
    parts: Vec<&[T]>,
    k: usize,
    ours: &dyn Fn() -> impel::Result<Vec<T>>,
) -> Outcome {
    let top = |part: &&[T]| top_serially(part, k);
    race_to(
        case,
        ours,
        [&|| parts.iter().flat_map(top).collect(), &|| parts.par_iter().flat_map_iter(top).collect()],
    )
}

fn top_3_of_chunks<T: Item>(case: &Case) -> Outcome {
    let items = random::<T>(case);
    top_of_each(case, items.chunks(CHUNK).collect(), 3, &|| items.par().chunks(CHUNK).top_k(3))
}

fn top_5_of_segments<T: Item>(case: &Case) -> Outcome {
    let (items, lengths) = (random::<T>(case), lengths(case));
    let (segments, mut rest) = (segments_of(&lengths)?, &*items);
    let parts = lengths.iter().filter_map(|&len| rest.split_off(..len)).collect();
    top_of_each(case, parts, 5, &|| items.par().segments(&segments).top_k(5))
}

/// The items at ranks that rise. rayon has no selection, and must sort.
fn at_ranks<T: Item>(
    case: &Case,
    items: &[T],
    ranks: &[usize],
    ours: &dyn Fn() -> impel::Result<Vec<T>>,
) -> Outcome {
    let serial = || {
        let (mut copy, middle) = (items.to_vec(), ranks[ranks.len() / 2]);
        copy.select_nth_unstable(middle);
        let select = |&rank: &usize| match rank.cmp(&middle) {
            Ordering::Less => *copy[..middle].select_nth_unstable(rank).1,
            Ordering::Equal => copy[middle],
            Ordering::Greater => *copy[middle + 1..].select_nth_unstable(rank - middle - 1).1,
        };
        ranks.iter().map(select).collect()
    };
    let parallel = || {
        let mut copy = items.to_vec();
        copy.par_sort_unstable();
        ranks.iter().map(|&rank| copy[rank]).collect()
    };
    race_to(case, ours, [&serial, &parallel])
}

fn nth<T: Item>(case: &Case, items: Skewed<T>) -> Outcome {
    at_ranks(case, &items, &[case.n / 3], &|| Ok(vec![items.par().select_nth(case.n / 3)?]))
}

fn select_nth<T: Item>(case: &Case) -> Outcome {
    nth::<T>(case, random(case))
}

fn select_nth_constant<T: Item>(case: &Case) -> Outcome {
    nth::<T>(case, among(case, 1))
}

fn quartiles<T: Item>(case: &Case) -> Outcome {
    let (items, ranks) = (random::<T>(case), [1, 2, 3].map(|quarter| (case.n - 1) * quarter / 4));
    at_ranks(case, &items, &ranks, &|| Ok(items.par().quantiles(&[0.25, 0.5, 0.75])?.unwrap_or_default()))
}
