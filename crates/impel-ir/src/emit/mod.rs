//! Writes a kernel as C++ that needs no headers.
//!
//! The statements are here and the expressions in `expression`, once for all dialects. What a dialect spells
//! in its own way is behind [`Vendor`].

mod bit_tests;
mod cuda;
mod expression;
mod hip;
mod prelude;
mod print;
mod value;

use std::collections::{HashMap, HashSet};
use std::fmt::{Display, Write};

use value::{Value, type_name};

use crate::scopes::{Frame, Scopes};
use crate::visit::flatten;
use crate::{
    Access, Address, Kernel, Operand, Ordering, Register, Scalar, Scope, Shuffle, Space, Statement, Update,
};

/// A vendor's flavour of C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// For NVRTC, with `--std=c++17 --fmad=false --device-int128`.
    Cuda,
    /// For hipRTC, with `-std=c++17 -ffp-contract=off -fno-strict-aliasing -fno-finite-loops`.
    Hip,
}

/// The source of `kernel`, whose name must not be a C++ keyword or a function of the C library.
///
/// The function takes one parameter, of [`Kernel::parameter_bytes`], and its shared memory is dynamic.
pub fn emit(kernel: &Kernel, dialect: Dialect) -> String {
    let vendor: &dyn Vendor = match dialect {
        Dialect::Cuda => &cuda::Cuda,
        Dialect::Hip => &hip::Hip,
    };
    let scopes = Scopes::of(kernel);
    let stack = stack_frame(kernel, &scopes);
    let read_registers =
        flatten(&kernel.body).iter().flat_map(|placed| placed.statement.input_registers()).collect();
    let mut emitter = Emitter {
        kernel,
        vendor,
        scopes,
        stack,
        read_registers,
        bit_tests: bit_tests::of(kernel),
        code: String::new(),
        depth: 0,
        loops: 0,
        next_statement: 0,
    };
    emitter.function();
    prelude::needed_by(&emitter.code, vendor.definitions()) + &emitter.code
}

impl Kernel {
    /// The size of the emitted function's parameter: `argument_bytes` rounded up to a positive multiple of 16.
    pub fn parameter_bytes(&self) -> u32 {
        self.argument_bytes.max(1).next_multiple_of(16)
    }
}

/// What a dialect spells in its own way. A method gives a whole statement unless it says otherwise.
trait Vendor {
    /// Its part of the prelude.
    fn definitions(&self) -> &'static [prelude::Definition];
    /// The second argument of `__launch_bounds__`, for a kernel that asks for resident blocks.
    fn occupancy(&self, kernel: &Kernel) -> u32;
    /// The declaration of the parameter, which has the type `Arguments`.
    fn parameter(&self) -> &'static str;
    /// Defines `shared`, the address of the array `shared_memory`.
    fn shared_address(&self) -> &'static str;
    /// Makes the compiler assume that the array `stack` has been written.
    fn assume_stack_written(&self) -> &'static str;
    /// Stops the compiler from assuming that the loop around it ends.
    fn may_not_end(&self) -> Option<&'static str>;
    /// The thread's number, in a form that the compiler leaves in its loop.
    fn thread_in_loop(&self) -> &'static str;
    fn load(&self, into: &[Value], from: Place, access: Access) -> String;
    fn store(&self, values: &[Value], to: Place, access: Access) -> String;
    fn atomic(&self, atomic: Atomic) -> String;
    fn fence(&self, scope: Scope) -> String;
    fn warp_barrier(&self) -> &'static str;
    fn prefetch(&self, address: Value, bytes: u32) -> String;
    fn sleep(&self, nanoseconds: u32) -> String;
    /// An expression.
    fn shuffle(&self, shuffle: Shuffle, value: Value, selector: Value, width: u32) -> String;
    /// An expression.
    fn ballot(&self, condition: Value, width: u32) -> String;
    /// An expression for the lanes in which the low `bits` of `value` are as they are in this one.
    fn matching_lanes(&self, value: Value, bits: u32, width: u32) -> String;
    /// An expression for `word & 1 << bit` that the compiler does not know as such, where that is needed.
    fn hidden_bit(&self, word: Value, bit: u32) -> Option<String>;
    /// The function that is Rust's `as` from a float to an integer, where the hardware has one.
    fn saturating_conversion(&self, from: Scalar, to: Scalar) -> Option<&'static str>;
}

/// An [`Address`] that prints as a C++ expression, which is an integer or a pointer to bytes.
#[derive(Clone, Copy)]
struct Place {
    space: Space,
    offset: Value,
}

impl Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let offset = self.offset;
        match self.space {
            Space::Global => write!(f, "{offset}"),
            Space::Shared => write!(f, "(shared + {offset})"),
            Space::Local(local) => write!(f, "(local{local} + {offset})"),
            Space::Arguments => write!(f, "(ARGUMENTS + {offset})"),
        }
    }
}

/// A [`Statement::Atomic`] with its types.
#[derive(Clone, Copy)]
struct Atomic {
    old: Value,
    is_old_read: bool,
    update: Update,
    at: Place,
    value: Value,
    ordering: Ordering,
    scope: Scope,
}

/// The locals that have no chance of staying in registers. They share one array because NVRTC gives each
/// variable a stack slot of its own, whatever its scope.
fn stack_frame(kernel: &Kernel, scopes: &Scopes) -> Frame {
    const ALL_REGISTERS: u32 = 1024;
    // Unrolling a loop may yet make the offsets constant.
    const MOST_WHEN_INDEXED: u32 = 256;
    let mut limits = vec![ALL_REGISTERS; kernel.local_bytes.len()];
    for placed in flatten(&kernel.body) {
        if let Some(&Address { space: Space::Local(local), offset: Operand::Register(_) }) =
            placed.statement.address()
        {
            limits[local as usize] = MOST_WHEN_INDEXED;
        }
    }
    scopes.frame(kernel, |local| kernel.local_bytes[local] > limits[local])
}

struct Emitter<'a> {
    kernel: &'a Kernel,
    vendor: &'a dyn Vendor,
    scopes: Scopes,
    stack: Frame,
    read_registers: HashSet<Register>,
    bit_tests: HashMap<Register, (Operand, u32)>,
    code: String,
    depth: usize,
    /// How many loops are around the current statement.
    loops: usize,
    next_statement: usize,
}

impl Emitter<'_> {
    fn line(&mut self, text: impl Display) {
        self.code.extend(std::iter::repeat_n("  ", self.depth));
        writeln!(self.code, "{text}").expect("a string takes any text");
    }

    fn function(&mut self) {
        let Kernel { name, threads, .. } = self.kernel;
        let bounds = match self.kernel.resident_blocks {
            0 => threads.to_string(),
            _ => format!("{threads}, {}", self.vendor.occupancy(self.kernel)),
        };
        let parameter = self.vendor.parameter();
        self.line(format_args!(
            "struct alignas(16) Arguments {{ u8 bytes[{}]; }};",
            self.kernel.parameter_bytes()
        ));
        self.line(format_args!(
            "extern \"C\" __global__ void __launch_bounds__({bounds}) {name}({parameter}) {{"
        ));
        self.depth += 1;
        if self.kernel.shared_bytes > 0 {
            self.line("extern __shared__ __attribute__((aligned(16))) u8 shared_memory[];");
            self.line(self.vendor.shared_address());
        }
        self.variables();
        self.depth -= 1;
        self.list(&self.kernel.body);
        self.line("}");
    }

    /// Declares everything up front. Clang turns a `goto` out of a variable's scope into a jump through shared
    /// clean-up code, after which it cannot count a loop's iterations, and so cannot unroll it.
    ///
    /// In C++ it is undefined to compute with a variable that has no value yet, so each is given one here, or
    /// where its list starts, unless it is always assigned first.
    fn variables(&mut self) {
        for (register, &ty) in (0..).map(Register).zip(&self.kernel.registers) {
            let initial = if self.scopes.temporary(register).is_some() { "" } else { " = 0" };
            self.line(format_args!("{} {}{initial};", type_name(ty), self.register(register)));
        }
        if let bytes @ 1.. = self.stack.bytes {
            self.line(format_args!("alignas(16) u8 stack[{bytes}];"));
            self.line(self.vendor.assume_stack_written());
        }
        for (local, &bytes) in self.kernel.local_bytes.iter().enumerate() {
            if let Some(offset) = self.stack.offsets[local] {
                self.line(format_args!("u8* const local{local} = stack + {offset};"));
            } else {
                self.line(format_args!("struct alignas(16) {{ u8 bytes[{}]; }} array{local};", bytes.max(1)));
                self.line(format_args!("u8* const local{local} = array{local}.bytes;"));
            }
        }
    }

    fn list(&mut self, statements: &[Statement]) {
        if statements.is_empty() {
            return;
        }
        self.depth += 1;
        for local in self.scopes.locals(self.next_statement).to_vec() {
            if self.stack.offsets[local].is_none() {
                self.line(format_args!("array{local} = {{}};"));
            }
        }
        statements.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        self.next_statement += 1;
        let vendor = self.vendor;
        let text = match *statement {
            Statement::Assign(register, expression) => {
                let target = self.register(register);
                let test = self.bit_tests.get(&register);
                let hidden = test.and_then(|&(word, bit)| vendor.hidden_bit(self.value(word), bit));
                format!("{target} = {};", hidden.unwrap_or_else(|| self.expression(expression, target.ty)))
            }
            Statement::Load { ref into, from, access } => {
                let into: Vec<_> = into.iter().map(|&register| self.register(register)).collect();
                vendor.load(&into, self.place(from), access)
            }
            Statement::Store { ref values, to, access } => {
                let values: Vec<_> = values.iter().map(|&operand| self.value(operand)).collect();
                vendor.store(&values, self.place(to), access)
            }
            Statement::Atomic { old, update, at, value, ordering, scope } => {
                let is_old_read = self.read_registers.contains(&old);
                let (old, at, value) = (self.register(old), self.place(at), self.value(value));
                vendor.atomic(Atomic { old, is_old_read, update, at, value, ordering, scope })
            }
            Statement::Fence(scope) => vendor.fence(scope),
            Statement::Barrier => "__syncthreads();".into(),
            Statement::WarpBarrier => vendor.warp_barrier().into(),
            Statement::Prefetch { address, bytes } => vendor.prefetch(self.value(address), bytes),
            Statement::Sleep(nanoseconds) => vendor.sleep(nanoseconds),
            Statement::Print { ref texts, ref values } => {
                print::printf(texts, values.iter().map(|&operand| self.value(operand)))
            }
            Statement::If { condition, ref then, ref otherwise } => {
                self.line(format_args!("if ({}) {{", self.value(condition)));
                self.list(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.list(otherwise);
                }
                "}".into()
            }
            Statement::Block(label, ref body) => {
                self.line("{");
                self.list(body);
                format!("}} end{}:;", label.0)
            }
            Statement::Loop { ref body, rolled } => {
                if rolled {
                    self.line("#pragma unroll 1");
                }
                self.line("for (;;) {");
                if let Some(marker) = vendor.may_not_end() {
                    self.line(format_args!("  {marker}"));
                }
                self.loops += 1;
                self.list(body);
                self.loops -= 1;
                "}".into()
            }
            Statement::Break(label) => format!("goto end{};", label.0),
        };
        self.line(text);
    }

    fn value(&self, operand: Operand) -> Value {
        Value { operand, ty: self.kernel.type_of(operand) }
    }

    fn register(&self, register: Register) -> Value {
        self.value(Operand::Register(register))
    }

    fn place(&self, address: Address) -> Place {
        Place { space: address.space, offset: self.value(address.offset) }
    }
}
