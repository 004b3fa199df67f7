//! Merge and the set operations. Each chunk of the merged positions finds its own part of both inputs.

use std::hint::select_unpredictable;
use std::marker::PhantomData;

use super::lanes::{LANES, Lane, walk};
use super::search::{bisect, item_at};
use super::{Chunk, Chunks, Relay};
use crate::iter::{Data, Mode};
use crate::sorted::path::balance;
use crate::sorted::{Keeps, Order};
use crate::{IndexedChain, Result};

/// A shorter chunk is not worth the cuts for its lanes.
const MIN_LANED_ITEMS: usize = 128;

pub(crate) struct Merger<'a, A, B, O, M> {
    first: &'a A,
    second: &'a B,
    order: &'a O,
    mode: PhantomData<M>,
}

impl<'a, M: Mode, T: Data<M>, A, B, O> Merger<'a, A, B, O, M>
where
    A: IndexedChain<M, Item = T> + Clone,
    B: IndexedChain<M, Item = T> + Clone,
    O: Order<T, M>,
{
    /// # Safety
    /// Both chains are described and in the host's memory. The methods are given chunks of both lengths
    /// together.
    pub(crate) unsafe fn new(first: &'a A, second: &'a B, order: &'a O) -> Self {
        Self { first, second, order, mode: PhantomData }
    }

    /// Writes each position once.
    pub(crate) fn merge(&self, chunks: Chunks, write: impl Fn(usize, T) + Copy + Sync) -> Result<()> {
        chunks.coarse(0).for_each(&|chunk| {
            let (mut lanes, count) = self.lanes(chunk, |cut| cut);
            let (items, write) = (self.fronts(chunk), write);
            walk(&mut lanes[..count], &move |lane| {
                let (a, b) = items(lane);
                let takes_b = self.is_less(b, a);
                write(lane.i.start + lane.j.start, select_unpredictable(takes_b, b, a));
                lane.i.start += usize::from(!takes_b);
                lane.j.start += usize::from(takes_b);
            });
            lanes[..count].iter().for_each(|lane| self.merge_lopsided(chunk, lane.clone(), write));
        })
    }

    #[inline(always)]
    fn merge_lopsided(&self, chunk: Chunk<'_>, Lane { mut i, mut j, .. }: Lane, write: impl Fn(usize, T)) {
        let inputs = (self.first.clone(), self.second.clone());
        let (first, second) = Self::readers((&inputs.0, &inputs.1), chunk);
        while !i.is_empty() && !j.is_empty() {
            let b = second(j.start);
            while !i.is_empty()
                && let a = first(i.start)
                && !self.is_less(b, a)
            {
                write(i.start + j.start, a);
                i.start += 1;
            }
            write(i.start + j.start, b);
            j.start += 1;
        }
        for index in i.clone() {
            write(index + j.start, first(index));
        }
        for index in j {
            write(i.end + index, second(index));
        }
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
        // By which inputs a step moves on in: the first counts one, and the second two.
        let kept = [false, keeps.first, keeps.second, keeps.paired].map(usize::from);
        chunks.coarse(size_of::<T>()).for_each(&|chunk| {
            let ((first, second), write) = (Self::readers((self.first, self.second), chunk), write);
            let (mut lanes, count) = self.lanes(chunk, |cut| {
                balance(cut, self.second.len(), first, second, |a, b| self.is_less(a, b))
            });
            // Each lane has a slot for each of its items, and takes at least one item for each slot that it fills.
            let (lanes, mut starts, mut total) = (&mut lanes[..count], [0; LANES], 0);
            for (start, lane) in starts.iter_mut().zip(&mut *lanes) {
                (*start, lane.slot, total) = (total, total, total + lane.len());
            }
            let (slots, items) = (chunk.room::<T>(total), self.fronts(chunk));
            // Writing every item, kept or not, leaves no branch to mispredict.
            let put = move |lane: &mut Lane, item, kept: usize| {
                // SAFETY: as above.
                unsafe { slots.at(lane.slot).write(item) };
                lane.slot += kept;
            };
            let step = &move |lane: &mut Lane| {
                let (a, b) = items(lane);
                let is_a_less = self.is_less(a, b);
                let is_b_less = !is_a_less & self.is_less(b, a);
                let (on_i, on_j) = (usize::from(!is_b_less), usize::from(!is_a_less));
                put(lane, select_unpredictable(is_b_less, b, a), kept[on_i + 2 * on_j]);
                (lane.i.start, lane.j.start) = (lane.i.start + on_i, lane.j.start + on_j);
            };
            walk(lanes, step);
            for left in &mut *lanes {
                let mut lane = left.clone();
                // In a lopsided lane, most items come before the other input's next, which one comparison shows.
                while lane.steps() > 0 {
                    let b = second(lane.j.start);
                    while lane.i.len() > 1
                        && let a = first(lane.i.start)
                        && self.is_less(a, b)
                    {
                        put(&mut lane, a, keeps.first.into());
                        lane.i.start += 1;
                    }
                    let a = first(lane.i.start);
                    while lane.j.len() > 1
                        && let b = second(lane.j.start)
                        && self.is_less(b, a)
                    {
                        put(&mut lane, b, keeps.second.into());
                        lane.j.start += 1;
                    }
                    step(&mut lane);
                }
                if keeps.first {
                    lane.i.clone().for_each(|index| put(&mut lane, first(index), 1));
                }
                if keeps.second {
                    lane.j.clone().for_each(|index| put(&mut lane, second(index), 1));
                }
                *left = lane;
            }
            let filled = || starts.into_iter().zip(&*lanes).map(|(start, lane)| start..lane.slot);
            let mut position =
                relay.pass(chunk, |before| before + filled().map(|slots| slots.len()).sum::<usize>());
            for filled in filled() {
                // SAFETY: those slots have been written.
                let items = unsafe { std::slice::from_raw_parts(slots.at(filled.start), filled.len()) };
                (position..room).zip(items).for_each(|(position, &item)| write(position, item));
                position += items.len();
            }
        })?;
        Ok(relay.total())
    }

    /// What reads a lane's next item of each input, which it must have.
    #[inline(always)]
    fn fronts(&self, chunk: Chunk<'_>) -> impl Fn(&Lane) -> (T, T) {
        let inputs = (self.first.clone(), self.second.clone());
        #[inline(always)]
        move |lane| {
            let (first, second) = Self::readers((&inputs.0, &inputs.1), chunk);
            (first(lane.i.start), second(lane.j.start))
        }
    }

    /// What reads each input, at positions that are inside it.
    #[inline(always)]
    fn readers(
        (first, second): (&A, &B),
        chunk: Chunk<'_>,
    ) -> (impl Fn(usize) -> T + Copy, impl Fn(usize) -> T + Copy) {
        // SAFETY: `new` was promised the chains, and cuts stay inside them whatever the comparisons say.
        unsafe { (move |i| item_at(first, chunk, i), move |j| item_at(second, chunk, j)) }
    }

    #[inline(always)]
    fn is_less(&self, a: T, b: T) -> bool {
        self.order.is_less(self.order.key(a), self.order.key(b))
    }

    /// For each rank, how many of so many first items of the merge come from each input.
    #[inline(always)]
    fn cuts<const N: usize>(&self, chunk: Chunk<'_>, ranks: [usize; N]) -> [(usize, usize); N] {
        let ((first, second), second_len) =
            (Self::readers((self.first, self.second), chunk), self.second.len());
        // With no branch, the searches' cache misses overlap.
        let is_taken = |i, rank: usize| {
            let j = rank.saturating_sub(i + 1);
            (i < rank) & ((j >= second_len) | !self.is_less(second(j.min(second_len - 1)), first(i)))
        };
        let range = ranks[0].saturating_sub(second_len)..ranks[N - 1].min(self.first.len());
        let taken = if second_len == 0 { ranks } else { bisect(range, &ranks, is_taken) };
        std::array::from_fn(|number| (taken[number], ranks[number] - taken[number]))
    }

    /// The chunk's lanes, between cuts that `adjust` may move by one item, and how many of them are not empty.
    #[inline(always)]
    fn lanes(
        &self,
        chunk: Chunk<'_>,
        adjust: impl Fn((usize, usize)) -> (usize, usize),
    ) -> ([Lane; LANES], usize) {
        let (mut lanes, lens) = (<[Lane; LANES]>::default(), (self.first.len(), self.second.len()));
        let count = if chunk.len < MIN_LANED_ITEMS { 1 } else { LANES };
        if count == 1 && chunk.len == lens.0 + lens.1 {
            lanes[0] = Lane::between((0, 0), lens);
        } else {
            let rank = |lane: usize| chunk.start + chunk.len * lane.min(count) / count;
            let cuts = self.cuts::<{ LANES + 1 }>(chunk, std::array::from_fn(rank)).map(adjust);
            (0..count).for_each(|lane| lanes[lane] = Lane::between(cuts[lane], cuts[lane + 1]));
        }
        (lanes, count)
    }
}
