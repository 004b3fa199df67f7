//! What the clones of a [`Device`] share, and how they reach their allocator.

use std::alloc::Layout;
use std::sync::{Arc, LazyLock, Mutex};

use super::Device;
use super::counters::Tally;
use super::gpu::Context;
use super::raw_stream::Tenancy;
use super::stream::Stream;
use super::workspace::Areas;
use crate::memory::{BlockCache, Heap, HostHeap};
use crate::{Allocator, DevicePtr, Memory, Pool, Result, lock};

/// The device and the stream for which an [`Allocator`] is called.
///
/// ```
/// # use impel::prelude::*;
/// use impel::{Allocator, DevicePtr, Placement, Pool};
/// # use std::alloc::Layout;
///
/// struct OnlyOnHost;
///
/// // SAFETY: all the memory comes from the pool.
/// unsafe impl Allocator for OnlyOnHost {
///     fn allocate(&self, layout: Layout, placement: &Placement) -> impel::Result<DevicePtr<u8>> {
///         assert!(placement.is_host() && placement.stream_id() == 0);
///         Pool.allocate(layout, placement)
///     }
///
///     unsafe fn deallocate(&self, ptr: DevicePtr<u8>, layout: Layout, placement: &Placement) {
///         // SAFETY: the pool gave out this memory.
///         unsafe { Pool.deallocate(ptr, layout, placement) }
///     }
/// }
///
/// assert_eq!(Device::cpu().with_allocator(OnlyOnHost).upload(&[7])?.len(), 1);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct Placement {
    /// The CPU has none.
    pub(super) stream: Option<Arc<Stream>>,
    pub(crate) tally: Tally,
}

impl Placement {
    /// Whether the memory is the host's, as on [`Device::cpu`] and [`Device::seq`].
    #[inline]
    pub fn is_host(&self) -> bool {
        self.stream.is_none()
    }

    /// Tells the stream from all others that exist. It is 0 on the CPU, where no work outlasts its call.
    pub fn stream_id(&self) -> usize {
        self.stream.as_ref().map_or(0, |stream| stream.id())
    }

    /// A block from the device's pool.
    pub(crate) fn take(&self, layout: Layout, memory: Memory) -> Result<u64> {
        let (cache, heap) = self.pool(memory);
        // The pools of the other kinds draw on the same memory.
        let make_room = || self.stream.iter().for_each(|stream| stream.context.trim_pools());
        cache.take(heap, self.stream_id(), layout, &self.tally.driver_allocations, &make_room)
    }

    pub(crate) fn put_back(&self, address: u64, memory: Memory) {
        let (cache, heap) = self.pool(memory);
        cache.put_back(heap, self.stream_id(), address);
    }

    /// The device's cache of blocks, and the heap behind it.
    pub(crate) fn pool(&self, memory: Memory) -> (&BlockCache, &dyn Heap) {
        static HOST_BLOCKS: LazyLock<BlockCache> = LazyLock::new(BlockCache::of_host);
        match &self.stream {
            Some(stream) => stream.context.pool(memory),
            None => (&HOST_BLOCKS, &HostHeap),
        }
    }
}

pub(crate) struct Handle {
    pub(super) placement: Placement,
    pub(super) allocator: Arc<dyn Allocator>,
    /// Whether the CPU may use more than the calling thread.
    pub(super) is_parallel: bool,
    /// Whether it is [`Device::cpu`] or [`Device::seq`], which last for ever and use the pool.
    is_plain_host: bool,
    pub(super) areas: Mutex<Areas>,
    /// Keeps the work going to another library's stream.
    _tenancy: Option<Arc<Tenancy>>,
}

impl Handle {
    pub(super) fn of_host(is_parallel: bool) -> Device {
        let mut device = Self::device(None, Arc::new(Pool), is_parallel);
        Arc::get_mut(&mut device.0).expect("the handle is new").is_plain_host = true;
        device
    }

    #[inline]
    pub(crate) fn is_plain_host(&self) -> bool {
        self.is_plain_host
    }

    pub(super) fn of_gpu(context: Context) -> Result<Device> {
        Ok(Self::device(Some(Arc::new(Stream::new(Arc::new(context))?)), Arc::new(Pool), true))
    }

    /// Another handle to the same device.
    pub(super) fn derive(&self, stream: Option<Arc<Stream>>, allocator: Arc<dyn Allocator>) -> Device {
        Self::device(stream, allocator, self.is_parallel)
    }

    /// A handle that can give this one's memory back, and does not keep another library's stream in use.
    pub(super) fn detached(&self) -> Device {
        let mut device = self.derive(self.placement.stream.clone(), self.allocator.clone());
        Arc::get_mut(&mut device.0).expect("the handle is new")._tenancy = None;
        device
    }

    fn device(stream: Option<Arc<Stream>>, allocator: Arc<dyn Allocator>, is_parallel: bool) -> Device {
        let tenancy = stream.as_ref().and_then(|stream| lock(&stream.tenancy).upgrade());
        let placement = Placement { stream, tally: Tally::default() };
        Device(Arc::new(Self {
            placement,
            allocator,
            is_parallel,
            is_plain_host: false,
            areas: Mutex::default(),
            _tenancy: tenancy,
        }))
    }

    pub(crate) fn allocate(&self, layout: Layout) -> Result<u64> {
        self.allocate_in(layout, Memory::Device)
    }

    /// An empty layout gets an aligned address with nothing behind it.
    pub(crate) fn allocate_in(&self, layout: Layout, memory: Memory) -> Result<u64> {
        if layout.size() == 0 {
            return Ok(layout.align() as u64);
        }
        if memory != Memory::Device {
            return self.placement.take(layout, memory);
        }
        self.allocator.allocate(layout, &self.placement).map(DevicePtr::address)
    }

    /// # Safety
    /// As for [`Allocator::deallocate`].
    pub(crate) unsafe fn deallocate(&self, address: u64, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.deallocate_in(address, layout, Memory::Device) }
    }

    /// # Safety
    /// As for [`Allocator::deallocate`], with the kind of memory that was allocated.
    pub(crate) unsafe fn deallocate_in(&self, address: u64, layout: Layout, memory: Memory) {
        if layout.size() > 0 && memory != Memory::Device {
            self.placement.put_back(address, memory);
        } else if layout.size() > 0 {
            // SAFETY: the caller's promise is passed on.
            unsafe { self.allocator.deallocate(DevicePtr::from_address(address), layout, &self.placement) }
        }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        for (address, layout) in lock(&self.areas).take_all() {
            // SAFETY: this handle allocated the area, and only work on its stream has used it.
            unsafe { self.deallocate(address, layout) };
        }
    }
}
