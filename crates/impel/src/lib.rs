//! Parallel algorithms with your own closures, on GPUs and on every CPU core.

mod device;
mod error;
mod memory;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::{Counters, Device, Placement};
pub use error::{Error, Fault, Result};
pub use impel_ir::Element;
pub use memory::{
    Allocator, AsDeviceSlice, AsDeviceSliceMut, DevicePtr, DeviceRef, DeviceRefMut, DeviceSlice,
    DeviceSliceMut, DeviceVec, Pool,
};

/// A panic under one of our locks leaves its data consistent, so the lock stays usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
