//! Which selections fit on chip, and the blocks that they take.

use crate::Element;
use crate::device::Target;
use crate::iter::Quota;
use crate::key::KeyType;
use crate::plan::Plan;

/// The threads of a multiprocessor, which then have registers for all their keys.
pub(super) const RESIDENT_THREADS: u32 = 1024;
/// Beyond this, one block's sort of the slots takes longer than a sort by all.
pub(crate) const MAX_SLOTS: usize = 4096;
const MIN_SLOTS: usize = 64;
/// Threads that a block has at least, if its row has work for them.
const BUSY_THREADS: usize = 256;
/// The bytes of keys that a thread has at once.
const THREAD_BYTES: usize = 64;
/// A thread would copy each larger item to its stack.
const MAX_ITEM_BYTES: usize = 128;
/// A place in a row has 32 bits, with room for a tile's padding.
const MAX_ROW_ITEMS: usize = 1 << 31;
/// A block takes a row of up to this many tiles alone, and finds them in the cache when it reads them again.
const MAX_SOLO_TILES: usize = 2;
/// Every row takes a block as long as the longest does. A sort is quicker once that is so many times the items.
const MAX_WASTE: usize = 4;

/// What a kernel is built for.
#[derive(Clone, Copy, Hash, Element)]
pub(super) struct Layout {
    pub(super) threads: u32,
    pub(super) slots_each: u32,
    pub(super) items_each: u32,
    /// Whether every item of every row has a slot of its own.
    pub(super) is_roomy: bool,
}

/// How a selection is shared out.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(super) layout: Layout,
    pub(super) entry_bytes: usize,
    pub(super) rows: usize,
    /// The tiles of the longest row.
    pub(super) tiles: u32,
    /// The blocks of each row's team, unless each takes rows alone.
    pub(super) team: Option<u32>,
}

/// Whether a key is one number, and a thread can afford to compute many at once.
pub(in crate::gpu) fn is_light(plan: &Plan<'_>, key: KeyType) -> bool {
    key.bits <= u128::BITS && plan.inputs().all(|column| column.ty.size <= MAX_ITEM_BYTES)
}

impl Shape {
    /// `None` if a sort should do the work.
    pub(crate) fn new(target: &Target, plan: &Plan<'_>, quota: &Quota<'_>, key: KeyType) -> Option<Self> {
        let (rows, longest) = (quota.cuts.count(plan.len), quota.cuts.longest(plan.len));
        let is_even = rows == 1 || rows.saturating_mul(longest.max(MIN_SLOTS)) / MAX_WASTE <= plan.len;
        if !plan.can_reread() || !is_even || !is_light(plan, key) || quota.k == 0 || longest > MAX_ROW_ITEMS {
            return None;
        }
        let key_bytes = key.scalar().size() as usize;
        let (entry_bytes, most_items) = (2 * key_bytes, THREAD_BYTES / key_bytes);
        let fewest_slots = (2 * quota.k).min(longest).next_power_of_two().max(MIN_SLOTS);
        if fewest_slots > MAX_SLOTS || fewest_slots * entry_bytes > target.max_shared_bytes as usize / 2 {
            return None;
        }
        let busy = (longest / most_items).next_power_of_two().min(BUSY_THREADS);
        let threads = (fewest_slots / 2).max(busy).clamp(target.warp_width as usize, 1024);
        let slots_each = fewest_slots.div_ceil(threads);
        let items_each = longest.div_ceil(threads).next_power_of_two().clamp(slots_each, most_items);
        let tiles = longest.div_ceil(threads * items_each);
        let blocks = target.multiprocessors as usize * (RESIDENT_THREADS as usize / threads);
        Some(Self {
            layout: Layout {
                threads: threads as u32,
                slots_each: slots_each as u32,
                items_each: items_each as u32,
                is_roomy: longest <= threads * slots_each,
            },
            entry_bytes,
            rows,
            tiles: tiles as u32,
            team: (tiles > MAX_SOLO_TILES).then(|| (blocks / rows).clamp(1, tiles) as u32),
        })
    }
}
