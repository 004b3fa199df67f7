//! Items that may be missing: dropped by a filter, past the end, or lost to a fault.
//!
//! Operators are never shown a missing item. Where none can be missing, the flags are constants and cost nothing.

use impel_ir::trace::{self, Value};
use impel_macros::{intrinsic, kernel};

use super::intrinsics::{Item, Registers, is_surely, speculate, undefined};

#[derive(Clone, Copy)]
pub(super) struct Maybe<T> {
    pub(super) value: T,
    pub(super) is_present: bool,
}

/// A thread's share of a tile.
pub(super) type Items = Registers<Maybe<Item>>;

/// An associative operator. Its result is missing if it faults.
pub(super) type Combine<T> = fn(T, T) -> Maybe<T>;

#[kernel]
pub(super) fn present<T>(value: T) -> Maybe<T> {
    Maybe { value, is_present: true }
}

#[intrinsic]
pub(super) fn combine_by<T>(op: impl Fn(T, T) -> Maybe<T>) -> Combine<T> {
    op
}

/// The identity of `op`, if it has a well-known one. Whether it has is a constant.
#[intrinsic]
fn identity_of<T>(op: Combine<T>, model: T) -> Maybe<T> {
    let identity = trace::identity_of(model, &|a, b| Some(op.call(&[a, b])?.field("value")));
    maybe(identity.unwrap_or(model), Value::constant(identity.is_some()))
}

/// The traced form of a [`Maybe`].
pub(super) fn maybe(value: Value, is_present: Value) -> Value {
    Value::record(&[("value", value), ("is_present", is_present)])
}

#[kernel]
impl<T: Copy> Maybe<T> {
    pub(super) fn only_if(self, condition: bool) -> Self {
        Maybe { value: self.value, is_present: self.is_present & condition }
    }

    pub(super) fn or(self, otherwise: T) -> T {
        if self.is_present { self.value } else { otherwise }
    }

    /// The identity of `op` in place of a missing item, if it has one. Totals then need no flags.
    pub(super) fn filled(self, op: Combine<T>) -> Self {
        if is_surely(self.is_present) {
            return self;
        }
        let identity = identity_of(op, self.value);
        if identity.is_present { present(self.or(identity.value)) } else { self }
    }

    /// The total of this and the item after it.
    pub(super) fn then(self, next: Self, op: Combine<T>) -> Self {
        // Given both the `&` and the `|` of the two flags, ptxas 13.0 can put the one in place of the other.
        if !next.is_present {
            self
        } else if self.is_present {
            op(self.value, next.value)
        } else {
            present(next.value)
        }
    }
}

#[kernel]
pub(super) fn and_then<T: Copy, R: Copy>(item: Maybe<T>, op: impl Fn(T) -> Maybe<R>) -> Maybe<R> {
    let missing = Maybe { value: undefined(), is_present: false };
    speculate(item.is_present, || op(item.value), missing).only_if(item.is_present)
}
