//! The cache of freed blocks behind [`Pool`](crate::Pool).

mod control;
mod stock;
#[cfg(test)]
mod tests;

use std::alloc::Layout;
use std::sync::Mutex;

pub use self::control::{DevicePool, PoolStatistics};
use self::stock::{Block, Stock};
use super::{Heap, HostHeap};
use crate::device::Counter;
use crate::{Error, Result, lock};

/// The alignment of every block, which GPU drivers guarantee.
pub(crate) const ALIGNMENT: usize = 256;

/// With nothing in use, the pool keeps this part of the memory, and leaves the rest to others.
const RESERVE_DIVISOR: u64 = 8;

/// What a host is taken to have if it does not say.
const USUAL_HOST_MEMORY: u64 = 16 << 30;

/// Large blocks are rounded to this, which is the size of a GPU's pages.
const COARSEST_STEP: usize = 2 << 20;

/// The blocks taken from one heap. The heap is slow, so it is never called under the stock's lock.
pub(crate) struct BlockCache {
    /// A larger request fails at once.
    capacity: u64,
    stock: Mutex<Stock>,
    /// Held while blocks are on their way back, so that a thread that is short of memory can wait for them.
    returning: Mutex<()>,
}

impl BlockCache {
    /// For a device that has this many bytes.
    pub(crate) fn new(capacity: u64) -> Self {
        let stock = Stock::new((capacity / RESERVE_DIVISOR) as usize);
        Self { capacity, stock: Mutex::new(stock), returning: Mutex::default() }
    }

    /// The host may grant more than it has.
    pub(crate) fn of_host() -> Self {
        let memory = impel_driver::host_memory().unwrap_or(USUAL_HOST_MEMORY);
        Self { capacity: HostHeap::CAPACITY, ..Self::new(memory) }
    }

    /// If the heap has no room, this cache is emptied and `make_room` is called before a second try.
    pub(crate) fn take(
        &self,
        heap: &dyn Heap,
        stream: usize,
        layout: Layout,
        misses: &Counter,
        make_room: &dyn Fn(),
    ) -> Result<u64> {
        let bytes = round_up(layout.size() + layout.align().saturating_sub(ALIGNMENT));
        let mut stock = lock(&self.stock);
        let (block, address) = if let Some(block) = stock.take_idle(stream, bytes) {
            let address = stock.lend(block, layout);
            drop(stock);
            (block, address)
        } else if bytes as u64 > self.capacity || bytes > stock.room() {
            return Err(Error::OutOfMemory { bytes: layout.size() });
        } else {
            stock.bytes_ordered += bytes;
            drop(stock);
            misses.increment();
            self.grow(heap, bytes, layout, make_room)?
        };
        let lent = (address - block.address) as usize + layout.size();
        heap.recycle(block.address, lent);
        #[cfg(impel_asan)]
        heap.fence(block.address, lent, block.bytes);
        Ok(address)
    }

    /// Fetches and lends a block that has been ordered.
    #[cold]
    fn grow(
        &self,
        heap: &dyn Heap,
        bytes: usize,
        layout: Layout,
        make_room: &dyn Fn(),
    ) -> Result<(Block, u64)> {
        self.shed(heap, Stock::room);
        let mut allocated = heap.allocate(bytes);
        if let Err(Error::OutOfMemory { .. }) = allocated {
            self.trim(heap);
            make_room();
            allocated = heap.allocate(bytes);
        }
        let mut stock = lock(&self.stock);
        stock.bytes_ordered -= bytes;
        let block = match allocated {
            Ok(address) => Block { address, bytes },
            Err(Error::OutOfMemory { .. }) => return Err(Error::OutOfMemory { bytes: layout.size() }),
            Err(error) => return Err(error),
        };
        let address = stock.lend(block, layout);
        drop(stock);
        self.shed(heap, Stock::most_idle_for_peak);
        Ok((block, address))
    }

    /// Keeps the block at `address` for later requests of `stream`, if the cache has room.
    pub(crate) fn put_back(&self, heap: &dyn Heap, stream: usize, address: u64) {
        let mut stock = lock(&self.stock);
        let _block = stock.shelve(stream, address);
        #[cfg(impel_asan)]
        heap.fence(_block.address, 0, _block.bytes);
        if stock.bytes_idle > stock.most_idle() {
            drop(stock);
            self.shed(heap, Stock::most_idle);
        }
    }

    /// Frees what was kept for a stream that has ended.
    pub(crate) fn release_stream(&self, heap: &dyn Heap, stream: usize) {
        self.give_back(heap, |stock| stock.take_all(|shelf| shelf.stream == stream));
    }

    /// Frees all that was kept, and says how many bytes that was.
    pub(crate) fn trim(&self, heap: &dyn Heap) -> usize {
        self.give_back(heap, |stock| stock.take_all(|_| true))
    }

    pub(crate) fn statistics(&self) -> PoolStatistics {
        lock(&self.stock).statistics()
    }

    pub(crate) fn set_limit(&self, heap: &dyn Heap, bytes: usize) {
        lock(&self.stock).limit = bytes;
        self.shed(heap, Stock::most_idle);
    }

    pub(crate) fn set_cache_limit(&self, heap: &dyn Heap, bytes: Option<usize>) {
        lock(&self.stock).cache_limit = bytes;
        self.shed(heap, Stock::most_idle);
    }

    /// Frees idle blocks until at most `bound` bytes of them are left.
    #[cold]
    fn shed(&self, heap: &dyn Heap, bound: fn(&Stock) -> usize) {
        let stock = lock(&self.stock);
        if stock.bytes_idle > bound(&stock) {
            drop(stock);
            self.give_back(heap, |stock| stock.take_surplus(bound(stock)));
        }
    }

    fn give_back(&self, heap: &dyn Heap, choose: impl FnOnce(&mut Stock) -> Vec<Block>) -> usize {
        let _returning = lock(&self.returning);
        let blocks = choose(&mut lock(&self.stock));
        for block in &blocks {
            // SAFETY: the block came from this heap, and was idle.
            unsafe { heap.free(block.address, block.bytes) };
        }
        blocks.iter().map(|block| block.bytes).sum()
    }
}

/// Adds at most an eighth to all but the smallest sizes, so that requests of about one size share blocks.
fn round_up(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 16).clamp(ALIGNMENT, COARSEST_STEP);
    bytes.max(1).next_multiple_of(step)
}
