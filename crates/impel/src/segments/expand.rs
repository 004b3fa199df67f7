//! Turns each item into as many as it asks for.

use super::expanded::Expanded;
use super::layout::{NOT_A_POSITION, position_of};
use crate::cpu::Chunk;
use crate::iter::{Collection, Cursor, Data, Deferred, Labelled, Mode, Take, Vector};
use crate::plan::{Plan, Window};
use crate::prelude::*;
use crate::{Error, Integer, OnDevice, Result};

/// Turns each item of a chain into any number of items.
pub trait Expand<M: Mode = OnDevice>: Chain<M, Item: Data<M>> {
    /// Yields `(item, rank)` for each rank below `count(item)`, in order. The work on them is shared out evenly,
    /// whatever the counts.
    ///
    /// The chain so far runs once, in a pass of its own, when the result is first run or asked its length. That waits
    /// once. If it fails, as it does for a negative count, the length is 0 and running the result gives the error.
    /// [`expand_deferred`](crate::Defer::expand_deferred) does not wait.
    ///
    /// It takes memory for an item and a word at each of the source's positions, and on a GPU three bits for each pair.
    /// On the CPU, a view of the result, such as `step_by`, makes a binary search for each pair.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let runs = Device::best()?.upload(&[(b'a', 2), (b'b', 0), (b'x', 3)])?;
    /// let text = runs.iter().expand(op!(|(_, count)| count)).map(op!(|((first, _), rank)| first + rank as u8));
    /// assert_eq!(text.collect()?.to_vec()?, b"abxyz");
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("flat_map", "repeat_interleave", "load_balance_search", "run_length_decode"))]
    fn expand<I: Integer>(
        self,
        count: impl Op<Self::Item, I, M>,
    ) -> impl IndexedChain<M, Item = (Self::Item, usize)>
    where
        (Self::Item, usize): Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M> + Vector<Item = Self::Item>,
    {
        Expansion(Deferred::new(counted(self, count), |counted| Expanded::new(counted, check_total)))
    }
}

impl<M: Mode, C: Chain<M, Item: Data<M>>> Expand<M> for C {}

/// The items whose counts are not 0, with those.
pub(super) fn counted<M: Mode, T: Data<M>, I: Integer>(
    items: impl Chain<M, Item = T>,
    count: impl Op<T, I, M>,
) -> impl Chain<M, Item = (T, usize)> {
    Labelled::new(items, count)
        .map(M::own(op!(|(item, count): (T, I)| (item, position_of(count)))))
        .filter(M::own(op!(|(_, count): (T, usize)| count > 0)))
}

fn check_total(total: usize) -> Result<usize> {
    match total {
        NOT_A_POSITION => {
            Err(Error::Unsupported("an expansion by a negative count, or to 2^64 items".into()))
        }
        total => Ok(total),
    }
}

struct Expansion<C, D>(Deferred<C, D>);

impl<M: Mode, C: Chain<M>, D: IndexedChain<M> + Send> Chain<M> for Expansion<C, D> {
    type Item = D::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.input.runner()
    }

    fn positions(&self) -> usize {
        self.0.made().map_or(0, D::positions)
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.made()?.describe(window, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<D::Item> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.described().cursor(chunk) }
    }

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<D::Item>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.described().in_stretches(chunk, taker) }
    }
}

impl<M: Mode, C: Chain<M>, D: IndexedChain<M> + Send> ExactChain<M> for Expansion<C, D> {}
impl<M: Mode, C: Chain<M>, D: IndexedChain<M> + Send> IndexedChain<M> for Expansion<C, D> {}
