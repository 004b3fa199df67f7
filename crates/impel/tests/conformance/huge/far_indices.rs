//! Gathers, scatters and shuffles of tables that are larger than the cache.

use std::sync::Arc;

use impel::prelude::*;
use impel::{Error, Result};

use super::sizes;
use crate::allocators::Watched;

/// Each number below `len` for one `position`, as the factor is prime. Neighbours go far apart, except in every third
/// stretch.
#[device]
fn spread(position: usize, len: usize) -> usize {
    let stretches = len / 20_000 / 3 * 3;
    let (stretch, rest) = (position / 20_000, position % 20_000);
    if stretch >= stretches || stretch % 3 == 1 {
        return position;
    }
    let far = (stretch / 3 * 40_000 + stretch % 3 * 10_000 + rest) * 1_000_000_007 % (stretches / 3 * 40_000);
    far / 40_000 * 60_000 + far % 40_000 / 20_000 * 40_000 + far % 20_000
}

/// On a real GPU, and on the simulated one that slices tables.
fn lengths(size: usize) -> impl Iterator<Item = (Device, usize)> {
    let small = move |dev: &Device| if dev.name().contains("sm_90") { 3_200_000 / size } else { 60_001 };
    sizes(Some(40_000_003), None).map(move |(dev, len)| (dev.clone(), len.unwrap_or(small(&dev))))
}

macro_rules! assert_permutes {
    ($ty:ty) => {
        for (dev, len) in lengths(size_of::<$ty>()) {
            let order = dev.range(0..len).map(op!(|i| spread(i, len) as u32)).collect()?;
            let table = dev.range(0..len).map(op!(|i| i as $ty)).collect()?;
            let gathered = table.iter().gather(&order).collect()?;
            assert_eq!(gathered.iter().zip(&order).filter(op!(|(item, i)| item == i as $ty)).count()?, len);

            let mut back = DeviceVec::from_elem(&dev, 7 as $ty, len)?;
            order.iter().zip(&gathered).filter(op!(|(i, _)| i % 5 != 0)).scatter(&mut back)?;
            let is_right = op!(|(i, item)| item == if i % 5 == 0 { 7 } else { i as $ty });
            assert_eq!(back.iter().enumerate().filter(is_right).count()?, len);
        }
    };
}

#[test]
fn a_scatter_undoes_a_gather() -> Result<()> {
    assert_permutes!(u32);
    assert_permutes!(u64);
    Ok(())
}

#[test]
fn crowded_and_bad_indices_are_served_with_or_without_scratch() -> Result<()> {
    for (dev, len) in lengths(8) {
        let last = len as u32 - 1;
        let mut ends = dev.range(0..len as u32).map(op!(|i| i % 2 * last)).collect()?;
        let mut counts = DeviceVec::from_elem(&dev, 0u64, len)?;
        ends.iter().zip(dev.repeat(1, len)).scatter_reduce(&mut counts, op!(|a, b| a.wrapping_add(b)))?;
        assert_eq!((counts.first()?, counts.iter().sum()?), (Some(len.div_ceil(2) as u64), len as u64));

        let (allocator, mut out) = (Arc::new(Watched::default()), DeviceVec::from_elem(&dev, 0, len)?);
        allocator.refuse_after(0);
        counts.on(&dev.with_allocator(allocator))?.iter().gather(&ends).write_to(&mut out)?;
        assert_eq!(out.iter().min()?, Some(len as u64 / 2));

        ends.write(100, last + 1)?;
        let outcome = counts.iter().gather(&ends).write_to(&mut out).and_then(|()| dev.sync());
        assert!(matches!(outcome, Err(Error::Fault(_))));
    }
    Ok(())
}

#[test]
fn a_scatter_through_the_identity_reaches_past_four_gigabytes() -> Result<()> {
    for (dev, last) in sizes(1u32 << 30, 1 << 12) {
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
    for (dev, len) in sizes((1usize << 32) + 4321, 4321) {
        let mut v = dev.range(0..len).map(op!(|i| (i * 200 / len) as u8)).collect()?;
        let total = |items: DeviceSlice<u8>| items.iter().map(op!(|n| n as usize * n as usize)).sum();
        let before = total(v.as_slice())?;
        v.shuffle(1)?;
        assert_eq!(total(v.as_slice())?, before);
        assert!(total(v.slice(len - 2000..))?.abs_diff(before / len * 2000) < before / len * 200);
    }
    Ok(())
}
