//! Code that is generic over its numbers, its keys, its operators and its chains.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Error, Integer, Result, key_cmp};

use super::mapped;
use crate::devices::{devices, is_host};

#[device]
fn gaussian<T: Float>(x: T) -> T {
    (-x * x / T::cast_from(2)).exp() / (T::PI + T::PI).sqrt()
}

fn squares<T: Number>(items: impl ExactChain<Item = T>) -> impl ExactChain<Item = T> {
    items.map(op!(|x| x * x))
}

fn positive<T: Number>(items: impl Chain<Item = T>) -> impl Chain<Item = T> {
    items.filter(op!(|x| x > T::ZERO))
}

fn composed<A, B, C>(first: impl Op<A, B>, second: impl Op<B, C>) -> impl Op<A, C> {
    op!(move |x| second(first(x)))
}

#[test]
fn numbers_floats_and_integers_have_their_methods() -> Result<()> {
    fn of_float<T: Float>(dev: &Device) -> Result<()> {
        let op = op!(|x: T| ((gaussian(x) * T::cast_from(100)).round(), u8::cast_from(x.abs().min(T::MAX))));
        let expected = [(T::cast_from(40), 0), (T::ZERO, 255)];
        assert_eq!(mapped(dev, &[T::ZERO, T::cast_from(-300)], op)?, expected);
        Ok(())
    }

    fn of_integer<T: Integer>(dev: &Device) -> Result<()> {
        let op =
            op!(|x: T| ((x << 2 | T::ONE).lesser(T::cast_from(9.9)), T::MAX.wrapping_add(x).count_ones()));
        assert_eq!(mapped(dev, &[T::ONE], op)?, [(T::cast_from(5), T::MIN.count_ones())]);
        Ok(())
    }

    devices().try_for_each(|dev| {
        of_float::<f32>(&dev).and(of_float::<f64>(&dev))?;
        of_integer::<i16>(&dev).and(of_integer::<u64>(&dev))
    })
}

#[test]
fn keys_compare_in_the_default_order() -> Result<()> {
    fn against<K: Key>(pivot: K) -> impl Op<K, std::cmp::Ordering> {
        op!(|key| key_cmp(&key, &pivot))
    }

    let keys = [(-0.0f32, Reverse(2u8)), (f32::NAN, Reverse(2)), (0.0, Reverse(3))];
    for dev in devices() {
        assert_eq!(mapped(&dev, &keys, against((0.0, Reverse(2))))?, [Equal, Greater, Less]);
    }
    Ok(())
}

#[test]
fn chains_are_arguments_and_results() -> Result<()> {
    for dev in devices() {
        let v = dev.upload(&[-2, 0, 3i64])?;
        assert_eq!(positive(squares(v.iter()).zip(&v).map(op!(|(square, x)| square * x))).sum()?, 27);
    }
    Ok(())
}

#[test]
fn operators_call_operators_with_their_own_captures() -> Result<()> {
    struct Model<F> {
        blend: F,
    }

    fn apply(dev: &Device, model: &Model<impl Op2<u64, u64, u64>>, op: impl Op<u8, u64>) -> Result<Vec<u64>> {
        let (before, after) = (1u8, 1000u16);
        mapped(dev, &[1, 2], op!(|x: u8| (model.blend)(op(x - before), op(x)) + u64::from(after)))
    }

    for dev in devices() {
        let (table, narrow, wide) = (dev.upload(&[5u32, 6, 7])?, 2u8, 10u128);
        let look_up = composed(op!(|i: u8| table[i]), op!(|x: u32| u64::from(x) + u64::from(narrow)));
        let model = Model { blend: op!(|a: u64, b: u64| a * wide as u64 + b) };
        assert_eq!(apply(&dev, &model, &look_up)?, [1078, 1089]);
    }
    Ok(())
}

#[test]
fn operators_of_one_type_keep_their_own_code() -> Result<()> {
    for dev in devices() {
        let steps: [&dyn Op<u32, u32>; 2] = [&op!(|x| x + 1), &op!(|x| x * 10)];
        let results = steps.map(|step| mapped(&dev, &[3], op!(|x| step(step(x)))));
        assert_eq!(results, [Ok(vec![5]), Ok(vec![300])]);
    }
    Ok(())
}

#[test]
fn a_called_operator_has_its_effects_and_its_faults() -> Result<()> {
    for dev in devices() {
        let mut counts = dev.upload(&[0u32; 2])?;
        let bins = counts.as_atomic();
        let count = op!(|bin: u32| bins[bin].fetch_add(1, Relaxed));
        dev.range(0..9u32).for_each(op!(|i| _ = count(i % 2)))?;
        assert_eq!(counts.to_vec()?, [5, 4]);

        let divide = op!(|a: u32, b: u32| a / b);
        let (result, line) = (mapped(&dev, &[0], op!(|x| divide(1, x))), line!());
        assert!(matches!(result, Err(Error::Fault(fault)) if fault.line == line));
    }
    Ok(())
}

#[test]
fn the_host_never_reads_a_gpus_vector_through_a_called_operator() -> Result<()> {
    for dev in devices() {
        let table = dev.upload(&[1u8, 2])?;
        let len = op!(|_: u8| table.len());
        assert_eq!([0u8].par().map(op!(|x| len(x))).sum().ok(), is_host(&dev).then_some(2));
    }
    Ok(())
}

#[test]
fn functions_may_share_names_with_macros_and_attributes() {
    #[device]
    fn link(x: u32) -> u32 {
        x + 1
    }

    #[device]
    fn vec(x: u32) -> u32 {
        x * 2
    }

    agree!([3] => |x| {
        use impel::key_cmp as order;
        (link(vec(x)), order(&x, &4))
    });
}
