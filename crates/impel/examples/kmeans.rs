//! Clusters 28 by 28 images by Lloyd's method, in whole numbers, so that every device gives the same result.
//!
//! `cargo run --release --example kmeans -- IMAGES.gz`
//!
//! The file is a gzipped IDX file, such as Fashion-MNIST's `train-images-idx3-ubyte.gz` (Zalando, MIT licence), which
//! Debian's `dataset-fashion-mnist` has. The first images are the first centres, and the first of equally near centres
//! wins.

mod support;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use impel::Result;
use impel::prelude::*;

use crate::support::{Outcome, exit_with, in_file, timed};

const PIXELS: usize = 28 * 28;
const CLUSTERS: usize = 10;
const ROUNDS: usize = 20;

type Image = [u8; PIXELS];

#[device]
fn distance(a: &Image, b: &Image) -> u32 {
    a.iter().zip(b).map(|(&a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

/// Gives the size of each cluster, and the sum of the squared distances from the centres.
fn cluster(images: &DeviceVec<Image>) -> Result<(Vec<u32>, u64)> {
    let dev = images.device();
    let mut centres = images.slice(..CLUSTERS).to_device_vec()?;
    let mut nearest = DeviceVec::from_elem(dev, (0u32, 0u32), images.len())?;
    let mut sums = DeviceVec::from_elem(dev, 0u64, CLUSTERS * PIXELS)?;
    let mut sizes = DeviceVec::from_elem(dev, 0u32, CLUSTERS)?;
    let mut warm = None;
    for _ in 0..ROUNDS {
        let pairs = dev.range(0..images.len() * CLUSTERS).map(op!(|pair| (pair / CLUSTERS, pair % CLUSTERS)));
        let distances =
            pairs.map(op!(|(image, centre)| (distance(&images[image], &centres[centre]), centre as u32)));
        distances.chunks(CLUSTERS).min_or((0, 0)).write_to(&mut nearest)?;

        sums.fill(0)?;
        sizes.fill(0)?;
        let pixels = dev.range(0..images.len() * PIXELS).map(op!(|index| (index / PIXELS, index % PIXELS)));
        pixels
            .map(op!(|(image, pixel)| (
                nearest[image].1 as usize * PIXELS + pixel,
                u64::from(images[image][pixel])
            )))
            .scatter_reduce(&mut sums, op!(|a, b| a.wrapping_add(b)))?;
        nearest
            .iter()
            .map(op!(|(_, centre)| (centre, 1)))
            .scatter_reduce(&mut sizes, op!(|a, b| a.wrapping_add(b)))?;

        // The centre of an empty cluster stays where it is.
        centres.iter_mut().zip(&sizes).enumerate().for_each(op!(|(cluster, (centre, size))| {
            for pixel in 0..if size > 0 { PIXELS } else { 0 } {
                centre[pixel] = (sums[cluster * PIXELS + pixel] / u64::from(size)) as u8;
            }
        }))?;

        let costs = (dev.counters().compilations, dev.counters().driver_allocations);
        assert_eq!(*warm.get_or_insert(costs), costs, "only the first round compiles or allocates");
    }
    Ok((sizes.to_vec()?, nearest.iter().map(op!(|(distance, _)| u64::from(distance))).sum()?))
}

fn read_images(path: &Path) -> Outcome<Vec<Image>> {
    let mut bytes = Vec::new();
    let unzipped =
        File::open(path).and_then(|file| flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes));
    unzipped.map_err(in_file(path))?;
    let Some(([0, 0, 8, 3, count @ .., 0, 0, 0, 28, 0, 0, 0, 28], pixels)) = bytes.split_first_chunk::<16>()
    else {
        return Err(in_file(path)("it is not an IDX file of 28 by 28 images").into());
    };
    match (u32::from_be_bytes(*count) as usize, pixels.as_chunks()) {
        (..CLUSTERS, _) => Err(in_file(path)(format!("it has fewer than {CLUSTERS} images")).into()),
        (count, (images, [])) if images.len() == count => Ok(images.to_vec()),
        (count, _) => {
            Err(in_file(path)(format!("{} bytes are not the {count} images that it promises", pixels.len()))
                .into())
        }
    }
}

fn main() -> ExitCode {
    exit_with(|| {
        let [path] = &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] else {
            return Err("usage: kmeans IMAGES.gz".into());
        };
        let (images, dev) = (read_images(path)?, Device::best()?);
        let images = dev.upload(&images)?;
        let (sizes, error) = timed("all rounds", &dev, || cluster(&images))?;
        Ok(writeln!(io::stdout(), "sizes {sizes:?}, squared error {error}")?)
    })
}

#[test]
fn images_gather_around_their_shades() -> Result<()> {
    // Each of ten shades comes once, and the first five again, two steps lighter.
    let images = Vec::from_iter((0..15).map(|i| [i % 10 * 20 + i / 10 * 2; PIXELS]));
    let (sizes, error) = cluster(&Device::best()?.upload(&images)?)?;
    assert_eq!((sizes, error), (vec![2, 2, 2, 2, 2, 1, 1, 1, 1, 1], 10 * PIXELS as u64));
    Ok(())
}
