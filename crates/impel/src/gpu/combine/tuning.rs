//! The shapes of the blocks that merge.

use crate::Element;
use crate::device::Target;
use crate::gpu::Shape;
use crate::gpu::launch::Blocks;
use crate::plan::{Node, Plan};
use crate::sorted::Operation;

pub(super) const THREADS: u32 = 256;
pub(super) const CUTTING_THREADS: u32 = 128;

/// Up to this many items for each multiprocessor, latency matters more than throughput.
const SMALL_SHARE: usize = 16 << 10;
const LEAST_ITEMS: u32 = 3;
/// Each of a thread's items has its own copy of the operators, which takes time to compile.
const MOST_ITEMS_WITH_OPERATORS: u32 = 15;

#[derive(Clone, Copy, Hash, Element)]
pub(super) struct Tuning {
    /// The positions of each thread, an odd number. For a set operation they are under 32.
    pub(super) items: u32,
    resident: u32,
    /// Whether the inputs are cheap to read, so that the code for it may be repeated.
    pub(super) is_light: bool,
    /// Whether each block finds its own cuts, which saves a launch.
    pub(super) cuts_in_place: bool,
    /// The lanes that find a cut together, a power of two. More take fewer steps, but read more.
    pub(super) team: u32,
    /// How many tiles ahead of its own a block asks the cache to fetch, or 0.
    pub(super) lead: u32,
}

impl Tuning {
    /// Only `sm_90` has been measured. The others keep within 32 KB of shared memory, unless the items are wide.
    pub(super) fn of(target: &Target, plan: &Plan<'_>, handle_bytes: usize, operation: Operation) -> Self {
        let is_small = plan.len <= SMALL_SHARE * target.multiprocessors as usize;
        let is_light =
            !plan.has_captured_slices() && plan.nodes.iter().all(|node| !matches!(node, Node::Map(_)));
        let (words, resident, lead) = match (target.is_hopper() && is_light, operation) {
            _ if is_small => (11, 0, 0),
            (true, Operation::Merge) => (35, 4, 128),
            (true, Operation::Set(_)) => (31, 5, 128),
            (false, _) => (23, 0, 0),
        };
        let items = words / handle_bytes.div_ceil(4) as u32;
        // With one item each, threads would do nothing but look for it.
        let has_room = handle_bytes as u32 * (LEAST_ITEMS + 1) * THREADS <= target.max_shared_bytes;
        let (items, resident) =
            if items < LEAST_ITEMS && has_room { (LEAST_ITEMS, 0) } else { (items.max(1), resident) };
        let items = (if is_light { items } else { items.min(MOST_ITEMS_WITH_OPERATORS) } - 1) | 1;
        let team = if is_small { target.warp_width } else { 4 };
        Self { items, resident, is_light, cuts_in_place: is_small, team, lead }
    }

    pub(super) fn shape(self) -> Shape {
        let items = THREADS * self.items;
        Shape::exactly(Blocks { threads: THREADS, resident: self.resident, items }, self.lead * items)
    }
}
