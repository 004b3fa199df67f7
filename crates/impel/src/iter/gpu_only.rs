//! Ends for the library's own chains that only a GPU runs. The usual ends would compile the CPU's loops too.

use super::destination::Discard;
use super::{Chain, Collection, ExactChain, Sink, describe};
use crate::device::Gpu;
use crate::plan::Part;
use crate::{DeviceVec, Element, Op, Result, gpu};

/// [`Chain::for_each`], on the chain's `gpu`.
pub(crate) fn for_each<C: Chain>(gpu: Gpu<'_>, chain: C, op: impl Op<C::Item, ()>) -> Result<()> {
    write(gpu, &chain.map(op), Discard)
}

/// [`Chain::collect`], on the chain's `gpu`.
pub(crate) fn collect<T: Element>(gpu: Gpu<'_>, chain: impl ExactChain<Item = T>) -> Result<DeviceVec<T>> {
    let mut items = DeviceVec::new(chain.runner());
    write(gpu, &chain, items.slots(chain.len())?)?;
    // SAFETY: the pass has written them all, or poisoned them.
    unsafe { items.assume_filled(chain.len()) };
    Ok(items)
}

fn write<C: Chain>(gpu: Gpu<'_>, chain: &C, sink: impl Sink<Item = C::Item>) -> Result<()> {
    let mut plan = describe(chain)?;
    sink.describe(plan.len, Part::default(), &mut plan)?;
    gpu::write(gpu, &plan, None)
}
