//! Columns side by side as a chain, and how they get shorter.

use std::marker::PhantomData;

use crate::cpu::Chunk;
use crate::iter::{Cursor, IterMut, Mode, Promised};
use crate::plan::{Part, Plan, Window};
use crate::sort::Rows;
use crate::{Chain, Device, DeviceSliceMut, DeviceVec, Element, ExactChain, IndexedChain, Result};

/// The rows of some columns, by value.
pub(crate) struct Table<'a, R, M>(R, PhantomData<&'a M>);

impl<'a, R: Rows<'a>, M: Mode> Table<'a, R, M> {
    /// Fails unless the columns are equally long.
    pub(crate) fn new(rows: R) -> Result<Self> {
        let mut plan = Plan::default();
        plan.aim_at::<M>(rows.device());
        rows.describe(rows.room(), Part::default(), &mut plan)?;
        Ok(Self(rows, PhantomData))
    }
}

impl<'r, R: Rows<'r>, M: Mode> Chain<M> for Table<'r, R, M> {
    type Item = R::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.device()
    }

    fn positions(&self) -> usize {
        self.0.room()
    }

    #[inline(always)]
    fn prefetch(&self, first: usize, count: usize) {
        self.0.prefetch(first, count);
    }

    /// A `dedup` of narrow items would look for a chunk's predecessor there, where an earlier chunk may be writing.
    /// One of wide items stays within its chunk.
    #[inline(always)]
    fn as_host_slice(&self) -> Option<*const R::Item> {
        self.0.as_host_slice().filter(|_| size_of::<R::Item>() > size_of::<u64>()).map(<*mut _>::cast_const)
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe_reading(&window, plan);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<R::Item> {
        let (rows, start) = (self.0, chunk.start);
        // SAFETY: the row is inside every column, and a pass in place writes it only after this.
        Promised(
            #[inline(always)]
            move |index| Some(unsafe { rows.read(start + index) }),
        )
    }
}

impl<'r, R: Rows<'r>, M: Mode> ExactChain<M> for Table<'r, R, M> {}
impl<'r, R: Rows<'r>, M: Mode> IndexedChain<M> for Table<'r, R, M> {}

/// Columns, of which those that are vectors can drop their last items.
pub trait Shorten {
    fn shorten(&mut self, _len: usize) {}
}

impl<T> Shorten for [T] {}
impl<T> Shorten for DeviceSliceMut<'_, T> {}
impl<T, M> Shorten for IterMut<'_, T, M> {}

impl<T> Shorten for Vec<T> {
    fn shorten(&mut self, len: usize) {
        self.truncate(len);
    }
}

impl<T: Element> Shorten for DeviceVec<T> {
    fn shorten(&mut self, len: usize) {
        self.truncate(len);
    }
}

impl<S: Shorten + ?Sized> Shorten for &mut S {
    fn shorten(&mut self, len: usize) {
        S::shorten(self, len);
    }
}

macro_rules! shorten_tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Shorten),*> Shorten for ($($name,)*) {
            fn shorten(&mut self, len: usize) {
                $(self.$index.shorten(len);)*
            }
        }
    };
}

impel_ir::for_each_tuple!(shorten_tuple);
