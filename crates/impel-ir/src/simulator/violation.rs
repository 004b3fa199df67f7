//! What the simulator reports.

use crate::Space;

/// A rule of the kernel representation that a launch broke, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{mistake} in kernel `{kernel}`, block {block}, thread {thread}{}", describe(*.address))]
pub struct Violation {
    /// What went wrong.
    pub mistake: Mistake,
    /// The kernel's name.
    pub kernel: String,
    /// The block's number.
    pub block: u32,
    /// The thread's number in its block.
    pub thread: u32,
    /// The memory and the offset of the access, if the mistake was one.
    pub address: Option<(Space, u64)>,
}

fn describe(address: Option<(Space, u64)>) -> String {
    address.map_or_else(String::new, |(space, offset)| format!(", at {space:?} {offset:#x}"))
}

/// The kinds of [`Violation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe them")]
pub enum Mistake {
    #[error("access out of bounds")]
    OutOfBounds,
    #[error("misaligned access")]
    Misaligned,
    #[error("use of freed memory")]
    UseAfterFree,
    #[error("read of memory that was never written")]
    Unwritten,
    #[error("race on shared memory")]
    SharedRace,
    #[error("plain load of another block's write with no release and acquire in between")]
    GlobalRace,
    #[error("read-only load of memory that the launch writes")]
    ReadOnlyWritten,
    #[error("barrier, shuffle or ballot that not every thread reaches")]
    Divergence,
    #[error("division by zero, overflowing division, or shift or lane out of range")]
    Arithmetic,
    #[error("deadlock")]
    Deadlock,
}

/// A [`Violation`] as far as a warp knows it.
pub(super) struct Failure {
    pub(super) mistake: Mistake,
    pub(super) lane: usize,
    pub(super) address: Option<(Space, u64)>,
}

impl Failure {
    pub(super) fn in_lane(mistake: Mistake, lane: usize) -> Self {
        Self { mistake, lane, address: None }
    }
}
