//! Writes records that are nothing but their keys, from how many there are of each.

use impel_macros::kernel;

use crate::gpu::block::block_sum;
use crate::gpu::intrinsics::*;
use crate::gpu::radix::keys::{plain_bits, plain_record};
use crate::gpu::radix::sorter::Sorter;
use crate::gpu::table::Table;
use crate::gpu::warp::{lane, warp};

/// The bits of the record whose key is that of `record`, but 0 under `mask`.
#[kernel]
pub(super) fn pattern(sorter: Sorter, record: Item, mask: u32) -> u128 {
    if sorter.keys.is_plain { plain_bits(record) ^ (sorter.key(record) as u32 & mask) as u128 } else { 0 }
}

/// Fills `to` with as many of each key as the block's counters have counted.
#[kernel]
pub(super) fn generate_counted(sorter: Sorter, to: Table, len: u32, pattern: u128) {
    let own = sorter.counters.add(thread() * sorter.counters_each);
    let (counts, mut total) = (own.read_run(sorter.counters_each), 0);
    let starts = registers(sorter.counters_each, |k| {
        total += counts[k];
        total - counts[k]
    });
    let before = block_sum(total).0;
    own.write_run(registers(sorter.counters_each, |k| before + starts[k]));
    generate(sorter, to, len, sorter.counters_each * threads(), pattern);
}

/// Fills `to`, given in the block's counters where each of `keys` keys starts.
#[kernel]
pub(super) fn generate(sorter: Sorter, to: Table, len: u32, keys: u32, pattern: u128) {
    let starts = sorter.counters;
    if thread() == 0 {
        starts.add(keys).write(len);
    }
    barrier();
    let stretch = len.div_ceil(threads()) * warp_width();
    let (mut position, end) = (warp() * stretch, ((warp() + 1) * stretch).min(len));
    let mut key = 0;
    for step in unrolled(keys.ilog2()) {
        let further = key + (keys >> (step + 1));
        key = if starts.add(further).read() <= position { further } else { key };
    }
    while position < end {
        let (run_end, record) =
            (starts.add(key + 1).read().min(end), plain_record(to.columns[0], pattern ^ key as u128));
        let mut own = position + lane();
        while own < run_end {
            to.add(own).write(record);
            own += warp_width();
        }
        (position, key) = (run_end, key + 1);
    }
}
