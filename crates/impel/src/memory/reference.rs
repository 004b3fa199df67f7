//! References through which the host reaches one item of a device.

use crate::{Device, DevicePtr, DeviceSlice, DeviceSliceMut, Element, Result};

/// A shared reference to one item on a device. Each read is a transfer, and waits.
///
/// ```
/// # use impel::prelude::*;
/// let v = Device::best()?.upload(&[7, 8])?;
/// let second = v.get(1).unwrap();
/// assert_eq!((second.read()?, second.as_device_ptr()), (8, v.as_device_ptr() + 1));
/// # Ok::<(), impel::Error>(())
/// ```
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
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let v = dev.upload(&[7, 8])?;
    /// // SAFETY: it is one of the vector's items, and nothing changes it.
    /// assert_eq!(unsafe { impel::DeviceRef::from_raw(&dev, v.as_device_ptr() + 1) }.read()?, 8);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`DeviceSlice::from_raw_parts`], with a length of 1.
    pub unsafe fn from_raw(device: &'a Device, ptr: DevicePtr<T>) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self(unsafe { DeviceSlice::from_raw_parts(device, ptr, 1) })
    }

    /// Where the item is.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[7])?;
    /// assert_eq!(v.get(0).unwrap().as_device_ptr(), v.as_device_ptr());
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        self.0.as_device_ptr()
    }

    /// Copies the item to the host.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7])?.get(0).unwrap().read()?, 7);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn read(&self) -> Result<T> {
        self.0.read(0)
    }
}

#[impel_macros::profiled]
impl<'a, T: Element> DeviceRefMut<'a, T> {
    /// Refers to the item at `ptr`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let v = dev.upload(&[7, 8])?;
    /// // SAFETY: it is one of the vector's items, and nothing else uses it meanwhile.
    /// unsafe { impel::DeviceRefMut::from_raw(&dev, v.as_device_ptr() + 1) }.write(0)?;
    /// assert_eq!(v.to_vec()?, [7, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// As for [`DeviceSliceMut::from_raw_parts`], with a length of 1.
    pub unsafe fn from_raw(device: &'a Device, ptr: DevicePtr<T>) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self(unsafe { DeviceSliceMut::from_raw_parts(device, ptr, 1) })
    }

    /// Where the item is.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// assert_eq!(v.get_mut(0).unwrap().as_device_ptr(), v.as_device_ptr());
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_device_ptr(&self) -> DevicePtr<T> {
        self.0.as_device_ptr()
    }

    /// Copies the item to the host.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7])?.get_mut(0).unwrap().read()?, 7);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn read(&self) -> Result<T> {
        self.0.read(0)
    }

    /// Replaces the item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// v.get_mut(0).unwrap().write(8)?;
    /// assert_eq!(v.to_vec()?, [8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn write(&mut self, value: T) -> Result<()> {
        self.0.write(0, value)
    }

    /// Exchanges two items of one device, without waiting.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut a, mut b) = (dev.upload(&[7])?, dev.upload(&[8])?);
    /// a.get_mut(0).unwrap().swap(&mut b.get_mut(0).unwrap())?;
    /// assert_eq!((a.read(0)?, b.read(0)?), (8, 7));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "iter_swap")]
    pub fn swap(&mut self, other: &mut DeviceRefMut<'_, T>) -> Result<()> {
        self.0.swap_with_slice(&mut other.0)
    }
}
