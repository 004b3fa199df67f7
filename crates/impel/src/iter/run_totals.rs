//! The stage that totals runs. It takes `((key, is_head), value)`, however the heads were found.

use std::any::type_name;
use std::cell::Cell;
use std::marker::PhantomData;

use super::{Chain, Cursor, Data, Mode, Promised, reads_in_step, same_source};
use crate::cpu::{Chunk, Parts, Race, Ranked, Ranks, Relay, Room, ahead, count_heads, is_integer, read};
use crate::plan::{Node, Plan, Window};
use crate::{Device, Error, Integer, OnDevice, Op2, Result};

/// Each run's first key and total, at the position where the next begins. One more position ends the last run.
pub(crate) struct RunTotals<C, F, L, K, V> {
    base: C,
    op: F,
    /// Gives the total of a run of so many items, if that is all it depends on.
    of_length: L,
    relay: Relay<Option<(K, V)>>,
    race: Race,
}

impl<C, F, L, K: Copy, V: Copy> RunTotals<C, F, L, K, V> {
    pub(crate) fn new(base: C, op: F, of_length: L) -> Self {
        Self { base, op, of_length, relay: Relay::new(None), race: Race::new() }
    }
}

impl<M: Mode, K: Data<M>, V: Data<M>, C, F, L> Chain<M> for RunTotals<C, F, L, K, V>
where
    (K, V): Data<M>,
    C: Chain<M, Item = ((K, bool), V)>,
    F: Op2<V, V, V, M>,
    L: Fn(usize) -> Option<V> + Sync,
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

    #[inline(always)]
    fn describe<'a>(&'a self, _: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(Window::whole(self.base.positions()), plan)?;
        let operator = plan.operator_of::<M>(&self.op, || M::describe::<V, V, V>(&self.op))?;
        plan.nodes.may_round |= !is_integer::<V>();
        plan.nodes.push(Node::RunTotals { operator, ty: <(K, V)>::TYPE });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<(K, V)> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.ended_in::<M>(chunk, false) }
    }

    #[inline(always)]
    unsafe fn packed(&self, chunk: Chunk<'_>) -> Option<impl ExactSizeIterator<Item = (K, V)>> {
        // SAFETY: the caller's promise is passed on, and these parts have ended.
        unsafe {
            let runs = self.ended_in::<M>(chunk, true);
            Some(runs.ended.clone().map(move |part| runs.run(part)))
        }
    }
}

impl<C, F, L: Fn(usize) -> Option<V>, K: Copy, V: Copy> RunTotals<C, F, L, K, V> {
    /// # Safety
    /// As for [`Chain::cursor`].
    #[inline(always)]
    unsafe fn ended_in<M: Mode>(&self, chunk: Chunk<'_>, is_last_stage: bool) -> EndedRuns<K, V, C, M>
    where
        C: Chain<M, Item = ((K, bool), V)>,
        F: Op2<V, V, V, M>,
    {
        let combine = |a, b| M::value::<V>((self.op)(M::argument(a), M::argument(b)));
        let inner = chunk.within(self.base.positions());
        // SAFETY: the chunks stay disjoint, and now lie within the base's positions.
        let items = unsafe { Ranked::new(self.base.cursor(inner), inner, C::IS_FILTERED) };
        let progress = ahead!(self.base, inner);
        let mut progress = if is_last_stage { progress } else { progress.within_chunk() };
        let parts = self.race.run::<V, _>(
            chunk,
            #[inline(always)]
            |way| {
                Parts::new(
                    chunk,
                    way,
                    items.len(),
                    // SAFETY: each rank comes once.
                    #[inline(always)]
                    |rank| unsafe { items.get(rank) },
                    (&combine, &self.of_length),
                    &mut progress,
                )
            },
            |parts| parts.last,
        );
        if chunk.number == 0 && (self.of_length)(0).is_none() {
            self.race.open(parts.last, parts.len);
        }
        progress.until(|| self.relay.has_come_to(chunk));
        let mut ended = 0..parts.last + usize::from(chunk.len > inner.len);
        // SAFETY: the first part is given a key and a total, or is left out. All the others have both.
        self.relay.pass(
            chunk,
            #[inline(always)]
            |earlier| unsafe {
                match earlier {
                    Some((key, total)) if parts.len == 0 || *parts.heads.at(0) => {
                        (*parts.keys.at(0), *parts.totals.at(0)) = (key, total)
                    }
                    Some((key, total)) => {
                        (*parts.keys.at(0), *parts.totals.at(0)) = (key, combine(total, *parts.totals.at(0)))
                    }
                    None => ended.start = 1,
                }
                (parts.last >= ended.start && !chunk.is_last)
                    .then(|| (*parts.keys.at(parts.last), *parts.totals.at(parts.last)))
            },
        );
        EndedRuns {
            parts,
            ended,
            ranks: items.into_ranks(),
            positions: inner.len,
            numbers: chunk.room(inner.len),
            are_numbered: Cell::new(false),
            chain: PhantomData,
        }
    }
}

/// The cursor of [`RunTotals`] over a chain `C`.
struct EndedRuns<K, V, C, M> {
    parts: Parts<K, V>,
    /// The parts that are whole runs by now.
    ended: std::ops::Range<usize>,
    ranks: Ranks,
    /// How many positions the chunk has in `C`.
    positions: usize,
    /// The heads before each item. A compaction has no need of them, so they are written late.
    numbers: Room<u16>,
    are_numbered: Cell<bool>,
    chain: PhantomData<fn(C, M)>,
}

impl<K: Copy, V: Copy, C, M> EndedRuns<K, V, C, M> {
    /// # Safety
    /// The part is one that has ended.
    #[inline(always)]
    unsafe fn run(&self, part: usize) -> (K, V) {
        // SAFETY: such a part has both.
        unsafe { (read(self.parts.keys.at(part)), read(self.parts.totals.at(part))) }
    }
}

impl<K: Copy, V: Copy, C: Chain<M>, M: Mode> Cursor<(K, V)> for EndedRuns<K, V, C, M> {
    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Option<(K, V)> {
        // SAFETY: the index is one of the base's, or the one after. The part is checked.
        unsafe {
            let part = if index < self.positions {
                let rank = self.ranks.of(index, C::IS_FILTERED).filter(|&rank| *self.parts.heads.at(rank))?;
                if !self.are_numbered.replace(true) {
                    count_heads(self.parts.heads, self.parts.len, self.numbers);
                }
                usize::from(*self.numbers.at(rank))
            } else {
                self.parts.last
            };
            self.ended.contains(&part).then(|| self.run(part))
        }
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
    reads_in_step!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window, plan)?;
        let most = self.positions();
        if I::ZERO.steps_to(I::ZERO.after(most)) != most as u128 {
            return Err(Error::Unsupported(format!(
                "a run of up to {most} items as a `{}`",
                type_name::<I>()
            )));
        }
        let one = plan.argument::<OnDevice, _>(&I::ONE);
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
