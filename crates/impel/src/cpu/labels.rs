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

/// For each of `len` positions from `first` on, writes its segment's label, and at which of them that begins. Labels
/// that are not [packed by the vector](is_packed_by_vector) are not copied, and each one's index is written as a `u16`.
///
/// # Safety
/// `later_starts` rise, are among those positions, and have one label each after the first. There are from 1 to 2^15
/// positions, and the outputs have a slot for each and a [`STEP`] more.
#[inline(always)]
pub(super) unsafe fn spell_out<T>(
    (labels, later_starts): (*const T, &[usize]),
    (first, len): (usize, usize),
    (out, beginnings): (*mut u8, *mut u16),
) {
    let job = Job { labels: labels.cast_mut().cast(), later_starts, first, len, out, beginnings };
    // SAFETY: the caller's promise is passed on.
    unsafe { job.run(is_packed_by_vector::<T>().then_some(size_of::<T>())) }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    labels: *mut u8,
    later_starts: &'a [usize],
    first: usize,
    len: usize,
    out: *mut u8,
    beginnings: *mut u16,
}

impl Job<'_> {
    /// # Safety
    /// As for [`spell_out`], with labels of that size if they are copied.
    unsafe fn run(self, size: Option<usize>) {
        reinterpret(self.labels);
        // SAFETY: the caller's promise is passed on, and the labels are now integers.
        dispatch!(level(), _ => unsafe {
            match size {
                None => self.write(|index| index as u16),
                Some(1) => self.copy::<u8>(),
                Some(2) => self.copy::<u16>(),
                Some(4) => self.copy::<u32>(),
                Some(_) => self.copy::<u64>(),
            }
        });
        reinterpret(self.out);
    }

    /// # Safety
    /// As for [`spell_out`], with labels of that type.
    #[inline(always)]
    unsafe fn copy<W: Copy>(self) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.write(|index| self.labels.cast::<W>().add(index).read_unaligned()) }
    }

    /// # Safety
    /// As for [`spell_out`].
    #[inline(always)]
    unsafe fn write<W: Copy>(self, label: impl Fn(usize) -> W) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if self.later_starts.len() * SHORT_STEP >= self.len {
                self.write_by::<SHORT_STEP, W>(label)
            } else {
                self.write_by::<STEP, W>(label)
            }
        }
    }

    /// # Safety
    /// As for [`spell_out`], and `N` is at most the [`STEP`].
    #[inline(always)]
    unsafe fn write_by<const N: usize, W: Copy>(self, label: impl Fn(usize) -> W) {
        let (mut beginning, count) = (0, self.later_starts.len());
        for index in 0..count + 1 {
            let end = self.later_starts.get(index).map_or(self.len, |start| start - self.first);
            let (labels, beginnings, mut done) = ([label(index); N], [beginning as u16; N], beginning);
            loop {
                // SAFETY: the step starts at one of the positions.
                unsafe {
                    self.out.cast::<W>().add(done).cast::<[W; N]>().write_unaligned(labels);
                    self.beginnings.add(done).cast::<[u16; N]>().write(beginnings);
                }
                done += N;
                if done >= end {
                    break;
                }
            }
            beginning = end;
        }
    }
}
