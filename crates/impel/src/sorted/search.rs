//! Bounds and membership, for one needle or many.

use std::marker::PhantomData;
use std::ops::Range;

use super::{EqualRange, LowerBound, Membership, Order, Question, Sorted, UpperBound};
use crate::iter::{self, Collection, Data, Destination, Mode, Repeat, Sink, gpu_of};
use crate::plan::{Part, Plan};
use crate::{Chain, DeviceVec, Element, IndexedChain, IntoChain, Result, cpu, gpu};

#[impel_macros::profiled]
impl<M: Mode, C: IndexedChain<M> + Clone, O: Order<C::Item, M>> Sorted<C, O, M> {
    /// The first position whose item is not less than `needle`, or the length if there is none.
    ///
    /// Like the other searches for one needle, it waits for the device. To search inside an operator, capture the
    /// vector and use its `partition_point`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[1, 3, 3, 5])?.iter().assume_sorted().lower_bound(3)?, 1);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    pub fn lower_bound(self, needle: O::Key) -> Result<usize> {
        self.ask_once::<LowerBound, _>(needle)
    }

    /// The first position whose item is greater than `needle`, or the length if there is none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 3, 3, 5].par().assume_sorted().upper_bound(3)?, 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    pub fn upper_bound(self, needle: O::Key) -> Result<usize> {
        self.ask_once::<UpperBound, _>(needle)
    }

    /// The positions of the items that are equal to `needle`. If there are none, it is empty and where they would be.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 3, 3, 5].par().assume_sorted().equal_range(3)?, 1..3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    pub fn equal_range(self, needle: O::Key) -> Result<Range<usize>> {
        self.ask_once::<EqualRange, _>(needle).map(|(start, end)| start..end)
    }

    /// Whether an item is equal to `needle`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(![1, 3, 3, 5].par().assume_sorted().contains(4)?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "binary_search")]
    #[inline]
    pub fn contains(self, needle: O::Key) -> Result<bool> {
        self.ask_once::<Membership, _>(needle)
    }

    /// The [`lower_bound`](Self::lower_bound) of each needle, as any integer type. The needles may be in any order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (edges, samples) = (dev.upload(&[0.0, 0.5, 2.0])?, dev.upload(&[9.0, 0.5, 0.1])?);
    /// assert_eq!(edges.iter().assume_sorted().lower_bounds(&samples).collect::<u8>()?.to_vec()?, [3, 1, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "searchsorted")]
    pub fn lower_bounds<Via, N>(self, needles: N) -> Answers<Self, N::Chain, LowerBound>
    where
        N: IntoChain<M, Via, Chain: IndexedChain<M, Item = O::Key>>,
    {
        self.ask(needles.into_chain())
    }

    /// The [`upper_bound`](Self::upper_bound) of each needle, as any integer type.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (cells, mut ends) = (dev.upload(&[0, 0, 2, 2, 2])?, dev.upload(&[0u32; 3])?);
    /// cells.iter().assume_sorted().upper_bounds(dev.range(0..3)).write_to(&mut ends)?;
    /// assert_eq!(ends.to_vec()?, [2, 2, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn upper_bounds<Via, N>(self, needles: N) -> Answers<Self, N::Chain, UpperBound>
    where
        N: IntoChain<M, Via, Chain: IndexedChain<M, Item = O::Key>>,
    {
        self.ask(needles.into_chain())
    }

    /// The [`equal_range`](Self::equal_range) of each needle, as a pair of any integer type.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let ranges = [1, 3, 3].par().assume_sorted().equal_ranges([3, 2].par());
    /// assert_eq!(ranges.collect::<(u32, u32)>()?, [(1, 3), (1, 1)]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn equal_ranges<Via, N>(self, needles: N) -> Answers<Self, N::Chain, EqualRange>
    where
        N: IntoChain<M, Via, Chain: IndexedChain<M, Item = O::Key>>,
    {
        self.ask(needles.into_chain())
    }

    /// Whether it [`contains`](Self::contains) each needle.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 3, 3].par().assume_sorted().contains_each([3, 2].par()).collect()?, [true, false]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("binary_search", "isin"))]
    pub fn contains_each<Via, N>(self, needles: N) -> Answers<Self, N::Chain, Membership>
    where
        N: IntoChain<M, Via, Chain: IndexedChain<M, Item = O::Key>>,
    {
        self.ask(needles.into_chain())
    }

    fn ask<N, Q>(self, needles: N) -> Answers<Self, N, Q> {
        Answers { table: self, needles, question: PhantomData }
    }

    #[inline]
    fn ask_once<Q: Question<R>, R: Element>(self, needle: O::Key) -> Result<R> {
        if gpu_of::<M>(self.items.runner()).is_some() {
            let needles = Repeat::<_, M>::new(self.items.runner(), needle, 1);
            let search = self.ask::<_, Q>(needles);
            let mut answer = DeviceVec::new(search.needles.runner());
            return search.fill(&mut answer).and_then(|()| answer.read(0));
        }
        let Sorted { items, order, .. } = &self;
        if M::IS_HOST && items.as_host_slice().is_some() {
            // SAFETY: an ordinary slice has nothing to check.
            return unsafe { cpu::search_once::<M, _, _, Q, R>((items, order), needle) };
        }
        let plan = &mut Plan::default();
        iter::describe_in(items, plan)?;
        order.describe(plan)?;
        plan.check_device::<M>(items.runner())?;
        // SAFETY: the table is described, and is `Clone`.
        iter::on_host::<M, _>(items.runner(), plan, None, |_| unsafe {
            cpu::search_once::<M, _, _, Q, R>((items, order), needle)
        })
    }
}

/// A search for many needles, which runs when its answers are stored. They are in the order of the needles.
///
/// That fails if the type of the positions cannot hold the table's length. It does not wait for the device. Needles
/// from a chain with effects are evaluated exactly once.
///
/// On a GPU, millions of scattered needles are first grouped by where they fall in a large table. That takes scratch
/// of 6 to 30 bytes a needle, by the sizes of keys and answers: 7 at most for bounds of 32-bit keys.
#[must_use = "a search does nothing until its answers are stored"]
pub struct Answers<S, N, Q> {
    table: S,
    needles: N,
    question: PhantomData<Q>,
}

#[impel_macros::profiled]
impl<M: Mode, C, O, N, Q> Answers<Sorted<C, O, M>, N, Q>
where
    C: IndexedChain<M> + Clone,
    O: Order<C::Item, M>,
    N: IndexedChain<M, Item = O::Key>,
{
    /// Stores the answers in a new vector.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([2, 4].par().assume_sorted().lower_bounds([5, 3].par()).collect::<u32>()?, [2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect<R>(self) -> Result<M::Vec<R>>
    where
        Q: Question<R>,
        M::Vec<R>: Collection<R, M>,
    {
        let mut vec = Collection::empty(self.table.items.runner());
        self.fill(&mut vec).map(|()| vec)
    }

    /// Replaces the contents of `vec` with the answers, reusing its memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut positions = vec![7u32; 5];
    /// [2, 4].par().assume_sorted().lower_bounds([5, 3].par()).collect_into_vec(&mut positions)?;
    /// assert_eq!(positions, [2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn collect_into_vec<R>(self, vec: &mut M::Vec<R>) -> Result<()>
    where
        Q: Question<R>,
        M::Vec<R>: Collection<R, M>,
    {
        vec.check_device(self.table.items.runner())?;
        self.fill(vec)
    }

    /// Stores the answers in a vector or slice that is as long as the needles, or ranges in a pair of those.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (mut starts, mut ends) = (vec![0u32; 2], vec![0u32; 2]);
    /// [2, 2].par().assume_sorted().equal_ranges([2, 3].par()).write_to((&mut starts, &mut ends))?;
    /// assert_eq!((starts, ends), (vec![0, 2], vec![2, 2]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn write_to<R>(self, mut destination: impl Destination<R, M>) -> Result<()>
    where
        Q: Question<R>,
    {
        let (sink, plan) = (destination.sink(), &mut Plan::default());
        self.run(self.describe(plan)?, plan, sink)
    }

    fn fill<R, K>(&self, vec: &mut impl Collection<R, K>) -> Result<()>
    where
        Q: Question<R>,
    {
        let mut plan = Plan::default();
        self.run(self.describe(&mut plan)?, &mut plan, vec.slots(self.needles.len())?)?;
        drop(plan);
        // SAFETY: the search has written that many, or poisoned them all.
        unsafe { vec.assume_filled(self.needles.len()) };
        Ok(())
    }

    #[inline(always)]
    fn describe<'a, R>(&'a self, plan: &mut Plan<'a>) -> Result<gpu::Search>
    where
        Q: Question<R>,
    {
        let Sorted { items, order, .. } = &self.table;
        Q::check(items.len())?;
        let inputs = super::describe_both(items, &self.needles, order, plan)?;
        plan.len = self.needles.len();
        Ok(gpu::Search { inputs, key: <O::Key as Data<M>>::TYPE, wanted: Q::WANTED, index: Q::INDEX })
    }

    #[inline(always)]
    fn run<'a, R>(
        &self,
        search: gpu::Search,
        plan: &mut Plan<'a>,
        sink: impl Sink<Item = R> + 'a,
    ) -> Result<()>
    where
        Q: Question<R>,
    {
        let Sorted { items, order, .. } = &self.table;
        sink.describe(plan.len, Part::default(), plan)?;
        if let Some(gpu) = gpu_of::<M>(items.runner()) {
            return gpu::search(gpu, plan, search);
        }
        iter::on_host::<M, _>(items.runner(), plan, None, |chunks| {
            // SAFETY: both chains are described, the table is `Clone`, and the sink is as long as the needles.
            unsafe { cpu::search::<M, _, _, Q, R>(chunks, (items, order), &self.needles, sink) }
        })
    }
}
