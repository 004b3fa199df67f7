//! Combines a chain's items. Chunks are subtrees of one [tree](super::tree), so the cuts do not show in the total.

use super::ranked::{closed_up, suits_closing_up, with_room};
use super::room::Slots;
use super::simd::widened_over;
use super::tree::{self, Subtrees, in_a_row, is_integer, suits_tree, tree};
use super::workers::caught;
use super::{Chunk, Chunks, ahead, as_one_chunk};
use crate::iter::{Chain, Cursor, Reduction};
use crate::memory::HostScratch;
use crate::operator::Mode;
use crate::{Device, DevicePtr, Result};

/// The totals of this many chunks stay on the stack if they are small, so that a short pass allocates nothing.
const FEW_CHUNKS: usize = 128;
const FEW_BYTES: usize = 128;

#[inline(always)]
pub(crate) fn reduce<M: Mode, C: Chain<M, Item = T>, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &C,
    reduction: &Reduction<T, impl Fn(T, T) -> T + Sync>,
) -> Result<Option<T>> {
    let Reduction { combine, identity, initial, .. } = reduction;
    let is_closed_up = suits_closing_up::<M, C>() && !reduction.is_exact && identity.is_none();
    // Integers do not round, and in a row the compiler regroups them by itself.
    let is_exact = reduction.is_exact || is_integer::<T>();
    let is_tree = suits_tree::<T>() && !is_exact && (!C::IS_FILTERED || identity.is_some());
    let total_of = |chunk: Chunk<'_>| {
        widened_over(
            chain,
            #[inline(always)]
            |chain| {
                if const { suits_closing_up::<M, C>() } && is_closed_up {
                    // SAFETY: the chunk is one of this pass.
                    let items = unsafe { closed_up(chain, chunk) };
                    // SAFETY: each rank comes once.
                    let item = |rank| unsafe { items.get(rank) };
                    return (items.len() > 0).then(
                        #[inline(always)]
                        || tree::total_of(0..items.len(), item, combine, &mut ()),
                    );
                }
                // A sum of floats follows the positions, as it does on a GPU.
                let own = if is_integer::<T>() { chunk.without_gaps() } else { chunk };
                // SAFETY: the chunk is one of this pass.
                let (cursor, identity) = (unsafe { chain.cursor(own) }, *identity);
                // SAFETY: each way below asks for each position once.
                let item = |index| unsafe { cursor.item(index) };
                if const { suits_tree::<T>() } && is_tree {
                    let item = |index| match item(index) {
                        // SAFETY: a chain with gaps has an identity here.
                        item if C::IS_FILTERED => item.unwrap_or(unsafe { identity.unwrap_unchecked() }),
                        item => item.expect("the chain has no gaps"),
                    };
                    Some(tree(0..chunk.len, item, combine, &mut ahead!(chain, chunk)))
                } else if let Some(identity) = identity {
                    let mut total = identity;
                    for index in 0..cursor.end(chunk.len) {
                        total = combine(total, item(index).unwrap_or(identity));
                    }
                    Some(total)
                } else if !C::IS_FILTERED {
                    Some(in_a_row(0..chunk.len, |index| item(index).expect("the chain has no gaps"), combine))
                } else {
                    (0..cursor.end(chunk.len)).filter_map(item).reduce(combine)
                }
            },
        )
    };
    let chunks = match chunks {
        _ if is_tree => chunks.merged_in_pairs(),
        _ if is_exact => chunks.merged(),
        _ if is_closed_up => with_room::<M, C>(chunks).fixed(),
        _ => chunks.fixed(),
    };
    let total = total_by_chunks(chunks, chain.runner(), total_of, combine)?;
    match (*initial, total) {
        (Some(initial), Some(total)) => caught(|| Some(combine(initial, total))),
        _ => Ok(initial.or(total)),
    }
}

/// Combines what `total_of` gives for each chunk.
#[inline(always)]
pub(super) fn total_by_chunks<T: Copy + Send + Sync>(
    chunks: Chunks,
    device: &Device,
    total_of: impl Fn(Chunk<'_>) -> Option<T> + Sync,
    combine: &impl Fn(T, T) -> T,
) -> Result<Option<T>> {
    match chunks.len {
        0 => Ok(None),
        len if chunks.is_whole() => as_one_chunk(len, total_of),
        _ => total_of_several(chunks.in_any_order(), device, &total_of, combine),
    }
}

#[inline(never)]
fn total_of_several<T: Copy + Send + Sync>(
    chunks: Chunks,
    device: &Device,
    total_of: &(dyn Fn(Chunk<'_>) -> Option<T> + Sync),
    combine: &impl Fn(T, T) -> T,
) -> Result<Option<T>> {
    let (mut scratch, mut few);
    // At each chunk's number are its total and its length.
    let totals: DevicePtr<(Option<T>, usize)> = match chunks.count() {
        ..=FEW_CHUNKS if const { size_of::<T>() <= FEW_BYTES } => {
            few = Slots::<_, FEW_CHUNKS>::new();
            DevicePtr::from_raw(few.start())
        }
        count => {
            scratch = HostScratch::new(device);
            scratch.allocate(count)?
        }
    };
    chunks.for_each(&|chunk| {
        // SAFETY: each chunk has a slot.
        unsafe { (totals + chunk.number).as_raw().write((total_of(chunk), chunk.len)) }
    })?;

    let mut next = 0;
    let totals = std::iter::from_fn(|| {
        // SAFETY: a chunk starts where the one before it ended, and has written its slot.
        let (total, len) =
            (next < chunks.len).then(|| unsafe { (totals + chunks.number_at(next)).as_raw().read() })?;
        next += len;
        Some((total, len))
    });
    caught(|| {
        let totals = totals.filter_map(|(total, len)| Some((total?, len)));
        if const { suits_tree::<T>() } {
            let mut subtrees = Subtrees::new();
            totals.for_each(|(total, len)| subtrees.push(total, len, combine));
            subtrees.total(combine)
        } else {
            totals.map(|(total, _)| total).reduce(combine)
        }
    })
}
