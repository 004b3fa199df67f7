//! A chunk's items, for stages that need all of them before they can yield the first.

use std::ops::Deref;

/// No chunk has this many items.
const DROPPED: u16 = u16::MAX;

/// The items that are present, side by side.
pub(crate) struct Buffer<T> {
    items: Vec<T>,
    /// Where the item of each position is. It is empty unless some may be missing.
    ranks: Vec<u16>,
}

impl<T: Copy> Buffer<T> {
    /// Calls `item` once with each of a chunk's `len` indices, in order.
    #[inline(always)]
    pub(crate) fn new(len: usize, is_filtered: bool, mut item: impl FnMut(usize) -> Option<T>) -> Self {
        if !is_filtered {
            let items = (0..len).map(|index| item(index).expect("the chain has no gaps")).collect();
            return Self { items, ranks: Vec::new() };
        }
        let mut items = Vec::with_capacity(len);
        let rank = |index| {
            let rank = items.len() as u16;
            item(index).map(|item| items.push(item)).map_or(DROPPED, |()| rank)
        };
        Self { ranks: (0..len).map(rank).collect(), items }
    }

    /// Where the item at `index` of the chunk is, unless it was dropped.
    #[inline(always)]
    pub(crate) fn rank(&self, index: usize, is_filtered: bool) -> Option<usize> {
        match is_filtered {
            true => Some(self.ranks[index]).filter(|&rank| rank != DROPPED).map(usize::from),
            false => Some(index),
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}
