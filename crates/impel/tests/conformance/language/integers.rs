//! Integers, `bool`, `char` and `Ordering`.

use std::cmp::Ordering;

use super::pairs;

/// Tests one type. An operation that could fault is guarded, or has its operands cut down.
macro_rules! integer {
    ($name:ident: $ty:ident, |$a:ident, $b:ident| [$($own:expr),*]) => {
        #[test]
        #[allow(clippy::unnecessary_cast, reason = "each cast changes nothing for one of the types")]
        fn $name() {
            type T = $ty;
            let mixed = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128;
            let (root, width) = ((1 as T) << (T::BITS / 2), T::BITS as T);
            let edges = [0, 1, 2, 7, width, root, root - 1, mixed as T, T::MAX / 2 + 1, T::MAX, T::MIN, !0, !6];
            each_of!(agree!(pairs(&edges, &edges) => |($a, $b)| [
                $a / 2 + $b / 2,
                ($a | 1) - ($a & $b & 1),
                ($a % 11) * ($b % 11),
                if $b == 0 || $b == !0 { 0 } else { $a / $b },
                if $b == 0 || $b == !0 { 0 } else { $a % $b },
                if $b == 0 || $b == !0 { 0 } else { $a.div_euclid($b) ^ $a.rem_euclid($b).rotate_left(3) },
                $a & $b ^ !($a | 5),
                $a << ($b as u32 % T::BITS),
                $a >> ($b as u8 % T::BITS as u8),
                { let mut v = $a; v /= 4; v += 3; v -= 1; v *= 2; v %= 100; v <<= 1; v >>= 1u64; v |= 8; v &= !2; v ^= $b; v },
                T::from($a < $b) | T::from($a <= $b) << 1 | T::from($a == $b) << 2,
                T::from($a > $b) | T::from($a >= $b) << 1 | T::from($a != $b) << 2,
                $a.cmp(&$b) as T,
                $a.min($b),
                $a.max($b),
                $a.clamp($b.min(5), $b.max(5)),
                $a.wrapping_add($b),
                $a.wrapping_sub($b),
                $a.wrapping_mul($b),
                $a.wrapping_neg(),
                $a.wrapping_shl($b as u32),
                $a.wrapping_shr($b as u32),
                $a.wrapping_pow($b as u32 % 70),
                ($a % 4).pow($b as u32 % 5) + ($a % 3).pow(3),
                { let (v, wrapped) = $a.overflowing_add($b); v ^ T::from(wrapped) },
                { let (v, wrapped) = $a.overflowing_sub($b); v ^ T::from(wrapped) },
                { let (v, wrapped) = $a.overflowing_mul($b); v ^ T::from(wrapped) },
                $a.saturating_add($b),
                $a.saturating_sub($b),
                $a.saturating_mul($b),
                $a.abs_diff($b) as T,
                ($a.count_ones() + 3 * $b.count_zeros()) as T,
                ($a.leading_zeros() + 3 * $b.leading_ones()) as T,
                ($a.trailing_zeros() + 3 * $b.trailing_ones()) as T,
                $a.reverse_bits() ^ $b.swap_bytes(),
                $a.rotate_left($b as u32),
                $a.rotate_right($b as u32),
                $a.max(1).ilog2() as T,
                T::from_le_bytes($a.to_be_bytes()) ^ T::from_be_bytes($b.to_be_bytes()),
                $a.to_le_bytes()[$b as usize % (T::BITS as usize / 8)] as T,
                $a as u8 as T ^ $b as i8 as T,
                $a as u16 as T ^ $b as i16 as T,
                $a as u32 as T ^ $b as i32 as T,
                $a as u64 as T ^ $b as isize as T,
                ($a as i128 >> 70) as T ^ ($b as u128 >> 70) as T,
                ($a as f32).to_bits() as T ^ $b as f32 as T,
                ($a as f64).to_bits() as T ^ $b as f64 as T,
                $($own),*
            ]));
        }
    };
}

macro_rules! unsigned {
    ($($name:ident: $ty:ident),*) => {$(
        integer!($name: $ty, |a, b| [
            a.div_ceil(b.max(1)),
            (a / 2).next_multiple_of(b / 2 + 1),
            (a / 2).next_power_of_two(),
            $ty::from(a.is_multiple_of(b)) + 2 * $ty::from(a.is_power_of_two()),
            a.wrapping_add_signed(b.cast_signed() >> 1)
        ]);
    )*};
}

macro_rules! signed {
    ($($name:ident: $ty:ident),*) => {$(
        integer!($name: $ty, |a, b| [
            -(a | 1) ^ (b | 1).abs(),
            a.wrapping_abs() ^ b.signum(),
            (a.unsigned_abs() >> 1 ^ b.cast_unsigned() >> 2) as $ty,
            $ty::from(a.is_positive()) + 2 * $ty::from(a.is_negative())
        ]);
    )*};
}

unsigned!(of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_u128: u128, of_usize: usize);
signed!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_i128: i128, of_isize: isize);

#[test]
fn of_bool() {
    agree!(pairs(&[false, true], &[false, true]) => |(a, b)| {
        let mut c = a;
        c ^= b;
        c |= !a & b;
        let widened: u64 = a.into();
        let logic = [a & b, a | b, a ^ b, a && b, a || b, !a, c, a.min(b), a.max(b)];
        (logic, [a == b, a != b, a.cmp(&b).is_lt()], a as i8 - b as i8, widened, f32::from(b))
    });
}

#[test]
fn of_characters() {
    macro_rules! classes {
        ($inputs:expr) => {
            agree!($inputs => |c| {
                let letters = [c.is_ascii_lowercase(), c.is_ascii_uppercase(), c.is_ascii_alphabetic()];
                let others = [c.is_ascii_digit(), c.is_ascii_graphic(), c.is_ascii_whitespace()];
                let cases = [c.to_ascii_lowercase(), c.to_ascii_uppercase()];
                (c.is_ascii(), c.is_ascii_alphanumeric(), letters, others, cases, c as u16, char::from(c) < 'é')
            })
        };
    }
    #[allow(clippy::useless_conversion, reason = "it converts the bytes")]
    {
        classes!(Vec::from_iter(0..=u8::MAX));
        classes!(Vec::from_iter(('\0'..'\u{180}').chain(['\u{1f041}', char::MAX])));
    }
}

#[test]
fn of_orderings() {
    let all = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    agree!(pairs(&all, &all) => |(a, b)| {
        let tests = [a.is_lt(), a.is_le(), a.is_eq(), a.is_ne(), a.is_ge(), a.is_gt(), a == Ordering::Less, a < b];
        (a.reverse(), a.then(b), tests, a as i32)
    });
}

#[test]
fn literals_take_the_types_that_rustc_gives_them() {
    agree!([3u8, 200] => |v| {
        let (wide, default) = (1 << 40, 1 << 30);
        let sum: u64 = wide + u64::from(v);
        let extremes = (-128i8, u128::MAX - v as u128, -170141183460469231731687303715884105728i128);
        (sum, (default << 1) as i64, 4_000_000_000_u32 as f32, 0.1 + 0.2, 0.1 + v as f32, b'a' ^ v, extremes)
    });
}

#[test]
fn the_least_short_stays_negative_when_it_is_negated_and_widened() {
    agree!([i16::MIN, -5, 0, i16::MAX] => |v| {
        let results = [v.wrapping_neg(), i32::from(v).abs() as i16, v.wrapping_abs(), 0i16.abs_diff(v) as i16, v.max(v.wrapping_neg())];
        results.map(|result| (i64::from(result), result >> 15, result < 0))
    });
}
