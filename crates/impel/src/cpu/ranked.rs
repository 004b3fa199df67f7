//! A chunk's items with no gaps between them, for stages that look at each item's neighbour, and passes that would test each.

use std::marker::PhantomData;

use super::compact::close_up;
use super::wide::MAX_NARROW_BYTES;
use super::{Chunk, Chunks, Room};
use crate::iter::{Chain, Cursor};
use crate::operator::Mode;

/// No chunk has this many items.
const DROPPED: u16 = u16::MAX;

/// The items of a cursor by their rank among those that are present. Only if some may be missing are they stored.
/// If such items are not stored either, their ranks are just their indices.
pub(crate) struct Ranked<C, T> {
    cursor: C,
    /// The items side by side.
    stored: Option<Room<T>>,
    /// The rank of each position's item, if the gaps are kept.
    ranks: Option<Room<u16>>,
    len: usize,
}

impl<C: Cursor<T>, T: Copy> Ranked<C, T> {
    /// # Safety
    /// The cursor is the chunk's, and none of its items has been asked for.
    #[inline(always)]
    pub(crate) unsafe fn new(cursor: C, chunk: Chunk<'_>, stores: bool) -> Self {
        let positions = chunk.len;
        if !stores {
            return Self { cursor, stored: None, ranks: None, len: positions };
        } else if !chunk.keeps_gaps {
            // SAFETY: the caller's promise is passed on.
            let (items, len) = unsafe { close_up(chunk, &cursor) };
            return Self { cursor, stored: Some(items), ranks: None, len };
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
        Self { cursor, stored: Some(items), ranks: Some(ranks), len }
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
                Some(items) => *items.at(rank),
                None => self.cursor.item(rank).expect("the chain has no gaps"),
            }
        }
    }

    /// The same, but if a filter's items were not stored, there are gaps.
    ///
    /// # Safety
    /// The same.
    #[inline(always)]
    pub(super) unsafe fn item(&self, rank: usize) -> Option<T> {
        // SAFETY: the caller's promise is passed on.
        unsafe { if self.stored.is_some() { Some(self.get(rank)) } else { self.cursor.item(rank) } }
    }

    #[inline(always)]
    pub(crate) fn into_ranks(self) -> Ranks {
        Ranks { stored: self.ranks, len: self.len }
    }
}

/// Whether a pass is faster if it first puts the chain's items side by side. A test for each would often be a surprise.
pub(super) const fn suits_closing_up<M: Mode, C: Chain<M>>() -> bool {
    C::IS_FILTERED && size_of::<C::Item>() <= MAX_NARROW_BYTES
}

/// The chunks for a pass that takes its items from [`closed_up`].
#[inline(always)]
pub(super) fn with_room<M: Mode, C: Chain<M>>(chunks: Chunks) -> Chunks {
    // A chain that hands totals on has short chunks already, and its cuts may show in those totals.
    if suits_closing_up::<M, C>() && !chunks.is_relayed {
        chunks.buffering(size_of::<C::Item>())
    } else {
        chunks
    }
}

/// A chunk's items, for a pass that goes by their order alone. They are stored if that [suits](suits_closing_up).
///
/// # Safety
/// As for [`Chain::cursor`].
#[inline(always)]
pub(super) unsafe fn closed_up<M: Mode, C: Chain<M, Item: Copy>>(
    chain: &C,
    chunk: Chunk<'_>,
) -> Ranked<impl Cursor<C::Item>, C::Item> {
    let chunk = chunk.without_gaps();
    // SAFETY: the caller's promise is passed on.
    unsafe { Ranked::new(chain.cursor(chunk), chunk, const { suits_closing_up::<M, C>() }) }
}

/// Leads from positions to ranks.
pub(crate) struct Ranks {
    stored: Option<Room<u16>>,
    len: usize,
}

impl Ranks {
    /// The rank of the item at `index`, unless it was dropped. `is_filtered` is given again, to be a constant here.
    ///
    /// # Safety
    /// The index is one of the cursor's.
    #[inline(always)]
    pub(crate) unsafe fn of(&self, index: usize, is_filtered: bool) -> Option<usize> {
        let Some(ranks) = self.stored.filter(|_| is_filtered) else {
            return (!is_filtered || index < self.len).then_some(index);
        };
        // SAFETY: every position has been given a rank.
        let rank = unsafe { *ranks.at(index) };
        (rank != DROPPED).then_some(usize::from(rank))
    }

    /// The cursor that has what `at_rank` gives for each item of the chain `C`. It asks for no rank twice.
    #[inline(always)]
    pub(crate) fn cursor<C: Chain<M>, M: Mode, T>(self, at_rank: impl Fn(usize) -> T) -> impl Cursor<T> {
        ByRank::<_, C, M>(self, at_rank, PhantomData)
    }
}

/// Its items are as many as those of a chain `C`.
struct ByRank<F, C, M>(Ranks, F, PhantomData<fn(C, M)>);

impl<T, F: Fn(usize) -> T, C: Chain<M>, M: Mode> Cursor<T> for ByRank<F, C, M> {
    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Option<T> {
        // SAFETY: the caller's promise is passed on.
        Some(self.1(unsafe { self.0.of(index, C::IS_FILTERED) }?))
    }

    #[inline(always)]
    fn end(&self, len: usize) -> usize {
        if C::IS_FILTERED && self.0.stored.is_none() { self.0.len } else { len }
    }
}
