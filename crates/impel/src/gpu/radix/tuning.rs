//! The size of a tile, which is also the most that a block finishes on chip.

use crate::device::Target;
use crate::gpu::launch::Blocks;
use crate::plan::Plan;

/// From this many records for each multiprocessor, throughput matters more than the time of one block.
const LARGE_SHARE: usize = 200_000;

pub(super) fn is_large(target: &Target, plan: &Plan<'_>) -> bool {
    plan.len >= LARGE_SHARE * target.multiprocessors as usize
}

/// Two rounds cut a power of two records into parts that fall a little either side of another, so a thread's rows
/// are one more than a power of two. Longer tiles write longer runs, and are limited by registers.
pub(super) fn blocks(target: &Target, plan: &Plan<'_>, may_be_stable: bool) -> Blocks {
    // A column takes a register however narrow it is.
    let words: usize = plan.outputs.iter().map(|output| output.column.ty.size.div_ceil(4)).sum();
    let (threads, resident, rows) = match (target.architecture.starts_with("sm_90"), words) {
        (true, ..=2) if is_large(target, plan) && !may_be_stable => (512, 1, 33),
        (true, ..=1) => (512, 2, 17),
        (true, ..=3) => (512, 1, 17),
        (true, _) => (512, 1, 9),
        // These fit 64 KB. With shorter tiles, the lists would take over a twentieth of the records' memory.
        (false, ..=1) => (512, 0, 14),
        (false, ..=2) => (256, 0, 17),
        (false, ..=3) => (256, 0, 9),
        (false, _) => (256, 0, 5),
    };
    Blocks { threads, resident, items: threads * rows }
}
