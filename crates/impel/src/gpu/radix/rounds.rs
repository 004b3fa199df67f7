//! The kernels: how blocks share out the rounds.
//!
//! A round has two phases: counting its chunks and doing its jobs, then scattering its tiles. Blocks draw tickets
//! for a phase's work until there are none, and wait until all of it is done. They wait only for work that a
//! running block holds, so the blocks need not all be on the GPU at once.

use impel_macros::kernel;

use super::count::{add_up, count};
use super::divide::divide;
use super::finish::finish;
use super::generate::{generate_counted, pattern};
use super::keys::bit_length;
use super::scatter::{Tiles, no_origin, tile_of_chunk};
use super::sorter::{DIGIT_BITS, DIGITS, Sorter};
use super::work::{CONTROL_WORDS, Chunk, LEAVE, Segment, Verdict};
use crate::gpu::block::{block_union, is_last_to_arrive};
use crate::gpu::intrinsics::*;
use crate::gpu::warp::opaque;

const POLL_PAUSE_NANOSECONDS: u32 = 40;

#[kernel]
pub(super) fn sort_one_tile(sorter: Sorter) {
    let is_stable = sorter.keys.is_stable || sorter.keys.may_be_ambiguous;
    finish(sorter, sorter.home, sorter.home, sorter.lists.len as u32, is_stable);
}

#[kernel]
pub(super) fn sort_in_rounds(sorter: Sorter) {
    let lists = sorter.lists;
    let (mut chunks, mut jobs, mut phase) = (sorter.chunks_in(lists.len), 0, 0);
    while chunks + jobs > 0 {
        let (round, is_scatter) = (phase / 2, phase % 2 == 1);
        let tickets = if is_scatter { chunks << lists.chunk_order } else { chunks + jobs };
        let batch = if is_scatter || chunks == 0 {
            (tickets / (16 * blocks())).clamp(1, if knob(2) > 0 { knob(2) } else { 4 })
        } else {
            1
        };
        share_out(lists.round(round).progress.add(phase % 2 * 2), tickets, batch, |ticket| {
            // Both phases scatter, and one copy of that code serves them.
            let tiles = if is_scatter {
                tile_of_chunk(sorter, round, ticket, tickets)
            } else {
                count_or_finish(sorter, round, ticket, chunks, jobs)
            };
            tiles.carry_out(sorter);
        });
        if is_scatter {
            let next = lists.round(round + 1);
            (chunks, jobs) = (next.chunks.read(), next.jobs.read());
        }
        phase += 1;
        if knob(0) > 0 && phase == knob(0) {
            break;
        }
    }
    if is_last_to_arrive(lists.control(), blocks()) {
        for word in (thread()..CONTROL_WORDS).step_by(threads() as usize) {
            lists.control().add(word).write(0);
        }
    }
}

/// Has some block call `work` with each number below `count`, and waits until all have returned. A ticket is good
/// for `batch` numbers, a launch's blocks apart, so that blocks work on neighbours at the same time.
#[kernel]
fn share_out(progress: Pointer<u32>, count: u32, batch: u32, work: impl Fn(u32)) {
    if count == 0 {
        return;
    }
    let (drawn, done, slot) = (progress, progress.add(1), shared(0u32, 1));
    let (mut number, mut left, mut taken) = (0, 0, 0);
    loop {
        let needs_ticket = left == 0 || number >= count;
        if needs_ticket && thread() == 0 {
            let ticket = drawn.fetch_add(1);
            slot.write(ticket / blocks() * blocks() * (batch - 1) + ticket);
        }
        barrier();
        if needs_ticket {
            (number, left) = (opaque(slot.read()), batch);
            barrier();
        }
        if number >= count {
            break;
        }
        work(number);
        (number, left, taken) = (number + blocks(), left - 1, taken + 1);
    }
    if thread() == 0 {
        let mut finished = done.fetch_add_ordered(taken) + taken;
        while finished < count {
            sleep(POLL_PAUSE_NANOSECONDS);
            finished = done.acquiring().read();
        }
    }
    barrier();
}

/// Does a ticket of a round's first phase, and says what is left to scatter at once.
#[kernel]
fn count_or_finish(sorter: Sorter, round: u32, ticket: u32, chunks: u32, jobs: u32) -> Tiles {
    let (lists, is_shared) = (sorter.lists, ticket < chunks);
    let nothing = Tiles {
        start: 0,
        len: 0,
        is_spare: false,
        verdict: Verdict { action: LEAVE, shift: 0, merged: 0, pattern: 0 },
        origin: no_origin(),
    };
    let chunk = if round == 0 {
        Chunk { segment: whole(sorter), index: ticket, row: 0 }
    } else if is_shared {
        lists.chunk(round, ticket).read()
    } else {
        let (job, ahead) = (lists.job(round, ticket - chunks).read(), ticket - chunks + lists.lead_tiles);
        if thread() == threads() - 1 && ahead < jobs && lists.lead_tiles > 0 {
            let later = lists.job(round, ahead).read();
            sorter.prefetch(later.is_spare, later.start);
        }
        Chunk { segment: job, index: 0, row: 0 }
    };
    let Segment { start, len, top, is_spare } = chunk.segment;
    let (records, is_stable) = (sorter.table(is_spare, start), sorter.is_stable());
    if len <= sorter.tile_len() as u64 {
        finish(sorter, records, sorter.table(false, start), len as u32, is_stable);
        return nothing;
    }

    let (first, is_generated) = (records.read(), !is_shared && sorter.can_generate(chunk.segment, is_stable));
    let shift = if is_generated { 0 } else { top.saturating_sub(DIGIT_BITS) };
    let mask = if is_generated { (1 << sorter.counter_bits()) - 1 } else { DIGITS - 1 };
    let skipped = chunk.index as u64 * sorter.chunk_len() as u64;
    let own_len = match (is_shared, top == 0 && round > 0 && !is_generated) {
        (_, true) => 0,
        (true, _) => (len - skipped).min(sorter.chunk_len() as u64) as u32,
        _ => len as u32,
    };
    let varying = count(
        sorter,
        (records.skip(skipped), own_len),
        first,
        (shift, mask),
        (is_shared, ticket),
        round == 0,
    );
    if is_generated {
        generate_counted(sorter, sorter.table(false, start), len as u32, pattern(sorter, first, mask));
        return nothing;
    }

    let own = if thread() < DIGITS { sorter.counters.add(thread()).read() } else { 0 };
    let (is_last, total, varying) =
        if is_shared { add_up(sorter, ticket, chunk, own, varying) } else { (true, own as u64, varying) };
    if !is_last {
        return nothing;
    }
    let (verdict, next) = divide(sorter, round + 1, chunk.segment, first, total, varying);
    if !is_shared {
        sorter.set_cursor(verdict.merged, next);
        return Tiles { start, len: len as u32, is_spare, verdict, ..nothing };
    }
    if thread() < DIGITS {
        lists.before_group(chunk.row).write(next);
    }
    for index in (thread()..sorter.chunks_in(len)).step_by(threads() as usize) {
        lists.verdict(ticket - chunk.index + index).write(verdict);
    }
    nothing
}

/// The first segment. Its `top` is a guess from a sample, the same in every block, which the count then checks.
#[kernel]
fn whole(sorter: Sorter) -> Segment {
    let len = sorter.lists.len;
    let sample = sorter.home.skip((len - 1) * (thread() + 1) as u64 / threads() as u64).read();
    let varying = block_union(sorter.key(sample) ^ sorter.key(sorter.home.read()));
    Segment { start: 0, len, top: bit_length(varying), is_spare: false }
}
