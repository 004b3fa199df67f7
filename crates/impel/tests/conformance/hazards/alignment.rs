//! Slices that start anywhere, with the input and the output shifted apart.

use std::fmt::Debug;

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::{assert_same, exclusive};

/// A scan stands for every pass: it reads and writes whole runs, and any item out of place shows.
fn check<T: Element + PartialEq + Debug>(item: fn(usize) -> T) -> Result<()> {
    const LEN: usize = 8300;
    let (input, blank) = (items(LEN + 16, item), item(0));
    for dev in devices() {
        let v = dev.upload(&input)?;
        // Each start comes up on both sides, and an aligned side always meets an unaligned one.
        for (from, to) in (0..=16).map(|from| (from, (from + 7) % 17)) {
            let mut expected = vec![blank; LEN + 17];
            let mut out = dev.upload(&expected)?;
            let delayed = v.slice(from..from + LEN).iter().exclusive_scan(blank, op!(|_, b| b));
            delayed.write_to(out.slice_mut(to..to + LEN))?;
            expected.splice(to..to + LEN, exclusive(input[from..from + LEN].to_vec(), blank, |_, b| b));
            assert_same(&out.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn of_one_byte() -> Result<()> {
    check(|seed| word(seed) as u8)
}

#[test]
fn of_two_bytes() -> Result<()> {
    check(|seed| word(seed) as u16)
}

#[test]
fn of_three_bytes() -> Result<()> {
    check(|seed| [0, 8, 16].map(|shift| (word(seed) >> shift) as u8))
}

#[test]
fn of_four_bytes() -> Result<()> {
    check(word)
}

#[test]
fn sums_and_filters_start_anywhere() -> Result<()> {
    let input = items(17_000, |seed| word(seed) as u8);
    for dev in devices() {
        let v = dev.upload(&input)?;
        for start in 1..16 {
            let (found, expected) = (v.slice(start..).iter(), input[start..].iter().copied());
            assert_eq!(found.sum()?, expected.clone().fold(0, u8::wrapping_add));
            let kept = found.filter(op!(|n| n > 99)).collect()?;
            assert_same(&kept.to_vec()?, &Vec::from_iter(expected.filter(|&n| n > 99)));
        }
    }
    Ok(())
}
