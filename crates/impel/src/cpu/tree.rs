//! Combines items in the tree that the GPUs use: neighbours first, then neighbouring pairs, and so on.

use std::any::type_name;
use std::ops::Range;

use super::Progress;
use super::room::Slots;
use super::wide::one_at_a_time;

/// The items whose tree is built a level at a time, which vectorises.
const LEAF: usize = 1024;
/// Fewer items are faster in a row.
const MIN_TREE_ITEMS: usize = 64;
/// The compiler's loops end with vectors of about so many integers, and then take the rest one by one.
pub(super) const LEAD: usize = 8;

/// Larger items gain nothing from vectors, and are folded in a row.
pub(super) const fn suits_tree<T>() -> bool {
    size_of::<T>() <= 32
}

/// Whether the compiler may regroup a fold of `T` by itself, and so vectorise it.
#[inline(always)]
pub(crate) fn is_integer<T>() -> bool {
    matches!(
        type_name::<T>(),
        "u8" | "u16" | "u32" | "u64" | "usize" | "i8" | "i16" | "i32" | "i64" | "isize"
    )
}

/// The total of the items at `positions`, which are not empty, in whichever grouping is the fastest.
#[inline(always)]
pub(super) fn total_of<T: Copy>(
    positions: Range<usize>,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
    progress: &mut impl Progress,
) -> T {
    if const { suits_tree::<T>() } && !is_integer::<T>() && positions.len() >= MIN_TREE_ITEMS {
        return tree(positions, item, combine, progress);
    }
    in_a_row(positions, item, combine)
}

/// The same, from left to right.
#[inline(always)]
pub(super) fn in_a_row<T>(
    positions: Range<usize>,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    fold(item(positions.start), positions.start + 1..positions.end, item, combine)
}

/// The same for a multiple of [`LEAD`] positions. A loop that began after one would always end with a vector less one.
#[inline(always)]
pub(super) fn after_lead<T>(
    positions: Range<usize>,
    item: impl Fn(usize) -> T + Copy,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let rest = positions.start + LEAD..positions.end;
    fold(in_a_row(positions.start..rest.start, item, combine), rest, item, combine)
}

#[inline(always)]
fn fold<T>(
    mut total: T,
    positions: Range<usize>,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    for position in positions {
        one_at_a_time::<T>();
        total = (*combine)(total, item(position));
    }
    total
}

/// The total of the items at `positions`, which are not empty.
#[inline(always)]
pub(super) fn tree<T: Copy>(
    positions: Range<usize>,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
    progress: &mut impl Progress,
) -> T {
    let (mut subtrees, mut lower, mut upper) =
        (Subtrees::new(), Slots::<T, { LEAF / 2 }>::new(), Slots::<T, { LEAF / 4 }>::new());
    let (lower, upper) = (lower.start(), upper.start());
    for first in positions.clone().step_by(LEAF) {
        let items = LEAF.min(positions.end - first);
        // SAFETY: each level fits its slots, and reads only what the one before it wrote.
        let total = unsafe {
            progress.advance(LEAF / 4);
            let mut len = halve(
                items,
                #[inline(always)]
                |index| item(first + index),
                combine,
                lower,
            );
            while len > 1 {
                progress.advance(if len > LEAF / 64 { LEAF / 4 } else { 0 });
                len = halve(
                    len,
                    #[inline(always)]
                    |index| *lower.add(index),
                    combine,
                    upper,
                );
                len = halve(
                    len,
                    #[inline(always)]
                    |index| *upper.add(index),
                    combine,
                    lower,
                );
            }
            *lower
        };
        if positions.len() <= LEAF {
            return total;
        }
        subtrees.push(total, items, combine);
    }
    subtrees.total(combine).expect("there are items")
}

/// Writes the total of each `1 << levels` of `len` items. The levels are from 1 to those of a [`LEAF`].
///
/// # Safety
/// `out` has room for them.
#[inline(always)]
pub(super) unsafe fn lower_levels<T: Copy>(
    (len, levels): (usize, u32),
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
    out: *mut T,
    progress: &mut impl Progress,
) {
    let (mut lower, mut upper) = (Slots::<T, { LEAF / 2 }>::new(), Slots::<T, { LEAF / 4 }>::new());
    let (lower, upper) = (lower.start(), upper.start());
    for first in (0..len).step_by(LEAF) {
        progress.advance(LEAF / 2);
        // SAFETY: each level fits its slots, and reads only what the one before it wrote.
        unsafe {
            let mut len = halve(
                LEAF.min(len - first),
                #[inline(always)]
                |index| item(first + index),
                combine,
                lower,
            );
            progress.advance(LEAF / 2);
            for _ in 1..levels {
                len = halve(
                    len,
                    #[inline(always)]
                    |index| *lower.add(index),
                    combine,
                    upper,
                );
                lower.copy_from_nonoverlapping(upper, len);
            }
            out.add(first >> levels).copy_from_nonoverlapping(lower, len);
        }
    }
}

/// Combines neighbours, and says how many items that leaves.
///
/// # Safety
/// `out` has room for them.
#[inline(always)]
unsafe fn halve<T>(
    len: usize,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
    out: *mut T,
) -> usize {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        for index in 0..len / 2 {
            out.add(index).write(combine(item(2 * index), item(2 * index + 1)));
        }
        if len % 2 == 1 {
            out.add(len / 2).write(item(len - 1));
        }
    }
    len.div_ceil(2)
}

/// The totals of a tree's subtrees, each smaller than the one before, that wait for their right neighbours.
pub(super) struct Subtrees<T> {
    /// Each total, and how many items it is of.
    stack: Slots<(T, usize), { usize::BITS as usize + 1 }>,
    depth: usize,
}

impl<T: Copy> Subtrees<T> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { stack: Slots::new(), depth: 0 }
    }

    /// Adds the total of the next `len` items. They are a power of two that divides those before them, or the last.
    #[inline(always)]
    pub(super) fn push(&mut self, mut total: T, mut len: usize, combine: &impl Fn(T, T) -> T) {
        let stack = self.stack.start();
        // SAFETY: the entries below the depth have been written, and each has more items than all above it.
        unsafe {
            while self.depth > 0
                && let (left, left_len) = *stack.add(self.depth - 1)
                && left_len <= len
            {
                (total, len, self.depth) = (combine(left, total), left_len + len, self.depth - 1);
            }
            assert!(self.depth <= usize::BITS as usize);
            *stack.add(self.depth) = (total, len);
        }
        self.depth += 1;
    }

    #[inline(always)]
    pub(super) fn total(&mut self, combine: &impl Fn(T, T) -> T) -> Option<T> {
        let stack = self.stack.start();
        // SAFETY: the entries below the depth have been written.
        (0..self.depth)
            .rev()
            .map(|entry| unsafe { *stack.add(entry) }.0)
            .reduce(|right, left| combine(left, right))
    }
}
