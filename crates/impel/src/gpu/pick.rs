//! The pass that picks out items with their positions: the first that is present, or the least and the greatest.
//!
//! Positions settle ties, so the items can meet in any order. Each thread therefore keeps its own leaders over all
//! its tiles, and threads meet only once, at the end.

use impel_ir::Access;
use impel_ir::trace::{self, Value};
use impel_macros::kernel;

use super::fold::{Parameters, Work, combine_blocks, tiles_each};
use super::intrinsics::*;
use super::launch::report_fault;
use super::maybe::{Combine, Items, Maybe, combine_by, present};
use super::pass::{Inputs, Pass, scan_words};
use super::shape::Shape;
use super::tile::{Grid, Ticket, Tile, Tiling, draw_ticket, specialise, tile};
use super::trace_call;
use super::warp::{lane, warp, warps};
use crate::Result;
use crate::device::Gpu;
use crate::plan::{Operator, Plan, Type};

/// A search keeps about this many threads on each multiprocessor, which take tiles until there is a hit.
const SEARCHING_THREADS: u32 = 2048;
/// Set in the counter of tiles, it is beyond them all.
const STOP: u64 = 1 << 63;

/// What to pick.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Wanted<'a> {
    First,
    /// The first extreme item at each of the `ends`, true for the greatest, by an operator that gives an `Ordering`.
    Extremes {
        compare: Operator,
        ends: &'a [bool],
    },
}

/// An item with its position, for each end.
type Leaders<P> = Registers<(P, Item)>;

/// Whether the later item displaces the earlier at this end.
type Rule = fn(u32, Item, Item) -> Maybe<bool>;

#[derive(Clone, Copy)]
struct Contest {
    grid: Grid,
    tiling: Tiling,
    parameters: Parameters,
    produce: fn(Tile) -> Items,
    ends: u32,
    displaces: Rule,
    /// Where the host takes the items. Their positions come first.
    answer: Pointer<Item>,
}

/// The bytes of the picked items' positions, and those of the items, unless there are none.
pub(crate) fn pick(
    gpu: Gpu<'_>,
    plan: &Plan<'_>,
    ty: Type,
    wanted: Wanted<'_>,
) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    if plan.len == 0 {
        return gpu.submit(&plan.uses(), |_| Ok(None));
    }
    let (board_words, target) = (scan_words(plan), gpu.target());
    // Tiles that others wait for cannot be left out.
    let stops_early = matches!(wanted, Wanted::First) && board_words.is_none();
    let ends = if let Wanted::Extremes { ends, .. } = wanted { ends.len() } else { 1 };
    let leader_bytes = ty.size_with_count();
    let items_offset = (ends * size_of::<u64>()).next_multiple_of(16);
    let shape = Shape::for_reduce(target, plan, ty);
    let pass = Pass::new::<Parameters>(gpu, plan, ("pick", (ty, wanted)), shape, |inputs| {
        let Inputs { ref pipeline, grid, tiling, parameters } = inputs;
        let displaces = match wanted {
            Wanted::First => Value::closure(|_| trace_call!(never())),
            Wanted::Extremes { compare, ends } => {
                let (compare, ends) = (pipeline.operator(compare), ends.to_vec());
                Value::closure(move |arguments| {
                    let (is_greatest, earlier, later) =
                        (ends[arguments[0].count() as usize], arguments[1], arguments[2]);
                    let (a, b) = if is_greatest { (earlier, later) } else { (later, earlier) };
                    trace_call!(precedes(compare, a, b))
                })
            }
        };
        let address = parameters.field("answer").field("address") + items_offset as i64;
        let contest = Value::record(&[
            ("grid", grid),
            ("tiling", tiling),
            ("parameters", parameters),
            ("produce", pipeline.produce()),
            ("ends", Value::constant(ends as u32)),
            ("displaces", displaces),
            ("answer", pointer(trace::global(address, (ty.layout)(), Access::Plain))),
        ]);
        let model = Value::zero(&(ty.layout)());
        match stops_early {
            true => trace_call!(search(contest, model)),
            false => inputs.in_needed_blocks(
                Some(parameters.field("tiles_each")),
                &|| trace_call!(survey(contest, model, Value::constant(board_words.is_some()))),
                &|| trace_call!(pick_nothing(contest, model)),
            ),
        }
    })?;

    let tiles_each = if board_words.is_some() { 1 } else { tiles_each(&pass, target) };
    let blocks = match stops_early {
        true => pass.tiles().min((target.multiprocessors * SEARCHING_THREADS / pass.threads()).into()) as u32,
        false => pass.blocks(tiles_each)?,
    };
    // The flag of a `Maybe` takes no more than another leader.
    let (total_bytes, answer_bytes) = ((ends + 1) * leader_bytes, items_offset + ends * ty.size);
    let answer =
        Work { blocks, tiles_each, board_words }.launch_and_wait(&pass, total_bytes, answer_bytes)?;
    Ok(answer.map(|mut positions| {
        let items = positions.split_off(items_offset);
        (positions, items)
    }))
}

#[kernel]
fn never() -> Maybe<bool> {
    present(false)
}

#[kernel]
fn precedes(compare: fn(Item, Item) -> Maybe<i8>, a: Item, b: Item) -> Maybe<bool> {
    let Maybe { value, is_present } = compare(a, b);
    Maybe { value: value < 0, is_present }
}

#[kernel]
fn pick_nothing(contest: Contest, model: Item) {
    contest.hand_to_host(contest.nothing(model));
}

/// Each block takes its tiles in a row.
#[kernel]
fn survey(contest: Contest, model: Item, is_ordered: bool) {
    let ticket = draw_ticket(contest.grid, is_ordered);
    let first_tile = ticket.number as u64 * contest.parameters.tiles_each as u64;
    let mut leaders = contest.nothing(model);
    for step in 0..(contest.tiles() - first_tile).min(contest.parameters.tiles_each as u64) as u32 {
        let own = contest.leaders_in(ticket, first_tile + step as u64, !is_ordered);
        leaders = leaders.then(own, in_order(contest.displaces));
    }
    combine_blocks(contest.parameters, ticket.number, leaders, contest.in_any_order(), |leaders| {
        contest.hand_to_host(leaders)
    });
}

/// Blocks draw the tiles in order from a counter, which the first to have a hit moves past the end. All the tiles
/// before that hit's have been drawn by then.
#[kernel]
fn search(contest: Contest, model: Item) {
    let (counter, is_drawn) = (global::<u64>(contest.parameters.counter), contest.tiles() > blocks() as u64);
    let draw = || if is_drawn && thread() == 0 { counter.fetch_add(1) } else { STOP };
    // Two of each, so that one barrier a turn is enough.
    let (numbers, hits) = (shared(0u64, 2), shared(false, 2 * warps()));
    if thread() == 0 {
        numbers.write(if is_drawn { draw() } else { block() as u64 });
    }
    barrier();

    let (mut turn, mut leaders) = (0, contest.nothing(model));
    loop {
        let number = numbers.add(turn).read();
        if number >= contest.tiles() {
            break;
        }
        let next = draw();
        leaders = contest.leaders_in(draw_ticket(contest.grid, false), number, true);
        let has_hit = ballot(leaders.is_present) != 0;
        turn ^= 1;
        if thread() == 0 {
            numbers.add(turn).write(next);
        }
        if lane() == 0 {
            hits.add(turn * warps() + warp()).write(has_hit);
        }
        barrier();
        if ballot(hits.add(turn * warps() + lane() % warps()).read()) != 0 {
            if is_drawn && thread() == 0 {
                counter.fetch_or(STOP);
            }
            break;
        }
    }
    combine_blocks(contest.parameters, block(), leaders, contest.in_any_order(), |leaders| {
        if is_drawn {
            counter.relaxed().write(0);
        }
        contest.hand_to_host(leaders);
    });
}

/// Combines leaders of which the second are known to come later.
#[kernel]
fn in_order<P: Copy>(displaces: Rule) -> Combine<Leaders<P>> {
    combine_by(move |earlier: Leaders<P>, later: Leaders<P>| {
        duel(earlier.count(), displaces, |end| (earlier[end], later[end]))
    })
}

/// The winner at each end of the earlier and the later rival.
#[kernel]
fn duel<P: Copy>(
    ends: u32,
    displaces: Rule,
    rivals: impl Fn(u32) -> ((P, Item), (P, Item)),
) -> Maybe<Leaders<P>> {
    let mut is_present = true;
    let value = registers(ends, |end| {
        let (earlier, later) = rivals(end);
        let verdict = displaces(end, earlier.1, later.1);
        is_present &= verdict.is_present;
        if verdict.value { later } else { earlier }
    });
    Maybe { value, is_present }
}

#[kernel]
impl Contest {
    fn tiles(self) -> u64 {
        self.tiling.tiles_in(self.grid.len)
    }

    fn nothing(self, model: Item) -> Maybe<Leaders<u64>> {
        present(registers(self.ends, |_| (0, model))).only_if(false)
    }

    /// The thread's leaders in one tile.
    fn leaders_in(self, ticket: Ticket, number: u64, is_specialised: bool) -> Maybe<Leaders<u64>> {
        specialise(tile(self.grid, self.tiling, ticket, number), is_specialised, |tile: Tile| {
            let items = tile.guard((self.produce)(tile), false);
            // The gap that a fault leaves may make the comparison fail too, which must not be reported first.
            report_fault();
            let entrant = |k| Maybe {
                value: registers(self.ends, |_| (tile.distance(k), items[k].value)),
                is_present: items[k].is_present,
            };
            let mut leaders = entrant(0);
            for k in unrolled(tile.count() - 1) {
                leaders = leaders.then(entrant(k + 1), in_order(self.displaces));
            }
            let placed = |end| (tile.position(0) + leaders.value[end].0 as u64, leaders.value[end].1);
            Maybe { value: registers(self.ends, placed), is_present: leaders.is_present }
        })
    }

    fn in_any_order(self) -> Combine<Leaders<u64>> {
        combine_by(move |a: Leaders<u64>, b: Leaders<u64>| {
            duel(self.ends, self.displaces, |end| {
                if a[end].0 < b[end].0 { (a[end], b[end]) } else { (b[end], a[end]) }
            })
        })
    }

    fn hand_to_host(self, leaders: Maybe<Leaders<u64>>) {
        for end in unrolled(self.ends) {
            global::<u64>(self.parameters.answer.address).add(end).write(leaders.value[end].0);
            self.answer.add(end).write(leaders.value[end].1);
        }
        self.answer.add(self.ends).as_flag().write(leaders.is_present);
        report_fault();
        self.parameters.answer.raise_flag();
    }
}
