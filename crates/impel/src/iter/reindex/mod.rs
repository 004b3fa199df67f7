//! Chains that read another at positions of their own choosing.

mod concat;
mod look_up;
mod pieces;
mod routed;
mod routes;

pub use concat::Concat;
pub use look_up::LookUp;
pub(crate) use look_up::item_at;

use self::routed::Routed;
use self::routes::{Divisor, Stretch, Stride, Wrap};
use super::rule::{Apply, InBounds};
use super::{Chain, ExactChain, IndexedChain, IntoChain, Mode, Zip};
use crate::random::{Permutation, Philox};
use crate::{OnDevice, Position, Result, op};

/// See [`Reindex::gather`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Gather, Iter, Range};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let middle: Gather<Iter<i32>, Range<u32>> = v.iter().gather(v.device().range(1..2));
/// assert_eq!(middle.collect()?.to_vec()?, [2]);
/// # Ok::<(), impel::Error>(())
/// ```
pub type Gather<C, I> = LookUp<C, Apply<I, InBounds>>;
/// See [`Reindex::step_by`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, StepBy};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let every_other: StepBy<Iter<i32>> = v.iter().step_by(2);
/// assert_eq!(every_other.collect()?.to_vec()?, [1, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub type StepBy<C> = Routed<C, Stride>;
/// See [`Reindex::repeat_each`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, RepeatEach};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let doubled: RepeatEach<Iter<i32>> = v.iter().repeat_each(2);
/// assert_eq!(doubled.collect()?.to_vec()?, [1, 1, 2, 2, 3, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub type RepeatEach<C> = Routed<C, Stretch>;
/// See [`Reindex::tiled`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Tiled};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let twice: Tiled<Iter<i32>> = v.iter().tiled(2);
/// assert_eq!(twice.collect()?.to_vec()?, [1, 2, 3, 1, 2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub type Tiled<C> = Routed<C, Wrap>;
/// See [`Reindex::shuffled`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Shuffled};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let mixed: Shuffled<Iter<i32>> = v.iter().shuffled(7);
/// assert_eq!(mixed.sorted()?.to_vec()?, [1, 2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub type Shuffled<C> = Routed<C, Permutation>;

/// Lazy views of a chain: its items at other positions. They take no memory, and only the items that they yield are
/// evaluated.
///
/// A view that yields no item twice also works on [`iter_mut`](crate::DeviceVec::iter_mut), and so can be written.
/// The others need a chain that is `Clone`. To write at any indices, see [`Scatter`](crate::Scatter).
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let mut matrix = dev.upload(&[0; 6])?;
/// matrix.iter_mut().skip(1).step_by(3).assign(dev.range(7..9))?;
/// assert_eq!(matrix.to_vec()?, [0, 7, 0, 0, 8, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// ```compile_fail,E0277
/// # use impel::prelude::*;
/// let mut v = [0; 6];
/// let aliased = v.par_mut().gather([1, 1].par());
/// ```
#[impel_macros::profiled]
pub trait Reindex<M: Mode = OnDevice>: Chain<M> {
    /// Yields the item at each of `indices`. An index that is negative or past the end is a fault.
    ///
    /// On an H100, storing a gather from a slice much larger than the cache is done a part of the slice at a time
    /// wherever the indices are scattered. That takes up to 7 bytes of scratch an index, if there is room for them.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (table, ids) = (dev.upload(&[10, 20, 30])?, dev.upload(&[2u32, 0, 2])?);
    /// assert_eq!(table.iter().gather(&ids).collect()?.to_vec()?, [30, 10, 30]);
    ///
    /// // To gather only where a stencil says, index in an operator.
    /// let (stencil, mut out) = (dev.upload(&[true, false, true])?, dev.upload(&[0; 3])?);
    /// let slots = out.iter_mut().zip(&ids).zip(&stencil);
    /// slots.for_each(op!(|((slot, id), is_wanted)| if is_wanted { *slot = table[id] }))?;
    /// assert_eq!(out.to_vec()?, [30, 0, 30]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("gather_if", "permutation_iterator", "index_select"))]
    #[track_caller]
    fn gather<Via, I: IntoChain<M, Via, Chain: Chain<M, Item: Position>>>(
        self,
        indices: I,
    ) -> Gather<Self, I::Chain>
    where
        Self: IndexedChain<M> + Clone,
    {
        let indices = Apply(indices.into_chain(), InBounds::new(self.len()));
        LookUp { base: self, indices, may_be_scattered: true }
    }

    /// Yields the first item, and every `step`th after it. Running it fails if `step` is 0.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..9).step_by(3).collect()?.to_vec()?, [1, 4, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("strided_iterator", "strided_range", "sequence"))]
    fn step_by(self, step: usize) -> StepBy<Self>
    where
        Self: IndexedChain<M>,
    {
        let len = if step == 0 { Err("a step of 0") } else { Ok(self.len().div_ceil(step)) };
        Routed { base: self, len, route: Stride(step) }
    }

    /// Yields each item `times` times in a row.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 2].par().repeat_each(3).collect()?, [1, 1, 1, 2, 2, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "repeated_range")]
    fn repeat_each(self, times: usize) -> RepeatEach<Self>
    where
        Self: IndexedChain<M> + Clone,
    {
        let len = self.len().checked_mul(times).ok_or(TOO_LONG);
        Routed { base: self, len, route: Stretch(Divisor::new(times)) }
    }

    /// Yields all the items, `times` times over.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!([1, 2].par().tiled(3).collect()?, [1, 2, 1, 2, 1, 2]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("tiled_range", "cycle"))]
    fn tiled(self, times: usize) -> Tiled<Self>
    where
        Self: IndexedChain<M> + Clone,
    {
        let period = self.len();
        Routed {
            base: self,
            len: period.checked_mul(times).ok_or(TOO_LONG),
            route: Wrap(Divisor::new(period)),
        }
    }

    /// Yields the items in the order of the random [`Permutation`] that `seed` chooses, which is the same on every
    /// device. With [`take`](Chain::take), it draws a sample without replacement.
    ///
    /// To reorder a whole vector, [`shuffle`](crate::Rearrange::shuffle) is faster. It gives another order.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let winners = Device::best()?.range(0..1u64 << 40).shuffled(2024).take(2).collect()?.to_vec()?;
    /// assert!(winners[0] != winners[1] && winners[0] < 1 << 40);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("shuffle_iterator", "shuffle_copy", "sample"))]
    fn shuffled(self, seed: u64) -> Shuffled<Self>
    where
        Self: IndexedChain<M>,
    {
        let (len, order) = (self.len(), Permutation::drawn(self.len(), Philox::new(seed)));
        let len =
            if len <= Permutation::MAX_LEN { Ok(len) } else { Err("a shuffle of more than 2^63 items") };
        Routed { base: self, len, route: order }
    }

    /// Yields the items, and then those of `other`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[1, 2, 3])?;
    /// assert_eq!(v.iter().skip(1).chain(v.slice(..1)).collect()?.to_vec()?, [2, 3, 1]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("concat", "append", "rotate_copy"))]
    fn chain<Via, I: IntoChain<M, Via, Chain: IndexedChain<M, Item = Self::Item>>>(
        self,
        other: I,
    ) -> Concat<Self, I::Chain>
    where
        Self: IndexedChain<M>,
    {
        Concat(self, other.into_chain())
    }

    /// Writes `values` through a chain of as many `&mut`.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (mut a, mut b) = ([0; 2], [0; 1]);
    /// a.par_mut().chain(b.par_mut()).assign([1, 2, 3].par())?;
    /// assert_eq!((a, b), ([1, 2], [3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn assign<'a, T: 'a, Via>(
        self,
        values: impl IntoChain<M, Via, Chain: ExactChain<M, Item = T>>,
    ) -> Result<()>
    where
        Self: ExactChain<M, Item = &'a mut T>,
    {
        Zip(self, values.into_chain())
            .for_each(M::own::<(&mut T, T), ()>(op!(|(place, value)| *place = value)))
    }
}

impl<M: Mode, C: Chain<M>> Reindex<M> for C {}

/// A [`gather`](Reindex::gather) whose indices come in runs, which memory serves well as they are.
pub(super) fn gather_runs<C: IndexedChain + Clone, I: Chain<Item: Position>>(
    base: C,
    indices: I,
) -> Gather<C, I> {
    LookUp { may_be_scattered: false, ..base.gather(indices) }
}

const TOO_LONG: &str = "a chain of 2^64 items or more";
