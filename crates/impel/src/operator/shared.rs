//! Items that operators load and store at computed positions.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use impel_ir::Scope;
use impel_ir::language::{Method, index, name};
use impel_ir::trace::{Flow, Value};

use super::capture::Captured;
use super::view::Position;
use super::{Capture, Description, Reader, View};
use crate::device::Access;
use crate::{DeviceSliceMut, Element};

/// Items that any call of an operator can load and store.
///
/// Each scalar moves as a relaxed atomic, so a race is safe, but may leave an item with fields of different
/// stores. An integer of 128 bits is two such halves.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (order, mut rank) = (dev.upload(&[2u32, 0, 1])?, dev.upload(&[0usize; 3])?);
/// let out = rank.as_shared();
/// order.iter().enumerate().for_each(op!(|(i, id)| out.store(id, i)))?;
/// assert_eq!(rank.to_vec()?, [1, 2, 0]);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Shared<'a, T>(View<'a, T, UnsafeCell<T>>);

// SAFETY: the cells are only ever accessed atomically.
unsafe impl<T: Element> Sync for Shared<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Send for Shared<'_, T> {}

impl<'a, T: Element> Shared<'a, T> {
    pub(crate) fn new(slice: DeviceSliceMut<'a, T>) -> Self {
        // SAFETY: an `UnsafeCell` is laid out as its contents.
        Self(unsafe { View::of_cells(slice) })
    }

    /// The number of items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.upload(&[7, 8])?.as_shared().len(), 2);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[expect(clippy::len_without_is_empty, reason = "operators use it as a bound")]
    pub fn len(&self) -> usize {
        self.0.slice.len()
    }

    /// The item at `index`. Call it in an operator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut v = dev.upload(&[7, 8])?;
    /// let items = v.as_shared();
    /// assert_eq!(dev.range(0..2).map(op!(|i| items.load(i))).sum()?, 15);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn load(&self, index: impl Position) -> T {
        let mut item = MaybeUninit::<T>::uninit();
        // SAFETY: both are places for a `T`, and any valid scalars make a valid element.
        unsafe {
            copy_scalars(self.0[index].get(), item.as_mut_ptr());
            item.assume_init()
        }
    }

    /// Replaces the item at `index`. Call it in an operator.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let mut v = dev.upload(&[0; 2])?;
    /// let items = v.as_shared();
    /// dev.parallel_for(0..2, op!(|i| items.store(i, 7 + i)))?;
    /// assert_eq!(v.to_vec()?, [7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn store(&self, index: impl Position, mut value: T) {
        // SAFETY: both are places for a `T`.
        unsafe { copy_scalars(&raw mut value, self.0[index].get()) }
    }
}

/// # Safety
/// `from` holds a `T`, `to` has room for one, and no other thread accesses either except like this.
#[inline(always)]
unsafe fn copy_scalars<T: Element>(from: *mut T, to: *mut T) {
    macro_rules! copy {
        ($atomic:ty, $offset:expr) => {
            // SAFETY: a scalar of this size lies at this offset, aligned to its size.
            unsafe {
                let [from, to] = [from, to].map(|item| &*item.byte_add($offset).cast::<$atomic>());
                to.store(from.load(Relaxed), Relaxed);
            }
        };
    }
    T::scalars(0, &mut |offset, size| match size {
        1 => copy!(AtomicU8, offset),
        2 => copy!(AtomicU16, offset),
        4 => copy!(AtomicU32, offset),
        _ => (offset..offset + size).step_by(8).for_each(|half| copy!(AtomicU64, half)),
    });
}

impl<T: Element> Capture for Shared<'_, T> {
    type Inside<'a>
        = Self
    where
        Self: 'a;

    fn capture_for_device(&self) -> Self {
        *self
    }
}

impl<T: Element> Captured for Shared<'_, T> {
    fn describe(&self, description: &mut Description) {
        description.push_slice(self.0.slice, Access::Update);
    }

    fn trace(reader: &mut Reader) -> Value {
        reader.next_slice::<T>(impel_ir::Access::Atomic(Relaxed, Scope::Device))
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.0.is_on_host()
    }
}

#[diagnostic::do_not_recommend]
impl<T> Method<{ name("len") }> for Shared<'_, T> {
    fn trace(arguments: &[Value]) -> Flow {
        Some(arguments[0].len())
    }
}

#[diagnostic::do_not_recommend]
impl<T> Method<{ name("load") }> for Shared<'_, T> {
    fn trace(arguments: &[Value]) -> Flow {
        Some(index(arguments[0], arguments[1]).read())
    }
}

#[diagnostic::do_not_recommend]
impl<T> Method<{ name("store") }> for Shared<'_, T> {
    fn trace(arguments: &[Value]) -> Flow {
        index(arguments[0], arguments[1]).write(arguments[2]);
        Some(Value::unit())
    }
}
