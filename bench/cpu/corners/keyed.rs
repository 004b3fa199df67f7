//! Neighbours, runs, segments and histograms. Runs and segments are of random lengths.

use std::iter::zip;

use impel::bins;
use impel::prelude::*;
use rayon::prelude::*;

use super::{Item, Skewed};
use crate::harness::{Case, Entry, Outcome, check, draw};
use crate::keyed::{added, keys};
use crate::streams::{BLOCK, cleared};

pub const CASES: &[Entry] = at_each_width![
    dedup_collected,
    dedup_by_key,
    dedup_in_place,
    differences,
    differences_in_place,
    windows,
    is_sorted,
    run_lengths,
    reduce_by_key,
    scan_by_key,
    segment_totals,
    chunk_totals,
    segment_scans,
    segment_retain,
    segment_dedup,
    expand,
    positions,
    segments_from_runs,
    histogram_even,
    histogram_edges,
    histogram_weighted,
];

const MEAN_RUN: u64 = 20;
const BINS: usize = 100;

/// Serial code is the yardstick for small inputs, and a peer for the others.
fn time_serial<R>(case: &Case, mut call: impl FnMut() -> R) -> R {
    case.time("std", &mut call);
    case.time("serial", &mut call);
    call()
}

/// Times impel, and checks what it leaves in `found`, if it is wanted.
fn time_impel<D, T: PartialEq + std::fmt::Debug>(
    case: &Case,
    (mut found, items): (D, impl Fn(&D) -> &[T]),
    expected: &[T],
    mut call: impl FnMut(&mut D) -> impel::Result<()>,
) -> Outcome {
    match case.time("impel-par", || call(&mut found)).transpose()? {
        Some(()) => check(items(&found), expected),
        None => Ok(()),
    }
}

/// Times a chain as it is collected, beside a serial and a parallel iterator of the same items.
macro_rules! time_collected {
    ($case:ident, $serial:expr, $rayon:expr, $impel:expr) => {{
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        time_serial($case, || cleared(&mut expected).extend($serial));
        $case.time("rayon", || cleared(&mut found).par_extend($rayon));
        time_impel($case, (found, Vec::as_slice), &expected, |found| $impel.collect_into_vec(found))
    }};
}

/// Times three ways to change a copy of `items`. Each gives the number that are left.
fn time_changed<T: Item>(
    case: &Case,
    items: &[T],
    serial: impl Fn(&mut [T]) -> usize,
    mut rayon: impl FnMut(&mut [T]) -> usize,
    impel: impl Fn(&mut [T]) -> impel::Result<usize>,
) -> Outcome {
    let (mut expected, mut found) = (items.to_vec(), Skewed::of(items));
    let (len, reset) = (serial(&mut expected), |copy: &mut [T]| copy.copy_from_slice(items));
    for name in ["std", "serial"] {
        case.time_in_place(name, &mut *found, reset, &serial);
    }
    case.time_in_place("rayon", &mut *found, reset, &mut rayon);
    match case.time_in_place("impel-par", &mut *found, reset, impel).transpose()? {
        Some(left) => check(&found[..left], &expected[..len]),
        None => Ok(()),
    }
}

fn runs<T: Item>(case: &Case) -> Skewed<T> {
    Skewed::of(&Vec::from_iter(keys(case, MEAN_RUN).into_iter().map(|key| T::of(key.into()))))
}

fn segments(case: &Case) -> impel::Result<(Vec<usize>, Segments)> {
    crate::keyed::segments(case, MEAN_RUN)
}

fn total<T: Item>(items: &[T]) -> T {
    items.iter().fold(T::default(), |total, &item| total.plus(item))
}

/// Moves the items that `keeps` accepts, given the item before, to the front of `to..`, and gives where they end.
fn close_up<T: Item>(
    items: &mut [T],
    from: &[usize],
    mut to: usize,
    keeps: impl Fn(Option<T>, T) -> bool,
) -> usize {
    let mut before = None;
    for index in from[0]..from[1] {
        let item = items[index];
        items[to] = item;
        to += usize::from(keeps(before.replace(item), item));
    }
    to
}

fn dedup_collected<T: Item>(case: &Case) -> Outcome {
    let (keys, first) = (runs::<T>(case), |run: &[T]| run[0]);
    time_collected!(
        case,
        keys.chunk_by(T::eq).map(first),
        keys.par_chunk_by(T::eq).map(first),
        keys.par().dedup()
    )
}

fn dedup_by_key<T: Item>(case: &Case) -> Outcome {
    let (items, key, first) = (runs::<T>(case), |item: T| item.bits() as u32 / 2, |run: &[T]| run[0]);
    let is_same = |a: &T, b: &T| key(*a) == key(*b);
    time_collected!(
        case,
        items.chunk_by(is_same).map(first),
        items.par_chunk_by(is_same).map(first),
        items.par().dedup_by_key(key)
    )
}

fn dedup_in_place<T: Item>(case: &Case) -> Outcome {
    let mut firsts = Vec::new();
    let serial = |items: &mut [T]| {
        let mut len = 1;
        for index in 1..items.len() {
            if items[index] != items[len - 1] {
                (items[len], len) = (items[index], len + 1);
            }
        }
        len
    };
    let rayon = |items: &mut [T]| {
        cleared(&mut firsts).par_extend(items.par_chunk_by(T::eq).map(|run| run[0]));
        items[..firsts.len()].copy_from_slice(&firsts);
        firsts.len()
    };
    time_changed(case, &runs(case), serial, rayon, |items| items.par_mut().dedup())
}

fn differences<T: Item>(case: &Case) -> Outcome {
    let (items, pair) = (Skewed::<T>::drawn(case, 1), |pair: &[T]| pair[1].plus(pair[0]));
    time_collected!(
        case,
        [items[0]].into_iter().chain(items.windows(2).map(pair)),
        rayon::iter::once(items[0]).chain(items.par_windows(2).map(pair)),
        items.par().adjacent_difference(T::plus)
    )
}

fn differences_in_place<T: Item>(case: &Case) -> Outcome {
    let serial = |items: &mut [T], mut before: T| {
        items.iter_mut().for_each(|item| *item = item.plus(std::mem::replace(&mut before, *item)));
        items.len()
    };
    let rayon = |items: &mut [T]| {
        let lasts = items.chunks(BLOCK).map(|block| block[block.len() - 1]);
        let before = Vec::from_iter([T::default()].into_iter().chain(lasts));
        items.par_chunks_mut(BLOCK).zip(before).map(|(block, before)| serial(block, before)).sum()
    };
    let impel = |items: &mut [T]| items.par_mut().adjacent_difference_in_place(T::plus).map(|()| case.n);
    time_changed(case, &Skewed::drawn(case, 1), |items| serial(items, T::default()), rayon, impel)
}

fn windows<T: Item>(case: &Case) -> Outcome {
    let items = Skewed::<T>::drawn(case, 1);
    let chain = || items.par().windows().map(|[a, b, c]| a.plus(b).plus(c));
    time_collected!(
        case,
        items.array_windows::<3>().map(|three| total(three)),
        items.par_windows(3).map(|three| total(&three[..3])),
        chain()
    )
}

fn is_sorted<T: Item>(case: &Case) -> Outcome {
    let mut items = Skewed::<T>::drawn(case, 1);
    items.par_sort_unstable();
    let expected = time_serial(case, || items.is_sorted());
    case.time("rayon", || {
        items.par_chunks(BLOCK).all(<[T]>::is_sorted)
            && (BLOCK..case.n).step_by(BLOCK).all(|index| items[index - 1] <= items[index])
    });
    time_impel(case, ([false], |found| found), &[expected], |found| {
        items.par().is_sorted().map(|is| *found = [is])
    })
}

fn run_lengths<T: Item>(case: &Case) -> Outcome {
    let (keys, row) = (runs::<T>(case), |run: &[T]| (run[0], run.len() as u32));
    time_collected!(
        case,
        keys.chunk_by(T::eq).map(row),
        keys.par_chunk_by(T::eq).map(row),
        keys.par().runs().lengths::<u32>()
    )
}

fn reduce_by_key<T: Item>(case: &Case) -> Outcome {
    let (keys, values) = (runs::<u32>(case), Skewed::<T>::drawn(case, 1));
    let start = |run: &[u32]| keys.element_offset(&run[0]).expect("the run is of the keys");
    let row = |run: &[u32]| (run[0], total(&values[start(run)..][..run.len()]));
    time_collected!(
        case,
        keys.chunk_by(u32::eq).map(row),
        keys.par_chunk_by(u32::eq).map(row),
        keys.par().runs().reduce(&*values, T::plus)
    )
}

fn scan_by_key<T: Item>(case: &Case) -> Outcome {
    let keys = runs::<u32>(case);
    let serial = |keys: &[u32], values: &mut [T]| {
        zip(keys, &mut *values).fold((keys[0], T::default()), |(previous, total), (&key, value)| {
            let before = if key == previous { total } else { T::default() };
            (key, before.plus(std::mem::replace(value, before)))
        });
        values.len()
    };
    let rayon = |mut values: &mut [T]| {
        let (mut keys, mut blocks) = (&keys[..], Vec::new());
        while !keys.is_empty() {
            let len = (BLOCK..keys.len()).find(|&index| keys[index] != keys[index - 1]).unwrap_or(keys.len());
            blocks.extend(keys.split_off(..len).zip(values.split_off_mut(..len)));
        }
        blocks.into_par_iter().map(|(keys, values)| serial(keys, values)).sum()
    };
    let impel = |values: &mut [T]| {
        keys.par().runs().exclusive_scan_in_place(values, T::default(), T::plus).map(|()| case.n)
    };
    time_changed(case, &Skewed::drawn(case, 1), |values| serial(&keys, values), rayon, impel)
}

fn segment_totals<T: Item>(case: &Case) -> Outcome {
    let (items, (offsets, segments)) = (Skewed::<T>::drawn(case, 1), segments(case)?);
    let of = |ends: &[usize]| total(&items[ends[0]..ends[1]]);
    time_collected!(
        case,
        offsets.windows(2).map(of),
        offsets.par_windows(2).map(of),
        items.par().segments(&segments).reduce_or(T::default(), T::plus)
    )
}

fn chunk_totals<T: Item>(case: &Case) -> Outcome {
    let (items, each) = (Skewed::<T>::drawn(case, 1), std::hint::black_box(48));
    time_collected!(
        case,
        items.chunks(each).map(total),
        items.par_chunks(each).map(total),
        items.par().chunks(each).reduce_or(T::default(), T::plus)
    )
}

fn segment_scans<T: Item>(case: &Case) -> Outcome {
    let (offsets, segments) = segments(case)?;
    let serial = |items: &mut [T], offsets: &[usize]| {
        for ends in offsets.windows(2) {
            let mut total = T::default();
            for item in &mut items[ends[0] - offsets[0]..ends[1] - offsets[0]] {
                total = total.plus(*item);
                *item = total;
            }
        }
        items.len()
    };
    let rayon = |mut items: &mut [T]| {
        let groups = (0..offsets.len() - 1)
            .step_by(1024)
            .map(|first| &offsets[first..offsets.len().min(first + 1025)]);
        let groups =
            groups.filter_map(|ends| Some((items.split_off_mut(..ends[ends.len() - 1] - ends[0])?, ends)));
        Vec::from_iter(groups).into_par_iter().map(|(items, ends)| serial(items, ends)).sum()
    };
    let impel =
        |items: &mut [T]| items.par_mut().segments_mut(&segments).inclusive_scan(T::plus).map(|()| case.n);
    time_changed(case, &Skewed::drawn(case, 1), |items| serial(items, &offsets), rayon, impel)
}

/// What `Segments` holds beside its offsets: a bit for each start, and how many come before each word of those.
fn index(offsets: &[usize]) -> (Vec<u32>, Vec<usize>) {
    let mut words = vec![0u32; offsets[offsets.len() - 1] / 32 + 1];
    offsets.iter().for_each(|start| words[start / 32] |= 1 << (start % 32));
    let mut count = 0;
    let counts = words.iter().map(|word| (count, count += word.count_ones() as usize).0).collect();
    (words, counts)
}

/// Times the removal of items from segments. The peers keep those that `keeps` accepts, given the item before.
fn time_removal<T: Item>(
    case: &Case,
    items: &[T],
    keeps: impl Fn(Option<T>, T) -> bool + Copy + Sync,
    impel: impl Fn(&mut [T], &Segments) -> impel::Result<Segments>,
) -> Outcome {
    let (offsets, segments) = segments(case)?;
    let finish = |new: Vec<usize>| (std::hint::black_box(index(&new)), new[new.len() - 1]).1;
    let serial = |items: &mut [T]| {
        let mut end = 0;
        let ends = offsets.windows(2).map(|from| (end = close_up(items, from, end, keeps), end).1);
        finish([0].into_iter().chain(ends).collect())
    };
    let rayon = |items: &mut [T]| {
        let mut rest = &mut *items;
        let parts =
            Vec::from_iter(offsets.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0])));
        let lens: Vec<_> =
            parts.into_par_iter().map(|part| close_up(part, &[0, part.len()], 0, keeps)).collect();
        let mut new = vec![0];
        for (&start, len) in zip(&offsets, lens) {
            items.copy_within(start..start + len, new[new.len() - 1]);
            new.push(new[new.len() - 1] + len);
        }
        finish(new)
    };
    time_changed(case, items, serial, rayon, |items| Ok(impel(items, &segments)?.items()))
}

fn segment_retain<T: Item>(case: &Case) -> Outcome {
    let is_odd = |item: T| item.bits() % 2 == 1;
    time_removal(
        case,
        &Skewed::drawn(case, 1),
        |_, item| is_odd(item),
        |items, segments| items.par_mut().segments_mut(segments).retain(is_odd),
    )
}

fn segment_dedup<T: Item>(case: &Case) -> Outcome {
    let items = Vec::from_iter(keys(case, 3).into_iter().map(|key| T::of(key.into())));
    time_removal(
        case,
        &items,
        |before, item| before != Some(item),
        |items, segments| items.par_mut().segments_mut(segments).dedup(),
    )
}

fn expand<T: Item>(case: &Case) -> Outcome {
    let items = &Skewed::<T>::drawn(case, 1)[..case.n.div_ceil(16)];
    let (count, join) = (|item: T| item.bits() % 32, |item: T, rank| item.plus(T::of(rank)));
    let each = |&item: &T| (0..count(item)).map(move |rank| join(item, rank));
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    time_serial(case, || {
        expected.clear();
        items.iter().for_each(|item| expected.extend(each(item)));
    });
    case.time("rayon", || cleared(&mut found).par_extend(items.par_iter().flat_map_iter(each)));
    let chain = || items.par().expand(count).map(|(item, rank)| join(item, rank as u64));
    time_impel(case, (found, Vec::as_slice), &expected, |found| chain().collect_into_vec(found))
}

fn positions<T: Item>(case: &Case) -> Outcome {
    let ((offsets, segments), label) =
        (segments(case)?, |(segment, rank): (usize, usize)| T::of((segment ^ rank) as u64));
    let each =
        |(segment, ends): (usize, &[usize])| (0..ends[1] - ends[0]).map(move |rank| label((segment, rank)));
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    time_serial(case, || {
        expected.clear();
        offsets.windows(2).enumerate().for_each(|segment| expected.extend(each(segment)));
    });
    case.time("rayon", || {
        cleared(&mut found).par_extend(offsets.par_windows(2).enumerate().flat_map_iter(each))
    });
    time_impel(case, (found, Vec::as_slice), &expected, |found| {
        segments.par_positions().map(label).collect_into_vec(found)
    })
}

fn segments_from_runs<T: Item>(case: &Case) -> Outcome {
    let keys = runs::<T>(case);
    let (held, start) = (Device::cpu().upload(&keys)?, |run: &[T]| keys.element_offset(&run[0]).unwrap_or(0));
    let finish = |mut offsets: Vec<usize>| (offsets.push(case.n), index(&offsets), offsets);
    let (.., expected) = time_serial(case, || finish(keys.chunk_by(T::eq).map(start).collect()));
    case.time("rayon", || finish(keys.par_chunk_by(T::eq).map(start).collect()));
    match case.time("impel-cpu", || Segments::from_runs(&held)).transpose()? {
        Some(segments) => check(&segments.offsets().to_vec()?, &expected),
        None => Ok(()),
    }
}

/// Times a histogram. The peers give each thread a table, and have `place` find an index's bin and weight.
fn time_histogram(
    case: &Case,
    place: impl Fn(usize) -> (usize, u32) + Sync,
    impel: impl Fn() -> impel::Result<Vec<u32>>,
) -> Outcome {
    let tally = |indices: std::ops::Range<usize>| {
        let mut totals = vec![0u32; BINS];
        indices
            .map(&place)
            .for_each(|(bin, weight)| totals.get_mut(bin).into_iter().for_each(|total| *total += weight));
        totals
    };
    let (expected, each) =
        (time_serial(case, || tally(0..case.n)), case.n.div_ceil(rayon::current_num_threads()));
    let tallies =
        || (0..case.n).into_par_iter().step_by(each).map(|first| tally(first..case.n.min(first + each)));
    case.time("rayon", || tallies().reduce_with(added));
    time_impel(case, (Vec::new(), Vec::as_slice), &expected, |found| impel().map(|totals| *found = totals))
}

fn histogram_even<T: Item>(case: &Case) -> Outcome {
    let (items, bins, key) =
        (Skewed::<T>::drawn(case, 1), bins::even(0..=255, BINS)?, |item: T| item.bits() as u8);
    time_histogram(
        case,
        |index| ((usize::from(key(items[index])) * BINS) >> 8, 1),
        || items.par().map(key).histogram(bins),
    )
}

fn histogram_edges<T: Item>(case: &Case) -> Outcome {
    let (items, mut edges) = (
        Skewed::<T>::drawn(case, 1),
        Vec::from_iter((0..=BINS as u64).map(|index| T::of(draw(index, 2, 0)))),
    );
    edges.sort();
    let (bins, bin) =
        (bins::by_edges(&edges[..])?, |item: &T| edges.partition_point(|edge| edge <= item).wrapping_sub(1));
    time_histogram(case, |index| (bin(&items[index]), 1), || items.par().histogram(&bins))
}

fn histogram_weighted<T: Item>(case: &Case) -> Outcome {
    let (items, split) =
        (Skewed::<T>::drawn(case, 1), |item: T| (item.bits() as u32 % 128, item.bits() as u32 % 7));
    let place = |index| (split(items[index]).0 as usize, split(items[index]).1);
    time_histogram(case, place, || items.par().map(split).weighted_histogram(bins::by_index(BINS)))
}
