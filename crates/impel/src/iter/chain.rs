//! What every chain can do.

use super::destination::Discard;
use super::{
    Collection, Cursor, Data, Enumerate, ExactChain, Filter, IndexedChain, IntoChain, Map, Mode, Rev, Scan,
    Section, Sink, Take, Zip, order, pass, reduce,
};
use crate::cpu::{self, Chunk, Chunks};
use crate::plan::{Plan, Window};
use crate::{Device, Key, Number, OnDevice, Op, Op2, Result, SortColumn};

/// A lazy sequence of items, like an [`Iterator`] whose items are all worked on at once.
///
/// Nothing runs until a method that returns a [`Result`] is called. That runs the whole chain as one pass: on a
/// GPU, one kernel. It waits only if it gives the host a value or a length.
///
/// Chains begin at [`DeviceVec::iter`](crate::DeviceVec::iter), [`iter_mut`](crate::DeviceVec::iter_mut),
/// [`Device::range`] and [`Device::repeat`], or for ordinary slices at [`Par`](crate::Par).
///
/// Every GPU can scan and reduce items of up to 4 KiB. Larger ones, or several scans of such items in one chain,
/// may be [`Error::Unsupported`](crate::Error::Unsupported).
///
/// ```
/// use impel::prelude::*;
///
/// fn odd_squares(numbers: impl Chain<Item = u32>) -> impl Chain<Item = u32> {
///     numbers.filter(op!(|n| n % 2 == 1)).map(op!(|n| n * n))
/// }
///
/// assert_eq!(odd_squares(Device::best()?.range(0..6)).sum()?, 1 + 9 + 25);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[impel_macros::profiled]
pub trait Chain<M: Mode = OnDevice>: Sized + Sync {
    /// What the chain yields.
    type Item;

    #[doc(hidden)]
    const IS_FILTERED: bool;

    /// The handle that the chain runs on.
    #[doc(hidden)]
    fn runner(&self) -> &Device;

    /// How many items the source has, before any filter.
    #[doc(hidden)]
    fn positions(&self) -> usize;

    /// Checks the chain, and adds it to `plan`.
    #[doc(hidden)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()>;

    /// # Safety
    /// The chain has been described without error, and its memory is the host's. The chunks of a pass are
    /// disjoint and lie within its positions.
    #[doc(hidden)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item>;

    /// Gives `taker` all that the [`cursor`](Self::cursor) would. A stage that buffers its items can hand them over
    /// as it goes.
    ///
    /// # Safety
    /// The same. The chunk has positions, and the taker is for it.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<Self::Item>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { taker.take(0, chunk.len, self.cursor(chunk)) }
    }

    /// In place of a [`cursor`](Self::cursor), all the items that are not dropped, if the chain has a way of its own to
    /// put them side by side.
    ///
    /// # Safety
    /// The same, and the chunk has positions.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn packed(&self, _chunk: Chunk<'_>) -> Option<impl ExactSizeIterator<Item = Self::Item>> {
        None::<std::iter::Empty<Self::Item>>
    }

    /// Tells the CPU's cache that so many positions will soon be read.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(&self, _first: usize, _count: usize) {}

    /// The size of the widest items that its cursor reads from slices, as far as it knows.
    #[doc(hidden)]
    #[inline(always)]
    fn widest_read(&self) -> usize {
        0
    }

    /// Whether the cursor tests each item for being the first. Such a chain has stages, and so short chunks.
    #[doc(hidden)]
    #[inline(always)]
    fn looks_back(&self) -> bool {
        false
    }

    /// The [`cpu::lead`] of a slice that it changes, at so many positions.
    #[doc(hidden)]
    #[inline(always)]
    fn lead(&self, _first: usize, _count: usize) -> usize {
        0
    }

    /// Where the items lie in the host's memory, if the chain is just a slice.
    #[doc(hidden)]
    #[inline(always)]
    fn as_host_slice(&self) -> Option<*const Self::Item> {
        None
    }

    /// If the chain has a pass of its own that stores its items, runs that. `open` gives a sink for so many.
    #[doc(hidden)]
    fn write_itself<S: Sink<Item = Self::Item>>(
        &self,
        _open: impl FnOnce(usize) -> Result<S>,
    ) -> Option<Result<()>> {
        None
    }

    /// Runs the pass that stores each item at its own position, on the CPU.
    ///
    /// # Safety
    /// `plan` describes the chain and then the sink, and `chunks` are its own.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn write_on_host(
        &self,
        chunks: Chunks,
        sink: impl Sink<Item = Self::Item>,
        plan: &Plan<'_>,
    ) -> Result<()> {
        cpu::write(chunks, self, sink, || plan.writes_over_input())
    }

    /// Applies `op` to each item.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1u8, 200, 100])?;
    /// assert_eq!(v.iter().map(op!(|b| b as u32)).sum()?, 301);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("transform", "transform_n", "transform_iterator", "tabulate"))]
    #[doc(alias("transform_output_iterator", "generate", "generate_n"))]
    fn map<R, F: Op<Self::Item, R, M>>(self, op: F) -> Map<Self, F, R> {
        Map::new(self, op)
    }

    /// Keeps the items for which `op` is true, in their order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[5, -1, 3])?;
    /// assert_eq!(v.iter().filter(op!(|n| n > 0)).collect()?.to_vec()?, [5, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("copy_if", "remove_copy_if"))]
    fn filter<F: Op<Self::Item, bool, M>>(self, op: F) -> Filter<Self, F>
    where
        Self::Item: Copy,
    {
        Filter { base: self, op }
    }

    /// Applies `op` to each item, and keeps what it gives in a `Some`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[5u32, 1, 3])?;
    /// assert_eq!(v.iter().filter_map(op!(|n| n.checked_sub(2))).collect()?.to_vec()?, [3, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn filter_map<R: Copy>(self, op: impl Op<Self::Item, Option<R>, M>) -> impl Chain<M, Item = R> {
        super::filter::somes(self.map(op))
    }

    /// Yields, for each item, the total under `op` of the items up to and including it.
    ///
    /// `op` must be associative. It need not commute, and needs no identity. Totals have the items' type, so
    /// widen narrow ones with [`map`](Self::map) first. Floats give the same bits on each run on one kind of
    /// device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[3, 1, 4, 1])?;
    /// assert_eq!(v.iter().inclusive_scan(op!(|a, b| a.max(b))).collect()?.to_vec()?, [3, 3, 4, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("transform_inclusive_scan", "cumsum", "prefix_sum"))]
    fn inclusive_scan<F: Op2<Self::Item, Self::Item, Self::Item, M>>(self, op: F) -> Scan<Self, F, Self::Item>
    where
        Self::Item: Data<M>,
    {
        Scan::new(self, None, op)
    }

    /// Yields, for each item, the total under `op` of `initial` and the items before it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let lengths = Device::best()?.upload(&[2, 0, 3])?;
    /// assert_eq!(lengths.iter().exclusive_scan(0, op!(|a, b| a + b)).collect()?.to_vec()?, [0, 2, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "transform_exclusive_scan")]
    fn exclusive_scan<F: Op2<Self::Item, Self::Item, Self::Item, M>>(
        self,
        initial: Self::Item,
        op: F,
    ) -> Scan<Self, F, Self::Item>
    where
        Self::Item: Data<M>,
    {
        Scan::new(self, Some(initial), op)
    }

    // On the narrower traits, a misplaced call of the next five would be blamed on `Iterator`.

    /// Pairs the items with those of `other`. Running the result fails unless both have one length and device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (a, b) = (dev.upload(&[1, 2])?, dev.upload(&[10, 20])?);
    /// assert_eq!(a.iter().zip(&b).map(op!(|(a, b)| a * b)).sum()?, 50);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "zip_iterator")]
    fn zip<Via, I: IntoChain<M, Via, Chain: ExactChain<M>>>(self, other: I) -> Zip<Self, I::Chain>
    where
        Self: ExactChain<M>,
    {
        Zip(self, other.into_chain())
    }

    /// Pairs each item with its index.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[4, 9, 2])?;
    /// assert_eq!(v.iter().enumerate().map(op!(|(i, n)| (n, i))).max()?, Some((9, 1)));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn enumerate(self) -> Enumerate<Self>
    where
        Self: ExactChain<M>,
    {
        Enumerate(self)
    }

    /// Keeps at most the first `count` items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..100).take(3).sum()?, 6);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn take(self, count: usize) -> Section<Self>
    where
        Self: ExactChain<M>,
    {
        Section { positions: 0..count.min(self.len()), base: self }
    }

    /// Drops at most the first `count` items, without evaluating them.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 4, 9])?;
    /// let steps = v.iter().skip(1).zip(v.iter().take(2)).map(op!(|(next, n)| next - n));
    /// assert_eq!(steps.collect()?.to_vec()?, [3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "offset_iterator")]
    fn skip(self, count: usize) -> Section<Self>
    where
        Self: IndexedChain<M>,
    {
        Section { positions: count.min(self.len())..self.len(), base: self }
    }

    /// Yields the items from the last to the first.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..4).rev().collect()?.to_vec()?, [3, 2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("reverse_iterator", "reverse_copy"))]
    fn rev(self) -> Rev<Self>
    where
        Self: IndexedChain<M>,
    {
        Rev(self)
    }

    /// Calls `op` once on each item, in no particular order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2])?;
    /// v.iter_mut().for_each(op!(|n| *n *= 10))?;
    /// assert_eq!(v.to_vec()?, [10, 20]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias(
        "for_each_n",
        "transform_if",
        "transform_if_n",
        "tabulate_output_iterator",
        "transform_input_output_iterator"
    ))]
    fn for_each<F: Op<Self::Item, (), M>>(self, op: F) -> Result<()> {
        pass::write(&self.map(op), Discard, None)
    }

    /// Stores the items in a new vector. After a filter, it waits for their number.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..4).collect()?.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn collect(self) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M>,
    {
        pass::collect(&self)
    }

    /// Stores the items in a new vector, in the [default order](Key). Equal items keep their order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[5, -1, 3])?;
    /// assert_eq!(v.iter().filter(op!(|n| n > 0)).sorted()?.to_vec()?, [3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "sort_copy")]
    fn sorted(self) -> Result<M::Vec<Self::Item>>
    where
        Self::Item: Key + Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M> + SortColumn<Self::Item, M>,
    {
        order::sorted(&self, None)
    }

    /// Replaces the contents of `vec` with the items, reusing its memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut evens = DeviceVec::new(&dev);
    /// dev.range(0..5).filter(op!(|n| n % 2 == 0)).collect_into_vec(&mut evens)?;
    /// assert_eq!(evens.to_vec()?, [0, 2, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn collect_into_vec(self, vec: &mut M::Vec<Self::Item>) -> Result<()>
    where
        Self::Item: Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M>,
    {
        pass::collect_into(&self, vec)
    }

    /// Replaces the contents of a pair of vectors with the halves of each item, reusing their memory. Where a half is
    /// itself a pair, it can go to a pair of vectors too.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut columns = (DeviceVec::new(&dev), (DeviceVec::new(&dev), DeviceVec::new(&dev)));
    /// dev.range(1..3).map(op!(|n| (n, (n * n, n > 1)))).unzip_into_vecs(&mut columns)?;
    /// let (_, (squares, are_large)) = columns;
    /// assert_eq!((squares.to_vec()?, are_large.to_vec()?), (vec![1, 4], vec![false, true]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn unzip_into_vecs<A, B>(self, vecs: &mut (A, B)) -> Result<()>
    where
        Self::Item: Data<M>,
        (A, B): Collection<Self::Item, M>,
    {
        pass::collect_into(&self, vecs)
    }

    /// Stores the halves of each pair in two new vectors.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (n, half) = Device::best()?.range(1..3).map(op!(|n| (n, n as f32 / 2.0))).unzip()?;
    /// assert_eq!((n.to_vec()?, half.to_vec()?), (vec![1, 2], vec![0.5, 1.0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn unzip<A, B>(self) -> Result<(M::Vec<A>, M::Vec<B>)>
    where
        Self: Chain<M, Item = (A, B)>,
        (A, B): Data<M>,
        (M::Vec<A>, M::Vec<B>): Collection<(A, B), M>,
    {
        pass::collect(&self)
    }

    /// The total of the items under `op`, or `None` if there are none.
    ///
    /// `op` must be associative. It need not commute, and needs no identity.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..6).reduce(op!(|a, b| a * b))?, Some(120));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "transform_reduce")]
    fn reduce<F: Op2<Self::Item, Self::Item, Self::Item, M>>(self, op: F) -> Result<Option<Self::Item>>
    where
        Self::Item: Data<M>,
    {
        reduce::reduce_with(&self, None, op)
    }

    /// As [`reduce`](Self::reduce), with `initial` before the first item. It is used once, so it need not be an
    /// identity.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.repeat(1, 1000).fold(10, op!(|a, b| a + b))?, 1010);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn fold<F: Op2<Self::Item, Self::Item, Self::Item, M>>(
        self,
        initial: Self::Item,
        op: F,
    ) -> Result<Self::Item>
    where
        Self::Item: Data<M>,
    {
        Ok(reduce::reduce_with(&self, Some(initial), op)?.unwrap_or(initial))
    }

    /// The sum of the items. Integers wrap.
    ///
    /// Floats are added in pairs by their position in the source, then those sums in pairs, and so on. That is
    /// more accurate than adding in a row, and gives the same bits on every device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[0.5, 0.25])?.iter().sum()?, 0.75);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sum(self) -> Result<Self::Item>
    where
        Self::Item: Number,
    {
        reduce::sum(&self)
    }

    /// The number of items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(b"a b c")?.iter().filter(op!(|b| b == b' ')).count()?, 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("count_if", "discard_iterator"))]
    fn count(self) -> Result<usize> {
        reduce::sum(&super::map::Ones(self))
    }

    /// The first of the least items in the [default order](Key), or `None` if there are none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[2.0, f32::NAN, 1.0])?.iter().min()?, Some(1.0));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn min(self) -> Result<Option<Self::Item>>
    where
        Self::Item: Key,
    {
        reduce::extreme::<false, _, _>(&self)
    }

    /// The first of the greatest items in the [default order](Key), in which NaN is greatest, or `None` if there
    /// are none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[2, 7, 1])?.iter().max()?, Some(7));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn max(self) -> Result<Option<Self::Item>>
    where
        Self::Item: Key,
    {
        reduce::extreme::<true, _, _>(&self)
    }
}
