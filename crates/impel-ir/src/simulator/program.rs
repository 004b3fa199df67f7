//! Decodes a kernel into instructions, once for all its launches.

use std::collections::HashMap;
use std::ops::Range;

use super::instruction::{Change, Instruction, Location, POSITIONS};
use super::lanes::{GROUP, Operation, OverLanes, Row, Slot};
use crate::evaluate::{Consumer, define_binary, define_convert, define_mul_add, define_unary};
use crate::scopes::{Frame, Scopes};
use crate::{
    Access, Address, Binary, Expression, Kernel, Label, Operand, Register, Scalar, Space, Statement, Update,
};

/// A kernel, decoded for launching.
pub struct Program {
    pub(super) name: String,
    pub(super) warps: usize,
    pub(super) width: usize,
    pub(super) argument_bytes: usize,
    pub(super) shared_bytes: usize,
    pub(super) local_bytes: Vec<u32>,
    pub(super) frame: Frame,
    pub(super) instructions: Vec<Instruction>,
    pub(super) constants: Vec<Row>,
    pub(super) rows: u32,
    /// The smallest access to `Shared`, and so the unit in which it is watched.
    pub(super) shared_granule: u32,
    /// The smallest write to `Global`, likewise.
    pub(super) global_granule: u32,
}

impl Program {
    /// Decodes `kernel`.
    ///
    /// # Panics
    ///
    /// If the kernel is malformed.
    pub fn new(kernel: &Kernel) -> Self {
        let Kernel { threads, warp_width, .. } = *kernel;
        assert!(matches!(warp_width, 32 | 64), "a warp cannot have {warp_width} lanes");
        assert!(
            matches!(threads, 1..=1024) && threads % warp_width == 0,
            "a block cannot have {threads} threads"
        );
        let scopes = Scopes::of(kernel);
        let program = Self {
            name: kernel.name.clone(),
            warps: (threads / warp_width) as usize,
            width: warp_width as usize,
            argument_bytes: kernel.argument_bytes as usize,
            shared_bytes: kernel.shared_bytes as usize,
            local_bytes: kernel.local_bytes.clone(),
            frame: scopes.frame(kernel, |_| true),
            instructions: Vec::new(),
            constants: Vec::new(),
            rows: POSITIONS.len() as u32,
            shared_granule: 16,
            global_granule: 16,
        };
        let mut decoder = Decoder {
            kernel,
            scopes,
            program,
            next_statement: 0,
            rows: vec![None; kernel.registers.len()],
            spare_rows: [Vec::new(), Vec::new()],
            constants: HashMap::new(),
            breaks: HashMap::new(),
        };
        decoder.list(&kernel.body);
        assert!(decoder.breaks.is_empty(), "a break is outside its block");
        decoder.program
    }
}

struct Decoder<'a> {
    kernel: &'a Kernel,
    scopes: Scopes,
    program: Program,
    next_statement: usize,
    /// The first row of each register.
    rows: Vec<Option<u32>>,
    /// Single rows and pairs that temporaries have finished with. Reusing them keeps a warp in the cache.
    spare_rows: [Vec<u32>; 2],
    constants: HashMap<u128, u32>,
    /// The jumps that wait to learn where a block ends.
    breaks: HashMap<Label, Vec<usize>>,
}

fn row_count(ty: Scalar) -> u32 {
    ty.size().div_ceil(8)
}

impl Decoder<'_> {
    fn list(&mut self, statements: &[Statement]) {
        let mut temporaries = Vec::new();
        for statement in statements {
            for &register in statement.outputs() {
                let span = self.scopes.temporary(register).filter(|span| span.first == self.next_statement);
                temporaries.extend(span.map(|span| (register, span.last)));
            }
            self.next_statement += 1;
            self.statement(statement);
            // Not sooner, since a loop may come back to a last mention that is inside it.
            let done = self.next_statement;
            for (register, _) in temporaries.extract_if(.., |(_, last)| *last < done) {
                let rows = self.rows_of(register);
                self.spare_rows[rows.len() - 1].push(rows.start);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let instruction = match *statement {
            Statement::Assign(register, expression) => self.assignment(register, expression),
            Statement::Load { ref into, from, access } => {
                let from = self.location(from, into.iter().copied().map(Operand::Register), access, false);
                Instruction::Load {
                    into: into.iter().flat_map(|&register| self.rows_of(register)).collect(),
                    from,
                }
            }
            Statement::Store { ref values, to, access } => {
                let ty = self.kernel.type_of(values[0]);
                Instruction::Store {
                    to: self.location(to, values.iter().copied(), access, true),
                    mask: crate::Constant::new(ty, u128::MAX).bits() as u64,
                    values: values.iter().flat_map(|&value| self.slots(value)).collect(),
                }
            }
            Statement::Atomic { old, update, at, value, ordering, scope } => Instruction::Atomic {
                old: self.rows_of(old).start,
                ty: self.kernel.type_of(value),
                change: self.change(update),
                value: self.slot(value),
                at: self.location(at, [value], Access::Atomic(ordering, scope), true),
            },
            Statement::Fence(scope) => Instruction::Fence(scope),
            Statement::Barrier => Instruction::Barrier,
            Statement::WarpBarrier => Instruction::WarpBarrier,
            Statement::Prefetch { .. } => return,
            Statement::Sleep(_) => Instruction::Sleep,
            Statement::Print { ref texts, ref values } => {
                let value = |&value| (self.kernel.type_of(value), Vec::from_iter(self.slots(value)));
                Instruction::Print { texts: texts.clone(), values: values.iter().map(value).collect() }
            }
            Statement::If { condition, ref then, ref otherwise } => {
                assert_eq!(self.kernel.type_of(condition), Scalar::Bool, "in the condition of an `if`");
                let condition = self.slot(condition);
                let mut pending = self.push(Instruction::Skip { condition, to: 0 });
                self.list(then);
                if !otherwise.is_empty() {
                    let skip = std::mem::replace(&mut pending, self.push(Instruction::Jump(0)));
                    self.land(skip);
                    self.list(otherwise);
                }
                return self.land(pending);
            }
            Statement::Block(label, ref body) => {
                self.list(body);
                return self.breaks.remove(&label).into_iter().flatten().for_each(|jump| self.land(jump));
            }
            Statement::Loop { ref body, .. } => {
                let start = self.program.instructions.len();
                self.list(body);
                Instruction::Repeat(start)
            }
            Statement::Break(label) => {
                self.breaks.entry(label).or_default().push(self.program.instructions.len());
                Instruction::Jump(0)
            }
        };
        self.push(instruction);
    }

    fn push(&mut self, instruction: Instruction) -> usize {
        self.program.instructions.push(instruction);
        self.program.instructions.len() - 1
    }

    /// Points the instruction at `jump` to the next one that is pushed.
    fn land(&mut self, jump: usize) {
        let here = self.program.instructions.len();
        if let Instruction::Skip { to, .. } | Instruction::Jump(to) = &mut self.program.instructions[jump] {
            *to = here;
        }
    }

    fn assignment(&mut self, register: Register, expression: Expression) -> Instruction {
        let (into, ty) = (self.rows_of(register), self.kernel.registers[register.0 as usize]);
        let type_of = |operand| self.kernel.type_of(operand);
        let (operation, operands) = match expression {
            Expression::Copy(a) | Expression::Reinterpret(a) => (copy(ty), [a; 3]),
            Expression::Unary(op, a) => (define_unary(op, type_of(a), OverLanes), [a; 3]),
            Expression::Binary(op, a, b) => (define_binary(op, type_of(a), OverLanes), [a, b, b]),
            Expression::MulAdd(a, b, c) => (define_mul_add(ty, OverLanes), [a, b, c]),
            Expression::Select(condition, a, b) => (select(ty), [condition, a, b]),
            Expression::Convert(a) => (define_convert(type_of(a), ty, OverLanes), [a; 3]),
            Expression::Position(position) => {
                let row = POSITIONS.iter().take_while(|&&other| other != position).count() as u32;
                return Instruction::Compute {
                    into,
                    operation: copy(ty),
                    operands: [Slot::Register(row); 3],
                };
            }
            Expression::Shuffle(shuffle, value, selector) => {
                let (value, selector) = (self.slot(value), self.slot(selector));
                return Instruction::Shuffle { into: into.start, shuffle, value, selector };
            }
            Expression::Match(value, bits) => {
                return Instruction::Match {
                    into: into.start,
                    value: self.slot(value),
                    mask: (1 << bits) - 1,
                };
            }
            Expression::Ballot(condition) => {
                return Instruction::Ballot { into: into.start, condition: self.slot(condition) };
            }
        };
        Instruction::Compute { into, operation, operands: operands.map(|operand| self.slot(operand)) }
    }

    fn change(&mut self, update: Update) -> Change {
        match update {
            Update::Add => Change::Combine(Binary::Add),
            Update::Min => Change::Combine(Binary::Min),
            Update::Max => Change::Combine(Binary::Max),
            Update::And => Change::Combine(Binary::And),
            Update::Or => Change::Combine(Binary::Or),
            Update::Xor => Change::Combine(Binary::Xor),
            Update::Swap => Change::Swap,
            Update::SwapIf(expected) => Change::SwapIf(self.slot(expected)),
        }
    }

    fn location(
        &mut self,
        Address { space, offset }: Address,
        moved: impl IntoIterator<Item = Operand>,
        access: Access,
        writes: bool,
    ) -> Location {
        let offset_type = if space == Space::Global { Scalar::U64 } else { Scalar::U32 };
        assert_eq!(self.kernel.type_of(offset), offset_type, "in an offset into {space:?}");
        let bytes = moved.into_iter().map(|operand| self.kernel.type_of(operand).size()).sum();
        match (space, writes) {
            (Space::Shared, _) => self.program.shared_granule = self.program.shared_granule.min(bytes),
            (Space::Global, true) => self.program.global_granule = self.program.global_granule.min(bytes),
            (Space::Arguments, true) => panic!("the arguments are read-only"),
            _ => {}
        }
        Location { space, offset: self.slot(offset), bytes, access }
    }

    fn rows_of(&mut self, register: Register) -> Range<u32> {
        let count = row_count(self.kernel.registers[register.0 as usize]);
        let first = *self.rows[register.0 as usize].get_or_insert_with(|| {
            let spare =
                self.scopes.temporary(register).and_then(|_| self.spare_rows[count as usize - 1].pop());
            spare.unwrap_or_else(|| {
                self.program.rows += count;
                self.program.rows - count
            })
        });
        first..first + count
    }

    fn slot(&mut self, operand: Operand) -> Slot {
        self.slots(operand)[0]
    }

    /// The slot of each of an operand's rows.
    fn slots(&mut self, operand: Operand) -> Vec<Slot> {
        let constant = match operand {
            Operand::Register(register) => return self.rows_of(register).map(Slot::Register).collect(),
            Operand::Constant(constant) => constant,
        };
        let (bits, count) = (constant.bits(), row_count(constant.ty()));
        let first = *self.constants.entry(bits).or_insert_with(|| {
            self.program.constants.extend([[bits as u64; GROUP], [(bits >> 64) as u64; GROUP]]);
            self.program.constants.len() as u32 - 2
        });
        (first..first + count).map(Slot::Constant).collect()
    }
}

fn copy(ty: Scalar) -> Operation {
    if row_count(ty) == 1 { OverLanes.one(|a: u64| a) } else { OverLanes.one(|a: u128| a) }
}

fn select(ty: Scalar) -> Operation {
    fn pick<T>(condition: bool, a: T, b: T) -> Option<T> {
        Some(std::hint::select_unpredictable(condition, a, b))
    }
    if row_count(ty) == 1 { OverLanes.consume(pick::<u64>) } else { OverLanes.consume(pick::<u128>) }
}
