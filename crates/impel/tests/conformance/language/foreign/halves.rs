use half::{bf16, f16};

use crate::language::pairs;

#[test]
fn every_half_is_widened_and_every_boundary_is_rounded() {
    let all = Vec::from_iter(0..=u16::MAX);
    agree!(all => |bits| {
        let (a, b) = (f16::from_bits(bits), bf16::from_bits(bits));
        let tests = [a.is_nan(), a.is_finite(), a.is_infinite(), b.is_nan(), b.is_finite(), b.is_infinite()];
        let near = |x: f32, by: u32| f32::from_bits(x.to_bits().wrapping_add(by));
        let narrowed = [0xfff, 0x1000, 0x1001].map(|by| f16::from_f32(near(a.to_f32(), by)));
        let brained = [0x7fff, 0x8000, 0x8001].map(|by| bf16::from_f32(near(b.to_f32(), by)));
        let between = f16::from_f32((a.to_f32() + f16::from_bits(bits ^ 1).to_f32()) / 2.0);
        (f32::from(a), b.to_f64(), tests, narrowed, brained, between, f16::from_f32(b.to_f32()), (-a).to_bits())
    });
}

#[test]
fn halves_have_arithmetic_and_an_order() {
    macro_rules! of {
        ($($ty:ty),*) => {$(
            let numbers = [0.0, -0.0, 1.0, -0.3, 7.77, 6e-8, 60000.0, f32::INFINITY, f32::NAN].map(<$ty>::from_f32);
            agree!(pairs(&numbers, &numbers) => |(a, b)| {
                let mut total = a;
                total += b * <$ty>::ONE;
                ([total, a - b, a * &b, &a / b, a % b, a.min(b), a.max(b)], [a == b, a < b, a >= b])
            });
        )*};
    }
    of!(f16, bf16);
}
