//! Builds a bounding-volume hierarchy over a mesh's vertices, and finds how far each is from its nearest other.
//!
//! `cargo run --release --features glam --example bunny_bvh -- MESH.obj` prints one distance to a line.
//!
//! Debian's `glmark2-data` has the Stanford bunny as `bunny.obj`. The tree is that of Karras, "Maximizing Parallelism
//! in the Construction of BVHs, Octrees, and k-d Trees" (2012): each inner node finds its own children.

mod support;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering::AcqRel;

use glam::Vec3;
use impel::Result;
use impel::prelude::*;

use crate::support::{Outcome, exit_with, in_file, timed};

/// No path is longer than the bits of a code and of its leaf's number.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Element)]
struct Bounds {
    low: Vec3,
    high: Vec3,
}

#[device]
impl Bounds {
    fn union(self, other: Self) -> Self {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn distance_squared(self, point: Vec3) -> f32 {
        (point.max(self.low).min(self.high) - point).length_squared()
    }

    /// Ten bits for each axis, interleaved.
    fn morton_code(self, point: Vec3) -> u32 {
        let (cell, mut code) = ((point - self.low) / (self.high - self.low) * 1023.0, 0);
        for bit in 0..10 {
            code |= ((cell.x as u32 >> bit & 1) << 2
                | (cell.y as u32 >> bit & 1) << 1
                | cell.z as u32 >> bit & 1)
                << (3 * bit);
        }
        code
    }
}

/// The inner nodes come first, from the root on, and then a leaf for each point, in the order of their codes.
struct Tree {
    children: DeviceVec<(u32, u32)>,
    bounds: DeviceVec<Bounds>,
    /// The point of each leaf.
    points: DeviceVec<u32>,
}

/// The children of an inner node, whose leaves are those around it that share the longest prefix.
#[device]
fn children_of(codes: &[u32], node: i64) -> (u32, u32) {
    // A leaf's number makes its code unique.
    let unique = |leaf: i64| u64::from(codes[leaf as usize]) << 32 | leaf as u64;
    let shared_bits = |leaf: i64| {
        if (0..codes.len() as i64).contains(&leaf) {
            (unique(node) ^ unique(leaf)).leading_zeros() + 1
        } else {
            0
        }
    };
    let direction = if shared_bits(node + 1) > shared_bits(node - 1) { 1 } else { -1 };
    let furthest_sharing_over = |bits: u32| {
        let (mut reach, mut step) = (0, 1);
        while shared_bits(node + 2 * step * direction) > bits {
            step *= 2;
        }
        while step > 0 {
            reach += if shared_bits(node + (reach + step) * direction) > bits { step } else { 0 };
            step /= 2;
        }
        node + reach * direction
    };
    let end = furthest_sharing_over(shared_bits(node - direction));
    let split = furthest_sharing_over(shared_bits(end)) + direction.min(0);
    let child =
        |number: i64, is_leaf: bool| (if is_leaf { number + codes.len() as i64 - 1 } else { number }) as u32;
    (child(split, split == node.min(end)), child(split + 1, split + 1 == node.max(end)))
}

/// There must be two points or more.
fn build(points: &DeviceVec<Vec3>) -> Result<Tree> {
    let (dev, inner) = (points.device(), points.len() as u32 - 1);
    let around = op!(|point: Vec3| Bounds { low: point, high: point });
    let world = points.iter().map(around).reduce(op!(|a, b| a.union(b)))?.expect("there are points");
    let numbered = points.iter().map(op!(|point| world.morton_code(point))).zip(dev.range(0..inner + 1));
    let (mut codes, mut numbers) = numbered.unzip()?;
    (&mut codes, &mut numbers).sort_by_key(op!(|(code, _)| code))?;

    let children = dev.range(0..inner).map(op!(|node| children_of(&codes, node.into()))).collect()?;
    let mut parents = DeviceVec::from_elem(dev, 0, 2 * points.len() - 1)?;
    let parent_of = parents.as_shared();
    children.iter().enumerate().for_each(op!(|(node, (left, right))| {
        parent_of.store(left, node as u32);
        parent_of.store(right, node as u32);
    }))?;

    // Of a node's two children, the one that is ready later bounds it, and goes on upwards.
    let mut bounds =
        dev.repeat(world, inner as usize).chain(points.iter().gather(&numbers).map(around)).collect()?;
    let mut arrivals = DeviceVec::from_elem(dev, 0u32, inner as usize)?;
    let (bounds_of, arrivals) = (bounds.as_shared(), arrivals.as_atomic());
    dev.range(inner..2 * inner + 1).for_each(op!(|leaf| {
        let mut node = parents[leaf];
        while node != 0 && arrivals[node].fetch_add(1, AcqRel) == 1 {
            let (left, right) = children[node];
            bounds_of.store(node, bounds_of.load(left).union(bounds_of.load(right)));
            node = parents[node];
        }
    }))?;
    Ok(Tree { children, bounds, points: numbers })
}

/// For each point, the distance to the nearest other.
fn nearest(Tree { children, bounds, points }: &Tree) -> Result<DeviceVec<f32>> {
    let (dev, inner) = (points.device(), children.len() as u32);
    let found = dev.range(inner..2 * inner + 1).map(op!(|leaf| {
        let (point, mut best) = (bounds[leaf].low, f32::INFINITY);
        let (mut stack, mut depth) = ([0u32; MAX_DEPTH], 1usize);
        while depth > 0 {
            depth -= 1;
            let (node, distance) = (stack[depth], |node: u32| bounds[node].distance_squared(point));
            if node == leaf || distance(node) >= best {
                continue;
            }
            if node >= inner {
                best = distance(node);
            } else {
                // The nearer child goes on top, as it may rule the other out.
                let (left, right) = children[node];
                (stack[depth], stack[depth + 1]) =
                    if distance(left) < distance(right) { (right, left) } else { (left, right) };
                depth += 2;
            }
        }
        best.sqrt()
    }));
    let mut distances = DeviceVec::from_elem(dev, 0.0, points.len())?;
    points.iter().zip(found).scatter(&mut distances)?;
    Ok(distances)
}

fn read_vertices(path: &Path) -> Outcome<Vec<Vec3>> {
    let (text, mut vertices) = (std::fs::read_to_string(path).map_err(in_file(path))?, Vec::new());
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let mut fields = text.split_whitespace();
        if fields.next() == Some("v") {
            let mut number = || fields.next().and_then(|field| field.parse().ok()).unwrap_or(f32::NAN);
            let vertex = Some(Vec3::new(number(), number(), number())).filter(|vertex| vertex.is_finite());
            vertices.push(
                vertex.ok_or_else(|| in_file(path)(format!("line {line} lacks three finite numbers")))?,
            );
        }
    }
    match vertices.len() {
        2..=0x7fff_ffff => Ok(vertices),
        count => Err(in_file(path)(format!("it has {count} vertices, and needs from 2 to 2^31 - 1")).into()),
    }
}

fn main() -> ExitCode {
    exit_with(|| {
        let [path] = &Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from))[..] else {
            return Err("usage: bunny_bvh MESH.obj".into());
        };
        let (vertices, dev) = (read_vertices(path)?, Device::best()?);
        let points = dev.upload(&vertices)?;
        let tree = timed("build", &dev, || build(&points))?;
        let mut out = BufWriter::new(io::stdout().lock());
        for distance in timed("search", &dev, || nearest(&tree))?.to_vec()? {
            writeln!(out, "{distance}")?;
        }
        Ok(out.flush()?)
    })
}

#[test]
fn it_finds_what_trying_every_pair_does() -> Result<()> {
    let vertices = Vec::from_iter(
        (0..300u32).map(|i| Vec3::new((i * i % 97) as f32, (i * 7 % 31) as f32, (i % 2) as f32)),
    );
    let by_trial = vertices.iter().enumerate().map(|(i, point)| {
        let others = vertices.iter().enumerate().filter(|&(j, _)| j != i);
        others.map(|(_, other)| point.distance(*other)).fold(f32::INFINITY, f32::min)
    });
    assert_eq!(nearest(&build(&Device::best()?.upload(&vertices)?)?)?.to_vec()?, Vec::from_iter(by_trial));
    Ok(())
}
