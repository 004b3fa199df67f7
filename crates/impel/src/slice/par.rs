use crate::iter::{Iter, IterMut};
use crate::{IntoChain, OnHost};

/// Runs the algorithms on an ordinary slice, on every CPU core and with no copy. Plain closures work here, as
/// well as [`op!`](crate::op).
///
/// ```
/// use impel::prelude::*;
///
/// let mut v = vec![1.0, 2.0, 3.0];
/// v.par_mut().for_each(|x| *x *= 2.0)?;
/// assert_eq!(v.par().filter(|x| x > 3.0).collect()?, [4.0, 6.0]);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Par<T> {
    /// A chain of the items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([7, 8].par().sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "par_iter")]
    fn par(&self) -> Iter<'_, T, OnHost>;

    /// A chain of `&mut` to each item, which also has the [`InPlace`](crate::InPlace) algorithms.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [7, 8];
    /// v.par_mut().fill(0)?;
    /// assert_eq!(v, [0, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "par_iter_mut")]
    fn par_mut(&mut self) -> IterMut<'_, T, OnHost>;
}

impl<T: Copy + Send + Sync> Par<T> for [T] {
    fn par(&self) -> Iter<'_, T, OnHost> {
        self.into_chain()
    }

    fn par_mut(&mut self) -> IterMut<'_, T, OnHost> {
        self.into_chain()
    }
}
