//! The first items of a chain, where the device holds their number.

use std::borrow::Borrow;

use super::DeviceValue;
use crate::cpu::Chunk;
use crate::device::Access;
use crate::iter::{self, Cursor, Destination, RunKeys, Sink};
use crate::plan::{Part, Plan, Window};
use crate::{Chain, Device, Element, Error, ExactChain, Result};

/// See [`Defer::prefix`](super::Defer::prefix).
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone, Copy)]
pub struct Prefix<C, L> {
    base: C,
    len: L,
    /// On a GPU, the most that there can be.
    positions: usize,
}

#[impel_macros::profiled]
impl<C: ExactChain, L: Borrow<DeviceValue<usize>> + Sync> Prefix<C, L> {
    pub(crate) fn new(base: C, len: L) -> Self {
        let positions = len.borrow().on_host().map_or(base.len(), |len| len.min(base.len()));
        Self { base, len, positions }
    }

    /// Stores the items at the start of a destination that is as long as the whole chain, and leaves the rest of it
    /// untouched. See [`ExactChain::write_to`].
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (len, mut v) = (DeviceValue::new(&dev, 3)?, dev.upload(&[0; 4])?);
    /// dev.range(1..5).inclusive_scan(op!(|a, b| a + b)).prefix(&len).write_to(&mut v)?;
    /// assert_eq!(v.to_vec()?, [1, 3, 6, 0]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn write_to(self, mut destination: impl Destination<C::Item>) -> Result<()>
    where
        C::Item: Element,
    {
        self.write(destination.sink())
    }

    pub(super) fn write(self, sink: impl Sink<Item = C::Item>) -> Result<()> {
        Error::check_lengths(self.base.len(), sink.room())?;
        iter::write(&self, Front(sink), None)
    }
}

/// It is no `ExactChain`, so a plan never has two limits. Nor is it filtered: the pass itself is shorter.
impl<C: ExactChain, L: Borrow<DeviceValue<usize>> + Sync> Chain for Prefix<C, L> {
    type Item = C::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.base.runner()
    }

    fn positions(&self) -> usize {
        self.positions
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let len = self.len.borrow();
        match self.runner().is_host() {
            true => plan.touch(len.as_slice().usage(Access::Read)),
            false => len.limit(plan, self.positions, 1),
        }
        self.base.describe(window, plan)
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<C::Item> {
        // SAFETY: the positions are the base's first.
        unsafe { self.base.cursor(chunk) }
    }
}

impl<C: ExactChain, L: Borrow<DeviceValue<usize>> + Sync> RunKeys for Prefix<C, L> {
    type Whole = C;

    fn staged<D: ExactChain>(self, stage: impl FnOnce(C) -> D) -> impl Chain<Item = D::Item> {
        Prefix::new(stage(self.base), self.len)
    }
}

/// A sink of which a pass may write only the start.
#[derive(Clone, Copy)]
struct Front<S>(S);

impl<S: Sink> Sink for Front<S> {
    type Item = S::Item;

    fn room(self) -> usize {
        self.0.room()
    }

    fn describe<'a>(self, len: usize, part: Part, plan: &mut Plan<'a>) -> Result<()>
    where
        Self: 'a,
    {
        self.0.describe(len.max(self.room()), part, plan).map(|()| plan.write_in_part())
    }

    #[inline(always)]
    unsafe fn write(self, index: usize, item: S::Item) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.write(index, item) }
    }
}
