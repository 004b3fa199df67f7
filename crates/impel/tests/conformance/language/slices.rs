//! The methods of slices and arrays.

#![expect(clippy::redundant_closure, clippy::unnecessary_sort_by, reason = "each form has a twin of its own")]

use std::cmp::{self, Reverse};
use std::{array, mem};

use impel::prelude::*;

use super::{below, pairs};

/// Tells lists of small numbers apart.
#[device]
fn digits(items: &[u32]) -> u64 {
    items.iter().fold(1, |digits, &item| digits * 10 + u64::from(item))
}

#[test]
fn parts_are_found_or_missing() {
    let table = [3u32, 1, 4, 1, 5];
    agree!(pairs(&below(6), &below(7)), with [table] => |(len, at)| {
        let (items, at, local) = (&table[..len as usize], at as usize, [7, len, 9]);
        let (front, back) = items.split_at(at.min(items.len()));
        let or_zero = |item: Option<&u32>| item.map_or(0, |item| *item);
        let part = |part: Option<&[u32]>| part.map_or(0, |part| digits(part));
        let split = |parts: Option<(&u32, &[u32])>| parts.map_or((0, 0), |(one, rest)| (*one, digits(rest)));
        (
            [or_zero(items.get(at)), or_zero(items.first()), or_zero(items.last()), or_zero(table.get(at))],
            [or_zero(local.get(at)), or_zero(local[..at.min(3)].get(5))],
            [part(items.get(at..)), part(items.get(2..at)), part(items.get(..=at)), digits(front), digits(back)],
            [split(items.split_first()), split(items.split_last())],
        )
    });
}

#[test]
fn local_arrays_are_changed_in_place() {
    agree!(below(5) => |v| {
        let at = v as usize;
        let mut items: [u32; 6] = array::from_fn(|i| i as u32 + 1);
        items[at..].reverse();
        if let Some(item) = items.get_mut(2 * at) {
            *item = mem::replace(item, 0) + 10;
        }
        let (front, back) = items.split_at_mut(3);
        back[..at / 2].copy_from_slice(&front[..at / 2]);
        front[at.min(3)..].fill(cmp::max(v, 2));
        *items.last_mut().unwrap() += cmp::min(v, 3);
        items.iter_mut().step_by(2).for_each(|item| *item *= 2);
        items.map(|item| (item, item as f32))
    });
}

#[test]
fn slices_compare_item_by_item() {
    let text = *b"abababcab";
    let spans = pairs(&[0usize, 1, 2, 4], &[0usize, 2, 3, 5]);
    agree!(pairs(&spans, &spans), with [text] => |((i, m), (j, n))| {
        let (a, b) = (&text[i..][..m], &text[j..][..n]);
        let tests = [a == b, a < b, a >= b, text[i..i + 2] != text[j..j + 2], a == b"ab", a.contains(&b'c')];
        (tests, a.cmp(b), a.starts_with(b), a.ends_with(b), a.iter().eq(b), a.is_sorted(), a.min(b).len())
    });
}

#[test]
fn sorted_slices_are_searched() {
    let table = [1u32, 3, 3, 3, 4, 8, 8, 11, 12];
    agree!(pairs(&below(10), &below(14)), with [table] => |(len, wanted)| {
        let items = &table[..len as usize];
        // Which of equal items is found is not specified.
        let outcome = |found: Result<usize, usize>| match found {
            Ok(at) => (true, items[at] as usize),
            Err(at) => (false, at),
        };
        (
            [items.partition_point(|&item| item < wanted), table.partition_point(|&item| item <= wanted)],
            outcome(items.binary_search(&wanted)),
            outcome(items.binary_search_by(|item| item.cmp(&wanted))),
            outcome(items.binary_search_by_key(&(2 * wanted), |item| 2 * item)),
        )
    });
}

#[test]
fn local_arrays_are_sorted() {
    agree!(below(40) => |seed| {
        let scramble = |i: usize| (seed + i as u32).wrapping_mul(0x9e37_79b9) >> 28;
        let short: [(u32, u8); 7] = array::from_fn(|i| (scramble(i) / 4, i as u8));
        let (mut by_key, mut by, mut whole, mut floats) = (short, short, short, [0.5, -0.0, seed as f32 - 9.0, 0.0]);
        by_key.sort_by_key(|pair| Reverse(pair.0));
        by[1..].sort_by(|a, b| a.0.cmp(&b.0));
        whole.sort();
        floats.sort_unstable_by(|a, b| a.total_cmp(b));
        let mut long = [0; 40];
        long.iter_mut().enumerate().for_each(|(i, item)| *item = scramble(i * i));
        let mut falling = long;
        long[..seed as usize].sort_unstable();
        falling.sort_unstable_by_key(|&item| !item);
        (by_key, by, whole, floats, long, falling, falling.is_sorted_by(|a, b| a >= b))
    });
}

#[test]
fn an_inconsistent_comparator_leaves_a_permutation() -> impel::Result<()> {
    // The CPU's sort may panic instead.
    for dev in crate::devices::gpus() {
        let shuffled = op!(|mut state: u32| {
            let mut items: [u32; 30] = array::from_fn(|i| 1 << i);
            items.sort_unstable_by(|_, _| {
                state = state.wrapping_mul(747_796_405).wrapping_add(1);
                (state >> 30).cmp(&2)
            });
            items.iter().fold(0, |all, item| all | item)
        });
        assert_eq!(super::mapped(&dev, &below(20), shuffled)?, [(1 << 30) - 1; 20]);
    }
    Ok(())
}
