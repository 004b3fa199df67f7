//! How the CPU finds the items at given ranks: in a copy if they are few, and else in narrow [bands](Bands).

use smallvec::SmallVec;

use super::ranks::{Bands, Few, check_ranks};
use crate::cpu::{self, Band, Job};
use crate::iter::{Column, Data, Mode, Target, pass};
use crate::plan::Plan;
use crate::prelude::*;
use crate::{OnDevice, OnHost, Result};

/// Up to so many items, in so many bytes, a copy costs less than a sample.
const MAX_COPIED: [usize; 2] = [1 << 15, 2 << 20];
/// Each band costs a pass over the cache. With more of them, a sort is faster.
const MAX_BANDS: usize = 6;
/// All the cores sort more items than this sooner than one selects from them.
const MAX_SELECTED: usize = 1 << 18;

#[inline(always)]
pub(super) fn is_short<K>(positions: usize) -> bool {
    positions <= MAX_COPIED[0] && positions * size_of::<K>() <= MAX_COPIED[1]
}

/// For a chain that [is short](is_short).
#[inline]
pub(super) fn in_copy<M: Mode, C: Chain<M, Item = K>, K: Key + Data<M>>(
    chain: &C,
    ranks_of: impl FnOnce(usize) -> Few<usize>,
) -> Result<Few<K>> {
    let (mut copy, mut len) = (SmallVec::<[K; 16]>::new(), chain.positions());
    copy.reserve_exact(len);
    let sink = Column::<K, OnHost>::of_host(copy.as_mut_ptr(), len);
    if const { C::IS_FILTERED } {
        len = pass::compact_to(chain, sink, Target::Blank)?;
    } else {
        pass::write(chain, sink, None)?;
    }
    // SAFETY: the pass has written that many.
    unsafe { copy.set_len(len) };
    let ranks = ranks_of(len);
    check_ranks(&ranks, len)?;
    place(chain.runner(), &mut copy, &ranks)?;
    Ok(ranks.iter().map(|&rank| copy[rank]).collect())
}

/// Puts at each of the ranks the key that a stable sort would.
#[inline]
fn place<K: Key>(device: &Device, keys: &mut [K], ranks: &[usize]) -> Result<()> {
    if keys.len() > MAX_SELECTED || const { K::HAS_FLOAT_DIGITS && K::CODING.is_none() } {
        let column = Column::<K, OnHost>::of_host(keys.as_mut_ptr(), keys.len());
        // SAFETY: the column is the host's, that long, and borrowed.
        return unsafe { Job::new(device, keys.len()).sort_keys(column, |key| key) };
    }
    if ranks.is_sorted() {
        cpu::select(keys, ranks);
    } else {
        let mut ranks = ranks.to_vec();
        ranks.sort_unstable();
        cpu::select(keys, &ranks);
    }
    Ok(())
}

/// `None` if bands are of no use, or if the sample has misled.
pub(super) fn in_bands<K: Key>(
    keys: impl IndexedChain<Item = K> + Copy,
    ranks: &[usize],
) -> Result<Option<Few<K>>> {
    let Some(bands) = Bands::around(ranks, keys.len()).filter(|bands| bands.edges.len() <= 2 * MAX_BANDS)
    else {
        return Ok(None);
    };
    let (device, mut sample) =
        (keys.runner(), keys.gather(bands.positions(keys.runner(), keys.len())).collect()?.to_vec()?);
    place(device, &mut sample, &bands.edges)?;
    let open = (bands.first == 0).then_some(None);
    let edges = Vec::from_iter(
        open.into_iter().chain(bands.edges.iter().map(|&edge| Some(sample[edge]))).chain([None]),
    );
    let edges = edges.as_chunks().0;

    let plan = &mut Plan::default();
    pass::describe_in(&keys, plan)?;
    let counted = pass::on_host::<OnDevice, _>(device, plan, None, |chunks| {
        cpu::count_bands(chunks, &keys, edges, bands.room)
    })?;
    let mut found = vec![None; ranks.len()];
    for (Band { below, at_low, mut within, at_high }, edges) in counted.into_iter().flatten().zip(edges) {
        let (start, end) = (below + at_low, below + at_low + within.len());
        let inner = ranks.iter().filter(|rank| (start..end).contains(rank));
        place(device, &mut within, &Vec::from_iter(inner.map(|rank| rank - start)))?;
        // A count has lost the order of equal floats, which may differ.
        let [low, high] = edges.map(|edge| edge.filter(|_| !K::HAS_FLOAT_DIGITS));
        for (found, &rank) in
            found.iter_mut().zip(ranks).filter(|(_, rank)| (below..end + at_high).contains(rank))
        {
            *found = if rank < start { low } else { within.get(rank - start).copied().or(high) };
        }
    }
    Ok(found.into_iter().collect())
}
