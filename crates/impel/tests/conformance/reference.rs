//! Holds chains against plain serial code.

use std::fmt::Debug;
use std::iter::{self, Copied};
use std::slice;

use impel::iter::Iter;
use impel::prelude::*;
use impel::{OnHost, Result};

use crate::devices::devices;

/// For each input, the pass over it gives the items of the serial expression, on every device and through
/// `par`. The name is bound to a chain in the one, and to an iterator in the other.
macro_rules! assert_agrees {
    ($inputs:expr, |$items:ident| $pass:expr, $serial:expr $(,)?) => {
        crate::reference::compare(
            &$inputs,
            &|$items| crate::reference::Outcome::into_items($pass?),
            &|$items| crate::reference::Outcome::into_items($pass?),
            &|$items| Vec::from_iter($serial),
        )
    };
}

pub(crate) use assert_agrees;

type Pass<'a, T, R, M> = &'a dyn Fn(Iter<'_, T, M>) -> Result<Vec<R>>;
type Serial<'a, T, R> = &'a dyn Fn(Copied<slice::Iter<'_, T>>) -> Vec<R>;

#[track_caller]
pub fn compare<T: Element, R: PartialEq + Debug>(
    inputs: &[Vec<T>],
    on_device: Pass<'_, T, R, impel::OnDevice>,
    on_host: Pass<'_, T, R, OnHost>,
    serial: Serial<'_, T, R>,
) {
    let cases: Vec<_> = inputs.iter().map(|input| (input, serial(input.iter().copied()))).collect();
    for (input, expected) in &cases {
        assert_same(&on_host(input.par()).unwrap(), expected);
    }
    for dev in devices() {
        for (input, expected) in &cases {
            assert_same(&on_device(dev.upload(input).unwrap().iter()).unwrap(), expected);
        }
    }
}

/// Like `assert_eq!`, but shows the first difference alone.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    if let Some(index) = iter::zip(found, expected).position(|(found, expected)| found != expected) {
        panic!("item {index} of {} is {:?}, not {:?}", found.len(), found[index], expected[index]);
    }
}

/// What a pass returns.
pub trait Outcome<T> {
    fn into_items(self) -> Result<Vec<T>>;
}

impl<T: Element> Outcome<T> for DeviceVec<T> {
    fn into_items(self) -> Result<Vec<T>> {
        self.to_vec()
    }
}

impl<T> Outcome<T> for Vec<T> {
    fn into_items(self) -> Result<Vec<T>> {
        Ok(self)
    }
}

impl<T> Outcome<T> for Option<T> {
    fn into_items(self) -> Result<Vec<T>> {
        Ok(Vec::from_iter(self))
    }
}

impl<T, U, A: Outcome<T>, B: Outcome<U>> Outcome<(T, U)> for (A, B) {
    fn into_items(self) -> Result<Vec<(T, U)>> {
        let (first, second) = (self.0.into_items()?, self.1.into_items()?);
        assert_eq!(first.len(), second.len());
        Ok(iter::zip(first, second).collect())
    }
}

pub fn inclusive<T: Copy>(items: impl IntoIterator<Item = T>, op: fn(T, T) -> T) -> impl Iterator<Item = T> {
    items.into_iter().scan(None, move |total, item| {
        *total = Some(total.map_or(item, |total| op(total, item)));
        *total
    })
}

pub fn exclusive<T: Copy>(
    items: impl IntoIterator<Item = T>,
    initial: T,
    op: fn(T, T) -> T,
) -> impl Iterator<Item = T> {
    items.into_iter().scan(initial, move |total, item| Some(std::mem::replace(total, op(*total, item))))
}

/// Adds neighbours, then neighbouring sums, and so on. A missing item leaves its neighbour as it is.
pub fn pairwise_sum<T: Number>(items: impl Iterator<Item = Option<T>>) -> Option<T> {
    let mut level: Vec<_> = items.collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| pair.iter().flatten().copied().reduce(|a, b| a + b)).collect();
    }
    level.pop().flatten()
}
