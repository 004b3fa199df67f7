//! The pass that totals each segment, in one launch in which no block waits for another.
//!
//! Each warp stores the totals of the segments that lie within its stretch. What is left of the stretch is a [`Span`].
//! The spans are then reduced like any items, by an operator that stores the total of the segment where two of them
//! meet. So the work for each item is the same whatever the lengths, and the grouping never depends on timing.

use impel_ir::trace::Value;
use impel_macros::kernel;

use super::bits::bit;
use super::few_segments::{shape_for_few, total_few};
use super::fold::{Parameters, Walk, Work, fold_tiles, tiles_each};
use super::intrinsics::*;
use super::mailbox::Mailbox;
use super::marks::Marks;
use super::maybe::{Combine, Items, Maybe, combine_by, present};
use super::pass::{Inputs, Pass, scan_words};
use super::ranks::rank_bits;
use super::runs::scan_alone;
use super::shape::Shape;
use super::tile::Tile;
use super::trace_call;
use super::warp::{lane, warp, warps};
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Operator, Plan, Type};
use crate::segments::Cuts;

/// More than this to a block were slower on an H100.
const MAX_TILES_EACH: u32 = 2;
/// The spans of larger items would take too much shared memory, several tiles to a block.
const MAX_BATCHED_BYTES: usize = 64;
/// After so many runs, a run's room is left free. The lanes then meet in no bank, whichever way they go.
const RUNS_BETWEEN_GAPS: u32 = 8;

/// A reduction of items of `ty` within each segment.
#[derive(Clone, Copy)]
pub(crate) struct BySegment<'s> {
    pub(crate) ty: Type,
    pub(crate) operator: Operator,
    pub(crate) cuts: Cuts<'s>,
}

/// What positions in a row add to the segments that reach beyond them.
#[derive(Clone, Copy)]
struct Span {
    /// The ordinal of the first segment that ends here.
    ordinal: u64,
    /// The total up to that end.
    lead: Maybe<Item>,
    /// The total after the last end, or of everything if there is none.
    open: Maybe<Item>,
    has_end: bool,
}

#[derive(Clone, Copy)]
struct Totaller {
    marks: Marks,
    is_even: bool,
    op: Combine<Item>,
    store: fn(u64, Item),
}

/// Writes the total of each segment that has items, at its number in the outputs. The cuts fit the plan.
pub(crate) fn total_segments<'p>(gpu: Gpu<'_>, plan: &mut Plan<'p>, reduction: BySegment<'p>) -> Result<()> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(()));
    }
    let BySegment { ty, operator, cuts } = reduction;
    if let Some(shape) = shape_for_few(gpu, plan, ty, cuts) {
        return total_few(gpu, plan, reduction, shape);
    }
    let marks = cuts.describe(plan.len, plan);
    let (target, board_words, is_even) = (gpu.target(), scan_words(plan), cuts.is_even());
    let is_batched = board_words.is_none() && ty.size <= MAX_BATCHED_BYTES;
    let (shape, most_tiles) =
        (Shape::for_segment_totals(target, plan, ty), if is_batched { MAX_TILES_EACH } else { 1 });
    let variant = ("total_segments", (ty, operator, marks, is_even));
    let pass = Pass::new::<Parameters>(gpu, plan, variant, shape, |inputs| {
        let totaller = Value::record(&[
            ("marks", inputs.pipeline.argument(marks)),
            ("is_even", Value::constant(is_even)),
            ("op", inputs.pipeline.operator(operator)),
            ("store", inputs.pipeline.store_item()),
        ]);
        let (walk, Inputs { pipeline, .. }) = (Walk::traced(&inputs, board_words, most_tiles), inputs);
        trace_call!(total_tiles(walk, totaller, pipeline.optional(ty, None), pipeline.produce()))
    })?;
    let tiles_each = tiles_each(&pass, target).min(most_tiles);
    let work = Work { blocks: pass.blocks(tiles_each)?, tiles_each, board_words };
    // Each of a span's fields, and its own flag, may take 16 bytes more than its items.
    pass.submit(|batch| work.launch(&pass, batch, 2 * ty.size + 5 * 16, Mailbox::NONE))
}

#[kernel]
fn total_tiles(walk: Walk, totaller: Totaller, model: Maybe<Item>, produce: fn(Tile) -> Items) {
    let model = present(Span { ordinal: 0, lead: model, open: model, has_end: false });
    let join = combine_by(|a, b| present(totaller.join(a, b)));
    let finish = |all: Maybe<Span>| totaller.store_at(all.value.ordinal, all.value.lead.value);
    fold_tiles(walk, model, |tile| present(totaller.total_stretch(tile, produce)), join, finish);
}

#[kernel]
impl Totaller {
    fn store_at(self, ordinal: u64, total: Item) {
        (self.store)(self.marks.number(ordinal, self.is_even), total);
    }

    fn join(self, a: Span, b: Span) -> Span {
        let between = a.open.then(if b.has_end { b.lead } else { b.open }, self.op);
        if a.has_end & b.has_end {
            self.store_at(b.ordinal, between.value);
        }
        Span {
            ordinal: if a.has_end { a.ordinal } else { b.ordinal },
            lead: if a.has_end { a.lead } else { between },
            open: if b.has_end { b.open } else { between },
            has_end: a.has_end | b.has_end,
        }
    }

    fn total_stretch(self, tile: Tile, produce: fn(Tile) -> Items) -> Span {
        let (own, count) = (tile.in_one_run(), tile.count());
        let items = produce(tile);
        let heads = self.marks.heads_from(own.position(0), self.is_even);
        let ordinal = self.marks.ordinal_at(tile.stretch_start().min(tile.grid.len - 1), self.is_even);
        let room = if count == 1 { 0 } else { padded(tile.rows * warp_width()) * tile.run };
        let staged = shared(items[0].value, room * warps()).add(room * warp());

        let stretch = scan_alone(own, self.side_by_side(tile, items, staged), heads, self.op);
        let scanned = stretch.totals(stretch.total.only_if(false));
        let (totals, ends) = (registers(count, |k| scanned[k].1), heads >> 1 & ((1 << count) - 1));
        let ranks = rank_bits(own, ends);
        let lead = if count == 1 {
            ranks.for_each(own, totals, |rank, total| {
                if rank > 0 {
                    self.store_at(ordinal + rank as u64, total);
                }
            });
            from_lane(totals[0].value, ballot(ends != 0).trailing_zeros() % warp_width())
        } else {
            warp_barrier();
            ranks.stage(own, totals, staged);
            warp_barrier();
            self.store_staged(ordinal, ranks.kept, staged)
        };
        let is_closed = from_lane(ends >> (count - 1) == 1, warp_width() - 1);
        let lead = present(lead).only_if(self.may_see(totals, |k| bit(ends, k)));
        Span { ordinal, lead, open: stretch.total.only_if(!is_closed), has_end: ranks.kept > 0 }
    }

    /// Deals the stretch out again, so that each lane's items are neighbours. It then adds up most of them by itself.
    fn side_by_side(self, tile: Tile, items: Items, staged: Pointer<Item>) -> Items {
        let (is_present, mut values) =
            (self.may_see(items, |k| tile.has(k)), registers(tile.count(), |k| items[k].value));
        if tile.rows > 1 {
            let place = |first, run| staged.add((padded(first) + padded(run)) * tile.run);
            for row in unrolled(tile.rows) {
                place(lane(), row * warp_width())
                    .write_run(registers(tile.run, |k| values[row * tile.run + k]));
            }
            warp_barrier();
            let runs = registers(tile.rows, |run| place(lane() * tile.rows, run).read_run(tile.run));
            values = registers(tile.count(), |k| runs[k / tile.run][k % tile.run]);
        }
        registers(tile.count(), |k| Maybe { value: values[k], is_present })
    }

    /// Whether the operator may be given those of the warp's items that are wanted. A fault poisons every total, so
    /// if one has cost an item, the others need not be told from it.
    fn may_see(self, items: Items, is_wanted: impl Fn(u32) -> bool) -> bool {
        if is_harmless(|| (self.op)(items[0].value, items[0].value)) {
            return true;
        }
        let mut is_any_lost = false;
        for k in unrolled(items.count()) {
            is_any_lost |= !items[k].is_present & is_wanted(k);
        }
        ballot(is_any_lost) == 0
    }

    /// Stores all but the first of the `count` totals that end in the stretch, and gives that one.
    fn store_staged(self, ordinal: u64, count: u32, staged: Pointer<Item>) -> Item {
        let mut rank = lane() + 1;
        while rank < count {
            self.store_at(ordinal + rank as u64, staged.add(rank).read());
            rank += warp_width();
        }
        let lead = if count > 0 { staged.read() } else { undefined() };
        warp_barrier();
        lead
    }
}

/// The place in shared memory of a run of the stretch, counted in runs.
#[kernel]
fn padded(run: u32) -> u32 {
    run + run / RUNS_BETWEEN_GAPS
}
