#![expect(clippy::op_ref, reason = "each form has a twin of its own")]

use impel::op;
use num_complex::{Complex, Complex32, Complex64};

use crate::devices::devices;
use crate::language::{mapped, natively, pairs};

fn grid(parts: &[f64]) -> Vec<Complex64> {
    pairs(parts, parts).into_iter().map(|(re, im)| Complex::new(re, im)).collect()
}

#[test]
fn arithmetic_has_the_same_bits() {
    let numbers = grid(&[0.0, -1.7, 3e20]).into_iter().map(|z| Complex::new(z.re as f32, z.im as f32));
    let numbers = Vec::from_iter(numbers);
    agree!(pairs(&numbers, &numbers) => |(a, b)| {
        let (mut c, x) = (a, b.re);
        c *= b;
        c /= &a;
        c -= x;
        (
            [a + b, a - &b, &a * b, a / b, -a, c, a.conj(), a.inv(), Complex32::i() * Complex32::new(x, 1.0)],
            [a + x, a - x, a * x, a / x, x + a, x - a, 2.5 * a, x / a, a.scale(x), a.unscale(x)],
            (a.norm_sqr(), a.l1_norm(), a == b, c.is_nan(), c.is_finite()),
        )
    });
}

/// Checks that each part is within a few roundings of the whole's size, or is as special as the expected one.
macro_rules! come_close {
    ($inputs:expr => $($closure:tt)*) => {
        let inputs = $inputs;
        for dev in devices() {
            let (actual, expected) = (mapped(&dev, &inputs, op!($($closure)*)).unwrap(), natively(&inputs, $($closure)*));
            for (input, (actual, expected)) in inputs.iter().zip(actual.iter().zip(expected)) {
                for (case, (a, b)) in actual.iter().zip(expected).enumerate() {
                    let is_close = |a: f64, part: f64| match part.is_finite() {
                        true => (a - part).abs() <= 1e-13 * (1.0 + b.norm().min(f64::MAX)),
                        false => a == part || a.is_nan() && part.is_nan(),
                    };
                    assert!(is_close(a.re, b.re) && is_close(a.im, b.im), "case {case} of {input} is {a}, not {b}");
                }
            }
        }
    };
}

#[test]
fn math_functions_agree_on_both_sides_of_their_cuts() {
    let numbers = grid(&[0.0, -0.0, 1.0, -1.0, 0.4, -2.5]);
    come_close!(numbers.clone() => |z| {
        let (radius, angle) = z.to_polar();
        [
            z.exp2(), z.ln(), z.log(3.0), z.log2(), z.log10(), z.powf(1.5), z.powf(0.0), z.powc(z), z.powu(5),
            (z + 5.0).powi(-3), z.finv(), z.fdiv(z + 1.5), Complex64::from_polar(radius, angle), Complex64::cis(z.arg()),
        ]
    });
    come_close!(numbers => |z| [
        z.sin(), z.cos(), z.tan(), z.sinh(), z.cosh(), z.tanh(),
        z.asin(), z.acos(), z.atan(), z.asinh(), z.acosh(), z.atanh(),
    ]);
    come_close!(grid(&[0.0, -0.0, 2.0, -3.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN]) => |z| [z.exp(), z.sqrt()]);
}
