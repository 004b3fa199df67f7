//! A keyed reduction, a pick and a partition, over elements of odd sizes.

use std::fmt::Debug;

use impel::Result;
use impel::prelude::*;

use super::{keys, runs_of};
use crate::devices::devices;
use crate::elements::words;
use crate::inputs::{items, word};
use crate::reference::assert_same;

/// The operators only choose between their operands, so they serve any type and show any byte that is lost.
fn check<T: Element + PartialEq + Debug>(len: usize, item: fn(usize) -> T) -> Result<()> {
    let (keys, input) = (keys(len), items(len, item));
    let rows = || keys.iter().copied().zip(input.iter().copied());
    let lasts = Vec::from_iter(runs_of(rows(), |a, b| a.0 == b.0).map(|run| run[run.len() - 1]));
    let (even, odd): (Vec<_>, Vec<_>) = rows().partition(|(key, _)| key % 2 == 0);
    let least = rows().min_by_key(|row| row.0);
    for dev in devices() {
        let (mut keys, mut v) = (dev.upload(&keys)?, dev.upload(&input)?);
        assert_same(&keys.iter().runs().reduce(&v, op!(|_, b| b)).collect()?.to_vec()?, &lasts);
        assert_eq!(keys.iter().zip(&v).minmax_by_key(op!(|(key, _)| key))?.map(|both| both.0), least);
        assert_eq!((&mut keys, &mut v).partition_in_place(op!(|(key, _)| key % 2 == 0))?, even.len());
        assert_same(
            &Vec::from_iter(keys.to_vec()?.into_iter().zip(v.to_vec()?)),
            &[&even[..], &odd].concat(),
        );
    }
    Ok(())
}

#[test]
fn three_bytes() -> Result<()> {
    check(9001, |seed| words::<3>(seed).map(|n| n as u8))
}

#[test]
fn alignment_beyond_that_of_any_field() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(align(64))]
    struct Line(u32, u8);

    check(1500, |seed| [Line(word(seed), seed as u8)])
}

#[test]
fn four_kilobytes() -> Result<()> {
    check(200, words::<1024>)
}
