//! Kernels that between them use every statement, operation and type.

use impel_ir::Scalar::*;
use impel_ir::*;

use crate::builder::{Builder, build, constant, word};

pub const TYPES: [Scalar; 13] = [Bool, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64];

const SCOPES: [Scope; 3] = [Scope::Block, Scope::Device, Scope::System];

/// Stores values one after another, 16 bytes apart, so that no compiler can drop them.
struct Results {
    base: Address,
    count: u32,
}

impl Results {
    fn keep(&mut self, b: &mut Builder, value: Operand) {
        let at = b.step(self.base, word(self.count), 16);
        b.store(value, at);
        self.count += 1;
    }
}

fn unary_operations(ty: Scalar) -> Vec<(Unary, Scalar)> {
    use Unary::*;
    match ty {
        Bool => vec![(Not, ty)],
        F32 | F64 => [
            Neg,
            Abs,
            Sqrt,
            Floor,
            Ceil,
            Trunc,
            Round,
            RoundTiesEven,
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
        ]
        .map(|op| (op, ty))
        .to_vec(),
        _ => vec![
            (Neg, ty),
            (Not, ty),
            (ReverseBits, ty),
            (CountOnes, U32),
            (LeadingZeros, U32),
            (TrailingZeros, U32),
        ],
    }
}

fn binary_operations(ty: Scalar) -> Vec<Binary> {
    use Binary::*;
    let particular: &[Binary] = match ty {
        Bool => &[And, Or, Xor],
        F32 | F64 => &[Add, Sub, Mul, Div, Rem, Powf, Atan2, Hypot],
        U32 | U64 | I32 | I64 => &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, MulHigh],
        _ => &[Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr],
    };
    [particular, &[Min, Max, Eq, Ne, Lt, Le]].concat()
}

/// Every pure expression on two values of `ty`, which are 16 bytes apart in the second buffer.
pub fn expressions(width: u32, ty: Scalar) -> Kernel {
    build(width, |b| {
        let mut results = Results { base: b.buffer(0), count: 0 };
        let input = b.buffer(1);
        let second = b.step(input, word(1), 16);
        let (x, y) = (b.load(ty, input), b.load(ty, second));
        let mut values = vec![constant(ty, u128::MAX / 3 * 2)];
        for (op, result) in unary_operations(ty) {
            values.push(b.compute(result, Expression::Unary(op, x)));
        }
        for op in binary_operations(ty) {
            let y = match op {
                Binary::Shl | Binary::Shr => {
                    let amount = b.compute(U32, Expression::Convert(y));
                    b.binary(Binary::And, amount, word(ty.bits() - 1))
                }
                _ => y,
            };
            values.push(b.binary(op, x, y));
        }
        for to in TYPES.into_iter().filter(|&to| to != Bool) {
            values.push(b.compute(to, Expression::Convert(x)));
            if ty != Bool && to.size() == ty.size() {
                values.push(b.compute(to, Expression::Reinterpret(x)));
            }
        }
        if ty.is_float() {
            values.push(b.compute(ty, Expression::MulAdd(x, y, x)));
        }
        let less = b.binary(Binary::Lt, y, x);
        values.push(b.compute(ty, Expression::Select(less, x, y)));
        values.into_iter().for_each(|value| results.keep(b, value));
    })
}

/// Loads and stores of every shape, in every space.
pub fn accesses(width: u32) -> Kernel {
    build(width, |b| {
        let thread = b.thread();
        let (global, shared) = (b.buffer(0), b.shared(4096));
        let small = Address { space: b.local(32), offset: word(0) };
        let large = Address { space: b.local(4096), offset: word(0) };
        let arguments = Address { space: Space::Arguments, offset: word(0) };
        let [global, shared, large, indexed] =
            [global, shared, large, arguments].map(|base| b.step(base, thread, 16));
        let shapes = TYPES.map(|ty| vec![ty]).into_iter().chain([vec![U32; 2], vec![U32; 4]]);
        for shape in shapes {
            let mut routes = vec![
                (arguments, Access::Plain, small, Access::Plain),
                (small, Access::Plain, global, Access::Plain),
                (indexed, Access::Plain, shared, Access::Plain),
                (shared, Access::Plain, global, Access::Streaming),
                (global, Access::ReadOnly, large, Access::Plain),
                (global, Access::Lazy, small, Access::Plain),
                (global, Access::Streaming, shared, Access::Plain),
                (large, Access::Plain, global, Access::Plain),
            ];
            if shape.len() == 1 && shape[0].size() <= 8 {
                let loads = [Ordering::Relaxed, Ordering::Acquire, Ordering::SeqCst];
                let stores = [Ordering::Relaxed, Ordering::Release, Ordering::SeqCst];
                for ((load, store), scope) in loads.into_iter().zip(stores).zip(SCOPES) {
                    let (load, store) = (Access::Atomic(load, scope), Access::Atomic(store, scope));
                    routes.extend([(global, load, shared, store), (shared, load, global, store)]);
                }
            }
            for (from, load, to, store) in routes {
                let into: Vec<_> = shape.iter().map(|&ty| b.register(ty)).collect();
                let values = into.iter().copied().map(Operand::Register).collect();
                b.push(Statement::Load { into, from, access: load });
                b.push(Statement::Store { values, to, access: store });
            }
        }
    })
}

/// Every atomic update on every type that takes it, with each ordering and scope somewhere.
pub fn atomics(width: u32) -> Kernel {
    use Ordering::*;
    build(width, |b| {
        let mut results = Results { base: b.buffer(0), count: 0 };
        let places = [b.buffer(1), b.shared(8)];
        let mut semantics =
            [Relaxed, Acquire, Release, AcqRel, SeqCst].into_iter().cycle().zip(SCOPES.into_iter().cycle());
        for ty in [U32, U64, I32, I64, F32, F64] {
            let value = constant(ty, 3);
            let updates = {
                use Update::*;
                [Add, Min, Max, And, Or, Xor, Swap, SwapIf(constant(ty, 1))]
            };
            for &update in &updates[..if ty.is_float() { 1 } else { updates.len() }] {
                for (at, (ordering, scope)) in places.into_iter().zip(&mut semantics) {
                    let old = b.register(ty);
                    b.push(Statement::Atomic { old, update, at, value, ordering, scope });
                    results.keep(b, Operand::Register(old));
                }
            }
        }
    })
}

/// Control flow, and all that threads do together.
pub fn cooperation(width: u32) -> Kernel {
    build(width, |b| {
        b.kernel.resident_blocks = 4;
        let mut results = Results { base: b.buffer(0), count: 0 };
        let [thread, block, blocks] =
            [Position::Thread, Position::Block, Position::Blocks].map(|at| b.position(at));
        let unassigned = Operand::Register(b.register(U32));
        b.count(blocks, |b, index| {
            for shuffle in [Shuffle::From, Shuffle::Up, Shuffle::Down, Shuffle::Xor] {
                let value = b.compute(U32, Expression::Shuffle(shuffle, thread, index));
                results.keep(b, value);
            }
        });
        b.repeat(true, |b, label| {
            let low = b.binary(Binary::Lt, unassigned, block);
            let lanes = b.compute(U64, Expression::Ballot(low));
            let alike = b.compute(U64, Expression::Match(block, 3));
            results.keep(b, alike);
            b.either(low, |b| results.keep(b, lanes), |b| b.push(Statement::Break(label)));
            b.push(Statement::Sleep(200));
            b.push(Statement::Prefetch {
                address: Operand::Constant(Constant::new(Scalar::U64, 4096)),
                bytes: 256,
            });
        });
        b.push(Statement::Barrier);
        b.push(Statement::WarpBarrier);
        SCOPES.into_iter().for_each(|scope| b.push(Statement::Fence(scope)));
    })
}

pub fn all(width: u32) -> Vec<Kernel> {
    let others = [accesses(width), atomics(width), cooperation(width), build(width, |_| {})];
    TYPES.into_iter().map(|ty| expressions(width, ty)).chain(others).collect()
}
