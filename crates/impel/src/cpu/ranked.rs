//! A chunk's items with no gaps between them, for stages that look at each item's neighbour.

use super::{Chunk, Room};
use crate::iter::Cursor;

/// No chunk has this many items.
const DROPPED: u16 = u16::MAX;

/// The items of a cursor by their rank among those that are present. Only if some may be missing are they stored.
pub(crate) struct Ranked<C, T> {
    cursor: C,
    /// The items side by side, and the rank of each position's.
    stored: Option<(Room<T>, Room<u16>)>,
    len: usize,
}

impl<C: Cursor<T>, T: Copy> Ranked<C, T> {
    /// # Safety
    /// The cursor is the chunk's, and none of its items has been asked for.
    #[inline(always)]
    pub(crate) unsafe fn new(cursor: C, chunk: Chunk<'_>, is_filtered: bool) -> Self {
        let positions = chunk.len;
        if !is_filtered {
            return Self { cursor, stored: None, len: positions };
        }
        let (items, ranks, mut len) = (chunk.room::<T>(positions), chunk.room::<u16>(positions), 0);
        for index in 0..positions {
            // SAFETY: each index comes once, and no more are kept than have been read.
            unsafe {
                let is_present = super::offer(cursor.item(index), items.at(len));
                *ranks.at(index) = if is_present { len as u16 } else { DROPPED };
                len += usize::from(is_present);
            }
        }
        Self { cursor, stored: Some((items, ranks)), len }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    /// `rank` is below the length, and is not asked for twice.
    #[inline(always)]
    pub(crate) unsafe fn get(&self, rank: usize) -> T {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match &self.stored {
                Some((items, _)) => *items.at(rank),
                None => self.cursor.item(rank).expect("the chain has no gaps"),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn into_ranks(self) -> Ranks {
        Ranks(self.stored.map(|(_, ranks)| ranks))
    }
}

/// Leads from positions to ranks.
pub(crate) struct Ranks(Option<Room<u16>>);

impl Ranks {
    /// The rank of the item at `index`, unless it was dropped. `is_filtered` is given again, to be a constant here.
    ///
    /// # Safety
    /// The index is one of the cursor's.
    #[inline(always)]
    pub(crate) unsafe fn of(&self, index: usize, is_filtered: bool) -> Option<usize> {
        let Some(ranks) = self.0.filter(|_| is_filtered) else { return Some(index) };
        // SAFETY: every position has been given a rank.
        let rank = unsafe { *ranks.at(index) };
        (rank != DROPPED).then_some(usize::from(rank))
    }
}
