//! Memory that one call on the CPU works in.

use std::alloc::Layout;

use super::{ALIGNMENT, array_layout};
use crate::{Device, DevicePtr, Result};

/// Arrays from a CPU device's allocator, which last as long as this does.
pub struct HostScratch<'a> {
    device: &'a Device,
    blocks: Vec<(u64, Layout)>,
}

impl<'a> HostScratch<'a> {
    pub(crate) fn new(device: &'a Device) -> Self {
        Self { device, blocks: Vec::new() }
    }

    /// Room for `len` items.
    pub(crate) fn allocate<T>(&mut self, len: usize) -> Result<DevicePtr<T>> {
        let layout = array_layout::<T>(len, ALIGNMENT)?;
        let address = self.device.handle().allocate(layout)?;
        self.blocks.push((address, layout));
        Ok(DevicePtr::from_address(address))
    }
}

impl Drop for HostScratch<'_> {
    fn drop(&mut self) {
        for &(address, layout) in &self.blocks {
            // SAFETY: the handle allocated it, and on the CPU no work outlasts its call.
            unsafe { self.device.handle().deallocate(address, layout) };
        }
    }
}
