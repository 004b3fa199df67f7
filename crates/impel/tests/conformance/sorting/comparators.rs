//! Sorts by a comparator.

use impel::Result;
use impel::prelude::*;

use super::inputs::{every_distribution, every_length, few_values, long, some, uniform};
use super::{assert_sorts, columns, sort_descending, sort_pairs_by_comparator, sorted_by, zipped};
use crate::devices::devices;
use crate::reference::assert_same;

#[test]
fn pairs_of_every_distribution_are_stable() -> Result<()> {
    for dev in devices() {
        for input in every_distribution(&dev) {
            let rows = input.items(|key, i| (key as u32, !(i as u32)));
            let (mut keys, mut values) = columns(&dev, &rows)?;
            sort_pairs_by_comparator((&mut keys, &mut values))?;
            assert_same(&zipped(&keys, &values)?, &sorted_by(&rows, |a, b| a.0.cmp(&b.0)));
        }
    }
    Ok(())
}

#[test]
fn every_length_in_a_sub_range() -> Result<()> {
    for dev in devices() {
        for input in every_length(&dev) {
            let mut items = [vec![0], input.items(|key, _| key as u32), vec![u32::MAX]].concat();
            let (mut v, range) = (dev.upload(&items)?, 1..items.len() - 1);
            sort_descending(v.slice_mut(range.clone()))?;
            items[range].sort_by(|a, b| b.cmp(a));
            assert_same(&v.to_vec()?, &items);
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Fraction {
    numerator: i32,
    denominator: u32,
    id: u64,
}

#[device]
fn by_value(a: Fraction, b: Fraction) -> std::cmp::Ordering {
    (a.numerator as i64 * b.denominator as i64).cmp(&(b.numerator as i64 * a.denominator as i64))
}

#[test]
fn structs_in_an_order_that_no_key_gives() {
    assert_sorts!(
        some,
        |key, i| Fraction { numerator: key as i8 as i32, denominator: (key >> 58) as u32 + 1, id: i as u64 },
        |v| v.sort_by(op!(|a, b| by_value(a, b))),
        |&a, &b| by_value(a, b),
    );
}

#[test]
fn an_unstable_sort_of_three_byte_items() {
    let item = |key, _| [key as u8 % 4, (key >> 8) as u8, (key >> 16) as u8];
    assert_sorts!(some, item, |v| v.sort_unstable_by(op!(|a, b| a.cmp(&b))), Ord::cmp);
}

#[test]
fn a_comparator_sees_only_items_and_may_index_by_them() -> Result<()> {
    for dev in devices() {
        for input in [uniform(1537), few_values(long(&dev))] {
            let ranks = input.items(|key, _| key as u32);
            let ids = Vec::from_iter(1..=ranks.len() as u32);
            let (table, mut v) = (dev.upload(&ranks)?, dev.upload(&ids)?);
            v.sort_by(op!(|a, b| {
                assert!(a != 0 && b != 0);
                table[a - 1].cmp(&table[b - 1])
            }))?;
            assert_same(
                &v.to_vec()?,
                &sorted_by(&ids, |&a, &b| ranks[a as usize - 1].cmp(&ranks[b as usize - 1])),
            );
        }
    }
    Ok(())
}
