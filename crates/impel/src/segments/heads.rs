//! Marks the first item of each segment.

use super::Cuts;
use crate::cpu::Chunk;
use crate::iter::{Cursor, Mode, Promised, reads_in_step, same_source};
use crate::plan::{Node, Plan, Window};
use crate::{Chain, ExactChain, OnDevice, Result};

/// Each item, after whether it comes first in its segment. That has the form that the head of a run does.
pub(super) struct WithHeads<'s, C> {
    pub(super) items: C,
    pub(super) cuts: Cuts<'s>,
    /// Whether the items go from the last to the first, so that each segment begins at its end.
    pub(super) is_reversed: bool,
}

impl<M: Mode, C: ExactChain<M>> Chain<M> for WithHeads<'_, C> {
    type Item = (((), bool), C::Item);
    const IS_FILTERED: bool = false;

    same_source!(items);
    reads_in_step!(items);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let Self { ref items, cuts, is_reversed } = *self;
        let (len, start) = (items.len(), window.positions.start);
        items.describe(window, plan)?;
        cuts.check(items.runner(), len)?;
        let first = plan.argument::<OnDevice, _>(&if is_reversed { len - start } else { start });
        let marks = cuts.describe(len, plan);
        plan.nodes.push(Node::SegmentHeads { first, marks, is_even: cuts.is_even(), is_reversed });
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let items = unsafe { self.items.cursor(chunk) };
        let lowest = if self.is_reversed { self.len() - chunk.start - chunk.len + 1 } else { chunk.start };
        let heads = self.cuts.occupied(self.len()).heads(chunk.at(lowest));
        if self.is_reversed {
            // SAFETY: there is a flag for each position.
            unsafe { std::slice::from_raw_parts_mut(heads.at(0), chunk.len) }.reverse();
        }
        // A `bool` that is loaded as one might be taken for a `None`, and the test for that keeps a loop scalar.
        // SAFETY: as above, and the caller's promise is passed on.
        Promised(
            #[inline(always)]
            move |index| unsafe { Some((((), *heads.at(index).cast::<u8>() != 0), items.item(index)?)) },
        )
    }
}

impl<M: Mode, C: ExactChain<M>> ExactChain<M> for WithHeads<'_, C> {}
