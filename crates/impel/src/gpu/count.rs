//! Where the counts of a compaction go: to the host, which waits for them, or to values on the device.

use impel_ir::trace::{Flow, Value};
use impel_macros::kernel;

use super::compact::{Manner, Parameters, begin};
use super::intrinsics::*;
use super::mailbox::{Mailbox, write_second};
use super::pass::{Inputs, Pass};
use super::trace_call;
use crate::device::Batch;
use crate::plan::Operator;
use crate::{Element, Result};

/// Counts that stay on the device. The plan has their uses.
#[derive(Clone, Copy)]
pub(crate) struct Count {
    /// The second is 0 if there is only one.
    pub(crate) addresses: [u64; 2],
    /// Gives the last count back, or faults if it is too large. The counts are then left as 0.
    pub(crate) check: Operator,
}

impl Count {
    /// Launches a compaction whose outputs have this much `room`.
    pub(super) fn launch(self, pass: &Pass<'_, '_>, board_words: u32, room: usize) -> Result<()> {
        let parameters = Parameters { room: room as u64, count: Mailbox::on_device(self.addresses) };
        let blocks = pass.blocks(1)?;
        // SAFETY: the outputs have that much room, and the counts are among the plan's uses.
        pass.submit(|batch| unsafe { pass.launch(batch, blocks, Some(board_words), &parameters) })
    }
}

/// Launches a compaction, and waits for its `N` counts. `parameters` must give the room that the outputs have.
pub(super) fn count<const N: usize, P: Element>(
    pass: &Pass<'_, '_>,
    board_words: u32,
    parameters: impl FnOnce(&mut Batch<'_, '_>, Mailbox) -> Result<P>,
) -> Result<[usize; N]> {
    let blocks = pass.blocks(1)?;
    let answer = pass.submit(|batch| {
        let answer = batch.answer(size_of::<[u64; N]>())?;
        let parameters = parameters(batch, Mailbox::of(&answer))?;
        // SAFETY: the outputs have that much room, and the answer takes the counts.
        unsafe { pass.launch(batch, blocks, Some(board_words), &parameters) }.map(|()| answer)
    })?;
    // The counts are known before the other blocks finish, and so before their faults are.
    let bytes = if pass.can_fault() { answer.wait_for_stream() } else { answer.wait() }?;
    Ok(std::array::from_fn(|index| usize::from_le_bytes(bytes.as_chunks().0[index])))
}

/// Traces `body`, which is given a [`Compaction`](super::compact::Compaction), for each block that has a tile. With a
/// `check`, the counts stay on the device.
pub(super) fn trace_tiles(
    inputs: &Inputs,
    (parameters, manner, check): (Value, Manner, Option<Operator>),
    store: Value,
    body: &dyn Fn(Value) -> Flow,
) -> Flow {
    let is_deferred = Value::constant(check.is_some());
    let check = check.map_or(Value::undefined(), |check| inputs.pipeline.operator(check));
    let compact = || {
        let work =
            trace_call!(begin(inputs.grid, inputs.tiling, parameters, Value::constant(manner), store))?;
        body(Value::record(&[("is_deferred", is_deferred), ("check", check)]).completed_by(work))
    };
    inputs.in_needed_blocks(None, &compact, &|| trace_call!(count_nothing(parameters, is_deferred)))
}

#[kernel]
fn count_nothing(Parameters { count, .. }: Parameters, is_deferred: bool) {
    if is_deferred {
        global::<u64>(count.address).write(0);
        write_second(count, 0u64);
    } else {
        global::<[u64; 2]>(count.address).write([0, 0]);
        count.raise_flag();
    }
}
