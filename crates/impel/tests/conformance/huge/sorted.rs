//! Searches and merges of more items than a cache holds, or than 32 bits can count.

use impel::Result;
use impel::prelude::*;

use super::sizes;

#[test]
fn scattered_needles_in_a_table_beyond_the_largest_trees() -> Result<()> {
    for (dev, (len, count)) in sizes((300_000_007u32, 20_000_003u32), (70_001, 5003)) {
        let table = dev.range(0..len).map(op!(|i| i / 3 * 2)).collect()?;
        let needles = dev.range(0..count).map(op!(|i| i.wrapping_mul(0x9e37_79b1) % len)).collect()?;
        let found = table.iter().assume_sorted().lower_bounds(&needles).collect::<u32>()?;
        let is_right = op!(|(needle, found): (u32, u32)| found == (needle.div_ceil(2) * 3).min(len));
        assert_eq!(needles.iter().zip(&found).filter(is_right).count()?, count as usize);
    }
    Ok(())
}

#[test]
fn more_bytes_than_a_word_can_count_are_merged_and_intersected() -> Result<()> {
    for (dev, bits) in sizes(32, 12) {
        let each = (1usize << (bits - 8)) + 1;
        let bytes = dev.range(0..256 * each).map(op!(|i| (i / each) as u8)).collect()?;
        let merged = bytes.iter().assume_sorted().merge(&bytes).collect()?;
        let is_right = op!(|(i, byte): (usize, u8)| byte as usize == i / (2 * each));
        assert_eq!(merged.iter().enumerate().filter(is_right).count()?, 2 * bytes.len());
        assert_eq!(merged.iter().assume_sorted().intersection(&bytes).count()?, bytes.len());
    }
    Ok(())
}
