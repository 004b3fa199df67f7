//! Finds or builds each of the sort's kernels.

use std::sync::Arc;

use impel_ir::trace::{self, Flow, Value};

use super::bottom_up::{Board, Contest, sort_bottom_up, sort_prefix_bottom_up};
use super::carriers::Carriers;
use super::finish::sort_one_tile;
use super::keys::{self, Piece};
use super::segmented::sort_windows;
use super::sorter::{DIGITS, Variant, prepare};
use super::top_down::{Phases, Role, finish_round, scatter_round, shortened, sort_in_rounds};
use super::tuning;
use super::work::Lists;
use crate::device::{Gpu, LoadedKernel};
use crate::gpu::launch::{self, Blocks};
use crate::gpu::trace_call;
use crate::gpu::windows::Windows;
use crate::plan::Plan;
use crate::{Element, Result};

/// The kernels that sort a plan by one piece of its key.
pub(super) struct Kernels<'a, 'p> {
    pub(super) gpu: Gpu<'a>,
    pub(super) plan: &'a Plan<'p>,
    pub(super) piece: Piece,
    /// The most records that a block sorts alone.
    pub(super) one_tile: u32,
    pub(super) is_segmented: bool,
    pub(super) starts_spare: bool,
}

impl Kernels<'_, '_> {
    pub(super) fn one_tile(&self, shape: Blocks) -> Result<Arc<LoadedKernel>> {
        let shape = Blocks { resident: shape.resident.min(1), ..shape };
        // In a longer sort, a round or more has cut the crowds apart before anything is finished.
        let measures_spread = self.has_room();
        let variant =
            Variant { can_finish: true, is_alone: true, measures_spread, row_step: 2, ..Variant::of(shape) };
        self.find::<()>("radix_sort_tile", shape, variant, |sorter, _| trace_call!(sort_one_tile(sorter)))
    }

    pub(super) fn bottom_up(&self, shape: Blocks) -> Result<Arc<LoadedKernel>> {
        let variant =
            Variant { counters_each: keys::digits(u32::MAX) * DIGITS / shape.threads, ..Variant::of(shape) };
        self.find::<(Board, Contest)>("radix_sort_sweeps", shape, variant, |sorter, terms| {
            let (board, contest) = (terms.field(0), terms.field(1));
            match self.plan.limit {
                Some(_) => {
                    let words = Value::constant(tuning::words(self.plan));
                    trace_call!(sort_prefix_bottom_up(sorter, board, contest, words))
                }
                None => trace_call!(sort_bottom_up(sorter, board, contest)),
            }
        })
    }

    pub(super) fn top_down(&self, shape: Blocks, role: Role) -> Result<Arc<LoadedKernel>> {
        let (name, body): (_, fn(Value, Value) -> Flow) = match role {
            Role::Rounds => ("radix_sort", |sorter, phases| trace_call!(sort_in_rounds(sorter, phases))),
            Role::Scatter => {
                ("radix_sort_scatter", |sorter, phases| trace_call!(scatter_round(sorter, phases)))
            }
            Role::Finish => ("radix_sort_finish", |sorter, phases| trace_call!(finish_round(sorter, phases))),
        };
        let is_large = tuning::is_large(self.gpu.target(), self.plan);
        let variant = Variant {
            // A segment may have to be finished by all of its bits.
            may_tag: is_large && !self.is_segmented && self.has_room(),
            can_finish: role != Role::Scatter,
            is_elastic: role != Role::Scatter,
            is_large,
            starts_spare: self.starts_spare,
            is_narrow: u32::try_from(self.plan.len).is_ok(),
            ..Variant::of(shape)
        };
        self.find::<Phases>(name, shape, variant, body)
    }

    /// `listed` is the shape of the kernels that take over long segments.
    pub(super) fn windows(&self, shape: Blocks, listed: Blocks) -> Result<Arc<LoadedKernel>> {
        let variant = Variant { can_finish: true, listed_tile: listed.items, ..Variant::of(shape) };
        self.find::<Windows>("radix_sort_segments", shape, variant, |sorter, windows| {
            trace_call!(sort_windows(sorter, windows))
        })
    }

    /// Whether a block has shared memory to spare.
    fn has_room(&self) -> bool {
        self.gpu.target().max_shared_bytes >= 96 << 10
    }

    /// The kernel that `body` traces, given a [`Sorter`](super::sorter::Sorter) and a `P`.
    fn find<P: Element>(
        &self,
        name: &'static str,
        shape: Blocks,
        variant: Variant,
        body: impl Fn(Value, Value) -> Flow,
    ) -> Result<Arc<LoadedKernel>> {
        let Self { gpu, plan, piece, one_tile, .. } = *self;
        let one_tile = if plan.limit.is_some() { one_tile } else { 0 };
        let carriers = Carriers::of(plan);
        let key = (name, (piece, shape, variant, carriers, one_tile));
        launch::kernel::<(Lists, P)>(gpu, plan, key, shape, |pipeline, parameters| {
            let (keys, lists) = (piece.traced(plan, &pipeline)?, parameters.field(0));
            let sort = |lists| {
                let home = carriers.table(plan, pipeline.table()?);
                let sorter = trace_call!(prepare(home, keys, Value::constant(variant), lists))?;
                body(sorter, parameters.field(1))
            };
            let Some(len) = pipeline.limit else { return sort(lists) };
            let is_long = len.gt(i64::from(one_tile));
            trace::when(if variant.is_alone { len.gt(1) & !is_long } else { is_long }, &|| {
                sort(trace_call!(shortened(lists, len, Value::constant(shape.items)))?)
            })
        })
    }
}
