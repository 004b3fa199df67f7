//! Scans, alone and among other stages.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{affine, compose, of_each_length, word};
use crate::reference::{Outcome, assert_agrees, assert_same, exclusive, inclusive};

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

/// One of each operation that a GPU may replace dropped items with the identity of.
type Totals = (i8, u32, i16, u64, u8, i64, f32, f32);

#[device]
fn combine(a: Totals, b: Totals) -> Totals {
    (
        a.0.max(b.0),
        a.1.min(b.1),
        a.2 & b.2,
        a.3 | b.3,
        a.4.wrapping_mul(b.4),
        a.5.min(b.5),
        a.6 + b.6,
        a.7 * b.7,
    )
}

#[test]
fn dropped_items_change_no_total_under_the_common_operators() {
    // Each field starts at its operation's identity, which anything else would disturb.
    let neutral: Totals = (i8::MIN, u32::MAX, -1, 0, 1, i64::MAX, -0.0, 1.0);
    let other: Totals = (-5, 1 << 31, -2, 4, 3, -7, 1.0, -1.0);
    let input = [Vec::from_iter((0..9000).map(|i| (i % 7 == 3, if i < 6000 { neutral } else { other })))];
    let bits = |t: Totals| (t.0, t.1, t.2, t.3, t.4, t.5, t.6.to_bits(), t.7.to_bits());
    assert_agrees!(
        input,
        |v| v
            .filter(op!(|(is_kept, _)| is_kept))
            .map(op!(|(_, item)| item))
            .inclusive_scan(op!(|a, b| combine(a, b)))
            .collect()
            .and_then(|totals| Ok(Vec::from_iter(totals.into_items()?.into_iter().map(bits)))),
        inclusive(v.filter(|item| item.0).map(|item| item.1), combine).map(bits),
    );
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
