//! A copy within host memory that can pass the cache by.
//!
//! Ordinary stores first read the line that they overwrite, and leave it in a core's cache, where the bus is slow to
//! find it. The C library's `memcpy` avoids that too, but only for far longer runs than a piece.

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub(super) unsafe fn copy(to: *mut u8, from: *const u8, bytes: usize, skips_cache: bool) {
    let head = to.align_offset(LINE).min(bytes);
    // SAFETY: the three parts are within the ranges, and the middle one starts at a line of `to`.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        let done = head + if skips_cache { stream(to.add(head), from.add(head), bytes - head) } else { 0 };
        to.add(done).copy_from_nonoverlapping(from.add(done), bytes - done);
    }
}

const LINE: usize = 64;

/// Copies as much of the start as suits it, and says how much.
///
/// # Safety
/// As for [`copy`], and `to` is at the start of a line unless there are no bytes.
#[cfg(target_arch = "x86_64")]
unsafe fn stream(to: *mut u8, from: *const u8, bytes: usize) -> usize {
    const PAGE: usize = 4096;
    // The prefetcher follows each page apart, so reading several in turn keeps more lines on their way.
    const PAGES: usize = 4;

    let whole = bytes - bytes % (PAGES * PAGE);
    for block in (0..whole).step_by(PAGES * PAGE) {
        for line in (block..block + PAGE).step_by(LINE) {
            for offset in (0..PAGES).map(|page| line + page * PAGE) {
                // SAFETY: the line is within both ranges, and aligned in `to`. Unlike the intrinsics, assembly may load
                // padding.
                unsafe {
                    std::arch::asm!(
                        "prefetcht0 [{from} + 256]",
                        "movdqu {a}, [{from}]",
                        "movdqu {b}, [{from} + 16]",
                        "movdqu {c}, [{from} + 32]",
                        "movdqu {d}, [{from} + 48]",
                        "movntdq [{to}], {a}",
                        "movntdq [{to} + 16], {b}",
                        "movntdq [{to} + 32], {c}",
                        "movntdq [{to} + 48], {d}",
                        from = in(reg) from.add(offset),
                        to = in(reg) to.add(offset),
                        a = out(xmm_reg) _,
                        b = out(xmm_reg) _,
                        c = out(xmm_reg) _,
                        d = out(xmm_reg) _,
                        options(nostack, preserves_flags),
                    );
                }
            }
        }
    }
    // SAFETY: every x86-64 processor has SSE. The fence orders the stores above as ordinary ones are.
    unsafe { std::arch::x86_64::_mm_sfence() };
    whole
}

/// Arm's cores notice a run of whole lines by themselves.
#[cfg(not(target_arch = "x86_64"))]
unsafe fn stream(_: *mut u8, _: *const u8, _: usize) -> usize {
    0
}
