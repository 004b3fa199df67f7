//! Finds the smallest rectangle around some points: a reduction over a struct of your own.

use impel::prelude::*;
use impel::random::Philox;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Rectangle {
    left: f32,
    right: f32,
    bottom: f32,
    top: f32,
}

#[device]
impl Rectangle {
    fn at(x: f32, y: f32) -> Self {
        Self { left: x, right: x, bottom: y, top: y }
    }

    fn join(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            right: self.right.max(other.right),
            bottom: self.bottom.min(other.bottom),
            top: self.top.max(other.top),
        }
    }
}

/// One kernel, which stores no rectangles. A reduction needs no identity, so no points give `None`.
fn bounding_box(points: &DeviceVec<(f32, f32)>) -> impel::Result<Option<Rectangle>> {
    points.iter().map(op!(|(x, y)| Rectangle::at(x, y))).reduce(op!(|a, b| a.join(b)))
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let mut rng = Philox::new(1);
    let mut points =
        Vec::from_iter((0..5000).map(|_| (rng.uniform_f32(0.0..4.0), rng.uniform_f32(0.0..1.0))));
    [points[7], points[4321]] = [(-1.0, 2.0), (5.0, -3.0)];

    let found = bounding_box(&dev.upload(&points)?)?;
    println!("{found:?}");
    assert_eq!(found, Some(Rectangle { left: -1.0, right: 5.0, bottom: -3.0, top: 2.0 }));
    assert_eq!(bounding_box(&DeviceVec::new(dev))?, None);
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
