//! An algorithm that writes over its input sees each item as it was. That a keyed scan cannot write over its own
//! keys is shown in its documentation.

use impel::Result;
use impel::prelude::*;

use crate::devices::devices;
use crate::inputs::{SEVERAL_TILES, items, word};
use crate::reference::assert_same;
use crate::runs::keys;

/// `$pass` leaves a vector, and an ordinary slice, beginning as `$serial` leaves a `Vec`.
macro_rules! assert_agrees_in_place {
    ($inputs:expr, |$items:ident| $pass:expr, $serial:expr $(,)?) => {
        for input in $inputs {
            let (mut expected, mut on_host) = (input.clone(), input.clone());
            let count = {
                let $items = &mut expected;
                $serial
            };
            let mut $items = on_host.par_mut();
            assert_eq!($pass?, count);
            assert_same(&on_host[..expected.len()], &expected);
            for dev in devices() {
                let mut $items = dev.upload(&input)?;
                assert_eq!($pass?, count);
                assert_same(&$items.to_vec()?, &expected);
            }
        }
    };
}

/// In the last two, whole tiles stay where they are before the first item moves.
fn inputs() -> [Vec<u32>; 5] {
    let distinct = Vec::from_iter((0..16_384).map(|n| 2 * n + 1));
    [vec![], keys(33), keys(SEVERAL_TILES), [&distinct[..], &keys(9000)].concat(), distinct]
}

#[test]
fn differences_use_the_original_neighbour() -> Result<()> {
    assert_agrees_in_place!(
        [vec![], items(SEVERAL_TILES, word)],
        |v| v.adjacent_difference_in_place(op!(|a, b| a.wrapping_sub(b))),
        (1..v.len()).rev().for_each(|index| v[index] = v[index].wrapping_sub(v[index - 1])),
    );
    Ok(())
}

#[test]
fn retain_and_dedup_close_up() -> Result<()> {
    assert_agrees_in_place!(inputs(), |v| v.retain(op!(|n| n != 2)), {
        v.retain(|&n| n != 2);
        v.len()
    });
    assert_agrees_in_place!(inputs(), |v| v.dedup(), {
        v.dedup();
        v.len()
    });
    Ok(())
}

#[test]
fn a_partition_is_stable_on_both_sides() -> Result<()> {
    assert_agrees_in_place!(inputs(), |v| v.partition_in_place(op!(|n| n % 2 == 1)), {
        v.sort_by_key(|n| n % 2 == 0);
        v.partition_point(|n| n % 2 == 1)
    });
    Ok(())
}

#[test]
fn columns_move_together_and_only_vectors_get_shorter() -> Result<()> {
    let rows = Vec::from_iter(keys(20_011).into_iter().zip((0..=u16::MAX).cycle()));
    let (all_keys, all_values): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
    let (firsts, their_values): (Vec<_>, Vec<_>) = rows.chunk_by(|a, b| a.0 == b.0).map(|run| run[0]).unzip();
    for dev in devices() {
        let (mut keys, mut values) = (dev.upload(&all_keys)?, dev.upload(&[&[7], &all_values[..]].concat())?);
        assert_eq!((&mut keys, values.slice_mut(1..)).dedup_by_key(op!(|(key, _)| key))?, firsts.len());
        assert_same(&keys.to_vec()?, &firsts);
        assert_same(&values.to_vec()?[..=firsts.len()], &[&[7], &their_values[..]].concat());
        assert_eq!(values.len(), rows.len() + 1);
    }
    Ok(())
}

#[test]
fn a_mask_stays_as_it_is() -> Result<()> {
    let (input, mask) = (items(20_011, word), items(20_011, |seed| word(!seed / 2).is_multiple_of(3)));
    let side =
        |wanted| Vec::from_iter(input.iter().zip(&mask).filter(|row| *row.1 == wanted).map(|row| *row.0));
    for dev in devices() {
        let (mut kept, mut split, mask) = (dev.upload(&input)?, dev.upload(&input)?, dev.upload(&mask)?);
        assert_eq!(kept.retain_where(&mask)?, split.partition_in_place_where(&mask)?);
        assert_same(&kept.to_vec()?, &side(true));
        assert_same(&split.to_vec()?, &[side(true), side(false)].concat());
    }
    Ok(())
}
