//! Narrows a chain of keys down to the positions of the first few, or of the one at a rank, with no sort.
//!
//! Each round counts the next digit that varies among the keys that are still in doubt, and keeps the value that has
//! the rank. Once few enough are left, or they are all equal, the warps tally what they keep, and then store it in order.
//! One launch does it all, in [phases](super::tickets).

use impel_ir::Scalar;
use impel_ir::trace::Value;
use impel_macros::kernel;

use super::bits::{Bits, bit_length};
use super::block::{block_sum, block_union, is_last_to_arrive};
use super::intrinsics::*;
use super::launch::{self, Blocks};
use super::maybe::{Items, Maybe, and_then, present};
use super::tickets::share_out;
use super::tile::{Tile, tile_of_one};
use super::trace_call;
use super::warp::{lane, lanes_below, warp, warps};
use crate::device::Gpu;
use crate::key::KeyType;
use crate::plan::Plan;
use crate::{Element, Result};

const THREADS: u32 = 1024;
const DIGIT_BITS: u32 = 11;
const DIGITS: u32 = 1 << DIGIT_BITS;
/// The bytes of keys that a thread has at once.
const THREAD_BYTES: u32 = 64;
/// The zeroed words before the counts: the exits, the bits that vary, and the progress of each phase.
const CONTROL_WORDS: u32 = 64;

#[derive(Clone, Copy, Element)]
struct Parameters {
    len: u32,
    rank: u32,
    /// The number of positions to store.
    room: u32,
    /// A block takes a chunk at a time, of which each warp has a stretch.
    chunks: u32,
    stretch: u32,
    zeroed: u64,
    /// A tally for each chunk, and then that of the stretches before each in its chunk.
    tallies: u64,
}

pub(crate) fn can_sieve(plan: &Plan<'_>, key: KeyType) -> bool {
    key.bits > 0 && super::top_k::is_light(plan, key) && plan.len <= 1 << 31
}

/// Stores `room` positions in the plan's output, in rising order. A single one is that which a stable sort would put at
/// `rank`. More than `rank` have all up to that among them.
///
/// The plan is a chain of keys that can be read again and [sieved](can_sieve), and is no shorter than `room`.
pub(crate) fn sieve(gpu: Gpu<'_>, plan: &Plan<'_>, key: KeyType, (rank, room): (usize, usize)) -> Result<()> {
    let (rows, is_single) = (THREAD_BYTES / key.scalar().size(), room == 1);
    let blocks = Blocks { threads: THREADS, resident: 1, items: THREADS };
    let variant = (key, is_single);
    let kernel = launch::kernel::<Parameters>(gpu, plan, ("sieve", variant), blocks, |pipeline, all| {
        let (produce, join) = (pipeline.produce(), Value::closure(move |item| Some(key.joined(item[0]))));
        let (store, index) =
            (pipeline.store_item(), Scalar::unsigned_of_size(plan.outputs[0].column.ty.size as u32));
        trace_call!(find_positions(Value::record(&[
            ("all", all),
            ("rows", Value::constant(rows)),
            ("key_bits", Value::constant(key.bits)),
            ("is_single", Value::constant(is_single)),
            ("key_at", Value::closure(move |at| trace_call!(key_at(produce, join, at[0])))),
            ("emit", Value::closure(move |at| store.call(&[at[0], at[1].convert(index)]))),
        ])))
    })?;
    let (len, warp_width) = (plan.len as u32, gpu.target().warp_width);
    let (warps, blocks) = (THREADS / warp_width, gpu.target().multiprocessors.min(THREADS));
    let stretch = len.div_ceil(blocks * warps).next_multiple_of(warp_width);
    let chunks = len.div_ceil(stretch * warps);
    let zeroed_words = CONTROL_WORDS + key.bits.div_ceil(DIGIT_BITS) * DIGITS;
    gpu.submit(&plan.uses(), |batch| {
        let parameters = Parameters {
            len,
            rank: rank as u32,
            room: room as u32,
            chunks,
            stretch,
            tallies: batch.scratch((chunks * (warps + 1)) as usize * size_of::<u64>())?,
            zeroed: batch.zeroed(zeroed_words as usize * size_of::<u32>())?,
        };
        // SAFETY: the chunks cover the plan's positions, and there is room for all that the parameters name.
        unsafe { launch::launch(batch, &kernel, plan, chunks, &parameters) }
    })
}

#[derive(Clone, Copy)]
struct Sieve {
    all: Parameters,
    rows: u32,
    key_bits: u32,
    is_single: bool,
    key_at: fn(u32) -> Bits,
    /// Stores a position at an index of the output.
    emit: fn(u64, u32),
}

/// The keys that are in doubt: those whose `known` bits are as in `prefix`.
#[derive(Clone, Copy)]
struct Doubt {
    known: Bits,
    prefix: Bits,
    count: u32,
    /// How many keys are less.
    before: u32,
}

/// A key that is lost to a fault is the same at every reading.
#[kernel]
fn key_at(produce: fn(Tile) -> Items, join: fn(Item) -> Bits, position: u32) -> Bits {
    let key: Maybe<Bits> = and_then(produce(tile_of_one(position as u64))[0], |item| present(join(item)));
    key.or(zeroed(key.value))
}

#[kernel]
fn find_positions(sieve: Sieve) {
    let (all, first) = (sieve.all, (sieve.key_at)(0));
    let widen = |digit: u32| map_words(first, |_, index| if index == 0 { digit } else { 0 });
    let mut doubt = Doubt { known: zeroed(first), prefix: zeroed(first), count: all.len, before: 0 };
    let (mut top, mut round) = (sieve.key_bits, 0);
    repeat_while(|| {
        let shift = top.saturating_sub(DIGIT_BITS);
        sieve.count(round, doubt, shift, first);
        let varying = map_words(first, |_, index| sieve.word(1 + index).read());
        let (digit, before, count) = sieve.digit_at(round, all.rank - doubt.before);
        let known = doubt.known | widen(DIGITS - 1) << shift;
        let prefix = doubt.prefix | widen(digit) << shift;
        doubt = Doubt { known, prefix, count, before: doubt.before + before };
        (top, round) = (bit_length(varying ^ varying >> shift << shift), round + 1);
        top > 0 && !sieve.has_room(doubt)
    });
    sieve.store(round, doubt);
    if is_last_to_arrive(sieve.word(0), blocks()) {
        for index in (thread()..CONTROL_WORDS + round * DIGITS).step_by(threads() as usize) {
            sieve.word(index).write(0);
        }
    }
}

#[kernel]
impl Sieve {
    fn word(self, index: u32) -> Pointer<u32> {
        global::<u32>(self.all.zeroed).relaxed().add(index)
    }

    fn totals(self, round: u32) -> Pointer<u32> {
        self.word(CONTROL_WORDS + round * DIGITS)
    }

    fn for_each_chunk(self, phase: u32, work: impl FnMut(u32)) {
        share_out(self.word(8 + 2 * phase), self.all.chunks, work);
    }

    /// Calls `visit` with a row of the warp's keys at a time: this lane's, its position, and whether it is real.
    fn for_each_key(self, chunk: u32, mut visit: impl FnMut(Bits, u32, bool)) {
        let mut start = (chunk * warps() + warp()) * self.all.stretch;
        let end = (start + self.all.stretch).min(self.all.len);
        while start < end {
            let position = |row: u32| start + row * warp_width() + lane();
            let keys = registers(self.rows, |row| (self.key_at)(position(row).min(end - 1)));
            for row in unrolled(self.rows) {
                visit(keys[row], position(row), position(row) < end);
            }
            start += self.rows * warp_width();
        }
    }

    /// Counts the digits of the keys in doubt. The first round also finds the bits in which any key differs from `first`.
    fn count(self, round: u32, doubt: Doubt, shift: u32, first: Bits) {
        let counters = shared(0u32, DIGITS);
        self.for_each_chunk(round, |chunk| {
            for part in unrolled(DIGITS / threads()) {
                counters.add(part * threads() + thread()).write(0);
            }
            barrier();
            let mut varying = zeroed(first);
            self.for_each_key(chunk, |key, _, is_real| {
                varying |= key ^ first;
                if is_real & (key & doubt.known == doubt.prefix) {
                    counters.add((key >> shift) as u32 & (DIGITS - 1)).fetch_add_in_block(1);
                }
            });
            let varying = block_union(varying);
            if round == 0 && thread() == 0 {
                map_words(varying, |word, index| self.word(1 + index).fetch_or(word));
            }
            for part in unrolled(DIGITS / threads()) {
                let digit = part * threads() + thread();
                let count = counters.add(digit).read();
                if count > 0 {
                    self.totals(round).add(digit).fetch_add(count);
                }
            }
        });
    }

    /// The digit that has this rank in a round's counts, how many keys have a less one, and how many have it.
    fn digit_at(self, round: u32, rank: u32) -> (u32, u32, u32) {
        let (each, found) = (DIGITS / threads(), shared((0u32, 0u32, 0u32), 1));
        let counts = registers(each, |k| self.totals(round).add(thread() * each + k).read());
        let mut own = 0;
        for k in unrolled(each) {
            own += counts[k];
        }
        let mut before = block_sum(own).0;
        for k in unrolled(each) {
            if rank.wrapping_sub(before) < counts[k] {
                found.write((thread() * each + k, before, counts[k]));
            }
            before += counts[k];
        }
        barrier();
        found.read()
    }

    /// Whether all the keys in doubt can be kept.
    fn has_room(self, doubt: Doubt) -> bool {
        doubt.count + if self.is_single { 0 } else { doubt.before } <= self.all.room
    }

    /// Some keys are sure to be kept. The room that they leave goes to a run of the spare ones.
    fn store(self, phase: u32, doubt: Doubt) {
        let (all, takes_doubt) = (self.all, !self.is_single && self.has_room(doubt));
        let sure = if self.is_single { 0 } else { doubt.before + if takes_doubt { doubt.count } else { 0 } };
        let (skipped, quota) = (if self.is_single { all.rank - doubt.before } else { 0 }, all.room - sure);
        let classify = |key: Bits, is_real: bool| {
            let (is_less, is_in_doubt) =
                (key & doubt.known < doubt.prefix, key & doubt.known == doubt.prefix);
            let is_sure = !self.is_single & select(is_in_doubt, takes_doubt, is_less);
            (is_real & is_sure, is_real & select(takes_doubt, !is_sure, is_in_doubt))
        };
        let tallies = global::<u64>(all.tallies).relaxed();
        let before_stretch = |chunk: u32| tallies.add(all.chunks + chunk * warps() + warp());
        self.for_each_chunk(phase, |chunk| {
            let (mut sure, mut spare) = (0, 0);
            self.for_each_key(chunk, |key, _, is_real| {
                let (is_sure, is_spare) = classify(key, is_real);
                (sure, spare) = (sure + is_sure as u32, spare + is_spare as u32);
            });
            let (before, total) = block_sum((sure as u64) << 32 | spare as u64);
            if lane() == 0 {
                before_stretch(chunk).write(before);
            }
            if thread() == 0 {
                tallies.add(chunk).write(total);
            }
        });
        // Nothing comes after this phase, so blocks need no tickets.
        let own = before_stretch(block()).read();
        let before = own + block_sum(if thread() < block() { tallies.add(thread()).read() } else { 0 }).1;
        let (mut sure, mut spare) = ((before >> 32) as u32, before as u32);
        if self.is_single && skipped.wrapping_sub(spare) >= all.stretch {
            return;
        }
        self.for_each_key(block(), |key, position, is_real| {
            let (is_sure, is_spare) = classify(key, is_real);
            let (sure_lanes, spare_lanes) = (ballot(is_sure), ballot(is_spare));
            let turn = (spare + (spare_lanes & lanes_below()).count_ones()).wrapping_sub(skipped);
            if is_sure | is_spare & (turn < quota) {
                let index = sure + (sure_lanes & lanes_below()).count_ones() + turn.min(quota);
                (self.emit)(index.min(all.room - 1) as u64, position);
            }
            (sure, spare) = (sure + sure_lanes.count_ones(), spare + spare_lanes.count_ones());
        });
    }
}
