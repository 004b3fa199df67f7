//! What stands behind a pool: a driver, or the host's allocator.

use std::alloc::{self, Layout};

use super::ALIGNMENT;
use crate::{Error, Result};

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

    /// Tells AddressSanitizer, if it watches this heap, that only the first `lent` of a block's `bytes` may be touched.
    #[cfg(impel_asan)]
    fn fence(&self, _address: u64, _lent: usize, _bytes: usize) {}

    /// How many bytes are left, if the heap can tell.
    fn available(&self) -> Result<Option<u64>> {
        Ok(None)
    }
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
        if block.is_null() {
            return Err(Error::OutOfMemory { bytes });
        }
        // SAFETY: the block is that long, and no one else has it yet.
        super::prefer_huge_pages::<u8>(unsafe { std::slice::from_raw_parts_mut(block.cast(), bytes) });
        Ok(block.expose_provenance() as u64)
    }

    unsafe fn free(&self, address: u64, bytes: usize) {
        let block = std::ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: `allocate` made the block with this layout.
        unsafe { alloc::dealloc(block, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) }
    }

    #[cfg(impel_asan)]
    fn fence(&self, address: u64, lent: usize, bytes: usize) {
        // SAFETY: these are the sanitizer's own declarations, and they touch only its records.
        unsafe extern "C" {
            safe fn __asan_poison_memory_region(start: usize, bytes: usize);
            safe fn __asan_unpoison_memory_region(start: usize, bytes: usize);
        }
        __asan_poison_memory_region(address as usize, bytes);
        __asan_unpoison_memory_region(address as usize, lent);
    }
}
