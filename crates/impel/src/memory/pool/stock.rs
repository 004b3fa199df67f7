//! The books of a pool: which blocks are lent, which are idle, and how many of those may stay.

use std::alloc::Layout;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::PoolStatistics;

/// What the pool may hold beyond twice its peak, so that small programs never give anything back.
pub(super) const ALLOWANCE: usize = 32 << 20;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) address: u64,
    pub(super) bytes: usize,
}

/// Sorts idle blocks so that the first which fits a request is the tightest and the most recently used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shelf {
    pub(super) stream: usize,
    bytes: usize,
    freed_at: Reverse<u64>,
}

#[derive(Default)]
pub(super) struct Stock {
    /// By the address that the owner was given.
    in_use: FxHashMap<u64, Block>,
    idle: BTreeMap<Shelf, u64>,
    bytes_in_use: usize,
    peak_in_use: usize,
    pub(super) bytes_idle: usize,
    /// What the heap is being asked for.
    pub(super) bytes_ordered: usize,
    clock: u64,
    pub(super) limit: usize,
    pub(super) cache_limit: Option<usize>,
    /// What may be idle beyond as much as is in use, unless there is a `cache_limit`.
    reserve: usize,
}

impl Stock {
    pub(super) fn new(reserve: usize) -> Self {
        Self { limit: usize::MAX, reserve, ..Self::default() }
    }

    pub(super) fn statistics(&self) -> PoolStatistics {
        PoolStatistics {
            in_use: self.bytes_in_use,
            cached: self.bytes_idle,
            peak_in_use: self.peak_in_use,
            limit: self.limit,
            cache_limit: self.most_idle(),
        }
    }

    /// What the limit leaves for idle blocks and new ones.
    pub(super) fn room(&self) -> usize {
        self.limit.saturating_sub(self.bytes_in_use + self.bytes_ordered)
    }

    /// A sort's scratch is as large as its data, so it stays for as long as that does.
    pub(super) fn most_idle(&self) -> usize {
        self.cache_limit.unwrap_or(self.reserve + self.bytes_in_use + self.bytes_ordered).min(self.room())
    }

    /// The bound that keeps blocks of sizes that nobody asks for any more from piling up.
    pub(super) fn most_idle_for_peak(&self) -> usize {
        self.peak_in_use.saturating_mul(2).saturating_add(ALLOWANCE) - self.bytes_in_use
    }

    pub(super) fn lend(&mut self, block: Block, layout: Layout) -> u64 {
        let address = block.address.next_multiple_of(layout.align() as u64);
        self.in_use.insert(address, block);
        self.bytes_in_use += block.bytes;
        self.peak_in_use = self.peak_in_use.max(self.bytes_in_use);
        address
    }

    pub(super) fn shelve(&mut self, stream: usize, address: u64) -> Block {
        let block @ Block { address, bytes } =
            self.in_use.remove(&address).expect("the pool did not lend this memory");
        self.bytes_in_use -= bytes;
        self.bytes_idle += bytes;
        self.clock += 1;
        self.idle.insert(Shelf { stream, bytes, freed_at: Reverse(self.clock) }, address);
        block
    }

    fn remove(&mut self, shelf: Shelf) -> Option<Block> {
        let address = self.idle.remove(&shelf)?;
        self.bytes_idle -= shelf.bytes;
        Some(Block { address, bytes: shelf.bytes })
    }

    /// A block that is at most a quarter too large.
    pub(super) fn take_idle(&mut self, stream: usize, bytes: usize) -> Option<Block> {
        let tightest = Shelf { stream, bytes, freed_at: Reverse(u64::MAX) };
        let loosest = Shelf { stream, bytes: bytes.saturating_add(bytes / 4), freed_at: Reverse(0) };
        let shelf = *self.idle.range(tightest..=loosest).next()?.0;
        self.remove(shelf)
    }

    pub(super) fn take_all(&mut self, is_unwanted: impl Fn(&Shelf) -> bool) -> Vec<Block> {
        let shelves: Vec<Shelf> = self.idle.keys().copied().filter(is_unwanted).collect();
        shelves.into_iter().filter_map(|shelf| self.remove(shelf)).collect()
    }

    /// The idle blocks that must go to leave `most` bytes: those that are too large alone, and then the oldest. Those
    /// that would hardly help go last, so that a large drop leaves small calls warm.
    pub(super) fn take_surplus(&mut self, most: usize) -> Vec<Block> {
        let mut shelves: Vec<Shelf> = self.idle.keys().copied().collect();
        let slight = self.bytes_idle.saturating_sub(most) / 64;
        shelves.sort_unstable_by_key(|shelf| (shelf.bytes <= most, shelf.bytes < slight, shelf.freed_at.0));
        shelves.into_iter().map_while(|shelf| (self.bytes_idle > most).then(|| self.remove(shelf))?).collect()
    }
}
