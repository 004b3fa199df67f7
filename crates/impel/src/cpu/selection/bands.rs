//! Counts the keys below each of a few narrow bands, and collects those within, in one pass.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::sift::{STRETCH, sift, take_off};
use crate::cpu::simd::widened;
use crate::cpu::{Chunk, Chunks, Progress, ahead};
use crate::iter::{Chain, Cursor};
use crate::{Key, Result};

/// What is found of one band. Keys that tie with an edge are only counted, however many they are.
pub(crate) struct Band<K> {
    pub(crate) below: usize,
    pub(crate) at_low: usize,
    /// In the order of their positions.
    pub(crate) within: Vec<K>,
    pub(crate) at_high: usize,
}

/// Each band has a low edge and a high one, or is open at that end. `None` if there are more keys within them than
/// there is `room` for. The chain has no gaps, and is read once for each band.
pub(crate) fn count_bands<K: Key>(
    chunks: Chunks,
    chain: &impl Chain<Item = K>,
    edges: &[[Option<K>; 2]],
    room: usize,
) -> Result<Option<Vec<Band<K>>>> {
    let collected = AtomicUsize::new(0);
    // Such chunks stay in the cache from band to band.
    let of_chunks = chunks.coarse(size_of::<K>().max(10)).map(&|chunk| {
        let edges = edges.iter().take_while(|_| collected.load(Relaxed) <= room);
        let bands = edges.map(|&edges| count_band(chain, chunk, edges));
        Vec::from_iter(bands.inspect(|band| _ = collected.fetch_add(band.within.len(), Relaxed)))
    })?;
    let total = |number: usize| {
        let parts = || of_chunks.iter().map(|bands| &bands[number]);
        let sum = |count: fn(&Band<K>) -> usize| parts().map(count).sum();
        let mut within = Vec::with_capacity(sum(|band| band.within.len()));
        parts().for_each(|band| within.extend_from_slice(&band.within));
        Band {
            below: sum(|band| band.below),
            at_low: sum(|band| band.at_low),
            within,
            at_high: sum(|band| band.at_high),
        }
    };
    Ok((collected.into_inner() <= room).then(|| (0..edges.len()).map(total).collect()))
}

fn count_band<K: Key>(
    chain: &impl Chain<Item = K>,
    chunk: Chunk<'_>,
    [low, high]: [Option<K>; 2],
) -> Band<K> {
    let (has_low, has_high) = (low.is_some(), high.is_some());
    let (low, high) = low.or(high).zip(high.or(low)).expect("a band has an edge");
    let is_one_key = has_low && has_high && !low.precedes(&high);
    widened(
        #[inline(always)]
        move || {
            let mut band =
                Band { below: 0, at_low: 0, within: Vec::with_capacity(chunk.len / 8), at_high: 0 };
            // SAFETY: the chunk is one of this pass, and the chain can be read again.
            let (cursor, mut ahead) = (unsafe { chain.cursor(chunk) }, ahead!(chain, chunk));
            let mut rest = 0..chunk.len;
            while !rest.is_empty() {
                // SAFETY: each index of the chunk is in one stretch.
                let (key_at, mut below) = (|index| unsafe { cursor.item(index) }, 0u32);
                let passes = |key: K| {
                    let is_below = has_low & key.precedes(&low);
                    below += u32::from(is_below);
                    !is_below & !(has_high & high.precedes(&key))
                };
                sift(
                    (take_off(&mut rest, STRETCH), size_of::<K>() <= 8),
                    key_at,
                    passes,
                    #[inline(always)]
                    |keys, _| {
                        if is_one_key {
                            return band.at_low += keys.len();
                        }
                        for key in keys {
                            let is_low = has_low & !low.precedes(key);
                            let is_high = has_high & !key.precedes(&high);
                            (band.at_low, band.at_high) =
                                (band.at_low + usize::from(is_low), band.at_high + usize::from(is_high));
                            if !(is_low | is_high) {
                                band.within.push(*key);
                            }
                        }
                    },
                );
                band.below += below as usize;
                ahead.advance(STRETCH);
            }
            band.within.shrink_to_fit();
            band
        },
    )
}
