//! The methods of `std`'s atomic integers.

use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use super::method::{Method, methods, name};
use crate::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::trace::{Flow, Value, unsupported};
use crate::{Access, Scope, Update};

/// An atomic type that every device has.
pub trait Atomic {}

macro_rules! atomics {
    ($($atomic:ty),*) => {$(
        atomics!(@ $atomic);
        atomics!(@ &$atomic);
    )*};
    (@ $receiver:ty) => {
        impl Atomic for $receiver {}

        // Slices have a `swap` too, and only one of the two can be written for a bound.
        #[diagnostic::do_not_recommend]
        impl Method<{ name("swap") }> for $receiver {
            fn receiver(place: Value) -> Value {
                place.target()
            }

            fn trace(arguments: &[Value]) -> Flow {
                Some(update(arguments[0], Update::Swap, arguments[1], arguments[2]))
            }
        }
    };
}

atomics!(AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize);

methods! {
    for T: Atomic, Value::target;
    fetch_add(cell, value, order) = update(cell, Update::Add, value, order);
    fetch_sub(cell, value, order) = update(cell, Update::Add, -value, order);
    fetch_min(cell, value, order) = update(cell, Update::Min, value, order);
    fetch_max(cell, value, order) = update(cell, Update::Max, value, order);
    fetch_and(cell, value, order) = update(cell, Update::And, value, order);
    fetch_or(cell, value, order) = update(cell, Update::Or, value, order);
    fetch_xor(cell, value, order) = update(cell, Update::Xor, value, order);
    load(cell, order) = accessed(cell, order, Release).read();
    store(cell, value, order) = {
        accessed(cell, order, Acquire).write(value);
        Value::unit()
    };
}

fn ordering(order: Value) -> Ordering {
    let is_named = |&ordering: &Ordering| order.known() == Some(ordering as u128);
    let named = [Relaxed, Release, Acquire, AcqRel, SeqCst].into_iter().find(is_named);
    named.unwrap_or_else(|| unsupported("an ordering cannot be chosen at run time"))
}

fn update(cell: Value, update: Update, value: Value, order: Value) -> Value {
    cell.atomic(update, value, ordering(order), Scope::Device)
}

fn accessed(cell: Value, order: Value, meaningless: Ordering) -> Value {
    match ordering(order) {
        ordering if ordering == meaningless || ordering == AcqRel => {
            unsupported(format!("there is no such thing as this access with {ordering:?} ordering"))
        }
        ordering => cell.with_access(Access::Atomic(ordering, Scope::Device)).target(),
    }
}
