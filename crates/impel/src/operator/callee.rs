//! What an operator holds of the functions and the other operators that it calls.
//!
//! `op!` cannot tell the two apart, so it asks both kinds for the same things.

use std::marker::PhantomData;

use impel_ir::language::{Slot, conjure};
use impel_ir::trace::{Flow, Value};

use super::capture::Captured;
use super::{Description, Mode, OnDevice, Op, Op2, Reader};

/// The type that `#[device]` gives a function's name.
pub trait DeviceFunction: Sized {
    /// Refuses a variable that hides the function, since the twin would be the function's.
    #[inline(always)]
    fn borrowed<F>(_function: F, _called: &F) -> Function<Self, F> {
        Function(PhantomData)
    }

    /// The same in a `move` closure.
    #[inline(always)]
    fn moved<F>(_function: F, _called: F) -> Function<Self, F> {
        Function(PhantomData)
    }
}

/// The capture of a function, which holds nothing.
pub struct Function<Twin, F>(PhantomData<fn() -> (Twin, F)>);

impl<Twin, F> Copy for Function<Twin, F> {}

impl<Twin, F> Clone for Function<Twin, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Twin, F> Function<Twin, F> {
    #[inline(always)]
    pub fn __callee<G>(&self, function: G) -> G {
        function
    }

    pub fn slot(&self, slot: Slot<Twin>) -> Slot<Twin> {
        slot
    }

    pub fn function(&self, function: F) -> F {
        function
    }
}

impl<Twin, F> Captured for Function<Twin, F> {
    fn describe(&self, _: &mut Description) {}

    fn trace(_: &mut Reader) -> Value {
        Value::unit()
    }
}

/// What a name means if no function has it.
#[diagnostic::on_unimplemented(
    message = "this function cannot run on a device",
    label = "it has no device form",
    note = "put `#[device]` on a function of your own",
    note = "to call an operator that has a function's name, write `(name)(..)`"
)]
pub trait StandIn<F, Parameters, R> {
    type Capture;

    fn capture(op: F) -> Self::Capture;
}

/// An operator, as another sees it.
pub trait Callable<Parameters, R> {
    fn run(&self, parameters: Parameters) -> R;
    fn description(&self) -> Option<Description>;
}

/// The capture of an operator.
pub struct Operator<F, Parameters, R> {
    op: F,
    is_on_host: bool,
    signature: PhantomData<fn(Parameters) -> R>,
}

impl<F: Copy, Parameters, R> Copy for Operator<F, Parameters, R> {}

impl<F: Copy, Parameters, R> Clone for Operator<F, Parameters, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Callable<Parameters, R>, Parameters, R> Captured for Operator<F, Parameters, R> {
    fn describe(&self, description: &mut Description) {
        description.push_callee(self.op.description().unwrap_or_else(Description::of_host_closure));
    }

    fn trace(reader: &mut Reader) -> Value {
        reader.next_callee()
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.is_on_host
    }
}

macro_rules! stand_in {
    ($name:ident, $op:ident, $($parameter:ident $value:ident),*; $describe:expr) => {
        /// Stands for a name that is not a device function's.
        #[derive(Clone, Copy)]
        pub struct $name;

        #[diagnostic::do_not_recommend]
        impl<F: $op<$($parameter,)* R>, $($parameter,)* R> Callable<($($parameter,)*), R> for F {
            #[inline(always)]
            fn run(&self, ($($value,)*): ($($parameter,)*)) -> R {
                self($(OnDevice::argument($value)),*).value()
            }

            fn description(&self) -> Option<Description> {
                $describe(self).ok()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<F: $op<$($parameter,)* R>, $($parameter,)* R> StandIn<F, ($($parameter,)*), R> for $name {
            type Capture = Operator<F, ($($parameter,)*), R>;

            fn capture(op: F) -> Self::Capture {
                let is_on_host = op.description().is_none_or(|description| description.is_on_host);
                Operator { op, is_on_host, signature: PhantomData }
            }
        }

        impl $name {
            /// Captures a reference to the operator.
            pub fn borrowed<S: StandIn<F, P, R>, F, P, R>(_: S, op: F) -> S::Capture {
                S::capture(op)
            }

            /// Captures the operator.
            pub fn moved<S: StandIn<F, P, R>, F, P, R>(_: S, op: F) -> S::Capture {
                S::capture(op)
            }

            /// Gives the arguments and the result their types.
            pub fn witness<$($parameter,)* R>(_: Slot<Self>, _: impl Fn($($parameter),*) -> R, $(_: $parameter),*) -> R {
                conjure()
            }

            /// The capture comes after the arguments.
            pub fn twin(_: Slot<Self>, arguments: &[Value]) -> Flow {
                let (op, arguments) = arguments.split_last()?;
                op.call(arguments)
            }
        }

        impl<F, $($parameter,)* R> Operator<F, ($($parameter,)*), R> {
            #[inline(always)]
            pub fn __callee<G>(&self, _: G) -> impl Fn($($parameter),*) -> R + use<'_, F, G, $($parameter,)* R>
            where
                F: Callable<($($parameter,)*), R>,
            {
                #[inline(always)]
                |$($value),*| self.op.run(($($value,)*))
            }

            pub fn slot(&self, slot: Slot<$name>) -> Slot<$name> {
                slot
            }

            pub fn function<G>(&self, _: G) -> fn($($parameter),*) -> R {
                conjure()
            }
        }
    };
}

stand_in!(UnaryOperator, Op, A a; |op: &F| OnDevice::describe::<A, (), R>(|a, _| op(a)));
stand_in!(BinaryOperator, Op2, A a, B b; OnDevice::describe::<A, B, R>);
