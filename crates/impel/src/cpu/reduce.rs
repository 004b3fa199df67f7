//! Combines a chain's items, in the tree that the GPUs use: neighbours first, then neighbouring pairs, and so on.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::OnceLock;

use super::{Chunks, Sharing};
use crate::Result;
use crate::iter::{Chain, Cursor, Reduction};
use crate::memory::HostScratch;
use crate::operator::Mode;

/// The items whose tree is built a level at a time, which vectorises.
const LEAF_ITEMS: usize = 512;
/// Larger items gain nothing from vectors, and are folded in a row.
pub(super) const MAX_TREE_BYTES: usize = 32;
/// The totals of this many chunks stay on the stack, so a small pass allocates nothing.
const FEW_CHUNKS: usize = 8;

pub(crate) fn reduce<M: Mode, C: Chain<M, Item = T>, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &C,
    reduction: &Reduction<T, impl Fn(T, T) -> T + Sync>,
) -> Result<Option<T>> {
    let Reduction { combine, identity, initial, is_exact } = reduction;
    let has_gaps = C::IS_FILTERED && identity.is_none();
    let (mut scratch, mut few) =
        (HostScratch::new(chain.runner()), [const { MaybeUninit::uninit() }; FEW_CHUNKS]);
    let slots = match chunks.count() {
        count @ ..=FEW_CHUNKS => &mut few[..count],
        // SAFETY: the scratch has room for that many, and outlasts the slice.
        count => unsafe { slice::from_raw_parts_mut(scratch.allocate(count)?.as_raw(), count) },
    };
    slots.fill_with(|| MaybeUninit::new(OnceLock::<T>::new()));
    // SAFETY: they have just been written.
    let totals = unsafe { slots.assume_init_mut() };
    chunks.for_each(&|chunk| {
        // SAFETY: the chunk is one of this pass.
        let cursor = unsafe { chain.cursor(chunk) };
        // SAFETY: either way below asks for each position once.
        let item = |index| unsafe { cursor.item(index) }.or(*identity);
        let total = if has_gaps || *is_exact || size_of::<T>() > MAX_TREE_BYTES {
            (0..chunk.len).filter_map(item).reduce(combine)
        } else {
            Some(tree(0..chunk.len, &|index| item(index).expect("the chain has no gaps"), combine))
        };
        total.map(|total| totals[chunk.number].set(total));
    })?;

    let len = close_gaps(totals);
    let total_at = |index: usize| *totals[index].get().expect("the gaps are closed");
    let result = OnceLock::new();
    // The operator may panic here too.
    Chunks::new(len.min(1), 0, Sharing::None).for_each(&|_| {
        let total = match size_of::<T>() {
            ..=MAX_TREE_BYTES => tree(0..len, &total_at, combine),
            _ => (1..len).map(total_at).fold(total_at(0), combine),
        };
        result.get_or_init(|| initial.map_or(total, |initial| combine(initial, total)));
    })?;
    Ok(result.into_inner().or(*initial))
}

/// Moves the totals that exist to the front, and counts them.
fn close_gaps<T>(totals: &mut [OnceLock<T>]) -> usize {
    let mut len = 0;
    for index in 0..totals.len() {
        if totals[index].get().is_some() {
            totals.swap(len, index);
            len += 1;
        }
    }
    len
}

/// The total of the items at `positions`, which are not empty.
pub(super) fn tree<T: Copy>(
    positions: Range<usize>,
    item: &impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    let Range { start, end } = positions;
    if end - start <= LEAF_ITEMS {
        return leaf(end - start, |index| item(start + index), combine);
    }
    let middle = start + (1 << (end - start - 1).ilog2());
    combine(tree(start..middle, item, combine), tree(middle..end, item, combine))
}

#[inline(never)]
fn leaf<T: Copy>(len: usize, item: impl Fn(usize) -> T, combine: &impl Fn(T, T) -> T) -> T {
    let mut buffers = [[const { MaybeUninit::uninit() }; LEAF_ITEMS / 2]; 2];
    let [mut level, mut next] = buffers.each_mut();
    let mut len = halve(len, item, combine, level);
    while len > 1 {
        // SAFETY: `halve` wrote `len` items, and asks for no others.
        len = halve(len, |index| unsafe { level.get_unchecked(index).assume_init() }, combine, next);
        std::mem::swap(&mut level, &mut next);
    }
    // SAFETY: as above.
    unsafe { level[0].assume_init() }
}

/// Combines neighbours, and says how many items that leaves.
#[inline(always)]
fn halve<T>(
    len: usize,
    item: impl Fn(usize) -> T,
    combine: &impl Fn(T, T) -> T,
    out: &mut [MaybeUninit<T>],
) -> usize {
    for (index, slot) in out[..len / 2].iter_mut().enumerate() {
        slot.write(combine(item(2 * index), item(2 * index + 1)));
    }
    if len % 2 == 1 {
        out[len / 2].write(item(len - 1));
    }
    len.div_ceil(2)
}
