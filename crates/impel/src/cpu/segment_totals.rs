//! Totals each segment of a chain. Chunks are cut by items, and a segment that spans several is joined afterwards.

use super::padded::Padding;
use super::reduce::total_by_chunks;
use super::runs::{MIN_BLOCKED_ITEMS, MIN_LOOPED_ITEMS};
use super::scan::suits_vectors;
use super::simd::widened_over;
use super::tree::{LEAD, after_lead, in_a_row, is_integer, lower_levels, total_of};
use super::{Chunk, Chunks, Parts, Race, Way, ahead, as_one_chunk};
use crate::Result;
use crate::iter::{Cursor, ExactChain, Sink};
use crate::operator::Mode;
use crate::segments::Cuts;

/// Up to so many items, a core learns where their segments end, if it meets them again.
pub(super) const MAX_LEARNT_ITEMS: usize = 1 << 14;
/// A recent core learns so many, whatever their lengths.
const MAX_LEARNT_SEGMENTS: usize = 1 << 12;
/// Up to so many items, the way to join chunks takes longer than the items do.
const MAX_PLAIN_ITEMS: usize = 128;
/// Shorter chunks do not repay a loop each.
const MIN_LOOPED_CHUNK: usize = 8;

/// Longer chunks are no faster in pairs, as their own loops fill vectors.
const MAX_PAIRED_CHUNK: usize = 255;
const MAX_PAIRED_INTEGER_BYTES: usize = 96;

/// How many times over neighbours can be paired, with no pair in two segments or in two of the pass's chunks.
#[inline(always)]
fn paired_levels<T>(cuts: Cuts<'_>, chunks: Chunks) -> u32 {
    let longest =
        if is_integer::<T>() { MAX_PAIRED_INTEGER_BYTES / size_of::<T>() } else { MAX_PAIRED_CHUNK };
    match cuts {
        Cuts::Every(each) if each <= longest && chunks.len >= MIN_BLOCKED_ITEMS => {
            (each | chunks.each).trailing_zeros()
        }
        _ => 0,
    }
}

/// Whether a core can tell where the loop for each segment will end, which makes even a short one fast.
#[inline(always)]
fn is_foreseen(cuts: Cuts<'_>, items: usize) -> bool {
    match cuts {
        Cuts::Every(each) => each >= MIN_LOOPED_CHUNK,
        Cuts::At(segments) => items <= MAX_LEARNT_ITEMS || segments.len() <= MAX_LEARNT_SEGMENTS,
    }
}

/// How a chunk's segments are totalled.
#[derive(Clone, Copy)]
enum Method {
    Scan,
    Loops(Option<Padding>),
}

impl Method {
    /// For `count` segments of so many `items`, whose ends are not [foreseen](is_foreseen).
    #[inline(always)]
    fn of<T>(way: Way, count: usize, items: usize, is_slice: bool) -> Self {
        // The loop of any chain but a slice might not vectorise.
        let padding = Padding::for_stretches::<T>(count, items).filter(|_| is_slice);
        let min_looped = match way {
            Way::Usual if padding.is_some() => return Self::Loops(padding),
            Way::Usual if size_of::<T>() >= size_of::<u64>() => MIN_LOOPED_ITEMS / 4,
            Way::Usual | Way::Scan => MIN_LOOPED_ITEMS,
            Way::Loops => 0,
        };
        if count * min_looped > items { Self::Scan } else { Self::Loops(None) }
    }
}

/// Writes the total of each segment that has items. The cuts fit the chain, and the sink has a slot for each segment.
#[inline(always)]
pub(crate) fn total_segments<M: Mode, T: Copy + Send + Sync>(
    chunks: Chunks,
    chain: &impl ExactChain<M, Item = T>,
    cuts: Cuts<'_>,
    combine: &(impl Fn(T, T) -> T + Sync),
    sink: impl Sink<Item = T>,
) -> Result<()> {
    if (1..=MAX_PLAIN_ITEMS).contains(&chunks.len) && chunks.is_whole() {
        return as_one_chunk(
            chunks.len,
            // SAFETY: the segments have each position once, and each has a slot.
            #[inline(always)]
            |chunk| unsafe {
                let cursor = chain.cursor(chunk);
                let item = |index| cursor.item(index).expect("the chain has no gaps");
                for segment in 0..cuts.count(chunk.len) {
                    let range = cuts.range(segment, chunk.len);
                    if !range.is_empty() {
                        sink.write(segment, in_a_row(range, item, combine));
                    }
                }
            },
        );
    }
    let chunks = chunks.buffering(size_of::<T>());
    let chunks = if is_integer::<T>() { chunks.merged() } else { chunks.fixed() };
    let (occupied, is_foreseen) = (cuts.occupied(chunks.len), is_foreseen(cuts, chunks.len));
    let levels = paired_levels::<T>(cuts, chunks);
    let fills_vectors = is_integer::<T>() && matches!(cuts, Cuts::Every(each) if each.is_multiple_of(LEAD));
    let ends_by = |chunk: Chunk<'_>, way: Way| {
        // SAFETY: the chunk is one of this pass, and each of its positions is asked for once. A segment that starts and
        // ends in it has its slot of the sink written nowhere else.
        widened_over(
            chain,
            #[inline(always)]
            |chain| unsafe {
                let (cursor, mut progress, sink, occupied) =
                    (chain.cursor(chunk), ahead!(chain, chunk), sink, occupied);
                let item = |index| cursor.item(index).expect("the chain has no gaps");
                let (ended, len) = occupied.ending_in(chunk);
                let parts = ended.len() + usize::from(len < chunk.len);
                let is_slice = chain.as_host_slice().is_some();
                let method = if is_foreseen {
                    Method::Loops(None)
                } else {
                    Method::of::<T>(way, parts, chunk.len, is_slice)
                };
                let totals = if const { suits_vectors::<T>() } && levels >= 2 {
                    let (totals, len) = (chunk.room::<T>(chunk.len / 4 + 1), ((chunk.len - 1) >> levels) + 1);
                    lower_levels((chunk.len, levels), item, combine, totals.at(0), &mut progress);
                    let first_end = chunk.len.min(occupied.end(ended.start) - chunk.start);
                    let (each, mut start, mut end) =
                        (cuts.longest(usize::MAX) >> levels, 0, ((first_end - 1) >> levels) + 1);
                    for part in 0..if each > 1 { parts } else { 0 } {
                        *totals.at(part) = in_a_row(start..end, |index| *totals.at(index), combine);
                        (start, end) = (end, len.min(end + each));
                    }
                    totals
                } else if const { suits_vectors::<T>() } && matches!(method, Method::Scan) {
                    // With the first flag clear, no part is empty.
                    let heads = occupied.heads(chunk);
                    *heads.at(0) = false;
                    Parts::new(
                        chunk,
                        way,
                        chunk.len,
                        #[inline(always)]
                        |index| (((), *heads.at(index)), item(index)),
                        (combine, |_| None),
                        &mut progress,
                    )
                    .totals
                } else {
                    let (totals, ends, mut start) =
                        (chunk.room::<T>(parts), occupied.ends(chunk, ended.clone()), 0);
                    for part in 0..parts {
                        let end = usize::from(*ends.at(part));
                        *totals.at(part) = if let Method::Loops(Some(padding)) = method {
                            padding.total(start..end, item, combine)
                        } else if fills_vectors && (end - start).is_multiple_of(LEAD) {
                            after_lead(start..end, item, combine)
                        } else {
                            total_of(start..end, item, combine, &mut progress)
                        };
                        start = end;
                    }
                    totals
                };
                if occupied.is_all() {
                    (1..ended.len()).for_each(|part| sink.write(ended.start + part, *totals.at(part)));
                } else {
                    (1..ended.len())
                        .for_each(|part| sink.write(occupied.number(ended.start + part), *totals.at(part)));
                }
                let first = (len > 0).then(|| (occupied.number(ended.start), *totals.at(0)));
                Some(Ends { first, open: (len < chunk.len).then(|| *totals.at(ended.len())) })
            },
        )
    };
    let race = Race::new();
    if !is_foreseen {
        race.open(cuts.count(chunks.len), chunks.len);
    }
    let ends_of = |chunk: Chunk<'_>| {
        race.run::<T, _>(chunk, |way| ends_by(chunk, way), |_| occupied.ending_in(chunk).0.len())
    };
    let join = |earlier: Ends<T>, later: Ends<T>| {
        let extend = |more| earlier.open.map_or(more, |open| combine(open, more));
        let Some((number, total)) = later.first else {
            return Ends { open: later.open.map(extend), ..earlier };
        };
        let met = (number, extend(total));
        if earlier.first.is_some() {
            // SAFETY: only here do the segment's two ends meet.
            unsafe { sink.write(met.0, met.1) };
        }
        Ends { first: earlier.first.or(Some(met)), open: later.open }
    };
    if let Some(Ends { first: Some((number, total)), .. }) =
        total_by_chunks(chunks, chain.runner(), ends_of, &join)?
    {
        // SAFETY: the pass has ended.
        unsafe { sink.write(number, total) };
    }
    Ok(())
}

/// The totals that a stretch of items cannot write, as their segments may reach beyond it. It has one at least.
#[derive(Clone, Copy)]
struct Ends<T> {
    /// That of the first segment to end in it, with that segment's number.
    first: Option<(usize, T)>,
    /// That of a segment that goes on after it.
    open: Option<T>,
}
