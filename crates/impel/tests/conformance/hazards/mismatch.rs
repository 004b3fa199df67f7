//! A chain over different lengths or devices is an error that names both, and writes nothing.

use impel::prelude::*;
use impel::{Error, Result};

use crate::devices::devices;

#[test]
fn different_lengths_are_not_truncated() -> Result<()> {
    let mismatch = Err(Error::LengthMismatch { left: 1000, right: 2 });
    for dev in devices() {
        let (mut long, mut short) = (dev.upload(&[1; 1000])?, dev.upload(&[2; 2])?);
        assert_eq!(long.iter_mut().zip(&short).for_each(op!(|(a, b)| *a = b)), mismatch);
        assert_eq!(long.iter().zip(&short).take(0).count().map(drop), mismatch);
        assert_eq!(long.iter().write_to(&mut short), mismatch);
        assert_eq!(dev.repeat((7, 7), 1000).write_to((&mut long, &mut short)), mismatch);
        assert_eq!(long.iter().zip(&short).scatter(&mut dev.upload(&[0; 2])?), mismatch);
        assert_eq!(long.iter_mut().step_by(1).assign(&short), mismatch);
        assert_eq!(short.iter().gather(&long).write_to(&mut dev.upload(&[0; 2])?), mismatch);
        assert_eq!((long.to_vec()?, short.to_vec()?), (vec![1; 1000], vec![2; 2]));

        let mut pairs = dev.upload(&[(3, 3)])?;
        assert_eq!(long.iter().zip(&short).collect_into_vec(&mut pairs), mismatch);
        assert_eq!(pairs.to_vec()?, [(3, 3)]);
    }
    assert_eq!([1; 1000].par().write_to(&mut vec![2; 2]), mismatch);
    Ok(())
}

#[test]
fn data_of_another_device_is_refused_wherever_it_enters() -> Result<()> {
    for dev in devices() {
        let elsewhere = Device::simulator();
        let (mut here, mut there) = (dev.upload(&[1])?, elsewhere.upload(&[2])?);
        let mismatch = Err(Error::DeviceMismatch { left: dev.to_string(), right: elsewhere.to_string() });
        assert_eq!(here.iter_mut().zip(&there).for_each(op!(|(a, b)| *a = b)), mismatch);
        assert_eq!(here.iter().zip(elsewhere.range(0..1)).count().map(drop), mismatch);
        assert_eq!(dev.range(0..1).map(op!(|i| there[i])).collect_into_vec(&mut here), mismatch);
        assert_eq!(here.iter().write_to(&mut there), mismatch);
        assert_eq!(here.iter().collect_into_vec(&mut there), mismatch);
        assert_eq!(here.iter().gather(elsewhere.range(0..1)).count().map(drop), mismatch);
        assert_eq!(here.iter().chain(elsewhere.range(0..1)).count().map(drop), mismatch);
        assert_eq!(dev.repeat((0, 5), 1).scatter(&mut there), mismatch);
        assert_eq!(dev.repeat((0, 5), 1).scatter_reduce(&mut there, op!(|a, b| a / b)), mismatch);
        assert_eq!((here.to_vec()?, there.to_vec()?), (vec![1], vec![2]));
    }
    Ok(())
}

#[test]
fn keys_values_and_masks_must_match() -> Result<()> {
    let mismatch = Err(Error::LengthMismatch { left: 1000, right: 2 });
    for dev in devices() {
        let (mut keys, mut values, mask) =
            (dev.upload(&[1; 1000])?, dev.upload(&[2; 2])?, dev.upload(&[false; 2])?);
        assert_eq!(keys.iter().runs().reduce(&values, op!(|a, b| a + b)).count().map(drop), mismatch);
        assert_eq!(keys.iter().runs().inclusive_scan_in_place(&mut values, op!(|a, b| a + b)), mismatch);
        assert_eq!((&mut keys, &mut values).dedup_by_key(op!(|(key, _)| key)).map(drop), mismatch);
        assert_eq!((&mut keys, &mut values).partition_in_place(op!(|_| false)).map(drop), mismatch);
        assert_eq!(keys.retain_where(&mask).map(drop), mismatch);
        assert_eq!(keys.iter().mismatch(&values).map(drop), mismatch);
        assert_eq!(keys.iter().dot(&values).map(drop), mismatch);
        assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![1; 1000], vec![2; 2]));

        let elsewhere = Device::simulator();
        let mut there = elsewhere.upload(&[2; 2])?;
        let mismatch = Err(Error::DeviceMismatch { left: dev.to_string(), right: elsewhere.to_string() });
        assert_eq!(values.iter().runs().inclusive_scan_in_place(&mut there, op!(|a, b| a + b)), mismatch);
        assert_eq!((&mut values, &mut there).retain(op!(|_| false)).map(drop), mismatch);
        assert_eq!(values.iter().compact_to(&mut there).map(drop), mismatch);
        assert_eq!(keys.iter().try_eq(&there).map(drop), mismatch);
    }
    Ok(())
}

#[test]
fn searches_and_merges_check_their_inputs_and_outputs() -> Result<()> {
    for dev in devices() {
        let elsewhere = Device::simulator();
        let (here, mut out, mut there) =
            (dev.upload(&[1, 2])?, dev.upload(&[7; 3])?, elsewhere.upload(&[2; 2])?);
        let sorted = here.iter().assume_sorted();
        assert_eq!(sorted.merge(&here).write_to(&mut out), Err(Error::LengthMismatch { left: 4, right: 3 }));
        let mismatch = Err(Error::LengthMismatch { left: 2, right: 3 });
        assert_eq!(sorted.lower_bounds(&here).write_to(&mut out), mismatch);
        let pairs = here.iter().zip(&out).assume_sorted();
        assert_eq!(pairs.union(here.iter().zip(&here)).count().map(drop), mismatch);

        let mismatch = Err(Error::DeviceMismatch { left: dev.to_string(), right: elsewhere.to_string() });
        assert_eq!(sorted.union(&there).collect_into_vec(&mut out), mismatch);
        assert_eq!(sorted.lower_bounds(&there).collect_into_vec(&mut out), mismatch);
        assert_eq!(sorted.lower_bounds(&here).write_to(&mut there), mismatch);
        assert_eq!(sorted.merge(&here).collect_into_vec(&mut there), mismatch);
        assert_eq!((out.to_vec()?, there.to_vec()?), (vec![7; 3], vec![2; 2]));
    }
    Ok(())
}
