//! What an operator takes from the code around it.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

use impel::Result;
use impel::prelude::*;

use super::{below, mapped};
use crate::devices::devices;

#[derive(Clone, Copy, Debug, Element)]
struct Line {
    slope: f32,
    offset: (u8, f64),
}

/// Not an element: only its fields can be captured.
struct Settings {
    name: String,
    line: Line,
    line_slope: f32,
}

#[test]
fn values_fields_and_references_are_copied_in() {
    let (flag, narrow, wide, letter) = (true, -3i8, u128::MAX - 5, 'é');
    let line = Line { slope: 0.5, offset: (7, 0.25) };
    let settings = Settings { name: "unused".into(), line, line_slope: 9.0 };
    let (borrowed, len) = (&settings, &settings.name.len());
    agree!(below(3) => |v| {
        let slope = settings.line.slope * v as f32 + settings.line_slope;
        let narrow = narrow * v as i8;
        (flag, narrow, wide + u128::from(v), letter, Line { slope, ..line }, borrowed.line.offset.1, *len + len)
    });
}

#[test]
fn arrays_of_any_size_are_captured() {
    let small = [3u8, 1, 4];
    let large: [u32; 2000] = std::array::from_fn(|i| (i * i) as u32);
    let after = 5u16;
    agree!([0usize, 1, 1023, 1024, 1999] => |i| (small[i % 3], large[i], large.len(), after));
}

#[test]
fn methods_capture_fields_of_self() -> Result<()> {
    struct Model {
        weights: DeviceVec<f32>,
        bias: f32,
    }

    impl Model {
        fn apply(&self, dev: &Device) -> Result<Vec<f32>> {
            mapped(dev, &[2u8, 0], op!(|i| self.weights[i] + self.bias))
        }
    }

    for dev in devices() {
        assert_eq!(Model { weights: dev.upload(&[1.0, 2.0, 3.0])?, bias: 0.5 }.apply(&dev)?, [3.5, 1.5]);
    }
    Ok(())
}

#[test]
fn vectors_are_indexed_sliced_and_iterated() {
    let lines = [0u8, 1, 2, 3].map(|v| Line { slope: v.into(), offset: (v, 0.1) });
    let (numbers, others) = ([5u32, 6, 7, 8, 9], [1u32, 2]);
    agree!([0usize, 1, 2, 3], with [lines, numbers, others] => |i| {
        let mut sum = 0;
        for number in &numbers[i..] {
            sum += number;
        }
        let chosen = if i < 2 { &others[..] } else { &numbers[1..=i] };
        (lines[i], lines[3 - i].offset.0, sum, numbers[1..][..3][i % 3], chosen[1], chosen.len(), numbers.len())
    });
}

#[test]
fn slices_are_captured_and_any_integer_indexes_them() -> Result<()> {
    for dev in devices() {
        let (first, mut second) = (dev.upload(&[1u16, 2, 3, 4])?, dev.upload(&[10u16, 20, 30])?);
        let (whole, part, writable) = (&first, first.slice(1..3), second.slice_mut(1..));
        let op = op!(|i: u8| [whole[i], part[i32::from(i)], writable[u64::from(i)], part.len() as u16]);
        assert_eq!(mapped(&dev, &[0, 1], op)?, [[1, 2, 20, 2], [2, 3, 30, 2]]);
    }
    Ok(())
}

#[test]
fn atomics_have_the_methods_of_std() -> Result<()> {
    macro_rules! of {
        ($($ty:ty),*) => {$(
            for dev in devices() {
                let mut cells = dev.upload::<$ty>(&[0, 5000, 50, 0, !0, 0, 0, 0, 0])?;
                let atomics = cells.as_atomic();
                dev.range::<$ty>(0..100).for_each(op!(|v| {
                    if atomics[0].fetch_add(1, Relaxed) == 41 {
                        atomics[7].store(atomics[8].swap(4, AcqRel) + atomics[8].load(Acquire), Release);
                    }
                    atomics[1].fetch_sub(v, AcqRel);
                    atomics[2].fetch_min(v ^ !0 >> 1, SeqCst);
                    atomics[3].fetch_max(v, Relaxed);
                    atomics[4].fetch_and(!v, Release);
                    atomics[5].fetch_or(v, Acquire);
                    let cell = &atomics[6];
                    cell.fetch_xor(v + 1, Relaxed);
                }))?;
                let least = (0..100).map(|v: $ty| v ^ !0 >> 1).fold(50, <$ty>::min);
                assert_eq!(cells.to_vec()?, [100, 50, least, 99, !127, 127, 100, 4, 4]);
            }
        )*};
    }
    of!(u32, i32, u64, i64);
    Ok(())
}

#[test]
fn shared_items_are_loaded_and_stored() -> Result<()> {
    for dev in devices() {
        let mut items = dev.upload(&[(1u8, [2u16; 3], 3u128 << 64); 50])?;
        let shared = items.as_shared();
        dev.range(0..50u8).for_each(op!(|i| {
            let at = shared.len() - 1 - usize::from(i);
            let (byte, mut halves, wide) = shared.load(at);
            halves[1] = i.into();
            shared.store(at, (byte + i, halves, wide + u128::from(i)));
        }))?;
        let expected = (0..50u8).rev().map(|i| (1 + i, [2, i.into(), 2], (3 << 64) + u128::from(i)));
        assert_eq!(items.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
fn a_new_value_compiles_nothing() -> Result<()> {
    for dev in devices() {
        let kernels_after = |factor: u32, table: &[u32]| -> Result<u64> {
            let (expected, table) = (table[1] * factor, dev.upload(table)?);
            assert_eq!(mapped(&dev, &[1u32], op!(|i| table[i] * factor))?, [expected]);
            Ok(dev.counters().compilations + dev.counters().cache_loads)
        };
        assert_eq!(kernels_after(2, &[1, 2])?, kernels_after(0, &[3, 4, 5])?);
    }
    Ok(())
}
