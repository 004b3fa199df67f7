//! The greatest and the least items of a whole chain.

use std::fmt::Debug;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Result};

use super::{DISTRIBUTIONS, greatest, least};
use crate::devices::{devices, is_host, is_real_gpu};
use crate::inputs::{items, scramble, word};

fn check<K: Key + PartialEq + Debug>(dev: &Device, keys: &[K], k: usize, name: &str) -> Result<()> {
    let (items, positions) = dev.upload(keys)?.iter().top_k_with_positions::<u32>(k)?;
    let found: Vec<_> = items.to_vec()?.into_iter().zip(positions.to_vec()?).collect();
    assert!(found == greatest(keys, 0, k), "the top {k} of {} {name} keys", keys.len());
    Ok(())
}

#[test]
fn every_size_and_distribution_agrees_with_a_sort() -> Result<()> {
    for dev in devices() {
        // One block, a team, the most slots, more than those, and enough for the simulator to sieve.
        let mut sizes = vec![
            (0, 1),
            (1, 1),
            (64, 64),
            (4097, 100),
            (13_001, 100),
            (2000, 1000),
            (9001, 2100),
            (16_401, 2100),
        ];
        if is_real_gpu(&dev) {
            sizes.extend([(100_003, 1), (100_003, 2048), (100_003, 9000), (600_011, 2100)]);
        } else if is_host(&dev) {
            // So few are kept in order, or behind a bound that columns of the items give.
            sizes.extend([(60, 3), (300, 16), (9001, 7)]);
        }
        for (len, k) in sizes {
            for (name, key) in DISTRIBUTIONS {
                check(&dev, &(0..len).map(key).collect::<Vec<_>>(), k, name)?;
            }
        }
        check(&dev, &items(80_001, word), 128, "random")?;
        // Enough for the simulator to narrow them down by groups. The greatest are in no whole group.
        let tied = Vec::from_iter((0..140_007).map(|i| (word(i) % 500 + i as u32 / 140_000 * 9, 0i64)));
        check(&dev, &tied, 2100, "tied")?;
    }
    Ok(())
}

/// The CPU drops the positions of bare numbers, and holds wide items against its bound one at a time.
#[test]
fn bare_wide_and_labelled_items_agree_with_a_sort_on_the_cpu() -> Result<()> {
    for (len, k) in [(10, 1), (64, 16), (100, 5), (999, 8), (5000, 0), (5000, 900), (70_001, 9), (70_001, 40)]
    {
        for (name, key) in DISTRIBUTIONS {
            let keys = items(len, key);
            let expected = if k == 0 { Vec::new() } else { greatest(&keys, 0, k) };
            let bare = Vec::from_iter(expected.iter().map(|&(key, _)| key));
            assert!(keys.par().top_k(k)? == bare, "the top {k} of {len} {name} numbers");
            let wide = keys.par().map(|key| [0, u64::from(key), 7]).top_k(k)?;
            assert!(wide.iter().map(|item| item[1] as u32).eq(bare), "the top {k} of {len} wide {name} keys");
            let labelled =
                keys.par().enumerate().map(|(at, key)| (key, at as u32)).top_k_by_key(k, |(key, _)| key)?;
            assert!(labelled == expected, "the top {k} of {len} {name} pairs");
        }
    }
    Ok(())
}

#[test]
fn most_of_the_items_keep_the_order_of_their_ties() -> Result<()> {
    let keys = items(5000, |seed| [0.0f32, -0.0, 1.5, -2.0][word(seed) as usize % 4]);
    let bits = |keys: Vec<f32>| Vec::from_iter(keys.into_iter().map(f32::to_bits));
    let [mut rising, mut falling] = [keys.clone(), keys.clone()];
    rising.sort_by(|a, b| a.partial_cmp(b).unwrap());
    falling.sort_by(|a, b| b.partial_cmp(a).unwrap());
    for dev in devices() {
        let held = dev.upload(&keys)?;
        assert_eq!(bits(held.iter().top_k(4500)?.to_vec()?), bits(falling[..4500].to_vec()));
        assert_eq!(bits(held.iter().bottom_k(9000)?.to_vec()?), bits(rising.clone()));
    }
    Ok(())
}

#[test]
fn no_k_waits() -> Result<()> {
    for dev in devices() {
        let v = DeviceVec::from_elem(&dev, 1u32, 13_001)?;
        for k in [100, 2100] {
            assert_eq!(v.iter().top_k_with_positions::<u32>(k)?.0.len(), k);
        }
        assert_eq!(dev.counters().waits, 0);
    }
    Ok(())
}

#[test]
fn keys_of_any_width_work() -> Result<()> {
    for dev in devices() {
        check(&dev, &items(9001, |i| scramble(i) as i8), 20, "i8")?;
        check(&dev, &items(9001, |i| (scramble(i) % 5000) as f64 - 2500.0), 20, "f64")?;
        check(&dev, &items(9001, |i| (word(i) % 7, scramble(i) as i64 % 99)), 20, "96-bit")?;
        check(&dev, &items(1001, |i| [scramble(i) % 2, 7, scramble(i) % 90]), 20, "192-bit")?;
    }
    Ok(())
}

#[test]
fn large_items_follow_their_keys() -> Result<()> {
    let rows: Vec<_> = (0..70).map(|i| [i * 37 % 70; 1024]).collect();
    for dev in devices() {
        let top = dev.upload(&rows)?.iter().top_k_by_key(2, op!(|row: [u32; 1024]| row[1000]))?;
        assert!(top.to_vec()? == [[69; 1024], [68; 1024]]);
    }
    Ok(())
}

#[test]
fn special_floats_keep_their_bits() -> Result<()> {
    let floats = [0.0, f32::NAN, -0.0, f32::INFINITY, -f32::NAN, 0.0, -1.0];
    let bits = |floats: Vec<f32>| floats.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    for dev in devices() {
        let v = dev.upload(&floats)?;
        assert_eq!(bits(v.iter().top_k(5)?.to_vec()?), [1, 4, 3, 0, 2].map(|i| floats[i].to_bits()));
        assert_eq!(bits(v.iter().bottom_k(3)?.to_vec()?), [6, 0, 2].map(|i| floats[i].to_bits()));
    }
    Ok(())
}

#[test]
fn a_filter_may_leave_fewer_than_k() -> Result<()> {
    let keys = items(20_001, |i| word(i) % 1000);
    for dev in devices() {
        let v = dev.upload(&keys)?;
        for (limit, k) in [(0, 50), (1, 50), (600, 50), (100, 3000), (600, 3000)] {
            let kept = || (0..).zip(keys.iter().copied()).filter(|&(_, key)| key < limit);
            let all: Vec<(usize, u32)> = kept().collect();
            let order = least(kept().map(|(_, key)| key % 10), 0, k);
            let expected: Vec<_> = order.into_iter().map(|(_, index)| all[index as usize]).collect();
            let found = v.iter().enumerate().filter(op!(|(_, key)| key < limit));
            assert_eq!(found.bottom_k_by_key(k, op!(|(_, key)| key % 10))?.to_vec()?, expected);
            let on_host = keys.par().enumerate().filter(|(_, key)| key < limit);
            assert_eq!(on_host.bottom_k_by_key(k, |(_, key)| key % 10)?, expected);
        }
    }
    Ok(())
}

#[test]
fn scans_and_effects_run_once() -> Result<()> {
    for dev in devices() {
        let mut calls = DeviceVec::from_elem(&dev, 0u32, 1)?;
        let counter = calls.as_atomic();
        let counted = op!(|n: u32| {
            counter[0].fetch_add(1, Relaxed);
            n % 1000
        });
        assert_eq!(dev.range(0..3000).top_k_by_key(4, counted)?.to_vec()?, [999, 1999, 2999, 998]);
        assert_eq!(calls.read(0)?, 3000);
        let runs = dev.range(0..3000u32).map(op!(|n| n / 7)).dedup().inclusive_scan(op!(|a, b| a.max(b)));
        assert_eq!(runs.top_k(2)?.to_vec()?, [428, 427]);
    }
    Ok(())
}

#[test]
fn faults_and_narrow_indices_are_errors() -> Result<()> {
    for dev in devices() {
        let quotients = dev.range(0..300u32).map(op!(|n| 1000 / (n % 100)));
        assert!(matches!(quotients.top_k(5).and_then(|top| top.to_vec()), Err(Error::Fault(_))));
        assert!(matches!(dev.range(0..300u32).top_k_with_positions::<u8>(1), Err(Error::Unsupported(_))));
    }
    Ok(())
}
