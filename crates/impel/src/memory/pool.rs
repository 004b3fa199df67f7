//! The cache of freed blocks behind [`Pool`](crate::Pool).

use std::alloc::{self, Layout};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::device::Counter;
use crate::{Error, Result, lock};

/// The alignment of every block, which GPU drivers guarantee.
pub(crate) const ALIGNMENT: usize = 256;

/// What the pool may hold beyond twice its peak, so that small programs never give anything back.
const ALLOWANCE: usize = 32 << 20;

/// Large blocks are rounded to this, which is the size of a GPU's pages.
const COARSEST_STEP: usize = 2 << 20;

/// Memory straight from a driver or the system.
pub(crate) trait Heap: Send + Sync {
    /// A non-empty block, aligned to [`ALIGNMENT`].
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// Frees a block, after the work that is already on the device.
    ///
    /// # Safety
    /// `allocate` gave this block, and no later work uses it.
    unsafe fn free(&self, address: u64, bytes: usize);

    /// Tells the heap that a block has a new owner, who uses only its first `bytes`.
    fn recycle(&self, _address: u64, _bytes: usize) {}
}

/// The memory of the CPU devices.
pub(crate) struct HostHeap;

impl HostHeap {
    /// As much as a process can usually address.
    pub(crate) const CAPACITY: u64 = 1 << 48;
}

impl Heap for HostHeap {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let layout = super::array_layout::<u8>(bytes, ALIGNMENT)?;
        // SAFETY: blocks are not empty.
        let block = unsafe { alloc::alloc(layout) };
        if block.is_null() { Err(Error::OutOfMemory { bytes }) } else { Ok(block.expose_provenance() as u64) }
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        let block = std::ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: `allocate` made the block with this layout.
        unsafe { alloc::dealloc(block, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) }
    }
}

#[derive(Clone, Copy)]
struct Block {
    address: u64,
    bytes: usize,
}

/// Sorts idle blocks so that the first which fits a request is the tightest and the most recently used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shelf {
    stream: usize,
    bytes: usize,
    freed_at: Reverse<u64>,
}

/// The blocks taken from one heap. The heap is slow, so it is never called under the lock.
pub(crate) struct BlockCache {
    /// A larger request fails at once.
    capacity: u64,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    /// By the address that the owner was given.
    in_use: FxHashMap<u64, Block>,
    idle: BTreeMap<Shelf, u64>,
    bytes_in_use: usize,
    peak_in_use: usize,
    bytes_idle: usize,
    clock: u64,
}

impl BlockCache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { capacity, stock: Mutex::default() }
    }

    pub(crate) fn take(
        &self,
        heap: &dyn Heap,
        stream: usize,
        layout: Layout,
        misses: &Counter,
    ) -> Result<u64> {
        let out_of_memory = Error::OutOfMemory { bytes: layout.size() };
        let bytes = round_up(layout.size() + layout.align().saturating_sub(ALIGNMENT));
        if bytes as u64 > self.capacity {
            return Err(out_of_memory);
        }
        let mut stock = lock(&self.stock);
        let block = match stock.take_idle(stream, bytes) {
            Some(block) => block,
            None => {
                drop(stock);
                misses.increment();
                let block = self.grow(heap, bytes)?.ok_or(out_of_memory)?;
                stock = lock(&self.stock);
                block
            }
        };
        let address = stock.lend(block, layout);
        drop(stock);
        heap.recycle(block.address, (address - block.address) as usize + layout.size());
        Ok(address)
    }

    /// A new block, or `None` if the heap has no room for it even with the cache emptied.
    fn grow(&self, heap: &dyn Heap, bytes: usize) -> Result<Option<Block>> {
        let allocate = || match heap.allocate(bytes) {
            Ok(address) => Ok(Some(Block { address, bytes })),
            Err(Error::OutOfMemory { .. }) => Ok(None),
            Err(error) => Err(error),
        };
        let Some(block) = allocate()? else {
            self.release(heap, |_| true);
            return allocate();
        };
        let surplus = lock(&self.stock).take_surplus(bytes);
        free(heap, surplus);
        Ok(Some(block))
    }

    /// Keeps the block at `address` for later requests of `stream`.
    pub(crate) fn put_back(&self, stream: usize, address: u64) {
        let stock = &mut *lock(&self.stock);
        let Block { address, bytes } =
            stock.in_use.remove(&address).expect("the pool did not lend this memory");
        stock.bytes_in_use -= bytes;
        stock.bytes_idle += bytes;
        stock.clock += 1;
        stock.idle.insert(Shelf { stream, bytes, freed_at: Reverse(stock.clock) }, address);
    }

    /// Frees what was kept for a stream that has ended.
    pub(crate) fn release_stream(&self, heap: &dyn Heap, stream: usize) {
        self.release(heap, |shelf| shelf.stream == stream);
    }

    fn release(&self, heap: &dyn Heap, is_unwanted: impl Fn(&Shelf) -> bool) {
        let mut stock = lock(&self.stock);
        let shelves: Vec<Shelf> = stock.idle.keys().copied().filter(is_unwanted).collect();
        let blocks = shelves.into_iter().filter_map(|shelf| stock.remove(shelf)).collect();
        drop(stock);
        free(heap, blocks);
    }
}

impl Stock {
    fn lend(&mut self, block: Block, layout: Layout) -> u64 {
        let address = block.address.next_multiple_of(layout.align() as u64);
        self.in_use.insert(address, block);
        self.bytes_in_use += block.bytes;
        self.peak_in_use = self.peak_in_use.max(self.bytes_in_use);
        address
    }

    fn remove(&mut self, shelf: Shelf) -> Option<Block> {
        let address = self.idle.remove(&shelf)?;
        self.bytes_idle -= shelf.bytes;
        Some(Block { address, bytes: shelf.bytes })
    }

    /// A block that is at most a quarter too large.
    fn take_idle(&mut self, stream: usize, bytes: usize) -> Option<Block> {
        let tightest = Shelf { stream, bytes, freed_at: Reverse(u64::MAX) };
        let loosest = Shelf { stream, bytes: bytes.saturating_add(bytes / 4), freed_at: Reverse(0) };
        let shelf = *self.idle.range(tightest..=loosest).next()?.0;
        self.remove(shelf)
    }

    /// The oldest idle blocks, as many as must go if the pool is to grow by `bytes` and keep its bound.
    fn take_surplus(&mut self, bytes: usize) -> Vec<Block> {
        let in_use = self.bytes_in_use.saturating_add(bytes);
        let most_idle = self.peak_in_use.max(in_use).saturating_mul(2).saturating_add(ALLOWANCE) - in_use;
        let mut surplus = Vec::new();
        if self.bytes_idle > most_idle {
            let mut oldest_last: Vec<Shelf> = self.idle.keys().copied().collect();
            oldest_last.sort_unstable_by_key(|shelf| shelf.freed_at);
            while self.bytes_idle > most_idle
                && let Some(shelf) = oldest_last.pop()
            {
                surplus.extend(self.remove(shelf));
            }
        }
        surplus
    }
}

fn free(heap: &dyn Heap, blocks: Vec<Block>) {
    for block in blocks {
        // SAFETY: the block came from this heap, and was idle.
        unsafe { heap.free(block.address, block.bytes) };
    }
}

/// Adds at most an eighth to all but the smallest sizes, so that requests of about one size share blocks.
fn round_up(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 16).clamp(ALIGNMENT, COARSEST_STEP);
    bytes.max(1).next_multiple_of(step)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Hands out addresses with nothing behind them, up to a limit.
    struct FakeHeap {
        limit: usize,
        blocks: Mutex<BTreeMap<u64, usize>>,
    }

    impl FakeHeap {
        fn held(&self) -> usize {
            lock(&self.blocks).values().sum()
        }
    }

    impl Heap for FakeHeap {
        fn allocate(&self, bytes: usize) -> Result<u64> {
            if self.held() + bytes > self.limit {
                return Err(Error::OutOfMemory { bytes });
            }
            let mut blocks = lock(&self.blocks);
            let address = blocks.last_key_value().map_or(ALIGNMENT as u64, |(at, size)| at + *size as u64);
            blocks.insert(address, bytes);
            Ok(address)
        }

        unsafe fn free(&self, address: u64, bytes: usize) {
            assert_eq!(lock(&self.blocks).remove(&address), Some(bytes));
        }
    }

    fn pool(limit: usize) -> (BlockCache, FakeHeap) {
        (BlockCache::new(limit as u64), FakeHeap { limit, blocks: Mutex::default() })
    }

    fn take((cache, heap): &(BlockCache, FakeHeap), stream: usize, bytes: usize) -> Result<u64> {
        cache.take(heap, stream, Layout::from_size_align(bytes, 1).unwrap(), &Counter::default())
    }

    #[test]
    fn a_block_is_reused_only_by_its_own_stream_and_for_about_its_size() {
        let pool = pool(MIB);
        let first = take(&pool, 1, 10_000).unwrap();
        pool.0.put_back(1, first);
        assert_ne!(take(&pool, 2, 10_000), Ok(first));
        assert_ne!(take(&pool, 1, 5_000), Ok(first));
        assert_ne!(take(&pool, 1, 11_000), Ok(first));
        assert_eq!(take(&pool, 1, 9_000), Ok(first));
    }

    #[test]
    fn ever_larger_requests_do_not_pile_up() {
        let pool = pool(usize::MAX);
        for bytes in (1..200).map(|step| step * 4 * MIB) {
            pool.0.put_back(0, take(&pool, 0, bytes).unwrap());
            assert!(pool.1.held() <= 2 * bytes + ALLOWANCE);
        }
    }

    #[test]
    fn cached_blocks_are_given_back_before_memory_runs_out() {
        let pool = pool(10 * MIB);
        pool.0.put_back(1, take(&pool, 1, 6 * MIB).unwrap());
        assert_eq!(take(&pool, 2, 11 * MIB), Err(Error::OutOfMemory { bytes: 11 * MIB }));
        assert_eq!(pool.1.held(), 6 * MIB, "an impossible request keeps the cache");
        take(&pool, 2, 8 * MIB).unwrap();
        assert_eq!(pool.1.held(), 8 * MIB);
        assert_eq!(take(&pool, 2, 3 * MIB - 1), Err(Error::OutOfMemory { bytes: 3 * MIB - 1 }));
    }

    #[test]
    fn an_ended_stream_takes_its_blocks_with_it() {
        let pool = pool(10 * MIB);
        for stream in [1, 2] {
            pool.0.put_back(stream, take(&pool, stream, stream * MIB).unwrap());
        }
        pool.0.release_stream(&pool.1, 1);
        assert_eq!(pool.1.held(), 2 * MIB);
    }
}
