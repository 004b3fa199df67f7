use super::{Chain, Cursor, Data, ExactChain, Mode, Sink, same_source};
use crate::Op2;
use crate::Result;
use crate::cpu::{self, BLOCK, Chunk, Chunks, Progress, Ranked, Relay, Stretch, ahead};
use crate::plan::{Node, Plan, Window};

/// While they fit the caches, wide items are scanned faster in their destination than through a buffer.
const MAX_STORED_BYTES: usize = 8 << 20;

const fn is_wide<T>() -> bool {
    size_of::<T>() >= size_of::<u64>()
}

/// See [`Chain::inclusive_scan`] and [`Chain::exclusive_scan`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::{Iter, Scan};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let sums: Scan<Iter<i32>, _, i32> = v.iter().inclusive_scan(op!(|a, b| a + b));
/// assert_eq!(sums.collect()?.to_vec()?, [1, 3, 6]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
pub struct Scan<C, F, T> {
    base: C,
    op: F,
    /// Present if the scan is exclusive.
    initial: Option<T>,
    relay: Relay<Option<T>>,
}

impl<C, F, T: Copy> Scan<C, F, T> {
    pub(super) fn new(base: C, initial: Option<T>, op: F) -> Self {
        Self { base, op, initial, relay: Relay::new(initial) }
    }
}

impl<M: Mode, C: Chain<M, Item = T>, F: Op2<T, T, T, M>, T: Data<M>> Chain<M> for Scan<C, F, T> {
    type Item = T;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(base);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator = plan.operator_of::<M>(&self.op, || M::describe::<T, T, T>(&self.op))?;
        let initial = self.initial.map(|initial| plan.argument::<M, _>(&initial));
        plan.nodes.push(Node::Scan { operator, ty: T::TYPE, initial });
        Ok(())
    }

    #[inline(always)]
    unsafe fn write_on_host(&self, chunks: Chunks, sink: impl Sink<Item = T>, plan: &Plan<'_>) -> Result<()> {
        let (len, slice) = (self.positions(), self.base.as_host_slice());
        let is_in_destination = const { !C::IS_FILTERED && is_wide::<T>() }
            && len.saturating_mul(size_of::<T>()) <= MAX_STORED_BYTES;
        let is_direct = cpu::suits_slice_scan::<T>(len) && (slice.is_some() || is_in_destination);
        let Some(to) = sink.as_host_slice().filter(|_| is_direct) else {
            return cpu::write(chunks, self, sink, || plan.writes_over_input());
        };
        let combine = |a, b| M::value::<T>((self.op)(M::argument(a), M::argument(b)));
        // SAFETY: the sink is as long as the chain, and is borrowed apart from it or is its very slice.
        unsafe {
            if const { !C::IS_FILTERED && is_wide::<T>() } && slice.is_none() {
                return cpu::scan_chain(chunks, (&self.base, to), self.initial, &combine);
            }
            cpu::scan_slice(chunks, (slice.unwrap_or(to), to), self.initial, &combine)
        }
    }

    /// Scans the chunk alone into a buffer that stays in cache, and puts the earlier chunks' total before each
    /// item as it is read out.
    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        let combine = |a, b| M::value::<T>((self.op)(M::argument(a), M::argument(b)));
        let extend = move |total: Option<T>, item| total.map_or(item, |total| combine(total, item));
        // SAFETY: the caller's promise is passed on.
        let items = unsafe { Ranked::new(self.base.cursor(chunk), chunk, C::IS_FILTERED) };
        // Each item's rank has the total before it, and the next has the total through it.
        let (totals, mut total, mut progress) =
            (chunk.room::<T>(items.len() + 1), None, ahead!(self.base, chunk).within_chunk());
        for first in (0..items.len()).step_by(BLOCK) {
            let (block, len) = (totals.at(first), BLOCK.min(items.len() - first));
            // SAFETY: each rank comes once, and has a slot.
            unsafe {
                let mut after;
                if const { size_of::<T>() <= size_of::<u64>() } {
                    for index in 0..len {
                        *block.add(index) = items.get(first + index);
                    }
                    after = Stretch::plain(block, len).scan(total, &combine, &mut progress);
                } else {
                    // Wider items are scanned in a row anyway, and so as they come.
                    *block = items.get(first);
                    after = extend(total, *block);
                    *block = total.unwrap_or(after);
                    for index in 1..len {
                        progress.advance(1);
                        (*block.add(index), after) = (after, combine(after, items.get(first + index)));
                    }
                }
                (*block.add(len), total) = (after, Some(after));
            }
        }
        let before = self.relay.pass(chunk, |before| match total {
            _ if chunk.is_last => self.initial,
            Some(total) => Some(extend(before, total)),
            None => before,
        });

        let (ranks, is_inclusive) = (items.into_ranks(), self.initial.is_none());
        let rank_with_no_total = if is_inclusive { u32::MAX } else { 0 };
        ranks.cursor::<C, M, _>(
            #[inline(always)]
            move |rank| {
                // SAFETY: every slot has been written.
                let total = unsafe { *totals.at(rank + usize::from(is_inclusive)) };
                match before {
                    None => total,
                    Some(before) if rank as u32 == rank_with_no_total => before,
                    Some(before) => combine(before, total),
                }
            },
        )
    }
}

impl<M: Mode, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>, T: Data<M>> ExactChain<M> for Scan<C, F, T> {}
