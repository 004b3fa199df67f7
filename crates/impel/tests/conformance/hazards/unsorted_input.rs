//! Input that is not sorted, or an inconsistent comparator, keeps positions in bounds and invents no item.

use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::sorted::Order;
use impel::{Result, Sorted};

use crate::devices::{devices, is_real_gpu};
use crate::sorted::{grouped_sizes, scattered};

/// No leftover or unwritten memory is likely to pass for one of these.
const MARK: u32 = 0x5a00_0000;

fn marked(dev: &Device, len: usize, seed: usize) -> Result<DeviceVec<u32>> {
    dev.upload(&Vec::from_iter(scattered(len, 50_000, seed).into_iter().map(|key| MARK + key)))
}

fn assert_harmless<O: Order<u32, Key = u32> + Copy>(
    first: Sorted<impel::iter::Iter<'_, u32>, O>,
    first_len: usize,
    second: &DeviceVec<u32>,
) -> Result<()> {
    let is_marked = |items: &[u32]| items.iter().all(|item| (MARK..MARK + 50_000).contains(item));
    let (merge, union) = (first.merge(second).collect()?.to_vec()?, first.union(second).collect()?.to_vec()?);
    assert!(merge.len() == first_len + second.len() && is_marked(&merge) && is_marked(&union));
    let starts = first.lower_bounds(second).collect::<u32>()?.to_vec()?;
    assert!(starts.iter().all(|&start| start as usize <= first_len));
    Ok(())
}

#[test]
fn shuffled_input_is_harmless() -> Result<()> {
    for dev in devices() {
        for (len, other_len) in [(3001, 17), (17, 3001), grouped_sizes(&dev)] {
            assert_harmless(marked(&dev, len, 1)?.iter().assume_sorted(), len, &marked(&dev, other_len, 2)?)?;
        }
    }
    Ok(())
}

#[test]
fn a_comparator_that_changes_its_mind_is_harmless() -> Result<()> {
    for dev in devices() {
        let (len, mut counter) = (if is_real_gpu(&dev) { 300_001 } else { 3001 }, dev.upload(&[0u32])?);
        let (first, second, calls) = (marked(&dev, len, 1)?, marked(&dev, len / 2, 2)?, counter.as_atomic());
        let fickle = op!(|_a, _b| (calls[0].fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b1) >> 30).cmp(&1));
        let first = first.iter().assume_sorted_by(&fickle);
        assert_harmless(first, len, &second)?;
    }
    Ok(())
}
