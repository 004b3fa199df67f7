//! `argsort`, and the questions about order.

use impel::prelude::*;
use impel::{Error, Result};

use super::inputs::{few_values, long, uniform};
use super::sorted_by;
use crate::devices::{devices, is_real_gpu};
use crate::reference::assert_same;

#[test]
fn argsort_is_stable_and_leaves_its_input() -> Result<()> {
    for dev in devices() {
        for input in [uniform(0), uniform(1), few_values(long(&dev))] {
            let keys = input.items(|key, _| key as u32);
            let indices = Vec::from_iter(0..keys.len() as u32);
            let expected = sorted_by(&indices, |&a, &b| keys[a as usize].cmp(&keys[b as usize]));
            let v = dev.upload(&keys)?;
            assert_same(&v.argsort::<u32>()?.to_vec()?, &expected);
            assert_same(&v.to_vec()?, &keys);
            assert_same(&keys.par().argsort::<u32>()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn argsort_of_more_bytes_than_the_cache_holds() -> Result<()> {
    for dev in devices() {
        let len = if is_real_gpu(&dev) { 4_000_003 } else { 121_001 };
        for mask in [0, 3, u8::MAX] {
            let keys = uniform(len).items(|key, _| key as u8).into_iter().map(|key| key & mask);
            let keys = Vec::from_iter(keys);
            let mut expected = vec![Vec::new(); 256];
            keys.iter().zip(0u32..).for_each(|(&key, index)| expected[usize::from(key)].push(index));
            assert_same(&dev.upload(&keys)?.argsort::<u32>()?.to_vec()?, &expected.concat());
        }
    }
    Ok(())
}

#[test]
fn argsort_of_columns() -> Result<()> {
    for dev in devices() {
        let (a, b) = (dev.upload(&[2u64, 1, 2, 1])?, dev.upload(&[0.5, f64::NAN, -1.0, 9.0])?);
        assert_eq!(a.iter().zip(&b).argsort::<usize>()?.to_vec()?, [3, 1, 2, 0]);
    }
    Ok(())
}

#[test]
fn an_index_type_must_hold_the_last_index() -> Result<()> {
    assert_eq!([0u8; 256].par().argsort::<u8>()?, Vec::from_iter(0..=255));
    assert_eq!([0u8; 128].par().argsort::<i8>()?, Vec::from_iter(0..=127));
    assert!([0u8; 129].par().argsort::<i8>().is_err());
    for dev in devices() {
        let error = dev.repeat(0u32, 257).argsort::<u8>().map(drop);
        assert_eq!(error, Err(Error::Unsupported("an index of 256 as a `u8`".into())));
    }
    Ok(())
}

#[test]
fn the_first_descent_is_found_wherever_it_is() -> Result<()> {
    let rising = Vec::from_iter((0..9000u32).map(|n| 1 + n / 2));
    for dev in devices() {
        for len in [0, 1, 2, 9000] {
            let v = dev.upload(&rising[..len])?;
            assert_eq!((v.is_sorted()?, v.iter().first_unsorted()?), (true, None));
        }
        for position in [1, 32, 4096, 8999] {
            let mut items = rising.clone();
            (items[position], items[8999]) = (0, 0);
            let v = dev.upload(&items)?;
            assert_eq!((v.is_sorted()?, v.iter().first_unsorted()?), (false, Some(position)));
            assert_eq!(items.par().first_unsorted()?, Some(position));
        }
    }
    Ok(())
}

#[test]
fn order_is_judged_by_default_or_by_an_operator() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[-1.0, 0.0, -0.0, 4.0, f32::NAN, -f32::NAN])?;
        assert!(v.is_sorted()?);
        assert_eq!(v.iter().rev().first_unsorted()?, Some(2));
        let gap = 2.0;
        assert_eq!(v.iter().first_unsorted_by(op!(|a, b| b - a < gap))?, Some(3));
        assert!(v.iter().take(4).is_sorted_by(op!(|a, b| a <= b))?);
    }
    Ok(())
}
