//! Dropping things after a fault neither panics nor hides the first error.

use impel::Error;
use impel::prelude::*;

use crate::devices::devices;
use crate::faults::{invert, with_zero_at};

#[test]
fn the_first_fault_is_reported_after_its_vectors_are_gone() {
    for dev in devices() {
        let v = with_zero_at(&dev, 5);
        let first = v.iter().map(invert()).collect().map(drop);
        let second = v.iter().for_each(op!(|n| assert!(n > 0, "a later fault")));
        drop(v);
        let reported = first.and(second).and(dev.sync());
        assert!(
            matches!(&reported, Err(Error::Fault(fault)) if fault.cause.contains("zero")),
            "{reported:?}"
        );
        assert_eq!(dev.sync(), Ok(()));
    }
}

#[test]
fn a_stream_that_goes_with_a_fault_unreported_leaves_its_poison_and_a_working_device() {
    for dev in devices() {
        let (v, mut out) = (with_zero_at(&dev, 5), with_zero_at(&dev, 6));
        let side = dev.with_new_stream().unwrap();
        drop(v.on(&side).unwrap().iter().map(invert()).write_to(&mut out));
        drop(side);
        assert!(matches!(out.read(0), Err(Error::Poisoned(_))));
        assert_eq!(v.iter().sum(), Ok(v.len() as u32 - 1));
    }
}
