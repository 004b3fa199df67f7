//! Holds selections against an insertion sort.

mod in_segments;
mod ranks;
mod top;

use std::cmp::Reverse;

use impel::{Key, key_cmp};

use crate::inputs::word;

/// The key at a position.
type Keys = fn(usize) -> u32;

const DISTRIBUTIONS: [(&str, Keys); 6] = [
    ("random", word),
    ("zeros", |_| 0),
    ("few", |i| word(i) % 3),
    ("rising", |i| i as u32),
    ("falling", |i| !(i as u32)),
    ("periodic", |i| i as u32 % 256),
];

/// The `k` least keys with their positions, which count from `start`.
fn least<K: Key>(keys: impl IntoIterator<Item = K>, start: usize, k: usize) -> Vec<(K, u32)> {
    let mut kept = Vec::<(K, u32)>::new();
    for (key, position) in keys.into_iter().zip(start as u32..) {
        if kept.len() < k || key_cmp(&key, &kept[k - 1].0).is_lt() {
            kept.insert(kept.partition_point(|other| key_cmp(&other.0, &key).is_le()), (key, position));
            kept.truncate(k);
        }
    }
    kept
}

fn greatest<K: Key>(keys: &[K], start: usize, k: usize) -> Vec<(K, u32)> {
    least(keys.iter().copied().map(Reverse), start, k).into_iter().map(|(key, at)| (key.0, at)).collect()
}
