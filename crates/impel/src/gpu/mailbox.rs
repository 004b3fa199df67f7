//! How a kernel hands over a small result: to the host, or to values on the device.

use impel_macros::kernel;

use super::intrinsics::*;
use crate::Element;
use crate::device::Answer;

/// Where a kernel leaves an [`Answer`].
#[derive(Clone, Copy, Element)]
pub(super) struct Mailbox {
    pub(super) address: u64,
    flag: u64,
    flag_value: u32,
}

impl Mailbox {
    /// For a kernel that leaves none.
    pub(super) const NONE: Self = Self { address: 0, flag: 0, flag_value: 0 };

    /// For a result that stays on the device. If it has a second part, that goes where the flag would.
    pub(super) fn on_device([address, flag]: [u64; 2]) -> Self {
        Self { address, flag, flag_value: 0 }
    }

    pub(super) fn of(answer: &Answer<'_>) -> Self {
        Self { address: answer.address(), flag: answer.flag_address(), flag_value: answer.flag_value() }
    }
}

#[kernel]
impl Mailbox {
    /// Tells the host that this thread has written the answer.
    pub(super) fn raise_flag(self) {
        global::<u32>(self.flag).releasing_to_host().write(self.flag_value);
    }
}

/// Writes the second part of a result that stays on the device, if it has one.
#[kernel]
pub(super) fn write_second<T: Copy>(result: Mailbox, part: T) {
    if result.flag != 0 {
        global_like(part, result.flag).write(part);
    }
}
