//! Partitions words in place, a vector at a time.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

use super::Word;
use crate::cpu::lanes::parted;

/// Vectors that a partition reads from one end before it chooses an end again.
const STRIDE: usize = 8;

type Array<S, W> = <<W as SimdIntElement>::Native<S> as SimdBase<S>>::Array;
type Mask<S, W> = <<W as SimdIntElement>::Native<S> as SimdBase<S>>::Mask;

/// Moves the low words to the front, and counts them. They are those that are at most `pivot`, or else all but it.
///
/// A stride is lifted from each end, which leaves two strides of room. Reading from the end that has less room then
/// leaves at least a stride at both.
#[inline(always)]
pub(super) fn partition<S: Simd, W: Word, const ALL_BUT: bool>(simd: S, words: &mut [W], pivot: W) -> usize {
    let lanes = W::Native::<S>::LEN;
    let (stride, len, base) = (STRIDE * lanes, words.len(), words.as_mut_ptr());
    assert!(len >= 2 * stride);
    let mut ends =
        Ends::<S, W, ALL_BUT> { base, low: 0, high: len, pivot: W::Native::<S>::splat(simd, pivot) };
    let (mut next, mut end) = (stride, len - stride);
    // SAFETY: all that is read is within the words, and there is room for each `put`, as explained above. The odd
    // words at the start are less than a stride, so they cannot use up the room at the high end.
    unsafe {
        let lifted = [ends.load_stride(0), ends.load_stride(end)];
        let odd = len % lanes;
        let vector = ends.load(next);
        // The lanes beyond the odd words go with the low ones, where they are written over.
        let beyond = Mask::<S, W>::from_bitmask(simd, u64::MAX << odd);
        if odd > 0 {
            ends.put_by(vector, ends.are_low(vector) | beyond, lanes - odd);
            next += odd;
        }
        while !(end - next).is_multiple_of(stride) {
            ends.put(ends.load(next));
            next += lanes;
        }
        while next < end {
            let is_low = next - ends.low <= stride;
            let from = if is_low { next } else { end - stride };
            (next, end) = if is_low { (next + stride, end) } else { (next, from) };
            for vector in ends.load_stride(from) {
                ends.put(vector);
            }
        }
        for &vector in lifted.as_flattened() {
            ends.put(vector);
        }
    }
    ends.low
}

/// The words before `low` and from `high` on have been partitioned.
struct Ends<S: Simd, W: Word, const ALL_BUT: bool> {
    base: *mut W,
    low: usize,
    high: usize,
    pivot: W::Native<S>,
}

impl<S: Simd, W: Word, const ALL_BUT: bool> Ends<S, W, ALL_BUT> {
    const LANES: usize = W::Native::<S>::LEN;

    #[inline(always)]
    fn are_low(&self, vector: W::Native<S>) -> Mask<S, W> {
        if ALL_BUT { !vector.simd_eq(self.pivot) } else { vector.simd_le(self.pivot) }
    }

    /// # Safety
    /// A whole vector lies there.
    #[inline(always)]
    unsafe fn load(&self, at: usize) -> W::Native<S> {
        // SAFETY: the caller's promise.
        W::Native::<S>::load_array(self.pivot.token(), unsafe {
            self.base.add(at).cast::<Array<S, W>>().read()
        })
    }

    /// # Safety
    /// A whole stride lies there.
    #[inline(always)]
    unsafe fn load_stride(&self, at: usize) -> [W::Native<S>; STRIDE] {
        let mut vectors = [self.pivot; STRIDE];
        for (number, vector) in vectors.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *vector = unsafe { self.load(at + number * Self::LANES) };
        }
        vectors
    }

    /// # Safety
    /// There is room for a vector at each end. The two rooms are the same, or do not overlap.
    #[inline(always)]
    unsafe fn put(&mut self, vector: W::Native<S>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.put_by(vector, self.are_low(vector), 0) }
    }

    /// As [`put`](Self::put), but the last `ignored` lanes that are low do not count.
    #[inline(always)]
    unsafe fn put_by(&mut self, vector: W::Native<S>, is_low: Mask<S, W>, ignored: usize) {
        let (parted, lows) = (parted(vector, is_low).to_array(), is_low.to_bitmask().count_ones() as usize);
        // SAFETY: the caller's promise.
        unsafe {
            self.base.add(self.low).cast::<Array<S, W>>().write(parted);
            self.base.add(self.high - Self::LANES).cast::<Array<S, W>>().write(parted);
        }
        (self.low, self.high) = (self.low + lows - ignored, self.high + lows - Self::LANES);
    }
}
