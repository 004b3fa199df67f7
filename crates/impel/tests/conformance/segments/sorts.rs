//! Sorts within segments and chunks.

use std::cmp::Ordering;
use std::ops::Range;

use impel::Result;
use impel::prelude::*;

use super::{chunks, items_for, layouts};
use crate::devices::devices;
use crate::inputs::scramble;
use crate::reference::assert_same;

/// Keys that a deal spreads well, and keys that crowd and repeat.
const KEYS: [fn(usize) -> u32; 2] = [
    |i| (1 << 31) - 4_000_000 + scramble(i) as u32 % 8_000_000,
    |i| scramble(2 * i) as u32 >> (scramble(2 * i + 1) % 32),
];

fn sorted_in<T: Copy>(items: &[T], ranges: &[Range<usize>], order: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut sorted = items.to_vec();
    ranges.iter().for_each(|range| sorted[range.clone()].sort_by(&order));
    sorted
}

#[test]
fn keys_in_segments_of_every_kind() -> Result<()> {
    for dev in devices() {
        for layout in layouts(&dev) {
            for key in KEYS {
                let mut keys = Vec::from_iter((0..items_for(&dev)).map(key));
                let (mut v, expected) = (dev.upload(&keys)?, sorted_in(&keys, &layout.ranges, u32::cmp));
                let waits = dev.counters().waits;
                v.segments_mut(&layout.segments).sort()?;
                assert_eq!(dev.counters().waits, waits);
                assert_same(&v.to_vec()?, &expected);
                if dev.name() == "cpu" {
                    keys.par_mut().segments_mut(&layout.segments).sort()?;
                    assert_same(&keys, &expected);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn argsort_in_segments_is_stable() -> Result<()> {
    for dev in devices() {
        for (layout, key) in layouts(&dev).zip([1, 1, 0, 1, 0, 1, 1]) {
            let keys = Vec::from_iter((0..items_for(&dev)).map(|i| KEYS[key](i) >> 20));
            let order = dev.upload(&keys)?.iter().segments(&layout.segments).argsort::<u32>()?;
            let positions = Vec::from_iter(0..keys.len() as u32);
            let expected =
                sorted_in(&positions, &layout.ranges, |&a, &b| keys[a as usize].cmp(&keys[b as usize]));
            assert_same(&order.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn rows_of_any_length() -> Result<()> {
    for dev in devices() {
        let keys = Vec::from_iter((0..items_for(&dev)).map(KEYS[0]));
        let v = dev.upload(&keys)?;
        for each in [1, 3, 33, 1000, 4096, 4097, 8192, 8193, 12_000, usize::MAX] {
            let expected = sorted_in(&keys, &chunks(keys.len(), each), u32::cmp);
            assert_same(&v.iter().chunks(each).sorted()?.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn equal_floats_keep_their_order_in_short_and_long_rows() -> Result<()> {
    let float = |i| {
        [0.0, -0.0, f32::NAN, -f32::NAN].get(scramble(i) as usize % 12).copied().unwrap_or(i as f32 - 900.0)
    };
    let order = |a: &f32, b: &f32| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    let bits = |floats: Vec<f32>| Vec::from_iter(floats.into_iter().map(f32::to_bits));
    for dev in devices() {
        let floats = Vec::from_iter((0..20_000).map(float));
        for each in [10, 700, 19_000] {
            let sorted = dev.upload(&floats)?.iter().chunks(each).sorted()?;
            assert_same(
                &bits(sorted.to_vec()?),
                &bits(sorted_in(&floats, &chunks(floats.len(), each), order)),
            );
        }
    }
    Ok(())
}

#[test]
fn a_comparator_is_stable_in_segments_of_every_kind() -> Result<()> {
    for dev in devices() {
        let keys = Vec::from_iter((0..items_for(&dev)).map(KEYS[1]));
        for layout in layouts(&dev) {
            let mut v = dev.upload(&keys)?;
            v.segments_mut(&layout.segments).sort_by(op!(|a, b| (b % 64).cmp(&(a % 64))))?;
            assert_same(&v.to_vec()?, &sorted_in(&keys, &layout.ranges, |a, b| (b % 64).cmp(&(a % 64))));
        }
    }
    Ok(())
}

#[test]
fn an_inconsistent_comparator_leaves_a_permutation_of_each_row() -> Result<()> {
    for dev in devices() {
        let keys = Vec::from_iter((0..25_013).map(KEYS[1]));
        for each in [77, 9000] {
            let (mut v, rows) = (dev.upload(&keys)?, chunks(keys.len(), each));
            v.chunks_mut(each).sort_by(op!(|a, b| (a.wrapping_mul(b | 1) >> 31).cmp(&(b >> 7 & 1))))?;
            assert_same(&sorted_in(&v.to_vec()?, &rows, u32::cmp), &sorted_in(&keys, &rows, u32::cmp));
        }
    }
    Ok(())
}

#[test]
fn by_a_comparator_and_with_large_rows() -> Result<()> {
    for dev in devices() {
        let layout = layouts(&dev).nth(4).unwrap();
        let rows = Vec::from_iter((0..items_for(&dev)).map(|i| (KEYS[1](i), [i as u64; 8])));
        let expected = sorted_in(&rows, &layout.ranges, |a, b| b.0.cmp(&a.0));
        let (mut compared, mut keyed) = (dev.upload(&rows)?, dev.upload(&rows)?);
        compared.segments_mut(&layout.segments).sort_by(op!(|a, b| b.0.cmp(&a.0)))?;
        keyed.segments_mut(&layout.segments).sort_by_key(op!(|row| !row.0))?;
        assert_same(&compared.to_vec()?, &expected);
        assert_same(&keyed.to_vec()?, &expected);
    }
    Ok(())
}
