//! The flat form of a kernel that warps run.

use std::ops::Range;

use super::lanes::{Operation, Slot};
use crate::{Access, Binary, Position, Scalar, Scope, Shuffle, Space};

/// The rows that hold the thread's [`Position`], before those of the kernel's registers.
pub(super) const POSITIONS: [Position; 3] = [Position::Thread, Position::Block, Position::Blocks];

/// A register that is assigned is named by its row.
pub(super) enum Instruction {
    Compute {
        into: Range<u32>,
        operation: Operation,
        operands: [Slot; 3],
    },
    Shuffle {
        into: u32,
        shuffle: Shuffle,
        value: Slot,
        selector: Slot,
    },
    Ballot {
        into: u32,
        condition: Slot,
    },
    Match {
        into: u32,
        value: Slot,
        mask: u64,
    },
    /// Divides the bytes evenly among the rows.
    Load {
        into: Vec<u32>,
        from: Location,
    },
    /// The counterpart of `Load`. `mask` has the bits of each row that belong to its value.
    Store {
        values: Vec<Slot>,
        mask: u64,
        to: Location,
    },
    Atomic {
        old: u32,
        ty: Scalar,
        change: Change,
        value: Slot,
        at: Location,
    },
    Fence(Scope),
    Barrier,
    WarpBarrier,
    Sleep,
    /// Each value is its type and its rows.
    Print {
        texts: Vec<String>,
        values: Vec<(Scalar, Vec<Slot>)>,
    },
    /// The lanes in which the condition does not hold wait at a later instruction for the others.
    Skip {
        condition: Slot,
        to: usize,
    },
    /// All active lanes wait at a later instruction.
    Jump(usize),
    /// The active lanes go back to the start of a loop.
    Repeat(usize),
}

/// Where and how an instruction accesses memory.
pub(super) struct Location {
    pub(super) space: Space,
    pub(super) offset: Slot,
    pub(super) bytes: u32,
    pub(super) access: Access,
}

/// An [`Update`](crate::Update), decoded.
#[derive(Clone, Copy)]
pub(super) enum Change {
    Combine(Binary),
    Swap,
    SwapIf(Slot),
}
