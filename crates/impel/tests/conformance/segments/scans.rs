//! Scans within segments and chunks.

use std::ops::Range;

use impel::Result;
use impel::prelude::*;

use super::{CHUNK_LENGTHS, chunks, items_for, layouts};
use crate::devices::{devices, is_host};
use crate::inputs::{Affine, affine, compose, items, word};
use crate::reference::{assert_same, exclusive, inclusive};

const INITIAL: Affine = (3, 5);

fn forwards<T: Copy>(items: &[T], ranges: &[Range<usize>], op: fn(T, T) -> T) -> Vec<T> {
    ranges.iter().flat_map(|range| inclusive(items[range.clone()].iter().copied(), op)).collect()
}

/// The exclusive scan from the last item to the first, in that order.
fn backwards(items: &[Affine], ranges: &[Range<usize>]) -> Vec<Affine> {
    let scan = |range: &Range<usize>| exclusive(items[range.clone()].iter().rev().copied(), INITIAL, compose);
    ranges.iter().rev().flat_map(scan).collect()
}

#[test]
fn segments_of_every_kind_are_scanned_either_way() -> Result<()> {
    for dev in devices() {
        let functions = items(items_for(&dev), affine);
        for layout in layouts(&dev) {
            let (segments, mut v) = (&layout.segments, dev.upload(&functions)?);
            let waits = dev.counters().waits;
            let totals = v.iter().segments(segments).inclusive_scan(op!(|a, b| compose(a, b))).collect()?;
            v.segments_mut(segments).rev().exclusive_scan(INITIAL, op!(|a, b| compose(a, b)))?;
            assert_eq!(dev.counters().waits, waits);
            let expected = backwards(&functions, &layout.ranges);
            assert_same(&totals.to_vec()?, &forwards(&functions, &layout.ranges, compose));
            assert_same(&Vec::from_iter(v.to_vec()?.into_iter().rev()), &expected);
            if is_host(&dev) {
                let totals = functions.par().segments(segments).rev().exclusive_scan(INITIAL, compose);
                assert_same(&totals.collect()?, &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn chunks_of_any_length_are_scanned_either_way() -> Result<()> {
    for dev in devices() {
        for (each, len) in CHUNK_LENGTHS.into_iter().zip([9001, 8192, 0, 3].into_iter().cycle()) {
            let (numbers, functions, ranges) = (items(len, word), items(len, affine), chunks(len, each));
            let (mut n, f) = (dev.upload(&numbers)?, dev.upload(&functions)?);
            n.chunks_mut(each).inclusive_scan(op!(|a, b| a.wrapping_add(b)))?;
            assert_same(&n.to_vec()?, &forwards(&numbers, &ranges, u32::wrapping_add));
            let totals = f.iter().chunks(each).rev().exclusive_scan(INITIAL, op!(|a, b| compose(a, b)));
            assert_same(&totals.collect()?.to_vec()?, &backwards(&functions, &ranges));
        }
    }
    Ok(())
}

#[test]
fn columns_are_scanned_together_in_place() -> Result<()> {
    for dev in devices() {
        let (mut sums, mut least) = (dev.upload(&[1u64, 2, 3, 4, 5])?, dev.upload(&[9u8, 3, 1, 7, 2, 8])?);
        let mut columns = (&mut sums, least.slice_mut(1..));
        columns.chunks_mut(3).rev().inclusive_scan(op!(|a, b| (a.0 + b.0, a.1.min(b.1))))?;
        assert_eq!((sums.to_vec()?, least.to_vec()?), (vec![6, 5, 3, 9, 5], vec![9, 1, 1, 7, 2, 8]));
    }
    Ok(())
}
