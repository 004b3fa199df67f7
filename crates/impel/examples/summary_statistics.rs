//! Finds the count, extremes, mean, variance, skewness and kurtosis of samples in one pass: a struct with its own `+`.

use std::ops::Add;

use impel::prelude::*;
use impel::random::Philox;

#[derive(Clone, Copy, Element)]
struct Summary {
    count: f64,
    least: f64,
    greatest: f64,
    mean: f64,
    /// The sums of these powers of the samples' distances from the mean.
    squares: f64,
    cubes: f64,
    fourths: f64,
}

#[device]
impl Summary {
    fn of(x: f64) -> Self {
        Self { count: 1.0, least: x, greatest: x, mean: x, squares: 0.0, cubes: 0.0, fourths: 0.0 }
    }

    /// The three sums, about another centre. They follow from the binomial theorem, as the distances sum to 0.
    fn sums_about(self, centre: f64) -> [f64; 3] {
        let (n, d) = (self.count, self.mean - centre);
        [
            self.squares + n * d * d,
            self.cubes + d * (3.0 * self.squares + n * d * d),
            self.fourths + d * (4.0 * self.cubes + d * (6.0 * self.squares + n * d * d)),
        ]
    }
}

#[device]
impl Add for Summary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let count = self.count + other.count;
        let mean = self.mean + (other.mean - self.mean) * other.count / count;
        let (a, b) = (self.sums_about(mean), other.sums_about(mean));
        let (least, greatest) = (self.least.min(other.least), self.greatest.max(other.greatest));
        Self { count, least, greatest, mean, squares: a[0] + b[0], cubes: a[1] + b[1], fourths: a[2] + b[2] }
    }
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    // So far from 0, sums of the samples' own powers would lose every digit.
    let mut rng = Philox::new(5);
    let samples = Vec::from_iter((0..3000).map(|_| 1e6 + rng.normal_f64(0.0, 0.5).exp()));

    let summary = dev.upload(&samples)?.iter().map(op!(|x| Summary::of(x))).reduce(op!(|a, b| a + b))?;
    let Summary { count, least, greatest, mean, squares, cubes, fourths } =
        summary.expect("there are samples");
    let variance = squares / count;
    let (skewness, kurtosis) = (cubes / count / variance.powf(1.5), fourths / count / variance.powi(2));
    println!("{count} samples from {least:.3} to {greatest:.3}, with a mean of {mean:.3}");
    println!("variance {variance:.3}, skewness {skewness:.3}, kurtosis {kurtosis:.3}");

    let mut sorted = samples;
    sorted.sort_by(f64::total_cmp);
    assert_eq!((count, least, greatest), (3000.0, sorted[0], sorted[2999]));
    assert!((mean - sorted.iter().sum::<f64>() / count).abs() < 1e-6);
    for (power, found) in [(2, squares), (3, cubes), (4, fourths)] {
        let expected: f64 = sorted.iter().map(|x| (x - mean).powi(power)).sum();
        assert!((found / expected - 1.0).abs() < 1e-6, "{found} is not {expected}");
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
