//! Runs the pass that picks out items with their positions in the source.

use std::array;
use std::cmp::Ordering;

use super::pass::{describe_in, on_host};
use super::{Chain, Data, Mode, gpu_of};
use crate::device::Gpu;
use crate::gpu::{self, Wanted};
use crate::plan::Plan;
use crate::{Op2, Result, cpu};

/// The first item. The pass stops soon after it. `K` is the mode in which the items are known to be data.
#[inline]
pub(super) fn first<M: Mode, K, T: Data<K>>(chain: &impl Chain<M, Item = T>) -> Result<Option<(usize, T)>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan)?;
    match gpu_of::<M>(chain.runner()) {
        Some(gpu) => Ok(on_gpu::<K, T, 1>(gpu, &plan, Wanted::First)?.map(|[first]| first)),
        None => on_host::<M, _>(chain.runner(), &plan, None, |chunks| cpu::first(chunks.paced(chain), chain)),
    }
}

/// Which ends of an order are wanted. As a type, it is known within the CPU's loops.
pub(super) trait Ends<const N: usize> {
    const ARE_GREATEST: [bool; N];
}

pub(super) struct Least;
pub(super) struct Greatest;
pub(super) struct Both;

impl Ends<1> for Least {
    const ARE_GREATEST: [bool; 1] = [false];
}

impl Ends<1> for Greatest {
    const ARE_GREATEST: [bool; 1] = [true];
}

impl Ends<2> for Both {
    const ARE_GREATEST: [bool; 2] = [false, true];
}

/// The first of the extreme items at each of the ends.
#[inline]
pub(super) fn extremes<M: Mode, T: Data<M>, E: Ends<N>, const N: usize>(
    chain: &impl Chain<M, Item = T>,
    _: E,
    compare: impl Op2<T, T, Ordering, M>,
) -> Result<Option<[(usize, T); N]>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan)?;
    let operator = plan.operator_of::<M>(&compare, || M::describe::<T, T, Ordering>(&compare))?;
    if let Some(gpu) = gpu_of::<M>(chain.runner()) {
        return on_gpu::<M, T, N>(gpu, &plan, Wanted::Extremes { compare: operator, ends: &E::ARE_GREATEST });
    }
    let precedes = |a, b| M::value::<Ordering>(compare(M::argument::<T>(a), M::argument::<T>(b))).is_lt();
    let displaces = move |end: usize, best, later| {
        if E::ARE_GREATEST[end] { precedes(best, later) } else { precedes(later, best) }
    };
    on_host::<M, _>(chain.runner(), &plan, None, |chunks| {
        cpu::extremes(chunks.paced(chain), chain, &displaces)
    })
}

fn on_gpu<M, T: Data<M>, const N: usize>(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    wanted: Wanted<'_>,
) -> Result<Option<[(usize, T); N]>> {
    Ok(gpu::pick(gpu, plan, T::TYPE, wanted)?.map(|(positions, items)| {
        array::from_fn(|end| {
            // SAFETY: on a GPU the items are elements, and the kernel wrote one for each end.
            let item = unsafe { items[end * size_of::<T>()..].as_ptr().cast::<T>().read_unaligned() };
            (usize::from_le_bytes(positions.as_chunks().0[end]), item)
        })
    }))
}
