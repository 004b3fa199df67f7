//! Runs the pass that picks out items with their positions in the source.

use std::array;
use std::cmp::Ordering;

use super::pass::{describe_in, on_host};
use super::{Chain, Cursor, Data, Mode, Promised, Reduction, gpu_of, same_source};
use crate::cpu::{self, Chunk};
use crate::device::Gpu;
use crate::gpu::{self, Wanted};
use crate::plan::{Plan, Window};
use crate::{Op2, Result};

/// The first item. The pass stops soon after it. `K` is the mode in which the items are known to be data.
#[inline]
pub(super) fn first<M: Mode, K, T: Data<K>>(chain: &impl Chain<M, Item = T>) -> Result<Option<(usize, T)>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan)?;
    match gpu_of::<M>(chain.runner()) {
        Some(gpu) => Ok(on_gpu::<K, T, 1>(gpu, &plan, Wanted::First)?.map(|[first]| first)),
        None => on_host::<M, _>(chain.runner(), &plan, None, |chunks| cpu::first(chunks, chain)),
    }
}

/// The first of the extreme items at each of the `ends`, which are true for the greatest.
pub(super) fn extremes<M: Mode, T: Data<M>, const N: usize>(
    chain: &impl Chain<M, Item = T>,
    ends: [bool; N],
    compare: impl Op2<T, T, Ordering, M>,
) -> Result<Option<[(usize, T); N]>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan)?;
    let operator = plan.operator_of::<M>(&compare, || M::describe::<T, T, Ordering>(&compare))?;
    if let Some(gpu) = gpu_of::<M>(chain.runner()) {
        return on_gpu::<M, T, N>(gpu, &plan, Wanted::Extremes { compare: operator, ends: &ends });
    }
    let precedes = |a, b| M::value::<Ordering>(compare(M::argument::<T>(a), M::argument::<T>(b))).is_lt();
    let combine = |earlier: [(usize, T); N], later: [(usize, T); N]| {
        array::from_fn(|end| {
            let (earlier, later) = (earlier[end], later[end]);
            let displaces =
                if ends[end] { precedes(earlier.1, later.1) } else { precedes(later.1, earlier.1) };
            if displaces { later } else { earlier }
        })
    };
    let reduction = Reduction { combine, identity: None, initial: None, is_exact: true };
    on_host::<M, _>(chain.runner(), &plan, None, |chunks| cpu::reduce(chunks, &Entrants(chain), &reduction))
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

/// On the CPU, each item with its position, once for each end.
struct Entrants<'c, C, const N: usize>(&'c C);

impl<M: Mode, C: Chain<M, Item: Copy>, const N: usize> Chain<M> for Entrants<'_, C, N> {
    type Item = [(usize, C::Item); N];
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(0);

    fn describe<'a>(&'a self, _: Window, _: &mut Plan<'a>) -> Result<()> {
        unreachable!("the chain inside is described")
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let (start, base) = (chunk.start, unsafe { self.0.cursor(chunk) });
        // SAFETY: as above.
        Promised(move |index| Some([(start + index, unsafe { base.item(index) }?); N]))
    }
}
