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
    block: Block,
}

/// What is given back once a vector's memory has no more use.
#[derive(Default)]
pub(crate) enum Block {
    /// The memory is borrowed, or there is none.
    #[default]
    Nothing,
    Allocated(u64, Layout, Memory),
    /// Another library frees the memory when this is dropped, and knows nothing of our streams.
    #[cfg(feature = "dlpack")]
    Foreign(#[expect(dead_code, reason = "it is only dropped")] dlpark::AllocationDeleter),
}

impl Block {
    /// Gives the memory back, and leaves nothing unless it fails.
    ///
    /// # Safety
    /// The block is `device`'s, and only work that is already on that stream still uses it.
    pub(crate) unsafe fn release(&mut self, device: &Device) -> Result<()> {
        match *self {
            Self::Nothing => {}
            // SAFETY: the caller's promise is passed on.
            Self::Allocated(address, layout, memory) => unsafe {
                device.handle().deallocate_in(address, layout, memory)
            },
            // A failure would leak the tensor, and a wait is harmless to repeat.
            #[cfg(feature = "dlpack")]
            Self::Foreign(_) => device.drain().or_else(|_| device.drain())?,
        }
        *self = Self::Nothing;
        Ok(())
    }
}

impl Allocation {
    pub(super) fn new<T>(device: &Device, capacity: usize, memory: Memory) -> Result<Self> {
        let layout = array_layout::<T>(capacity, ALIGNMENT)?;
        let address = device.handle().allocate_in(layout, memory)?;
        Ok(Self::at(device, address, Block::Allocated(address, layout, memory), memory))
    }

    #[inline(always)]
    pub(super) fn at(device: &Device, address: u64, block: Block, memory: Memory) -> Self {
        Self { device: device.clone(), history: History::new(device), address, memory, block }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it is the handle's, and nothing is left that could use it.
        unsafe { free_vector(&self.device, &mut self.history, &mut self.block) };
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
