//! Operators, comparisons and traits of the user's own, and structs that are captured whole.

#![expect(clippy::op_ref, reason = "each form has a twin of its own")]

use std::cmp::{Ordering, Reverse};
use std::ops::{Add, AddAssign, Mul, Neg};
use std::sync::atomic::Ordering::Relaxed;

use impel::prelude::*;
use impel::{Atomics, Result, View};

use super::{below, mapped, pairs};
use crate::devices::{devices, is_host};

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
struct Point<T> {
    y: T,
    x: T,
}

#[device]
impl<T: Number> Add for Point<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: Number> AddAssign<T> for Point<T> {
    fn add_assign(&mut self, shift: T) {
        *self = *self + Self { x: shift, y: T::ZERO };
    }
}

#[device]
impl<T: Number> Mul for &Point<T> {
    type Output = T;

    fn mul(self, other: Self) -> T {
        self.x * other.x + self.y * other.y
    }
}

#[device]
impl Mul<Point<f32>> for f32 {
    type Output = Point<f32>;

    fn mul(self, point: Point<f32>) -> Point<f32> {
        Point { x: self * point.x, y: self * point.y }
    }
}

#[device]
impl Neg for Point<f32> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

trait Area {
    fn area(&self) -> f32;
}

#[device]
impl Area for Point<f32> {
    fn area(&self) -> f32 {
        self.x * self.y
    }
}

/// Compares by its last digit.
#[derive(Clone, Copy, Debug, Element)]
struct Digit(u32);

#[device]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

impl Eq for Digit {}

#[device]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Digit {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 10).cmp(&(other.0 % 10))
    }
}

#[test]
fn arithmetic_is_overloaded() {
    agree!([0.5f32, -3.0] => |v| {
        let mut points = [Point { x: v, y: 2.0 }; 2];
        points[usize::from(v > 0.0)] += 1.5;
        let large = points.iter().filter(|point| point.area() > 2.0).count();
        (-(points[0] + 2.0 * points[1]), &points[0] * &points[1], large, Point { x: 1u8, y: 2 } + Point { x: 3, y: 4 })
    });
}

#[test]
fn derived_comparisons_go_field_by_field() {
    let points = pairs(&[0.0, 1.0, f32::NAN], &[-0.0, 1.0]).into_iter().map(|(x, y)| Point { x, y });
    let points = Vec::from_iter(points);
    agree!(pairs(&points, &points) => |(a, b)| [a == b, a != b, a < b, a <= b, a > b, &a >= &b]);
}

#[test]
fn a_types_own_comparisons_hold_inside_other_types() {
    let numbers = [3u32, 13, 21, 9];
    agree!(pairs(&numbers, &numbers) => |(a, b)| {
        let mut digits = [Digit(a), Digit(15), Digit(b)];
        let [a, _, b] = digits;
        digits.sort();
        let comparisons = [a == b, a < b, a >= b, (a, 1) < (b, 2), Some(a) == Some(b), Reverse(a) < Reverse(b)];
        (comparisons, digits, digits.contains(&Digit(1)), *digits.iter().max_by_key(|digit| **digit).unwrap())
    });
}

#[derive(Clone, Copy, Capture)]
struct Rows<'a, T> {
    starts: View<'a, u32>,
    values: View<'a, T>,
}

#[device]
impl<T: Number> Rows<'_, T> {
    fn row(&self, index: usize) -> &[T] {
        &self.values[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

#[derive(Clone, Copy, Capture)]
struct Job<'a> {
    bias: Option<u8>,
    rows: Rows<'a, u32>,
    visits: Atomics<'a, u32>,
}

#[device]
fn visit(job: Job, row: usize) -> u32 {
    job.visits[row % job.visits.len()].fetch_add(1, Relaxed);
    job.rows.row(row).iter().sum::<u32>() + u32::from(job.bias.unwrap_or(0))
}

#[test]
fn structs_of_slices_are_captured_whole() -> Result<()> {
    for dev in devices() {
        let (starts, values, mut visits) =
            (dev.upload(&[0, 2, 2, 5])?, dev.upload(&below(5))?, dev.upload(&[0; 2])?);
        let rows = Rows { starts: starts.as_view(), values: values.as_view() };
        let job = Job { bias: Some(100), rows, visits: visits.as_atomic() };
        assert_eq!(mapped(&dev, &[0, 1, 2], op!(|row| visit(job, row)))?, [101, 100, 109]);
        assert_eq!(visits.to_vec()?, [2, 1]);
    }
    Ok(())
}

#[test]
fn the_host_cannot_take_a_gpus_view_for_empty() -> Result<()> {
    for dev in devices() {
        let items = dev.upload(&[1u8, 2])?;
        let len = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| items.as_view().len()));
        assert_eq!(len.ok(), is_host(&dev).then_some(2));
    }
    Ok(())
}
