//! A use of each part of the library, beside the plain code that does the same.

use std::cmp::Reverse;

use impel::prelude::*;
use impel::{Memory, Result, bins};

/// It changes its items with one call at most, and may give a result. It runs on the slice's stream.
pub struct Job {
    pub name: &'static str,
    pub run: fn(DeviceSliceMut<'_, u32>) -> Result<Vec<u32>>,
    pub serial: fn(&mut [u32]) -> Vec<u32>,
}

/// A job that only changes its items, and so need not wait.
macro_rules! change {
    ($name:literal, |$v:ident| $run:expr, $serial:expr) => {
        Job {
            name: $name,
            run: |mut $v| $run.map(|_| Vec::new()),
            serial: |$v| {
                $serial;
                Vec::new()
            },
        }
    };
}

macro_rules! ask {
    ($name:literal, |$v:ident| $run:expr, $serial:expr) => {
        Job { name: $name, run: |$v| $run, serial: |$v| Vec::from_iter($serial) }
    };
}

const CHUNK: usize = 300;

#[device]
pub fn mix(n: u32) -> u32 {
    (n ^ n >> 15).wrapping_mul(0x9e37_79b1).wrapping_add(1)
}

fn sorted(items: &[u32]) -> Vec<u32> {
    let mut sorted = items.to_vec();
    sorted.sort_unstable();
    sorted
}

fn total(items: &[u32]) -> u32 {
    items.iter().copied().fold(0, u32::wrapping_add)
}

pub const JOBS: &[Job] = &[
    change!("map", |v| v.iter_mut().for_each(op!(|n| *n = mix(*n))), v.iter_mut().for_each(|n| *n = mix(*n))),
    change!(
        "scan",
        |v| v.inclusive_scan_in_place(op!(|a, b| a ^ b)),
        (1..v.len()).for_each(|i| v[i] ^= v[i - 1])
    ),
    change!("sort", |v| v.sort(), v.sort_unstable()),
    change!("sort_by", |v| v.sort_by(op!(|a, b| b.cmp(&a))), v.sort_unstable_by_key(|&n| Reverse(n))),
    change!(
        "sort chunks",
        |v| v.chunks_mut(CHUNK).sort(),
        v.chunks_mut(CHUNK).for_each(<[u32]>::sort_unstable)
    ),
    change!("partition", |v| v.partition_in_place(op!(|n| n % 2 == 0)), v.sort_by_key(|n| n % 2)),
    change!("rotate", |v| v.rotate_left(v.len() / 3), v.rotate_left(v.len() / 3)),
    ask!("sum", |v| Ok(vec![v.iter().sum()?]), [total(v)]),
    ask!("filter", |v| v.iter().filter(op!(|n| n % 9 == 0)).collect()?.to_vec(), {
        v.iter().copied().filter(|n| n % 9 == 0)
    }),
    ask!(
        "runs",
        |v| v
            .iter()
            .map(op!(|n| n >> 30))
            .runs()
            .lengths::<u32>()
            .map(op!(|(_, len)| len))
            .collect()?
            .to_vec(),
        v.chunk_by(|a, b| a >> 30 == b >> 30).map(|run| run.len() as u32)
    ),
    ask!("top_k", |v| v.iter().top_k(10)?.to_vec(), sorted(v).into_iter().rev().take(10)),
    ask!("histogram", |v| v.iter().map(op!(|n| n % 16)).histogram::<u32>(bins::by_index(16))?.to_vec(), {
        (0..16).map(|bin| v.iter().filter(|&n| n % 16 == bin).count() as u32)
    }),
    ask!(
        "search",
        |v| v.iter().sorted()?.iter().assume_sorted().lower_bounds(v.iter()).collect()?.to_vec(),
        {
            let table = sorted(v);
            v.iter().map(move |needle| table.partition_point(|n| n < needle) as u32)
        }
    ),
    ask!("merge", |v| merged_with_itself(v), sorted(v).into_iter().flat_map(|n| [n, n])),
    ask!("gather", |v| gathered_by_itself(v), v.iter().map(|&n| v[n as usize % v.len()])),
    ask!("segments", |v| totals_of_halves(v), <[_; 2]>::from(v.split_at(v.len() / 2)).map(total)),
    change!("transfer", |v| reversed_on_the_host(&mut v), v.reverse()),
    ask!("pinned and managed", |v| through_shared_memory(v), v.to_vec()),
    change!("new stream", |v| reversed_on_a_new_stream(&mut v), v.reverse()),
    ask!("graph", |v| replayed_sort(v), sorted(v)),
    ask!("events", |v| sum_between_events(v), [total(v)]),
    ask!("other devices", |v| v.to_device(&Device::seq())?.to_device(v.device())?.to_vec(), v.to_vec()),
    ask!("device values", |v| evens_plus_total(v), {
        let total = total(v);
        sorted(v).into_iter().filter(|n| n % 2 == 0).map(move |n| n.wrapping_add(total))
    }),
];

fn merged_with_itself(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let sorted = v.iter().sorted()?;
    sorted.iter().assume_sorted().merge(&sorted).collect()?.to_vec()
}

fn gathered_by_itself(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let len = v.len();
    v.iter().gather(v.iter().map(op!(|n| n as usize % len))).collect()?.to_vec()
}

fn totals_of_halves(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let halves = Segments::from_offsets(&v.device().upload(&[0, v.len() / 2, v.len()])?, v.len())?;
    v.iter().segments(&halves).sum().collect()?.to_vec()
}

fn reversed_on_the_host(v: &mut DeviceSliceMut<'_, u32>) -> Result<()> {
    let mut items = v.to_vec()?;
    items.reverse();
    v.copy_from_slice(&items)
}

fn through_shared_memory(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let mut pinned = DeviceVec::with_capacity_in(v.device(), v.len(), Memory::Pinned)?;
    pinned.extend_from_device_slice(v.as_slice())?;
    v.device().upload_in(&pinned.host()?, Memory::Managed)?.to_vec()
}

/// It is recorded on other items.
fn replayed_sort(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let (len, mut data) = (v.len(), DeviceVec::from_elem(v.device(), 0, v.len())?);
    let mut graph = v.device().record(&mut data, move |data| {
        data.sort()?;
        data.iter().gather(data.device().range(0..len)).collect()
    })?;
    data.copy_from(v.as_slice())?;
    graph.replay(&mut data)?.to_vec()
}

fn sum_between_events(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let (start, side) = (v.device().event()?, v.device().with_new_stream()?);
    side.follow(&start)?;
    let (sum, end) = (v.as_slice().on(&side)?.iter().sum()?, side.event()?);
    end.wait()?;
    assert!(start.is_done()?);
    end.duration_since(&start).map(|_| vec![sum])
}

/// Nothing waits before the last step.
fn evens_plus_total(v: DeviceSliceMut<'_, u32>) -> Result<Vec<u32>> {
    let (total, mut evens) = (v.iter().sum_deferred()?, v.to_device_vec()?);
    let count = v.iter().filter(op!(|n| n % 2 == 0)).compact_deferred(&mut evens)?;
    evens.prefix_mut(&count).sort()?;
    evens.iter().prefix(&count).map(op!(|n| n.wrapping_add(total))).collect()?.to_vec()
}

/// The copy is made on one stream, read on another, and dropped while that may still run.
fn reversed_on_a_new_stream(v: &mut DeviceSliceMut<'_, u32>) -> Result<()> {
    let side = v.device().with_new_stream()?;
    let copy = v.to_device_vec()?;
    copy.on(&side)?.iter().rev().write_to(v.as_mut_slice())
}
