//! What a stage is told about its part of a pass.

use super::room::{Room, Rooms};
use super::workers::Team;

/// The part of a stage that one thread evaluates in one go.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub(crate) start: usize,
    pub(crate) len: usize,
    pub(crate) number: usize,
    /// The number of the chunk after it.
    pub(super) next: usize,
    pub(crate) is_last: bool,
    /// Whether the items that pass a filter must stay at their positions.
    pub(super) keeps_gaps: bool,
    pub(super) team: Team<'a>,
    pub(super) rooms: &'a Rooms,
}

impl Chunk<'_> {
    /// The same chunk in a stage where it starts at `start`.
    #[inline(always)]
    pub(crate) fn at(&self, start: usize) -> Self {
        Self { start, ..*self }
    }

    /// The part of the chunk that lies within a stage of only `len` positions, which may be none.
    #[inline(always)]
    pub(crate) fn within(&self, len: usize) -> Self {
        let start = self.start.min(len);
        Self { start, len: self.len.min(len - start), ..*self }
    }

    /// The same chunk, for a pass that goes by the items' order alone. A stage that stores what passes a filter may then yield
    /// that from the chunk's start on, so that no later branch is a surprise.
    #[inline(always)]
    pub(super) fn without_gaps(&self) -> Self {
        Self { keeps_gaps: false, ..*self }
    }

    /// `len` slots for the chunk to work in.
    #[inline(always)]
    pub(crate) fn room<T>(&self, len: usize) -> Room<T> {
        self.rooms.take(len)
    }
}
