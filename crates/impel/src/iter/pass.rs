//! Runs a chain on its device. Each back end has every kind of pass: write, compact and partition here,
//! [reduce](super::reduce) and [pick](super::pick).

use super::{Chain, Collection, Data, Mode, Sink};
use crate::cpu::{self, Chunks, Sharing};
use crate::device::Backend;
use crate::plan::{Part, Plan, Window};
use crate::{Device, Error, Result, Shape, gpu};

/// Up to this many bytes, a filter's output gets room for every item at once. Beyond it, counting first costs
/// less than the memory might.
const OPTIMISTIC_BYTES: usize = 2 << 30;
/// Spare capacity below this is not worth a copy.
const NEGLIGIBLE_BYTES: usize = 1 << 16;

pub(crate) fn describe<M: Mode>(chain: &impl Chain<M>) -> Result<Plan<'_>> {
    let mut plan = Plan::default();
    describe_in(chain, &mut plan).map(|()| plan)
}

/// The same, in an empty plan. To move a plan takes as long as a short pass on the CPU.
#[inline(always)]
pub(crate) fn describe_in<'a, M: Mode>(chain: &'a impl Chain<M>, plan: &mut Plan<'a>) -> Result<()> {
    plan.len = chain.positions();
    plan.aim_at::<M>(chain.runner());
    chain.describe(Window::whole(plan.len), plan)?;
    plan.check_device::<M>(chain.runner())
}

/// Runs a pass on the CPU. If it is a compaction, its items have `compacted` bytes each.
#[inline(always)]
pub(crate) fn on_host<M: Mode, R>(
    device: &Device,
    plan: &Plan<'_>,
    compacted: Option<usize>,
    pass: impl FnOnce(Chunks) -> Result<R>,
) -> Result<R> {
    // The stages that buffer their chunk are those that wait for the chunks before it.
    let relayed = plan.nodes.handed_on_bytes;
    let buffered = relayed.map(|bytes| bytes + compacted.unwrap_or(0)).or(compacted);
    let sharing = match device.backend() {
        Backend::Host { parallel: true } if M::IS_HOST && buffered.is_some() => Sharing::Cautious,
        Backend::Host { parallel: true } => Sharing::Free,
        _ => Sharing::None,
    };
    let chunks = Chunks::new(plan.len, buffered.unwrap_or(0), sharing);
    let chunks = if relayed.is_some() { chunks.relayed(plan.nodes.may_round) } else { chunks };
    if M::IS_HOST {
        return pass(chunks);
    }
    plan.with_uses(
        #[inline(always)]
        |uses| {
            device.on_host(
                uses,
                #[inline(always)]
                || pass(chunks),
            )
        },
    )
}

#[inline]
pub(crate) fn gpu_of<M: Mode>(device: &Device) -> Option<crate::device::Gpu<'_>> {
    if let Backend::Gpu(gpu) = device.backend()
        && !M::IS_HOST
    {
        Some(gpu)
    } else {
        None
    }
}

/// Puts each item at its own position in `sink`.
#[inline]
pub(crate) fn write<M: Mode, C: Chain<M>>(
    chain: &C,
    sink: impl Sink<Item = C::Item>,
    shape: Option<Shape>,
) -> Result<()> {
    chain.write_itself(|_| Ok(sink)).unwrap_or_else(|| {
        let plan = &mut Plan::default();
        describe_in(chain, plan)?;
        write_planned(chain, plan, sink, shape)
    })
}

#[inline]
fn write_planned<'a, M: Mode, C: Chain<M>>(
    chain: &C,
    plan: &mut Plan<'a>,
    sink: impl Sink<Item = C::Item> + 'a,
    shape: Option<Shape>,
) -> Result<()> {
    sink.describe(plan.len, Part::default(), plan)?;
    if let Some(gpu) = gpu_of::<M>(chain.runner()) {
        return gpu::write(gpu, plan, shape);
    }
    on_host::<M, _>(
        chain.runner(),
        plan,
        None,
        #[inline(always)]
        |chunks| {
            let chunks =
                if plan.nodes.has_stages { chunks.paced(chain) } else { chunks.light(size_of::<C::Item>()) };
            // SAFETY: the plan has both.
            unsafe { chain.write_on_host(chunks, sink, plan) }
        },
    )
}

/// Puts the items side by side in `sink` until its room is used up, and counts them all.
#[inline]
pub(crate) fn compact<'a, M: Mode, C: Chain<M, Item: Data<M>>>(
    chain: &C,
    plan: &mut Plan<'a>,
    sink: impl Sink<Item = C::Item> + 'a,
    target: Target,
) -> Result<usize> {
    target.describe(sink, plan)?;
    match gpu_of::<M>(chain.runner()) {
        Some(gpu) => gpu::compact(gpu, plan, C::Item::TYPE, sink.room()),
        None => on_host::<M, _>(chain.runner(), plan, Some(size_of::<C::Item>()), |chunks| {
            cpu::compact(chunks.paced(chain), chain, &sink)
        }),
    }
}

/// What the sink of a compaction holds beforehand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    /// Nothing that matters.
    Blank,
    /// Items that stay, if they come after the last one written.
    Filled,
    /// The chain's own items.
    Source,
}

impl Target {
    #[inline(always)]
    pub(crate) fn describe<'a>(self, sink: impl Sink + 'a, plan: &mut Plan<'a>) -> Result<()> {
        sink.describe(sink.room(), Part::default(), plan)?;
        plan.compacts_in_place |= self == Self::Source;
        if self != Self::Blank {
            plan.write_in_part();
        }
        Ok(())
    }
}

/// Puts the items side by side in `sink`, and counts them. It is an error if they do not all fit.
#[inline]
pub(crate) fn compact_to<M: Mode, C: Chain<M, Item: Data<M>>>(
    chain: &C,
    sink: impl Sink<Item = C::Item>,
    target: Target,
) -> Result<usize> {
    let plan = &mut Plan::default();
    describe_in(chain, plan)?;
    check_room(compact(chain, plan, sink, target)?, sink.room())
}

/// The same for two sinks, which take the items that are labelled true, and the rest. `target` is the first.
#[inline]
pub(crate) fn partition<M: Mode, T: Data<M>>(
    chain: &impl Chain<M, Item = (T, bool)>,
    sinks: (impl Sink<Item = T>, impl Sink<Item = T>),
    target: Target,
) -> Result<(usize, usize)> {
    let (mut plan, rooms) = (Plan::default(), [sinks.0.room(), sinks.1.room()]);
    describe_in(chain, &mut plan)?;
    target.describe(sinks.0, &mut plan)?;
    let first_outputs = plan.outputs.len();
    target.describe(sinks.1, &mut plan)?;
    let counts = match gpu_of::<M>(chain.runner()) {
        Some(gpu) => gpu::partition(gpu, &plan, T::TYPE, first_outputs, rooms),
        None => on_host::<M, _>(chain.runner(), &plan, Some(2 * size_of::<T>()), |chunks| {
            cpu::partition(chunks.paced(chain), chain, &sinks)
        }),
    }?;
    Ok((check_room(counts[0], rooms[0])?, check_room(counts[1], rooms[1])?))
}

#[inline]
pub(crate) fn check_room(count: usize, room: usize) -> Result<usize> {
    if count <= room { Ok(count) } else { Err(Error::LengthMismatch { left: count, right: room }) }
}

pub(super) fn collect<M: Mode, C: Chain<M, Item: Data<M>>, V: Collection<C::Item, M>>(
    chain: &C,
) -> Result<V> {
    // Room for a long chain is not taken until the chain has been checked.
    let is_short =
        !C::IS_FILTERED && chain.positions().saturating_mul(size_of::<C::Item>()) <= NEGLIGIBLE_BYTES;
    let mut vec = V::for_slots(chain.runner(), if is_short { chain.positions() } else { 0 })?;
    let len = fill(chain, &mut vec)?;
    trimmed(vec, len)
}

/// Gives back the spare capacity of a new vector of `len` items, if that is most of it.
pub(crate) fn trimmed<M, T, V: Collection<T, M>>(mut vec: V, len: usize) -> Result<V> {
    if len < vec.room() / 4 && size_of::<T>() > 0 && vec.room() * size_of::<T>() > NEGLIGIBLE_BYTES {
        match vec.shrink() {
            Err(Error::OutOfMemory { .. }) | Ok(()) => {}
            Err(other) => return Err(other),
        }
    }
    Ok(vec)
}

#[inline]
pub(super) fn collect_into<M: Mode, C: Chain<M, Item: Data<M>>>(
    chain: &C,
    vec: &mut impl Collection<C::Item, M>,
) -> Result<()> {
    vec.check_device(chain.runner())?;
    fill(chain, vec).map(drop)
}

/// Replaces the contents of `vec` with the chain's items, and counts them.
#[inline]
fn fill<M: Mode, C: Chain<M, Item: Data<M>>>(
    chain: &C,
    vec: &mut impl Collection<C::Item, M>,
) -> Result<usize> {
    let lent = &mut *vec;
    if let Some(outcome) = chain.write_itself(move |len| lent.slots(len)) {
        // SAFETY: the pass has written them all.
        return outcome.map(|()| unsafe { vec.assume_filled(chain.positions()) }).map(|()| chain.positions());
    }
    let (mut len, room) = {
        let plan = &mut Plan::default();
        describe_in(chain, plan)?;
        let most = plan.most_items();
        if C::IS_FILTERED || !M::IS_HOST && plan.limit.is_some() {
            let can_rerun = !M::IS_HOST && !plan.has_effects();
            let is_modest = most.saturating_mul(size_of::<C::Item>()) <= OPTIMISTIC_BYTES;
            let room = match (is_modest || !can_rerun).then(|| vec.slots(most).map(drop)) {
                Some(Err(error)) if !can_rerun => return Err(error),
                _ => vec.room().min(most),
            };
            (compact_anew(chain, plan, vec.slots(room)?)?, room)
        } else {
            write_planned(chain, plan, vec.slots(most)?, None)?;
            (most, most)
        }
    };
    if (C::IS_FILTERED || !M::IS_HOST) && len > room {
        len = compact_anew(chain, &mut describe(chain)?, vec.slots(len)?)?.min(len);
    }
    // SAFETY: the pass has written that many, or poisoned them all.
    unsafe { vec.assume_filled(len) };
    Ok(len)
}

/// [`compact`], into a blank sink. With no filter only a GPU's limit calls for it, so the CPU's loops are not compiled.
#[inline]
fn compact_anew<'a, M: Mode, C: Chain<M, Item: Data<M>>>(
    chain: &C,
    plan: &mut Plan<'a>,
    sink: impl Sink<Item = C::Item> + 'a,
) -> Result<usize> {
    if C::IS_FILTERED {
        return compact(chain, plan, sink, Target::Blank);
    }
    Target::Blank.describe(sink, plan)?;
    let gpu = gpu_of::<M>(chain.runner()).expect("only a GPU's plan has a limit");
    gpu::compact(gpu, plan, C::Item::TYPE, sink.room())
}
