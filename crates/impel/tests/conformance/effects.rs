//! An operator that can write runs exactly once for each item that reaches it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Atomics, Result};

use crate::devices::devices;
use crate::inputs::SEVERAL_TILES;
use crate::reference::assert_same;

/// The indices that are not multiples of 3, each counted in `visits` as it goes by.
fn counted(dev: &Device, visits: Atomics<'_, u32>) -> impl Chain<Item = usize> {
    dev.range(0..SEVERAL_TILES).filter(op!(|i| i % 3 != 0)).map(op!(|i| {
        visits[i].fetch_add(1, Relaxed);
        i
    }))
}

#[test]
fn a_captured_write_happens_once_whatever_consumes_the_chain() -> Result<()> {
    let kept = (0..SEVERAL_TILES).filter(|i| i % 3 != 0).count();
    for dev in devices() {
        let mut visits = dev.upload(&vec![0; SEVERAL_TILES])?;
        assert_eq!(counted(&dev, visits.as_atomic()).count()?, kept);
        assert_eq!(counted(&dev, visits.as_atomic()).collect()?.len(), kept);
        counted(&dev, visits.as_atomic()).inclusive_scan(op!(|_, b| b)).for_each(op!(|_| {}))?;
        let expected = Vec::from_iter((0..SEVERAL_TILES).map(|i| if i % 3 == 0 { 0 } else { 3 }));
        assert_same(&visits.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn an_update_on_the_way_to_a_sum_happens_once_and_only_where_it_is_reached() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&vec![1u32; SEVERAL_TILES])?;
        let incremented = v.iter_mut().map(op!(|n| {
            *n += 1;
            *n
        }));
        assert_eq!(incremented.skip(4).take(30_000).sum()?, 60_000);
        assert_same(&v.to_vec()?, &[vec![1; 4], vec![2; 30_000], vec![1; SEVERAL_TILES - 30_004]].concat());
    }
    Ok(())
}

#[test]
fn a_plain_closure_runs_once_for_each_item() -> Result<()> {
    let (indices, visits) = (Vec::from_iter(0..SEVERAL_TILES), [const { AtomicU32::new(0) }; SEVERAL_TILES]);
    let first_visits = indices.par().filter(|i| visits[i].fetch_add(1, Relaxed) == 0);
    assert_same(&first_visits.inclusive_scan(usize::max).collect()?, &indices);
    assert!(visits.iter().all(|count| count.load(Relaxed) == 1));
    Ok(())
}
