//! The radix sort: most significant digit first, in one launch.
//!
//! A *segment* is a range whose keys agree above some bit. Each round [counts](count) the next 8 bits of every
//! segment, [divides](divide) it by them, and [scatters](scatter) it to the other of two copies of the data. A
//! part that fits a block is then [finished](finish) on chip, and the others are the next round's segments. So
//! evenly spread keys take two rounds whatever their width, and skewed ones take more only where they crowd.
//!
//! Counting also finds which bits vary, and the others cost nothing. Where a record is nothing but its key, the
//! last bits are only counted, and the records are [generated](generate) from the counts.
//!
//! The host cannot know the number of rounds without waiting, so blocks take their work from [lists](work) on the
//! device until [none is left](rounds).

mod count;
mod divide;
mod finish;
mod generate;
mod keys;
mod rank;
mod rounds;
mod scatter;
mod sizes;
mod sorter;
mod tuning;
mod work;

use std::sync::Arc;

use impel_ir::trace::Value;
use smallvec::SmallVec;

use self::keys::Piece;
use self::rounds::{ALL_THE_REST, Phases, finish_round, scatter_round, sort_in_rounds, sort_one_tile};
use self::sizes::Sizes;
use self::sorter::{Variant, prepare};
use self::work::Lists;
use super::launch::{self, Blocks};
use super::trace_call;
use crate::Result;
use crate::device::{Gpu, LoadedKernel, Target};
use crate::key::KeyType;
use crate::plan::{Operator, Plan};

/// Sorts the plan's outputs in place by the key that `op` gives, or else by the records themselves.
pub(crate) fn radix_sort(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    key: KeyType,
    op: Option<Operator>,
    is_stable: bool,
) -> Result<()> {
    let blocks = tuning::blocks(gpu.target(), plan, if op.is_some() { is_stable } else { key.has_floats });
    let steps = steps(gpu.target(), plan, blocks);
    let mut launches = SmallVec::<[_; 9]>::new();
    for piece in Piece::all(key, op, is_stable) {
        for &(role, phases) in steps {
            launches.push((kernel(gpu, plan, piece, blocks, role)?, phases));
        }
    }
    gpu.submit(&plan.uses(), |batch| {
        let (lists, count) = match steps {
            [(Role::OneTile, _)] => (Lists::none(plan), 1),
            _ => Sizes::new(gpu.target(), plan, blocks, key.bits, op.is_some()).allocate(batch)?,
        };
        launches.iter().try_for_each(|(kernel, phases)| {
            // SAFETY: the lists have room for the most work that these records can make.
            unsafe { launch::launch(batch, kernel, plan, count, &(lists, *phases)) }
        })
    })
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Role {
    OneTile,
    Rounds,
    Scatter,
    Finish,
}

/// The launches of a sort. One kernel can do it all, but in a large sort the first rounds' scatters and
/// finishes get kernels of their own, which have the registers to load one tile while they write another.
fn steps(target: &Target, plan: &Plan<'_>, blocks: Blocks) -> &'static [(Role, Phases)] {
    const fn only(role: Role, phase: u32) -> (Role, Phases) {
        (role, Phases { first: phase, last: phase, skips_short: false })
    }
    const fn rest(first: u32, skips_short: bool) -> (Role, Phases) {
        (Role::Rounds, Phases { first, last: ALL_THE_REST, skips_short })
    }
    if plan.len <= blocks.items as usize {
        &const { [only(Role::OneTile, 0)] }
    } else if tuning::is_large(target, plan) {
        &const {
            [
                only(Role::Rounds, 0),
                only(Role::Scatter, 1),
                only(Role::Rounds, 2),
                only(Role::Scatter, 3),
                only(Role::Finish, 4),
                (Role::Rounds, Phases { first: 4, last: 4, skips_short: true }),
                only(Role::Scatter, 5),
                only(Role::Finish, 6),
                rest(6, true),
            ]
        }
    } else {
        &const { [rest(0, false)] }
    }
}

fn kernel(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    piece: Piece,
    blocks: Blocks,
    role: Role,
) -> Result<Arc<LoadedKernel>> {
    let name = match role {
        Role::OneTile => "radix_sort_tile",
        Role::Rounds => "radix_sort",
        Role::Scatter => "radix_sort_scatter",
        Role::Finish => "radix_sort_finish",
    };
    let variant = Variant {
        rows: blocks.items / blocks.threads,
        can_finish: role != Role::Scatter,
        is_large: tuning::is_large(gpu.target(), plan),
        is_narrow: u32::try_from(plan.len).is_ok(),
    };
    launch::find(gpu, plan, (name, (piece, blocks, variant)), || {
        launch::build::<(Lists, Phases)>(gpu, plan, name, blocks, |pipeline, parameters| {
            let (keys, lists, phases) =
                (piece.traced(plan, &pipeline)?, parameters.field(0), parameters.field(1));
            let sorter = trace_call!(prepare(pipeline.table()?, keys, Value::constant(variant), lists))?;
            match role {
                Role::OneTile => trace_call!(sort_one_tile(sorter)),
                Role::Rounds => trace_call!(sort_in_rounds(sorter, phases)),
                Role::Scatter => trace_call!(scatter_round(sorter, phases)),
                Role::Finish => trace_call!(finish_round(sorter, phases)),
            }
        })
    })
}
