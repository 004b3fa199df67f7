//! Several blocks take a long row in two launches. The first finds its bound, and notes each warp's best key in each
//! tile. The second reads only what those notes cannot rule out.

use impel_macros::kernel;

use super::network::{Entry, earlier, precedes};
use super::row::{Row, Selector, Tray};
use crate::Element;
use crate::gpu::bits::Bits;
use crate::gpu::block::is_last_to_arrive;
use crate::gpu::intrinsics::*;
use crate::gpu::maybe::{combine_by, present};
use crate::gpu::warp::{lane, warp, warp_reduce, warps};

/// Blocks hand in their slots in groups of this many, and the last of a group to arrive goes on with the best.
pub(super) const GROUP: u32 = 12;
/// How many blocks' slots a thread reads at once.
const BATCH: u32 = 4;

/// The teams of a launch, and their memory.
#[derive(Clone, Copy, Default, Element)]
pub(super) struct Teams {
    pub(super) members: u32,
    /// The most tiles that a member has.
    pub(super) steps: u32,
    /// How many blocks of a team hand in slots, at all levels, and at least 1.
    pub(super) stations: u32,
    /// A key for each step of each warp.
    pub(super) notes: u64,
    /// Slots for each station. A team's first are its tray in the end.
    pub(super) slots: u64,
    /// An entry for each row.
    pub(super) bounds: u64,
    /// The count of each row's tray.
    pub(super) counts: u64,
    /// A zeroed counter for each station.
    pub(super) arrivals: u64,
}

#[kernel]
impl Teams {
    fn row_number(self) -> u64 {
        (block() / self.members) as u64
    }

    fn notes(self, selector: Selector, member: u32) -> Pointer<Bits> {
        let block = self.row_number() * self.members as u64 + member as u64;
        global_like(selector.last_key, self.notes)
            .add((block * warps() as u64 + warp() as u64) * self.steps as u64)
    }

    fn slots(self, selector: Selector, station: u32) -> Pointer<Entry> {
        let station = self.row_number() * self.stations as u64 + station as u64;
        global_like(selector.absent(), self.slots).add(station * selector.slots() as u64)
    }

    fn bound(self, selector: Selector) -> Pointer<Entry> {
        global_like(selector.absent(), self.bounds).add(self.row_number())
    }

    fn count(self) -> Pointer<u32> {
        global::<u32>(self.counts).add(self.row_number())
    }

    fn arrivals(self, station: u32) -> Pointer<u32> {
        global::<u32>(self.arrivals).add(self.row_number() * self.stations as u64 + station as u64)
    }

    /// Sifts those of a member's tiles in which this warp may have an entry before the bound.
    fn sift(self, selector: Selector, row: Row, member: u32, bound: Entry, tray: Tray) {
        let notes = self.notes(selector, member);
        for first in (0..self.steps).step_by(warp_width() as usize) {
            let tile = member + (first + lane()) * self.members;
            let is_hit = tile < row.tiles()
                && precedes((notes.add(first + lane()).read(), tile * selector.tile_len()), bound);
            let mut hits = ballot(is_hit);
            while hits != 0 {
                row.sift(member + (first + hits.trailing_zeros()) * self.members, bound, tray);
                hits &= hits - 1;
            }
        }
    }
}

#[kernel]
pub(super) fn find_bounds(selector: Selector, teams: Teams) {
    let (row, member) = (selector.row(teams.row_number()), block() % teams.members);
    let mut note = teams.notes(selector, member);
    let mut best = row.survey(member, teams.members, |own| {
        let leader = warp_reduce(present(own), warp_width(), combine_by(|a: Bits, b| present(a.min(b))));
        if lane() == 0 {
            note.write(leader.value);
        }
        note = note.add(1u32);
    });

    let (mut level, mut index, mut count, own) = (0, member, teams.members, thread() * best.count());
    while count > 1 {
        let (group, first) = (index / GROUP, level + index / GROUP * GROUP);
        let members = (count - group * GROUP).min(GROUP);
        teams.slots(selector, level + index).add(own).write_run(best);
        if !is_last_to_arrive(teams.arrivals(first), members) {
            return;
        }
        for batch in (0..members).step_by(BATCH as usize) {
            let station = |other: u32| first + (batch + other).min(members - 1);
            let others = registers(BATCH, |other| {
                teams.slots(selector, station(other)).add(own).read_run(best.count())
            });
            for other in unrolled(BATCH) {
                best = registers(best.count(), |k| earlier(best[k], others[other][k]));
            }
        }
        (level, index, count) = (level + count, group, count.div_ceil(GROUP));
    }

    let bound = selector.bound(selector.shared_tray().entries, best);
    if thread() == 0 {
        teams.bound(selector).write(bound);
        teams.count().write(0);
    }
}

#[kernel]
pub(super) fn select_together(selector: Selector, teams: Teams) {
    let (row, member) = (selector.row(teams.row_number()), block() % teams.members);
    let common = Tray { entries: teams.slots(selector, 0), count: teams.count() };
    teams.sift(selector, row, member, teams.bound(selector).read(), common);
    if !is_last_to_arrive(teams.arrivals(0), teams.members) {
        return;
    }
    let (filled, tray) = (common.count.relaxed().read(), selector.shared_tray());
    row.settle(tray, (selector.take(common.entries, filled), filled), filled <= selector.slots(), |bound| {
        for member in 0..teams.members {
            teams.sift(selector, row, member, bound, tray);
        }
    });
}
