//! Where a chain's items go.

use impel_ir::for_each_tuple;

use super::column::Column;
use super::{Data, IntoChain, Mode};
use crate::device::Access;
use crate::memory::prefer_huge_pages;
use crate::plan::{Output, Part, Plan, Window};
use crate::{Device, DeviceSliceMut, DeviceVec, Element, Error, OnDevice, OnHost, Result};

/// Memory that a pass overwrites.
pub trait Sink: Copy + Sync {
    type Item;

    /// How many items it can take. Of several columns it is the first's, and `describe` checks the rest.
    fn room(self) -> usize;

    /// Checks that this has `len` items, and adds it to `plan` as taking `part` of each.
    fn describe<'a>(self, len: usize, part: Part, plan: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a;

    /// # Safety
    /// The memory is the host's, `index` is inside it, and no other thread uses that item.
    unsafe fn write(self, index: usize, item: Self::Item);

    /// See [`Chain::prefetch`](super::Chain::prefetch).
    #[inline(always)]
    fn prefetch(self, _first: usize, _count: usize) {}

    /// Where its items lie in the host's memory, if it is just a slice.
    #[inline(always)]
    fn as_host_slice(self) -> Option<*mut Self::Item> {
        None
    }
}

impl<'s, T: Data<M>, M: Mode> Sink for Column<'s, T, M> {
    type Item = T;

    fn room(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn describe<'a>(self, len: usize, part: Part, plan: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a,
    {
        Error::check_lengths(len, self.len)?;
        let column = Column::describe(self, Access::Overwrite, &Window::whole(len), plan);
        if !plan.is_for_host() {
            plan.outputs.push(Output { column, part });
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn write(self, index: usize, item: T) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.host_pointer(0).add(index).write(item) }
    }

    #[inline(always)]
    fn prefetch(self, first: usize, count: usize) {
        crate::cpu::prefetch(self.host_pointer(first), count);
    }

    #[inline(always)]
    fn as_host_slice(self) -> Option<*mut T> {
        Some(self.host_pointer(0))
    }
}

/// The sink of a pass that runs for its effects.
#[derive(Clone, Copy)]
pub(super) struct Discard;

impl Sink for Discard {
    type Item = ();

    fn room(self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    fn describe<'a>(self, _: usize, _: Part, _: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a,
    {
        Ok(())
    }

    #[inline(always)]
    unsafe fn write(self, _: usize, (): ()) {}
}

/// What [`write_to`](super::ExactChain::write_to) can fill with items of type `T`: a mutable vector or slice, or
/// a tuple of destinations.
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::Destination;
///
/// fn number(dev: &Device, out: impl Destination<u32>) -> impel::Result<()> {
///     dev.range(1..3).write_to(out)
/// }
///
/// let dev = Device::best()?;
/// let mut v = dev.upload(&[0, 0])?;
/// number(&dev, &mut v)?;
/// assert_eq!(v.to_vec()?, [1, 2]);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "items of type `{T}` cannot be written to `{Self}`",
    note = "a destination has the items' own type; convert them with `map` first"
)]
pub trait Destination<T, M = OnDevice> {
    #[doc(hidden)]
    fn sink(&mut self) -> impl Sink<Item = T>;
}

macro_rules! destinations {
    ($mode:ident, $bound:path; $($destination:ty, |$this:ident| $slice:expr;)*) => {$(
        impl<T: $bound> Destination<T, $mode> for $destination {
            fn sink(&mut self) -> impl Sink<Item = T> {
                let $this = self;
                IntoChain::<$mode, ()>::into_chain($slice).0
            }
        }
    )*};
}

destinations! {
    OnDevice, Element;
    &mut DeviceVec<T>, |vec| vec.as_mut_slice();
    DeviceSliceMut<'_, T>, |slice| slice.as_mut_slice();
    &mut DeviceSliceMut<'_, T>, |slice| slice.as_mut_slice();
}

destinations! {
    OnHost, Data<OnHost>;
    &mut [T], |slice| &mut **slice;
    &mut Vec<T>, |vec| vec.as_mut_slice();
}

macro_rules! tuple_sink {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Sink),*> Sink for ($($name,)*) {
            type Item = ($($name::Item,)*);

            fn room(self) -> usize {
                self.0.room()
            }

            #[inline(always)]
            fn describe<'a>(self, len: usize, part: Part, plan: &mut Plan<'a>) -> Result<()>
            where
                Self: 'a,
            {
                $(self.$index.describe(len, part.field($index), plan)?;)*
                Ok(())
            }

            #[inline(always)]
            unsafe fn write(self, index: usize, item: Self::Item) {
                // SAFETY: the caller's promise is passed on.
                unsafe { $(self.$index.write(index, item.$index);)* }
            }

            #[inline(always)]
            fn prefetch(self, first: usize, count: usize) {
                $(self.$index.prefetch(first, count);)*
            }
        }
    };
}

for_each_tuple!(tuple_sink);

macro_rules! tuple_destinations {
    ($(($($item:ident $name:ident $index:tt),*))*) => {$(
        impl<M, $($item, $name: Destination<$item, M>),*> Destination<($($item,)*), M> for ($($name,)*) {
            fn sink(&mut self) -> impl Sink<Item = ($($item,)*)> {
                ($(self.$index.sink(),)*)
            }
        }
    )*};
}

/// Gives a macro each tuple of columns, as the types of each one's item and of itself, and its index.
macro_rules! with_column_tuples {
    ($all:ident) => {
        $all! {
            (T A 0, U B 1)
            (T A 0, U B 1, V C 2)
            (T A 0, U B 1, V C 2, W D 3)
            (T A 0, U B 1, V C 2, W D 3, X E 4)
            (T A 0, U B 1, V C 2, W D 3, X E 4, Y F 5)
        }
    };
}

pub(crate) use with_column_tuples;

with_column_tuples!(tuple_destinations);

/// A vector, or a pair of them, that a chain of `T` can be collected into.
///
/// ```
/// # use impel::prelude::*;
/// let mut columns = (Vec::new(), Vec::new());
/// [(1, 'a'), (2, 'b')].par().unzip_into_vecs(&mut columns)?;
/// assert_eq!(columns, (vec![1, 2], vec!['a', 'b']));
/// # Ok::<(), impel::Error>(())
/// ```
pub trait Collection<T, M = OnDevice>: Sized {
    #[doc(hidden)]
    fn empty(device: &Device) -> Self;

    /// An empty one that will be asked for `len` slots.
    #[doc(hidden)]
    #[inline]
    fn for_slots(device: &Device, _len: usize) -> Result<Self> {
        Ok(Self::empty(device))
    }

    /// Fails unless a pass on `device` can fill it.
    #[doc(hidden)]
    fn check_device(&self, device: &Device) -> Result<()>;

    #[doc(hidden)]
    fn room(&self) -> usize;

    /// Empties it, and gives `len` slots. If memory runs out, it stays as it was.
    #[doc(hidden)]
    fn slots(&mut self, len: usize) -> Result<impl Sink<Item = T>>;

    /// # Safety
    /// That many of the last slots given have been written.
    #[doc(hidden)]
    unsafe fn assume_filled(&mut self, len: usize);

    #[doc(hidden)]
    fn shrink(&mut self) -> Result<()>;
}

impl<T: Element> Collection<T> for DeviceVec<T> {
    fn empty(device: &Device) -> Self {
        Self::new(device)
    }

    #[inline]
    fn for_slots(device: &Device, len: usize) -> Result<Self> {
        if len == 0 { Ok(Self::new(device)) } else { Self::with_capacity(device, len) }
    }

    fn check_device(&self, device: &Device) -> Result<()> {
        device.check_same(self.device())
    }

    fn room(&self) -> usize {
        self.capacity()
    }

    #[inline(always)]
    fn slots(&mut self, len: usize) -> Result<impl Sink<Item = T>> {
        if len > self.capacity() {
            *self = self.sibling(len)?;
        }
        self.clear();
        Ok(Column::of(self.spare_mut(len).view))
    }

    unsafe fn assume_filled(&mut self, len: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.set_len(len) }
    }

    fn shrink(&mut self) -> Result<()> {
        self.shrink_to_fit()
    }
}

impl<T: Data<OnHost>> Collection<T, OnHost> for Vec<T> {
    fn empty(_: &Device) -> Self {
        Self::new()
    }

    fn check_device(&self, _: &Device) -> Result<()> {
        Ok(())
    }

    fn room(&self) -> usize {
        self.capacity()
    }

    #[inline(always)]
    fn slots(&mut self, len: usize) -> Result<impl Sink<Item = T>> {
        if len > self.capacity() {
            let (mut larger, bytes) = (Self::new(), len.saturating_mul(size_of::<T>()));
            larger.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes })?;
            prefer_huge_pages(larger.spare_capacity_mut());
            *self = larger;
        }
        self.clear();
        Ok(Column::of_host(self.as_mut_ptr(), len))
    }

    unsafe fn assume_filled(&mut self, len: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.set_len(len) }
    }

    fn shrink(&mut self) -> Result<()> {
        self.shrink_to_fit();
        Ok(())
    }
}

impl<M, T, U, A: Collection<T, M>, B: Collection<U, M>> Collection<(T, U), M> for (A, B) {
    fn empty(device: &Device) -> Self {
        (A::empty(device), B::empty(device))
    }

    #[inline]
    fn check_device(&self, device: &Device) -> Result<()> {
        self.0.check_device(device)?;
        self.1.check_device(device)
    }

    fn room(&self) -> usize {
        self.0.room().min(self.1.room())
    }

    #[inline(always)]
    fn slots(&mut self, len: usize) -> Result<impl Sink<Item = (T, U)>> {
        Ok((self.0.slots(len)?, self.1.slots(len)?))
    }

    unsafe fn assume_filled(&mut self, len: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { (self.0.assume_filled(len), self.1.assume_filled(len)) };
    }

    fn shrink(&mut self) -> Result<()> {
        self.0.shrink().and(self.1.shrink())
    }
}
