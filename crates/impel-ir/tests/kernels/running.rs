//! Right kernels give the right answers in the simulator.

use impel_ir::Scalar::{U32, U64};
use impel_ir::simulator::{Program, Simulator, Violation};
use impel_ir::*;

use crate::builder::{Builder, build, constant, word};
use crate::catalogue;

pub const ACQUIRE: Access = Access::Atomic(Ordering::Acquire, Scope::Device);
pub const RELEASE: Access = Access::Atomic(Ordering::Release, Scope::Device);
pub const RELAXED: Access = Access::Atomic(Ordering::Relaxed, Scope::Device);

/// Words in each of the two buffers.
pub const WORDS: u32 = 1024;

/// A device with the two buffers that kernels take: the first unwritten, the second all zeros.
pub struct Machine {
    pub simulator: Simulator,
    pub buffers: [u64; 2],
    pub width: u32,
}

impl Machine {
    /// Both widths, with several seeds.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..12).map(|seed| {
            let simulator = Simulator::new(seed);
            let buffers = [(); 2].map(|()| simulator.allocate(4 * WORDS as usize).unwrap());
            simulator.fill(buffers[1], 0, 4 * WORDS as usize);
            Self { simulator, buffers, width: 32 << (seed % 2) }
        })
    }

    pub fn launch_kernel(&self, blocks: u32, kernel: &Kernel) -> Result<(), Violation> {
        self.simulator.launch(
            &Program::new(kernel),
            blocks,
            self.buffers.map(u64::to_le_bytes).as_flattened(),
        )
    }

    pub fn launch(&self, blocks: u32, body: impl FnOnce(&mut Builder)) -> Result<(), Violation> {
        self.launch_kernel(blocks, &build(self.width, body))
    }

    pub fn words(&self, buffer: usize, count: u32) -> Vec<u32> {
        let mut words = vec![[0; 4]; count as usize];
        self.simulator.read(self.buffers[buffer], words.as_flattened_mut());
        words.into_iter().map(u32::from_le_bytes).collect()
    }
}

/// Checks what each thread of one block outputs against a function of its number and the width.
#[track_caller]
fn assert_outputs(body: impl Fn(&mut Builder) -> Operand, expected: impl Fn(u32, u32) -> u32) {
    for machine in Machine::all() {
        let launched = machine.launch(1, |b| {
            let value = body(b);
            b.output(value);
        });
        assert_eq!(launched, Ok(()));
        let expected: Vec<_> = (0..2 * machine.width).map(|thread| expected(thread, machine.width)).collect();
        assert_eq!(machine.words(0, 2 * machine.width), expected);
    }
}

/// Spins until the word at `flag` is not zero.
pub fn wait_for(b: &mut Builder, flag: Address, access: Access) {
    b.repeat(true, |b, label| {
        let value = b.load_with(access, U32, flag);
        let set = b.binary(Binary::Ne, value, word(0));
        b.break_if(set, label);
    });
}

/// Each tile waits for the one before it, and adds its own number to what that one wrote.
pub fn chain(b: &mut Builder, by_ticket: bool, publish: Access, observe: Access) {
    let first = b.thread_below(1);
    b.when(first, |b| {
        let (sums, flags) = (b.buffer(0), b.buffer(1));
        let tile =
            if by_ticket { b.atomic(Update::Add, flags, word(1)) } else { b.position(Position::Block) };
        let sum = b.variable(tile);
        let follows = b.binary(Binary::Ne, tile, word(0));
        let next = b.binary(Binary::Add, tile, word(1));
        b.when(follows, |b| {
            let (flag, previous) = (b.step(flags, tile, 4), b.step(sums, tile, 4));
            wait_for(b, flag, observe);
            let previous = b.load(U32, previous);
            let total = b.binary(Binary::Add, previous, tile);
            b.set(sum, total);
        });
        let (flag, own) = (b.step(flags, next, 4), b.step(sums, next, 4));
        b.store(sum, own);
        b.store_with(publish, word(1), flag);
    });
}

#[test]
fn tiles_that_take_tickets_can_wait_for_each_other() {
    for machine in Machine::all() {
        assert_eq!(machine.launch(300, |b| chain(b, true, RELEASE, ACQUIRE)), Ok(()));
        assert_eq!(machine.words(0, 301)[300], (0..300).sum());
    }
}

#[test]
fn lanes_take_their_own_paths_and_meet_again() {
    let collatz_steps = |b: &mut Builder| {
        let (thread, steps) = (b.thread(), b.variable(word(0)));
        let n = b.binary(Binary::Add, thread, word(1));
        b.repeat(false, |b, label| {
            let done = b.binary(Binary::Eq, n, word(1));
            b.break_if(done, label);
            let parity = b.binary(Binary::Rem, n, word(2));
            let even = b.binary(Binary::Eq, parity, word(0));
            let apply = |b: &mut Builder, op, variable, operand| {
                let new = b.binary(op, variable, word(operand));
                b.set(variable, new);
            };
            let triple_and_add_one = |b: &mut Builder| {
                apply(b, Binary::Mul, n, 3);
                apply(b, Binary::Add, n, 1);
            };
            b.either(even, |b| apply(b, Binary::Shr, n, 1), triple_and_add_one);
            apply(b, Binary::Add, steps, 1);
        });
        b.compute(U32, Expression::Shuffle(Shuffle::Xor, steps, word(1)))
    };
    assert_outputs(collatz_steps, |thread, _| {
        let next = |&n: &u32| Some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some((thread ^ 1) + 1), next).take_while(|&n| n != 1).count() as u32
    });
}

#[test]
fn a_shuffle_from_outside_the_warp_keeps_the_value() {
    let shuffled = |shuffle, selector| {
        move |b: &mut Builder| {
            let thread = b.thread();
            b.compute(U32, Expression::Shuffle(shuffle, thread, word(selector)))
        }
    };
    assert_outputs(shuffled(Shuffle::From, 5), |thread, width| thread / width * width + 5);
    assert_outputs(
        shuffled(Shuffle::Up, 3),
        |thread, width| if thread % width < 3 { thread } else { thread - 3 },
    );
    assert_outputs(shuffled(Shuffle::Down, 40), |thread, width| {
        thread + if thread % width + 40 < width { 40 } else { 0 }
    });
    assert_outputs(shuffled(Shuffle::Xor, 32), |thread, width| thread ^ (width - 32));
}

#[test]
fn a_ballot_has_a_bit_for_each_lane() {
    let highest = |b: &mut Builder| {
        let low = b.thread_below(50);
        let ballot = b.compute(U64, Expression::Ballot(low));
        b.compute(U32, Expression::Unary(Unary::LeadingZeros, ballot))
    };
    assert_outputs(highest, |thread, width| 64 - 50u32.saturating_sub(thread / width * width).min(width));
}

/// Each thread reads the word that thread `own ^ distance` stored in shared memory.
pub fn exchange(b: &mut Builder, distance: u32, between: Option<Statement>) -> Operand {
    let (thread, shared) = (b.thread(), b.shared(512));
    let other = b.binary(Binary::Xor, thread, word(distance));
    let (own, other) = (b.own(shared), b.step(shared, other, 4));
    b.store(thread, own);
    b.kernel.body.extend(between);
    b.load(U32, other)
}

#[test]
fn barriers_order_shared_memory() {
    assert_outputs(
        |b| exchange(b, b.kernel.warp_width, Some(Statement::Barrier)),
        |thread, width| thread ^ width,
    );
    assert_outputs(|b| exchange(b, 1, Some(Statement::WarpBarrier)), |thread, _| thread ^ 1);
    assert_outputs(|b| exchange(b, 0, None), |thread, _| thread);
}

#[test]
fn neighbouring_bytes_and_atomics_do_not_race() {
    let count = |b: &mut Builder| {
        let (thread, counter, first) = (b.thread(), b.shared(256), b.thread_below(1));
        let bytes = b.step(counter, word(4), 1);
        let own = b.step(bytes, thread, 1);
        b.store(constant(Scalar::U8, 1), own);
        b.when(first, |b| b.store(word(0), counter));
        b.push(Statement::Barrier);
        b.atomic(Update::Add, counter, word(1));
        b.load_with(RELAXED, U32, counter);
        b.push(Statement::Barrier);
        b.load(U32, counter)
    };
    assert_outputs(count, |_, width| 2 * width);
}

#[test]
fn atomic_updates_follow_their_type() {
    let minus = |magnitude: u32| constant(Scalar::I32, magnitude.wrapping_neg().into());
    let steps = [
        (Update::Min, minus(5), 0),
        (Update::Max, word(7), -5),
        (Update::SwapIf(word(1)), word(9), -5),
        (Update::SwapIf(minus(5)), minus(2), -5),
        (Update::And, word(7), -2),
        (Update::Xor, word(3), 6),
        (Update::Or, word(8), 5),
        (Update::Swap, word(0), 13),
    ];
    for machine in Machine::all() {
        let launched = machine.launch(1, |b| {
            let (first, olds, cell) = (b.thread_below(1), b.buffer(0), b.buffer(1));
            b.when(first, |b| {
                for (index, (update, value, _)) in (0..).zip(steps) {
                    let (old, to) = (b.atomic(update, cell, value), b.step(olds, word(index), 4));
                    b.store(old, to);
                }
            });
        });
        assert_eq!(launched, Ok(()));
        assert_eq!(machine.words(0, 8), steps.map(|(.., old): (_, _, i32)| old.cast_unsigned()));
    }
}

#[test]
fn wide_values_pass_through_a_local_in_little_endian_order() {
    let third_word = |b: &mut Builder| {
        let (thread, local) = (b.thread(), Address { space: b.local(16), offset: word(0) });
        b.push(Statement::Store {
            values: vec![word(9), word(8), thread, word(6)],
            to: local,
            access: Access::Plain,
        });
        let wide = b.load(Scalar::U128, local);
        let shifted = b.binary(Binary::Shr, wide, word(64));
        b.store(shifted, local);
        let into = vec![b.register(U32), b.register(U32)];
        b.push(Statement::Load { into: into.clone(), from: local, access: Access::Plain });
        b.binary(Binary::Mul, Operand::Register(into[0]), Operand::Register(into[1]))
    };
    assert_outputs(third_word, |thread, _| thread * 6);
}

#[test]
fn a_load_may_cover_padding() {
    let padded = |b: &mut Builder| {
        let buffer = b.buffer(0);
        let own = b.own(buffer);
        b.store(constant(Scalar::U8, 7), own);
        let whole = b.load(U32, own);
        b.binary(Binary::And, whole, word(0xFF))
    };
    assert_outputs(padded, |_, _| 7);
}

#[test]
fn waiting_for_a_long_computation_is_no_deadlock() {
    let wait = |b: &mut Builder| {
        let (flag, first) = (b.buffer(1), b.thread_below(1));
        b.when(first, |b| {
            b.count(word(50_000), |_, _| {});
            b.store_with(RELEASE, word(1), flag);
        });
        wait_for(b, flag, ACQUIRE);
        b.load(U32, flag)
    };
    assert_outputs(wait, |_, _| 1);
}

#[test]
fn passing_barriers_while_another_warp_counts_is_no_deadlock() {
    let wait = |b: &mut Builder| {
        let (flag, first, laps) = (b.shared(4), b.thread_below(1), b.variable(word(0)));
        b.repeat(true, |b, label| {
            b.when(first, |b| {
                let next = b.binary(Binary::Add, laps, word(1));
                b.set(laps, next);
                let done = b.binary(Binary::Eq, laps, word(2000));
                b.store(done, flag);
            });
            b.push(Statement::Barrier);
            let done = b.load(Scalar::Bool, flag);
            b.push(Statement::Barrier);
            b.break_if(done, label);
        });
        laps
    };
    assert_outputs(wait, |thread, _| if thread == 0 { 2000 } else { 0 });
}

#[test]
fn pruning_changes_no_result() {
    for (machine, ty) in Machine::all().zip(catalogue::TYPES.into_iter().skip(1)) {
        machine
            .simulator
            .write(machine.buffers[1], &std::array::from_fn::<_, 32, _>(|index| index as u8 + 61));
        let mut kernel = catalogue::expressions(machine.width, ty);
        let results = |kernel: &Kernel| {
            machine.simulator.recycle(machine.buffers[0], 4 * WORDS as usize);
            machine.launch_kernel(1, kernel).map(|()| machine.words(0, WORDS)).unwrap()
        };
        let before = results(&kernel);
        kernel.prune();
        assert_eq!(results(&kernel), before);
    }
}

#[test]
fn the_seed_alone_decides_the_order_of_blocks() {
    let orders = || {
        let order = |machine: Machine| {
            let ticket_of_each_block = |b: &mut Builder| {
                let (first, block, tickets, counter) =
                    (b.thread_below(1), b.position(Position::Block), b.buffer(0), b.buffer(1));
                b.when(first, |b| {
                    let (ticket, own) = (b.atomic(Update::Add, counter, word(1)), b.step(tickets, block, 4));
                    b.store(ticket, own);
                });
            };
            machine.launch(20, ticket_of_each_block).map(|()| machine.words(0, 20)).unwrap()
        };
        Machine::all().map(order).collect::<Vec<_>>()
    };
    assert_eq!(orders(), orders());
    assert!(orders().array_windows().all(|[one, other]| one != other && !one.is_sorted()));
}

#[test]
fn memory_is_bounded_and_addresses_are_not_reused() {
    let simulator = Simulator::new(0);
    let small = simulator.allocate(100).unwrap();
    assert_eq!(small % 256, 0);
    assert_eq!(simulator.allocate(1 << 30), None);
    assert_eq!(simulator.allocate(usize::MAX), None);
    simulator.free(small);
    assert_ne!(simulator.allocate(100).unwrap(), small);
}
