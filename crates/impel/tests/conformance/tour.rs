//! One program that meets most of the interface.

use impel::prelude::*;

use crate::devices::devices;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Bounds {
    low: f32,
    high: f32,
}

#[device]
fn widen(a: Bounds, b: Bounds) -> Bounds {
    Bounds { low: a.low.min(b.low), high: a.high.max(b.high) }
}

#[test]
fn the_tour_gives_the_same_answers_everywhere() -> impel::Result<()> {
    for dev in devices() {
        let x = dev.upload(&[3.0f32, 1.0, 2.0])?;
        let mut y = dev.upload(&[1.0f32; 3])?;

        let a = 2.0;
        y.iter_mut().zip(&x).for_each(op!(|(y, x)| *y += a * x))?;
        assert_eq!(y.to_vec()?, [7.0, 3.0, 5.0]);

        let total = y.iter().filter(op!(|v| v > 4.0)).map(op!(|v| v * v)).sum()?;
        assert_eq!(total, 74.0);

        let bounds = x.iter().map(op!(|v| Bounds { low: v, high: v })).reduce(op!(|a, b| widen(a, b)))?;
        assert_eq!(bounds, Some(Bounds { low: 1.0, high: 3.0 }));

        let running = x.iter().inclusive_scan(op!(|a, b| a + b)).collect()?;
        let starts = x.iter().exclusive_scan(10.0, op!(|a, b| a + b)).collect()?;
        assert_eq!((running.to_vec()?, starts.to_vec()?), (vec![3.0, 4.0, 6.0], vec![10.0, 13.0, 14.0]));

        let backwards = dev.range(0..3usize).map(op!(|i| x[2 - i])).collect()?;
        assert_eq!(backwards.to_vec()?, [2.0, 1.0, 3.0]);

        let mut ids = dev.upload(&[30u32, 10, 20])?;
        (&mut ids, &mut y).sort_by_key(op!(|(id, _)| id))?;
        assert_eq!(y.to_vec()?, [3.0, 5.0, 7.0]);
        y.sort_by(op!(|a, b| b.total_cmp(&a)))?;
        assert_eq!(y.to_vec()?, [7.0, 5.0, 3.0]);
        y.sort()?;
        assert_eq!(y.to_vec()?, [3.0, 5.0, 7.0]);
    }
    Ok(())
}
