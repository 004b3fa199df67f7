//! Writes the items that pass a chain's filters side by side.
//!
//! A chunk writes only once it and all those before it have been read, so the output may be where the input is. One
//! that runs alone may write each item as soon as it has read it, which overtakes no other.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice;

use super::flags::{is_packed_by_vector, pack};
use super::indices::each_index;
use super::room::Slots;
use super::simd::widened_over;
use super::wide::{MAX_NARROW_BYTES, read};
use super::{Chunk, Chunks, Progress, Relay, Room, ahead, prefetch};
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::{Data, Mode};

/// The positions that are evaluated in one loop with no branch, and then packed.
const BATCH: usize = 256;
/// A wide item that is kept is fetched so many items before it is moved.
const PLACES_AHEAD: usize = 32;

/// Writes as many items as `sink` has room for, and counts them all.
#[inline(always)]
pub(crate) fn compact<M: Mode, C: Chain<M, Item: Data<M>>>(
    chunks: Chunks,
    chain: &C,
    sink: &impl Sink<Item = C::Item>,
) -> Result<usize> {
    let relay = Relay::new(0);
    chunks.merged().for_each(&|chunk| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass, and the relay gives each chunk its own positions.
                unsafe {
                    let chunk = chunk.without_gaps();
                    if let Some(items) = chain.packed(chunk) {
                        return write(*sink, relay.pass(chunk, |before| before + items.len()), items);
                    }
                    let (cursor, mut progress) = (chain.cursor(chunk), ahead!(chain, chunk));
                    let [kept] = sift(
                        (chunk, cursor.end(chunk.len)),
                        chain.looks_back(),
                        [Kept::new(chunk, *sink, || relay.peek(chunk))],
                        &mut progress,
                        #[inline(always)]
                        |index| {
                            let item = cursor.item(index);
                            (slot_of(item), item.is_some(), true)
                        },
                    );
                    progress.until(|| relay.has_come_to(chunk));
                    kept.write(*sink, relay.pass(chunk, |before| before + kept.len));
                }
            },
        )
    })?;
    Ok(relay.total())
}

/// The same for two sinks, which take the items that are labelled true, and the rest.
#[inline(always)]
pub(crate) fn partition<M: Mode, T: Data<M>>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (T, bool)>,
    sinks: &(impl Sink<Item = T>, impl Sink<Item = T>),
) -> Result<[usize; 2]> {
    let relay = Relay::new([0, 0]);
    chunks.merged().for_each(&|chunk| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                // SAFETY: the chunk is one of this pass, and the relay gives each chunk its own positions.
                unsafe {
                    let (cursor, mut progress) = (chain.cursor(chunk.without_gaps()), ahead!(chain, chunk));
                    let [passed, failed] = sift(
                        (chunk, cursor.end(chunk.len)),
                        chain.looks_back(),
                        [
                            Kept::new(chunk, sinks.0, || Some(relay.peek(chunk)?[0])),
                            Kept::new(chunk, sinks.1, || Some(relay.peek(chunk)?[1])),
                        ],
                        &mut progress,
                        #[inline(always)]
                        |index| match cursor.item(index) {
                            Some((item, passes)) => (MaybeUninit::new(item), true, passes),
                            None => (MaybeUninit::uninit(), false, false),
                        },
                    );
                    progress.until(|| relay.has_come_to(chunk));
                    let starts = relay.pass(chunk, |before| [before[0] + passed.len, before[1] + failed.len]);
                    passed.write(sinks.0, starts[0]);
                    failed.write(sinks.1, starts[1]);
                }
            },
        )
    })?;
    Ok(relay.total())
}

/// Stores the items that a cursor has side by side, and counts them.
///
/// # Safety
/// The cursor is the chunk's, and none of its items has been asked for.
#[inline(always)]
pub(super) unsafe fn close_up<T: Copy>(chunk: Chunk<'_>, cursor: &impl Cursor<T>) -> (Room<T>, usize) {
    let room = chunk.room(chunk.len);
    // SAFETY: the caller's promise is passed on.
    let [kept] = unsafe {
        sift(
            (chunk, cursor.end(chunk.len)),
            false,
            [Kept::in_room(room, chunk.len)],
            &mut (),
            #[inline(always)]
            |index| {
                let item = cursor.item(index);
                (slot_of(item), item.is_some(), true)
            },
        )
    };
    (room, kept.len)
}

/// The [`Chain::packed`] of a filter or a mask. Of the wide items of a slice, it notes which are kept, and so moves no
/// other. `keeps` is given each index in the chunk, and its item.
///
/// # Safety
/// The chunk is inside the slice.
#[inline(always)]
pub(crate) unsafe fn kept_of_slice<T: Copy>(
    chunk: Chunk<'_>,
    slice: *const T,
    keeps: impl Fn(usize, T) -> bool,
) -> impl ExactSizeIterator<Item = T> {
    // SAFETY: the caller's promise is passed on, and no more are kept than have been read.
    unsafe {
        let (items, places, mut count) = (slice.add(chunk.start), chunk.room::<*const T>(chunk.len), 0);
        for index in 0..chunk.len {
            *places.at(count) = items.add(index);
            count += usize::from(keeps(index, read(items.add(index))));
        }
        // They are read late, when another chunk might have written over them.
        if !chunk.team.is_absent() {
            let copies = chunk.room::<T>(count);
            for index in 0..count {
                // A mask chooses them unseen, and so leaves them in memory.
                prefetch(*places.at((index + PLACES_AHEAD).min(count - 1)), 1);
                (*copies.at(index), *places.at(index)) = (**places.at(index), copies.at(index));
            }
        }
        (0..count).map(move |index| **places.at(index))
    }
}

/// The slice that a chain is, if its items are wide enough for [`kept_of_slice`].
#[inline(always)]
pub(crate) fn wide_slice<M: Mode, C: Chain<M>>(chain: &C) -> Option<*const C::Item> {
    if const { size_of::<C::Item>() > MAX_NARROW_BYTES } { chain.as_host_slice() } else { None }
}

#[inline(always)]
fn slot_of<T>(item: Option<T>) -> MaybeUninit<T> {
    item.map_or(MaybeUninit::uninit(), MaybeUninit::new)
}

/// Writes the item to `slot`, and says whether there is one. To write either way leaves no branch to mispredict.
///
/// # Safety
/// The slot may be written.
#[inline(always)]
pub(super) unsafe fn offer<T>(item: Option<T>, slot: *mut T) -> bool {
    let is_present = item.is_some();
    // SAFETY: the caller's promise is passed on.
    unsafe { slot.cast::<MaybeUninit<T>>().write(slot_of(item)) };
    is_present
}

/// What one chunk keeps for one sink.
struct Kept<T> {
    slots: *mut MaybeUninit<T>,
    /// Items past so many are only counted.
    room: usize,
    len: usize,
    is_in_sink: bool,
}

impl<T: Copy> Kept<T> {
    /// Items that are moved one by one go straight to the sink, if their `start` in it is known.
    #[inline(always)]
    fn new(chunk: Chunk<'_>, sink: impl Sink<Item = T>, start: impl FnOnce() -> Option<usize>) -> Self {
        if const { !is_packed_by_vector::<T>() }
            && let Some((slots, start)) = sink.as_host_slice().zip(start())
        {
            let (slots, room) = (slots.wrapping_add(start).cast(), sink.room().saturating_sub(start));
            return Self { slots, room, len: 0, is_in_sink: true };
        }
        Self::in_room(chunk.room(chunk.len), chunk.len)
    }

    #[inline(always)]
    fn in_room(room: Room<T>, slots: usize) -> Self {
        Self { slots: room.at(0).cast(), room: slots, len: 0, is_in_sink: false }
    }

    /// # Safety
    /// As for [`write()`].
    #[inline(always)]
    unsafe fn write(&self, sink: impl Sink<Item = T>, start: usize) {
        if !self.is_in_sink {
            // SAFETY: the caller's promise is passed on, and that many slots have items.
            unsafe { write(sink, start, slice::from_raw_parts(self.slots.cast(), self.len).iter().copied()) };
        }
    }
}

/// Calls `item` once with each of the chunk's first `len` indices, which gives a slot, whether to keep it, and whether for the first side.
///
/// # Safety
/// A slot that is kept has an item. The sides are new, and the chunk's own.
#[inline(always)]
unsafe fn sift<T: Copy, const SIDES: usize>(
    (chunk, len): (Chunk<'_>, usize),
    looks_back: bool,
    mut sides: [Kept<T>; SIDES],
    progress: &mut impl Progress,
    item: impl Fn(usize) -> (MaybeUninit<T>, bool, bool),
) -> [Kept<T>; SIDES] {
    let is_for = |side: usize, is_kept: bool, is_first: bool| is_kept & (is_first == (side == 0));
    if const { !is_packed_by_vector::<T>() } {
        // To write the unwanted items here leaves no branch to mispredict.
        let bin = chunk.room(1).at(0);
        for index in 0..len {
            let ((slot, is_kept, is_first), mut to) = (item(index), bin);
            for (side, kept) in sides.iter_mut().enumerate() {
                let flag = is_for(side, is_kept, is_first);
                to = select_unpredictable(
                    flag & (kept.len < kept.room),
                    kept.slots.wrapping_add(kept.len),
                    to,
                );
                kept.len += usize::from(flag);
            }
            // SAFETY: that is the bin, or within a side's room.
            unsafe { *to = slot };
        }
        return sides;
    }
    let (mut slots, mut flags) =
        (Slots::<MaybeUninit<T>, BATCH>::new(), Slots::<[bool; BATCH], SIDES>::new());
    let (slots, flags) = (slots.start(), flags.start().cast::<bool>());
    for first in (0..len).step_by(BATCH) {
        let batch = BATCH.min(len - first);
        progress.advance(BATCH / 2);
        // SAFETY: the batch fits the slots and each side's flags, and no more are kept than have been read.
        unsafe {
            each_index(
                first..first + batch,
                looks_back,
                #[inline(always)]
                |position| {
                    let ((slot, is_kept, is_first), index) = (item(position), position - first);
                    *slots.add(index) = slot;
                    (0..SIDES)
                        .for_each(|side| *flags.add(side * BATCH + index) = is_for(side, is_kept, is_first));
                },
            );
            progress.advance(BATCH / 2);
            for (side, kept) in sides.iter_mut().enumerate() {
                kept.len += pack(
                    slots,
                    slice::from_raw_parts(flags.add(side * BATCH), batch),
                    kept.slots.add(kept.len),
                );
            }
        }
    }
    sides
}

/// Writes those that fit from `start` on.
///
/// # Safety
/// The sink's memory is the host's, and no other thread uses those positions.
#[inline(always)]
unsafe fn write<T>(sink: impl Sink<Item = T>, start: usize, items: impl Iterator<Item = T>) {
    for (position, item) in (start..sink.room()).zip(items) {
        // SAFETY: the position is inside the sink.
        unsafe { sink.write(position, item) };
    }
}
