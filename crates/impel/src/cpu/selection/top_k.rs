//! Keeps the first few items of each segment by a key, in one pass.
//!
//! Each thread keeps a [`Shortlist`]. What it has of a segment that goes beyond its chunk meets the other threads' at
//! the end.

use std::mem::{MaybeUninit, replace};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use super::heats::{self, Heats};
use super::podium::{self, PLACES};
use super::shortlist::Shortlist;
use super::sift::{STRETCH, sift, take_off};
use crate::cpu::ranked::{closed_up, with_room};
use crate::cpu::simd::{has_masks, widened_over};
use crate::cpu::spares::Spares;
use crate::cpu::{Chunk, Chunks, Progress, Sharing, ahead, as_one_chunk};
use crate::iter::{Chain, Quota};
use crate::operator::Mode;
use crate::{Key, Result, lock};

/// Larger items would make a podium too large for the stack.
const MAX_PODIUM_BYTES: usize = 256;
/// Narrow vectors sift keys of 8 bytes so slowly that a podium is faster for so many.
const MAX_PODIUM_WORDS: usize = 512;
/// So many bytes of items that are taken one by one are surely worth sharing.
const MIN_EAGER_BYTES: usize = 2 << 20;
/// Items that are asked for at once, to arrive while a list is narrowed down.
const MAX_PREFETCHED: usize = 1024;

/// How items are ranked, and what becomes of those that are kept.
pub(crate) trait Contest: Sync {
    type Item: Copy + Send + Sync;
    type Key: Key;
    /// Whether items are laid out as their keys, and nothing shows which of several equal ones is kept.
    const IS_BARE: bool;
    /// Whether vector instructions can load, compare and store the items.
    const IS_FOR_VECTORS: bool;

    /// It may be asked any number of times.
    fn key(&self, item: Self::Item) -> Self::Key;

    /// Gives an item its index in the result. A bare item's position may be wrong.
    fn award(&self, index: usize, item: Self::Item, position: usize);
}

/// Awards each item that is kept its index, and counts them.
#[inline(always)]
pub(crate) fn top_k<M: Mode, C: Chain<M>, T: Contest<Item = C::Item>>(
    chunks: Chunks,
    chain: &C,
    quota: &Quota<'_>,
    contest: &T,
) -> Result<usize> {
    let most = quota.k.min(quota.cuts.longest(chunks.len));
    let heats = (!C::IS_FILTERED && heats::suit::<T>(most)).then_some(most);
    let pass = Pass { chain, quota, contest, len: chunks.len, heats };
    let chunks = with_room::<M, C>(chunks);
    let is_long = !T::IS_FOR_VECTORS && chunks.len.saturating_mul(size_of::<T::Item>()) >= MIN_EAGER_BYTES;
    match if is_long { chunks.fixed().eager() } else { chunks.slow_to_start() }.merged() {
        _ if chunks.len == 0 => Ok(0),
        chunks if chunks.is_whole() => as_one_chunk(chunks.len, |chunk| {
            pass.run(chunk, &mut Shortlist::new(), &|_| unreachable!("every segment is whole"))
        })?,
        chunks => pass.run_each(chunks.in_any_order()),
    }
}

struct Pass<'a, C, T> {
    chain: &'a C,
    quota: &'a Quota<'a>,
    contest: &'a T,
    len: usize,
    /// The most that any segment keeps, if short ones go to [`Heats`].
    heats: Option<usize>,
}

impl<C, T: Contest> Pass<'_, C, T> {
    #[inline(never)]
    fn run_each<M: Mode>(&self, chunks: Chunks) -> Result<usize>
    where
        C: Chain<M, Item = T::Item>,
    {
        let (lists, unfinished) = (Spares::new(), Mutex::new(Vec::new()));
        let (placed, failure) = (AtomicUsize::new(0), OnceLock::new());
        let note = |outcome| match outcome {
            Ok(0) => {}
            Ok(count) => _ = placed.fetch_add(count, Relaxed),
            Err(error) => _ = failure.set(error),
        };
        chunks.for_each(&|chunk| {
            lists.lend(Shortlist::new, |list| {
                note(self.run(chunk, list, &|list| lock(&unfinished).push(list)))
            });
        })?;

        let mut pieces = lists.into_all();
        pieces.append(&mut lock(&unfinished));
        pieces.retain(|piece| piece.len() > 0);
        pieces.sort_unstable_by_key(|piece| piece.segment);
        let segments: Vec<_> = pieces.chunk_by_mut(|a, b| a.segment == b.segment).map(Mutex::new).collect();
        Chunks::singly(segments.len(), chunks.sharing).for_each(&|chunk| {
            let mut pieces = lock(&segments[chunk.number]);
            let len = pieces.iter().map(Shortlist::len).sum();
            let (list, others) = pieces.split_first_mut().expect("a group is never empty");
            list.reserve(len);
            others.iter().for_each(|other| list.absorb(other));
            let places = (self.contest, self.quota.k, self.quota.first_index(list.segment));
            note(list.finish(places, (self.chain.runner(), chunks.sharing), others.is_empty()));
        })?;
        failure.into_inner().map_or(Ok(placed.into_inner()), Err)
    }

    /// Finishes the segments that lie within the chunk, and counts their kept items. Of any other, the best are left in
    /// `list`. If that cannot go on with them, it is first given to `retire`.
    #[inline(never)]
    fn run<M: Mode>(
        &self,
        chunk: Chunk<'_>,
        list: &mut Shortlist<T>,
        retire: &dyn Fn(Shortlist<T>),
    ) -> Result<usize>
    where
        C: Chain<M, Item = T::Item>,
    {
        let (chain, contest, k) = (self.chain, self.contest, self.quota.k);
        let most =
            if size_of::<T::Key>() < size_of::<u64>() || has_masks() { STRETCH } else { MAX_PODIUM_WORDS };
        let is_short =
            !T::IS_FOR_VECTORS || self.heats.is_none() && self.quota.cuts.longest(self.len) <= most;
        if const { size_of::<T::Item>() <= MAX_PODIUM_BYTES } && is_short && (1..=PLACES).contains(&k) {
            // SAFETY: the chunk is one of this pass.
            let (cursor, start) = (unsafe { closed_up(chain, chunk) }, chunk.start);
            // SAFETY: each position of the chunk is in one piece.
            let item_at = |position: usize| unsafe { cursor.item(position - start) };
            return self.each_piece(
                (chunk, cursor.len(), item_at),
                list,
                retire,
                #[inline(always)]
                |list, positions, first| by_podium(list, (positions, item_at), (contest, k, first)),
            );
        }
        widened_over(
            chain,
            #[inline(always)]
            move |chain| {
                let start = chunk.start;
                // SAFETY: the chunk is one of this pass.
                let (cursor, mut ahead) = (unsafe { closed_up(chain, chunk) }, ahead!(chain, chunk));
                // SAFETY: each position of the chunk is in one piece.
                let item_at = |position: usize| unsafe { cursor.item(position - start) };
                self.each_piece(
                    (chunk, cursor.len(), item_at),
                    list,
                    retire,
                    #[inline(always)]
                    |list, positions, first| {
                        screen(list, (positions, item_at), (contest, k), &mut ahead);
                        let Some(first) = first else { return Ok(0) };
                        list.finish((contest, k, first), (chain.runner(), Sharing::None), true)
                    },
                )
            },
        )
    }

    /// Adds up what `take` gives for the part of each segment that is in the chunk. If that is all of the segment, it
    /// is told where in the result its items start. Short segments go to [`Heats`] instead, if those suit.
    ///
    /// The chunk's items are at its first `filled` positions. Only a filter leaves any over, and it has no segments.
    #[inline(always)]
    fn each_piece(
        &self,
        (chunk, filled, item_at): (Chunk<'_>, usize, impl Fn(usize) -> Option<T::Item> + Copy),
        list: &mut Shortlist<T>,
        retire: &dyn Fn(Shortlist<T>),
        mut take: impl FnMut(&mut Shortlist<T>, Range<usize>, Option<usize>) -> Result<usize>,
    ) -> Result<usize> {
        let (cuts, k, end) = (self.quota.cuts, self.quota.k, chunk.start + chunk.len);
        let mut segment = if chunk.start == 0 { 0 } else { cuts.starting_before(chunk.start + 1) - 1 };
        let (mut first, mut count) = (self.quota.first_index(segment), 0);
        let room = self.heats.map(|most| (chunk.room(chunk.len.min(heats::MAX_ITEMS)), most));
        loop {
            let range = cuts.range(segment, self.len);
            let positions = range.start.max(chunk.start)..range.end.min(end);
            if const { heats::fit::<T>() }
                && let Some((room, most)) = room
                && let Some(heats) = Heats::within((cuts, self.len), segment, positions.start..end)
            {
                // SAFETY: they suit, and their positions are of this chunk.
                let kept = unsafe { heats.award((room, item_at), (self.contest, most, first)) };
                (segment, first, count) = (heats.segments.end, first + kept, count + kept);
                if heats.positions.end == end {
                    return Ok(count);
                }
                continue;
            }
            if list.len() > 0 && (list.segment != segment || list.end > positions.start) {
                retire(replace(list, Shortlist::new()));
            }
            (list.segment, list.end) = (segment, positions.end);
            let taken = positions.start..positions.end.min(chunk.start + filled);
            count += take(list, taken, (positions == range).then_some(first))?;
            if range.end >= end {
                return Ok(count);
            }
            (segment, first) = (segment + 1, first + k.min(range.len()));
        }
    }
}

/// Awards the best items of a piece their places from `first` on and counts them, or with no `first` adds them to the list.
#[inline(always)]
fn by_podium<T: Contest>(
    list: &mut Shortlist<T>,
    piece: (Range<usize>, impl Fn(usize) -> Option<T::Item>),
    (contest, k, first): (&T, usize, Option<usize>),
) -> Result<usize> {
    let mut slots = [MaybeUninit::uninit(); _];
    let best = podium::fill(&mut slots, piece, |item| contest.key(item), (k, list.bound));
    if let Some(first) = first {
        for (index, &(item, position)) in (first..).zip(best.iter().rev()) {
            contest.award(index, item, position);
        }
        return Ok(best.len());
    }
    list.reserve(2 * k);
    best.iter().rev().for_each(|&(item, position)| list.push(item, position));
    if !best.is_empty() && list.len() >= k {
        list.tighten(contest, k, true);
    }
    Ok(0)
}

/// Adds to the list those items of a piece that its bound does not rule out. It asks for each item once.
#[inline(always)]
fn screen<T: Contest>(
    list: &mut Shortlist<T>,
    (mut positions, item_at): (Range<usize>, impl Fn(usize) -> Option<T::Item> + Copy),
    (contest, k): (&T, usize),
    ahead: &mut impl Progress,
) {
    list.reserve(list.limit(k).saturating_add(STRETCH).min(list.len() + positions.len()));
    while !positions.is_empty() {
        let limit = list.limit(k);
        if let Some(bound) = list.bound {
            // The bound is an earlier item's, so no tie with it can win.
            let passes = |item| contest.key(item).precedes(&bound);
            while list.len() < limit && !positions.is_empty() {
                let stretch = (take_off(&mut positions, STRETCH), T::IS_FOR_VECTORS);
                sift(
                    stretch,
                    item_at,
                    passes,
                    #[inline(always)]
                    |run, at| match *run {
                        [item] => list.push(item, at),
                        _ => list.extend(at..at + run.len(), |position| Some(run[position - at])),
                    },
                );
                ahead.advance(if T::IS_FOR_VECTORS { STRETCH } else { 0 });
            }
        } else {
            let early = take_off(&mut positions, limit - list.len());
            list.extend(early.clone(), item_at);
            ahead.advance(early.len().min(MAX_PREFETCHED));
        }
        if list.len() >= limit {
            list.tighten(contest, k, true);
        }
    }
}
