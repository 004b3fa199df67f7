//! Programs that work on each item by itself, or keep some of them.

use impel::prelude::*;

use crate::{digits, on_every_device, random};

#[test]
fn arbitrary_transformation() {
    on_every_device(|dev| {
        let (a, b, c) = (dev.upload(&[1, 2, 3])?, dev.upload(&[4, 5, 6])?, dev.upload(&[7, 0, -1])?);
        let results = a.iter().zip(&b).zip(&c).map(op!(|((a, b), c)| a + b * c));
        assert_eq!(results.collect()?.to_vec()?, [29, 2, -3]);
        Ok(())
    });
}

#[test]
fn dot_products_with_zip() {
    fn vectors([x, y, z]: &[DeviceVec<f32>; 3]) -> impl ExactChain<Item = [f32; 3]> {
        x.iter().zip(y).zip(z).map(op!(|((x, y), z)| [x, y, z]))
    }

    on_every_device(|dev| {
        let a = [dev.upload(&[1.0, 0.5])?, dev.upload(&[2.0, 0.0])?, dev.upload(&[3.0, -2.0])?];
        let b = [dev.upload(&[4.0, 8.0])?, dev.upload(&[5.0, 9.0])?, dev.upload(&[6.0, 3.0])?];
        let dots = vectors(&a).zip(vectors(&b)).map(op!(|(a, b)| a[0] * b[0] + a[1] * b[1] + a[2] * b[2]));
        assert_eq!(dots.collect()?.to_vec()?, [32.0, -2.0]);
        Ok(())
    });
}

#[test]
fn fill_copy_sequence() {
    on_every_device(|dev| {
        let mut v = DeviceVec::from_elem(dev, 1, 8)?;
        v.slice_mut(..6).fill(9)?;
        dev.range(0..4).write_to(v.slice_mut(..4))?;
        v.slice_mut(1..3).copy_from_slice(&[-1, -2])?;
        assert_eq!(v.to_vec()?, [0, -1, -2, 3, 9, 9, 1, 1]);
        Ok(())
    });
}

#[test]
fn lambda() {
    fn axpy<T: Number>(a: T) -> impl Op<(T, T), T> {
        op!(move |(x, y): (T, T)| a * x + y)
    }

    on_every_device(|dev| {
        let (x, y) = (dev.upload(&[1.0f32, 2.0])?, dev.upload(&[0.5, 0.25])?);
        assert_eq!(x.iter().zip(&y).map(axpy(3.0)).collect()?.to_vec()?, [3.5, 6.25]);
        Ok(())
    });
}

#[test]
fn raw_reference_cast() {
    #[device]
    fn set(place: &mut i32, value: i32) {
        *place = value;
    }

    // An operator's references are real ones, so there is nothing to cast.
    on_every_device(|dev| {
        let (from, mut to) = (dev.upload(&[4, 5])?, dev.upload(&[0; 2])?);
        to.iter_mut().zip(&from).for_each(op!(|(place, value)| set(place, value)))?;
        assert_eq!(to.to_vec()?, [4, 5]);
        Ok(())
    });
}

#[test]
fn remove_points2d() {
    #[device]
    fn is_in_circle((x, y): (f32, f32)) -> bool {
        x * x + y * y <= 1.0
    }

    let mut points = random(300, |rng| (rng.uniform_f32(-1.0..1.0), rng.uniform_f32(-1.0..1.0)));
    let (xs, ys): (Vec<_>, Vec<_>) = points.iter().copied().unzip();
    points.retain(|&point| is_in_circle(point));
    on_every_device(|dev| {
        let (mut x, mut y) = (dev.upload(&xs)?, dev.upload(&ys)?);
        (&mut x, &mut y).retain(op!(|point| is_in_circle(point)))?;
        assert_eq!((x.to_vec()?, y.to_vec()?), points.iter().copied().unzip());
        Ok(())
    });
}

#[test]
fn saxpy() {
    on_every_device(|dev| {
        let (a, x, mut y) = (2.0, dev.upload(&[1.0f32, 2.0, 3.0])?, dev.upload(&[0.5f32; 3])?);
        let before = dev.counters().launches;

        // Written in two steps, it is still one kernel.
        let scaled = x.iter().map(op!(|x| a * x));
        y.iter_mut().zip(scaled).for_each(op!(|(y, ax)| *y += ax))?;
        assert_eq!(dev.counters().launches - before, 1);
        assert_eq!(y.to_vec()?, [2.5, 4.5, 6.5]);
        Ok(())
    });
}

#[test]
fn stream_compaction() {
    let numbers = digits(200);
    let (odd, even): (Vec<i32>, Vec<i32>) = numbers.iter().partition(|&n| n % 2 == 1);
    on_every_device(|dev| {
        let mut v = dev.upload(&numbers)?;
        assert_eq!(v.iter().filter(op!(|n| n % 2 == 1)).collect()?.to_vec()?, odd);
        v.retain(op!(|n| n % 2 == 0))?;
        assert_eq!(v.to_vec()?, even);
        Ok(())
    });
}
