//! Where segments start, as a kernel finds it out.

use impel_ir::trace::Value;
use impel_macros::{intrinsic, kernel};

use super::intrinsics::*;
use super::maybe::{Items, Maybe};
use super::runs::Keyed;
use super::tile::Tile;
use crate::Element;

/// The addresses of an index of segments, or else the length of even chunks.
#[derive(Clone, Copy, Default, Element)]
pub(crate) struct Marks {
    items: u64,
    heads: u64,
    heads_before: u64,
    /// 0 if no segment is empty.
    numbers: u64,
    /// 0 unless they are even chunks.
    pub(super) chunk_len: u64,
    /// The heads among the first 64 positions of a row of chunks.
    pattern: u64,
}

impl Marks {
    pub(crate) fn at(heads: u64, heads_before: u64, numbers: u64, items: usize) -> Self {
        Self { items: items as u64, heads, heads_before, numbers, ..Self::default() }
    }

    pub(crate) fn every(chunk_len: usize, items: usize) -> Self {
        let pattern = (0..64).step_by(chunk_len).map(|head| 1u64 << head).sum();
        Self { items: items as u64, chunk_len: chunk_len as u64, pattern, ..Self::default() }
    }
}

#[kernel]
impl Marks {
    /// For at least 33 positions from `first` on, a bit that says whether a segment starts or the last one ends there.
    /// A `first` that is too far stands for the end, so padding needs no guards.
    pub(super) fn heads_from(self, first: u64, is_even: bool) -> u64 {
        let first = first.min(self.items);
        if is_even {
            let (past, left) = (first % self.chunk_len, self.items - first);
            let gap = if past == 0 { 0 } else { self.chunk_len - past };
            let starts = if gap < 64 { self.pattern << gap } else { 0 };
            if left < 64 { starts & ((1 << left) - 1) | 1 << left } else { starts }
        } else {
            let words = global::<u32>(self.heads).add(first / 32);
            ((words.add(1).read() as u64) << 32 | words.read() as u64) >> (first as u32 % 32)
        }
    }

    /// How many segments that have items come before the one that holds `position`. That is an item's, or 0.
    pub(super) fn ordinal_at(self, position: u64, is_even: bool) -> u64 {
        if is_even {
            position / self.chunk_len
        } else {
            let heads = global::<u32>(self.heads).add(position / 32).read();
            let within = (heads << (31 - position as u32 % 32)).count_ones();
            global::<u64>(self.heads_before).add(position / 32).read() + within as u64 - 1
        }
    }

    /// The number of the segment with that ordinal.
    pub(super) fn number(self, ordinal: u64, is_even: bool) -> u64 {
        if is_even || self.numbers == 0 { ordinal } else { global::<u64>(self.numbers).add(ordinal).read() }
    }
}

/// The stage that replaces each position with the number of its segment.
#[kernel]
pub(super) fn segment_numbers(
    tile: Tile,
    positions: Registers<Maybe<u64>>,
    marks: Marks,
) -> Registers<Maybe<u64>> {
    let ordinals =
        registers(tile.count(), |k| marks.ordinal_at(positions[k].only_if(tile.has(k)).or(0), false));
    registers(tile.count(), |k| Maybe {
        value: marks.number(ordinals[k], false),
        is_present: positions[k].is_present,
    })
}

/// The stage that says of each item whether it is a head. The tile's positions count up or down from `origin`.
#[kernel]
pub(super) fn segment_heads(
    tile: Tile,
    items: Items,
    origin: u64,
    marks: Marks,
    (is_even, is_reversed): (bool, bool),
) -> Keyed {
    let place = |position| if is_reversed { origin.wrapping_sub(position) } else { origin + position };
    if !is_even {
        tile.look_ahead(|later, count| {
            let lowest = place(later.position(0) + if is_reversed { count as u64 } else { 0 });
            global::<u32>(marks.heads).add(lowest / 32).prefetch(count / 32);
        });
    }
    let last = tile.run - 1;
    let runs = registers(tile.rows, |row| {
        let first = place(tile.position(row * tile.run));
        let below = if is_reversed { first.min(last as u64) } else { 0 };
        let heads = marks.heads_from(first - below, is_even) as u32;
        if is_reversed { heads << (last - below as u32) } else { heads }
    });
    registers(tile.count(), |k| {
        let bit = if is_reversed { last - k % tile.run } else { k % tile.run };
        let is_head = runs[k / tile.run] >> bit & 1 == 1;
        Maybe { value: ((nothing(), is_head), items[k].value), is_present: items[k].is_present }
    })
}

#[intrinsic]
fn nothing() -> Item {
    Value::unit()
}
