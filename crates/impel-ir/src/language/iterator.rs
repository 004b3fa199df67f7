//! What an iterator is, and how it is stepped through.
//!
//! It is a record of its state, so a variable can hold it: a range, the `items` that a slice has left, a
//! [`Sequence`], or an adaptor with a `step` closure. A step gives an item, or leaves by one of two exits: at the
//! end, or to skip a turn. So `filter` needs no loop of its own.

use std::{array, iter, ops, slice};

use super::method::assign;
use super::sequence::Sequence;
use super::{Indexable, Integer, Operator, operate};
use crate::trace::{Exit, Flow, Value, block, repeat, when};

/// What a `for` loop can run over.
#[diagnostic::on_unimplemented(
    message = "a device cannot loop over `{Self}`",
    note = "it loops over ranges of integers, arrays and slices, and over the common adaptors of these"
)]
pub trait Iterable {}

/// An iterator that a device has.
pub trait Lazy {}

impl<T, const N: usize> Iterable for [T; N] {}
impl<T: Indexable + ?Sized> Iterable for &T {}
impl<T: Indexable + ?Sized> Iterable for &mut T {}

/// Calls a macro with the generics and the type of each [`Lazy`].
macro_rules! for_each_iterator {
    ($each:ident) => {
        $each!([T: Integer] ops::Range<T>);
        $each!([T: Integer] ops::RangeInclusive<T>);
        $each!([T: Integer] ops::RangeFrom<T>);
        $each!([T, const N: usize] array::IntoIter<T, N>);
        $each!(['a, T] slice::Iter<'a, T>);
        $each!(['a, T] slice::IterMut<'a, T>);
        $each!(['a, T] slice::Windows<'a, T>);
        $each!(['a, T] slice::Chunks<'a, T>);
        $each!(['a, T] slice::ChunksExact<'a, T>);
        $each!([I: Lazy] iter::Rev<I>);
        $each!([I: Lazy] iter::StepBy<I>);
        $each!([I: Lazy] iter::Enumerate<I>);
        $each!([I: Lazy] iter::Copied<I>);
        $each!([I: Lazy] iter::Cloned<I>);
        $each!([I: Lazy] iter::Take<I>);
        $each!([I: Lazy] iter::Skip<I>);
        $each!([I: Lazy, J: Lazy] iter::Zip<I, J>);
        $each!([I: Lazy, J: Lazy] iter::Chain<I, J>);
        $each!([I: Lazy, F] iter::Map<I, F>);
        $each!([I: Lazy, F] iter::Filter<I, F>);
        $each!([I: Lazy, F] iter::FilterMap<I, F>);
        $each!([I: Lazy, F] iter::TakeWhile<I, F>);
        $each!([I: Lazy, F] iter::SkipWhile<I, F>);
        $each!([I: Lazy, F] iter::MapWhile<I, F>);
        $each!([I: Lazy, S, F] iter::Scan<I, S, F>);
    };
}

pub(super) use for_each_iterator;

macro_rules! lazy {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> Lazy for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Iterable for $ty {}
    };
}

for_each_iterator!(lazy);

/// The `U32`s below `count`, whose loop is unrolled while tracing.
pub fn unrolled(count: Value) -> Value {
    Value::record(&[("unrolled", count)])
}

/// `iterable.into_iter()`.
pub(super) fn into_iter(iterable: Value) -> Value {
    Sequence::of(iterable).map_or(iterable, Sequence::value)
}

/// The ways out of a step, as closures.
#[derive(Clone, Copy)]
pub(super) struct Exits {
    pub(super) end: Value,
    pub(super) skip: Value,
}

impl Exits {
    /// The closure that leaves by `exit`.
    pub(super) fn by(exit: Exit) -> Value {
        Value::closure(move |_| exit.leave(Value::unit()))
    }

    pub(super) fn end_if(self, condition: Value) -> Flow {
        when(condition, &|| self.end.call(&[]))
    }

    pub(super) fn skip_if(self, condition: Value) -> Flow {
        when(condition, &|| self.skip.call(&[]))
    }
}

/// Takes one step of the iterator in `place`.
pub(super) fn step(place: Value, exits: Exits) -> Flow {
    if let Some(step) = place.find_field("step") {
        return step.call(&[place, exits.end, exits.skip]);
    }
    if let Some(rest) = place.find_field("items") {
        let items = rest.read();
        exits.end_if(items.len().eq(0))?;
        rest.write(items.items_from(Value::constant(1u64), items.len() - 1).borrow());
        return Some(items.at(Value::constant(0u64)).borrow());
    }
    if let Some(item) = place.find_field("item") {
        let [any, first, last] = ["any", "first", "last"].map(|name| place.field(name));
        exits.end_if(!any.read())?;
        let index = first.read();
        any.write(index.ne(last.read()));
        first.write(index + 1);
        return item.call(&[index]);
    }
    let (start, item) = (place.field("start"), place.field("start").read());
    if let Some(end) = place.find_field("end") {
        exits.end_if(item.ge(end.read()))?;
        start.write(item + 1);
    } else if let Some(last) = place.find_field("last") {
        exits.end_if(item.gt(last.read()))?;
        start.write(item + 1);
        // Past the last item, either bound could overflow.
        when(item.eq(last.read()), &|| assign(start, item.greatest()).and(assign(last, item.least())))?;
    } else {
        start.write(operate(Operator::Add, item, item.zeroed() + 1));
    }
    Some(item)
}

/// The next item of the iterator in `place`, however many steps that takes. At the end it calls `end`.
pub(super) fn next(place: Value, end: Value) -> Flow {
    let turn = |found: Exit| block(&|skip| found.leave(step(place, Exits { end, skip: Exits::by(skip) })?));
    let can_skip = place.find_field("step").is_some();
    block(&|found| if can_skip { repeat(&|| turn(found)) } else { turn(found) })
}

/// Runs `body` on each item that is left in `place`, or in a copy of an iterator that is not in one.
pub(super) fn drain(place: Value, body: &dyn Fn(Value) -> Flow) -> Flow {
    let place = place.writable();
    block(&|end| {
        repeat(&|| {
            block(&|skip| {
                body(step(place, Exits { end: Exits::by(end), skip: Exits::by(skip) })?)?;
                Some(Value::unit())
            })
        })
    })
}

/// `for item in iterable { body }`.
pub(super) fn for_each(iterable: Value, body: &dyn Fn(Value) -> Flow) -> Flow {
    if let Some(count) = iterable.find_field("unrolled") {
        return (0..count.count()).try_fold(Value::unit(), |_, index| body(Value::constant(index)));
    }
    match Sequence::of(iterable) {
        Some(sequence) => sequence.for_each(body),
        None => drain(iterable, body),
    }
}

/// `for index in 0..len { body }`.
pub(super) fn for_each_index(len: Value, body: &dyn Fn(Value) -> Flow) -> Flow {
    Sequence::counted(len, Some).for_each(body)
}
