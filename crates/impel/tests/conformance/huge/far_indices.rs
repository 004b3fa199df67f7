//! Gathers, scatters and shuffles of tables that are larger than the cache.

use std::sync::Arc;

use impel::prelude::*;
use impel::{Error, Result};

use super::sizes;
use crate::allocators::Watched;
use crate::devices::{devices, is_real_gpu, is_simulated};
use crate::reference::assert_same;

/// How many items of `size` bytes a table needs to be sliced, on a real GPU and on the simulated one that does that.
fn sliced_len(dev: &Device, size: usize) -> usize {
    let simulated = if dev.name().contains("sm_90") { 3_200_000 } else { 10_000 };
    3 + if is_real_gpu(dev) { 110_000_000 } else { simulated } / size
}

/// Neighbours are far apart, except in the first third.
fn permutation(dev: &Device, len: usize) -> Result<DeviceVec<u32>> {
    let (near, far) = (len / 3, len - len / 3);
    // The factor is a prime, so no two get the same index.
    let index = op!(|i: usize| (if i < near { i } else { near + i * 1_000_000_007 % far }) as u32);
    dev.range(0..len).map(index).collect()
}

#[test]
fn a_scatter_undoes_a_gather() -> Result<()> {
    for dev in devices() {
        let len = sliced_len(&dev, 4);
        let (table, indices) = (dev.range(0..len as u32).collect()?, permutation(&dev, len)?);
        let (gathered, mut back) =
            (table.iter().gather(&indices).collect()?, DeviceVec::from_elem(&dev, 7, len)?);
        assert!(gathered.try_eq(&indices)?);
        indices.iter().zip(&gathered).filter(op!(|(i, _)| i % 5 != 0)).scatter(&mut back)?;
        assert!(back.try_eq(table.iter().map(op!(|i| if i % 5 == 0 { 7 } else { i })).collect()?)?);
    }
    Ok(())
}

#[test]
fn wide_and_narrow_items_are_sliced_too() -> Result<()> {
    macro_rules! assert_permutes {
        ($ty:ty, |$index:ident| $item:expr) => {
            for dev in devices().filter(|dev| !is_simulated(dev)) {
                let (len, item) = (sliced_len(&dev, size_of::<$ty>()), op!(|$index: u32| $item));
                let (table, indices) =
                    (dev.range(0..len as u32).map(&item).collect()?, permutation(&dev, len)?);
                let (gathered, mut back) =
                    (table.iter().gather(&indices).collect()?, table.iter().rev().collect()?);
                assert!(gathered.try_eq(indices.iter().map(&item).collect()?)?);
                indices.iter().zip(&gathered).scatter(&mut back)?;
                assert!(back.try_eq(&table)?);
            }
        };
    }
    assert_permutes!((u32, u32), |i| (i, !i));
    assert_permutes!(u16, |i| (i ^ i >> 16) as u16);
    Ok(())
}

#[test]
fn crowded_and_bad_indices_are_served_with_or_without_scratch() -> Result<()> {
    for dev in devices() {
        let len = sliced_len(&dev, 8);
        let last = len as u32 - 1;
        let mut ends = dev.upload(&Vec::from_iter((0..=last).map(|i| i % 2 * last)))?;
        let (mut counts, mut out) = (dev.upload(&vec![0u64; len])?, dev.upload(&vec![0; len])?);
        ends.iter().zip(dev.repeat(1, len)).scatter_reduce(&mut counts, op!(|a, b| a.wrapping_add(b)))?;

        let allocator = Arc::new(Watched::default());
        let watched = dev.with_allocator(allocator.clone());
        for granted in [0, 1, 100] {
            allocator.refuse_after(granted);
            counts.on(&watched)?.iter().gather(&ends).write_to(&mut out)?;
            assert_same(&out.to_vec()?, &Vec::from_iter((0..len).map(|i| (len + 1 - i % 2) as u64 / 2)));
            out.copy_from(&counts)?;
        }
        ends.write(100, last + 1)?;
        let outcome = counts.iter().gather(&ends).write_to(&mut out).and_then(|()| dev.sync());
        assert!(matches!(outcome, Err(Error::Fault(_))));
    }
    Ok(())
}

#[test]
fn a_scatter_through_the_identity_reaches_past_four_gigabytes() -> Result<()> {
    for (dev, last) in sizes(1u32 << 30, 1 << 12).filter(|(dev, _)| !is_simulated(dev)) {
        let mut v = DeviceVec::from_elem(&dev, 0u32, last as usize + 1)?;
        dev.range(0..last + 1).zip(dev.range(0..last + 1)).scatter(&mut v)?;
        assert_eq!(v.last()?, Some(last));
        let backwards = v.iter().gather(v.iter().rev()).collect()?;
        assert_eq!(backwards.iter().rev().zip(&v).filter(op!(|(a, b)| a != b)).count()?, 0);
    }
    Ok(())
}

#[test]
fn a_shuffle_past_32_bits_loses_nothing() -> Result<()> {
    for (dev, len) in sizes((1usize << 32) + 4321, 4321).filter(|(dev, _)| !is_simulated(dev)) {
        let mut v = dev.range(0..len).map(op!(|i| (i * 200 / len) as u8)).collect()?;
        let total = |items: DeviceSlice<u8>| items.iter().map(op!(|n| n as usize * n as usize)).sum();
        let before = total(v.as_slice())?;
        v.shuffle(1)?;
        assert_eq!(total(v.as_slice())?, before);
        assert!(total(v.slice(len - 2000..))?.abs_diff(before / len * 2000) < before / len * 200);
    }
    Ok(())
}
