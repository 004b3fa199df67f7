//! Scans, alone and among other stages.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{affine, compose, of_each_length, word};
use crate::reference::{assert_agrees, assert_same, exclusive, inclusive};

#[test]
fn both_scans_equal_a_serial_loop() {
    let inputs = of_each_length(affine);
    assert_agrees!(inputs, |v| v.inclusive_scan(op!(|a, b| compose(a, b))).collect(), inclusive(v, compose));
    assert_agrees!(
        inputs,
        |v| v.exclusive_scan((3, 4), op!(|a, b| compose(a, b))).collect(),
        exclusive(v, (3, 4), compose),
    );
}

#[test]
fn both_scans_work_in_place() -> Result<()> {
    let inputs = of_each_length(affine);
    let twice = |input: &[_]| Vec::from_iter(exclusive(inclusive(input.to_vec(), compose), (3, 4), compose));
    for dev in devices() {
        for input in &inputs {
            let mut v = dev.upload(input)?;
            v.inclusive_scan_in_place(op!(|a, b| compose(a, b)))?;
            v.as_mut_slice().exclusive_scan_in_place((3, 4), op!(|a, b| compose(a, b)))?;
            assert_same(&v.to_vec()?, &twice(input));
        }
    }
    for input in &inputs {
        let mut v = input.clone();
        v.par_mut().inclusive_scan_in_place(compose)?;
        v.par_mut().exclusive_scan_in_place((3, 4), compose)?;
        assert_same(&v, &twice(input));
    }
    Ok(())
}

#[test]
fn a_scan_after_a_filter_sees_only_what_is_kept() {
    for limit in [0, u32::MAX / 3000, u32::MAX / 2] {
        assert_agrees!(
            of_each_length(affine),
            |v| v.filter(op!(|f| f.1 < limit)).inclusive_scan(op!(|a, b| compose(a, b))).collect(),
            inclusive(v.filter(|f| f.1 < limit), compose),
        );
        assert_agrees!(
            of_each_length(affine),
            |v| v.filter(op!(|f| f.1 < limit)).exclusive_scan((3, 4), op!(|a, b| compose(a, b))).collect(),
            exclusive(v.filter(|f| f.1 < limit), (3, 4), compose),
        );
    }
}

#[test]
fn a_scan_feeds_a_map_and_a_filter() {
    assert_agrees!(
        of_each_length(word),
        |v| v.inclusive_scan(op!(|a, b| a ^ b)).map(op!(|n| n as u16)).filter(op!(|n| n > 999)).collect(),
        inclusive(v, |a, b| a ^ b).map(|n| n as u16).filter(|&n| n > 999),
    );
}

#[test]
fn two_scans_zip_and_are_cut_short() {
    assert_agrees!(
        of_each_length(word),
        |v| v
            .inclusive_scan(op!(|a, b| a ^ b))
            .zip(v.rev().exclusive_scan(5, op!(|a, b| a.wrapping_add(b))))
            .take(20_000)
            .collect(),
        inclusive(v.clone(), |a, b| a ^ b).zip(exclusive(v.rev(), 5, u32::wrapping_add)).take(20_000),
    );
}

#[test]
fn a_scan_feeds_a_reduction() {
    assert_agrees!(
        of_each_length(word),
        |v| v.inclusive_scan(op!(|a, b| a ^ b)).map(op!(|n| (n | 1, n))).reduce(op!(|a, b| compose(a, b))),
        inclusive(v, |a, b| a ^ b).map(|n| (n | 1, n)).reduce(compose),
    );
}

#[test]
fn a_scan_feeds_a_scan_of_another_type() {
    assert_agrees!(
        of_each_length(|seed| word(seed) as u8),
        |v| v
            .exclusive_scan(1, op!(|a, b| a.wrapping_add(b)))
            .map(op!(|n| n as u64))
            .inclusive_scan(op!(|a, b| a + b))
            .collect(),
        inclusive(exclusive(v, 1, u8::wrapping_add).map(u64::from), |a, b| a + b),
    );
}

#[test]
fn a_scan_feeds_updates() -> Result<()> {
    for dev in devices() {
        for input in of_each_length(word) {
            let (v, mut out) = (dev.upload(&input)?, dev.upload(&input)?);
            v.iter().inclusive_scan(op!(|a, b| a ^ b)).zip(&mut out).for_each(op!(|(n, out)| *out ^= n))?;
            assert_same(&out.to_vec()?, &Vec::from_iter(exclusive(input, 0, |a, b| a ^ b)));
        }
    }
    Ok(())
}
