//! The stage that keeps the items of one chain where another is true.

use super::{Chain, Cursor, ExactChain, Filter, Map, Mode, Promised, Zip, reads_in_step, same_source};
use crate::cpu::{self, Chunk};
use crate::plan::{Plan, Window};
use crate::{Op, Result, op};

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

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window, plan)
    }

    /// An optional pair would be packed into one integer, and taken apart again.
    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<T> {
        let Zip(items, mask) = &self.0.base.base;
        // SAFETY: the caller's promise is passed on.
        unsafe {
            let (items, mask) = (items.cursor(chunk), mask.cursor(chunk));
            Promised(
                #[inline(always)]
                move |index| {
                    let item = items.item(index)?;
                    mask.item(index)?.then_some(item)
                },
            )
        }
    }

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
