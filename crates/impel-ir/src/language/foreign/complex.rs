//! `Complex<f32>` and `Complex<f64>`.

use std::f64::consts::{LN_2, LN_10};
use std::mem::offset_of;
use std::ops::{Add, Div, Mul, Neg, Sub};

use num_complex::Complex;

use super::arithmetic;
use crate::Unary::{self, Abs, Cos, Cosh, Exp, Exp2, Ln, Sin, Sinh, Sqrt};
use crate::language::float::{is_finite, is_negative};
use crate::language::method::{assign, by_value, methods_of};
use crate::language::number::times_power;
use crate::language::operators::scalar;
use crate::language::{Equatable, Float, equal_fields};
use crate::trace::{Flow, Value, select};
use crate::{Binary, Element, Plain, Scalar};

impl<T> Plain for Complex<T> {}
element_of_fields!(unsafe [T: Element] Complex<T>; "re", offset_of!(Self, re), T; "im", offset_of!(Self, im), T;);

/// A traced complex number.
#[derive(Clone, Copy)]
struct Z {
    re: Value,
    im: Value,
}

fn z(value: Value) -> Z {
    Z { re: value.field("re").read(), im: value.field("im").read() }
}

fn new(re: Value, im: Value) -> Z {
    Z { re, im }
}

fn polar(radius: Value, angle: Value) -> Z {
    new(radius * angle.unary(Cos), radius * angle.unary(Sin))
}

fn real(number: f64, ty: Scalar) -> Value {
    Value::constant(number).convert(ty)
}

impl Z {
    fn value(self) -> Value {
        Value::record(&[("re", self.re), ("im", self.im)])
    }

    /// A constant of the same type.
    fn like(self, re: f64, im: f64) -> Self {
        new(real(re, self.re.ty()), real(im, self.re.ty()))
    }

    /// This number, but `special` where `condition` holds.
    fn unless(self, condition: Value, special: Self) -> Self {
        z(select(condition, special.value(), self.value()))
    }

    fn is(self, re: f64, im: f64) -> Value {
        let other = self.like(re, im);
        self.re.eq(other.re) & self.im.eq(other.im)
    }

    fn scale(self, factor: Value) -> Self {
        new(self.re * factor, self.im * factor)
    }

    fn unscale(self, divisor: Value) -> Self {
        new(self.re / divisor, self.im / divisor)
    }

    fn conj(self) -> Self {
        new(self.re, -self.im)
    }

    fn norm_sqr(self) -> Value {
        self.re * self.re + self.im * self.im
    }

    fn norm(self) -> Value {
        self.re.binary(Binary::Hypot, self.im)
    }

    fn arg(self) -> Value {
        self.im.binary(Binary::Atan2, self.re)
    }

    fn inv(self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    fn finv(self) -> Self {
        self.conj().unscale(self.norm()).unscale(self.norm())
    }

    fn powu(self, exponent: Value) -> Self {
        z(times_power(self.like(1.0, 0.0).value(), self.value(), exponent, &|a, b| (z(a) * z(b)).value()))
    }

    fn powi(self, exponent: Value) -> Self {
        let is_inverted = exponent.lt(0);
        self.unless(is_inverted, self.inv())
            .powu(select(is_inverted, -exponent, exponent).convert(Scalar::U32))
    }

    fn exp(self) -> Self {
        let Self { re, im } = self;
        let (is_huge, has_no_angle) = (re.eq(real(f64::INFINITY, re.ty())), !is_finite(im));
        polar(re.unary(Exp), im)
            .unless((is_huge | re.ne(re)) & im.eq(0), self)
            .unless(is_huge & has_no_angle, self.like(f64::INFINITY, f64::NAN))
            .unless(re.eq(real(f64::NEG_INFINITY, re.ty())) & has_no_angle, self.like(0.0, 0.0))
    }

    fn ln(self) -> Self {
        new(self.norm().unary(Ln), self.arg())
    }

    /// On the axes it is exact, and a zero's sign picks the side of the cut.
    fn sqrt(self) -> Self {
        let Self { re, im } = self;
        let on_the_side = |x: Value| select(is_negative(im), -x, x);
        let (root, diagonal) = (re.unary(Abs).unary(Sqrt), (im.unary(Abs) / 2).unary(Sqrt));
        let of_real = new(root, im).unless(is_negative(re), new(re.zeroed(), on_the_side(root)));
        polar(self.norm().unary(Sqrt), self.arg() / 2)
            .unless(re.eq(0), new(diagonal, on_the_side(diagonal)))
            .unless(im.eq(0), of_real)
    }

    /// `a(re) b(im) + i c(re) d(im)`.
    fn products(self, [a, b, c, d]: [Unary; 4]) -> Self {
        new(self.re.unary(a) * self.im.unary(b), self.re.unary(c) * self.im.unary(d))
    }

    /// `(a(2 re) + i b(2 im)) / (c(2 re) + d(2 im))`.
    fn quotient(self, [a, b, c, d]: [Unary; 4]) -> Self {
        let Self { re, im } = self + self;
        new(re.unary(a), im.unary(b)).unscale(re.unary(c) + im.unary(d))
    }

    /// Gives a formula this number, 1, 2 and i.
    fn by(self, formula: fn(Self, [Self; 3]) -> Self) -> Value {
        formula(self, [self.like(1.0, 0.0), self.like(2.0, 0.0), self.like(0.0, 1.0)]).value()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident($a:ident, $b:ident) = $body:expr;)*) => {$(
        impl $name for Z {
            type Output = Self;

            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Add add(a, b) = new(a.re + b.re, a.im + b.im);
    Sub sub(a, b) = new(a.re - b.re, a.im - b.im);
    Mul mul(a, b) = new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div div(a, b) = new(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im).unscale(b.norm_sqr());
}

impl Neg for Z {
    type Output = Self;

    fn neg(self) -> Self {
        new(-self.re, -self.im)
    }
}

/// The operators with a complex number, which may be a reference, on one side or on both.
macro_rules! with_complex {
    ($complex:ty) => {
        arithmetic! {
            [T: Float] Complex<T>, $complex;
            add add_assign = |a, b| (z(a) + z(b)).value();
            sub sub_assign = |a, b| (z(a) - z(b)).value();
            mul mul_assign = |a, b| (z(a) * z(b)).value();
            div div_assign = |a, b| (z(a) / z(b)).value();
        }

        operations! {
            [T: Float, Real: Float] Real, $complex;
            add(x, b) = new(by_value(x) + z(b).re, z(b).im).value();
            sub(x, b) = new(by_value(x) - z(b).re, z(b).im.zeroed() - z(b).im).value();
            mul(x, b) = z(b).scale(by_value(x)).value();
            div(x, b) = {
                let Z { re, im } = z(b).scale(by_value(x)).unscale(z(b).norm_sqr());
                new(re, im.zeroed() - im).value()
            };
        }

        operations! { [T: Float] $complex, (); neg(a) = (-z(a)).value(); }
    };
}

with_complex!(Complex<T>);
with_complex!(&Complex<T>);

arithmetic! {
    [T: Float, Real: Float] Complex<T>, Real;
    add add_assign = |a, x: Value| new(z(a).re + x, z(a).im).value();
    sub sub_assign = |a, x: Value| new(z(a).re - x, z(a).im).value();
    mul mul_assign = |a, x| z(a).scale(x).value();
    div div_assign = |a, x| z(a).unscale(x).value();
}

#[diagnostic::do_not_recommend]
impl<T: Equatable> Equatable for Complex<T> {
    type Model = Complex<T::Model>;

    fn equal(a: Value, b: Value) -> Flow {
        equal_fields(&[("re".into(), T::equal), ("im".into(), T::equal)], a, b)
    }
}

methods_of! {
    [T: Float] Complex<T>, by_value;
    new(re, im) = new(re, im).value();
    i() = new(real(0.0, scalar::<T>()), real(1.0, scalar::<T>())).value();
    cis(angle) = new(angle.unary(Cos), angle.unary(Sin)).value();
    from_polar(radius, angle) = polar(radius, angle).value();
}

methods_of! {
    [T: Float] Complex<T>, and references, by_value;
    conj(a) = z(a).conj().value();
    scale(a, factor) = z(a).scale(factor).value();
    unscale(a, divisor) = z(a).unscale(divisor).value();
    inv(a) = z(a).inv().value();
    finv(a) = z(a).finv().value();
    fdiv(a, b) = (z(a) * z(b).finv()).value();
    norm(a) = z(a).norm();
    norm_sqr(a) = z(a).norm_sqr();
    l1_norm(a) = z(a).re.unary(Abs) + z(a).im.unary(Abs);
    arg(a) = z(a).arg();
    to_polar(a) = Value::tuple(&[z(a).norm(), z(a).arg()]);
    is_nan(a) = z(a).re.ne(z(a).re) | z(a).im.ne(z(a).im);
    is_finite(a) = is_finite(z(a).re) & is_finite(z(a).im);

    exp(a) = z(a).exp().value();
    exp2(a) = polar(z(a).re.unary(Exp2), z(a).im * real(LN_2, scalar::<T>())).value();
    ln(a) = z(a).ln().value();
    log(a, base) = z(a).ln().unscale(base.unary(Ln)).value();
    log2(a) = z(a).ln().unscale(real(LN_2, scalar::<T>())).value();
    log10(a) = z(a).ln().unscale(real(LN_10, scalar::<T>())).value();
    sqrt(a) = z(a).sqrt().value();
    powu(a, exponent) = z(a).powu(exponent).value();
    powi(a, exponent) = z(a).powi(exponent).value();
    powf(a, exponent) = polar(z(a).norm().binary(Binary::Powf, exponent), z(a).arg() * exponent)
        .unless(exponent.eq(0), z(a).like(1.0, 0.0))
        .value();
    powc(a, b) = (z(b) * z(a).ln()).exp().unless(z(b).is(0.0, 0.0), z(a).like(1.0, 0.0)).value();

    sin(a) = z(a).products([Sin, Cosh, Cos, Sinh]).value();
    cos(a) = z(a).products([Cos, Cosh, Sin, Sinh]).conj().value();
    tan(a) = z(a).quotient([Sin, Sinh, Cos, Cosh]).value();
    sinh(a) = z(a).products([Sinh, Cos, Cosh, Sin]).value();
    cosh(a) = z(a).products([Cosh, Cos, Sinh, Sin]).value();
    tanh(a) = z(a).quotient([Sinh, Sin, Cosh, Cos]).value();
    asin(a) = z(a).by(|a, [one, _, i]| -i * ((one - a * a).sqrt() + i * a).ln());
    acos(a) = z(a).by(|a, [one, _, i]| -i * (i * (one - a * a).sqrt() + a).ln());
    atan(a) = z(a).by(|a, [one, two, i]| {
        let pole = new(a.re.zeroed(), a.im / a.re.zeroed());
        (((one + i * a).ln() - (one - i * a).ln()) / (two * i)).unless(a.is(0.0, 1.0) | a.is(0.0, -1.0), pole)
    });
    asinh(a) = z(a).by(|a, [one, ..]| (a + (one + a * a).sqrt()).ln());
    acosh(a) = z(a).by(|a, [one, two, _]| two * (((a + one) / two).sqrt() + ((a - one) / two).sqrt()).ln());
    atanh(a) = z(a).by(|a, [one, two, _]| {
        let pole = new(a.re / a.im.zeroed(), a.im.zeroed());
        (((one + a).ln() - (one - a).ln()) / two).unless(a.is(1.0, 0.0) | a.is(-1.0, 0.0), pole)
    });
}
