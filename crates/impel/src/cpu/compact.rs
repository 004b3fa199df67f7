//! Writes the items that pass a chain's filters side by side.
//!
//! A chunk writes only once it and all those before it have been read, so the output may be where the input is.

use std::mem::MaybeUninit;
use std::slice;

use super::flags::{is_packed_by_vector, pack};
use super::room::Slots;
use super::simd::widened_over;
use super::{Chunk, Chunks, Progress, Relay, Room, ahead};
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::{Data, Mode};

/// The positions that are evaluated in one loop with no branch, and then packed.
const BATCH: usize = 256;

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
                    if let Some(items) = chain.packed(chunk) {
                        return write(*sink, relay.pass(chunk, |before| before + items.len()), items);
                    }
                    let cursor = chain.cursor(chunk);
                    let [kept] = sift(
                        chunk,
                        &mut ahead!(chain, chunk),
                        #[inline(always)]
                        |index| {
                            let item = cursor.item(index);
                            (slot_of(item), [item.is_some()])
                        },
                    );
                    write(*sink, relay.pass(chunk, |before| before + kept.len), kept.items());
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
                    let cursor = chain.cursor(chunk);
                    let [passed, failed] = sift(
                        chunk,
                        &mut ahead!(chain, chunk),
                        #[inline(always)]
                        |index| match cursor.item(index) {
                            Some((item, passes)) => (MaybeUninit::new(item), [passes, !passes]),
                            None => (MaybeUninit::uninit(), [false; 2]),
                        },
                    );
                    let starts = relay.pass(chunk, |before| [before[0] + passed.len, before[1] + failed.len]);
                    write(sinks.0, starts[0], passed.items());
                    write(sinks.1, starts[1], failed.items());
                }
            },
        )
    })?;
    Ok(relay.total())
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
    room: Room<MaybeUninit<T>>,
    len: usize,
}

impl<T: Copy> Kept<T> {
    #[inline(always)]
    fn items(&self) -> impl ExactSizeIterator<Item = T> {
        // SAFETY: that many slots have items.
        unsafe { slice::from_raw_parts(self.room.at(0).cast::<T>(), self.len) }.iter().copied()
    }
}

/// Calls `item` once with each index of the chunk, and keeps what it gives for each side whose flag is set.
///
/// # Safety
/// The slot has an item if any of its flags is set.
#[inline(always)]
unsafe fn sift<T: Copy, const SIDES: usize>(
    chunk: Chunk<'_>,
    progress: &mut impl Progress,
    item: impl Fn(usize) -> (MaybeUninit<T>, [bool; SIDES]),
) -> [Kept<T>; SIDES] {
    let len = chunk.len;
    let mut sides = std::array::from_fn(|_| Kept { room: chunk.room(len), len: 0 });
    if const { !is_packed_by_vector::<T>() } {
        for (slot, flags) in (0..len).map(item) {
            for (kept, flag) in sides.iter_mut().zip(flags) {
                // SAFETY: no more are kept than have been read.
                unsafe { *kept.room.at(kept.len) = slot };
                kept.len += usize::from(flag);
            }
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
            for index in 0..batch {
                let (slot, wanted) = item(first + index);
                *slots.add(index) = slot;
                (0..SIDES).for_each(|side| *flags.add(side * BATCH + index) = wanted[side]);
            }
            progress.advance(BATCH / 2);
            for (side, kept) in sides.iter_mut().enumerate() {
                kept.len += pack(
                    slots,
                    slice::from_raw_parts(flags.add(side * BATCH), batch),
                    kept.room.at(kept.len),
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
