//! Stores the items of an expansion with their starts, and yields each with its ranks from those.

use std::hint::select_unpredictable;

use super::flags::is_packed_by_vector;
use super::labels::{STEP, spell_out};
use super::{Chunk, Chunks, Relay, offer};
use crate::iter::{Chain, Cursor, Promised, Take};
use crate::operator::Mode;
use crate::{DevicePtr, Result};

/// The positions whose labels fit the nearest cache.
const BATCH: usize = 1024;

/// Writes each item, and the sum of the counts before it. Gives the number of items and the sum of all, which saturates.
///
/// # Safety
/// Both columns have a slot for each position, and nothing else uses them.
#[inline(always)]
pub(crate) unsafe fn place_counted<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    counted: &impl Chain<M, Item = (T, usize)>,
    (items, starts): (DevicePtr<T>, DevicePtr<usize>),
) -> Result<[usize; 2]> {
    let relay = Relay::new([0, 0usize]);
    // SAFETY: the chunk is one of this pass. No more items are kept than have been read, and the relay gives each chunk
    // its own slots.
    chunks.merged().for_each(&|chunk| unsafe {
        let (cursor, before) = (counted.cursor(chunk), relay.peek(chunk));
        let (own_items, own_starts, mut end) = match before {
            Some([len, total]) => ((items + len).as_raw(), (starts + len).as_raw(), total),
            None => (chunk.room(chunk.len).at(0), chunk.room(chunk.len).at(0), 0),
        };
        let mut count = 0;
        for index in 0..chunk.len {
            let (item, copies) = cursor.item(index).unzip();
            (*own_starts.add(count), end) = (end, end.saturating_add(copies.unwrap_or(0)));
            count += usize::from(offer(item, own_items.add(count)));
        }
        let [len, total] = relay.pass(chunk, |[len, total]| {
            [len + count, if before.is_some() { end } else { total.saturating_add(end) }]
        });
        if before.is_none() {
            (items + len).as_raw().copy_from_nonoverlapping(own_items, count);
            for index in 0..count {
                *(starts + (len + index)).as_raw() = total.saturating_add(*own_starts.add(index));
            }
        }
    })?;
    Ok(relay.total())
}

/// Items with their starts, which rise from 0.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a, T> {
    pub(crate) items: *const T,
    pub(crate) starts: &'a [usize],
}

impl<T: Copy> Placed<'_, T> {
    /// # Safety
    /// There is an item for each start. The chunk is within the expansion, and otherwise as for [`Chain::cursor`].
    #[inline(always)]
    pub(crate) unsafe fn cursor(self, chunk: Chunk<'_>) -> impl Cursor<(T, usize)> {
        // A view asks for one position at a time, and could not have rooms for each.
        let (rooms, ordinal) =
            ((chunk.len > 1).then(|| Self::rooms(chunk, chunk.len)), self.ordinal_at(chunk.start));
        let (first_rank, left) = self.rest_of(ordinal, chunk.start);
        // SAFETY: the caller's promise is passed on.
        let (labelled, _) = unsafe { self.stretch(ordinal, (chunk.start, chunk.len, 0), rooms) };
        Promised(
            #[inline(always)]
            move |index| {
                // SAFETY: the index is one of the chunk's.
                let (item, rank) = unsafe { labelled.item(index) }?;
                Some((item, rank + select_unpredictable(index < left, first_rank, 0)))
            },
        )
    }

    /// # Safety
    /// The same.
    #[inline(always)]
    pub(crate) unsafe fn in_stretches(self, chunk: Chunk<'_>, taker: &impl Take<(T, usize)>) {
        let rooms = Some(Self::rooms(chunk, chunk.len.min(BATCH)));
        let (mut ordinal, mut done) = (self.ordinal_at(chunk.start), 0);
        while done < chunk.len {
            let (first_rank, left) = self.rest_of(ordinal, chunk.start + done);
            // SAFETY: the caller's promise is passed on, and the stretches follow each other.
            let (len, ended) = unsafe {
                // An item with a batch of positions needs no labels. The ranks of all others fit a `u16`.
                if first_rank + left.min(BATCH) >= BATCH {
                    let (item, len) = (*self.items.add(ordinal), left.min(chunk.len - done));
                    let copies = Promised(
                        #[inline(always)]
                        move |index| Some((item, first_rank + index)),
                    );
                    taker.take(done, len, copies);
                    (len, 1)
                } else {
                    let len = BATCH.min(chunk.len - done);
                    let (labelled, ended) =
                        self.stretch(ordinal, (chunk.start + done, len, first_rank as u16), rooms);
                    taker.take(done, len, labelled);
                    (len, ended)
                }
            };
            (ordinal, done) = (ordinal + ended, done + len);
        }
    }

    /// Which item a position is of.
    #[inline(always)]
    fn ordinal_at(self, position: usize) -> usize {
        self.starts.partition_point(|&start| start <= position).saturating_sub(1)
    }

    /// The rank of one of an item's positions, and how many that item has from there on, or more if it is the last.
    #[inline(always)]
    fn rest_of(self, ordinal: usize, position: usize) -> (usize, usize) {
        let (start, end) = (self.starts.get(ordinal), self.starts.get(ordinal + 1));
        (position - start.unwrap_or(&0), end.unwrap_or(&usize::MAX) - position)
    }

    #[inline(always)]
    fn rooms(chunk: Chunk<'_>, len: usize) -> (*mut u8, *mut u16) {
        let label_bytes = if is_packed_by_vector::<T>() { size_of::<T>() } else { size_of::<u16>() };
        (chunk.room((len + STEP) * label_bytes).at(0), chunk.room(len + STEP).at(0))
    }

    /// The items of some positions, as [`spell_out`] takes those, and the count that it gives.
    ///
    /// # Safety
    /// They are within the expansion, and the first is of that ordinal. Without rooms, it is the only one and has rank 0.
    #[inline(always)]
    unsafe fn stretch(
        self,
        ordinal: usize,
        positions: (usize, usize, u16),
        rooms: Option<(*mut u8, *mut u16)>,
    ) -> (impl Cursor<(T, usize)>, usize) {
        let items = self.items.wrapping_add(ordinal);
        let (labels, ranks, ended): (*const u8, *const u16, _) = match rooms {
            // SAFETY: the caller's promise is passed on.
            Some(rooms) => (rooms.0, rooms.1, unsafe {
                spell_out((items, &self.starts[ordinal + 1..]), positions, rooms)
            }),
            None if is_packed_by_vector::<T>() => (items.cast(), &0, 0),
            None => (std::ptr::from_ref(&0u16).cast(), &0, 0),
        };
        let cursor = Promised(
            // SAFETY: each position has a label and a rank.
            #[inline(always)]
            move |index| unsafe {
                let place = match const { is_packed_by_vector::<T>() } {
                    true => labels.cast::<T>().add(index),
                    false => items.add(usize::from(*labels.cast::<u16>().add(index))),
                };
                Some((*place, usize::from(*ranks.add(index))))
            },
        );
        (cursor, ended)
    }
}
