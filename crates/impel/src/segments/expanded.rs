//! The stored items of an expansion, as a chain of each with its ranks.

use super::index::Index;
use super::positions::{Ranked, ranked};
use crate::cpu::{self, Chunk, Placed};
use crate::iter::{self, Collection, Cursor, Data, Mode, Sink, Stored, Take, Vector, Zip};
use crate::plan::{Part, Plan, Window};
use crate::prelude::*;
use crate::{DevicePtr, Result, gpu};

type WithStarts<T, M> = Zip<Stored<<M as Mode>::Vec<T>, M>, Stored<DeviceVec<usize>, M>>;

/// The items of an expansion, with what leads from a position to its item.
pub(super) enum Expanded<T, M: Mode> {
    OnCpu { items: M::Vec<T>, starts: DeviceVec<usize>, total: usize },
    OnGpu(Ranked<WithStarts<T, M>, Index>),
}

impl<M: Mode, T: Data<M>> Expanded<T, M>
where
    (T, usize): Data<M>,
    M::Vec<T>: Collection<T, M> + Vector<Item = T>,
{
    /// Runs the chain. `check` is given the sum of the counts, which saturates.
    #[inline]
    pub(super) fn new(
        counted: &impl Chain<M, Item = (T, usize)>,
        check: impl FnOnce(usize) -> Result<usize>,
    ) -> Result<Self> {
        let (dev, most) = (counted.runner(), counted.positions());
        let (mut items, mut starts) =
            (M::Vec::<T>::for_slots(dev, most)?, DeviceVec::<usize>::for_slots(dev, most)?);
        let (gpu, sink) = (iter::gpu_of::<M>(dev), (items.slots(most)?, starts.slots(most)?));
        let [len, total] = {
            let plan = &mut Plan::default();
            iter::describe_in(counted, plan)?;
            sink.describe(most, Part::default(), plan)?;
            match gpu {
                Some(gpu) => gpu::place_counted(gpu, plan, <(T, usize)>::TYPE),
                // SAFETY: both columns are new, and that long.
                None => iter::on_host::<M, _>(dev, plan, Some(size_of::<(T, usize)>()), |chunks| unsafe {
                    cpu::place_counted(chunks.paced(counted), counted, (start_of(sink.0), start_of(sink.1)))
                }),
            }?
        };
        // SAFETY: the pass has written that many of both.
        unsafe { (items.assume_filled(len), starts.assume_filled(len)) };
        let total = check(total)?;
        if gpu.is_none() {
            return Ok(Self::OnCpu { items, starts, total });
        }
        let index = Index::new(starts.as_slice(), DeviceVec::new(dev), total)?;
        // SAFETY: the index has a segment for each item.
        Ok(unsafe { Self::indexed(items, starts, index) })
    }

    /// # Safety
    /// The index has a segment for each item, as far as it is read.
    pub(super) unsafe fn indexed(items: M::Vec<T>, starts: DeviceVec<usize>, index: Index) -> Self {
        // SAFETY: the caller's promise is passed on, and the items are only read.
        Self::OnGpu(unsafe { ranked(Stored::new(items).zip(Stored::<_, M>::new(starts)), index) })
    }
}

#[inline(always)]
fn start_of<T>(column: impl Sink<Item = T>) -> DevicePtr<T> {
    DevicePtr::from_raw(column.as_host_slice().expect("it is one column"))
}

impl<M: Mode, T: Data<M>> Expanded<T, M>
where
    M::Vec<T>: Vector<Item = T>,
{
    #[inline(always)]
    fn on_cpu(&self) -> Placed<'_, T> {
        let Self::OnCpu { items, starts, .. } = self else { unreachable!("a GPU's chain has no cursor") };
        Placed { items: items.items().start.as_raw(), starts: starts.as_slice().host_items() }
    }
}

impl<M: Mode, T: Data<M>> Chain<M> for Expanded<T, M>
where
    M::Vec<T>: Vector<Item = T>,
{
    type Item = (T, usize);
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        match self {
            Self::OnCpu { starts, .. } => starts.device(),
            Self::OnGpu(pairs) => pairs.runner(),
        }
    }

    fn positions(&self) -> usize {
        match self {
            Self::OnCpu { total, .. } => *total,
            Self::OnGpu(pairs) => pairs.positions(),
        }
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        match self {
            Self::OnGpu(pairs) if !M::IS_HOST => pairs.describe(window, plan)?,
            // Nothing else has seen the vectors, so there is nothing to check. The cursor needs a stage's short chunks.
            _ => plan.nodes.has_stages = true,
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<(T, usize)> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.on_cpu().cursor(chunk) }
    }

    #[inline(always)]
    unsafe fn in_stretches(&self, chunk: Chunk<'_>, taker: &impl Take<(T, usize)>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.on_cpu().in_stretches(chunk, taker) }
    }
}

impl<M: Mode, T> ExactChain<M> for Expanded<T, M> where Self: Chain<M> {}
impl<M: Mode, T> IndexedChain<M> for Expanded<T, M> where Self: Chain<M> {}
