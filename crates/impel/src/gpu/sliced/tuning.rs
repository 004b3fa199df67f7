//! When slicing pays, and in what shape. Only `sm_90` has been measured, so no other GPU slices.

use super::MAX_SLICES;
use crate::device::Target;
use crate::gpu::launch::Blocks;

// The cache grows with the multiprocessors, on a part of a card too, so these two are for each of them.
const SLICE_BYTES: u64 = 64 << 10;
const MIN_TABLE_BYTES: u64 = 768 << 10;
/// With sparser indices than this, few would share a sector.
const MAX_BYTES_BETWEEN_INDICES: u64 = 16;
/// Enough for a tile of the widest items, with its counters.
const SHARED_BYTES: u32 = 132 << 10;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Gather,
    Scatter,
}

#[derive(Clone, Copy)]
pub(super) struct Tuning {
    /// A slice has 2 to this power of items.
    pub(super) shift: u32,
    pub(super) slices: u32,
    /// The blocks that split tiles, and that restore them.
    pub(super) split: Blocks,
    /// How many items ahead of its own a splitting block has the cache fetch.
    pub(super) lead: u32,
    pub(super) sweep: Blocks,
    /// How many warps share a run.
    pub(super) parts: u32,
}

impl Tuning {
    /// For `len` indices into a table of items of `size` bytes.
    pub(super) fn of(
        target: &Target,
        direction: Direction,
        len: u64,
        table_len: u64,
        size: u64,
    ) -> Option<Self> {
        let (multiprocessors, table_bytes) =
            (u64::from(target.multiprocessors), table_len.saturating_mul(size));
        let is_worth_it = table_bytes >= MIN_TABLE_BYTES * multiprocessors
            && len >= table_bytes / MAX_BYTES_BETWEEN_INDICES;
        let is_possible = matches!(size, 1 | 2 | 4 | 8) && table_len < u32::MAX.into();
        let is_measured = target.is_hopper() && target.max_shared_bytes >= SHARED_BYTES;
        if !(is_worth_it && is_possible && is_measured) {
            return None;
        }
        let fitting = (SLICE_BYTES * multiprocessors / size).ilog2();
        let shift = fitting.max(table_len.div_ceil(MAX_SLICES.into()).next_power_of_two().ilog2());
        let slices = table_len.div_ceil(1 << shift) as u32;
        let blocks = |threads, rows, resident| Blocks { threads, resident, items: threads * rows };
        // Longer tiles make longer runs, and are limited by registers, of which a scatter's values take their share.
        let (split, lead, sweep) = match direction {
            Direction::Gather => (blocks(1024, 16, 1), 1 << 18, blocks(256, 5, 5)),
            Direction::Scatter => (blocks(512, 16, if size == 8 { 1 } else { 2 }), 0, blocks(256, 3, 8)),
        };
        // A run may be a little longer than the mean. One that is longer still gives its warps a second turn.
        let parts = (split.items / slices * 5 / 4).div_ceil(sweep.items / sweep.threads * target.warp_width);
        Some(Self { shift, slices, split, lead, sweep, parts })
    }
}
