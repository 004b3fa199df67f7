//! The methods of `Iterator` that give another iterator. Where it can, a [`Sequence`] stays one.

use super::iterator::{Exits, Lazy, into_iter, next, step};
use super::method::{assign, methods};
use super::sequence::Sequence;
use super::variant::{has_value, inside};
use super::{Iterable, Operator, operate};
use crate::Scalar;
use crate::trace::{Flow, Value, block, fail_if, unsupported, when};

/// What an adaptor's step works with.
#[derive(Clone, Copy)]
struct Turn {
    /// The place of the iterator that it adapts.
    inner: Value,
    /// The place of its own state.
    own: Value,
    exits: Exits,
}

impl Turn {
    fn item(self) -> Flow {
        step(self.inner, self.exits)
    }

    /// Skips the turn unless the adaptor's count has run out, and counts down.
    fn count_down(self) -> Flow {
        let left = self.own.read();
        when(left.ne(0), &|| assign(self.own, left - 1).and_then(|_| self.exits.skip.call(&[])))
    }
}

fn adaptor(inner: Value, own: Value, step: impl Fn(Turn) -> Flow + 'static) -> Value {
    let step = Value::closure(move |arguments| {
        let (place, exits) = (arguments[0], Exits { end: arguments[1], skip: arguments[2] });
        step(Turn { inner: place.field("inner"), own: place.field("own"), exits })
    });
    Value::record(&[("inner", inner), ("own", own), ("step", step)])
}

/// An adaptor that treats each item alike, in either direction.
fn stateless(inner: Value, change: impl Fn(Value, Exits) -> Flow + 'static) -> Value {
    adaptor(inner, Value::record(&[("reversible", Value::unit())]), move |turn| {
        change(turn.item()?, turn.exits)
    })
}

pub(super) fn map(items: Value, has_effects: bool, change: impl Fn(Value) -> Flow + 'static) -> Value {
    let Some(sequence) = Sequence::of(items) else { return stateless(items, move |item, _| change(item)) };
    let mut mapped = sequence.with_items(move |index| change(sequence.get(index)?));
    mapped.has_effects |= has_effects;
    mapped.value()
}

fn copied(items: Value) -> Value {
    map(items, false, |item| Some(item.dereference().read()))
}

fn rev(items: Value) -> Value {
    match Sequence::of(items) {
        Some(sequence) if !sequence.hides_effects => sequence.rev().value(),
        None if items.field("own").find_field("reversible").is_some() => {
            Value::record(&[("inner", rev(items.field("inner")))]).completed_by(items)
        }
        _ => unsupported(
            "`rev` cannot follow `chain`, nor a `skip`, `step_by`, `take` or `zip` that follows `map`",
        ),
    }
}

fn enumerate(items: Value) -> Value {
    if let Some(sequence) = Sequence::of(items) {
        let pair =
            move |index: Value| Some(Value::tuple(&[index.convert(Scalar::U64), sequence.get(index)?]));
        return sequence.with_items(pair).value();
    }
    adaptor(items, Value::constant(0u64), |turn| {
        let (item, index) = (turn.item()?, turn.own.read());
        turn.own.write(index + 1);
        Some(Value::tuple(&[index, item]))
    })
}

fn take(items: Value, count: Value) -> Value {
    if let Some(sequence) = Sequence::of(items) {
        return sequence.take(count).value();
    }
    adaptor(items, count, |turn| {
        turn.exits.end_if(turn.own.read().eq(0))?;
        let item = turn.item()?;
        assign(turn.own, turn.own.read() - 1).and(Some(item))
    })
}

fn skip(items: Value, count: Value) -> Value {
    match Sequence::of(items) {
        Some(sequence) if !sequence.has_effects => sequence.skip(count).value(),
        _ => adaptor(items, count, |turn| turn.item().filter(|_| turn.count_down().is_some())),
    }
}

fn step_by(items: Value, stride: Value) -> Value {
    fail_if(stride.eq(0), "assertion failed: step != 0", &[]);
    let sequence = Sequence::of(items);
    if let Some(sequence) = sequence.filter(|sequence| !sequence.has_effects) {
        return sequence.step_by(stride).value();
    }
    adaptor(items, Value::constant(0u64), move |turn| {
        if let Some(start) = turn.inner.find_field("start") {
            start.write(operate(Operator::Add, start, turn.own.read().convert(start.read().ty())));
            turn.own.write(stride.zeroed());
        }
        let item = turn.item()?;
        turn.count_down()?;
        assign(turn.own, stride - 1).and(Some(item))
    })
}

fn zip(first: Value, second: Value) -> Value {
    if let (Some(first), Some(second)) = (Sequence::of(first), Sequence::of(second)) {
        return first.zip(second).value();
    }
    adaptor(first, into_iter(second), |turn| {
        Some(Value::tuple(&[turn.item()?, next(turn.own, turn.exits.end)?]))
    })
}

fn chain(first: Value, second: Value) -> Value {
    adaptor(first, Value::tuple(&[Value::constant(true), into_iter(second)]), |turn| {
        let (is_in_first, second) = (turn.own.field(0), turn.own.field(1));
        block(&|found| {
            when(is_in_first.read(), &|| {
                block(&|end| found.leave(step(turn.inner, Exits { end: Exits::by(end), ..turn.exits })?))?;
                assign(is_in_first, Value::constant(false))
            })?;
            step(second, turn.exits)
        })
    })
}

fn take_while(items: Value, test: Value) -> Value {
    adaptor(items, Value::constant(false), move |turn| {
        turn.exits.end_if(turn.own.read())?;
        let item = turn.item()?;
        turn.own.write(!test.call(&[item.borrow()])?);
        turn.exits.end_if(turn.own.read()).and(Some(item))
    })
}

fn skip_while(items: Value, test: Value) -> Value {
    adaptor(items, Value::constant(true), move |turn| {
        let item = turn.item()?;
        when(turn.own.read(), &|| {
            turn.exits.skip_if(test.call(&[item.borrow()])?)?;
            assign(turn.own, Value::constant(false))
        })?;
        Some(item)
    })
}

/// Ends where `next`, given the state and an item, gives `None`.
fn scan(items: Value, state: Value, next: impl Fn(Value, Value) -> Flow + 'static) -> Value {
    adaptor(items, state, move |turn| {
        let option = next(turn.own, turn.item()?)?;
        turn.exits.end_if(!has_value(option)).map(|_| inside(option))
    })
}

methods! {
    for T: Iterable, Value::read;
    into_iter(items) = into_iter(items);
}

methods! {
    for T: Lazy, Value::read;
    rev(items) = rev(items);
    copied(items) = copied(items);
    cloned(items) = copied(items);
    enumerate(items) = enumerate(items);
    take(items, count) = take(items, count);
    skip(items, count) = skip(items, count);
    step_by(items, stride) = step_by(items, stride);
    zip(first, second) = zip(first, second);
    chain(first, second) = chain(first, second);
    take_while(items, test) = take_while(items, test);
    skip_while(items, test) = skip_while(items, test);
    map(items, change) = map_with(items, change);
    map_while(items, change) = map_while(items, change);
    scan(items, state, next) = scan_with(items, state, next);
    filter(items, test) = filter(items, test);
    filter_map(items, change) = filter_map(items, change);
}

// The methods are generic, so what they would do themselves would be compiled again in each user's crate.

fn map_with(items: Value, change: Value) -> Value {
    map(items, true, move |item| change.call(&[item]))
}

fn map_while(items: Value, change: Value) -> Value {
    scan(items, Value::unit(), move |_, item| change.call(&[item]))
}

fn scan_with(items: Value, state: Value, next: Value) -> Value {
    scan(items, state, move |state, item| next.call(&[state.borrow_mut(), item]))
}

fn filter(items: Value, test: Value) -> Value {
    stateless(items, move |item, exits| exits.skip_if(!test.call(&[item.borrow()])?).and(Some(item)))
}

fn filter_map(items: Value, change: Value) -> Value {
    stateless(items, move |item, exits| {
        let option = change.call(&[item])?;
        exits.skip_if(!has_value(option)).map(|_| inside(option))
    })
}
