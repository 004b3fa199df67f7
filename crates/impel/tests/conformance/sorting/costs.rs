//! What a sort costs in waits and memory, and what it does without the memory.

use std::sync::Arc;

use impel::prelude::*;
use impel::{Error, Result};

use super::inputs::{long, uniform};
use super::{columns, sort_descending, sort_pairs, sort_pairs_by_comparator, sorted_by, zipped};
use crate::allocators::Watched;
use crate::child::rerun_alone;
use crate::devices::{devices, gpus, is_real_gpu};
use crate::reference::assert_same;

type PairSort<V> = fn((&mut DeviceVec<u32>, &mut DeviceVec<V>)) -> Result<()>;

/// Large enough that a GPU sorts it by index.
type Large = [(u8, u64); 5];

fn rows<V: Element>(len: usize, value: fn(usize) -> V) -> Vec<(u32, V)> {
    uniform(len).items(|key, i| (key as u32, i)).into_iter().map(|(key, i)| (key, value(i))).collect()
}

fn large(index: usize) -> Large {
    [(1, index as u64); 5]
}

#[test]
fn no_sort_waits() -> Result<()> {
    for dev in gpus() {
        let (mut keys, mut values) = columns(&dev, &rows(long(&dev), large))?;
        let waits = dev.counters().waits;
        sort_descending(keys.as_mut_slice())?;
        let order = keys.argsort::<u32>()?;
        sort_pairs((&mut keys, &mut values))?;
        order.iter().sorted()?;
        assert_eq!(dev.counters().waits, waits);
    }
    Ok(())
}

#[test]
fn warm_sorts_ask_the_driver_for_no_memory() -> Result<()> {
    // Other tests would take blocks from the CPU's pool.
    if rerun_alone(&[]).is_some() {
        return Ok(());
    }
    for dev in devices() {
        let (mut keys, mut values) = columns(&dev, &rows(long(&dev), |i| i as u32))?;
        let mut sorts = || sort_descending(keys.as_mut_slice()).and(sort_pairs((&mut keys, &mut values)));
        sorts()?;
        let warm = dev.counters();
        (0..if is_real_gpu(&dev) { 100 } else { 1 }).try_for_each(|_| sorts())?;
        let after = dev.counters();
        assert_eq!(
            (after.driver_allocations, after.compilations),
            (warm.driver_allocations, warm.compilations)
        );
    }
    Ok(())
}

#[test]
fn scratch_is_at_most_one_copy_and_a_twentieth() -> Result<()> {
    const LEN: usize = 1_000_003;
    type AnySort = fn(DeviceSliceMut<'_, u32>, DeviceSliceMut<'_, u32>) -> Result<()>;
    let sorts: [(&str, usize, AnySort); 3] = [
        ("keys", 4, |mut keys, _| keys.sort()),
        ("a comparator", 4, |keys, _| sort_descending(keys)),
        ("pairs", 8, |keys, values| sort_pairs((keys, values))),
    ];
    for dev in devices() {
        let rows = rows(LEN, |i| i as u32);
        for (name, row_bytes, sort) in sorts {
            let (mut keys, mut values) = columns(&dev, &rows)?;
            let scratch = Arc::new(Watched::default());
            let watched = dev.with_allocator(scratch.clone());
            sort(keys.on_mut(&watched)?, values.on_mut(&watched)?)?;
            let used = scratch.most_bytes_in_use();
            assert!(used > 0 && used * 20 <= LEN * row_bytes * 21, "{used} bytes to sort with {name}");
        }
    }
    Ok(())
}

fn check_each_refusal<V: Element + PartialEq + std::fmt::Debug>(
    value: fn(usize) -> V,
    sort: PairSort<V>,
) -> Result<()> {
    for dev in devices() {
        let rows = rows(long(&dev).min(40_000), value);
        for granted in 0.. {
            let allocator = Arc::new(Watched::default());
            let (mut keys, mut values) = columns(&dev.with_allocator(allocator.clone()), &rows)?;
            allocator.refuse_after(granted);
            let (outcome, found) = (sort((&mut keys, &mut values)), zipped(&keys, &values)?);
            drop((keys, values));
            assert_eq!(allocator.bytes_in_use(), 0);
            if outcome.is_ok() {
                assert!(granted > 0, "the sort took nothing from the allocator");
                assert_same(&found, &sorted_by(&rows, |a, b| a.0.cmp(&b.0)));
                break;
            }
            assert!(matches!(outcome, Err(Error::OutOfMemory { bytes: 1.. })), "{outcome:?}");
            assert_same(&found, &rows);
        }
    }
    Ok(())
}

#[test]
fn without_memory_small_rows_stay_as_they_were() -> Result<()> {
    check_each_refusal(|i| i as u32, |pairs| sort_pairs(pairs))?;
    check_each_refusal(|i| i as u32, |pairs| sort_pairs_by_comparator(pairs))
}

#[test]
fn without_memory_large_rows_stay_as_they_were() -> Result<()> {
    check_each_refusal(large, |pairs| sort_pairs(pairs))?;
    check_each_refusal(large, |pairs| sort_pairs_by_comparator(pairs))
}
