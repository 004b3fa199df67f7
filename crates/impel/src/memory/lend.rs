//! Our memory in the hands of other code.

use crate::device::{Access, Use};
use crate::{DevicePtr, DeviceSlice, Element, Result};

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
