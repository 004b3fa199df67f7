//! Numbers that operators update atomically.

use std::ops::Index;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use impel_ir::language::Indexable;
use impel_ir::trace::Value;

use super::capture::Captured;
use super::view::Position;
use super::{AtomicF32, AtomicF64, Capture, Description, Reader, View};
use crate::device::Access;
use crate::{DeviceSliceMut, Element};

/// Memory is read as the `Atomic` type, so no other crate may choose one.
pub trait Sealed {}

/// A type that devices can update atomically: a number of 32 or 64 bits.
///
/// ```
/// # use impel::prelude::*;
/// # use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
/// let mut v = Device::cpu().upload(&[7u32])?;
/// let item: &AtomicU32 = &v.as_atomic()[0];
/// assert_eq!(item.load(Relaxed), 7);
/// # Ok::<(), impel::Error>(())
/// ```
///
/// No other type can be one:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, impel::Element)]
/// struct Id(u32);
///
/// impl impel::HasAtomic for Id {
///     type Atomic = char;
/// }
/// ```
pub trait HasAtomic: Element + Sealed {
    /// The atomic type with the same size and alignment.
    type Atomic: Sync + 'static;
}

macro_rules! atomics {
    ($($ty:ty => $atomic:ty),*) => {$(
        impl Sealed for $ty {}

        impl HasAtomic for $ty {
            type Atomic = $atomic;
        }
    )*};
}

atomics!(
    u32 => AtomicU32, u64 => AtomicU64, usize => AtomicUsize,
    i32 => AtomicI32, i64 => AtomicI64, isize => AtomicIsize,
    f32 => AtomicF32, f64 => AtomicF64
);

/// Items that operators index as `std`'s atomics, or as [`AtomicF32`] or [`AtomicF64`].
///
/// ```
/// use std::sync::atomic::Ordering::Relaxed;
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let mut counts = dev.upload(&[0u32; 3])?;
/// let bins = counts.as_atomic();
/// dev.parallel_for(0..10, op!(|i| { bins[i % 3].fetch_add(1, Relaxed); }))?;
/// assert_eq!(counts.to_vec()?, [4, 3, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
pub struct Atomics<'a, T: HasAtomic>(View<'a, T, T::Atomic>);

impl<T: HasAtomic> Copy for Atomics<'_, T> {}

impl<T: HasAtomic> Clone for Atomics<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: HasAtomic> Atomics<'a, T> {
    pub(crate) fn new(slice: DeviceSliceMut<'a, T>) -> Self {
        const { assert!(size_of::<T>() == size_of::<T::Atomic>() && align_of::<T>() == align_of::<T::Atomic>()) };
        // SAFETY: it is the atomic of `T`.
        Self(unsafe { View::of_cells(slice) })
    }

    /// The number of items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.as_atomic().len(), 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn len(&self) -> usize {
        self.0.slice.len()
    }

    /// Whether there are no items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(DeviceVec::<i32>::new(&Device::best()?).as_atomic().is_empty());
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: HasAtomic, P: Position> Index<P> for Atomics<'_, T> {
    type Output = T::Atomic;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: P) -> &T::Atomic {
        &self.0[index]
    }
}

impl<T: HasAtomic> Indexable for Atomics<'_, T> {}

impl<T: HasAtomic> Capture for Atomics<'_, T> {
    type Inside<'a>
        = Self
    where
        Self: 'a;

    fn capture_for_device(&self) -> Self {
        *self
    }
}

impl<T: HasAtomic> Captured for Atomics<'_, T> {
    fn describe(&self, description: &mut Description) {
        description.push_slice(self.0.slice, Access::Update);
    }

    fn trace(reader: &mut Reader) -> Value {
        reader.next_slice::<T>(impel_ir::Access::Plain)
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.0.is_on_host()
    }
}
