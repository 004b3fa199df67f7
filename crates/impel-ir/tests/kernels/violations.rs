//! The simulator catches each planted fault, at both widths and with every seed.

use impel_ir::Scalar::{U32, U64};
use impel_ir::simulator::{Mistake, Violation};
use impel_ir::*;

use crate::builder::{Builder, constant, word};
use crate::running::{ACQUIRE, Machine, RELAXED, RELEASE, WORDS, chain, exchange, wait_for};

#[track_caller]
fn assert_caught_on<T>(machine: &Machine, mistake: Mistake, blocks: u32, body: impl Fn(&mut Builder) -> T) {
    assert_eq!(
        machine.launch(blocks, |b| drop(body(b))).map_err(|violation| violation.mistake),
        Err(mistake)
    );
}

#[track_caller]
fn assert_caught<T>(mistake: Mistake, blocks: u32, body: impl Fn(&mut Builder) -> T) {
    for machine in Machine::all() {
        assert_caught_on(&machine, mistake, blocks, &body);
    }
}

type Base = fn(&mut Builder) -> Address;

/// The start of a space of each kind, and its size.
const SPACES: [(Base, u32); 4] = [
    (|b| b.buffer(1), 4 * WORDS),
    (|b| b.shared(64), 64),
    (|b| Address { space: b.local(24), offset: word(0) }, 24),
    (|_| Address { space: Space::Arguments, offset: word(0) }, 16),
];

fn load_at(b: &mut Builder, base: Base, offset: u32) -> Operand {
    let base = base(b);
    let at = b.step(base, word(offset), 1);
    b.load(U64, at)
}

#[test]
fn an_access_out_of_bounds_or_misaligned() {
    for (base, size) in SPACES {
        assert_caught(Mistake::OutOfBounds, 1, |b| load_at(b, base, size));
        assert_caught(Mistake::Misaligned, 1, |b| load_at(b, base, 4));
    }
    assert_caught(Mistake::OutOfBounds, 1, |b| {
        b.load(U32, Address { space: Space::Global, offset: constant(U64, 0) })
    });
}

#[test]
fn a_report_names_the_thread_and_the_address() {
    for machine in Machine::all() {
        let last = 2 * machine.width - 1;
        machine.simulator.recycle(machine.buffers[0], 4 * last as usize);
        let violation = machine.launch(1, |b| b.output(word(1))).unwrap_err();
        let address = machine.buffers[0] + 4 * u64::from(last);
        let message =
            format!("access out of bounds in kernel `test`, block 0, thread {last}, at Global {address:#x}");
        assert_eq!(violation.to_string(), message);
    }
}

#[test]
fn a_use_after_free() {
    for machine in Machine::all() {
        machine.simulator.free(machine.buffers[0]);
        machine.simulator.allocate(4 * WORDS as usize).unwrap();
        assert_caught_on(&machine, Mistake::UseAfterFree, 1, |b| b.output(word(1)));
    }
}

#[test]
fn a_read_of_unwritten_memory() {
    assert_caught(Mistake::Unwritten, 1, |b| load_at(b, |b| b.buffer(0), 0));
    assert_caught(Mistake::Unwritten, 1, |b| {
        let counter = b.shared(4);
        b.atomic(Update::Add, counter, word(1))
    });
    for machine in Machine::all() {
        let [unwritten, zeros] = machine.buffers;
        machine.simulator.copy(zeros, unwritten, 8);
        assert_caught_on(&machine, Mistake::Unwritten, 1, |b| load_at(b, |b| b.buffer(1), 0));
        machine.simulator.recycle(zeros, 16);
        assert_caught_on(&machine, Mistake::Unwritten, 1, |b| load_at(b, |b| b.buffer(1), 8));
    }
}

#[test]
fn a_read_of_what_an_earlier_block_left_in_shared_memory() {
    assert_caught(Mistake::Unwritten, 100, |b| {
        let (first, shared, counter) = (b.thread_below(1), b.shared(4), b.buffer(1));
        b.when(first, |b| {
            let ticket = b.atomic(Update::Add, counter, word(1));
            let early = b.binary(Binary::Lt, ticket, word(99));
            b.when(early, |b| b.store(ticket, shared));
            b.load(U32, shared);
        });
    });
}

#[test]
fn a_race_on_shared_memory() {
    // A first, ordered round leaves nothing unwritten.
    let after_a_round = |body: fn(&mut Builder) -> Operand| {
        assert_caught(Mistake::SharedRace, 1, |b| {
            exchange(b, 0, None);
            b.push(Statement::Barrier);
            body(b)
        });
    };
    after_a_round(|b| exchange(b, 1, None));
    after_a_round(|b| exchange(b, b.kernel.warp_width, Some(Statement::WarpBarrier)));
    after_a_round(|b| {
        exchange(b, 1, Some(Statement::Barrier));
        exchange(b, 0, None)
    });
    after_a_round(|b| {
        let counter = b.shared(512);
        b.atomic(Update::Add, counter, word(1));
        b.load(U32, counter)
    });
}

#[test]
fn a_missing_release_or_acquire() {
    let block_scope = Access::Atomic(Ordering::Release, Scope::Block);
    for (publish, observe) in [(RELAXED, ACQUIRE), (RELEASE, RELAXED), (block_scope, ACQUIRE)] {
        assert_caught(Mistake::GlobalRace, 10, |b| chain(b, true, publish, observe));
    }
}

#[test]
fn a_read_only_load_of_what_the_launch_writes() {
    for store_first in [false, true] {
        assert_caught(Mistake::ReadOnlyWritten, 1, |b| {
            let buffer = b.buffer(1);
            let own = b.own(buffer);
            if store_first {
                b.store(word(1), own);
            }
            b.load_with(Access::ReadOnly, U32, own);
            if !store_first {
                b.store(word(1), own);
            }
        });
    }
}

#[test]
fn a_meeting_that_some_threads_miss() {
    let meetings: [fn(&mut Builder); 4] = [
        |b| b.push(Statement::Barrier),
        |b| b.push(Statement::WarpBarrier),
        |b| _ = b.compute(U32, Expression::Shuffle(Shuffle::Up, word(0), word(1))),
        |b| _ = b.compute(U64, Expression::Ballot(constant(Scalar::Bool, 1))),
    ];
    for meeting in meetings {
        assert_caught(Mistake::Divergence, 1, |b| {
            let most = b.thread_below(b.kernel.threads - 1);
            b.when(most, meeting);
        });
    }
    for elsewhere in [|_: &mut Builder| {}, meetings[0]] {
        assert_caught(Mistake::Divergence, 1, |b| {
            let first_warp = b.thread_below(b.kernel.warp_width);
            b.either(first_warp, meetings[0], elsewhere);
        });
    }
}

#[test]
fn an_arithmetic_mistake_in_an_active_lane_only() {
    for machine in Machine::all() {
        let divide = |guarded| {
            machine.launch(1, |b| {
                let (thread, guard) = (b.thread(), b.thread_below(if guarded { 40 } else { 41 }));
                let divisor = b.binary(Binary::Sub, thread, word(40));
                b.when(guard, |b| _ = b.binary(Binary::Div, word(1), divisor));
            })
        };
        assert_eq!(divide(true), Ok(()));
        assert!(matches!(divide(false), Err(Violation { mistake: Mistake::Arithmetic, thread: 40, .. })));
    }
    assert_caught(Mistake::Arithmetic, 1, |b| b.binary(Binary::Shl, word(1), word(32)));
}

#[test]
fn a_deadlock_from_counting_on_block_order() {
    assert_caught(Mistake::Deadlock, 500, |b| {
        chain(b, false, RELEASE, ACQUIRE);
        b.push(Statement::Barrier);
    });
}

#[test]
fn a_deadlock_from_waiting_for_another_lane() {
    assert_caught(Mistake::Deadlock, 1, |b| {
        let (flag, first) = (b.buffer(1), b.thread_below(1));
        b.either(first, |b| wait_for(b, flag, ACQUIRE), |_| {});
        let second = b.thread_below(2);
        b.when(second, |b| b.store_with(RELEASE, word(1), flag));
    });
}

#[test]
fn a_deadlock_that_counts_its_attempts_or_passes_barriers() {
    assert_caught(Mistake::Deadlock, 1, |b| b.count(word(u32::MAX), |b, _| b.push(Statement::Sleep(100))));
    assert_caught(Mistake::Deadlock, 3, |b| b.repeat(true, |b, _| b.push(Statement::Barrier)));
}
