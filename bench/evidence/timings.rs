//! The hazards whose right answer is a time. Each is held against the work that it should be no slower than.

use std::hint::black_box;
use std::time::{Duration, Instant};

use impel::Result;
use impel::prelude::*;

use crate::jobs::mix;
use crate::{Outcome, require};

/// The least time of many calls, each with the work that it leaves on the device.
fn time<R>(dev: &Device, mut call: impl FnMut() -> Result<R>) -> Result<Duration> {
    (0..30).try_fold(Duration::MAX, |least, _| {
        let start = Instant::now();
        black_box(call()?);
        dev.sync().map(|()| least.min(start.elapsed()))
    })
}

pub fn run() -> Outcome {
    let dev = Device::best()?;
    let [holds, fails, count] = early_exit(&dev)?;
    let rows = [
        ("`all` of 10^8 items, against `count`", [holds, count], 1.1),
        ("the same when the first fails", [fails, count], 0.25),
        ("a segment of 2^24 among 10^5 tiny ones, against a flat sort", giant_segment(&dev)?, 2.0),
        ("1,000 sums of 2,000 squares on the CPU, against a loop", small_on_cpu()?, 1.5),
    ];
    let mut is_quick = true;
    for (name, [own, other], most) in rows {
        let ratio = own.div_duration_f64(other);
        println!("{name}: {own:.1?} and {other:.1?}, a ratio of {ratio:.2} where {most} is allowed");
        is_quick &= ratio <= most;
    }
    require(is_quick, "a ratio is too high")
}

fn early_exit(dev: &Device) -> Result<[Duration; 3]> {
    let v = dev.range(0..100_000_000u32).collect()?;
    let all_from = |least: u32| time(dev, || v.iter().all(op!(|n| n >= least)));
    let least = 1;
    Ok([all_from(0)?, all_from(1)?, time(dev, || v.iter().filter(op!(|n| n >= least)).count())?])
}

fn giant_segment(dev: &Device) -> Outcome<[Duration; 2]> {
    let lengths = Vec::from_iter((0..100_000u32).map(|i| if i == 999 { 1 << 24 } else { i % 4 }));
    let segments = Segments::from_lengths(&dev.upload(&lengths)?)?;
    let keys = dev.range(0..segments.items() as u32).map(op!(|i| mix(mix(i)))).collect()?;
    let (mut v, mut expected) = (keys.try_clone()?, keys.to_vec()?);
    let flat = time(dev, || v.copy_from(&keys).and_then(|()| v.sort()))?;
    let segmented = time(dev, || v.copy_from(&keys).and_then(|()| v.segments_mut(&segments).sort()))?;
    segments.offsets().to_vec()?.windows(2).for_each(|ends| expected[ends[0]..ends[1]].sort_unstable());
    require(v.to_vec()? == expected, "the segments are not sorted").map(|()| [segmented, flat])
}

fn small_on_cpu() -> Result<[Duration; 2]> {
    let floats = Vec::from_iter((0..2000).map(|i| i as f32));
    let repeated = |sum: fn(&[f32]) -> Result<f32>| {
        time(&Device::cpu(), || {
            (0..1000).try_for_each(|_| sum(black_box(&floats)).map(|sum| _ = black_box(sum)))
        })
    };
    Ok([repeated(|v| v.par().map(|x| x * x).sum())?, repeated(|v| Ok(v.iter().map(|x| x * x).sum()))?])
}
