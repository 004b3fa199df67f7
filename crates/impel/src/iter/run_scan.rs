//! The stage that scans runs. It takes `((key, is_head), value)`, however the heads were found.

use std::slice;

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, same_source};
use crate::cpu::{BLOCK, Chunk, Ranked, Relay, Stretch, ahead, first_set};
use crate::plan::{Node, Plan, Window};
use crate::{Op2, Result};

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
        let operator = plan.operator_of::<M>(&self.op, || M::describe::<V, V, V>(&self.op))?;
        let initial = self.initial.map(|initial| initial.push(&mut plan.arguments));
        plan.nodes.push(Node::RunScan { operator, ty: V::TYPE, initial });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<V> {
        let combine = |a, b| M::value::<V>((self.op)(M::argument(a), M::argument(b)));
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.base.cursor(chunk) };
        // SAFETY: as above.
        let items = unsafe {
            let steps = Promised(
                #[inline(always)]
                move |index| base.item(index).map(|((_, is_head), value)| (value, is_head)),
            );
            Ranked::new(steps, chunk, C::IS_FILTERED)
        };
        // Each item's rank has the total of the run before it, and the next has the total through it.
        let (totals, heads) = (chunk.room::<V>(items.len() + 1), chunk.room::<bool>(items.len()));
        let (mut total, mut progress) = (None, ahead!(self.base, chunk));
        // SAFETY: each rank comes once, and has a slot in both rooms.
        unsafe {
            for first in (0..items.len()).step_by(BLOCK) {
                let (block, heads, len) = (totals.at(first), heads.at(first), BLOCK.min(items.len() - first));
                for index in 0..len {
                    (*block.add(index), *heads.add(index)) = items.get(first + index);
                }
                let after = Stretch::of_runs(block, heads, len).scan(total, &combine, &mut progress);
                (*block.add(len), total) = (after, Some(after));
            }
            let first_head = first_set(slice::from_raw_parts(heads.at(0), items.len()));
            let earlier = self.relay.pass(chunk, |earlier| match (earlier, total) {
                _ if chunk.is_last => None,
                (Some(earlier), Some(total)) if first_head.is_none() => Some(combine(earlier, total)),
                _ => total.or(earlier),
            });
            if let Some(earlier) = earlier {
                *totals.at(0) = earlier;
                for rank in 1..first_head.unwrap_or(items.len()) + 1 {
                    *totals.at(rank) = combine(earlier, *totals.at(rank));
                }
            }
        }
        let (ranks, initial) = (items.into_ranks(), self.initial);
        // SAFETY: the index is inside the chunk, and every slot has been written.
        Promised(
            #[inline(always)]
            move |index| unsafe {
                let rank = ranks.of(index, C::IS_FILTERED)?;
                let total = *totals.at(rank + usize::from(initial.is_none()));
                Some(match initial {
                    None => total,
                    Some(initial) if *heads.at(rank) => initial,
                    Some(initial) => combine(initial, total),
                })
            },
        )
    }
}

impl<M: Mode, C: ExactChain<M>, F, V> ExactChain<M> for RunScan<C, F, V> where Self: Chain<M> {}
