//! Programs that make one value of many, or one for each row or column.

use impel::prelude::*;

use crate::{digits, on_every_device, random};

const ROWS: usize = 12;
const COLUMNS: usize = 35;

#[test]
fn max_abs_diff() {
    on_every_device(|dev| {
        let (a, b) = (dev.upload(&[1.0f32, -2.0, 3.0])?, dev.upload(&[1.5, 0.25, 2.0])?);
        assert_eq!(a.iter().zip(&b).map(op!(|(a, b)| (a - b).abs())).max()?, Some(2.25));
        Ok(())
    });
}

#[test]
fn minmax() {
    let numbers = random(500, |rng| rng.uniform_i32(-9999..9999));
    let expected = numbers.iter().copied().min().zip(numbers.iter().copied().max());
    on_every_device(|dev| {
        assert_eq!(dev.upload(&numbers)?.iter().minmax()?, expected);
        Ok(())
    });
}

#[test]
fn norm() {
    on_every_device(|dev| {
        let v = dev.upload(&[2.0f32, -3.0, 6.0])?;
        assert_eq!(v.iter().map(op!(|x| x * x)).sum()?.sqrt(), 7.0);
        Ok(())
    });
}

#[test]
fn padded_grid_reduction() {
    on_every_device(|dev| {
        let (grid, width, pitch) = (dev.upload(&[[4, 2, 7, 99], [3, 8, 5, -99]].concat())?, 3, 4);
        let cells = grid.iter().enumerate().filter(op!(|(i, _)| i % pitch < width));
        assert_eq!(cells.map(op!(|(_, cell)| cell)).minmax()?, Some((2, 8)));
        Ok(())
    });
}

#[test]
fn sum() {
    let numbers = digits(1000);
    on_every_device(|dev| {
        assert_eq!(dev.upload(&numbers)?.iter().sum()?, numbers.iter().sum());
        Ok(())
    });
}

#[test]
fn sum_columns() {
    let cells = digits(ROWS * COLUMNS);
    let expected = Vec::from_iter((0..COLUMNS).map(|c| cells[c..].iter().step_by(COLUMNS).sum::<i32>()));
    on_every_device(|dev| {
        // Neighbouring threads take neighbouring columns, so they read each row together.
        let matrix = dev.upload(&cells)?;
        let sums = dev.range(0..COLUMNS).map(op!(|c| matrix[c..].iter().step_by(COLUMNS).sum::<i32>()));
        assert_eq!(sums.collect()?.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn sum_rows() {
    let cells = digits(ROWS * COLUMNS);
    let expected = Vec::from_iter(cells.chunks(COLUMNS).map(|row| row.iter().sum::<i32>()));
    on_every_device(|dev| {
        assert_eq!(dev.upload(&cells)?.iter().chunks(COLUMNS).sum().collect()?.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn word_count() {
    on_every_device(|dev| {
        for text in ["a stitch  in\ttime,\nsaves nine ", " x", "x", ""] {
            let bytes = dev.upload(text.as_bytes())?;

            // The space in front gives the first byte a neighbour.
            let is_gap = dev.repeat(b' ', 1).chain(&bytes).map(op!(|byte| byte.is_ascii_whitespace()));
            let starts = is_gap.windows().filter(op!(|[was_gap, is_gap]| was_gap && !is_gap));
            assert_eq!(starts.count()?, text.split_whitespace().count());
        }
        Ok(())
    });
}
