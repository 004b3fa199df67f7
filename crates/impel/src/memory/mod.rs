//! Device memory: vectors, their slices, pointers, and the allocators behind them.
//!
//! Inside the crate, every slice gives its `device()`, `address()` (a host pointer on the CPU), `len()` and
//! `usage(access)`, and `host_items()` for code that runs on the CPU. An algorithm makes a new vector with
//! `DeviceVec::with_capacity`, overwrites its `spare_mut(count)`, and then calls `set_len`.

mod across;
mod allocation;
mod allocator;
mod as_slice;
#[cfg(feature = "bytemuck")]
mod cast;
#[cfg(feature = "cudarc")]
mod cudarc;
#[cfg(feature = "dlpack")]
mod dlpack;
mod editing;
mod heap;
mod host_visible;
mod lend;
mod pages;
mod pool;
mod ptr;
mod reading;
mod recent;
mod reference;
mod scratch;
mod slice;
mod transfer;
mod vec;
mod writing;

use std::alloc::Layout;

pub(crate) use allocation::{Allocation, Block, Lease};
pub use allocator::{Allocator, Pool};
pub use as_slice::{AsDeviceSlice, AsDeviceSliceMut};
#[cfg(feature = "bytemuck")]
pub use cast::Opaque;
#[cfg(feature = "dlpack")]
pub use dlpack::TensorElement;
pub(crate) use heap::{Heap, HostHeap};
pub use host_visible::{HostMut, Memory};
pub(crate) use pages::prefer_huge_pages;
pub(crate) use pool::{ALIGNMENT, BlockCache};
pub use pool::{DevicePool, PoolStatistics};
pub use ptr::DevicePtr;
pub use reference::{DeviceRef, DeviceRefMut};
pub(crate) use scratch::HostScratch;
pub use slice::{DeviceSlice, DeviceSliceMut};
pub use vec::DeviceVec;

use crate::{Error, Result};

/// The layout of `len` items, aligned to at least `alignment`.
pub(crate) fn array_layout<T>(len: usize, alignment: usize) -> Result<Layout> {
    let bytes = len.saturating_mul(size_of::<T>());
    Layout::from_size_align(bytes, alignment.max(align_of::<T>())).map_err(|_| Error::OutOfMemory { bytes })
}
