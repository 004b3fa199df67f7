//! The stage that keeps the items of one chain where another is true.

use super::{Chain, Cursor, ExactChain, Filter, Map, Mode, Zip, reads_in_step, same_items, same_source};
use crate::cpu::{self, Chunk};
use crate::{Op, op};

pub(crate) fn masked<M: Mode, T: Copy>(
    items: impl ExactChain<M, Item = T>,
    mask: impl ExactChain<M, Item = bool>,
) -> impl Chain<M, Item = T> {
    let passing = Zip(items, mask).filter(M::own::<(T, bool), bool>(op!(|(_, passes)| passes)));
    Masked(passing.map(M::own::<(T, bool), T>(op!(|(item, _)| item))))
}

struct Masked<C>(C);

impl<M: Mode, T: Copy, A, B, F, G> Chain<M> for Masked<Map<Filter<Zip<A, B>, F>, G, T>>
where
    A: ExactChain<M, Item = T>,
    B: ExactChain<M, Item = bool>,
    F: Op<(T, bool), bool, M>,
    G: Op<(T, bool), T, M>,
{
    type Item = T;
    const IS_FILTERED: bool = true;

    same_source!(0);
    reads_in_step!(0);
    same_items!(0);

    /// Through a cursor, the compiler would load a wide item only behind a branch on the mask.
    #[inline(always)]
    unsafe fn packed(&self, chunk: Chunk<'_>) -> Option<impl ExactSizeIterator<Item = T>> {
        let Zip(items, mask) = &self.0.base.base;
        let slice = cpu::wide_slice(items)?;
        // SAFETY: the caller's promise is passed on, and each index comes once.
        unsafe {
            let mask = mask.cursor(chunk);
            Some(cpu::kept_of_slice(
                chunk,
                slice,
                #[inline(always)]
                move |index, _| mask.item(index) == Some(true),
            ))
        }
    }
}
