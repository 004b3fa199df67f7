//! Takes each value of a chain to the index that it is paired with.

use super::rule::{Apply, FirstInBounds, InBounds};
use super::{
    Chain, Column, Data, Equate, ExactChain, IntoChain, IterMut, Mode, Neighbours, Repeat, RunKeys, Sink,
    Zip, gpu_of, kept, pass,
};
use crate::cpu;
use crate::cpu::{Chunks, Sharing};
use crate::device::{Access, Gpu};
use crate::gpu::{self, Manner};
use crate::plan::{self, Plan, Window};
use crate::{Defer, DeviceVec, Element, Integer, OnDevice, OnHost, Op2, Position, Result, SortColumn};
use crate::{deferred, op, sort};

/// If a filter's source has more bytes of pairs than this, waiting for their number costs less than the memory might.
const MAX_UNCOUNTED_BYTES: usize = 1 << 30;

/// What a chain of `(index, value)` can do to a vector or a mutable slice. Items that no index names keep their values.
/// An index that is negative or past the end is a fault.
///
/// To scatter only some of the values, [`filter`](Chain::filter) the pairs.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (ids, values) = (dev.upload(&[2u32, 1, 0])?, dev.upload(&[7, -8, 9])?);
/// let mut out = dev.upload(&[0; 4])?;
/// ids.iter().zip(&values).filter(op!(|(_, value)| value > 0)).scatter(&mut out)?;
/// assert_eq!(out.to_vec()?, [9, 0, 7, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// On the CPU, all but `scatter_unique` may take scratch for the pairs. An H100 does too, if there is room, when the
/// target is much larger than its cache.
#[impel_macros::profiled]
pub trait Scatter<I: Position, T: Data<M>, M: Mode = OnDevice>: Chain<M, Item = (I, T)> {
    /// Stores each value at its index. Where an index repeats, one whole value wins, and which may differ between runs.
    ///
    /// A GPU stores aligned items of 1, 2, 4 or 8 bytes in one access, and NVIDIA's those of 16 too. Others cost an
    /// atomic for each value, and a bit of scratch for each item of the target, which
    /// [`scatter_unique`](Self::scatter_unique) does without.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut rank = [0; 3];
    /// [2, 0, 1].par().zip([10, 20, 30].par()).scatter(rank.par_mut())?;
    /// assert_eq!(rank, [20, 30, 10]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("scatter_if", "index_put"))]
    #[track_caller]
    fn scatter<'a, Via>(self, target: impl IntoChain<M, Via, Chain = IterMut<'a, T, M>>) -> Result<()>
    where
        T: 'a,
    {
        let target = target.into_chain().0;
        let pairs = checked(self, target.len);
        match gpu_of::<M>(pairs.runner()) {
            Some(gpu) => on_gpu(gpu, &pairs, target, Manner::Whole),
            None if const { cpu::is_stored_whole::<T>() } => {
                // SAFETY: the index is in bounds, and all that the pass does to the target is the same.
                in_any_order(&pairs, target, move |index, value| unsafe {
                    cpu::store_whole(target.host_pointer(0), index, value)
                })
            }
            // SAFETY: the index is in bounds, and no other thread has it.
            None => in_order(&pairs, target, move |index, value| unsafe { target.write(index, value) }),
        }
    }

    /// As [`scatter`](Self::scatter), for indices that do not repeat. They are still checked against the length.
    ///
    /// # Safety
    /// No two pairs have the same index.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut rows = dev.upload(&[[0u64; 4]; 2])?;
    /// // SAFETY: `1 - i` is another index for each `i`.
    /// unsafe { dev.range(0..2u64).map(op!(|i| (1 - i, [i; 4]))).scatter_unique(&mut rows) }?;
    /// assert_eq!(rows.to_vec()?, [[1; 4], [0; 4]]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[track_caller]
    unsafe fn scatter_unique<'a, Via>(
        self,
        target: impl IntoChain<M, Via, Chain = IterMut<'a, T, M>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        let target = target.into_chain().0;
        let pairs = checked(self, target.len);
        match gpu_of::<M>(pairs.runner()) {
            Some(gpu) => on_gpu(gpu, &pairs, target, Manner::Unique),
            // SAFETY: the index is in bounds, and the caller promises that no other pair has it.
            None => in_any_order(&pairs, target, move |index, value| unsafe { target.write(index, value) }),
        }
    }

    /// Replaces each item with the total under `op` of itself and the values for its index, in their order.
    ///
    /// `op` must be associative. It need not commute, and needs no identity. Floats give the same bits on each run on
    /// one kind of device.
    ///
    /// On a GPU, a lone wrapping sum, `min`, `max`, `&`, `|` or `^` of integers of 32 or 64 bits is one atomic for each
    /// value. For any other operator the pairs are collected and sorted. That waits only after a filter of over 1 GiB of
    /// pairs, for their number.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (shops, sales) = (dev.upload(&[1u8, 0, 1])?, dev.upload(&[0.5, 2.0, 4.0])?);
    /// let mut totals = dev.upload(&[10.0; 3])?;
    /// shops.iter().zip(&sales).scatter_reduce(&mut totals, op!(|a, b| a + b))?;
    /// assert_eq!(totals.to_vec()?, [12.0, 14.5, 10.0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("scatter_add", "index_add"))]
    #[track_caller]
    fn scatter_reduce<'a, Via>(
        self,
        target: impl IntoChain<M, Via, Chain = IterMut<'a, T, M>>,
        op: impl Op2<T, T, T, M>,
    ) -> Result<()>
    where
        T: 'a;
}

impl<I: Position, T: Element, C: Chain<Item = (I, T)>> Scatter<I, T> for C {
    fn scatter_reduce<'a, Via>(
        self,
        target: impl IntoChain<OnDevice, Via, Chain = IterMut<'a, T>>,
        op: impl Op2<T, T, T>,
    ) -> Result<()> {
        let target = target.into_chain().0;
        let pairs = checked(self, target.len);
        let Some(gpu) = gpu_of::<OnDevice>(pairs.runner()) else { return fold_on_cpu(&pairs, target, op) };
        match gpu::atomic_form(gpu, plan::Type::of::<T>(), OnDevice::describe::<T, T, T>(&op)?) {
            Some(operation) => on_gpu(gpu, &pairs, target, Manner::Atomic(operation)),
            None if u32::try_from(target.len).is_ok() => {
                fold_by_sorting(pairs.map(op!(|(index, value)| (index as u32, value))), target, op)
            }
            None => fold_by_sorting(pairs, target, op),
        }
    }
}

impl<I: Position, T: Data<OnHost>, C: Chain<OnHost, Item = (I, T)>> Scatter<I, T, OnHost> for C {
    fn scatter_reduce<'a, Via>(
        self,
        target: impl IntoChain<OnHost, Via, Chain = IterMut<'a, T, OnHost>>,
        op: impl Op2<T, T, T, OnHost>,
    ) -> Result<()>
    where
        T: 'a,
    {
        let target = target.into_chain().0;
        fold_on_cpu(&checked(self, target.len), target, op)
    }
}

#[track_caller]
fn checked<C>(pairs: C, len: usize) -> Apply<C, FirstInBounds> {
    Apply(pairs, FirstInBounds(InBounds::new(len)))
}

/// Sets the items of `target` to `value` where `is_replaced` says, and does not write the others.
pub(crate) fn store_where<M: Mode, T: Data<M>>(
    gpu: Gpu<'_>,
    is_replaced: impl ExactChain<M, Item = bool>,
    value: T,
    target: Column<'_, T, M>,
) -> Result<()> {
    let pairs = Repeat::<T, M>::new(is_replaced.runner(), value, target.len).enumerate();
    on_gpu(gpu, &kept(Zip(pairs, is_replaced)), target, Manner::InStep)
}

#[inline(always)]
fn in_any_order<M: Mode, T: Data<M>>(
    pairs: &impl Chain<M, Item = (usize, T)>,
    target: Column<'_, T, M>,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    let plan = &mut Plan::default();
    describe_in(pairs, target, plan)?;
    pass::on_host::<M, _>(pairs.runner(), plan, None, |chunks| {
        cpu::in_any_order(chunks, pairs, target, place)
    })
}

fn describe<'a, M: Mode, T: Data<M>>(
    pairs: &'a impl Chain<M, Item = (usize, T)>,
    target: Column<'a, T, M>,
) -> Result<(Plan<'a>, plan::Column)> {
    let mut plan = Plan::default();
    describe_in(pairs, target, &mut plan).map(|column| (plan, column))
}

#[inline(always)]
fn describe_in<'a, M: Mode, T: Data<M>>(
    pairs: &'a impl Chain<M, Item = (usize, T)>,
    target: Column<'a, T, M>,
    plan: &mut Plan<'a>,
) -> Result<plan::Column> {
    pass::describe_in(pairs, plan)?;
    pairs.runner().check_same(target.device())?;
    Ok(target.describe(Access::Update, &Window::whole(target.len), plan))
}

fn on_gpu<M: Mode, T: Data<M>>(
    gpu: Gpu<'_>,
    pairs: &impl Chain<M, Item = (usize, T)>,
    target: Column<'_, T, M>,
    manner: Manner,
) -> Result<()> {
    let (plan, column) = describe(pairs, target)?;
    gpu::scatter(gpu, pairs.runner(), plan, (column, target.len), manner)
}

#[inline(always)]
fn in_order<M: Mode, T: Data<M>>(
    pairs: &impl Chain<M, Item = (usize, T)>,
    target: Column<'_, T, M>,
    place: impl Fn(usize, T) + Copy + Sync,
) -> Result<()> {
    let plan = &mut Plan::default();
    describe_in(pairs, target, plan)?;
    pass::on_host::<M, _>(pairs.runner(), plan, Some(size_of::<(usize, T)>()), |chunks| {
        cpu::in_order(chunks, pairs, target, place)
    })
}

fn fold_by_sorting<K: Integer + Position + Equate, T: Element, C: Chain<Item = (K, T)>>(
    pairs: C,
    target: Column<'_, T, OnDevice>,
    op: impl Op2<T, T, T>,
) -> Result<()> {
    pairs.runner().check_same(target.device())?;
    let plan = pass::describe(&pairs)?;
    let (most, is_limited) = (plan.most_items(), plan.limit.is_some());
    drop(plan);
    if is_limited || C::IS_FILTERED && most.saturating_mul(size_of::<(K, T)>()) <= MAX_UNCOUNTED_BYTES {
        // SAFETY: both the sort and the reduction stop at the length.
        let ((mut indices, mut values), len) = unsafe { deferred::unzip(&pairs, most) }?;
        let terms = sort::Terms { limit: Some(&len), ..sort::Terms::STABLE };
        sort::by_first_column(indices.column(), values.column(), terms)?;
        return fold_runs(indices.iter().prefix(&len), &values, target, op);
    }
    let (mut indices, mut values) = pairs.unzip()?;
    sort::by_first_column(indices.column(), values.column(), sort::Terms::STABLE)?;
    fold_runs(indices.iter(), &values, target, op)
}

fn fold_runs<K: Integer + Position + Equate, T: Element>(
    indices: impl RunKeys<Item = K>,
    values: &DeviceVec<T>,
    target: Column<'_, T, OnDevice>,
    op: impl Op2<T, T, T>,
) -> Result<()> {
    // What a fault leaves in place of an index need not be in bounds.
    let totals = checked(indices.runs().reduce(values, &op), target.len);
    let (mut plan, column) = describe(&totals, target)?;
    let op = plan.operator(OnDevice::describe::<T, T, T>(&op)?);
    let gpu = gpu_of::<OnDevice>(totals.runner()).expect("only a GPU sorts the pairs");
    gpu::scatter(gpu, totals.runner(), plan, (column, target.len), Manner::Fold(op))
}

#[inline]
fn fold_on_cpu<M: Mode, T: Data<M>>(
    pairs: &impl Chain<M, Item = (usize, T)>,
    target: Column<'_, T, M>,
    op: impl Op2<T, T, T, M>,
) -> Result<()> {
    let op = &op;
    let combine = move |a, b| M::value::<T>(op(M::argument::<T>(a), M::argument::<T>(b)));
    let place = move |index, value| {
        // SAFETY: the index is in bounds, and no other thread has it.
        let item = unsafe { &mut *target.host_pointer(index) };
        *item = combine(*item, value);
    };
    let mut plan = Plan::default();
    describe_in(pairs, target, &mut plan)?;
    plan.operator_of::<M>(op, || M::describe::<T, T, T>(op))?;
    // Tables need no buffer, and so allow longer chunks.
    let is_few = cpu::suits_tables::<T>(Chunks::new(plan.len, 0, Sharing::Free), target.len);
    let buffered = if is_few { 0 } else { size_of::<(usize, T)>() };
    pass::on_host::<M, _>(pairs.runner(), &plan, Some(buffered), |chunks| {
        match cpu::suits_tables::<T>(chunks, target.len) {
            // SAFETY: the indices are checked.
            true => unsafe { cpu::through_tables(chunks, pairs, target.len, combine, place) },
            false => cpu::in_order(chunks, pairs, target, place),
        }
    })
}
