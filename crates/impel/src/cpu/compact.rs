//! Writes the items that pass a chain's filters side by side.
//!
//! A chunk writes only once it and all those before it have been read, so the output may be where the input is.

use std::mem::MaybeUninit;

use super::{Chunks, Relay};
use crate::Result;
use crate::iter::{Chain, Cursor, Sink};
use crate::operator::{Data, Mode};

/// Writes as many items as `sink` has room for, and counts them all.
pub(crate) fn compact<M: Mode, C: Chain<M, Item: Data<M>>>(
    chunks: Chunks,
    chain: &C,
    sink: &impl Sink<Item = C::Item>,
) -> Result<usize> {
    let relay = Relay::new(0);
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let (cursor, mut kept) = (unsafe { chain.cursor(chunk) }, Kept::new(chunk.len));
        for index in 0..chunk.len {
            // SAFETY: each position is asked for once, and offered once.
            unsafe { kept.offer(cursor.item(index)) };
        }
        let start = relay.pass(chunk, |before| before + kept.len);
        // SAFETY: the relay gives each chunk its own positions.
        unsafe { kept.write(*sink, start) };
    })?;
    Ok(relay.total())
}

/// The same for two sinks, which take the items that are labelled true, and the rest.
pub(crate) fn partition<M: Mode, T: Data<M>>(
    chunks: Chunks,
    chain: &impl Chain<M, Item = (T, bool)>,
    sinks: &(impl Sink<Item = T>, impl Sink<Item = T>),
) -> Result<[usize; 2]> {
    let relay = Relay::new([0, 0]);
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let cursor = unsafe { chain.cursor(chunk) };
        let (mut passed, mut failed) = (Kept::new(chunk.len), Kept::new(chunk.len));
        for index in 0..chunk.len {
            // SAFETY: each position is asked for once, and offered once to each side.
            unsafe {
                let Some((item, passes)) = cursor.item(index) else { continue };
                passed.offer(passes.then_some(item));
                failed.offer((!passes).then_some(item));
            }
        }
        let starts = relay.pass(chunk, |before| [before[0] + passed.len, before[1] + failed.len]);
        // SAFETY: the relay gives each chunk its own positions.
        unsafe { (passed.write(sinks.0, starts[0]), failed.write(sinks.1, starts[1])) };
    })?;
    Ok(relay.total())
}

/// What one chunk keeps.
struct Kept<T> {
    slots: Box<[MaybeUninit<T>]>,
    len: usize,
}

impl<T: Copy> Kept<T> {
    fn new(room: usize) -> Self {
        Self { slots: Box::new_uninit_slice(room), len: 0 }
    }

    /// Writing a slot for every item, kept or not, leaves no branch to mispredict.
    ///
    /// # Safety
    /// It is called no more often than there is room.
    #[inline(always)]
    unsafe fn offer(&mut self, item: Option<T>) {
        // SAFETY: no more are kept than have been offered.
        *unsafe { self.slots.get_unchecked_mut(self.len) } =
            item.map_or(MaybeUninit::uninit(), MaybeUninit::new);
        self.len += usize::from(item.is_some());
    }

    /// Writes those that fit from `start` on.
    ///
    /// # Safety
    /// The sink's memory is the host's, and no other thread uses those positions.
    #[inline(always)]
    unsafe fn write(&self, sink: impl Sink<Item = T>, start: usize) {
        for (position, slot) in (start..sink.room()).zip(&self.slots[..self.len]) {
            // SAFETY: the slot has been written, and the position is inside the sink.
            unsafe { sink.write(position, slot.assume_init()) };
        }
    }
}
