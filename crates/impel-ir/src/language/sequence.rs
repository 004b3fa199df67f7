//! Ranges, and the iterators whose items can be reached by their index.

use std::ops;

use super::method::{by_value, methods_of};
use super::{Less, Ordered};
use crate::trace::{Flow, Value, block, repeat, when};
use crate::{Binary, Scalar};

/// A range with these bounds: `start`, and `end` or `last`.
pub fn range(bounds: &[(&'static str, Value)]) -> Value {
    Value::record(bounds)
}

/// The items `item(0)` to `item(last)`, unless it is empty. A length could overflow where `last` cannot.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    any: Value,
    last: Value,
    item: Value,
    /// Whether making an item runs a user's closure, which must see the skipped ones too.
    pub(super) has_effects: bool,
    /// Whether such items may have been cut off the end, where going backwards would have to make them first.
    pub(super) hides_effects: bool,
}

impl Sequence {
    fn new(any: Value, last: Value, item: impl Fn(Value) -> Flow + 'static) -> Self {
        let item = Value::closure(move |arguments| item(arguments[0]));
        Self { any, last, item, has_effects: false, hides_effects: false }
    }

    /// `len` items.
    pub(super) fn counted(len: Value, item: impl Fn(Value) -> Flow + 'static) -> Self {
        Self::new(len.ne(0), len - 1, item)
    }

    /// `None` if the iterable can only be stepped through.
    pub(super) fn of(iterable: Value) -> Option<Self> {
        let field = |name: &'static str| iterable.find_field(name).map(Value::read);
        if let Some(item) = field("item") {
            let [has_effects, hides_effects] = ["effects", "hidden"].map(|flag| field(flag).is_some());
            let whole = Self { any: field("any")?, last: field("last")?, item, has_effects, hides_effects };
            return Some(whole.starting_at(whole.any, field("first")?));
        }
        if field("step").is_some() {
            return None;
        }
        let Some(start) = field("start") else {
            let items = field("items").unwrap_or(iterable);
            return Some(Self::counted(items.len(), move |index| {
                Some(items.matched(items.at(index)).read())
            }));
        };
        let (any, last) = match field("end") {
            Some(end) => (start.lt(end), end - 1),
            None => (start.le(field("last")?), field("last")?),
        };
        let ty = start.ty();
        Some(Self::new(any, (last - start).convert(ty.unsigned()), move |index| {
            Some(start + index.convert(ty))
        }))
    }

    /// As an iterator, whose `first` moves on with each step.
    pub(super) fn value(self) -> Value {
        let Self { any, last, item, has_effects, hides_effects } = self;
        let fields = [
            ("any", any),
            ("first", last.zeroed()),
            ("last", last),
            ("item", item),
            ("effects", Value::unit()),
            ("hidden", Value::unit()),
        ];
        Value::record(&fields[..4 + usize::from(has_effects) + usize::from(hides_effects)])
    }

    pub(super) fn get(self, index: Value) -> Flow {
        self.item.call(&[index])
    }

    /// As many items, each made from its index.
    pub(super) fn with_items(self, item: impl Fn(Value) -> Flow + 'static) -> Self {
        Self { item: Value::closure(move |arguments| item(arguments[0])), ..self }
    }

    fn starting_at(self, any: Value, first: Value) -> Self {
        Self { any, last: self.last - first, ..self.with_items(move |index| self.get(index + first)) }
    }

    /// `last` and `other` in a type that holds both.
    fn widened(self, other: Value) -> (Value, Value) {
        let ty = if other.ty().size() > self.last.ty().size() { other.ty() } else { self.last.ty() };
        (self.last.convert(ty), other.convert(ty))
    }

    /// No item after the one at `last`, and none at all unless `any`.
    fn cut(self, any: Value, last: Value) -> Self {
        let (own, other) = self.widened(last);
        let any = self.any & any;
        let last = own.binary(Binary::Min, other).convert(self.last.ty());
        Self { any, last, hides_effects: self.has_effects, ..self }
    }

    pub(super) fn rev(self) -> Self {
        self.with_items(move |index| self.get(self.last - index))
    }

    pub(super) fn take(self, count: Value) -> Self {
        self.cut(count.ne(0), count - 1)
    }

    pub(super) fn skip(self, count: Value) -> Self {
        let (last, wide_count) = self.widened(count);
        self.starting_at(self.any & wide_count.le(last), count.convert(self.last.ty()))
    }

    pub(super) fn zip(self, other: Self) -> Self {
        let ty = other.last.ty();
        let pair = move |index| Some(Value::tuple(&[self.get(index)?, other.get(index.convert(ty))?]));
        let has_effects = self.has_effects | other.has_effects;
        Self { has_effects, ..self }.cut(other.any, other.last).with_items(pair)
    }

    pub(super) fn step_by(self, step: Value) -> Self {
        let ty = self.last.ty();
        let last = match step.known() {
            Some(step) if Some(step) <= self.last.greatest().known() => {
                self.last / Value::from_bits(ty, step)
            }
            _ => (self.widened(step).0 / self.widened(step).1).convert(ty),
        };
        Self::new(self.any, last, move |index| self.get(index * step.convert(ty)))
    }

    pub(super) fn len(self) -> Value {
        (self.last.convert(Scalar::U64) + 1) * self.any.convert(Scalar::U64)
    }

    pub(super) fn for_each(self, body: &dyn Fn(Value) -> Flow) -> Flow {
        when(self.any, &|| {
            let counter = self.last.zeroed().variable();
            block(&|done| {
                repeat(&|| {
                    let index = counter.read();
                    body(self.get(index)?)?;
                    counter.write(index + 1);
                    when(index.eq(self.last), &|| done.leave(Value::unit()))
                })
            })
        })
    }
}

/// Whether `item` is in `range`, by the order of their type.
pub(super) fn contains(range: Value, item: Value, less: Less) -> Flow {
    let (item, always) = (by_value(item), Some(Value::constant(true)));
    let after_start = range.find_field("start").map_or(always, |start| less(start, item, true))?;
    let before = |name, or_equal| range.find_field(name).map_or(always, |bound| less(item, bound, or_equal));
    Some(after_start & before("end", false)? & before("last", true)?)
}

macro_rules! ranges {
    ($($range:ident),*) => {$(
        methods_of! {
            [T: Ordered] ops::$range<T>, by_value;
            contains(range, item) = contains(range, item, T::less)?;
        }
    )*};
}

ranges!(Range, RangeInclusive, RangeFrom, RangeTo, RangeToInclusive);
