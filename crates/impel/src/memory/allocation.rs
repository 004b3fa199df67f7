//! The memory behind a vector.

use std::alloc::Layout;
use std::sync::Arc;

use super::{ALIGNMENT, array_layout};
use crate::device::{Access, History, Use, free_vector};
use crate::{Device, Memory, Result};

pub(crate) struct Allocation {
    pub(crate) device: Device,
    pub(crate) history: History,
    pub(super) address: u64,
    pub(super) memory: Memory,
    layout: Layout,
}

impl Allocation {
    pub(super) fn empty<T>(device: &Device) -> Self {
        Self::at(device, ALIGNMENT.max(align_of::<T>()) as u64, Layout::new::<()>(), Memory::Device)
    }

    pub(super) fn new<T>(device: &Device, capacity: usize, memory: Memory) -> Result<Self> {
        let layout = array_layout::<T>(capacity, ALIGNMENT)?;
        Ok(Self::at(device, device.handle().allocate_in(layout, memory)?, layout, memory))
    }

    fn at(device: &Device, address: u64, layout: Layout, memory: Memory) -> Self {
        Self { device: device.clone(), history: History::new(device), address, memory, layout }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the handle allocated it, and nothing is left that could use it.
        unsafe { free_vector(&self.device, &mut self.history, (self.address, self.layout, self.memory)) };
    }
}

/// Keeps a captured slice's memory until its call is on the stream. An operator's type does not show what it
/// borrows, so a borrow could not do that.
pub(crate) struct Lease {
    pub(super) device: Device,
    pub(super) allocation: Option<Arc<Allocation>>,
    pub(super) access: Access,
}

impl Lease {
    pub(crate) fn usage(&self) -> Use<'_> {
        Use {
            device: &self.device,
            allocation: self.allocation.as_ref(),
            access: self.access,
            is_whole: false,
        }
    }
}
