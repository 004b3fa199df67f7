//! Makes an indexed mesh of loose triangles: a struct as the key of a sort, a dedup and a search.

use impel::prelude::*;

/// As a `Key`, it is ordered by `x` and then `y`, and sorts by radix. `#[device]` lets a GPU use its `==`.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Element, Key)]
struct Vertex {
    x: f32,
    y: f32,
}

/// Gives the distinct vertices, and the index among them of each corner.
fn weld(corners: &DeviceVec<Vertex>) -> impel::Result<(DeviceVec<Vertex>, DeviceVec<u32>)> {
    let mut vertices = corners.iter().sorted()?;
    vertices.dedup()?;
    let indices = vertices.iter().assume_sorted().lower_bounds(corners).collect()?;
    Ok((vertices, indices))
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    // A square, cut into four triangles that meet at its centre.
    let [a, b, c, d, centre] =
        [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.5, 0.5)].map(|(x, y)| Vertex { x, y });
    let corners =
        dev.upload([[a, b, centre], [b, c, centre], [c, d, centre], [d, a, centre]].as_flattened())?;

    let (vertices, indices) = weld(&corners)?;
    println!("vertices: {vertices:?}\nindices: {indices:?}");
    assert_eq!(vertices.to_vec()?, [a, d, centre, b, c]);
    assert!(vertices.iter().gather(&indices).try_eq(&corners)?);
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
