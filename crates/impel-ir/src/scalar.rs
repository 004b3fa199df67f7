//! The types that a register can have, and their values.

use std::fmt;

/// A type that fits one register. `usize` is `U64`, `isize` is `I64` and `char` is `U32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the Rust type of its name")]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
}

impl Scalar {
    /// Bytes in memory, which is also the alignment. A `Bool` is one byte, 0 or 1.
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
            Self::U128 | Self::I128 => 16,
        }
    }

    /// Bits in memory.
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        Self::unsigned_of_size(self.size())
    }

    /// The signed integer of the same size.
    pub const fn signed(self) -> Self {
        match self.size() {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            8 => Self::I64,
            _ => Self::I128,
        }
    }

    /// The unsigned integer of 1, 2, 4, 8 or 16 bytes.
    pub const fn unsigned_of_size(bytes: u32) -> Self {
        match bytes {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            8 => Self::U64,
            16 => Self::U128,
            _ => panic!("no integer has this size"),
        }
    }
}

/// A scalar value, held as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: Scalar,
    bits: u128,
}

impl Constant {
    /// The value whose bits are the low ones of `bits`.
    pub const fn new(ty: Scalar, bits: u128) -> Self {
        let width = if matches!(ty, Scalar::Bool) { 1 } else { ty.bits() };
        Self { ty, bits: bits & (u128::MAX >> (128 - width)) }
    }

    /// The value's type.
    pub const fn ty(self) -> Scalar {
        self.ty
    }

    /// The value's bits, extended with zeros.
    pub const fn bits(self) -> u128 {
        self.bits
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spare = 128 - self.ty.bits();
        match self.ty {
            Scalar::Bool => (self.bits == 1).fmt(formatter),
            Scalar::F32 => write!(formatter, "{:?}", f32::from_bits(self.bits as u32)),
            Scalar::F64 => write!(formatter, "{:?}", f64::from_bits(self.bits as u64)),
            ty if ty.is_signed() => ((self.bits << spare) as i128 >> spare).fmt(formatter),
            _ => self.bits.fmt(formatter),
        }
    }
}
