//! Vectors that both a GPU and the host can address.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};
use std::slice;

use crate::device::{Access, Backend, Vendor};
use crate::{Device, DeviceSliceMut, DeviceVec, Element, Error, Result};

/// Where a [`DeviceVec`] keeps its items. Every algorithm works on each kind, and on the CPU they are all the same.
///
/// A vector keeps its kind as it grows, when it is cloned, and when a chain is collected into it. New results and
/// scratch are always in the device's own memory. Only that kind goes through a custom
/// [`Allocator`](crate::Allocator). The others have pools of their own.
///
/// ```
/// use impel::{Memory, prelude::*};
///
/// let dev = Device::best()?;
/// let mut v = dev.upload_in(&[3, 1, 2], Memory::Pinned)?;
/// v.host_mut()?[0] = 4;
/// v.sort()?;
/// assert_eq!(*v.host()?, [1, 2, 4]);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// The device's own. It is the fastest for kernels, and the host reaches it only by copying.
    #[default]
    Device,
    /// Page-locked host memory. Kernels reach it over the bus, and
    /// [`copy_from`](DeviceVec::copy_from) moves it to or from a GPU at the bus's full speed without waiting.
    #[doc(alias("universal_host_pinned_vector", "universal_host_pinned_allocator", "cudaMallocHost"))]
    Pinned,
    /// Memory whose pages the driver moves to whichever side touches them.
    ///
    /// A request for more than the GPU has free is [`Error::OutOfMemory`], since oversubscription can hang it. Where
    /// the host may not touch such memory while any kernel runs, as with CUDA on Windows, it is
    /// [`Error::Unsupported`].
    #[doc(alias("universal_vector", "universal_allocator", "cudaMallocManaged", "unified_memory"))]
    Managed,
}

impl Memory {
    pub(crate) const ALL: [Self; 3] = [Self::Device, Self::Pinned, Self::Managed];
}

#[impel_macros::profiled]
impl Device {
    /// As [`upload`](Self::upload), to this kind of memory.
    ///
    /// ```
    /// # use impel::{Memory, prelude::*};
    /// assert_eq!(Device::best()?.upload_in(&[1, 2], Memory::Pinned)?.memory(), Memory::Pinned);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn upload_in<T: Element>(&self, items: &[T], memory: Memory) -> Result<DeviceVec<T>> {
        let mut vec = DeviceVec::with_capacity_in(self, items.len(), memory)?;
        vec.extend_from_slice(items)?;
        Ok(vec)
    }
}

#[impel_macros::profiled]
impl<T: Element> DeviceVec<T> {
    /// The items as an ordinary slice. It first waits if work on any stream may still be writing them.
    ///
    /// On a GPU the vector must be in [pinned or managed](Memory) memory. Only the simulator makes a copy.
    ///
    /// ```
    /// # use impel::{Memory, prelude::*};
    /// let dev = Device::best()?;
    /// let mut squares = DeviceVec::with_capacity_in(&dev, 3, Memory::Pinned)?;
    /// dev.range(1..4).map(op!(|n| n * n)).collect_into_vec(&mut squares)?;
    /// assert_eq!(*squares.host()?, [1, 4, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// While the host has them, nothing can write them:
    ///
    /// ```compile_fail,E0502
    /// # use impel::{Memory, prelude::*};
    /// let mut v = Device::best()?.upload_in(&[2, 1], Memory::Pinned)?;
    /// let items = v.host()?;
    /// v.sort()?;
    /// assert_eq!(items[0], 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn host(&self) -> Result<Cow<'_, [T]>> {
        if !self.open_to_host(Access::Read)? {
            return self.to_vec().map(Cow::Owned);
        }
        // SAFETY: the items are valid and at this address on the host too. No work that writes them is left, and
        // more would need an exclusive borrow.
        Ok(Cow::Borrowed(unsafe { slice::from_raw_parts(self.as_device_ptr().as_raw(), self.len()) }))
    }

    /// As [`host`](Self::host), for writing. It also waits for work that only reads the items.
    ///
    /// ```
    /// # use impel::{Memory, prelude::*};
    /// let mut v = Device::best()?.upload_in(&[0; 3], Memory::Pinned)?;
    /// v.host_mut()?.fill(5);
    /// assert_eq!(v.iter().sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn host_mut(&mut self) -> Result<HostMut<'_, T>> {
        let copy = if self.open_to_host(Access::Update)? { None } else { Some(self.to_vec()?) };
        Ok(HostMut { items: self.as_mut_slice(), copy })
    }

    /// Waits until the host may have this access, and says whether it can address the items themselves.
    fn open_to_host(&self, access: Access) -> Result<bool> {
        let usage = self.as_slice().usage(access);
        let Backend::Gpu(gpu) = self.device().backend() else {
            return self.device().access_on_host(&[usage], || Ok(true));
        };
        if self.memory() == Memory::Device {
            return Err(Error::Unsupported(format!(
                "host access to the own memory of {}; use `to_vec`, or keep the vector in `Memory::Pinned`",
                self.device()
            )));
        }
        gpu.wait_for(usage)?;
        Ok(gpu.target().vendor != Vendor::Simulator)
    }
}

/// The items of a vector as a `&mut [T]`. See [`DeviceVec::host_mut`].
///
/// ```
/// # use impel::prelude::*;
/// let mut v = Device::best()?.upload_in(&[7, 8], impel::Memory::Pinned)?;
/// v.host_mut()?.reverse();
/// assert_eq!(v.to_vec()?, [8, 7]);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct HostMut<'a, T: Element> {
    items: DeviceSliceMut<'a, T>,
    /// The simulator's memory has no host address.
    copy: Option<Vec<T>>,
}

impl<T: Element> Deref for HostMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: as in `deref_mut`.
        let in_place =
            || unsafe { slice::from_raw_parts(self.items.as_device_ptr().as_raw(), self.items.len()) };
        self.copy.as_deref().unwrap_or_else(in_place)
    }
}

impl<T: Element> DerefMut for HostMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        let (start, len) = (self.items.as_device_ptr().as_raw(), self.items.len());
        // SAFETY: the items are valid and at this address on the host too. No work that uses them is left, and this
        // holds their exclusive borrow.
        self.copy.as_deref_mut().unwrap_or_else(|| unsafe { slice::from_raw_parts_mut(start, len) })
    }
}

impl<T: Element> Drop for HostMut<'_, T> {
    fn drop(&mut self) {
        if let Some(copy) = &self.copy {
            super::transfer::upload_to_simulator(self.items.as_mut_slice(), copy);
        }
    }
}
