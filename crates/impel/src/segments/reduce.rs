//! A total for each segment.

use std::marker::PhantomData;

use super::{Cuts, Segmented};
use crate::cpu::{self, Chunk};
use crate::iter::{self, Collection, Cursor, Data, Deferred, Mode, Repeat, Sink, Stored, Vector};
use crate::plan::{Part, Plan, Window};
use crate::{Chain, Device, DeviceVec, ExactChain, IndexedChain, Key, Number, OnDevice, Op2, Result, gpu};

/// Each reduction is a chain with one item for each segment, empty ones too, and none waits. `collect`, `unzip` and
/// `write_to` take the totals straight from the pass. Any other use stores them first.
impl<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>> Segmented<'_, C, M>
where
    M::Vec<T>: Collection<T, M> + Vector<Item = T>,
{
    /// Yields the total under `op` of each segment's items, or `empty` if it has none.
    ///
    /// `op` must be associative. It need not commute, and is never given `empty`. Floats give the same bits on each
    /// run on one kind of device.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, groups) = (dev.upload(&[1.0, 2.0, 6.0])?, Segments::from_lengths(&dev.upload(&[2, 0, 1])?)?);
    /// let counted = v.iter().map(op!(|x| (x, 1u32)));
    /// let totals = counted.segments(&groups).reduce_or((0.0, 1), op!(|a, b| (a.0 + b.0, a.1 + b.1)));
    /// let means = totals.map(op!(|(sum, count)| sum / count as f64));
    /// assert_eq!(means.collect()?.to_vec()?, [1.5, 0.0, 6.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceSegmentedReduce", "segmented_reduce"))]
    pub fn reduce_or(self, empty: T, op: impl Op2<T, T, T, M>) -> impl IndexedChain<M, Item = T> {
        let reduction =
            Reduction { chain: self.chain, cuts: self.cuts, empty: Some(empty), op, mode: PhantomData };
        Totals(Deferred::new(reduction, |reduction| reduction.collect().map(Stored::new)))
    }

    /// Yields each segment's sum. Integers wrap.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (matrix, mut sums) = (dev.upload(&[1, 2, 3, 4, 5, 6])?, dev.upload(&[0; 2])?);
    /// matrix.iter().chunks(3).sum().write_to(&mut sums)?;
    /// assert_eq!(sums.to_vec()?, [6, 15]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "segment_sum")]
    pub fn sum(self) -> impl IndexedChain<M, Item = T>
    where
        T: Number,
    {
        self.reduce_or(T::ZERO, M::own2(iter::adding()))
    }

    /// Yields the first of each segment's least items in the [default order](Key), or `empty` if it has none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let distances = Device::best()?.upload(&[0.5, 0.2, 0.1, 0.7])?;
    /// let numbered = distances.iter().enumerate().map(op!(|(i, distance)| (distance, i % 2)));
    /// let nearest = numbered.chunks(2).min_or((0.0, 0)).map(op!(|(_, column)| column));
    /// assert_eq!(nearest.collect()?.to_vec()?, [1, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "ArgMin")]
    pub fn min_or(self, empty: T) -> impl IndexedChain<M, Item = T>
    where
        T: Key,
    {
        self.reduce_or(empty, M::own2(iter::choosing::<false, T>()))
    }

    /// As [`min_or`](Self::min_or), for the greatest. NaN is greater than any number.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[0, 2])?)?;
    /// assert_eq!([3, 4].par().segments(&segments).max_or(-1).collect()?, [-1, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "ArgMax")]
    pub fn max_or(self, empty: T) -> impl IndexedChain<M, Item = T>
    where
        T: Key,
    {
        self.reduce_or(empty, M::own2(iter::choosing::<true, T>()))
    }

    /// As [`min_or`](Self::min_or), with [`Number::MAX`] for an empty segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([3, 1, 4, 5].par().chunks(2).min().collect()?, [1, 4]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn min(self) -> impl IndexedChain<M, Item = T>
    where
        T: Number,
    {
        self.min_or(T::MAX)
    }

    /// As [`max_or`](Self::max_or), with [`Number::MIN`] for an empty segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([3, 1, 4, 5].par().chunks(2).max().collect()?, [3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn max(self) -> impl IndexedChain<M, Item = T>
    where
        T: Number,
    {
        self.max_or(T::MIN)
    }
}

/// The first of the least keys in every `each`.
pub(crate) fn least_of_chunks<K: Key>(keys: impl ExactChain<Item = K>, each: usize) -> Result<DeviceVec<K>> {
    let op = iter::choosing::<false, K>();
    Reduction { chain: keys, cuts: Cuts::Every(each), empty: None, op, mode: PhantomData::<fn() -> OnDevice> }
        .collect()
}

struct Reduction<'s, C, F, T, M> {
    chain: C,
    cuts: Cuts<'s>,
    /// The total of a segment that has no items, if there may be one.
    empty: Option<T>,
    op: F,
    mode: PhantomData<fn() -> M>,
}

impl<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>> Reduction<'_, C, F, T, M> {
    fn len(&self) -> usize {
        self.cuts.count(self.chain.len())
    }

    fn collect<V: Collection<T, M>>(&self) -> Result<V> {
        let mut totals = V::empty(self.chain.runner());
        let vector = &mut totals;
        self.write(move |len| vector.slots(len))?;
        // SAFETY: the pass has written that many.
        unsafe { totals.assume_filled(self.len()) };
        Ok(totals)
    }

    /// Writes the totals to the sink that `open` gives for their number, once the input has been checked.
    #[inline(always)]
    fn write<S: Sink<Item = T>>(&self, open: impl FnOnce(usize) -> Result<S>) -> Result<()> {
        let Self { ref chain, cuts, empty, ref op, .. } = *self;
        let (dev, items) = (chain.runner(), chain.len());
        let plan = &mut Plan::default();
        iter::describe_in(chain, plan)?;
        cuts.check(dev, items)?;
        let operator = plan.operator_of::<M>(op, || M::describe::<T, T, T>(op))?;
        let sink = open(self.len())?;
        sink.describe(self.len(), Part::default(), plan)?;
        if let Some(empty) = empty.filter(|_| cuts.has_empty_segments()) {
            iter::write(&Repeat::<T, M>::new(dev, empty, self.len()), sink, None)?;
            plan.write_in_part();
        }
        match iter::gpu_of::<M>(dev) {
            Some(gpu) => gpu::total_segments(gpu, plan, gpu::BySegment { ty: T::TYPE, operator, cuts }),
            None => iter::on_host::<M, _>(
                dev,
                plan,
                None,
                #[inline(always)]
                |chunks| {
                    let combine = |a, b| M::value::<T>(op(M::argument::<T>(a), M::argument::<T>(b)));
                    cpu::total_segments(chunks, chain, cuts, &combine, sink)
                },
            ),
        }
    }
}

type StoredTotals<T, M> = Stored<<M as Mode>::Vec<T>, M>;

struct Totals<'s, C, F, T, M: Mode>(Deferred<Reduction<'s, C, F, T, M>, StoredTotals<T, M>>);

impl<M: Mode, T: Data<M>, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>> Chain<M> for Totals<'_, C, F, T, M>
where
    M::Vec<T>: Vector<Item = T>,
{
    type Item = T;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.input.chain.runner()
    }

    fn positions(&self) -> usize {
        self.0.input.len()
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.made()?.describe(window, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<T> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.described().cursor(chunk) }
    }

    #[inline(always)]
    fn write_itself<S: Sink<Item = T>>(&self, open: impl FnOnce(usize) -> Result<S>) -> Option<Result<()>> {
        Some(self.0.input.write(open))
    }
}

impl<M: Mode, C, F, T> ExactChain<M> for Totals<'_, C, F, T, M> where Self: Chain<M> {}
impl<M: Mode, C, F, T> IndexedChain<M> for Totals<'_, C, F, T, M> where Self: Chain<M> {}
