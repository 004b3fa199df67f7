//! Holds the sorts against `std`'s stable sort.
//!
//! Each pair of a row type and an operator is a set of kernels to compile, so the tests share a few such pairs,
//! which are named here, and give each many inputs.

mod comparators;
mod costs;
mod indices;
mod inputs;
mod keys;
mod large_rows;
mod misbehaviour;
mod on_cpu;
mod pairs;

use std::cmp::Ordering;
use std::fmt::Debug;

use impel::iter::IterMut;
use impel::prelude::*;
use impel::{OnHost, Result};

use crate::devices::devices;
use crate::reference::assert_same;
use inputs::Input;

/// For each of the inputs, made into items, the sort leaves what `std`'s does with the comparator, on every device
/// and through `par_mut`. Items are compared by what `seen_as` makes of them.
macro_rules! assert_sorts {
    ($inputs:expr, $item:expr, |$v:ident| $sort:expr, $compare:expr $(,)?) => {
        crate::sorting::assert_sorts!($inputs, $item, |$v| $sort, $compare, seen_as std::convert::identity)
    };
    ($inputs:expr, $item:expr, |$v:ident| $sort:expr, $compare:expr, seen_as $view:expr $(,)?) => {{
        let item: fn(u64, usize) -> _ = $item;
        crate::sorting::compare($inputs, item, &|mut $v| $sort, &|mut $v| $sort, $compare, $view)
    }};
}

use assert_sorts;

#[track_caller]
fn compare<T: Element, V: PartialEq + Debug>(
    inputs: fn(&Device) -> Vec<Input>,
    item: fn(u64, usize) -> T,
    on_device: &dyn Fn(DeviceSliceMut<'_, T>) -> Result<()>,
    on_host: &dyn Fn(IterMut<'_, T, OnHost>) -> Result<()>,
    order: fn(&T, &T) -> Ordering,
    view: fn(T) -> V,
) {
    let seen = |items: Vec<T>| Vec::from_iter(items.into_iter().map(view));
    for dev in devices() {
        for input in inputs(&dev) {
            let mut items = input.items(item);
            let expected = seen(sorted_by(&items, order));
            let mut v = dev.upload(&items).unwrap();
            on_device(v.as_mut_slice()).unwrap();
            assert_same(&seen(v.to_vec().unwrap()), &expected);
            if dev.name() == "cpu" {
                on_host(items.par_mut()).unwrap();
                assert_same(&seen(items), &expected);
            }
        }
    }
}

fn sorted_by<T: Copy>(items: &[T], order: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut sorted = items.to_vec();
    sorted.sort_by(order);
    sorted
}

fn sorted<T: Copy + Ord>(items: &[T]) -> Vec<T> {
    sorted_by(items, T::cmp)
}

/// The default order of floats.
fn float_order(a: impl Into<f64>, b: impl Into<f64>) -> Ordering {
    let (a, b): (f64, f64) = (a.into(), b.into());
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

fn zipped<A: Element, B: Element>(a: &DeviceVec<A>, b: &DeviceVec<B>) -> Result<Vec<(A, B)>> {
    Ok(a.to_vec()?.into_iter().zip(b.to_vec()?).collect())
}

fn columns<A: Element, B: Element>(dev: &Device, rows: &[(A, B)]) -> Result<(DeviceVec<A>, DeviceVec<B>)> {
    let (a, b): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
    Ok((dev.upload(&a)?, dev.upload(&b)?))
}

fn sort_pairs<K: Key, V: Element>(mut pairs: impl Sort<(K, V)>) -> Result<()> {
    pairs.sort_by_key(op!(|(key, _)| key))
}

fn sort_pairs_by_comparator<V: Element>(mut pairs: impl Sort<(u32, V)>) -> Result<()> {
    pairs.sort_by(op!(|a, b| a.0.cmp(&b.0)))
}

fn sort_descending(mut v: DeviceSliceMut<'_, u32>) -> Result<()> {
    v.sort_by(op!(|a, b| b.cmp(&a)))
}
