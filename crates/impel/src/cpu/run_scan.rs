//! Scans the runs in a chunk, and hands their totals over a block at a time, while those are in the nearest cache.
//!
//! The next chunk needs only the total of this one's last run. So a chunk first scans blocks from its end until one has
//! a head, and passes the relay. No chunk then waits for another to finish, unless a run covers that one.

use std::cell::Cell;
use std::hint::assert_unchecked;
use std::ops::Range;
use std::slice;

use super::flags::first_set;
use super::indices::each_index;
use super::runs::MIN_BLOCKED_ITEMS;
use super::scan::{BLOCK, Stretch, are_runs_faster_in_a_row, suits_vectors};
use super::simd::widened_over;
use super::{Ahead, Chunk, Relay, Room};
use crate::iter::{Chain, Cursor, Promised, Take};
use crate::operator::Mode;

/// The block of items that do not suit vectors. Only a chunk's last run is scanned by such blocks.
const SHORT_BLOCK: usize = 32;
/// The same for other items that are scanned in a row. With fewer, a run that covers its chunk would be slow.
const TAIL_BLOCK: usize = BLOCK / 4;

/// Gives `taker` each value's total. The scan is exclusive if it has an `initial` value.
///
/// # Safety
/// As for [`Chain::cursor`]. The chain has no gaps.
#[inline(always)]
pub(crate) unsafe fn scan_runs<M: Mode, K, V: Copy>(
    chain: &impl Chain<M, Item = ((K, bool), V)>,
    chunk: Chunk<'_>,
    (combine, initial): (&impl Fn(V, V) -> V, Option<V>),
    relay: &Relay<Option<V>>,
    taker: &impl Take<V>,
) {
    let extend = |total: Option<V>, more| total.map_or(more, |total| combine(total, more));
    let is_in_a_row = const { !suits_vectors::<V>() } || are_runs_faster_in_a_row::<K, V>();
    // SAFETY: the caller's promise is passed on. Each position is scanned once, before its totals are read.
    unsafe {
        let (items, blocks) = (chain.cursor(chunk), Blocks::new(chunk, is_in_a_row));
        let scan = |block: Block<V>, first, before, next| {
            let next = blocks.positions(next);
            let prefetch = |first, count| chain.prefetch(first, count);
            block.scan(
                &items,
                first,
                before,
                combine,
                Ahead::over(chunk.start + next.start..chunk.start + next.end, prefetch),
            )
        };
        let (mut kept, mut tail, mut has_head) = (blocks.count, None, chunk.is_last);
        while !has_head && kept > 0 {
            kept -= 1;
            let (block, next) = (blocks.own(kept), if tail.is_some() { kept.saturating_sub(1) } else { 0 });
            let total = scan(block, blocks.positions(kept).start, None, next);
            (tail, has_head) =
                (Some(tail.map_or(total, |tail| combine(total, tail))), block.first_head().is_some());
        }
        let mut total = relay.pass(chunk, |earlier| {
            if has_head { tail } else { tail.map(|tail| extend(earlier, tail)).or(earlier) }
        });

        let mut done = 0;
        if (is_in_a_row || chunk.len < MIN_BLOCKED_ITEMS) && kept > 0 {
            let len = blocks.positions(kept).start;
            (total, done) = (Some(in_a_row((&items, len), total, (combine, initial), taker)), kept);
        }
        for number in done..blocks.count {
            let first = blocks.positions(number).start;
            let block = if number < kept {
                Block { len: blocks.own(number).len, ..blocks.own(0) }
            } else {
                blocks.own(number)
            };
            if number < kept {
                // Two columns already fill the queue of requests with one block.
                scan(block, first, total, number + if size_of::<K>() == 0 { 2 } else { 1 });
            } else if let Some(before) = total {
                block.go_on_from(before, combine);
            }
            total = Some(*block.totals.add(block.len));
            let totals = Promised(
                #[inline(always)]
                move |index| {
                    Some(match initial {
                        None => *block.totals.add(index + 1),
                        Some(initial) if *block.heads.add(index) => initial,
                        Some(initial) => combine(initial, *block.totals.add(index)),
                    })
                },
            );
            taker.take(first, block.len, totals);
        }
    }
}

/// Gives `taker` the totals of the first `len` items as they come, and gives the last of those runs' total.
///
/// # Safety
/// The cursor has those items, which have not been asked for, and there is at least one.
#[inline(always)]
unsafe fn in_a_row<K, V: Copy>(
    (items, len): (&impl Cursor<((K, bool), V)>, usize),
    earlier: Option<V>,
    (combine, initial): (&impl Fn(V, V) -> V, Option<V>),
    taker: &impl Take<V>,
) -> V {
    assert!(len < 1 << 16);
    // SAFETY: the caller's promise is passed on.
    unsafe {
        let item = |index| items.item(index).expect("the chain has no gaps");
        let ((_, is_head), value) = item(0);
        let before = earlier.filter(|_| !is_head);
        let running = Cell::new(before.map_or(value, |before| combine(before, value)));
        let first = initial
            .map_or(running.get(), |initial| before.map_or(initial, |before| combine(initial, before)));
        // Only the first item may have none before it. To take that one apart spares the loop two tests.
        taker.take(0, 1, Promised(|_| Some(first)));
        let later = Promised(
            #[inline(always)]
            |index: usize| {
                assert_unchecked(index < 1 << 16);
                let (((_, is_head), value), before) = (item(index + 1), running.get());
                running.set(if is_head { value } else { combine(before, value) });
                Some(initial.map_or(
                    running.get(),
                    |initial| if is_head { initial } else { combine(initial, before) },
                ))
            },
        );
        taker.take(1, len - 1, later);
        running.get()
    }
}

/// Room for all of a chunk's blocks.
struct Blocks<V> {
    totals: Room<V>,
    heads: Room<bool>,
    items: usize,
    count: usize,
    each: usize,
}

impl<V> Blocks<V> {
    /// A block has one more total than items. Those in vectors start on a line of the cache.
    const SPARE: usize = if suits_vectors::<V>() { 64 } else { 1 };

    #[inline(always)]
    fn new(chunk: Chunk<'_>, is_in_a_row: bool) -> Self {
        let each = match is_in_a_row {
            _ if const { !suits_vectors::<V>() } => SHORT_BLOCK,
            true => TAIL_BLOCK,
            false => BLOCK,
        };
        let (items, count) = (chunk.len, chunk.len.div_ceil(each));
        Self { totals: chunk.room(items + count * Self::SPARE), heads: chunk.room(items), items, count, each }
    }

    /// They are none for a block past the last.
    #[inline(always)]
    fn positions(&self, number: usize) -> Range<usize> {
        self.items.min(number * self.each)..self.items.min((number + 1) * self.each)
    }

    #[inline(always)]
    fn own(&self, number: usize) -> Block<V> {
        let (totals, heads) =
            (self.totals.at(number * (self.each + Self::SPARE)), self.heads.at(number * self.each));
        Block { totals, heads, len: self.positions(number).len() }
    }
}

/// At each item's index is the total of the run before it, and at the next is the total through it.
#[derive(Clone, Copy)]
struct Block<V> {
    totals: *mut V,
    heads: *mut bool,
    len: usize,
}

impl<V: Copy> Block<V> {
    /// Scans the items from `first` on, and gives the last total.
    ///
    /// # Safety
    /// The cursor has those items, which have not been asked for, and there is at least one.
    #[inline(never)]
    unsafe fn scan<K>(
        self,
        items: &impl Cursor<((K, bool), V)>,
        first: usize,
        before: Option<V>,
        combine: &impl Fn(V, V) -> V,
        mut progress: Ahead<impl Fn(usize, usize)>,
    ) -> V {
        // SAFETY: the caller's promise is passed on.
        widened_over(
            items,
            #[inline(always)]
            |items| unsafe {
                let (Self { totals, heads, len }, first) = (self, first);
                let item = |index| {
                    items
                        .item(index)
                        .map(|((_, is_head), value)| (value, is_head))
                        .expect("the chain has no gaps")
                };
                if const { suits_vectors::<V>() } {
                    // Segments have none, and find their heads without looking back.
                    let has_keys = size_of::<K>() > 0;
                    each_index(
                        first..first + len,
                        has_keys,
                        #[inline(always)]
                        |index| (*totals.add(index - first), *heads.add(index - first)) = item(index),
                    );
                    *totals.add(len) =
                        Stretch::of_runs(totals, heads, len).scan(before, combine, &mut progress);
                } else {
                    // Only a block with no total before it comes here.
                    let (mut total, is_head) = item(first);
                    (*totals.add(1), *heads) = (total, is_head);
                    for index in 1..len {
                        let (value, is_head) = item(first + index);
                        total = if is_head { value } else { combine(total, value) };
                        (*totals.add(index + 1), *heads.add(index)) = (total, is_head);
                    }
                }
                *totals.add(len)
            },
        )
    }

    /// # Safety
    /// The block has been scanned.
    #[inline(always)]
    unsafe fn first_head(self) -> Option<usize> {
        // SAFETY: the caller's promise is passed on.
        first_set(unsafe { slice::from_raw_parts(self.heads, self.len) })
    }

    /// # Safety
    /// The block has been scanned with no total before it.
    #[inline(always)]
    unsafe fn go_on_from(self, before: V, combine: &impl Fn(V, V) -> V) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            *self.totals = before;
            for index in 1..self.first_head().unwrap_or(self.len) + 1 {
                *self.totals.add(index) = combine(before, *self.totals.add(index));
            }
        }
    }
}
