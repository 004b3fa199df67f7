//! Stores the items of an expansion with their starts, and yields each with its ranks from those.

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
        let rooms = (chunk.len > 1).then(|| Self::rooms(chunk, chunk.len));
        // SAFETY: the caller's promise is passed on.
        unsafe { self.stretch((chunk.start, chunk.len), rooms) }
    }

    /// # Safety
    /// The same.
    #[inline(always)]
    pub(crate) unsafe fn in_stretches(self, chunk: Chunk<'_>, taker: &impl Take<(T, usize)>) {
        let rooms = Some(Self::rooms(chunk, chunk.len.min(BATCH)));
        for first in (0..chunk.len).step_by(BATCH) {
            let len = BATCH.min(chunk.len - first);
            // SAFETY: the caller's promise is passed on, and the stretches follow each other.
            unsafe { taker.take(first, len, self.stretch((chunk.start + first, len), rooms)) };
        }
    }

    #[inline(always)]
    fn rooms(chunk: Chunk<'_>, len: usize) -> (*mut u8, *mut u16) {
        let label_bytes = if is_packed_by_vector::<T>() { size_of::<T>() } else { size_of::<u16>() };
        (chunk.room((len + STEP) * label_bytes).at(0), chunk.room(len + STEP).at(0))
    }

    /// # Safety
    /// The positions are within the expansion, and have rooms if they are several.
    #[inline(always)]
    unsafe fn stretch(
        self,
        (first, len): (usize, usize),
        rooms: Option<(*mut u8, *mut u16)>,
    ) -> impl Cursor<(T, usize)> {
        let ordinal = self.starts.partition_point(|&start| start <= first).saturating_sub(1);
        let (items, first_rank) =
            (self.items.wrapping_add(ordinal), first - self.starts.get(ordinal).unwrap_or(&0));
        let (labels, beginnings): (*const u8, *const u16) = match rooms {
            Some(rooms) => {
                let later = &self.starts[ordinal + 1..self.starts.len().min(ordinal + len)];
                let later = &later[..later.partition_point(|&start| start < first + len)];
                // SAFETY: the caller's promise is passed on.
                unsafe { spell_out((items, later), (first, len), rooms) };
                (rooms.0, rooms.1)
            }
            None if is_packed_by_vector::<T>() => (items.cast(), &0),
            None => (std::ptr::from_ref(&0u16).cast(), &0),
        };
        Promised(
            #[inline(always)]
            move |index| {
                // SAFETY: each position has a label and a beginning.
                let (item, beginning) = unsafe {
                    let place = match const { is_packed_by_vector::<T>() } {
                        true => labels.cast::<T>().add(index),
                        false => items.add(usize::from(*labels.cast::<u16>().add(index))),
                    };
                    (*place, *beginnings.add(index))
                };
                let rank = usize::from(index as u16 - beginning);
                Some((item, rank + std::hint::select_unpredictable(beginning == 0, first_rank, 0)))
            },
        )
    }
}
