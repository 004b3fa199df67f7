//! Runs the pass that combines all of a chain's items.

use impel_ir::trace::{Value, branch};

use super::{Chain, Data, Mode, describe_in, gpu_of, on_host};
use crate::key::{displaces, trace_precedes};
use crate::operator::{Description, built_in};
use crate::plan::{Plan, Type};
use crate::{Key, Number, OnDevice, Op2, Result, cpu, gpu, op};

/// How to combine items.
pub(crate) struct Reduction<T, F> {
    pub(crate) combine: F,
    /// Stands in for the items that a filter drops.
    pub(crate) identity: Option<T>,
    /// Comes before the first item.
    pub(crate) initial: Option<T>,
    /// Whether the grouping is known not to matter.
    pub(crate) is_exact: bool,
}

/// `K` is the mode in which the items are known to be data.
#[inline]
fn reduce<const IS_BUILT_IN: bool, M: Mode, K, C: Chain<M, Item = T>, T: Data<K>>(
    chain: &C,
    reduction: Reduction<T, impl Fn(T, T) -> T + Sync>,
    (op, describe): (&impl Sized, impl FnOnce() -> Result<Description>),
) -> Result<Option<T>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan)?;
    let operator = plan.operator_of::<M>(op, describe)?;
    let Some(gpu) = gpu_of::<M>(chain.runner()) else {
        return on_host::<M, _>(chain.runner(), &plan, None, |chunks| {
            let is_light = IS_BUILT_IN && !plan.nodes.has_stages;
            cpu::reduce(
                if is_light { chunks.light(size_of::<T>()) } else { chunks.paced(chain) },
                chain,
                &reduction,
            )
        });
    };
    let [identity, initial] =
        [reduction.identity, reduction.initial].map(|value| Some(value?.push(&mut plan.arguments)));
    let ty: Type = T::TYPE;
    let total = gpu::reduce(gpu, &plan, gpu::Reduction { ty, operator, identity, initial })?;
    // SAFETY: on a GPU the items are elements, and the kernel wrote one.
    Ok(total.map(|bytes| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }).or(reduction.initial))
}

#[inline]
pub(super) fn reduce_with<M: Mode, T: Data<M>>(
    chain: &impl Chain<M, Item = T>,
    initial: Option<T>,
    op: impl Op2<T, T, T, M>,
) -> Result<Option<T>> {
    let combine = |a, b| M::value::<T>(op(M::argument::<T>(a), M::argument::<T>(b)));
    let reduction = Reduction { combine, identity: None, initial, is_exact: false };
    reduce::<false, M, M, _, _>(chain, reduction, (&op, || M::describe::<T, T, T>(&op)))
}

fn operands(arguments: &[Value]) -> (Value, Value) {
    (arguments[1].field(0), arguments[1].field(1))
}

#[inline]
pub(super) fn sum<M: Mode, T: Number>(chain: &impl Chain<M, Item = T>) -> Result<T> {
    let reduction =
        Reduction { combine: T::plus, identity: Some(T::EMPTY_SUM), initial: None, is_exact: T::IS_EXACT };
    let add = || OnDevice::describe::<T, T, T>(adding::<T>());
    Ok(reduce::<true, M, OnDevice, _, _>(chain, reduction, (&(), add))?.unwrap_or(T::EMPTY_SUM))
}

pub(super) fn product<M: Mode, T: Number>(chain: &impl Chain<M, Item = T>) -> Result<T> {
    let reduction =
        Reduction { combine: T::times, identity: Some(T::ONE), initial: None, is_exact: T::IS_EXACT };
    let multiply =
        || Ok(Description::built_in(|_, arguments| Some(operands(arguments).0 * operands(arguments).1)));
    Ok(reduce::<true, M, OnDevice, _, _>(chain, reduction, (&(), multiply))?.unwrap_or(T::ONE))
}

#[inline]
pub(super) fn extreme<const IS_MAX: bool, M: Mode, K: Key>(
    chain: &impl Chain<M, Item = K>,
) -> Result<Option<K>> {
    // The best of large items is better left where it is than passed through each step.
    if const { size_of::<K>() > 32 } && gpu_of::<M>(chain.runner()).is_none() {
        let mut plan = Plan::default();
        describe_in(chain, &mut plan)?;
        let displaces = |_, best, later| displaces::<IS_MAX, K>(&best, &later);
        let found =
            on_host::<M, _>(chain.runner(), &plan, None, |chunks| cpu::extremes(chunks, chain, &displaces))?;
        return Ok(found.map(|[(_, best)]| best));
    }
    let reduction =
        Reduction { combine: K::better_key::<IS_MAX>, identity: None, initial: None, is_exact: false };
    let choose = || OnDevice::describe::<K, K, K>(choosing::<IS_MAX, K>());
    reduce::<true, M, OnDevice, _, _>(chain, reduction, (&(), choose))
}

/// The least and the greatest, on the CPU. With no positions to track, a loop over integers vectorises whole.
#[inline]
pub(super) fn bounds_on_host<M: Mode, K: Key>(chain: impl Chain<M, Item = K>) -> Result<Option<(K, K)>> {
    let pairs = chain.map(M::own::<K, (K, K)>(op!(|item| (item, item))));
    let mut plan = Plan::default();
    describe_in(&pairs, &mut plan)?;
    let combine = |a: (K, K), b: (K, K)| (a.0.better_key::<false>(b.0), a.1.better_key::<true>(b.1));
    let reduction = Reduction { combine, identity: None, initial: None, is_exact: true };
    on_host::<M, _>(pairs.runner(), &plan, None, |chunks| cpu::reduce(chunks, &pairs, &reduction))
}

/// The operator that adds numbers, and wraps.
pub(crate) fn adding<T: Number>() -> impl Op2<T, T, T> {
    // This closure has no size, so a plan for the CPU need not describe it.
    |a, b| built_in(T::plus, |_, arguments| Some(operands(arguments).0 + operands(arguments).1))(a, b)
}

/// The operator that gives the greater or the lesser of two keys, or the first if they are equal.
pub(crate) fn choosing<const IS_MAX: bool, K: Key>() -> impl Op2<K, K, K> {
    built_in(K::better_key::<IS_MAX>, |_, arguments| {
        let (a, b) = operands(arguments);
        let is_better = if IS_MAX { trace_precedes::<K>(a, b) } else { trace_precedes::<K>(b, a) };
        branch(is_better, &|| Some(b), &|| Some(a))
    })
}
