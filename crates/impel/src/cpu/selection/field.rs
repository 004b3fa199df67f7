//! Ranks a few numbers by vector, with no branch that depends on them.
//!
//! A number's rank is the count of those that are less. That takes a comparison for each pair, so a longer field is first
//! narrowed down.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use crate::cpu::lanes::packed;
use crate::cpu::sort::Word;
use crate::cpu::wide::not_in_vectors;

/// The most lanes that a vector has.
pub(super) const MAX_LANES: usize = 16;
/// The comparisons that a core works on side by side.
const UNROLLED: usize = 4;

type Vector<S, W> = <W as fearless_simd::SimdIntElement>::Native<S>;

/// Numbers that compete.
#[derive(Clone, Copy)]
pub(super) struct Field<S, W> {
    simd: S,
    numbers: *const W,
    len: usize,
}

impl<S: Simd, W: Word> Field<S, W> {
    pub(super) const LANES: usize = Vector::<S, W>::LEN;

    /// # Safety
    /// While it is in use, the numbers can be read to the end of their last vector, and stay as they are.
    #[inline(always)]
    pub(super) unsafe fn new(simd: S, numbers: *const W, len: usize) -> Self {
        Self { simd, numbers, len }
    }

    /// The index of the first of the least numbers, or 0 if there are none.
    #[inline(always)]
    pub(super) fn first_least(self) -> usize {
        let (mut least, mut best) = (W::MAX, 0);
        for (index, &number) in self.as_slice().iter().enumerate() {
            (least, best) = (least.min(number), select_unpredictable(number < least, index, best));
        }
        best
    }

    /// Gives `put` each index with its place in a stable sort.
    ///
    /// # Safety
    /// `ties` has a slot for each number, and [`MAX_LANES`] more.
    #[inline(always)]
    pub(super) unsafe fn place(self, ties: *mut u16, mut put: impl FnMut(usize, usize)) {
        for first in (0..self.len).step_by(MAX_LANES) {
            // A call to clear them would take longer than most fields do.
            not_in_vectors();
            // SAFETY: the caller's promise is passed on.
            unsafe { ties.add(first).cast::<[u16; MAX_LANES]>().write([0; MAX_LANES]) };
        }
        for first in (0..self.len).step_by(Self::LANES) {
            let ranks = self.count_below(self.load(first)).to_array();
            for index in first..self.len.min(first + Self::LANES) {
                let rank = ranks.as_ref()[index - first].into() as usize;
                // SAFETY: a rank is below the length.
                let earlier = unsafe { &mut *ties.add(rank) };
                put(index, rank + usize::from(*earlier));
                *earlier += 1;
            }
        }
    }

    /// A number that `k` or more do not exceed. The numbers are laid out in columns, and it is among the least of each.
    ///
    /// # Safety
    /// The columns are whole vectors, from `k` to the length, and `leaders` has a slot for each.
    #[inline(always)]
    pub(super) unsafe fn bound(self, k: usize, columns: usize, leaders: *mut W) -> W {
        for column in (0..columns).step_by(Self::LANES) {
            let (mut least, mut first) = (self.load(column), column + columns);
            while first + Self::LANES <= self.len {
                (least, first) = (least.min(self.load(first)), first + columns);
            }
            if first < self.len {
                least = self
                    .indices(first)
                    .simd_lt(self.splat(self.len as u64))
                    .select(least.min(self.load(first)), least);
            }
            // SAFETY: the caller's promise is passed on.
            unsafe { Self::store(least, leaders.add(column)) };
        }
        let (leaders, mut bounds) = (Self { numbers: leaders, len: columns, ..self }, self.splat(0));
        for own in (0..columns).step_by(Self::LANES).map(|column| leaders.load(column)) {
            bounds = leaders.count_below(own).simd_lt(self.splat(k as u64)).select(bounds.max(own), bounds);
        }
        bounds.reduce_max()
    }

    /// Writes the numbers that could be among the first `k`, with their indices. Ties stay in order.
    ///
    /// Copies of the greatest number make them up to a round count, so that the loops over them are mostly of one length.
    ///
    /// # Safety
    /// The bound is one for `k`. Both arrays have a slot for each number, and `k + 2 * MAX_LANES` more.
    #[inline(always)]
    pub(super) unsafe fn narrow(self, k: usize, bound: W, finalists: (*mut W, *mut W)) -> Self {
        // SAFETY: no number is appended twice. As `k` or more are, the copies reach the end of the last vector.
        unsafe {
            let mut count = self.append(finalists, 0..usize::MAX, |own| own.simd_le(bound).to_bitmask());
            // Many may equal the bound, and only the first of those can win.
            if count > 2 * (k + MAX_LANES) {
                count = self.append(finalists, 0..usize::MAX, |own| own.simd_lt(bound).to_bitmask());
                count = self.append(finalists, count..k, |own| own.simd_eq(bound).to_bitmask());
            }
            for first in (0..k + Self::LANES.max(UNROLLED)).step_by(Self::LANES) {
                not_in_vectors();
                Self::store(self.splat(u64::MAX), finalists.0.add(count + first));
                Self::store(self.splat(0), finalists.1.add(count + first));
            }
            Self { numbers: finalists.0, len: count.max(2 * k).next_multiple_of(UNROLLED), ..self }
        }
    }

    /// Fills slots with the numbers that are `chosen` and their indices, and says how far it got. It may go a vector beyond.
    ///
    /// # Safety
    /// The arrays have room for all that are chosen, and a vector more.
    #[inline(always)]
    unsafe fn append(
        self,
        (numbers, indices): (*mut W, *mut W),
        mut slots: Range<usize>,
        chosen: impl Fn(Vector<S, W>) -> u64,
    ) -> usize {
        let mut first = 0;
        while first < self.len && !slots.is_empty() {
            let own = self.load(first);
            let bits = chosen(own) & !(u64::MAX << Self::LANES.min(self.len - first));
            // SAFETY: the caller's promise is passed on.
            unsafe {
                Self::store(packed(own, bits), numbers.add(slots.start));
                Self::store(packed(self.indices(first), bits), indices.add(slots.start));
            }
            (slots.start, first) = (slots.start + bits.count_ones() as usize, first + Self::LANES);
        }
        slots.start
    }

    /// For each lane, how many of the numbers are less.
    #[inline(always)]
    fn count_below(self, own: Vector<S, W>) -> Vector<S, W> {
        let mut counts = [self.splat(0); UNROLLED];
        let (groups, rest) = self.as_slice().as_chunks::<UNROLLED>();
        for group in groups {
            for (count, &number) in counts.iter_mut().zip(group) {
                *count = own.simd_gt(number).select(*count + self.splat(1), *count);
            }
        }
        for &number in rest {
            counts[0] = own.simd_gt(number).select(counts[0] + self.splat(1), counts[0]);
        }
        counts[1..].iter().fold(counts[0], |sum, &count| sum + count)
    }

    #[inline(always)]
    fn as_slice(&self) -> &[W] {
        // SAFETY: the numbers can be read.
        unsafe { slice::from_raw_parts(self.numbers, self.len) }
    }

    #[inline(always)]
    fn splat(self, bits: u64) -> Vector<S, W> {
        Vector::<S, W>::splat(self.simd, W::truncated(bits))
    }

    #[inline(always)]
    fn indices(self, first: usize) -> Vector<S, W> {
        Vector::<S, W>::from_fn(self.simd, |lane| W::truncated(lane as u64)) + self.splat(first as u64)
    }

    #[inline(always)]
    fn load(self, first: usize) -> Vector<S, W> {
        assert!(first < self.len);
        // SAFETY: each caller starts a whole number of vectors in, and those can be read.
        Vector::<S, W>::from_slice(self.simd, unsafe {
            slice::from_raw_parts(self.numbers.add(first), Self::LANES)
        })
    }

    /// # Safety
    /// There is a slot for each lane.
    #[inline(always)]
    unsafe fn store(vector: Vector<S, W>, slots: *mut W) {
        // SAFETY: the caller's promise is passed on.
        unsafe { slots.cast::<<Vector<S, W> as SimdBase<S>>::Array>().write_unaligned(vector.to_array()) };
    }
}
