//! A tile in shared memory, and the step that merges pairs of runs in it.

use impel_macros::kernel;

use super::job::Sort;
use super::record::Rows;
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::{Slots, Span, slots};

/// A block's records.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    sort: Sort,
    pub(super) slots: Slots,
    /// Where each thread began in the left run.
    starts: Pointer<u32>,
}

/// The slot after the last is there to be read as padding.
#[kernel]
pub(super) fn buffer(sort: Sort) -> Buffer {
    Buffer { sort, slots: slots(sort.order, sort.items, 1), starts: shared(0u32, threads()) }
}

#[kernel]
impl Buffer {
    /// Copies up to `rows` records, `stride` apart, from the start of `input` to the slots from `slot` on. It stops
    /// at a distance of `real`, and goes on with padding up to `padded`.
    pub(super) fn load(self, slot: u32, input: Rows, (rows, stride): (u32, u32), real: i32, padded: i32) {
        let (padding, slots) = (self.sort.order.padding(), self.slots.records.add(slot));
        let read = |row: u32| if ((row * stride) as i32) < real { input.get(row * stride) } else { padding };
        let records = registers(rows, read);
        for row in unrolled(rows) {
            if ((row * stride) as i32) < padded {
                slots.add(row * stride).store(records[row], true);
            }
        }
    }

    /// Merges two runs into one that starts where `left` does. Threads in a row name the same pair, and each makes the
    /// records from its `rank` on. Up to a thread's worth of slots after `left`, and one after `right`, must hold
    /// something. Unless the pair `is_tight`, the rest of the last thread's worth may be overwritten.
    ///
    /// It is false for some thread if records were lost, which takes an inconsistent comparator.
    pub(super) fn merge_pairs(self, left: Span, right: Span, rank: u32, is_tight: bool) -> bool {
        let len = left.end - left.start + right.end - right.start;
        let (merged, left_reached) = if rank < len {
            let from_left = self.slots.split(left, right, rank);
            self.starts.add(thread()).write(left.start + from_left);
            self.slots.take(left.after(from_left), right.after(rank - from_left))
        } else {
            undefined()
        };
        barrier();
        let mut is_seamless = true;
        if rank < len {
            if is_tight {
                for k in unrolled(self.sort.items) {
                    if k == 0 || k < len - rank {
                        self.slots.set(left.start + rank + k, merged[k]);
                    }
                }
            } else {
                self.slots.set_own(merged);
            }
            if rank + self.sort.items < len {
                is_seamless = self.starts.add(thread() + 1).read() == left_reached;
            }
        }
        barrier();
        is_seamless
    }

    /// Writes the first `count` slots to the pass's output from `first` on, and the samples among them.
    pub(super) fn store(self, first: u64, count: u32) {
        let Sort { order, items, spacing, .. } = self.sort;
        // Each warp's stores then fill whole cache lines.
        let skew = first as u32 % warp_width();
        let output = self.sort.output().skip(first - skew as u64 + thread() as u64);
        for row in unrolled(items + 1) {
            let slot = (row * threads() + thread()).wrapping_sub(skew);
            if slot < count {
                output.set(row * threads(), self.slots.get(slot), order);
            }
        }
        let slot = thread() * spacing + (spacing - 1 - (first % spacing as u64) as u32);
        if !self.sort.job.step.is_last && slot < count {
            self.sort.samples().skip(first / spacing as u64).set(thread(), self.slots.get(slot), order);
        }
    }
}
