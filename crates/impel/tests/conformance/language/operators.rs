//! Operators as values: named, returned, borrowed, and made by macros.

use impel::Result;
use impel::prelude::*;

use super::mapped;
use crate::devices::devices;

#[test]
fn a_named_operator_serves_several_chains() -> Result<()> {
    for dev in devices() {
        let numbers = dev.upload(&[1u32, 2, 3])?;
        let step = 10;
        let add = op!(|a: u32, b: u32| a + b + step);
        assert_eq!(numbers.iter().reduce(add)?, Some(26));
        assert_eq!(numbers.iter().inclusive_scan(add).collect()?.to_vec()?, [1, 13, 26]);
    }
    Ok(())
}

#[test]
fn operators_are_returned_and_borrowed() -> Result<()> {
    fn scale<T: Number>(factor: T) -> impl Op<T, T> {
        op!(|v| v * factor)
    }

    fn look_up(table: &DeviceVec<u8>) -> impl Op<u32, u8> {
        op!(|i| table[i])
    }

    for dev in devices() {
        let (triple, table) = (scale(3u32), dev.upload(&[0, 1, 2, 30, 4, 5, 6, 7, 8, 90])?);
        let chain = dev.range(0..2u32).map(&triple).map(&triple).map(look_up(&table));
        assert_eq!(chain.collect()?.to_vec()?, [0, 90]);
        assert_eq!(mapped(&dev, &[1.5], scale(0.5f32))?, [0.75]);
    }
    Ok(())
}

#[test]
fn an_operator_writes_through_its_item() -> Result<()> {
    #[device]
    fn double(place: &mut u16) {
        *place *= 2;
    }

    for dev in devices() {
        let mut items = dev.upload(&[(0u8, [1u16, 2]), (1, [3, 4])])?;
        items.iter_mut().for_each(op!(|item| {
            double(&mut item.1[usize::from(item.0)]);
            let (tag, [first, _]) = item;
            *tag += 5;
            *first += 100;
        }))?;
        assert_eq!(items.to_vec()?, [(5, [102, 2]), (6, [103, 8])]);
    }
    Ok(())
}

#[test]
fn operators_run_on_ordinary_slices() -> Result<()> {
    let (mut numbers, limit) = ([1u32, 2, 3, 4], 4);
    let table = Device::cpu().upload(&[0u32, 10, 20, 30, 40])?;
    numbers.par_mut().for_each(op!(|v| *v += table[*v]))?;
    assert_eq!(numbers.par().filter(op!(|v| v % limit != 0)).reduce(op!(|a, b| a + b))?, Some(66));
    Ok(())
}

#[test]
fn a_macros_expressions_keep_their_precedence_and_their_names() {
    macro_rules! with_own_names {
        ($outer:expr, $field:expr, $three:expr) => {{
            #[device]
            fn tripled(v: u32) -> u32 {
                $three * v
            }
            let (k, pair) = (1000, (20_000, 0));
            assert_eq!(tripled(2), 6);
            agree!([1u32, 2] => |v| ($outer * tripled(v) + k, $field + pair.0, matches!($outer * 2, 22)));
        }};
    }
    let (k, v, pair) = (5, 6, (7, 0));
    with_own_names!(k + v, pair.0, 1 + 2);
}
