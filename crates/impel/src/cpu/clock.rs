//! A clock that is cheap to read.

/// Nanoseconds since some moment, to within a factor of two. A short pass cannot afford a better clock.
#[inline]
pub(super) fn rough_nanos() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction. It counts at the processor's nominal rate, of about 3 GHz.
    return unsafe { std::arch::x86_64::_rdtsc() } / 3;
    #[cfg(not(target_arch = "x86_64"))]
    {
        use std::sync::LazyLock;
        static EPOCH: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
        EPOCH.elapsed().as_nanos() as u64
    }
}
