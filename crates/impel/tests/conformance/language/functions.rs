//! `#[device]` functions and methods.

use impel::prelude::*;

use self::geometry::{Vector, length};
use super::{below, pairs};

mod geometry {
    use impel::prelude::*;

    #[derive(Clone, Copy, Debug, Element)]
    pub struct Vector<T> {
        pub x: T,
        pub y: T,
    }

    #[device]
    impl<T: Number> Vector<T> {
        pub const ORIGIN: Self = Self { x: T::ZERO, y: T::ZERO };

        pub fn new(x: T, y: T) -> Self {
            Self { x, y }
        }

        pub fn dot(&self, other: &Self) -> T {
            self.x * other.x + self.y * other.y
        }

        pub fn shift(&mut self, by: T) {
            self.x += by;
            self.y -= by;
        }

        #[cfg(false)]
        pub fn absent(&self) -> Missing {}

        /// A name that numbers have too.
        pub fn max(mut self, other: Self) -> Self {
            self.shift(T::ONE);
            if self.dot(&self) > Self::dot(&other, &other) { self } else { other }
        }
    }

    #[device]
    pub fn length(v: Vector<f32>) -> f32 {
        self::square(v).sqrt()
    }

    #[device]
    pub(super) fn square<T: Number>(v: Vector<T>) -> T {
        v.dot(&v)
    }
}

#[device]
const fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[device]
fn horner<T, const N: usize>(coefficients: [T; N], x: T) -> T
where
    T: Number,
{
    let mut sum = T::ZERO;
    for i in 0..N {
        sum = sum * x + coefficients[N - 1 - i];
    }
    sum
}

#[device]
fn lower_bound(mut items: &[u32], key: u32) -> usize {
    let mut skipped = 0;
    while !items.is_empty() {
        let half = items.len() / 2;
        if *middle(items) < key {
            skipped += half + 1;
            items = &items[half + 1..];
        } else {
            items = &items[..half];
        }
    }
    skipped
}

#[device]
fn sort(items: &mut [u32], swaps: &mut u32) {
    for end in 1..items.len() {
        for at in (0..end).rev() {
            if items[at] <= items[at + 1] {
                break;
            }
            items.swap(at, at + 1);
            *swaps += 1;
        }
    }
}

#[device]
fn middle(items: &[u32]) -> &u32 {
    &items[items.len() / 2]
}

#[device]
fn iterate(start: u32, times: u32, mut step: impl FnMut(u32) -> u32) -> u32 {
    let mut value = start;
    for _ in 0..times {
        value = step(value);
    }
    value
}

#[test]
fn functions_are_generic_and_live_in_any_module() {
    agree!(pairs(&below(5), &[0u32, 6, 9]) => |(a, b)| {
        let gcd = if a > 2 {
            let gcd = gcd(a, b);
            gcd * gcd
        } else {
            gcd(b, 4)
        };
        let polynomials = (horner([1, 2, 3], a), horner::<f64, 2>([0.1, 0.7], b.into()));
        (gcd, polynomials, length(Vector { x: a as f32, y: 4.0 }), geometry::square(Vector { x: a, y: b }))
    });
}

#[test]
fn methods_take_self_in_every_way() {
    agree!([-2i64, 0, 5] => |v| {
        let mut vectors = [Vector::<i64>::new(v, 1), Vector::ORIGIN];
        vectors[usize::from(v > 0)].shift(3);
        for vector in &mut vectors {
            vector.shift(v);
        }
        (vectors[0].max(vectors[1]), vectors, vectors[0].dot(&vectors[1]))
    });
}

#[test]
fn slice_parameters_take_vectors_and_arrays() {
    let table = [1u32, 3, 3, 8, 20];
    agree!(below(10), with [table] => |v| {
        let (mut items, mut swaps) = ([7, v, 2, 9 - v], 0);
        sort(&mut items[1..], &mut swaps);
        sort(&mut items, &mut swaps);
        let bounds = [lower_bound(&table, v), lower_bound(&table[2..], v), lower_bound(&items, 5)];
        (items, swaps, bounds, middle(&table) + *middle(&items))
    });
}

#[test]
fn functions_take_closures() {
    agree!(below(6) => |v| {
        let mut calls = 0;
        let result = iterate(1, v, |x| {
            calls += 1;
            iterate(x, 2, |y| y + v)
        });
        (result, calls)
    });
}
