//! Operators that contradict themselves, have effects, or fault.

use std::cmp::Ordering::{Greater, Less};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Result};

use super::inputs::{long, random, uniform};
use super::sorted;
use crate::devices::devices;
use crate::reference::assert_same;

#[test]
fn an_inconsistent_comparator_leaves_a_permutation() -> Result<()> {
    for dev in devices() {
        let items = uniform(long(&dev)).items(|key, _| key as u32);
        for kind in 0..4u32 {
            let (mut v, mut calls) = (dev.upload(&items)?, dev.upload(&[0u32; 64])?);
            let calls = calls.as_atomic();
            v.sort_by(op!(|a, b| match kind {
                0 => Less,
                1 => Greater,
                2 => (a.wrapping_mul(b | 1) >> 31).cmp(&(b >> 7 & 1)),
                _ => (calls[a % 64].fetch_add(1, Relaxed) % 3).cmp(&1),
            }))?;
            assert_same(&sorted(&v.to_vec()?), &sorted(&items));
        }
    }
    Ok(())
}

/// Only the later passes of a merge sort compare items that began far apart.
#[test]
fn a_comparator_that_contradicts_itself_late_leaves_a_permutation() -> Result<()> {
    for dev in devices() {
        let len = 2 * long(&dev) as u32;
        for reach in [len / 2, len / 6] {
            let mut v = dev.range(0..len).collect()?;
            v.sort_by(op!(|a, b| {
                let order = a.reverse_bits().cmp(&b.reverse_bits());
                if a.abs_diff(b) > reach { order.reverse() } else { order }
            }))?;
            assert_same(&sorted(&v.to_vec()?), &Vec::from_iter(0..len));
        }
    }
    Ok(())
}

#[test]
fn a_key_with_effects_runs_once_for_each_item() -> Result<()> {
    for dev in devices() {
        for len in [1, long(&dev)] {
            let (mut v, mut calls) = (dev.range(0..len as u32).collect()?, dev.repeat(0u32, len).collect()?);
            let counts = calls.as_atomic();
            v.sort_by_key(op!(|n| !n - counts[n].fetch_add(1, Relaxed)))?;
            assert_same(&v.to_vec()?, &Vec::from_iter((0..len as u32).rev()));
            assert_same(&calls.to_vec()?, &vec![1; len]);
        }
    }
    Ok(())
}

#[test]
fn a_plain_closure_gives_each_key_once() -> Result<()> {
    let (mut v, calls) = (Vec::from_iter(0..70_000), AtomicUsize::new(0));
    v.par_mut().sort_by_key(|_| random(calls.fetch_add(1, Relaxed)))?;
    assert_eq!(calls.into_inner(), v.len());
    assert_same(&sorted(&v), &Vec::from_iter(0..70_000));
    Ok(())
}

/// `sort` divides by zero when it meets the item that it is given.
fn check_fault(sort: fn(&mut DeviceVec<u32>, u32) -> Result<()>) -> Result<()> {
    for dev in devices() {
        for len in [50, long(&dev)] {
            let items = uniform(len).items(|key, _| key as u32);
            let (mut v, other) = (dev.upload(&items)?, dev.upload(&[7u32])?);
            let outcome = sort(&mut v, items[len / 2]).and_then(|()| dev.sync());
            let Err(Error::Fault(fault)) = outcome else { panic!("{outcome:?}") };
            assert_eq!((&*fault.cause, fault.file), ("attempt to divide by zero", file!()));
            assert_eq!(v.to_vec(), Err(Error::Poisoned(fault)));
            assert_eq!(other.to_vec()?, [7]);
        }
    }
    Ok(())
}

#[test]
fn a_faulting_comparator_poisons_the_items() -> Result<()> {
    check_fault(|v, bad| v.sort_by(op!(|a, b| (a / (a ^ bad).min(1)).cmp(&(b / (b ^ bad).min(1))))))
}

#[test]
fn a_faulting_key_poisons_the_items() -> Result<()> {
    check_fault(|v, bad| v.sort_by_key(op!(|n| n / (n ^ bad).min(1))))
}

#[test]
fn a_faulting_key_that_captures_a_slice_poisons_the_items() -> Result<()> {
    check_fault(|v, bad| {
        let bad = v.device().upload(&[bad])?;
        v.sort_by_key(op!(|n| n / (n ^ bad[0]).min(1)))
    })
}

#[test]
fn a_panic_at_any_stage_loses_no_item_of_an_ordinary_slice() {
    let items = uniform(70_001).items(|key, _| key);
    for allowed in [0, 3000, 300_000, 600_000, 1_000_000] {
        let (mut v, calls) = (items.clone(), AtomicUsize::new(0));
        let outcome = v.par_mut().sort_by(|a, b| {
            assert!(calls.fetch_add(1, Relaxed) != allowed, "tired");
            a.cmp(&b)
        });
        assert!(matches!(outcome, Err(Error::Fault(fault)) if fault.cause == "tired"));
        assert_same(&sorted(&v), &sorted(&items));
    }
}

#[test]
fn keys_whose_bytes_overflow_are_out_of_memory() {
    let outcome = [(); 1 << 61].par_mut().sort_by_key(|()| 1u64);
    assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
}
