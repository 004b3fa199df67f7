//! Products.

use super::{Chain, ExactChain, IntoChain, Mode, pass};
use crate::operator::built_in_unary;
use crate::{Number, OnDevice, Result};

/// The products of a chain of numbers. As in [`sum`](Chain::sum), integers wrap, and floats give the same bits on
/// every device.
pub trait Multiply<M: Mode = OnDevice>: Chain<M, Item: Number> {
    /// The product of the items, which is 1 if there are none.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..6).product()?, 120);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn product(self) -> Result<Self::Item> {
        pass::product(&self)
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
        let times = built_in_unary(
            |(a, b): (Self::Item, Self::Item)| a.times(b),
            |_, arguments| Some(arguments[1].field(0).field(0) * arguments[1].field(0).field(1)),
        );
        self.zip(other).map(M::own(times)).sum()
    }
}

impl<M: Mode, C: Chain<M, Item: Number>> Multiply<M> for C {}
