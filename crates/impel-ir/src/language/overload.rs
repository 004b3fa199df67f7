//! Finds the twin of an arithmetic operator from the types of its operands.

use super::{Operator, Primitive, Slot, assign_with, negate, not, operate};
use crate::trace::{Flow, Value, unsupported};

/// The twin of the operator whose method has the [`name`](super::name) `NAME`. `Right` is `()` for a unary one.
#[diagnostic::on_unimplemented(
    message = "this operation on `{Self}` exists only for the host",
    label = "it has no device form",
    note = "put `#[device]` on the `impl` block of an operator of your own"
)]
pub trait Operation<const NAME: u64, Right> {
    /// Traces it, given the method's arguments.
    fn trace(arguments: &[Value]) -> Flow;
}

/// Carries the types of two operands.
pub type Operands<L, R> = Slot<(*const L, *const R)>;

impl<L, R> Operands<L, R> {
    /// Notes the left type.
    pub fn left(self, operand: L) -> L {
        operand
    }

    /// Notes the left type of an assignment.
    pub fn assigned(self, place: &mut L) -> &mut L {
        place
    }

    /// Notes the right type.
    pub fn right(self, operand: R) -> R {
        operand
    }
}

impl<L: ?Sized, R: ?Sized> Operands<L, R> {
    /// Notes the left type of a comparison.
    pub fn first(self, operand: &L) -> &L {
        operand
    }

    /// Notes the right type of a comparison.
    pub fn second(self, operand: &R) -> &R {
        operand
    }
}

/// `-operand` or `!operand`.
pub fn unary<const NAME: u64, T: Operation<NAME, ()>>(_: Slot<T>, operand: Value) -> Value {
    returned(T::trace(&[operand]))
}

/// `left + right` and its kin.
pub fn binary<const NAME: u64, L: Operation<NAME, R>, R>(
    _: Operands<L, R>,
    left: Value,
    right: Value,
) -> Value {
    returned(L::trace(&[left, right]))
}

/// `place += right` and its kin. As for numbers in Rust, the right side comes first.
pub fn compound<const NAME: u64, L: Operation<NAME, R>, R>(
    _: Operands<L, R>,
    right: Value,
    place: Value,
) -> Value {
    returned(L::trace(&[place.borrow_mut(), right]))
}

/// A `?` after each operator of a twin would slow the user's build, and only an overloaded one could need it.
#[inline(never)]
pub(super) fn returned(flow: Flow) -> Value {
    flow.unwrap_or_else(|| unsupported("an overloaded operator panics for every item"))
}

/// Defines operators between two types.
macro_rules! operations {
    ($generics:tt $left:ty, $right:ty; $($name:ident $parameters:tt = $body:expr;)*) => {
        $(operations!(@one $generics $left, $right, $name $parameters $body);)*
    };
    (@one [$($generics:tt)*] $left:ty, $right:ty, $name:ident($($parameter:ident),*) $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::language::Operation<{ $crate::language::name(stringify!($name)) }, $right> for $left {
            #[inline(never)]
            fn trace(arguments: &[Value]) -> $crate::trace::Flow {
                let [$($parameter),*] = std::array::from_fn(|index| arguments[index]);
                Some($body)
            }
        }
    };
}

macro_rules! built_in {
    ($($operator:ident $name:ident $assigning:ident),*) => {
        operations! {
            [L: Primitive, R: Primitive] L, R;
            $(
                $name(a, b) = operate(Operator::$operator, a, b);
                $assigning(a, b) = assign_with(Operator::$operator, b, a.dereference());
            )*
        }
    };
}

built_in!(
    Add add add_assign, Sub sub sub_assign, Mul mul mul_assign, Div div div_assign, Rem rem rem_assign,
    BitAnd bitand bitand_assign, BitOr bitor bitor_assign, BitXor bitxor bitxor_assign,
    Shl shl shl_assign, Shr shr shr_assign
);

operations! {
    [T: Primitive] T, ();
    neg(x) = negate(x);
    not(x) = not(x);
}
