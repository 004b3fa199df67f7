//! Ranges, the methods of slices, and what `for` loops run over.

use std::ops;

use super::method::{by_value, methods};
use super::{Indexable, Iterable, Method, index, is_within, name, swap};
use crate::Scalar;
use crate::trace::{Flow, Value, block, fail_if, repeat, when};

/// A range with these bounds: `start`, and `end` or `last`.
pub fn range(bounds: &[(&'static str, Value)]) -> Value {
    Value::record(bounds)
}

/// The `U32`s below `count`, whose loop is unrolled while tracing.
pub fn unrolled(count: Value) -> Value {
    Value::record(&[("unrolled", count)])
}

/// The items `item(0)` to `item(last)`, unless it is empty. A length could overflow where `last` cannot.
#[derive(Clone, Copy)]
struct Sequence {
    any: Value,
    last: Value,
    item: Value,
}

impl Sequence {
    fn new(any: Value, last: Value, item: impl Fn(Value) -> Flow + 'static) -> Self {
        Self { any, last, item: Value::closure(move |arguments| item(arguments[0])) }
    }

    fn of(iterable: Value) -> Self {
        let field = |name| iterable.find_field(name).map(Value::read);
        if let (Some(any), Some(last), Some(item)) = (field("any"), field("last"), field("item")) {
            return Self { any, last, item };
        }
        let Some(start) = field("start") else {
            let len = iterable.len();
            return Self::new(len.ne(0), len - 1, move |index| {
                Some(iterable.matched(iterable.at(index)).read())
            });
        };
        let (any, last) = match field("end") {
            Some(end) => (start.lt(end), end - 1),
            None => (start.le(iterable.field("last").read()), iterable.field("last").read()),
        };
        let ty = start.ty();
        Self::new(any, (last - start).convert(ty.unsigned()), move |index| Some(start + index.convert(ty)))
    }

    fn get(self, index: Value) -> Flow {
        self.item.call(&[index])
    }

    fn value(self) -> Value {
        Value::record(&[("any", self.any), ("last", self.last), ("item", self.item)])
    }

    fn map(self, item: impl Fn(Self, Value) -> Flow + 'static) -> Value {
        Self::new(self.any, self.last, move |index| item(self, index)).value()
    }

    fn step_by(self, step: Value) -> Value {
        fail_if(step.eq(0), "assertion failed: step != 0", &[]);
        let ty = self.last.ty();
        let wide = if ty == Scalar::U128 { ty } else { Scalar::U64 };
        let last = match step.known() {
            Some(step) if Some(step) <= self.last.greatest().known() => {
                self.last / Value::from_bits(ty, step)
            }
            _ => (self.last.convert(wide) / step.convert(wide)).convert(ty),
        };
        Self::new(self.any, last, move |index| self.get(index * step.convert(ty))).value()
    }
}

/// `for item in iterable { body }`.
pub fn for_each(iterable: Value, body: &dyn Fn(Value) -> Flow) -> Flow {
    if let Some(count) = iterable.find_field("unrolled") {
        return (0..count.count()).try_fold(Value::unit(), |_, index| body(Value::constant(index)));
    }
    let sequence = Sequence::of(iterable);
    when(sequence.any, &|| {
        let counter = sequence.last.zeroed().variable();
        block(&|done| {
            repeat(&|| {
                let index = counter.read();
                body(sequence.get(index)?)?;
                counter.write(index + 1);
                when(index.eq(sequence.last), &|| done.leave(Value::unit()))
            })
        })
    })
}

methods! {
    for T: Iterable, Value::read;
    rev(items) = Sequence::of(items).map(|items, index| items.get(items.last - index));
    step_by(items, step) = Sequence::of(items).step_by(step);
    copied(items) = Sequence::of(items).map(|items, index| items.get(index).map(by_value));
    enumerate(items) = Sequence::of(items)
        .map(|items, index| Some(Value::tuple(&[index.convert(Scalar::U64), items.get(index)?])));
}

methods! {
    for T: Indexable, Value::target;
    len(items) = items.len();
    is_empty(items) = items.len().eq(0);
    iter(items) = items.borrow();
    iter_mut(items) = items.borrow_mut();
    swap(items, a, b) = {
        let items = items.borrow_mut();
        swap(index(items, a).borrow_mut(), index(items, b).borrow_mut())
    };
}

macro_rules! contains {
    ($($range:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: super::Comparable> Method<{ name("contains") }> for ops::$range<T> {
            fn trace(arguments: &[Value]) -> Flow {
                Some(is_within(arguments[1], arguments[0]))
            }
        }
    )*};
}

contains!(Range, RangeInclusive, RangeFrom, RangeTo, RangeToInclusive);
