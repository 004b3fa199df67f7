//! Lets vector instructions move items of any type.

/// An item may have padding, or hold a reference, and so be no integer to the compiler. For all that it can tell, this
/// swaps the items at `memory` for integers that stand for them, or swaps those back.
#[inline(always)]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused_variables))]
pub(super) fn reinterpret(memory: *mut u8) {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {0} */", in(reg) memory, options(nostack, preserves_flags));
    }
}
