//! The segments that have items, as a pass on the CPU walks them.

use std::ops::Range;
use std::slice;

use super::Cuts;
use crate::cpu::{Chunk, Room, spread};

/// Those segments by their ordinals, which skip the empty ones.
#[derive(Clone, Copy)]
pub(crate) struct Occupied<'s> {
    /// The length of even segments, or 0 if there is an index.
    each: usize,
    items: usize,
    offsets: &'s [usize],
    index: HostIndex<'s>,
}

/// The columns of an [`Index`](super::index::Index).
#[derive(Clone, Copy, Default)]
pub(super) struct HostIndex<'s> {
    pub(super) heads: &'s [u32],
    pub(super) heads_before: &'s [usize],
    pub(super) numbers: &'s [usize],
}

impl HostIndex<'_> {
    #[inline(always)]
    pub(super) fn ordinal_at(self, position: usize) -> usize {
        let within = (self.heads[position / 32] << (31 - position % 32)).count_ones() as usize;
        self.heads_before[position / 32] + within - 1
    }

    #[inline(always)]
    pub(super) fn number(self, ordinal: usize) -> usize {
        self.numbers.get(ordinal).copied().unwrap_or(ordinal)
    }
}

impl<'s> Cuts<'s> {
    /// For a pass on the CPU over so many items.
    #[inline]
    pub(crate) fn occupied(self, items: usize) -> Occupied<'s> {
        match self {
            Self::Every(each) => Occupied { each, items, offsets: &[], index: HostIndex::default() },
            Self::At(segments) => Occupied {
                each: 0,
                items,
                offsets: segments.offsets().host_items(),
                index: segments.index().on_host(),
            },
        }
    }
}

impl Occupied<'_> {
    /// The ordinal of the segment that holds a position.
    #[inline(always)]
    fn at(&self, position: usize) -> usize {
        position.checked_div(self.each).unwrap_or_else(|| self.index.ordinal_at(position))
    }

    /// The segments that end in a chunk, and how many of its items they have. The rest are of one that goes on.
    #[inline(always)]
    pub(crate) fn ending_in(&self, chunk: Chunk<'_>) -> (Range<usize>, usize) {
        let first = if chunk.start == 0 { 0 } else { self.at(chunk.start) };
        if chunk.is_last {
            return (first..self.at(self.items - 1) + 1, chunk.len);
        }
        let open = self.at(chunk.start + chunk.len);
        (first..open, if open == first { 0 } else { self.end(open - 1) - chunk.start })
    }

    /// A segment's number among all of them.
    #[inline(always)]
    pub(crate) fn number(&self, ordinal: usize) -> usize {
        self.index.number(ordinal)
    }

    /// Whether each segment's number is its ordinal.
    #[inline(always)]
    pub(crate) fn is_all(&self) -> bool {
        self.index.numbers.is_empty()
    }

    /// The position after a segment's last.
    #[inline(always)]
    pub(crate) fn end(&self, ordinal: usize) -> usize {
        match self.each {
            0 => self.offsets[self.number(ordinal) + 1],
            each => (ordinal + 1).saturating_mul(each).min(self.items),
        }
    }

    /// Where in the chunk each of the segments that are `ended` in it ends, and then the chunk's length.
    #[inline(always)]
    pub(crate) fn ends(&self, chunk: Chunk<'_>, ended: Range<usize>) -> Room<u16> {
        let (room, start, count) = (chunk.room::<u16>(ended.len() + 1), chunk.start, ended.len());
        // SAFETY: the room has that many slots.
        let put = |part, end: usize| unsafe { *room.at(part) = end as u16 };
        if self.each > 0 {
            let first = self.end(ended.start) - start;
            (0..count).for_each(|part| put(part, chunk.len.min(first + part * self.each)));
        } else if self.is_all() {
            self.offsets[1..][ended].iter().enumerate().for_each(|(part, end)| put(part, end - start));
        } else {
            ended.enumerate().for_each(|(part, ordinal)| put(part, self.end(ordinal) - start));
        }
        put(count, chunk.len);
        room
    }

    /// A flag for each position of the chunk, which says whether a segment starts there or the items end.
    pub(crate) fn heads(self, chunk: Chunk<'_>) -> Room<bool> {
        let (room, start, end) = (chunk.room::<bool>(chunk.len), chunk.start, chunk.start + chunk.len);
        // SAFETY: the room has that many slots, and each way writes them all before it takes them for flags.
        unsafe {
            if self.each == 0 {
                spread(self.index.heads, start, slice::from_raw_parts_mut(room.at(0).cast(), end - start));
                return room;
            }
            room.at(0).write_bytes(0, end - start);
            let flags = slice::from_raw_parts_mut(room.at(0), end - start);
            let first = (self.each - start % self.each) % self.each;
            flags.iter_mut().skip(first).step_by(self.each).for_each(|flag| *flag = true);
            flags.get_mut(self.items - start).into_iter().for_each(|flag| *flag = true);
        }
        room
    }
}
