//! Whole jobs from the examples, on generated data. Each side allocates what it needs on the clock.

#[allow(dead_code, reason = "the search is not timed")]
#[path = "../../crates/impel/examples/wordnet_graph/sparse.rs"]
mod sparse;
#[path = "../../crates/impel/examples/flight_delays/tables.rs"]
mod tables;

use impel::prelude::*;

use self::sparse::Matrix;
use self::tables::{group_by, inner_join};
use crate::harness::{Case, Entry, Outcome, draw};

pub const CASES: [Entry; 3] = [
    // The real tables have a plane for every 100 flights, and 3,322 in all.
    ("job group by and join", |case| flights(case, case.n.div_ceil(100) as u64)),
    ("job group by and join few planes", |case| flights(case, 3322)),
    ("job sparse product", product),
];

const ROUTES: u64 = 224;
/// A row has from 1 to this many entries.
const LONGEST_ROW: u64 = 15;

/// There are `n` flights. One in 36 has no delay, and one in 6 an unknown plane.
fn flights(case: &Case, fleet_len: u64) -> Outcome {
    let numbers = || case.dev.range(0..case.n as u64);
    let routes = numbers().map(op!(|i| draw(i, 1, ROUTES).min(draw(i, 2, ROUTES)) as u16)).collect()?;
    let delay = op!(|i: u64| ((draw(i, 4, 1280) >> draw(i, 5, 6)) as i16 - 60, draw(i, 3, 36) > 0));
    let (delays, are_known) = numbers().map(delay).unzip()?;
    let flown_by = numbers().map(op!(|i| draw(i, 6, fleet_len * 6 / 5) as u32)).collect()?;
    let fleet =
        case.dev.range(0..fleet_len).map(op!(|i| (i * 1_000_000_007 % fleet_len) as u32)).collect()?;
    let (summaries, (flights, planes)) = case.time_value(|| {
        let results =
            (group_by(&routes, (&delays, &are_known), ROUTES as usize)?, inner_join(&flown_by, &fleet)?);
        case.dev.sync().map(|()| results)
    })?;
    let figures = summaries.iter().map(op!(|summary| {
        let [least, median, high, most] = summary.quantiles.map(|delay| i64::from(delay));
        [summary.count as i64, summary.sum, least, median, high, most]
    }));
    case.digest(figures.collect()?.as_slice())?;
    case.digest(flights.as_slice())?;
    case.digest(planes.as_slice())?;
    let known = flown_by.iter().filter(op!(|plane| u64::from(plane) < fleet_len)).count()?;
    let matching =
        flights.iter().zip(&planes).filter(op!(|(flight, plane)| flown_by[flight] == fleet[plane]));
    case.check_value((matching.count()?, flights.len()), || (known, known), PartialEq::eq)
}

/// A matrix is squared, which takes about `n` multiplications. Its entries are near its diagonal, so that some add up.
fn product(case: &Case) -> Outcome {
    let rows = case.n.div_ceil(64) as u64;
    let entries = case.dev.range(0..rows).expand(op!(|row| 1 + draw(row, 1, LONGEST_ROW)));
    let places = entries
        .map(op!(|(row, rank)| (row as u32, ((row + draw(16 * row + rank as u64, 2, 500)) % rows) as u32)));
    let places = places.collect()?;
    let ones = DeviceVec::from_elem(case.dev, 1u32, places.len())?;
    let matrix = Matrix::from_entries(rows as usize, places, ones)?;
    let square = case.time_new(|| matrix.times(&matrix))?;
    case.digest(square.columns.as_slice())?;
    case.digest(square.values.as_slice())?;
    let row_sums = matrix.values.iter().segments(&matrix.rows).sum().collect()?;
    let paths = matrix
        .columns
        .iter()
        .zip(&matrix.values)
        .map(op!(|(column, value)| value * row_sums[column]))
        .sum()?;
    case.check_value(square.values.iter().sum()?, || paths, PartialEq::eq)
}
