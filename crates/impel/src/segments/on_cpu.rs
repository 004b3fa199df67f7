//! Makes offsets, checks them and makes their index on the CPU, in one plain loop each.

use std::hint::select_unpredictable;
use std::iter::zip;
use std::slice;
use std::sync::Mutex;

use super::Cuts;
use crate::cpu::simd::widened;
use crate::cpu::{Chunk, Relay, gather_bits};
use crate::iter::{Collection, on_host};
use crate::plan::Plan;
use crate::{Device, DeviceVec, OnDevice, Result, lock};

/// A plain loop over so many offsets ends before other threads could help.
pub(super) const MAX_SERIAL_OFFSETS: usize = 1 << 13;

/// `work` takes the start and the length of each part of `len` offsets or words.
#[inline(always)]
fn for_each_part(dev: &Device, len: usize, work: impl Fn(usize, usize) + Sync) -> Result<()> {
    if len > MAX_SERIAL_OFFSETS / 4 {
        return for_each_chunk(dev, len, &|chunk| work(chunk.start, chunk.len));
    }
    work(0, len);
    Ok(())
}

fn for_each_chunk(dev: &Device, len: usize, work: &(dyn Fn(Chunk<'_>) + Sync)) -> Result<()> {
    let plan = &mut Plan::default();
    plan.len = len;
    on_host::<OnDevice, _>(dev, plan, None, |chunks| chunks.merged().for_each(work))
}

/// How many segments have items, and the lengths of the shortest and the longest of those. It is `None` unless the
/// offsets go from 0 to `items`, and never fall.
pub(super) fn extent(dev: &Device, offsets: &[usize], items: usize) -> Result<Option<(usize, usize, usize)>> {
    if offsets.first() != Some(&0) || offsets.last() != Some(&items) {
        return Ok(None);
    }
    let join = |a: (usize, usize, usize, bool), b: (usize, usize, usize, bool)| {
        (a.0 + b.0, a.1.min(b.1), a.2.max(b.2), a.3 | b.3)
    };
    let none = (0, usize::MAX - 1, 0, false);
    let all = Mutex::new(none);
    for_each_part(dev, offsets.len() - 1, |start, len| {
        let own = widened(
            #[inline(always)]
            || {
                let mut own = none;
                for (&start, &end) in zip(&offsets[start..][..len], &offsets[start + 1..]) {
                    let len = end.wrapping_sub(start);
                    // One less than the length of an empty segment wraps round, and is never the least.
                    own = join(own, (usize::from(len > 0), len.wrapping_sub(1), len, end < start));
                }
                own
            },
        );
        let mut all = lock(&all);
        *all = join(*all, own);
    })?;
    let (occupied, below_shortest, longest, has_fall) = *lock(&all);
    Ok((!has_fall).then_some((occupied, below_shortest + 1, longest)))
}

/// The offsets of the segments once they have only the items that `mask` keeps, and how many those are.
pub(super) fn offsets_of_kept(
    dev: &Device,
    mask: &[bool],
    cuts: Cuts<'_>,
) -> Result<(DeviceVec<usize>, usize)> {
    let (count, relay) = (cuts.count(mask.len()) + 1, Relay::new(0));
    let mut offsets = DeviceVec::<usize>::with_capacity(dev, count)?;
    let slots = offsets.as_device_ptr();
    for_each_chunk(dev, mask.len(), &|chunk| {
        let (start, end, len) = (chunk.start, chunk.start + chunk.len, chunk.len.div_ceil(64));
        // SAFETY: the room has that many slots.
        let words = unsafe { slice::from_raw_parts_mut(chunk.room(len).at(0), len) };
        let kept = gather_bits(&mask[start..end], words);
        // SAFETY: they have all been written.
        let words = unsafe { words.assume_init_ref() };
        let before = relay.pass(chunk, |before| before + kept);
        let segments = cuts.starting_before(start)..cuts.starting_before(end);
        let old = if let Cuts::At(segments) = cuts { segments.offsets().host_items() } else { &[] };
        widened(
            #[inline(always)]
            move || {
                for segment in segments {
                    let place =
                        if let Cuts::Every(each) = cuts { segment * each } else { old[segment] } - start;
                    let (bits, earlier) = words[place / 64];
                    let within = (bits & !(u64::MAX << (place % 64))).count_ones() as usize;
                    // SAFETY: each segment has a slot, and starts in one chunk.
                    unsafe { (slots + segment).as_raw().write(before + earlier + within) };
                }
            },
        );
    })?;
    let kept = relay.total();
    // SAFETY: the chunks have written those of the segments that start before the end, and these are the rest.
    unsafe {
        (cuts.starting_before(mask.len())..count).for_each(|segment| (slots + segment).as_raw().write(kept));
        offsets.set_len(count);
    }
    Ok((offsets, kept))
}

/// The numbers and the starts of the segments that have items, of which there are so many.
pub(super) fn with_items(
    dev: &Device,
    offsets: &[usize],
    occupied: usize,
) -> Result<(DeviceVec<usize>, Vec<usize>)> {
    let (mut numbers, mut starts) =
        (DeviceVec::<usize>::with_capacity(dev, occupied + 1)?, vec![0; occupied + 1]);
    let (slots, mut len) = (numbers.as_device_ptr().as_raw(), 0);
    for (number, &[start, end]) in offsets.array_windows().enumerate() {
        starts[len] = start;
        // SAFETY: it has as many slots as `starts`.
        unsafe { slots.add(len).write(number) };
        len += usize::from(start < end);
    }
    starts.truncate(len);
    // SAFETY: that many have been written.
    unsafe { numbers.set_len(starts.len()) };
    Ok((numbers, starts))
}

/// The bits and the counts of an [`Index`](super::index::Index).
pub(super) fn index(
    dev: &Device,
    starts: &[usize],
    items: usize,
) -> Result<(DeviceVec<u32>, DeviceVec<usize>)> {
    let words = items / 32 + 2;
    let mut columns =
        (DeviceVec::<u32>::with_capacity(dev, words)?, DeviceVec::<usize>::with_capacity(dev, words)?);
    let (heads, counts) = (columns.0.as_device_ptr(), columns.1.as_device_ptr());
    for_each_part(dev, words, |first, len| {
        let [mut count, end] =
            [first, first + len].map(|word| starts.partition_point(|start| start / 32 < word));
        // SAFETY: the chunk is within the vector, and is written before it is borrowed.
        let heads = unsafe {
            (heads + first).as_raw().write_bytes(0, len);
            slice::from_raw_parts_mut((heads + first).as_raw(), len)
        };
        // The bits so far stay in a register, as a load would wait for the store before it.
        starts[count..end].iter().fold((0, 0), |(last_word, bits), start| {
            let word = start / 32 - first;
            heads[word] = select_unpredictable(word == last_word, bits, 0) | 1 << (start % 32);
            (word, heads[word])
        });
        heads
            .get_mut((items / 32).wrapping_sub(first))
            .into_iter()
            .for_each(|word| *word |= 1 << (items % 32));
        count += usize::from(first > items / 32);
        widened(
            #[inline(always)]
            move || {
                for (index, word) in heads.iter().enumerate() {
                    // SAFETY: the chunk is within the vector.
                    unsafe { (counts + (first + index)).as_raw().write(count) };
                    count += word.count_ones() as usize;
                }
            },
        );
    })?;
    // SAFETY: the chunks have written them all.
    unsafe { Collection::<(u32, usize)>::assume_filled(&mut columns, words) };
    Ok(columns)
}
