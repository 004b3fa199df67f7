#![expect(clippy::op_ref, reason = "each form has a twin of its own")]

use glam::{DQuat, DVec3, DVec4, IVec2, Mat3, Mat4, Quat, UVec4, Vec2, Vec3, Vec4};

use crate::language::pairs;

#[test]
fn float_vectors_have_the_same_bits() {
    let points =
        [Vec3::ZERO, Vec3::new(0.1, -2.7, 3.3), Vec3::new(-1e-3, 7.9, 0.6), Vec3::new(f32::NAN, 1.0, 1e30)];
    agree!(pairs(&points, &points) => |(a, b)| {
        let mut c = a;
        c += b * 0.3;
        c /= 2.0 - b;
        c.z = -a.x;
        let flat = Vec2::new(a.y, b.z);
        (
            [c, -a + &b, a % b, a.cross(b), a.normalize(), a.normalize_or_zero(), a.lerp(b, 0.3), a.reflect(Vec3::Y)],
            [a.min(b), a.max(b), a.clamp(Vec3::splat(-1.0), Vec3::ONE), a.abs(), a.floor(), a.fract(), a.recip()],
            [a.dot(b), a.length(), a.distance(b), a.distance_squared(b), a.min_element(), a.max_element()],
            (a.element_sum(), flat.perp(), flat.perp_dot(b.truncate()), a.as_dvec3().length_recip()),
            (a == b, a.cmplt(b).any(), a.cmpge(b).all(), Vec3::select(a.cmple(b), a, b), a.as_ivec3()),
            (a.extend(2.0) * Vec4::from_array([1.0, 2.0, b.x, 4.0]), b.to_array()),
        )
    });
}

#[test]
fn integer_vectors_have_their_arithmetic() {
    let cells = [IVec2::new(3, -4), IVec2::new(-7, 9)];
    agree!(pairs(&cells, &cells) => |(a, b)| {
        let wide = UVec4::new(1, 2, 3, a.x.unsigned_abs()) * 3;
        ([2 * a - b, a / b, a % 3, a.abs(), a.signum(), a.min(b)], a.dot(b), wide, wide.element_product(), a.as_vec2())
    });
}

#[test]
fn matrices_and_quaternions_transform_points() {
    let linear = Mat3::from_cols_array(&[0.1, 0.2, 0.3, -0.4, 0.5, 0.6, 0.7, -0.8, 0.9]);
    let affine = Mat4::from_translation(Vec3::new(1.5, 2.5, -3.5)) * Mat4::from_mat3(linear);
    // These rotate with no rounding, whose order depends on the host's instructions.
    let (single, double) = (Quat::from_xyzw(0.5, -0.5, 0.5, 0.5), DQuat::from_xyzw(0.5, 0.5, -0.5, 0.5));
    agree!([Vec3::new(1.25, -2.0, 7.0), Vec3::X] => |point| {
        let turned = DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0) * double.conjugate();
        (
            [linear * point, (linear * linear.transpose()).mul_vec3(point), single * point],
            [affine.transform_point3(point), affine.transform_vector3(point), Mat3::from_cols(point, Vec3::Y, point) * point],
            (affine * affine * point.extend(0.3), single * single, turned, turned.mul_vec3(DVec3::Z), DVec4::W * turned.w),
        )
    });
}
