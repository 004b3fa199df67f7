//! A sample sort: the buckets lie between, and at, items that are picked from the input.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use smallvec::SmallVec;

use super::order::{Order, Slope, Split, Traits, sample_positions};
use super::workspace::Workspace;
use crate::cpu::simd::widened;
use crate::sort::Rows;

/// Samples for each splitter, which even out the buckets.
const OVERSAMPLING: usize = 8;
/// Items that go down the tree together, so that a core can overlap their comparisons.
const TOGETHER: usize = 8;

pub(super) struct ByComparison<R, F> {
    rows: R,
    compare: F,
    is_stable: bool,
}

impl<'a, R: Rows<'a>, F: Fn(R::Item, R::Item) -> Ordering + Sync> ByComparison<R, F> {
    #[inline(always)]
    pub(super) fn new(rows: R, is_stable: bool, compare: F) -> Self {
        Self { rows, compare, is_stable }
    }

    #[inline(always)]
    fn precedes(&self, a: R::Item, b: R::Item) -> bool {
        (self.compare)(a, b).is_lt()
    }

    #[inline]
    fn sort_items(&self, items: &mut [R::Item]) {
        let has_faulted = Cell::new(false);
        let compare = |a: &R::Item, b: &R::Item| {
            let alarm = Alarm(&has_faulted);
            let ordering = (self.compare)(*a, *b);
            std::mem::forget(alarm);
            ordering
        };
        let sort = || if self.is_stable { items.sort_by(compare) } else { items.sort_unstable_by(compare) };
        // `std` may panic at an order that is not total, and keeps every item. Here that is no fault.
        if let Err(panic) = catch_unwind(AssertUnwindSafe(sort))
            && has_faulted.get()
        {
            resume_unwind(panic);
        }
    }
}

impl<'a, R: Rows<'a>, F: Fn(R::Item, R::Item) -> Ordering + Sync> Order for ByComparison<R, F> {
    #[inline(always)]
    fn traits(&self) -> Traits {
        let (room_for_a_row, is_stable) = (2 * size_of::<R::Item>(), self.is_stable);
        // `std` makes a survey of its own.
        Traits { room_for_a_row, min_surveyed: usize::MAX, max_unshared: 3 << 12, is_stable }
    }

    unsafe fn end_of_run(&self, range: Range<usize>, slope: Slope) -> usize {
        let rows = self.rows;
        widened(
            #[inline(always)]
            move || {
                slope.end_of_run(
                    range,
                    R::PACKED_BYTES,
                    #[inline(always)]
                    |a, b| {
                        // SAFETY: the caller's promise is passed on.
                        unsafe { self.precedes(rows.read(a), rows.read(b)) }
                    },
                )
            },
        )
    }

    unsafe fn split(&self, range: Range<usize>, buckets: usize) -> Split<'_> {
        let (rows, most) = (self.rows, buckets.next_power_of_two());
        // SAFETY: the caller's promise is passed on, and a split is asked about rows of its range.
        let at = move |index| unsafe { rows.read(index) };
        let mut sample: Vec<_> = sample_positions(&range, most * OVERSAMPLING).map(at).collect();
        self.sort_items(&mut sample);
        let mut splitters = Vec::from_iter(sample.into_iter().skip(OVERSAMPLING - 1).step_by(OVERSAMPLING));
        splitters.dedup_by(|later, earlier| !self.precedes(*earlier, *later));
        let (leaves, has_ties) = (splitters.len().next_power_of_two().max(2), splitters.len() < most);
        let splitter = |rank: usize| splitters[rank.min(splitters.len() - 1)];
        // Node `n` has children `2 * n` and `2 * n + 1`. Each leaf holds the least splitter that is not below it.
        let tree: Vec<_> = (0..2 * leaves).map(|node| splitter(rank_of(node, leaves))).collect();

        Split::new(buckets_of_cells(leaves, has_ties), move |start, cells| {
            descend((&tree, has_ties), (start, at), |a, b| self.precedes(a, b), cells);
        })
    }

    #[inline]
    unsafe fn sort_small(&self, range: Range<usize>, _: &mut Workspace) {
        let rows = self.rows;
        // SAFETY: the range is the caller's.
        unsafe {
            if let Some(column) = rows.as_host_slice() {
                return self.sort_items(std::slice::from_raw_parts_mut(column.add(range.start), range.len()));
            }
            let mut items: SmallVec<[_; 32]> = range.clone().map(|index| rows.read(index)).collect();
            self.sort_items(&mut items);
            range.zip(&items).for_each(|(index, &item)| rows.write(index, item));
        }
    }
}

/// Takes the items from `start` on down a tree, and writes the cell of each.
///
/// As a parameter, `precedes` is simplified before it is inlined. `partial_cmp(..).unwrap()` would else keep its branches.
#[inline(never)]
fn descend<T: Copy>(
    (tree, has_ties): (&[T], bool),
    (start, at): (usize, impl Fn(usize) -> T),
    precedes: impl Fn(T, T) -> bool,
    cells: &mut [u16],
) {
    let depth = (tree.len() / 2).ilog2();
    // SAFETY: each step down doubles a node's number and may add one, and the leaves are last.
    let item_of = |node: usize| unsafe { *tree.get_unchecked(node) };
    let child = |node: usize, item| 2 * node + usize::from(precedes(item_of(node), item));
    let (groups, rest) = cells.as_chunks_mut::<TOGETHER>();
    for (first, cells) in (start..).step_by(TOGETHER).zip(&mut *groups) {
        let mut nodes = [1; TOGETHER];
        for _ in 0..depth {
            for (lane, node) in nodes.iter_mut().enumerate() {
                *node = child(*node, at(first + lane));
            }
        }
        *cells = nodes.map(|node| node as u16);
    }
    for (index, cell) in (start + TOGETHER * groups.len()..).zip(rest) {
        *cell = (0..depth).fold(1, |node, _| child(node, at(index))) as u16;
    }
    if has_ties {
        for (index, cell) in (start..).zip(cells) {
            *cell = 2 * *cell + u16::from(!precedes(at(index), item_of(usize::from(*cell))));
        }
    }
}

/// Sets its flag if a panic unwinds past it, and costs nothing otherwise.
struct Alarm<'a>(&'a Cell<bool>);

impl Drop for Alarm<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(true);
    }
}

/// Which splitter a node of the tree holds.
fn rank_of(node: usize, leaves: usize) -> usize {
    match node.checked_ilog2() {
        Some(depth) if node < leaves => (2 * (node - (1 << depth)) + 1) * (leaves >> (depth + 1)) - 1,
        _ => node.saturating_sub(leaves),
    }
}

/// The cells are the leaves. Or they are the leaves' children, of which each second is for a splitter's equals.
fn buckets_of_cells(leaves: usize, has_ties: bool) -> Vec<u16> {
    let first = (leaves as u16) << u32::from(has_ties);
    (0..2 * first).map(|cell| cell.saturating_sub(first)).collect()
}
