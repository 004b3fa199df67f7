//! Expressions in C++, with Rust's meaning.
//!
//! An expression may have a wider type than its register: the assignment then keeps the low bits.

use super::Emitter;
use super::value::{Value, type_name};
use crate::evaluate::convert;
use crate::{Binary, Constant, Expression, Operand, Position, Scalar, Unary};

impl Emitter<'_> {
    pub(super) fn expression(&self, expression: Expression, ty: Scalar) -> String {
        let value = |operand| self.value(operand);
        let width = self.kernel.warp_width;
        match expression {
            Expression::Copy(a) => value(a).to_string(),
            Expression::Unary(op, a) if may_negate_short(expression, ty) => {
                format!("pinned({})", unary(op, value(a)))
            }
            Expression::Binary(op, a, b) if may_negate_short(expression, ty) => {
                format!("pinned({})", binary(op, value(a), value(b)))
            }
            // NVRTC would move a negation from before the conversion to after it, and so make a short one.
            Expression::Convert(a)
                if ty == Scalar::I16 && value(a).ty.bits() > 16 && !value(a).ty.is_float() =>
            {
                format!("pinned((u32){})", value(a))
            }
            Expression::Unary(op, a) => unary(op, value(a)),
            Expression::Binary(op, a, b) => binary(op, value(a), value(b)),
            Expression::MulAdd(a, b, c) => {
                format!("{}({}, {}, {})", math("fma", ty), value(a), value(b), value(c))
            }
            Expression::Select(condition, a, b) => {
                format!("{} ? {} : {}", value(condition), value(a), value(b))
            }
            Expression::Convert(a) => match self.vendor.saturating_conversion(value(a).ty, ty) {
                Some(function) => format!("{function}({})", value(a)),
                None => conversion(value(a), ty),
            },
            Expression::Reinterpret(a) => reinterpretation(value(a), ty),
            Expression::Position(Position::Thread) if self.loops > 0 => self.vendor.thread_in_loop().into(),
            Expression::Position(Position::Thread) => "threadIdx.x".into(),
            Expression::Position(Position::Block) => "blockIdx.x".into(),
            Expression::Position(Position::Blocks) => "gridDim.x".into(),
            Expression::Shuffle(shuffle, a, selector) => {
                self.vendor.shuffle(shuffle, value(a), value(selector), width)
            }
            Expression::Match(a, bits) => self.vendor.matching_lanes(value(a), bits, width),
            Expression::Ballot(condition) => self.vendor.ballot(value(condition), width),
        }
    }
}

/// Whether NVRTC could make a `neg.s16` or an `abs.s16` of this. ptxas 13.0 widens those of -32768 to +32768.
fn may_negate_short(expression: Expression, ty: Scalar) -> bool {
    let is = |operand, bits| operand == Operand::Constant(Constant::new(ty, bits));
    ty.bits() == 16
        && match expression {
            Expression::Unary(op, _) => op == Unary::Neg,
            Expression::Binary(Binary::Sub, a, _) => ty.is_signed() || is(a, 0),
            Expression::Binary(Binary::Add, a, b) => is(a, 1) || is(b, 1),
            Expression::Binary(Binary::Mul, a, b) => is(a, u128::MAX) || is(b, u128::MAX),
            _ => false,
        }
}

/// The C library's function for floats of type `ty`.
fn math(name: &str, ty: Scalar) -> String {
    format!("{name}{}", if ty == Scalar::F32 { "f" } else { "" })
}

/// An integer extended with zeros to a type whose arithmetic wraps. C++ would promote a narrow one to `int`.
fn wrapping(a: Value) -> String {
    match a.ty {
        Scalar::U32 | Scalar::U64 | Scalar::U128 => a.to_string(),
        Scalar::U8 | Scalar::U16 => format!("(u32){a}"),
        Scalar::I8 | Scalar::I16 => format!("(u32)({}){a}", type_name(a.ty.unsigned())),
        _ => format!("({}){a}", type_name(a.ty.unsigned())),
    }
}

fn unary(op: Unary, a: Value) -> String {
    let function = match op {
        Unary::Neg if a.ty.is_float() => return format!("-{a}"),
        Unary::Neg => return format!("0 - {}", wrapping(a)),
        Unary::Not if a.ty == Scalar::Bool => return format!("!{a}"),
        Unary::Not => return format!("~{a}"),
        Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros | Unary::ReverseBits => {
            return bits(op, a);
        }
        Unary::Pin => return format!("pinned({a})"),
        Unary::Abs => "fabs",
        Unary::Sqrt => "sqrt",
        Unary::Floor => "floor",
        Unary::Ceil => "ceil",
        Unary::Trunc => "trunc",
        Unary::Round => "round",
        Unary::RoundTiesEven => "rint",
        Unary::Cbrt => "cbrt",
        Unary::Exp => "exp",
        Unary::Exp2 => "exp2",
        Unary::ExpM1 => "expm1",
        Unary::Ln => "log",
        Unary::Ln1p => "log1p",
        Unary::Log2 => "log2",
        Unary::Log10 => "log10",
        Unary::Sin => "sin",
        Unary::Cos => "cos",
        Unary::Tan => "tan",
        Unary::Asin => "asin",
        Unary::Acos => "acos",
        Unary::Atan => "atan",
        Unary::Sinh => "sinh",
        Unary::Cosh => "cosh",
        Unary::Tanh => "tanh",
        Unary::Asinh => "asinh",
        Unary::Acosh => "acosh",
        Unary::Atanh => "atanh",
    };
    format!("{}({a})", math(function, a.ty))
}

/// The operations that count or reverse bits.
fn bits(op: Unary, a: Value) -> String {
    let [count_ones, leading_zeros, reverse] = match a.ty.bits() {
        128 => ["count_ones_u128", "leading_zeros_u128", "reverse_bits_u128"],
        64 => ["__popcll", "__clzll", "__brevll"],
        _ => ["__popc", "__clz", "__brev"],
    };
    let word = wrapping(a);
    match (op, 32u32.saturating_sub(a.ty.bits())) {
        (Unary::CountOnes, _) => format!("{count_ones}({word})"),
        (Unary::LeadingZeros, 0) => format!("{leading_zeros}({word})"),
        (Unary::LeadingZeros, unused) => format!("{leading_zeros}({word}) - {unused}"),
        (Unary::TrailingZeros, 0) => format!("{leading_zeros}({reverse}({word}))"),
        (Unary::TrailingZeros, _) => format!("{leading_zeros}({reverse}({word} | {}u))", 1 << a.ty.bits()),
        (_, unused) => format!("{reverse}({word}) >> {unused}"),
    }
}

fn binary(op: Binary, a: Value, b: Value) -> String {
    let ty = a.ty;
    let infix = |symbol| format!("{a} {symbol} {b}");
    let call = |function: &str| format!("{function}({a}, {b})");
    let arithmetic = |symbol| match ty.is_float() {
        true => infix(symbol),
        false => format!("{} {symbol} {}", wrapping(a), wrapping(b)),
    };
    match op {
        Binary::Add => arithmetic("+"),
        Binary::Sub => arithmetic("-"),
        Binary::Mul => arithmetic("*"),
        Binary::Div if ty.bits() == 128 => call(&format!("divide_{}", type_name(ty))),
        Binary::Div => infix("/"),
        Binary::Rem if ty.bits() == 128 => {
            format!("{} - {} * {}", wrapping(a), wrapping(b), binary(Binary::Div, a, b))
        }
        Binary::Rem if ty.is_float() => call(&math("fmod", ty)),
        Binary::Rem => infix("%"),
        Binary::MulHigh => call(match ty {
            Scalar::U32 => "__umulhi",
            Scalar::I32 => "__mulhi",
            Scalar::U64 => "__umul64hi",
            _ => "__mul64hi",
        }),
        // `&` and `|` would make the flags `int`s. Given both of one pair, ptxas 12.9 to 13.2 can use the `&` twice.
        Binary::And if ty == Scalar::Bool => infix("&&"),
        Binary::Or if ty == Scalar::Bool => infix("||"),
        Binary::And => infix("&"),
        Binary::Or => infix("|"),
        Binary::Xor => infix("^"),
        Binary::Shl => format!("{} << {b}", wrapping(a)),
        Binary::Shr => infix(">>"),
        Binary::Min if ty.is_float() => call(&math("fmin", ty)),
        Binary::Max if ty.is_float() => call(&math("fmax", ty)),
        Binary::Min => format!("{a} < {b} ? {a} : {b}"),
        Binary::Max => format!("{a} < {b} ? {b} : {a}"),
        Binary::Eq => infix("=="),
        Binary::Ne => infix("!="),
        Binary::Lt => infix("<"),
        Binary::Le => infix("<="),
        Binary::Powf => call(&math("pow", ty)),
        Binary::Atan2 => call(&math("atan2", ty)),
        Binary::Hypot => call(&math("hypot", ty)),
    }
}

fn conversion(a: Value, to: Scalar) -> String {
    let name = type_name(to);
    match (a.ty, to.is_float()) {
        (Scalar::F32 | Scalar::F64, false) => float_to_integer(a, to),
        (Scalar::U128, true) => format!("u128_to_{name}({a})"),
        (Scalar::I128, true) => format!("u128_to_{name}(magnitude_i128({a})) * ({a} < 0 ? -1 : 1)"),
        _ => format!("({name}){a}"),
    }
}

/// C++ defines the conversion only for values in range, so the others are picked out first.
fn float_to_integer(a: Value, to: Scalar) -> String {
    let magnitude_bits = to.bits() - u32::from(to.is_signed());
    let largest = u128::MAX >> (128 - magnitude_bits);
    let (max, min) = (Value::from(Constant::new(to, largest)), Value::from(Constant::new(to, !largest)));
    let limit = f64::from_bits(u64::from(1023 + magnitude_bits) << 52);
    let limit = Value::from(convert(Constant::new(Scalar::F64, limit.to_bits().into()), a.ty));
    let in_range = match to {
        Scalar::U128 => format!("f64_to_u128({a})"),
        Scalar::I128 => format!("(i128)({a} < 0 ? 0 - f64_to_u128(-{a}) : f64_to_u128({a}))"),
        _ => format!("({}){a}", type_name(to)),
    };
    match to.is_signed() {
        true => format!("{a} >= {limit} ? {max} : {a} > -{limit} ? {in_range} : {a} == {a} ? {min} : 0"),
        false => format!("{a} >= {limit} ? {max} : {a} > 0 ? {in_range} : 0"),
    }
}

fn reinterpretation(a: Value, to: Scalar) -> String {
    match (a.ty, to) {
        (from, _) if from.is_float() == to.is_float() => a.to_string(),
        (Scalar::F32, _) => format!("__float_as_uint({a})"),
        (Scalar::F64, _) => format!("__double_as_longlong({a})"),
        (_, Scalar::F32) => format!("__uint_as_float({a})"),
        _ => format!("__longlong_as_double({a})"),
    }
}
