//! Gives each short segment to one thread, which sorts it in its registers. Equal keys may change places.

use impel_macros::kernel;

use super::FIRST_RUN;
use crate::gpu::intrinsics::*;
use crate::gpu::radix::sorter::Sorter;
use crate::gpu::windows::Bounds;

/// Sorts the staged segments where they are. None is longer than [`FIRST_RUN`].
#[kernel]
pub(super) fn sort_each_alone(sorter: Sorter, bounds: Bounds) {
    let starts = sorter.counters.as_halves();
    let (count, mut segment) = (bounds.list_starts(starts), thread());
    barrier();
    while segment < count {
        let start = starts.add(segment).read() as u32;
        let (slots, len) = (sorter.staged.add(start), starts.add(segment + 1).read() as u32 - start);
        let mut greatest = slots.read();
        let found = registers(FIRST_RUN, |k| {
            let record = if k > 0 && k < len { slots.add(k).read() } else { greatest };
            greatest = ordered(sorter, greatest, record).1;
            record
        });
        // Copies of the greatest fill the network, so a record must be nothing but its key.
        let sorted =
            through_network(sorter, registers(FIRST_RUN, |k| if k < len { found[k] } else { greatest }));
        for k in unrolled(FIRST_RUN) {
            if k < len {
                slots.add(k).write(sorted[k]);
            }
        }
        segment += threads();
    }
    barrier();
}

#[kernel]
fn ordered(sorter: Sorter, a: Item, b: Item) -> (Item, Item) {
    if sorter.key(b) < sorter.key(a) { (b, a) } else { (a, b) }
}

/// Batcher's odd-even merge sort.
#[kernel]
fn through_network(sorter: Sorter, mut records: Registers<Item>) -> Registers<Item> {
    for level in unrolled(records.count().ilog2()) {
        for halvings in unrolled(level + 1) {
            let (run, gap) = (1 << level, 1 << (level - halvings));
            for low in unrolled(records.count() - gap) {
                let is_in_pair = (low / gap % 2 == 1) == (halvings > 0);
                if is_in_pair && low / (2 * run) == (low + gap) / (2 * run) {
                    (records[low], records[low + gap]) = ordered(sorter, records[low], records[low + gap]);
                }
            }
        }
    }
    records
}
