//! Counts, positions and ranks that 32 bits cannot hold.

use impel::prelude::*;
use impel::{Result, bins};

use super::sizes;

#[test]
fn a_bin_counts_every_item() -> Result<()> {
    for (dev, len) in sizes((1 << 33) + 5, 10_005) {
        assert_eq!(dev.repeat(1u8, len).histogram::<usize>(bins::by_index(2))?.to_vec()?, [0, len]);
    }
    Ok(())
}

#[test]
fn selections_reach_the_far_end() -> Result<()> {
    for (dev, len) in sizes((1usize << 32) + 5, 10_005) {
        let steps = dev.range(0..len).map(op!(|i| (i / 4) as u32));
        let (items, positions) = steps.clone().top_k_with_positions::<usize>(3)?;
        assert_eq!(items.to_vec()?, [1, 5, 5].map(|back| ((len - back) / 4) as u32));
        assert_eq!(positions.to_vec()?, [len - 1, len - 5, len - 4]);
        assert_eq!(steps.select_nth(len - 2)? as usize, (len - 2) / 4);
    }
    Ok(())
}

#[test]
fn large_selections_agree_with_a_sort() -> Result<()> {
    for (dev, (len, ks)) in sizes((30_000_001, &[1, 128, 1000, 2048, 2049, 300_000][..]), (9001, &[100][..]))
    {
        for (factor, mask) in
            [(0x9e37_79b9, u32::MAX), (1, u32::MAX), (1, 255), (0x9e37_79b9, 3 << 30), (0, 0)]
        {
            let keys = dev.range(0..len).map(op!(|i: u32| i.wrapping_mul(factor) & mask)).collect()?;
            let order = keys.argsort::<u32>()?;
            for &k in ks {
                assert!(
                    keys.iter().bottom_k_with_positions::<u32>(k)?.1.try_eq(order.slice(..k))?,
                    "k is {k}"
                );
            }
            let ranks = dev.range(0..100).map(op!(|i: u32| (i * (len / 100)) as usize)).collect()?;
            let expected = keys.iter().gather(order.iter().gather(&ranks)).collect()?.to_vec()?;
            let ranks = ranks.to_vec()?;
            for picked in [0..1, 50..51, 0..100] {
                assert_eq!(keys.iter().select_nths(&ranks[picked.clone()])?, expected[picked]);
            }
        }
    }
    Ok(())
}
