//! Counts a chain's items by bin, or totals their weights.

use std::any::type_name;
use std::mem::MaybeUninit;
use std::slice;

use super::bins::Bins;
use super::{Chain, Collection, Mode, Sink, gpu_of, pass};
use crate::plan::{Part, Plan, Type};
use crate::{Error, HasAtomic, Integer, Number, OnDevice, Op, Result, cpu, gpu, op};

/// Histograms, over any of the [`bins`](crate::bins). Items that are in no bin are left out.
///
/// Each is one pass over the chain, and none waits. There may be any number of bins, and items that crowd into one take
/// no longer. On the CPU, each thread takes a table of up to 8 MiB from Rust's global allocator, and a count may take
/// a byte for every 32 items. More bins than such a table holds take scratch for the items.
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
        let locate = || {
            let locate = bins.locate();
            M::own::<Self::Item, Located<u32>>(op!(move |item: Self::Item| (locate(item), 1u32)))
        };
        tally::<true, M, _, _, _, _, _, _>(self, locate, |item| (item, 1), &bins)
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
        let locate = || {
            let locate = bins.locate();
            M::own::<(T, W), Located<W>>(op!(move |(item, weight): (T, W)| (locate(item), weight)))
        };
        tally::<false, M, _, _, _, _, _, _>(self, locate, |pair| pair, &bins)
    }
}

impl<M: Mode, C: Chain<M>> Histogram<M> for C {}

/// What [`Bins::locate`] gives, and a weight.
type Located<W> = ((usize, bool), W);

/// `split` gives what the bins take of an item, and its weight. In a count, the former is the item. `locate` makes an
/// operator that does that and finds the bin, which takes longer than a short pass on the CPU.
#[inline(always)]
fn tally<
    const IS_COUNT: bool,
    M: Mode,
    I,
    T,
    W: Number,
    C: Number,
    V: Collection<C, M>,
    F: Op<I, Located<W>, M>,
>(
    items: impl Chain<M, Item = I>,
    locate: impl FnOnce() -> F,
    split: impl Fn(I) -> (T, W) + Sync,
    bins: &impl Bins<T, M>,
) -> Result<V> {
    let (device, count) = (items.runner(), bins.count());
    let mut totals = V::for_slots(device, count)?;
    if gpu_of::<M>(device).is_some() || cpu::is_tallied_by_region(items.positions(), count, IS_COUNT) {
        tally_located(items.map(locate()), totals.slots(count)?, IS_COUNT)?;
    } else {
        let (plan, sink) = (&mut Plan::default(), totals.slots(count)?);
        pass::describe_in(&items, plan)?;
        bins.describe(plan);
        plan.check_device::<M>(device)?;
        sink.describe(count, Part::default(), plan)?;
        let locate = |items: &[T], found: &mut _| bins.locate_all(items, found);
        pass::on_host::<M, _>(
            device,
            plan,
            None,
            #[inline(always)]
            |chunks| {
                // SAFETY: the bins take only keys, and give each a number. The sink is new, and in the host's memory.
                unsafe {
                    cpu::tally::<IS_COUNT, M, I, T, W, C>(chunks, &items, split, &locate, slots_of(sink))
                }
            },
        )?;
    }
    // SAFETY: the pass has written every total, or poisoned them all.
    unsafe { totals.assume_filled(count) };
    Ok(totals)
}

#[inline(never)]
fn tally_located<M: Mode, W: Number, C: Number>(
    located: impl Chain<M, Item = Located<W>>,
    sink: impl Sink<Item = C>,
    is_count: bool,
) -> Result<()> {
    let pairs = located
        .filter(M::own::<Located<W>, bool>(op!(|((_, is_inside), _)| is_inside)))
        .map(M::own::<Located<W>, (usize, W)>(op!(|((bin, _), weight)| (bin, weight))));
    let (device, plan) = (pairs.runner(), &mut Plan::default());
    pass::describe_in(&pairs, plan)?;
    sink.describe(sink.room(), Part::default(), plan)?;
    match gpu_of::<M>(device) {
        Some(gpu) => gpu::histogram(gpu, plan, gpu::Tally { weight: Type::of::<W>(), is_count }, sink.room()),
        None => pass::on_host::<M, _>(device, plan, Some(size_of::<(usize, W)>()), |chunks| {
            // SAFETY: the sink is new, and in the host's memory.
            cpu::tally_by_region::<M, W, C>(chunks, &pairs, device, unsafe { slots_of(sink) })
        }),
    }
}

/// # Safety
/// The sink is a slice in the host's memory, which nothing else uses meanwhile.
#[inline(always)]
unsafe fn slots_of<'a, C>(sink: impl Sink<Item = C> + 'a) -> &'a mut [MaybeUninit<C>] {
    // SAFETY: the caller's promise is passed on.
    unsafe { slice::from_raw_parts_mut(sink.as_host_slice().expect("it is a slice").cast(), sink.room()) }
}
