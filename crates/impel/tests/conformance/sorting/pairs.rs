//! Keys that carry values, in columns or in one item.

use std::cmp::Reverse;

use impel::prelude::*;
use impel::{Error, Result};

use super::inputs::{
    Input, deceptive, every_distribution, every_length, few_values, long, some, special_float, uniform,
};
use super::{assert_sorts, columns, float_order, sort_pairs, sorted, sorted_by, zipped};
use crate::devices::{devices, gpus};
use crate::reference::assert_same;

fn check_stable<K: Key + Ord + std::fmt::Debug, V: Element + PartialEq + std::fmt::Debug>(
    inputs: fn(&Device) -> Vec<Input>,
    row: fn(u64, usize) -> (K, V),
) -> Result<()> {
    for dev in devices() {
        for input in inputs(&dev) {
            let rows = input.items(row);
            let (mut keys, mut values) = columns(&dev, &rows)?;
            sort_pairs((&mut keys, &mut values))?;
            assert_same(&zipped(&keys, &values)?, &sorted_by(&rows, |a, b| a.0.cmp(&b.0)));
        }
    }
    Ok(())
}

#[test]
fn u32_pairs_of_every_distribution_are_stable() -> Result<()> {
    check_stable(every_distribution, |key, i| (key as u32, !(i as u32)))
}

/// So many are a large sort for the simulator, which then has kernels of its own.
#[test]
fn many_evenly_spread_pairs_are_stable() -> Result<()> {
    let (dev, rows) = (Device::simulator(), uniform(800_003).items(|key, i| (key as u32 >> 8, !(i as u32))));
    let (mut keys, mut values) = columns(&dev, &rows)?;
    sort_pairs((&mut keys, &mut values))?;
    assert_same(&zipped(&keys, &values)?, &sorted_by(&rows, |a, b| a.0.cmp(&b.0)));
    Ok(())
}

#[test]
fn u64_pairs_of_every_distribution_are_stable() -> Result<()> {
    check_stable(every_distribution, |key, i| (key, !(i as u64)))
}

#[test]
fn pairs_that_only_seem_evenly_spread_are_stable() -> Result<()> {
    check_stable(deceptive, |key, i| (key, !(i as u64)))
}

#[test]
fn pairs_of_every_length_are_stable() -> Result<()> {
    check_stable(every_length, |key, i| (key as u32 & 0xff00_00f1, !(i as u32)))
}

#[test]
fn an_unstable_sort_keeps_each_value_with_its_key() -> Result<()> {
    for dev in devices() {
        for input in [uniform(long(&dev)), few_values(long(&dev)), few_values(100)] {
            let rows = input.items(|key, i| (key as u32, i as u32));
            let (mut keys, mut values) = columns(&dev, &rows)?;
            (&mut keys, &mut values).sort_unstable_by_key(op!(|(key, _)| key))?;
            assert!(keys.to_vec()?.is_sorted());
            assert_same(&sorted(&zipped(&keys, &values)?), &sorted(&rows));
        }
    }
    Ok(())
}

#[test]
fn zeros_of_both_signs_and_all_nans_are_ties() -> Result<()> {
    let zeros = [(0.0, 0), (-0.0, 1), (0.0, 2), (-0.0, 3)];
    let bits = |rows: Vec<(f32, u32)>| Vec::from_iter(rows.into_iter().map(|(key, i)| (key.to_bits(), i)));
    for dev in devices() {
        for rows in
            [zeros.to_vec(), uniform(long(&dev)).items(|key, i| (special_float(key) as f32, i as u32))]
        {
            let (mut keys, mut values) = columns(&dev, &rows)?;
            sort_pairs((&mut keys, &mut values))?;
            assert_same(
                &bits(zipped(&keys, &values)?),
                &bits(sorted_by(&rows, |a, b| float_order(a.0, b.0))),
            );
        }
    }
    Ok(())
}

#[test]
fn a_computed_key_may_be_wider_than_its_item() {
    const MASK: u64 = 0xf000_0000_0000_0003;
    let mask = MASK;
    assert_sorts!(
        some,
        |key, i| (key, i as u16),
        |v| v.sort_by_key(op!(|(n, tag)| (Reverse(n & mask), u64::from(tag % 4), n as i8 >> 5))),
        |a, b| {
            let key = |&(n, tag): &(u64, u16)| (Reverse(n & MASK), tag % 4, n as i8 >> 5);
            key(a).cmp(&key(b))
        },
    );
}

#[test]
fn three_columns_that_start_apart_sort_as_their_tuple() -> Result<()> {
    for dev in devices() {
        let rows = uniform(long(&dev)).items(|key, _| (key as u8 % 3, key >> 60, (key >> 8) as i16));
        let mut a = dev.upload(&Vec::from_iter([9].into_iter().chain(rows.iter().map(|row| row.0))))?;
        let (mut b, mut c) = columns(&dev, &Vec::from_iter(rows.iter().map(|row| (row.1, row.2))))?;
        (a.slice_mut(1..), &mut b, c.as_mut_slice()).sort()?;
        let found = a.to_vec()?.into_iter().skip(1).zip(zipped(&b, &c)?).map(|(a, (b, c))| (a, b, c));
        assert_same(&Vec::from_iter(found), &sorted(&rows));
        assert_eq!(a.read(0)?, 9);
    }
    Ok(())
}

#[test]
fn ordinary_slices_of_any_type_sort_together() -> Result<()> {
    let (mut names, mut ages) = (vec!["Cy", "Al", "Bo"], [7, 30, 7]);
    (&mut names, &mut ages[..]).sort_by_key(|(_, age)| Reverse(age))?;
    assert_eq!((&names[..], ages), (&["Al", "Cy", "Bo"][..], [30, 7, 7]));
    (names.par_mut(), ages.par_mut()).sort_by(|a, b| b.0.cmp(a.0))?;
    assert_eq!((&names[..], ages), (&["Cy", "Bo", "Al"][..], [7, 7, 30]));
    Ok(())
}

#[test]
fn columns_that_differ_are_refused_before_anything_moves() -> Result<()> {
    let items = uniform(1000).items(|key, _| key as u32);
    for dev in devices() {
        let (mut keys, mut values) = (dev.upload(&items)?, dev.upload(&[1u32, 2])?);
        assert_eq!(sort_pairs((&mut keys, &mut values)), Err(Error::LengthMismatch { left: 1000, right: 2 }));
        assert_same(&keys.to_vec()?, &items);
    }
    for gpu in gpus() {
        let (mut keys, mut values) = (Device::cpu().upload(&items)?, gpu.upload(&items)?);
        let mismatch = Err(Error::DeviceMismatch { left: "cpu".into(), right: gpu.name().into() });
        assert_eq!(sort_pairs((&mut keys, &mut values)), mismatch);
        assert_eq!(keys.sort_by_key(op!(|n| values[n])), mismatch);
        assert_same(&keys.to_vec()?, &items);
    }
    Ok(())
}
