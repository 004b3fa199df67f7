//! Stores that leave one whole value, even in a race.

/// Whether [`store_whole`] can store this type.
pub(crate) const fn is_stored_whole<T>() -> bool {
    cfg!(target_arch = "x86_64")
        && matches!(size_of::<T>(), 1 | 2 | 4 | 8)
        && align_of::<T>() == size_of::<T>()
}

/// A relaxed atomic store. Unlike `std`'s, it takes a value that may have padding or hold a reference.
///
/// # Safety
/// The type [`is_stored_whole`], and other threads do nothing to the place but the same.
#[inline(always)]
pub(crate) unsafe fn store_whole<T>(place: *mut T, value: T) {
    #[cfg(target_arch = "x86_64")]
    {
        let mut word = std::mem::MaybeUninit::<u64>::uninit();
        macro_rules! store {
            ($instruction:literal) => {
                std::arch::asm!($instruction, in(reg) place, in(reg) word, options(nostack, preserves_flags))
            };
        }
        // SAFETY: the value fits the word, and an aligned store of it is atomic.
        unsafe {
            word.as_mut_ptr().cast::<T>().write(value);
            match size_of::<T>() {
                1 => store!("mov [{0}], {1:l}"),
                2 => store!("mov [{0}], {1:x}"),
                4 => store!("mov [{0}], {1:e}"),
                _ => store!("mov [{0}], {1:r}"),
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (place, value);
}
