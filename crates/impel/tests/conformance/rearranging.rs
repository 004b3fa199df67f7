//! Reversing, swapping, rotating, replacing and shuffling in place.

use std::collections::HashMap;

use impel::Result;
use impel::prelude::*;

use crate::devices::{devices, is_real_gpu};
use crate::inputs::{items, of_each_length, word};
use crate::random::assert_even;
use crate::reference::assert_same;

/// Long enough to be dealt into buckets, with a last tile that is partial.
const DEALT: usize = (1 << 20) + 1000;

/// For each input, `$change` leaves what `$serial` does, on every device and through `par_mut`.
macro_rules! assert_changes {
    ($inputs:expr, |$items:ident| $change:expr, $serial:expr) => {
        for input in $inputs {
            let (mut expected, mut found) = (input.clone(), input.clone());
            let $items = &mut expected;
            $serial;
            let mut $items = found.par_mut();
            $change?;
            assert_same(&found, &expected);
            for dev in devices() {
                let mut $items = dev.upload(&input)?;
                $change?;
                assert_same(&$items.to_vec()?, &expected);
            }
        }
    };
}

#[test]
fn reverse_and_rotate_move_every_item() -> Result<()> {
    assert_changes!(of_each_length(word), |v| v.reverse(), v.reverse());
    assert_changes!([items(2051, |seed| [seed as u8; 3])], |v| v.reverse(), v.reverse());
    let mut long = items(140_001, word);
    long.par_mut().reverse()?;
    assert!(long.into_iter().rev().eq(items(140_001, word)));
    assert_changes!([items(700, word), items(9000, word)], |v| v.rotate_left(700), v.rotate_left(700));
    assert_changes!([items(9000, word)], |v| v.rotate_right(1), v.rotate_right(1));
    Ok(())
}

#[test]
fn swap_with_slice_exchanges_slices_of_any_alignment() -> Result<()> {
    let mut expected = items(9001, word);
    let input = expected.clone();
    expected[1..].rotate_left(4500);
    for dev in devices() {
        let mut v = dev.upload(&input)?;
        let (mut front, back) = v.split_at_mut(4501);
        front.slice_mut(1..).swap_with_slice(back)?;
        assert_same(&v.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn replace_changes_only_what_matches() -> Result<()> {
    let inputs = of_each_length(|seed| word(seed) as u8 % 4);
    assert_changes!(&inputs, |v| v.replace(2, 9), v.iter_mut().filter(|n| **n == 2).for_each(|n| *n = 9));
    assert_changes!(
        [items(5000, |seed| (word(seed), seed as u64))],
        |v| v.replace_if(op!(|(n, _)| n % 3 == 0), (0, 1)),
        v.iter_mut().filter(|(n, _)| n % 3 == 0).for_each(|item| *item = (0, 1))
    );
    for dev in devices() {
        let mut floats = dev.upload(&[-0.0, f32::NAN, 0.0])?;
        floats.replace(f32::NAN, 2.0).and(floats.replace(0.0, 1.0))?;
        assert_eq!(format!("{floats:?}"), "[1.0, NaN, 1.0]");
    }
    Ok(())
}

fn shuffled(len: usize, seed: u64) -> Vec<u32> {
    let mut order = Vec::from_iter(0..len as u32);
    order.par_mut().shuffle(seed).unwrap();
    order
}

#[test]
fn a_seed_gives_one_order_on_every_device_and_for_every_type() -> Result<()> {
    for len in [0, 1, 2, 5, 17, 1000, 4097, 10_240, 10_241, DEALT] {
        let order = shuffled(len, 11);
        assert_same(&order.par().sorted()?, &Vec::from_iter(0..len as u32));
        for dev in devices() {
            let mut words = dev.range(0..len as u32).collect()?;
            words.shuffle(11)?;
            assert_same(&words.to_vec()?, &order);
            if len == 17 || len == DEALT && is_real_gpu(&dev) {
                let mut rows = dev.range(0..len as u32).map(op!(|n| [n; 5])).collect()?;
                rows.shuffle(11)?;
                assert_same(&rows.to_vec()?, &Vec::from_iter(order.iter().map(|&n| [n; 5])));
            }
        }
    }
    Ok(())
}

/// Programs keep seeds, so a change to these is a breaking one.
#[test]
fn a_seed_keeps_its_order() {
    assert_eq!(shuffled(10, 11)[..5], [3, 1, 4, 0, 6]);
    assert_eq!(shuffled(DEALT, 11)[..5], [228_883, 210_547, 227_450, 909_545, 306_875]);
}

#[test]
fn every_order_of_a_few_items_is_as_likely() {
    for (len, orders) in [(2, 2), (3, 6), (5, 120)] {
        let mut counts = HashMap::new();
        (0..6000).for_each(|seed| *counts.entry(shuffled(len, seed)).or_insert(0) += 1);
        assert_eq!(counts.len(), orders);
        assert_even(&Vec::from_iter(counts.into_values()));
    }
}

#[test]
fn neighbouring_seeds_give_unrelated_orders() {
    let mut counts = [0; 30 * 30];
    for seed in 0..300 {
        std::iter::zip(shuffled(30, seed), shuffled(30, seed + 1))
            .for_each(|(a, b)| counts[(a * 30 + b) as usize] += 1);
    }
    assert_even(&counts);
}

#[test]
fn a_long_shuffle_keeps_no_trace_of_tiles_or_neighbours() {
    let order = Vec::from_iter(shuffled(DEALT, 5).into_iter().map(|item| item as usize));
    let mut places = vec![0; DEALT];
    order.iter().enumerate().for_each(|(place, &item)| places[item] = place);
    let region = |position: usize| position * 64 / DEALT;
    let assert_unrelated = |pair: &dyn Fn(usize) -> (usize, usize)| {
        let mut counts = [0; 64 * 64];
        (0..DEALT).map(pair).for_each(|(a, b)| counts[a * 64 + b] += 1);
        assert_even(&counts);
    };
    assert_unrelated(&|place| (region(place), region(order[place])));
    assert_unrelated(&|place| (place % 64, order[place] % 64));
    for step in [1, 128, 1 << 14] {
        assert_unrelated(&|place| (region(order[place]), region(order[(place + step) % DEALT])));
        assert_unrelated(&|item| (region(places[item]), region(places[(item + step) % DEALT])));
    }
}
