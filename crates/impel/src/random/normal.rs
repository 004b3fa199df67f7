//! Box and Muller's transform.
//!
//! Each device has its own `ln` and `sin`, which round differently. So these are series, made of the operations that
//! give the same bits everywhere.

use crate::device;

macro_rules! box_muller {
    ($name:ident: $float:ident from $bits:ident, $signed:ident; $ln_terms:literal, $sin_terms:literal) => {
        /// A standard normal value, from two lots of random bits.
        #[device]
        #[inline]
        pub(super) fn $name(for_radius: $bits, for_angle: $signed) -> $float {
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const UNIT: $float = 1.0 / $bits::MAX as $float;
            const LEAST_MANTISSA: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();

            // `uniform` is above 0 and at most 1, and is `mantissa * 2^exponent` with a mantissa near 1.
            let uniform = (for_radius as $float + 0.5) * UNIT;
            let exponent = uniform.to_bits().wrapping_sub(LEAST_MANTISSA) as $signed >> FRACTION_BITS;
            let mantissa =
                $float::from_bits(uniform.to_bits().wrapping_sub((exponent << FRACTION_BITS) as $bits));
            let (ratio, mut series) = ((mantissa - 1.0) / (mantissa + 1.0), 0.0);
            for term in (0..$ln_terms).rev() {
                series = series * (ratio * ratio) + 2.0 / (2.0 * term as $float + 1.0);
            }
            let ln = exponent as $float * std::$float::consts::LN_2 + ratio * series;

            // Over half a turn, the sine takes its values as often as over a whole one.
            let angle = (for_angle as $float + 0.5) * (UNIT * std::$float::consts::PI);
            // The coefficients are all multiplied by the last one's factorial, which leaves them whole and exact.
            let (mut series, mut coefficient) = (1.0, 1.0);
            for term in (1..$sin_terms).rev() {
                coefficient *= -2.0 * term as $float * (2.0 * term as $float + 1.0);
                series = series * (angle * angle) + coefficient;
            }
            (-2.0 * ln).sqrt() * (angle * series * (1.0 / coefficient))
        }
    };
}

box_muller!(standard_f32: f32 from u32, i32; 5u32, 7u32);
box_muller!(standard_f64: f64 from u64, i64; 11u32, 11u32);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Philox;

    /// What `std` makes of the same two numbers, each given as a share of its bits' range.
    fn reference(uniform: f64, half_turns: f64) -> f64 {
        (-2.0 * uniform.ln()).sqrt() * (half_turns * std::f64::consts::PI).sin()
    }

    #[test]
    fn the_series_are_as_good_as_the_math_library() {
        let mut rng = Philox::new(1);
        let edges = [(0, i64::MIN), (0, i64::MAX), (u64::MAX, 0), (1 << 63, -1)];
        let drawn = (0..6400).map(|draw| (rng.next_u64() >> (draw % 64), rng.next_u64() as i64));
        for (radius, angle) in edges.into_iter().chain(drawn) {
            let wide = reference((radius as f64 + 0.5) / 2f64.powi(64), (angle as f64 + 0.5) / 2f64.powi(64));
            assert!((standard_f64(radius, angle) - wide).abs() <= wide.abs() * 4.0 * f64::EPSILON);

            let (radius, angle) = ((radius >> 32) as u32, (angle >> 32) as i32);
            let share = |bits: f32| f64::from(bits + 0.5) / 2f64.powi(32);
            let narrow = reference(share(radius as f32), share(angle as f32)) as f32;
            assert!((standard_f32(radius, angle) - narrow).abs() <= narrow.abs() * 4.0 * f32::EPSILON);
        }
    }
}
