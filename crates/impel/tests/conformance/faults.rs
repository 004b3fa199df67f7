//! An operator that fails in the middle of a chain, and the poison that it leaves.

use std::fmt::Debug;

use impel::prelude::*;
use impel::{Error, Fault, Result};

use crate::devices::devices;
use crate::inputs::{SEVERAL_TILES, join};

/// In the first tile, in one that others wait for, and in the partial one.
const PLACES: [usize; 3] = [0, 17_000, SEVERAL_TILES - 1];

/// Ones, but for a zero at `place`.
pub fn with_zero_at(dev: &Device, place: usize) -> DeviceVec<u32> {
    dev.upload(&Vec::from_iter((0..SEVERAL_TILES).map(|i| u32::from(i != place)))).unwrap()
}

pub fn invert() -> impl Op<u32, u32> {
    op!(|n| 1 / n)
}

/// The fault of a pass, which a GPU may report only once it is waited for.
#[track_caller]
fn fault_of<T>(dev: &Device, outcome: Result<T>) -> Fault {
    match outcome.and_then(|_| dev.sync()) {
        Err(Error::Fault(fault)) => fault,
        other => panic!("expected a fault, and found {other:?}"),
    }
}

#[track_caller]
fn assert_poisoned<T: Debug>(outcome: Result<T>) {
    assert!(matches!(&outcome, Err(Error::Poisoned(fault)) if fault.cause.contains("zero")), "{outcome:?}");
}

#[test]
fn a_fault_in_any_pass_names_its_cause_and_place_and_spares_the_input() -> Result<()> {
    for dev in devices() {
        for place in PLACES {
            let v = with_zero_at(&dev, place);
            let (divide, line) = (op!(|n: u32| 1 / n), line!());
            let inverses = || v.iter().map(&divide);
            for fault in [
                fault_of(&dev, inverses().collect()),
                fault_of(&dev, inverses().sum()),
                fault_of(&dev, inverses().filter(op!(|n| n > 0)).collect()),
            ] {
                assert!(fault.cause.contains("divide by zero"), "{fault}");
                assert_eq!((fault.file, fault.line), (file!(), line));
            }
            assert_eq!(v.iter().sum()? as usize, SEVERAL_TILES - 1);
        }
    }
    Ok(())
}

#[test]
fn a_fault_in_the_operator_of_a_scan_or_a_reduction_ends_the_pass() {
    for dev in devices() {
        let v = dev.upload(&vec![1u32; SEVERAL_TILES]).unwrap();
        // The limits are passed within a thread, within a block, between blocks, and by the very last step.
        for limit in [2, 1000, 20_000, SEVERAL_TILES as u32] {
            let add = op!(|a: u32, b: u32| {
                assert!(a + b < limit, "too much");
                a + b
            });
            assert_eq!(fault_of(&dev, v.iter().reduce(&add)).cause, "too much");
            assert_eq!(fault_of(&dev, v.iter().inclusive_scan(&add).collect()).cause, "too much");
        }
        assert_eq!(v.iter().inclusive_scan(op!(|a, b| a ^ b)).collect().unwrap().last(), Ok(Some(1)));
    }
}

#[test]
fn no_operator_sees_a_value_in_place_of_one_that_faulted() -> Result<()> {
    for dev in devices() {
        for place in PLACES {
            // Memory from a pointer is never poisoned, so it can be read after the fault.
            let strangers = dev.upload(&[0u32])?;
            // SAFETY: the vector outlives the slice, and is read only after the pass has been waited for.
            let mut unpoisoned =
                unsafe { DeviceSliceMut::from_raw_parts(&dev, strangers.as_device_ptr(), 1) };
            let (v, seen) = (with_zero_at(&dev, place), unpoisoned.as_shared());
            let check = op!(|a: u32, b: u32| {
                if a != 77 || b != 77 {
                    seen.store(0, 1);
                }
                a
            });
            fault_of(&dev, v.iter().map(op!(|n| 77 / n)).inclusive_scan(&check).reduce(&check));
            assert_eq!(strangers.to_vec()?, [0]);
        }
    }
    Ok(())
}

#[test]
fn a_fault_is_not_hidden_by_those_that_its_lost_item_leads_to() {
    for dev in devices() {
        for place in PLACES {
            let v = with_zero_at(&dev, place);
            let steps = || v.iter().enumerate().map(op!(|(i, one)| (i as u32, i as u32 + 1 / one)));
            for fault in [
                fault_of(&dev, steps().inclusive_scan(op!(|a, b| join(a, b))).collect()),
                fault_of(&dev, steps().reduce(op!(|a, b| join(a, b)))),
            ] {
                assert!(fault.cause.contains("divide by zero"), "{fault}");
            }
        }
    }
}

#[test]
fn poison_spreads_through_chains_and_lasts_until_a_whole_overwrite() -> Result<()> {
    for dev in devices() {
        let v = with_zero_at(&dev, 17_000);
        let [mut written, mut derived, mut gathered] = [(); 3].map(|()| v.try_clone().unwrap());
        let first = v.iter().map(invert()).write_to(&mut written);
        // A GPU starts these before the host knows of the fault.
        let second = written.iter().inclusive_scan(op!(|a, b| a ^ b)).write_to(&mut derived);
        let third = dev.range(0..SEVERAL_TILES).map(op!(|i| derived[i])).write_to(&mut gathered);
        fault_of(&dev, first.and(second).and(third));

        for poisoned in [&mut written, &mut derived, &mut gathered] {
            assert_poisoned(poisoned.read(0));
            assert_poisoned(poisoned.iter().sum());
            poisoned.slice_mut(4..).fill(2)?;
            assert_poisoned(poisoned.inclusive_scan_in_place(op!(|a, b| a ^ b)));
            assert_poisoned(poisoned.read(4));
            poisoned.fill(2)?;
            assert_eq!(poisoned.iter().sum()? as usize, 2 * SEVERAL_TILES);
        }
    }
    Ok(())
}

#[test]
fn a_vector_that_a_faulty_chain_was_collected_into_is_poisoned_until_it_is_collected_into_again() -> Result<()>
{
    for dev in devices() {
        let (v, mut out) = (with_zero_at(&dev, 17_000), dev.upload(&[5])?);
        fault_of(&dev, v.iter().map(invert()).collect_into_vec(&mut out));
        assert_poisoned(out.to_vec());
        fault_of(&dev, v.iter().map(invert()).filter(op!(|n| n > 0)).collect_into_vec(&mut out));
        assert_poisoned(out.to_vec());
        v.iter().take(2).collect_into_vec(&mut out)?;
        assert_eq!(out.to_vec()?, [1, 1]);
    }
    Ok(())
}

#[test]
fn a_panic_in_a_plain_closure_is_an_error() {
    let indices = Vec::from_iter(0..SEVERAL_TILES);
    for place in PLACES {
        let checked = indices.par().map(|i| if i == place { panic!("at {i}") } else { i });
        let outcome = checked.inclusive_scan(usize::max).filter(|i| i % 2 == 0).collect();
        assert_eq!(fault_of(&Device::cpu(), outcome).cause, format!("at {place}"));
    }
}
