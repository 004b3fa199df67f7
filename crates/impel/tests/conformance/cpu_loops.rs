//! The CPU's loops that only some types and sizes reach, on ordinary slices.

use std::fmt::Debug;

use impel::Result;
use impel::prelude::*;

use crate::inputs::{affine, compose, items, scramble, word};
use crate::reference::{assert_same, inclusive};

#[test]
fn items_with_padding_or_references_are_packed_and_scattered_whole() -> Result<()> {
    let words = items(1500, word);
    let padded = Vec::from_iter(words.iter().map(|&word| (word as u8, (word >> 8) as u16)));
    let sides = padded.par().partition(|(byte, _)| byte % 3 == 0)?;
    assert_eq!(sides, padded.iter().partition(|(byte, _)| byte % 3 == 0));

    let references = Vec::from_iter(&words);
    let even = references.par().filter(|word| word % 2 == 0).collect()?;
    assert_same(&even, &Vec::from_iter(words.iter().filter(|&word| word % 2 == 0)));
    let mut reversed = vec![&0; words.len()];
    references
        .par()
        .enumerate()
        .map(|(index, word)| (words.len() - 1 - index, word))
        .scatter(&mut reversed)?;
    assert_same(&reversed, &Vec::from_iter(words.iter().rev()));
    Ok(())
}

#[test]
fn a_target_of_many_regions_gets_each_value_in_order() -> Result<()> {
    const TARGET_LEN: usize = 140_000;
    for len in [5000, 20_000] {
        let pairs = items(len, |seed| (scramble(seed) as usize % 1000 * 139, affine(seed)));
        let (mut found, mut expected) = (vec![(1, 0); TARGET_LEN], vec![(1, 0); TARGET_LEN]);
        pairs.iter().for_each(|&(index, value)| expected[index] = compose(expected[index], value));
        pairs.par().scatter_reduce(&mut found, compose)?;
        assert_same(&found, &expected);
    }
    Ok(())
}

#[test]
fn an_output_that_is_written_past_the_caches_has_every_item() -> Result<()> {
    // It starts within a line, and ends within another.
    let numbers = Vec::from_iter(0..(1 << 21) + 2);
    let mut found = vec![u128::MAX; numbers.len() + 2];
    numbers.par().write_to(&mut found[1..=numbers.len()])?;
    assert!(found[1..=numbers.len()] == numbers);
    assert_eq!([found[0], found[numbers.len() + 1]], [u128::MAX; 2]);

    // These items lie across lines.
    let row = |index: usize| [index as u64; 25];
    let mut found = vec![[u64::MAX; 25]; 170_002];
    let len = found.len() - 2;
    numbers[..len].par().map(|index| row(index as usize)).write_to(&mut found[1..=len])?;
    assert!(found[1..=len].iter().enumerate().all(|(index, found)| *found == row(index)));
    assert_eq!([found[0], found[len + 1]], [[u64::MAX; 25]; 2]);
    Ok(())
}

fn check_slice_scans<T: Copy + Send + Sync + PartialEq + Debug>(
    items: &[T],
    combine: fn(T, T) -> T,
) -> Result<()> {
    let totals = Vec::from_iter(inclusive(items.iter().copied(), combine));
    let (mut found, (first, rest)) = (items.to_vec(), (items[0], &items[1..]));
    found[1..].par_mut().exclusive_scan_in_place(first, combine)?;
    assert_same(&found[1..], &totals[..rest.len()]);
    assert_same(&items.par().inclusive_scan(combine).collect()?, &totals);
    assert_same(&items.par().map(|item| item).inclusive_scan(combine).collect()?, &totals);
    assert_same(
        &rest.par().map(|item| item).exclusive_scan(first, combine).collect()?,
        &totals[..rest.len()],
    );
    Ok(())
}

#[test]
fn a_scan_of_wide_floats_rounds_alike_with_any_number_of_threads() {
    let numbers = items(30_001, |seed| f64::from(word(seed)) / 7.0);
    let [alone, shared] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let totals = numbers.par().map(|x| (x, 1.0 / x)).inclusive_scan(|a, b| (a.0 + b.0, a.1 + b.1));
        pool.install(|| totals.collect()).unwrap()
    });
    assert_same(&shared, &alone);
}

#[test]
fn slices_are_scanned_in_order_by_any_number_of_threads() -> Result<()> {
    let last_marked = |a: u64, b: u64| if b % 64 == 1 { b } else { a };
    let wide = |a: [(u32, u32); 5], b: [(u32, u32); 5]| [compose(a[0], b[0]), a[1], b[2], a[3], b[4]];
    for (threads, len) in [(1, 2), (1, 257), (1, 1031), (1, 17_003), (4, 41_003)] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            check_slice_scans(&items(len, |seed| word(seed) as u8), u8::wrapping_add)?;
            check_slice_scans(&items(len, scramble), last_marked)?;
            check_slice_scans(&items(len, |seed| [affine(seed); 5]), wide)
        })?;
    }
    Ok(())
}

#[test]
fn the_first_of_equal_extremes_is_found_in_any_batch() -> Result<()> {
    let shapes: [fn(usize) -> u16; 3] = [|seed| word(seed) as u16 % 500, |seed| seed as u16 / 3, |_| 7];
    for (len, shape) in [1, 63, 65, 1025, 2191].into_iter().flat_map(|len| shapes.map(|shape| (len, shape))) {
        let keys = items(len, shape);
        let (least, greatest) = (*keys.iter().min().unwrap(), *keys.iter().max().unwrap());
        let position = |wanted| keys.iter().position(|&key| key == wanted).unwrap();
        let positions = Some((position(least), position(greatest)));
        assert_eq!(keys.par().minmax()?, Some((least, greatest)));
        assert_eq!(keys.par().position_minmax()?, positions);
        assert_eq!(keys.par().position_minmax_by_key(u32::from)?, positions);
        let rows = Vec::from_iter(keys.iter().map(|&key| [u64::from(key); 6]));
        assert_eq!(rows.par().position_minmax()?, positions);
        assert_eq!(rows.par().max()?, Some([greatest.into(); 6]));
        assert_eq!(rows.par().find(|row| row[5] == u64::from(greatest))?, Some([greatest.into(); 6]));
    }
    Ok(())
}

#[test]
fn a_few_slow_items_are_shared_even_after_many_quick_passes() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let threads_taken = |pause| {
        let thread_bit = |_| {
            std::thread::sleep(std::time::Duration::from_millis(pause));
            1u32 << rayon::current_thread_index().unwrap()
        };
        [(); 40].par().map(thread_bit).reduce(|a, b| a | b).map(|bits| bits.unwrap().count_ones())
    };
    pool.install(|| {
        assert!(threads_taken(5)? > 1);
        (0..3).try_for_each(|_| threads_taken(0).map(drop))?;
        assert!((0..4).any(|_| threads_taken(5).unwrap() > 1));
        Ok(())
    })
}
