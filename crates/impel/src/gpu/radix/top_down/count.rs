//! Counts the digits of a segment, and finds which bits vary in it.

use impel_macros::kernel;

use crate::gpu::bits::Bits;
use crate::gpu::block::{block_union, is_last_to_arrive};
use crate::gpu::intrinsics::*;
use crate::gpu::radix::share::Share;
use crate::gpu::radix::sorter::{DIGITS, Sorter};
use crate::gpu::radix::work::{Chunk, GROUP_CHUNKS};
use crate::gpu::table::Table;

/// The loads that a thread has under way at once when it adds up rows.
const ROWS_AT_ONCE: u32 = 8;
/// The most registers that a thread can spend twice over on keys.
const MAX_TILE_WORDS: u32 = 40;

/// Counts `key >> shift & mask` over `len` records in the block's counters, and gives the bits in which their keys
/// differ from that of `first`. For a shared chunk it also notes the counts before each tile.
#[kernel]
pub(super) fn count(
    sorter: Sorter,
    (table, len): (Table, u32),
    first: Item,
    (shift, mask): (u32, u32),
    (is_shared, chunk): (bool, u32),
    checks_ambiguity: bool,
) -> Bits {
    sorter.clear_counters();
    let first_key = sorter.key(first);
    let (mut varying, mut is_ambiguous) = (zeroed(first_key), false);
    let len_from = |done: u32| (len - done).clamp(1, sorter.tile_len());
    let load = |done: u32| sorter.load(table.add(done), len_from(done));
    // The next tile is on its way while one is counted: to the registers if they have room, else to the cache.
    let (mut ahead, fits_two_tiles) = (load(0), sorter.rows * count_words(first_key) <= MAX_TILE_WORDS);
    for tile in 0..len.div_ceil(sorter.tile_len()) {
        let done = tile * sorter.tile_len();
        let keys = registers(sorter.rows, |k| sorter.key(ahead[k]));
        if checks_ambiguity && sorter.keys.may_be_ambiguous {
            for k in unrolled(sorter.rows) {
                is_ambiguous |= (sorter.keys.is_ambiguous)(ahead[k]);
            }
        }
        let next = done + sorter.tile_len();
        if fits_two_tiles && next < len {
            ahead = load(next);
        } else if thread() == 0 && next + sorter.tile_len() <= len {
            table.add(next).prefetch(sorter.tile_len());
        }
        if is_shared && tile > 0 {
            barrier();
            if thread() < DIGITS {
                sorter.lists.before_tile(chunk, tile).write(sorter.counters.add(thread()).read() as u16);
            }
        }
        if is_shared || tile == 0 {
            barrier();
        }
        let mut tally = |share: Share| {
            for k in unrolled(share.rows) {
                varying |= keys[k] ^ first_key;
                let counter =
                    if share.has(k) { (keys[k] >> shift) as u32 & mask } else { sorter.padding_counter() };
                sorter.counters.add(counter).fetch_add_in_block(1);
            }
        };
        if sorter.is_unguarded(len_from(done)) {
            tally(sorter.full_share())
        } else {
            tally(sorter.share(len_from(done)))
        }
        if !fits_two_tiles {
            ahead = if next < len { load(next) } else { undefined() };
        }
    }
    if is_ambiguous {
        sorter.lists.ambiguity().write(1);
    }
    block_union(varying)
}

/// Hands in a chunk's counts. The last chunk of a group adds up the group, and the last group of the segment adds
/// up the segment. That block is told so, with the segment's count of each digit and its varying bits.
#[kernel]
pub(super) fn add_up(
    sorter: Sorter,
    number: u32,
    chunk: Chunk,
    count: u32,
    varying: Bits,
) -> (bool, u64, Bits) {
    let (lists, chunks, group) =
        (sorter.lists, sorter.chunks_in(chunk.segment.len), chunk.index / GROUP_CHUNKS);
    let (members, groups) =
        ((chunks - group * GROUP_CHUNKS).min(GROUP_CHUNKS), chunks.div_ceil(GROUP_CHUNKS));
    let (group_row, words) = (chunk.row + 1 + group, lists.varying(chunk.row));
    if thread() < DIGITS {
        lists.before_chunk(number).write(count);
    }
    if thread() == 0 {
        map_words(varying, |word, index| words.add(index).fetch_or(word));
    }
    if !is_last_to_arrive(lists.arrivals(group_row), members) {
        return (false, 0, varying);
    }
    let mut total = 0;
    if thread() < DIGITS {
        total =
            scan_rows(lists.before_chunk(number - chunk.index % GROUP_CHUNKS), members, 0u32, |a, b| a + b)
                as u64;
        lists.before_group(group_row).write(if groups > 1 { total } else { 0 });
    }
    if groups > 1 {
        if !is_last_to_arrive(lists.arrivals(chunk.row), groups) {
            return (false, 0, varying);
        }
        if thread() < DIGITS {
            total = scan_rows(lists.before_group(chunk.row + 1), groups, 0u64, |a, b| a + b);
        }
    }
    let varying = map_words(varying, |_, index| words.add(index).read());
    barrier();
    if thread() < count_words(varying) {
        words.add(thread()).write(0);
    }
    (true, total, varying)
}

/// Replaces the thread's count in each row with the total of those before it, and gives the total of all.
#[kernel]
fn scan_rows<T: Copy>(first: Pointer<T>, rows: u32, zero: T, add: impl Fn(T, T) -> T) -> T {
    let (mut total, mut row) = (zero, 0);
    repeat_while(|| {
        let (place, left) = (first.add(row * DIGITS), rows - row);
        let counts = registers(ROWS_AT_ONCE, |k| if k < left { place.add(k * DIGITS).read() } else { zero });
        // Without this, the vendor's compiler saves registers by waiting for each load in turn.
        warp_barrier();
        for k in unrolled(ROWS_AT_ONCE) {
            if k < left {
                place.add(k * DIGITS).write(total);
            }
            total = add(total, counts[k]);
        }
        row += ROWS_AT_ONCE;
        row < rows
    });
    total
}
