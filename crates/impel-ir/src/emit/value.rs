//! Types and operands in C++, and moving operands to and from memory.

use std::fmt::{self, Display};

use crate::{Constant, Operand, Scalar};

/// The prelude gives each type its Rust name.
pub(super) fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::U128 => "u128",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::I128 => "i128",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

/// An operand that prints as a C++ expression of exactly its type, and binds as tightly as a cast.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) operand: Operand,
    pub(super) ty: Scalar,
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self { operand: Operand::Constant(constant), ty: constant.ty() }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = match self.operand {
            Operand::Register(register) => return write!(f, "r{}", register.0),
            Operand::Constant(constant) => constant.bits(),
        };
        let name = type_name(self.ty);
        match self.ty {
            Scalar::Bool => write!(f, "{}", bits == 1),
            Scalar::U32 => write!(f, "{bits}u"),
            Scalar::U64 => write!(f, "{bits}ull"),
            Scalar::F32 => write!(f, "__uint_as_float({bits:#x}u)"),
            Scalar::F64 => write!(f, "__longlong_as_double((i64){bits:#x}ull)"),
            Scalar::U128 | Scalar::I128 => {
                write!(f, "({name})((u128){}ull << 64 | {}ull)", bits >> 64, bits as u64)
            }
            _ => write!(f, "({name}){bits}ull"),
        }
    }
}

/// The items with commas between them.
pub(super) fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The type that one access moves. A `bool` goes as a byte, since unwritten memory may hold any value.
pub(super) fn memory_type(values: &[Value]) -> &'static str {
    match values {
        [Value { ty: Scalar::Bool, .. }] => "u8",
        [value] => type_name(value.ty),
        [_, _] => "u32x2",
        _ => "u32x4",
    }
}

/// An expression of the values' [`memory_type`].
pub(super) fn pack(values: &[Value]) -> String {
    match values {
        [value @ Value { ty: Scalar::Bool, .. }] => format!("(u8){value}"),
        [value] => value.to_string(),
        _ => format!("({}{{{}}})", memory_type(values), commas(values)),
    }
}

/// A statement that assigns the registers from an expression of their [`memory_type`].
pub(super) fn unpack(into: &[Value], packed: &str) -> String {
    if let [register] = into {
        return format!("{register} = {packed};");
    }
    let fields =
        into.iter().zip(["x", "y", "z", "w"]).map(|(register, field)| format!("{register} = t.{field}"));
    format!("{{ {} t = {packed}; {}; }}", memory_type(into), commas(fields))
}
