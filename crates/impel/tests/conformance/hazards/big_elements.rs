//! Elements too large for registers, for a block's shared memory, or for a launch's arguments.

use impel::prelude::*;

use crate::elements::{check_every_pass, words};
use crate::inputs::items;
use crate::reference::{assert_agrees, inclusive};

#[test]
fn of_384_bytes() {
    check_every_pass(&[1, 600], words::<96>);
}

#[test]
fn of_4096_bytes() {
    check_every_pass(&[300], words::<1024>);
}

#[device]
fn add(mut a: [u32; 96], b: [u32; 96]) -> [u32; 96] {
    for index in 0..96 {
        a[index] = a[index].wrapping_add(b[index]);
    }
    a
}

#[test]
fn an_operator_works_on_every_word() {
    let inputs = [items(520, words::<96>)];
    assert_agrees!(inputs, |v| v.inclusive_scan(op!(|a, b| add(a, b))).collect(), inclusive(v, add));
}
