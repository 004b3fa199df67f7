//! Chains that yield something for each place in each segment.

use std::borrow::Borrow;

use impel_ir::trace::Value;

use super::Segments;
use super::index::{Index, Numbers};
use crate::cpu::Chunk;
use crate::iter::rule::{Apply, Rule, pair};
use crate::iter::{Enumerate, LookUp, Mode, Promised, Stored, Take, item_at, same_items, same_source};
use crate::operator::Description;
use crate::prelude::*;
use crate::{OnDevice, OnHost};

/// Where segments are shorter than this on average, to look each position up is faster than a loop for each.
const MIN_LOOPED_ITEMS: usize = 6;

impl Segments {
    /// A chain of each item's segment, and its rank within that. It takes no memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2, 0, 1])?)?;
    /// assert_eq!(segments.positions().collect()?.to_vec()?, [(0, 0), (0, 1), (2, 0)]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("segment_ids", "offsets_to_indices"))]
    pub fn positions(&self) -> impl IndexedChain<Item = (usize, usize)> + Clone {
        self.positions_in::<OnDevice>()
    }

    /// The [`positions`](Self::positions) as a chain for ordinary slices. The segments must be on the CPU.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 1])?)?;
    /// let ranks = ["a", "b", "c"].par().zip(segments.par_positions()).map(|(name, (_, rank))| (name, rank));
    /// assert_eq!(ranks.collect()?, [("a", 0), ("b", 1), ("c", 0)]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn par_positions(&self) -> impl IndexedChain<OnHost, Item = (usize, usize)> + Clone {
        self.positions_in::<OnHost>()
    }

    fn positions_in<M: Mode>(&self) -> impl IndexedChain<M, Item = (usize, usize)> + Clone {
        // SAFETY: there is an offset for each segment, and the offsets are only read.
        unsafe { ranked(Stored::<_, M>::new(self.offsets()).enumerate(), self.index()) }
    }
}

/// Given a label and a start for each of the index's segments, yields each position's label and rank.
///
/// # Safety
/// There is an item for each segment, and evaluating one twice does no harm.
pub(super) unsafe fn ranked<
    M: Mode,
    T: Copy,
    C: IndexedChain<M, Item = (T, usize)>,
    I: Borrow<Index> + Sync,
>(
    segments: C,
    index: I,
) -> Ranked<C, I> {
    // SAFETY: the caller's promise is passed on.
    Ranked(Apply(unsafe { LookUp::new(segments, Numbers(index)) }.enumerate(), Rank))
}

#[derive(Clone)]
pub(super) struct Ranked<C, I>(Apply<Enumerate<LookUp<C, Numbers<I>>>, Rank>);

impl<M: Mode, T: Copy, C: IndexedChain<M, Item = (T, usize)>, I: Borrow<Index> + Sync> Chain<M>
    for Ranked<C, I>
{
    type Item = (T, usize);
    const IS_FILTERED: bool = false;

    same_source!(0);
    same_items!(0);

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<(T, usize)>) {
        let LookUp { base: segments, indices: Numbers(index), .. } = &self.0.0.0;
        let (index, end) = (index.borrow().on_host(), chunk.start + chunk.len);
        let ordinals = index.ordinal_at(chunk.start)..index.ordinal_at(end - 1);
        // SAFETY: each ordinal is a segment's, and their stretches of the chunk follow each other.
        unsafe {
            if ordinals.len() * MIN_LOOPED_ITEMS > chunk.len {
                return taker.take(0, chunk.len, self.cursor(chunk));
            }
            let segment =
                |ordinal| item_at(segments, chunk, index.number(ordinal)).expect("the chain has no gaps");
            let (mut next, mut from) = (segment(ordinals.start), chunk.start);
            for ordinal in ordinals.start..ordinals.end + 1 {
                let (label, first_rank) = (next.0, from - next.1);
                next = if ordinal < ordinals.end { segment(ordinal + 1) } else { (label, end) };
                taker.take(
                    from - chunk.start,
                    next.1 - from,
                    Promised(move |place| Some((label, first_rank + place))),
                );
                from = next.1;
            }
        }
    }
}

impl<M: Mode, C, I> ExactChain<M> for Ranked<C, I> where Self: Chain<M> {}
impl<M: Mode, C, I> IndexedChain<M> for Ranked<C, I> where Self: Chain<M> {}

/// Makes a label and a rank of a position, and of its segment's label and start.
#[derive(Clone, Copy)]
struct Rank;

impl<T> Rule<(usize, (T, usize))> for Rank {
    type Output = (T, usize);

    #[inline(always)]
    fn apply(self, (position, (label, start)): (usize, (T, usize))) -> (T, usize) {
        (label, position - start)
    }

    fn describe(self) -> Description {
        Description::built_in(|_, arguments| {
            let (position, segment) = pair(arguments);
            Some(Value::tuple(&[segment.field(0), position - segment.field(1)]))
        })
    }
}
