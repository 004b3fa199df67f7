//! Sorts of a prefix. Each has lengths that a GPU would sort in different ways, in one capacity.

use std::fmt::Debug;

use impel::Result;
use impel::prelude::*;

use super::without_waiting;
use crate::devices::devices;
use crate::inputs::{items, scramble, word};
use crate::reference::assert_same;

fn check<T: Element + PartialEq + Debug>(
    input: &[T],
    lengths: &[usize],
    sort: impl Fn(&mut DeviceVec<T>, &DeviceValue<usize>) -> Result<()>,
    serial: impl Fn(&mut [T]),
) -> Result<()> {
    for dev in devices() {
        for &wanted in lengths {
            let (mut v, len, mut expected) =
                (dev.upload(input)?, DeviceValue::new(&dev, wanted)?, input.to_vec());
            without_waiting(&dev, || sort(&mut v, &len))?;
            serial(&mut expected[..wanted.min(input.len())]);
            assert_same(&v.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn words_sort_by_radix() -> Result<()> {
    let lengths = [0, 1, 2, 700, 9001, usize::MAX];
    check(&items(20_000, word), &lengths, |v, len| v.prefix_mut(len).sort(), <[_]>::sort)
}

#[test]
fn wide_keys_sort_from_either_end() -> Result<()> {
    let crowded = |i| scramble(i) >> (word(i) % 56);
    for input in [items(20_000, scramble), items(20_000, crowded)] {
        check(&input, &[300, 9001], |v, len| v.prefix_mut(len).sort(), <[_]>::sort)?;
    }
    Ok(())
}

#[test]
fn a_comparator_is_stable_and_sees_nothing_past_the_length() -> Result<()> {
    for len in [0, 30, 3000, 9000] {
        let input = Vec::from_iter((0..9000).map(|i| if i < len { word(i) | 1 } else { 0 }));
        let sort = |v: &mut DeviceVec<u32>, len: &_| {
            v.prefix_mut(len).sort_by(op!(|a, b| {
                assert!(a != 0 && b != 0);
                (a >> 24).cmp(&(b >> 24))
            }))
        };
        check(&input, &[len], sort, |v| v.sort_by_key(|n| n >> 24))?;
    }
    Ok(())
}

#[test]
fn large_rows_follow_a_key_that_captures_a_value() -> Result<()> {
    let input = items(500, |i| [word(i) % 50, word(i + 1), 2, 3, i as u32]);
    let sort = |v: &mut DeviceVec<[u32; 5]>, len: &_| {
        let middle = DeviceValue::new(v.device(), 20u32)?;
        v.prefix_mut(len).sort_by_key(op!(|row| row[0].abs_diff(middle)))
    };
    check(&input, &[0, 1, 333], sort, |v| v.sort_by_key(|row| row[0].abs_diff(20)))
}
