//! The vector that owns device memory. The methods that it shares with slices are in `methods`.

use std::marker::PhantomData;
use std::sync::Arc;

use super::Allocation;
use crate::{
    AsDeviceSlice, Chain, Device, DevicePtr, DeviceSlice, DeviceSliceMut, Element, Error, InPlace, Memory,
    Result,
};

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
    allocation: Arc<Allocation>,
    len: usize,
    capacity: usize,
    items: PhantomData<T>,
}

#[impel_macros::profiled]
impl Device {
    /// Copies `items` to a new vector on this device.
    ///
    /// On a GPU it returns once they are staged, which for up to 32 MiB is normally without a wait for the stream.
    pub fn upload<T: Element>(&self, items: &[T]) -> Result<DeviceVec<T>> {
        self.upload_in(items, Memory::Device)
    }
}

#[impel_macros::profiled]
impl<T: Element> DeviceVec<T> {
    /// An empty vector, which has allocated nothing.
    pub fn new(device: &Device) -> Self {
        Self::from_allocation(Allocation::empty::<T>(device), 0)
    }

    /// An empty vector with room for `capacity` items.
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
        Ok(Self::from_allocation(Allocation::new::<T>(device, capacity, memory)?, capacity))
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
            ..Self::from_allocation(Allocation::at(device, address, block, Memory::Device), len)
        };
        device.note_use(vec.as_slice().usage(crate::device::Access::Update));
        vec
    }

    fn from_allocation(allocation: Allocation, capacity: usize) -> Self {
        let capacity = if size_of::<T>() == 0 { usize::MAX } else { capacity };
        Self { allocation: Arc::new(allocation), len: 0, capacity, items: PhantomData }
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.allocation
    }

    /// How many items fit without a new allocation.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// A shared view of all the items.
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        let (device, allocation) = (&self.allocation.device, Some(&self.allocation));
        let ptr = DevicePtr::from_address(self.allocation.address);
        DeviceSlice { device, allocation, ptr, len: self.len, is_whole: true, items: PhantomData }
    }

    /// An exclusive view of all the items.
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.as_slice())
    }

    /// A shared view that is worked on with the stream and allocator of another handle of the same device.
    pub fn on<'a>(&'a self, device: &'a Device) -> Result<DeviceSlice<'a, T>> {
        self.as_slice().on(device)
    }

    /// As [`on`](Self::on), for an exclusive view.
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
    /// # Safety
    /// `len` is within the capacity, and the items up to it are written before they are read.
    pub unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.capacity);
        self.len = len;
    }

    /// Makes room for `additional` more items. If it grows, the capacity at least doubles where memory
    /// allows.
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
    pub fn reserve_exact(&mut self, additional: usize) -> Result<()> {
        let needed = self.len.checked_add(additional).ok_or(Error::OutOfMemory { bytes: usize::MAX })?;
        if needed > self.capacity { self.reallocate(needed) } else { Ok(()) }
    }

    /// Gives the spare capacity back to the allocator.
    pub fn shrink_to_fit(&mut self) -> Result<()> {
        self.shrink_to(0)
    }

    /// Lowers the capacity to `capacity`, or to the length if that is more.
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
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        if self.len == 0 {
            self.allocation.history.clear();
        }
    }

    /// Shortens the vector to `len` items, or lengthens it with copies of `value`.
    pub fn resize(&mut self, len: usize, value: T) -> Result<()> {
        self.truncate(len);
        self.extend_with(len - self.len, |mut spare| spare.fill(value))
    }

    /// Removes all the items, and with them any poison.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Adds an item at the end.
    #[doc(alias = "push_back")]
    pub fn push(&mut self, value: T) -> Result<()> {
        self.extend_from_slice(&[value])
    }

    /// Removes and returns the last item, if there is one.
    #[doc(alias = "pop_back")]
    pub fn pop(&mut self) -> Result<Option<T>> {
        let last = self.last()?;
        self.truncate(self.len.saturating_sub(1));
        Ok(last)
    }

    /// Adds an item at `index`, and moves the later ones up.
    pub fn insert(&mut self, index: usize, value: T) -> Result<()> {
        let len = self.len;
        if index > len {
            return Err(Error::IndexOutOfRange { index, len });
        }
        self.push(value)?;
        self.slice_mut(index..).rotate_right(1).inspect_err(|_| self.truncate(len))
    }

    /// Removes and returns the item at `index`, and moves the later ones down.
    #[doc(alias = "erase")]
    pub fn remove(&mut self, index: usize) -> Result<T> {
        let removed = self.read(index)?;
        self.slice_mut(index..).rotate_left(1)?;
        self.truncate(self.len - 1);
        Ok(removed)
    }

    /// Removes and returns the item at `index`, and puts the last one in its place.
    pub fn swap_remove(&mut self, index: usize) -> Result<T> {
        let (removed, last) = (self.read(index)?, self.len - 1);
        if index < last {
            let (mut rest, last) = self.split_at_mut(last);
            rest.slice_mut(index..=index).copy_from(last)?;
        }
        self.truncate(last);
        Ok(removed)
    }

    /// Adds the items of a host slice at the end.
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        self.extend_with(items.len(), |mut spare| spare.copy_from_slice(items))
    }

    /// Adds items of the same device at the end, without waiting.
    pub fn extend_from_device_slice(&mut self, items: impl AsDeviceSlice<T>) -> Result<()> {
        let items = items.as_device_slice();
        self.device().check_same(items.device)?;
        self.extend_with(items.len, |mut spare| spare.copy_from(items))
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

    /// Moves all of `other`'s items to the end, without waiting.
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        self.extend_from_device_slice(&*other)?;
        other.clear();
        Ok(())
    }

    /// Moves the items from index `at` on to a new vector, without waiting.
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let tail = self.copy_of(self.try_slice(at..)?)?;
        self.truncate(at);
        Ok(tail)
    }

    /// Copies the vector on its device, without waiting.
    pub fn try_clone(&self) -> Result<Self> {
        self.copy_of(self.as_slice())
    }

    fn copy_of(&self, items: DeviceSlice<'_, T>) -> Result<Self> {
        let mut copy = self.sibling(items.len)?;
        copy.extend_from_device_slice(items)?;
        Ok(copy)
    }
}
