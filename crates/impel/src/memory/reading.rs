//! The methods that read a vector or a slice. With no `Deref` to lend them, a macro gives them to each type.

use std::fmt;
use std::mem::MaybeUninit;
use std::ops::RangeBounds;

use super::slice::in_range;
use super::{AsDeviceSlice, DevicePtr, DeviceRef, DeviceSlice, DeviceSliceMut, DeviceVec, transfer};
use crate::iter::{Equate, Iter};
use crate::{Device, Element, ExactChain, Find, IndexedChain, Integer, IntoChain, Key, Result};

/// `$views` is how long the views that the type hands out may live.
macro_rules! reading_methods {
    ($views:lifetime) => {
        /// The handle whose stream and allocator serve work on these items.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::seq().upload(&[1, 2])?;
        /// assert_eq!(v.slice(1..).device().name(), "seq");
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn device(&self) -> &$views Device {
            self.as_slice().device
        }

        /// The number of items.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.slice(1..).len(), 2);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "size")]
        pub fn len(&self) -> usize {
            self.as_slice().len
        }

        /// Whether there are no items.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7])?.slice(1..).is_empty());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// Where the first item is. Work may still be under way there, an upload too: see [`lend`](Self::lend).
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::best()?.upload(&[7, 8])?;
        /// assert_eq!(v.slice(1..).as_device_ptr(), v.as_device_ptr() + 1);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "data")]
        pub fn as_device_ptr(&self) -> DevicePtr<T> {
            self.as_slice().ptr
        }

        /// A view of the items in `range`.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.slice(1..).to_vec()?, [8, 9]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        ///
        /// # Panics
        /// If the range runs backwards or past the end.
        #[track_caller]
        pub fn slice(&self, range: impl RangeBounds<usize>) -> DeviceSlice<$views, T> {
            in_range(self.try_slice(range))
        }

        /// As [`slice`](Self::slice), with an error in place of the panic.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7, 8, 9])?.try_slice(1..4).is_err());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn try_slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<$views, T>> {
            self.as_slice().part(range)
        }

        /// Views of the items before index `mid`, and of the rest.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::best()?.upload(&[7, 8, 9])?;
        /// let (front, back) = v.split_at(1);
        /// assert_eq!((front.to_vec()?, back.to_vec()?), (vec![7], vec![8, 9]));
        /// # Ok::<(), impel::Error>(())
        /// ```
        ///
        /// # Panics
        /// If `mid` is past the end.
        #[track_caller]
        pub fn split_at(&self, mid: usize) -> (DeviceSlice<$views, T>, DeviceSlice<$views, T>) {
            in_range(self.try_split_at(mid))
        }

        /// As [`split_at`](Self::split_at), with an error in place of the panic.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7, 8, 9])?.try_split_at(4).is_err());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn try_split_at(&self, mid: usize) -> Result<(DeviceSlice<$views, T>, DeviceSlice<$views, T>)> {
            Ok((self.try_slice(..mid)?, self.try_slice(mid..)?))
        }

        /// A chain of the items.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.iter().sum()?, 24);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn iter(&self) -> Iter<$views, T> {
            self.as_slice().into_chain()
        }

        /// What an operator sees of these items, for a struct with [`#[derive(Capture)]`](macro@crate::Capture).
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::cpu().upload(&[7, 8, 9])?;
        /// assert_eq!(v.as_view()[2u8], 9);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn as_view(&self) -> crate::View<$views, T> {
            crate::View::new(self.as_slice())
        }

        /// A reference to the item at `index`, if there is one.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::best()?.upload(&[7, 8])?;
        /// assert_eq!(v.get(1).unwrap().read()?, 8);
        /// assert!(v.get(2).is_none());
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn get(&self, index: usize) -> Option<DeviceRef<$views, T>> {
            self.as_slice().item(index).ok().map(DeviceRef)
        }

        /// Copies the item at `index` to the host.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.read(1)?, 8);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn read(&self, index: usize) -> Result<T> {
            let mut item = [MaybeUninit::uninit()];
            transfer::download(self.as_slice().item(index)?, &mut item)?;
            // SAFETY: a download that succeeds writes valid items.
            Ok(unsafe { item[0].assume_init() })
        }

        /// Copies the first item to the host, if there is one.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.first()?, Some(7));
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "front")]
        #[impel_macros::profiled]
        pub fn first(&self) -> Result<Option<T>> {
            (!self.is_empty()).then(|| self.read(0)).transpose()
        }

        /// Copies the last item to the host, if there is one.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.last()?, Some(9));
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias = "back")]
        #[impel_macros::profiled]
        pub fn last(&self) -> Result<Option<T>> {
            self.len().checked_sub(1).map(|index| self.read(index)).transpose()
        }

        /// Copies the items to the host.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[7, 8, 9])?.to_vec()?, [7, 8, 9]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias("download", "host_vector"))]
        #[impel_macros::profiled]
        pub fn to_vec(&self) -> Result<Vec<T>> {
            transfer::to_vec(self.as_slice())
        }

        /// Copies the items to a host slice of the same length. Poisoned items leave it untouched.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut items = [0; 2];
        /// Device::best()?.upload(&[7, 8])?.copy_to_slice(&mut items)?;
        /// assert_eq!(items, [7, 8]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn copy_to_slice(&self, destination: &mut [T]) -> Result<()> {
            transfer::download_over(self.as_slice(), destination)
        }

        /// Whether `other` has the same length and equal items, as `==` on slices. It compares on the device.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::best()?.upload(&[7, 8, 7, 8])?;
        /// assert!(v.slice(..2).try_eq(v.slice(2..))?);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias("equal", "eq"))]
        #[impel_macros::profiled]
        pub fn try_eq(&self, other: impl AsDeviceSlice<T>) -> Result<bool>
        where
            T: Equate,
        {
            self.iter().try_eq(other.as_device_slice())
        }

        /// Whether the items are in the default order. See [`IndexedChain::is_sorted`].
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert!(Device::best()?.upload(&[7, 7, 9])?.is_sorted()?);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn is_sorted(&self) -> Result<bool>
        where
            T: Key,
        {
            self.iter().is_sorted()
        }

        /// The indices of the items, in the items' default order. See [`ExactChain::argsort`].
        ///
        /// ```
        /// # use impel::prelude::*;
        /// assert_eq!(Device::best()?.upload(&[9, 7, 8])?.argsort::<u32>()?.to_vec()?, [1, 2, 0]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[impel_macros::profiled]
        pub fn argsort<I: Integer>(&self) -> Result<DeviceVec<I>>
        where
            T: Key,
        {
            self.iter().argsort::<I>()
        }

        /// Copies the items to a new vector on their device.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let tail = Device::best()?.upload(&[7, 8, 9])?.slice(1..).to_device_vec()?;
        /// assert_eq!(tail.to_vec()?, [8, 9]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        #[doc(alias("uninitialized_copy", "uninitialized_copy_n"))]
        #[impel_macros::profiled]
        pub fn to_device_vec(&self) -> Result<DeviceVec<T>> {
            let mut copy = DeviceVec::with_capacity(self.device(), self.len())?;
            copy.extend_from_device_slice(self)?;
            Ok(copy)
        }
    };
}

impl<T: Element> DeviceVec<T> {
    reading_methods!('_);
}

// The slices' examples are the vector's, which need to run only once.
#[cfg(not(doctest))]
impl<'a, T: Element> DeviceSlice<'a, T> {
    reading_methods!('a);
}

#[cfg(not(doctest))]
impl<T: Element> DeviceSliceMut<'_, T> {
    reading_methods!('_);
}

macro_rules! impl_debug {
    ($($items:ty),*) => {$(
        /// Copies the items to the host, and shows them or the error.
        impl<T: Element + fmt::Debug> fmt::Debug for $items {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.to_vec() {
                    Ok(items) => items.fmt(f),
                    Err(error) => write!(f, "<{error}>"),
                }
            }
        }
    )*};
}

impl_debug!(DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);
