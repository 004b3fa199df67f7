//! glam's square matrices and quaternions.

use std::mem::offset_of;

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4, Mat3, Mat4, Quat, Vec3, Vec4};

use super::arithmetic;
use super::vector::{add, cross, dot, lanes, mul, row_of_lanes, vector};
use crate::Plain;
use crate::language::Equatable;
use crate::language::method::{assign, by_value, methods_of};
use crate::trace::{Flow, Value};

const COLUMNS: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];

fn columns(matrix: Value) -> Vec<Value> {
    COLUMNS.iter().map_while(|&name| Some(matrix.find_field(name)?.read())).collect()
}

fn matrix(columns: impl IntoIterator<Item = Value>) -> Value {
    Value::record(&Vec::from_iter(COLUMNS.into_iter().zip(columns)))
}

/// The sum of the first columns, each times its lane of `weights`.
fn transform(matrix: Value, weights: Value) -> Value {
    let terms = columns(matrix).into_iter().zip(lanes(weights)).map(|(column, weight)| mul(column, weight));
    terms.reduce(add).expect("a matrix has columns")
}

fn product(a: Value, b: Value) -> Value {
    matrix(columns(b).into_iter().map(|column| transform(a, column)))
}

fn transpose(a: Value) -> Value {
    let columns = columns(a);
    matrix((0..columns.len()).map(|row| vector(columns.iter().map(|&column| lanes(column)[row]))))
}

fn xyz(a: Value) -> Value {
    vector(lanes(a).into_iter().take(3))
}

fn rotate(rotation: Value, point: Value) -> Value {
    let (axis, w) = (xyz(rotation), lanes(rotation)[3]);
    let along = add(mul(point, w * w - dot(axis, axis)), mul(axis, dot(point, axis) * 2));
    add(along, mul(cross(axis, point), w * 2))
}

fn compose(a: Value, b: Value) -> Value {
    let ([u, v], [s, t]) = ([a, b].map(xyz), [a, b].map(|rotation| lanes(rotation)[3]));
    vector(lanes(add(add(mul(v, s), mul(u, t)), cross(u, v))).into_iter().chain([s * t - dot(u, v)]))
}

macro_rules! matrix {
    ($ty:ty, $column:ty, $apply:ident; $($axis:ident),*) => {
        impl Plain for $ty {}
        element_of_fields!(unsafe [] $ty; $(stringify!($axis), offset_of!(Self, $axis), $column;)*);

        arithmetic! { [] $ty, $ty; mul mul_assign = product; }
        operations! { [] $ty, $column; mul(a, b) = transform(a, b); }
        operations! { [] &$ty, $column; mul(a, b) = transform(a, b); }
        methods_of! {
            [] $ty, and references, by_value;
            from_cols($($axis),*) = matrix([$($axis),*]);
            transpose(a) = transpose(a);
            $apply(a, b) = transform(a, b);
        }
    };
}

macro_rules! transforms {
    ($lane:ty, $vec3:ty, $vec4:ty, $mat3:ty, $mat4:ty, $quat:ty) => {
        matrix!($mat3, $vec3, mul_vec3; x_axis, y_axis, z_axis);
        matrix!($mat4, $vec4, mul_vec4; x_axis, y_axis, z_axis, w_axis);
        methods_of! {
            [] $mat4, and references, by_value;
            transform_vector3(a, b) = xyz(transform(a, b));
            transform_point3(a, b) = xyz(add(transform(a, b), columns(a)[3]));
        }

        row_of_lanes!($quat, $lane; x 0, y 1, z 2, w 3);
        arithmetic! { [] $quat, $quat; mul mul_assign = compose; }
        operations! { [] $quat, $vec3; mul(a, b) = rotate(a, b); }
        methods_of! {
            [] $quat, and references, by_value;
            from_xyzw(x, y, z, w) = vector([x, y, z, w]);
            conjugate(a) = vector(lanes(xyz(a)).into_iter().map(|lane| -lane).chain([lanes(a)[3]]));
            mul_vec3(a, b) = rotate(a, b);
        }
    };
}

transforms!(f32, Vec3, Vec4, Mat3, Mat4, Quat);
transforms!(f64, DVec3, DVec4, DMat3, DMat4, DQuat);
