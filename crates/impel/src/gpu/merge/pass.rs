//! A merging pass, in which each block makes one tile of a longer run.

use impel_macros::kernel;

use super::block::{Buffer, buffer};
use super::job::{Sort, for_each_index};
use crate::gpu::intrinsics::*;
use crate::gpu::merge_path::Span;
use crate::gpu::warp::{lane, warp, warps};

/// The words that a lane loads at a time.
const CHUNK_WORDS: u32 = 16;

/// What a tile takes from one run. In every warp, lane `k` has that of run `k`, and the lanes after them none.
#[derive(Clone, Copy)]
struct Piece {
    /// Its position in the input.
    first: u64,
    len: u32,
    /// The records of the earlier pieces.
    before: u32,
    /// Its place in the buffer. Each piece is followed by padding, up to some thread's first slot.
    slot: u32,
    padded_len: u32,
}

#[kernel]
pub(super) fn merge_tile(sort: Sort) {
    let (is_abandoned, buffer) = (sort.is_abandoned(), buffer(sort));
    let (piece, first, is_sound) = read_cuts(sort);
    if is_abandoned {
        return;
    }
    if !is_sound {
        sort.fail();
        return;
    }
    gather(sort, buffer, piece);

    let own_way = last_way_up_to(buffer.slots.first_own(), piece.slot, sort.ways);
    let span = |way: u32, ways: u32| {
        let start = from_lane(piece.slot, way);
        Span { start, end: start + from_lane(piece.before, way + ways) - from_lane(piece.before, way) }
    };
    let mut joined = 1;
    while joined < sort.ways {
        let way = own_way & !(2 * joined - 1);
        let (left, right) = (span(way, joined), span(way + joined, joined));
        if !buffer.merge_pairs(left, right, buffer.slots.first_own() - left.start, false) {
            sort.fail();
        }
        joined *= 2;
    }
    buffer.store(first, from_lane(piece.before, sort.ways));
}

/// The lane's piece of the block's tile, where the tile goes in the output, and whether its cuts can be trusted.
/// Tiles that pass this test fit a block and do not overlap, and if all do, they take each record once.
#[kernel]
fn read_cuts(sort: Sort) -> (Piece, u64, bool) {
    let (group, tile) = (block() / sort.job.step.group_tiles, block() % sort.job.step.group_tiles);
    let (way, is_used) = (lane() % sort.ways, lane() < sort.ways);
    let (start, end) = (sort.run_start(group * sort.ways + way), sort.run_start(group * sort.ways + way + 1));
    let is_last = sort.tile_start(group, tile + 1) >= sort.group_end(group);
    let low = if tile == 0 { start } else { sort.cut(block(), way).read().wrapping_sub(sort.cut_tag()) };
    let high = if is_last { end } else { sort.cut(block() + 1, way).read().wrapping_sub(sort.cut_tag()) };

    let capacity = (threads() * sort.items) as u64;
    let is_ordered = ballot((low > high) | (high > end) | (high - low > capacity)) == 0;
    let len = select(is_used, (high - low) as u32, 0);
    let padded_len = select(is_used, (len / sort.items + 1) * sort.items, 0);
    let (before, slot) = (sum_below(len, sort.ways), sum_below(padded_len, sort.ways));

    let first = sort.run_start(group * sort.ways) + from_lane(sum_below(low - start, sort.ways), sort.ways);
    let is_due = |position: u64, tile: u32| position - sort.tile_start(group, tile) <= sort.slack() as u64;
    let next = first + from_lane(before, sort.ways) as u64;
    let is_sound = is_ordered & is_due(first, tile) & (is_last | is_due(next, tile + 1));
    (Piece { first: low, len, before, slot, padded_len }, first, is_sound)
}

/// Copies the pieces into the buffer. Warps take them in chunks, since one may be as long as all the rest.
#[kernel]
fn gather(sort: Sort, buffer: Buffer, piece: Piece) {
    let rows = (CHUNK_WORDS / count_words(sort.order.padding())).min(sort.items);
    let size = rows * warp_width();
    let chunks_before = sum_below(piece.padded_len.div_ceil(size), sort.ways);
    let (mut chunk, chunks) = (warp(), from_lane(chunks_before, sort.ways));
    while chunk < chunks {
        let way = ballot((lane() < sort.ways) & (chunks_before <= chunk)).count_ones() - 1;
        let Piece { first, len, slot, padded_len, .. } = from_lane(piece, way);
        let own = (chunk - from_lane(chunks_before, way)) * size + lane();
        if lane() == 0 && own < len {
            sort.fetch_ahead(sort.input(), first + own as u64, size);
        }
        let (real, padded) = (len as i32 - own as i32, padded_len as i32 - own as i32);
        buffer.load(slot + own, sort.input().skip(first + own as u64), (rows, warp_width()), real, padded);
        chunk += warps();
    }
    barrier();
}

/// The sum of `value` over the lanes below, for lanes up to and including `ways`.
#[kernel]
fn sum_below<T: Copy + std::ops::Add<Output = T> + std::ops::Sub<Output = T>>(value: T, ways: u32) -> T {
    let mut sum = value;
    for step in unrolled(ways.ilog2() + 1) {
        sum = select(lane() >= 1 << step, sum + from_below(sum, 1 << step), sum);
    }
    sum - value
}

/// The last of the first `ways` lanes whose `start`, which rises from 0, is at most `slot`.
#[kernel]
fn last_way_up_to(slot: u32, start: u32, ways: u32) -> u32 {
    let mut way = 0;
    for step in unrolled(ways.ilog2()) {
        let next = way + (ways >> (step + 1));
        way = select(from_lane(start, next) <= slot, next, way);
    }
    way
}

/// Brings back the input of a pass that failed, unless the data is that input.
#[kernel]
pub(super) fn restore(sort: Sort) {
    if sort.failure().read() & 1 == 1 {
        for_each_index(sort.job.len, |index| {
            sort.data.skip(index).set(0, sort.copy().skip(index).get(0), sort.order)
        });
    }
}
