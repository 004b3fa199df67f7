//! Elements too large for registers, for a block's shared memory, or for a launch's arguments.

use impel::prelude::*;
use impel::{Error, Result};

use crate::devices::gpus;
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

#[test]
fn a_scan_of_4096_bytes_feeds_a_reduction() {
    let inputs = [items(70, words::<1024>)];
    assert_agrees!(inputs, |v| v.inclusive_scan(op!(|_, b| b)).reduce(op!(|_, b| b)), v.last());
}

#[test]
fn beyond_the_limit_a_gpu_refuses_a_scan() -> Result<()> {
    for dev in gpus() {
        let mut v = dev.upload(&[[7u64; 4096]; 2])?;
        assert!(matches!(v.inclusive_scan_in_place(op!(|_, b| b)), Err(Error::Unsupported(_))));
    }
    Ok(())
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
