//! Expansions, the positions of segments, and segments inside operators.

use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Result};

use super::layouts;
use crate::devices::{devices, gpus, is_host};
use crate::reference::assert_same;

#[test]
fn each_position_has_its_segment_and_rank() -> Result<()> {
    for dev in devices() {
        for layout in layouts(&dev) {
            let (segments, lengths) =
                (&layout.segments, Vec::from_iter(layout.ranges.iter().map(|r| r.len())));
            let ranks = |(segment, &len)| (0..len).map(move |rank| (segment, rank));
            let expected = Vec::from_iter(lengths.iter().enumerate().flat_map(ranks));
            assert_same(&segments.positions().collect()?.to_vec()?, &expected);
            let expanded = dev.range(0..segments.len()).expand(op!(|i| segments.len_of(i)));
            let waits = dev.counters().waits;
            let pairs = expanded.collect()?;
            assert!(dev.counters().waits <= waits + 1);
            assert_same(&pairs.to_vec()?, &expected);
            if is_host(&dev) {
                assert_same(&segments.par_positions().collect()?, &expected);
                let expanded = lengths.par().enumerate().expand(|(_, len)| len);
                assert_same(&expanded.map(|((segment, _), rank)| (segment, rank)).collect()?, &expected);
            }
        }
    }
    Ok(())
}

#[test]
fn expansions_and_positions_are_chains_like_any_other() -> Result<()> {
    for dev in devices() {
        let pairs = || dev.range(0..300u32).filter(op!(|n| n % 3 != 1)).expand(op!(|n| n % 50));
        let all = (0..300u32).filter(|n| n % 3 != 1).flat_map(|n| (0..n as usize % 50).map(move |k| (n, k)));
        assert_eq!(pairs().len(), all.clone().count());
        assert_eq!(
            pairs().map(op!(|(n, k)| n as usize * k)).sum()?,
            all.clone().map(|(n, k)| n as usize * k).sum()
        );
        let (items, ranks) = pairs().rev().skip(7).filter(op!(|(_, k)| k > 40)).unzip()?;
        assert_eq!((items.to_vec()?, ranks.to_vec()?), all.rev().skip(7).filter(|pair| pair.1 > 40).unzip());

        let twice = dev.range(0..4u8).expand(op!(|n| n)).expand(op!(|(_, k)| k));
        assert_eq!(twice.collect()?.to_vec()?, [((2, 1), 0), ((3, 1), 0), ((3, 2), 0), ((3, 2), 1)]);
        let large = dev.range(0..70).map(op!(|n| [n; 40])).expand(op!(|row| row[39] % 2));
        assert!(large.map(op!(|(row, _)| row[0])).try_eq(dev.range(1..70).step_by(2))?);
        for len in [0, 5] {
            assert_eq!(dev.repeat(0, len).expand(op!(|n| n)).count()?, 0);
        }
        let segments = Segments::from_lengths(&dev.upload(&[0, 3, 0, 2])?)?;
        assert_eq!(segments.positions().step_by(2).collect()?.to_vec()?, [(1, 0), (1, 2), (3, 1)]);
    }
    Ok(())
}

#[test]
fn a_search_by_levels_runs_each_operator_once() -> Result<()> {
    for dev in devices() {
        // Node `n` points to `n / 2`, and if it is no leaf, to `2n` and `2n + 1`.
        let rows = Segments::from_lengths(dev.range(0..1024).map(op!(|n| if n < 512 { 3 } else { 1 })))?;
        let target = op!(|(n, k): (usize, usize)| (if k == 0 { n / 2 } else { 2 * n + k - 1 }) as u32);
        let columns = rows.positions().map(target).collect()?;
        let (mut levels, mut calls) = (DeviceVec::from_elem(&dev, u32::MAX, 1024)?, dev.upload(&[0u32])?);
        levels.write(0, 0)?;
        let (mut frontier, distances, counter) =
            (dev.upload(&[0u32])?, levels.as_atomic(), calls.as_atomic());
        for level in 1..=11u32 {
            let edges = frontier.iter().expand(op!(|v| {
                counter[0].fetch_add(1, Relaxed);
                rows.len_of(v)
            }));
            let reached = edges.map(op!(|(v, k)| columns[rows.start(v) + k]));
            frontier = reached.filter(op!(|w| distances[w].fetch_min(level, Relaxed) > level)).collect()?;
        }
        assert_eq!((frontier.len(), calls.read(0)?), (0, 1024));
        assert_same(&levels.to_vec()?, &Vec::from_iter((0..1024u32).map(|n| 32 - n.leading_zeros())));
    }
    Ok(())
}

#[test]
fn operators_take_slices_by_segment() -> Result<()> {
    for dev in devices() {
        let (v, rows) = (dev.upload(&[1, 2, 3, 4, 5])?, Segments::from_lengths(&dev.upload(&[2, 0, 3])?)?);
        let sums = dev.range(0..3i16).map(op!(|i| (v[rows.range(i)].iter().sum::<i32>(), rows.len())));
        assert_eq!(sums.collect()?.to_vec()?, [(3, 3), (0, 3), (12, 3)]);
        for wrong in [-1, 3] {
            assert!(matches!(dev.repeat(wrong, 1).map(op!(|i| rows.len_of(i))).sum(), Err(Error::Fault(_))));
        }
    }
    Ok(())
}

#[test]
fn what_cannot_be_expanded_is_an_error() -> Result<()> {
    for dev in devices() {
        for counts in [[3, -1, 2], [i64::MAX; 3]] {
            let outcome = dev.upload(&counts)?.iter().expand(op!(|n| n)).count();
            assert!(matches!(outcome, Err(Error::Unsupported(cause)) if cause.contains("negative count")));
        }
        assert!(matches!(dev.range(0..3).expand(op!(|n| 6 / n)).count(), Err(Error::Fault(_))));
    }
    for dev in gpus() {
        let outcome = Segments::from_lengths(dev.repeat(1, 3))?.par_positions().collect();
        assert!(matches!(outcome, Err(Error::DeviceMismatch { .. })));
    }
    Ok(())
}
