//! The greatest items of each chunk and segment.

use std::ops::Range;

use impel::prelude::*;
use impel::{Error, Result};

use super::greatest;
use crate::devices::{devices, gpus, is_real_gpu};
use crate::inputs::{items, word};
use crate::segments::layouts;

fn expected(keys: &[u32], ranges: impl IntoIterator<Item = Range<usize>>, k: usize) -> (Vec<u32>, Vec<u32>) {
    ranges.into_iter().flat_map(|range| greatest(&keys[range.clone()], range.start, k)).unzip()
}

#[test]
fn chunks_of_any_length_agree_with_a_sort() -> Result<()> {
    for dev in devices() {
        for (each, k) in [(1, 1), (7, 3), (64, 50), (64, 1), (1000, 8), (9000, 100)] {
            let len = if is_real_gpu(&dev) { 100_003 } else { 2 * each + 1001 };
            let keys = items(len, |i| word(i) % 500);
            let expected =
                expected(&keys, (0..len).step_by(each).map(|start| start..len.min(start + each)), k);
            let (top, positions) = dev.upload(&keys)?.iter().chunks(each).top_k_with_positions::<u32>(k)?;
            assert!((top.to_vec()?, positions.to_vec()?) == expected, "the top {k} of chunks of {each}");
            assert!(keys.par().chunks(each).top_k_with_positions::<u32>(k)? == expected);
        }
    }
    Ok(())
}

#[test]
fn segments_of_any_length_agree_with_a_sort() -> Result<()> {
    for dev in devices() {
        for layout in layouts(&dev) {
            let keys = items(layout.segments.items(), |i| word(i) % 500);
            let v = dev.upload(&keys)?;
            let (top, positions) = v.iter().segments(&layout.segments).top_k_with_positions::<u32>(5)?;
            assert!((top.to_vec()?, positions.to_vec()?) == expected(&keys, layout.ranges.clone(), 5));
            assert_eq!(layout.segments.truncated(5)?.items(), top.len());
        }
    }
    Ok(())
}

#[test]
fn no_k_waits() -> Result<()> {
    // Few segments are counted on the host, and many on the device.
    for (dev, tiny) in gpus().flat_map(|dev| [(dev.clone(), 0), (dev, 2100)]) {
        let lengths = [&[2, 0, 5000, 5, 4096, 5, 5000][..], &vec![2; tiny]].concat();
        let v = dev.upload(&items(lengths.iter().sum(), word))?;
        let segments = Segments::from_lengths(&dev.upload(&lengths)?)?;
        let before = dev.counters().waits;
        for k in [0, 2, 3, 4500, 9000] {
            let found = v.iter().segments(&segments).top_k(k)?;
            assert_eq!(found.len(), lengths.iter().map(|&len| k.min(len)).sum::<usize>(), "for the top {k}");
        }
        assert_eq!(dev.counters().waits, before);
    }
    Ok(())
}

#[test]
fn cuts_that_do_not_fit_are_errors() -> Result<()> {
    for dev in devices() {
        let (v, segments) = (dev.upload(&[1u32, 2, 3])?, Segments::from_lengths(&dev.upload(&[2])?)?);
        assert_eq!(
            v.iter().segments(&segments).top_k(1).err(),
            Some(Error::LengthMismatch { left: 3, right: 2 })
        );
        assert!(v.iter().chunks(0).top_k(1).is_err());
    }
    Ok(())
}
