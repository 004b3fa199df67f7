//! What a chain costs in launches, compilations and scratch.

use std::sync::Arc;

use impel::Result;
use impel::prelude::*;

use crate::allocators::Watched;
use crate::devices::{devices, gpus};
use crate::inputs::{SEVERAL_TILES, items, word};

fn launches<R>(dev: &Device, pass: impl FnOnce() -> Result<R>) -> u64 {
    let before = dev.counters().launches;
    pass().unwrap();
    dev.counters().launches - before
}

#[test]
fn a_fused_chain_is_one_launch() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&items(SEVERAL_TILES, word))?;
        let halves = v.iter().filter(op!(|n| n % 2 == 0)).map(op!(|n| n / 2));
        assert_eq!(launches(&dev, || halves.inclusive_scan(op!(|a, b| a ^ b)).collect()), 1);
        let mixed = v.iter().zip(&v).map(op!(|(a, b)| a ^ b >> 1));
        assert_eq!(launches(&dev, || mixed.filter(op!(|n| n > 9)).sum()), 1);
    }
    Ok(())
}

#[test]
fn new_lengths_and_captured_values_compile_nothing() -> Result<()> {
    for dev in gpus() {
        let below =
            |len, limit: u32| dev.upload(&items(len, word))?.iter().filter(op!(|n| n < limit)).collect();
        below(1, 0)?;
        let warm = dev.counters();
        below(9000, u32::MAX)?;
        let after = dev.counters();
        assert_eq!((after.compilations, after.cache_loads), (warm.compilations, warm.cache_loads));
    }
    Ok(())
}

#[test]
fn scratch_for_scan_and_reduce_is_under_a_hundredth_of_the_input() -> Result<()> {
    let input = items(1 << 17, word);
    for dev in devices() {
        let (mut v, scratch) = (dev.upload(&input)?, Arc::new(Watched::default()));
        let watched = dev.with_allocator(scratch.clone());
        v.on(&watched)?.iter().sum()?;
        v.on_mut(&watched)?.inclusive_scan_in_place(op!(|a, b| a ^ b))?;
        assert!(scratch.most_bytes_in_use() * 100 < size_of_val(&input[..]));
    }
    Ok(())
}

#[test]
fn a_long_reduction_on_the_cpu_takes_its_scratch_from_the_allocator() -> Result<()> {
    let scratch = Arc::new(Watched::default());
    let dev = Device::cpu().with_allocator(scratch.clone());
    assert_eq!((dev.range(0..2000).count()?, scratch.requests()), (2000, 0));
    assert_eq!((dev.range(0..1 << 23).count()?, scratch.requests()), (1 << 23, 1));
    assert_eq!(scratch.bytes_in_use(), 0);
    Ok(())
}
