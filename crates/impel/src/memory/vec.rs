//! The vector that owns device memory. Its other methods are in `editing`, `reading` and `writing`.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Allocation;
use super::recent::Share;
use crate::{Chain, Device, DevicePtr, DeviceSlice, DeviceSliceMut, Element, Error, Memory, Result};

/// A growable array in a device's memory, like `Vec<T>`.
///
/// Whatever can fail returns a [`Result`]. A method that takes items from the host or hands them to it is a
/// transfer, and the second kind waits for the stream, so move many items at once where speed matters.
///
/// ```
/// let dev = impel::Device::best()?;
/// let mut v = dev.upload(&[1, 2, 3])?;
/// v.extend_from_slice(&[4, 5])?;
/// assert_eq!(v.remove(0)?, 1);
/// assert_eq!(v.pop()?, Some(5));
/// assert_eq!(v.to_vec()?, [2, 3, 4]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// A slice cannot outlive its vector:
///
/// ```compile_fail,E0505
/// let v = impel::Device::best()?.upload(&[1, 2, 3])?;
/// let tail = v.slice(1..);
/// drop(v);
/// assert_eq!(tail.to_vec()?, [2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "device_vector")]
pub struct DeviceVec<T> {
    allocation: Share,
    len: usize,
    capacity: usize,
    items: PhantomData<T>,
}

#[impel_macros::profiled]
impl Device {
    /// Copies `items` to a new vector on this device.
    ///
    /// On a GPU it returns once they are staged, which for up to 32 MiB is normally without a wait for the stream.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn upload<T: Element>(&self, items: &[T]) -> Result<DeviceVec<T>> {
        self.upload_in(items, Memory::Device)
    }
}

#[impel_macros::profiled]
impl<T: Element> DeviceVec<T> {
    /// An empty vector, which has allocated nothing.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceVec::<i32>::new(&Device::best()?).capacity(), 0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn new(device: &Device) -> Self {
        Self::with_capacity(device, 0).expect("no memory is asked for")
    }

    /// An empty vector with room for `capacity` items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = DeviceVec::<i32>::with_capacity(&Device::best()?, 5)?;
    /// assert_eq!((v.len(), v.capacity()), (0, 5));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("no_init", "default_init"))]
    pub fn with_capacity(device: &Device, capacity: usize) -> Result<Self> {
        Self::with_capacity_in(device, capacity, Memory::Device)
    }

    /// As [`with_capacity`](Self::with_capacity), in this kind of memory.
    ///
    /// ```
    /// # use impel::{Memory, prelude::*};
    /// let mut v = DeviceVec::with_capacity_in(&Device::best()?, 0, Memory::Pinned)?;
    /// v.resize(2, 7)?;
    /// assert_eq!(*v.host()?, [7, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn with_capacity_in(device: &Device, capacity: usize, memory: Memory) -> Result<Self> {
        Ok(Self::from_allocation(Share::new::<T>(device, capacity, memory)?, capacity))
    }

    /// An empty vector with room for `capacity` items, in the same memory as this one.
    pub(crate) fn sibling(&self, capacity: usize) -> Result<Self> {
        Self::with_capacity_in(self.device(), capacity, self.memory())
    }

    /// The kind of memory that the vector is in.
    ///
    /// ```
    /// # use impel::{Memory, prelude::*};
    /// assert_eq!(Device::best()?.upload(&[1])?.memory(), Memory::Device);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn memory(&self) -> Memory {
        self.allocation.memory
    }

    /// A vector of `len` copies of `value`, like `vec![value; len]`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceVec::from_elem(&Device::best()?, 7, 2)?.to_vec()?, [7, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("uninitialized_fill", "uninitialized_fill_n"))]
    pub fn from_elem(device: &Device, value: T, len: usize) -> Result<Self> {
        device.repeat(value, len).collect()
    }

    /// A vector of another library's memory, which is in use by all that is on `device`'s stream so far.
    ///
    /// # Safety
    /// `len` valid items of the device are at `address`, and stay there until `block` is released.
    #[cfg(any(feature = "cudarc", feature = "dlpack"))]
    pub(super) unsafe fn from_foreign(
        device: &Device,
        address: u64,
        len: usize,
        block: super::Block,
    ) -> Self {
        // Empty buffers may have a null address, which no slice on the CPU may.
        let address = if len == 0 { align_of::<T>() as u64 } else { address };
        let vec = Self {
            len,
            ..Self::from_allocation(Share::of(Allocation::at(device, address, block, Memory::Device)), len)
        };
        device.note_use(vec.as_slice().usage(crate::device::Access::Update));
        vec
    }

    fn from_allocation(allocation: Share, capacity: usize) -> Self {
        let capacity = if size_of::<T>() == 0 { usize::MAX } else { capacity };
        Self { allocation, len: 0, capacity, items: PhantomData }
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.allocation
    }

    /// How many items fit without a new allocation.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.capacity(), 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// A shared view of all the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.as_slice().to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        let (device, allocation) = (&self.allocation.device, Some(&*self.allocation));
        let ptr = DevicePtr::from_address(self.allocation.address);
        DeviceSlice { device, allocation, ptr, len: self.len, is_whole: true, items: PhantomData }
    }

    /// An exclusive view of all the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8])?;
    /// v.as_mut_slice().fill(0)?;
    /// assert_eq!(v.to_vec()?, [0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.as_slice())
    }

    /// A shared view that is worked on with the stream and allocator of another handle of the same device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, side) = (dev.upload(&[7, 8])?, dev.with_new_stream()?);
    /// assert_eq!(v.on(&side)?.iter().sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn on<'a>(&'a self, device: &'a Device) -> Result<DeviceSlice<'a, T>> {
        self.as_slice().on(device)
    }

    /// As [`on`](Self::on), for an exclusive view.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, side) = (dev.upload(&[7, 8])?, dev.with_new_stream()?);
    /// v.on_mut(&side)?.fill(0)?;
    /// assert_eq!(v.to_vec()?, [0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn on_mut<'a>(&'a mut self, device: &'a Device) -> Result<DeviceSliceMut<'a, T>> {
        self.as_mut_slice().on(device)
    }

    /// The first `count` slots after the items. They must be overwritten before they are read.
    pub(crate) fn spare_mut(&mut self, count: usize) -> DeviceSliceMut<'_, T> {
        assert!(count <= self.capacity - self.len, "the vector has no room for {count} more items");
        let spare = DeviceSlice {
            ptr: self.as_device_ptr() + self.len,
            len: count,
            is_whole: self.len == 0,
            ..self.as_slice()
        };
        DeviceSliceMut::new(spare)
    }

    /// Sets the length, and touches no item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = DeviceVec::with_capacity(&Device::best()?, 2)?;
    /// // SAFETY: there is room, and the next call writes the items.
    /// unsafe { v.set_len(2) };
    /// v.copy_from_slice(&[7, 8])?;
    /// assert_eq!(v.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// `len` is within the capacity, and the items up to it are written before they are read.
    pub unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.capacity);
        self.len = len;
    }

    /// Makes room for `additional` more items. If it grows, the capacity at least doubles where memory
    /// allows.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// v.reserve(1)?;
    /// assert_eq!(v.capacity(), 6);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let doubling = self.capacity.saturating_mul(2) - self.len;
        if additional <= self.capacity - self.len || additional >= doubling {
            return self.reserve_exact(additional);
        }
        match self.reserve_exact(doubling) {
            Err(Error::OutOfMemory { .. }) => self.reserve_exact(additional),
            result => result,
        }
    }

    /// Makes room for `additional` more items, and no more.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// v.reserve_exact(1)?;
    /// assert_eq!(v.capacity(), 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn reserve_exact(&mut self, additional: usize) -> Result<()> {
        let needed = self.len.checked_add(additional).ok_or(Error::OutOfMemory { bytes: usize::MAX })?;
        if needed > self.capacity { self.reallocate(needed) } else { Ok(()) }
    }

    /// Gives the spare capacity back to the allocator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// v.truncate(1);
    /// v.shrink_to_fit()?;
    /// assert_eq!(v.capacity(), 1);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        self.shrink_to(0)
    }

    /// Lowers the capacity to `capacity`, or to the length if that is more.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = DeviceVec::<i32>::with_capacity(&Device::best()?, 9)?;
    /// v.shrink_to(4)?;
    /// assert_eq!(v.capacity(), 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn shrink_to(&mut self, capacity: usize) -> Result<()> {
        let capacity = capacity.max(self.len);
        if capacity < self.capacity && size_of::<T>() > 0 { self.reallocate(capacity) } else { Ok(()) }
    }

    fn reallocate(&mut self, capacity: usize) -> Result<()> {
        let mut moved = self.sibling(capacity)?;
        if self.len > 0 {
            moved.extend_from_device_slice(&*self)?;
        }
        *self = moved;
        Ok(())
    }

    /// Keeps at most the first `len` items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// v.truncate(2);
    /// assert_eq!(v.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        if self.len == 0 {
            self.allocation.history.clear();
        }
    }

    pub(super) fn extend_with(
        &mut self,
        count: usize,
        overwrite: impl FnOnce(DeviceSliceMut<'_, T>) -> Result<()>,
    ) -> Result<()> {
        self.reserve(count)?;
        overwrite(self.spare_mut(count))?;
        self.len += count;
        Ok(())
    }
}
