//! Sorts numbers that take few values by counting each value, and then writing them out anew.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::crew::Crew;
use super::sample_positions;
use super::words::Word;
use crate::lock;

/// A thread gives up at more values than this.
const MAX_VALUES: usize = 1 << 12;
/// So sparse a table has few collisions.
const SLOT_BITS: u32 = 15;
/// Each thread should have this many numbers for a slot of its table.
const NUMBERS_PER_SLOT: usize = 4;
/// Of so many samples, this many must be repeats. That is to be expected of 2,000 values.
const SAMPLES: usize = 256;
const MIN_REPEATS: usize = 16;
/// Numbers that a thread counts between looks at whether another has given up.
const STRETCH: usize = 1 << 14;
/// Numbers that a task writes.
const PIECE: usize = 1 << 16;

/// Sorts by what `word` makes of each number, or leaves them as they are and returns false.
pub(super) fn sort<W: Word>(numbers: &mut [W], word: impl Fn(W) -> W, crew: &Crew) -> bool {
    let Some(mut counts) = count(numbers, crew) else { return false };
    counts.sort_by_key(|&(bits, _)| word(bits));
    let (mut runs, mut end) = (Vec::new(), 0);
    for equals in counts.chunk_by(|a, b| word(a.0) == word(b.0)) {
        // A tally has lost the order of zeros of both signs, and of different NaNs.
        if equals.iter().any(|other| other.0 != equals[0].0) {
            return false;
        }
        end += equals.iter().map(|&(_, count)| count).sum::<usize>();
        runs.push((equals[0].0, end));
    }
    let pieces: Vec<_> = numbers.chunks_mut(PIECE).map(Mutex::new).collect();
    crew.map(pieces.len(), &|number| {
        let (mut piece, start, mut filled) = (lock(&pieces[number]), number * PIECE, 0);
        for &(bits, end) in &runs[runs.partition_point(|run| run.1 <= start)..] {
            let end = piece.len().min(end - start);
            piece[std::mem::replace(&mut filled, end)..end].fill(bits);
            if end == piece.len() {
                break;
            }
        }
    });
    true
}

/// Values and their counts, unless there are too many. A value may come several times.
fn count<W: Word>(numbers: &[W], crew: &Crew) -> Option<Vec<(W, usize)>> {
    let is_narrow = size_of::<W>() <= 2;
    let slots = if is_narrow { W::MAX.into() as usize + 1 } else { 1 << SLOT_BITS };
    let parts = (numbers.len() / (NUMBERS_PER_SLOT * slots)).min(2 * crew.threads());
    if parts == 0 || !is_narrow && !has_repeats(numbers) {
        return None;
    }
    let parts: Vec<_> = numbers.chunks(numbers.len().div_ceil(parts)).collect();
    if is_narrow {
        let tables = crew.map(parts.len(), &|part| count_directly(parts[part], slots));
        let total = |slot| (W::truncated(slot as u64), tables.iter().map(|table| table[slot]).sum());
        return Some((0..slots).map(total).collect());
    }
    let has_given_up = AtomicBool::new(false);
    let tables = crew.map(parts.len(), &|part| count_by_hash(parts[part], &has_given_up));
    (!has_given_up.into_inner()).then(|| tables.concat())
}

fn has_repeats<W: Word>(numbers: &[W]) -> bool {
    let mut sample: Vec<_> =
        sample_positions(&(0..numbers.len()), SAMPLES).map(|index| numbers[index]).collect();
    sample.sort_unstable();
    sample.windows(2).filter(|pair| pair[0] == pair[1]).count() >= MIN_REPEATS
}

fn count_directly<W: Word>(numbers: &[W], slots: usize) -> Vec<usize> {
    let mut counts = vec![0; slots];
    numbers.iter().for_each(|&bits| counts[bits.into() as usize] += 1);
    counts
}

fn count_by_hash<W: Word>(numbers: &[W], has_given_up: &AtomicBool) -> Vec<(W, usize)> {
    let (mut table, mut values) = (vec![(W::default(), 0); 1 << SLOT_BITS], 0);
    for stretch in numbers.chunks(STRETCH).take_while(|_| !has_given_up.load(Relaxed)) {
        let mut collisions = 0;
        for &bits in stretch {
            let mixed = (bits.into() ^ bits.into() >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mut slot = (mixed >> (u64::BITS - SLOT_BITS)) as usize;
            while table[slot].0 != bits {
                if table[slot].1 == 0 {
                    (table[slot].0, values) = (bits, values + 1);
                } else {
                    (slot, collisions) = ((slot + 1) % (1 << SLOT_BITS), collisions + 1);
                }
                if values > MAX_VALUES || collisions > STRETCH {
                    has_given_up.store(true, Relaxed);
                    return Vec::new();
                }
            }
            table[slot].1 += 1;
        }
    }
    table.retain(|&(_, count)| count > 0);
    table
}
