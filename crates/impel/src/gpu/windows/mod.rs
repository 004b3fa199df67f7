//! Shares segments out among blocks. Each has a *window* of positions, and takes the segments that start there.

mod bounds;

use impel_macros::kernel;

pub(super) use self::bounds::{Bounds, find_bounds};
use super::intrinsics::*;
use super::launch::Blocks;
use super::marks::Marks;
use super::table::Table;
use crate::Element;
use crate::segments::Cuts;

/// Windows are no shorter than this just to keep more multiprocessors busy.
const MIN_STRIDE: usize = 1024;
/// The segments that a thread looks at for long ones.
const LISTED_EACH: u32 = 8;

#[derive(Clone, Copy, Default, Element)]
pub(super) struct Windows {
    marks: Marks,
    /// The address of the segments' offsets, unless they are even chunks.
    offsets: u64,
    segments: u64,
    /// The length of each window.
    pub(super) stride: u32,
    pub(super) count: u32,
    /// The further blocks that list long segments.
    listers: u32,
    /// The longest segment that a block may meet.
    pub(super) longest: u32,
    /// How many blocks run at once.
    resident: u32,
}

impl Windows {
    pub(super) fn new(cuts: Cuts<'_>, len: usize, shape: Blocks, resident: usize) -> Self {
        let (tile, longest, segments) = (shape.items as usize, cuts.longest(len), cuts.count(len));
        let fair = len.div_ceil(resident).max(MIN_STRIDE);
        let (stride, has_long) = match cuts {
            Cuts::Every(each) if each <= tile => (fair.div_ceil(each).min(tile / each) * each, false),
            Cuts::At(_) if len <= tile => (fair.next_multiple_of(32).min(tile), false),
            Cuts::At(_) if longest <= tile / 2 => (fair.min(tile - longest) / 32 * 32, false),
            _ => (tile / 4 * 3 / 32 * 32, true),
        };
        let offsets = match cuts {
            Cuts::Every(_) => 0,
            Cuts::At(segments) => segments.offsets().address(),
        };
        let listers = if has_long { segments.div_ceil((LISTED_EACH * shape.threads) as usize) } else { 0 };
        Self {
            marks: cuts.marks(len),
            offsets,
            segments: segments as u64,
            stride: stride as u32,
            count: len.div_ceil(stride) as u32,
            listers: listers as u32,
            longest: longest.min(tile) as u32,
            resident: resident as u32,
        }
    }

    pub(super) fn blocks(self) -> u32 {
        self.count + self.listers
    }

    /// The most segments that are too long for their blocks.
    pub(super) fn most_listed(self) -> usize {
        if self.listers > 0 { self.count as usize } else { 0 }
    }
}

#[kernel]
impl Windows {
    pub(super) fn start(self) -> u64 {
        block() as u64 * self.stride as u64
    }

    /// Sends a later block's records to the cache, since a block learns late which are its own.
    pub(super) fn prefetch(self, records: Table, len: u64, tile: u32) {
        let later = self.start() + (self.resident * self.stride) as u64;
        if thread() == 0 && self.listers == 0 && later + tile as u64 <= len {
            records.skip(later).prefetch(tile);
        }
    }

    /// A bit for each of the 32 positions from the window's `first` on, if a segment starts there or the last ends.
    fn heads(self, len: u64, first: u32) -> u32 {
        let start = self.start() + first as u64;
        if start > len { 0 } else { self.marks.heads_from(start, self.marks.chunk_len != 0) as u32 }
    }

    /// Calls `list` with the start and the length of each of this lister's segments that overruns its tile.
    pub(super) fn list_long_segments(self, lister: u32, (total, tile): (u64, u64), list: impl Fn(u64, u64)) {
        let offset = |segment: u64| match self.marks.chunk_len {
            0 => global::<u64>(self.offsets).add(segment).read(),
            each => (segment * each).min(total),
        };
        for turn in 0..LISTED_EACH {
            let segment = (lister * LISTED_EACH + turn) as u64 * threads() as u64 + thread() as u64;
            if segment >= self.segments {
                break;
            }
            let start = offset(segment);
            let len = offset(segment + 1) - start;
            if len > tile - self.stride as u64 && start % self.stride as u64 + len > tile {
                list(start, len);
            }
        }
    }
}
