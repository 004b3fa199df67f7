//! Searches, extremes and products.

use std::cmp::Reverse;

use impel::prelude::*;
use impel::{Error, Result};

use super::{LENGTHS, rows};
use crate::devices::devices;
use crate::inputs::{float, items, word};
use crate::reference::{assert_agrees, inclusive};

/// More tiles than a simulated GPU has blocks for, and then some.
const LONG: usize = 300_007;

#[test]
fn the_first_of_several_hits_is_found() {
    let hits =
        |len, hits: &[usize]| Vec::from_iter((0..len).map(|i| 2 * i as u32 + u32::from(hits.contains(&i))));
    let inputs = [
        hits(0, &[]),
        hits(33, &[]),
        hits(1, &[0]),
        hits(4097, &[4096]),
        hits(9000, &[131, 4, 5000]),
        hits(LONG, &[]),
        hits(LONG, &[LONG - 1]),
        hits(LONG, &[200_000, 200_001, 204_800, 290_000]),
    ];
    assert_agrees!(inputs, |v| v.position(op!(|n| n % 2 == 1)), { v }.position(|n| n % 2 == 1));
    assert_agrees!(inputs[..5], |v| v.find(op!(|n| n % 2 == 1)), { v }.find(|n| n % 2 == 1));
    assert_agrees!(inputs[..5], |v| v.any(op!(|n| n % 2 == 1)).map(Some), [{ v }.any(|n| n % 2 == 1)]);
    assert_agrees!(inputs[..5], |v| v.all(op!(|n| n % 2 == 0)).map(Some), [{ v }.all(|n| n % 2 == 0)]);
}

#[test]
fn a_search_follows_a_scan() {
    assert_agrees!(
        [vec![1u32; 3], vec![1; 40_000]],
        |v| v.inclusive_scan(op!(|a, b| a + b)).position(op!(|total| total > 17_000)),
        inclusive(v, |a, b| a + b).position(|total| total > 17_000),
    );
}

#[test]
fn a_fault_before_the_hit_is_reported_and_the_next_search_works() -> Result<()> {
    for dev in devices() {
        let search =
            |zero: usize| dev.range(0..LONG).position(op!(|i| 9 / i.abs_diff(zero) == 0 && i == 250_000));
        assert!(matches!(search(100_000), Err(Error::Fault(_))));
        assert_eq!(search(2 * LONG)?, Some(250_000));
    }
    Ok(())
}

#[test]
fn chains_are_compared_as_slices_are() -> Result<()> {
    for dev in devices() {
        let (a, mut b) = (dev.upload(&items(9000, float))?, dev.upload(&items(9000, float))?);
        assert_eq!((a.iter().mismatch(&b)?, a.iter().try_eq(&b)?), (None, true));
        assert!(!a.iter().try_eq(b.slice(..8999))?);
        b.write(5000, f32::NAN)?;
        assert_eq!(
            (a.iter().mismatch(&b)?, b.iter().mismatch(&b)?, b.try_eq(&b)?),
            (Some(5000), Some(5000), false)
        );
    }
    assert_eq!(["a", "b"].par().mismatch(["a", "c"].par())?, Some(1));
    Ok(())
}

/// The index of the first item with the least key, and of the first with the greatest.
fn positions<K: Ord + Copy>(keys: impl Iterator<Item = K> + Clone) -> Option<(usize, usize)> {
    let least = keys.clone().enumerate().min_by_key(|&(_, key)| key)?;
    Some((least.0, keys.enumerate().min_by_key(|&(_, key)| Reverse(key))?.0))
}

#[test]
fn the_first_of_equal_extremes_wins_at_both_ends() {
    let inputs =
        [&LENGTHS[..], &[LONG]].concat().into_iter().map(|len| items(len, |seed| word(seed) as u16 / 16));
    let inputs = Vec::from_iter(inputs);
    assert_agrees!(inputs, |v| v.position_minmax(), positions(v));
    assert_agrees!(inputs[..9], |v| v.minmax(), v.clone().min().zip(v.max()));
    assert_agrees!(inputs[..9], |v| v.position_min(), positions(v).map(|both| both.0));
    assert_agrees!(
        inputs[..9],
        |v| v.position_max_by(op!(|a, b| b.cmp(&a))),
        positions(v).map(|both| both.0)
    );
}

#[test]
fn keys_choose_whole_items_after_a_filter() {
    assert_agrees!(
        [vec![(0, 0)], rows(20_011)],
        |v| v.filter(op!(|(_, n)| n % 7 == 3)).minmax_by_key(op!(|(key, _)| key)),
        {
            let kept = Vec::from_iter(v.filter(|(_, n)| n % 7 == 3));
            positions(kept.iter().map(|row| row.0)).map(|(least, greatest)| (kept[least], kept[greatest]))
        },
    );
}

#[test]
fn nan_is_greatest_and_the_zeros_are_equal() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[f32::INFINITY, 0.0, f32::NAN, -0.0, -f32::NAN])?;
        assert_eq!(
            (v.iter().position_minmax()?, v.iter().take(1).position_minmax()?),
            (Some((1, 2)), Some((0, 0)))
        );
    }
    Ok(())
}

#[test]
fn products_wrap() {
    let odd = [0, 1, 9000].map(|len| items(len, |seed| word(seed) | 1));
    assert_agrees!(odd, |v| v.product().map(Some), [v.fold(1, u32::wrapping_mul)]);
    assert_agrees!(
        odd,
        |v| v.dot(v.rev()).map(Some),
        [v.clone().zip(v.rev()).fold(0u32, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)))],
    );
}
