//! Scans a chain of wide items in a row, straight into a slice.
//!
//! The first chunk scans its items as they come, and so does one of integers that runs alone. Any other stores them
//! first, so that slow closures are shared.

use super::simd::widened_over;
use super::slice_scan::scan;
use super::sliding::Course;
use super::tree::is_integer;
use super::wide::one_at_a_time;
use super::{Chunks, Relay};
use crate::iter::{Chain, Cursor};
use crate::operator::Mode;
use crate::{DevicePtr, Result};

/// The scan is exclusive if it has an `initial` value.
///
/// # Safety
/// The chunks are relayed, and are of the chain, which has no gaps. The slice is as long, and is the pass's alone.
#[inline(always)]
pub(crate) unsafe fn scan_chain<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    (chain, to): (&impl Chain<M, Item = T>, *mut T),
    initial: Option<T>,
    combine: &(impl Fn(T, T) -> T + Sync),
) -> Result<()> {
    let (relay, to) = (Relay::new(initial), DevicePtr::from_raw(to));
    let extend = |total: Option<T>, more| total.map_or(more, |total| combine(total, more));
    chunks.for_each(&|chunk| {
        widened_over(
            chain,
            // SAFETY: the chunk is one of this pass, and asks for each of its positions once.
            #[inline(always)]
            |chain| unsafe {
                let (cursor, to, is_inclusive) =
                    (chain.cursor(chunk), (to + chunk.start).as_raw(), initial.is_none());
                let item = |index| cursor.item(index).expect("the chain has no gaps");
                // Only an integer's total is the same however it is found. For others the way must not depend on timing.
                let known = if chunk.number == 0 {
                    Some(initial)
                } else {
                    relay.peek(chunk).filter(|_| is_integer::<T>())
                };
                let first = item(0);
                let (before, is_shifted) = (known.flatten(), known.is_some() && !is_inclusive);
                let mut total = extend(before, first);
                *to = before.filter(|_| is_shifted).unwrap_or(total);
                for index in 1..chunk.len {
                    one_at_a_time::<T>();
                    let item = item(index);
                    let after = combine(total, item);
                    *to.add(index) = if known.is_none() {
                        item
                    } else if is_shifted {
                        total
                    } else {
                        after
                    };
                    total = after;
                }
                let before =
                    relay.pass(chunk, |before| Some(extend(before.filter(|_| known.is_none()), total)));
                if known.is_none() {
                    let course = Course { from: to, to, is_inclusive, is_streamed: false, upcoming: to };
                    scan(&course, chunk.len, before, combine);
                }
            },
        )
    })
}
