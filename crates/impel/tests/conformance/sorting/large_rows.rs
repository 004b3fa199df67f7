//! Rows that are too large for a radix sort to move, and rows of no size.

use std::array;

use impel::Result;
use impel::prelude::*;

use super::inputs::{few_values, long, random, some, uniform};
use super::{assert_sorts, columns, sort_pairs, sort_pairs_by_comparator, sorted_by, zipped};
use crate::devices::devices;
use crate::reference::assert_same;

fn check_values_follow<const N: usize>() -> Result<()> {
    let rows =
        Vec::from_iter((0..8u32).rev().map(|key| (key, array::from_fn(|i| (key as usize * N + i) as f32))));
    for dev in devices() {
        let (mut keys, mut values) = columns::<u32, [f32; N]>(&dev, &rows)?;
        sort_pairs((&mut keys, &mut values))?;
        assert_same(&zipped(&keys, &values)?, &Vec::from_iter(rows.iter().copied().rev()));
    }
    Ok(())
}

#[test]
fn big_values_follow_their_keys() -> Result<()> {
    check_values_follow::<96>()?;
    check_values_follow::<1024>()?;
    check_values_follow::<2501>()
}

#[test]
fn many_large_rows_are_stable_by_key_and_by_comparator() -> Result<()> {
    for dev in devices() {
        let rows = few_values(long(&dev) / 2).items(|key, i| (key as u32, [(i as u8, i as u64); 5]));
        let expected = sorted_by(&rows, |a, b| a.0.cmp(&b.0));
        let (mut keys, mut values) = columns(&dev, &rows)?;
        sort_pairs((&mut keys, &mut values))?;
        assert_same(&zipped(&keys, &values)?, &expected);

        let (mut keys, mut values) = columns(&dev, &rows)?;
        sort_pairs_by_comparator((&mut keys, &mut values))?;
        assert_same(&zipped(&keys, &values)?, &expected);
    }
    Ok(())
}

#[test]
fn a_key_of_many_words_in_items_of_an_odd_size() {
    let item = |key: u64, _| array::from_fn::<u8, 19, _>(|i| (key >> i) as u8 & 0x81);
    assert_sorts!(|dev| vec![uniform(long(dev) / 4)], item, |v| v.sort(), Ord::cmp);
}

#[test]
fn a_key_of_several_hundred_bytes() {
    let item = |key: u64, i| {
        array::from_fn::<u64, 33, _>(|word| if word % 16 == 0 { random(i + word) % 3 } else { key % 2 })
    };
    assert_sorts!(|_| vec![few_values(200)], item, |v| v.sort(), Ord::cmp);
}

#[test]
fn a_row_just_too_wide_for_a_radix_sort_to_move() {
    assert_sorts!(
        some,
        |key, i| [key as u32, i as u32, 1, 2, !(i as u32)],
        |v| v.sort_by_key(op!(|row| row[0] as u16)),
        |a, b| (a[0] as u16).cmp(&(b[0] as u16)),
    );
}

#[test]
fn items_of_no_size_sort_alone_and_beside_others() -> Result<()> {
    for dev in devices() {
        let (mut keys, mut units) = (dev.upload(&[3u32, 1, 2])?, dev.upload(&[(); 3])?);
        sort_pairs((&mut keys, &mut units))?;
        units.sort_by_key(op!(|_| 1))?;
        units.sort_by(op!(|_, _| std::cmp::Ordering::Less))?;
        assert_eq!(zipped(&keys, &units)?, [(1, ()), (2, ()), (3, ())]);
    }
    Ok(())
}
