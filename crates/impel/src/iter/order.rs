//! What chains know about order: a sorted copy, the indices that would sort them, and whether they are sorted.

use std::marker::PhantomData;

use super::{
    Chain, Collection, Cursor, Data, ExactChain, IndexedChain, Mode, Promised, gpu_of, pass, range,
    same_source,
};
use crate::cpu::Chunk;
use crate::key::trace_precedes;
use crate::number::check_index;
use crate::operator::Description;
use crate::plan::{Node, Plan, Window};
use crate::segments::Cuts;
use crate::sort::Terms;
use crate::{Integer, Key, Op2, Result, SortColumn, gpu, sort};

pub(crate) fn sorted<M: Mode, K: Key + Data<M>, V: Collection<K, M> + SortColumn<K, M>>(
    chain: &impl Chain<M, Item = K>,
    cuts: Option<Cuts<'_>>,
) -> Result<V> {
    let mut items: V = pass::collect(chain)?;
    sort::in_default_order::<M, _>(items.column(), Terms { cuts, ..Terms::STABLE })?;
    Ok(items)
}

pub(crate) fn argsort<M: Mode, K: Key + Data<M>, I: Integer + Data<M>>(
    chain: impl ExactChain<M, Item = K>,
    cuts: Option<Cuts<'_>>,
) -> Result<M::Vec<I>>
where
    (K, I): Data<M>,
    M::Vec<K>: Collection<K, M> + SortColumn<K, M>,
    M::Vec<I>: Collection<I, M> + SortColumn<I, M>,
{
    check_index::<I>(chain.len().saturating_sub(1))?;
    let (len, pairs) = (chain.len(), Numbered(chain, PhantomData::<I>));
    if const { !M::IS_HOST && size_of::<K>() == 1 && size_of::<I>() <= 8 }
        && let Some(gpu) = gpu_of::<M>(pairs.runner())
        && cuts.is_none()
        && gpu::is_one_move(gpu, len, K::BITS_OF_KEY)
    {
        let mut both = <(M::Vec<K>, M::Vec<I>) as Collection<(K, I), M>>::empty(pairs.runner());
        both.slots(len)?;
        // SAFETY: nothing reads them before the sort has written or poisoned them all.
        unsafe { both.assume_filled(len) };
        sort::fill_by_first_column(gpu, pass::describe(&pairs)?, (both.0.column(), both.1.column()))?;
        return Ok(both.1);
    }
    let (mut keys, mut indices): (M::Vec<K>, M::Vec<I>) = pass::collect(&pairs)?;
    sort::by_first_column(keys.column(), indices.column(), Terms { cuts, ..Terms::STABLE })?;
    Ok(indices)
}

/// For each item after the first, whether it may follow the one before it in the default order.
pub(super) fn in_default_order<M: Mode, K: Key>(
    chain: impl IndexedChain<M, Item = K> + Clone,
) -> impl ExactChain<M, Item = bool> {
    let describe = || {
        Ok(Description::built_in(|_, arguments| {
            Some(!trace_precedes::<K>(arguments[1].field(1), arguments[1].field(0)))
        }))
    };
    Verdicts { pairs: neighbours(chain), judge: |a: K, b: K| !b.precedes(&a), describe }
}

/// As [`in_default_order`], by what `op` says.
pub(super) fn in_order_of<M: Mode, T>(
    chain: impl IndexedChain<M, Item = T> + Clone,
    op: &impl Op2<T, T, bool, M>,
) -> impl ExactChain<M, Item = bool> {
    let judge = move |a, b| M::value::<bool>(op(M::argument::<T>(a), M::argument::<T>(b)));
    Verdicts { pairs: neighbours(chain), judge, describe: move || M::describe::<T, T, bool>(op) }
}

/// The position of the later item of the first pair that is out of order.
pub(super) fn first_descent<M: Mode>(verdicts: impl ExactChain<M, Item = bool>) -> Result<Option<usize>> {
    Ok(super::find::first_with::<false, M>(verdicts)?.map(|pair| pair + 1))
}

fn neighbours<M: Mode, T>(
    chain: impl IndexedChain<M, Item = T> + Clone,
) -> impl ExactChain<M, Item = (T, T)> {
    let pairs = chain.len().saturating_sub(1);
    super::Zip(chain.clone().take(pairs), chain.skip(1))
}

/// Each item, with its index after it.
struct Numbered<C, I>(C, PhantomData<I>);

impl<M: Mode, C: ExactChain<M>, I: Integer> Chain<M> for Numbered<C, I> {
    type Item = (C::Item, I);
    const IS_FILTERED: bool = false;

    same_source!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window.clone(), plan)?;
        range::describe(I::ZERO, &window, plan);
        plan.nodes.push(Node::Zip);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let (first, base) = (I::ZERO.after(chunk.start), unsafe { self.0.cursor(chunk) });
        // SAFETY: as above.
        Promised(move |index| Some((unsafe { base.item(index) }?, first.after(index))))
    }
}

/// What a function of two parameters says of each pair.
struct Verdicts<C, F, D> {
    pairs: C,
    judge: F,
    describe: D,
}

impl<M: Mode, T, C, F, D> Chain<M> for Verdicts<C, F, D>
where
    C: ExactChain<M, Item = (T, T)>,
    F: Fn(T, T) -> bool + Sync,
    D: Fn() -> Result<Description> + Sync,
{
    type Item = bool;
    const IS_FILTERED: bool = false;

    same_source!(pairs);

    #[inline(always)]
    fn widest_read(&self) -> usize {
        size_of::<T>()
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.pairs.describe(window, plan)?;
        let operator =
            plan.operator_of::<M>(&self.judge, || Ok((self.describe)()?.adapted(|_, pair| pair[0].items())))?;
        plan.nodes.push(Node::Map(operator));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<bool> {
        // SAFETY: the caller's promise is passed on.
        let pairs = unsafe { self.pairs.cursor(chunk) };
        Promised(
            #[inline(always)]
            // SAFETY: as above.
            move |index| unsafe { pairs.item(index) }.map(|(a, b)| (self.judge)(a, b)),
        )
    }
}

impl<M: Mode, C, F, D> ExactChain<M> for Verdicts<C, F, D> where Self: Chain<M> {}
