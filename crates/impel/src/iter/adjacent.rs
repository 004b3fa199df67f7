//! The stage that holds each item against the one before it.

use std::hint::assert_unchecked;

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, Sink, Take, gpu_of, same_items, same_source};
use crate::cpu::{self, Chunk, Chunks, Progress, Ranked, Relay, ahead};
use crate::operator::Description;
use crate::plan::{Comparison, Node, Plan, Window};
use crate::{Op2, Result};

/// The bytes that are set aside together, so that their results can take their places.
const BATCH_BYTES: usize = 2048;

/// Other items are read with no branch, so even the first needs something before it.
const fn exceeds_word<T>() -> bool {
    size_of::<T>() > size_of::<u64>()
}

/// See [`Neighbours::adjacent_difference`](super::Neighbours::adjacent_difference).
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Adjacent, Iter};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let steps: Adjacent<Iter<i32>, _, i32> = v.iter().adjacent_difference(op!(|a, b| a - b));
/// assert_eq!(steps.collect()?.to_vec()?, [1, 1, 1]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
pub struct Adjacent<C, P, T> {
    pub(super) base: C,
    pub(super) pairing: P,
    /// Whether the pass writes each result over the item that it came from.
    is_overwritten: bool,
    pub(super) relay: Relay<Option<T>>,
}

impl<C, P, T: Copy> Adjacent<C, P, T> {
    pub(super) fn new(base: C, pairing: P) -> Self {
        Self { base, pairing, is_overwritten: false, relay: Relay::new(None) }
    }

    /// For a pass whose sink is the slice that the chain reads.
    pub(crate) fn overwritten(self) -> Overwritten<C, P, T> {
        Overwritten(Self { is_overwritten: true, ..self })
    }

    /// Hands on the chunk's last item, and gives the one before its first. To do so first holds up no other chunk.
    #[inline(always)]
    fn exchange(&self, chunk: Chunk<'_>, last: Option<T>) -> Option<T> {
        self.relay.pass(chunk, |before| last.or(before).filter(|_| !chunk.is_last))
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

    #[inline(always)]
    fn prefetch(&self, first: usize, count: usize) {
        self.base.prefetch(first, count);
    }

    /// The cursor reads the base's items from their slice, or from a buffer.
    #[inline(always)]
    fn widest_read(&self) -> usize {
        size_of::<T>()
    }

    #[inline(always)]
    fn looks_back(&self) -> bool {
        // Wider items are taken one by one, where the test costs next to nothing.
        !exceeds_word::<T>()
    }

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
        let mut has_one_before = true;
        // Each item's rank has the item before it, and the next has the item.
        let shifted = match slice {
            Some(slice) if chunk.start > 0 => slice.wrapping_add(chunk.start - 1),
            Some(slice) if exceeds_word::<T>() => {
                has_one_before = false;
                slice.wrapping_sub(1)
            }
            // SAFETY: each rank comes once, and the room has a slot for it and one more.
            _ => unsafe {
                let room = chunk.room::<T>(items.len() + 1).at(0);
                let last = items.len().checked_sub(1).map(|rank| items.get(rank));
                let before = if slice.is_none() { self.exchange(chunk, last) } else { None };
                for rank in 1..items.len() {
                    if cpu::is_gathered(&self.base) {
                        cpu::not_in_vectors();
                    }
                    *room.add(rank) = items.get(rank - 1);
                }
                last.into_iter().for_each(|last| *room.add(items.len()) = last);
                before.or(last).into_iter().for_each(|any| *room = any);
                has_one_before = before.is_some();
                room.cast_const()
            },
        };
        let (count, ranks) = (items.len(), items.into_ranks());
        ranks.cursor::<C, M, _>(
            #[inline(always)]
            move |rank| {
                // SAFETY: the rank is one of the chunk's, so each item that is read is there.
                unsafe {
                    let (is_first, item) =
                        (rank as u32 | u32::from(has_one_before) == 0, *shifted.wrapping_add(rank + 1));
                    if const { exceeds_word::<T>() } {
                        return match is_first {
                            true => self.pairing.pair(None, item),
                            false => self.pairing.pair(Some(*shifted.wrapping_add(rank)), item),
                        };
                    }
                    let before = *shifted.wrapping_add(rank);
                    // The compiler moves no load past this. Behind the test for a first item, it would not vectorise.
                    assert_unchecked(rank < count);
                    self.pairing.pair((!is_first).then_some(before), item)
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<Self::Item>) {
        // SAFETY: the caller's promise is passed on. Each index comes once, and a batch fits its room.
        unsafe {
            if C::IS_FILTERED || self.base.as_host_slice().is_some() {
                return taker.take(0, chunk.len, self.cursor(chunk));
            }
            let (items, end, mut progress) =
                (self.base.cursor(chunk), chunk.len - 1, ahead!(self.base, chunk));
            let item = |index| items.item(index).expect("the chain has no gaps");
            let last = item(end);
            let mut before = self.exchange(chunk, Some(last));
            let batch = BATCH_BYTES.div_ceil(size_of::<T>().max(1));
            let room = chunk.room::<T>(batch + 1).at(0);
            for first in (0..chunk.len).step_by(batch) {
                let len = batch.min(chunk.len - first);
                (*room, *room.add(len)) = (before.unwrap_or(last), last);
                for index in 0..len.min(end - first) {
                    *room.add(index + 1) = item(first + index);
                }
                progress.advance(batch);
                let with_none_before = if before.replace(*room.add(len)).is_none() { 0 } else { u16::MAX };
                let pairs = Promised(
                    #[inline(always)]
                    move |index| {
                        let (before, item) = (*room.add(index), *room.add(index + 1));
                        Some(self.pairing.pair((index as u16 != with_none_before).then_some(before), item))
                    },
                );
                taker.take(first, len, pairs);
            }
        }
    }
}

impl<M: Mode, C: ExactChain<M, Item = T>, P: Pairing<T, M>, T: Data<M>> ExactChain<M> for Adjacent<C, P, T> {}

/// See [`Adjacent::overwritten`].
pub(crate) struct Overwritten<C, P, T>(Adjacent<C, P, T>);

impl<M: Mode, C: Chain<M, Item = T>, P: Pairing<T, M, Output = T>, T: Data<M>> Chain<M>
    for Overwritten<C, P, T>
{
    type Item = T;
    const IS_FILTERED: bool = false;

    same_source!(0);
    same_items!(0);

    #[inline(always)]
    unsafe fn write_on_host(&self, chunks: Chunks, sink: impl Sink<Item = T>, _: &Plan<'_>) -> Result<()> {
        let (items, pairing) = (sink.as_host_slice().expect("it is a slice"), &self.0.pairing);
        // SAFETY: the sink is the chain's own slice, which is borrowed mutably.
        unsafe { cpu::differences(chunks, items, &|before, item| pairing.pair(Some(before), item)) }
    }
}
