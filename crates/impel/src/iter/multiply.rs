//! Products.

use super::rule::{Apply, Rule, pair};
use super::{Chain, ExactChain, IntoChain, Mode, reduce};
use crate::operator::Description;
use crate::{Number, OnDevice, Result};

/// The products of a chain of numbers. As in [`sum`](Chain::sum), integers wrap, and floats give the same bits on
/// every device.
#[impel_macros::profiled]
pub trait Multiply<M: Mode = OnDevice>: Chain<M, Item: Number> {
    /// The product of the items, which is 1 if there are none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..6).product()?, 120);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn product(self) -> Result<Self::Item> {
        reduce::product(&self)
    }

    /// The sum of each item times that of `other`. For other operations, [`zip`](Chain::zip), map and reduce.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[3.0, 4.0])?;
    /// assert_eq!(v.iter().dot(&v)?, 25.0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "inner_product")]
    fn dot<Via>(
        self,
        other: impl IntoChain<M, Via, Chain: ExactChain<M, Item = Self::Item>>,
    ) -> Result<Self::Item>
    where
        Self: ExactChain<M>,
    {
        Apply(self.zip(other), Times).sum()
    }
}

impl<M: Mode, C: Chain<M, Item: Number>> Multiply<M> for C {}

#[derive(Clone, Copy)]
struct Times;

impl<T: Number> Rule<(T, T)> for Times {
    type Output = T;

    #[inline(always)]
    fn apply(self, (a, b): (T, T)) -> T {
        a.times(b)
    }

    fn describe(self) -> Description {
        Description::built_in(|_, arguments| Some(pair(arguments).0 * pair(arguments).1))
    }
}
