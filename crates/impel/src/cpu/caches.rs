//! Writes past the caches. Only x86-64 has a way to do so in stable Rust.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{self, _mm_sfence};

#[cfg(target_arch = "x86_64")]
use super::reinterpret::reinterpret;
use super::simd::Level;

pub(super) const LINE_BYTES: usize = 64;
/// A larger output would not stay in the caches, so it is written past them, and never fetched.
pub(super) const MIN_STREAMED_BYTES: usize = 32 << 20;
/// Fewer bytes do not repay a start on a line.
const MIN_ALIGNED_BYTES: usize = 8 << 10;

/// How many of the `len` items from `start` on to take apart, so that the others start a line. A vector that is stored
/// across two lines costs as much as two.
#[inline(always)]
pub(crate) fn lead<T>(start: *const T, len: usize) -> usize {
    if const { LINE_BYTES.is_multiple_of(size_of::<T>()) } && len * size_of::<T>() >= MIN_ALIGNED_BYTES {
        start.addr().wrapping_neg() % LINE_BYTES / size_of::<T>()
    } else {
        0
    }
}

/// Copies to memory that will not be read soon, without first fetching what was there.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], and the original is spoilt. Nothing uses the copy until this thread has
/// dropped a [`Fence`].
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) unsafe fn copy_past(level: Level, from: *mut u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise. The level has the instructions, and the items are integers while they are in vectors.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if (to.addr() | bytes).is_multiple_of(LINE_BYTES) {
            reinterpret(from);
            // Narrow stores fill the core's queue, and so hold up the loads of whatever comes next.
            match level {
                Level::Avx512(_) => stream_avx512(from.cast(), to.cast(), bytes),
                Level::Avx2(_) => stream_avx(from.cast(), to.cast(), bytes),
                _ => stream_sse2(from.cast(), to.cast(), bytes),
            }
            return reinterpret(to);
        }
        from.copy_to_nonoverlapping(to, bytes);
    }
}

macro_rules! streams {
    ($($name:ident: $feature:literal, $store:ident, $vector:ident;)*) => {$(
        /// # Safety
        /// As for [`copy_past`], with whole lines, on a processor that has the feature.
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = $feature)]
        #[inline]
        unsafe fn $name(from: *const x86_64::$vector, to: *mut x86_64::$vector, bytes: usize) {
            for index in 0..bytes / size_of::<x86_64::$vector>() {
                // SAFETY: the caller's promise is passed on.
                unsafe { x86_64::$store(to.add(index), from.add(index).read_unaligned()) };
            }
        }
    )*};
}

streams! {
    stream_avx512: "avx512f", _mm512_stream_si512, __m512i;
    stream_avx: "avx", _mm256_stream_si256, __m256i;
    stream_sse2: "sse2", _mm_stream_si128, __m128i;
}

/// Dropping this completes the thread's calls of [`copy_past`].
pub(super) struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: x86-64 has SSE.
        unsafe {
            _mm_sfence()
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::simd::levels;

    #[test]
    fn each_level_copies_just_its_bytes_from_any_alignment() {
        let original = Vec::from_iter((1..=255u8).cycle().take(400));
        for (name, level) in levels() {
            for (skew, bytes) in [(0, 0), (0, 64), (3, 320), (16, 128), (1, 100)] {
                let (mut from, mut to) = (original.clone(), vec![0u8; 500]);
                let (start, fence) = (to.as_ptr().align_offset(LINE_BYTES), Fence);
                // SAFETY: both vectors have those bytes.
                unsafe { copy_past(level, from.as_mut_ptr().add(skew), to.as_mut_ptr().add(start), bytes) };
                drop(fence);
                let expected = [&vec![0; start], &original[skew..][..bytes], &vec![0; 500 - start - bytes]];
                assert_eq!(to, expected.concat(), "{name}");
            }
        }
    }
}
