//! An index outside a gather's or a scatter's table is a fault of that call, and touches no other memory.

use impel::prelude::*;
use impel::{Error, Fault, Result};

use crate::devices::devices;
use crate::inputs::compose;

/// The call on the caller's line must fail at `index`.
#[track_caller]
fn assert_faults(dev: &Device, index: i32, len: usize, outcome: Result<()>) {
    let caller = std::panic::Location::caller();
    let cause = format!("index out of bounds: the len is {len} but the index is {}", index as usize);
    let fault = Fault { cause, file: caller.file(), line: caller.line() };
    assert_eq!(outcome.and_then(|()| dev.sync()), Err(Error::Fault(fault)));
}

#[test]
fn a_bad_index_is_a_fault_at_the_line_of_its_call() -> Result<()> {
    for dev in devices() {
        for (bad, len) in [(3, 3), (-1, 3), (i32::MAX, 3), (0, 0)] {
            let ids = dev.upload(&[bad, 0, 0])?;
            let fresh = || dev.upload(&[5, 6, 7][..len]);
            let (table, mut out, pairs) = (fresh()?, dev.upload(&[0; 3])?, ids.iter().zip(&ids));
            assert_faults(&dev, bad, len, table.iter().gather(&ids).write_to(&mut out));
            assert!(matches!(out.to_vec(), Err(Error::Poisoned(_))));
            assert_eq!(table.to_vec()?, [5, 6, 7][..len]);

            assert_faults(&dev, bad, len, pairs.scatter(&mut fresh()?));
            assert_faults(&dev, bad, len, pairs.scatter_reduce(&mut fresh()?, op!(|a, b| a | b)));
            let (maps, mut totals) = (ids.iter().zip(dev.repeat((1, 1), 3)), dev.upload(&vec![(1, 0); len])?);
            assert_faults(&dev, bad, len, maps.scatter_reduce(&mut totals, op!(|a, b| compose(a, b))));
        }
    }
    Ok(())
}

#[test]
fn a_scatter_into_a_slice_cannot_reach_the_rest_of_its_vector() {
    let mut v = [0; 3];
    assert!(matches!([(2, 9)].par().scatter(&mut v[..2]), Err(Error::Fault(_))));
    assert_eq!(v, [0; 3]);
}
