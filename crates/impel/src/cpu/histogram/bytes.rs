//! Counts a slice of bytes by value, and only then finds each value's bin.

use std::iter::zip;
use std::mem::MaybeUninit;
use std::slice;

use super::Locate;
use super::tables::in_own_tables;
use crate::cpu::counts::zeroed;
use crate::cpu::{Chunks, Sharing};
use crate::{Number, Result};

/// Fewer bytes do not repay a table of every value.
pub(super) const MIN_BYTES: usize = 512;
/// The bytes that a thread takes at a time.
const PIECE: usize = 1 << 16;

/// # Safety
/// A `T` is one byte with no padding, and `locate` writes all its slots.
pub(super) unsafe fn count_bytes<T, C: Number>(
    keys: &[T],
    sharing: Sharing,
    locate: &Locate<'_, T>,
    totals: &mut [MaybeUninit<C>],
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let (bytes, mut counts) = (unsafe { slice::from_raw_parts(keys.as_ptr().cast(), keys.len()) }, [0; 256]);
    count_in_parallel(bytes, sharing, &mut counts)?;
    // A value that does not occur may be no key, so the first key stands in for it.
    let (mut values, mut bins) = ([bytes[0]; 256], [MaybeUninit::uninit(); 256]);
    for (value, (slot, count)) in zip(&mut values, &counts).enumerate() {
        *slot = if *count > 0 { value as u8 } else { *slot };
    }
    // SAFETY: each value is a key's, and `locate` writes each one's bin.
    let bins = unsafe {
        locate(slice::from_raw_parts(values.as_ptr().cast(), values.len()), &mut bins);
        bins.assume_init_ref()
    };
    let totals = zeroed(totals);
    for (&bin, &count) in zip(bins, &counts).filter(|&(_, &count)| count > 0) {
        totals.get_mut(bin as usize).into_iter().for_each(|total| *total += C::cast_from(count));
    }
    Ok(())
}

fn count_in_parallel(bytes: &[u8], sharing: Sharing, counts: &mut [u64; 256]) -> Result<()> {
    if bytes.len() <= 2 * PIECE {
        count(bytes, counts);
        return Ok(());
    }
    let tables = in_own_tables(
        Chunks::singly(bytes.len().div_ceil(PIECE), sharing).in_any_order(),
        256,
        &|chunk, table| {
            let piece = &bytes[chunk.start * PIECE..bytes.len().min((chunk.start + chunk.len) * PIECE)];
            count(piece, &mut table.as_chunks_mut().0[0]);
        },
    )?;
    tables.iter().for_each(|table| zip(&mut *counts, table).for_each(|(count, more)| *count += more));
    Ok(())
}

fn count(bytes: &[u8], counts: &mut [u64; 256]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sieve) = super::sieve::Sieve::for_bins(256) {
        return sieve.count_bytes(bytes, counts);
    }
    count_singly(bytes, counts);
}

/// Neighbours go to different tables, so that equal ones do not wait for each other.
pub(super) fn count_singly(bytes: &[u8], counts: &mut [u64; 256]) {
    let (rounds, rest) = if bytes.len() < 4 * MIN_BYTES { (&[][..], bytes) } else { bytes.as_chunks::<8>() };
    rest.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    for rounds in rounds.chunks(1 << 20) {
        let mut tables = [[0u32; 256]; 4];
        for bytes in rounds {
            (0..8).for_each(|index| tables[index % 4][usize::from(bytes[index])] += 1);
        }
        tables
            .iter()
            .for_each(|table| zip(&mut *counts, table).for_each(|(count, &more)| *count += u64::from(more)));
    }
}
