//! Where segments start, as a kernel finds it out.
//!
//! Any position may be asked about, so padding needs no guards: one that is too far stands for the last.

use impel_macros::kernel;

use super::intrinsics::*;
use super::maybe::{Maybe, present};
use super::tile::Tile;
use crate::Element;

/// The addresses of an index of segments, or else the length of even chunks. Which it is, a kernel knows while it is
/// traced.
#[derive(Clone, Copy, Default, Element)]
pub(crate) struct Marks {
    items: u64,
    heads: u64,
    heads_before: u64,
    /// 0 if no segment is empty.
    numbers: u64,
    chunk_len: u64,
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

    /// How many segments that have items come before the one that holds `position`.
    pub(super) fn ordinal_at(self, position: u64, is_even: bool) -> u64 {
        let position = position.min(self.items.max(1) - 1);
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
pub(super) fn segment_numbers(positions: Registers<Maybe<u64>>, marks: Marks) -> Registers<Maybe<u64>> {
    let ordinals = registers(positions.count(), |k| marks.ordinal_at(positions[k].or(0), false));
    registers(positions.count(), |k| Maybe {
        value: marks.number(ordinals[k], false),
        is_present: positions[k].is_present,
    })
}

/// The stage that says of each position whether it is a head. The positions count up or down with the tile's own.
#[kernel]
pub(super) fn segment_heads(
    tile: Tile,
    positions: Registers<Maybe<u64>>,
    marks: Marks,
    (is_even, is_reversed): (bool, bool),
) -> Registers<Maybe<((), bool)>> {
    let last = tile.run - 1;
    let runs = registers(tile.rows, |row| {
        let first = positions[row * tile.run].value;
        let below = if is_reversed { first.min(last as u64) } else { 0 };
        let heads = marks.heads_from(first - below, is_even) as u32;
        if is_reversed { heads << (last - below as u32) } else { heads }
    });
    registers(tile.count(), |k| {
        let bit = if is_reversed { last - k % tile.run } else { k % tile.run };
        present(((), runs[k / tile.run] >> bit & 1 == 1))
    })
}
