//! Ten small steps in a row, as a frame loop has them: they bin values into cells, and total them in two ways.

use impel::prelude::*;

use crate::harness::{Case, Drawn, Entry, Outcome};

pub const CASES: [Entry; 2] = [
    ("ten steps replayed", |case| ten_steps(case, true)),
    ("ten steps called", |case| ten_steps(case, false)),
];

const CELL_BITS: u32 = 10;
const CELLS: usize = 1 << CELL_BITS;

/// The input, the vectors with an item for each of its own, and those with one for each cell.
type Frame = (DeviceVec<u32>, [DeviceVec<u32>; 6], [DeviceVec<u32>; 2]);

fn steps(
    (input, [cells, order, values, within, placed, totals], [ends, counts]): &mut Frame,
) -> impel::Result<()> {
    let dev = input.device();
    input.iter().map(op!(|value| value >> (32 - CELL_BITS))).write_to(&mut *cells)?;
    dev.range(0..input.len() as u32).write_to(&mut *order)?;
    (&mut *cells, &mut *order).sort_by_key(op!(|(cell, _)| cell))?;
    input.iter().gather(&*order).write_to(&mut *values)?;
    cells.iter().assume_sorted().upper_bounds(dev.range(0..CELLS as u32)).write_to(&mut *ends)?;
    ends.iter().adjacent_difference(op!(|end, start| end - start)).write_to(counts)?;
    cells.iter().runs().inclusive_scan(&*values, op!(|a, b| a.wrapping_add(b))).write_to(&mut *within)?;
    order.iter().zip(&*within).scatter(placed)?;
    values.iter().exclusive_scan(0, op!(|a, b| a.wrapping_add(b))).write_to(&mut *totals)?;
    totals.reverse()
}

fn ten_steps(case: &Case, is_replayed: bool) -> Outcome {
    let zeros = |len| DeviceVec::from_elem(case.dev, 0, len);
    let by_item =
        [zeros(case.n)?, zeros(case.n)?, zeros(case.n)?, zeros(case.n)?, zeros(case.n)?, zeros(case.n)?];
    let mut frame = (zeros(case.n)?, by_item, [zeros(CELLS)?, zeros(CELLS)?]);
    let mut graph = is_replayed.then(|| case.dev.record(&mut frame, steps)).transpose()?;
    frame.0.copy_from(u32::on_device(case.dev, case.n, 1)?)?;
    case.time(|| match &mut graph {
        Some(graph) => graph.replay(&mut frame).copied(),
        None => steps(&mut frame),
    })?;

    let (_, [.., placed, totals], [_, counts]) = &frame;
    [counts, placed, totals].into_iter().try_for_each(|output| case.digest(output.as_slice()))?;
    let (cell_of, mut sums, mut sizes) =
        (|value| (value >> (32 - CELL_BITS)) as usize, [0u32; CELLS], [0; CELLS]);
    let running = u32::on_host(case.n, 1).map(|value| {
        sizes[cell_of(value)] += 1;
        sums[cell_of(value)] = sums[cell_of(value)].wrapping_add(value);
        sums[cell_of(value)]
    });
    case.check(placed.as_slice(), running)?;
    case.check(counts.as_slice(), sizes.into_iter())
}
