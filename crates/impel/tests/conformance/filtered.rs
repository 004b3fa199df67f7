//! What follows a filter sees the items that pass, in their order, however few they are and wherever they lie.

use std::cmp::Reverse;

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{items, word};

/// Keys below 100, which tie. In long stretches none is below 50, and in others all are.
fn keys(len: usize) -> Vec<u32> {
    items(len, |i| match i / 1500 % 4 {
        1 => 50 + word(i) % 50,
        2 => word(i) % 50,
        _ => word(i) % 100,
    })
}

#[test]
fn totals_scans_neighbours_and_selections_agree_with_serial_code() -> Result<()> {
    for (dev, len) in devices().flat_map(|dev| [5, 1025, 9001].map(|len| (dev.clone(), len))) {
        let rows = Vec::from_iter(keys(len).into_iter().zip(0u32..));
        let v = dev.upload(&rows)?;
        for limit in [0, 2, 50] {
            let chain = || v.iter().filter(op!(|(key, _)| key < limit));
            let mut kept = Vec::from_iter(rows.iter().copied().filter(|row| row.0 < limit));

            let join = |a: (u32, u32), b: (u32, u32)| (a.0 + b.0, b.1);
            assert_eq!(chain().reduce(op!(|a, b| (a.0 + b.0, b.1)))?, kept.iter().copied().reduce(join));
            assert_eq!(
                chain().min_by_key(op!(|(key, _)| key))?,
                kept.iter().copied().min_by_key(|row| row.0)
            );

            let mut sum = 0;
            let sums =
                Vec::from_iter(kept.iter().map(|row| (sum += row.0, sum).1).filter(|sum| sum % 3 == 0));
            let found = chain().map(op!(|(key, _)| key)).inclusive_scan(op!(|a, b| a + b));
            assert_eq!(found.filter(op!(|sum| sum % 3 == 0)).collect()?.to_vec()?, sums);

            let mut firsts = kept.clone();
            firsts.dedup_by_key(|row| row.0);
            assert_eq!(chain().dedup_by_key(op!(|(key, _)| key)).collect()?.to_vec()?, firsts);

            kept.sort_by_key(|row| Reverse(row.0));
            kept.truncate(7);
            assert_eq!(chain().top_k_by_key(7, op!(|(key, _)| key))?.to_vec()?, kept);
        }
    }
    Ok(())
}

#[test]
fn a_float_sum_after_neighbours_still_follows_the_positions() -> Result<()> {
    let floats = Vec::from_iter(keys(9001).into_iter().map(|key| 1.0 / (key as f32 + 0.3)));
    let (mut last, mut spaced) = (None, floats.clone());
    for x in &mut spaced {
        let is_kept = *x > 0.02 && last.replace(*x) != Some(*x);
        *x = if is_kept { *x } else { 0.0 };
    }
    for dev in devices() {
        let found = dev.upload(&floats)?.iter().filter(op!(|x| x > 0.02)).dedup().sum()?;
        assert_eq!(found.to_bits(), dev.upload(&spaced)?.iter().sum()?.to_bits());
    }
    Ok(())
}
