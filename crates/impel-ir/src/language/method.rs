//! Finds the twin of a method from its name and the type of its receiver.

use super::Slot;
use crate::trace::{Flow, Value};

/// The twin of the method or associated function whose [`name`] is `NAME`.
#[diagnostic::on_unimplemented(
    message = "this method of `{Self}` cannot run on a device",
    label = "it has no device form",
    note = "put `#[device]` on the `impl` block of a method of your own"
)]
pub trait Method<const NAME: u64> {
    /// What `self` is, given the place before the dot.
    fn receiver(place: Value) -> Value {
        place.target().read()
    }

    /// Traces a call.
    fn trace(arguments: &[Value]) -> Flow;
}

/// A method's name as a number, by FNV-1a, since a const parameter cannot be a string. The macros work out the
/// same number for themselves.
pub const fn name(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, tail @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), tail);
    }
    hash
}

/// The first argument of a method call, taken before the others are evaluated.
pub fn receiver<const NAME: u64, T: Method<NAME> + ?Sized>(_: Slot<T>, place: Value) -> Value {
    T::receiver(place)
}

/// Traces `receiver.method(..)`.
pub fn call_method<const NAME: u64, T: Method<NAME> + ?Sized>(_: Slot<T>, arguments: &[Value]) -> Flow {
    T::trace(arguments)
}

/// Gives every type a way to reach the twins of its associated functions by path.
pub trait Associated {
    /// Traces `Self::function(..)`.
    fn call_associated<const NAME: u64>(arguments: &[Value]) -> Flow
    where
        Self: Method<NAME>,
    {
        <Self as Method<NAME>>::trace(arguments)
    }
}

impl<T> Associated for T {}

/// Defines methods for every `T` with a bound. Each parameter arrives as `$prepare` makes it of its argument.
macro_rules! methods {
    (for $ty:ident: $bound:ident, $prepare:expr; $($name:ident($($parameter:ident),*) = $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$ty: $bound + ?Sized> $crate::language::Method<{ $crate::language::name(stringify!($name)) }> for $ty {
            #[inline(never)]
            fn receiver(place: Value) -> Value {
                $prepare(place)
            }

            #[inline(never)]
            fn trace(arguments: &[Value]) -> $crate::trace::Flow {
                let [$($parameter),*] = std::array::from_fn(|index| $prepare(arguments[index]));
                Some($body)
            }
        }
    )*};
}

/// Defines methods for a type, or with `and references`, for those too. The receiver arrives as `$prepare` makes
/// it, and the other arguments as they are.
macro_rules! methods_of {
    ($generics:tt $ty:ty, and references, $($rest:tt)*) => {
        methods_of!($generics $ty, $($rest)*);
        methods_of!($generics &$ty, $($rest)*);
        methods_of!($generics &&$ty, $($rest)*);
        methods_of!($generics &mut $ty, $($rest)*);
    };
    ($generics:tt $ty:ty, $prepare:expr; $($name:ident $parameters:tt = $body:expr;)*) => {
        $(methods_of!(@one $generics $ty, $prepare, $name $parameters $body);)*
    };
    (@one [$($generics:tt)*] $ty:ty, $prepare:expr, $name:ident($($parameter:ident),*) $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::language::Method<{ $crate::language::name(stringify!($name)) }> for $ty {
            #[inline(never)]
            fn receiver(place: Value) -> Value {
                $prepare(place)
            }

            #[inline(never)]
            fn trace(arguments: &[Value]) -> $crate::trace::Flow {
                let [$($parameter),*] = $crate::language::method::parameters(arguments, $prepare);
                Some($body)
            }
        }
    };
}

pub(super) use {methods, methods_of};

/// A call by path has not been through [`Method::receiver`].
pub(super) fn parameters<const N: usize>(arguments: &[Value], prepare: fn(Value) -> Value) -> [Value; N] {
    std::array::from_fn(|index| if index == 0 { prepare(arguments[0]) } else { arguments[index] })
}

/// Assigns, and gives `()`.
pub(super) fn assign(place: Value, value: Value) -> Flow {
    place.write(value);
    Some(Value::unit())
}

/// The value behind any references.
pub(super) fn by_value(argument: Value) -> Value {
    argument.target().read()
}
