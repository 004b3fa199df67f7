//! The few greatest items, of the whole and of each chunk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use impel::prelude::*;
use rayon::prelude::*;

use crate::harness::{Case, Entry, Outcome};
use crate::interfaces::{LikeSlice, each_interface};
use crate::streams::words;

pub const CASES: &[Entry] = &[
    ("top_8_u32", |case| top(case, case.n, 8)),
    ("top_1000_u32", |case| top(case, case.n, 1000)),
    ("top_8_of_64s_u32", |case| top(case, 64, 8)),
    ("top_8_of_1000s_u32", |case| top(case, 1000, 8)),
];

/// The `k` greatest, from the greatest down.
pub fn top_serially<T: Copy + Ord>(items: &[T], k: usize) -> Vec<T> {
    let (first, rest) = items.split_at(k.min(items.len()));
    let mut heap: BinaryHeap<_> = first.iter().copied().map(Reverse).collect();
    let Some(&Reverse(mut least)) = heap.peek() else { return Vec::new() };
    for &item in rest {
        if item > least {
            *heap.peek_mut().expect("it has a least") = Reverse(item);
            least = heap.peek().expect("it has a least").0;
        }
    }
    heap.into_sorted_vec().into_iter().map(|item| item.0).collect()
}

fn top(case: &Case, each: usize, k: usize) -> Outcome {
    let (items, is_whole) = (words(case), each == case.n);
    let of_parts =
        |each| items.par_chunks(each).flat_map_iter(|part| top_serially(part, k)).collect::<Vec<_>>();
    let of_whole = || top_serially(&of_parts(case.n.div_ceil(rayon::current_num_threads())), k);
    let expected = if is_whole { of_whole() } else { of_parts(each) };
    case.time("std", || {
        items.chunks(each).map(|part| top_serially(part, k)).reduce(|mut all, more| {
            all.extend(more);
            all
        })
    });
    case.time("rayon", || if is_whole { of_whole() } else { of_parts(each) });
    case.time_bus(4 * case.n, 4 * expected.len());
    each_interface!(case, |side| {
        let items = side.hold(&items)?;
        let found =
            side.time(|| if is_whole { items.par().top_k(k) } else { items.par().chunks(each).top_k(k) })?;
        side.check(&found, &expected)?;
    });
    Ok(())
}
