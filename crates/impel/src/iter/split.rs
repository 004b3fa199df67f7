//! Sends a chain's items one way or another by a predicate, and asks whether they are in that order already.

use std::ops::Range;

use super::adjacent::Difference;
use super::find::first_with;
use super::{
    Adjacent, Chain, Collection, Column, Data, Destination, ExactChain, IndexedChain, Iter, Labelled, Mode,
    Reindex, Sink, Target, gpu_of, pass,
};
use crate::memory::HostScratch;
use crate::{OnDevice, OnHost, Op, Result, op};

/// How many items a pass of `partition_point` looks at: if they are in a row, and if they are spread out. On a GPU,
/// either costs little beside the launch.
const GPU_PROBES: (usize, usize) = (1 << 22, 1 << 12);
const CPU_PROBES: (usize, usize) = (512, 64);
/// glibc keeps one freed block of such a size for the next call, but gives two back to the system. To fault their pages
/// in again takes five times as long as to fill them.
const BYTES_KEPT_SINGLY: Range<usize> = 64 << 10..32 << 20;

/// Partitions of a chain, and filtered writes to memory that exists. All keep the items' order, and wait for their
/// counts. [`Compact`](crate::Compact) does the same in place.
#[impel_macros::profiled]
pub trait Split<M: Mode = OnDevice>: Chain<M> {
    /// Stores the items at the start of `destination`, which may be longer, and counts them.
    ///
    /// If they do not all fit, the first ones fill it, and the result is an
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch) with their number.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut v = dev.upload(&[9; 4])?;
    /// assert_eq!(dev.range(0..5).filter(op!(|n| n % 2 == 1)).compact_to(v.slice_mut(1..))?, 2);
    /// assert_eq!(v.to_vec()?, [9, 1, 3, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("copy_if", "remove_copy", "remove_copy_if"))]
    fn compact_to(self, mut destination: impl Destination<Self::Item, M>) -> Result<usize>
    where
        Self::Item: Data<M>,
    {
        pass::compact_to(&self, destination.sink(), Target::Filled)
    }

    /// Stores the items for which `op` is true in one new vector, and the rest in another. While it runs, each has
    /// room for them all.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (even, odd) = Device::best()?.range(0..5).partition(op!(|n| n % 2 == 0))?;
    /// assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![0, 2, 4], vec![1, 3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[expect(clippy::type_complexity, reason = "it is a pair of vectors")]
    fn partition(self, op: impl Op<Self::Item, bool, M>) -> Result<(M::Vec<Self::Item>, M::Vec<Self::Item>)>
    where
        Self::Item: Data<M>,
        M::Vec<Self::Item>: Collection<Self::Item, M>,
    {
        let (most, chain) = (self.positions(), Labelled::new(self, op));
        let [mut passed, mut failed] = [(); 2].map(|()| M::Vec::<Self::Item>::empty(chain.runner()));
        let counts = if const { M::IS_HOST } {
            partition_on_host(&chain, passed.slots(most)?, &mut failed)?
        } else {
            pass::partition(&chain, (passed.slots(most)?, failed.slots(most)?), Target::Blank)?
        };
        // SAFETY: the pass has written that many of each, or poisoned them all.
        unsafe { (passed.assume_filled(counts.0), failed.assume_filled(counts.1)) };
        Ok((pass::trimmed(passed, counts.0)?, pass::trimmed(failed, counts.1)?))
    }

    /// As [`partition`](Self::partition), into two destinations that each work as in
    /// [`compact_to`](Self::compact_to). It gives the two counts.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let (mut small, mut large) = ([0; 3], [0; 3]);
    /// assert_eq!([5, 1, 7].par().partition_to(&mut small[..], &mut large[..], |n| n < 3)?, (1, 2));
    /// assert_eq!((small, large), ([1, 0, 0], [5, 7, 0]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("partition_copy", "stable_partition_copy"))]
    fn partition_to(
        self,
        mut passed: impl Destination<Self::Item, M>,
        mut failed: impl Destination<Self::Item, M>,
        op: impl Op<Self::Item, bool, M>,
    ) -> Result<(usize, usize)>
    where
        Self::Item: Data<M>,
    {
        pass::partition(&Labelled::new(self, op), (passed.sink(), failed.sink()), Target::Filled)
    }

    /// Whether all the items for which `op` is true come before all the others. It [stops early](super::Find).
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Device::best()?.upload(&[4, 2, 7, 5])?.iter().is_partitioned(op!(|n| n % 2 == 0))?);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[expect(clippy::wrong_self_convention, reason = "it runs the chain, as `Iterator`'s does")]
    fn is_partitioned(self, op: impl Op<Self::Item, bool, M>) -> Result<bool>
    where
        u8: Data<M>,
    {
        // A verdict is 0 or 1, and the first stays as it is. One that is greater than the one before becomes 2.
        let verdicts = self.map(op).map(M::own::<bool, u8>(op!(|passes| passes as u8)));
        let rises = M::own2::<u8, u8, u8>(op!(|verdict, previous| (verdict & !previous) << 1));
        let flaws = Adjacent::new(verdicts, Difference(rises)).map(M::own::<u8, bool>(op!(|rise| rise == 2)));
        Ok(first_with::<true, M>(flaws)?.is_none())
    }

    /// The number of items for which `op` is true, given that they [come first](Self::is_partitioned). It looks at
    /// few of them.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[4, 2, 7, 5])?.iter().partition_point(op!(|n| n % 2 == 0))?, 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn partition_point(self, op: impl Op<Self::Item, bool, M>) -> Result<usize>
    where
        Self: IndexedChain<M> + Clone,
    {
        let (in_a_row, spread_out) =
            if gpu_of::<M>(self.runner()).is_some() { GPU_PROBES } else { CPU_PROBES };
        let mut unknown = 0..self.len();
        loop {
            let step = if unknown.len() <= in_a_row { 1 } else { unknown.len().div_ceil(spread_out) };
            let sample = self.clone().take(unknown.end).skip(unknown.start).step_by(step);
            let len = sample.len();
            let passing = first_with::<false, M>(sample.map(&op))?.unwrap_or(len);
            let end = unknown.end.min(unknown.start.saturating_add(passing.saturating_mul(step)));
            if step == 1 || passing == 0 {
                return Ok(end);
            }
            unknown = unknown.start + (passing - 1) * step + 1..end;
        }
    }
}

impl<M: Mode, C: Chain<M>> Split<M> for C {}

/// Writes the items that fail to the vector's slots, which it may have only as many of as it needs.
#[inline]
fn partition_on_host<M: Mode, T: Data<M>>(
    chain: &impl Chain<M, Item = (T, bool)>,
    passed: impl Sink<Item = T>,
    failed: &mut impl Collection<T, M>,
) -> Result<(usize, usize)> {
    let (most, mut scratch) = (chain.positions(), HostScratch::new(chain.runner()));
    let is_copied = BYTES_KEPT_SINGLY.contains(&most.saturating_mul(size_of::<T>()));
    let slots = match is_copied {
        true => scratch.allocate(most)?.as_raw(),
        false => failed.slots(most)?.as_host_slice().expect("it is one column"),
    };
    let counts = pass::partition(chain, (passed, Column::of_host(slots, most)), Target::Blank)?;
    if is_copied {
        pass::write::<OnHost, _>(&Iter::of(Column::of_host(slots, counts.1)), failed.slots(counts.1)?, None)?;
    }
    Ok(counts)
}
