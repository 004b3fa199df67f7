//! Lengths and positions that 32 bits cannot hold.

use std::sync::Arc;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::allocators::Watched;

#[test]
fn a_sparse_filter_needs_no_room_for_what_it_drops() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let (allocator, quarter) = (Arc::new(Watched::default()), 1u64 << (bits - 2));
        let (numbers, low_bits) =
            (dev.with_allocator(allocator.clone()).range(0..4 * quarter + 5), quarter - 1);
        let kept = numbers.filter(op!(|n| n & low_bits == 0)).collect()?;
        assert_eq!(kept.to_vec()?, [0, 1, 2, 3, 4].map(|n| n * quarter));
        assert!(allocator.most_bytes_in_use() < 1 << 28);
    }
    Ok(())
}

#[test]
fn a_scan_counts_every_item() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let len = (1 << bits) + 1;
        let totals = dev.repeat(1usize, len).inclusive_scan(op!(|a, b| a + b));
        assert_eq!(totals.enumerate().filter(op!(|(i, total)| total == i + 1)).count()?, len);
    }
    Ok(())
}

#[test]
fn the_greatest_item_is_found_at_the_far_end_of_memory() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let mut v = DeviceVec::from_elem(&dev, 1u8, (1 << bits) + 7)?;
        for last in [(1 << (bits - 1)) - 2, v.len() - 1] {
            v.write(last, 2)?;
            let found = v.iter().take(last + 1).enumerate().map(op!(|(i, n)| (n, i))).max()?;
            assert_eq!(found, Some((2, last)));
            v.write(last, 1)?;
        }
    }
    Ok(())
}

#[test]
fn writes_by_index_and_by_compaction_reach_the_far_end() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let len = (1 << bits) + 9;
        let mut v = DeviceVec::from_elem(&dev, 0u8, len)?;
        let out = v.as_shared();
        dev.parallel_for(0..len, op!(|i| out.store(i, (i % 251) as u8)))?;
        let kept = v.iter().enumerate().filter(op!(|(i, _)| i != 0)).map(op!(|(_, n)| n)).collect()?;
        let in_place = kept.iter().enumerate().filter(op!(|(i, n)| n as usize == (i + 1) % 251));
        assert_eq!(in_place.count()?, len - 1);
    }
    Ok(())
}
