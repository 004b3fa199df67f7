//! The functions that each vendor's library rounds in its own way.

use impel::op;

use super::{mapped, pairs};
use crate::devices::{devices, is_host};

/// Rust's inverse hyperbolic functions are formulas that lose digits near 1. These do not.
trait Precise {
    fn precise_acosh(self) -> f64;
    fn precise_atanh(self) -> f64;
}

impl Precise for f64 {
    fn precise_acosh(self) -> f64 {
        let above = self - 1.0;
        if (0.0..1.0).contains(&above) {
            (above + (above * (self + 1.0)).sqrt()).ln_1p()
        } else {
            self.acosh()
        }
    }

    fn precise_atanh(self) -> f64 {
        self.abs().atanh().copysign(self)
    }
}

/// Each row is an expression, its bounds in ulps for `f32` and `f64`, and any better way to compute it.
macro_rules! within_bounds {
    (|$a:ident, $b:ident| $($case:expr, $bounds:expr $(, $precise:expr)?;)*) => {
        within_bounds!(of_f32: f32, 0, |$a, $b| $($case, $bounds, [$($precise,)? $case];)*);
        within_bounds!(of_f64: f64, 1, |$a, $b| $($case, $bounds, [$($precise,)? $case];)*);
    };
    ($name:ident: $ty:ident, $column:expr, |$a:ident, $b:ident| $($case:expr, $bounds:expr, $references:expr;)*) => {
        #[test]
        fn $name() {
            let sweep = (-60..60).map(|step| $ty::powf(1.17, step as $ty));
            let special = [0.0, 0.999, 1.001, 1e-40, 1e30, $ty::INFINITY, $ty::NAN];
            let values = Vec::from_iter(sweep.chain(special).flat_map(|v| [v, -v]));
            let inputs = pairs(&values, &[-3.0, 0.3, 7.0]);
            let distance = |a: $ty, b: $ty| if a.is_nan() && b.is_nan() { 0 } else { a.to_bits().abs_diff(b.to_bits()) };
            for dev in devices() {
                let results = mapped(&dev, &inputs, op!(|($a, $b)| [$($case),*])).unwrap();
                for (&input, results) in inputs.iter().zip(results) {
                    let own = { let ($a, $b) = input; [$($case),*] };
                    let ($a, $b) = (f64::from(input.0), f64::from(input.1));
                    let rows = [$((stringify!($case), $bounds[$column], $references[0] as $ty)),*];
                    for (((case, bound, precise), actual), own) in rows.into_iter().zip(results).zip(own) {
                        // The host's library is no better than a GPU's, so as a reference for `f64` it needs slack.
                        let is_close = !is_host(&dev) && distance(actual, precise) <= bound + 2 * $column;
                        assert!(is_close || distance(actual, own) == 0, "{case} of {input:?} is {actual}, not {precise}");
                    }
                }
            }
        }
    };
}

within_bounds! { |a, b|
    a.cbrt(), [1, 1];
    a.exp(), [2, 1];
    a.exp2(), [2, 1];
    a.exp_m1(), [1, 1];
    a.ln(), [1, 1];
    a.ln_1p(), [1, 1];
    a.log2(), [1, 1];
    a.log10(), [2, 1];
    a.log(b), [5, 5];
    a.powf(b), [4, 2];
    a.powi(b as i32), [7, 7];
    a.hypot(b), [3, 2];
    a.sin(), [2, 2];
    a.cos(), [2, 2];
    a.sin_cos().0, [2, 2];
    a.sin_cos().1, [2, 2];
    a.tan(), [4, 2];
    a.asin(), [2, 2];
    a.acos(), [2, 2];
    a.atan(), [2, 2];
    a.atan2(b), [3, 2];
    a.sinh(), [3, 2];
    a.cosh(), [2, 1];
    a.tanh(), [2, 1];
    a.asinh(), [3, 3];
    a.acosh(), [4, 3], a.precise_acosh();
    a.atanh(), [3, 2], a.precise_atanh();
}
