//! An expansion whose length stays on the device.

use super::expand::counted;
use super::expanded::Expanded;
use super::index::Index;
use crate::deferred::{Prefix, Room};
use crate::device::{Access, Gpu};
use crate::iter::{self, Collection, Sink};
use crate::plan::{Part, Type};
use crate::prelude::*;
use crate::{Integer, OnDevice, Result, gpu};

pub(crate) fn expand_within<T: Element, I: Integer>(
    items: impl Chain<Item = T>,
    room: Room,
    count: impl Op<T, I>,
) -> Result<impl Chain<Item = (T, usize)>> {
    let counted = counted(items, count);
    let dev = counted.runner();
    let (pairs, total) = match iter::gpu_of::<OnDevice>(dev) {
        Some(gpu) => on_gpu(gpu, &counted, room)?,
        None => {
            let pairs = Expanded::new(&counted, |total| room.check(total))?;
            let total = DeviceValue::new(dev, pairs.len())?;
            (pairs, total)
        }
    };
    Ok(Prefix::new(pairs, total))
}

fn on_gpu<T: Element>(
    gpu: Gpu<'_>,
    counted: &impl Chain<Item = (T, usize)>,
    room: Room,
) -> Result<(Expanded<T, OnDevice>, DeviceValue<usize>)> {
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
    // SAFETY: before the total, the index has a segment for each item that is stored.
    Ok((unsafe { Expanded::indexed(items, starts, index) }, total))
}
