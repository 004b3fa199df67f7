//! Scans integers in registers, by any operator.
//!
//! Each item is combined with the one before it, each such pair with the pair before it, and so on, until each lane
//! has the total of a vector's worth of items. That follows the same lane's total in the vector before. So the
//! operator sees only neighbouring stretches, and is applied to whole vectors, which the compiler can do in one step.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::caches::{Fence, LINE_BYTES, copy_past};
use super::prefetch;
use super::simd::{Level, dispatch};

/// In narrower vectors, most operators are slower than in a row.
const MIN_VECTOR_BYTES: usize = 32;

#[inline(always)]
pub(super) fn suits_sliding(level: Level) -> bool {
    fn is_wide<S: Simd>(_: S) -> bool {
        size_of::<S::u8s>() >= MIN_VECTOR_BYTES
    }
    dispatch!(level, simd => is_wide(simd))
}

/// The items of one vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; LINE_BYTES]);

impl Line {
    #[inline(always)]
    fn items<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// A scan from one slice to another, which is the same or does not overlap it.
#[derive(Clone, Copy)]
pub(super) struct Course<T> {
    pub(super) from: *const T,
    pub(super) to: *mut T,
    pub(super) is_inclusive: bool,
    /// Whether to write past the caches.
    pub(super) is_streamed: bool,
    /// What to prefetch, in step with the reading.
    pub(super) upcoming: *const T,
}

impl<T: Copy> Course<T> {
    #[inline(always)]
    pub(super) fn skip(self, count: usize) -> Self {
        let (from, to) = (self.from.wrapping_add(count), self.to.wrapping_add(count));
        Self { from, to, upcoming: self.upcoming.wrapping_add(count), ..self }
    }

    /// Scans so many `lines` of items after the total `before` them, and gives the total after them. The level must
    /// [suit](suits_sliding).
    ///
    /// # Safety
    /// `T` is an integer of up to 8 bytes. Both slices have the lines, which are at least one, and are this call's alone.
    #[inline(never)]
    pub(super) unsafe fn slide(
        self,
        level: Level,
        lines: usize,
        before: T,
        combine: &impl Fn(T, T) -> T,
    ) -> T {
        let (size, lanes) = (size_of::<T>(), LINE_BYTES / size_of::<T>());
        // SAFETY: the caller's promise is passed on, and any bits are an integer.
        unsafe {
            // The first line has no items before it, so there each stretch stops at the start.
            let mut stretches = [Line(self.from.cast::<[u8; LINE_BYTES]>().read()); 7];
            for step in size.ilog2() as usize..6 {
                let (mut shorter, distance) = (stretches[step], (1 << step) / size);
                stretches[step + 1] = shorter;
                let (shorter, longer) = (shorter.items::<T>(), stretches[step + 1].items::<T>());
                for lane in distance..lanes {
                    *longer.add(lane) = combine(*shorter.add(lane - distance), *shorter.add(lane));
                }
            }
            let (totals, mut previous) = (stretches[6].items::<T>(), before);
            for lane in 0..lanes {
                let total = combine(before, *totals.add(lane));
                *self.to.add(lane) = if self.is_inclusive { total } else { previous };
                (*totals.add(lane), previous) = (total, total);
            }
            let (_fence, rest, stretches) = (self.is_streamed.then(|| Fence), self.skip(lanes), &stretches);
            let mut last = dispatch!(level, simd => rest.go_on(simd, lines - 1, stretches, combine));
            *last.items::<T>().add(lanes - 1)
        }
    }

    /// Entry `n` of `stretches` has the totals of `2^n` bytes up to each lane of the line before. The last has the
    /// totals from the start, and what that becomes is the result.
    ///
    /// # Safety
    /// As for `slide`, with any number of lines.
    #[inline(always)]
    unsafe fn go_on<S: Simd>(
        self,
        simd: S,
        lines: usize,
        stretches: &[Line; 7],
        combine: &impl Fn(T, T) -> T,
    ) -> Line {
        assert!(const { size_of::<S::u8s>() >= MIN_VECTOR_BYTES }, "the level does not suit");
        let lanes = LINE_BYTES / size_of::<T>();
        let mut earlier = [u8x64::load_array(simd, stretches[6].0); 7];
        for step in 0..6 {
            earlier[step] = u8x64::load_array(simd, stretches[step].0);
        }
        for line in 0..lines {
            let Self { from, to, upcoming, .. } = self.skip(line * lanes);
            prefetch(upcoming, lanes);
            // SAFETY: the line is in both slices, and the lanes are integers.
            unsafe {
                let mut latest = u8x64::load_array(simd, from.cast::<[u8; LINE_BYTES]>().read());
                macro_rules! double {
                    ($($step:literal)*) => {$(
                        if const { size_of::<T>() <= 1 << $step } {
                            let left = earlier[$step].slide::<{ LINE_BYTES - (1 << $step) }>(latest);
                            (earlier[$step], latest) = (latest, by_lanes(simd, left, latest, combine));
                        }
                    )*};
                }
                double!(0 1 2 3 4 5);
                let before = earlier[6];
                earlier[6] = by_lanes(simd, before, latest, combine);
                let output = match const { size_of::<T>() } {
                    _ if self.is_inclusive => earlier[6],
                    1 => before.slide::<63>(earlier[6]),
                    2 => before.slide::<62>(earlier[6]),
                    4 => before.slide::<60>(earlier[6]),
                    _ => before.slide::<56>(earlier[6]),
                };
                if self.is_streamed {
                    copy_past(simd.level(), Line(output.to_array()).items(), to.cast(), LINE_BYTES);
                } else {
                    to.cast::<[u8; LINE_BYTES]>().write(output.to_array());
                }
            }
        }
        Line(earlier[6].to_array())
    }
}

/// # Safety
/// `T` is an integer.
#[inline(always)]
unsafe fn by_lanes<S: Simd, T: Copy>(
    simd: S,
    left: u8x64<S>,
    right: u8x64<S>,
    combine: &impl Fn(T, T) -> T,
) -> u8x64<S> {
    let (mut left, mut right) = (Line(whole(left).to_array()), Line(whole(right).to_array()));
    for lane in 0..LINE_BYTES / size_of::<T>() {
        // SAFETY: the lane is within the line, and any bits are an integer.
        unsafe {
            *right.items::<T>().add(lane) =
                combine(*left.items::<T>().add(lane), *right.items::<T>().add(lane))
        };
    }
    whole(u8x64::load_array(simd, right.0))
}

/// Hides where a vector comes from. With AVX2, the compiler would else follow wide lanes one by one.
#[inline(always)]
fn whole<S: Simd>(vector: u8x64<S>) -> u8x64<S> {
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx2(_) = vector.simd.level() {
        use std::arch::x86_64::__m256i;
        use std::mem::transmute;

        #[inline]
        #[target_feature(enable = "avx")]
        fn hide([mut low, mut high]: [__m256i; 2]) -> [__m256i; 2] {
            // SAFETY: there is no instruction.
            unsafe {
                std::arch::asm!("/* {0} {1} */", inout(ymm_reg) low, inout(ymm_reg) high, options(pure, nomem, nostack, preserves_flags));
            }
            [low, high]
        }

        // SAFETY: the level has AVX, and both types are any 64 bytes.
        let bytes = unsafe {
            transmute::<[__m256i; 2], [u8; 64]>(hide(transmute::<[u8; 64], [__m256i; 2]>(vector.to_array())))
        };
        return u8x64::load_array(vector.simd, bytes);
    }
    vector
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;
    use crate::cpu::simd::levels;

    fn check<T: Copy + PartialEq + Debug + From<u8>>(combine: impl Fn(T, T) -> T) {
        const LINES: usize = 5;
        let (len, before) = (LINES * LINE_BYTES / size_of::<T>(), T::from(9));
        let items = Vec::from_iter((0..len).map(|index| T::from((index * index % 251) as u8)));
        let mut totals = vec![before];
        items.iter().for_each(|&item| totals.push(combine(totals[totals.len() - 1], item)));
        for ((name, level), form) in levels()
            .filter(|level| suits_sliding(level.1))
            .flat_map(|level| (0..4).map(move |form| (level, form)))
        {
            let (is_inclusive, is_streamed) = (form % 2 == 1, form / 2 == 1);
            let mut found = [Line([0; LINE_BYTES]); LINES];
            let (from, to) = (items.as_ptr(), found.as_mut_ptr().cast::<T>());
            // SAFETY: the items are integers, and both slices have the lines.
            let (total, found) = unsafe {
                let course = Course { from, to, is_inclusive, is_streamed, upcoming: from };
                (course.slide(level, LINES, before, &combine), std::slice::from_raw_parts(to, len))
            };
            assert_eq!((found, total), (&totals[usize::from(is_inclusive)..][..len], totals[len]), "{name}");
        }
    }

    #[test]
    fn every_level_scans_integers_of_each_size_in_order() {
        check(u8::wrapping_add);
        check(u16::wrapping_add);
        // It does not commute.
        check(|a: u32, b| if b % 5 == 0 { a } else { b });
        check(u64::wrapping_add);
    }
}
