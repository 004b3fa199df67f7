//! The radix sort, which never waits for the device.
//!
//! A block [finishes](finish) up to a tile of records alone. More are sorted [from the top digit](top_down) if their
//! keys are wide and evenly spread, and else [from the bottom](bottom_up). Where that depends on the keys, both are
//! launched: the second way samples the keys, and either sorts them or leaves them to the first.

mod bottom_up;
mod finish;
mod keys;
mod rank;
mod sorter;
mod top_down;
mod tuning;
mod work;

use std::sync::Arc;

use impel_ir::trace::{Flow, Value};
use smallvec::SmallVec;

use self::bottom_up::{Board, Contest, sort_bottom_up};
use self::finish::sort_one_tile;
use self::keys::Piece;
use self::sorter::{DIGITS, Variant, prepare};
use self::top_down::{Phases, Role, Sizes, finish_round, scatter_round, sort_in_rounds};
use self::work::{CONTROL_WORDS, Lists};
use super::launch::{self, Blocks};
use super::table::copy_bytes;
use super::trace_call;
use crate::device::{Gpu, LoadedKernel};
use crate::key::KeyType;
use crate::plan::{Operator, Plan};
use crate::{Element, Result};

/// Sorts the plan's outputs in place by the key that `op` gives, or else by the records themselves.
pub(crate) fn radix_sort(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    key: KeyType,
    op: Option<Operator>,
    is_stable: bool,
) -> Result<()> {
    let (target, pieces) = (gpu.target(), Piece::all(key, op, is_stable));
    let shape = tuning::top_down(target, plan, if op.is_some() { is_stable } else { key.has_floats });
    if plan.len <= shape.items as usize {
        let kernels = pieces.map(|piece| Kernels { gpu, plan, piece }.one_tile(shape));
        let kernels = kernels.collect::<Result<SmallVec<[_; 1]>>>()?;
        return gpu.submit(&plan.uses(), |batch| {
            // SAFETY: the records fit a tile, which needs no lists.
            kernels.iter().try_for_each(|kernel| unsafe {
                launch::launch(batch, kernel, plan, 1, &(Lists::none(plan), ()))
            })
        });
    }

    let sweeps = tuning::bottom_up(target, plan, key.bits);
    let sizes = sweeps
        .is_none_or(|sweeps| sweeps.contest.is_held)
        .then(|| Sizes::new(target, plan, shape, key.bits, op.is_some()));
    let mut launches = SmallVec::<[_; 10]>::new();
    for kernels in pieces.map(|piece| Kernels { gpu, plan, piece }) {
        if let Some(sweeps) = sweeps {
            launches.push((kernels.bottom_up(sweeps.shape)?, Step::BottomUp(sweeps)));
        }
        if let Some(sizes) = sizes {
            for &(role, phases) in top_down::steps(tuning::is_large(target, plan)) {
                launches.push((kernels.top_down(shape, role)?, Step::TopDown(sizes.blocks(), phases)));
            }
        }
    }

    // Only one of the two sorts the records, so they share their room.
    let spare = if sweeps.is_some() { copy_bytes(plan) } else { sizes.map_or(0, Sizes::spare_bytes) };
    let for_board = sweeps.map_or((0, 0), |sweeps| sweeps.board.bytes(keys::digits(key.bits)));
    let for_lists = sizes.map_or((0, 0), Sizes::bytes);
    let control = CONTROL_WORDS as usize * size_of::<u32>();
    gpu.submit(&plan.uses(), |batch| {
        let scratch = batch.scratch(spare + for_board.0.max(for_lists.0))?;
        let (room, zeroed) = (scratch + spare as u64, batch.zeroed(control + for_board.1.max(for_lists.1))?);
        let lists =
            Lists { spare: scratch, zeroed, ..sizes.map_or(Lists::none(plan), |sizes| sizes.at(room)) };
        // SAFETY: the board and the lists have room for the most work that these records can make.
        launches.iter().try_for_each(|(kernel, step)| unsafe {
            match *step {
                Step::TopDown(blocks, phases) => {
                    launch::launch(batch, kernel, plan, blocks, &(lists, phases))
                }
                Step::BottomUp(tuning::Sweeps { blocks, board, contest, .. }) => {
                    let board = board.at(room, zeroed + control as u64);
                    launch::launch(batch, kernel, plan, blocks, &(lists, (board, contest)))
                }
            }
        })
    })
}

enum Step {
    BottomUp(tuning::Sweeps),
    TopDown(u32, Phases),
}

/// The kernels that sort a plan by one piece of its key.
struct Kernels<'a, 'p> {
    gpu: Gpu<'a>,
    plan: &'a Plan<'p>,
    piece: Piece,
}

impl Kernels<'_, '_> {
    fn one_tile(&self, shape: Blocks) -> Result<Arc<LoadedKernel>> {
        let shape = Blocks { resident: shape.resident.min(1), ..shape };
        let variant = Variant { can_finish: true, row_step: 2, ..Variant::of(shape) };
        self.find::<()>("radix_sort_tile", shape, variant, |sorter, _| trace_call!(sort_one_tile(sorter)))
    }

    fn bottom_up(&self, shape: Blocks) -> Result<Arc<LoadedKernel>> {
        let variant =
            Variant { counters_each: keys::digits(u32::MAX) * DIGITS / shape.threads, ..Variant::of(shape) };
        self.find::<(Board, Contest)>("radix_sort_sweeps", shape, variant, |sorter, terms| {
            trace_call!(sort_bottom_up(sorter, terms.field(0), terms.field(1)))
        })
    }

    fn top_down(&self, shape: Blocks, role: Role) -> Result<Arc<LoadedKernel>> {
        let (name, body): (_, fn(Value, Value) -> Flow) = match role {
            Role::Rounds => ("radix_sort", |sorter, phases| trace_call!(sort_in_rounds(sorter, phases))),
            Role::Scatter => {
                ("radix_sort_scatter", |sorter, phases| trace_call!(scatter_round(sorter, phases)))
            }
            Role::Finish => ("radix_sort_finish", |sorter, phases| trace_call!(finish_round(sorter, phases))),
        };
        let variant = Variant {
            can_finish: role != Role::Scatter,
            is_elastic: role != Role::Scatter,
            is_large: tuning::is_large(self.gpu.target(), self.plan),
            is_narrow: u32::try_from(self.plan.len).is_ok(),
            ..Variant::of(shape)
        };
        self.find::<Phases>(name, shape, variant, body)
    }

    /// The kernel that `body` traces, given a [`Sorter`](sorter::Sorter) and a `P`.
    fn find<P: Element>(
        &self,
        name: &'static str,
        shape: Blocks,
        variant: Variant,
        body: fn(Value, Value) -> Flow,
    ) -> Result<Arc<LoadedKernel>> {
        let Self { gpu, plan, piece } = *self;
        launch::find(gpu, plan, (name, (piece, shape, variant)), || {
            launch::build::<(Lists, P)>(gpu, plan, name, shape, |pipeline, parameters| {
                let (keys, lists) = (piece.traced(plan, &pipeline)?, parameters.field(0));
                let sorter = trace_call!(prepare(pipeline.table()?, keys, Value::constant(variant), lists))?;
                body(sorter, parameters.field(1))
            })
        })
    }
}
