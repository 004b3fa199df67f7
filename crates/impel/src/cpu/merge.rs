//! Merge and the set operations. Each chunk of the merged positions finds its own part of both inputs.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::Range;

use super::search::item_at;
use super::{Chunk, Chunks, Relay};
use crate::iter::{Data, Mode};
use crate::sorted::path::{balance, gallop};
use crate::sorted::{Keeps, Order};
use crate::{IndexedChain, Result};

pub(crate) struct Merger<'a, A, B, O, M> {
    first: &'a A,
    second: &'a B,
    order: &'a O,
    mode: PhantomData<M>,
}

impl<'a, M: Mode, T: Data<M>, A, B, O> Merger<'a, A, B, O, M>
where
    A: IndexedChain<M, Item = T>,
    B: IndexedChain<M, Item = T>,
    O: Order<T, M>,
{
    /// # Safety
    /// Both chains are described, `Clone` and in the host's memory. The methods are given chunks of both lengths
    /// together.
    pub(crate) unsafe fn new(first: &'a A, second: &'a B, order: &'a O) -> Self {
        Self { first, second, order, mode: PhantomData }
    }

    /// Writes each position once.
    pub(crate) fn merge(&self, chunks: Chunks, write: impl Fn(usize, T) + Copy + Sync) -> Result<()> {
        chunks.for_each(&|chunk| {
            let ((first, second), write) = (self.readers(chunk), write);
            let (mut i, mut j) = Self::parts(chunk, |rank| self.cut(chunk, rank));
            while !i.is_empty() && !j.is_empty() {
                let (a, b) = (first(i.start), second(j.start));
                let takes_b = self.is_less(b, a);
                write(i.start + j.start, select_unpredictable(takes_b, b, a));
                i.start += usize::from(!takes_b);
                j.start += usize::from(takes_b);
            }
            i.clone().for_each(|index| write(index + j.start, first(index)));
            j.for_each(|index| write(i.end + index, second(index)));
        })
    }

    /// Writes the items that a set operation keeps at the positions below `room`, and counts them all.
    pub(crate) fn select(
        &self,
        chunks: Chunks,
        keeps: Keeps,
        room: usize,
        write: impl Fn(usize, T) + Copy + Sync,
    ) -> Result<usize> {
        let relay = Relay::new(0);
        chunks.for_each(&|chunk| {
            let ((first, second), write) = (self.readers(chunk), write);
            let (mut i, mut j) = Self::parts(chunk, |rank| {
                balance(self.cut(chunk, rank), self.second.len(), first, second, |a, b| self.is_less(a, b))
            });
            let mut kept = Vec::with_capacity(i.len() + j.len());
            let (slots, mut count) = (kept.spare_capacity_mut(), 0);
            while !i.is_empty() && !j.is_empty() {
                let (a, b) = (first(i.start), second(j.start));
                let is_a_less = self.is_less(a, b);
                let is_b_less = !is_a_less & self.is_less(b, a);
                // Writing every item, kept or not, leaves no branch to mispredict.
                slots[count].write(select_unpredictable(is_b_less, b, a));
                let is_pair = !is_a_less & !is_b_less;
                count +=
                    usize::from(is_a_less & keeps.first | is_b_less & keeps.second | is_pair & keeps.paired);
                i.start += usize::from(!is_b_less);
                j.start += usize::from(!is_a_less);
            }
            // SAFETY: that many slots have been written.
            unsafe { kept.set_len(count) };
            if keeps.first {
                kept.extend(i.map(first));
            }
            if keeps.second {
                kept.extend(j.map(second));
            }
            let start = relay.pass(chunk, |before| before + kept.len());
            (start..room).zip(kept).for_each(|(position, item)| write(position, item));
        })?;
        Ok(relay.total())
    }

    /// What reads each input, at positions that are inside it.
    #[inline(always)]
    fn readers(&self, chunk: Chunk<'_>) -> (impl Fn(usize) -> T + Copy, impl Fn(usize) -> T + Copy) {
        let Self { first, second, .. } = *self;
        // SAFETY: `new` was promised the chains, and cuts stay inside them whatever the comparisons say.
        unsafe { (move |i| item_at(first, chunk, i), move |j| item_at(second, chunk, j)) }
    }

    #[inline(always)]
    fn is_less(&self, a: T, b: T) -> bool {
        self.order.is_less(self.order.key(a), self.order.key(b))
    }

    /// How many of the first `rank` items of the merge come from each input.
    fn cut(&self, chunk: Chunk<'_>, rank: usize) -> (usize, usize) {
        let ((first, second), least) = (self.readers(chunk), rank.saturating_sub(self.second.len()));
        let is_taken = |more| !self.is_less(second(rank - 1 - least - more), first(least + more));
        let i = least + gallop(rank.min(self.first.len()) - least, is_taken);
        (i, rank - i)
    }

    /// The chunk's part of each input. Together they are as long as the way between its cuts, even if those cross.
    fn parts(chunk: Chunk<'_>, cut: impl Fn(usize) -> (usize, usize)) -> (Range<usize>, Range<usize>) {
        let ((i, j), (end_i, end_j)) = (cut(chunk.start), cut(chunk.start + chunk.len));
        let count = end_i + end_j - i - j;
        let from_first = end_i.saturating_sub(i).min(count);
        (i..i + from_first, j..j + count - from_first)
    }
}
