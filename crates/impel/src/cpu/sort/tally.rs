//! Sorts numbers that take few values by counting each value, and then writing them out anew.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::order::sample_positions;
use super::words::Word;
use crate::cpu::{Chunks, Sharing};
use crate::{Result, lock};

/// The most slots that a table of hashes has.
const SLOT_BITS: u32 = 15;
/// A thread gives up at more values than one for so many slots. So sparse a table has few collisions.
const SLOTS_PER_VALUE: usize = 8;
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
pub(super) fn sort<W: Word>(numbers: &mut [W], word: impl Fn(W) -> W, sharing: Sharing) -> Result<bool> {
    let Some(mut counts) = count(numbers, sharing)? else { return Ok(false) };
    counts.sort_by_key(|&(bits, _)| word(bits));
    let (mut runs, mut end) = (Vec::new(), 0);
    for equals in counts.chunk_by(|a, b| word(a.0) == word(b.0)) {
        // A tally has lost the order of zeros of both signs, and of different NaNs.
        if equals.iter().any(|other| other.0 != equals[0].0) {
            return Ok(false);
        }
        end += equals.iter().map(|&(_, count)| count).sum::<usize>();
        runs.push((equals[0].0, end));
    }
    let pieces: Vec<_> = numbers.chunks_mut(PIECE).map(Mutex::new).collect();
    Chunks::singly(pieces.len(), sharing).for_each(&|task| {
        let (mut piece, start, mut filled) = (lock(&pieces[task.number]), task.number * PIECE, 0);
        for &(bits, end) in &runs[runs.partition_point(|run| run.1 <= start)..] {
            let end = piece.len().min(end - start);
            piece[std::mem::replace(&mut filled, end)..end].fill(bits);
            if end == piece.len() {
                break;
            }
        }
    })?;
    Ok(true)
}

/// Values and their counts, unless there are too many. A value may come several times.
fn count<W: Word>(numbers: &[W], sharing: Sharing) -> Result<Option<Vec<(W, usize)>>> {
    let is_narrow = size_of::<W>() <= 2;
    let slots = match is_narrow {
        true => W::MAX.into() as usize + 1,
        false => 1 << (numbers.len() / (2 * NUMBERS_PER_SLOT)).ilog2().min(SLOT_BITS),
    };
    if numbers.len() < NUMBERS_PER_SLOT * slots || !is_narrow && !has_repeats(numbers) {
        return Ok(None);
    }
    let parts = (numbers.len() / (NUMBERS_PER_SLOT * slots).max(PIECE)).clamp(1, 2 * sharing.threads());
    let parts: Vec<_> = numbers.chunks(numbers.len().div_ceil(parts)).collect();
    let tasks = Chunks::singly(parts.len(), sharing).eager();
    if is_narrow {
        let tables = tasks.map(&|task| count_directly(parts[task.number], slots))?;
        let total = |slot| (W::truncated(slot as u64), tables.iter().map(|table| table[slot]).sum());
        return Ok(Some((0..slots).map(total).collect()));
    }
    let has_given_up = AtomicBool::new(false);
    let tables = tasks.map(&|task| count_by_hash(parts[task.number], slots, &has_given_up))?;
    Ok((!has_given_up.into_inner()).then(|| tables.concat()))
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

fn count_by_hash<W: Word>(numbers: &[W], slots: usize, has_given_up: &AtomicBool) -> Vec<(W, usize)> {
    let (mut values, mut counts) = (vec![W::default(); slots], vec![0; slots]);
    let (values, counts, mut taken) = (&mut values[..slots], &mut counts[..slots], 0);
    let last = slots.checked_sub(1).expect("there are slots");
    for stretch in numbers.chunks(STRETCH).take_while(|_| !has_given_up.load(Relaxed)) {
        let mut collisions = 0;
        let mut count = |bits: W| {
            let mixed = (bits.into() ^ bits.into() >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let mut slot = (mixed >> (u64::BITS - SLOT_BITS)) as usize & last;
            while values[slot] != bits {
                std::hint::cold_path();
                if counts[slot] == 0 {
                    (values[slot], taken) = (bits, taken + 1);
                } else {
                    (slot, collisions) = ((slot + 1) & last, collisions + 1);
                }
                if taken > slots / SLOTS_PER_VALUE || collisions > STRETCH {
                    return false;
                }
            }
            counts[slot] += 1;
            true
        };
        let (fours, rest) = stretch.as_chunks();
        if !(fours.iter().all(|&[a, b, c, d]| count(a) && count(b) && count(c) && count(d))
            && rest.iter().all(|&bits| count(bits)))
        {
            has_given_up.store(true, Relaxed);
        }
    }
    values.iter().copied().zip(counts.iter().copied()).filter(|&(_, count)| count > 0).collect()
}
