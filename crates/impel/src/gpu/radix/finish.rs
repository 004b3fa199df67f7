//! Sorts up to a tile of records on chip.
//!
//! The top bits that vary deal the records into [cells](super::cells). Keys that crowd into a few cells get stable
//! passes over their digits instead.

use impel_macros::kernel;

use super::cells::{Placing, WINDOW, deal, place, slots_of};
use super::rank::stage_by_digit;
use super::share::Share;
use super::sorter::{DIGIT_BITS, DIGITS, Sorter, Variant};
use super::spread::measure_spread;
use super::work::Segment;
use crate::gpu::bits::{Bits, bit_length};
use crate::gpu::block::{block_sum, block_union};
use crate::gpu::intrinsics::*;
use crate::gpu::table::Table;
use crate::gpu::warp::opaque;

/// Cells are used unless the average record has more than this many in its own.
const CROWDED_CELL: u32 = 16;
/// However few records there are, a pass over one digit takes as long as this many comparisons.
const PASS_COMPARISONS: u32 = 1500;
/// So many of a sample's pairs may share their cells by bad luck.
const CHANCE_MATCHES: u32 = 5;

/// Gives a record its cell.
#[derive(Clone, Copy)]
struct Cells {
    shift: u32,
    mask: u32,
    /// Where few bits vary, this many more come from a record's position, to spread its ties.
    tie_bits: u32,
    position_shift: u32,
}

#[kernel]
impl Cells {
    fn of(self, key: Bits, position: u32) -> u32 {
        let from_key = ((key >> self.shift) as u32) << self.tie_bits;
        (from_key | if is_surely(self.tie_bits == 0) { 0 } else { position >> self.position_shift })
            & self.mask
    }
}

/// The records of a short job, in registers.
#[derive(Clone, Copy)]
pub(super) struct Loaded {
    job: Segment,
    first: Item,
    records: Registers<Item>,
}

#[kernel]
pub(super) fn load_job(sorter: Sorter, job: Segment) -> Loaded {
    let from = sorter.table(job.is_spare, job.start);
    Loaded { job, first: from.read(), records: sorter.share(job.len as u32).load(from) }
}

#[kernel]
pub(super) fn sort_one_tile(sorter: Sorter) {
    let is_stable = sorter.keys.is_stable || sorter.keys.may_be_ambiguous;
    finish(sorter, load_job(sorter, sorter.whole(0)), is_stable, || {});
}

/// Sorts the job into its place at home. `meanwhile` runs once its records have left the registers.
#[kernel]
pub(super) fn finish(
    sorter: Sorter,
    Loaded { job, first, records }: Loaded,
    is_stable: bool,
    meanwhile: impl FnOnce(),
) {
    let (len, varying) = (job.len as u32, varying_bits(sorter, records, first));
    let (top, cell_bits) = (bit_length(varying), sorter.counter_bits() + 1);
    let (shift, tie_bits) =
        (top.saturating_sub(cell_bits), if is_stable { cell_bits.saturating_sub(top) } else { 0 });
    let position_shift = (32 - len.leading_zeros()).saturating_sub(tie_bits);
    let cells = Cells { shift, mask: (1 << cell_bits) - 1, tie_bits, position_shift };

    let is_settled = shift == 0 && !is_stable;
    let affordable = CROWDED_CELL * len + PASS_COMPARISONS * (top / DIGIT_BITS);
    let share = if sorter.variant.is_alone { sorter.share(len) } else { sorter.share(len).with_all_rows() };
    let is_measured = sorter.variant.measures_spread && sorter.keys.has_floats;
    let spread = if is_measured {
        let least = sorter.key(first) >> shift >> cell_bits << cell_bits << shift;
        measure_spread(sorter, share, records, (least, top.max(cell_bits)))
    } else {
        undefined()
    };
    let cell_of = |key, position, shift| {
        if is_measured && shift > 0 {
            spread.cell(key, 1 << cell_bits)
        } else {
            Cells { shift, ..cells }.of(key, position)
        }
    };
    let can_place = len >= WINDOW && (!sorter.has_tags || shift + sorter.source_bits() <= 32);
    let is_worthwhile = |comparisons| (comparisons <= affordable || is_settled) && can_place;
    let is_hopeless = sorter.variant.is_alone
        && !is_worthwhile(fewest_comparisons(share, |k| {
            cell_of(sorter.key(records[k]), share.position(k), shift)
        }));
    let is_dealt = !is_hopeless && deal(sorter, (share, records), is_stable, shift, cell_of, is_worthwhile);
    if !is_dealt {
        let (from, to) = (sorter.table(job.is_spare, job.start), sorter.table(false, job.start));
        let one_by_one = Sorter { variant: Variant { row_step: 1, ..sorter.variant }, ..sorter };
        let sorter = if sorter.variant.is_alone { one_by_one } else { sorter };
        sort_by_digits(sorter, from, to, opaque(len), varying);
    }
    meanwhile();
    if is_dealt {
        // Only evenly spread keys get here in a large sort, and few of those have more than a window to compare with.
        let stride = if sorter.variant.is_large { 1 } else { WINDOW };
        let placing =
            Placing { has_sources: is_stable, is_settled, are_cells_ordered: !sorter.has_tags, stride };
        let to = sorter.table(false, job.start);
        place(sorter, (to, len), placing, |key, position| slots_of(sorter, cell_of(key, position, shift)));
    }
}

/// Clears the counters for a deal, and gives the bits in which the keys differ from that of `first`.
#[kernel]
fn varying_bits(sorter: Sorter, records: Registers<Item>, first: Item) -> Bits {
    sorter.clear_counters();
    let mut varying = sorter.key(records[0]) ^ sorter.key(first);
    for k in unrolled(records.count()) {
        varying |= sorter.key(records[k]) ^ sorter.key(first);
    }
    block_union(varying)
}

/// A low estimate of the comparisons that a deal would leave, from how often two rows have the same cell. A deal
/// would take long to find that out, since the atomics of a crowd queue up.
#[kernel]
fn fewest_comparisons(share: Share, cell_of_row: impl Fn(u32) -> u32) -> u32 {
    let is_match = cell_of_row(0) == cell_of_row(1);
    let both = block_sum(if share.has(1) { 1 << 16 | is_match as u32 } else { 0 }).1;
    let (pairs, matches) = (both >> 16, both & 0xffff);
    share.len * share.len / pairs.max(1) * matches.saturating_sub(CHANCE_MATCHES)
}

/// Stable passes over the digits that vary, from the least significant.
#[kernel]
fn sort_by_digits(sorter: Sorter, from: Table, to: Table, len: u32, varying: Bits) {
    let mut records = sorter.share(len).load_used(from);
    let mut shift = varying.trailing_zeros();
    while shift < bit_length(varying) {
        if (varying >> shift) as u32 & (DIGITS - 1) != 0 {
            let share = sorter.share(len);
            stage_by_digit(sorter, share, records, (shift, DIGITS - 1), true, || {}, |_, _| {});
            barrier();
            records = share.load_used(sorter.staged);
        }
        shift += DIGIT_BITS;
    }
    sorter.share(len).store(to, records);
}
