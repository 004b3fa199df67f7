//! Items that are their own keys.

use std::cmp::Reverse;

use impel::Result;
use impel::prelude::*;

use super::inputs::{
    deceptive, every_distribution, every_length, few_values, random, some, special_float, uniform,
};
use super::{assert_sorts, float_order, sorted, sorted_by};
use crate::devices::devices;
use crate::reference::assert_same;

#[test]
fn u32_of_every_distribution() {
    assert_sorts!(every_distribution, |key, _| key as u32, |v| v.sort(), u32::cmp);
}

#[test]
fn u64_of_every_distribution() {
    assert_sorts!(every_distribution, |key, _| key, |v| v.sort(), u64::cmp);
}

#[test]
fn keys_that_only_seem_evenly_spread() {
    assert_sorts!(deceptive, |key, _| key, |v| v.sort(), u64::cmp);
    assert_sorts!(deceptive, |key, _| (key >> 40) as i16, |v| v.sort(), i16::cmp);
}

#[test]
fn every_length_of_u32_and_u64() {
    assert_sorts!(every_length, |key, _| key as u32, |v| v.sort(), u32::cmp);
    assert_sorts!(every_length, |key, _| key, |v| v.sort_unstable(), u64::cmp);
}

#[test]
fn narrow_and_wide_integers() {
    assert_sorts!(some, |key, _| key as u8, |v| v.sort(), u8::cmp);
    assert_sorts!(some, |key, _| key as i16, |v| v.sort(), i16::cmp);
    assert_sorts!(
        some,
        |key, i| i128::from(key as i64 >> 58) << 70 | i128::from(random(i)),
        |v| v.sort(),
        i128::cmp
    );
}

#[test]
fn equal_floats_keep_their_order_and_their_bits() {
    let (single, double) = (|key, _| special_float(key) as f32, |key, _| special_float(key));
    assert_sorts!(some, single, |v| v.sort(), |&a, &b| float_order(a, b), seen_as f32::to_bits);
    assert_sorts!(some, double, |v| v.sort(), |&a, &b| float_order(a, b), seen_as f64::to_bits);
}

#[test]
fn ordinary_floats() {
    let centred = |key, _| key as i64 as f32 / 1e18;
    assert_sorts!(some, centred, |v| v.sort(), f32::total_cmp);
    assert_sorts!(some, |key, _| key as f64 / 2e19, |v| v.sort(), f64::total_cmp);
}

#[test]
fn a_nan_comes_last() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[0.77, 0.0, f32::NAN, 0.5, 0.85])?;
        v.sort()?;
        assert_eq!(format!("{:?}", v.to_vec()?), "[0.0, 0.5, 0.77, 0.85, NaN]");
    }
    Ok(())
}

/// Its fields are in an order that rustc will not keep in memory, and it has padding.
#[derive(Clone, Copy, Debug, PartialEq, Element, Key)]
struct Entry {
    is_late: bool,
    score: Reverse<f32>,
    tag: (i8, u8),
}

#[test]
fn a_derived_key_compares_its_fields_in_turn() {
    assert_sorts!(
        some,
        |key, _| Entry {
            is_late: key & 2 == 0,
            score: Reverse(special_float(key) as f32),
            tag: ((key >> 20) as i8 >> 6, (key >> 30) as u8),
        },
        |v| v.sort(),
        |a, b| a.is_late.cmp(&b.is_late).then(float_order(b.score.0, a.score.0)).then(a.tag.cmp(&b.tag)),
        seen_as | entry | (entry.is_late, entry.score.0.to_bits(), entry.tag),
    );
}

/// A key that captures a slice is sorted as words, so these share their radix kernels.
fn check_as_looked_up_key<K: Key>(
    key: fn(u64, usize) -> K,
    order: fn(&K, &K) -> std::cmp::Ordering,
) -> Result<()> {
    let (keys, ids) = (uniform(700).items(key), Vec::from_iter(0..700u32));
    let expected = sorted_by(&ids, |&a, &b| order(&keys[a as usize], &keys[b as usize]));
    for dev in devices() {
        let (keys, mut ids) = (dev.upload(&keys)?, dev.upload(&ids)?);
        ids.sort_by_key(op!(|id| keys[id]))?;
        assert_same(&ids.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn every_other_kind_of_key() -> Result<()> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Element, Key)]
    struct Pair<T>(T, T);

    check_as_looked_up_key(|key, _| key % 2 == 0, Ord::cmp)?;
    check_as_looked_up_key(|key, _| char::from_u32(key as u32 >> 12).unwrap_or('?'), Ord::cmp)?;
    check_as_looked_up_key(|key, _| (key as i8 >> 6, (key >> 8) as u16), Ord::cmp)?;
    check_as_looked_up_key(|key, _| Reverse(Pair(key as i32 >> 29, (key >> 32) as i32)), Ord::cmp)?;
    check_as_looked_up_key(|key, i| (key as isize >> 62, random(i) as i64 >> 61, i % 3), Ord::cmp)?;
    check_as_looked_up_key(
        |key, i| (u128::from(key % 3) << 126 | u128::from(key >> 62) << 55, i as u8),
        Ord::cmp,
    )?;
    check_as_looked_up_key(|key, _| Reverse(special_float(key)), |a, b| float_order(b.0, a.0))?;
    check_as_looked_up_key(|_, _| [0u8; 0], Ord::cmp)
}

#[cfg(feature = "half")]
#[test]
fn half_floats() -> Result<()> {
    use half::{bf16, f16};

    let half =
        |key, _| if key % 8 == 0 { f16::from_bits(key as u16 & 0x8000) } else { f16::from_bits(key as u16) };
    assert_sorts!(some, half, |v| v.sort(), |&a, &b| float_order(a, b), seen_as f16::to_bits);
    check_as_looked_up_key(|key, _| bf16::from_f64(special_float(key)), |&a, &b| float_order(a, b))
}

fn check_sub_ranges<K: Key + Ord + std::fmt::Debug>(key: fn(u64, usize) -> K) -> Result<()> {
    for dev in devices() {
        for (start, len) in [(1, 300), (2, 17), (3, 9001), (7, 300), (16, 301)] {
            let (mut items, range) = (uniform(start + len + 20).items(key), start..start + len);
            let mut v = dev.upload(&items)?;
            v.slice_mut(range.clone()).sort()?;
            items[range].sort();
            assert_same(&v.to_vec()?, &items);
        }
    }
    Ok(())
}

#[test]
fn a_sub_range_at_any_alignment_leaves_its_neighbours_alone() -> Result<()> {
    check_sub_ranges(|key, _| key as u8)?;
    check_sub_ranges(|key, _| key as u32)?;
    check_sub_ranges(|key, _| [key as u8 % 4, (key >> 8) as u8, (key >> 16) as u8])
}

#[test]
fn a_sorted_copy_leaves_its_source() -> Result<()> {
    let items = few_values(3000).items(|key, i| key as u32 ^ i as u32);
    let expected = sorted(&Vec::from_iter(items.iter().copied().filter(|n| n % 3 == 0)));
    assert_same(&items.par().filter(|n| n % 3 == 0).sorted()?, &expected);
    for dev in devices() {
        let v = dev.upload(&items)?;
        assert_same(&v.iter().filter(op!(|n| n % 3 == 0)).sorted()?.to_vec()?, &expected);
        assert_same(&v.to_vec()?, &items);
    }
    Ok(())
}
