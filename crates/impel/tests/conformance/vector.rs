//! `DeviceVec` and its slices behave like `Vec` and its slices.

use std::fmt::Debug;

use impel::{Device, DeviceVec, Element, Error, Result};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::devices::devices;

#[derive(Clone, Debug)]
enum Step<T> {
    Push(T),
    Pop,
    Insert(Index, T),
    Remove(Index),
    SwapRemove(Index),
    Write(Index, T),
    Swap(Index, Index),
    Rotate(Index),
    Truncate(Index),
    Extend(Vec<T>),
    MoveTailToFront(Index),
    Reserve(usize),
    Shrink,
    Clone,
}

fn steps<T: Arbitrary + Element>() -> impl Strategy<Value = Vec<Step<T>>> {
    let step = prop_oneof![
        any::<T>().prop_map(Step::Push),
        Just(Step::Pop),
        any::<(Index, T)>().prop_map(|(at, value)| Step::Insert(at, value)),
        any::<Index>().prop_map(Step::Remove),
        any::<Index>().prop_map(Step::SwapRemove),
        any::<(Index, T)>().prop_map(|(at, value)| Step::Write(at, value)),
        any::<(Index, Index)>().prop_map(|(a, b)| Step::Swap(a, b)),
        any::<Index>().prop_map(Step::Rotate),
        any::<Index>().prop_map(Step::Truncate),
        prop::collection::vec(any::<T>(), 0..200).prop_map(Step::Extend),
        any::<Index>().prop_map(Step::MoveTailToFront),
        (0..500usize).prop_map(Step::Reserve),
        Just(Step::Shrink),
        Just(Step::Clone),
    ];
    prop::collection::vec(step, 1..30)
}

fn apply<T: Element + PartialEq + Debug>(
    step: Step<T>,
    v: &mut DeviceVec<T>,
    model: &mut Vec<T>,
) -> Result<()> {
    let len = model.len();
    let (item, gap) = (|at: Index| at.index(len), |at: Index| at.index(len + 1));
    match step {
        Step::Remove(_) | Step::SwapRemove(_) | Step::Write(..) | Step::Swap(..) if len == 0 => {}
        Step::Push(value) => v.push(value).map(|()| model.push(value))?,
        Step::Pop => assert_eq!(v.pop()?, model.pop()),
        Step::Insert(at, value) => v.insert(gap(at), value).map(|()| model.insert(gap(at), value))?,
        Step::Remove(at) => assert_eq!(v.remove(item(at))?, model.remove(item(at))),
        Step::SwapRemove(at) => assert_eq!(v.swap_remove(item(at))?, model.swap_remove(item(at))),
        Step::Write(at, value) => v.write(item(at), value).map(|()| model[item(at)] = value)?,
        Step::Swap(a, b) => v.swap(item(a), item(b)).map(|()| model.swap(item(a), item(b)))?,
        Step::Rotate(by) => v.rotate_right(gap(by)).map(|()| model.rotate_right(gap(by)))?,
        Step::Truncate(at) => {
            v.truncate(gap(at));
            model.truncate(gap(at));
        }
        Step::Extend(items) => v.extend_from_slice(&items).map(|()| model.extend(items))?,
        Step::MoveTailToFront(at) => {
            let mut tail = v.split_off(gap(at))?;
            tail.append(v)?;
            assert!(v.is_empty());
            *v = tail;
            model.rotate_left(gap(at));
        }
        Step::Reserve(additional) => {
            v.reserve(additional)?;
            assert!(v.capacity() >= len + additional);
        }
        Step::Shrink => {
            v.shrink_to_fit()?;
            assert_eq!(v.capacity(), if size_of::<T>() == 0 { usize::MAX } else { len });
        }
        Step::Clone => *v = v.try_clone()?,
    }
    assert_eq!(v.to_vec()?, *model);
    assert_eq!((v.first()?, v.last()?), (model.first().copied(), model.last().copied()));
    Ok(())
}

fn matches_vec<T: Element + Arbitrary + PartialEq>(dev: &Device) {
    let config =
        Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&steps::<T>(), |steps| {
        let (mut v, mut model) = (DeviceVec::new(dev), Vec::new());
        Ok(steps.into_iter().try_for_each(|step| apply(step, &mut v, &mut model))?)
    });
    outcome.unwrap();
}

#[test]
fn any_sequence_of_edits_matches_vec() {
    for dev in devices() {
        matches_vec::<u32>(&dev);
        matches_vec::<[u8; 3]>(&dev);
        matches_vec::<(bool, u128)>(&dev);
        matches_vec::<()>(&dev);
    }
}

#[test]
fn a_large_vector_survives_the_round_trip() {
    let items: Vec<u32> = (0..1_000_003u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
    for dev in devices() {
        let copy = dev.upload(&items).unwrap().slice(1..).to_device_vec().unwrap();
        assert!(copy.to_vec().unwrap() == items[1..]);
    }
}

#[test]
fn slices_read_and_write_only_their_range() {
    for dev in devices() {
        let mut v = dev.upload(&[0u16, 1, 2, 3, 4, 5, 6, 7]).unwrap();
        let inner = v.slice(1..7).slice(1..=3);
        let mut seen = [0; 3];
        inner.copy_to_slice(&mut seen).unwrap();
        assert_eq!(seen, [2, 3, 4]);

        let (mut front, mut back) = v.split_at_mut(4);
        front.slice_mut(1..3).swap_with_slice(back.slice_mut(..2)).unwrap();
        back.slice_mut(3..).copy_from(front.slice(..1)).unwrap();
        front.slice_mut(..1).copy_from_slice(&[9]).unwrap();
        assert_eq!(format!("{v:?}"), "[9, 4, 5, 3, 1, 2, 6, 0]");
    }
}

#[test]
fn positions_out_of_range_are_errors_that_change_nothing() {
    for dev in devices() {
        let mut v = dev.upload(&[1, 2, 3]).unwrap();
        let index = |index| Error::IndexOutOfRange { index, len: 3 };
        assert_eq!(v.read(usize::MAX), Err(index(usize::MAX)));
        assert_eq!(v.write(3, 0), Err(index(3)));
        assert_eq!(v.insert(4, 0), Err(index(4)));
        assert_eq!(v.remove(3), Err(index(3)));
        assert_eq!(v.swap_remove(3), Err(index(3)));
        assert_eq!(v.swap(0, 3), Err(index(3)));
        assert!(v.get(3).is_none());

        let range = |start, end| Error::RangeOutOfRange { start, end, len: 3 };
        assert_eq!(v.try_slice(1..4).unwrap_err(), range(1, 4));
        assert_eq!(v.try_slice(..=usize::MAX).unwrap_err(), range(0, usize::MAX));
        assert_eq!(v.split_off(4).unwrap_err(), range(4, 3));
        assert_eq!(v.rotate_left(4), Err(range(0, 4)));
        assert_eq!(v.to_vec().unwrap(), [1, 2, 3]);
    }
}

#[test]
#[should_panic = "range 2..4 is out of range for a length of 3"]
fn slicing_past_the_end_panics() {
    Device::seq().upload(&[1, 2, 3]).unwrap().slice(2..4);
}

#[test]
fn pushing_grows_the_capacity_geometrically() {
    for dev in devices() {
        let (mut v, mut capacities) = (DeviceVec::new(&dev), Vec::new());
        for i in 0..100u8 {
            v.push(i).unwrap();
            capacities.push(v.capacity());
        }
        capacities.dedup();
        assert!(capacities.len() <= 8, "{capacities:?}");
    }
}

#[test]
fn vectors_compare_as_slices_do() {
    let (items, last_differs) = (vec![(1u8, 0.0f32); 9000], [vec![(1, 0.0); 8999], vec![(2, 0.0)]].concat());
    let inputs = [vec![], vec![(1, 0.0)], vec![(1, -0.0)], vec![(1, f32::NAN)], items, last_differs];
    for dev in devices() {
        let vectors = inputs.each_ref().map(|input| dev.upload(input).unwrap());
        for (left, left_items) in vectors.iter().zip(&inputs) {
            for (right, right_items) in vectors.iter().zip(&inputs) {
                assert_eq!(left.try_eq(right), Ok(left_items == right_items));
            }
        }
    }
}
