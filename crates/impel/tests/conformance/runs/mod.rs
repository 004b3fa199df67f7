//! The algorithms over neighbours and runs of keys, those that remove or partition items, and those that pick some.

mod compaction;
mod keyed;
mod layouts;
mod neighbours;
mod picking;

use crate::inputs::{scramble, word};

/// Around the sizes of a warp, of its stretch and of a tile. A pass over runs has one more position than items.
const LENGTHS: [usize; 13] = [0, 1, 2, 33, 255, 256, 511, 512, 1025, 4095, 4096, 8192, 20_011];

/// Keys that come back after other runs. In turn, runs have one item, a few, or more than a tile.
pub fn keys(len: usize) -> Vec<u32> {
    let is_head = |index: usize| match (index + len) / 700 % 20 {
        0 => true,
        1..6 => scramble(index + len).is_multiple_of(6),
        _ => false,
    };
    let key = |key: &mut u32, index| {
        *key = (*key + u32::from(is_head(index))) % 5;
        Some(*key)
    };
    (0..len).scan(0, key).collect()
}

fn keys_of_each_length() -> [Vec<u32>; LENGTHS.len()] {
    LENGTHS.map(keys)
}

/// Keys with values.
fn rows(len: usize) -> Vec<(u32, u32)> {
    keys(len).into_iter().zip((len..).map(word)).collect()
}

/// The runs of neighbours for which `is_same` holds.
fn runs_of<T: Copy>(
    items: impl Iterator<Item = T>,
    is_same: fn(T, T) -> bool,
) -> impl Iterator<Item = Vec<T>> {
    Vec::from_iter(Vec::from_iter(items).chunk_by(|&a, &b| is_same(a, b)).map(<[T]>::to_vec)).into_iter()
}

fn differences<T: Copy>(items: impl Iterator<Item = T>, op: fn(T, T) -> T) -> impl Iterator<Item = T> {
    items.scan(None, move |previous, item| {
        Some(previous.replace(item).map_or(item, |previous| op(item, previous)))
    })
}
