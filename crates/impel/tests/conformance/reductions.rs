//! The passes that give one value.

use impel::prelude::*;

use crate::inputs::{affine, compose, of_each_length, scramble, word};
use crate::reference::assert_agrees;

#[test]
fn reduce_and_fold_equal_their_serial_namesakes() {
    assert_agrees!(of_each_length(affine), |v| v.reduce(op!(|a, b| compose(a, b))), v.reduce(compose));
    assert_agrees!(
        of_each_length(affine),
        |v| v.fold((3, 4), op!(|a, b| compose(a, b))).map(Some),
        [v.fold((3, 4), compose)],
    );
}

#[test]
fn reduce_passes_over_what_a_filter_drops() {
    for limit in [0, u32::MAX / 3000, u32::MAX / 2] {
        assert_agrees!(
            of_each_length(affine),
            |v| v.filter(op!(|f| f.1 < limit)).reduce(op!(|a, b| compose(a, b))),
            v.filter(|f| f.1 < limit).reduce(compose),
        );
    }
}

#[test]
fn sums_of_integers_wrap() {
    assert_agrees!(of_each_length(word), |v| v.sum().map(Some), [v.fold(0, u32::wrapping_add)]);
    let bytes = of_each_length(|seed| word(seed) as i8);
    assert_agrees!(bytes, |v| v.sum().map(Some), [v.fold(0, i8::wrapping_add)]);
    let widest = of_each_length(|seed| u128::from(scramble(seed)).pow(2) << 16);
    assert_agrees!(widest, |v| v.sum().map(Some), [v.fold(0, u128::wrapping_add)]);
}

#[test]
fn count_counts_what_is_kept() {
    assert_agrees!(of_each_length(word), |v| v.count().map(Some), [v.count()]);
    assert_agrees!(
        of_each_length(word),
        |v| v.filter(op!(|n| n % 3 == 0)).count().map(Some),
        [v.filter(|n| n % 3 == 0).count()],
    );
}

#[test]
fn min_and_max_compare_signed_numbers_and_fields_in_turn() {
    let signed = of_each_length(|seed| word(seed) as i32);
    assert_agrees!(signed, |v| v.min(), v.min());
    assert_agrees!(signed, |v| v.max(), v.max());
    let nested = of_each_length(|seed| (seed % 2 == 0, [word(seed) as i8 % 3, (word(seed) >> 8) as i8]));
    assert_agrees!(nested, |v| v.max(), v.max());
}
