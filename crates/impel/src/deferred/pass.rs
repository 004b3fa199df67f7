//! Runs the passes that leave their results in a [`DeviceValue`].

use std::panic::Location;

use impel_ir::language::Copied;
use impel_ir::trace::fail_if;

use super::DeviceValue;
use crate::device::{Access, Gpu};
use crate::iter::{self, Collection, Sink, Target, describe, gpu_of};
use crate::operator::Description;
use crate::plan::{Plan, Type};
use crate::{Chain, DeviceVec, Element, Error, Fault, OnDevice, Result, gpu};

/// How a GPU combines items.
pub(super) struct Terms<T> {
    pub(super) operator: Description,
    pub(super) identity: Option<T>,
    pub(super) initial: Option<T>,
}

/// Replaces `total` with that of the chain's items, which on the CPU is what `waiting` gives. Unless it is an
/// `Option`, there is an identity or an initial value.
pub(super) fn reduce<C: Chain<Item: Element>, R: Copied<Item = C::Item>>(
    chain: C,
    Terms { operator, identity, initial }: Terms<C::Item>,
    total: &mut DeviceValue<R>,
    waiting: impl FnOnce(C) -> Result<R>,
) -> Result<()> {
    chain.runner().check_same(total.device())?;
    let Some(gpu) = gpu_of::<OnDevice>(chain.runner()) else { return total.settle(waiting(chain)) };
    let mut plan = describe(&chain)?;
    let operator = plan.operator(operator);
    if plan.len == 0 {
        let nothing = R::from_item(initial.or(identity)).expect("the total of no items is known");
        return leave_known(gpu, &plan, total, nothing);
    }
    let [identity, initial] = [identity, initial].map(|value| Some(plan.arguments.push(&value?)));
    total.uses(Access::Overwrite).for_each(|usage| plan.touch(usage));
    let reduction = gpu::Reduction { ty: Type::of::<C::Item>(), operator, identity, initial };
    gpu::reduce_deferred(gpu, &plan, reduction, total.addresses())
}

/// Stands for a pass with no positions. Its result is still poisoned if its inputs are.
fn leave_known<T: Copied>(gpu: Gpu<'_>, plan: &Plan<'_>, place: &mut DeviceValue<T>, value: T) -> Result<()> {
    place.write(value)?;
    gpu.submit(&plan.uses().into_iter().chain(place.uses(Access::Update)).collect::<Vec<_>>(), |_| Ok(()))
}

/// Puts the items side by side in `sink`, and their number in `len`. `room` is the sink's.
pub(super) fn compact<T: Element>(
    chain: &impl Chain<Item = T>,
    (sink, target, room): (impl Sink<Item = T>, Target, Room),
    len: &mut DeviceValue<usize>,
) -> Result<()> {
    let mut plan = describe(chain)?;
    chain.runner().check_same(len.device())?;
    let Some(gpu) = gpu_of::<OnDevice>(chain.runner()) else {
        let count = iter::compact(chain, &mut plan, sink, target).and_then(|count| {
            let mut outputs = Plan::default();
            target.describe(sink, &mut outputs)?;
            chain.runner().access_on_host(&outputs.uses(), || room.check(count))
        });
        return len.settle(count);
    };
    target.describe(sink, &mut plan)?;
    if plan.len == 0 {
        return leave_known(gpu, &plan, len, 0);
    }
    len.uses(Access::Overwrite).for_each(|usage| plan.touch(usage));
    let check = plan.operator(room.describe(plan.most_items()));
    let count = gpu::Count { addresses: len.addresses(), check };
    gpu::compact_deferred(gpu, &plan, Type::of::<T>(), sink.room(), count)
}

/// Two new vectors, and a length.
type Halves<A, B> = ((DeviceVec<A>, DeviceVec<B>), DeviceValue<usize>);

/// Stores the halves of each pair in vectors of `room` items, and counts them.
///
/// # Safety
/// The items after that many are not read.
pub(crate) unsafe fn unzip<A: Element, B: Element>(
    pairs: &impl Chain<Item = (A, B)>,
    room: usize,
) -> Result<Halves<A, B>> {
    let mut halves = (DeviceVec::new(pairs.runner()), DeviceVec::new(pairs.runner()));
    let sink = halves.slots(room)?;
    let len = DeviceValue::made_by(pairs.runner(), 0, |len| {
        compact(pairs, (sink, Target::Blank, Room::new(room)), len)
    })?;
    // SAFETY: the pass has written those that are read.
    unsafe { halves.assume_filled(room) };
    Ok((halves, len))
}

/// How many items a call may make, where only the device learns how many it does. More are a fault at that call.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(crate) items: usize,
    caller: &'static Location<'static>,
}

impl Room {
    const TOO_SMALL: &str = "too little room: {0} items do not fit {1}";

    #[track_caller]
    pub(crate) fn new(items: usize) -> Self {
        Self { items, caller: Location::caller() }
    }

    #[track_caller]
    pub(crate) fn of(sink: impl Sink) -> Self {
        Self::new(sink.room())
    }

    pub(crate) fn check(self, count: usize) -> Result<usize> {
        if count <= self.items {
            return Ok(count);
        }
        let cause =
            Self::TOO_SMALL.replace("{0}", &count.to_string()).replace("{1}", &self.items.to_string());
        Err(Error::Fault(Fault { cause, file: self.caller.file(), line: self.caller.line() }))
    }

    /// The twin of [`check`](Self::check). It gives a kernel no way to fault if the `most` that there can be fit.
    pub(crate) fn describe(self, most: usize) -> Description {
        if most <= self.items {
            return Description::built_in(|_, arguments| Some(arguments[1].field(0)));
        }
        let check = Description::capturing(&self.items, |_, arguments| {
            let (room, count) = (arguments[0], arguments[1].field(0));
            fail_if(count.gt(room), Self::TOO_SMALL, &[count, room]);
            Some(count)
        });
        check.located(self.caller)
    }
}
