//! For algorithms that read a chain's positions in an order of their own, and more than once.

use std::marker::PhantomData;

use super::{Chain, Collection, Column, Data, ExactChain, IndexedChain, Iter, Mode, Sink, pass};
use crate::{Device, DeviceVec, Result};

/// A chain of either mode that is known to give the same items however it is read. It takes the library's operators.
pub(super) struct Reread<'c, C, M>(&'c C, PhantomData<fn() -> M>);

impl<C, M> Copy for Reread<'_, C, M> {}

impl<C, M> Clone for Reread<'_, C, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'c, M: Mode, C: Chain<M>> Reread<'c, C, M> {
    /// `None` if the chain has a filter, a scan or a limit, or if running it again could show.
    pub(super) fn of(chain: &'c C) -> Result<Option<Self>> {
        let plan = pass::describe(chain)?;
        let may_have_closures = M::IS_HOST && plan.nodes.has_stages;
        Ok((plan.can_rerun_from(0) && !may_have_closures && !C::IS_FILTERED && plan.limit.is_none())
            .then_some(Self(chain, PhantomData)))
    }
}

impl<'c, 'a, T, M> Reread<'c, Iter<'a, T, M>, M> {
    pub(super) fn of_slice(items: &'c Iter<'a, T, M>) -> Self {
        Self(items, PhantomData)
    }
}

impl<M: Mode, C: Chain<M>> Chain for Reread<'_, C, M> {
    type Item = C::Item;
    const IS_FILTERED: bool = false;

    super::same_source!(0);
    super::same_items!(0);
}

impl<M: Mode, C: Chain<M>> ExactChain for Reread<'_, C, M> {}
impl<M: Mode, C: Chain<M>> IndexedChain for Reread<'_, C, M> {}

/// The items of a chain that cannot be read again, in scratch from its device.
pub(super) struct Spill<T, M> {
    bytes: DeviceVec<u8>,
    room: usize,
    len: usize,
    items: PhantomData<fn() -> (T, M)>,
}

impl<T: Data<M>, M: Mode> Spill<T, M> {
    pub(super) fn of(chain: &impl Chain<M, Item = T>) -> Result<Self> {
        pass::collect(chain)
    }

    pub(super) fn iter(&self) -> Iter<'_, T, M> {
        Iter::of(Column::within(self.bytes.as_slice(), self.len))
    }
}

impl<T: Data<M>, M: Mode> Collection<T, M> for Spill<T, M> {
    fn empty(device: &Device) -> Self {
        Self { bytes: DeviceVec::new(device), room: 0, len: 0, items: PhantomData }
    }

    fn check_device(&self, device: &Device) -> Result<()> {
        device.check_same(self.bytes.device())
    }

    fn room(&self) -> usize {
        self.room
    }

    fn slots(&mut self, len: usize) -> Result<impl Sink<Item = T>> {
        // Even no items need an aligned address.
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>());
        if bytes > self.bytes.capacity() {
            (self.bytes, self.room) = (self.bytes.sibling(bytes)?, len);
        }
        self.len = 0;
        Ok(Column::<T, M>::within(self.bytes.as_slice(), len))
    }

    unsafe fn assume_filled(&mut self, len: usize) {
        self.len = len;
    }

    /// It does not last long enough to repay a copy.
    fn shrink(&mut self) -> Result<()> {
        Ok(())
    }
}
