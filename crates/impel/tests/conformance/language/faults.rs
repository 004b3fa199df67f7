//! Whatever panics in Rust is the same fault on every device.

use std::panic::{AssertUnwindSafe, catch_unwind};

use impel::prelude::*;
use impel::{Error, Fault};

use super::mapped;
use crate::devices::{devices, is_host};

/// What `closure` gives, or the message of its panic.
fn outcome<T, R>(input: T, closure: impl Fn(T) -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(|| closure(input))).map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap().to_string(),
    })
}

/// As `agree!`, an input at a time, for closures that may panic. Gives the number of panics.
macro_rules! fail_alike {
    ($inputs:expr => $($closure:tt)*) => {{
        let mut panics = 0;
        for input in $inputs {
            let expected = outcome(input, $($closure)*);
            panics += usize::from(expected.is_err());
            let fault = |cause| Error::Fault(Fault { cause, file: file!(), line: line!() });
            let expected = expected.map(|value| vec![value]).map_err(fault);
            for dev in devices() {
                assert_eq!(mapped(&dev, &[input], op!($($closure)*)), expected, "for {input:?}");
            }
        }
        panics
    }};
}

#[device]
fn halve(even: i32) -> i32 {
    assert!(even % 2 == 0, "the number is odd");
    even / 2
}

#[test]
fn arithmetic_and_assertions_always_fault() {
    let panics = each_of!(fail_alike!([(i32::MIN, -1, 0)] => |(least, minus_one, zero)| [
        1 / zero,
        1 % zero,
        least / minus_one,
        least % minus_one,
        least.div_euclid(zero),
        least.rem_euclid(minus_one),
        5u32.div_ceil(zero as u32) as i32,
        5u32.next_multiple_of(zero as u32) as i32,
        zero.ilog2() as i32,
        halve(minus_one),
        if zero == 0 { panic!() } else { 0 },
        if zero == 0 { panic!("in {{braces}}") } else { 0 },
        if zero == 0 { unreachable!() } else { 0 },
        if zero == 0 { unreachable!("not here") } else { 0 },
        { assert!(-zero > [least, 1][1].abs()); 0 },
        { for _ in (0..3).step_by(zero as usize) {} 0 },
    ]));
    assert_eq!(panics, 16);
}

#[test]
#[expect(clippy::unnecessary_literal_unwrap, reason = "the tracer knows that one fails")]
fn options_and_slices_fault_as_in_std() {
    let items = [1, 2, 3];
    let panics = each_of!(fail_alike!([0usize] => |zero| [
        zero.checked_sub(1).unwrap(),
        *items.get(zero + 3).expect("it is there"),
        if zero == 0 { None::<usize>.unwrap() } else { 0 },
        items.split_at(zero + 4).0.len(),
        items.windows(zero).count(),
        items.chunks(zero).count(),
        { let mut copy = items; copy.copy_from_slice(&items[..zero]); copy[0] },
    ]));
    assert_eq!(panics, 7);
}

#[test]
fn indices_are_checked() {
    let items = [1, 2, 3];
    let panics = each_of!(fail_alike!([2usize, 3, 4, usize::MAX] => |at| [
        items[at],
        items[1..][at - 1],
        items[at..].len(),
        items[..at].len(),
        items[..=at].len(),
        items[at..2].len(),
        items[at..=1].len(),
        { let mut copy = items; copy[at] = 0; copy[2] },
        { let mut copy = items; copy.swap(0, at); copy[0] },
    ]));
    assert_eq!(panics, 25);
}

#[test]
fn overflow_faults_with_debug_assertions_and_wraps_without() {
    let panics = each_of!(fail_alike!([(i8::MIN, u64::MAX, i128::MAX)] => |(least, most, wide)| [
        i128::from(least + least),
        i128::from(least - 1),
        i128::from(least * 2),
        i128::from(-least),
        i128::from(least.abs()),
        i128::from(least.pow(2)),
        i128::from(1i8 << least),
        i128::from(most + 1),
        i128::from(1 - most),
        i128::from(most * most),
        i128::from(most >> (most & 65)),
        i128::from(most.next_power_of_two()),
        i128::from(most.next_multiple_of(2)),
        wide + 1,
        wide * 3,
        { let mut sum = wide; sum += wide; sum },
        { debug_assert!(least > 0); 0 },
    ]));
    assert_eq!(panics, if cfg!(debug_assertions) { 17 } else { 0 });
}

#[test]
fn a_gpu_leaves_formatted_values_out() {
    let causes = [
        ("assertion `left == right` failed", "\n  left: 0\n right: 9"),
        ("assertion `left != right` failed: too small", "\n  left: 1\n right: 1"),
        ("min > max", ". min = 2, max = 1"),
        ("min > max, or either was NaN", ". min = 3.0, max = 1.0"),
    ];
    for dev in devices() {
        let op = op!(|v: u32| {
            assert_ne!(v, 1, "too small");
            assert!(v != 2 || v.clamp(v, 1) > 0);
            assert!(v != 3 || 0f32.clamp(v as f32, 1.0) > 0.0);
            assert_eq!(v, 9);
        });
        for (input, (cause, values)) in (0..).zip(causes) {
            let Err(Error::Fault(fault)) = dev.upload(&[input]).unwrap().iter().for_each(op).and(dev.sync())
            else {
                panic!("{input} did not fault");
            };
            assert_eq!(fault.cause.strip_prefix(cause), Some(if is_host(&dev) { values } else { "" }));
        }
    }
}

#[test]
fn an_assertion_is_quoted_as_it_was_written() {
    #[derive(Clone, Copy, Debug, Element)]
    struct Limit(u32);

    #[device]
    impl Limit {
        fn check(self, v: u32) -> u32 {
            assert!(v != self.0);
            v
        }
    }

    let limits = (Limit(0), 1);
    let panics = fail_alike!([0, 1, 2] => |v| {
        assert!(v != limits.1);
        limits.0.check(v)
    });
    assert_eq!(panics, 2);
}

#[test]
fn a_vector_refuses_an_index_past_either_end() -> impel::Result<()> {
    for dev in devices() {
        let table = dev.upload(&[1u8, 2])?;
        for index in [2, -1] {
            let (result, line) = (mapped(&dev, &[0, index, 1], op!(|i: i32| table[i])), line!());
            let cause = format!("index out of bounds: the len is 2 but the index is {}", index as usize);
            assert_eq!(result, Err(Error::Fault(Fault { cause, file: file!(), line })));
        }
    }
    Ok(())
}
