use crate::iter::{Data, IterMut, Mode, Repeat, write};
use crate::{Chain, DeviceSliceMut, DeviceVec, Element, Neighbours, OnDevice, Op2, Result};

/// Algorithms that change the items of a vector or a mutable slice where they are.
#[impel_macros::profiled]
pub trait InPlace<T: Data<M>, M: Mode = OnDevice> {
    #[doc(hidden)]
    fn items_mut(&mut self) -> IterMut<'_, T, M>;

    /// Sets every item to `value`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2, 3])?;
    /// v.slice_mut(1..).fill(0)?;
    /// assert_eq!(v.to_vec()?, [1, 0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "fill_n")]
    fn fill(&mut self, value: T) -> Result<()> {
        let mut items = self.items_mut();
        let (old, place) = items.in_place();
        write(&Repeat::<T, M>::new(old.runner(), value, old.positions()), place, None)
    }

    /// Replaces the items with their [`inclusive_scan`](Chain::inclusive_scan).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 2, 3])?;
    /// v.inclusive_scan_in_place(op!(|a, b| a + b))?;
    /// assert_eq!(v.to_vec()?, [1, 3, 6]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn inclusive_scan_in_place(&mut self, op: impl Op2<T, T, T, M>) -> Result<()> {
        let mut items = self.items_mut();
        let (old, place) = items.in_place();
        write(&old.inclusive_scan(op), place, None)
    }

    /// Replaces the items with their [`exclusive_scan`](Chain::exclusive_scan).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3];
    /// v.par_mut().exclusive_scan_in_place(10, |a, b| a + b)?;
    /// assert_eq!(v, [10, 11, 13]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn exclusive_scan_in_place(&mut self, initial: T, op: impl Op2<T, T, T, M>) -> Result<()> {
        let mut items = self.items_mut();
        let (old, place) = items.in_place();
        write(&old.exclusive_scan(initial, op), place, None)
    }

    /// Replaces the items with their [`adjacent_difference`](Neighbours::adjacent_difference).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, 4, 9])?;
    /// v.adjacent_difference_in_place(op!(|a, b| a - b))?;
    /// assert_eq!(v.to_vec()?, [1, 3, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn adjacent_difference_in_place(&mut self, op: impl Op2<T, T, T, M>) -> Result<()> {
        let mut items = self.items_mut();
        let (old, place) = items.in_place();
        write(&old.adjacent_difference(op).overwritten(), place, None)
    }
}

impl<T: Element> InPlace<T> for DeviceVec<T> {
    fn items_mut(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }
}

impl<T: Element> InPlace<T> for DeviceSliceMut<'_, T> {
    fn items_mut(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }
}

impl<T: Data<M>, M: Mode> InPlace<T, M> for IterMut<'_, T, M> {
    fn items_mut(&mut self) -> IterMut<'_, T, M> {
        self.reborrow()
    }
}
