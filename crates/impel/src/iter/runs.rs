//! Reductions and scans within runs of keys.

use std::marker::PhantomData;

use super::adjacent::Heads;
use super::run_scan::RunScan;
use super::run_totals::{Counted, RunTotals};
use super::{Adjacent, Chain, Data, ExactChain, IntoChain, IterMut, Mode, Zip, pass};
use crate::{Integer, OnDevice, Op2, Result};

/// A chain of keys, cut into runs of neighbours. [`runs`](super::Neighbours::runs) and
/// [`runs_by`](super::Neighbours::runs_by) make it.
///
/// Keys of `[1, 1, 2, 1]` are three runs, so sort first to group by key. The values are a chain, a vector or a slice
/// with one item for each key. Operators must be associative, and are never given values of two runs.
///
/// ```
/// use impel::prelude::*;
///
/// let keys = Device::best()?.upload(&[5, 2, 5, 9, 5, 2])?.iter().sorted()?;
/// let mode = keys.iter().runs().lengths::<u32>().max_by_key(op!(|(_, count)| count))?;
/// assert_eq!(mode, Some((5, 3)));
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "runs do nothing until they are consumed"]
pub struct Runs<C, F, M = OnDevice> {
    keys: C,
    is_same: F,
    mode: PhantomData<fn() -> M>,
}

/// Keys that values can go beside: an [`ExactChain`], or a [`prefix`](crate::Defer::prefix) of one.
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::RunKeys;
///
/// fn sums(keys: impl RunKeys<Item = u8>, values: &DeviceVec<i32>) -> impel::Result<Vec<(u8, i32)>> {
///     keys.runs().reduce(values, op!(|a, b| a + b)).collect()?.to_vec()
/// }
///
/// let dev = Device::best()?;
/// assert_eq!(sums(dev.upload(&[7, 7, 8])?.iter(), &dev.upload(&[1, 2, 4])?)?, [(7, 3), (8, 4)]);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "the length of this chain is not known until it has run",
    note = "do this before the `filter`, or `collect` first"
)]
pub trait RunKeys<M: Mode = OnDevice>: Chain<M> {
    #[doc(hidden)]
    type Whole: ExactChain<M, Item = Self::Item>;

    /// The same part of what `stage` makes of the whole, which is as long.
    #[doc(hidden)]
    fn staged<D: ExactChain<M>>(self, stage: impl FnOnce(Self::Whole) -> D) -> impl Chain<M, Item = D::Item>;
}

#[diagnostic::do_not_recommend]
impl<M: Mode, C: ExactChain<M>> RunKeys<M> for C {
    type Whole = C;

    fn staged<D: ExactChain<M>>(self, stage: impl FnOnce(C) -> D) -> impl Chain<M, Item = D::Item> {
        stage(self)
    }
}

#[impel_macros::profiled]
impl<M: Mode, K: Data<M>, C: Chain<M, Item = K>, F: Op2<K, K, bool, M>> Runs<C, F, M> {
    pub(super) fn new(keys: C, is_same: F) -> Self {
        Self { keys, is_same, mode: PhantomData }
    }

    pub(crate) fn heads(self) -> Adjacent<C, Heads<F>, K> {
        Adjacent::new(self.keys, Heads(self.is_same))
    }

    /// Yields each run's first key, and its length. Running it fails if an `I` cannot hold the source's length.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (words, counts) = ["to", "to", "be"].par().runs().lengths::<u8>().unzip()?;
    /// assert_eq!((words, counts), (vec!["to", "be"], vec![2, 1]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("run_length_encode", "DeviceRunLengthEncode", "dedup_with_count"))]
    pub fn lengths<I: Integer + Data<M>>(self) -> impl Chain<M, Item = (K, I)>
    where
        (K, I): Data<M>,
    {
        RunTotals::new(Counted::<_, I>::new(self.heads()), M::own2(super::adding()), |len| {
            Some(I::cast_from(len))
        })
    }

    /// Yields each run's first key, and the total under `op` of its values. If the keys are a
    /// [`prefix`](crate::Defer::prefix), the values are as long as the whole.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (keys, values) = (dev.upload(&[1, 1, 2, 1])?, dev.upload(&[0.5, 1.0, 2.0, 4.0])?);
    /// let (keys, sums) = keys.iter().runs().reduce(&values, op!(|a, b| a + b)).unzip()?;
    /// assert_eq!((keys.to_vec()?, sums.to_vec()?), (vec![1, 2, 1], vec![1.5, 2.0, 4.0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("reduce_by_key", "ReduceByKey"))]
    pub fn reduce<Via, V: Data<M>>(
        self,
        values: impl IntoChain<M, Via, Chain: ExactChain<M, Item = V>>,
        op: impl Op2<V, V, V, M>,
    ) -> impl Chain<M, Item = (K, V)>
    where
        C: RunKeys<M>,
        (K, V): Data<M>,
    {
        let (is_same, values) = (self.is_same, values.into_chain());
        RunTotals::new(
            self.keys.staged(move |keys| Zip(Runs::new(keys, is_same).heads(), values)),
            op,
            |_| None,
        )
    }

    /// Yields, for each value, the total under `op` of its run up to and including it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (keys, values) = (dev.upload(&[1, 1, 2, 2])?, dev.upload(&[1, 2, 3, 4])?);
    /// let totals = keys.iter().runs().inclusive_scan(&values, op!(|a, b| a + b));
    /// assert_eq!(totals.collect()?.to_vec()?, [1, 3, 3, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("inclusive_scan_by_key", "scan_by_key"))]
    pub fn inclusive_scan<Via, V: Data<M>>(
        self,
        values: impl IntoChain<M, Via, Chain: ExactChain<M, Item = V>>,
        op: impl Op2<V, V, V, M>,
    ) -> impl ExactChain<M, Item = V>
    where
        C: ExactChain<M>,
    {
        RunScan::new(Zip(self.heads(), values.into_chain()), None, op)
    }

    /// Yields, for each value, the total under `op` of `initial` and the values before it in its run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let keys = dev.upload(b"aaabb")?;
    /// let ranks = keys.iter().runs().exclusive_scan(dev.repeat(1, 5), 0, op!(|a, b| a + b));
    /// assert_eq!(ranks.collect()?.to_vec()?, [0, 1, 2, 0, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "exclusive_scan_by_key")]
    pub fn exclusive_scan<Via, V: Data<M>>(
        self,
        values: impl IntoChain<M, Via, Chain: ExactChain<M, Item = V>>,
        initial: V,
        op: impl Op2<V, V, V, M>,
    ) -> impl ExactChain<M, Item = V>
    where
        C: ExactChain<M>,
    {
        RunScan::new(Zip(self.heads(), values.into_chain()), Some(initial), op)
    }

    /// Replaces the values with their [`inclusive_scan`](Self::inclusive_scan).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (keys, mut values) = (dev.upload(&[1, 1, 2, 2])?, dev.upload(&[1, 2, 3, 4])?);
    /// keys.iter().runs().inclusive_scan_in_place(&mut values, op!(|a, b| a + b))?;
    /// assert_eq!(values.to_vec()?, [1, 3, 3, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    ///
    /// No scan can write over its own keys:
    ///
    /// ```compile_fail,E0502
    /// # use impel::prelude::*;
    /// let mut keys = Device::best()?.upload(&[1, 1, 2, 2])?;
    /// keys.iter().runs().inclusive_scan_in_place(&mut keys, op!(|a, b| a + b))?;
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn inclusive_scan_in_place<'a, Via, V: Data<M> + 'a>(
        self,
        values: impl IntoChain<M, Via, Chain = IterMut<'a, V, M>>,
        op: impl Op2<V, V, V, M>,
    ) -> Result<()>
    where
        C: ExactChain<M>,
    {
        self.scan_in_place(values.into_chain(), None, op)
    }

    /// Replaces the values with their [`exclusive_scan`](Self::exclusive_scan).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut values = [1, 2, 3, 4];
    /// [1, 1, 2, 2].par().runs().exclusive_scan_in_place(values.par_mut(), 10, |a, b| a + b)?;
    /// assert_eq!(values, [10, 11, 10, 13]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn exclusive_scan_in_place<'a, Via, V: Data<M> + 'a>(
        self,
        values: impl IntoChain<M, Via, Chain = IterMut<'a, V, M>>,
        initial: V,
        op: impl Op2<V, V, V, M>,
    ) -> Result<()>
    where
        C: ExactChain<M>,
    {
        self.scan_in_place(values.into_chain(), Some(initial), op)
    }

    fn scan_in_place<V: Data<M>>(
        self,
        mut values: IterMut<'_, V, M>,
        initial: Option<V>,
        op: impl Op2<V, V, V, M>,
    ) -> Result<()>
    where
        C: ExactChain<M>,
    {
        let (old, place) = values.in_place();
        pass::write(&RunScan::new(Zip(self.heads(), old), initial, op), place, None)
    }
}
