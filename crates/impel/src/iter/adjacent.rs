//! The stage that holds each item against the one before it.

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, gpu_of, reads_in_step, same_source};
use crate::cpu::{Chunk, Ranked, Relay};
use crate::operator::Description;
use crate::plan::{Comparison, Node, Plan, Window};
use crate::{Op2, Result};

/// See [`Neighbours::adjacent_difference`](super::Neighbours::adjacent_difference).
#[must_use = "a chain does nothing until it is consumed"]
pub struct Adjacent<C, P, T> {
    base: C,
    pairing: P,
    /// Whether the pass writes each result over the item that it came from.
    is_overwritten: bool,
    relay: Relay<Option<T>>,
}

impl<C, P, T: Copy> Adjacent<C, P, T> {
    pub(super) fn new(base: C, pairing: P) -> Self {
        Self { base, pairing, is_overwritten: false, relay: Relay::new(None) }
    }

    pub(crate) fn overwritten(self) -> Self {
        Self { is_overwritten: true, ..self }
    }
}

/// What to make of an item and the one before it.
pub trait Pairing<T, M>: Sync {
    type Output;
    const COMPARISON: Comparison;

    fn pair(&self, previous: Option<T>, item: T) -> Self::Output;
    fn describe(&self) -> Result<Description>;
}

/// Gives `op(item, previous)`, or the first item as it is.
pub struct Difference<F>(pub(super) F);

impl<T, M: Mode, F: Op2<T, T, T, M>> Pairing<T, M> for Difference<F> {
    type Output = T;
    const COMPARISON: Comparison = Comparison::Difference;

    #[inline(always)]
    fn pair(&self, previous: Option<T>, item: T) -> T {
        match previous {
            Some(previous) => M::value((self.0)(M::argument(item), M::argument(previous))),
            None => item,
        }
    }

    fn describe(&self) -> Result<Description> {
        M::describe::<T, T, T>(&self.0)
    }
}

/// Gives the item, and whether it begins a run: whether it is the first, or `is_same(previous, item)` is false.
pub(crate) struct Heads<F>(pub(super) F);

impl<T: Copy, M: Mode, F: Op2<T, T, bool, M>> Pairing<T, M> for Heads<F> {
    type Output = (T, bool);
    const COMPARISON: Comparison = Comparison::Head;

    #[inline(always)]
    fn pair(&self, previous: Option<T>, item: T) -> (T, bool) {
        (
            item,
            previous
                .is_none_or(|previous| !M::value::<bool>((self.0)(M::argument(previous), M::argument(item)))),
        )
    }

    fn describe(&self) -> Result<Description> {
        M::describe::<T, T, bool>(&self.0)
    }
}

impl<M: Mode, C: Chain<M, Item = T>, P: Pairing<T, M>, T: Data<M>> Chain<M> for Adjacent<C, P, T> {
    type Item = P::Output;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(base);
    reads_in_step!(base);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let first = plan.nodes.len();
        self.base.describe(window, plan)?;
        let can_rerun =
            gpu_of::<M>(self.runner()).is_some() && !self.is_overwritten && plan.can_rerun_from(first);
        let (operator, rerun_from) = (
            plan.operator_of::<M>(&self.pairing, || self.pairing.describe())?,
            can_rerun.then_some(first as u32),
        );
        plan.nodes.push(Node::Adjacent { operator, ty: T::TYPE, comparison: P::COMPARISON, rerun_from });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let items = unsafe { Ranked::new(self.base.cursor(chunk), chunk, C::IS_FILTERED) };
        // A slice that stays as it is has each item's predecessor, and needs neither a copy nor the relay.
        let slice = self.base.as_host_slice().filter(|_| !self.is_overwritten);
        // Narrow items are read with no branch, so even the first needs something before it.
        let is_wide = || size_of::<T>() > size_of::<u64>();
        let mut rank_with_none_before = u32::MAX;
        // Each item's rank has the item before it, and the next has the item.
        let shifted = match slice {
            Some(slice) if chunk.start > 0 => slice.wrapping_add(chunk.start - 1),
            Some(slice) if is_wide() => {
                rank_with_none_before = 0;
                slice.wrapping_sub(1)
            }
            // SAFETY: each rank comes once, and the room has a slot for it and one more.
            _ => unsafe {
                let room = chunk.room::<T>(items.len() + 1).at(0);
                for rank in 0..items.len() {
                    *room.add(rank + 1) = items.get(rank);
                }
                let last = (items.len() > 0).then(|| *room.add(items.len()));
                let hand_on = |before| last.or(before).filter(|_| !chunk.is_last);
                let before = if slice.is_none() { self.relay.pass(chunk, hand_on) } else { None };
                before.or(last).into_iter().for_each(|any| *room = any);
                if before.is_none() {
                    rank_with_none_before = 0;
                }
                room.cast_const()
            },
        };
        let ranks = items.into_ranks();
        Promised(
            #[inline(always)]
            move |index| {
                // SAFETY: the index is inside the chunk, so each item that is read is there.
                unsafe {
                    let rank = ranks.of(index, C::IS_FILTERED)?;
                    let (is_first, item) =
                        (rank as u32 == rank_with_none_before, *shifted.wrapping_add(rank + 1));
                    let before = if is_wide() && is_first { item } else { *shifted.wrapping_add(rank) };
                    Some(self.pairing.pair((!is_first).then_some(before), item))
                }
            },
        )
    }
}

impl<M: Mode, C: ExactChain<M, Item = T>, P: Pairing<T, M>, T: Data<M>> ExactChain<M> for Adjacent<C, P, T> {}
