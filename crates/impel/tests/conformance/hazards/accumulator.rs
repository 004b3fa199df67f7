//! Totals have the items' type, so narrow items are widened by a `map`.

use impel::prelude::*;

use crate::reference::assert_agrees;

#[test]
fn bytes_count_past_255_once_they_are_widened() {
    let ones = [vec![1u8; 300]];
    assert_agrees!(ones, |v| v.map(op!(|n| n as u32)).inclusive_scan(op!(|a, b| a + b)).collect(), {
        1..=v.len() as u32
    });
}
