use super::{Chain, Cursor, Data, ExactChain, IndexedChain, Mode, Promised, Sink};
use crate::Result;
use crate::cpu::{self, Chunk, Chunks};
use crate::plan::{Node, Plan, Window};
use crate::{Device, Element, OnDevice};

/// See [`Device::repeat`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::Repeat;
///
/// let halves: Repeat<f32> = Device::best()?.repeat(0.5, 2);
/// assert_eq!(halves.collect()?.to_vec()?, [0.5, 0.5]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone)]
pub struct Repeat<T, M = OnDevice> {
    device: Device,
    value: T,
    count: usize,
    mode: std::marker::PhantomData<fn() -> M>,
}

impl<T, M> Repeat<T, M> {
    pub(crate) fn new(device: &Device, value: T, count: usize) -> Self {
        Self { device: device.clone(), value, count, mode: std::marker::PhantomData }
    }
}

impl Device {
    /// A chain of `count` copies of `value`, which takes no memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.repeat(7u8, 3).collect()?.to_vec()?, [7, 7, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "constant_iterator")]
    pub fn repeat<T: Element>(&self, value: T, count: usize) -> Repeat<T> {
        Repeat::new(self, value, count)
    }
}

impl<T: Data<M>, M: Mode> Chain<M> for Repeat<T, M> {
    type Item = T;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        &self.device
    }

    fn positions(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn describe<'a>(&'a self, _: Window, plan: &mut Plan<'a>) -> Result<()> {
        let value = plan.argument::<M, _>(&self.value);
        plan.nodes.push(Node::Repeat(value));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, _: Chunk<'_>) -> impl Cursor<Self::Item> {
        let value = self.value;
        Promised(move |_| Some(value))
    }

    #[inline(always)]
    unsafe fn write_on_host(&self, chunks: Chunks, sink: impl Sink<Item = T>, _: &Plan<'_>) -> Result<()> {
        cpu::write_copies(chunks, self, sink, &self.value)
    }
}

impl<T: Data<M>, M: Mode> ExactChain<M> for Repeat<T, M> {}
impl<T: Data<M>, M: Mode> IndexedChain<M> for Repeat<T, M> {}
