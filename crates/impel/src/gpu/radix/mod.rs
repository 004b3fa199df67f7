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
mod sorter;
mod tuning;
mod work;

use std::sync::Arc;

use impel_ir::trace::Value;
use smallvec::{SmallVec, smallvec};

use self::keys::Piece;
use self::rounds::{ALL_THE_REST, Phases, finish_round, scatter_round, sort_in_rounds, sort_one_tile};
use self::sorter::prepare;
use self::work::{Lists, Sizes};
use super::launch::{self, Blocks};
use super::trace_call;
use crate::Result;
use crate::device::{Gpu, LoadedKernel};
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
    let blocks = tuning::blocks(gpu.target(), plan);
    let sizes = Sizes::new(gpu.target(), plan, blocks, key.bits, op.is_some());
    let steps = steps(plan.len.div_ceil(blocks.items as usize), &sizes);
    let mut launches = SmallVec::<[_; 8]>::new();
    for piece in Piece::all(key, op, is_stable) {
        for &(role, count, phases) in &steps {
            launches.push((kernel(gpu, plan, piece, blocks, role)?, count, phases));
        }
    }
    gpu.submit(&plan.uses(), |batch| {
        let lists = if steps[0].0 == Role::OneTile { Lists::none(plan) } else { sizes.allocate(batch)? };
        launches.iter().try_for_each(|(kernel, count, phases)| {
            // SAFETY: the lists have room for the most work that these records can make.
            unsafe { launch::launch(batch, kernel, plan, *count, &(lists, *phases)) }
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

/// The launches of a sort. One kernel can do it all, but in a large sort the phases that evenly spread keys spend
/// their time in get kernels of their own, which have more registers to spare and need no tickets.
fn steps(tiles: usize, sizes: &Sizes) -> SmallVec<[(Role, u32, Phases); 6]> {
    let only = |phase| Phases { first: phase, last: phase, skips_short: false };
    let rest =
        |first, skips_short| (Role::Rounds, sizes.blocks, Phases { first, last: ALL_THE_REST, skips_short });
    static X: std::sync::LazyLock<[u32; 2]> =
        std::sync::LazyLock::new(|| [tuning::xk(0, 9), tuning::xk(14, 1000)]);
    match tiles {
        1 => smallvec![(Role::OneTile, 1, only(0))],
        _ if tiles < X[1] as usize => smallvec![rest(0, false)],
        _ => {
            let mut s: SmallVec<[_; 6]> = smallvec![
                (Role::Rounds, sizes.blocks, only(0)),
                (Role::Scatter, tiles as u32, only(1)),
                (Role::Rounds, sizes.blocks, only(2)),
                (Role::Scatter, sizes.max_tiles(), only(3)),
                (Role::Finish, 2 * tiles as u32, only(4)),
                rest(4, true),
            ];
            if X[0] < 6 {
                s.truncate(X[0] as usize);
                s.push(rest(70, false));
            }
            s
        }
    }
}

fn kernel(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    piece: Piece,
    mut blocks: Blocks,
    role: Role,
) -> Result<Arc<LoadedKernel>> {
    let name = match role {
        Role::OneTile => "radix_sort_tile",
        Role::Rounds => "radix_sort",
        Role::Scatter => "radix_sort_scatter",
        Role::Finish => "radix_sort_finish",
    };
    launch::find(gpu, plan, (name, (piece, blocks)), || {
        if role == Role::Scatter {
            blocks.resident = tuning::xk(15, blocks.resident);
        }
        if role == Role::Finish {
            blocks.resident = tuning::xk(16, blocks.resident);
        }
        launch::build::<(Lists, Phases)>(gpu, plan, name, blocks, |pipeline, parameters| {
            let (rows, lists, phases) =
                (Value::constant(blocks.items / blocks.threads), parameters.field(0), parameters.field(1));
            let has_sources = Value::constant(role != Role::Scatter);
            let sorter = trace_call!(prepare(
                pipeline.table()?,
                piece.traced(plan, &pipeline)?,
                rows,
                has_sources,
                lists
            ))?;
            match role {
                Role::OneTile => trace_call!(sort_one_tile(sorter)),
                Role::Rounds => trace_call!(sort_in_rounds(sorter, phases)),
                Role::Scatter => trace_call!(scatter_round(sorter, phases)),
                Role::Finish => trace_call!(finish_round(sorter, phases)),
            }
        })
    })
}
