//! An operator means on every device what its source means in Rust.

use std::fmt::Debug;

use impel::prelude::*;

/// Checks that a closure maps the inputs to the same results as an operator and as plain Rust. The arrays named
/// after `with` are device vectors in the operator.
macro_rules! agree {
    ($inputs:expr $(, with [$($vector:ident),*])? => $($closure:tt)*) => {{
        let inputs = $inputs;
        let expected = $crate::language::natively(&inputs, $($closure)*);
        for dev in $crate::devices::devices() {
            $($(let $vector = dev.upload(&$vector).unwrap();)*)?
            let actual = $crate::language::mapped(&dev, &inputs, impel::op!($($closure)*)).unwrap();
            $crate::language::assert_same(&inputs, &actual, &expected);
        }
    }};
}

/// Calls `$check!` on one closure that holds all the expressions, so that they cost one kernel. Its input
/// has the number of an expression first.
macro_rules! each_of {
    ($check:ident!($inputs:expr => |$parameter:pat_param| [$($case:expr),* $(,)?])) => {
        $check!($crate::language::numbered([$(stringify!($case)),*].len(), &$inputs) => |(mut case, $parameter)| {
            $(
                if case == 0 {
                    return $case;
                }
                case -= 1;
            )*
            unreachable!("{case} cases too far")
        })
    };
}

mod aggregates;
mod atomics;
mod captures;
mod control;
mod enums;
mod faults;
mod floats;
mod foreign;
mod functions;
mod generated;
mod generics;
mod integers;
mod iterators;
mod math;
mod operators;
mod options;
mod overloads;
mod patterns;
mod printing;
mod slices;

fn natively<T: Copy, R>(inputs: &[T], closure: impl Fn(T) -> R) -> Vec<R> {
    inputs.iter().copied().map(closure).collect()
}

fn mapped<T: Element, R: Element>(dev: &Device, inputs: &[T], op: impl Op<T, R>) -> impel::Result<Vec<R>> {
    dev.upload(inputs)?.iter().map(op).collect()?.to_vec()
}

/// `Debug` tells any two floats apart, except NaNs, whose payloads may differ.
#[track_caller]
fn assert_same<T: Debug, R: Debug>(inputs: &[T], actual: &[R], expected: &[R]) {
    assert_eq!(actual.len(), expected.len());
    for ((input, actual), expected) in inputs.iter().zip(actual).zip(expected) {
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "for {input:?}");
    }
}

fn pairs<A: Copy, B: Copy>(left: &[A], right: &[B]) -> Vec<(A, B)> {
    left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))).collect()
}

fn numbered<T: Copy>(cases: usize, inputs: &[T]) -> Vec<(u32, T)> {
    pairs(&Vec::from_iter(0..cases as u32), inputs)
}

fn below(end: u32) -> Vec<u32> {
    (0..end).collect()
}
