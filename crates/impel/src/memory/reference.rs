//! References through which the host reaches one item of a device.

use crate::{Device, DevicePtr, DeviceSlice, DeviceSliceMut, Element, Result};

/// A shared reference to one item on a device. Each read is a transfer, and waits.
#[derive(Clone, Copy)]
#[doc(alias = "device_reference")]
pub struct DeviceRef<'a, T>(pub(super) DeviceSlice<'a, T>);

/// An exclusive reference to one item on a device. Each read or write is a transfer, and waits.
///
/// ```
/// let mut v = impel::Device::best()?.upload(&[1, 2, 3])?;
/// let mut second = v.get_mut(1).unwrap();
/// second.write(second.read()? * 10)?;
/// assert_eq!(v.to_vec()?, [1, 20, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "device_reference")]
pub struct DeviceRefMut<'a, T>(pub(super) DeviceSliceMut<'a, T>);

#[impel_macros::profiled]
impl<'a, T: Element> DeviceRef<'a, T> {
    /// Refers to the item at `ptr`.
    ///
    /// # Safety
    /// As for [`DeviceSlice::from_raw_parts`], with a length of 1.
    pub unsafe fn from_raw(device: &'a Device, ptr: DevicePtr<T>) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self(unsafe { DeviceSlice::from_raw_parts(device, ptr, 1) })
    }

    /// Where the item is.
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        self.0.as_device_ptr()
    }

    /// Copies the item to the host.
    pub fn read(&self) -> Result<T> {
        self.0.read(0)
    }
}

#[impel_macros::profiled]
impl<'a, T: Element> DeviceRefMut<'a, T> {
    /// Refers to the item at `ptr`.
    ///
    /// # Safety
    /// As for [`DeviceSliceMut::from_raw_parts`], with a length of 1.
    pub unsafe fn from_raw(device: &'a Device, ptr: DevicePtr<T>) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self(unsafe { DeviceSliceMut::from_raw_parts(device, ptr, 1) })
    }

    /// Where the item is.
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        self.0.as_device_ptr()
    }

    /// Copies the item to the host.
    pub fn read(&self) -> Result<T> {
        self.0.read(0)
    }

    /// Replaces the item.
    pub fn write(&mut self, value: T) -> Result<()> {
        self.0.write(0, value)
    }

    /// Exchanges two items of one device, without waiting.
    #[doc(alias = "iter_swap")]
    pub fn swap(&mut self, other: &mut DeviceRefMut<'_, T>) -> Result<()> {
        self.0.swap_with_slice(&mut other.0)
    }
}
