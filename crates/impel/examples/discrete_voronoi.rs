//! Labels each pixel with its nearest seed, by jump flooding: an operator with loops, which reads around its pixel.

use std::mem;

use impel::prelude::*;

const WIDTH: i32 = 32;
const HEIGHT: i32 = 16;
const UNLABELLED: u8 = u8::MAX;

type Pixel = (i32, i32);

/// The square of the distance to a label's seed. No label is farther than any.
#[device]
fn distance(seeds: &[Pixel], label: u8, (x, y): Pixel) -> i32 {
    match seeds.get(label as usize) {
        Some(seed) => (seed.0 - x).pow(2) + (seed.1 - y).pow(2),
        None => i32::MAX,
    }
}

/// The best label among a pixel's own and those of the eight that are `jump` away.
#[device]
fn best_label(seeds: &[Pixel], labels: &[u8], (x, y): Pixel, jump: i32) -> u8 {
    let mut best = (i32::MAX, UNLABELLED);
    for row in [y - jump, y, y + jump] {
        for column in [x - jump, x, x + jump] {
            if (0..HEIGHT).contains(&row) && (0..WIDTH).contains(&column) {
                let label = labels[(row * WIDTH + column) as usize];
                best = best.min((distance(seeds, label, (x, y)), label));
            }
        }
    }
    best.1
}

fn flood(seeds: &DeviceVec<Pixel>) -> impel::Result<DeviceVec<u8>> {
    let dev = seeds.device();
    let mut labels = DeviceVec::from_elem(dev, UNLABELLED, (WIDTH * HEIGHT) as usize)?;
    seeds.iter().enumerate().map(op!(|(label, (x, y))| (y * WIDTH + x, label as u8))).scatter(&mut labels)?;

    // `jump` is a kernel's argument, so all the rounds share one kernel. None of them waits.
    let mut next = labels.try_clone()?;
    for jump in (0..WIDTH.ilog2()).rev().map(|level| 1i32 << level) {
        let pixels = dev.range(0..WIDTH * HEIGHT).map(op!(|i| (i % WIDTH, i / WIDTH)));
        pixels.map(op!(|pixel| best_label(&seeds, &labels, pixel, jump))).write_to(&mut next)?;
        mem::swap(&mut labels, &mut next);
    }
    Ok(labels)
}

/// Runs the example, and checks its result.
pub fn run(dev: &Device) -> impel::Result<()> {
    let seeds = [(2, 3), (29, 1), (15, 8), (6, 14), (24, 12)];
    let labels = flood(&dev.upload(&seeds)?)?.to_vec()?;
    for row in labels.chunks(WIDTH as usize) {
        println!("{}", String::from_iter(row.iter().map(|&label| char::from(b".#o+x"[label as usize]))));
    }

    // Jump flooding can mislabel a rare pixel, but not with these seeds.
    for (i, label) in (0..).zip(labels) {
        let nearest =
            (0..seeds.len() as u8).min_by_key(|&seed| distance(&seeds, seed, (i % WIDTH, i / WIDTH)));
        assert_eq!(Some(label), nearest);
    }
    Ok(())
}

fn main() -> impel::Result<()> {
    run(&Device::best()?)
}
