//! What can stand for a chain.

use super::{Chain, Mode};
use crate::OnDevice;

/// A chain, or something that has an obvious one: a slice, or a reference to a vector.
///
/// `Via` only tells the impl for chains from the others, and is always inferred.
///
/// ```
/// # use impel::prelude::*;
/// use impel::IntoChain;
///
/// let v = Device::best()?.upload(&[7, 8])?;
/// assert_eq!(IntoChain::into_chain(&v).sum()?, 15);
/// # Ok::<(), impel::Error>(())
/// ```
pub trait IntoChain<M: Mode = OnDevice, Via = ()> {
    /// The chain.
    type Chain: Chain<M>;

    /// Makes it.
    fn into_chain(self) -> Self::Chain;
}

/// Marks the conversion of a chain to itself.
pub enum Itself {}

impl<M: Mode, C: Chain<M>> IntoChain<M, Itself> for C {
    type Chain = C;

    fn into_chain(self) -> C {
        self
    }
}
