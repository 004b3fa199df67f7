//! An operator never sees a value that was not made from the input.

use impel::prelude::*;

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
