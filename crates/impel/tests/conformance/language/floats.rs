//! The operations on floats that are exact to the bit.

use super::pairs;

macro_rules! float {
    ($name:ident: $ty:ident) => {
        #[test]
        #[allow(clippy::unnecessary_cast, reason = "each cast changes nothing for one of the types")]
        fn $name() {
            type T = $ty;
            let ordinary = [0.0, 0.1, 0.5, 0.5 - T::EPSILON / 4.0, 1.0 + T::EPSILON, 2.5, 3.5, 300.7, 3e9, 1e19];
            let extreme = [T::from_bits(1), T::MIN_POSITIVE, T::MAX, T::INFINITY];
            let signed = ordinary.into_iter().chain(extreme).flat_map(|v| [v, -v]);
            let edges = Vec::from_iter(signed.chain([T::NAN]));
            each_of!(agree!(pairs(&edges, &edges) => |(a, b)| [
                a + b,
                a - b,
                a * b,
                a / b,
                a % b,
                -a,
                a * a - b * b,
                a * b + 0.1,
                a.mul_add(b, -(a * b)),
                { let mut v = a; v += b; v *= a; v -= 1.0; v /= 3.0; v %= 7.0; v },
                a * 1.0 + 0.0,
                // Either of two zeros may be the extreme.
                a.min(b) + 0.0,
                a.max(b) + 0.0,
                a.clamp(-0.25, b.max(1.0)),
                a.abs().sqrt(),
                a.sqrt(),
                a.recip(),
                a.signum(),
                a.copysign(b),
                a.floor(),
                a.ceil(),
                a.trunc(),
                a.fract(),
                a.round(),
                a.round_ties_even(),
                a.rem_euclid(b),
                a.div_euclid(b),
                a.to_degrees(),
                a.to_radians(),
                T::from(u8::from(a < b) | u8::from(a <= b) << 1 | u8::from(a == b) << 2),
                T::from(u8::from(a > b) | u8::from(a >= b) << 1 | u8::from(a != b) << 2),
                T::from(u8::from(a.is_nan()) | u8::from(a.is_finite()) << 1 | u8::from(a.is_infinite()) << 2),
                T::from(u8::from(a.is_normal()) | u8::from(a.is_sign_negative()) << 1),
                T::from(a.is_sign_positive()),
                T::from(a.total_cmp(&b) as i8),
                T::from_bits(a.to_bits() >> 1),
                T::from_le_bytes(a.to_be_bytes()),
                T::from_be_bytes(a.to_le_bytes()),
                a as f32 as T,
                (a as f64 / 3.0) as T,
            ]));
            agree!(edges => |v| {
                let unsigned = (v as u8, v as u16, v as u32, v as u64, v as usize, v as u128);
                (unsigned, (v as i8, v as i16, v as i32, v as i64, v as isize, v as i128))
            });
        }
    };
}

float!(of_f32: f32);
float!(of_f64: f64);

#[test]
fn products_are_rounded_and_subnormals_kept() {
    let (near_one, tiny) = (1.0 + f32::EPSILON, f32::MIN_POSITIVE);
    for dev in crate::devices::devices() {
        let op = impel::op!(|(a, rounded, tiny): (f32, f32, f32)| {
            [a * a - rounded, a.mul_add(a, -rounded), tiny / 4.0, tiny * 0.5 + tiny * 0.25]
        });
        let results = super::mapped(&dev, &[(near_one, near_one * near_one, tiny)], op).unwrap();
        assert_eq!(
            results[0].map(f32::to_bits),
            [0, (f32::EPSILON * f32::EPSILON).to_bits(), 1 << 21, 3 << 21]
        );
    }
}
