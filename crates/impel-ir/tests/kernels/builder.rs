//! Builds kernels statement by statement.

use std::mem::take;

use impel_ir::*;

pub fn constant(ty: Scalar, bits: u128) -> Operand {
    Operand::Constant(Constant::new(ty, bits))
}

pub fn word(value: u32) -> Operand {
    constant(Scalar::U32, value.into())
}

pub struct Builder {
    pub kernel: Kernel,
    labels: u32,
}

/// A kernel of two warps, whose arguments are two pointers.
pub fn build(warp_width: u32, body: impl FnOnce(&mut Builder)) -> Kernel {
    let threads = 2 * warp_width;
    let kernel = Kernel { name: "test".into(), threads, warp_width, argument_bytes: 16, ..Kernel::default() };
    let mut builder = Builder { kernel, labels: 0 };
    body(&mut builder);
    builder.kernel
}

impl Builder {
    pub fn push(&mut self, statement: Statement) {
        self.kernel.body.push(statement);
    }

    pub fn register(&mut self, ty: Scalar) -> Register {
        self.kernel.registers.push(ty);
        Register(self.kernel.registers.len() as u32 - 1)
    }

    pub fn local(&mut self, bytes: u32) -> Space {
        self.kernel.local_bytes.push(bytes);
        Space::Local(self.kernel.local_bytes.len() as u32 - 1)
    }

    pub fn compute(&mut self, ty: Scalar, expression: Expression) -> Operand {
        let register = self.register(ty);
        self.push(Statement::Assign(register, expression));
        Operand::Register(register)
    }

    pub fn variable(&mut self, initial: Operand) -> Operand {
        self.compute(self.kernel.type_of(initial), Expression::Copy(initial))
    }

    pub fn set(&mut self, variable: Operand, value: Operand) {
        let Operand::Register(register) = variable else { panic!("a constant cannot be assigned") };
        self.push(Statement::Assign(register, Expression::Copy(value)));
    }

    pub fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let compares = matches!(op, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le);
        self.compute(
            if compares { Scalar::Bool } else { self.kernel.type_of(a) },
            Expression::Binary(op, a, b),
        )
    }

    pub fn position(&mut self, position: Position) -> Operand {
        self.compute(Scalar::U32, Expression::Position(position))
    }

    pub fn thread(&mut self) -> Operand {
        self.position(Position::Thread)
    }

    pub fn thread_below(&mut self, limit: u32) -> Operand {
        let thread = self.thread();
        self.binary(Binary::Lt, thread, word(limit))
    }

    /// Where the pointer in argument `index` points.
    pub fn buffer(&mut self, index: u32) -> Address {
        let offset = self.load(Scalar::U64, Address { space: Space::Arguments, offset: word(8 * index) });
        Address { space: Space::Global, offset }
    }

    pub fn shared(&mut self, bytes: u32) -> Address {
        self.kernel.shared_bytes = bytes;
        Address { space: Space::Shared, offset: word(0) }
    }

    /// The address `index * stride` bytes after `base`.
    pub fn step(&mut self, base: Address, index: Operand, stride: u32) -> Address {
        let ty = self.kernel.type_of(base.offset);
        let index = self.compute(ty, Expression::Convert(index));
        let bytes = self.binary(Binary::Mul, index, constant(ty, stride.into()));
        Address { space: base.space, offset: self.binary(Binary::Add, base.offset, bytes) }
    }

    /// This thread's `U32` in an array at `base`.
    pub fn own(&mut self, base: Address) -> Address {
        let thread = self.thread();
        self.step(base, thread, 4)
    }

    pub fn load_with(&mut self, access: Access, ty: Scalar, from: Address) -> Operand {
        let register = self.register(ty);
        self.push(Statement::Load { into: vec![register], from, access });
        Operand::Register(register)
    }

    pub fn load(&mut self, ty: Scalar, from: Address) -> Operand {
        self.load_with(Access::Plain, ty, from)
    }

    pub fn store_with(&mut self, access: Access, value: Operand, to: Address) {
        self.push(Statement::Store { values: vec![value], to, access });
    }

    pub fn store(&mut self, value: Operand, to: Address) {
        self.store_with(Access::Plain, value, to);
    }

    /// Stores this thread's `U32` in the first buffer.
    pub fn output(&mut self, value: Operand) {
        let buffer = self.buffer(0);
        let own = self.own(buffer);
        self.store(value, own);
    }

    pub fn atomic(&mut self, update: Update, at: Address, value: Operand) -> Operand {
        let old = self.register(self.kernel.type_of(value));
        self.push(Statement::Atomic {
            old,
            update,
            at,
            value,
            ordering: Ordering::Relaxed,
            scope: Scope::Device,
        });
        Operand::Register(old)
    }

    fn list(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let outer = take(&mut self.kernel.body);
        body(self);
        std::mem::replace(&mut self.kernel.body, outer)
    }

    pub fn either(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (then, otherwise) = (self.list(then), self.list(otherwise));
        self.push(Statement::If { condition, then, otherwise });
    }

    pub fn when(&mut self, condition: Operand, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    pub fn block(&mut self, body: impl FnOnce(&mut Self, Label)) {
        let label = Label(self.labels);
        self.labels += 1;
        let body = self.list(|builder| body(builder, label));
        self.push(Statement::Block(label, body));
    }

    pub fn break_if(&mut self, condition: Operand, label: Label) {
        self.when(condition, |builder| builder.push(Statement::Break(label)));
    }

    /// A loop that ends when the label is broken.
    pub fn repeat(&mut self, rolled: bool, body: impl FnOnce(&mut Self, Label)) {
        self.block(|builder, label| {
            let body = builder.list(|builder| body(builder, label));
            builder.push(Statement::Loop { body, rolled });
        });
    }

    /// Runs the body with each `U32` below `end`.
    pub fn count(&mut self, end: Operand, body: impl FnOnce(&mut Self, Operand)) {
        let index = self.variable(word(0));
        self.repeat(false, |builder, label| {
            let done = builder.binary(Binary::Le, end, index);
            builder.break_if(done, label);
            body(builder, index);
            let next = builder.binary(Binary::Add, index, word(1));
            builder.set(index, next);
        });
    }
}
