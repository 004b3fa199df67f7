//! Keyed algorithms, extremes and compactions in place, past 32 bits and under load.

use std::thread;

use impel::Result;
use impel::prelude::*;

use super::sizes;
use crate::inputs::{float, items};
use crate::runs::keys;

#[test]
fn the_position_of_the_greatest_item_is_past_31_bits() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let mut v = DeviceVec::from_elem(&dev, 1u8, (1 << bits) + 7)?;
        for last in [(1 << (bits - 1)) - 2, v.len() - 1] {
            v.write(last, 2)?;
            assert_eq!(v.iter().take(last + 1).position_max()?, Some(last));
            assert_eq!(v.iter().position(op!(|n| n == 2))?, Some(last));
            v.write(last, 1)?;
        }
    }
    Ok(())
}

#[test]
fn one_run_is_longer_than_32_bits_can_count() -> Result<()> {
    for (dev, bits) in sizes(32, 14) {
        let len = (1 << bits) + 1;
        let totals = dev.repeat(7u8, len).runs().inclusive_scan(dev.repeat(1usize, len), op!(|a, b| a + b));
        assert_eq!(totals.enumerate().filter(op!(|(i, total)| total == i + 1)).count()?, len);
        assert_eq!(dev.repeat(7u8, len).runs().lengths::<usize>().collect()?.to_vec()?, [(7, len)]);
    }
    Ok(())
}

#[test]
fn keyed_floats_repeat_their_bits_while_streams_compete() -> Result<()> {
    for (dev, (len, runs)) in sizes((1 << 24, 100), (17_000, 2)) {
        let (keys, v) = (dev.upload(&keys(len))?, dev.upload(&items(len, float))?);
        let bits = |stream: &Device| -> Result<_> {
            let runs = || keys.on(stream).map(|keys| keys.iter().runs());
            let scanned =
                runs()?.inclusive_scan(&v, op!(|a, b| a + b)).map(op!(|x| x.to_bits())).collect()?;
            Ok((scanned, runs()?.reduce(&v, op!(|a, b| a + b)).map(op!(|(_, x)| x.to_bits())).collect()?))
        };
        let first = bits(&dev)?;
        let compete = || -> Result<()> {
            let stream = dev.with_new_stream()?;
            for _ in 0..runs {
                let again = bits(&stream)?;
                assert!(again.0.try_eq(&first.0)? && again.1.try_eq(&first.1)?);
            }
            Ok(())
        };
        thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(compete)).into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}

/// Few items go, so each tile writes over what the one before it has just read.
#[test]
fn a_long_vector_closes_up_in_place() -> Result<()> {
    for (dev, (len, runs)) in sizes((1 << 27, 20), (17_000, 1)) {
        let numbers = dev.range(0..len).map(op!(|i: u32| i - i / 8191));
        let distinct = len - (len - 1) / 8191;
        for _ in 0..runs {
            let mut v = numbers.clone().collect()?;
            v.dedup()?;
            assert!(v.iter().try_eq(dev.range(0..distinct))?);
        }
    }
    Ok(())
}
