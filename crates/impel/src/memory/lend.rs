//! Our memory in the hands of other code.

use crate::device::{Access, Use};
use crate::{DevicePtr, DeviceSlice, DeviceSliceMut, DeviceVec, Element, Result};

macro_rules! lending_methods {
    (reading: $($items:ty),*) => {$(impl<T: Element> $items {
        /// Lends the items' address to code that reads them on their handle's [stream](crate::Device::raw_stream).
        ///
        /// What `work` queues there runs after the items' last writer, and before whatever overwrites or frees them, on
        /// any stream. For another library's stream, lend a view [`on`](DeviceVec::on) a handle
        /// [`with_raw_stream`](crate::Device::with_raw_stream).
        ///
        /// Poisoned items are not lent. To know that, it waits if an operator that can fault has written them since the
        /// last wait.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let v = Device::cpu().upload(&[7, 8])?;
        /// // SAFETY: on the CPU the address is the host's.
        /// assert_eq!(v.lend(|ptr| unsafe { *(ptr + 1).as_raw() })?, 8);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn lend<R>(&self, work: impl FnOnce(DevicePtr<T>) -> R) -> Result<R> {
            lend(self.as_slice(), Access::Read, work)
        }
    })*};
    (writing: $($items:ty),*) => {$(impl<T: Element> $items {
        /// As [`lend`](Self::lend), to code that may write the items too. It also runs after their readers.
        ///
        /// ```
        /// # use impel::prelude::*;
        /// let mut v = Device::cpu().upload(&[7, 8])?;
        /// // SAFETY: on the CPU the address is the host's.
        /// v.lend_mut(|ptr| unsafe { ptr.as_raw().write(9) })?;
        /// assert_eq!(v.to_vec()?, [9, 8]);
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub fn lend_mut<R>(&mut self, work: impl FnOnce(DevicePtr<T>) -> R) -> Result<R> {
            lend(self.as_slice(), Access::Update, work)
        }
    })*};
}

lending_methods!(reading: DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);
lending_methods!(writing: DeviceVec<T>, DeviceSliceMut<'_, T>);

/// The caller holds a borrow that allows `access`.
pub(super) fn lend<T: Element, R>(
    items: DeviceSlice<'_, T>,
    access: Access,
    work: impl FnOnce(DevicePtr<T>) -> R,
) -> Result<R> {
    let usage = items.usage(access);
    items.device.admit(usage)?;
    let _loan = Loan(usage);
    Ok(work(items.ptr))
}

/// Notes the borrower's work at the end, even after a panic.
struct Loan<'a>(Use<'a>);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.device.note_use(self.0);
    }
}
