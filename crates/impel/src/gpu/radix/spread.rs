//! Tells about how far along a tile's order a key lies, which is what chooses its cell.
//!
//! Integers are taken to be evenly spread. Floats never are, since they crowd into a few exponents. So their top bits
//! are counted first, and only the rest are taken to be even.

use impel_macros::kernel;

use super::cells::{slots_of, start_cells};
use super::share::Share;
use super::sorter::Sorter;
use crate::gpu::bits::{Bits, bit_length};
use crate::gpu::block::block_max;
use crate::gpu::intrinsics::*;

#[derive(Clone, Copy)]
pub(super) struct Spread {
    /// No key is less than this.
    pub(super) least: Bits,
    /// The bits that any key's distance from that can have. It is not 0.
    pub(super) top: u32,
    /// For floats, a sorter whose counters have where each value of the top bits starts.
    pub(super) counted: Sorter,
    /// A record's part of the tile, in units of `2^-32`.
    pub(super) each: u32,
}

/// The least key, and the bits of the greatest's distance from it.
#[kernel]
pub(super) fn key_range(sorter: Sorter, records: Registers<Item>) -> (Bits, u32) {
    let (mut least, mut greatest) = (sorter.key(records[0]), sorter.key(records[0]));
    for k in unrolled(records.count()) {
        (least, greatest) = (least.min(sorter.key(records[k])), greatest.max(sorter.key(records[k])));
    }
    let least = !block_max(!least);
    (least, bit_length(block_max(greatest) - least))
}

#[kernel]
pub(super) fn measure_spread(
    sorter: Sorter,
    share: Share,
    records: Registers<Item>,
    (least, top): (Bits, u32),
) -> Spread {
    if !sorter.keys.has_floats {
        return Spread { least, top, counted: sorter, each: 0 };
    }
    let counters = shared(0u32, sorter.counters_each * threads() + warp_width());
    let spread = Spread { least, top, counted: Sorter { counters, ..sorter }, each: u32::MAX / share.len };
    spread.counted.clear_counters();
    barrier();
    share.for_each_row(|k| {
        let cell = spread.top_bits(sorter.key(records[k])) >> (31 - sorter.counter_bits());
        counters.add(cell / 2).fetch_add_in_block((share.has(k) as u32) << (cell % 2 * 16));
    });
    start_cells(spread.counted, share.len, |_| true);
    spread
}

#[kernel]
impl Spread {
    fn top_bits(self, key: Bits) -> u32 {
        ((key.wrapping_sub(self.least) >> self.top.saturating_sub(32)) as u32)
            << 32u32.saturating_sub(self.top)
    }

    /// Which of so many `cells` the key belongs in.
    pub(super) fn cell(self, key: Bits, cells: u32) -> u32 {
        let mut fraction = self.top_bits(key);
        if self.counted.keys.has_floats {
            let bits = self.counted.counter_bits() + 1;
            let (first, end) = slots_of(self.counted, fraction >> (32 - bits));
            fraction = first * self.each + scale(fraction << bits, (end - first) * self.each);
        }
        scale(fraction, cells)
    }
}

/// `whole` times `fraction`, which is in units of `2^-32`.
#[kernel]
fn scale(fraction: u32, whole: u32) -> u32 {
    ((fraction as u64 * whole as u64) >> 32) as u32
}
