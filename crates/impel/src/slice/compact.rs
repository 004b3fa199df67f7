//! Removes and partitions items in place.

use super::table::{Shorten, Table};
use crate::iter::{self, Collection, Data, Equate, Labelled, Mode, Target, masked};
use crate::sort::Rows;
use crate::{Chain, Error, ExactChain, IntoChain, Neighbours, OnDevice, Op, Op2, Result, Sort, SortColumn};

/// Leaves `$columns` with only the items of `$kept`, a chain that drops some of their `$rows`.
macro_rules! keep {
    ($columns:ident, |$rows:ident| $kept:expr) => {{
        let len = {
            let place = $columns.rows();
            let $rows = Table::<_, M>::new(place)?;
            iter::compact_to(&$kept, place, Target::Source)
                .inspect_err(|error| spoil_if_lost(place, error))?
        };
        $columns.shorten(len);
        Ok(len)
    }};
}

/// Moves some of the items to the front, in their order. Whatever can be [sorted](Sort) has it: a vector, a mutable
/// slice, or a tuple of those whose items move together.
///
/// Each method waits, and gives the number of those items. Where the rest are removed, a vector is cut to that
/// length. A slice keeps its own, and which of the items it then holds after them is unspecified. So it is for all of
/// an ordinary slice if a closure panics.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (mut ids, mut ages) = (dev.upload(&[1u32, 2, 3])?, dev.upload(&[40u8, 9, 25])?);
/// (&mut ids, &mut ages).retain(op!(|(_, age)| age >= 18))?;
/// assert_eq!((ids.to_vec()?, ages.to_vec()?), (vec![1, 3], vec![40, 25]));
/// # Ok::<(), impel::Error>(())
/// ```
#[impel_macros::profiled]
pub trait Compact<T: Data<M>, M: Mode = OnDevice>: Sort<T, M> + Shorten {
    /// Removes the items for which `op` is false.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = vec![5, -1, 3];
    /// let len = v.par_mut().retain(|n| n > 0)?;
    /// assert_eq!(v[..len], [5, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("remove", "remove_if"))]
    fn retain(&mut self, op: impl Op<T, bool, M>) -> Result<usize> {
        keep!(self, |rows| rows.filter(op))
    }

    /// Removes the items at the positions where `mask` is false.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, stencil) = (dev.upload(b"abc")?, dev.upload(&[1, 0, 2])?);
    /// v.retain_where(stencil.iter().map(op!(|s| s != 0)))?;
    /// assert_eq!(v.to_vec()?, b"ac");
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("stencil", "Flagged"))]
    fn retain_where<Via>(
        &mut self,
        mask: impl IntoChain<M, Via, Chain: ExactChain<M, Item = bool>>,
    ) -> Result<usize> {
        keep!(self, |rows| masked(rows, mask.into_chain()))
    }

    /// Removes the items that the lazy [`dedup`](Neighbours::dedup) drops.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 1, 2, 1])?;
    /// v.dedup()?;
    /// assert_eq!(v.to_vec()?, [1, 2, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "unique")]
    fn dedup(&mut self) -> Result<usize>
    where
        T: Equate<M>,
    {
        keep!(self, |rows| Neighbours::dedup(rows))
    }

    /// Removes each item for which `is_same(previous, item)` is true, whether or not `previous` is removed.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut words = ["a", "A", "b"];
    /// let len = words.par_mut().dedup_by(|a, b| a.eq_ignore_ascii_case(b))?;
    /// assert_eq!(words[..len], ["a", "b"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn dedup_by(&mut self, is_same: impl Op2<T, T, bool, M>) -> Result<usize> {
        keep!(self, |rows| Neighbours::dedup_by(rows, is_same))
    }

    /// Removes all but the first of each run of items for which `key` gives [equal](Equate) results.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut keys, mut values) = (dev.upload(&[7, 7, 9])?, dev.upload(b"abc")?);
    /// (&mut keys, &mut values).dedup_by_key(op!(|(key, _)| key))?;
    /// assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![7, 9], b"ac".to_vec()));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "unique_by_key")]
    fn dedup_by_key<K: Equate<M>>(&mut self, key: impl Op<T, K, M>) -> Result<usize>
    where
        (T, K): Data<M>,
    {
        keep!(self, |rows| Neighbours::dedup_by_key(rows, key))
    }

    /// Puts the items for which `op` is true before the rest, which keep their order too.
    ///
    /// It takes scratch memory of the data's size, and if there is none, leaves the data as it was.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2, 3, 4, 5])?;
    /// assert_eq!(v.partition_in_place(op!(|n| n % 2 == 0))?, 2);
    /// assert_eq!(v.to_vec()?, [2, 4, 1, 3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("partition", "stable_partition"))]
    fn partition_in_place(&mut self, op: impl Op<T, bool, M>) -> Result<usize>
    where
        M::Vec<T>: Collection<T, M> + SortColumn<T, M>,
    {
        let rows = self.rows();
        partition(rows, &Labelled::new(Table::new(rows)?, op))
    }

    /// As [`partition_in_place`](Self::partition_in_place), for the items at the positions where `mask` is true.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = *b"abcd";
    /// v.par_mut().partition_in_place_where([false, true, false, true].par())?;
    /// assert_eq!(&v, b"bdac");
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn partition_in_place_where<Via>(
        &mut self,
        mask: impl IntoChain<M, Via, Chain: ExactChain<M, Item = bool>>,
    ) -> Result<usize>
    where
        M::Vec<T>: Collection<T, M> + SortColumn<T, M>,
    {
        let rows = self.rows();
        partition(rows, &Table::new(rows)?.zip(mask))
    }
}

impl<T: Data<M>, M: Mode, S: Sort<T, M> + Shorten> Compact<T, M> for S {}

/// The rows that pass close up where they are, while the rest go to scratch and are then copied in behind them.
fn partition<'a, M: Mode, T: Data<M>>(
    rows: impl Rows<'a, Item = T>,
    labelled: &impl Chain<M, Item = (T, bool)>,
) -> Result<usize>
where
    M::Vec<T>: Collection<T, M> + SortColumn<T, M>,
{
    let mut rest = M::Vec::<T>::empty(labelled.runner());
    let (passed, failed) = iter::partition(labelled, (rows, rest.slots(rows.room())?), Target::Source)
        .inspect_err(|error| spoil_if_lost(rows, error))?;
    // SAFETY: the pass has written that many.
    unsafe { rest.assume_filled(failed) };
    iter::write(&Table::<_, M>::new(rest.column())?, rows.skip(passed), None)
        .inspect_err(|error| spoil(rows, error))?;
    Ok(passed)
}

/// If the driver fails while the count is awaited, the items have moved and nobody knows how many.
fn spoil_if_lost<'a>(rows: impl Rows<'a>, error: &Error) {
    if let Error::Driver(_) = error {
        spoil(rows, error);
    }
}

fn spoil<'a>(rows: impl Rows<'a>, error: &Error) {
    rows.columns().iter().for_each(|column| column.spoil(error));
}
