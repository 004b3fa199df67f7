//! What every step of the sort has at hand.

use impel_macros::kernel;

use super::cells::WINDOW;
use super::keys::Keys;
use super::work::{Lists, Segment};
use crate::Element;
use crate::gpu::bits::Bits;
use crate::gpu::intrinsics::*;
use crate::gpu::launch::Blocks;
use crate::gpu::table::Table;
use crate::gpu::warp::{lane, warp};

pub(super) const DIGIT_BITS: u32 = 8;
/// Each of the first this many threads looks after one digit.
pub(super) const DIGITS: u32 = 1 << DIGIT_BITS;
/// As many rows as have room for their digits in one register.
pub(super) const MAX_ROW_STEP: u32 = 32 / DIGIT_BITS;

/// What a kernel is built for.
#[derive(Clone, Copy, Hash, Element)]
pub(super) struct Variant {
    pub(super) rows: u32,
    /// The tile of the kernels that do the work on the lists.
    pub(super) listed_tile: u32,
    pub(super) counters_each: u32,
    pub(super) can_finish: bool,
    /// Whether its one block does the whole sort.
    pub(super) is_alone: bool,
    /// Whether it finishes floats by how they are [spread](super::spread), which takes a second set of counters.
    pub(super) measures_spread: bool,
    /// Whether it may have [tags](Sorter::tags), which take more room than sources.
    pub(super) may_tag: bool,
    /// Whether the records are in the spare copy at first.
    pub(super) starts_spare: bool,
    /// Whether tiles are often so short that it pays to skip rows.
    pub(super) is_elastic: bool,
    /// How many are skipped or done at a time. Those in one step overlap their waits.
    pub(super) row_step: u32,
    /// Whether the input is large enough for full tiles to deserve code without guards.
    pub(super) is_large: bool,
    /// Whether every position fits 32 bits.
    pub(super) is_narrow: bool,
}

impl Variant {
    pub(super) fn of(shape: Blocks) -> Self {
        let rows = shape.items / shape.threads;
        // That is a cell for about each record, and at least a set of digits for each warp.
        let counters_each = if rows > 17 { 16 } else { 8 };
        Self {
            rows,
            listed_tile: shape.items,
            counters_each,
            can_finish: false,
            is_alone: false,
            measures_spread: false,
            may_tag: false,
            starts_spare: false,
            is_elastic: true,
            row_step: MAX_ROW_STEP,
            is_large: false,
            is_narrow: true,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sorter {
    pub(super) home: Table,
    pub(super) keys: Keys,
    /// The records that a thread holds.
    pub(super) rows: u32,
    pub(super) counters_each: u32,
    pub(super) variant: Variant,
    pub(super) lists: Lists,

    /// A tile in shared memory.
    pub(super) staged: Table,
    /// Where each staged record was before, if ties need that.
    pub(super) sources: Pointer<u16>,
    /// In place of those for keys of one word: each below the low bits of its key. That alone orders a cell.
    pub(super) tags: Pointer<u32>,
    pub(super) has_tags: bool,
    /// A few for each thread, and then one for each lane to count its padding in, which saves a branch.
    pub(super) counters: Pointer<u32>,
    /// Where each digit's next record goes.
    pub(super) cursors: Pointer<u64>,
    /// A position for each digit, and one more.
    pub(super) positions: Pointer<u64>,
}

#[kernel]
pub(super) fn prepare(home: Table, keys: Keys, variant: Variant, lists: Lists) -> Sorter {
    let Variant { rows, counters_each, can_finish, .. } = variant;
    let (tile, counters) = (rows * threads(), shared(0u32, counters_each * threads() + warp_width()));
    if warp() == 0 {
        counters.add(counters_each * threads() + lane()).write(0);
    }
    let has_sources = can_finish && (keys.is_stable || keys.may_be_ambiguous);
    let has_tags = has_sources && variant.may_tag && keys.is_stable && keys.digits * DIGIT_BITS <= 32;
    Sorter {
        home,
        keys,
        rows,
        counters_each,
        variant,
        lists,
        staged: home.shared(tile + WINDOW),
        sources: shared(0u16, if has_sources && !has_tags { tile + WINDOW } else { 0 }),
        tags: shared(0u32, if has_tags { tile + WINDOW } else { 0 }),
        has_tags,
        counters,
        cursors: shared(0u64, DIGITS),
        positions: shared(0u64, DIGITS + 1),
    }
}

#[kernel]
impl Sorter {
    pub(super) fn tile_len(self) -> u32 {
        self.rows * threads()
    }

    /// The records from `start` on, in the spare copy or at home.
    pub(super) fn table(self, is_spare: bool, start: u64) -> Table {
        let spare = self.home.copy_at(self.lists.spare, self.lists.len);
        (if is_spare { spare } else { self.home }).skip(start)
    }

    /// All the records, as the sort finds them.
    pub(super) fn whole(self, top: u32) -> Segment {
        Segment { start: 0, len: self.lists.len, top, is_spare: self.variant.starts_spare }
    }

    /// Has the cache fetch a tile's worth of records from `start` on, if there are so many.
    pub(super) fn prefetch(self, is_spare: bool, start: u64) {
        if thread() == 0 && start + self.tile_len() as u64 <= self.lists.len {
            self.table(is_spare, start).prefetch(self.tile_len());
        }
    }

    pub(super) fn key(self, record: Item) -> Bits {
        (self.keys.of)(record)
    }

    pub(super) fn digit(self, record: Item, (shift, mask): (u32, u32)) -> u32 {
        (self.key(record) >> shift) as u32 & mask
    }

    /// Sets the cursor of each run of `2^merged` digits to that which the thread of its first gives.
    pub(super) fn set_cursor(self, merged: u32, cursor: u64) {
        if thread() < DIGITS && thread() >> merged << merged == thread() {
            self.cursors.add(thread() >> merged).write(cursor);
        }
    }

    /// Whether records with equal keys must keep their order. It is settled once the first count is complete.
    pub(super) fn is_stable(self) -> bool {
        self.keys.is_stable || self.keys.may_be_ambiguous && self.lists.ambiguity().read() != 0
    }

    /// The bits of a tag that are a position.
    pub(super) fn source_bits(self) -> u32 {
        (self.tile_len() - 1).ilog2() + 1
    }

    /// The bits of a counter's index.
    pub(super) fn counter_bits(self) -> u32 {
        (self.counters_each * threads()).ilog2()
    }

    pub(super) fn clear_counters(self) {
        for k in unrolled(self.counters_each / 4) {
            self.counters.add((k * threads() + thread()) * 4).write_run(registers(4, |_| 0));
        }
    }

    /// The index of the counter for this lane's padding.
    pub(super) fn padding_counter(self) -> u32 {
        self.counters_each * threads() + lane()
    }
}
