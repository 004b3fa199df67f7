//! Adding items to a vector, and taking them out.

use crate::{AsDeviceSlice, DeviceSlice, DeviceVec, Element, Error, InPlace, Result};

#[impel_macros::profiled]
impl<T: Element> DeviceVec<T> {
    /// Shortens the vector to `len` items, or lengthens it with copies of `value`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// v.resize(3, 0)?;
    /// assert_eq!(v.to_vec()?, [7, 0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn resize(&mut self, len: usize, value: T) -> Result<()> {
        self.truncate(len);
        self.extend_with(len - self.len(), |mut spare| spare.fill(value))
    }

    /// Removes all the items, and with them any poison.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8])?;
    /// v.clear();
    /// assert_eq!((v.len(), v.capacity()), (0, 2));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Adds an item at the end.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// v.push(8)?;
    /// assert_eq!(v.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "push_back")]
    pub fn push(&mut self, value: T) -> Result<()> {
        self.extend_from_slice(&[value])
    }

    /// Removes and returns the last item, if there is one.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// assert_eq!((v.pop()?, v.pop()?), (Some(7), None));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "pop_back")]
    pub fn pop(&mut self) -> Result<Option<T>> {
        let last = self.last()?;
        self.truncate(self.len().saturating_sub(1));
        Ok(last)
    }

    /// Adds an item at `index`, and moves the later ones up.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 9])?;
    /// v.insert(1, 8)?;
    /// assert_eq!(v.to_vec()?, [7, 8, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn insert(&mut self, index: usize, value: T) -> Result<()> {
        let len = self.len();
        if index > len {
            return Err(Error::IndexOutOfRange { index, len });
        }
        self.push(value)?;
        self.slice_mut(index..).rotate_right(1).inspect_err(|_| self.truncate(len))
    }

    /// Removes and returns the item at `index`, and moves the later ones down.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// assert_eq!((v.remove(0)?, v.to_vec()?), (7, vec![8, 9]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "erase")]
    pub fn remove(&mut self, index: usize) -> Result<T> {
        let removed = self.read(index)?;
        self.slice_mut(index..).rotate_left(1)?;
        self.truncate(self.len() - 1);
        Ok(removed)
    }

    /// Removes and returns the item at `index`, and puts the last one in its place.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// assert_eq!((v.swap_remove(0)?, v.to_vec()?), (7, vec![9, 8]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn swap_remove(&mut self, index: usize) -> Result<T> {
        let (removed, last) = (self.read(index)?, self.len() - 1);
        if index < last {
            let (mut rest, last) = self.split_at_mut(last);
            rest.slice_mut(index..=index).copy_from(last)?;
        }
        self.truncate(last);
        Ok(removed)
    }

    /// Adds the items of a host slice at the end.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7])?;
    /// v.extend_from_slice(&[8, 9])?;
    /// assert_eq!(v.to_vec()?, [7, 8, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()> {
        self.extend_with(items.len(), |mut spare| spare.copy_from_slice(items))
    }

    /// Adds items of the same device at the end, without waiting.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, other) = (dev.upload(&[1])?, dev.upload(&[7, 8])?);
    /// v.extend_from_device_slice(other.slice(1..))?;
    /// assert_eq!(v.to_vec()?, [1, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn extend_from_device_slice(&mut self, items: impl AsDeviceSlice<T>) -> Result<()> {
        let items = items.as_device_slice();
        self.device().check_same(items.device())?;
        self.extend_with(items.len(), |mut spare| spare.copy_from(items))
    }

    /// Moves all of `other`'s items to the end, without waiting.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, mut other) = (dev.upload(&[1])?, dev.upload(&[7, 8])?);
    /// v.append(&mut other)?;
    /// assert_eq!((v.to_vec()?, other.len()), (vec![1, 7, 8], 0));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        self.extend_from_device_slice(&*other)?;
        other.clear();
        Ok(())
    }

    /// Moves the items from index `at` on to a new vector, without waiting.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[7, 8, 9])?;
    /// assert_eq!((v.split_off(1)?.to_vec()?, v.len()), (vec![8, 9], 1));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn split_off(&mut self, at: usize) -> Result<Self> {
        let tail = self.copy_of(self.try_slice(at..)?)?;
        self.truncate(at);
        Ok(tail)
    }

    /// Copies the vector on its device, without waiting.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.try_clone()?.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn try_clone(&self) -> Result<Self> {
        self.copy_of(self.as_slice())
    }

    fn copy_of(&self, items: DeviceSlice<'_, T>) -> Result<Self> {
        let mut copy = self.sibling(items.len())?;
        copy.extend_from_device_slice(items)?;
        Ok(copy)
    }
}
