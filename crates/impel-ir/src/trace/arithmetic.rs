//! Unchecked operations on scalars, folded where their operands are known.

use std::ops;

use super::builder::{compute, unsupported};
use super::value::Value;
use crate::{Binary, Constant, Expression, Operand, Scalar, Unary, evaluate};

/// A right operand: a value, or a number that takes the type of the left one.
pub trait Beside {
    /// This operand, for a left operand of type `ty`.
    fn beside(self, ty: Scalar) -> Value;
}

impl Beside for Value {
    fn beside(self, _: Scalar) -> Value {
        self
    }
}

impl Beside for i64 {
    fn beside(self, ty: Scalar) -> Value {
        Value::constant(self).convert(ty)
    }
}

impl Value {
    fn as_constant(self) -> Option<Constant> {
        self.known().map(|bits| Constant::new(self.ty(), bits))
    }

    /// Applies `operation`.
    pub fn unary(self, operation: Unary) -> Self {
        let counts = matches!(operation, Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros);
        match self.as_constant() {
            Some(constant) => Operand::Constant(evaluate::unary(operation, constant)),
            None => compute(
                if counts { Scalar::U32 } else { self.ty() },
                Expression::Unary(operation, self.operand()),
            ),
        }
        .into()
    }

    /// Applies `operation`.
    #[inline(never)]
    pub fn binary(self, operation: Binary, right: impl Beside) -> Self {
        let ty = self.ty();
        let shifts = matches!(operation, Binary::Shl | Binary::Shr);
        let right = if shifts { right.beside(Scalar::U32).convert(Scalar::U32) } else { right.beside(ty) };
        if !shifts && right.ty() != ty {
            unsupported(format!("{operation:?} was given {ty:?} and {:?}", right.ty()));
        }
        if let Some(simple) = self.simplify(operation, right) {
            return simple;
        }
        let compares = matches!(operation, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le);
        let expression = Expression::Binary(operation, self.operand(), right.operand());
        compute(if compares { Scalar::Bool } else { ty }, expression).into()
    }

    fn simplify(self, operation: Binary, right: Value) -> Option<Self> {
        use Binary::*;
        if let (Some(left), Some(right)) = (self.as_constant(), right.as_constant()) {
            return evaluate::binary(operation, left, right).map(|result| Operand::Constant(result).into());
        }
        if self.ty().is_float() {
            return None;
        }
        let (other, constant) = match operation {
            Add | Mul | And | Or | Xor if self.known().is_some() => (right, self),
            _ => (self, right),
        };
        let ones = Constant::new(self.ty(), u128::MAX).bits();
        match (operation, constant.known()?) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div, 1) => Some(other),
            (Mul | And, 0) => Some(constant),
            (And, bits) if bits == ones => Some(other),
            (Or, bits) if bits == ones => Some(constant),
            _ => None,
        }
    }

    /// `self * factor + term`, rounded once.
    pub fn mul_add(self, factor: Value, term: Value) -> Self {
        match [self, factor, term].map(Self::as_constant) {
            [Some(a), Some(b), Some(c)] => Operand::Constant(evaluate::mul_add(a, b, c)).into(),
            _ => compute(self.ty(), Expression::MulAdd(self.operand(), factor.operand(), term.operand()))
                .into(),
        }
    }

    /// `self as ty`.
    pub fn convert(self, ty: Scalar) -> Self {
        match self.as_constant() {
            _ if self.ty() == ty => self,
            Some(constant) => Operand::Constant(evaluate::convert(constant, ty)).into(),
            None => compute(ty, Expression::Convert(self.operand())).into(),
        }
    }

    /// The same bits as a `ty`.
    pub fn reinterpret(self, ty: Scalar) -> Self {
        match self.known() {
            _ if self.ty() == ty => self,
            Some(bits) => Self::from_bits(ty, bits),
            None => compute(ty, Expression::Reinterpret(self.operand())).into(),
        }
    }

    /// The least value of this integer's type.
    pub fn least(self) -> Self {
        let ty = self.ty();
        Self::from_bits(ty, u128::from(ty.is_signed()) << (ty.bits() - 1))
    }

    /// The greatest value of this integer's type.
    pub fn greatest(self) -> Self {
        !self.least()
    }

    /// `self == right`.
    pub fn eq(self, right: impl Beside) -> Self {
        self.binary(Binary::Eq, right)
    }

    /// `self != right`.
    pub fn ne(self, right: impl Beside) -> Self {
        self.binary(Binary::Ne, right)
    }

    /// `self < right`.
    pub fn lt(self, right: impl Beside) -> Self {
        self.binary(Binary::Lt, right)
    }

    /// `self <= right`.
    pub fn le(self, right: impl Beside) -> Self {
        self.binary(Binary::Le, right)
    }

    /// `self > right`.
    pub fn gt(self, right: impl Beside) -> Self {
        right.beside(self.ty()).lt(self)
    }

    /// `self >= right`.
    pub fn ge(self, right: impl Beside) -> Self {
        right.beside(self.ty()).le(self)
    }
}

macro_rules! binary_operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<R: Beside> ops::$name<R> for Value {
            type Output = Self;

            fn $method(self, right: R) -> Self {
                self.binary(Binary::$operation, right)
            }
        }
    )*};
}

binary_operators!(
    Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr
);

impl ops::Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl ops::Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}
