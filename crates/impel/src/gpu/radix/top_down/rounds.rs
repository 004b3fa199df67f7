//! The kernels: how blocks share out the rounds.
//!
//! A round has two phases: counting its chunks and doing its jobs, then scattering its tiles. Blocks draw
//! [tickets](crate::gpu::tickets) for a phase's work until there are none, and wait until all of it is done.

use impel_macros::kernel;

use super::count::{add_up, count};
use super::divide::divide;
use super::generate::{generate_counted, pattern};
use super::scatter::{Task, shared_tile};
use crate::Element;
use crate::gpu::bits::bit_length;
use crate::gpu::block::{block_union, is_last_to_arrive};
use crate::gpu::intrinsics::*;
use crate::gpu::radix::finish::{finish, load_job};
use crate::gpu::radix::sorter::{DIGIT_BITS, DIGITS, Sorter};
use crate::gpu::radix::work::{CONTROL_WORDS, Chunk, LEAVE, Segment, Verdict};
use crate::gpu::tickets::share_out;
use crate::gpu::warp::opaque;

const NOT_GUESSED: u32 = u32::MAX;

/// The phases that one launch does.
#[derive(Clone, Copy, Element)]
pub(in crate::gpu::radix) struct Phases {
    first: u32,
    /// The last to do, unless the sort ends sooner. After [`ALL_THE_REST`] the lists are left clean.
    last: u32,
    /// Whether another kernel has finished the first phase's short jobs.
    skips_short: bool,
}

const ALL_THE_REST: u32 = u32::MAX;

/// Which kernel a launch takes.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::gpu::radix) enum Role {
    Rounds,
    Scatter,
    Finish,
}

/// The launches of a sort. One kernel can do it all, but in a large sort the first rounds' scatters and
/// finishes get kernels of their own, which have the registers to load one tile while they write another. Segments
/// start in the second round. A prefix may be so short that its launches are all that it costs, so it has fewer,
/// and so have keys of one digit.
pub(in crate::gpu::radix) fn steps(
    digits: u32,
    is_large: bool,
    is_prefix: bool,
    is_segmented: bool,
) -> &'static [(Role, Phases)] {
    const fn only(role: Role, phase: u32) -> (Role, Phases) {
        (role, Phases { first: phase, last: phase, skips_short: false })
    }
    const fn rest(first: u32, skips_short: bool) -> (Role, Phases) {
        (Role::Rounds, Phases { first, last: ALL_THE_REST, skips_short })
    }
    if is_large && digits == 1 && !is_segmented {
        &const { [only(Role::Rounds, 0), only(Role::Scatter, 1), rest(2, false)] }
    } else if is_large && is_prefix {
        &const {
            [
                (Role::Rounds, Phases { first: 0, last: 3, skips_short: false }),
                only(Role::Finish, 4),
                rest(4, true),
            ]
        }
    } else if is_large {
        let all = &const {
            [
                only(Role::Rounds, 0),
                only(Role::Scatter, 1),
                only(Role::Rounds, 2),
                only(Role::Scatter, 3),
                only(Role::Finish, 4),
                (Role::Rounds, Phases { first: 4, last: 4, skips_short: true }),
                only(Role::Scatter, 5),
                only(Role::Finish, 6),
                rest(6, true),
            ]
        };
        &all[if is_segmented { 2 } else { 0 }..]
    } else if is_segmented {
        &const { [rest(2, false)] }
    } else {
        &const { [rest(0, false)] }
    }
}

#[kernel]
pub(in crate::gpu::radix) fn sort_in_rounds(sorter: Sorter, phases: Phases) {
    let (lists, mut phase) = (sorter.lists, phases.first);
    let mut guessed_top = NOT_GUESSED;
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
                let job = lists.job(round, ticket - chunks - long, true).read();
                return finish(sorter, load_job(sorter, job), sorter.is_stable(), || {});
            }
            if guessed_top == NOT_GUESSED && phase == 0 {
                guessed_top = guess_top(sorter);
            }
            // Both phases scatter, and one copy of that code serves them.
            let mut task = if is_scatter {
                shared_tile(sorter, round, ticket)
            } else {
                count_part(sorter, round, ticket, chunks, guessed_top)
            };
            while task.verdict.action != LEAVE && task.range(sorter).1 > 0 {
                task.carry_out(sorter, task.load(sorter), || {});
                if task.is_shared {
                    break;
                }
                task.chunk.index += 1;
            }
        });
        phase += 1;
    }
    if phases.last == ALL_THE_REST && is_last_to_arrive(lists.control(), blocks()) {
        for word in (thread()..CONTROL_WORDS).step_by(threads() as usize) {
            lists.control().add(word).write(0);
        }
    }
}

/// Does a round's second phase alone. Each tile's records are on their way while the one before is written, and
/// its task and its ticket sooner still.
#[kernel]
pub(in crate::gpu::radix) fn scatter_round(sorter: Sorter, phases: Phases) {
    let round = phases.first / 2;
    let (tickets, drawn) =
        (sorter.listed(round).0 << sorter.lists.chunk_order, sorter.lists.round(round).progress.add(2));
    if block() >= tickets {
        return;
    }
    let (slots, mut turn) = (shared(0u32, 2), 0);
    let (mut task, mut pending) = (shared_tile(sorter, round, block()), block() + blocks());
    let mut records = task.load(sorter);
    repeat_while(|| {
        if thread() == 0 {
            slots.add(turn).write(pending);
        }
        barrier();
        let ticket = opaque(slots.add(turn).read());
        turn ^= 1;
        if thread() == 0 {
            pending = drawn.fetch_add(1) + 2 * blocks();
        }
        let next = shared_tile(sorter, round, ticket.min(tickets - 1));
        task.carry_out(sorter, records, || {
            records = if ticket < tickets { next.load(sorter) } else { undefined() }
        });
        task = next;
        ticket < tickets
    });
}

/// Does a round's short jobs alone. Each job's records are on their way while the one before is written.
#[kernel]
pub(in crate::gpu::radix) fn finish_round(sorter: Sorter, phases: Phases) {
    let (round, mut number) = (phases.first / 2, block());
    let (jobs, is_stable) = (sorter.listed(round).2, sorter.is_stable());
    if number >= jobs {
        return;
    }
    let mut loaded = load_job(sorter, sorter.lists.job(round, number, true).read());
    repeat_while(|| {
        number += blocks();
        let next = sorter.lists.job(round, number.min(jobs - 1), true).read();
        barrier();
        finish(sorter, loaded, is_stable, || {
            loaded = if number < jobs { load_job(sorter, next) } else { undefined() }
        });
        number < jobs
    });
}

/// Counts a chunk or a long job, and says what is left to scatter at once.
#[kernel]
fn count_part(sorter: Sorter, round: u32, ticket: u32, chunks: u32, guessed_top: u32) -> Task {
    let (lists, is_shared) = (sorter.lists, ticket < chunks);
    let chunk = if round == 0 {
        Chunk { segment: sorter.whole(guessed_top), index: ticket, row: 0 }
    } else if is_shared {
        lists.chunk(round, ticket).read()
    } else {
        Chunk { segment: lists.job(round, ticket - chunks, false).read(), index: 0, row: 0 }
    };
    let Segment { start, len, top, is_spare } = chunk.segment;
    let verdict = Verdict { action: LEAVE, shift: 0, merged: 0, pattern: 0 };
    let nothing = Task { ticket: 0, is_shared: false, chunk, verdict };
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
    let own_records = (records.skip(skipped), own_len);
    let varying = count(sorter, own_records, first, (shift, mask), (is_shared, ticket), round == 0);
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
        return Task { verdict, ..nothing };
    }
    if thread() < DIGITS {
        lists.before_group(chunk.row).write(next);
    }
    for index in (thread()..sorter.chunks_in(len)).step_by(threads() as usize) {
        lists.verdict(ticket - chunk.index + index).write(verdict);
    }
    nothing
}

/// The first segment's `top`, from a sample that is the same in every block. The count then checks it.
#[kernel]
fn guess_top(sorter: Sorter) -> u32 {
    let (all, len) = (sorter.table(sorter.variant.starts_spare, 0), sorter.lists.len);
    let sample = all.skip((len - 1) * (thread() + 1) as u64 / threads() as u64).read();
    let varying = block_union(sorter.key(sample) ^ sorter.key(all.read()));
    bit_length(varying)
}
