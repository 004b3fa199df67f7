//! Takes lanes of integers a vector at a time. It knows them only by their size, and so is compiled once.
//!
//! A step holds the next vector of one input against the other's, reversed. The lesser of each two are the next items of
//! the merge. They rise and then fall, so the last stage of a bitonic network sorts them.
//!
//! If no input repeats an item, a set operation is a merge in which equal neighbours are the pairs.

use std::array::from_fn;
use std::slice;

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::lanes::{LANES, Lane};
use crate::cpu::lanes::packed;
use crate::cpu::prefetch;
use crate::cpu::simd::{dispatch, level};
use crate::sorted::{Keeps, Operation};

/// A narrower vector gains too little.
const MIN_VECTOR_LEN: usize = 8;
/// The search for a repeat may stop after each so many items.
const BLOCK: usize = 256;
/// Slots are fetched so long before they are written, since a store that misses holds up those of the other lanes.
const AHEAD_BYTES: usize = 512;

/// Two inputs of integers, and where their lanes' slot 0 would be.
#[derive(Clone, Copy)]
pub(super) struct Integers<W> {
    pub(super) first: *const W,
    pub(super) second: *const W,
    pub(super) slots: *mut W,
    /// With these bits inverted, the integers are in the order of unsigned ones.
    pub(super) flipped: u64,
}

impl Integers<()> {
    /// Takes the lanes most of their way, if it can.
    ///
    /// # Safety
    /// The integers have `size` bytes and are aligned to that, the lanes are within the inputs, and each lane has a slot
    /// for each of its items.
    pub(super) unsafe fn advance(self, size: usize, operation: Operation, lanes: &mut [Lane; LANES]) {
        // SAFETY: the caller's promise is passed on.
        dispatch!(level(), simd => unsafe {
            match size {
                4 => self.cast::<u32>().advance_with(simd, self.flipped as u32, operation, lanes),
                8 => self.cast::<u64>().advance_with(simd, self.flipped, operation, lanes),
                _ => {}
            }
        });
    }

    #[inline(always)]
    fn cast<W>(self) -> Integers<W> {
        let Self { first, second, slots, flipped } = self;
        Integers { first: first.cast(), second: second.cast(), slots: slots.cast(), flipped }
    }
}

/// All of these ask what [`Integers::advance`] does.
impl<W: SimdIntElement + PartialEq + std::ops::Not<Output = W>> Integers<W> {
    #[inline(always)]
    unsafe fn advance_with<S: Simd>(
        self,
        simd: S,
        flipped: W,
        operation: Operation,
        lanes: &mut [Lane; LANES],
    ) {
        if const { W::Native::<S>::LEN < MIN_VECTOR_LEN } {
            return;
        }
        let starts = lanes.each_ref().map(|lane| lane.slot);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if let Operation::Set(keeps) = operation {
                // A merged item does not show which input it is from.
                if keeps.first != keeps.second {
                    return;
                }
                for Lane { i, j, .. } in &*lanes {
                    for (input, part) in [(self.first, i), (self.second, j)] {
                        if has_repeat(slice::from_raw_parts(input.add(part.start), part.len())) {
                            return;
                        }
                    }
                }
            }
            self.merge(simd, flipped, lanes);
            if let Operation::Set(keeps) = operation {
                for (lane, start) in lanes.iter_mut().zip(starts).filter(|(lane, start)| lane.slot > *start) {
                    self.sift(simd, keeps, start, lane);
                }
            }
        }
    }

    /// Merges whole vectors, and leaves a vector's worth of each lane at least.
    #[inline(always)]
    unsafe fn merge<S: Simd>(self, simd: S, flipped: W, lanes: &mut [Lane; LANES]) {
        let (len, flipped) = (W::Native::<S>::LEN, W::Native::<S>::splat(simd, flipped));
        while let steps @ 1.. = lanes.iter().fold(usize::MAX, |steps, lane| steps.min(lane.steps())) / len {
            let mut fronts: [_; LANES] = from_fn(|k| (lanes[k].i.start, lanes[k].j.start));
            for _ in 0..steps {
                // The network sorts two vectors at once.
                for fronts in fronts.as_chunks_mut::<2>().0 {
                    let (slots, mut rows) = (fronts.map(|(i, j)| i + j), [flipped; 2]);
                    for ((i, j), row) in fronts.iter_mut().zip(&mut rows) {
                        // SAFETY: the lane has that many steps left in both inputs.
                        let (a, b) =
                            unsafe { (load(simd, self.first.add(*i)), load(simd, self.second.add(*j))) };
                        let (a, b) = (a ^ flipped, b.reverse() ^ flipped);
                        let from_first = a.simd_le(b).to_bitmask().count_ones() as usize;
                        (*i, *j, *row) = (*i + from_first, *j + len - from_first, a.min(b));
                    }
                    for _ in 0..len.ilog2() {
                        let (low, high) = rows[0].interleave(rows[1]);
                        rows = [low.min(high), low.max(high)];
                    }
                    let (row, other_row) = rows[0].interleave(rows[1]);
                    for slot in slots {
                        prefetch(self.slots.wrapping_add(slot).wrapping_byte_add(AHEAD_BYTES), len);
                    }
                    // SAFETY: these are the slots of the items that were taken.
                    unsafe {
                        store::<S, W>(row ^ flipped, self.slots.wrapping_add(slots[0]));
                        store::<S, W>(other_row ^ flipped, self.slots.wrapping_add(slots[1]));
                    }
                }
            }
            for (lane, (i, j)) in lanes.iter_mut().zip(fronts) {
                (lane.i.start, lane.j.start, lane.slot) = (i, j, i + j);
            }
        }
    }

    /// Of the whole vectors that the lane has merged from slot `start` on, leaves the items that it keeps.
    #[inline(always)]
    unsafe fn sift<S: Simd>(self, simd: S, keeps: Keeps, start: usize, lane: &mut Lane) {
        let (len, end, at) = (W::Native::<S>::LEN, lane.slot, |slot| self.slots.wrapping_add(slot));
        let [paired, unpaired] =
            [keeps.paired, keeps.first].map(|is_kept| if is_kept { u64::MAX >> (64 - len) } else { 0 });
        let (mut next, mut carry) = (start, 0);
        // SAFETY: the lane has items left, and so the slot at `end`. No more items are kept than have been read.
        unsafe {
            // The last item's partner may be the next of the second input.
            *at(end) = if lane.j.is_empty() { !*at(end - 1) } else { *self.second.add(lane.j.start) };
            for slot in (start..end).step_by(len) {
                let items = load(simd, at(slot));
                let leads = items.simd_eq(load(simd, at(slot + 1))).to_bitmask();
                let kept = leads & paired | !(leads | leads << 1 | carry) & unpaired;
                store::<S, W>(packed(items, kept), at(next));
                (next, carry) = (next + kept.count_ones() as usize, leads >> (len - 1));
            }
        }
        (lane.slot, lane.j.start) = (next, lane.j.start + carry as usize);
    }
}

#[inline(always)]
fn has_repeat<W: PartialEq>(items: &[W]) -> bool {
    let later = items.get(1..).unwrap_or_default();
    for (block, later) in items.chunks(BLOCK).zip(later.chunks(BLOCK)) {
        if block.iter().zip(later).fold(0u32, |count, (item, next)| count + u32::from(item == next)) > 0 {
            return true;
        }
    }
    false
}

/// # Safety
/// A vector's worth of integers is there.
#[inline(always)]
unsafe fn load<S: Simd, W: SimdIntElement>(simd: S, from: *const W) -> W::Native<S> {
    // SAFETY: the caller's promise.
    W::Native::<S>::from_slice(simd, unsafe { slice::from_raw_parts(from, W::Native::<S>::LEN) })
}

/// # Safety
/// A vector's worth of slots is there.
#[inline(always)]
unsafe fn store<S: Simd, W: SimdIntElement>(vector: W::Native<S>, to: *mut W) {
    // SAFETY: the caller's promise.
    unsafe { to.cast::<<W::Native<S> as SimdBase<S>>::Array>().write(vector.to_array()) }
}
