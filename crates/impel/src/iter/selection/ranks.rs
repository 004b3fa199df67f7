//! Finds the items that a stable sort would put at given ranks.
//!
//! A sorted sample gives a narrow band of keys around each rank. One pass counts the items between the bands, another
//! collects those inside, and only these are sorted. Positions settle ties, so a band is narrow however many keys are
//! equal. The counts show whether a band has missed its rank, in which rare case everything is sorted.
//!
//! For one rank among keys that fit its cache or are bytes, a GPU [sieves](sieved) them instead.

use smallvec::SmallVec;

use super::ranks_on_cpu as on_cpu;
use super::tournament::{is_cached, is_worth_narrowing, sieved};
use crate::iter::bins;
use crate::iter::edges::Edges;
use crate::iter::reread::{Reread, Spill};
use crate::iter::{Collection, Data, Mode, Target, compact_to};
use crate::key::key_precedes;
use crate::prelude::*;
use crate::{Error, Result, SortColumn, sort};

/// How far a band goes to each side of its rank, in standard deviations of the rank's place in the sample.
const MARGIN: f64 = 4.5;

/// Ranks, or their items. One needs no allocation.
pub(super) type Few<T> = SmallVec<[T; 1]>;

/// The items at the ranks that `ranks_of` gives for the number of items.
#[inline]
pub(super) fn at_ranks<M: Mode, K: Key + Data<M>>(
    chain: &impl Chain<M, Item = K>,
    ranks_of: impl FnOnce(usize) -> Few<usize>,
) -> Result<Few<K>> {
    if (M::IS_HOST || chain.runner().is_host()) && on_cpu::is_short::<K>(chain.positions()) {
        return on_cpu::in_copy(chain, ranks_of);
    }
    if let Some(keys) = Reread::of(chain)? {
        return find::<M, K>(keys, &ranks_of(keys.len()));
    }
    let spill = Spill::of(chain)?;
    let keys = spill.iter();
    find::<M, K>(Reread::of_slice(&keys), &ranks_of(keys.len()))
}

#[inline]
pub(super) fn check_ranks(ranks: &[usize], len: usize) -> Result<()> {
    ranks
        .iter()
        .find(|&&rank| rank >= len)
        .map_or(Ok(()), |&index| Err(Error::IndexOutOfRange { index, len }))
}

fn find<M: Mode, K: Key>(keys: impl IndexedChain<Item = K> + Copy, ranks: &[usize]) -> Result<Few<K>> {
    check_ranks(ranks, keys.len())?;
    if ranks.is_empty() {
        return Ok(Few::new());
    }
    let found = if const { M::IS_HOST } || keys.runner().is_host() {
        on_cpu::in_bands(keys, ranks)?
    } else {
        narrowed_on_gpu(keys, ranks)?.map(Few::from_vec)
    };
    found.map_or_else(|| read_at(&keys.sorted()?, ranks).map(Few::from_vec), Ok)
}

/// `None` if it takes a sort.
fn narrowed_on_gpu<K: Key>(
    keys: impl IndexedChain<Item = K> + Copy,
    ranks: &[usize],
) -> Result<Option<Vec<K>>> {
    if let [rank] = *ranks
        && (is_cached(&keys) || size_of::<K>() == 1)
        && let Some(position) = sieved::<K, u32>(&keys, (rank, 1))?
    {
        return Ok(Some(Vec::from_iter(keys.gather(&position).min()?)));
    }
    match Bands::around(ranks, keys.len()) {
        Some(bands) if is_worth_narrowing(&keys) => bands.search(keys, ranks),
        _ => Ok(None),
    }
}

fn read_at<T: Key>(items: &DeviceVec<T>, indices: &[usize]) -> Result<Vec<T>> {
    match *indices {
        [only] if items.device().is_host() => Ok(vec![items.read(only)?]),
        // The answer of a reduction reaches the host sooner than a copy does.
        [only] => Ok(Vec::from_iter(items.slice(only..=only).iter().min()?)),
        _ => items.iter().gather(&items.device().upload(indices)?).collect()?.to_vec(),
    }
}

/// Stretches of a sorted sample. They cut the items into regions, of which every other one is a band.
pub(super) struct Bands {
    samples: usize,
    /// Where in the sample each region starts, but for the first.
    pub(super) edges: Vec<usize>,
    /// The number of the first region that is a band: 0 or 1.
    pub(super) first: usize,
    /// More items than the bands are likely to have.
    pub(super) room: usize,
}

impl Bands {
    /// `None` if they would have too many of the `len` items to be of use.
    pub(super) fn around(ranks: &[usize], len: usize) -> Option<Self> {
        // This makes the sample and the bands together smallest.
        let samples = ((len as f64 * ranks.len() as f64).powf(2.0 / 3.0) as usize).min(len / 8);
        let mut ranks = ranks.to_vec();
        ranks.sort_unstable();
        let mut stretches = Vec::<[usize; 2]>::new();
        for rank in ranks {
            let share = rank as f64 / len as f64;
            let middle = share * samples as f64;
            let reach = MARGIN * ((middle * (1.0 - share)).sqrt() + 2.0);
            let (start, end) = ((middle - reach) as usize, ((middle + reach) as usize).min(samples));
            match stretches.last_mut() {
                Some(last) if start <= last[1] => last[1] = end.max(last[1]),
                _ => stretches.push([start, end]),
            }
        }
        let covered: usize = stretches.iter().map(|[start, end]| end - start).sum();
        let room = (covered as f64 + MARGIN * ((covered as f64).sqrt() + 2.0)) * len as f64 / samples as f64;
        let edges = stretches.concat().into_iter().filter(|edge| (1..samples).contains(edge)).collect();
        let first = usize::from(stretches[0][0] > 0);
        (covered < samples / 2).then_some(Self { samples, edges, first, room: room as usize })
    }

    /// Where the sample is taken from `len` items.
    pub(super) fn positions(&self, device: &Device, len: usize) -> impl IndexedChain<Item = usize> + Clone {
        let stride = len as f64 / self.samples as f64;
        device
            .range(0..self.samples)
            .map(op!(move |i| (((i as f64 + jitter(i)) * stride) as usize).min(len - 1)))
    }

    /// `None` if the sample has misled.
    fn search<K: Key>(
        &self,
        keys: impl IndexedChain<Item = K> + Copy,
        ranks: &[usize],
    ) -> Result<Option<Vec<K>>> {
        let (device, shift) = (keys.runner(), shift_for(keys.len()));
        let positions = self.positions(device, keys.len());
        let places = positions.clone().map(op!(|position| (position >> shift) as u32));
        let mut sample = keys.gather(positions).zip(places).unzip()?;
        sort::by_first_column(sample.0.column(), sample.1.column(), sort::Terms::STABLE)?;
        let indices = device.upload(&self.edges)?;
        let edges = sample.0.iter().zip(&sample.1).gather(&indices);
        if edges.len() > 2 {
            return self.search_regions(keys, ranks, Edges::new(edges)?.counter());
        }
        // As captured values, the edges of one band need no loads and no loop.
        let (count, edges) = (edges.len() as u32, edges.collect()?.to_vec()?);
        let (low, high) = (edges[0], edges[edges.len() - 1]);
        let region = op!(|entry: (K, u32)| {
            (!key_precedes(&entry, &low) as u32 + !key_precedes(&entry, &high) as u32).min(count) as usize
        });
        self.search_regions(keys, ranks, region)
    }

    fn search_regions<K: Key>(
        &self,
        keys: impl IndexedChain<Item = K> + Copy,
        ranks: &[usize],
        region: impl Op<(K, u32), usize>,
    ) -> Result<Option<Vec<K>>> {
        let (first, shift) = (self.first, shift_for(keys.len()));
        let entries =
            keys.enumerate().map(op!(|(position, key): (usize, K)| (key, (position >> shift) as u32)));
        let regions = entries.map(&region);
        let counts = regions.histogram::<usize>(bins::by_index(self.edges.len() + 1))?;
        let inside = entries.filter(op!(|entry| region(entry) % 2 == first));
        let mut kept = DeviceVec::new(keys.runner());
        let len = match compact_to(&inside.map(op!(|(key, _)| key)), kept.slots(self.room)?, Target::Blank) {
            Err(Error::LengthMismatch { .. }) => return Ok(None),
            len => len?,
        };
        // SAFETY: the pass has written that many.
        unsafe { kept.set_len(len) };
        kept.sort()?;
        match self.among_kept(&counts.to_vec()?, ranks) {
            Some(indices) => read_at(&kept, &indices).map(Some),
            None => Ok(None),
        }
    }

    /// Each rank among the items of the bands alone, given the items of each region. `None` if one is in no band.
    fn among_kept(&self, counts: &[usize], ranks: &[usize]) -> Option<Vec<usize>> {
        let (mut end, mut dropped) = (0, 0);
        let ends: Vec<_> = (counts.iter().enumerate())
            .map(|(region, &count)| {
                end += count;
                dropped += if region % 2 == self.first { 0 } else { count };
                (end, dropped)
            })
            .collect();
        let index_of = |&rank: &usize| {
            let region = ends.partition_point(|&(end, _)| end <= rank);
            (region % 2 == self.first).then(|| rank - ends[region].1)
        };
        ranks.iter().map(index_of).collect()
    }
}

/// Positions settle ties well enough with this many low bits dropped, and then have 32.
fn shift_for(len: usize) -> u32 {
    (len.ilog2() + 1).saturating_sub(u32::BITS)
}

/// A fraction that looks random, so that the sample follows no period of the input.
#[device]
fn jitter(index: usize) -> f64 {
    let bits = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as f64 / 4_294_967_296.0
}
