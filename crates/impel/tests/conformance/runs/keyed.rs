//! Reductions and scans within runs of keys.

use impel::prelude::*;
use impel::{Error, Result};
use proptest::proptest;
use proptest::test_runner::{Config, RngSeed};

use super::{LENGTHS, keys, keys_of_each_length, rows, runs_of};
use crate::devices::devices;
use crate::inputs::{Affine, affine, compose, join, word};
use crate::reference::{assert_agrees, assert_same, exclusive, inclusive};

fn affine_rows(len: usize) -> Vec<(u32, Affine)> {
    keys(len).into_iter().zip((len..).map(affine)).collect()
}

fn values<K: Copy, V: Copy>(run: &[(K, V)]) -> Vec<V> {
    run.iter().map(|&(_, value)| value).collect()
}

fn check_reduction(inputs: &[Vec<(u32, Affine)>]) {
    assert_agrees!(
        inputs,
        |v| v
            .map(op!(|(key, _)| key))
            .runs()
            .reduce(v.map(op!(|(_, f)| f)), op!(|a, b| compose(a, b)))
            .unzip(),
        runs_of(v, |a, b| a.0 == b.0)
            .map(|run| (run[0].0, values(&run).into_iter().reduce(compose).unwrap())),
    );
}

fn check_inclusive_scan(inputs: &[Vec<(u32, Affine)>]) {
    assert_agrees!(
        inputs,
        |v| v
            .map(op!(|(key, _)| key))
            .runs()
            .inclusive_scan(v.map(op!(|(_, f)| f)), op!(|a, b| compose(a, b)))
            .collect(),
        runs_of(v, |a, b| a.0 == b.0).flat_map(|run| inclusive(values(&run), compose)),
    );
}

#[test]
fn reductions_and_scans_keep_the_operands_order() {
    check_reduction(&LENGTHS.map(affine_rows));
    check_inclusive_scan(&LENGTHS.map(affine_rows));
}

/// An operator that can fault is kept from padding, which leaves gaps after the last item.
#[test]
fn a_run_may_reach_into_a_stretch_that_ends_in_padding() -> Result<()> {
    for dev in devices() {
        for len in (5..13).flat_map(|order| [2, 9].map(|more| (1u32 << order) + more)) {
            let (keys, ones) = (dev.range(0..len).map(op!(|i| i / 3)), dev.repeat(1u32, len as usize));
            let (_, lengths) = keys.runs().reduce(ones, op!(|a, b| a.checked_add(b).unwrap())).unzip()?;
            let expected = Vec::from_iter((0..len).step_by(3).map(|first| 3.min(len - first)));
            assert_same(&lengths.to_vec()?, &expected);
        }
    }
    Ok(())
}

/// Here `ptxas` would test the heads of one row in place of another's, if it could see that they are bits of a word.
#[test]
fn lengths_of_runs_of_words_fill_two_columns() -> Result<()> {
    let keys = keys(20_011);
    let expected = Vec::from_iter(keys.chunk_by(u32::eq).map(|run| run.len() as u32));
    for dev in devices() {
        let (_, lengths) = dev.upload(&keys)?.iter().runs().lengths::<u32>().unzip()?;
        assert_same(&lengths.to_vec()?, &expected);
    }
    Ok(())
}

/// The middle run has over 64 tiles, so some tiles need the totals of whole groups, of which one has a head.
#[test]
fn a_run_may_span_groups_of_tiles() {
    let key = |index| u32::from(index > 5000) + u32::from(index > 600_000);
    let inputs = [Vec::from_iter((0..610_000).map(|index| (key(index), affine(index))))];
    check_reduction(&inputs);
    check_inclusive_scan(&inputs);
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn runs_may_have_any_mean_length(len in 0..30_000usize, rarity in 0..15u32) {
        let row = |key: &mut u32, seed| {
            *key += u32::from(word(seed) <= u32::MAX >> rarity);
            Some((*key, affine(seed)))
        };
        let inputs = [Vec::from_iter((len..2 * len).scan(0, row))];
        check_reduction(&inputs);
        check_inclusive_scan(&inputs);
    }
}

#[test]
fn a_reduction_gives_the_first_key_and_feeds_other_stages() {
    assert_agrees!(
        [rows(4096), rows(20_011)],
        |v| v
            .runs_by(op!(|a, b| a.0 == b.0))
            .reduce(v.map(op!(|(_, n)| n)), op!(|a, b| a ^ b))
            .map(op!(|((_, first), total)| first / 2 + total / 2))
            .collect(),
        runs_of(v, |a, b| a.0 == b.0).map(|run| run[0].1 / 2 + run.iter().fold(0, |a, b| a ^ b.1) / 2),
    );
}

#[derive(Clone, Copy, Debug, Element)]
struct Letter(u8);

#[device]
impl PartialEq for Letter {
    fn eq(&self, other: &Self) -> bool {
        self.0 | 32 == other.0 | 32
    }
}

#[test]
fn keys_may_have_their_own_equality() {
    assert_agrees!(
        [b"aAABba".map(Letter).to_vec()],
        |v| v.runs().lengths::<u8>().map(op!(|(letter, len)| (letter.0, len))).collect(),
        runs_of(v, |a, b| a == b).map(|run| (run[0].0, run.len() as u8)),
    );
}

#[test]
fn lengths_are_counted() {
    assert_agrees!(
        keys_of_each_length(),
        |v| v.runs().lengths::<u32>().collect(),
        runs_of(v, |a, b| a == b).map(|run| (run[0], run.len() as u32)),
    );
}

#[test]
fn runs_of_runs_follow_a_filter() {
    let lengths = |v: &mut dyn Iterator<Item = u32>| {
        Vec::from_iter(runs_of(v, |a, b| a == b).map(|run| run.len() as u32))
    };
    assert_agrees!(
        [vec![3], keys(2), keys(511), keys(4094), keys(4095), keys(20_011)],
        |v| v
            .filter(op!(|n| n != 3))
            .runs()
            .lengths::<u32>()
            .map(op!(|(_, len)| len))
            .runs()
            .lengths::<u32>()
            .map(op!(|(_, len)| len))
            .collect(),
        lengths(&mut lengths(&mut v.filter(|&n| n != 3)).into_iter()),
    );
}

#[test]
fn a_length_that_might_not_fit_is_refused() -> Result<()> {
    for dev in devices() {
        let error = dev.repeat(7, 256).runs().lengths::<u8>().count();
        assert_eq!(error, Err(Error::Unsupported("a run of up to 256 items as a `u8`".into())));
    }
    assert_eq!([7; 255].par().runs().lengths::<u8>().collect()?, [(7, 255)]);
    Ok(())
}

#[test]
fn an_exclusive_scan_in_place_starts_every_run_from_the_initial_value() -> Result<()> {
    for len in [1, 20_011] {
        let rows = affine_rows(len);
        let runs = runs_of(rows.iter().copied(), |a, b| a.0 == b.0);
        let expected = Vec::from_iter(runs.flat_map(|run| exclusive(values(&run), (3, 4), compose)));
        for dev in devices() {
            let (keys, mut v) = (dev.upload(&keys(len))?, dev.upload(&values(&rows))?);
            keys.iter().runs().exclusive_scan_in_place(&mut v, (3, 4), op!(|a, b| compose(a, b)))?;
            assert_same(&v.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn a_fault_is_reported_and_spoils_nothing_else() -> Result<()> {
    for dev in devices() {
        let (keys, mut spans) =
            (dev.upload(&keys(9000))?, dev.range(0..9000).map(op!(|i| (i, i + 1))).collect()?);
        spans.write(8000, (0, 0))?;
        let totals =
            |spans: &DeviceVec<_>| keys.iter().runs().reduce(spans, op!(|a, b| join(a, b))).collect();
        assert!(matches!(totals(&spans), Err(Error::Fault(fault)) if fault.cause.contains("not neighbours")));
        spans.write(8000, (8000, 8001))?;
        assert_eq!(totals(&spans)?.last()?.map(|(_, (_, end))| end), Some(9000));
    }
    Ok(())
}

#[test]
fn a_keyed_chain_is_one_launch_and_reuses_a_vector_with_room_for_every_item() -> Result<()> {
    for dev in devices() {
        let (v, mut lengths) = (dev.range(0..9000u32).collect()?, DeviceVec::with_capacity(&dev, 9000)?);
        let (before, address) = (dev.counters().launches, lengths.as_device_ptr());
        v.iter().runs().lengths::<u32>().collect_into_vec(&mut lengths)?;
        assert_eq!(
            (dev.counters().launches - before, lengths.as_device_ptr(), lengths.len()),
            (1, address, 9000)
        );
    }
    Ok(())
}
