//! An expansion whose length stays on the device.

use super::expand::{counted, placed};
use super::index::Index;
use super::positions::ranked;
use crate::deferred::{Prefix, Room};
use crate::device::{Access, Gpu};
use crate::iter::{self, Collection, Sink, Stored};
use crate::plan::{Part, Type};
use crate::prelude::*;
use crate::{Integer, OnDevice, Result, gpu};

/// The stored items with their starts and their index, and the number of pairs.
type Prepared<T> = (DeviceVec<T>, DeviceVec<usize>, Index, DeviceValue<usize>);

pub(crate) fn expand_within<T: Element, I: Integer>(
    items: impl Chain<Item = T>,
    room: Room,
    count: impl Op<T, I>,
) -> Result<impl Chain<Item = (T, usize)>> {
    let counted = counted(items, count);
    let dev = counted.runner();
    let (items, starts, index, total) = match iter::gpu_of::<OnDevice>(dev) {
        Some(gpu) => on_gpu(gpu, &counted, room)?,
        None => {
            let (items, starts, total) = placed::<OnDevice, T>(&counted)?;
            let index = Index::new(starts.as_slice(), DeviceVec::new(dev), room.check(total)?)?;
            (items, starts, index, DeviceValue::new(dev, total)?)
        }
    };
    // SAFETY: before the total, the index has a segment for each item that is stored. The items are only read.
    let pairs = unsafe { ranked(Stored::<_, OnDevice>::new(items).zip(Stored::new(starts)), index) };
    Ok(Prefix::new(pairs, total))
}

fn on_gpu<T: Element>(
    gpu: Gpu<'_>,
    counted: &impl Chain<Item = (T, usize)>,
    room: Room,
) -> Result<Prepared<T>> {
    let (dev, most) = (counted.runner(), counted.positions());
    let (mut items, mut starts) = (DeviceVec::<T>::new(dev), DeviceVec::<usize>::new(dev));
    // SAFETY: the pass overwrites both, unless it has no positions, and then they are written here.
    let [mut len, mut total] = unsafe { [DeviceValue::blank(dev, 0)?, DeviceValue::blank(dev, 0)?] };
    if most == 0 {
        len.write(0).and_then(|()| total.write(0))?;
    }
    {
        let (sink, mut plan) = ((items.slots(most)?, starts.slots(most)?), iter::describe(counted)?);
        sink.describe(most, Part::default(), &mut plan)?;
        let access = if most == 0 { Access::Update } else { Access::Overwrite };
        len.uses(access).chain(total.uses(access)).for_each(|usage| plan.touch(usage));
        let check = plan.operator(room.describe(usize::MAX));
        let counts = gpu::Count { addresses: [len.addresses()[0], total.addresses()[0]], check };
        gpu::place_counted_deferred(gpu, &plan, Type::of::<(T, usize)>(), counts)?;
    }
    // SAFETY: only the first `len` are read, which the pass has written.
    unsafe { (items.assume_filled(most), starts.assume_filled(most)) };
    let index = Index::of_prefix(gpu, starts.as_slice(), &len, room.items)?;
    Ok((items, starts, index, total))
}
