//! Writes a label for each position of some segments, with no branch on the length of a short one.
//!
//! Each segment writes a fixed number of copies, and the next writes over those that are too many. The loops know a
//! label only by its size, and so are compiled once.

use super::flags::is_packed_by_vector;
use super::reinterpret::reinterpret;
use super::simd::{dispatch, level};

/// The most copies that are written at a time. The outputs need so many spare slots.
pub(super) const STEP: usize = 32;
/// The same where segments are no longer than this on average.
const SHORT_STEP: usize = 4;

/// For each of `len` positions from `first` on, writes its segment's label and its rank, which starts at `first_rank`.
/// Labels that are not [packed by the vector](is_packed_by_vector) are not copied, and each one's index is written as a
/// `u16`. It counts the segments that end with or before the last position.
///
/// # Safety
/// `later_starts` rise, are after `first`, and have one label each after the first. There are from 1 to 2^15 positions,
/// the first rank is no higher, and the outputs have a slot for each and a [`STEP`] more.
#[inline(always)]
pub(super) unsafe fn spell_out<T>(
    (labels, later_starts): (*const T, &[usize]),
    (first, len, first_rank): (usize, usize, u16),
    (out, ranks): (*mut u8, *mut u16),
) -> usize {
    let job = Job { labels: labels.cast_mut().cast(), later_starts, first, len, first_rank, out, ranks };
    // SAFETY: the caller's promise is passed on.
    unsafe { job.run(is_packed_by_vector::<T>().then_some(size_of::<T>())) }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    labels: *mut u8,
    later_starts: &'a [usize],
    first: usize,
    len: usize,
    first_rank: u16,
    out: *mut u8,
    ranks: *mut u16,
}

impl Job<'_> {
    /// # Safety
    /// As for [`spell_out`], with labels of that size if they are copied.
    unsafe fn run(self, size: Option<usize>) -> usize {
        reinterpret(self.labels);
        // SAFETY: the caller's promise is passed on, and the labels are now integers.
        let ended = dispatch!(level(), _ => unsafe {
            match size {
                None => self.write(|index| index as u16),
                Some(1) => self.copy::<u8>(),
                Some(2) => self.copy::<u16>(),
                Some(4) => self.copy::<u32>(),
                Some(_) => self.copy::<u64>(),
            }
        });
        reinterpret(self.out);
        ended
    }

    /// # Safety
    /// As for [`spell_out`], with labels of that type.
    #[inline(always)]
    unsafe fn copy<W: Copy>(self) -> usize {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.write(|index| self.labels.cast::<W>().add(index).read_unaligned()) }
    }

    /// # Safety
    /// As for [`spell_out`].
    #[inline(always)]
    unsafe fn write<W: Copy>(self, label: impl Fn(usize) -> W) -> usize {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if self.later_starts.get(self.len / SHORT_STEP).is_some_and(|start| start - self.first < self.len)
            {
                self.write_by::<SHORT_STEP, W>(label)
            } else {
                self.write_by::<STEP, W>(label)
            }
        }
    }

    /// # Safety
    /// As for [`spell_out`], and `N` is at most the [`STEP`].
    #[inline(always)]
    unsafe fn write_by<const N: usize, W: Copy>(self, label: impl Fn(usize) -> W) -> usize {
        let (mut index, mut done, mut rank) = (0, 0, self.first_rank);
        loop {
            let end = self.later_starts.get(index).map_or(usize::MAX, |start| start - self.first);
            let labels = [label(index); N];
            loop {
                // SAFETY: the step starts at one of the positions.
                unsafe {
                    self.out.cast::<W>().add(done).cast::<[W; N]>().write_unaligned(labels);
                    for step in 0..N {
                        *self.ranks.add(done + step) = rank.wrapping_add(step as u16);
                    }
                }
                done += N;
                if done >= end.min(self.len) {
                    break;
                }
                rank += N as u16;
            }
            if end >= self.len {
                return index + usize::from(end == self.len);
            }
            (index, done, rank) = (index + 1, end, 0);
        }
    }
}
