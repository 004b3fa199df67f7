//! One value in a device's memory.

use std::fmt;

use impel_ir::language::Copied;

use crate::device::{Access, Backend, GraphData, Listing, Use};
use crate::gpu::Limit;
use crate::plan::Plan;
use crate::{Device, DeviceSlice, DeviceSliceMut, DeviceVec, Element, Error, InPlace, Result};

/// An [`Element`], or an `Option` of one, that stays in a device's memory. Only [`read`](Self::read) waits for it.
///
/// [`Defer`](crate::Defer)'s reductions leave one, and as a length it limits chains and sorts. It is ordered across
/// streams and poisoned as a vector is.
///
/// An operator that captures it sees a plain `T`:
///
/// ```
/// use impel::prelude::*;
///
/// let mut v = Device::best()?.upload(&[1.0, 3.0])?;
/// let total = v.iter().sum_deferred()?;
/// v.iter_mut().for_each(op!(|x| *x /= total))?;
/// assert_eq!(v.to_vec()?, [0.25, 0.75]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// To reach a field, bind the whole first, since `range.0` would capture a field of the `DeviceValue`:
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let range = DeviceValue::new(&dev, (2, 5))?;
/// let is_inside = op!(|n| {
///     let (low, high) = range;
///     low <= n && n < high
/// });
/// assert_eq!(dev.range(0..9).filter(is_inside).count()?, 3);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("device_scalar", "FutureValue"))]
pub struct DeviceValue<T: Copied> {
    pub(super) item: DeviceVec<T::Item>,
    /// Whether the item is there, if `T` is an `Option`. If it is not, its bytes may be no valid item.
    pub(super) is_some: Option<DeviceVec<bool>>,
    /// The host's copy in an operator that only a GPU can run.
    pub(super) stand_in: T,
}

#[impel_macros::profiled]
impl<T: Copied> DeviceValue<T> {
    /// Puts `value` on the device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceValue::new(&Device::best()?, Some(7))?.read()?, Some(7));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn new(device: &Device, value: T) -> Result<Self> {
        Self::made_by(device, value, |blank| blank.write(value))
    }

    /// The value that `overwrite` leaves.
    pub(crate) fn made_by(
        device: &Device,
        stand_in: T,
        overwrite: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: it is only handed out once it has been overwritten.
        let mut blank = unsafe { Self::blank(device, stand_in) }?;
        overwrite(&mut blank).map(|()| blank)
    }

    /// # Safety
    /// It is overwritten or poisoned before it is read.
    pub(crate) unsafe fn blank(device: &Device, stand_in: T) -> Result<Self> {
        let is_some = T::IS_OPTIONAL.then(|| slot(device)).transpose()?;
        Ok(Self { item: slot(device)?, is_some, stand_in })
    }

    /// The handle that made it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceValue::new(&Device::seq(), 7)?.device().name(), "seq");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn device(&self) -> &Device {
        self.item.device()
    }

    /// Waits for the value, and copies it to the host.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceValue::new(&Device::best()?, 7)?.read()?, 7);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn read(&self) -> Result<T> {
        let is_some = self.is_some.as_ref().map_or(Ok(true), |is_some| is_some.read(0))?;
        let item = is_some.then(|| self.item.read(0)).transpose()?;
        Ok(T::from_item(item).expect("only an `Option` has no item"))
    }

    /// Replaces the value, and with it any poison.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut step = DeviceValue::new(&Device::best()?, 0.5)?;
    /// step.write(0.25)?;
    /// assert_eq!(step.read()?, 0.25);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn write(&mut self, value: T) -> Result<()> {
        // Whatever fails, the flag never vouches for bytes that are no item.
        if value.item().is_none() {
            self.set_is_some(false)?;
        }
        let place = self.item.as_slice();
        let (uses, address) = ([place.usage(Access::Overwrite)], place.address());
        match (value.item(), self.item.device().backend()) {
            (Some(&item), _) => self.item.fill(item),
            // A kernel loads the item whether or not it is there.
            (None, Backend::Gpu(gpu)) => {
                // SAFETY: these are the item's bytes.
                gpu.submit(&uses, |batch| unsafe { batch.clear(address, size_of::<T::Item>()) })
            }
            (None, Backend::Host { .. }) => self.device().access_on_host(&uses, || Ok(())),
        }?;
        value.item().map_or(Ok(()), |_| self.set_is_some(true))
    }

    fn set_is_some(&mut self, is_some: bool) -> Result<()> {
        self.is_some.as_mut().map_or(Ok(()), |flag| flag.fill(is_some))
    }

    /// Replaces the value with another of the same device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut len = DeviceValue::new(&dev, 0)?;
    /// len.copy_from(&dev.range(0..4).count_deferred()?)?;
    /// assert_eq!(len.read()?, 4);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.device().check_same(source.device())?;
        self.set_is_some(false)?;
        self.item.copy_from(&source.item)?;
        self.is_some.iter_mut().zip(&source.is_some).try_for_each(|(to, from)| to.copy_from(from))
    }

    /// Those of the item and of its flag, which is 0 if it has none.
    pub(crate) fn addresses(&self) -> [u64; 2] {
        [self.item.as_slice().address(), self.is_some.as_ref().map_or(0, |flag| flag.as_slice().address())]
    }

    pub(crate) fn uses(&self, access: Access) -> impl Iterator<Item = Use<'_>> {
        let flag = self.is_some.as_ref().map(|flag| flag.as_slice().usage(access));
        [self.item.as_slice().usage(access)].into_iter().chain(flag)
    }

    /// The value, if it is in the host's memory and not poisoned.
    pub(super) fn on_host(&self) -> Option<T> {
        let is_some = self.is_some.as_ref().map_or(Some(&true), |flag| flag.as_slice().host_items().first());
        T::from_item(if *is_some? { Some(*self.item.as_slice().host_items().first()?) } else { None })
    }

    /// On the CPU, takes the result of a pass, or the poison of its failure.
    pub(super) fn settle(&mut self, outcome: Result<T>) -> Result<()> {
        if let Err(Error::Fault(fault) | Error::Poisoned(fault)) = &outcome {
            let uses: Vec<_> = self.uses(Access::Overwrite).collect();
            _ = self.device().access_on_host(&uses, || Err::<(), _>(Error::Fault(fault.clone())));
        }
        self.write(outcome?)
    }
}

impl<T: Element> DeviceValue<T> {
    /// The value as a slice of one item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(DeviceValue::new(&Device::best()?, 7)?.as_slice().to_vec()?, [7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_slice(&self) -> DeviceSlice<'_, T> {
        self.item.as_slice()
    }

    /// The same, to change it by a chain or by atomics.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut frame = DeviceValue::new(&Device::best()?, 1u32)?;
    /// frame.as_mut_slice().iter_mut().for_each(op!(|n| *n += 1))?;
    /// assert_eq!(frame.as_slice().to_vec()?, [2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
        self.item.as_mut_slice()
    }
}

impl DeviceValue<usize> {
    /// Has a GPU's pass over at `most` so many items, with `each` positions, take only this many.
    pub(crate) fn limit<'p>(&'p self, plan: &mut Plan<'p>, most: usize, each: usize) {
        plan.touch(self.as_slice().usage(Access::Read));
        let limit = Limit { address: self.as_slice().address(), most: most as u64, each: each as u64 };
        plan.limit = Some(plan.arguments.push(&limit));
    }
}

impl<T: Copied> GraphData for DeviceValue<T> {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        self.item.list(listing);
        self.is_some.iter().for_each(|flag| flag.list(listing));
    }
}

/// It does not show the value, which would wait.
impl<T: Copied> fmt::Debug for DeviceValue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a `{}` on {}", std::any::type_name::<T>(), self.device())
    }
}

fn slot<T: Element>(device: &Device) -> Result<DeviceVec<T>> {
    let mut slot = DeviceVec::with_capacity(device, 1)?;
    // SAFETY: it has the room, and the caller of `blank` has it written before it is read.
    unsafe { slot.set_len(1) };
    Ok(slot)
}
