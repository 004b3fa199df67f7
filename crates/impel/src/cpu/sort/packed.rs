//! Moves rows. All that a sort knows of their type is here, so the rest of it is compiled only once.

use std::ops::Range;

use super::deal::Hands;
use crate::iter::{Column, Data, Mode, Sink};
use crate::sort::Rows;

/// Rows in the host's memory. In scratch memory, a row's fields lie side by side with no padding.
pub trait Packed: Sink {
    const PACKED_BYTES: usize;

    /// # Safety
    /// There is room for a packed row at `to`.
    unsafe fn pack(item: Self::Item, to: *mut u8);

    /// # Safety
    /// A row has been packed at `from`.
    unsafe fn unpack(from: *const u8) -> Self::Item;
}

impl<T: Data<M>, M: Mode> Packed for Column<'_, T, M> {
    const PACKED_BYTES: usize = size_of::<T>();

    #[inline(always)]
    unsafe fn pack(item: T, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<T>().write_unaligned(item) }
    }

    #[inline(always)]
    unsafe fn unpack(from: *const u8) -> T {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<T>().read_unaligned() }
    }
}

macro_rules! packed_tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Packed),*> Packed for ($($name,)*) {
            const PACKED_BYTES: usize = 0 $(+ $name::PACKED_BYTES)*;

            #[inline(always)]
            unsafe fn pack(item: Self::Item, mut to: *mut u8) {
                // SAFETY: the fields take up a packed row between them.
                unsafe { $($name::pack(item.$index, advance(&mut to, $name::PACKED_BYTES));)* }
            }

            #[inline(always)]
            unsafe fn unpack(from: *const u8) -> Self::Item {
                let mut from = from.cast_mut();
                // SAFETY: `pack` put them there.
                unsafe { ($($name::unpack(advance(&mut from, $name::PACKED_BYTES)),)*) }
            }
        }
    };
}

impel_ir::for_each_tuple!(packed_tuple);

#[inline(always)]
fn advance(place: &mut *mut u8, bytes: usize) -> *mut u8 {
    std::mem::replace(place, place.wrapping_add(bytes))
}

/// Rows with their type erased.
///
/// The methods must be given rows that exist, and that no other thread is using.
pub(super) trait Table: Sync {
    fn row_bytes(&self) -> usize;

    /// Gives `hands` a row for each of the `cells`, from `start` on.
    unsafe fn deal(&self, start: usize, cells: &[u16], hands: &mut Hands<'_>);

    /// Fills the range with the rows that are packed at `from`.
    unsafe fn fill(&self, range: Range<usize>, from: *const u8);

    /// Packs at `to` the rows that `order` names by their offsets from `start`, which are its bits in `mask`.
    unsafe fn pick(&self, start: usize, order: &[u64], mask: u64, to: *mut u8);

    /// Swaps each row of the range with the one whose position adds up with its own to `sum`.
    unsafe fn mirror(&self, range: Range<usize>, sum: usize);
}

impl<'a, R: Rows<'a>> Table for R {
    fn row_bytes(&self) -> usize {
        R::PACKED_BYTES
    }

    unsafe fn deal(&self, start: usize, cells: &[u16], hands: &mut Hands<'_>) {
        let rows = *self;
        // SAFETY: the rows are the caller's, and the hands have room for one at each place that they give.
        hands.take(cells, R::PACKED_BYTES, |offset, to| unsafe { R::pack(rows.read(start + offset), to) });
    }

    unsafe fn fill(&self, range: Range<usize>, from: *const u8) {
        let rows = *self;
        for offset in 0..range.len() {
            // SAFETY: the caller's promise.
            unsafe { rows.write(range.start + offset, R::unpack(from.add(offset * R::PACKED_BYTES))) };
        }
    }

    unsafe fn pick(&self, start: usize, order: &[u64], mask: u64, mut to: *mut u8) {
        let rows = *self;
        for word in order {
            // SAFETY: the caller's promise.
            unsafe { R::pack(rows.read(start + (word & mask) as usize), advance(&mut to, R::PACKED_BYTES)) };
        }
    }

    unsafe fn mirror(&self, range: Range<usize>, sum: usize) {
        let rows = *self;
        for index in range {
            // SAFETY: the caller's promise.
            unsafe {
                let (near, far) = (rows.read(index), rows.read(sum - index));
                rows.write(index, far);
                rows.write(sum - index, near);
            }
        }
    }
}
