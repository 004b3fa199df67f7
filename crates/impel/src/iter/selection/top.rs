//! Keeps the first few items by a key, of a chain or of each of its segments.

use std::marker::PhantomData;

use super::Quota;
use super::tournament::{first_positions, is_worth_narrowing};
use crate::device::Gpu;
use crate::iter::reread::{Reread, Spill};
use crate::iter::{Collection, Column, Data, Mode, Sink, gpu_of, order, pass};
use crate::key::KeyType;
use crate::plan::{Part, Plan};
use crate::prelude::*;
use crate::segments::Cuts;
use crate::{Integer, OnDevice, Position, Result, SortColumn, cpu, gpu};

/// As [`first_k`] of items that are their own keys. Where a GPU would sort them all, `sort` does that to a copy, which
/// spares it their positions.
#[inline]
pub(super) fn first_items<M: Mode, T: Key + Data<M>, K: Key, V: Collection<T, M> + SortColumn<T, M>>(
    chain: &impl Chain<M, Item = T>,
    k: usize,
    key: impl Op<T, K>,
    sort: impl FnOnce(Column<'_, T, M>) -> Result<()>,
) -> Result<V> {
    if const { !M::IS_HOST } && gpu_of::<M>(chain.runner()).is_some() {
        let is_most = k.min(chain.positions()) > gpu::MAX_TOP_K_SLOTS && k > chain.positions() / 2;
        if is_most || K::BITS_OF_KEY > u128::BITS && k > 0 && !is_worth_narrowing(chain) {
            let mut all: V = pass::collect(chain)?;
            let len = all.column().len.min(k);
            sort(all.column())?;
            // SAFETY: it has that many.
            unsafe { all.assume_filled(len) };
            return pass::trimmed(all, len);
        }
    }
    first_k(chain, (None, k), key, super::alone())
}

/// The `k` first items of each segment in the order of `key`, each as `finish` makes it of the item and its position.
/// Both operators are the library's own, and may run any number of times.
#[inline]
pub(super) fn first_k<M: Mode, C: Chain<M, Item: Data<M>>, K: Key, R, V: Collection<R, M>>(
    chain: &C,
    (cuts, k): (Option<Cuts<'_>>, usize),
    key: impl Op<C::Item, K>,
    finish: impl Op<(C::Item, usize), R>,
) -> Result<V> {
    let device = chain.runner();
    let mut result;
    let len = {
        let plan = &mut Plan::default();
        pass::describe_in(chain, plan)?;
        let quota = &mut Quota::new(device, plan.most_items(), cuts, k)?;
        result = V::for_slots(device, quota.total)?;
        match gpu_of::<M>(device) {
            Some(gpu) if const { !M::IS_HOST } => on_gpu(gpu, chain, quota, (&key, &finish), &mut result)?,
            _ => {
                let sink = result.slots(quota.total)?;
                // A stage that totals runs has one position more than it can have items.
                quota.cuts = cuts.unwrap_or(Cuts::Every(plan.len.max(1)));
                sink.describe(quota.total, Part::default(), plan)?;
                let contest = Operators { key, finish, sink, types: PhantomData };
                pass::on_host::<M, _>(
                    device,
                    plan,
                    None,
                    #[inline(always)]
                    |chunks| cpu::top_k(chunks, chain, quota, &contest),
                )?
            }
        }
    };
    // SAFETY: the pass has written that many, or poisoned them all.
    unsafe { result.assume_filled(len) };
    pass::trimmed(result, len)
}

/// The operators of [`first_k`], as the CPU takes them.
struct Operators<T, K, F, G, S> {
    key: F,
    finish: G,
    sink: S,
    types: PhantomData<fn(T) -> K>,
}

impl<T: Copy + Send + Sync, K: Key, F: Op<T, K>, G: Op<(T, usize), S::Item>, S: Sink> cpu::Contest
    for Operators<T, K, F, G, S>
{
    type Item = T;
    type Key = K;
    // A result that has a position is larger than its item, and one that has lost its label is smaller.
    const IS_BARE: bool =
        size_of::<T>() == size_of::<K>() && size_of::<T>() == size_of::<S::Item>() && !K::HAS_FLOAT_DIGITS;
    // That is a number, or a number with a label of its own size.
    const IS_FOR_VECTORS: bool =
        size_of::<K>() <= 8 && (size_of::<T>() == size_of::<K>() || size_of::<S::Item>() == size_of::<K>());

    #[inline(always)]
    fn key(&self, item: T) -> K {
        OnDevice::value::<K>((self.key)(OnDevice::argument(item)))
    }

    #[inline(always)]
    fn award(&self, index: usize, item: T, position: usize) {
        let result = OnDevice::value::<S::Item>((self.finish)(OnDevice::argument((item, position))));
        // SAFETY: each index of the result is given once.
        unsafe { self.sink.write(index, result) };
    }
}

/// Counts the items that it puts in the slots of `result`.
fn on_gpu<M: Mode, T: Data<M>, K: Key, R>(
    gpu: Gpu<'_>,
    chain: &impl Chain<M, Item = T>,
    quota: &Quota<'_>,
    operators: (&impl Op<T, K>, &impl Op<(T, usize), R>),
    result: &mut impl Collection<R, M>,
) -> Result<usize> {
    if let Some(len) = on_chip(gpu, chain, quota, operators, result)? {
        return Ok(len);
    }
    if let Some(items) = Reread::of(chain)? {
        return by_sorting(items, quota, operators, result);
    }
    let spill = Spill::of(chain)?;
    let items = spill.iter();
    let shorter =
        (items.len() < chain.positions()).then(|| Quota::new(chain.runner(), items.len(), None, quota.k));
    let shorter = shorter.transpose()?;
    let quota = shorter.as_ref().unwrap_or(quota);
    match on_chip(gpu, &items, quota, operators, result)? {
        Some(len) => Ok(len),
        None => by_sorting(Reread::of_slice(&items), quota, operators, result),
    }
}

/// `None` if the back end's own selection cannot take this chain or quota.
fn on_chip<M: Mode, T, C: Chain<M, Item = T>, K: Key, R>(
    gpu: Gpu<'_>,
    chain: &C,
    quota: &Quota<'_>,
    (key, finish): (&impl Op<T, K>, &impl Op<(T, usize), R>),
    result: &mut impl Collection<R, M>,
) -> Result<Option<usize>> {
    let mut plan = pass::describe(chain)?;
    let Some(shape) = gpu::TopKShape::new(gpu.target(), &plan, quota, KeyType::of::<K>()) else {
        return Ok(None);
    };
    result.slots(quota.total)?.describe(quota.total, Part::default(), &mut plan)?;
    let ranking = gpu::Ranking {
        ty: KeyType::of::<K>(),
        key: plan.operator(OnDevice::describe::<T, (), K>(|item, _| key(item))?),
        finish: plan.operator(OnDevice::describe::<(T, usize), (), R>(|pair, _| finish(pair))?),
    };
    let counter = C::IS_FILTERED.then(|| DeviceVec::from_elem(chain.runner(), 0u32, 1)).transpose()?;
    gpu::top_k(gpu, plan, quota, (shape, ranking), counter.as_ref())?;
    counter.map_or(Ok(quota.total), |counter| Ok(counter.read(0)? as usize)).map(Some)
}

fn by_sorting<M, T: Copy, K: Key, R>(
    items: impl IndexedChain<Item = T> + Copy,
    quota: &Quota<'_>,
    (key, finish): (&impl Op<T, K>, &impl Op<(T, usize), R>),
    result: &mut impl Collection<R, M>,
) -> Result<usize> {
    match u32::try_from(items.len()) {
        _ if quota.total == 0 => Ok(()),
        Ok(_) => store(items, &kept_positions::<K, u32>(items.map(key), quota)?, finish, result),
        Err(_) => store(items, &kept_positions::<K, usize>(items.map(key), quota)?, finish, result),
    }?;
    Ok(quota.total)
}

fn store<M, T, I: Integer + Position, R>(
    items: impl IndexedChain<Item = T> + Copy,
    positions: &DeviceVec<I>,
    finish: &impl Op<(T, usize), R>,
    result: &mut impl Collection<R, M>,
) -> Result<()> {
    let kept =
        items.gather(positions).zip(positions.iter().map(op!(|position: I| usize::cast_from(position))));
    pass::write(&kept.map(finish), result.slots(positions.len())?, None)
}

/// The positions of the keys that the quota keeps, which are not none.
fn kept_positions<K: Key, I: Integer>(
    keys: impl IndexedChain<Item = K> + Clone,
    quota: &Quota<'_>,
) -> Result<DeviceVec<I>> {
    let (indices, k) = (keys.runner().range(0..quota.total), quota.k);
    if quota.cuts.count(keys.len()) == 1 {
        return first_positions(keys, k);
    }
    let order = order::argsort::<OnDevice, K, I>(keys, Some(quota.cuts))?;
    let (Cuts::At(segments), Some(ends)) = (quota.cuts, &quota.ends) else {
        let each = quota.cuts.longest(order.len());
        return indices.map(op!(|index| order[index / k * each + index % k])).collect();
    };
    let (offsets, ends) = (segments.offsets(), ends.as_slice());
    let positions = indices.map(op!(|index| {
        let segment = ends.partition_point(|&end| end <= index);
        order[offsets[segment] + index - if segment > 0 { ends[segment - 1] } else { 0 }]
    }));
    positions.collect()
}
