//! Stores and reductions at the indices that a chain names.

use std::fmt::Debug;
use std::iter::zip;

use impel::Result;
use impel::prelude::*;

use crate::devices::{devices, is_simulated};
use crate::inputs::{LENGTHS, SEVERAL_TILES, affine, compose, float, items, word};
use crate::reference::assert_same;

/// `len` indices below `bound`.
fn indices(len: usize, bound: usize) -> Vec<u32> {
    items(len, word).into_iter().map(|n| n % bound as u32).collect()
}

#[test]
fn scatter_writes_only_the_items_that_are_named() -> Result<()> {
    for len in LENGTHS {
        let values = items(len, word);
        let mut expected = vec![7; 2 * len];
        (0..len).filter(|&i| values[i] % 4 != 0).for_each(|i| expected[2 * (len - 1 - i)] = values[i]);

        let mut found = vec![7; 2 * len];
        let pairs = values.par().rev().enumerate().map(|(i, n)| (2 * i, n));
        pairs.filter(|(_, n)| n % 4 != 0).scatter(&mut found)?;
        assert_same(&found, &expected);
        for dev in devices() {
            let (values, mut found) = (dev.upload(&values)?, dev.upload(&vec![7; 2 * len])?);
            let pairs = values.iter().rev().enumerate().map(op!(|(i, n)| (2 * i, n)));
            pairs.filter(op!(|(_, n)| n % 4 != 0)).scatter(&mut found)?;
            assert_same(&found.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn a_scan_can_give_the_indices() -> Result<()> {
    let lengths = items(SEVERAL_TILES, |seed| word(seed) % 3 + 1);
    let expected =
        Vec::from_iter(lengths.iter().flat_map(|&len| (0..len).map(move |k| (k == 0, k == 0 && len > 1))));
    for dev in devices() {
        let (lengths, mut heads) =
            (dev.upload(&lengths)?, dev.upload(&vec![(false, false); expected.len()])?);
        let starts = lengths.iter().exclusive_scan(0, op!(|a, b| a + b));
        // SAFETY: no length is 0, so the starts rise.
        unsafe { starts.zip(lengths.iter().map(op!(|len| (true, len > 1)))).scatter_unique(&mut heads) }?;
        assert_same(&heads.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn where_an_index_repeats_one_whole_value_wins() -> Result<()> {
    fn check<T: Element + PartialEq + Debug>(item: fn(usize) -> T, skipped: usize) -> Result<()> {
        let (indices, values) = (indices(5000, 1100), items(5000, item));
        let mut offered = vec![Vec::new(); 1100];
        zip(&indices, &values).for_each(|(&index, &value)| offered[index as usize].push(value));
        for dev in devices() {
            let mut target = DeviceVec::from_elem(&dev, item(0), skipped + 1100)?;
            dev.upload(&indices)?.iter().zip(&dev.upload(&values)?).scatter(target.slice_mut(skipped..))?;
            for (found, offered) in zip(target.slice(skipped..).to_vec()?, &offered) {
                assert!(offered.contains(&found) || offered.is_empty() && found == item(0), "{found:?}");
            }
        }
        Ok(())
    }
    check(|seed| (seed as u8, word(seed), seed as u16), 1)?;
    check(|seed| [seed as u8, word(seed) as u8, 3], 1)?;
    check(|seed| u128::from(word(seed)) << 64 | seed as u128, 0)?;
    check(|seed| (word(seed) as f32, seed as u8, !seed), 1)?;
    check(|seed| [word(seed); 40], 0)
}

/// Reduces by `$combine` on every device, and serially.
macro_rules! assert_reduces {
    ($item:expr, $len:expr, $bound:expr, |$a:ident, $b:ident| $combine:expr) => {{
        let (indices, values, before) = (indices($len, $bound), items($len, $item), items($bound, $item));
        let mut expected = before.clone();
        for (&index, &$b) in zip(&indices, &values).filter(|(index, _)| *index % 5 != 1) {
            let $a = expected[index as usize];
            expected[index as usize] = $combine;
        }
        let mut found = before.clone();
        indices
            .par()
            .zip(&values)
            .filter(|(i, _)| i % 5 != 1)
            .scatter_reduce(&mut found, |$a, $b| $combine)?;
        assert_same(&found, &expected);
        for dev in devices() {
            let (indices, values, mut found) =
                (dev.upload(&indices)?, dev.upload(&values)?, dev.upload(&before)?);
            let pairs = indices.iter().zip(&values).filter(op!(|(i, _)| i % 5 != 1));
            pairs.scatter_reduce(&mut found, op!(|$a, $b| $combine))?;
            assert_same(&found.to_vec()?, &expected);
        }
    }};
}

#[test]
fn scatter_reduce_of_integers_takes_each_value_once() -> Result<()> {
    assert_reduces!(word, 9000, 300, |a, b| a.wrapping_add(b));
    assert_reduces!(|seed| word(seed) as i32, 9000, 5000, |a, b| b.min(a));
    assert_reduces!(|seed| u64::from(word(seed)) << 20, 700, 1, |a, b| a ^ b);
    Ok(())
}

#[test]
fn scatter_reduce_keeps_the_order_of_its_operands() -> Result<()> {
    for (len, bound) in [(0, 3), (1, 1), (9000, 3), (9000, 5000)] {
        assert_reduces!(affine, len, bound, |a, b| compose(a, b));
    }
    Ok(())
}

#[test]
fn scatter_reduce_of_floats_repeats() -> Result<()> {
    for dev in devices().filter(|dev| !is_simulated(dev)) {
        let (indices, values) = (dev.upload(&indices(9000, 7))?, dev.upload(&items(9000, float))?);
        let sums = || {
            let mut sums = dev.upload(&[0.0f32; 7])?;
            indices.iter().zip(&values).scatter_reduce(&mut sums, op!(|a, b| a + b))?;
            sums.to_vec()
        };
        assert_eq!(sums()?, sums()?);
    }
    Ok(())
}
