//! Where a batch gets its memory: from its handle, or from the graph that it goes into.

use std::alloc::Layout;

use super::Gpu;
use super::stream::Desk;
use crate::memory::{ALIGNMENT, array_layout};
use crate::{Result, lock};

/// The methods are those of [`Batch`](super::Batch).
pub(super) trait Workspace {
    fn scratch(&mut self, gpu: Gpu<'_>, bytes: usize) -> Result<u64>;
    fn upload(&mut self, gpu: Gpu<'_>, bytes: &[u8]) -> Result<u64>;
    fn area(&mut self, gpu: Gpu<'_>, area: Area, bytes: usize) -> Result<u64>;
    /// Takes the scratch back. A batch that broke off may lack the launch that would have tidied the areas, so those
    /// are not used again.
    fn end_batch(&mut self, gpu: Gpu<'_>, is_broken: bool);
}

/// Memory that is kept from one call to the next, so that no call has to clear it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Zeroed,
    Tagged,
}

/// Epochs are 32 bits or a little less, and must not come round again.
pub(super) const TAGGED_USES: u32 = 1 << 30;

/// A handle's own areas.
#[derive(Default)]
pub(super) struct Areas {
    /// One for each [`Area`].
    blocks: [Option<(u64, Layout)>; 2],
    tagged_uses: u32,
}

impl Areas {
    pub(super) fn take_all(&mut self) -> impl Iterator<Item = (u64, Layout)> {
        self.blocks.iter_mut().filter_map(Option::take)
    }
}

impl Workspace for Desk {
    fn scratch(&mut self, gpu: Gpu<'_>, bytes: usize) -> Result<u64> {
        let layout = array_layout::<u8>(bytes, ALIGNMENT)?;
        let address = gpu.device.0.allocate(layout)?;
        self.scratch.push((address, layout));
        Ok(address)
    }

    fn upload(&mut self, gpu: Gpu<'_>, bytes: &[u8]) -> Result<u64> {
        let address = self.scratch(gpu, bytes.len())?;
        if !bytes.is_empty() {
            // SAFETY: the scratch is as long as the bytes, which are read before this returns.
            unsafe { gpu.queue().upload(address, bytes.as_ptr(), bytes.len()) }?;
        }
        Ok(address)
    }

    fn area(&mut self, gpu: Gpu<'_>, area: Area, bytes: usize) -> Result<u64> {
        let Areas { blocks, tagged_uses } = &mut *lock(&gpu.device.0.areas);
        let block = &mut blocks[area as usize];
        if area == Area::Tagged {
            if *tagged_uses == TAGGED_USES {
                self.scratch.extend(block.take());
                *tagged_uses = 0;
            }
            *tagged_uses += 1;
        }
        if let Some((address, layout)) = *block
            && layout.size() >= bytes
        {
            return Ok(address);
        }
        // It is scratch until it has been cleared, and then the old block is.
        let bytes = bytes.max(ALIGNMENT);
        let address = self.scratch(gpu, bytes)?;
        // SAFETY: the memory is this long, and is freed in stream order.
        unsafe { gpu.queue().zero(address, bytes) }?;
        let old = std::mem::replace(block, self.scratch.pop());
        self.scratch.extend(old);
        Ok(address)
    }

    fn end_batch(&mut self, gpu: Gpu<'_>, is_broken: bool) {
        if is_broken {
            self.scratch.extend(lock(&gpu.device.0.areas).take_all());
        }
        for (address, layout) in self.scratch.drain(..) {
            // SAFETY: the handle allocated it, and the only work that uses it is already on the stream.
            unsafe { gpu.device.0.deallocate(address, layout) };
        }
    }
}
