//! Operators need not commute.

use impel::Result;
use impel::prelude::*;

use crate::devices::{devices, is_simulated};
use crate::inputs::{SEVERAL_TILES, affine, compose, items, join};
use crate::reference::{assert_agrees, assert_same, inclusive};

#[test]
fn three_functions_compose_from_left_to_right() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[(2, 1), (3, 0), (1, 5)])?;
        let scanned = v.iter().inclusive_scan(op!(|a, b| compose(a, b))).collect()?;
        assert_eq!(scanned.to_vec()?, [(2, 1), (6, 3), (6, 8)]);
        assert_eq!(v.iter().reduce(op!(|a, b| compose(a, b)))?, Some((6, 8)));
    }
    Ok(())
}

#[test]
fn a_million_compose_as_in_a_serial_fold() -> Result<()> {
    let input = items(1_000_000, affine);
    let expected = Vec::from_iter(inclusive(input.iter().copied(), compose));
    for dev in devices().filter(|dev| !is_simulated(dev)) {
        let v = dev.upload(&input)?;
        assert_same(&v.iter().inclusive_scan(op!(|a, b| compose(a, b))).collect()?.to_vec()?, &expected);
        assert_eq!(v.iter().reduce(op!(|a, b| compose(a, b)))?, expected.last().copied());
    }
    Ok(())
}

#[test]
fn operands_are_always_neighbours_even_in_steps_whose_result_is_unused() {
    let steps = [33, SEVERAL_TILES as u32].map(|len| Vec::from_iter((1..=len).map(|i| (i, i + 1))));
    assert_agrees!(steps, |v| v.fold((0, 1), op!(|a, b| join(a, b))).map(Some), [v.fold((0, 1), join)]);
    assert_agrees!(
        steps,
        |v| v.exclusive_scan((0, 1), op!(|a, b| join(a, b))).collect(),
        v.map(|s| (0, s.0))
    );
}
