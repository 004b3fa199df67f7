//! The stages that work an item at a time.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{SEVERAL_TILES, items, of_each_length, word};
use crate::reference::{assert_agrees, assert_same};

#[test]
fn map_changes_each_item_and_its_type() {
    assert_agrees!(
        of_each_length(word),
        |v| v.map(op!(|n| n as u64 * 3)).map(op!(|n| (n >> 20) as u16)).collect(),
        v.map(|n| ((n as u64 * 3) >> 20) as u16),
    );
}

#[test]
fn zip_rev_and_enumerate_keep_step() {
    assert_agrees!(
        of_each_length(word),
        |v| v.enumerate().rev().zip(v).enumerate().collect(),
        v.clone().enumerate().rev().zip(v).enumerate(),
    );
}

#[test]
fn take_and_skip_stop_at_the_end() {
    assert_agrees!(of_each_length(word), |v| v.skip(33).take(4096).collect(), v.skip(33).take(4096));
    assert_agrees!(of_each_length(word), |v| v.take(usize::MAX).skip(usize::MAX).collect(), v.take(0));
}

#[test]
fn filter_keeps_none_few_half_or_all_in_order() {
    for limit in [0, u32::MAX / 3000, u32::MAX / 2, u32::MAX] {
        assert_agrees!(
            of_each_length(word),
            |v| v.filter(op!(|n| n < limit)).collect(),
            v.filter(|&n| n < limit),
        );
    }
}

#[test]
fn a_stage_sees_only_what_the_filters_before_it_keep() {
    assert_agrees!(
        of_each_length(word),
        |v| v
            .map(op!(|n| n % 7))
            .filter(op!(|n| n != 0))
            .filter(op!(|n| 12 % n == 0))
            .map(op!(|n| (60 / n) as u8))
            .collect(),
        v.map(|n| n % 7).filter(|&n| n != 0 && 12 % n == 0).map(|n| (60 / n) as u8),
    );
}

#[test]
fn for_each_updates_several_columns_in_either_direction() -> Result<()> {
    for dev in devices() {
        for input in of_each_length(word) {
            let (mut words, mut bytes) = (dev.upload(&input)?, dev.upload(&vec![1u8; input.len()])?);
            words.iter_mut().zip(bytes.iter_mut().rev()).for_each(op!(|(word, byte)| {
                *byte ^= *word as u8;
                *word /= 2;
            }))?;
            assert_same(&words.to_vec()?, &Vec::from_iter(input.iter().map(|n| n / 2)));
            assert_same(&bytes.to_vec()?, &Vec::from_iter(input.iter().rev().map(|&n| n as u8 ^ 1)));
        }
    }
    Ok(())
}

#[test]
fn ordinary_slices_take_any_closure_and_any_copy_type() -> Result<()> {
    let names = items(SEVERAL_TILES, |seed| ["ash", "birch", "cedar"][word(seed) as usize % 3]);
    let mut shouted = vec![0; names.len()];
    shouted
        .par_mut()
        .zip(&names)
        .for_each(|(count, name)| *count = name.to_uppercase().matches('C').count())?;
    assert_same(&shouted, &Vec::from_iter(names.iter().map(|name| name.matches('c').count())));
    let long = names.par().filter(|name| name.len() > 3).collect()?;
    assert_same(&long, &Vec::from_iter(names.iter().copied().filter(|name| name.len() > 3)));
    Ok(())
}
