//! Writes past the caches. Only x86-64 has a way to do so in stable Rust.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};

#[cfg(target_arch = "x86_64")]
use super::reinterpret::reinterpret;

pub(super) const LINE_BYTES: usize = 64;
/// A larger output would not stay in the caches, so it is written past them, and never fetched.
pub(super) const MIN_STREAMED_BYTES: usize = 32 << 20;

/// Copies to memory that will not be read soon, without first fetching what was there.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], and the original is spoilt. Nothing uses the copy until this thread has
/// dropped a [`Fence`].
#[inline(always)]
pub(super) unsafe fn copy_past(from: *mut u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise. x86-64 has SSE2, and the items are integers while they are in vectors.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if (to.addr() | bytes).is_multiple_of(LINE_BYTES) {
            reinterpret(from);
            for offset in (0..bytes).step_by(16) {
                _mm_stream_si128(to.add(offset).cast(), _mm_loadu_si128(from.add(offset).cast()));
            }
            return reinterpret(to);
        }
        from.copy_to_nonoverlapping(to, bytes);
    }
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
