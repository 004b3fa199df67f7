//! Where a device's memory comes from.

use std::alloc::Layout;
use std::sync::Arc;

use crate::device::Placement;
use crate::{DevicePtr, Memory, Result};

/// A source of device memory, for vectors and for the scratch of algorithms.
///
/// Both methods act in the order of a stream. Memory that is given back may still be in use by work that is
/// already on that stream, so only later work on the same stream may have it without a wait. The methods are
/// called in the middle of algorithms, and must not run anything on the device themselves.
///
/// ```
/// use impel::{Allocator, Device, DevicePtr, Error, Placement, Pool, Result};
/// use std::alloc::Layout;
///
/// /// Refuses any request for more than this many bytes.
/// struct AtMost(usize);
///
/// // SAFETY: all the memory comes from the pool.
/// unsafe impl Allocator for AtMost {
///     fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>> {
///         if layout.size() > self.0 {
///             return Err(Error::OutOfMemory { bytes: layout.size() });
///         }
///         Pool.allocate(layout, placement)
///     }
///
///     unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
///         // SAFETY: the pool gave out this memory.
///         unsafe { Pool.deallocate(ptr, layout, placement) }
///     }
/// }
///
/// let dev = Device::best()?.with_allocator(AtMost(100));
/// assert_eq!(dev.upload(&[7u32; 25])?.len(), 25);
/// assert_eq!(dev.upload(&[7u32; 26]).unwrap_err(), Error::OutOfMemory { bytes: 104 });
/// # Ok::<(), Error>(())
/// ```
///
/// # Safety
/// `allocate` must return memory of the placement's device that fits `layout`, and that nothing else uses
/// from this point of the placement's stream until it is deallocated.
#[doc(alias("memory_resource", "device_allocator", "get_temporary_buffer"))]
pub unsafe trait Allocator: Send + Sync + 'static {
    /// Finds memory with arbitrary contents. The library never asks for a size of zero.
    fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>>;

    /// Takes memory back.
    ///
    /// # Safety
    /// `ptr` came from this allocator with the same `layout` and `placement`, and only work that is already
    /// on the placement's stream still uses it.
    unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement);
}

// SAFETY: it is the same allocator.
unsafe impl<A: Allocator + ?Sized> Allocator for Arc<A> {
    fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>> {
        (**self).allocate(layout, placement)
    }

    unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
        // SAFETY: the caller's promise is passed on.
        unsafe { (**self).deallocate(ptr, layout, placement) }
    }
}

/// The default allocator: each device's own cache of freed memory, in front of its driver.
///
/// A stream reuses what it freed, so repeated work asks the driver for nothing. The pool caches no more than is in
/// use, plus an eighth of the device's memory, and gives that back before it reports that memory has run out. Its
/// memory is aligned to at least 256 bytes. [`Device::pool`](crate::Device::pool) has its limits and statistics.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::simulator().with_allocator(impel::Pool);
/// let first = dev.upload(&[7])?.as_device_ptr();
/// assert_eq!(dev.upload(&[8])?.as_device_ptr(), first);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias("pool_resource", "caching_allocator"))]
pub struct Pool;

// SAFETY: the cache gives a block to one owner at a time, and again only on the stream that freed it.
unsafe impl Allocator for Pool {
    fn allocate(&self, layout: Layout, placement: &Placement) -> Result<DevicePtr<u8>> {
        placement.take(layout, Memory::Device).map(DevicePtr::from_address)
    }

    unsafe fn deallocate(&self, ptr: DevicePtr<u8>, _: Layout, placement: &Placement) {
        placement.put_back(ptr.address(), Memory::Device);
    }
}
