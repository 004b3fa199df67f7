//! Random expressions give the same bits natively and through a kernel.
//!
//! An expression is a tree that a seed decides. Natively, the functions here interpret it. In a kernel the seed is a
//! constant, so the tracer folds every choice away and leaves the expression itself, as if it had been written out.
//! Values pass between nodes as 64 bits, and each node works in a type of its own.

use std::array;

use impel::prelude::*;
use rayon::prelude::*;

use super::mapped;
use crate::devices::{devices, is_real_gpu};

type Inputs = (u64, u64, u64);

/// How many expressions share a kernel.
const EXPRESSIONS: usize = 12;

/// SplitMix64.
#[device]
fn mix(seed: u64) -> u64 {
    let bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Mostly small numbers, and those next to a power of two.
#[device]
fn number(seed: u64) -> u64 {
    let (power, nudge) = (1u64 << (seed >> 8 & 63), (seed >> 16) % 3);
    match seed % 5 {
        0 => (seed >> 8) % 4,
        1 => ((seed >> 8) % 70).wrapping_neg(),
        2 => power.wrapping_add(nudge).wrapping_sub(1),
        3 => (128u64 << (seed >> 8 & 56)).wrapping_add(nudge).wrapping_sub(1),
        _ => mix(seed),
    }
}

macro_rules! integer_nodes {
    ($($name:ident $ty:ty),*) => {$(
        #[device]
        fn $name(choice: u64, a: $ty, b: $ty) -> u64 {
            let (by, flag) = (b as u32, |holds: bool| if holds { 1 } else { 0 });
            let value: $ty = match choice % 30 {
                0 => a.wrapping_add(b),
                1 => a.wrapping_sub(b),
                2 => a.wrapping_mul(b),
                3 => a.checked_div(b).unwrap_or(a),
                4 => a.checked_rem(b).unwrap_or(b),
                5 => a & b,
                6 => a | !b,
                7 => a ^ b,
                8 => a.wrapping_shl(by),
                9 => a.wrapping_shr(by),
                10 => a.rotate_left(by),
                11 => a.min(b),
                12 => a.max(b),
                13 => a.saturating_add(b),
                14 => a.saturating_sub(b),
                15 => a.saturating_mul(b),
                16 => a.checked_mul(b).or(a.checked_sub(b)).unwrap_or(3),
                17 => a.abs_diff(b) as $ty,
                18 => (a.count_ones() + 3 * b.leading_zeros() + 7 * a.trailing_zeros()) as $ty,
                19 => a.reverse_bits() ^ b.swap_bytes(),
                20 => a.wrapping_neg().wrapping_pow(by % 5),
                21 => flag(a < b),
                22 => flag(a >= b || a == 1),
                23 => flag((a > 0) ^ (b != a) & (b < 9)),
                24 => a.cmp(&b) as $ty,
                25 => flag((a & 3, b) <= (b & 3, a)),
                26 => if b > 0 { a.rem_euclid(b) ^ a.div_euclid(b) } else { a },
                27 => a.clamp(b.min(5), b.max(5)),
                28 => (a as f32 * 0.75) as $ty,
                _ => (a as f64 - b as f64) as $ty,
            };
            value as u64 ^ (value as i128 >> 64) as u64 >> 1
        }
    )*};
}

integer_nodes!(of_u8 u8, of_i8 i8, of_u16 u16, of_i16 i16, of_u32 u32, of_i32 i32, of_u64 u64, of_i64 i64, of_i128 i128);

macro_rules! float_nodes {
    ($($name:ident $ty:ty),*) => {$(
        #[device]
        fn $name(choice: u64, a: u64, b: u64) -> u64 {
            let float = |bits: u64, is_raw| if is_raw { <$ty>::from_bits(bits as _) } else { bits as i64 as $ty / 8.0 };
            let (a, b) = (float(a, choice & 1 == 0), float(b, choice & 2 == 0));
            let value = match (choice >> 4) % 14 {
                0 => a + b,
                1 => a - b,
                2 => a * b,
                3 => a / b,
                4 => a % b,
                5 => a * b + a,
                6 => a.mul_add(b, -a),
                7 => a.abs().sqrt() - b.recip(),
                8 => a.floor() + b.round(),
                9 => a.ceil().copysign(b.trunc() + 0.5).abs() * b.round_ties_even(),
                // Adding zero hides which of two zeros was taken.
                10 => a.min(b) + 0.0,
                11 => a.max(-b) + 0.0,
                12 => if a < b || a.partial_cmp(&1.0).is_none_or(|order| order.is_gt()) { a } else { b.fract() },
                _ => (a as f32 as f64 * b as f64) as $ty,
            };
            match choice >> 2 & 3 {
                0 => value as i32 as u64,
                1 => value as u64 ^ value as u8 as u64,
                _ => if value.is_nan() { 1 } else { value.to_bits() as u64 },
            }
        }
    )*};
}

float_nodes!(of_f32 f32, of_f64 f64);

#[device]
fn node(seed: u64, a: u64, b: u64) -> u64 {
    let choice = seed / 13;
    match seed % 13 {
        0 => of_u8(choice, a as _, b as _),
        1 => of_i8(choice, a as _, b as _),
        2 => of_u16(choice, a as _, b as _),
        3 => of_i16(choice, a as _, b as _),
        4 | 5 => of_u32(choice, a as _, b as _),
        6 | 7 => of_i32(choice, a as _, b as _),
        8 => of_u64(choice, a, b),
        9 => of_i64(choice, a as _, b as _),
        10 => of_i128(choice, i128::from(a as i64) << 40 ^ i128::from(b), (b as i64).into()),
        11 => of_f32(choice, a, b),
        _ => of_f64(choice, a, b),
    }
}

#[device]
fn leaf(seed: u64, (x, y, z): Inputs) -> u64 {
    match mix(seed) % 4 {
        0 => x,
        1 => y,
        2 => z,
        _ => number(mix(!seed)),
    }
}

/// Device functions cannot recurse, so each depth has its own.
macro_rules! depths {
    ($($name:ident $below:ident),*) => {$(
        #[device]
        fn $name(seed: u64, inputs: Inputs) -> u64 {
            let part = |number: u64| $below(mix(seed ^ number), inputs);
            let apply = |a, b| node(mix(seed) >> 8, a, b);
            match mix(seed) % 12 {
                0 => if part(1) & 1 == 0 { part(2) } else { apply(part(3), inputs.0) },
                1 => {
                    let mut state = part(1);
                    for turn in 0..inputs.1 % 4 {
                        if state % 7 == turn {
                            break;
                        }
                        state = apply(state, $below(mix(!seed), (state, turn, inputs.2)));
                    }
                    state
                }
                2 => {
                    let mut cells = [part(1), part(2), inputs.0];
                    cells[(inputs.2 % 3) as usize] = apply(cells[0], cells[1]);
                    cells[(cells[1] % 3) as usize]
                }
                _ => apply(part(1), part(2)),
            }
        }
    )*};
}

depths!(depth_1 leaf, depth_2 depth_1, depth_3 depth_2);

#[device]
fn expressions(seed: u64, inputs: Inputs) -> [u64; EXPRESSIONS] {
    array::from_fn(|index| depth_3(mix(seed << 8 | index as u64), inputs))
}

type Kernel = (u64, Box<dyn Op<Inputs, [u64; EXPRESSIONS]>>);

fn kernel<const SEED: u64>() -> Kernel {
    (SEED, Box::new(op!(|inputs| expressions(SEED, inputs))))
}

macro_rules! kernels {
    ($($seed:literal)*) => { [$(kernel::<$seed>()),*] };
}

#[test]
fn generated_expressions_give_the_same_bits() -> impel::Result<()> {
    let kernels = kernels!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    let inputs = Vec::from_iter((0..500).map(|i| [0, 1, 2].map(|part| number(mix(3 * i + part))).into()));
    for dev in devices() {
        // Each kernel that a simulator sees is also compiled for every architecture, which takes time.
        let count = if is_real_gpu(&dev) { kernels.len() } else { 6 };
        kernels[..count].par_iter().with_max_len(1).try_for_each(|(seed, op)| {
            for (&inputs, actual) in inputs.iter().zip(mapped(&dev, &inputs, op)?) {
                assert_eq!(actual, expressions(*seed, inputs), "with seed {seed}, for {inputs:?} on {dev}");
            }
            impel::Result::Ok(())
        })?;
    }
    Ok(())
}
