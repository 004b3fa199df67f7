use impel::prelude::*;
use impel::{Error, Result};
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_oneof, proptest};

use super::ascending;
use crate::devices::{devices, is_real_gpu};
use crate::reference::assert_same;

/// A key, and a number that no other item has.
type Tagged = (u32, u32);

fn tagged(keys: &[u32], first_tag: u32) -> Vec<Tagged> {
    keys.iter().copied().zip(first_tag..).collect()
}

/// The merge, union, intersection, difference and symmetric difference, by their definitions.
fn expected(mut rest_a: &[Tagged], mut rest_b: &[Tagged]) -> [Vec<Tagged>; 5] {
    let mut results: [Vec<Tagged>; 5] = Default::default();
    while let Some(key) = rest_a.first().into_iter().chain(rest_b.first()).map(|item| item.0).min() {
        let copies = |items: &[Tagged]| items.iter().take_while(|item| item.0 == key).count();
        let (a, b);
        ((a, rest_a), (b, rest_b)) = (rest_a.split_at(copies(rest_a)), rest_b.split_at(copies(rest_b)));
        let ((paired, only_a), only_b) = (a.split_at(a.len().min(b.len())), &b[a.len().min(b.len())..]);
        let parts = [[a, b], [a, only_b], [paired, &[]], [only_a, &[]], [only_a, only_b]];
        for (result, parts) in results.iter_mut().zip(parts) {
            parts.iter().for_each(|part| result.extend_from_slice(part));
        }
    }
    results
}

macro_rules! all_five {
    ($first:expr, $second:expr) => {
        [
            $first.merge($second).collect()?,
            $first.union($second).collect()?,
            $first.intersection($second).collect()?,
            $first.difference($second).collect()?,
            $first.symmetric_difference($second).collect()?,
        ]
    };
}

fn assert_combines(dev: &Device, a: &[u32], b: &[u32]) -> Result<()> {
    let (a, b) = (tagged(a, 0), tagged(b, 1 << 30));
    let (expected, first, second) = (expected(&a, &b), dev.upload(&a)?, dev.upload(&b)?);
    let first = first.iter().assume_sorted_by_key(op!(|(key, _)| key));
    for (found, expected) in all_five!(first, &second).iter().zip(&expected) {
        assert_same(&found.to_vec()?, expected);
    }
    assert_eq!(first.intersection(&second).count()?, expected[2].len());
    if dev.name() == "cpu" {
        assert_eq!(all_five!(a.par().assume_sorted_by(|a, b| a.0.cmp(&b.0)), &b), expected);
    }
    Ok(())
}

#[test]
fn empty_lopsided_and_disjoint_inputs() -> Result<()> {
    for dev in devices() {
        let (few, many) = (ascending(3, 9000, 1), ascending(4001, 9000, 2));
        for (a, b) in [
            (&[][..], &[][..]),
            (&[], &few),
            (&few, &[]),
            (&few, &many),
            (&many, &few),
            (&[0; 1281], &[0; 1500]),
        ] {
            assert_combines(&dev, a, b)?;
        }
        assert_combines(&dev, &many[2000..], &many[..2001])?;
    }
    Ok(())
}

#[test]
fn a_set_operation_fills_the_start_of_a_slice_and_nothing_past_its_end() -> Result<()> {
    let (a, b) = (tagged(&ascending(3000, 2000, 1), 0), tagged(&ascending(2500, 2000, 2), 1 << 30));
    let [_, union, ..] = expected(&a, &b);
    for dev in devices() {
        let (first, second) = (dev.upload(&a)?, dev.upload(&b)?);
        for room in [0, 1500, union.len(), union.len() + 5] {
            let mut out = dev.upload(&vec![(7, 7); 6000])?;
            let first = first.iter().assume_sorted_by_key(op!(|(key, _)| key));
            let too_many = Error::LengthMismatch { left: union.len(), right: room };
            let outcome = if room < union.len() { Err(too_many) } else { Ok(union.len()) };
            assert_eq!(first.union(&second).compact_to(out.slice_mut(..room)), outcome);

            let mut expected = union[..room.min(union.len())].to_vec();
            expected.resize(6000, (7, 7));
            assert_same(&out.to_vec()?, &expected);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn runs_of_any_length_are_paired_in_order(
        [first, second] in [0..3000usize, 0..3000usize],
        values in prop_oneof![1..6u32, 1..300u32, 1..6000u32],
    ) {
        for dev in devices() {
            assert_combines(&dev, &ascending(first, values, 1), &ascending(second, values, 2))?;
        }
    }
}

#[test]
fn large_inputs_are_cut_beforehand() -> Result<()> {
    for dev in devices() {
        let len = if is_real_gpu(&dev) { 1_100_001 } else { 35_001 };
        for values in [7, len as u32 / 2] {
            let (a, b) = (ascending(len, values, 1), ascending(len + 999, values, 2));
            let [merge, union, ..] = expected(&tagged(&a, 0), &tagged(&b, 0));
            let (a, b) = (dev.upload(&a)?, dev.upload(&b)?);
            let keys = |items: Vec<Tagged>| Vec::from_iter(items.into_iter().map(|item| item.0));
            assert_same(&a.iter().assume_sorted().merge(&b).collect()?.to_vec()?, &keys(merge));
            assert_same(&a.iter().assume_sorted().union(&b).collect()?.to_vec()?, &keys(union));
        }
    }
    Ok(())
}

#[test]
fn inputs_may_be_lazy_or_unaligned_and_items_large() -> Result<()> {
    for dev in devices() {
        let bytes = dev.upload(&[9u8, 200, 7, 2])?;
        let mut out = dev.upload(&[0u8; 7])?;
        bytes.iter().skip(1).rev().assume_sorted().merge(dev.range(6..9u8)).write_to(out.slice_mut(1..))?;
        assert_eq!(out.to_vec()?, [0, 2, 6, 7, 7, 8, 200]);

        let wide = |keys: &[u32]| dev.upload(&Vec::from_iter(keys.iter().map(|&key| [key as f32; 96])));
        let (keys, more_keys) = (ascending(900, 700, 1), ascending(800, 700, 2));
        let (values, more_values) = (wide(&keys)?, wide(&more_keys)?);
        let (first, second) = (dev.upload(&keys)?, dev.upload(&more_keys)?);
        let first = first.iter().zip(&values).assume_sorted_by_key(op!(|(key, _)| key));
        let (found, found_values) = first.union(second.iter().zip(&more_values)).unzip()?;
        let [_, union, ..] = expected(&tagged(&keys, 0), &tagged(&more_keys, 0));
        let union = Vec::from_iter(union.into_iter().map(|item| item.0));
        assert_same(&found.to_vec()?, &union);
        assert_same(&found_values.to_vec()?, &wide(&union)?.to_vec()?);
    }
    Ok(())
}
