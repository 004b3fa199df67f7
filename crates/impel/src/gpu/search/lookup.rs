//! One search from a tree to its answer, and the kernels that need no more than that.

use impel_macros::kernel;

use super::tree::Tree;
use super::tuning::Crew;
use super::{Groups, Job, Sampling};
use crate::gpu::block::{block_sum, for_rows_within};
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::Order;
use crate::sorted::path::gallop;

/// The keys that a thread loads at once for a tree.
const LOADS_AT_ONCE: u32 = 8;
/// Needles this far apart in their chain are neighbours.
const NEIGHBOUR_DISTANCE: u64 = 7;
/// If most neighbours fall within this many positions of each other, the direct search shares its reads.
const NEAR: u64 = 8192;

/// A kernel's view of the search. The flags are known while tracing.
#[derive(Clone, Copy)]
pub(super) struct Lookup {
    pub(super) job: Job,
    pub(super) crew: Crew,
    key: fn(u64) -> Item,
    needle: fn(u64) -> Item,
    /// Takes a needle's position and its answer. Only a range has a second number, and a member's first is 1.
    pub(super) store: fn(u64, (u64, u64)),
    order: Order,
    is_upper: bool,
    pub(super) is_range: bool,
    is_membership: bool,
    /// Whether a needle may be evaluated twice.
    can_rerun: bool,
}

/// A block's hold on the table from `first` on. The table is not empty.
#[derive(Clone, Copy)]
pub(super) struct Index {
    lookup: Lookup,
    tree: Tree<Item>,
    first: u64,
    stride: u64,
    /// The table's last key.
    last: Item,
}

#[kernel]
pub(super) fn search_directly(lookup: Lookup) {
    let Lookup { job, crew, needle, store, .. } = lookup;
    if lookup.is_grouped() {
        return;
    }
    let mut first = block() as u64 * (threads() * crew.rows) as u64 + thread() as u64;
    if job.table_len == 0 {
        first = block() as u64 * threads() as u64 + thread() as u64;
        while first < job.needle_count {
            needle(first);
            store(first, (0, 0));
            first += blocks() as u64 * threads() as u64;
        }
        return;
    }
    let index = lookup.index(0, job.sampling);
    while first < job.needle_count {
        let answers = index.answers(index.needles(first));
        for_rows_within(crew.rows, lookup.reach(first), |row| {
            store(first + (row * threads()) as u64, answers[row])
        });
        first += blocks() as u64 * (threads() * crew.rows) as u64;
    }
}

/// Decides whether the needles are grouped, and clears the counters for that. It is one block.
#[kernel]
pub(super) fn judge(lookup: Lookup, groups: Groups) {
    let Lookup { job, crew, needle, .. } = lookup;
    let mut word = thread();
    while word < lookup.buckets() + 2 {
        global::<u32>(groups.totals).add(word).write(0);
        word += threads();
    }
    let mut near_pairs = 0;
    if lookup.can_rerun {
        let sampling = Sampling { depth: crew.depth, stride: job.table_len.div_ceil(1 << crew.depth) };
        // The odd spacing keeps the pairs out of step with any period that is a power of two.
        let first = thread() as u64 * ((job.needle_count / threads() as u64 - 2) | 1);
        let starts =
            lookup.index(0, sampling).starts(registers(2, |k| needle(first + k as u64 * NEIGHBOUR_DISTANCE)));
        near_pairs = block_sum((starts[0].abs_diff(starts[1]) <= NEAR) as u32).1;
    }
    if thread() == 0 {
        global::<u32>(job.verdict).write((near_pairs < threads() * 3 / 4) as u32);
    }
}

#[kernel]
impl Lookup {
    pub(super) fn is_grouped(self) -> bool {
        self.job.verdict != 0 && global::<u32>(self.job.verdict).read() == 1
    }

    pub(super) fn buckets(self) -> u32 {
        1 << self.job.sampling.depth
    }

    pub(super) fn key_model(self) -> Item {
        self.order.zeros
    }

    /// How many needles there are from `first` on, or enough for any tile.
    pub(super) fn reach(self, first: u64) -> i32 {
        self.job.needle_count.saturating_sub(first).min(1 << 30) as i32
    }

    /// Fills a tree. Past the end of the table, it repeats the last key. The whole block calls it.
    pub(super) fn index(self, first: u64, Sampling { depth, stride }: Sampling) -> Index {
        let (key, end) = (self.key, self.job.table_len - 1);
        let room = if self.crew.depth > 0 { 1 << self.crew.depth } else { 0 };
        let (tree, last) = (Tree { nodes: shared(self.key_model(), room), depth }, key(end));
        if room > 0 {
            let (mut next, loads) = (thread(), room.div_ceil(threads()).min(LOADS_AT_ONCE));
            while next < 1 << depth {
                let rank = |k: u32| (next + k * threads()).min((1 << depth) - 1).max(1);
                let keys = registers(loads, |k| key((first + rank(k) as u64 * stride - 1).min(end)));
                for k in unrolled(loads) {
                    if rank(k) == next + k * threads() {
                        tree.set(rank(k), keys[k]);
                    }
                }
                next += loads * threads();
            }
            barrier();
        }
        Index { lookup: self, tree, first, stride, last }
    }

    /// Whether the bound that is wanted lies after this key.
    fn is_passed(self, key: Item, needle: Item) -> bool {
        if self.is_upper {
            !self.order.is_item_less(needle, key)
        } else {
            self.order.is_item_less(key, needle)
        }
    }
}

#[kernel]
impl Index {
    /// A thread's needles, a block's width apart. Past the end they are the table's last key.
    pub(super) fn needles(self, first: u64) -> Registers<Item> {
        let Lookup { crew, needle, .. } = self.lookup;
        let mut needles = registers(crew.rows, |_| self.last);
        for_rows_within(crew.rows, self.lookup.reach(first), |row| {
            needles[row] = needle(first + (row * threads()) as u64)
        });
        needles
    }

    /// How many of the tree's keys each needle has passed.
    pub(super) fn ranks(self, needles: Registers<Item>) -> Registers<u32> {
        if self.lookup.crew.depth == 0 {
            return registers(needles.count(), |_| 0);
        }
        self.tree.descend(needles.count(), |k, key| self.lookup.is_passed(key, needles[k]))
    }

    /// The bound of each needle. It is within the table's length whatever the comparisons say.
    fn starts(self, needles: Registers<Item>) -> Registers<u64> {
        let (Lookup { job, key, .. }, ranks, count) = (self.lookup, self.ranks(needles), needles.count());
        // The last window is moved back to fit the table, so that all are equally long.
        let mut starts = registers(count, |k| {
            (self.first + ranks[k] as u64 * self.stride).min(job.table_len - self.stride)
        });
        let mut left = self.stride;
        if left > 1 {
            repeat_while(|| {
                let half = left / 2;
                let keys = registers(count, |k| key(starts[k] + (half - 1)));
                for k in unrolled(count) {
                    starts[k] =
                        select(self.lookup.is_passed(keys[k], needles[k]), starts[k] + half, starts[k]);
                }
                left -= half;
                left > 1
            });
        }
        registers(count, |k| select(self.lookup.is_passed(self.last, needles[k]), job.table_len, starts[k]))
    }

    pub(super) fn answers(self, needles: Registers<Item>) -> Registers<(u64, u64)> {
        let (Lookup { job, key, order, .. }, starts, count) =
            (self.lookup, self.starts(needles), needles.count());
        if !self.lookup.is_range && !self.lookup.is_membership {
            return registers(count, |k| (starts[k], 0));
        }
        let found = registers(count, |k| key(starts[k].min(job.table_len - 1)));
        registers(count, |k| {
            let is_equal = |key: Item| !order.is_item_less(needles[k], key);
            let (start, is_member) = (starts[k], (starts[k] < job.table_len) & is_equal(found[k]));
            if self.lookup.is_membership {
                (is_member as u64, 0)
            } else if is_member {
                (start, start + 1 + gallop(job.table_len - start - 1, |more| is_equal(key(start + 1 + more))))
            } else {
                (start, start)
            }
        })
    }
}
