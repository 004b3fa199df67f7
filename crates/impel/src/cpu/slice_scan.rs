//! Scans one slice into another, with no buffer between them.
//!
//! A slice can be read twice. So a thread first posts its chunk's total, and scans the chunk from its cache once all
//! the earlier totals are there. Until then it goes on to other chunks, so that a slow thread holds up no others.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use super::caches::{LINE_BYTES, MIN_STREAMED_BYTES};
use super::clock::rough_nanos;
use super::scan::{MIN_PAIRED, suits_vectors};
use super::simd::{IS_WIDENED, has_masks, level, widened};
use super::sliding::{Course, suits_sliding};
use super::spares::Spares;
use super::tree::{in_a_row, is_integer};
use super::wide::MAX_NARROW_BYTES;
use super::{Chunk, Chunks, as_one_chunk, prefetch, read};
use crate::{DevicePtr, Result, lock};

/// A thread that has no more chunks to take waits so long for the totals that it lacks.
const PATIENCE_NANOS: u64 = 100_000;
/// Up to so many items and bytes, it is better to read them once on one thread.
const MAX_UNCUT_ITEMS: usize = 1 << 14;
const MAX_UNCUT_BYTES: usize = 512 << 10;
/// Fewer integers are faster in a row.
const MIN_SLID_ITEMS: usize = 128;
/// Fewer do not repay a start on a line of the cache.
const MIN_ALIGNED_ITEMS: usize = 2048;

/// Whether [`scan_slice`] is the faster way. Other small items gain more from [pairs](super::scan).
#[inline(always)]
pub(crate) fn suits_slice_scan<T>(len: usize) -> bool {
    is_integer::<T>() || !suits_vectors::<T>() || len < MIN_PAIRED
}

/// The scan is exclusive if it has an `initial` value.
///
/// # Safety
/// Both slices are as long as the pass, and are the same or do not overlap. Nothing else uses the second.
#[inline(always)]
pub(crate) unsafe fn scan_slice<T: Copy + Send + Sync>(
    chunks: Chunks,
    (from, to): (*const T, *mut T),
    initial: Option<T>,
    combine: &(impl Fn(T, T) -> T + Sync),
) -> Result<()> {
    let course = Course { from, to, is_inclusive: initial.is_none(), is_streamed: false, upcoming: from };
    // SAFETY: the caller's promise is passed on.
    unsafe {
        match chunks.len {
            0 => Ok(()),
            len if len <= MAX_UNCUT_ITEMS && len * size_of::<T>() <= MAX_UNCUT_BYTES => {
                as_one_chunk(len, |_| _ = scan(&course, len, initial, combine))
            }
            _ => scan_chunks(chunks.coarse(size_of::<T>()).without_waits(), (from, to), initial, combine),
        }
    }
}

/// # Safety
/// As for [`scan_slice`].
#[inline(never)]
unsafe fn scan_chunks<T: Copy + Send + Sync>(
    chunks: Chunks,
    (from, to): (*const T, *mut T),
    initial: Option<T>,
    combine: &(impl Fn(T, T) -> T + Sync),
) -> Result<()> {
    let pass = Pass {
        chunks,
        from: DevicePtr::from_raw(from),
        to: DevicePtr::from_raw(to),
        initial,
        combine,
        posts: (0..chunks.count()).map(|_| OnceLock::new()).collect(),
    };
    let backlogs = Spares::new();
    let new = || Backlog { chunks: VecDeque::new(), seen: 0, before: initial };
    chunks.for_each(&|chunk| backlogs.lend(new, |backlog| pass.take_up(chunk, backlog)))?;

    let rest = backlogs.into_all().into_iter().filter(|backlog| !backlog.chunks.is_empty());
    let rest = Vec::from_iter(rest.map(Mutex::new));
    Chunks::singly(rest.len(), chunks.sharing)
        .for_each(&|job| pass.catch_up(&mut lock(&rest[job.number]), None))
}

struct Pass<'a, T, F> {
    chunks: Chunks,
    from: DevicePtr<T>,
    to: DevicePtr<T>,
    initial: Option<T>,
    combine: &'a F,
    posts: Vec<OnceLock<Post<T>>>,
}

/// What a chunk tells the later ones.
#[derive(Clone, Copy)]
enum Post<T> {
    OwnTotal(T),
    TotalSoFar(T),
}

/// The chunks that one thread has totalled and not yet scanned, in order.
struct Backlog<T> {
    chunks: VecDeque<usize>,
    /// How many chunks it has seen the posts of, and their total.
    seen: usize,
    before: Option<T>,
}

impl<T: Copy, F: Fn(T, T) -> T> Pass<'_, T, F> {
    fn take_up(&self, chunk: Chunk<'_>, backlog: &mut Backlog<T>) {
        let (number, items, combine) = (chunk.number, (self.from + chunk.start).as_raw(), self.combine);
        // Only an integer's total is the same however it is found, so for other items the way must not depend on timing.
        let post = if number == 0 || is_integer::<T>() && chunk.team.is_absent() {
            let total = self.scan(number, backlog.before, None);
            (backlog.seen, backlog.before) = (number + 1, Some(total));
            Post::TotalSoFar(total)
        } else {
            backlog.chunks.insert(backlog.chunks.partition_point(|&earlier| earlier < number), number);
            // SAFETY: the chunk is within the slice, and has not been scanned.
            let item = |index| unsafe { read(items.add(index)) };
            Post::OwnTotal(widened(
                #[inline(always)]
                || in_a_row(0..chunk.len, item, combine),
            ))
        };
        _ = self.posts[number].set(post);
        let next = chunk.team.claim_next();
        self.catch_up(backlog, next);
        let start = rough_nanos();
        while next.is_none()
            && !backlog.chunks.is_empty()
            && rough_nanos().wrapping_sub(start) < PATIENCE_NANOS
        {
            std::thread::yield_now();
            self.catch_up(backlog, None);
        }
    }

    /// Scans the chunks that it can, and meanwhile prefetches the `next`.
    fn catch_up(&self, backlog: &mut Backlog<T>, mut next: Option<usize>) {
        while let Some(&oldest) = backlog.chunks.front()
            && let Some(&post) = self.posts[backlog.seen].get()
        {
            if backlog.seen == oldest {
                self.scan(oldest, backlog.before, next.take());
                backlog.chunks.pop_front();
            }
            backlog.before = Some(match (backlog.before, post) {
                (Some(before), Post::OwnTotal(own)) => (self.combine)(before, own),
                (_, Post::OwnTotal(total) | Post::TotalSoFar(total)) => total,
            });
            backlog.seen += 1;
        }
    }

    /// Each chunk comes here once.
    #[inline(never)]
    fn scan(&self, number: usize, before: Option<T>, next: Option<usize>) -> T {
        let Chunks { len, each, .. } = self.chunks;
        let (from, to) = (self.from.as_raw().cast_const(), self.to.as_raw());
        let is_streamed = from != to && len * size_of::<T>() >= MIN_STREAMED_BYTES;
        let whole = Course { from, to, is_inclusive: self.initial.is_none(), is_streamed, upcoming: from };
        let course = Course {
            upcoming: from.wrapping_add(next.unwrap_or(number) * each),
            ..whole.skip(number * each)
        };
        // SAFETY: the chunk is within both slices, and no other thread reads or writes there.
        unsafe { scan(&course, each.min(len - number * each), before, self.combine) }
    }
}

/// Gives the total after the last item.
///
/// # Safety
/// Both slices have `len` items, which are at least one, and are this call's alone.
#[inline(always)]
pub(super) unsafe fn scan<T: Copy>(
    course: &Course<T>,
    len: usize,
    before: Option<T>,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let Course { from, to, .. } = *course;
    // SAFETY: each part is within the slices.
    unsafe {
        let (mut total, mut done) = before.map_or((*from, 1), |before| (before, 0));
        if before.is_none() {
            *to = total;
        }
        // Narrow vectors of wide integers gain only by what they do for the memory.
        let is_far = course.is_streamed || course.upcoming != from;
        if const { IS_WIDENED && suits_vectors::<T>() }
            && is_integer::<T>()
            && len >= MIN_SLID_ITEMS
            && suits_sliding(level())
            && (size_of::<T>() < size_of::<u64>() || has_masks() || is_far)
        {
            let skew =
                if len >= MIN_ALIGNED_ITEMS { to.add(done).addr().wrapping_neg() % LINE_BYTES } else { 0 };
            let first = done + skew / size_of::<T>();
            let lines = (len - first) * size_of::<T>() / LINE_BYTES;
            total = course.skip(first).slide(
                level(),
                lines,
                one_by_one(course, done..first, total, combine),
                combine,
            );
            done = first + lines * LINE_BYTES / size_of::<T>();
        }
        if const { size_of::<T>() > MAX_NARROW_BYTES } {
            widened(
                #[inline(always)]
                || one_by_one(course, done..len, total, combine),
            )
        } else {
            one_by_one(course, done..len, total, combine)
        }
    }
}

/// # Safety
/// As for [`scan`], with those positions.
#[inline(always)]
unsafe fn one_by_one<T: Copy>(
    course: &Course<T>,
    positions: Range<usize>,
    mut total: T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let Course { from, to, is_inclusive, upcoming, .. } = *course;
    for index in positions {
        if const { !suits_vectors::<T>() } {
            prefetch(upcoming.wrapping_add(index), 1);
        }
        // SAFETY: the caller's promise is passed on.
        unsafe {
            let after = combine(total, read(from.add(index)));
            *to.add(index) = if is_inclusive { after } else { total };
            total = after;
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;

    /// Other debug builds have only the baseline's loops, and so never slide.
    #[test]
    fn widened_loops_give_what_serial_ones_do_at_any_alignment() {
        let items = Vec::from_iter((0..20_100u32).map(|index| index.wrapping_mul(0x9e37_79b9)));
        for (skew, len) in (0..17).map(|skew| (skew, 255 + skew)).chain([(3, 20_001)]) {
            let (mut found, from, mut total) = (items.clone(), &items[skew..][..len], 7u32);
            let before = Vec::from_iter(from.iter().map(|&item| {
                let after = total.wrapping_add(item);
                std::mem::replace(&mut total, after)
            }));
            found[skew..][..len].par_mut().exclusive_scan_in_place(7, u32::wrapping_add).unwrap();
            assert_eq!(found, [&items[..skew], &before, &items[skew + len..]].concat());

            let even = Vec::from_iter(from.iter().copied().filter(|item| item % 2 == 0));
            assert_eq!(from.par().filter(|item| item % 2 == 0).collect().unwrap(), even);
            assert_eq!(from.par().max().unwrap(), from.iter().copied().max());
            assert_eq!(from.par().position(|item| item == from[len - 2]).unwrap(), Some(len - 2));
        }
    }
}
