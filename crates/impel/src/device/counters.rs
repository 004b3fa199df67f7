//! Counts of the costly things that a handle has done.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use impel_driver::Origin;

/// What a [`Device`](crate::Device) handle and its clones have done so far.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::simulator();
/// dev.range(1..5).sum()?;
/// let impel::Counters { launches, waits, .. } = dev.counters();
/// assert_eq!((launches, waits), (1, 1));
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernels launched, or passes run on the CPU.
    pub launches: u64,
    /// Times that the host waited for a GPU.
    pub waits: u64,
    /// Kernels compiled.
    pub compilations: u64,
    /// Kernels loaded from the cache on disk.
    pub cache_loads: u64,
    /// Kernels loaded from a bundle.
    pub bundle_loads: u64,
    /// Requests for memory that reached the driver or the system's allocator, other than for staging transfers.
    pub driver_allocations: u64,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub(crate) fn increment(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// The running form of [`Counters`].
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) launches: Counter,
    pub(crate) waits: Counter,
    pub(crate) compilations: Counter,
    pub(crate) cache_loads: Counter,
    pub(crate) bundle_loads: Counter,
    pub(crate) driver_allocations: Counter,
}

impl Tally {
    pub(super) fn count_kernel(&self, origin: Origin) {
        match origin {
            Origin::Compiled => self.compilations.increment(),
            Origin::Cached => self.cache_loads.increment(),
            Origin::Bundled => self.bundle_loads.increment(),
        }
    }

    pub(super) fn read(&self) -> Counters {
        Counters {
            launches: self.launches.0.load(Relaxed),
            waits: self.waits.0.load(Relaxed),
            compilations: self.compilations.0.load(Relaxed),
            cache_loads: self.cache_loads.0.load(Relaxed),
            bundle_loads: self.bundle_loads.0.load(Relaxed),
            driver_allocations: self.driver_allocations.0.load(Relaxed),
        }
    }
}
