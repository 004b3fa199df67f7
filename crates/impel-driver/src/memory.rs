//! Device memory, and host memory that the device can reach.

use std::ptr;

use crate::api::MANAGED_FOR_ALL_STREAMS;
use crate::gpu::call_on;
use crate::{Error, Gpu, Result};

impl Gpu {
    /// Allocates uninitialised device memory, aligned to 256 bytes, and gives its address. It is slow: pool it.
    pub fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: `address` is valid for the write. The vendors disagree about zero bytes, so they get one.
        unsafe { self.despite_captures(|| call_on!(self, allocate, &mut address, bytes.max(1))) }
            .map_err(with_size(bytes))?;
        Ok(address)
    }

    /// As [`allocate`](Self::allocate), for memory that the driver moves between the GPU and the host, and that has
    /// one address on both. See [`shares_managed_memory`](crate::Properties::shares_managed_memory).
    pub fn allocate_managed(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: `address` is valid for the write.
        unsafe {
            self.despite_captures(|| {
                call_on!(self, allocate_managed, &mut address, bytes.max(1), MANAGED_FOR_ALL_STREAMS)
            })
        }
        .map_err(with_size(bytes))?;
        Ok(address)
    }

    /// Frees device memory, once the work that is already on the GPU has run.
    ///
    /// # Safety
    ///
    /// `address` must come from [`allocate`](Self::allocate) or its managed form on this GPU and not be freed yet,
    /// and no later work may use it.
    pub unsafe fn free(&self, address: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.despite_captures(|| call_on!(self, free, address)) }
    }

    /// How many bytes of device memory are unallocated at this moment.
    pub fn available_memory(&self) -> Result<u64> {
        let (mut available, mut total) = (0, 0);
        // SAFETY: both are valid for writes.
        unsafe { call_on!(self, memory_info, &mut available, &mut total) }?;
        Ok(available as u64)
    }
}

fn with_size(bytes: usize) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::OutOfMemory { call, .. } => Error::OutOfMemory { call, bytes: Some(bytes) },
        other => other,
    }
}

/// Page-locked host memory that kernels can read and write, and that copies at the bus's full speed.
///
/// It starts uninitialised, and is aligned to at least 256 bytes. It offers only a raw pointer, since the
/// device may be writing to it at any time.
#[derive(Debug)]
pub struct PinnedMemory {
    gpu: Gpu,
    host: *mut u8,
    device_address: u64,
    bytes: usize,
}

// SAFETY: it owns its allocation, which any thread may free.
unsafe impl Send for PinnedMemory {}
// SAFETY: a shared reference gives out addresses and never touches the memory.
unsafe impl Sync for PinnedMemory {}

impl PinnedMemory {
    /// Allocates `bytes` bytes. It is slow: keep the result.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<PinnedMemory> {
        let (mut host, flags) = (ptr::null_mut(), gpu.vendor().constants().pinned_flags);
        // SAFETY: `host` is valid for the write.
        unsafe { gpu.despite_captures(|| call_on!(gpu, allocate_pinned, &mut host, bytes.max(1), flags)) }
            .map_err(with_size(bytes))?;
        let mut memory = PinnedMemory { gpu: gpu.clone(), host: host.cast(), device_address: 0, bytes };
        // SAFETY: `host` was just allocated as mapped memory.
        unsafe { call_on!(gpu, pinned_address, &mut memory.device_address, host, 0) }?;
        Ok(memory)
    }

    /// Where the host finds it.
    pub fn as_ptr(&self) -> *mut u8 {
        self.host
    }

    /// Where kernels find it.
    pub fn device_address(&self) -> u64 {
        self.device_address
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.bytes
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: we own the allocation, and whoever queued work on it promised that it would outlive that.
        let _ = unsafe { self.gpu.despite_captures(|| call_on!(self.gpu, free_pinned, self.host.cast())) };
    }
}
