//! Segments may be empty, and of very different lengths.

use impel::Result;
use impel::prelude::*;

use crate::devices::{devices, is_real_gpu};
use crate::reference::assert_same;

#[test]
fn an_empty_segment_has_a_total_and_breaks_no_scan() -> Result<()> {
    for dev in devices() {
        let (v, offsets) = (dev.upload(&[1, 2, 3, 4, 5])?, dev.upload(&[0, 2, 2, 5])?);
        let segments = Segments::from_offsets(&offsets, 5)?;
        let v = v.iter().segments(&segments);
        assert_eq!(v.sum().collect()?.to_vec()?, [3, 0, 12]);
        assert_eq!(v.inclusive_scan(op!(|a, b| a + b)).collect()?.to_vec()?, [1, 3, 3, 7, 12]);
    }
    Ok(())
}

#[test]
fn one_giant_lies_among_dwarfs_and_a_long_stretch_of_empty_segments() -> Result<()> {
    for dev in devices() {
        let (giant, count) = if is_real_gpu(&dev) { (1 << 24, 100_000) } else { (1 << 15, 5000) };
        let length =
            |i: u32| if i == 999 { giant } else { i % 4 * u32::from(!(1000..count / 2).contains(&i)) };
        let lengths = Vec::from_iter((0..count).map(length));
        let segments = Segments::from_lengths(&dev.upload(&lengths)?)?;
        let ones = dev.repeat(1u32, segments.items()).segments(&segments);
        assert_same(&ones.sum().collect()?.to_vec()?, &lengths);
    }
    Ok(())
}
