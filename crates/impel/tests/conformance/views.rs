//! Chains that read another at other positions, and what else Thrust's fancy iterators do.

use std::iter::{repeat_n, zip};

use impel::prelude::*;
use impel::random::Permutation;
use impel::{Error, Result};

use crate::devices::devices;
use crate::inputs::{items, of_each_length, word};
use crate::reference::{assert_agrees, assert_same, inclusive};

/// From empty to a few tiles.
fn inputs() -> Vec<Vec<u32>> {
    [0, 1, 2, 65, 1024, 2049].map(|len| items(len, word)).into()
}

#[test]
fn gather_takes_indices_from_any_chain() {
    assert_agrees!(
        of_each_length(word),
        |v| {
            let len = v.len() as u32;
            v.gather(v.map(op!(|n| n % len))).collect()
        },
        {
            let table = Vec::from_iter(v.clone());
            v.map(move |n| table[n as usize % table.len()])
        },
    );
    assert_agrees!(
        inputs(),
        |v| {
            let len = v.len();
            let indices = v.map(op!(|n| n as i8)).filter(op!(|i| i >= 0 && (i as usize) < len));
            v.enumerate().rev().gather(indices).collect()
        },
        {
            let table = Vec::from_iter(v.clone().enumerate().rev());
            v.filter_map(move |n| table.get(n as i8 as usize).copied())
        },
    );
}

#[test]
fn gather_moves_items_of_any_size_and_alignment() -> Result<()> {
    fn check<T: Element + PartialEq + std::fmt::Debug>(item: fn(usize) -> T, skipped: usize) -> Result<()> {
        let (table, indices) = (items(70, item), items(300, |seed| word(seed) as u16 % 60));
        for dev in devices() {
            let found =
                dev.upload(&table)?.slice(skipped..).iter().gather(&dev.upload(&indices)?).collect()?;
            assert_same(
                &found.to_vec()?,
                &Vec::from_iter(indices.iter().map(|&i| table[skipped + i as usize])),
            );
        }
        Ok(())
    }
    check(|seed| [seed as u8, 1, word(seed) as u8], 1)?;
    check(|seed| (word(seed), seed as u16), 0)?;
    check(|seed| std::array::from_fn::<_, 96, _>(|k| word(seed + k)), 0)
}

#[test]
fn strided_repeated_and_tiled_views_nest() {
    assert_agrees!(inputs(), |v| v.skip(1).step_by(3).collect(), v.skip(1).step_by(3));
    assert_agrees!(inputs(), |v| v.step_by(usize::MAX).collect(), v.take(1));
    assert_agrees!(
        inputs(),
        |v| v.repeat_each(3).rev().skip(1).tiled(2).skip(3).step_by(5).rev().collect(),
        {
            let once = Vec::from_iter(v.flat_map(|n| repeat_n(n, 3)).rev().skip(1));
            once.repeat(2).into_iter().skip(3).step_by(5).rev()
        }
    );
    assert_agrees!(inputs(), |v| v.repeat_each(0).chain(v).chain(v.tiled(0)).collect(), v);
}

#[test]
fn chained_parts_feed_any_later_stage() {
    assert_agrees!(
        inputs(),
        |v| v
            .rev()
            .chain(v.skip(2).map(op!(|n| n / 2)))
            .skip(1)
            .rev()
            .inclusive_scan(op!(|a, b| a ^ b))
            .filter(op!(|n| n % 3 == 0))
            .collect(),
        {
            let both = Vec::from_iter(v.clone().rev().chain(v.skip(2).map(|n| n / 2)).skip(1));
            inclusive(both.into_iter().rev(), |a, b| a ^ b).filter(|n| n % 3 == 0)
        },
    );
}

#[test]
fn views_and_stages_that_see_neighbours_mix() {
    assert_agrees!(
        inputs(),
        |v| v.windows::<2>().step_by(2).map(op!(|[a, b]| (a ^ b) % 3)).tiled(2).dedup().collect(),
        {
            let steps = zip(v.clone(), v.skip(1)).step_by(2).map(|(a, b)| (a ^ b) % 3);
            let mut twice = Vec::from_iter(steps).repeat(2);
            twice.dedup();
            twice
        },
    );
}

#[test]
fn only_the_items_of_a_view_are_evaluated() -> Result<()> {
    for dev in devices() {
        let quotients = dev.range(0..3001).map(op!(|n| 6 / (n % 2)));
        assert_eq!(quotients.skip(1).step_by(2).chain(dev.repeat(1, 5)).sum()?, 1500 * 6 + 5);
    }
    Ok(())
}

#[test]
fn views_that_repeat_nothing_can_be_written() -> Result<()> {
    let (a, b) = (items(1500, word), items(701, word));
    let mut expected = [&a[..], &b].concat();
    zip(expected.iter_mut().rev().step_by(2), 0..).for_each(|(slot, n)| *slot = n);
    let order = Permutation::new(b.len(), 3);
    (0..100).for_each(|draw| expected[a.len() + order.get(draw)] ^= 1);
    for dev in devices() {
        let (mut a, mut b) = (dev.upload(&a)?, dev.upload(&b)?);
        a.iter_mut().chain(&mut b).rev().step_by(2).assign(dev.range(0..1101))?;
        b.iter_mut().shuffled(3).take(100).for_each(op!(|n| *n ^= 1))?;
        assert_same(&[a.to_vec()?, b.to_vec()?].concat(), &expected);
    }
    Ok(())
}

#[test]
fn a_shuffled_view_follows_its_permutation() {
    assert_agrees!(inputs(), |v| v.shuffled(9).collect(), {
        let (order, table) = (Permutation::new(v.len(), 9), Vec::from_iter(v));
        (0..table.len()).map(move |i| table[order.get(i)])
    });
}

#[test]
fn an_impossible_view_is_an_error() {
    let is_refused = |outcome: Result<usize>, reason| matches!(outcome, Err(Error::Unsupported(text)) if text.contains(reason));
    for dev in devices() {
        let all = || dev.range(0..u64::MAX);
        assert!(is_refused(all().step_by(0).count(), "a step of 0"));
        assert!(is_refused(all().tiled(2).take(1).count(), "2^64 items"));
        assert!(is_refused(all().repeat_each(2).take(1).count(), "2^64 items"));
        assert!(is_refused(all().chain(all()).take(1).count(), "2^64 items"));
        assert!(is_refused(all().shuffled(1).take(1).count(), "2^63 items"));
    }
}
