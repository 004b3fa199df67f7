//! How the segments are shared out among the blocks.

use impel_macros::kernel;

use crate::Element;
use crate::gpu::intrinsics::*;
use crate::gpu::launch::Blocks;
use crate::gpu::marks::Marks;
use crate::gpu::radix::sorter::{DIGIT_BITS, Sorter};
use crate::gpu::radix::work::Segment;
use crate::segments::Cuts;

/// Windows are no shorter than this just to keep more multiprocessors busy.
const MIN_STRIDE: usize = 1024;
/// The segments that a thread looks at for long ones.
const LISTED_EACH: u32 = 8;

#[derive(Clone, Copy, Element)]
pub(in crate::gpu::radix) struct Windows {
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
    pub(in crate::gpu::radix) fn new(cuts: Cuts<'_>, len: usize, shape: Blocks, resident: usize) -> Self {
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

    pub(in crate::gpu::radix) fn blocks(self) -> u32 {
        self.count + self.listers
    }

    /// The most segments that are too long for their blocks.
    pub(in crate::gpu::radix) fn most_listed(self) -> usize {
        if self.listers > 0 { self.count as usize } else { 0 }
    }
}

#[kernel]
impl Windows {
    pub(super) fn start(self) -> u64 {
        block() as u64 * self.stride as u64
    }

    /// Sends a later block's records to the cache, since a block learns late which are its own.
    pub(super) fn prefetch(self, sorter: Sorter) {
        let later = self.start() + (self.resident * self.stride) as u64;
        if thread() == 0 && self.listers == 0 && later + sorter.tile_len() as u64 <= sorter.lists.len {
            sorter.home.skip(later).prefetch(sorter.tile_len());
        }
    }

    /// A bit for each of the 32 positions from the window's `first` on, if a segment starts there or the last ends.
    pub(super) fn heads(self, len: u64, first: u32) -> u32 {
        let start = self.start() + first as u64;
        if start > len { 0 } else { self.marks.heads_from(start, self.marks.chunk_len != 0) as u32 }
    }

    /// Lists for the second round those of this lister's segments that overrun their tiles.
    pub(super) fn list_long_segments(self, sorter: Sorter, lister: u32, is_stable: bool) {
        let offset = |segment: u64| match self.marks.chunk_len {
            0 => global::<u64>(self.offsets).add(segment).read(),
            each => (segment * each).min(sorter.lists.len),
        };
        if sorter.keys.may_be_ambiguous && lister == 0 && thread() == 0 {
            sorter.lists.ambiguity().write(1);
        }
        for turn in 0..LISTED_EACH {
            let segment = (lister * LISTED_EACH + turn) as u64 * threads() as u64 + thread() as u64;
            if segment >= self.segments {
                break;
            }
            let start = offset(segment);
            let (len, tile) = (offset(segment + 1) - start, sorter.tile_len() as u64);
            if len > tile - self.stride as u64 && start % self.stride as u64 + len > tile {
                let top = sorter.keys.digits * DIGIT_BITS;
                sorter.enqueue(1, Segment { start, len, top, is_spare: false }, is_stable);
            }
        }
    }
}
