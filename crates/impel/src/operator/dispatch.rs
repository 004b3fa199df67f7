//! The body of the closure that `op!` expands to.

use std::cell::Cell;
use std::panic::Location;

use impel_ir::Plain;

use super::Description;
use super::capture::Captured;
use super::description::Trace;

/// An item, or a request to describe the operator. The name is what rustc shows for a plain closure.
pub struct WrapThisClosureInOp<T>(pub(super) Option<T>);

/// An operator's result, or its description.
pub enum ReplyOfOp<R> {
    Value(R),
    Description(Box<Description>),
}

/// One parameter of an operator's closure.
pub trait Argument {
    type Item;
    type Reply<R>;
    /// Whether a chain has checked the operator's captures.
    const IS_CHECKED: bool;

    fn item(self) -> Option<Self::Item>;
    fn reply<R>(reply: ReplyOfOp<R>) -> Self::Reply<R>;
}

impl<T> Argument for WrapThisClosureInOp<T> {
    type Item = T;
    type Reply<R> = ReplyOfOp<R>;
    const IS_CHECKED: bool = true;

    #[inline(always)]
    fn item(self) -> Option<T> {
        self.0
    }

    #[inline(always)]
    fn reply<R>(reply: ReplyOfOp<R>) -> ReplyOfOp<R> {
        reply
    }
}

impl<T: Plain> Argument for T {
    type Item = T;
    type Reply<R> = R;
    const IS_CHECKED: bool = false;

    #[inline(always)]
    fn item(self) -> Option<T> {
        Some(self)
    }

    #[inline(always)]
    fn reply<R>(reply: ReplyOfOp<R>) -> R {
        reply.value()
    }
}

impl<R> ReplyOfOp<R> {
    #[inline(always)]
    pub(super) fn value(self) -> R {
        match self {
            Self::Value(value) => value,
            Self::Description(_) => unreachable!("an operator answers an item with a value"),
        }
    }
}

/// All the parameters of an operator's closure.
pub trait Parameters {
    type First: Argument;
    type Items;

    fn items(self) -> Option<Self::Items>;
}

impl<A: Argument> Parameters for (A,) {
    type First = A;
    type Items = (A::Item,);

    #[inline(always)]
    fn items(self) -> Option<Self::Items> {
        Some((self.0.item()?,))
    }
}

impl<A: Argument, B: Argument> Parameters for (A, B) {
    type First = A;
    type Items = (A::Item, B::Item);

    #[inline(always)]
    fn items(self) -> Option<Self::Items> {
        Some((self.0.item()?, self.1.item()?))
    }
}

/// Runs the user's code on the parameters, or describes it. `native` comes first so that rustc infers from it.
#[inline(always)]
#[track_caller]
pub fn dispatch<P: Parameters, C: Captured, R>(
    parameters: P,
    captures: &C,
    native: impl FnOnce(&C, P::Items) -> R,
    twin: Trace<(C, P::Items, R)>,
) -> <P::First as Argument>::Reply<R> {
    P::First::reply(match parameters.items() {
        Some(items) => {
            let witness = UnwindWitness(Location::caller());
            assert!(
                P::First::IS_CHECKED || captures.is_on_host(),
                "the CPU cannot read a captured vector that is poisoned or on a GPU"
            );
            let result = native(captures, items);
            std::mem::forget(witness);
            ReplyOfOp::Value(result)
        }
        None => ReplyOfOp::Description(Box::new(Description::new(captures, twin, Location::caller()))),
    })
}

/// One of the library's own operators, from its two forms.
pub(crate) fn built_in<A, B, R>(
    native: impl Fn(A, B) -> R + Sync,
    twin: Trace<((), (A, B), R)>,
) -> impl super::Op2<A, B, R> {
    move |a: WrapThisClosureInOp<A>, b: WrapThisClosureInOp<B>| {
        dispatch((a, b), &(), |_, (a, b)| native(a, b), twin)
    }
}

thread_local! {
    static UNWOUND: Cell<Option<&'static Location<'static>>> = const { Cell::new(None) };
}

/// A panic's payload does not say where it was, so this notes the operator that it passes through.
struct UnwindWitness(&'static Location<'static>);

impl Drop for UnwindWitness {
    fn drop(&mut self) {
        UNWOUND.set(Some(self.0));
    }
}

/// Fails as an operator written at `location` would.
#[cold]
pub(crate) fn panic_at(location: &'static Location<'static>, cause: String) -> ! {
    let _witness = UnwindWitness(location);
    panic!("{cause}")
}

/// The operator that this thread's last panic left, if any.
pub(crate) fn take_unwound_operator() -> Option<&'static Location<'static>> {
    UNWOUND.take()
}
