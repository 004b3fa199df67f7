//! Sorts of more items than 31 or 32 bits can count. The results are checked where they lie.

use impel::Result;
use impel::prelude::*;

use super::sizes;

#[test]
fn every_byte_value_keeps_its_count() -> Result<()> {
    for (dev, bits) in sizes(31, 14) {
        let each = (1usize << (bits - 8)) + 1;
        let mut v = dev.range(0..256 * each).map(op!(|i| i as u8)).collect()?;
        v.sort()?;
        assert_eq!(v.iter().enumerate().filter(op!(|(i, n)| n as usize == i / each)).count()?, v.len());
    }
    Ok(())
}

#[test]
fn more_words_than_a_word_can_count() -> Result<()> {
    const REPEATED: usize = 1001;
    for (dev, bits) in sizes(32, 14) {
        // Multiplying by an odd number permutes the values, and after them the least come again.
        let (values, mask) = (1usize << bits, (1usize << bits) - 1);
        let shuffled = op!(|i: usize| if i < values {
            (i.wrapping_mul(0x9e37_79b1) & mask) as u32
        } else {
            (i - values) as u32
        });
        let mut v = dev.range(0..values + REPEATED).map(shuffled).collect()?;
        v.sort()?;
        let is_right = op!(|(i, n)| n as usize == if i < 2 * REPEATED { i / 2 } else { i - REPEATED });
        assert_eq!(v.iter().enumerate().filter(is_right).count()?, v.len());
    }
    Ok(())
}
