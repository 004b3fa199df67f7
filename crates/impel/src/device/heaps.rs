//! A real GPU's pinned and managed memory.

use std::sync::Mutex;

use impel_driver as raw;
use rustc_hash::FxHashMap;

use super::hardware::convert;
use crate::memory::Heap;
use crate::{Error, Result, lock};

/// Frees device or managed memory, after the work that is already on the GPU.
///
/// # Safety
/// The block is this card's, and no later work uses it.
pub(super) unsafe fn free(gpu: &raw::Gpu, address: u64) {
    // A wait of our own for the whole GPU would spoil any capture of a stream. A driver that fails has no memory left
    // to manage.
    // SAFETY: both drivers wait for the work that may use the block.
    let _ = unsafe { gpu.free(address) };
}

pub(super) struct PinnedHeap {
    gpu: raw::Gpu,
    blocks: Mutex<FxHashMap<u64, raw::PinnedMemory>>,
}

impl PinnedHeap {
    pub(super) fn new(gpu: raw::Gpu) -> Self {
        Self { gpu, blocks: Mutex::default() }
    }
}

impl Heap for PinnedHeap {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        let block = raw::PinnedMemory::new(&self.gpu, bytes).map_err(convert)?;
        let address = block.device_address();
        if block.as_ptr().expose_provenance() as u64 != address {
            return Err(Error::Unsupported("pinned vectors on a GPU without unified addressing".into()));
        }
        lock(&self.blocks).insert(address, block);
        Ok(address)
    }

    unsafe fn free(&self, address: u64, _: usize) {
        // As for device memory, the driver waits for the work that may use the block.
        let block = lock(&self.blocks).remove(&address);
        drop(block);
    }
}

pub(super) struct ManagedHeap(pub(super) raw::Gpu);

impl Heap for ManagedHeap {
    fn allocate(&self, bytes: usize) -> Result<u64> {
        if !self.0.properties().shares_managed_memory {
            let reason =
                "managed memory, which the host may not touch here while a kernel runs; use `Memory::Pinned`";
            return Err(Error::Unsupported(reason.into()));
        }
        if bytes as u64 > self.0.available_memory().map_err(convert)? {
            return Err(Error::OutOfMemory { bytes });
        }
        self.0.allocate_managed(bytes).map_err(convert)
    }

    unsafe fn free(&self, address: u64, _: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { free(&self.0, address) }
    }
}
