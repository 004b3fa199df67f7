//! Counts a chain's items by bin, or totals their weights.

use std::any::type_name;

use super::bins::Bins;
use super::{Chain, Collection, Mode, Sink, gpu_of, pass};
use crate::plan::{Part, Plan, Type};
use crate::{Error, HasAtomic, Integer, Number, OnDevice, Result, cpu, gpu, op};

/// Histograms, over any of the [`bins`](crate::bins). Items that are in no bin are left out.
///
/// Each is one pass over the chain, and none waits. There may be any number of bins, and items that crowd into one take
/// no longer. On the CPU, each thread takes a table of up to 8 MiB from Rust's global allocator, and more bins than
/// that holds take scratch for the items.
#[impel_macros::profiled]
pub trait Histogram<M: Mode = OnDevice>: Chain<M> {
    /// The number of items in each bin. It fails if a `C` could not count all the items of the chain's source.
    ///
    /// ```
    /// use impel::{bins, prelude::*};
    ///
    /// let v = Device::best()?.upload(&[2, 6, 7, 2, 3, 0, 999])?;
    /// assert_eq!(v.iter().histogram::<u32>(bins::even(0..12, 3)?)?.to_vec()?, [4, 2, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("DeviceHistogram", "bincount"))]
    fn histogram<C: Integer + HasAtomic>(self, bins: impl Bins<Self::Item, M>) -> Result<M::Vec<C>>
    where
        M::Vec<C>: Collection<C, M>,
    {
        let most = self.positions();
        if most as u128 > u128::cast_from(C::MAX) {
            return Err(Error::Unsupported(format!("a count of {most} as a `{}`", type_name::<C>())));
        }
        let locate = bins.locate();
        let located = op!(|item: Self::Item| (locate(item), 1u32));
        tally(self.map(M::own::<Self::Item, Located<u32>>(located)), bins.count(), true)
    }

    /// For a chain of `(item, weight)`, the sum of the weights in each bin. Integers wrap.
    ///
    /// Float weights do not repeat bit for bit: they are added in an order that differs from run to run, on every device
    /// but `seq`, and a GPU may take a subnormal `f32` for zero. Where that matters, use integer weights or
    /// [`scatter_reduce`](crate::Scatter::scatter_reduce).
    ///
    /// ```
    /// use impel::{bins, prelude::*};
    ///
    /// let dev = Device::best()?;
    /// let (hours, sales) = (dev.upload(&[9u8, 15, 11])?, dev.upload(&[0.5, 2.0, 4.0])?);
    /// let by_half_day = hours.iter().zip(&sales).weighted_histogram(bins::even(0..24, 2)?)?;
    /// assert_eq!(by_half_day.to_vec()?, [4.5, 2.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn weighted_histogram<T, W: Number + HasAtomic>(self, bins: impl Bins<T, M>) -> Result<M::Vec<W>>
    where
        Self: Chain<M, Item = (T, W)>,
        M::Vec<W>: Collection<W, M>,
    {
        let locate = bins.locate();
        let located = op!(|(item, weight): (T, W)| (locate(item), weight));
        tally(self.map(M::own::<(T, W), Located<W>>(located)), bins.count(), false)
    }
}

impl<M: Mode, C: Chain<M>> Histogram<M> for C {}

/// What [`Bins::locate`] gives, and a weight.
type Located<W> = ((usize, bool), W);

fn tally<M: Mode, W: Number, C: Number, V: Collection<C, M>>(
    located: impl Chain<M, Item = Located<W>>,
    bins: usize,
    is_count: bool,
) -> Result<V> {
    let pairs = located
        .filter(M::own::<Located<W>, bool>(op!(|((_, is_inside), _)| is_inside)))
        .map(M::own::<Located<W>, (usize, W)>(op!(|((bin, _), weight)| (bin, weight))));
    let (device, mut totals) = (pairs.runner(), V::empty(pairs.runner()));
    {
        let (mut plan, sink) = (Plan::default(), totals.slots(bins)?);
        pass::describe_in(&pairs, &mut plan)?;
        sink.describe(bins, Part::default(), &mut plan)?;
        let may_buffer = cpu::is_tallied_by_region(plan.len, bins).then_some(size_of::<(usize, W)>());
        match gpu_of::<M>(device) {
            Some(gpu) => gpu::histogram(gpu, &plan, gpu::Tally { weight: Type::of::<W>(), is_count }, bins),
            None => pass::on_host::<M, _>(device, &plan, may_buffer, |chunks| {
                // An `f32` would stop growing after 2^24 equal weights.
                if const { C::IS_EXACT } {
                    cpu::histogram::<M, W, C, C>(chunks, (&pairs.base.base, &pairs), device, sink, is_count)
                } else {
                    cpu::histogram::<M, W, f64, C>(chunks, (&pairs.base.base, &pairs), device, sink, is_count)
                }
            }),
        }?;
    }
    // SAFETY: the pass has written every total, or poisoned them all.
    unsafe { totals.assume_filled(bins) };
    Ok(totals)
}
