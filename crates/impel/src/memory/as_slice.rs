//! Whatever can stand for a slice of device memory.

use crate::{DeviceSlice, DeviceSliceMut, DeviceVec, Element};

mod sealed {
    pub trait Sealed {}
}

/// A device vector or slice, or a reference to one.
///
/// ```
/// # use impel::prelude::*;
/// fn total(items: impl impel::AsDeviceSlice<i32>) -> impel::Result<i32> {
///     items.as_device_slice().iter().sum()
/// }
///
/// let v = Device::best()?.upload(&[7, 8])?;
/// assert_eq!((total(&v)?, total(v.slice(1..))?), (15, 8));
/// # Ok::<(), impel::Error>(())
/// ```
pub trait AsDeviceSlice<T>: sealed::Sealed {
    /// A shared view of all the items.
    fn as_device_slice(&self) -> DeviceSlice<'_, T>;
}

/// A device vector or mutable slice, or a mutable reference to one.
///
/// ```
/// # use impel::prelude::*;
/// fn reset(mut items: impl impel::AsDeviceSliceMut<i32>) -> impel::Result<()> {
///     items.as_device_slice_mut().fill(0)
/// }
///
/// let mut v = Device::best()?.upload(&[7, 8])?;
/// reset(v.slice_mut(1..))?;
/// assert_eq!(v.to_vec()?, [7, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait AsDeviceSliceMut<T>: AsDeviceSlice<T> {
    /// An exclusive view of all the items.
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T>;
}

macro_rules! impl_as_slice {
    ($($items:ty),*) => {$(
        impl<T> sealed::Sealed for $items {}

        impl<T: Element> AsDeviceSlice<T> for $items {
            fn as_device_slice(&self) -> DeviceSlice<'_, T> {
                self.as_slice()
            }
        }
    )*};
}

impl_as_slice!(DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);

impl<T: Element> AsDeviceSliceMut<T> for DeviceVec<T> {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.as_mut_slice()
    }
}

impl<T: Element> AsDeviceSliceMut<T> for DeviceSliceMut<'_, T> {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.as_mut_slice()
    }
}

impl<S: sealed::Sealed> sealed::Sealed for &S {}
impl<S: sealed::Sealed> sealed::Sealed for &mut S {}

impl<T, S: AsDeviceSlice<T>> AsDeviceSlice<T> for &S {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        (**self).as_device_slice()
    }
}

impl<T, S: AsDeviceSlice<T>> AsDeviceSlice<T> for &mut S {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        (**self).as_device_slice()
    }
}

impl<T, S: AsDeviceSliceMut<T>> AsDeviceSliceMut<T> for &mut S {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        (**self).as_device_slice_mut()
    }
}
