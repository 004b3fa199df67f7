//! Reductions within segments and chunks.

use std::ops::Range;

use impel::prelude::*;
use impel::{Error, Result};

use super::{CHUNK_LENGTHS, chunks, items_for, layouts};
use crate::devices::{devices, is_host};
use crate::elements::words;
use crate::inputs::{affine, compose, items, word};
use crate::reference::assert_same;

fn totals<T: Copy>(items: &[T], ranges: &[Range<usize>], empty: T, op: fn(T, T) -> T) -> Vec<T> {
    ranges.iter().map(|range| items[range.clone()].iter().copied().reduce(op).unwrap_or(empty)).collect()
}

#[test]
fn segments_of_every_kind_keep_their_operands_in_order() -> Result<()> {
    for dev in devices() {
        let (functions, numbers) = (items(items_for(&dev), affine), items(items_for(&dev), word));
        let (f, n) = (dev.upload(&functions)?, dev.upload(&numbers)?);
        for layout in layouts(&dev) {
            let (segments, waits) = (&layout.segments, dev.counters().waits);
            let composed =
                f.iter().segments(segments).reduce_or((7, 7), op!(|a, b| compose(a, b))).collect()?;
            let sums = n.iter().segments(segments).sum().collect()?;
            assert_eq!(dev.counters().waits, waits);
            let expected = totals(&functions, &layout.ranges, (7, 7), compose);
            assert_same(&composed.to_vec()?, &expected);
            assert_same(&sums.to_vec()?, &totals(&numbers, &layout.ranges, 0, u32::wrapping_add));
            if is_host(&dev) {
                assert_same(
                    &functions.par().segments(segments).reduce_or((7, 7), compose).collect()?,
                    &expected,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn chunks_of_any_length_take_one_launch() -> Result<()> {
    for dev in devices() {
        for (each, len) in CHUNK_LENGTHS.into_iter().zip([8192, 0, 9001, 16_384].into_iter().cycle()) {
            let bytes = items(len + 1, |i| word(i) as u8);
            let (v, ranges) = (dev.upload(&bytes)?, chunks(len, each));
            let mut sums = DeviceVec::from_elem(&dev, 1, ranges.len())?;
            let launches = dev.counters().launches;
            v.iter().take(len).chunks(each).sum().write_to(&mut sums)?;
            assert!(dev.counters().launches <= launches + 1);
            assert_same(&sums.to_vec()?, &totals(&bytes, &ranges, 0, u8::wrapping_add));
            let greatest = v.iter().skip(1).chunks(each).max().collect()?;
            assert_same(&greatest.to_vec()?, &totals(&bytes[1..], &ranges, 0, u8::max));
        }
    }
    Ok(())
}

#[test]
fn totals_of_lazy_sources_are_a_chain() -> Result<()> {
    for dev in devices() {
        let segments = Segments::from_lengths(&dev.upload(&[0, 2, 0, 9000, 1, 0])?)?;
        let counted = dev.repeat(1u64, 9003).inclusive_scan(op!(|a, b| a + b)).map(op!(|n| (n, 1u16)));
        let (sums, counts) =
            counted.segments(&segments).reduce_or((0, 0), op!(|a, b| (a.0 + b.0, a.1 + b.1))).unzip()?;
        assert_eq!(sums.to_vec()?, [0, 3, 0, 9002 * 9003 / 2 - 3, 9003, 0]);

        let least = dev.range(5..9008).segments(&segments).min_or(-1).zip(&counts).rev();
        assert_eq!(least.filter(op!(|(n, _)| n > 0)).collect()?.to_vec()?, [(9007, 1), (7, 9000), (5, 2)]);

        let nothing = Segments::from_lengths(dev.repeat(0, 3))?;
        assert_eq!(dev.range(5..5).segments(&nothing).min_or(-1).collect()?.to_vec()?, [-1; 3]);
    }
    Ok(())
}

#[test]
fn large_items_are_totalled() -> Result<()> {
    fn check<const N: usize>(dev: &Device) -> Result<()> {
        // The second has too many segments for a block each.
        let rows = items(300, words::<N>);
        for empty in [1, 3000] {
            let offsets = [vec![0; empty], vec![0, 1, 3, 64, 290, 300]].concat();
            let (v, segments) = (dev.upload(&rows)?, Segments::from_offsets(&dev.upload(&offsets)?, 300)?);
            let lasts = v.iter().segments(&segments).reduce_or([0; N], op!(|_, b| b)).collect()?.to_vec()?;
            assert_same(&lasts[empty - 1..], &[[0; N], rows[0], rows[2], rows[63], rows[289], rows[299]]);
        }
        Ok(())
    }
    devices().try_for_each(|dev| check::<3>(&dev).and(check::<16>(&dev)).and(check::<1024>(&dev)))
}

#[test]
fn a_misfit_writes_nothing_and_a_fault_is_reported() -> Result<()> {
    for dev in devices() {
        let (v, mut sums) = (dev.upload(&[4u32, 2, 0, 1])?, dev.upload(&[9; 3])?);
        let short = Segments::from_lengths(&dev.upload(&[1, 0, 2])?)?;
        let outcome = v.iter().segments(&short).sum().collect_into_vec(&mut sums);
        assert_eq!(outcome, Err(Error::LengthMismatch { left: 4, right: 3 }));
        assert_eq!(
            v.iter().chunks(2).sum().write_to(&mut sums),
            Err(Error::LengthMismatch { left: 2, right: 3 })
        );
        assert!(matches!(v.iter().chunks(0).sum().sum(), Err(Error::InvalidArgument(_))));
        assert_eq!(sums.to_vec()?, [9; 3]);

        for len in [4, 9000] {
            let quotients = dev.range(0..len).map(op!(|n| 8 / (n ^ 2))).chunks(2);
            let outcome = quotients.reduce_or(0, op!(|a, b| a + b)).sum();
            assert!(
                matches!(outcome, Err(Error::Fault(fault)) if fault.cause == "attempt to divide by zero")
            );
        }
    }
    Ok(())
}
