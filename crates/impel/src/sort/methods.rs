//! The sorts that work in place, and what has them.

use std::cmp::Ordering;

use super::pass::{self, Terms};
use super::rows::Rows;
use crate::iter::{Column, Data, IterMut, Mode, with_column_tuples};
use crate::{DeviceSliceMut, DeviceVec, Element, IntoChain, Key, OnDevice, OnHost, Op, Op2, Result};

/// Sorts a vector, a mutable slice, or a tuple of those whose items move together.
///
/// Prefer a [`Key`] to a comparator: keys sort by radix, which is usually faster.
///
/// A sort does not wait for the device. It takes scratch memory of about the data's size, and if there is none,
/// leaves the data as it was.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (mut ids, mut scores) = (dev.upload(&[30u32, 10, 20])?, dev.upload(&[0.3, 0.1, 0.2])?);
/// (&mut ids, &mut scores).sort_by_key(op!(|(id, _)| id))?;
/// assert_eq!((ids.to_vec()?, scores.to_vec()?), (vec![10, 20, 30], vec![0.1, 0.2, 0.3]));
/// # Ok::<(), impel::Error>(())
/// ```
#[impel_macros::profiled]
pub trait Sort<T: Data<M>, M: Mode = OnDevice> {
    #[doc(hidden)]
    fn rows(&mut self) -> impl Rows<'_, Item = T>;

    /// Sorts in the [default order](Key). Equal items keep their order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[9, 3, -1, 2])?;
    /// v.slice_mut(1..).sort()?;
    /// assert_eq!(v.to_vec()?, [9, -1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("stable_sort", "radix_sort", "par_sort"))]
    fn sort(&mut self) -> Result<()>
    where
        T: Key,
    {
        pass::in_default_order::<M, _>(self.rows(), Terms::STABLE)
    }

    /// Sorts by the [default order](Key) of what `key` gives. Items with equal keys keep their order.
    ///
    /// `key` may run many times for an item. If it captures a slice, or the items are in ordinary slices, it runs
    /// exactly once, and the keys take scratch memory too.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[-3i32, 2, 3, -1])?;
    /// v.sort_by_key(op!(|n| n.abs()))?;
    /// assert_eq!(v.to_vec()?, [-1, 2, -3, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("stable_sort_by_key", "sort_by_cached_key", "sort_pairs"))]
    fn sort_by_key<K: Key>(&mut self, key: impl Op<T, K, M>) -> Result<()> {
        pass::by_key_operator(self.rows(), key, Terms::STABLE)
    }

    /// Sorts by a comparator. Equal items keep their order.
    ///
    /// If `compare` is not a total order, the items end up in some order, and none is lost.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1.5f32, 4.0, 2.0])?;
    /// v.sort_by(op!(|a, b| b.total_cmp(&a)))?;
    /// assert_eq!(v.to_vec()?, [4.0, 2.0, 1.5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("stable_sort", "merge_sort"))]
    fn sort_by(&mut self, compare: impl Op2<T, T, Ordering, M>) -> Result<()> {
        pass::by_comparator::<M, _>(self.rows(), compare, Terms::STABLE)
    }

    /// As [`sort`](Self::sort), but equal items may come in any order, and in another on the next run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [3, 1, 2];
    /// v.par_mut().sort_unstable()?;
    /// assert_eq!(v, [1, 2, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sort_unstable(&mut self) -> Result<()>
    where
        T: Key,
    {
        pass::in_default_order::<M, _>(self.rows(), Terms::UNSTABLE)
    }

    /// As [`sort_by_key`](Self::sort_by_key), but ties may come in any order, and in another on the next run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut words = ["three", "a", "of"];
    /// words.par_mut().sort_unstable_by_key(|word| word.len())?;
    /// assert_eq!(words, ["a", "of", "three"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sort_unstable_by_key<K: Key>(&mut self, key: impl Op<T, K, M>) -> Result<()> {
        pass::by_key_operator(self.rows(), key, Terms::UNSTABLE)
    }

    /// As [`sort_by`](Self::sort_by), but ties may come in any order, and in another on the next run.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut words = ["three", "a", "of"];
    /// words.par_mut().sort_unstable_by(|a, b| b.cmp(a))?;
    /// assert_eq!(words, ["three", "of", "a"]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn sort_unstable_by(&mut self, compare: impl Op2<T, T, Ordering, M>) -> Result<()> {
        pass::by_comparator::<M, _>(self.rows(), compare, Terms::UNSTABLE)
    }
}

/// One of a tuple of columns that [sort](Sort) together: a mutable vector or slice.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let (mut ages, mut ids) = (dev.upload(&[30, 20])?, dev.upload(&[1u8, 2])?);
/// (&mut ages, ids.as_mut_slice()).sort_by_key(op!(|(age, _)| age))?;
/// assert_eq!(ids.to_vec()?, [2, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait SortColumn<T, M = OnDevice> {
    #[doc(hidden)]
    fn column(&mut self) -> Column<'_, T, M>;
}

macro_rules! columns {
    ($mode:ident, $bound:path; $($column:ty, |$this:ident| $slice:expr;)*) => {$(
        impl<T: $bound> SortColumn<T, $mode> for $column {
            fn column(&mut self) -> Column<'_, T, $mode> {
                let $this = self;
                IntoChain::<$mode, ()>::into_chain($slice).0
            }
        }
    )*};
}

columns! {
    OnDevice, Element;
    DeviceVec<T>, |vec| vec;
    DeviceSliceMut<'_, T>, |slice| slice;
}

columns! {
    OnHost, Data<OnHost>;
    [T], |slice| slice;
    Vec<T>, |vec| vec;
}

impl<T, M, C: SortColumn<T, M> + ?Sized> SortColumn<T, M> for &mut C {
    fn column(&mut self) -> Column<'_, T, M> {
        C::column(self)
    }
}

impl<T, M> SortColumn<T, M> for IterMut<'_, T, M> {
    fn column(&mut self) -> Column<'_, T, M> {
        self.0
    }
}

impl<T: Element> Sort<T> for DeviceVec<T> {
    fn rows(&mut self) -> impl Rows<'_, Item = T> {
        self.column()
    }
}

impl<T: Element> Sort<T> for DeviceSliceMut<'_, T> {
    fn rows(&mut self) -> impl Rows<'_, Item = T> {
        self.column()
    }
}

impl<T: Data<M>, M: Mode> Sort<T, M> for IterMut<'_, T, M> {
    fn rows(&mut self) -> impl Rows<'_, Item = T> {
        self.column()
    }
}

macro_rules! tuple_sorts {
    ($(($($item:ident $name:ident $index:tt),*))*) => {$(
        impl<M: Mode, $($item: Data<M>, $name: SortColumn<$item, M>),*> Sort<($($item,)*), M> for ($($name,)*)
        where
            ($($item,)*): Data<M>,
        {
            fn rows(&mut self) -> impl Rows<'_, Item = ($($item,)*)> {
                ($(self.$index.column(),)*)
            }
        }
    )*};
}

with_column_tuples!(tuple_sorts);
