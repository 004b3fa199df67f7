//! Values and lengths that stay on the device.

mod chains;
mod sorts;
mod values;

use impel::{Device, Result};

/// Lengths for a prefix of `room` items: none, within a warp, around a tile's edge, all, and more than there are.
fn lengths(room: usize) -> [usize; 8] {
    [0, 1, 45, 4096, 8193, room * 3 / 4, room, usize::MAX]
}

#[track_caller]
pub fn without_waiting<R>(dev: &Device, calls: impl FnOnce() -> Result<R>) -> Result<R> {
    let before = dev.counters().waits;
    let result = calls();
    assert_eq!(dev.counters().waits, before, "a call waited");
    result
}
