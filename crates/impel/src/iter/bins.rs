//! The ways to divide items among the bins of a [histogram](super::Histogram).

use std::hint::{black_box, select_unpredictable};
use std::iter::zip;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, RangeBounds};
use std::slice;

use super::edges::Edges;
use super::last_bin::LastBin;
use super::reread::Reread;
use super::{Data, ExactChain, IntoChain, Iter, Mode};
use crate::cpu::Scale;
use crate::cpu::simd::widened;
use crate::plan::Plan;
use crate::{Error, Integer, Key, Number, OnDevice, Op, Position, Result, op};

/// Fewer items do not repay a loop of their own.
const MIN_SCALED_ITEMS: usize = 128;

/// Bins for items of type `T`: what [`even`], [`by_edges`] or [`by_index`] gives, or a reference to that.
pub trait Bins<T, M = OnDevice>: Sealed + Sync {
    /// The number of bins.
    ///
    /// ```
    /// use impel::bins::{self, Bins};
    ///
    /// assert_eq!(Bins::<u32>::count(&bins::by_index(5)), 5);
    /// ```
    fn count(&self) -> usize;

    /// Gives a number, and whether that is the item's bin. If it is, it is below the count.
    #[doc(hidden)]
    fn locate(&self) -> impl Op<T, (usize, bool)>;

    /// Adds what [`locate_all`](Self::locate_all) reads to a plan.
    #[doc(hidden)]
    fn describe<'a>(&'a self, _plan: &mut Plan<'a>) {}

    /// For the CPU: writes each item's bin, or the count if it is in none. An `i32` can hold the count.
    #[doc(hidden)]
    fn locate_all(&self, items: &[T], bins: &mut [MaybeUninit<u32>]);
}

/// [`Bins::locate_all`], by a function like [`Bins::locate`].
#[inline(always)]
fn locate_each<T: Copy>(
    items: &[T],
    bins: &mut [MaybeUninit<u32>],
    count: usize,
    locate: impl Fn(T) -> (u32, bool) + Copy,
) {
    widened(
        #[inline(always)]
        move || {
            // A compiler that knew this for a `usize` would choose in lanes of that width.
            let (outside, locate) = (black_box(count as u32), locate);
            for (slot, &item) in zip(bins, items) {
                let (bin, is_inside) = locate(item);
                slot.write(select_unpredictable(is_inside, bin, outside));
            }
        },
    );
}

use sealed::Sealed;

mod sealed {
    /// The back ends trust a bin's number, so no other crate may make one.
    pub trait Sealed {}

    impl<B: Sealed> Sealed for &B {}
    impl<T> Sealed for super::Even<T> {}
    impl<T, M> Sealed for super::ByEdges<T, M> {}
    impl Sealed for super::ByIndex {}
}

impl<T, M, B: Bins<T, M>> Bins<T, M> for &B {
    fn count(&self) -> usize {
        B::count(self)
    }

    fn locate(&self) -> impl Op<T, (usize, bool)> {
        B::locate(self)
    }

    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        B::describe(self, plan);
    }

    fn locate_all(&self, items: &[T], bins: &mut [MaybeUninit<u32>]) {
        B::locate_all(self, items, bins);
    }
}

/// See [`even`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::bins::{self, Even};
///
/// let halves: Even<f32> = bins::even(0.0..1.0, 2)?;
/// assert_eq!([0.1, 0.6, 0.7].par().histogram::<u32>(halves)?, [1, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Even<T> {
    count: usize,
    first: T,
    /// The greatest item that is in a bin.
    last: T,
    /// The bins for each unit of a float.
    scale: f64,
    /// The same for an integer: a whole number, and two digits after the point.
    ratio: (u64, u64, u64),
    /// The same with one digit of 32 bits, if that is exact too, and the whole number is 0 or 1.
    short_ratio: Option<(bool, u32)>,
}

/// `count` bins of equal width that cover `range`, which is `low..high` or `low..=high`.
///
/// An integer `x` is in bin `(x - low) * count / width`, rounded down from the exact value, where `width` is the number
/// of integers in the range, at most 2^64. For floats the same is worked out in `f64`, alike on every device.
///
/// ```
/// use impel::{bins, prelude::*};
///
/// let v = Device::best()?.upload(&[0.0f32, 0.3, 0.5, 1.0, f32::NAN])?;
/// assert_eq!(v.iter().histogram::<u32>(bins::even(0.0..1.0, 2)?)?.to_vec()?, [2, 1]);
/// assert_eq!(v.iter().histogram::<u32>(bins::even(0.0..=1.0, 2)?)?.to_vec()?, [2, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("HistogramEven", "histogram_even", "histc"))]
pub fn even<T: Number>(range: impl RangeBounds<T>, count: usize) -> Result<Even<T>> {
    let (first, high, is_closed) = match (range.start_bound(), range.end_bound()) {
        (Bound::Included(&low), Bound::Included(&high)) => (low, high, true),
        (Bound::Included(&low), Bound::Excluded(&high)) => (low, high, false),
        _ => return Err(Error::InvalidArgument("bins need a range with both its ends".into())),
    };
    let refuse = |flaw: &str| {
        let dots = if is_closed { "..=" } else { ".." };
        Err(Error::InvalidArgument(format!("{count} bins over {first:?}{dots}{high:?}: {flaw}")))
    };
    if count == 0 {
        return refuse("there must be at least one");
    }
    if !(first < high || first == high && is_closed && T::IS_EXACT) {
        return refuse("the range has no width");
    }
    if T::IS_EXACT {
        let last = if is_closed { high } else { high - T::ONE };
        let Ok(span) = u64::try_from(u128::cast_from(last).wrapping_sub(u128::cast_from(first))) else {
            return refuse("the range has more than 2^64 integers");
        };
        let (ratio, short_ratio) = (ratio::<T>(count, u128::from(span) + 1), short_ratio(count, span));
        return Ok(Even { count, first, last, scale: 0.0, ratio, short_ratio });
    }
    let (bins, width) = (count as f64, f64::cast_from(high) - f64::cast_from(first));
    let scale = bins / width;
    if !width.is_finite() || !scale.is_finite() {
        return refuse("an `f64` cannot hold their width");
    }
    // Rounded up, so that an item on an edge is in the bin that starts there.
    let scale = if scale.mul_add(width, -bins) < 0.0 { scale.next_up() } else { scale };
    let last = match T::BITS_OF_KEY {
        _ if is_closed => high,
        32 => T::cast_from(f32::cast_from(high).next_down()),
        _ => T::cast_from(f64::cast_from(high).next_down()),
    };
    Ok(Even { count, first, last, scale, ratio: (0, 0, 0), short_ratio: None })
}

/// `count / width`, rounded up after two digits that are each as wide as an offset from the range's start. An offset
/// times the excess is then less than `1 / width`, so it never carries a product over a whole number.
fn ratio<T: Number>(count: usize, width: u128) -> (u64, u64, u64) {
    let digit_bits = if T::BITS_OF_KEY <= 32 { 32 } else { 64 };
    let first_rest = (count as u128 % width) << digit_bits;
    if T::BITS_OF_KEY <= 16 {
        // One digit is as wide as two offsets.
        return ((count as u128 / width) as u64, first_rest.div_ceil(width) as u64, 0);
    }
    let second_rest = (first_rest % width) << digit_bits;
    ((count as u128 / width) as u64, (first_rest / width) as u64, second_rest.div_ceil(width) as u64)
}

/// It is exact for widths up to 2^16, and for powers of two up to 2^32.
fn short_ratio(count: usize, span: u64) -> Option<(bool, u32)> {
    let (scaled, width) =
        (u64::from(u32::try_from(count).ok()?) << 32, u64::from(u32::try_from(span).ok()?) + 1);
    let (ratio, excess) = (scaled.div_ceil(width), (width - scaled % width) % width);
    (ratio >> 32 <= 1 && (span * excess) >> 32 == 0).then_some((ratio >> 32 == 1, ratio as u32))
}

impl<T: Number, M> Bins<T, M> for Even<T> {
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn locate(&self) -> impl Op<T, (usize, bool)> {
        let Self { count, first, last, scale, ratio: (whole, high, low), .. } = *self;
        let (last_bin, narrow) = (LastBin { number: count - 1 }, (high as u32, low as u32));
        let span = u32::cast_from(last).wrapping_sub(u32::cast_from(first));
        op!(|item: T| {
            let bin = if !T::IS_EXACT {
                last_bin.or_below((f64::cast_from(item) - f64::cast_from(first)) * scale) as u64
            } else if T::BITS_OF_KEY <= 32 {
                let offset = u32::cast_from(item).wrapping_sub(u32::cast_from(first)) as u64;
                let carry = if T::BITS_OF_KEY <= 16 { 0 } else { offset.wrapping_mul(narrow.1 as u64) >> 32 };
                let part = offset.wrapping_mul(narrow.0 as u64).wrapping_add(carry) >> 32;
                return (offset.wrapping_mul(whole).wrapping_add(part) as usize, offset as u32 <= span);
            } else {
                let offset = u64::cast_from(item).wrapping_sub(u64::cast_from(first));
                let carry = (offset as u128).wrapping_mul(low as u128) >> 64;
                let part = (offset as u128).wrapping_mul(high as u128).wrapping_add(carry) >> 64;
                offset.wrapping_mul(whole).wrapping_add(part as u64)
            };
            (bin as usize, (first <= item) & (item <= last))
        })
    }

    fn locate_all(&self, items: &[T], bins: &mut [MaybeUninit<u32>]) {
        let even @ Self { count, first, last, short_ratio, .. } = *self;
        if const { T::IS_EXACT }
            && let Some((is_whole, digit)) = short_ratio
        {
            let mut done = 0;
            if const { size_of::<T>() == size_of::<u32>() } && !is_whole && items.len() >= MIN_SCALED_ITEMS {
                let [first, last] = [first, last].map(u32::cast_from);
                let scale =
                    Scale { first, span: last.wrapping_sub(first), fraction: digit, outside: count as u32 };
                // SAFETY: they are integers of that size.
                done =
                    scale.locate(unsafe { slice::from_raw_parts(items.as_ptr().cast(), items.len()) }, bins);
            }
            let whole = black_box(if is_whole { u32::MAX } else { 0 });
            return locate_each(
                &items[done..],
                &mut bins[done..],
                count,
                #[inline(always)]
                move |item| {
                    let offset = u32::cast_from(item).wrapping_sub(u32::cast_from(first));
                    let part = (u64::from(offset) * u64::from(digit)) >> 32;
                    ((offset & whole).wrapping_add(part as u32), (first <= item) & (item <= last))
                },
            );
        }
        locate_each(
            items,
            bins,
            count,
            #[inline(always)]
            move |item| {
                // That changes nothing, but leaves `LastBin` only the way that vectorises.
                let even = Self { count: ((count - 1) & i32::MAX as usize) + 1, ..even };
                let locate = Bins::<T, M>::locate(&even);
                let (bin, is_inside) =
                    OnDevice::value::<(usize, bool)>(locate(OnDevice::argument::<T>(item)));
                (bin as u32, is_inside)
            },
        );
    }
}

/// See [`by_edges`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::bins::{self, ByEdges};
///
/// let dev = Device::best()?;
/// let decades: ByEdges<i32> = bins::by_edges(&dev.upload(&[1, 10, 100])?)?;
/// assert_eq!(dev.upload(&[5, 50, 60])?.iter().histogram::<u32>(&decades)?.to_vec()?, [1, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct ByEdges<T, M = OnDevice> {
    edges: Edges<T>,
    mode: PhantomData<fn() -> M>,
}

/// A bin from each of the `edges` up to the next, in the [default order](Key). No bin has its upper edge, not even the
/// last.
///
/// The edges are a vector or a slice, and are copied. There must be at least two. One that comes before its
/// predecessor is a fault, which on a GPU poisons the histograms, so that nothing has to wait.
///
/// ```
/// use impel::{bins, prelude::*};
///
/// let dev = Device::best()?;
/// let ages = bins::by_edges(&dev.upload(&[0, 18, 65, 200])?)?;
/// assert_eq!(dev.upload(&[17, 18, 40, 70, -1])?.iter().histogram::<u32>(&ages)?.to_vec()?, [1, 2, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("HistogramRange", "digitize"))]
pub fn by_edges<'a, T: Key + Data<M>, M: Mode, Via>(
    edges: impl IntoChain<M, Via, Chain = Iter<'a, T, M>>,
) -> Result<ByEdges<T, M>> {
    let edges = edges.into_chain();
    if edges.len() < 2 {
        return Err(Error::InvalidArgument(format!("bins need at least 2 edges, not {}", edges.len())));
    }
    Ok(ByEdges { edges: Edges::new(Reread::of_slice(&edges))?, mode: PhantomData })
}

impl<T: Key, M> Bins<T, M> for ByEdges<T, M> {
    fn count(&self) -> usize {
        self.edges.len() - 1
    }

    fn locate(&self) -> impl Op<T, (usize, bool)> {
        let (edges_through, count) = (self.edges.counter(), self.edges.len() - 1);
        op!(move |item: T| {
            let bin = edges_through(item).wrapping_sub(1);
            (bin, bin < count)
        })
    }

    fn describe<'a>(&'a self, plan: &mut Plan<'a>) {
        plan.touch(self.edges.usage());
    }

    fn locate_all(&self, items: &[T], bins: &mut [MaybeUninit<u32>]) {
        let count = self.edges.len() as u32 - 1;
        self.edges.count_all(items, bins).iter_mut().for_each(|bin| *bin = bin.wrapping_sub(1).min(count));
    }
}

/// See [`by_index`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::bins::{self, ByIndex};
///
/// let labels: ByIndex = bins::by_index(3);
/// assert_eq!([2u8, 0, 2].par().histogram::<u32>(labels)?, [1, 0, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ByIndex(usize);

/// `count` bins for integers that are their own bins' numbers. To compute the numbers, [`map`](crate::Chain::map) first.
///
/// ```
/// use impel::{bins, prelude::*};
///
/// let words = ["to", "be", "or", "not", "question"];
/// assert_eq!(words.par().map(|word| word.len()).histogram::<u64>(bins::by_index(4))?, [0, 0, 3, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias = "bincount")]
pub fn by_index(count: usize) -> ByIndex {
    ByIndex(count)
}

impl<I: Integer + Position, M> Bins<I, M> for ByIndex {
    fn count(&self) -> usize {
        self.0
    }

    fn locate(&self) -> impl Op<I, (usize, bool)> {
        let count = self.0;
        op!(|index: I| (usize::cast_from(index), usize::cast_from(index) < count))
    }

    fn locate_all(&self, items: &[I], bins: &mut [MaybeUninit<u32>]) {
        // In the items' own type, the most are compared at once. With no bins, 0 is the count anyway.
        let last = I::cast_from(u128::cast_from(I::MAX).min(self.0.saturating_sub(1) as u128));
        locate_each(
            items,
            bins,
            self.0,
            #[inline(always)]
            move |index| (u32::cast_from(index), (I::ZERO <= index) & (index <= last)),
        );
    }
}
