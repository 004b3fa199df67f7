//! Chains whose items have to be stored before they can be read.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::{Chain, Column, Cursor, Data, ExactChain, IndexedChain, Mode, Promised};
use crate::cpu::Chunk;
use crate::device::Access;
use crate::plan::{Node, Plan, Window};
use crate::{Device, DeviceSlice, DeviceVec, Element, OnDevice, OnHost, Result};

/// The chain that a pass over another makes. That pass runs once, when the result is first needed.
pub(crate) struct Deferred<C, D> {
    pub(crate) input: C,
    make: fn(&C) -> Result<D>,
    made: OnceLock<Result<D>>,
}

impl<C, D> Deferred<C, D> {
    pub(crate) fn new(input: C, make: fn(&C) -> Result<D>) -> Self {
        Self { input, make, made: OnceLock::new() }
    }

    pub(crate) fn made(&self) -> Result<&D> {
        self.made.get_or_init(|| (self.make)(&self.input)).as_ref().map_err(Clone::clone)
    }

    /// For a cursor, which is only asked of a chain that has been described.
    pub(crate) fn described(&self) -> &D {
        self.made().expect("the chain has been described without error")
    }
}

/// The items of a vector or slice of either mode, as a chain that owns it.
pub(crate) struct Stored<V, M>(V, PhantomData<fn() -> M>);

impl<V, M> Stored<V, M> {
    pub(crate) fn new(vector: V) -> Self {
        Self(vector, PhantomData)
    }
}

impl<V: Clone, M> Clone for Stored<V, M> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone())
    }
}

impl<V: Vector, M: Mode> Chain<M> for Stored<V, M> {
    type Item = V::Item;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        self.0.items().device()
    }

    fn positions(&self) -> usize {
        self.0.items().len
    }

    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        if M::IS_HOST {
            Device::static_cpu().check_same(self.runner())?;
        }
        let column = self.0.items().describe(Access::Read, &window, plan);
        plan.nodes.push(Node::Read(column));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<V::Item> {
        let first = self.0.items().host_pointer(chunk.start);
        // SAFETY: the chunk is inside the vector, and the index inside the chunk.
        Promised(move |index| Some(unsafe { first.add(index).read() }))
    }
}

impl<V: Vector, M: Mode> ExactChain<M> for Stored<V, M> {}
impl<V: Vector, M: Mode> IndexedChain<M> for Stored<V, M> {}

/// Items side by side in memory.
pub trait Vector: Send + Sync {
    type Item: Data<Self::Mode>;
    type Mode: Mode;

    fn items(&self) -> Column<'_, Self::Item, Self::Mode>;
}

impl<T: Element> Vector for DeviceSlice<'_, T> {
    type Item = T;
    type Mode = OnDevice;

    #[inline(always)]
    fn items(&self) -> Column<'_, T, OnDevice> {
        Column::of(*self)
    }
}

impl<T: Element> Vector for DeviceVec<T> {
    type Item = T;
    type Mode = OnDevice;

    #[inline(always)]
    fn items(&self) -> Column<'_, T, OnDevice> {
        Column::of(self.as_slice())
    }
}

impl<T: Data<OnHost>> Vector for Vec<T> {
    type Item = T;
    type Mode = OnHost;

    #[inline(always)]
    fn items(&self) -> Column<'_, T, OnHost> {
        Column::of_host(self.as_ptr(), self.len())
    }
}
