//! Loops over a chunk's indices.

use std::hint::assert_unchecked;
use std::ops::Range;

/// Visits each of some of a chunk's indices, which are at least one.
///
/// If the chain [`looks_back`](crate::Chain::looks_back), only a chunk's first item may have none before it. To visit that
/// one apart spares the loop the test.
#[inline(always)]
pub(super) fn each_index(indices: Range<usize>, looks_back: bool, mut visit: impl FnMut(usize)) {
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
