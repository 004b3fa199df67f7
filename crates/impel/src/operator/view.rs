//! A captured vector or slice.

use std::ops::{Deref, Index, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use impel_ir::language::{Indexable, Iterable, Slice};
use impel_ir::trace::Value;

use super::capture::Captured;
use super::{Capture, Description, Reader};
use crate::device::Access;
use crate::{DeviceSlice, DeviceSliceMut, DeviceVec, Element};

/// What an operator sees of a captured vector or slice: a `&[T]` that any integer up to 64 bits can index.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (table, ids) = (dev.upload(&[0.5f32, 1.5])?, dev.upload(&[1u32, 0, 1])?);
/// assert_eq!(ids.iter().map(op!(|id| table[id])).collect()?.to_vec()?, [1.5, 0.5, 1.5]);
/// # Ok::<(), impel::Error>(())
/// ```
#[doc(alias("gather", "permutation_iterator"))]
pub struct View<'a, T, Item = T> {
    pub(super) slice: DeviceSlice<'a, T>,
    /// Empty unless the CPU may read them.
    pub(super) items: &'a [Item],
}

impl<T, Item> Copy for View<'_, T, Item> {}

impl<T, Item> Clone for View<'_, T, Item> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, Item> Deref for View<'_, T, Item> {
    type Target = [Item];

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &[Item] {
        self.all()
    }
}

impl<'a, T, Item> View<'a, T, Item> {
    #[inline(always)]
    #[track_caller]
    fn all(&self) -> &'a [Item] {
        assert!(self.is_on_host(), "the CPU cannot read a view that is poisoned or on a GPU");
        self.items
    }

    #[inline(always)]
    pub(super) fn is_on_host(&self) -> bool {
        self.items.len() == self.slice.len
    }
}

impl<'a, T: Element, Cell> View<'a, T, Cell> {
    /// # Safety
    /// A `Cell` is laid out as a `T`, and holds only valid ones.
    pub(super) unsafe fn of_cells(slice: DeviceSliceMut<'a, T>) -> Self {
        let (start, len) = (slice.as_device_ptr().cast::<Cell>(), slice.view.host_items().len());
        // SAFETY: the borrow is exclusive, and `len` is 0 unless the memory is the host's.
        Self { slice: slice.view, items: unsafe { std::slice::from_raw_parts(start.as_raw(), len) } }
    }
}

impl<'a, T: Element> View<'a, T> {
    pub(crate) fn new(slice: DeviceSlice<'a, T>) -> Self {
        Self { slice, items: slice.host_items() }
    }
}

macro_rules! into_iterator {
    ($($ty:ty),*) => {$(
        impl<'a, T> IntoIterator for $ty {
            type Item = &'a T;
            type IntoIter = std::slice::Iter<'a, T>;

            #[inline(always)]
            fn into_iter(self) -> Self::IntoIter {
                self.all().iter()
            }
        }
    )*};
}

into_iterator!(View<'a, T>, &View<'a, T>);

impl<T> Iterable for View<'_, T> {}

impl<T> Slice for View<'_, T> {
    type Item = T;
}

impl<T, Item> Indexable for View<'_, T, Item> {}

/// An integer that can be an index. A negative one is out of bounds.
///
/// ```
/// # use impel::prelude::*;
/// let dev = Device::best()?;
/// let (v, index) = (dev.upload(&[7, 8])?, -1i8);
/// assert!(dev.range(0..1).map(op!(|_| v[index])).sum().is_err());
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot index device memory")]
pub trait Position: Copy {
    #[doc(hidden)]
    fn position(self) -> usize;
}

macro_rules! positions {
    ($($ty:ty),*) => {$(
        impl Position for $ty {
            #[inline(always)]
            fn position(self) -> usize {
                self as usize
            }
        }
    )*};
}

positions!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T, Item, P: Position> Index<P> for View<'_, T, Item> {
    type Output = Item;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: P) -> &Item {
        &self.items[index.position()]
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<T, Item> Index<$range> for View<'_, T, Item> {
            type Output = [Item];

            #[inline(always)]
            #[track_caller]
            fn index(&self, range: $range) -> &[Item] {
                &self.items[range]
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

impl<T: Element> Captured for View<'_, T> {
    fn describe(&self, description: &mut Description) {
        description.push_slice(self.slice, Access::Read);
    }

    fn trace(reader: &mut Reader) -> Value {
        reader.next_slice::<T>(impel_ir::Access::ReadOnly)
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        Self::is_on_host(self)
    }
}

macro_rules! capture_as_view {
    ($($items:ty => $lifetime:lifetime),*) => {$(
        impl<'s, T: Element> Capture for $items {
            type Inside<'a> = View<$lifetime, T> where Self: 'a;

            fn capture_for_device(&self) -> Self::Inside<'_> {
                View::new(self.as_slice())
            }
        }
    )*};
}

capture_as_view!(DeviceVec<T> => 'a, DeviceSlice<'s, T> => 's, DeviceSliceMut<'s, T> => 'a);

impl<T: Element> Capture for View<'_, T> {
    type Inside<'a>
        = Self
    where
        Self: 'a;

    fn capture_for_device(&self) -> Self {
        *self
    }
}
