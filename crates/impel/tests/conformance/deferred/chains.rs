//! Chains that leave a length on the device, and those that it limits.

use std::iter::repeat_n;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Result, bins};
use proptest::proptest;
use proptest::test_runner::{Config, RngSeed};

use super::{lengths, without_waiting};
use crate::devices::devices;
use crate::inputs::{affine, compose, items, word};
use crate::reference::{assert_same, inclusive};

const ROOM: usize = 17_003;

#[test]
fn operators_see_the_prefix_once_and_the_rest_stays() -> Result<()> {
    let input = items(ROOM, affine);
    for dev in devices() {
        for wanted in lengths(ROOM) {
            let (len, n) = (DeviceValue::new(&dev, wanted)?, wanted.min(ROOM));
            let (mut v, mut calls) = (dev.upload(&input)?, dev.upload(&[0usize])?);
            let product = without_waiting(&dev, || {
                let calls = calls.as_atomic();
                let seen = v.iter_mut().map(op!(|f| {
                    calls[0].fetch_add(1, Relaxed);
                    f.1 = !f.1;
                    *f
                }));
                let product = seen.prefix(&len).reduce_deferred(op!(|a, b| compose(a, b)))?;
                v.prefix_mut(&len).inclusive_scan_in_place(op!(|a, b| compose(a, b))).map(|()| product)
            })?;
            let mut expected = Vec::from_iter(inclusive(input[..n].iter().map(|f| (f.0, !f.1)), compose));
            assert_eq!((product.read()?, calls.read(0)?), (expected.last().copied(), n));
            expected.extend(&input[n..]);
            assert_same(&v.to_vec()?, &expected);
        }
    }
    Ok(())
}

#[test]
fn a_map_and_a_scatter_write_only_for_the_prefix() -> Result<()> {
    let input = items(ROOM, word);
    for dev in devices() {
        let v = dev.upload(&input)?;
        for wanted in lengths(ROOM) {
            let (len, n) = (DeviceValue::new(&dev, wanted)?, wanted.min(ROOM));
            let (mut mapped, mut mirrored) = (dev.upload(&[7; ROOM + 1])?, dev.upload(&[7; ROOM])?);
            without_waiting(&dev, || {
                v.iter().map(op!(|n| !n)).prefix(&len).write_to(mapped.slice_mut(1..))?;
                dev.range(0..ROOM).rev().zip(&v).prefix(&len).scatter(&mut mirrored)
            })?;
            let padded =
                |change: fn(u32) -> u32| input[..n].iter().copied().map(change).chain(repeat_n(7, ROOM - n));
            assert_same(&mapped.to_vec()?[1..], &Vec::from_iter(padded(|n| !n)));
            assert_same(&mirrored.to_vec()?, &Vec::from_iter(padded(|n| n).rev()));
        }
    }
    Ok(())
}

#[test]
fn the_passes_that_wait_stop_at_the_length_too() -> Result<()> {
    let input = items(ROOM, |i| word(i) % 1000);
    for dev in devices() {
        let v = dev.upload(&input)?;
        for wanted in [0, 45, 8193] {
            let (len, front) = (DeviceValue::new(&dev, wanted)?, &input[..wanted]);
            let prefix = v.iter().prefix(&len);
            assert_eq!(prefix.count()?, wanted);
            assert_eq!(prefix.minmax()?, front.par().minmax()?);
            assert_eq!(prefix.find(op!(|n| n == 7))?, front.contains(&7).then_some(7));
            assert_eq!(prefix.top_k(3)?.to_vec()?, front.par().top_k(3)?);
            let counts = prefix.histogram::<u32>(bins::by_index(9))?;
            assert_eq!(counts.to_vec()?, front.par().histogram::<u32>(bins::by_index(9))?);
            let (small, large) = prefix.partition(op!(|n| n < 300))?;
            let expected: (Vec<u32>, _) = front.iter().partition(|&&n| n < 300);
            assert!((small.to_vec()?, large.to_vec()?) == expected);
        }
    }
    Ok(())
}

#[test]
fn too_little_room_is_a_fault_at_the_call() -> Result<()> {
    for dev in devices() {
        let (v, mut out) = (dev.upload(&[1u32, 2, 3])?, dev.upload(&[0; 2])?);
        let mut len = DeviceValue::new(&dev, 0)?;
        let mut keep =
            |least: u32| (v.iter().filter(op!(|n| n >= least)).compact_into(&mut out, &mut len), line!());
        keep(2).0.and(dev.sync())?;
        let (outcome, line) = keep(1);
        let Err(Error::Fault(fault)) = outcome.and(dev.sync()) else { panic!("3 items fitted") };
        assert_eq!(fault.to_string(), format!("too little room: 3 items do not fit 2 at {}:{line}", file!()));
        assert!(matches!((len.read(), out.to_vec()), (Err(Error::Poisoned(_)), Err(Error::Poisoned(_)))));

        assert_eq!(expansion(&v, 6)?.0, 6);
        let Err(Error::Fault(fault) | Error::Poisoned(fault)) = expansion(&v, 5) else {
            panic!("6 pairs fitted")
        };
        assert_eq!(fault.cause, "too little room: 6 items do not fit 5");
    }
    Ok(())
}

/// The length of the expansion of `counts` by themselves, and all of its room.
fn expansion(counts: &DeviceVec<u32>, room: usize) -> Result<(usize, Vec<(u32, usize)>)> {
    let mut pairs = DeviceVec::from_elem(counts.device(), (0, 0), room)?;
    let len = without_waiting(counts.device(), || {
        counts.iter().expand_deferred(room, op!(|count| count))?.compact_deferred(&mut pairs)
    })?;
    Ok((len.read()?, pairs.to_vec()?))
}

#[test]
fn an_expansion_fills_the_start_of_its_room() -> Result<()> {
    for dev in devices() {
        for counts in [vec![], vec![0; 70], vec![0, 9000, 1], items(5000, |i| word(i) % 4)] {
            let mut expected =
                Vec::from_iter(counts.iter().flat_map(|&n| (0..n as usize).map(move |k| (n, k))));
            let (len, pairs) = expansion(&dev.upload(&counts)?, ROOM)?;
            assert_eq!(len, expected.len());
            expected.resize(ROOM, (0, 0));
            assert_same(&pairs, &expected);
        }
    }
    Ok(())
}

#[test]
fn scatter_reduce_after_a_filter_does_not_wait() -> Result<()> {
    for dev in devices() {
        let (pairs, mut totals) =
            (dev.upload(&[(1u32, (2, 1)), (9, (0, 0)), (1, (3, 0))])?, dev.upload(&[(1, 0); 2])?);
        let inside = pairs.iter().filter(op!(|(index, _)| index < 2));
        without_waiting(&dev, || inside.scatter_reduce(&mut totals, op!(|a, b| compose(a, b))))?;
        assert_eq!(totals.to_vec()?, [(1, 0), (6, 3)]);
    }
    Ok(())
}

#[test]
fn a_graph_follows_a_length_that_changes_between_replays() -> Result<()> {
    let input = items(ROOM, |i| word(i) % 4096);
    for dev in devices() {
        let mut data = (dev.upload(&input)?, dev.upload(&[0; ROOM])?, DeviceValue::new(&dev, 9u32)?);
        let mut graph = dev.record(&mut data, |(v, kept, limit)| {
            let len = v.iter().filter(op!(|n| n < limit)).compact_deferred(&mut *kept)?;
            kept.prefix_mut(&len).sort()?;
            kept.prefix_mut(&len).inclusive_scan_in_place(op!(|a, b| a ^ b)).map(|()| len)
        })?;
        for limit in [4096, 0, 100, 3000] {
            data.2.write(limit)?;
            let len = graph.replay(&mut data)?.read()?;
            let mut expected = Vec::from_iter(input.iter().copied().filter(|&n| n < limit));
            expected.sort();
            assert_same(&data.1.slice(..len).to_vec()?, &Vec::from_iter(inclusive(expected, |a, b| a ^ b)));
        }
    }
    Ok(())
}

/// Filters, sorts, totals each key's copies and drops the small totals, in one set of buffers.
fn check_pipeline(room: usize, limits: [u32; 2]) -> Result<()> {
    let input = items(room, |i| word(i) % 4096);
    for dev in devices() {
        let v = dev.upload(&input)?;
        let (mut kept, mut keys, mut totals) = (v.try_clone()?, v.try_clone()?, v.try_clone()?);
        let (mut len, mut runs) = (DeviceValue::new(&dev, 0)?, DeviceValue::new(&dev, 0)?);
        for limit in limits {
            let large = without_waiting(&dev, || {
                v.iter().filter(op!(|n| n < limit)).compact_into(&mut kept, &mut len)?;
                kept.prefix_mut(&len).sort()?;
                let sums = kept.iter().prefix(&len).runs().reduce(&kept, op!(|a, b| a.wrapping_add(b)));
                sums.compact_into((&mut keys, &mut totals), &mut runs)?;
                (&mut keys, &mut totals).prefix_mut(&runs).retain(op!(|(_, total)| total > 99))
            })?;
            let mut sorted = Vec::from_iter(input.iter().copied().filter(|&n| n < limit));
            sorted.sort();
            let sums = sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.iter().sum::<u32>()));
            let found = keys.to_vec()?.into_iter().zip(totals.to_vec()?).take(large.read()?);
            assert_same(&Vec::from_iter(found), &Vec::from_iter(sums.filter(|&(_, total)| total > 99)));
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_pipeline_is_right_at_any_room_and_density(room in 0..20_000usize, limit in 0..6000u32, rarity in 0..14) {
        check_pipeline(room, [limit, limit >> rarity])?;
    }
}
