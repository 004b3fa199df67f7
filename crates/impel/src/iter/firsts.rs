//! The stage that keeps the first item of each run.

use std::cell::Cell;

use super::adjacent::{Heads, Pairing};
use super::{Adjacent, Chain, Cursor, Data, Filter, Map, Mode, reads_in_step, same_items, same_source};
use crate::cpu::{Chunk, Parts, Way, ahead};
use crate::{Op, Op2, op};

/// What `pick` takes from each item that heads a run, given its flag too. `part` takes the same, for the CPU.
pub(super) fn firsts<M: Mode, U: Data<M>, T: Data<M>>(
    items: impl Chain<M, Item = U>,
    is_same: impl Op2<U, U, bool, M>,
    (pick, part): (impl Op<(U, bool), T, M>, impl Fn(U) -> T + Sync),
) -> impl Chain<M, Item = T> {
    let is_head = M::own::<(U, bool), bool>(op!(|(_, is_head)| is_head));
    Firsts(Adjacent::new(items, Heads(is_same)).filter(is_head).map(pick), part)
}

struct Firsts<H, A, P, G, T>(Map<Filter<H, A>, P, T>, G);

impl<M: Mode, U: Data<M>, T: Data<M>, C, F, A, P, G> Chain<M> for Firsts<Adjacent<C, Heads<F>, U>, A, P, G, T>
where
    C: Chain<M, Item = U>,
    F: Op2<U, U, bool, M>,
    A: Op<(U, bool), bool, M>,
    P: Op<(U, bool), T, M>,
    G: Fn(U) -> T + Sync,
{
    type Item = T;
    const IS_FILTERED: bool = true;

    same_source!(0);
    reads_in_step!(0);
    same_items!(0);

    /// A cursor would store each item, to have it before the next. That is dear if it is wide or has a key beside it.
    /// Here it stays in registers, and only the chunk's first item waits for the one before it.
    #[inline(always)]
    unsafe fn packed(&self, chunk: Chunk<'_>) -> Option<impl ExactSizeIterator<Item = T>> {
        if const { C::IS_FILTERED || size_of::<U>() == size_of::<T>() && size_of::<T>() <= size_of::<u64>() }
        {
            return None;
        }
        let Adjacent { base, pairing, relay, .. } = &self.0.base.base;
        let judge = |previous, item| {
            let (item, is_head) = Pairing::<U, M>::pair(pairing, previous, item);
            (self.1(item), is_head)
        };
        // SAFETY: the caller's promise is passed on, and each index comes once. Each part is given its first item.
        unsafe {
            let items = base.cursor(chunk);
            let item = |index| items.item(index).expect("the chain has no gaps");
            let first = item(0);
            let previous = Cell::new(first);
            // Wide items are compared the fastest where they lie.
            let slice = base.as_host_slice().map(|slice| slice.add(chunk.start));
            let mut progress = ahead!(base, chunk);
            let parts = Parts::new(
                chunk,
                Way::Usual,
                chunk.len.saturating_sub(2),
                #[inline(always)]
                |index| {
                    if let Some(slice) = slice {
                        let (_, is_head) = judge(Some(*slice.add(index)), *slice.add(index + 1));
                        return ((self.1(*slice.add(index + 1)), is_head), 0u8);
                    }
                    let item = item(index + 1);
                    (judge(Some(previous.replace(item)), item), 0u8)
                },
                (&|_, _| 0, |_| Some(0)),
                &mut progress,
            );
            // The last item is handed on whole. In the loop, that would have each loaded whole.
            let before = slice.map_or(previous.get(), |slice| *slice.add(parts.len));
            let last = if chunk.len > 1 { item(chunk.len - 1) } else { first };
            let tail = (chunk.len > 1).then(|| judge(Some(before), last)).filter(|&(_, is_head)| is_head);
            progress.until(|| relay.has_come_to(chunk));
            let (first, is_head) = judge(relay.pass(chunk, |_| (!chunk.is_last).then_some(last)), first);
            *parts.keys.at(0) = first;
            let kept = usize::from(!is_head)..parts.last + 1 + usize::from(tail.is_some());
            let tail = tail.map_or(first, |(tail, _)| tail);
            Some(kept.map(move |part| if part > parts.last { tail } else { *parts.keys.at(part) }))
        }
    }
}
