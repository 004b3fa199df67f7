//! A map by one of the library's own functions. Unlike an operator, such a function has a type that a signature can name.

use std::panic::Location;

use impel_ir::Scalar;
use impel_ir::trace::{Value, fail_if};

use super::item_by_item::Stepped;
use super::{Chain, Cursor, ExactChain, IndexedChain, Mode, reads_in_step, same_source};
use crate::cpu::Chunk;
use crate::operator::{Description, panic_at};
use crate::plan::{Node, Plan, Window};
use crate::{Position, Result};

/// A function of an item, with its twin. It captures no slice.
pub trait Rule<T>: Copy + Sync {
    type Output;

    fn apply(self, item: T) -> Self::Output;
    fn describe(self) -> Description;
}

/// What a rule makes of each item.
#[derive(Clone, Copy)]
pub struct Apply<C, R>(pub(crate) C, pub(crate) R);

impl<M: Mode, C: Chain<M>, R: Rule<C::Item>> Chain<M> for Apply<C, R> {
    type Item = R::Output;
    const IS_FILTERED: bool = C::IS_FILTERED;

    same_source!(0);
    reads_in_step!(0);

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        self.0.describe(window, plan)?;
        let operator = plan.operator_of::<M>(&(), || Ok(self.1.describe()))?;
        plan.nodes.push(Node::Map(operator));
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        // SAFETY: the caller's promise is passed on.
        let (base, rule) = (unsafe { self.0.cursor(chunk) }, self.1);
        Stepped::new(
            base,
            #[inline(always)]
            move |item: C::Item| Some(rule.apply(item)),
        )
    }
}

impl<M: Mode, C: ExactChain<M>, R: Rule<C::Item>> ExactChain<M> for Apply<C, R> {}
impl<M: Mode, C: IndexedChain<M>, R: Rule<C::Item>> IndexedChain<M> for Apply<C, R> {}

/// Makes an index a `usize`. One that is out of bounds is a fault of the call that made the rule.
#[derive(Clone, Copy)]
pub struct InBounds {
    len: usize,
    caller: &'static Location<'static>,
}

impl InBounds {
    #[track_caller]
    pub(crate) fn new(len: usize) -> Self {
        Self { len, caller: Location::caller() }
    }

    fn trace(len: Value, index: Value) -> Value {
        let index = index.convert(Scalar::U64);
        fail_if(index.ge(len), "index out of bounds: the len is {0} but the index is {1}", &[len, index]);
        index
    }
}

impl<I: Position> Rule<I> for InBounds {
    type Output = usize;

    #[inline(always)]
    fn apply(self, index: I) -> usize {
        let (len, index) = (self.len, index.position());
        if index >= len {
            out_of_bounds(self.caller, len, index);
        }
        index
    }

    fn describe(self) -> Description {
        Description::capturing(&self.len, |_, arguments| {
            Some(Self::trace(arguments[0], arguments[1].field(0)))
        })
        .located(self.caller)
    }
}

#[cold]
fn out_of_bounds(caller: &'static Location<'static>, len: usize, index: usize) -> ! {
    panic_at(caller, format!("index out of bounds: the len is {len} but the index is {index}"))
}

/// The same for an index that has a value after it.
#[derive(Clone, Copy)]
pub(super) struct FirstInBounds(pub(crate) InBounds);

impl<I: Position, T> Rule<(I, T)> for FirstInBounds {
    type Output = (usize, T);

    #[inline(always)]
    fn apply(self, (index, value): (I, T)) -> (usize, T) {
        (self.0.apply(index), value)
    }

    fn describe(self) -> Description {
        let description = Description::capturing(&self.0.len, |_, arguments| {
            let (index, value) = pair(arguments);
            Some(Value::tuple(&[InBounds::trace(arguments[0], index), value]))
        });
        description.located(self.0.caller)
    }
}

/// The halves of a twin's one parameter.
pub(crate) fn pair(arguments: &[Value]) -> (Value, Value) {
    let item = arguments[1].field(0);
    (item.field(0), item.field(1))
}
