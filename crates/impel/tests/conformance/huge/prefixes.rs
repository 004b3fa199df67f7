//! Lengths on the device that are far below their capacity, or past 32 bits.

use impel::Result;
use impel::prelude::*;

use super::sizes;

#[device]
fn scrambled(i: u64) -> u64 {
    let bits = i.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

#[test]
fn a_prefix_of_any_share_sorts_as_a_slice_does() -> Result<()> {
    for (dev, room) in sizes(60_000_000, 500) {
        // Even keys, crowded ones, and few.
        for (spread, shift) in [(0, 0), (63, 0), (0, 52)] {
            let keys =
                dev.range(0..room as u64).map(op!(|i| scrambled(i) >> (i & spread) >> shift)).collect()?;
            for n in (0..).map(|step| room >> step).take_while(|&n| n > 100) {
                let (len, mut expected) = (DeviceValue::new(&dev, n)?, keys.try_clone()?);
                let (mut by_radix, mut by_merging) = (keys.try_clone()?, keys.try_clone()?);
                expected.slice_mut(..n).sort()?;
                by_radix.prefix_mut(&len).sort()?;
                by_merging.prefix_mut(&len).sort_by(op!(|a, b| a.cmp(&b)))?;
                assert!(by_radix.try_eq(&expected)? && by_merging.try_eq(&expected)?, "the first {n} differ");
            }
        }
    }
    Ok(())
}

#[test]
fn blocks_that_take_several_tiles_miss_none() -> Result<()> {
    for (dev, room) in sizes(90_000_000usize, 900_000) {
        let (len, mut v) = (DeviceValue::new(&dev, room - 77)?, DeviceVec::from_elem(&dev, 0u32, room)?);
        v.iter_mut().prefix(&len).for_each(op!(|n| *n += 1))?;
        assert_eq!((v.iter().sum()? as usize, v.slice(room - 77..).iter().sum()?), (room - 77, 0));
    }
    Ok(())
}

#[test]
fn a_length_has_64_bits() -> Result<()> {
    for (dev, n) in sizes((1usize << 32) + 5, 9005) {
        let len = dev.range(0..n).count_deferred()?;
        assert_eq!(dev.range(0..2 * n).prefix(&len).max_deferred()?.read()?, Some(n - 1));
    }
    Ok(())
}
