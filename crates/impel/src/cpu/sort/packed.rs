//! Moves rows. All that a sort knows of their type is here, so the rest of it is compiled only once.

use std::ops::Range;

use super::deal::{BATCH, Hands};
use crate::iter::{Column, Data, Mode, Sink};
use crate::sort::Rows;

/// How far ahead of the work later rows are asked for.
const AHEAD_BYTES: usize = 4 << 10;
/// Dealing is slow enough to hide their fetching, if it asks for only so many rows and bytes at a time.
const PREFETCHED_ROWS: usize = 64;
const PREFETCHED_BYTES: usize = 512;

/// Rows in the host's memory. In scratch memory, a row's fields lie side by side with no padding.
pub trait Packed: Sink {
    const PACKED_BYTES: usize;

    /// # Safety
    /// The row exists, and there is room for it at `to`.
    unsafe fn pack(self, index: usize, to: *mut u8);

    /// # Safety
    /// The row is this thread's to write, and one has been packed at `from`.
    unsafe fn unpack(self, index: usize, from: *const u8);

    /// # Safety
    /// They are two rows, and this thread's to write.
    unsafe fn swap(self, a: usize, b: usize);
}

impl<T: Data<M>, M: Mode> Packed for Column<'_, T, M> {
    const PACKED_BYTES: usize = size_of::<T>();

    #[inline(always)]
    unsafe fn pack(self, index: usize, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(self.host_pointer(0).add(index).cast(), size_of::<T>()) }
    }

    #[inline(always)]
    unsafe fn unpack(self, index: usize, from: *const u8) {
        // SAFETY: the caller's promise.
        unsafe { from.copy_to_nonoverlapping(self.host_pointer(0).add(index).cast(), size_of::<T>()) }
    }

    #[inline(always)]
    unsafe fn swap(self, a: usize, b: usize) {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::swap_nonoverlapping(self.host_pointer(0).add(a), self.host_pointer(0).add(b), 1) }
    }
}

macro_rules! packed_tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Packed),*> Packed for ($($name,)*) {
            const PACKED_BYTES: usize = 0 $(+ $name::PACKED_BYTES)*;

            #[inline(always)]
            unsafe fn pack(self, index: usize, mut to: *mut u8) {
                // SAFETY: the fields take up a packed row between them.
                unsafe { $(self.$index.pack(index, advance(&mut to, $name::PACKED_BYTES));)* }
            }

            #[inline(always)]
            unsafe fn unpack(self, index: usize, from: *const u8) {
                let mut from = from.cast_mut();
                // SAFETY: `pack` put them there.
                unsafe { $(self.$index.unpack(index, advance(&mut from, $name::PACKED_BYTES));)* }
            }

            #[inline(always)]
            unsafe fn swap(self, a: usize, b: usize) {
                // SAFETY: the caller's promise is passed on.
                unsafe { $(self.$index.swap(a, b);)* }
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

    /// Asks for as many rows as the range has, from a little further on.
    fn prefetch_beyond(&self, range: Range<usize>);

    /// Packs at `to` the rows that `order` names by their offsets from `start`, which are its bits in `mask`.
    unsafe fn pick(&self, start: usize, order: &[u64], mask: u64, to: *mut u8);

    /// Swaps each row of the range with the one whose position adds up with its own to `sum`, which is after the range.
    unsafe fn mirror(&self, range: Range<usize>, sum: usize);
}

impl<'a, R: Rows<'a>> Table for R {
    fn row_bytes(&self) -> usize {
        R::PACKED_BYTES
    }

    unsafe fn deal(&self, start: usize, cells: &[u16], hands: &mut Hands<'_>) {
        let rows = *self;
        let each = (PREFETCHED_BYTES / R::PACKED_BYTES.max(1)).clamp(1, PREFETCHED_ROWS);
        for (start, cells) in (start..).step_by(each).zip(cells.chunks(each)) {
            // The whole batch has been read already, to find its cells.
            rows.prefetch(start + rows_ahead(R::PACKED_BYTES).max(BATCH), cells.len());
            // SAFETY: the rows are the caller's, and the hands have room for one at each place that they give.
            hands.take(cells, R::PACKED_BYTES, |offset, to| unsafe { rows.pack(start + offset, to) });
        }
    }

    unsafe fn fill(&self, range: Range<usize>, from: *const u8) {
        let rows = *self;
        for offset in 0..range.len() {
            // SAFETY: the caller's promise.
            unsafe { rows.unpack(range.start + offset, from.add(offset * R::PACKED_BYTES)) };
        }
    }

    #[inline(always)]
    fn prefetch_beyond(&self, range: Range<usize>) {
        self.prefetch(range.start + rows_ahead(R::PACKED_BYTES), range.len());
    }

    unsafe fn pick(&self, start: usize, order: &[u64], mask: u64, mut to: *mut u8) {
        let rows = *self;
        for word in order {
            // SAFETY: the caller's promise.
            unsafe { rows.pack(start + (word & mask) as usize, advance(&mut to, R::PACKED_BYTES)) };
        }
    }

    unsafe fn mirror(&self, range: Range<usize>, sum: usize) {
        let rows = *self;
        if let Some(column) = rows.as_host_slice() {
            // SAFETY: the caller's promise. As slices, the two sides are known not to overlap, and so the loop vectorises.
            let [front, back] = [range.start, sum + 1 - range.end]
                .map(|start| unsafe { std::slice::from_raw_parts_mut(column.add(start), range.len()) });
            return swap_mirrored(front, back);
        }
        for index in range {
            // SAFETY: the caller's promise.
            unsafe { rows.swap(index, sum - index) };
        }
    }
}

#[inline]
fn rows_ahead(row_bytes: usize) -> usize {
    AHEAD_BYTES / row_bytes.max(1)
}

#[inline]
fn swap_mirrored<T>(front: &mut [T], back: &mut [T]) {
    front.iter_mut().zip(back.iter_mut().rev()).for_each(|(a, b)| std::mem::swap(a, b));
}
