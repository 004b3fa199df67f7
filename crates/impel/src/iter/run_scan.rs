//! The stage that scans runs. It takes `((key, is_head), value)`, however the heads were found.

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, Take, same_source};
use crate::cpu::{Chunk, Relay, Room, is_integer, scan_runs};
use crate::plan::{Node, Plan, Window};
use crate::{Op2, Result};

/// For each value, the total of its run up to it.
pub(crate) struct RunScan<C, F, V> {
    pub(crate) base: C,
    pub(crate) op: F,
    /// Present if the scan is exclusive.
    pub(crate) initial: Option<V>,
    relay: Relay<Option<V>>,
}

impl<C, F, V: Copy> RunScan<C, F, V> {
    pub(crate) fn new(base: C, initial: Option<V>, op: F) -> Self {
        Self { base, op, initial, relay: Relay::new(None) }
    }
}

impl<M: Mode, K, V: Data<M>, C, F> Chain<M> for RunScan<C, F, V>
where
    C: ExactChain<M, Item = ((K, bool), V)>,
    F: Op2<V, V, V, M>,
{
    type Item = V;
    const IS_FILTERED: bool = false;

    same_source!(base);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator = plan.operator_of::<M>(&self.op, || M::describe::<V, V, V>(&self.op))?;
        let initial = self.initial.map(|initial| initial.push(&mut plan.arguments));
        plan.nodes.may_round |= !is_integer::<V>();
        plan.nodes.push(Node::RunScan { operator, ty: V::TYPE, initial });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<V> {
        let totals = chunk.room(chunk.len);
        // SAFETY: the caller's promise is passed on, and the room has a slot for each position.
        unsafe { self.in_stretches(chunk, &totals) };
        // SAFETY: the index is inside the chunk, and every slot has been written.
        Promised(
            #[inline(always)]
            move |index| Some(unsafe { *totals.at(index) }),
        )
    }

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<V>) {
        let combine = |a, b| M::value::<V>((self.op)(M::argument(a), M::argument(b)));
        // SAFETY: the caller's promise is passed on.
        unsafe { scan_runs(&self.base, chunk, (&combine, self.initial), &self.relay, taker) }
    }
}

impl<T> Take<T> for Room<T> {
    #[inline(always)]
    unsafe fn take(&self, first: usize, len: usize, items: impl Cursor<T>) {
        let slots = self.at(first);
        for index in 0..len {
            // SAFETY: each index comes once, and the room is as long as the chunk.
            unsafe { slots.add(index).write(items.item(index).expect("the chain has no gaps")) };
        }
    }
}

impl<M: Mode, C: ExactChain<M>, F, V> ExactChain<M> for RunScan<C, F, V> where Self: Chain<M> {}
