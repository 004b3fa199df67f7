//! Allocators for tests to watch and to break.

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use impel::{Allocator, DevicePtr, Error, Placement, Pool, Result};

/// The default pool, with counts, and with one request refused if that is asked for.
#[derive(Default)]
pub struct Watched {
    requests: AtomicUsize,
    bytes_in_use: AtomicUsize,
    most_bytes_in_use: AtomicUsize,
    /// The number of the request to refuse, counting from 1.
    refused: AtomicUsize,
}

impl Watched {
    pub fn requests(&self) -> usize {
        self.requests.load(SeqCst)
    }

    pub fn bytes_in_use(&self) -> usize {
        self.bytes_in_use.load(SeqCst)
    }

    pub fn most_bytes_in_use(&self) -> usize {
        self.most_bytes_in_use.load(SeqCst)
    }

    /// Grants `granted` more requests, and refuses the one after them.
    pub fn refuse_after(&self, granted: usize) {
        self.refused.store(self.requests() + granted + 1, SeqCst);
    }
}

// SAFETY: all the memory comes from the pool.
unsafe impl Allocator for Watched {
    fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>> {
        if self.requests.fetch_add(1, SeqCst) + 1 == self.refused.load(SeqCst) {
            return Err(Error::OutOfMemory { bytes: layout.size() });
        }
        let ptr = Pool.allocate(layout, placement)?;
        let before = self.bytes_in_use.fetch_add(layout.size(), SeqCst);
        self.most_bytes_in_use.fetch_max(before + layout.size(), SeqCst);
        Ok(ptr)
    }

    unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
        self.bytes_in_use.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the pool gave out this memory.
        unsafe { Pool.deallocate(ptr, layout, placement) }
    }
}
