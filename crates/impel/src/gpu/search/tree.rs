//! A complete binary search tree in shared memory.
//!
//! It is laid out level by level, so that unlike in a sorted array, the probes of one step spread over the banks.

use impel_macros::kernel;

use crate::gpu::intrinsics::*;

/// It has a value for each rank in `1..1 << depth`, and at least one.
#[derive(Clone, Copy)]
pub(super) struct Tree<T> {
    /// The children of node `n` are `2 * n` and `2 * n + 1`, and the root is 1.
    pub(super) nodes: Pointer<T>,
    pub(super) depth: u32,
}

#[kernel]
impl<T: Copy> Tree<T> {
    pub(super) fn set(self, rank: u32, value: T) {
        let node = (rank + (1 << self.depth)) >> (rank.trailing_zeros() + 1);
        self.nodes.add(node).store(value, true);
    }

    /// For each of `count` searches, how many values it has passed. They go in step, so that their loads overlap.
    pub(super) fn descend(self, count: u32, is_passed: impl Fn(u32, T) -> bool) -> Registers<u32> {
        // Counting in bytes saves an instruction at each step.
        let bytes = self.nodes.item_bytes();
        let (mut places, mut levels) = (registers(count, |_| bytes), self.depth);
        repeat_while(|| {
            let values = registers(count, |k| self.nodes.add_bytes(places[k]).load(true));
            for k in unrolled(count) {
                places[k] = 2 * places[k] + select(is_passed(k, values[k]), bytes, 0);
            }
            levels -= 1;
            levels > 0
        });
        registers(count, |k| places[k] / bytes - (1 << self.depth))
    }
}
