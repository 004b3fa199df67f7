//! The radix sort, which never waits for the device.
//!
//! A block [finishes](finish) up to a tile of records alone. More are sorted [from the top digit](top_down) if their
//! keys are wide and evenly spread, and else [from the bottom](bottom_up). Where that depends on the keys, both are
//! launched: the sort from the bottom samples the keys, and either sorts them or leaves them to the other.
//!
//! If only the device knows the length, the launches are those for the most that it can be, and one for a tile. Each
//! finds out whether the length is its own, and cuts its work to suit.
//!
//! Segments are sorted [on chip](segmented), and those that are too long for that from the top.

mod bottom_up;
mod carriers;
mod cells;
mod finish;
mod kernels;
mod keys;
mod rank;
mod segmented;
mod share;
mod sorter;
mod spread;
mod top_down;
mod tuning;
mod work;

use smallvec::SmallVec;

use self::kernels::Kernels;
use self::keys::Piece;
use self::top_down::{Phases, Sizes};
use self::tuning::Sweeps;
use self::work::{CONTROL_WORDS, Lists};
use super::launch::{self, Blocks};
use super::table::copy_bytes;
use super::windows::Windows;
use crate::Result;
use crate::device::Gpu;
use crate::key::KeyType;
use crate::plan::{Operator, Plan};
use crate::segments::Cuts;

const CONTROL_BYTES: usize = CONTROL_WORDS as usize * size_of::<u32>();

/// What a sort is of. The plan has the uses of anything that this names.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'s> {
    /// All of the plan's outputs, in place.
    Whole,
    /// Each segment of them.
    Segments(Cuts<'s>),
    /// As many records at this address, which lie as in a [copy](super::table::Table::copy_at) and may be overwritten.
    CopyAt(u64),
}

/// Whether a sort by keys of so many bits moves `len` records just once, and takes long enough for that to show. It is
/// then quicker from a copy than in place.
pub(crate) fn is_one_move(gpu: Gpu<'_>, len: usize, key_bits: u32) -> bool {
    keys::digits(key_bits) == 1 && !tuning::is_cached(gpu.target(), len)
}

/// Leaves the records in the plan's outputs, sorted by the key that `op` gives, or else by themselves.
pub(crate) fn radix_sort(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    (key, op): (KeyType, Option<Operator>),
    is_stable: bool,
    extent: Extent<'_>,
) -> Result<()> {
    let (cuts, source) = match extent {
        Extent::Whole => (None, None),
        Extent::Segments(cuts) => (Some(cuts), None),
        Extent::CopyAt(address) => (None, Some(address)),
    };
    let target = gpu.target();
    let shape = tuning::top_down(target, plan, if op.is_some() { is_stable } else { key.has_floats });
    let sizes = |listed| Sizes::new(target, plan, shape, (key.bits, op.is_some()), listed);
    let (opening, sizes) = if let Some(cuts) = cuts {
        let shape = tuning::windows(target, plan, cuts);
        let windows = Windows::new(cuts, plan.len, shape, tuning::resident(target, shape));
        let listed = windows.most_listed();
        (Some(Step::Windows(shape, windows)), (listed > 0).then(|| sizes(listed)))
    } else if source.is_some() {
        (None, Some(sizes(0)))
    } else if plan.len <= shape.items as usize {
        (Some(Step::OneTile), None)
    } else {
        let sweeps = tuning::bottom_up(target, plan, key.bits);
        (sweeps.map(Step::BottomUp), sweeps.is_none_or(|sweeps| sweeps.contest.is_held).then(|| sizes(0)))
    };

    let if_short = (plan.limit.is_some() && plan.len > shape.items as usize).then_some(Step::OneTile);
    let (is_segmented, starts_spare) = (cuts.is_some(), source.is_some());
    let mut launches = SmallVec::<[_; 10]>::new();
    for piece in Piece::all(key, op, is_stable) {
        let rounds = sizes.iter().flat_map(|sizes| {
            let (digits, is_large) = (keys::digits(key.bits), tuning::is_large(target, plan));
            let steps = top_down::steps(digits, is_large, plan.limit.is_some(), is_segmented);
            steps.iter().map(|&(role, phases)| Step::TopDown(role, sizes.blocks(), phases))
        });
        let kernels = Kernels { gpu, plan, piece, one_tile: shape.items, is_segmented, starts_spare };
        for step in if_short.into_iter().chain(opening).chain(rounds) {
            let kernel = match step {
                Step::OneTile => kernels.one_tile(shape),
                Step::Windows(own_shape, _) => kernels.windows(own_shape, shape),
                Step::BottomUp(sweeps) => kernels.bottom_up(sweeps.shape),
                Step::TopDown(role, ..) => kernels.top_down(shape, role),
            };
            launches.push((kernel?, step));
        }
    }

    // Only one of the two ways sorts the records, so they share their room.
    let (spare, for_board) = match opening {
        Some(Step::BottomUp(sweeps)) => (copy_bytes(plan), sweeps.board.bytes(keys::digits(key.bits))),
        _ => (sizes.filter(|_| source.is_none()).map_or(0, Sizes::spare_bytes), (0, 0)),
    };
    let for_lists = sizes.map_or((0, 0), Sizes::bytes);
    let (scratch_bytes, zeroed_bytes) = (spare + for_board.0.max(for_lists.0), for_board.1.max(for_lists.1));
    gpu.submit(&plan.uses(), |batch| {
        let (scratch, zeroed) = match scratch_bytes {
            0 => (0, 0),
            _ => (batch.scratch(scratch_bytes)?, batch.zeroed(CONTROL_BYTES + zeroed_bytes)?),
        };
        let room = scratch + spare as u64;
        let lists = Lists {
            spare: source.unwrap_or(scratch),
            zeroed,
            ..sizes.map_or(Lists::none(plan), |sizes| sizes.at(room))
        };
        // SAFETY: the board and the lists have room for the most work that these records can make.
        launches.iter().try_for_each(|(kernel, step)| unsafe {
            match *step {
                Step::OneTile => launch::launch(batch, kernel, plan, 1, &(lists, ())),
                Step::Windows(_, windows) => {
                    launch::launch(batch, kernel, plan, windows.blocks(), &(lists, windows))
                }
                Step::TopDown(_, blocks, phases) => {
                    launch::launch(batch, kernel, plan, blocks, &(lists, phases))
                }
                Step::BottomUp(Sweeps { blocks, board, contest, .. }) => {
                    let board = board.at(room, zeroed + CONTROL_BYTES as u64);
                    launch::launch(batch, kernel, plan, blocks, &(lists, (board, contest)))
                }
            }
        })
    })
}

/// One launch.
#[derive(Clone, Copy)]
enum Step {
    OneTile,
    Windows(Blocks, Windows),
    BottomUp(Sweeps),
    TopDown(top_down::Role, u32, Phases),
}
