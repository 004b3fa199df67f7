//! Chains over slices.

use std::marker::PhantomData;

use super::{Chain, Cursor, Data, ExactChain, IndexedChain, IntoChain, Mode, Promised};
use crate::cpu::{Chunk, prefetch, read};
use crate::device::{Access, Use};
use crate::plan::{self, Node, Plan, Window};
use crate::{Device, DevicePtr, DeviceSlice, DeviceSliceMut, DeviceVec, Element, OnDevice, OnHost, Result};

/// A slice of either mode. Whoever holds it says how it may be used.
pub struct Column<'a, T, M> {
    pub(crate) usage: Use<'a>,
    pub(crate) start: DevicePtr<T>,
    pub(crate) len: usize,
    mode: PhantomData<fn() -> M>,
}

impl<T, M> Copy for Column<'_, T, M> {}

impl<T, M> Clone for Column<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Element> Column<'a, T, OnDevice> {
    pub(super) fn of(slice: DeviceSlice<'a, T>) -> Self {
        Self {
            usage: slice.usage(Access::Read),
            start: slice.as_device_ptr(),
            len: slice.len(),
            mode: PhantomData,
        }
    }
}

impl<T> Column<'_, T, OnHost> {
    pub(crate) fn of_host(start: *const T, len: usize) -> Self {
        let usage =
            Use { device: Device::static_cpu(), allocation: None, access: Access::Read, is_whole: false };
        Self { usage, start: DevicePtr::from_raw(start), len, mode: PhantomData }
    }
}

impl<'a, T: Data<M>, M> Column<'a, T, M> {
    /// `len` items in the allocation of `bytes`, which has room for them and to align them.
    pub(super) fn within(bytes: DeviceSlice<'a, u8>, len: usize) -> Self {
        let start = DevicePtr::from_address(bytes.address().next_multiple_of(align_of::<T>() as u64));
        Self { usage: bytes.usage(Access::Read), start, len, mode: PhantomData }
    }

    pub(super) fn device(&self) -> &'a Device {
        self.usage.device
    }

    #[inline(always)]
    pub(crate) fn describe<'p>(self, access: Access, window: &Window, plan: &mut Plan<'p>) -> plan::Column
    where
        'a: 'p,
        M: Mode,
    {
        // An ordinary slice has no device to check, and no history.
        if !M::IS_HOST {
            plan.touch(Use { access, ..self.usage });
        }
        plan.column(T::TYPE, self.start.address(), window)
    }

    #[inline(always)]
    pub(crate) fn host_pointer(&self, index: usize) -> *mut T {
        self.start.as_raw().wrapping_add(index)
    }
}

/// The items of a slice, by value.
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::Iter;
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let items: Iter<i32> = v.iter();
/// assert_eq!(items.collect()?.to_vec()?, [1, 2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
pub struct Iter<'a, T, M = OnDevice>(Column<'a, T, M>, PhantomData<&'a [T]>);

impl<'a, T, M> Iter<'a, T, M> {
    pub(super) fn of(column: Column<'a, T, M>) -> Self {
        Self(column, PhantomData)
    }
}

impl<T, M> Copy for Iter<'_, T, M> {}

impl<T, M> Clone for Iter<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

/// `&mut` to each item of a slice.
#[must_use = "a chain does nothing until it is consumed"]
pub struct IterMut<'a, T, M = OnDevice>(pub(crate) Column<'a, T, M>, PhantomData<&'a mut [T]>);

impl<T, M> IterMut<'_, T, M> {
    /// The items as they are, and the place that they are in. A pass may write over each item that it has read.
    pub(crate) fn in_place(&mut self) -> (Iter<'_, T, M>, Column<'_, T, M>) {
        (Iter(self.0, PhantomData), self.0)
    }

    /// The first `count` items, and the last `count`. The two must not overlap.
    pub(crate) fn ends(&mut self, count: usize) -> [IterMut<'_, T, M>; 2] {
        assert!(count <= self.0.len / 2);
        let usage = Use { is_whole: false, ..self.0.usage };
        [0, self.0.len - count].map(|first| {
            IterMut(Column { usage, start: self.0.start + first, len: count, ..self.0 }, PhantomData)
        })
    }

    pub(crate) fn reborrow(&mut self) -> IterMut<'_, T, M> {
        IterMut(self.0, PhantomData)
    }
}

impl<T: Data<M>, M: Mode> Chain<M> for Iter<'_, T, M> {
    type Item = T;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.device()
    }

    fn positions(&self) -> usize {
        self.0.len
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let column = self.0.describe(Access::Read, &window, plan);
        plan.nodes.push(Node::Read(column));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<T> {
        let start = self.0.host_pointer(chunk.start);
        // SAFETY: the chunk is inside the slice, and the index inside the chunk.
        Promised(
            #[inline(always)]
            move |index| Some(unsafe { read(start.add(index)) }),
        )
    }

    #[inline(always)]
    fn prefetch(&self, first: usize, count: usize) {
        prefetch(self.0.host_pointer(first), count);
    }

    #[inline(always)]
    fn widest_read(&self) -> usize {
        size_of::<T>()
    }

    #[inline(always)]
    fn as_host_slice(&self) -> Option<*const T> {
        Some(self.0.host_pointer(0))
    }
}

impl<'s, T: Data<M>, M: Mode> Chain<M> for IterMut<'s, T, M> {
    type Item = &'s mut T;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.device()
    }

    fn positions(&self) -> usize {
        self.0.len
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let column = self.0.describe(Access::Update, &window, plan);
        plan.nodes.push(Node::Update(column));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<&'s mut T> {
        let (items, start) = (self.0.host_pointer(0), chunk.start);
        // SAFETY: the item is inside the slice, and a chain with effects yields each once.
        Promised(move |index| unsafe {
            // Through a view, the compiler would else test each reference, and mask every vector.
            std::hint::assert_unchecked(!items.is_null());
            Some(&mut *items.add(start + index))
        })
    }

    #[inline(always)]
    fn lead(&self, first: usize, count: usize) -> usize {
        crate::cpu::lead(self.0.host_pointer(first), count)
    }
}

impl<T: Data<M>, M: Mode> ExactChain<M> for Iter<'_, T, M> {}
impl<T: Data<M>, M: Mode> ExactChain<M> for IterMut<'_, T, M> {}
impl<T: Data<M>, M: Mode> IndexedChain<M> for Iter<'_, T, M> {}
impl<T: Data<M>, M: Mode> IndexedChain<M> for IterMut<'_, T, M> {}

macro_rules! into_chain {
    ($mode:ident, $bound:path; $($source:ty => $chain:ident, |$items:ident| $column:expr;)*) => {$(
        impl<'a, T: $bound> IntoChain<$mode> for $source {
            type Chain = $chain<'a, T, $mode>;

            fn into_chain(self) -> Self::Chain {
                let $items = self;
                $chain($column, PhantomData)
            }
        }
    )*};
}

into_chain! {
    OnDevice, Element;
    &'a DeviceVec<T> => Iter, |vec| Column::of(vec.as_slice());
    DeviceSlice<'a, T> => Iter, |slice| Column::of(slice);
    &'a DeviceSlice<'_, T> => Iter, |slice| Column::of(*slice);
    &'a DeviceSliceMut<'_, T> => Iter, |slice| Column::of(slice.as_slice());
    &'a mut DeviceVec<T> => IterMut, |vec| Column::of(vec.as_slice());
    DeviceSliceMut<'a, T> => IterMut, |slice| Column::of(slice.view);
    &'a mut DeviceSliceMut<'_, T> => IterMut, |slice| Column::of(slice.view);
}

into_chain! {
    OnHost, Data<OnHost>;
    &'a [T] => Iter, |slice| Column::of_host(slice.as_ptr(), slice.len());
    &'a Vec<T> => Iter, |vec| Column::of_host(vec.as_ptr(), vec.len());
    &'a mut [T] => IterMut, |slice| Column::of_host(slice.as_mut_ptr(), slice.len());
    &'a mut Vec<T> => IterMut, |vec| Column::of_host(vec.as_mut_ptr(), vec.len());
}
