//! Loops over a chunk's indices.

use std::hint::assert_unchecked;
use std::iter::from_fn;
use std::mem::replace;
use std::ops::Range;

/// Visits each of some of a chunk's indices.
///
/// If the chain [`looks_back`](crate::Chain::looks_back), only a chunk's first item may have none before it. To visit that
/// one apart spares the loop the test.
///
/// # Safety
/// There is at least one.
#[inline(always)]
pub(super) unsafe fn each_index(indices: Range<usize>, looks_back: bool, mut visit: impl FnMut(usize)) {
    if !looks_back {
        for index in indices {
            visit(index);
        }
        return;
    }
    assert!(indices.end < 1 << 16);
    if indices.start == 0 {
        visit(0);
    }
    for before in indices.start.saturating_sub(1)..indices.end - 1 {
        // SAFETY: it is below the end. The compiler then sees that the next is not 0, even as a `u32`.
        unsafe { assert_unchecked(before < 1 << 16) };
        visit(before + 1);
    }
}

/// Cuts `len` indices in two after their [`lead`](super::lead), and leaves out a part that is empty. The compiler cannot
/// count the parts, and so keeps one copy of the loop over each.
#[inline(always)]
pub(super) fn lead_and_rest(lead: usize, len: usize) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    from_fn(
        #[inline(always)]
        move || {
            let end = if done < lead { lead.min(len) } else { len };
            (done < len).then_some(replace(&mut done, end)..end)
        },
    )
}
