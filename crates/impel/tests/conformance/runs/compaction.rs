//! Partitions, and filtered writes to memory that exists. `hazards::in_place` has those that write over their input.

use impel::prelude::*;
use impel::{Error, Result};

use super::LENGTHS;
use crate::devices::devices;
use crate::inputs::{items, word};
use crate::reference::{Outcome, assert_agrees, assert_same};

#[test]
fn both_sides_of_a_partition_keep_their_order() {
    assert_agrees!(
        LENGTHS.map(|len| items(len, word)),
        |v| v
            .filter(op!(|n| n % 5 != 0))
            .partition(op!(|n| n % 3 == 0))
            .and_then(|(passed, failed)| Ok(vec![passed.into_items()?, failed.into_items()?])),
        <[Vec<_>; 2]>::from(v.filter(|n| n % 5 != 0).partition(|n| n % 3 == 0)),
    );
}

#[test]
fn filter_map_keeps_what_is_in_each_some() {
    assert_agrees!(
        [items(9000, word)],
        |v| v.filter_map(op!(|n| Some((n.checked_mul(3)?, n as u8)))).collect(),
        v.filter_map(|n| Some((n.checked_mul(3)?, n as u8))),
    );
}

#[test]
fn a_destination_keeps_what_is_not_written_and_must_be_long_enough() -> Result<()> {
    let odd = Vec::from_iter((1..10_000).step_by(2));
    for dev in devices() {
        let mut v = dev.upload(&[0; 5003])?;
        let fill = |to: DeviceSliceMut<i32>| dev.range(0..10_000).filter(op!(|n| n % 2 == 1)).compact_to(to);
        assert_eq!(fill(v.slice_mut(..10)), Err(Error::LengthMismatch { left: 5000, right: 10 }));
        assert_same(&v.to_vec()?, &[&odd[..10], &[0; 4993]].concat());
        assert_eq!(fill(v.slice_mut(1..))?, 5000);
        assert_same(&v.to_vec()?, &[&[1], &odd[..], &[0; 2]].concat());
    }
    Ok(())
}

#[test]
fn each_side_may_be_several_columns_and_must_be_long_enough() -> Result<()> {
    for dev in devices() {
        let (mut small, mut letters) = (dev.upload(&[0; 2])?, dev.upload(b"--")?);
        let (pairs, mut large) = (dev.upload(&[(5, b'a'), (1, b'b'), (7, b'c')])?, dev.upload(&[(0, 0); 2])?);
        let mut split = |limit: i32| {
            pairs.iter().partition_to((&mut small, &mut letters), &mut large, op!(|(n, _)| n < limit))
        };
        assert_eq!(split(0), Err(Error::LengthMismatch { left: 3, right: 2 }));
        assert_eq!(split(3)?, (1, 2));
        assert_eq!((small.to_vec()?, letters.to_vec()?), (vec![1, 0], b"b-".to_vec()));
        assert_eq!(large.to_vec()?, [(5, b'a'), (7, b'c')]);
    }
    Ok(())
}

#[test]
fn a_partial_write_does_not_clear_poison() -> Result<()> {
    for dev in devices() {
        let mut v = dev.upload(&[0; 5003])?;
        assert!(v.iter_mut().for_each(op!(|n| *n = 1 / *n)).and_then(|()| dev.sync()).is_err());
        dev.range(0..10_000).filter(op!(|n| n % 2 == 1)).compact_to(&mut v)?;
        assert!(matches!(v.to_vec(), Err(Error::Poisoned(_))));
    }
    Ok(())
}

#[test]
fn a_partition_is_recognised_and_its_point_found() {
    let with_point = |len: usize, point| Vec::from_iter((0..len).map(|index| u8::from(index >= point)));
    let partitioned = [(0, 0), (1, 0), (1, 1), (4097, 4096), (70_001, 0), (70_001, 51_200), (70_001, 70_001)];
    let partitioned = partitioned.map(|(len, point)| with_point(len, point));
    assert_agrees!(
        partitioned,
        |v| v.partition_point(op!(|n| n == 0)).map(Some),
        [v.filter(|&n| n == 0).count()]
    );

    for dev in devices() {
        for point in [0, 1, 2, 3_000_001, (1 << 40) - 1] {
            assert_eq!(dev.range(0..1usize << 40).partition_point(op!(|n| n < point)), Ok(point));
        }
    }

    let flawed = [1, 2048, 16_384, 20_000].map(|flaw| [with_point(flaw, flaw - 1), vec![0; 9]].concat());
    assert_agrees!(
        [&partitioned[..5], &flawed].concat(),
        |v| v.is_partitioned(op!(|n| n == 0)).map(Some),
        [v.is_sorted()]
    );
}
