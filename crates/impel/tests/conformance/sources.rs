//! Chains that start from no memory, and `parallel_for`.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Integer, Result, Shape};

use crate::devices::devices;
use crate::inputs::LENGTHS;
use crate::reference::assert_same;

#[test]
#[expect(clippy::reversed_empty_ranges, reason = "a range that runs backwards is empty")]
fn a_range_counts_as_std_does_up_to_the_ends_of_its_type() {
    fn check<T: Integer + Debug>(ranges: impl IntoIterator<Item = Range<T>> + Clone)
    where
        Range<T>: Iterator<Item = T>,
    {
        for dev in devices() {
            for range in ranges.clone() {
                let found = dev.range(range.clone()).collect().unwrap().to_vec().unwrap();
                assert_same(&found, &Vec::from_iter(range));
            }
        }
    }
    check(LENGTHS.map(|len| u32::MAX - len as u32..u32::MAX));
    check([i8::MIN..i8::MAX, 5..5, 5..-5]);
    check([-5000..5000, i128::MAX - 3..i128::MAX, (1 << 64) - 9..(1 << 64) + 9]);
}

#[test]
fn a_range_longer_than_any_length_is_refused() {
    for dev in devices() {
        assert!(matches!(dev.range(0..u128::MAX).count(), Err(Error::Unsupported(_))));
    }
}

#[test]
fn the_far_end_of_a_vast_range_costs_nothing_to_reach() -> Result<()> {
    for dev in devices() {
        let last = dev.range(0..u64::MAX).rev().skip(1).take(2).collect()?;
        assert_eq!(last.to_vec()?, [u64::MAX - 2, u64::MAX - 3]);
    }
    Ok(())
}

#[test]
fn repeat_gives_that_many_copies() -> Result<()> {
    for dev in devices() {
        for len in LENGTHS {
            assert_same(&dev.repeat(len as u32, len).collect()?.to_vec()?, &vec![len as u32; len]);
        }
    }
    Ok(())
}

#[test]
fn parallel_for_visits_each_index_once_in_any_shape() -> Result<()> {
    let shapes = [None, Some(Shape::new(64, 1)?), Some(Shape::new(192, 3)?), Some(Shape::new(1024, 7)?)];
    for dev in devices() {
        for (shape, len) in shapes.into_iter().flat_map(|shape| LENGTHS.map(|len| (shape, len))) {
            let mut visits = dev.upload(&vec![0u32; len + 2])?;
            let counts = visits.as_atomic();
            let visit = op!(|i: usize| {
                counts[i].fetch_add(1, Relaxed);
            });
            match shape {
                Some(shape) => dev.parallel_for_with(shape, 1..len + 1, visit)?,
                None => dev.parallel_for(1..len + 1, visit)?,
            }
            assert_same(&visits.to_vec()?, &[vec![0], vec![1; len], vec![0]].concat());
        }
    }
    Ok(())
}

#[test]
fn a_shape_that_some_gpu_cannot_run_is_refused() {
    for (threads, items) in [(0, 1), (32, 1), (100, 1), (1088, 1), (64, 0), (64, 65)] {
        assert!(matches!(Shape::new(threads, items), Err(Error::Unsupported(_))), "{threads} by {items}");
    }
}
