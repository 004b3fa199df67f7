//! Floats give the same bits on each run, and their sums on each device.

use impel::Result;
use impel::prelude::*;
use rayon::ThreadPoolBuilder;

use crate::devices::devices;
use crate::inputs::{SEVERAL_TILES, float, items, of_each_length};
use crate::reference::{assert_agrees, assert_same, pairwise_sum};

#[test]
fn a_sum_is_the_pairwise_one_on_every_device() {
    assert_agrees!(
        of_each_length(float),
        |v| v.sum().map(|sum| Some(sum.to_bits())),
        [pairwise_sum(v.map(Some)).unwrap_or(-0.0).to_bits()],
    );
}

#[test]
fn the_tree_follows_the_source_s_positions_whatever_the_stages() {
    assert_agrees!(
        of_each_length(float),
        |v| v.skip(1).map(op!(|x| x as f64 / 3.0)).filter(op!(|x| x < 0.5)).sum().map(|s| Some(s.to_bits())),
        [pairwise_sum(v.skip(1).map(|x| Some(x as f64 / 3.0).filter(|&x| x < 0.5)))
            .unwrap_or(-0.0)
            .to_bits()],
    );
}

#[test]
fn a_scan_gives_the_same_bits_on_each_run() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&items(SEVERAL_TILES, float))?;
        let scan = || v.iter().inclusive_scan(op!(|a, b| a + b)).collect()?.to_vec();
        let first = scan()?;
        for _ in 0..5 {
            assert_same(&scan()?, &first);
        }
    }
    Ok(())
}

#[test]
fn the_number_of_threads_changes_no_bit() -> Result<()> {
    let input = items(200_003, float);
    let alone = Device::seq().upload(&input)?;
    let total = alone.iter().filter(op!(|x| x < 1.0)).reduce(op!(|a, b| a + b))?;
    let scanned = alone.iter().inclusive_scan(op!(|a, b| a + b)).collect()?.to_vec()?;
    for threads in [1, 2, 3, 8] {
        ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_eq!(input.par().sum().ok(), pairwise_sum(input.iter().copied().map(Some)));
            assert_eq!(input.par().filter(|x| x < 1.0).reduce(|a, b| a + b), Ok(total));
            assert_same(&input.par().inclusive_scan(|a, b| a + b).collect().unwrap(), &scanned);
        });
    }
    Ok(())
}
