//! The short shuffle that [`deal`](crate::random::deal) defines as one swap after another.
//!
//! Each block lists the items that are swapped to each place. Then a thread follows one place back through time, to the
//! item that ends up there, which takes a few steps.

use impel_macros::kernel;

use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::table::{Table, copy_bytes, record_bytes};
use super::trace_call;
use crate::device::Gpu;
use crate::plan::Plan;
use crate::random::deal::{MAX_SWAPPED, swap_place};
use crate::{Element, Result};

/// Few of a block's threads have a place, since a warp takes as long as its slowest.
const PLACES: u32 = 128;
const BLOCKS: Blocks = Blocks { threads: 1024, resident: 0, items: PLACES };

#[derive(Clone, Copy, Element)]
struct Swaps {
    seed: u64,
    /// The address of the shuffled copy.
    copy: u64,
    len: u32,
}

/// Shuffles the plan's output, of up to [`MAX_SWAPPED`] items.
pub(super) fn swap(gpu: Gpu<'_>, plan: &Plan<'_>, seed: u64) -> Result<()> {
    let kernel = launch::kernel::<Swaps>(gpu, plan, ("shuffle_swaps", ()), BLOCKS, |pipeline, swaps| {
        trace_call!(undo_swaps(swaps, pipeline.table()?))
    })?;
    let (len, items) = (plan.len as u32, plan.arguments.word(plan.outputs[0].column.address));
    gpu.submit(&plan.uses(), |batch| {
        let swaps = Swaps { seed, copy: batch.scratch(copy_bytes(plan))?, len };
        // SAFETY: the scratch holds a copy of the items, each of which the kernel writes.
        unsafe {
            // The kernel runs while the host is still asking for the copy.
            launch::launch(batch, &kernel, plan, len.div_ceil(PLACES), &swaps)?;
            batch.copy(items, swaps.copy, plan.len * record_bytes(plan))
        }
    })
}

#[kernel]
fn undo_swaps(swaps: Swaps, table: Table) {
    // The first item is not swapped, so 0 ends a list.
    let (heads, links, mut item) = (shared(0u32, MAX_SWAPPED), shared(0u16, MAX_SWAPPED), thread());
    while item < swaps.len {
        heads.add(item).write(0);
        item += threads();
    }
    barrier();
    item = thread() + 1;
    while item < swaps.len {
        links.add(item).write(heads.add(swap_place(swaps.seed, item)).exchange(item) as u16);
        item += threads();
    }
    barrier();
    let own = block() * PLACES + thread();
    if thread() < PLACES && own < swaps.len {
        // The latest item that is swapped to the place before some item's turn.
        let (mut place, mut before, mut latest) = (own, swaps.len, 0u32);
        item = heads.add(place).read();
        while item != 0 || latest == 0 && place != 0 {
            if item != 0 {
                latest = latest.max(select(item < before, item, 0));
                item = links.add(item).read() as u32;
            } else {
                // With none, the place still has what its own item was swapped for.
                (before, place) = (place, swap_place(swaps.seed, place));
                item = heads.add(place).read();
            }
        }
        table.copy_at(swaps.copy, swaps.len as u64).add(own).write(table.add(latest).read());
    }
}
