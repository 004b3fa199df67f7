//! A kernel: scalar registers, byte-addressed memory and structured control flow, with no vendor in it.
//!
//! Structs, arrays, calls and checks are gone by the time a kernel exists: the tracer lowers them.

use crate::{Constant, Scalar};

/// The most bytes of arguments that a launch can pass.
pub const MAX_ARGUMENT_BYTES: u32 = 4096;

/// What every thread of a one-dimensional launch runs.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// An identifier, shown by profilers.
    pub name: String,
    /// Threads in a block: a multiple of `warp_width`.
    pub threads: u32,
    /// Lanes in a warp, 32 or 64.
    pub warp_width: u32,
    /// Blocks that should fit one multiprocessor together, which caps registers. 0 leaves it open.
    pub resident_blocks: u32,
    /// The size of [`Space::Arguments`].
    pub argument_bytes: u32,
    /// The size of [`Space::Shared`].
    pub shared_bytes: u32,
    /// The size of each [`Space::Local`].
    pub local_bytes: Vec<u32>,
    /// The type of each [`Register`].
    pub registers: Vec<Scalar>,
    /// The statements.
    pub body: Vec<Statement>,
}

impl Kernel {
    /// The type of `operand`.
    pub fn type_of(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Register(register) => self.registers[register.0 as usize],
            Operand::Constant(constant) => constant.ty(),
        }
    }
}

/// A thread's own variable, visible in the whole kernel. It may be assigned many times.
///
/// Before its first assignment it holds an arbitrary value of its type, which is harmless to compute with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

/// Names a [`Statement::Block`]. No two blocks of a kernel share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// An input of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are their types")]
pub enum Operand {
    Register(Register),
    Constant(Constant),
}

/// A kind of memory. All but `Global` start at offset 0, which is aligned to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Device memory, and host memory that the device can address.
    Global,
    /// The block's own memory.
    Shared,
    /// One of the thread's own arrays. Its contents last only while the innermost statement list that
    /// encloses all its uses is running, and before a write they are arbitrary, like a register's.
    Local(u32),
    /// The launch's arguments, which are read-only.
    Arguments,
}

/// A position in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// Which memory.
    pub space: Space,
    /// A `U64` address in `Global`, and a `U32` byte offset elsewhere.
    pub offset: Operand,
}

/// Who must observe an atomic operation or a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// The threads of the block.
    Block,
    /// Every thread of the device.
    Device,
    /// The host too.
    System,
}

/// How an atomic operation orders the accesses around it, as in `std`.
pub use std::sync::atomic::Ordering;

/// How a load or a store meets other threads and the caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// No other thread touches these bytes without a barrier or a release and acquire in between.
    Plain,
    /// A load of `Global` bytes that nothing writes during the launch.
    ReadOnly,
    /// A `Plain` load of `Global` bytes that the compiler may put off until they are wanted, and so perhaps skip.
    Lazy,
    /// As `Plain`, of `Global` bytes that will not be wanted again soon.
    Streaming,
    /// One scalar of at most 8 bytes, in `Global` or `Shared`.
    Atomic(Ordering, Scope),
}

/// One step of a thread.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "fields are described with their variant")]
pub enum Statement {
    /// Computes a value of the register's type.
    Assign(Register, Expression),
    /// One access that fills 1 register of any type, or 2 or 4 `U32`s. It is aligned to its whole size.
    Load { into: Vec<Register>, from: Address, access: Access },
    /// The counterpart of `Load`. Only CUDA can make one of 4 words atomic.
    Store { values: Vec<Operand>, to: Address, access: Access },
    /// Updates a 4 or 8-byte scalar of `Global` or `Shared` with `value`, and keeps what it held in `old`.
    Atomic { old: Register, update: Update, at: Address, value: Operand, ordering: Ordering, scope: Scope },
    /// An acquire and release fence.
    Fence(Scope),
    /// Waits for every thread of the block to reach this statement, and orders their accesses.
    Barrier,
    /// The same for the lanes of a warp. Without it, lanes do not see each other's plain stores.
    WarpBarrier,
    /// Asks, as a hint only, for the `bytes` of `Global` at the `U64` `address` to be brought into the cache that
    /// all blocks share.
    Prefetch { address: Operand, bytes: u32 },
    /// Gives way to other warps for about this many nanoseconds.
    Sleep(u32),
    /// Prints a line: the first text, and then each value with the text after it.
    Print { texts: Vec<String>, values: Vec<Operand> },
    /// Runs one of the lists. The lanes of a warp are together again after it.
    If { condition: Operand, then: Vec<Statement>, otherwise: Vec<Statement> },
    /// Runs the list, or as much of it as comes before a `Break` with this label.
    Block(Label, Vec<Statement>),
    /// Repeats the list until a `Break` leaves a block around it. With `rolled`, the vendor's compiler is
    /// asked not to unroll it.
    Loop { body: Vec<Statement>, rolled: bool },
    /// Leaves the enclosing block that has this label.
    Break(Label),
}

/// What an atomic statement does to the scalar in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "these are `std`'s `fetch_` methods")]
pub enum Update {
    /// Wraps for integers. Floats take this update and no other.
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
    /// Stores the value if memory holds this one.
    SwapIf(Operand),
}

/// A computation with no effect on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// The operand itself.
    Copy(Operand),
    /// An operation on one operand.
    Unary(Unary, Operand),
    /// An operation on two operands, of one type unless it says otherwise.
    Binary(Binary, Operand, Operand),
    /// `a * b + c` on floats, rounded once. Nothing else is ever fused.
    MulAdd(Operand, Operand, Operand),
    /// The second operand if the first, a `Bool`, holds, else the third.
    Select(Operand, Operand, Operand),
    /// Rust's `as`, to the register's type, which is not `Bool`.
    Convert(Operand),
    /// The same bits as the register's type, which has the same size. Neither is `Bool`.
    Reinterpret(Operand),
    /// Where the thread is, as a `U32`.
    Position(Position),
    /// The `U32` first operand as another lane holds it; the `U32` second operand says which.
    /// Every lane of the warp takes part.
    Shuffle(Shuffle, Operand, Operand),
    /// A `U64` with bit `i` set if the `Bool` holds in lane `i`. Every lane of the warp takes part.
    Ballot(Operand),
    /// A `U64` with bit `i` set if lane `i`'s `U32` agrees with this lane's in this many low bits. Every lane of
    /// the warp takes part.
    Match(Operand, u32),
}

/// Where a thread is in its launch. Consecutive threads make up a warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Position {
    /// The thread's number in its block.
    Thread,
    /// The block's number.
    Block,
    /// How many blocks there are.
    Blocks,
}

/// Which lane a shuffle reads. A lane whose source is outside the warp keeps its own value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// The given lane, which is below the warp's width.
    From,
    /// The lane that many below.
    Up,
    /// The lane that many above.
    Down,
    /// The lane whose number differs in the given bits.
    Xor,
}

/// Operations on one operand. Each is the Rust operator or method of its name, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "Rust defines them")]
pub enum Unary {
    Neg,
    /// Of an integer or a `Bool`.
    Not,
    // Of integers. The counts are `U32`.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// A `U32` as it is, but computed here and not seen through by the vendor's compiler.
    Pin,
    // Of floats, exact to the bit.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    // Of floats, as the vendor's math library rounds them.
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

/// Operations on two operands. Each is the Rust operator or method of its name, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "Rust defines them")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// For integers, dividing by zero or `MIN` by -1 is the kernel's mistake.
    Div,
    /// With the same conditions as `Div`.
    Rem,
    /// The high half of the full product, of 32 or 64-bit integers.
    MulHigh,
    // Of integers or `Bool`s.
    And,
    Or,
    Xor,
    /// By a `U32`. An amount of the type's width or more is the kernel's mistake.
    Shl,
    /// With the same conditions as `Shl`.
    Shr,
    /// Of floats, it ignores a NaN, and of two zeros it may give either.
    Min,
    /// As `Min`.
    Max,
    // Of any type, giving a `Bool`.
    Eq,
    Ne,
    Lt,
    Le,
    // Of floats, as the vendor's math library rounds them.
    Powf,
    Atan2,
    Hypot,
}
