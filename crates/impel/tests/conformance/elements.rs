//! Every kind of pass, over elements of many sizes and layouts.

use std::array;
use std::fmt::Debug;

use impel::prelude::*;

use crate::inputs::{items, scramble, word};
use crate::reference::{assert_agrees, exclusive};

/// The operators only choose between their operands, so they serve any type and show any byte that is lost.
pub fn check_every_pass<T: Element + PartialEq + Debug>(lengths: &[usize], item: fn(usize) -> T) {
    let (inputs, initial) = (Vec::from_iter(lengths.iter().map(|&len| items(len, item))), item(0));
    assert_agrees!(inputs, |v| v.rev().collect(), v.rev());
    assert_agrees!(inputs, |v| v.reduce(op!(|_, b| b)), v.last());
    assert_agrees!(inputs, |v| v.exclusive_scan(initial, op!(|_, b| b)).collect(), {
        exclusive(v, initial, |_, b| b)
    });
    assert_agrees!(
        inputs,
        |v| v.enumerate().filter(op!(|(i, _)| i % 3 != 1)).map(op!(|(_, item)| item)).collect(),
        v.enumerate().filter(|(i, _)| i % 3 != 1).map(|(_, item)| item),
    );
}

pub fn words<const N: usize>(seed: usize) -> [u32; N] {
    array::from_fn(|index| word(seed * N + index))
}

/// Multiples of 16, so that a reversed column is aligned at each of them.
const LENGTHS: [usize; 3] = [0, 48, 17_008];

#[test]
fn no_bytes() {
    check_every_pass(&LENGTHS, |_| ());
}

#[test]
fn one_byte() {
    check_every_pass(&LENGTHS, |seed| word(seed) as u8);
}

#[test]
fn two_bytes() {
    check_every_pass(&LENGTHS, |seed| word(seed) as i16);
}

#[test]
fn three_bytes() {
    check_every_pass(&LENGTHS, |seed| words::<3>(seed).map(|n| n as u8));
}

#[test]
fn twelve_bytes() {
    check_every_pass(&LENGTHS, words::<3>);
}

#[test]
fn sixteen_bytes() {
    check_every_pass(&LENGTHS, |seed| u128::from(scramble(seed)).pow(2) << 9);
}

#[test]
fn forty_eight_bytes() {
    check_every_pass(&[48, 3008], words::<12>);
}

#[test]
fn padding_between_and_after_fields() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(C)]
    struct Padded(bool, f64, u16);

    // The longest has over 32 tiles under any tuning, so that a look-back joins several spans.
    check_every_pass(&[0, 48, 17_008, 200_000], |seed| {
        Padded(seed % 3 == 0, word(seed).into(), word(seed) as u16)
    });
}

/// A compaction that ends in a scan passes each total along with a count, so their layout together matters.
fn check_filtered_scan<T: Element + PartialEq + Debug>(item: fn(usize) -> T) {
    assert_agrees!(
        [items(LENGTHS[2], item)],
        |v| v
            .enumerate()
            .filter(op!(|(i, _)| i % 3 != 1))
            .map(op!(|(_, item)| item))
            .exclusive_scan(item(0), op!(|_, b| b))
            .collect(),
        exclusive(v.enumerate().filter(|(i, _)| i % 3 != 1).map(|(_, item)| item), item(0), |_, b| b),
    );
}

#[test]
fn a_filtered_scan_of_any_size_and_alignment() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(align(64))]
    struct Line(u32, u8);

    check_filtered_scan(|_| ());
    check_filtered_scan(|seed| word(seed) as u8);
    check_filtered_scan(|seed| u128::from(scramble(seed)) << 50);
    check_filtered_scan(|seed| Line(word(seed), seed as u8));
    check_filtered_scan(words::<17>);
}

#[test]
fn alignment_beyond_that_of_any_field() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    #[repr(align(512))]
    struct Aligned(u32, u8);

    check_every_pass(&[1, 600], |seed| Aligned(word(seed), seed as u8));
}
