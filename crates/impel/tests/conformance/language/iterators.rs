//! Iterators inside an operator.

#![expect(
    clippy::iter_nth,
    clippy::double_ended_iterator_last,
    clippy::manual_contains,
    clippy::redundant_closure,
    clippy::bind_instead_of_map,
    reason = "each form has a twin of its own"
)]

use super::{below, pairs};

const TABLE: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 9];

/// Checks that each iterator gives the same items, of a table's first `len` and a small `n`.
macro_rules! yield_alike {
    (|$items:ident, $n:ident| [$($iterator:expr),* $(,)?]) => {{
        let table = TABLE;
        agree!(pairs(&[0usize, 1, 5, 8], &[0usize, 1, 3, 9]), with [table] => |(len, $n)| {
            let $items = &table[..len];
            [$({
                let mut hash = 1u64;
                for item in $iterator {
                    hash = hash.wrapping_mul(1_000_003) ^ item as u64;
                }
                hash
            }),*]
        })
    }};
}

#[test]
fn adaptors_keep_their_positions() {
    yield_alike!(|items, n| [
        items.iter().map(|v| v * 2).rev(),
        items.iter().cloned().skip(n).rev(),
        items.iter().copied().take(n).rev(),
        items.iter().zip(n..20).rev().map(|(v, i)| *v as usize * i),
        (250..=255u8).skip(n).zip(items).map(|(a, b)| u32::from(a) + b),
        items.windows(n + 1).map(|window| window[0] + window[n]),
        items.chunks(n + 1).rev().map(|chunk| chunk[0] as usize + 10 * chunk.len()),
        items.chunks_exact(n + 1).map(|chunk| chunk[n]),
        [n, 7, 2].into_iter().rev().step_by(2),
    ]);
}

#[test]
fn adaptors_filter_and_keep_state() {
    yield_alike!(|items, n| [
        items.iter().copied().filter(|v| v % 2 == 1).skip(n),
        items.iter().filter(|&&v| v > 1).map(|v| v + 1).rev().take(n),
        items.iter().filter_map(|v| v.checked_sub(3)).enumerate().map(|(i, v)| i + 10 * v as usize),
        items.iter().copied().filter(|&v| v != 4).step_by(n + 1),
        items.iter().copied().skip_while(|&v| v < 4).take_while(|&v| v as usize != n),
        items.iter().map_while(|&v| (v < 9).then_some(v + 1)),
        items.iter().scan(n, |total, &v| {
            *total += v as usize;
            (*total < 20).then_some(*total)
        }),
        items.iter().chain(&items[items.len() / 2..]).copied().chain(1..3).skip(n),
        (n..).step_by(5).zip(items.iter().filter(|v| **v > 2)).map(|(i, v)| i * *v as usize),
    ]);
}

#[test]
fn consumers_agree() {
    let table = TABLE;
    agree!(pairs(&[0usize, 1, 4, 8], &below(6)), with [table] => |(len, n)| {
        let items = &table[..len];
        let numbered = || items.iter().enumerate();
        let index = |found: Option<(usize, &u32)>| found.map_or(99, |(index, _)| index);
        let value = |found: Option<&u32>| *found.unwrap_or(&99);
        (
            [items.iter().sum::<u32>(), (1..=n).product(), items.iter().fold(n, |total, v| total * 2 + v)],
            [value(items.iter().min()), value(items.iter().max()), value(items.iter().nth(n as usize))],
            [value(items.iter().find(|v| **v > n)), value(items.iter().filter(|v| **v < n).last())],
            [
                index(numbered().min_by_key(|(_, v)| **v)),
                index(numbered().max_by_key(|(_, v)| **v % 4)),
                index(numbered().min_by(|a, b| b.1.cmp(a.1))),
                index(numbered().max_by(|a, b| b.1.cmp(a.1))),
                items.iter().position(|&v| v == n).unwrap_or(99),
                items.iter().filter(|&&v| v > n).count() + 10 * items.iter().skip(2).count(),
            ],
            [items.iter().any(|&v| v == n), items.iter().all(|&v| v >= n), items.iter().copied().ne(3..n)],
            items.iter().copied().reduce(|a, b| a * 3 + b).or(items.iter().find_map(|v| v.checked_sub(n))).unwrap_or(0),
            items.iter().map(|&v| v as f32 / 3.0).sum::<f32>(),
        )
    });
}

#[test]
fn a_named_iterator_moves_on() {
    let table = TABLE;
    agree!(below(10), with [table] => |n| {
        let (mut items, mut evens, mut bytes) = (table.iter(), (0..n).map(|v| 2 * v), 253..=255u8);
        let gap = items.position(|&v| v == n).unwrap_or(99);
        let mut total = 0;
        while let Some(even) = evens.next() {
            total = total * 10 + even + evens.nth(1).unwrap_or(0);
        }
        let was_found = bytes.any(|byte| u32::from(byte) == 250 + n);
        (gap, items.sum::<u32>(), total, was_found, bytes.count())
    });
}

#[test]
fn closures_see_the_items_that_are_skipped() {
    agree!(below(5) => |n| {
        let mut total = 0;
        let mut running = |v| {
            total += v;
            total
        };
        let last = (1..9).map(|v| running(v)).skip(n as usize).step_by(3).last();
        (last.unwrap_or(0), total)
    });
}

#[test]
fn a_captured_vector_is_iterable() {
    let table = TABLE;
    agree!([2u32], with [table] => |v| {
        let mut total = 0;
        for (item, weight) in (v..).zip(&table) {
            total += item * weight;
        }
        for item in &table {
            total += item;
        }
        total
    });
}

#[test]
fn functions_are_passed_by_their_paths() {
    agree!([1.5f32, -4.0] => |v| {
        let mut items = [2.0, v, -0.5];
        items.sort_by(f32::total_cmp);
        (items.map(f64::from), items.into_iter().map(f32::abs).fold(0.0, f32::max), Some(v).and_then(Some).is_some())
    });
}
