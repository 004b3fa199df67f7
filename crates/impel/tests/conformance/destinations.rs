//! The ways to store a chain's items.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{LENGTHS, SEVERAL_TILES, items, of_each_length, word};
use crate::reference::{assert_agrees, assert_same};

#[test]
fn fill_sets_its_slice_and_nothing_beside_it() -> Result<()> {
    for len in LENGTHS {
        let expected = [vec![1u32; 4], vec![7; len], vec![1]].concat();
        let mut plain = vec![1; len + 5];
        plain[4..4 + len].par_mut().fill(7)?;
        assert_same(&plain, &expected);
        for dev in devices() {
            let mut v = dev.upload(&vec![1; len + 5])?;
            v.slice_mut(4..4 + len).fill(7)?;
            assert_same(&v.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn resize_grows_and_shrinks_as_a_vec_does() -> Result<()> {
    for dev in devices() {
        let (mut v, mut expected) = (DeviceVec::from_elem(&dev, 9u32, 3)?, vec![9; 3]);
        for (value, len) in (0..).zip([3, 5, 9000, 17, 4100, 0, 1]) {
            v.resize(len, value)?;
            expected.resize(len, value);
            assert_same(&v.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn unzip_parts_pairs_with_or_without_a_filter() {
    assert_agrees!(of_each_length(word), |v| v.map(op!(|n| (n as u8, n as f64))).unzip(), {
        v.map(|n| (n as u8, n as f64))
    });
    assert_agrees!(
        of_each_length(word),
        |v| v.enumerate().filter(op!(|(_, n)| n % 3 == 0)).unzip(),
        v.enumerate().filter(|(_, n)| n % 3 == 0),
    );
}

#[test]
fn write_to_spreads_nested_tuples_over_their_destinations() -> Result<()> {
    let split = |n: u32| (n as u16, (n > 1 << 31, !n));
    for input in of_each_length(word) {
        let expected: (Vec<_>, (Vec<_>, Vec<_>)) = input.iter().copied().map(split).collect();
        let (mut low, mut is_high, mut inverse) =
            (vec![0; input.len()], vec![false; input.len()], vec![0; input.len()]);
        for dev in devices() {
            let (mut low, mut is_high, mut inverse) =
                (dev.upload(&low)?, dev.upload(&is_high)?, dev.upload(&inverse)?);
            let v = dev.upload(&input)?;
            let parts = v.iter().map(op!(|n| (n as u16, (n > 1 << 31, !n))));
            parts.write_to((&mut low, (is_high.as_mut_slice(), &mut inverse)))?;
            assert!((low.to_vec()?, (is_high.to_vec()?, inverse.to_vec()?)) == expected);
        }
        input.par().map(split).write_to((&mut low, (&mut is_high[..], &mut inverse)))?;
        assert!((low, (is_high, inverse)) == expected);
    }
    Ok(())
}

#[test]
fn collect_into_vec_replaces_the_items_and_keeps_memory_that_is_enough() -> Result<()> {
    let input = items(SEVERAL_TILES, word);
    let limit = u32::MAX / 2;
    let kept = Vec::from_iter(input.iter().copied().filter(|&n| n < limit));
    for dev in devices() {
        let (v, mut out) = (dev.upload(&input)?, dev.upload(&[1, 2, 3])?);
        v.iter().collect_into_vec(&mut out)?;
        assert_same(&out.to_vec()?, &input);
        let memory = out.as_device_ptr();
        v.iter().filter(op!(|n| n < limit)).collect_into_vec(&mut out)?;
        assert_same(&out.to_vec()?, &kept);
        v.iter().take(0).collect_into_vec(&mut out)?;
        assert_eq!((out.len(), out.as_device_ptr()), (0, memory));
    }
    let mut out = vec![1, 2, 3];
    input.par().filter(|n| n < limit).collect_into_vec(&mut out)?;
    assert_same(&out, &kept);
    Ok(())
}

#[test]
fn a_sparse_result_does_not_keep_room_for_its_whole_input() -> Result<()> {
    let (input, limit) = (items(SEVERAL_TILES, word), u32::MAX / 1000);
    for dev in devices() {
        let few = dev.upload(&input)?.iter().filter(op!(|n| n < limit)).collect()?;
        assert!(!few.is_empty() && few.capacity() < input.len() / 100);
    }
    Ok(())
}
