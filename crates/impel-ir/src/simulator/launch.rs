//! Decides which warp runs next, as unkindly as a GPU may.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;

use super::access::{BlockMemory, LaunchMemory};
use super::global::Global;
use super::lanes::{GROUP, Row};
use super::program::Program;
use super::shared::Shared;
use super::violation::Failure;
use super::visibility::{Observer, Visibility};
use super::warp::{Stop, Warp};
use super::watchdog::Verdict;
use super::{Mistake, Violation};

/// How many blocks a launch may have at a time. A few show up a kernel that counts on their order, and many
/// let one fall more than a warp's width of tiles behind.
const RESIDENT_BLOCKS: [usize; 5] = [2, 3, 4, 8, 72];

/// The most that the registers and locals of resident blocks should take.
const RESIDENT_BYTES: usize = 64 << 20;

pub(super) fn run(
    program: &Program,
    blocks: u32,
    arguments: &[u8],
    global: &mut Global,
    seed: u64,
) -> Result<(), Violation> {
    let mut random = Rng::with_seed(seed);
    let mut unstarted: Vec<u32> = (0..blocks).collect();
    random.shuffle(&mut unstarted);
    let thread_bytes = program.rows as usize * size_of::<Row>() / GROUP + program.frame.bytes as usize;
    let affordable = (RESIDENT_BYTES / (thread_bytes * program.width * program.warps)).max(2);
    let resident =
        RESIDENT_BLOCKS[random.usize(..RESIDENT_BLOCKS.len())].min(affordable).min(unstarted.len());

    let arguments = arguments[..program.argument_bytes].to_vec();
    let mut launch = Launch {
        program,
        memory: LaunchMemory {
            global,
            visibility: Visibility::new(program.global_granule),
            arguments,
            version: 0,
        },
        blocks,
        unstarted,
        places: (0..resident).map(|_| Place::new(program)).collect(),
        turns: BinaryHeap::new(),
        now: 0,
        random,
    };
    (0..resident).for_each(|place| launch.start_block(place));
    while let Some(Reverse((time, place, warp))) = launch.turns.pop() {
        launch.now = time;
        launch.take_turn(place, warp)?;
    }
    Ok(())
}

/// Room for one block at a time.
struct Place<'a> {
    memory: BlockMemory,
    warps: Vec<Resident<'a>>,
}

struct Resident<'a> {
    warp: Warp<'a>,
    /// Where it waits for the rest of its block: at a barrier, or at the end.
    waits: Option<Stop>,
    /// How often it has polled since it last changed memory or met its block.
    polls: u32,
}

impl<'a> Place<'a> {
    fn new(program: &'a Program) -> Self {
        let shared = Shared::new(program.shared_bytes, program.shared_granule, program.warps);
        let resident =
            |number| Resident { warp: Warp::new(program, number), waits: Some(Stop::Finished), polls: 0 };
        Self {
            memory: BlockMemory { shared, observer: Observer::new(0) },
            warps: (0..program.warps).map(resident).collect(),
        }
    }

    /// Whether nothing here gets further until another block changes memory.
    fn is_stuck(&self, memory_version: u64) -> bool {
        let verdict = |resident: &Resident| resident.warp.watchdog.verdict(memory_version);
        self.warps.iter().all(|resident| resident.waits.is_some() || verdict(resident) == Verdict::Spinning)
            || self.warps.iter().all(|resident| verdict(resident) == Verdict::Circling)
    }
}

struct Launch<'a> {
    program: &'a Program,
    memory: LaunchMemory<'a>,
    blocks: u32,
    unstarted: Vec<u32>,
    places: Vec<Place<'a>>,
    /// The time, place and number of each warp that can run.
    turns: BinaryHeap<Reverse<(u64, usize, usize)>>,
    now: u64,
    random: Rng,
}

impl Launch<'_> {
    fn start_block(&mut self, place: usize) {
        let Some(block) = self.unstarted.pop() else { return };
        let Place { memory, warps } = &mut self.places[place];
        memory.shared.start_block();
        memory.observer = Observer::new(block);
        warps.iter_mut().for_each(|resident| resident.warp.start(block, self.blocks));
        self.resume_block(place);
    }

    fn resume_block(&mut self, place: usize) {
        for warp in 0..self.program.warps {
            let resident = &mut self.places[place].warps[warp];
            (resident.waits, resident.polls) = (None, 0);
            self.schedule(place, warp);
        }
    }

    /// Most delays are short, but the odd one lets all other warps get far ahead. A warp that keeps polling
    /// comes back less and less often, so that waiting for such a straggler is cheap.
    fn schedule(&mut self, place: usize, warp: usize) {
        let straggling = self.random.u32(..).trailing_zeros().min(10);
        let polling = self.places[place].warps[warp].polls.min(6);
        self.turns.push(Reverse((self.now + self.random.u64(1..16 << straggling.max(polling)), place, warp)));
    }

    fn take_turn(&mut self, place: usize, warp: usize) -> Result<(), Violation> {
        let (steps, version) = (1 << self.random.u32(..7), self.memory.version);
        let Place { memory, warps } = &mut self.places[place];
        let resident = &mut warps[warp];
        let stop = match resident.warp.run(steps, &mut self.memory, memory) {
            Ok(stop) => stop,
            Err(failure) => return Err(self.violation(place, warp, failure)),
        };
        if let Stop::Barrier(_) | Stop::Finished = stop {
            resident.waits = Some(stop);
            self.meet(place)?;
        } else {
            let polls = resident.polls.saturating_add(u32::from(stop == Stop::Polling));
            resident.polls = if self.memory.version == version { polls } else { 0 };
            self.schedule(place, warp);
        }

        let (ran, version) = (&self.places[place].warps[warp].warp, self.memory.version);
        if stop != Stop::Finished
            && ran.watchdog.verdict(version) != Verdict::Working
            && self.places.iter().all(|place| place.is_stuck(version))
        {
            return Err(self.violation(
                place,
                warp,
                Failure::in_lane(Mistake::Deadlock, ran.first_active_lane()),
            ));
        }
        Ok(())
    }

    /// Lets a block go on, or the next one start, once all its warps wait.
    fn meet(&mut self, place: usize) -> Result<(), Violation> {
        let Place { memory, warps } = &mut self.places[place];
        if warps.iter().any(|resident| resident.waits.is_none()) {
            return Ok(());
        }
        if let Some(elsewhere) = warps.iter().position(|resident| resident.waits != warps[0].waits) {
            return Err(self.violation(place, elsewhere, Failure::in_lane(Mistake::Divergence, 0)));
        }
        if warps[0].waits == Some(Stop::Finished) {
            self.start_block(place);
        } else {
            memory.shared.barrier();
            self.resume_block(place);
        }
        Ok(())
    }

    fn violation(&self, place: usize, warp: usize, Failure { mistake, lane, address }: Failure) -> Violation {
        let Place { memory, warps } = &self.places[place];
        let (block, thread) = (memory.observer.block, warps[warp].warp.thread(lane));
        Violation { mistake, kernel: self.program.name.clone(), block, thread, address }
    }
}
