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
/// The type [`is_stored_whole`], the index is in bounds, and other threads do nothing to that item but the same.
#[inline(always)]
pub(crate) unsafe fn store_whole<T>(items: *mut T, index: usize, value: T) {
    #[cfg(target_arch = "x86_64")]
    {
        let mut word = std::mem::MaybeUninit::<u64>::uninit();
        macro_rules! store {
            ($instruction:literal) => {
                std::arch::asm!($instruction, in(reg) items, in(reg) index, in(reg) word, options(nostack, preserves_flags))
            };
        }
        // SAFETY: the value fits the word, and an aligned store of it is atomic.
        unsafe {
            word.as_mut_ptr().cast::<T>().write(value);
            match size_of::<T>() {
                1 => store!("mov [{0} + {1}], {2:l}"),
                2 => store!("mov [{0} + 2 * {1}], {2:x}"),
                4 => store!("mov [{0} + 4 * {1}], {2:e}"),
                _ => store!("mov [{0} + 8 * {1}], {2:r}"),
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index, value);
}
