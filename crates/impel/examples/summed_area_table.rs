//! Sums the rectangle above and to the left of each pixel: scans of rows, reading through a lazy transpose.

use impel::prelude::*;

const WIDTH: usize = 30;
const HEIGHT: usize = 20;

/// Yields the running totals down each column of a matrix, one column after another: so, transposed.
fn scan_columns(matrix: &DeviceVec<u32>, width: usize) -> impel::Result<DeviceVec<u32>> {
    let height = matrix.len() / width;
    let by_columns =
        matrix.device().range(0..matrix.len()).map(op!(|i| matrix[i % height * width + i / height]));
    by_columns.chunks(height).inclusive_scan(op!(|a, b| a + b)).collect()
}

/// The second pass sums along the image's rows, and transposes it back.
fn summed_areas(image: &DeviceVec<u32>) -> impel::Result<DeviceVec<u32>> {
    scan_columns(&scan_columns(image, WIDTH)?, HEIGHT)
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let image = Vec::from_iter((0..(WIDTH * HEIGHT) as u32).map(|i| i * i % 11));
    let table = summed_areas(&dev.upload(&image)?)?.to_vec()?;
    for row in table.chunks(WIDTH).take(4) {
        println!("{:3?} ...", &row[..8]);
    }

    assert_eq!(table.len(), image.len());
    for (i, area) in table.into_iter().enumerate() {
        let rectangle = image.chunks(WIDTH).take(i / WIDTH + 1).flat_map(|row| &row[..=i % WIDTH]);
        assert_eq!(area, rectangle.sum());
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
