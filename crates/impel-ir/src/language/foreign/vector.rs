//! glam's vectors of `f32`, `f64`, `i32` and `u32`.

use glam::*;

use super::arithmetic;
use crate::language::float::{is_finite, recip};
use crate::language::method::{assign, by_value, methods_of};
use crate::language::{Equatable, Method, Operator, Primitive, name, negate, operate};
use crate::trace::{Flow, Value, select};
use crate::{Plain, Scalar, Unary};

const AXES: [&str; 4] = ["x", "y", "z", "w"];

pub(super) fn lanes(vector: Value) -> Vec<Value> {
    AXES.iter().map_while(|&axis| Some(vector.find_field(axis)?.read())).collect()
}

pub(super) fn vector(lanes: impl IntoIterator<Item = Value>) -> Value {
    Value::record(&Vec::from_iter(AXES.into_iter().zip(lanes)))
}

fn map(a: Value, change: impl Fn(Value) -> Value) -> Value {
    vector(lanes(a).into_iter().map(change))
}

/// `combine` lane by lane. A number on either side stands for every lane.
fn zip(a: Value, b: Value, combine: impl Fn(Value, Value) -> Value) -> Value {
    match (a.is_scalar(), b.is_scalar()) {
        (true, _) => map(b, |b| combine(a, b)),
        (_, true) => map(a, |a| combine(a, b)),
        _ => vector(lanes(a).into_iter().zip(lanes(b)).map(|(a, b)| combine(a, b))),
    }
}

fn reduce(a: Value, combine: impl Fn(Value, Value) -> Value) -> Value {
    lanes(a).into_iter().reduce(combine).expect("a vector has lanes")
}

fn apply(operator: Operator, a: Value, b: Value) -> Value {
    zip(a, b, |a, b| operate(operator, a, b))
}

pub(super) fn add(a: Value, b: Value) -> Value {
    apply(Operator::Add, a, b)
}

fn sub(a: Value, b: Value) -> Value {
    apply(Operator::Sub, a, b)
}

pub(super) fn mul(a: Value, b: Value) -> Value {
    apply(Operator::Mul, a, b)
}

fn sum(a: Value) -> Value {
    reduce(a, |a, b| operate(Operator::Add, a, b))
}

pub(super) fn dot(a: Value, b: Value) -> Value {
    sum(mul(a, b))
}

pub(super) fn cross(a: Value, b: Value) -> Value {
    let turned = |a: Value, by: usize| vector((0..3).map(|axis| lanes(a)[(axis + by) % 3]));
    sub(mul(turned(a, 1), turned(b, 2)), mul(turned(a, 2), turned(b, 1)))
}

fn length(a: Value) -> Value {
    dot(a, a).unary(Unary::Sqrt)
}

fn normalize_or_zero(a: Value) -> Value {
    let factor = recip(length(a));
    select(is_finite(factor) & factor.gt(0), mul(a, factor), a.zeroed())
}

/// With a NaN, these give the second, as the CPU's instructions do.
fn min(a: Value, b: Value) -> Value {
    select(a.lt(b), a, b)
}

fn max(a: Value, b: Value) -> Value {
    select(a.gt(b), a, b)
}

/// The number's method of this name, on each lane.
fn each<const NAME: u64, T: Method<NAME>>(a: Value) -> Flow {
    lanes(a).into_iter().map(|lane| T::trace(&[lane])).collect::<Option<Vec<_>>>().map(vector)
}

/// A vector or a number, either of which can be the right operand of a vector.
pub trait Operand {}

impl<T: Operand> Operand for &T {}
impl Operand for f32 {}
impl Operand for f64 {}
impl Operand for i32 {}
impl Operand for u32 {}

/// A vector, or a reference to one. Names that no other kind of type has are defined once, by this bound.
pub trait Vector {
    /// How many lanes it has.
    const LANES: usize;
}

impl<T: Vector> Vector for &T {
    const LANES: usize = T::LANES;
}

impl<T: Vector> Vector for &mut T {
    const LANES: usize = T::LANES;
}

methods_of! {
    [T: Vector] T, by_value;
    splat(lane) = vector([lane; 4].into_iter().take(T::LANES));
    from_array(array) = vector(array.items().into_iter().map(Value::read));
    to_array(a) = Value::array(&lanes(a));
    extend(a, lane) = vector(lanes(a).into_iter().chain([lane]));
    truncate(a) = vector(lanes(a).into_iter().take(T::LANES - 1));

    dot(a, b) = dot(a, b);
    cross(a, b) = cross(a, b);
    perp(a) = vector([negate(lanes(a)[1]), lanes(a)[0]]);
    perp_dot(a, b) = {
        let products = lanes(mul(a, vector(lanes(b).into_iter().rev())));
        operate(Operator::Sub, products[0], products[1])
    };
    length(a) = length(a);
    length_squared(a) = dot(a, a);
    length_recip(a) = recip(length(a));
    distance(a, b) = length(sub(a, b));
    distance_squared(a, b) = dot(sub(a, b), sub(a, b));
    normalize(a) = mul(a, recip(length(a)));
    normalize_or_zero(a) = normalize_or_zero(a);
    reflect(a, normal) = sub(a, mul(dot(a, normal) * 2, normal));
    lerp(a, b, share) = add(mul(a, share.zeroed() + 1 - share), mul(b, share));
    element_sum(a) = sum(a);
    element_product(a) = reduce(a, |a, b| operate(Operator::Mul, a, b));
    min_element(a) = reduce(a, min);
    max_element(a) = reduce(a, max);

    cmpeq(a, b) = apply(Operator::Eq, a, b);
    cmpne(a, b) = apply(Operator::Ne, a, b);
    cmplt(a, b) = apply(Operator::Lt, a, b);
    cmple(a, b) = apply(Operator::Le, a, b);
    cmpgt(a, b) = apply(Operator::Gt, a, b);
    cmpge(a, b) = apply(Operator::Ge, a, b);
    select(mask, a, b) = vector((0..T::LANES).map(|at| select(lanes(mask)[at], lanes(a)[at], lanes(b)[at])));
}

macro_rules! conversions {
    ($($scalar:ident: $($name:ident),*;)*) => {
        methods_of! { [T: Vector] T, by_value; $($($name(a) = map(a, |lane| lane.convert(Scalar::$scalar));)*)* }
    };
}

conversions! {
    F32: as_vec2, as_vec3, as_vec4;
    F64: as_dvec2, as_dvec3, as_dvec4;
    I32: as_ivec2, as_ivec3, as_ivec4;
    U32: as_uvec2, as_uvec3, as_uvec4;
}

macro_rules! masks {
    ($($ty:ty),*) => {$(
        methods_of! {
            [] $ty, by_value;
            any(mask) = reduce(mask, |a, b| a | b);
            all(mask) = reduce(mask, |a, b| a & b);
        }
    )*};
}

masks!(BVec2, BVec3, BVec4, BVec4A);

/// Makes an element of a type that is its lanes in a row, and compares it by them.
macro_rules! row_of_lanes {
    ($ty:ty, $lane:ty; $($axis:ident $index:literal),*) => {
        const _: () = assert!(size_of::<$ty>() == [$($index),*].len() * size_of::<$lane>());

        impl Plain for $ty {}
        element_of_fields!(unsafe [] $ty; $(stringify!($axis), { $index * size_of::<$lane>() }, $lane;)*);

        #[diagnostic::do_not_recommend]
        impl Equatable for $ty {
            type Model = Self;

            fn equal(a: Value, b: Value) -> Flow {
                crate::language::equal_fields(&[$((stringify!($axis).into(), <$lane>::equal)),*], a, b)
            }
        }
    };
}

pub(super) use row_of_lanes;

macro_rules! vectors {
    ($lane:ty, [$($own:ident)*]: $two:ty, $three:ty, $four:ty) => {
        vectors!(@one $two, $lane, [$($own)*]; x 0, y 1);
        vectors!(@one $three, $lane, [$($own)*]; x 0, y 1, z 2);
        vectors!(@one $four, $lane, [$($own)*]; x 0, y 1, z 2, w 3);
    };
    (@one $ty:ty, $lane:ty, [$($own:ident)*]; $($axis:ident $index:literal),*) => {
        row_of_lanes!($ty, $lane; $($axis $index),*);

        impl Operand for $ty {}

        impl Vector for $ty {
            const LANES: usize = [$($index),*].len();
        }

        arithmetic! {
            [R: Operand] $ty, R;
            add add_assign = add;
            sub sub_assign = sub;
            mul mul_assign = mul;
            div div_assign = |a, b| apply(Operator::Div, a, b);
            rem rem_assign = |a, b| apply(Operator::Rem, a, b);
        }

        operations! {
            [L: Primitive] L, $ty;
            add(a, b) = add(by_value(a), b);
            sub(a, b) = sub(by_value(a), b);
            mul(a, b) = mul(by_value(a), b);
            div(a, b) = apply(Operator::Div, by_value(a), b);
        }

        operations! { [] $ty, (); neg(a) = map(a, negate); }
        methods_of! { [] $ty, by_value; new($($axis),*) = vector([$($axis),*]); }
        vectors!(@shared $ty, $lane, $($own)*);
        vectors!(@shared &$ty, $lane, $($own)*);
    };
    (@shared $ty:ty, $lane:ty, $($own:ident)*) => {
        methods_of! {
            [] $ty, by_value;
            min(a, b) = zip(a, b, min);
            max(a, b) = zip(a, b, max);
            clamp(a, low, high) = zip(zip(a, low, max), high, min);
            $($own(a) = each::<{ name(stringify!($own)) }, $lane>(a)?;)*
        }
    };
}

vectors!(f32, [abs signum floor ceil trunc fract recip]: Vec2, Vec3, Vec4);
vectors!(f64, [abs signum floor ceil trunc fract recip]: DVec2, DVec3, DVec4);
vectors!(i32, [abs signum]: IVec2, IVec3, IVec4);
vectors!(u32, []: UVec2, UVec3, UVec4);
