//! The memory that a graph's launches go on using for as long as it lives.

use std::alloc::Layout;

use crate::device::Gpu;
use crate::device::driver::Queue;
use crate::device::workspace::Area;
use crate::memory::{ALIGNMENT, array_layout};
use crate::{Device, Result};

struct Block {
    owner: Device,
    address: u64,
    layout: Layout,
}

impl Block {
    fn new(device: &Device, bytes: usize) -> Result<Self> {
        let layout = array_layout::<u8>(bytes, ALIGNMENT)?;
        Ok(Self { address: device.0.allocate(layout)?, owner: device.0.detached(), layout })
    }

    /// # Safety
    /// `queue` is that of the block's stream.
    unsafe fn zero(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the block is this long, and is freed in the order of that stream.
        unsafe { queue.zero(self.address, self.layout.size()) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the allocator gave it out. A graph's launches are on that stream, or have ended by now.
        unsafe { self.owner.0.deallocate(self.address, self.layout) };
    }
}

/// The graph's own forms of what a batch hands out.
#[derive(Default)]
pub(in crate::device) struct GraphMemory {
    /// The scratch of earlier batches, which later ones use again.
    idle: Vec<Block>,
    busy: Vec<Block>,
    /// Blocks that nothing else may use.
    reserved: Vec<Block>,
    /// A list for each [`Area`]. Each block is larger than the one before it.
    areas: [Vec<Block>; 2],
    /// How many epochs one run of the graph uses up.
    pub(super) tagged_uses: u64,
}

impl GraphMemory {
    pub(super) fn scratch(&mut self, device: &Device, bytes: usize) -> Result<u64> {
        let fitting = self.idle.iter().enumerate().filter(|(_, block)| block.layout.size() >= bytes);
        let block = match fitting.min_by_key(|(_, block)| block.layout.size()) {
            Some((index, _)) => self.idle.swap_remove(index),
            None => Block::new(device, bytes)?,
        };
        Ok(self.busy.push_mut(block).address)
    }

    pub(super) fn reserve(&mut self, device: &Device, bytes: usize) -> Result<u64> {
        Ok(self.reserved.push_mut(Block::new(device, bytes)?).address)
    }

    pub(super) fn area(&mut self, gpu: Gpu<'_>, area: Area, bytes: usize) -> Result<u64> {
        self.tagged_uses += u64::from(area == Area::Tagged);
        let areas = &mut self.areas[area as usize];
        if let Some(area) = areas.last().filter(|area| area.layout.size() >= bytes) {
            return Ok(area.address);
        }
        let area = Block::new(gpu.device, bytes.max(ALIGNMENT))?;
        // SAFETY: the queue is the device's.
        unsafe { area.zero(gpu.queue()) }?;
        Ok(areas.push_mut(area).address)
    }

    pub(super) fn end_batch(&mut self, is_broken: bool) {
        self.idle.append(&mut self.busy);
        if is_broken {
            self.areas.iter_mut().for_each(|areas| self.reserved.append(areas));
        }
    }

    /// Makes the areas as new. `queue` is that of their stream.
    pub(super) fn zero_areas(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: the queue is the right one.
        self.areas.iter().flatten().try_for_each(|area| unsafe { area.zero(queue) })
    }
}
