//! An operator never sees a value that was not made from the input.

use impel::prelude::*;

use crate::inputs::join;
use crate::reference::assert_agrees;

#[device]
fn only_eights(a: u32, b: u32) -> u32 {
    assert!(a == 8 && b == 8);
    8
}

#[test]
fn partial_tiles_and_dropped_items_are_not_padded() {
    let eights = [1, 1537, 17_001].map(|len| vec![8; len]);
    assert_agrees!(eights, |v| v.inclusive_scan(op!(|a, b| only_eights(a, b))).collect(), v);

    let among_others = [1537, 17_001].map(|len| Vec::from_iter((0..len).map(|i| i % 700)));
    assert_agrees!(
        among_others,
        |v| v
            .filter(op!(|n| n == 8))
            .exclusive_scan(8, op!(|a, b| only_eights(a, b)))
            .reduce(op!(|a, b| only_eights(a, b))),
        v.filter(|&n| n == 8).reduce(only_eights),
    );
}

/// It cannot fault, and never ends if just one operand is 0.
#[device]
fn gcd_by_subtraction(mut a: u32, mut b: u32) -> u32 {
    while a != b {
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    a
}

#[test]
fn an_operator_that_would_loop_on_padding_ends() {
    let multiples = [Vec::from_iter((0..1537).map(|i| 6 * (2 + i % 5)))];
    assert_agrees!(
        multiples,
        |v| v.reduce(op!(|a, b| gcd_by_subtraction(a, b))),
        v.reduce(gcd_by_subtraction)
    );
}

#[test]
fn keyed_operators_see_only_real_neighbours_within_a_run() {
    // Each value spans its own position, and there is a gap between runs.
    let spans = |len: u32| Vec::from_iter((0..len).map(|i| (1 + i / 700, (i + i / 700, i + i / 700 + 1))));
    let inputs = [1, 1537, 4096, 17_001].map(spans);
    assert_agrees!(
        inputs,
        |v| v
            .map(op!(|(key, _)| key))
            .runs_by(op!(|a, b| are_same(a, b)))
            .inclusive_scan(v.map(op!(|(_, span)| span)), op!(|a, b| join(a, b)))
            .collect(),
        v.map(|(key, (_, end))| ((key - 1) * 701, end)),
    );
    assert_agrees!(
        inputs,
        |v| v
            .runs_by(op!(|a, b| are_same(a.0, b.0)))
            .reduce(v, op!(|a, b| (a.0, join(a.1, b.1))))
            .count()
            .map(Some),
        v.last().map(|(key, _)| key as usize),
    );
    assert_agrees!(
        inputs,
        |v| v.map(op!(|(key, _)| key)).max_by(op!(|a, b| (700 / b).cmp(&(700 / a)))),
        v.last().map(|(key, _)| key),
    );
}

#[device]
fn are_same(previous: u32, key: u32) -> bool {
    assert!(previous != 0 && key - previous <= 1);
    previous == key
}

#[test]
fn a_comparator_of_sorted_inputs_sees_only_their_items() -> impel::Result<()> {
    for dev in crate::devices::devices() {
        let compare = op!(|a: u32, b: u32| {
            assert!(a != 0 && b != 0);
            a.cmp(&b)
        });
        for len in [1, 1537, 4001] {
            let (first, second) = (dev.range(1..len + 1).collect()?, dev.range(len..len + 70).collect()?);
            let first = first.iter().assume_sorted_by(&compare);
            assert_eq!(first.intersection(&second).collect()?.to_vec()?, [len]);
            assert_eq!(first.merge(&second).collect()?.last()?, Some(len + 69));
            assert_eq!(first.equal_ranges(&second).collect()?.first()?, Some((len - 1, len)));
        }
        let zero = dev.upload(&[1, 0])?;
        let outcome = zero.iter().assume_sorted_by(&compare).intersection(&zero).collect();
        assert!(matches!(outcome, Err(impel::Error::Fault(_))));
    }
    Ok(())
}

#[test]
fn operators_on_segments_see_only_real_neighbours_within_one() -> impel::Result<()> {
    for dev in crate::devices::devices() {
        for lengths in [&[1][..], &[0, 1, 1536, 0], &[31, 1, 8160, 0, 2, 9000, 5]] {
            let segments = Segments::from_lengths(&dev.upload(lengths)?)?;
            let ranks = segments.positions().map(op!(|(_, rank)| (rank as u32, rank as u32 + 1)));
            let steps = ranks.collect()?;
            let totals = steps.iter().segments(&segments).reduce_or((0, 0), op!(|a, b| join(a, b)));
            assert_eq!(totals.collect()?.to_vec()?, Vec::from_iter(lengths.iter().map(|&len| (0, len))));
            let scanned = steps.iter().segments(&segments).inclusive_scan(op!(|a, b| join(a, b)));
            assert!(scanned.zip(&steps).all(op!(|(total, step)| total == (0, step.1)))?);
        }
    }
    Ok(())
}
