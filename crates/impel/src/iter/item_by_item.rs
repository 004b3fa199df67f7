//! What the stages share that make each item of one item of their input.

use std::marker::PhantomData;

use super::{Cursor, Mode, Take};
use crate::operator::Description;
use crate::{Op, Result};

/// The methods of [`Chain`](super::Chain) for a stage whose `step` makes an `Option` of each item of its `base`. A GPU
/// does the same by a `node` of the operator that `describe` gives, whose captures are in `op`.
macro_rules! item_by_item {
    ($this:ident.$base:tt, $node:ident($op:expr, $describe:expr), |$item:pat_param| $step:expr) => {
        $crate::iter::same_source!($base);
        $crate::iter::reads_in_step!($base);

        #[inline(always)]
        fn describe<'a>(
            &'a $this,
            window: $crate::plan::Window,
            plan: &mut $crate::plan::Plan<'a>,
        ) -> $crate::Result<()> {
            $this.$base.describe(window, plan)?;
            let operator = plan.operator_of::<M>(&$op, || $describe)?;
            plan.nodes.push($crate::plan::Node::$node(operator));
            Ok(())
        }

        #[inline(always)]
        unsafe fn cursor(&$this, chunk: $crate::cpu::Chunk<'_>) -> impl $crate::iter::Cursor<Self::Item> {
            // SAFETY: the caller's promise is passed on.
            let base = unsafe { $this.$base.cursor(chunk) };
            $crate::iter::item_by_item::Stepped::new(base, #[inline(always)] move |$item: C::Item| $step)
        }

        #[inline(always)]
        unsafe fn in_stretches(&$this, chunk: $crate::cpu::Chunk<'_>, taker: &impl $crate::iter::Take<Self::Item>) {
            let taker = $crate::iter::item_by_item::Stepped::new(taker, #[inline(always)] move |$item: C::Item| $step);
            // SAFETY: the caller's promise is passed on.
            unsafe { $this.$base.in_stretches(chunk, &taker) }
        }
    };
}

pub(super) use item_by_item;

pub(super) fn describe_unary<M: Mode, T, R>(op: &impl Op<T, R, M>) -> Result<Description> {
    M::describe::<T, (), R>(|item, _| op(item))
}

/// A cursor with a step after it, or a taker with one before it. The step takes a `T`.
pub(super) struct Stepped<X, F, T>(X, F, PhantomData<fn(T)>);

impl<X, F, T> Stepped<X, F, T> {
    #[inline(always)]
    pub(super) fn new(inner: X, step: F) -> Self {
        Self(inner, step, PhantomData)
    }
}

impl<T, R, C: Cursor<T>, F: Fn(T) -> Option<R>> Cursor<R> for Stepped<C, F, T> {
    #[inline(always)]
    unsafe fn item(&self, index: usize) -> Option<R> {
        // SAFETY: the caller's promise is passed on.
        self.1(unsafe { self.0.item(index) }?)
    }

    #[inline(always)]
    fn end(&self, len: usize) -> usize {
        self.0.end(len)
    }
}

impl<T, R, K: Take<R>, F: Fn(T) -> Option<R> + Copy> Take<T> for Stepped<&K, F, T> {
    #[inline(always)]
    unsafe fn take(&self, first: usize, len: usize, items: impl Cursor<T>) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.0.take(first, len, Stepped::new(items, self.1)) }
    }
}
