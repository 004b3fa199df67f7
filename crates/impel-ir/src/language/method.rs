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

/// A method's name as a number, by FNV-1a, since a const parameter cannot be a string.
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
            fn receiver(place: Value) -> Value {
                $prepare(place)
            }

            fn trace(arguments: &[Value]) -> $crate::trace::Flow {
                let [$($parameter),*] = std::array::from_fn(|index| $prepare(arguments[index]));
                Some($body)
            }
        }
    )*};
}

pub(super) use methods;

/// The value behind any references.
pub(super) fn by_value(argument: Value) -> Value {
    argument.target().read()
}
