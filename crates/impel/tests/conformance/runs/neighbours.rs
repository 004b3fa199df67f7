//! Adjacent differences, windows, and the lazy forms of `dedup`.

use std::sync::atomic::Ordering::Relaxed;

use impel::Result;
use impel::prelude::*;

use super::{LENGTHS, differences, keys, keys_of_each_length, rows, runs_of};
use crate::devices::devices;
use crate::inputs::{SEVERAL_TILES, items, word};
use crate::reference::{assert_agrees, inclusive};

#[test]
fn differences_take_the_item_and_then_the_one_before() {
    assert_agrees!(
        LENGTHS.map(|len| items(len, word)),
        |v| v.rev().adjacent_difference(op!(|a, b| a.wrapping_sub(b))).collect(),
        differences(v.rev(), u32::wrapping_sub),
    );
}

#[test]
fn differences_follow_a_filter_and_a_scan() {
    assert_agrees!(
        [keys(1), keys(20_011)],
        |v| v
            .filter(op!(|n| n != 3))
            .inclusive_scan(op!(|a, b| a + b))
            .adjacent_difference(op!(|a, b| a - b))
            .collect(),
        differences(inclusive(v.filter(|&n| n != 3), |a, b| a + b), |a, b| a - b),
    );
}

#[test]
fn windows_can_start_anywhere() {
    assert_agrees!(
        [0, 2, 3, 4, 5000].map(|len| items(len, word)),
        |v| v.windows::<3>().skip(1).rev().collect(),
        Vec::from_iter(Vec::from_iter(v).array_windows::<3>().skip(1).rev().copied()),
    );
}

#[test]
fn dedup_keeps_the_first_of_each_run() {
    assert_agrees!(
        keys_of_each_length(),
        |v| v.dedup().collect(),
        runs_of(v, |a, b| a == b).map(|run| run[0])
    );
    assert_agrees!(
        [keys(0), keys(20_011)],
        |v| v.dedup().count().map(Some),
        [runs_of(v, |a, b| a == b).count()]
    );
    assert_agrees!(
        [rows(20_011)],
        |v| v.dedup_by_key(op!(|(key, _)| key)).unzip(),
        runs_of(v, |a, b| a.0 == b.0).map(|run| run[0]),
    );
}

#[test]
fn dedup_by_compares_with_the_item_before_and_not_the_run_s_first() {
    assert_agrees!(
        [vec![1, 2, 3], keys(9000)],
        |v| v.dedup_by(op!(|previous, n| n == previous + 1)).collect(),
        runs_of(v, |previous, n| n == previous + 1).map(|run| run[0]),
    );
}

#[test]
fn items_of_no_bytes_are_one_run_across_tiles() {
    assert_agrees!(
        [keys(SEVERAL_TILES)],
        |v| v.filter(op!(|n| n != 3)).map(op!(|_| ())).dedup().count().map(Some),
        [v.take(1).count()]
    );
}

#[test]
fn nans_differ_and_zeros_do_not() {
    assert_agrees!(
        [vec![-0.0, 0.0, f32::NAN, f32::NAN]],
        |v| v.dedup().map(op!(|x| x.to_bits())).collect(),
        v.enumerate().filter(|&(index, _)| index != 1).map(|(_, x)| x.to_bits()),
    );
}

#[test]
fn an_operator_with_effects_runs_once_for_each_item() -> Result<()> {
    let input = keys(SEVERAL_TILES);
    for dev in devices() {
        let (v, mut calls) = (dev.upload(&input)?, dev.upload(&[0usize])?);
        let counter = calls.as_atomic();
        let counted = v.iter().map(op!(|n| {
            counter[0].fetch_add(1, Relaxed);
            n
        }));
        assert_eq!(counted.dedup().count()?, input.chunk_by(u32::eq).count());
        assert_eq!(calls.read(0)?, input.len());
    }
    Ok(())
}
