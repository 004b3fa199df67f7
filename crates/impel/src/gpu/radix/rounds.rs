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
use crate::Element;
use crate::gpu::block::{block_union, is_last_to_arrive};
use crate::gpu::intrinsics::*;
use crate::gpu::warp::opaque;

const POLL_PAUSE_NANOSECONDS: u32 = 40;

#[kernel]
pub(super) fn sort_one_tile(sorter: Sorter) {
    let is_stable = sorter.keys.is_stable || sorter.keys.may_be_ambiguous;
    finish(sorter, sorter.home, sorter.home, sorter.lists.len as u32, is_stable);
}

/// The phases that one launch does.
#[derive(Clone, Copy, Element)]
pub(super) struct Phases {
    pub(super) first: u32,
    /// The last to do, unless the sort ends sooner. After [`ALL_THE_REST`] the lists are left clean.
    pub(super) last: u32,
    /// Whether another kernel has finished the first phase's short jobs.
    pub(super) skips_short: bool,
}

pub(super) const ALL_THE_REST: u32 = u32::MAX;

#[kernel]
pub(super) fn sort_in_rounds(sorter: Sorter, phases: Phases) {
    let (lists, mut phase) = (sorter.lists, phases.first);
    while phase <= phases.last {
        let (round, is_scatter) = (phase / 2, phase % 2 == 1);
        let (chunks, long, mut short) = sorter.listed(round);
        if chunks + long + short == 0 {
            break;
        }
        if phases.skips_short && phase == phases.first {
            short = 0;
        }
        let tickets = if is_scatter { chunks << lists.chunk_order } else { chunks + long + short };
        share_out(lists.round(round).progress.add(phase % 2 * 2), tickets, |ticket| {
            if !is_scatter && ticket >= chunks + long {
                return finish_job(sorter, round, ticket - chunks - long, short);
            }
            // Both phases scatter, and one copy of that code serves them.
            let tiles = if is_scatter {
                tile_of_chunk(sorter, round, ticket)
            } else {
                count_part(sorter, round, ticket, chunks)
            };
            tiles.carry_out(sorter);
        });
        phase += 1;
    }
    if phases.last == ALL_THE_REST && is_last_to_arrive(lists.control(), blocks()) {
        for word in (thread()..CONTROL_WORDS).step_by(threads() as usize) {
            lists.control().add(word).write(0);
        }
    }
}

/// Does a round's second phase alone, a tile to a block.
#[kernel]
pub(super) fn scatter_round(sorter: Sorter, phases: Phases) {
    let round = phases.first / 2;
    if block() < sorter.listed(round).0 << sorter.lists.chunk_order {
        tile_of_chunk(sorter, round, block()).carry_out(sorter);
    }
}

/// Does a round's short jobs alone.
#[kernel]
pub(super) fn finish_round(sorter: Sorter, phases: Phases) {
    let (round, mut job) = (phases.first / 2, block());
    let jobs = sorter.listed(round).2;
    while job < jobs {
        barrier();
        finish_job(sorter, round, job, jobs);
        job += blocks();
    }
}

#[kernel]
fn finish_job(sorter: Sorter, round: u32, job: u32, jobs: u32) {
    let lists = sorter.lists;
    let Segment { start, len, is_spare, .. } = lists.job(round, job, true).read();
    let later = lists.job(round, (job + lists.lead_tiles).min(jobs - 1), true).read();
    if thread() == 0 && job + lists.lead_tiles < jobs && lists.lead_tiles > 0 {
        sorter.prefetch(later.is_spare, later.start);
    }
    finish(sorter, sorter.table(is_spare, start), sorter.table(false, start), len as u32, sorter.is_stable());
}

/// Has some block call `work` with each number below `count`, and waits until all have returned.
#[kernel]
fn share_out(progress: Pointer<u32>, count: u32, work: impl Fn(u32)) {
    if count == 0 {
        return;
    }
    let (drawn, done, slots) = (progress, progress.add(1), shared(0u32, 2));
    let mut taken = 0;
    loop {
        if thread() == 0 {
            slots.add(taken % 2).write(drawn.fetch_add(1));
        }
        barrier();
        let ticket = opaque(slots.add(taken % 2).read());
        if ticket >= count {
            break;
        }
        work(ticket);
        taken += 1;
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

/// Counts a chunk or a long job, and says what is left to scatter at once.
#[kernel]
fn count_part(sorter: Sorter, round: u32, ticket: u32, chunks: u32) -> Tiles {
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
        Chunk { segment: lists.job(round, ticket - chunks, false).read(), index: 0, row: 0 }
    };
    let Segment { start, len, top, is_spare } = chunk.segment;
    let (records, is_stable) = (sorter.table(is_spare, start), sorter.is_stable());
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
