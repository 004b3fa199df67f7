use std::num::Wrapping;

use bytemuck::TransparentWrapper;
use impel::prelude::*;
use impel::{Error, Opaque, Result};

use crate::devices::devices;

#[test]
fn operators_cast_between_elements() {
    agree!([0x0102_0304_0506_0708u64, 0x4000_0000_3f80_0000] => |bits| {
        let halves: [f32; 2] = bytemuck::cast(bits);
        (halves, bytemuck::cast::<_, [[u8; 2]; 4]>(halves), bytemuck::cast::<_, f64>(bits))
    });
}

#[test]
fn opaque_items_are_sorted_and_opened() -> Result<()> {
    let item = |i: u16| [Wrapping(i.wrapping_mul(40503)), Wrapping(i), Wrapping(7)];
    let mut expected = Vec::from_iter((0..2000).map(item));
    let items = expected.clone();
    expected.sort();
    for dev in devices() {
        let mut items = dev.upload(Opaque::wrap_slice(&items))?;
        items.sort_by_key(op!(|item| bytemuck::cast::<_, [u16; 3]>(item)[0]))?;
        assert_eq!(Opaque::peel_slice(&items.to_vec()?), expected);
    }
    Ok(())
}

#[test]
fn slices_are_cast_only_where_they_fit() -> Result<()> {
    for dev in devices() {
        let mut bytes = dev.upload(&[1u8, 0, 2, 0, 3, 0, 4])?;
        bytes.slice_mut(2..6).cast::<u16>()?.iter_mut().for_each(op!(|half| *half += 256))?;
        assert_eq!(bytes.slice(..4).cast::<u32>()?.to_vec()?, [0x0102_0001]);
        assert_eq!(bytes.slice(1..1).cast::<u64>()?.to_vec()?, [0u64; 0]);

        let flaw = |result: Result<DeviceSlice<u16>>| match result {
            Err(Error::Cast { to: "u16", flaw }) => flaw,
            other => panic!("the cast gave {other:?}"),
        };
        assert_eq!(flaw(bytes.as_slice().cast()), "7 bytes are no whole number of items of 2");
        assert_eq!(flaw(bytes.slice(1..).cast()), "the slice does not start at a multiple of 2 bytes");
    }
    Ok(())
}
