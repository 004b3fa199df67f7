//! Merges the sorted runs of each segment in pairs, on chip. That takes the same time however the keys are spread.

use impel_macros::kernel;

use crate::gpu::intrinsics::*;
use crate::gpu::radix::keys::count_before;
use crate::gpu::radix::sorter::Sorter;
use crate::gpu::table::Table;
use crate::gpu::warp::opaque;
use crate::gpu::windows::Bounds;

/// Finishes the segments at `home`, which the block has just written in sorted runs of a power of two records.
#[kernel]
pub(super) fn merge_runs(sorter: Sorter, home: Table, bounds: Bounds, (mut run, longest): (u32, u32)) {
    let share = sorter.share(opaque(bounds.len));
    barrier();
    share.store(sorter.staged, share.load_used(home));
    repeat_while(|| {
        barrier();
        // Otherwise the vendor's compiler keeps each row's addresses from one turn to the next, and runs out of registers.
        let share = sorter.share(opaque(bounds.len));
        let mut places = registers(share.rows, |_| 0);
        share.for_each_step(|first, rows| {
            let slots = registers(rows, |k| share.position(first + k).min(bounds.len - 1));
            let found = places_in_merge(sorter, bounds, slots, run);
            for k in unrolled(rows) {
                places[first + k] = found[k];
            }
        });
        let records = share.load_used(sorter.staged);
        barrier();
        share.for_each(|k| sorter.staged.add(places[k]).write(records[k]));
        run *= 2;
        run < longest
    });
    barrier();
    let share = sorter.share(opaque(bounds.len));
    share.store(home, share.load_used(sorter.staged));
}

/// Where the records in these slots go when their runs are merged with their neighbours.
#[kernel]
fn places_in_merge(sorter: Sorter, bounds: Bounds, slots: Registers<u32>, run: u32) -> Registers<u32> {
    // Each has its key, whether its run is the second of the two, and the slots of the other run.
    let searches = registers(slots.count(), |k| {
        let (start, end) = bounds.around(slots[k]);
        let pair = slots[k] - ((slots[k] - start) & (2 * run - 1));
        let (middle, is_second) = ((pair + run).min(end), slots[k] >= pair + run);
        let others = if is_second { (pair, middle) } else { (middle, (middle + run).min(end)) };
        ((sorter.key(sorter.staged.add(slots[k]).read()), is_second as u32), others, middle)
    });
    let (mut passed, mut step) = (registers(slots.count(), |k| searches[k].1.0), run);
    repeat_while(|| {
        for k in unrolled(slots.count()) {
            let (own, (_, end), _) = searches[k];
            let other = sorter.key(sorter.staged.add((passed[k] + step).min(end) - 1).read());
            if (passed[k] + step <= end) & (count_before((other, 0), own) != 0) {
                passed[k] += step;
            }
        }
        step /= 2;
        step > 0
    });
    registers(slots.count(), |k| slots[k] + passed[k] - searches[k].2)
}
