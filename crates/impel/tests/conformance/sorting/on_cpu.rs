//! The ways that the CPU alone has to sort, with each level of vector instructions and any number of threads.

use std::cmp::{Ordering, Reverse};
use std::fmt::Debug;

use impel::prelude::*;
use impel::{Key, key_cmp};

use super::inputs::{random, skewed, special_float, uniform};
use super::sorted_by;
use crate::child::rerun_alone;
use crate::reference::assert_same;

/// Holds a sort of each chunk against `std`'s, with the items compared by their `bits`.
#[track_caller]
fn check<T: Key, B: PartialEq + Debug>(mut items: Vec<T>, each: usize, bits: fn(T) -> B) {
    let expected =
        items.chunks(each).flat_map(|chunk| sorted_by(chunk, key_cmp)).map(bits).collect::<Vec<_>>();
    items.par_mut().chunks_mut(each).sort().unwrap();
    assert_same(&Vec::from_iter(items.into_iter().map(bits)), &expected);
}

#[track_caller]
fn check_pairs<K: Key + PartialEq + Debug>(keys: Vec<K>) {
    let mut pairs = Vec::from_iter(keys.into_iter().zip(0u32..));
    let expected = sorted_by(&pairs, |a, b| key_cmp(&a.0, &b.0));
    pairs.par_mut().sort_by_key(|(key, _)| key).unwrap();
    assert_same(&pairs, &expected);
}

const WHOLE: usize = usize::MAX;

#[test]
fn each_level_sorts_every_short_length_and_every_distribution() {
    // A level that this processor lacks gives way to its best.
    for level in ["avx2", "baseline"] {
        rerun_alone(&[("IMPEL_SIMD", level.as_ref())]);
    }
    for len in (0..70).chain([127, 128, 129, 191, 255, 256, 257, 271, 400]) {
        check(uniform(len).items(|key, _| key as i32), WHOLE, |n| n);
        check(uniform(len).items(|key, _| key | 0u64.wrapping_sub(key & 1)), WHOLE, |n| n);
        check_pairs(uniform(len).items(|key, _| key & 0xc000_0000_0000_0003));
    }
    check(uniform(900).items(|key, i| if i % 4 == 1 { key } else { 1 << 63 }), WHOLE, |n| n);
    for input in skewed(2001) {
        check(input.items(|key, _| key as u32), WHOLE, |n| n);
        check(input.items(|key, _| Reverse(key as i64)), WHOLE, |n| n);
        check_pairs(input.items(|key, _| key));
    }
    check(uniform(40_000).items(|key, _| special_float(key) as f32), WHOLE, f32::to_bits);
    check(uniform(3000).items(|key, _| Reverse(special_float(key))), 1100, |x| x.0.to_bits());
}

#[test]
fn few_values_are_counted_unless_equal_ones_differ() {
    const LEN: usize = 140_000;
    check(uniform(LEN).items(|key, _| key as i8), WHOLE, |n| n);
    check(uniform(2 * LEN).items(|key, _| Reverse(key as u16 % 3)), WHOLE, |n| n);
    check(uniform(LEN).items(|key, _| (key % 9) as f64 - 4.0), WHOLE, f64::to_bits);
    check(uniform(LEN).items(|key, _| [0.0, -0.0, 1.0, f32::NAN][key as usize % 4]), WHOLE, f32::to_bits);
    // A sample shows few values, but there are many more.
    check(uniform(LEN).items(|key, i| if i % 16 == 0 { key as u32 } else { 7 }), WHOLE, |n| n);
}

#[test]
fn falling_rows_keep_the_order_of_their_ties() {
    for len in [100, 40_000] {
        check_pairs(Vec::from_iter((0..len).rev()));
        for tied in [|n: u64| n.max(1), |n| n / 3, |n| n / 1500 * 999, |n| n - u64::from(n % 512 == 63)] {
            check_pairs(Vec::from_iter((0..len).rev().map(tied)));
        }
        check(
            Vec::from_iter((0..len).rev().map(|n| [-0.0, 0.0].get(n as usize).map_or(n as f32, |&x| x))),
            WHOLE,
            f32::to_bits,
        );
    }
}

#[test]
fn many_falling_rows_are_not_left_reversed_if_one_is_out_of_place() {
    // They are more than one core would mirror, in parts of 512.
    for len in [70_000u64, 70_001] {
        for flaw in [1, 512, 700, len / 2, len / 2 + 1, len - 512, len - 1, len] {
            // It ties with the row before it, or is greater.
            for step in [1, 2] {
                check_pairs(Vec::from_iter((0..len).map(|i| len - i + if i == flaw { step } else { 0 })));
            }
        }
    }
}

#[test]
fn wide_keys_that_differ_only_far_down_are_told_apart() {
    check_pairs(uniform(40_000).items(|key, i| (u128::from(key % 3) << 126) | u128::from(random(i) % 999)));
}

#[test]
fn keys_of_more_than_128_bits_are_compared_where_their_starts_are_equal() {
    for (len, starts) in [(15, 2), (3000, 400), (35_000, 1), (35_000, 9000)] {
        check_pairs(Vec::from_iter((0..len).map(|i| [7, random(i) % starts, random(len + i) % 50])));
    }
    let rows = uniform(300).items(|key, _| ([key as u8 % 3; 17], special_float(key >> 8)));
    check(rows, 100, |(bytes, x)| (bytes, x.to_bits()));
}

#[test]
fn rows_that_are_too_large_to_deal_are_sorted_by_index() {
    let rows = uniform(14_000).items(|key, i| (key as u8, [i as u32; 40]));
    let expected = sorted_by(&rows, |a, b| a.0.cmp(&b.0));
    let [mut by_key, mut by_comparator] = [rows.clone(), rows];
    by_key.par_mut().sort_by_key(|row| row.0).unwrap();
    by_comparator.par_mut().sort_by(|a, b| a.0.cmp(&b.0)).unwrap();
    assert_same(&by_key, &expected);
    assert_same(&by_comparator, &expected);
}

#[test]
fn dense_keys_with_outliers_are_stable() {
    check_pairs(uniform(40_000).items(|key, i| if i % 9000 == 5 { key } else { (1 << 62) + key % 200 }));
}

#[test]
fn ties_fall_alike_with_any_number_of_threads() {
    let items = uniform(50_000).items(|key, i| (key as u16 % 5000, i));
    let by_key = |a: (u16, usize), b: (u16, usize)| -> Ordering { a.0.cmp(&b.0) };
    let [alone, shared] = [1, 5].map(|threads| {
        let (pool, mut items) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), items.clone());
        pool.install(|| items.par_mut().sort_unstable_by(by_key)).unwrap();
        items
    });
    assert!(alone.is_sorted_by_key(|item| item.0));
    assert_same(&shared, &alone);
}
