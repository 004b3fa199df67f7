//! Reductions that leave a value, and operators that capture it.

use impel::prelude::*;
use impel::{Error, Result};

use super::without_waiting;
use crate::devices::{devices, gpus};
use crate::inputs::{SEVERAL_TILES, affine, compose, float, items};

#[test]
fn a_total_is_written_again_in_place_with_the_bits_of_the_waiting_form() -> Result<()> {
    for dev in devices() {
        let (mut sum, mut product) = (DeviceValue::new(&dev, 1.0)?, DeviceValue::new(&dev, (0, 0))?);
        for len in [SEVERAL_TILES, 0, 33] {
            let (floats, maps) = (dev.upload(&items(len, float))?, items(len, affine));
            let on_device = dev.upload(&maps)?;
            without_waiting(&dev, || {
                floats.iter().sum_into(&mut sum)?;
                on_device.iter().fold_into(&mut product, (3, 5), op!(|a, b| compose(a, b)))
            })?;
            assert_eq!(sum.read()?.to_bits(), floats.iter().sum()?.to_bits());
            assert_eq!(product.read()?, maps.into_iter().fold((3, 5), compose));
        }
    }
    Ok(())
}

#[test]
fn an_extreme_of_no_items_is_none_in_an_operator_too() -> Result<()> {
    for dev in devices() {
        let (v, mut least) = (dev.upload(&[7u32, 4, 9])?, DeviceValue::new(&dev, None)?);
        for (len, above, expected) in [(3, 4, Some(7)), (3, 9, None), (3, 0, Some(4)), (0, 0, None)] {
            let seen = without_waiting(&dev, || {
                v.slice(..len).iter().filter(op!(|n| n > above)).min_into(&mut least)?;
                v.iter().map(op!(|n| least.map_or(0, |least| n + least))).collect()
            })?;
            assert_eq!((least.read()?, seen.read(0)?), (expected, expected.map_or(0, |least| 7 + least)));
        }
    }
    Ok(())
}

#[test]
fn values_are_captured_beside_other_things_and_through_a_callee() -> Result<()> {
    for dev in devices() {
        let (table, offset) =
            (DeviceValue::new(&dev, ([5u8, 6, 7], 2u64))?, &DeviceValue::new(&dev, 100u64)?);
        let (weights, factor) = (dev.upload(&[1u64, 10, 100])?, 3u64);
        let shifted = op!(|n: u64| n + offset);
        let scaled = op!(|i: usize| {
            let (digits, power) = table;
            shifted(factor * weights[i] * digits[i] as u64) << power
        });
        assert_eq!(dev.range(0..3).map(scaled).collect()?.to_vec()?, [460, 1120, 8800]);
    }
    Ok(())
}

#[test]
fn poison_passes_through_a_value_until_it_is_replaced() -> Result<()> {
    for dev in devices() {
        let (mut v, mut total) = (dev.upload(&[4usize, 0])?, DeviceValue::new(&dev, 0)?);
        let mut sorted = dev.upload(&[2u32, 1])?;
        let outcome = v.iter().map(op!(|n| 8 / n)).sum_into(&mut total);
        let later = [v.iter_mut().for_each(op!(|n| *n ^= total)), sorted.prefix_mut(&total).sort()];
        assert!(matches!(outcome.and(dev.sync()), Err(Error::Fault(_))));
        assert!(later.iter().all(|outcome| matches!(outcome, Ok(()) | Err(Error::Poisoned(_)))));
        assert!(matches!(total.read(), Err(Error::Poisoned(_))));
        assert!(matches!(v.to_vec(), Err(Error::Poisoned(_))));
        assert!(matches!(sorted.to_vec(), Err(Error::Poisoned(_))));
        total.write(5)?;
        assert_eq!(total.read()?, 5);
    }
    Ok(())
}

#[test]
fn a_value_is_ordered_across_streams() -> Result<()> {
    for dev in gpus() {
        let (side, input) = (dev.with_new_stream()?, items(SEVERAL_TILES, float));
        let (v, mut ones) = (dev.upload(&input)?, side.upload(&[1.0f32])?);
        let mut total = v.iter().sum_deferred()?;
        ones.iter_mut().for_each(op!(|x| *x /= total))?;
        total.write(0.0)?;
        assert_eq!(ones.to_vec()?, [1.0 / input.par().sum()?]);
    }
    Ok(())
}

#[test]
fn a_value_of_another_device_is_refused() -> Result<()> {
    let (here, there) = (Device::cpu(), Device::simulator());
    for (dev, other) in [(&here, &there), (&there, &here)] {
        let (mut v, mut len) = (dev.upload(&[2usize, 1])?, DeviceValue::new(other, 2)?);
        let outcomes = [
            v.prefix_mut(&len).sort(),
            v.iter().prefix(&len).count().map(drop),
            v.iter().map(op!(|n| n + len)).count().map(drop),
            v.iter().count_into(&mut len),
            dev.range(0..2).compact_into(&mut v, &mut len),
        ];
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::DeviceMismatch { .. }))));
        assert_eq!((v.to_vec()?, len.read()?), (vec![2, 1], 2));
    }
    Ok(())
}
