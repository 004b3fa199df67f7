//! Stores a view on the CPU by a loop of its own, where that beats working out each item's index.

use std::ops::Range;

use crate::Result;
use crate::cpu::Chunk;
use crate::iter::{Chain, Cursor, IndexedChain, Mode, Sink, describe_in, gpu_of, on_host};
use crate::plan::{Part, Plan};

/// What a view's own loop is like.
pub(super) enum Load {
    /// It only copies from slices, in order.
    Light,
    /// It only copies, but each chunk is dear to start.
    Coarse,
    /// It may run a user's closures.
    Unknown,
}

/// A [`Chain::write_itself`] for the CPU. `write` is given the view, each chunk of the pass, and a sink for all the positions.
#[inline(always)]
pub(super) fn write_chunks<M: Mode, V: Chain<M>, S: Sink>(
    view: &V,
    load: Load,
    open: impl FnOnce(usize) -> Result<S>,
    write: impl Fn(&V, Chunk<'_>, S) + Sync,
) -> Option<Result<()>> {
    /// As a parameter, the view is known to stay as it is, so what it holds stays in registers.
    #[inline(never)]
    fn apart<V, S>(view: &V, chunk: Chunk<'_>, sink: S, write: &impl Fn(&V, Chunk<'_>, S)) {
        write(view, chunk, sink);
    }

    gpu_of::<M>(view.runner()).is_none().then(|| {
        let plan = &mut Plan::default();
        describe_in(view, plan)?;
        let sink = open(plan.len)?;
        sink.describe(plan.len, Part::default(), plan)?;
        on_host::<M, _>(view.runner(), plan, None, |chunks| {
            let chunks = match load {
                Load::Light => chunks.light(size_of::<V::Item>()),
                Load::Coarse => chunks.coarse(size_of::<V::Item>()),
                Load::Unknown => chunks.paced(view),
            };
            chunks.merged().in_any_order().for_each(&|chunk| apart(view, chunk, sink, &write))
        })
    })
}

/// Writes the items of `base` from `first` on to `places`.
///
/// # Safety
/// The places are the chunk's own, and the items are as [`Chain::cursor`] asks.
#[inline(always)]
pub(super) unsafe fn copy<M: Mode, C: IndexedChain<M>>(
    base: &C,
    chunk: Chunk<'_>,
    first: usize,
    sink: impl Sink<Item = C::Item>,
    places: Range<usize>,
) {
    let mut piece = chunk.at(first);
    piece.len = places.len();
    if piece.len == 0 {
        return;
    }
    // SAFETY: the caller's promise is passed on. A chain that is just a slice has `Copy` items, and is not the sink.
    unsafe {
        if let (Some(from), Some(to)) = (base.as_host_slice(), sink.as_host_slice()) {
            return to.add(places.start).copy_from(from.add(first), piece.len);
        }
        let cursor = base.cursor(piece);
        for index in 0..piece.len {
            sink.write(places.start + index, cursor.item(index).expect("an indexed chain has no filter"));
        }
    }
}
