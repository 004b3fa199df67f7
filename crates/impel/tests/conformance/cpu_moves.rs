//! The CPU's ways to merge, gather, scatter and rotate that only some types and sizes reach.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::iter::zip;

use impel::Result;
use impel::prelude::*;
use impel::random::Permutation;

use crate::inputs::{affine, compose, items, scramble, word};
use crate::reference::assert_same;
use crate::sorted::{ascending, scattered};

#[test]
fn a_large_table_is_reached_at_scattered_and_then_near_indices() -> Result<()> {
    let mut indices = scattered(3000, 350_000, 1);
    indices[1500..].iter_mut().zip(0..).for_each(|(index, near)| *index = near);
    let (values, mut table) = (items(3000, |seed| [u64::from(word(seed)); 6]), vec![[0; 6]; 350_000]);
    indices.par().zip(&values).filter(|(index, _)| index % 3 > 0).scatter(&mut table)?;
    let last = |&index: &u32| indices.iter().rposition(|&other| other == index && index % 3 > 0);
    let expected =
        Vec::from_iter(indices.iter().map(|index| last(index).map_or([0; 6], |place| values[place])));
    assert_same(&table.par().gather(&indices).collect()?, &expected);
    Ok(())
}

#[test]
fn a_long_scatter_reduce_keeps_its_order_by_tables_and_by_region() -> Result<()> {
    let values = items(140_000, affine);
    for len in [3, 900, 50_000] {
        let (indices, mut expected) = (scattered(values.len(), len, 1), items(len as usize, affine));
        let mut found = expected.clone();
        indices.par().zip(&values).scatter_reduce(&mut found, compose)?;
        for (&index, &value) in zip(&indices, &values) {
            expected[index as usize] = compose(expected[index as usize], value);
        }
        assert_same(&found, &expected);
    }
    Ok(())
}

#[test]
fn a_union_too_large_for_the_caches_stops_at_the_end_of_its_room() -> Result<()> {
    let row = |key: u32| (key, [key as u8; 4000]);
    let (a, b) = (Vec::from_iter((0..4200).map(|key| 2 * key)), Vec::from_iter((0..4200).map(|key| 3 * key)));
    let mut out = vec![row(1); 6001];
    let union = a.par().map(row).assume_sorted_by_key(|(key, _)| key).union(b.par().map(row));
    assert!(union.compact_to(&mut out[..6000]).is_err());
    let keys = (0..).filter(|key| key % 2 == 0 && *key < 8400 || key % 3 == 0);
    assert!(out.into_iter().eq(keys.take(6000).chain([1]).map(row)));
    Ok(())
}

#[test]
fn items_of_a_few_words_are_merged_and_replaced_whole() -> Result<()> {
    let names = ["a", "b"];
    let rows =
        |seed| Vec::from_iter(ascending(700, 500, seed).into_iter().map(|key| (key as u16, names[seed])));
    let (a, b) = (rows(0), rows(1));
    let (mut found, mut expected) =
        (a.par().assume_sorted_by_key(|row| row.0).merge(&b).collect()?, [&a[..], &b].concat());
    expected.sort();
    assert_same(&found, &expected);
    found.par_mut().replace_if(|(key, name)| key > 400 && name == "b", (0, "c"))?;
    expected.iter_mut().filter(|(key, name)| *key > 400 && *name == "b").for_each(|row| *row = (0, "c"));
    assert_same(&found, &expected);
    Ok(())
}

#[test]
fn a_long_slice_rotates_by_any_count() -> Result<()> {
    const LEN: u32 = 12_001;
    let mut rows = Vec::from_iter((0..LEN).map(|number| [number; 25]));
    let mut first = 0;
    for count in [0, 1, 700, 2700, LEN / 2, 7500, LEN - 2700, LEN - 700, LEN - 1, LEN] {
        rows.par_mut().rotate_left(count as usize)?;
        first += count;
        assert!(zip(&rows, first..).all(|(row, number)| *row == [number % LEN; 25]), "by {count}");
    }
    Ok(())
}

#[test]
fn many_needles_in_a_short_table_are_placed_however_its_keys_are_spread() -> Result<()> {
    let odd = [f32::NAN, f32::INFINITY, f32::MIN, -0.0, 0.0];
    for spread in [|n: u32| n as f32 - 50.0, |n| 1.0 + n as f32 / 128.0, |n| (n as f32).exp2(), |_| 0.0] {
        let table = Vec::from_iter(ascending(70, 90, 1).into_iter().map(|n| spread(n + 5)));
        let needles = Vec::from_iter(odd.into_iter().chain((0..1200).map(|n| spread(n % 100))));
        let bounds = |needle: f32| {
            let passes =
                |key: f32, or_equal: bool| key < needle || or_equal && key == needle || needle.is_nan();
            [false, true].map(|or_equal| table.partition_point(|&key| passes(key, or_equal))).into()
        };
        let found = table.par().assume_sorted().equal_ranges(&needles).collect::<(usize, usize)>()?;
        assert_same(&found, &Vec::from_iter(needles.into_iter().map(bounds)));
    }
    Ok(())
}

#[test]
fn integers_that_do_not_repeat_are_combined_by_the_vector() -> Result<()> {
    fn check<K: Key + Ord + Debug>(key: fn(u32) -> K) -> Result<()> {
        for (len, values) in [(200, 150), (3100, 3000), (3100, 9000)] {
            let [a, b] =
                [1, 2].map(|seed| BTreeSet::from_iter(scattered(len, values, seed).into_iter().map(key)));
            let [first, second] = [&a, &b].map(|set| Vec::from_iter(set.iter().copied()));
            let (sorted, mut all) = (first.par().assume_sorted(), [&first[..], &second].concat());
            all.sort();
            assert_same(&sorted.merge(&second).collect()?, &all);
            assert!(sorted.union(&second).collect()?.iter().eq(a.union(&b)));
            assert!(sorted.intersection(&second).collect()?.iter().eq(a.intersection(&b)));
            assert!(sorted.difference(&second).collect()?.iter().eq(a.difference(&b)));
            assert!(sorted.symmetric_difference(&second).collect()?.iter().eq(a.symmetric_difference(&b)));
        }
        Ok(())
    }
    check(|n| n as i32 - 100)?;
    check(|n| Reverse(u64::from(n) << 50))
}

#[test]
fn wide_items_are_kept_up_to_the_end_of_their_room() -> Result<()> {
    let (blank, is_even) = ([7; 5], |item: [u64; 5]| item[0].is_multiple_of(2));
    for len in [3, 5000] {
        let wide = items(len, |seed| [u64::from(word(seed)); 5]);
        let (even, odd): (Vec<_>, Vec<_>) = wide.iter().partition(|&&item| is_even(item));
        for room in [0, even.len() / 2, even.len(), len] {
            let [mut kept, mut passed, mut failed] = [(); 3].map(|()| wide.clone());
            [&mut kept, &mut passed, &mut failed]
                .into_iter()
                .try_for_each(|out| out.par_mut().fill(blank))?;
            let fits = wide.par().filter(is_even).compact_to(&mut kept[..room]).is_ok();
            let both_fit = wide.par().partition_to(&mut passed[..room], &mut failed, is_even).is_ok();
            assert_eq!([fits, both_fit], [room >= even.len(); 2]);
            let padded = |start: &[[u64; 5]]| [start, &vec![blank; len - start.len()]].concat();
            assert_same(&kept, &padded(&even[..room.min(even.len())]));
            assert_same(&passed, &kept);
            assert_same(&failed, &padded(&odd));
        }
    }
    Ok(())
}

#[test]
fn many_wide_items_are_kept_in_place_and_partitioned() -> Result<()> {
    let (wide, is_even) =
        (items(30_000, |seed| [scramble(seed); 5]), |item: [u64; 5]| item[0].is_multiple_of(2));
    let (even, odd): (Vec<_>, Vec<_>) = wide.iter().partition(|&&item| is_even(item));
    let [mut by_test, mut by_mask] = [wide.clone(), wide.clone()];
    let len = by_test.par_mut().retain(is_even)?;
    assert_same(&by_test[..len], &even);
    let len = by_mask.par_mut().retain_where(wide.par().map(is_even))?;
    assert_same(&by_mask[..len], &even);
    assert!(wide.par().partition(is_even)? == (even, odd));
    Ok(())
}

#[test]
fn small_items_are_repeated_any_few_times() -> Result<()> {
    for (len, times) in [1, 3, 50, 60_001].into_iter().flat_map(|len| [1, 3, 8, 9].map(|times| (len, times)))
    {
        let (numbers, mut found) = (items(len, word), vec![7; len * times + 8]);
        numbers.par().repeat_each(times).write_to(&mut found[..len * times])?;
        let expected = numbers.iter().flat_map(|&number| std::iter::repeat_n(number, times)).chain([7; 8]);
        assert_same(&found, &Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
fn a_shuffled_view_keeps_its_order_in_grids_of_each_size() -> Result<()> {
    for len in (0..70).chain([255, 257, 777, 4097, 16_257, 16_384, 16_385]) {
        let (numbers, order) = (Vec::from_iter(0..len), Permutation::new(len, 5));
        let expected = Vec::from_iter((0..len).map(|index| order.get(index)));
        assert_same(&numbers.par().shuffled(5).collect()?, &expected);
    }
    Ok(())
}
