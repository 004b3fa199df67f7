//! The ways in which views compute their own indices.

use std::mem::MaybeUninit;

use impel_ir::language::{Method, name};
use impel_ir::trace::Value;

use super::pieces::copy;
use crate::cpu::{self, Chunk};
use crate::iter::{IndexedChain, Mode, Sink};
use crate::operator::Description;
use crate::random::Permutation;

/// Up to so many copies of a small item are written in one step.
const SPLAT: usize = 8;

/// Leads from each position of a view to one of its base.
pub trait Route: Copy + Sync {
    const IS_SCATTERED: bool = false;

    fn index(self, position: usize) -> usize;

    /// The twin of `index`.
    fn describe(self) -> Description;

    /// Writes a chunk of the view.
    ///
    /// # Safety
    /// The chunk is one of a pass on the CPU, whose sink this is, and the route is the view's of this base.
    #[inline(always)]
    unsafe fn write<M: Mode, C: IndexedChain<M>>(
        self,
        base: &C,
        chunk: Chunk<'_>,
        sink: impl Sink<Item = C::Item>,
    ) {
        for place in chunk.start..chunk.start + chunk.len {
            // SAFETY: the caller's promise is passed on.
            unsafe { sink.write(place, cpu::item_at(base, chunk, self.index(place))) };
        }
    }
}

#[derive(Clone, Copy)]
pub struct Stride(pub(super) usize);

impl Route for Stride {
    #[inline(always)]
    fn index(self, position: usize) -> usize {
        position * self.0
    }

    fn describe(self) -> Description {
        Description::capturing(&self.0, |_, arguments| Some(arguments[1].field(0) * arguments[0]))
    }
}

#[derive(Clone, Copy)]
pub struct Stretch(pub(super) Divisor);

impl Route for Stretch {
    #[inline(always)]
    fn index(self, position: usize) -> usize {
        self.0.divide(position).0
    }

    fn describe(self) -> Description {
        Description::capturing(&self.0.number, |_, arguments| Some(arguments[1].field(0) / arguments[0]))
    }

    #[inline(always)]
    unsafe fn write<M: Mode, C: IndexedChain<M>>(
        self,
        base: &C,
        chunk: Chunk<'_>,
        sink: impl Sink<Item = C::Item>,
    ) {
        let mut rest = chunk;
        if const { size_of::<C::Item>() <= size_of::<u64>() }
            && let (Some(from), Some(to), times @ ..=SPLAT) =
                (base.as_host_slice(), sink.as_host_slice(), self.0.number)
        {
            // Each item is written a fixed number of times, and the next writes over the copies that are too many.
            let ((mut index, remainder), end) = (self.0.divide(chunk.start), chunk.start + chunk.len);
            let mut step = times - remainder;
            while end - rest.start >= SPLAT {
                // SAFETY: those places are the chunk's. A chain that is just a slice has `Copy` items.
                unsafe {
                    let item = from.add(index).cast::<MaybeUninit<C::Item>>().read();
                    (0..SPLAT).for_each(|copy| to.add(rest.start + copy).write(item.assume_init_read()));
                }
                (index, rest.start, step) = (index + 1, rest.start + step, times);
            }
            rest.len = end - rest.start;
        }
        for (index, _, places) in self.0.periods(rest) {
            // SAFETY: the caller's promise is passed on.
            places.for_each(|place| unsafe { sink.write(place, cpu::item_at(base, chunk, index)) });
        }
    }
}

#[derive(Clone, Copy)]
pub struct Wrap(pub(super) Divisor);

impl Route for Wrap {
    #[inline(always)]
    fn index(self, position: usize) -> usize {
        self.0.divide(position).1
    }

    fn describe(self) -> Description {
        Description::capturing(&self.0.number, |_, arguments| Some(arguments[1].field(0) % arguments[0]))
    }

    #[inline(always)]
    unsafe fn write<M: Mode, C: IndexedChain<M>>(
        self,
        base: &C,
        chunk: Chunk<'_>,
        sink: impl Sink<Item = C::Item>,
    ) {
        for (_, first, places) in self.0.periods(chunk) {
            // SAFETY: the caller's promise is passed on.
            unsafe { copy(base, chunk, first, sink, places) };
        }
    }
}

impl Route for Permutation {
    const IS_SCATTERED: bool = true;

    #[inline(always)]
    fn index(self, position: usize) -> usize {
        self.get_unchecked(position)
    }

    fn describe(self) -> Description {
        Description::capturing(&self, |_, arguments: &[Value]| {
            <Self as Method<{ name("get_unchecked") }>>::trace(&[arguments[0], arguments[1].field(0)])
        })
    }

    #[inline(always)]
    unsafe fn write<M: Mode, C: IndexedChain<M>>(
        self,
        base: &C,
        chunk: Chunk<'_>,
        sink: impl Sink<Item = C::Item>,
    ) {
        let slice = base.as_host_slice();
        // SAFETY: the caller's promise is passed on.
        self.for_each(chunk.start..chunk.start + chunk.len, move |place, index| unsafe {
            sink.write(
                place,
                slice.map_or_else(|| cpu::item_at(base, chunk, index), |slice| slice.add(index).read()),
            );
        });
    }
}

/// A number that the CPU divides by with a multiplication.
#[derive(Clone, Copy)]
pub(super) struct Divisor {
    number: usize,
    reciprocal: usize,
}

impl Divisor {
    /// A view for which the number is 0 has no positions to divide.
    #[inline]
    pub(super) fn new(number: usize) -> Self {
        Self { number: number.max(1), reciprocal: usize::MAX / number.max(1) }
    }

    /// The quotient and the remainder.
    #[inline(always)]
    fn divide(self, dividend: usize) -> (usize, usize) {
        // This is the quotient, or one less.
        let guess = ((dividend as u128 * self.reciprocal as u128) >> usize::BITS) as usize;
        let left = dividend - guess * self.number;
        (guess + usize::from(left >= self.number), left.min(left.wrapping_sub(self.number)))
    }

    /// Cuts the chunk's positions at each multiple. Before each part are the quotient and the remainder of its first.
    #[inline(always)]
    fn periods(self, chunk: Chunk<'_>) -> impl Iterator<Item = (usize, usize, std::ops::Range<usize>)> {
        let ((mut quotient, mut remainder), mut rest) =
            (self.divide(chunk.start), chunk.start..chunk.start + chunk.len);
        std::iter::from_fn(move || {
            let len = rest.len().min(self.number - remainder);
            let period = (quotient, remainder, rest.start..rest.start + len);
            (quotient, remainder, rest.start) = (quotient + 1, 0, rest.start + len);
            (len > 0).then_some(period)
        })
    }
}
