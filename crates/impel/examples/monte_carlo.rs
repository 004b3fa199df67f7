//! Estimates pi by throwing darts at a quarter of a circle: two ways to draw random numbers in parallel.

use std::f64::consts::PI;

use impel::prelude::*;
use impel::random::Philox;

const PLAYERS: u64 = 256;
const DARTS_EACH: u64 = 32;

/// Each dart takes two of the generator's words.
#[device]
fn hits(mut rng: Philox, darts: u64) -> u64 {
    let mut hits = 0;
    for _ in 0..darts {
        let (x, y) = (rng.uniform_f32(0.0..1.0), rng.uniform_f32(0.0..1.0));
        hits += u64::from(x * x + y * y < 1.0);
    }
    hits
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let rng = Philox::new(4);

    // Each player has a stream of its own. They are independent, so no seed needs hashing.
    let with_streams = dev.range(0..PLAYERS).map(op!(|player| hits(rng.stream(player), DARTS_EACH))).sum()?;

    // Or each skips to its own part of one stream, and together they throw the darts of a serial program.
    let parts = dev.range(0..PLAYERS).map(op!(|player| {
        let mut own = rng;
        own.discard(player * DARTS_EACH * 2);
        hits(own, DARTS_EACH)
    }));
    let with_parts = parts.sum()?;
    assert_eq!(with_parts, hits(rng, PLAYERS * DARTS_EACH));

    for total in [with_streams, with_parts] {
        let estimate = 4.0 * total as f64 / (PLAYERS * DARTS_EACH) as f64;
        println!("pi is about {estimate:.3}");
        assert!((estimate - PI).abs() < 0.06);
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
