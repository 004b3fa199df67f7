//! Sorts points into the cells of a grid, and finds where each cell's are: a sort by key, then many searches at once.

use impel::prelude::*;
use impel::random::Philox;

type Point = (f32, f32);

/// It covers the unit square.
#[derive(Clone, Copy, Element)]
struct Grid {
    columns: u32,
    rows: u32,
}

#[device]
impl Grid {
    fn cell_of(self, (x, y): Point) -> u32 {
        (y * self.rows as f32) as u32 * self.columns + (x * self.columns as f32) as u32
    }
}

/// Gives the start and the end of each cell's points, which are equal if it has none.
fn sort_into_cells(points: &mut DeviceVec<Point>, grid: Grid) -> impel::Result<DeviceVec<(u32, u32)>> {
    // The cells' numbers are never stored: the sort and the searches compute them as they go.
    let cell = op!(|point: Point| grid.cell_of(point));
    points.sort_by_key(&cell)?;
    let cells = points.device().range(0..grid.columns * grid.rows);
    points.iter().assume_sorted_by_key(&cell).equal_ranges(cells).collect()
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let (grid, mut rng) = (Grid { columns: 16, rows: 8 }, Philox::new(2));
    let loose = Vec::from_iter((0..400).map(|_| (rng.uniform_f32(0.0..1.0), rng.uniform_f32(0.0..1.0))));

    let mut points = dev.upload(&loose)?;
    let ranges = sort_into_cells(&mut points, grid)?.to_vec()?;
    println!("the first cells hold the points at {:?}", &ranges[..4]);

    let points = points.to_vec()?;
    assert_eq!(ranges.len(), 128);
    for (cell, (start, end)) in (0..).zip(ranges) {
        let expected = Vec::from_iter(loose.iter().copied().filter(|&point| grid.cell_of(point) == cell));
        assert_eq!(points[start as usize..end as usize], expected);
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
