//! A tile in shared memory, and the step that merges pairs of runs in it.

use impel_macros::{intrinsic, kernel};

use super::job::Sort;
use super::record::{Record, Rows, select};
use crate::Element;
use crate::gpu::intrinsics::*;

/// A block's records. Each thread owns `sort.items` slots in a row: an odd number, so that lanes which step
/// through their own never share a bank.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    sort: Sort,
    slots: Pointer<Record>,
    /// Where each thread began in the left run.
    starts: Pointer<u32>,
}

/// The slots of a run, or of what is left of it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

#[intrinsic]
fn add_bytes(records: Pointer<Record>, bytes: u32) -> Pointer<Record> {
    let start = records.field(0);
    pointer(start.cast(u8::layout()).offset(bytes).cast(start.pointee()))
}

/// The slot after the last is there to be read as padding.
#[kernel]
pub(super) fn buffer(sort: Sort) -> Buffer {
    let slots = shared(sort.order.padding(), threads() * sort.items + 1);
    Buffer { sort, slots, starts: shared(0u32, threads()) }
}

#[kernel]
impl Buffer {
    /// The inner loops count in bytes, which saves an instruction at each step.
    fn bytes(self, slots: u32) -> u32 {
        slots * self.slots.item_bytes()
    }

    fn at(self, byte: u32) -> Record {
        add_bytes(self.slots, byte).read_run(1)[0]
    }

    pub(super) fn get(self, slot: u32) -> Record {
        self.at(self.bytes(slot))
    }

    /// Copies up to `rows` records, `stride` apart, from the start of `input` to the slots from `slot` on. It stops
    /// at a distance of `real`, and goes on with padding up to `padded`.
    pub(super) fn load(self, slot: u32, input: Rows, (rows, stride): (u32, u32), real: i32, padded: i32) {
        let (padding, slots) = (self.sort.order.padding(), self.slots.add(slot));
        let records =
            registers(
                rows,
                |row| if ((row * stride) as i32) < real { input.get(row * stride) } else { padding },
            );
        for row in unrolled(rows) {
            if ((row * stride) as i32) < padded {
                slots.add(row * stride).write_run(registers(1, |_| records[row]));
            }
        }
    }

    pub(super) fn set(self, slot: u32, record: Record) {
        self.slots.add(slot).write_run(registers(1, |_| record));
    }

    pub(super) fn first_own(self) -> u32 {
        thread() * self.sort.items
    }

    pub(super) fn set_own(self, records: Registers<Record>) {
        for k in unrolled(records.count()) {
            self.set(self.first_own() + k, records[k]);
        }
    }

    /// Merges two runs into one that starts where `left` does, at some thread's first slot. Each thread names the
    /// pair that its own slots belong to. Up to a thread's worth of slots after `left`, and one after `right`,
    /// must hold something.
    ///
    /// It is false for some thread if records were lost, which takes an inconsistent comparator.
    pub(super) fn merge_pairs(self, left: Span, right: Span) -> bool {
        let (rank, len) = (self.first_own() - left.start, left.end - left.start + right.end - right.start);
        let (merged, left_reached) = if rank < len {
            let from_left = self.split(left, right, rank);
            self.starts.add(thread()).write(left.start + from_left);
            let left = Span { start: left.start + from_left, ..left };
            self.take(left, Span { start: right.start + rank - from_left, ..right })
        } else {
            undefined()
        };
        barrier();
        let mut is_seamless = true;
        if rank < len {
            self.set_own(merged);
            if rank + self.sort.items < len {
                is_seamless = self.starts.add(thread() + 1).read() == left_reached;
            }
        }
        barrier();
        is_seamless
    }

    /// How many of the first `rank` records of the merge come from `left`.
    fn split(self, left: Span, right: Span, rank: u32) -> u32 {
        let (mut low, mut high) = (rank - rank.min(right.end - right.start), rank.min(left.end - left.start));
        let (first_a, last_b) = (self.bytes(left.start), self.bytes(right.start + rank - 1));
        while low < high {
            let middle = (low + high) / 2;
            let (a, b) = (self.at(first_a + self.bytes(middle)), self.at(last_b - self.bytes(middle)));
            let is_too_many = self.sort.order.is_less(b, a);
            (low, high) = (select(is_too_many, low, middle + 1), select(is_too_many, middle, high));
        }
        low
    }

    /// The first records of the merge, padded if they run out, and the slot that it reaches in `left`.
    fn take(self, left: Span, right: Span) -> (Registers<Record>, u32) {
        let (mut i, mut j) = (self.bytes(left.start), self.bytes(right.start));
        let (mut a, mut b) = (self.at(i), self.at(j));
        let merged = registers(self.sort.items, |k| {
            let (has_a, has_b) = (i < self.bytes(left.end), j < self.bytes(right.end));
            let takes_b = has_b & (!has_a | self.sort.order.is_less_if(has_a & has_b, b, a));
            let taken = select(takes_b, b, a);
            // One load for the warp meets fewer bank conflicts than one for each side.
            if k + 1 < self.sort.items {
                let next = self.at(select(takes_b, j, i) + self.bytes(1));
                (a, b) = (select(takes_b, a, next), select(takes_b, next, b));
            }
            (i, j) = (select(takes_b, i, i + self.bytes(1)), select(takes_b, j + self.bytes(1), j));
            taken
        });
        (merged, i / self.bytes(1))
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
                output.set(row * threads(), self.get(slot), order);
            }
        }
        let slot = thread() * spacing + (spacing - 1 - (first % spacing as u64) as u32);
        if !self.sort.job.step.is_last && slot < count {
            self.sort.samples().skip(first / spacing as u64).set(thread(), self.get(slot), order);
        }
    }
}
