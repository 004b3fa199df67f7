//! Items of 48 bytes, for which a GPU has other shapes, stores and comparisons than for numbers.

use std::iter::zip;

use impel::prelude::*;
use impel::{Result, bins};

use crate::devices::devices;
use crate::inputs::{Affine, affine, compose, items, scramble, word};
use crate::reference::{assert_same, inclusive};

/// Enough for tiles to look back over a whole group of others.
const LEN: usize = 35_001;

type Functions = [Affine; 6];

fn functions(seed: usize) -> Functions {
    std::array::from_fn(|field| affine(6 * seed + field))
}

#[device]
fn compose_each(mut a: Functions, b: Functions) -> Functions {
    for field in 0..6 {
        a[field] = compose(a[field], b[field]);
    }
    a
}

#[test]
fn scans_and_reductions_keep_their_operands_in_order() -> Result<()> {
    let (input, op) = (items(LEN, functions), op!(|a, b| compose_each(a, b)));
    let running = Vec::from_iter(inclusive(input.clone(), compose_each));
    for dev in devices() {
        let mut v = dev.upload(&input)?;
        assert_eq!(v.iter().reduce(&op)?.as_ref(), running.last());
        v.inclusive_scan_in_place(&op)?;
        assert_same(&v.to_vec()?, &running);
        v.reverse()?;
        assert_same(&v.to_vec()?, &Vec::from_iter(running.iter().rev().copied()));
    }
    Ok(())
}

#[test]
fn runs_and_chunks_are_totalled_in_order() -> Result<()> {
    let (input, op) = (items(LEN, functions), op!(|a, b| compose_each(a, b)));
    let totals =
        |len| Vec::from_iter(input.chunks(len).flat_map(|run| run.iter().copied().reduce(compose_each)));
    for dev in devices() {
        let v = dev.upload(&input)?;
        for len in [3, 41, 700, 9000] {
            let by_chunk = v.iter().chunks(len).reduce_or(functions(0), &op).collect()?;
            assert_same(&by_chunk.to_vec()?, &totals(len));
        }
        let (_, by_run) = dev.range(0..LEN).map(op!(|i| i / 700)).runs().reduce(&v, &op).unzip()?;
        assert_same(&by_run.to_vec()?, &totals(700));
    }
    Ok(())
}

/// Each lane has a share of the chunk, so they cannot swap pieces to store them.
#[test]
fn items_change_while_their_chunks_are_totalled() -> Result<()> {
    let input = items(1000, functions);
    let changed = Vec::from_iter(input.iter().map(|&item| compose_each(item, item)));
    let totals = Vec::from_iter(changed.chunks(41).flat_map(|run| run.iter().copied().reduce(compose_each)));
    for dev in devices() {
        let mut v = dev.upload(&input)?;
        let squares = v.iter_mut().map(op!(|item| {
            *item = compose_each(*item, *item);
            *item
        }));
        let found = squares.chunks(41).reduce_or(functions(0), op!(|a, b| compose_each(a, b))).collect()?;
        assert_same(&found.to_vec()?, &totals);
        assert_same(&v.to_vec()?, &changed);
    }
    Ok(())
}

/// The table takes all the shared memory of a small GPU.
#[test]
fn items_change_while_they_are_counted_in_many_bins() -> Result<()> {
    const BINS: usize = 8200;
    for dev in devices() {
        let mut v = DeviceVec::from_elem(&dev, [(0u32, 0u32); 6], 32 * BINS)?;
        let indices = v.iter_mut().enumerate().map(op!(|(position, item)| {
            item[5].1 += 1;
            position % BINS
        }));
        assert_same(&indices.histogram::<u32>(bins::by_index(BINS))?.to_vec()?, &[32; BINS]);
        assert!(v.to_vec()?.iter().all(|item| item[5] == (0, 1)));
    }
    Ok(())
}

#[test]
fn keys_that_tie_at_their_start_are_merged_and_found() -> Result<()> {
    let key = |seed| [scramble(seed) % 50, 1, 2, 3, 4, scramble(seed + 1) % 50];
    let [mut a, mut b] = [items(2500, key), items(1201, key)];
    a.sort();
    b.sort();
    let mut both = [&a[..], &b].concat();
    both.sort();
    let bounds = Vec::from_iter(b.iter().map(|needle| a.partition_point(|key| key < needle)));
    for dev in devices() {
        let (a, b) = (dev.upload(&a)?, dev.upload(&b)?);
        assert_same(&a.iter().assume_sorted().merge(&b).collect()?.to_vec()?, &both);
        assert_same(&a.iter().assume_sorted().lower_bounds(&b).collect::<usize>()?.to_vec()?, &bounds);
    }
    Ok(())
}

/// A short scatter gives its claims up again, but not one that follows a scan.
#[test]
fn one_whole_value_wins_time_after_time() -> Result<()> {
    let (indices, values) = (items(3000, |seed| word(seed) % 700), items(3000, functions));
    for dev in devices() {
        let (at, v) = (dev.upload(&indices)?, dev.upload(&values)?);
        for is_scanned in [false, false, true] {
            let mut target = DeviceVec::from_elem(&dev, [(0, 0); 6], 700)?;
            match is_scanned {
                true => at.iter().inclusive_scan(op!(|_, b| b)).zip(&v).scatter(&mut target)?,
                false => at.iter().zip(&v).scatter(&mut target)?,
            }
            for (index, found) in zip(0.., target.to_vec()?) {
                let offered = Vec::from_iter(
                    zip(&indices, &values).filter(|pair| *pair.0 == index).map(|pair| *pair.1),
                );
                assert!(
                    offered.contains(&found) || offered.is_empty() && found == [(0, 0); 6],
                    "item {index}"
                );
            }
        }
    }
    Ok(())
}
