//! Borrowed ranges of device memory. The methods that they share with vectors are in `reading` and `writing`.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Allocation, Lease};
use crate::device::{Access, Use};
use crate::{Device, DevicePtr, Element, Error, Memory, Result};

/// A shared view of items on a device, like `&[T]`.
///
/// ```
/// let v = impel::Device::best()?.upload(&[1, 2, 3, 4, 5])?;
/// let (front, back) = v.slice(1..).split_at(1);
/// assert_eq!((front.to_vec()?, back.to_vec()?), (vec![2], vec![3, 4, 5]));
/// # Ok::<(), impel::Error>(())
/// ```
pub struct DeviceSlice<'a, T> {
    pub(super) device: &'a Device,
    pub(super) allocation: Option<&'a Arc<Allocation>>,
    pub(super) ptr: DevicePtr<T>,
    pub(crate) len: usize,
    /// Whether this covers its vector's whole length.
    pub(super) is_whole: bool,
    pub(super) items: PhantomData<&'a [T]>,
}

/// An exclusive view of items on a device, like `&mut [T]`.
///
/// ```
/// let mut v = impel::Device::best()?.upload(&[1, 2, 3, 4])?;
/// let (mut front, back) = v.split_at_mut(2);
/// front.copy_from(&back)?;
/// v.slice_mut(3..).copy_from_slice(&[9])?;
/// assert_eq!(v.to_vec()?, [3, 4, 3, 9]);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct DeviceSliceMut<'a, T> {
    pub(crate) view: DeviceSlice<'a, T>,
    items: PhantomData<&'a mut [T]>,
}

impl<T> Clone for DeviceSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DeviceSlice<'_, T> {}

impl<'a, T: Element> DeviceSlice<'a, T> {
    /// Views `len` items at `ptr`. Such memory is never poisoned, and its uses on different streams are not
    /// ordered.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let v = dev.upload(&[7, 8, 9])?;
    /// // SAFETY: these are two of the vector's items, and nothing changes them.
    /// let tail = unsafe { DeviceSlice::from_raw_parts(&dev, v.as_device_ptr() + 1, 2) };
    /// assert_eq!(tail.to_vec()?, [8, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// `ptr` is not null, is aligned, and points to `len` valid items in `device`'s memory. They stay there
    /// unchanged for `'a`, and until the work that was given the slice has run.
    pub unsafe fn from_raw_parts(device: &'a Device, ptr: DevicePtr<T>, len: usize) -> Self {
        Self { device, allocation: None, ptr, len, is_whole: false, items: PhantomData }
    }

    /// The same items, to be worked on with the stream and allocator of another handle of their device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, side) = (dev.upload(&[7, 8, 9])?, dev.with_new_stream()?);
    /// assert_eq!(v.slice(1..).on(&side)?.iter().sum()?, 17);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn on(self, device: &'a Device) -> Result<Self> {
        self.device.check_same(device)?;
        Ok(Self { device, ..self })
    }

    /// The same view.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.slice(1..).as_slice().to_vec()?, [8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_slice(&self) -> Self {
        *self
    }

    pub(crate) fn address(&self) -> u64 {
        self.ptr.address()
    }

    pub(crate) fn usage(&self, access: Access) -> Use<'a> {
        Use { device: self.device, allocation: self.allocation, access, is_whole: self.is_whole }
    }

    /// Memory from a raw pointer is taken to be the device's own.
    pub(super) fn memory(&self) -> Memory {
        self.allocation.map_or(Memory::Device, |allocation| allocation.memory)
    }

    pub(crate) fn lease(&self, access: Access) -> Lease {
        Lease { device: self.device.clone(), allocation: self.allocation.cloned(), access }
    }

    /// The items if they are in host memory and not poisoned, else none.
    #[inline]
    pub(crate) fn host_items(&self) -> &'a [T] {
        if !self.device.is_host() || !self.is_sound() {
            return &[];
        }
        // SAFETY: on the CPU no work outlasts its call, so the borrow is all that guards these valid items.
        unsafe { std::slice::from_raw_parts(self.ptr.as_raw(), self.len) }
    }

    /// Whether the items are known not to be poisoned.
    pub(super) fn is_sound(&self) -> bool {
        self.allocation.is_none_or(|allocation| allocation.history.is_sound())
    }

    pub(super) fn part(self, range: impl RangeBounds<usize>) -> Result<Self> {
        // The sums are wide, since items of no size can number `usize::MAX`.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        let is_inside = start <= end && end <= self.len as u128;
        let [start, end] = [start, end].map(|bound| usize::try_from(bound).unwrap_or(usize::MAX));
        if !is_inside {
            return Err(Error::RangeOutOfRange { start, end, len: self.len });
        }
        let len = end - start;
        Ok(Self { ptr: self.ptr + start, len, is_whole: self.is_whole && len == self.len, ..self })
    }

    pub(super) fn item(self, index: usize) -> Result<Self> {
        self.part(index..=index).map_err(|_| Error::IndexOutOfRange { index, len: self.len })
    }
}

impl<'a, T: Element> DeviceSliceMut<'a, T> {
    /// Views `len` items at `ptr`. Such memory is never poisoned, and its uses on different streams are not
    /// ordered.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let v = dev.upload(&[7, 8, 9])?;
    /// // SAFETY: these are two of the vector's items, and nothing else uses them meanwhile.
    /// unsafe { DeviceSliceMut::from_raw_parts(&dev, v.as_device_ptr() + 1, 2) }.fill(0)?;
    /// assert_eq!(v.to_vec()?, [7, 0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// # Safety
    /// `ptr` is not null, is aligned, and points to room for `len` items in `device`'s memory, which are
    /// valid by the time they are read. Nothing else uses it for `'a`, or until the work that was given the
    /// slice has run.
    pub unsafe fn from_raw_parts(device: &'a Device, ptr: DevicePtr<T>, len: usize) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self::new(unsafe { DeviceSlice::from_raw_parts(device, ptr, len) })
    }

    /// The caller has exclusive use of `view`'s items.
    pub(super) fn new(view: DeviceSlice<'a, T>) -> Self {
        Self { view, items: PhantomData }
    }

    /// The same items, to be worked on with the stream and allocator of another handle of their device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, side) = (dev.upload(&[7, 8, 9])?, dev.with_new_stream()?);
    /// v.slice_mut(1..).on(&side)?.fill(0)?;
    /// assert_eq!(v.to_vec()?, [7, 0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn on(self, device: &'a Device) -> Result<Self> {
        self.view.on(device).map(Self::new)
    }

    /// A shared view of the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.slice_mut(1..).as_slice().to_vec()?, [8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        self.view
    }

    /// The same view, for a shorter time.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8])?;
    /// let mut tail = v.slice_mut(1..);
    /// tail.as_mut_slice().fill(0)?;
    /// assert_eq!(tail.to_vec()?, [0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut::new(self.view)
    }

    /// Narrows the view to `range`, keeping its whole lifetime.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// let middle = v.slice_mut(1..).try_into_slice(..1)?;
    /// assert_eq!(middle.to_vec()?, [8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn try_into_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.view.part(range).map(Self::new)
    }

    /// Divides the view before index `mid`, keeping its whole lifetime.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// let (front, back) = v.slice_mut(1..).try_into_split_at(1)?;
    /// assert_eq!((front.read(0)?, back.read(0)?), (8, 9));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn try_into_split_at(self, mid: usize) -> Result<(Self, Self)> {
        let (front, back) = self.view.try_split_at(mid)?;
        Ok((Self::new(front), Self::new(back)))
    }

    pub(crate) fn address(&self) -> u64 {
        self.view.address()
    }

    pub(crate) fn usage(&self, access: Access) -> Use<'a> {
        self.view.usage(access)
    }
}

#[track_caller]
pub(super) fn in_range<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
