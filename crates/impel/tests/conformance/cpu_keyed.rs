//! The CPU's loops over runs, segments and bins that only some types and sizes reach, on ordinary slices.

use std::fmt::Debug;
use std::sync::Mutex;

use impel::prelude::*;
use impel::{Result, bins};

use crate::child::rerun_alone;
use crate::inputs::{affine, compose, items, scramble, word};
use crate::reference::{assert_same, exclusive, inclusive};

/// On both sides of a block and a chunk, and long enough for chunks of several blocks.
const LENGTHS: [usize; 7] = [1, 191, 193, 1024, 1025, 2191, 140_003];

/// Holds each algorithm over runs and segments against serial code, for runs from 1 item to several chunks.
fn check_runs<V: Copy + Send + Sync + PartialEq + Debug>(
    value: fn(usize) -> V,
    op: fn(V, V) -> V,
) -> Result<()> {
    for (len, mean) in LENGTHS.into_iter().flat_map(|len| [1, 5, 300, 5000].map(|mean| (len, mean))) {
        if len > 10_000 && mean == 1 {
            continue;
        }
        let heads = (0..len).map(|index| u32::from(scramble(index).is_multiple_of(mean)));
        let (keys, values, initial) =
            (Vec::from_iter(inclusive(heads, |a, b| a + b)), items(len, value), value(len));
        let mut rest = &values[..];
        let runs = Vec::from_iter(
            keys.chunk_by(u32::eq).filter_map(|run| Some((run[0], rest.split_off(..run.len())?))),
        );
        let totals = Vec::from_iter(
            runs.iter().filter_map(|(key, run)| Some((*key, run.iter().copied().reduce(op)?))),
        );
        let through = Vec::from_iter(runs.iter().flat_map(|(_, run)| inclusive(run.iter().copied(), op)));
        let before =
            Vec::from_iter(runs.iter().flat_map(|(_, run)| exclusive(run.iter().copied(), initial, op)));

        assert_same(&keys.par().runs().inclusive_scan(&values, op).collect()?, &through);
        assert_same(
            &keys.par().runs().exclusive_scan(&values, initial, op).filter(|_| true).collect()?,
            &before,
        );
        let reduced = || keys.par().runs().reduce(&values, op);
        assert_same(&reduced().collect()?, &totals);
        assert_same(&reduced().map(|run| run).collect()?, &totals);
        let lengths = keys.par().runs().lengths::<usize>().collect()?;
        assert_same(&lengths, &Vec::from_iter(runs.iter().map(|(key, run)| (*key, run.len()))));

        let rows = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
        let firsts = Vec::from_iter(runs.iter().map(|(key, run)| (*key, run[0])));
        assert_same(&rows.par().dedup_by_key(|(key, _)| key).collect()?, &firsts);
        assert_same(&rows.par().dedup_by(|a, b| a.0 == b.0).collect()?, &firsts);
        let mut found = rows.clone();
        let left = found.par_mut().dedup_by(|a, b| a.0 == b.0)?;
        assert_same(&found[..left], &firsts);
        let mut found = keys.clone();
        let left = found.par_mut().dedup_by_key(|key| key)?;
        assert_same(&found[..left], &Vec::from_iter(runs.iter().map(|run| run.0)));
        let mut found = values.clone();
        found.par_mut().adjacent_difference_in_place(op)?;
        let differences = values.windows(2).map(|pair| op(pair[1], pair[0]));
        assert_same(&found, &Vec::from_iter([values[0]].into_iter().chain(differences)));

        let lengths = Vec::from_iter(runs.iter().flat_map(|(_, run)| [run.len(), 0]));
        let segments = Segments::from_lengths(&Device::cpu().upload(&lengths)?)?;
        let found = values.par().segments(&segments).reduce_or(initial, op).collect()?;
        assert_same(&found, &Vec::from_iter(totals.iter().flat_map(|run| [run.1, initial])));
        assert_same(&values.par().segments(&segments).exclusive_scan(initial, op).collect()?, &before);
        let mut found = values.clone();
        found.par_mut().segments_mut(&segments).inclusive_scan(op)?;
        assert_same(&found, &through);
        let mut found = keys.clone();
        let kept = found.par_mut().segments_mut(&segments).retain(|key| key % 3 > 0)?;
        assert_same(&found[..kept.items()], &Vec::from_iter(keys.iter().copied().filter(|key| key % 3 > 0)));
        let left = runs.iter().flat_map(|(key, run)| [if key % 3 > 0 { run.len() } else { 0 }, 0]);
        assert_same(&kept.offsets().to_vec()?[1..], &Vec::from_iter(inclusive(left, |a, b| a + b)));
        let places =
            lengths.iter().enumerate().flat_map(|(segment, &len)| (0..len).map(move |rank| (segment, rank)));
        assert_same(&segments.par_positions().collect()?, &Vec::from_iter(places));
    }
    Ok(())
}

/// An [`affine`] map of 16 bits, as one integer.
fn packed_affine(seed: usize) -> u32 {
    word(seed) | 1 << 16
}

fn compose_packed(a: u32, b: u32) -> u32 {
    let (scale, shift) = compose((a >> 16, a), (b >> 16, b));
    scale << 16 | shift & 0xffff
}

#[test]
fn runs_of_pairs_keep_their_operands_in_order() -> Result<()> {
    check_runs(affine, compose)
}

#[test]
fn runs_of_integers_keep_their_operands_in_order() -> Result<()> {
    // Narrower vectors take other loops.
    rerun_alone(&[("IMPEL_SIMD", "avx2".as_ref())]);
    check_runs(packed_affine, compose_packed)?;
    check_runs(scramble, |a, b| if b % 8 == 1 { b } else { a })
}

#[test]
fn runs_of_wide_items_keep_their_operands_in_order() -> Result<()> {
    check_runs(|seed| (affine(seed), seed), |a, b| (compose(a.0, b.0), b.1))
}

fn check_even_chunks<V: Copy + Send + Sync + PartialEq + Debug>(
    value: fn(usize) -> V,
    op: fn(V, V) -> V,
) -> Result<()> {
    for (len, each) in [100, 193, 1030, 70_003]
        .into_iter()
        .flat_map(|len| [4, 8, 12, 40, 96, 128, 252].map(|each| (len, each)))
    {
        let values = items(len, value);
        let totals = values.chunks(each).filter_map(|chunk| chunk.iter().copied().reduce(op));
        assert_same(&values.par().chunks(each).reduce_or(value(0), op).collect()?, &Vec::from_iter(totals));
    }
    Ok(())
}

#[test]
fn even_chunks_keep_their_operands_in_order() -> Result<()> {
    check_even_chunks(affine, compose)?;
    check_even_chunks(packed_affine, compose_packed)
}

fn check_expansions<T: Copy + Send + Sync + PartialEq + Debug>(label: fn(usize) -> T) -> Result<()> {
    for (len, most) in [(1, 70_000), (3, 40_000), (50, 40), (700, 90), (30_000, 3)] {
        let count = |place: usize| word(place + len) as usize % most;
        let (labels, places) = (items(len, label), || (0..len).map(|place| (place, count(place))));
        let expected = places().flat_map(|(place, count)| (0..count).map(move |rank| (place, rank)));
        let expected = Vec::from_iter(expected.map(|(place, rank)| (labels[place], rank)));
        // An item is all that the count may depend on, and on one thread they come in order.
        let (counts, one) =
            (Mutex::new(places()), rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
        let pairs = labels.par().expand(|_| counts.lock().unwrap().next().unwrap().1);
        assert_eq!(one.install(|| pairs.len()), expected.len());
        match len % 3 {
            0 => assert!(pairs.step_by(7).collect()?.iter().eq(expected.iter().step_by(7))),
            1 => assert_same(&pairs.collect()?, &expected),
            _ => assert!(pairs.rev().collect()?.iter().eq(expected.iter().rev())),
        }
    }
    Ok(())
}

#[test]
fn items_of_each_size_are_expanded() -> Result<()> {
    check_expansions(|seed| seed as u8)?;
    check_expansions(|seed| (seed as u8, seed as u16))?;
    check_expansions(scramble)?;
    check_expansions(|seed| [seed as u8; 3])
}

#[test]
fn ranks_go_past_16_bits_and_start_afresh_with_the_next_item() -> Result<()> {
    let counts = [3, 32_768, 1, 33_789, 2, 70_001, 1024, 1024, 5, 65_536usize];
    let expected = Vec::from_iter(counts.iter().flat_map(|&count| (0..count).map(move |rank| (count, rank))));
    let pairs = || counts.par().expand(|count| count);
    assert_same(&pairs().collect()?, &expected);
    assert_same(&pairs().filter(|_| true).collect()?, &expected);
    Ok(())
}

#[test]
fn a_long_chain_is_expanded_by_many_threads() -> Result<()> {
    let numbers = items(150_000, word);
    let expected =
        numbers.iter().flat_map(|&number| (0..number as usize % 3).map(move |rank| (number, rank)));
    assert_same(&numbers.par().expand(|number| number % 3).collect()?, &Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_search_that_ends_early_leaves_no_scan_waiting() -> Result<()> {
    let (ones, pool) = (vec![1u32; 600_000], rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap());
    for wanted in (1..6).map(|step| step * 61_000) {
        let found =
            pool.install(|| ones.par().inclusive_scan(|a, b| a + b).position(|total| total > wanted))?;
        assert_eq!(found, Some(wanted as usize));
    }
    Ok(())
}

fn counts(bins: impl IntoIterator<Item = usize>, count: usize) -> Vec<u32> {
    let mut counts = vec![0; count];
    bins.into_iter().filter(|&bin| bin < count).for_each(|bin| counts[bin] += 1);
    counts
}

#[test]
fn a_long_histogram_leaves_out_what_is_in_no_bin() -> Result<()> {
    let special = [f32::NAN, f32::INFINITY, -0.5, 16.0];
    let samples = Vec::from_iter((0..20_003).map(|seed| (word(seed) % 64) as f32 / 4.0).chain(special));
    let expected = counts(samples[..20_003].iter().map(|&sample| sample as usize), 16);
    assert_eq!(samples.par().histogram::<u32>(bins::even(0.0..16.0, 16)?)?, expected);
    let numbers = items(20_003, |seed| (word(seed) % 3000) as i32 - 1000);
    let expected = counts(numbers.iter().map(|number| (number + 700).div_euclid(7) as usize), 300);
    assert_eq!(numbers.par().histogram::<u32>(bins::even(-700..1400, 300)?)?, expected);
    Ok(())
}

#[test]
fn each_kind_of_table_counts_spread_and_crowded_items() -> Result<()> {
    for (count, len) in [0, 1, 256, 257, 700, 1024, 1025, 9000]
        .map(|count| (count, 20_011))
        .into_iter()
        .chain([(1000, 600_001)])
    {
        // Half of them crowd into one bin, and some are on either side of all.
        let index = |seed| {
            if seed % 2 == 0 { count as i32 / 3 } else { (word(seed) % (count as u32 + 9)) as i32 - 4 }
        };
        let indices = Vec::from_iter((0..len).map(index));
        let expected = counts(indices.iter().map(|&index| index as usize), count);
        assert_same(&indices.par().histogram::<u32>(bins::by_index(count))?, &expected);
        assert_same(
            &indices.par().map(|index| (index, 1)).weighted_histogram(bins::by_index(count))?,
            &expected,
        );
    }
    Ok(())
}

#[test]
fn bytes_are_counted_by_value() -> Result<()> {
    for len in [511, 512, 4096, 4097, 4500, 140_003] {
        let bytes = items(len, |seed| word(seed) as u8);
        assert_eq!(
            bytes.par().histogram::<u32>(bins::by_index(300))?,
            counts(bytes.iter().map(|&byte| byte.into()), 300)
        );
        let signed = Vec::from_iter(bytes.iter().map(|&byte| byte as i8));
        let expected =
            counts(signed.iter().map(|&byte| (isize::from(byte) + 100).div_euclid(30) as usize), 7);
        assert_eq!(signed.par().histogram::<u32>(bins::even(-100..110, 7)?)?, expected);
        assert_eq!(
            vec![false; len].par().histogram::<u32>(bins::by_edges(&[false, true][..])?)?,
            [len as u32]
        );
        assert_eq!(vec![200u8; len].par().histogram::<u32>(bins::even(200..=200, 1)?)?, [len as u32]);
    }
    Ok(())
}
