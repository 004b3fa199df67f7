//! Algorithms on the rows of a matrix of normal floats, which `peers/rows.py` times in PyTorch.

use impel::prelude::*;

use crate::harness::{Case, Entry, Outcome};
use crate::keys::normal;

pub const CASES: [Entry; 20] = [
    ("cumsum rows of 64", |case| cumulative_sum(case, 64)),
    ("cumsum rows of 1000", |case| cumulative_sum(case, 1000)),
    ("cumsum rows of 8000", |case| cumulative_sum(case, 8000)),
    ("cumsum rows of 128000", |case| cumulative_sum(case, 128_000)),
    ("sort rows of 64", |case| sort(case, 64)),
    ("sort rows of 1000", |case| sort(case, 1000)),
    ("sort rows of 8000", |case| sort(case, 8000)),
    ("sort rows of 128000", |case| sort(case, 128_000)),
    ("top 1 rows of 64", |case| top(case, 1, 64)),
    ("top 1 rows of 1000", |case| top(case, 1, 1000)),
    ("top 1 rows of 8000", |case| top(case, 1, 8000)),
    ("top 1 rows of 128000", |case| top(case, 1, 128_000)),
    ("top 8 rows of 64", |case| top(case, 8, 64)),
    ("top 8 rows of 1000", |case| top(case, 8, 1000)),
    ("top 8 rows of 8000", |case| top(case, 8, 8000)),
    ("top 8 rows of 128000", |case| top(case, 8, 128_000)),
    ("top 50 rows of 64", |case| top(case, 50, 64)),
    ("top 50 rows of 1000", |case| top(case, 50, 1000)),
    ("top 50 rows of 8000", |case| top(case, 50, 8000)),
    ("top 50 rows of 128000", |case| top(case, 50, 128_000)),
];

fn matrix(case: &Case) -> impel::Result<DeviceVec<f32>> {
    case.dev.range(0..case.n as u64).map(op!(|index| normal(index) as f32)).collect()
}

fn cumulative_sum(case: &Case, width: usize) -> Outcome {
    let matrix = matrix(case)?;
    let sums = case.time_value(|| {
        let sums = matrix.iter().chunks(width).inclusive_scan(op!(|a, b| a + b)).collect()?;
        case.dev.sync().map(|()| sums)
    })?;
    case.may_differ("PyTorch is the peer");
    let matrix = matrix.to_vec()?;
    let exact = matrix.chunks(width).flat_map(|row| {
        row.iter().scan(0.0, |sum, &value| {
            *sum += f64::from(value);
            Some(*sum)
        })
    });
    let tolerance = 1e-4 * (width as f64).sqrt();
    case.check_by(sums.as_slice(), exact, |found, exact| (f64::from(found) - exact).abs() <= tolerance)
}

/// Like PyTorch's, it leaves the matrix as it is, and gives the values and their columns.
fn sort(case: &Case, width: u32) -> Outcome {
    let matrix = matrix(case)?;
    let (mut values, mut columns) = (matrix.try_clone()?, DeviceVec::from_elem(case.dev, 0u32, case.n)?);
    case.time(|| {
        let numbered = matrix.iter().zip(case.dev.range(0..case.n as u32).map(op!(|index| index % width)));
        numbered.write_to((&mut values, &mut columns))?;
        (&mut values, &mut columns).chunks_mut(width as usize).sort_by_key(op!(|(value, _)| value))
    })?;
    case.may_differ("PyTorch is the peer");
    let matrix = matrix.to_vec()?;
    let expected = matrix.chunks(width as usize).flat_map(|row| {
        let mut numbered: Vec<_> = row.iter().copied().zip(0u32..).collect();
        numbered.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no value is a NaN"));
        numbered
    });
    case.check(values.iter().zip(&columns).collect()?.as_slice(), expected)
}

/// The values in order, and their positions.
fn top(case: &Case, k: usize, width: usize) -> Outcome {
    let matrix = matrix(case)?;
    let (values, positions) = case.time_value(|| {
        let top = matrix.iter().chunks(width).top_k_with_positions::<u32>(k)?;
        case.dev.sync().map(|()| top)
    })?;
    case.may_differ("PyTorch is the peer");
    let matrix = matrix.to_vec()?;
    let expected = matrix.chunks(width).zip((0u32..).step_by(width)).flat_map(|(row, start)| {
        let mut numbered: Vec<_> = row.iter().copied().zip(start..).collect();
        numbered.sort_by(|a, b| b.0.partial_cmp(&a.0).expect("no value is a NaN"));
        numbered.into_iter().take(k)
    });
    case.check(values.iter().zip(&positions).collect()?.as_slice(), expected)
}
