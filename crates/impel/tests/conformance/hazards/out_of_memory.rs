//! Running out of memory is an error that leaves the input intact and the device usable.

use std::sync::Arc;

use impel::prelude::*;
use impel::{Error, Result};

use crate::allocators::Watched;
use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::{assert_same, inclusive};

#[test]
fn an_impossible_job_fails_between_two_that_work() -> Result<()> {
    for dev in devices() {
        let job = |len| dev.repeat(7u32, len).collect()?.to_vec();
        assert_eq!(job(2)?, [7, 7]);
        assert_eq!(job(1 << 58), Err(Error::OutOfMemory { bytes: 1 << 60 }));
        assert_eq!(job(usize::MAX), Err(Error::OutOfMemory { bytes: usize::MAX }));
        assert_eq!(job(2)?, [7, 7]);
    }
    Ok(())
}

/// Refuses each of the pass's requests in turn. It may then fail, or find a way that needs less.
fn check(pass: fn(&mut DeviceVec<u32>) -> Result<Vec<u32>>, serial: fn(Vec<u32>) -> Vec<u32>) -> Result<()> {
    let input = items(17_000, word);
    for dev in devices() {
        for granted in 0.. {
            let allocator = Arc::new(Watched::default());
            let mut v = dev.with_allocator(allocator.clone()).upload(&input)?;
            let refused = allocator.requests() + granted + 1;
            allocator.refuse_after(granted);
            let outcome = pass(&mut v);
            let was_refused = allocator.requests() >= refused;
            let found = match outcome {
                Err(Error::OutOfMemory { bytes: 1.. }) if was_refused => {
                    assert_same(&v.to_vec()?, &input);
                    pass(&mut v)?
                }
                other => other?,
            };
            assert_same(&found, &serial(input.clone()));
            drop(v);
            assert_eq!(allocator.bytes_in_use(), 0);
            if !was_refused {
                break;
            }
        }
    }
    Ok(())
}

#[test]
fn in_a_scan_in_place() -> Result<()> {
    check(
        |v| v.inclusive_scan_in_place(op!(|a, b| a ^ b)).and_then(|()| v.to_vec()),
        |v| inclusive(v, |a, b| a ^ b).collect(),
    )
}

#[test]
fn in_a_sum() -> Result<()> {
    check(|v| Ok(vec![v.iter().sum()?]), |v| vec![v.into_iter().fold(0, u32::wrapping_add)])
}

#[test]
fn in_a_filtered_scan_that_may_run_twice() -> Result<()> {
    check(
        |v| v.iter().filter(op!(|n| n % 9 == 0)).exclusive_scan(1, op!(|_, b| b)).collect()?.to_vec(),
        |v| crate::reference::exclusive(v.into_iter().filter(|n| n % 9 == 0), 1, |_, b| b).collect(),
    )
}

#[test]
fn in_a_filter_that_updates_its_input_and_so_may_not() -> Result<()> {
    check(
        |v| {
            let inverted = v.iter_mut().map(op!(|n| {
                *n = !*n;
                *n
            }));
            inverted.filter(op!(|n| n % 9 == 0)).collect()?.to_vec()
        },
        |v| v.into_iter().map(|n| !n).filter(|n| n % 9 == 0).collect(),
    )
}

#[test]
fn in_a_partition_in_place() -> Result<()> {
    check(
        |v| v.partition_in_place(op!(|n| n % 2 == 1)).and_then(|_| v.to_vec()),
        |v| <[Vec<_>; 2]>::from(v.into_iter().partition(|n| n % 2 == 1)).concat(),
    )
}

#[test]
fn a_reduction_too_long_for_its_partial_totals_is_an_error() {
    for dev in devices() {
        let outcome = dev.range(0..usize::MAX).count();
        assert!(matches!(outcome, Err(Error::OutOfMemory { .. } | Error::Unsupported(_))), "{outcome:?}");
    }
}
