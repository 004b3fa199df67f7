//! Sorts rows that are in order already, or in the reverse of it, in linear time.
//!
//! Each function must be given rows of the table, in that order, which no other thread uses.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::order::{Order, Slope};
use super::packed::Table;
use crate::Result;
use crate::cpu::workers::caught;
use crate::cpu::{Chunk, Chunks, Sharing};

/// So many bytes are mirrored sooner by the core that has them than they could reach the others.
const MAX_UNSHARED_BYTES: usize = 1 << 20;

/// Sorts such rows on this thread, and says whether they were such.
#[inline(always)]
pub(super) unsafe fn settle_small(
    table: &dyn Table,
    order: &(impl Order + ?Sized),
    range: Range<usize>,
) -> bool {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        if order.end_of_run(range.clone(), Slope::RISING) == range.end {
            return true;
        }
        let falling = Slope { is_strict: order.traits().is_stable, ..Slope::FALLING };
        let is_falling = order.end_of_run(range.clone(), falling) == range.end;
        if is_falling {
            reverse(table, range);
        }
        is_falling
    }
}

/// The same on any number of threads.
pub(super) unsafe fn settle(
    table: &dyn Table,
    order: &dyn Order,
    range: Range<usize>,
    sharing: Sharing,
) -> Result<bool> {
    // SAFETY: the caller's promise is passed on.
    unsafe {
        if has_slope(order, &range, Slope::RISING, sharing)? {
            return Ok(true);
        }
        let (is_stable, is_large) =
            (order.traits().is_stable, range.len() * table.row_bytes() > MAX_UNSHARED_BYTES);
        let falling = Slope { is_strict: is_stable, ..Slope::FALLING };
        if is_large && reverse_if(table, order, &range, falling, sharing)? {
            return Ok(true);
        }
        if is_large || !has_slope(order, &range, falling, sharing)? {
            if !is_stable || !has_slope(order, &range, Slope::FALLING, sharing)? {
                return Ok(false);
            }
            reverse_ties(table, order, &range, sharing)?;
        }
        let sharing = if is_large { sharing } else { Sharing::None };
        Chunks::new(range.len() / 2, 0, sharing).merged().in_any_order().for_each(&|chunk| {
            let start = range.start + chunk.start;
            table.mirror(start..start + chunk.len, range.start + range.end - 1);
        })?;
    }
    Ok(true)
}

/// Reverses the rows if they have the slope, and says whether they had. A part is moved while its check has it in the
/// cache, and is moved back if another fails.
unsafe fn reverse_if(
    table: &dyn Table,
    order: &dyn Order,
    range: &Range<usize>,
    slope: Slope,
    sharing: Sharing,
) -> Result<bool> {
    let (half, sum) = (range.len() / 2, range.start + range.end - 1);
    let chunks = Chunks::new(half, 2 * table.row_bytes(), sharing).in_any_order();
    let fronts = |chunk: Chunk<'_>| range.start + chunk.start..range.start + chunk.start + chunk.len;
    // SAFETY: the rows are in the range, and each chunk has its own at both ends.
    unsafe {
        let holds = |front: Range<usize>| {
            [sum + 1 - front.end..sum + 1 - front.start, front]
                .into_iter()
                .all(|rows| order.end_of_run(rows.clone(), slope) == rows.end)
        };
        // No chunk can look beyond its own rows, which may be on the move.
        let mut seams = (1..=chunks.count()).map(|number| range.start + half.min(number * chunks.each));
        if !caught(|| seams.all(|seam| holds(seam - 1..seam + 1)))? {
            return Ok(false);
        }
        let has_failed = AtomicBool::new(false);
        let moved = chunks.map(&|chunk| {
            let is_moved = !has_failed.load(Relaxed) && holds(fronts(chunk));
            if is_moved {
                table.mirror(fronts(chunk), sum)
            } else {
                has_failed.store(true, Relaxed)
            }
            is_moved
        })?;
        if has_failed.into_inner() {
            chunks.for_each(&|chunk| {
                if moved[chunk.number] {
                    table.mirror(fronts(chunk), sum)
                }
            })?;
            return Ok(false);
        }
    }
    Ok(true)
}

/// Calls `visit` with each run of two or more equal rows, among rows that rise or else fall. It may permute the run.
pub(super) unsafe fn for_each_tie(
    order: &dyn Order,
    range: Range<usize>,
    is_falling: bool,
    mut visit: impl FnMut(Range<usize>),
) {
    let mut next = range.start;
    while next < range.end {
        // SAFETY: the caller's promise is passed on.
        let first = unsafe { order.end_of_run(next..range.end, Slope { is_falling, is_strict: true }) } - 1;
        // SAFETY: as above.
        next = unsafe {
            order.end_of_run(first..range.end, Slope { is_falling: !is_falling, is_strict: false })
        };
        if next > first + 1 {
            visit(first..next);
        }
    }
}

unsafe fn has_slope(order: &dyn Order, range: &Range<usize>, slope: Slope, sharing: Sharing) -> Result<bool> {
    let holds = AtomicBool::new(true);
    // The rows may be written next, which takes longer if other cores have read them.
    Chunks::new(range.len() - 1, 0, sharing).slow_to_start().merged().in_any_order().until_break(
        &|chunk| {
            let (start, end) = (range.start + chunk.start, range.start + chunk.start + chunk.len + 1);
            // SAFETY: the rows are in the range, and nothing is being written.
            if unsafe { order.end_of_run(start..end, slope) } == end {
                return ControlFlow::Continue(());
            }
            holds.store(false, Relaxed);
            ControlFlow::Break(())
        },
    )?;
    Ok(holds.into_inner())
}

/// Reverses each run of equals among falling rows, so that reversing them all leaves it as it is now.
unsafe fn reverse_ties(
    table: &dyn Table,
    order: &dyn Order,
    range: &Range<usize>,
    sharing: Sharing,
) -> Result<()> {
    let first_heads = Chunks::new(range.len() - 1, 0, sharing).map(&|chunk| {
        let (start, end) = (range.start + chunk.start, range.start + chunk.start + chunk.len + 1);
        // SAFETY: the rows are in the range, and nothing is being written.
        Some(unsafe { order.end_of_run(start..end, Slope::RISING) }).filter(|&head| head < end)
    })?;
    let cuts =
        Vec::from_iter([range.start].into_iter().chain(first_heads.into_iter().flatten()).chain([range.end]));
    Chunks::singly(cuts.len() - 1, sharing).for_each(&|chunk| {
        // SAFETY: the cuts rise, so the rows between two of them are this task's.
        unsafe {
            for_each_tie(order, cuts[chunk.number]..cuts[chunk.number + 1], true, |run| reverse(table, run))
        };
    })
}

#[inline]
unsafe fn reverse(table: &dyn Table, range: Range<usize>) {
    // SAFETY: the caller's promise is passed on.
    unsafe { table.mirror(range.start..range.start + range.len() / 2, range.start + range.end - 1) }
}
