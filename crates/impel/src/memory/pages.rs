//! Advice to the operating system about the host's memory.

use std::mem::MaybeUninit;

/// For new memory. Faults on small pages would take longer than the pass that fills them, and so would finding
/// those pages again at random.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub(crate) fn prefer_huge_pages<T>(room: &mut [MaybeUninit<T>]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if size_of_val(room) >= 2 * HUGE_PAGE {
            let start = room.as_mut_ptr().cast::<u8>();
            let skipped = start.align_offset(HUGE_PAGE);
            let bytes = (size_of_val(room) - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the pages are within the room, and the advice changes no contents. A kernel may ignore it.
            let _ = unsafe {
                rustix::mm::madvise(start.add(skipped).cast(), bytes, rustix::mm::Advice::LinuxHugepage)
            };
        }
    }
}
