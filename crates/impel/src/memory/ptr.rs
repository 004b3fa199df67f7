//! Pointers into device memory, and raw allocation.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::{ALIGNMENT, array_layout};
use crate::{Device, Result};

/// A typed address in a device's memory. Like a raw pointer it owns nothing, and may point anywhere.
///
/// Its arithmetic counts items, and wraps. To reach the items, see [`DeviceRef::from_raw`](crate::DeviceRef)
/// and [`DeviceSlice::from_raw_parts`](crate::DeviceSlice::from_raw_parts).
///
/// ```
/// let v = impel::Device::best()?.upload(&[10u32, 20, 30])?;
/// let third = v.as_device_ptr() + 2;
/// assert_eq!(third, v.slice(2..).as_device_ptr());
/// assert_eq!(third.offset_from(v.as_device_ptr()), 2);
/// assert_eq!(third.address() - v.as_device_ptr().address(), 8);
/// # Ok::<(), impel::Error>(())
/// ```
#[repr(transparent)]
#[doc(alias = "device_ptr")]
pub struct DevicePtr<T> {
    address: u64,
    item: PhantomData<fn() -> T>,
}

impl<T> DevicePtr<T> {
    /// The pointer to address 0.
    ///
    /// ```
    /// assert_eq!(impel::DevicePtr::<u32>::null().address(), 0);
    /// ```
    pub const fn null() -> Self {
        Self::from_address(0)
    }

    /// Whether this points to address 0.
    ///
    /// ```
    /// assert!(impel::DevicePtr::<u32>::default().is_null());
    /// ```
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The pointer to `address`, such as a `CUdeviceptr`.
    ///
    /// ```
    /// assert_eq!(impel::DevicePtr::<u32>::from_address(256).address(), 256);
    /// ```
    pub const fn from_address(address: u64) -> Self {
        Self { address, item: PhantomData }
    }

    /// The address, in bytes.
    ///
    /// ```
    /// assert_eq!((impel::DevicePtr::<u32>::null() + 2).address(), 8);
    /// ```
    pub const fn address(self) -> u64 {
        self.address
    }

    /// Wraps a raw pointer into the device's memory, which on the CPU is any memory.
    ///
    /// ```
    /// let items = [7, 8];
    /// assert_eq!(impel::DevicePtr::from_raw(&items[0]) + 1, impel::DevicePtr::from_raw(&items[1]));
    /// ```
    #[doc(alias = "device_pointer_cast")]
    #[inline]
    pub fn from_raw(pointer: *const T) -> Self {
        Self::from_address(pointer.expose_provenance() as u64)
    }

    /// The raw pointer. The host can follow it only if the device is the CPU.
    ///
    /// ```
    /// assert_eq!(impel::DevicePtr::<u32>::from_address(256).as_raw().addr(), 256);
    /// ```
    #[doc(alias = "raw_pointer_cast")]
    pub const fn as_raw(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }

    /// The same address with another type.
    ///
    /// ```
    /// assert_eq!((impel::DevicePtr::<u32>::null().cast::<u8>() + 2).address(), 2);
    /// ```
    #[doc(alias("reinterpret_pointer_cast", "static_pointer_cast"))]
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr::from_address(self.address)
    }

    /// The pointer `count` items further on, or back if that is negative.
    ///
    /// ```
    /// assert_eq!(impel::DevicePtr::<u32>::from_address(256).offset(-1).address(), 252);
    /// ```
    pub const fn offset(self, count: isize) -> Self {
        Self::from_address(self.address.wrapping_add((count as u64).wrapping_mul(size_of::<T>() as u64)))
    }

    /// How many whole items this lies after `origin`.
    ///
    /// ```
    /// let start = impel::DevicePtr::<u32>::from_address(256);
    /// assert_eq!(start.offset_from(start + 3), -3);
    /// ```
    ///
    /// # Panics
    /// If `T` has no size.
    #[doc(alias = "distance")]
    pub const fn offset_from(self, origin: Self) -> isize {
        assert!(size_of::<T>() > 0, "items of no size have no distance");
        (self.address.wrapping_sub(origin.address) as i64 / size_of::<T>() as i64) as isize
    }
}

#[impel_macros::profiled]
impl Device {
    /// Room for `len` items from the handle's allocator, with arbitrary contents.
    ///
    /// ```
    /// # use impel::{Device, DeviceSliceMut};
    /// let dev = Device::best()?;
    /// let ptr = dev.allocate::<u16>(3)?;
    /// // SAFETY: the memory is ours alone, and is written before it is read.
    /// let mut items = unsafe { DeviceSliceMut::from_raw_parts(&dev, ptr, 3) };
    /// items.copy_from_slice(&[1, 2, 3])?;
    /// assert_eq!(items.to_vec()?, [1, 2, 3]);
    /// // SAFETY: it came from this handle with this length, and is not used again.
    /// unsafe { dev.free(ptr, 3) };
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("device_malloc", "malloc", "device_new"))]
    pub fn allocate<T>(&self, len: usize) -> Result<DevicePtr<T>> {
        self.handle().allocate(array_layout::<T>(len, ALIGNMENT)?).map(DevicePtr::from_address)
    }

    /// Gives back what [`allocate`](Self::allocate) returned.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::simulator();
    /// let ptr = dev.allocate::<u32>(100)?;
    /// // SAFETY: it came from this handle with this length, and was never used.
    /// unsafe { dev.free(ptr, 100) };
    /// assert_eq!(dev.pool().statistics().in_use, 0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// `ptr` came from this handle or a clone of it, with the same `len`, and only work that is already on
    /// the handle's stream still uses it.
    #[doc(alias("device_free", "device_delete"))]
    pub unsafe fn free<T>(&self, ptr: DevicePtr<T>, len: usize) {
        let layout = array_layout::<T>(len, ALIGNMENT).expect("no allocation has this length");
        // SAFETY: the caller's promise is passed on.
        unsafe { self.handle().deallocate(ptr.address, layout) }
    }
}

impl<T> std::ops::Add<usize> for DevicePtr<T> {
    type Output = Self;

    fn add(self, count: usize) -> Self {
        self.offset(count as isize)
    }
}

impl<T> std::ops::Sub<usize> for DevicePtr<T> {
    type Output = Self;

    fn sub(self, count: usize) -> Self {
        self.offset((count as isize).wrapping_neg())
    }
}

// Derives would ask the same of `T`.

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> Default for DevicePtr<T> {
    fn default() -> Self {
        Self::null()
    }
}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> PartialOrd for DevicePtr<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for DevicePtr<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.address.cmp(&other.address)
    }
}

impl<T> Hash for DevicePtr<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl<T> fmt::Pointer for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&self.as_raw(), f)
    }
}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(self, f)
    }
}
