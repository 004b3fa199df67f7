//! Holds histograms against serial counts.

use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Integer, Result, bins};

use crate::devices::{devices, is_real_gpu};
use crate::inputs::{SEVERAL_TILES, items, scramble, word};

fn totals<W: Number>(pairs: impl IntoIterator<Item = (usize, W)>, bins: usize) -> Vec<W> {
    let mut totals = vec![W::ZERO; bins];
    pairs.into_iter().filter(|&(bin, _)| bin < bins).for_each(|(bin, weight)| totals[bin] += weight);
    totals
}

fn counts(indices: impl IntoIterator<Item = usize>, bins: usize) -> Vec<u32> {
    totals(indices.into_iter().map(|bin| (bin, 1)), bins)
}

/// Bins with the items to count: none, a table with copies, one without, a large one, two parts, and too many for any.
fn sizes(dev: &Device) -> Vec<(usize, usize)> {
    let mut sizes = vec![(0, 100), (5, 0), (1, 1), (7, SEVERAL_TILES), (5000, 8193), (1_100_000, 9001)];
    match dev.name() {
        _ if is_real_gpu(dev) => sizes.extend([(9000, 300_001), (65_536, 2_100_001)]),
        name if name.contains("gfx") => sizes.push((16_385, 530_001)),
        _ => sizes.push((8193, 270_001)),
    }
    sizes
}

#[test]
fn any_number_of_bins_counts_spread_and_crowded_items() -> Result<()> {
    for dev in devices() {
        for (bins, len) in sizes(&dev) {
            // A stretch in one bin, and then items of which some are in none.
            let index = |i| if i < len / 3 { bins / 2 } else { scramble(i) as usize % (bins + bins / 8 + 1) };
            let v = dev.upload(&(0..len).map(|i| index(i) as u32).collect::<Vec<_>>())?;
            let found = v.iter().histogram::<u32>(bins::by_index(bins))?.to_vec()?;
            assert!(found == counts((0..len).map(index), bins), "{len} items in {bins} bins");
        }
    }
    Ok(())
}

#[test]
fn weights_are_summed_after_a_filter() -> Result<()> {
    let keys: Vec<_> = (0..SEVERAL_TILES).map(|i| (word(i / 3) % 20_000) as i16 - 10).collect();
    let weights = items(SEVERAL_TILES, |i| (word(i) % 64) as f32 - 20.5);
    for dev in devices() {
        let (k, w) = (dev.upload(&keys)?, dev.upload(&weights)?);
        for bins in [100, 19_000] {
            let kept =
                || keys.iter().zip(&weights).filter(|pair| *pair.1 != 0.5).map(|(&k, &w)| (k as usize, w));
            let pairs = k.iter().zip(&w).filter(op!(|(_, weight)| weight != 0.5));
            assert_eq!(pairs.weighted_histogram(bins::by_index(bins))?.to_vec()?, totals(kept(), bins));
            let wide = pairs.map(op!(|(key, weight)| (key, (weight as i64) << 40)));
            let expected = totals(kept().map(|(bin, weight)| (bin, (weight as i64) << 40)), bins);
            assert_eq!(wide.weighted_histogram(bins::by_index(bins))?.to_vec()?, expected);
        }
    }
    Ok(())
}

/// Tries the integers on both sides of each edge of `count` bins over `low..=high`.
fn check_edges<T: Integer>(dev: &Device, (low, high): (T, T), count: usize) -> Result<()> {
    let (low_wide, width) = (i128::cast_from(low), i128::cast_from(high) - i128::cast_from(low) + 1);
    let offsets =
        (0..=count as i128).flat_map(|bin| [-1, 0, 1].map(|step| bin * width / count as i128 + step));
    let fits =
        |offset: &i128| (i128::cast_from(T::MIN)..=i128::cast_from(T::MAX)).contains(&(low_wide + offset));
    let offsets: Vec<_> = offsets.filter(fits).collect();
    let v = dev.upload(&offsets.iter().map(|offset| T::cast_from(low_wide + offset)).collect::<Vec<_>>())?;
    let expected =
        counts(offsets.iter().map(|offset| (offset * count as i128).div_euclid(width) as usize), count);
    assert_eq!(
        v.iter().histogram::<u32>(bins::even(low..=high, count)?)?.to_vec()?,
        expected,
        "{low:?}..={high:?}"
    );
    Ok(())
}

#[test]
fn even_bins_of_integers_are_exact_at_every_edge() -> Result<()> {
    for dev in devices() {
        for count in [1, 7, 256, 999] {
            for range in [(i32::MIN, i32::MAX), (-5, i32::MAX - 3), (3, 3), (-40, 60)] {
                check_edges(&dev, range, count)?;
            }
            for range in [(0, u64::MAX), (1, u64::MAX - 57), (1 << 40, (1 << 63) + 12_345), (10, 30)] {
                check_edges(&dev, range, count)?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_float_on_an_edge_is_in_the_bin_that_starts_there() -> Result<()> {
    for dev in devices() {
        let on_edges = (0..=7).map(|edge| 49.0 * edge as f32);
        let mut floats: Vec<_> = on_edges.flat_map(|edge| [edge.next_down(), edge, edge]).collect();
        floats.extend([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
        let v = dev.upload(&floats)?;
        assert_eq!(v.iter().histogram::<u64>(bins::even(0.0..343.0, 7)?)?.to_vec()?, [3; 7]);
        assert_eq!(v.iter().histogram::<u64>(bins::even(0.0..=343.0, 7)?)?.to_vec()?, [3, 3, 3, 3, 3, 3, 5]);
    }
    Ok(())
}

#[test]
fn edges_may_repeat_and_be_infinite() -> Result<()> {
    let edges = [f64::NEG_INFINITY, -0.0, 0.0, 0.5, 900.0, f64::INFINITY];
    let mut floats = items(5000, |i| f64::from(word(i) % 4000) / 2.0 - 1000.0);
    floats.extend([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]);
    let bin_of = |&x: &f64| edges.windows(2).position(|bin| bin[0] <= x && x < bin[1]);
    let expected = counts(floats.iter().filter_map(bin_of), 5);
    assert_eq!(floats.par().histogram::<u32>(bins::by_edges(&edges[..])?)?, expected);
    for dev in devices() {
        let (v, bins) = (dev.upload(&floats)?, bins::by_edges(&dev.upload(&edges)?)?);
        assert_eq!(v.iter().histogram::<u32>(&bins)?.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn scans_and_effects_run_once_and_nothing_waits() -> Result<()> {
    for dev in devices() {
        let mut calls = DeviceVec::from_elem(&dev, 0u32, 1)?;
        let counter = calls.as_atomic();
        let ones = dev.repeat(1u32, 20_000).map(op!(|one| {
            counter[0].fetch_add(1, Relaxed);
            one
        }));
        let found = ones.inclusive_scan(op!(|a, b| a + b)).histogram::<u32>(bins::even(1..=20_000, 4)?)?;
        assert_eq!(dev.counters().waits, 0);
        assert_eq!((found.to_vec()?, calls.read(0)?), (vec![5000; 4], 20_000));
    }
    Ok(())
}

#[test]
fn floats_keep_counting_on_the_cpu() -> Result<()> {
    let weights = [16_777_216.0f32, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
    assert_eq!(
        weights.par().map(|weight| (0, weight)).weighted_histogram(bins::by_index(1))?,
        [16_777_222.0]
    );
    Ok(())
}

#[test]
fn bad_bins_are_refused() -> Result<()> {
    let message = |error: Error| error.to_string();
    assert_eq!(
        message(bins::even(3..3, 2).unwrap_err()),
        "invalid argument: 2 bins over 3..3: the range has no width"
    );
    assert!(
        bins::even(0..9, 0).is_err() && bins::even(0.., 4).is_err() && bins::even(0.0..f32::NAN, 4).is_err()
    );
    assert!(bins::even(0.0..f64::INFINITY, 4).is_err() && bins::even(0..u128::MAX, 4).is_err());
    for dev in devices() {
        assert!(matches!(bins::by_edges(&dev.upload(&[1.0])?), Err(Error::InvalidArgument(_))));
        let v = dev.upload(&[1.0, 3.0, 2.0])?;
        let unsorted = bins::by_edges(&v).and_then(|bins| v.iter().histogram::<u32>(bins)?.to_vec());
        assert!(message(unsorted.unwrap_err()).contains("the edges of the bins are not sorted"));
        let too_many = dev.repeat(0u8, 1 << 32).histogram::<u32>(bins::by_index(1)).unwrap_err();
        assert_eq!(message(too_many), "not supported: a count of 4294967296 as a `u32`");
    }
    Ok(())
}
