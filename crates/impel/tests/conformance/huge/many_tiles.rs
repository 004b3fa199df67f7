//! Enough tiles for three levels of look-back and two of reduction, at either width of warp.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{Affine, affine, compose, items};
use crate::reference::{assert_same, inclusive};

/// Tiles of such large items are short, though the chains use only the first field.
type Bulky = (Affine, [u64; 15]);

/// With 256 items a tile, these are just past 32, 64, 32² and 64² tiles.
const LENGTHS: [usize; 4] = [33 * 256 + 1, 65 * 256 + 1, 1057 * 256 + 1, 4161 * 256 + 1];

fn check(pass: fn(DeviceSlice<'_, Bulky>) -> Result<Vec<Affine>>, serial: fn(Vec<Affine>) -> Vec<Affine>) {
    let input = items(LENGTHS[3], affine);
    let bulky = Vec::from_iter(input.iter().map(|&function| (function, [0; 15])));
    let expected = LENGTHS.map(|len| serial(input[..len].to_vec()));
    for dev in devices() {
        let v = dev.upload(&bulky).unwrap();
        for (len, expected) in LENGTHS.into_iter().zip(&expected) {
            assert_same(&pass(v.slice(..len)).unwrap(), expected);
        }
    }
}

#[test]
fn in_a_scan_and_a_compaction() {
    check(
        |v| {
            let totals = v.iter().map(op!(|item| item.0)).inclusive_scan(op!(|a, b| compose(a, b)));
            totals.filter(op!(|f| f.1 % 8 == 0)).collect()?.to_vec()
        },
        |v| inclusive(v, compose).filter(|f| f.1 % 8 == 0).collect(),
    );
}

#[test]
fn in_a_reduction_whose_blocks_take_several_tiles() {
    check(
        |v| v.iter().map(op!(|item| item.0)).reduce(op!(|a, b| compose(a, b))).map(Vec::from_iter),
        |v| Vec::from_iter(v.into_iter().reduce(compose)),
    );
}

#[test]
fn in_a_reduction_whose_blocks_take_one() {
    check(
        |v| {
            let totals = v.iter().map(op!(|item| item.0)).inclusive_scan(op!(|_, b| b));
            totals.reduce(op!(|a, b| compose(a, b))).map(Vec::from_iter)
        },
        |v| Vec::from_iter(v.into_iter().reduce(compose)),
    );
}
