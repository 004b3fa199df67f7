//! Runs one warp until it has to wait or its turn is over.
//!
//! The active lanes are always those that are earliest in the program. Lanes that jump ahead wait there, so
//! the warp is together again wherever its paths meet, and one lane can never wait for another.

use super::Mistake;
use super::access::{Accessor, BlockMemory, LaunchMemory};
use super::instruction::Instruction;
use super::lanes::{GROUP, Registers, Slot, lanes_in};
use super::program::Program;
use super::violation::Failure;
use super::watchdog::Watchdog;
use crate::{Access, Constant, Ordering, Scalar, Shuffle, Space};

/// Why a warp stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    /// Its turn is over.
    Preempted,
    /// It slept or used an atomic, so it may be waiting for another.
    Polling,
    /// It reached the barrier before this instruction.
    Barrier(usize),
    Finished,
}

/// All that decides what a warp does next, given the same memory.
#[derive(Clone, PartialEq)]
pub(super) struct State<'a> {
    next: usize,
    active: u64,
    /// Instructions ahead and the lanes that wait at each, the nearest last.
    ahead: Vec<(usize, u64)>,
    registers: Registers<'a>,
    locals: Vec<u8>,
}

pub(super) struct Warp<'a> {
    program: &'a Program,
    /// Its number in the block.
    number: usize,
    state: State<'a>,
    pub(super) watchdog: Watchdog<State<'a>>,
}

impl<'a> Warp<'a> {
    pub(super) fn new(program: &'a Program, number: usize) -> Self {
        let registers = Registers::new(program.rows as usize, program.width, &program.constants);
        let locals = vec![0xA5; program.frame.bytes as usize * program.width];
        let state = State { next: 0, active: 0, ahead: Vec::new(), registers, locals };
        Self { program, number, state, watchdog: Watchdog::new() }
    }

    pub(super) fn start(&mut self, block: u32, blocks: u32) {
        (self.state.next, self.state.active) = (0, self.all_lanes());
        self.watchdog = Watchdog::new();
        for lane in 0..self.program.width {
            // In the order of `POSITIONS`.
            for (row, position) in (0..).zip([self.thread(lane), block, blocks]) {
                self.state.registers.set(row, lane, position.into());
            }
        }
    }

    pub(super) fn thread(&self, lane: usize) -> u32 {
        (self.number * self.program.width + lane) as u32
    }

    pub(super) fn first_active_lane(&self) -> usize {
        lanes_in(self.state.active).next().unwrap_or(0)
    }

    fn print(&self, lane: usize, texts: &[String], values: &[(Scalar, Vec<Slot>)]) {
        let mut line = texts[0].clone();
        for ((ty, slots), text) in values.iter().zip(&texts[1..]) {
            let row = |bits: u128, &slot| bits << 64 | u128::from(self.state.registers.get(slot, lane));
            line += &format!("{}{text}", Constant::new(*ty, slots.iter().rev().fold(0, row)));
        }
        eprintln!("{line}");
    }

    fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.program.width)
    }

    /// Runs for at most `steps` laps of loops and accesses to global memory. Nothing else can tell when it
    /// was interrupted: races on shared memory are found in any order.
    pub(super) fn run(
        &mut self,
        mut steps: u32,
        launch: &mut LaunchMemory<'a>,
        block: &mut BlockMemory,
    ) -> Result<Stop, Failure> {
        let program = self.program;
        let mut scratch = [[0; GROUP]; 2];
        while steps > 0 {
            self.state.gather();
            let Some(instruction) = program.instructions.get(self.state.next) else {
                return Ok(Stop::Finished);
            };
            self.state.next += 1;
            let active = self.state.active;
            match *instruction {
                Instruction::Compute { ref into, ref operation, operands } => {
                    let computed =
                        self.state.registers.compute(into.clone(), operation, operands, active, &mut scratch);
                    computed.map_err(|lane| Failure::in_lane(Mistake::Arithmetic, lane))?;
                }
                Instruction::Shuffle { into, shuffle, value, selector } => {
                    self.shuffle(into, shuffle, value, selector)?
                }
                Instruction::Ballot { into, condition } => {
                    self.require_all_lanes()?;
                    let ballot = self.state.registers.ballot(condition, active);
                    (0..program.width).for_each(|lane| self.state.registers.set(into, lane, ballot));
                }
                Instruction::Match { into, value, mask } => {
                    self.require_all_lanes()?;
                    let values: Vec<_> =
                        (0..program.width).map(|lane| self.state.registers.get(value, lane) & mask).collect();
                    for (lane, own) in (0..program.width).zip(&values) {
                        let lanes =
                            values.iter().rev().fold(0, |lanes, other| lanes << 1 | u64::from(other == own));
                        self.state.registers.set(into, lane, lanes);
                    }
                }
                Instruction::Load { ref into, ref from } => {
                    self.accessor(launch, block).load(into, from)?;
                    if let Access::Atomic(..) = from.access {
                        return Ok(Stop::Polling);
                    }
                    steps -= u32::from(from.space == Space::Global);
                }
                Instruction::Store { ref values, mask, ref to } => {
                    self.accessor(launch, block).store(values, mask, to)?;
                    steps -= u32::from(to.space == Space::Global);
                }
                Instruction::Atomic { old, ty, change, value, ref at } => {
                    self.accessor(launch, block).atomic(old, ty, change, value, at)?;
                    return Ok(Stop::Polling);
                }
                Instruction::Fence(scope) => {
                    self.accessor(launch, block).synchronize(Ordering::AcqRel, scope)
                }
                Instruction::Print { ref texts, ref values } => {
                    lanes_in(active).for_each(|lane| self.print(lane, texts, values));
                }
                Instruction::Barrier => {
                    return self.require_all_lanes().map(|()| Stop::Barrier(self.state.next));
                }
                Instruction::WarpBarrier => {
                    self.require_all_lanes()?;
                    block.shared.warp_barrier(self.number);
                }
                Instruction::Sleep => {
                    self.watchdog.sleep();
                    return Ok(Stop::Polling);
                }
                Instruction::Skip { condition, to } => {
                    self.state.send_ahead(active & !self.state.registers.ballot(condition, active), to);
                }
                Instruction::Jump(to) => self.state.send_ahead(active, to),
                Instruction::Repeat(start) => {
                    self.state.next = start;
                    self.watchdog.lap(&self.state, launch.version, block.shared.last_barrier());
                    steps -= 1;
                }
            }
        }
        Ok(Stop::Preempted)
    }

    fn accessor<'b>(
        &'b mut self,
        launch: &'b mut LaunchMemory<'a>,
        block: &'b mut BlockMemory,
    ) -> Accessor<'b, 'a> {
        let State { active, ref mut registers, ref mut locals, .. } = self.state;
        Accessor { program: self.program, launch, block, registers, locals, warp: self.number, active }
    }

    fn require_all_lanes(&self) -> Result<(), Failure> {
        match lanes_in(self.all_lanes() & !self.state.active).next() {
            Some(absent) => Err(Failure::in_lane(Mistake::Divergence, absent)),
            None => Ok(()),
        }
    }

    fn shuffle(&mut self, into: u32, shuffle: Shuffle, value: Slot, selector: Slot) -> Result<(), Failure> {
        self.require_all_lanes()?;
        let (registers, width) = (&mut self.state.registers, self.program.width);
        let mut received = [0; 2 * GROUP];
        for (lane, received) in received[..width].iter_mut().enumerate() {
            let selector = registers.get(selector, lane) as u32 as usize;
            let source = match shuffle {
                Shuffle::From if selector >= width => {
                    return Err(Failure::in_lane(Mistake::Arithmetic, lane));
                }
                Shuffle::From => selector,
                Shuffle::Up => lane.wrapping_sub(selector),
                Shuffle::Down => lane.saturating_add(selector),
                Shuffle::Xor => lane ^ selector,
            };
            *received = registers.get(value, if source < width { source } else { lane });
        }
        (0..width).for_each(|lane| registers.set(into, lane, received[lane]));
        Ok(())
    }
}

impl State<'_> {
    /// Makes `lanes` wait at a later instruction.
    fn send_ahead(&mut self, lanes: u64, to: usize) {
        if lanes == 0 {
            return;
        }
        self.active &= !lanes;
        let index = self.ahead.iter().rposition(|&(at, _)| at >= to);
        match index {
            Some(index) if self.ahead[index].0 == to => self.ahead[index].1 |= lanes,
            _ => self.ahead.insert(index.map_or(0, |index| index + 1), (to, lanes)),
        }
    }

    /// Takes in the lanes that wait at the next instruction, moving on to the nearest if none is active.
    #[inline]
    fn gather(&mut self) {
        if let Some((at, lanes)) = self.ahead.pop_if(|(at, _)| *at == self.next || self.active == 0) {
            (self.next, self.active) = (at, self.active | lanes);
        }
    }
}
