use std::mem::MaybeUninit;

use super::{Chain, Cursor, Data, ExactChain, Mode, Promised, same_source};
use crate::Op2;
use crate::Result;
use crate::cpu::Chunk;
use crate::cpu::Relay;
use crate::plan::{Node, Plan, Window};

/// See [`Chain::inclusive_scan`] and [`Chain::exclusive_scan`].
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

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.base.describe(window, plan)?;
        let operator = plan.operator(M::describe::<T, T, T>(&self.op)?);
        let initial = self.initial.map(|initial| initial.push(&mut plan.arguments));
        plan.nodes.push(Node::Scan { operator, ty: T::TYPE, initial });
        Ok(())
    }

    /// Scans the chunk alone into a buffer that stays in cache, and puts the earlier chunks' total before each
    /// item as it is read out.
    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        let combine = |a, b| M::value::<T>((self.op)(M::argument(a), M::argument(b)));
        let extend = move |total: Option<T>, item| total.map_or(item, |total| combine(total, item));
        // SAFETY: the caller's promise is passed on.
        let base = unsafe { self.base.cursor(chunk) };
        let mut totals = Box::<[T]>::new_uninit_slice(chunk.len);
        let mut is_kept = vec![false; if C::IS_FILTERED { chunk.len } else { 0 }];
        let (mut total, mut first) = (None::<T>, None::<usize>);
        for (index, slot) in totals.iter_mut().enumerate() {
            // SAFETY: each index in the chunk comes once.
            if let Some(item) = unsafe { base.item(index) } {
                first = first.or(Some(index));
                total = Some(extend(total, item));
                if C::IS_FILTERED {
                    is_kept[index] = true;
                }
            }
            *slot = total.map_or(MaybeUninit::uninit(), MaybeUninit::new);
        }
        let before = self.relay.pass(chunk, |before| match total {
            _ if chunk.is_last => self.initial,
            Some(total) => Some(extend(before, total)),
            None => before,
        });

        let is_exclusive = self.initial.is_some();
        Promised(move |index: usize| match index {
            _ if C::IS_FILTERED && !is_kept[index] => None,
            _ if is_exclusive && first == Some(index) => before,
            _ => {
                // SAFETY: the index is inside the chunk, and there is a total from the first item on.
                let total = unsafe { totals.get_unchecked(index - usize::from(is_exclusive)).assume_init() };
                Some(extend(before, total))
            }
        })
    }
}

impl<M: Mode, C: ExactChain<M, Item = T>, F: Op2<T, T, T, M>, T: Data<M>> ExactChain<M> for Scan<C, F, T> {}
