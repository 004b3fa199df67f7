//! What a user can learn of a pool, and ask of it.

use super::{BlockCache, Heap};
use crate::memory::recent;
use crate::{Device, Memory, Result};

/// The pool of one kind of memory, which all the handles and streams of a device share. [`Pool`](crate::Pool) is the
/// allocator that draws on it.
///
/// Giving memory back to a GPU's driver waits for all the work on that GPU.
///
/// ```
/// use impel::{Device, DeviceVec, Error};
///
/// let dev = Device::simulator();
/// dev.pool().set_limit(1 << 20);
/// assert!(matches!(DeviceVec::<u8>::with_capacity(&dev, 2 << 20), Err(Error::OutOfMemory { .. })));
///
/// drop(DeviceVec::<u8>::with_capacity(&dev, 4096)?);
/// let statistics = dev.pool().statistics();
/// assert_eq!((statistics.in_use, statistics.cached, statistics.peak_in_use), (0, 4096, 4096));
/// assert_eq!(dev.pool().trim(), 4096);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct DevicePool<'a> {
    cache: &'a BlockCache,
    heap: &'a dyn Heap,
    is_host: bool,
}

/// What a [`DevicePool`] holds, in bytes. Blocks count with their rounding.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::simulator();
/// let _v = dev.upload(&[0u8; 4096])?;
/// let impel::PoolStatistics { in_use, cached, .. } = dev.pool().statistics();
/// assert_eq!((in_use, cached), (4096, 0));
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStatistics {
    /// Lent to vectors, and to algorithms. On the CPU, each other thread may also have kept up to 32 KiB for its next
    /// vectors.
    pub in_use: usize,
    /// Freed, and kept for later requests.
    pub cached: usize,
    /// The most that was ever in use at once.
    pub peak_in_use: usize,
    /// The most that may be in use and cached together, or `usize::MAX`.
    pub limit: usize,
    /// The most that may be cached at this moment.
    pub cache_limit: usize,
}

impl Device {
    /// The pool of the device's own memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::simulator().pool().statistics().in_use, 0);
    /// ```
    pub fn pool(&self) -> DevicePool<'_> {
        self.pool_in(Memory::Device)
    }

    /// The pool of a kind of memory. On the CPU they are all one.
    ///
    /// ```
    /// use impel::{Device, Memory};
    ///
    /// let dev = Device::simulator();
    /// let _pinned = dev.upload_in(&[0u8; 1024], Memory::Pinned)?;
    /// assert_eq!(dev.pool_in(Memory::Pinned).statistics().in_use, 1024);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn pool_in(&self, memory: Memory) -> DevicePool<'_> {
        let (cache, heap) = self.placement().pool(memory);
        DevicePool { cache, heap, is_host: self.is_host() }
    }

    /// How many bytes of a GPU's memory no library or process holds. It is `None` on the CPU.
    ///
    /// ```
    /// let dev = impel::Device::simulator();
    /// let (before, _v) = (dev.available_memory()?.unwrap(), dev.upload(&[0u8; 4096])?);
    /// assert_eq!(dev.available_memory()?, Some(before - 4096));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "cudaMemGetInfo")]
    pub fn available_memory(&self) -> Result<Option<u64>> {
        self.pool().heap.available()
    }
}

impl DevicePool<'_> {
    /// What the pool holds at this moment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::simulator();
    /// drop(dev.upload(&[0u8; 4096])?);
    /// assert_eq!(dev.pool().statistics().peak_in_use, 4096);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn statistics(self) -> PoolStatistics {
        recent::release();
        self.cache.statistics()
    }

    /// Gives back all that is cached, and says how many bytes that was.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::simulator();
    /// drop(dev.upload(&[0u8; 4096])?);
    /// assert_eq!((dev.pool().trim(), dev.pool().trim()), (4096, 0));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("empty_cache", "release"))]
    pub fn trim(self) -> usize {
        recent::release();
        self.cache.trim(self.heap)
    }

    /// Bounds what is in use and cached together. The cache makes way, and a request that still does not fit is an
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory). Vectors that exist stay. `usize::MAX` lifts the bound.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::simulator();
    /// dev.pool().set_limit(1000);
    /// assert!(matches!(dev.upload(&[0u8; 4096]), Err(impel::Error::OutOfMemory { .. })));
    /// ```
    pub fn set_limit(self, bytes: usize) {
        if self.is_host {
            recent::set_limited(bytes < usize::MAX);
        }
        self.cache.set_limit(self.heap, bytes);
    }

    /// Bounds what is cached. `None` restores the default: as much as is in use, and an eighth of the memory that
    /// the card or the host has.
    ///
    /// ```
    /// let dev = impel::Device::simulator();
    /// dev.pool().set_cache_limit(Some(0));
    /// drop(dev.upload(&[1, 2, 3])?);
    /// assert_eq!(dev.pool().statistics().cached, 0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn set_cache_limit(self, bytes: Option<usize>) {
        self.cache.set_cache_limit(self.heap, bytes);
    }
}

impl std::fmt::Debug for DevicePool<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("DevicePool").field(&self.statistics()).finish()
    }
}
