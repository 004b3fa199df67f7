//! The methods of `std`'s atomic integers, which atomic floats have too.

use std::sync::atomic::{AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize};

use super::method::{assign, methods};
use super::variant::{has_value, inside, option, result, some};
use crate::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::trace::{Flow, VALUE, Value, block, branch, repeat, unsupported, when};
use crate::{Access, Binary, Scalar, Scope, Unary, Update};

/// NVIDIA's atomic addition of `f32`s takes subnormals for zero. From this size on, an addend neither feels one
/// nor leaves one.
const LEAST_SAFE_ADDEND: f32 = f32::MIN_POSITIVE * (1 << 26) as f32;

/// An atomic type that every device has.
pub trait Atomic {}

/// Gives these types, and references to them, the methods of an [`Atomic`].
#[doc(hidden)]
#[macro_export]
macro_rules! atomic_types {
    (@ $receiver:ty) => {
        impl $crate::language::Atomic for $receiver {}

        // Slices have a `swap` too, and only one of the two can be written for a bound.
        #[diagnostic::do_not_recommend]
        impl $crate::language::Method<{ $crate::language::name("swap") }> for $receiver {
            fn receiver(place: $crate::trace::Value) -> $crate::trace::Value {
                place.target()
            }

            fn trace(arguments: &[$crate::trace::Value]) -> $crate::trace::Flow {
                Some($crate::language::exchange(arguments[0], arguments[1], arguments[2]))
            }
        }
    };
    ($($atomic:ty),*) => {$(
        $crate::atomic_types!(@ $atomic);
        $crate::atomic_types!(@ &$atomic);
    )*};
}

atomic_types!(AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize);

methods! {
    for T: Atomic, Value::target;
    fetch_add(cell, value, order) = add(cell, value, order)?;
    fetch_sub(cell, value, order) = add(cell, -value, order)?;
    fetch_min(cell, value, order) = extreme(cell, Update::Min, Binary::Min, value, order)?;
    fetch_max(cell, value, order) = extreme(cell, Update::Max, Binary::Max, value, order)?;
    fetch_nand(cell, value, order) = combine(cell, order, &|old| !(old & value))?;
    fetch_and(cell, value, order) = update(cell, Update::And, value, order);
    fetch_or(cell, value, order) = update(cell, Update::Or, value, order);
    fetch_xor(cell, value, order) = update(cell, Update::Xor, value, order);
    compare_exchange(cell, expected, value, success, failure) =
        compare_exchange(cell, expected, value, strongest(success, failure));
    compare_exchange_weak(cell, expected, value, success, failure) =
        compare_exchange(cell, expected, value, strongest(success, failure));
    fetch_update(cell, set, fetch, change) = try_update(cell, set, fetch, &|old| change.call(&[old]))?;
    try_update(cell, set, fetch, change) = try_update(cell, set, fetch, &|old| change.call(&[old]))?;
    update(cell, set, fetch, change) = try_update(cell, set, fetch, &|old| change.call(&[old]).map(some))?.field(VALUE);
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

fn bits(value: Value) -> Value {
    value.reinterpret(value.ty().unsigned())
}

/// `cell.swap(value, order)`.
pub fn exchange(cell: Value, value: Value, order: Value) -> Value {
    update(cell, Update::Swap, bits(value), order).reinterpret(value.ty())
}

/// The ordering that serves an exchange whether it succeeds or fails.
fn strongest(success: Value, failure: Value) -> Ordering {
    match (ordering(success), ordering(failure)) {
        (_, failure @ (Release | AcqRel)) => {
            unsupported(format!("there is no such thing as a failure with {failure:?} ordering"))
        }
        (_, SeqCst) => SeqCst,
        (Relaxed, Acquire) => Acquire,
        (Release, Acquire) => AcqRel,
        (success, _) => success,
    }
}

fn compare_exchange(cell: Value, expected: Value, value: Value, ordering: Ordering) -> Value {
    let old = cell.swap_if(bits(expected), bits(value), ordering, Scope::Device);
    result(old.eq(bits(expected)), old.reinterpret(value.ty()), old.reinterpret(value.ty()))
}

fn try_update(cell: Value, set: Value, fetch: Value, change: &dyn Fn(Value) -> Flow) -> Flow {
    let seen = accessed(cell, fetch, Release).read().variable();
    block(&|done| {
        repeat(&|| {
            let (old, new) = (seen.read(), change(seen.read())?);
            when(!has_value(new), &|| done.leave(result(Value::constant(false), old, old)))?;
            let outcome = compare_exchange(cell, old, inside(new), strongest(set, fetch));
            when(has_value(outcome), &|| done.leave(outcome))?;
            assign(seen, inside(outcome))
        })
    })
}

/// An update that the hardware lacks. A relaxed one that would change nothing is only a load.
fn combine(cell: Value, order: Value, change: &dyn Fn(Value) -> Value) -> Flow {
    let must_write = Value::constant(ordering(order) != Relaxed);
    let attempt = |old| Some(option(must_write | bits(change(old)).ne(bits(old)), change(old)));
    Some(try_update(cell, order, Value::constant(Relaxed as u8), &attempt)?.field(VALUE))
}

fn add(cell: Value, value: Value, order: Value) -> Flow {
    let at_once = || Some(update(cell, Update::Add, value, order));
    if value.ty() != Scalar::F32 {
        return at_once();
    }
    let is_tiny = value.unary(Unary::Abs).lt(Value::constant(LEAST_SAFE_ADDEND));
    branch(is_tiny, &|| combine(cell, order, &|old| old + value), &at_once)
}

fn extreme(cell: Value, of_integers: Update, of_floats: Binary, value: Value, order: Value) -> Flow {
    match value.ty().is_float() {
        true => combine(cell, order, &|old| old.binary(of_floats, value)),
        false => Some(update(cell, of_integers, value, order)),
    }
}

fn accessed(cell: Value, order: Value, meaningless: Ordering) -> Value {
    match ordering(order) {
        ordering if ordering == meaningless || ordering == AcqRel => {
            unsupported(format!("there is no such thing as this access with {ordering:?} ordering"))
        }
        ordering => cell.with_access(Access::Atomic(ordering, Scope::Device)).target(),
    }
}
