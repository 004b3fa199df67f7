//! The stages that scan and total runs. They take `((key, is_head), value)`, however the heads were found.

use std::any::type_name;
use std::marker::PhantomData;

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, same_source};
use crate::cpu::{Buffer, Chunk, Relay};
use crate::plan::{Node, Plan, Window};
use crate::{Device, Error, Integer, Op2, Result};

/// For each value, the total of its run up to it.
pub(crate) struct RunScan<C, F, V> {
    base: C,
    op: F,
    /// Present if the scan is exclusive.
    initial: Option<V>,
    relay: Relay<Option<V>>,
}

impl<C, F, V: Copy> RunScan<C, F, V> {
    pub(crate) fn new(base: C, initial: Option<V>, op: F) -> Self {
        Self { base, op, initial, relay: Relay::new(None) }
    }
}

impl<M: Mode, K, V: Data<M>, C, F> Chain<M> for RunScan<C, F, V>
where
    C: Chain<M, Item = ((K, bool), V)>,
    F: Op2<V, V, V, M>,
{
    type Item = V;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(base);

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator = plan.operator(M::describe::<V, V, V>(&self.op)?);
        let initial = self.initial.map(|initial| initial.push(&mut plan.arguments));
        plan.nodes.push(Node::RunScan { operator, ty: V::TYPE, initial });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<V> {
        let combine = |a, b| M::value::<V>((self.op)(M::argument(a), M::argument(b)));
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.base.cursor(chunk) };
        // SAFETY: each index in the chunk comes once.
        let item = |index| unsafe { base.item(index) }.map(|((_, is_head), value)| (value, is_head));
        let scanned = Scanned::new(chunk, C::IS_FILTERED, item, combine, &self.relay);
        Promised(move |index| {
            let rank = scanned.steps.rank(index, C::IS_FILTERED)?;
            Some(match self.initial {
                None => scanned.through(rank),
                Some(initial) if scanned.is_head(rank) => initial,
                Some(initial) => scanned.before(rank).map_or(initial, |before| combine(initial, before)),
            })
        })
    }
}

impl<M: Mode, C: ExactChain<M>, F, V> ExactChain<M> for RunScan<C, F, V> where Self: Chain<M> {}

/// Each run's first key and total, at the position where the next begins. One more position ends the last run.
pub(crate) struct RunTotals<C, F, K, V> {
    base: C,
    op: F,
    relay: Relay<Option<(K, V)>>,
}

impl<C, F, K: Copy, V: Copy> RunTotals<C, F, K, V> {
    pub(crate) fn new(base: C, op: F) -> Self {
        Self { base, op, relay: Relay::new(None) }
    }
}

impl<M: Mode, K: Data<M>, V: Data<M>, C, F> Chain<M> for RunTotals<C, F, K, V>
where
    (K, V): Data<M>,
    C: Chain<M, Item = ((K, bool), V)>,
    F: Op2<V, V, V, M>,
{
    type Item = (K, V);
    const IS_FILTERED: bool = true;

    fn runner(&self) -> &Device {
        self.base.runner()
    }

    fn positions(&self) -> usize {
        match self.base.positions() {
            0 => 0,
            positions => positions.saturating_add(1),
        }
    }

    fn describe<'a>(&'a self, _: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(Window::whole(self.base.positions()), plan)?;
        let operator = plan.operator(M::describe::<V, V, V>(&self.op)?);
        plan.nodes.push(Node::RunTotals { operator, ty: <(K, V)>::TYPE });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<(K, V)> {
        let combine =
            |a: (K, V), b: (K, V)| (a.0, M::value::<V>((self.op)(M::argument(a.1), M::argument(b.1))));
        let inner = chunk.within(self.base.positions());
        // SAFETY: the chunks stay disjoint, and now lie within the base's positions.
        let (len, base) = (inner.len, unsafe { self.base.cursor(inner) });
        // SAFETY: each index in that chunk comes once.
        let item = |index| unsafe { base.item(index) }.map(|((key, is_head), value)| ((key, value), is_head));
        let scanned = Scanned::new(inner, C::IS_FILTERED, item, combine, &self.relay);
        Promised(move |index| match index < len {
            true => scanned
                .before(scanned.steps.rank(index, C::IS_FILTERED).filter(|&rank| scanned.is_head(rank))?),
            false => scanned.before(scanned.steps.len()),
        })
    }
}

/// A chunk of runs on the CPU.
struct Scanned<T, F> {
    /// Each item's total within its run and the chunk, and whether it is a head.
    steps: Buffer<(T, bool)>,
    /// How many of the items go on with a run of earlier chunks.
    lead: usize,
    /// That run's total in those chunks.
    earlier: Option<T>,
    combine: F,
}

impl<T: Copy, F: Fn(T, T) -> T> Scanned<T, F> {
    #[inline(always)]
    fn new(
        chunk: Chunk<'_>,
        is_filtered: bool,
        item: impl Fn(usize) -> Option<(T, bool)>,
        combine: F,
        relay: &Relay<Option<T>>,
    ) -> Self {
        let mut running = None;
        let steps = Buffer::new(chunk.len, is_filtered, |index| {
            let (item, is_head) = item(index)?;
            let total = running.filter(|_| !is_head).map_or(item, |running| combine(running, item));
            running = Some(total);
            Some((total, is_head))
        });
        let lead = steps.iter().take_while(|(_, is_head)| !is_head).count();
        let mut scanned = Self { steps, lead, earlier: None, combine };
        relay.pass(chunk, |earlier| {
            scanned.earlier = earlier;
            if chunk.is_last { None } else { scanned.before(scanned.steps.len()) }
        });
        scanned
    }

    #[inline(always)]
    fn is_head(&self, rank: usize) -> bool {
        self.steps[rank].1
    }

    /// The total of an item's run, up to and including it.
    #[inline(always)]
    fn through(&self, rank: usize) -> T {
        let total = self.steps[rank].0;
        self.earlier.filter(|_| rank < self.lead).map_or(total, |earlier| (self.combine)(earlier, total))
    }

    /// The same for the item before it.
    #[inline(always)]
    fn before(&self, rank: usize) -> Option<T> {
        if rank == 0 { self.earlier } else { Some(self.through(rank - 1)) }
    }
}

/// Each item, with a 1 after it. The ones add up to something that an `I` can hold.
pub(super) struct Counted<C, I>(C, PhantomData<I>);

impl<C, I> Counted<C, I> {
    pub(super) fn new(base: C) -> Self {
        Self(base, PhantomData)
    }
}

impl<M: Mode, C: Chain<M>, I: Integer> Chain<M> for Counted<C, I> {
    type Item = (C::Item, I);
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(0);

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window, plan)?;
        let most = self.positions();
        if I::ZERO.steps_to(I::ZERO.after(most)) != most as u128 {
            return Err(Error::Unsupported(format!(
                "a run of up to {most} items as a `{}`",
                type_name::<I>()
            )));
        }
        let one = plan.arguments.push(&I::ONE);
        plan.nodes.extend([Node::Repeat(one), Node::Zip]);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.0.cursor(chunk) };
        // SAFETY: as above.
        Promised(move |index| Some((unsafe { base.item(index) }?, I::ONE)))
    }
}
