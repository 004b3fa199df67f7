//! Getting kernels ready ahead of their first use, in this process or for another.

use std::iter;
use std::ops::{Bound, RangeBounds};

use impel_driver as raw;
use rayon::prelude::*;

use super::hardware::convert;
use super::{Backend, Device};
use crate::{Error, Result};

/// No length beyond this has kernels of its own.
const LONGEST: usize = if usize::BITS > 33 { (1u64 << 33) as usize } else { usize::MAX / 2 };

/// The steps in which a length doubles. Every span of lengths that has kernels of its own is wider than one, or
/// begins just after one.
const STEPS: usize = 16;

/// Up to this length, runs usually take so little memory that all threads can have one, and so compile side by side.
const LONGEST_SHARED: usize = 1 << 22;

impl Device {
    /// Loads the kernels that `work` needs at any of these lengths, so that no later call stops to compile.
    ///
    /// An algorithm picks its kernels by the length of its input. So `work` is run at 32 lengths for each doubling,
    /// from several threads, and given a handle on which to make inputs of that length. Their values do not matter.
    /// With no upper bound, it goes on until memory runs out. The CPU has no kernels, and runs nothing.
    ///
    /// It must be the very code that runs later, so share a function: an operator is known by its place.
    ///
    /// ```
    /// use impel::prelude::*;
    ///
    /// fn evens(v: &DeviceVec<u32>) -> impel::Result<usize> {
    ///     v.iter().filter(op!(|n| n % 2 == 0)).count()
    /// }
    ///
    /// let dev = Device::best()?.with_new_stream()?;
    /// dev.warm_up(..=100, |dev, len| evens(&DeviceVec::from_elem(dev, 0, len)?))?;
    /// assert_eq!(evens(&dev.upload(&[1, 2, 4])?)?, 2);
    /// assert_eq!(dev.counters().compilations + dev.counters().cache_loads, 0);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("precompile", "preload"))]
    pub fn warm_up<R>(
        &self,
        lengths: impl RangeBounds<usize>,
        work: impl Fn(&Device, usize) -> Result<R> + Sync,
    ) -> Result<()> {
        if self.is_host() {
            return Ok(());
        }
        // The memory of all these lengths goes back to the driver with the stream.
        let stream = self.with_new_stream()?;
        let run = |len| work(&stream, len).and_then(|_| stream.sync());
        let (ladder, is_endless) = (ladder(&lengths), lengths.end_bound() == Bound::Unbounded);
        let shared = LONGEST_SHARED.min(ladder.last().map_or(0, |last| last / rayon::current_num_threads()));
        let (short, long) = ladder.split_at(ladder.partition_point(|&len| len <= shared));
        // A run that finds no room beside the others is repeated alone.
        let if_crowded = |&len| match run(len) {
            Err(Error::OutOfMemory { .. }) => Some(Ok(len)),
            outcome => outcome.err().map(Err),
        };
        let crowded: Vec<_> =
            short.par_iter().with_max_len(STEPS).filter_map(if_crowded).collect::<Result<_>>()?;
        match crowded.iter().chain(long).try_for_each(|&len| run(len)) {
            Err(Error::OutOfMemory { .. }) if is_endless => Ok(()),
            outcome => outcome,
        }
    }

    /// A bundle of all the kernels that this device has loaded, through any handle. With it, the same program runs on
    /// a card of the same model that has a driver but no compiler.
    ///
    /// [`warm_up`](Self::warm_up) first, store the bytes, and pass them to [`import_kernels`](Self::import_kernels)
    /// or name their file in `IMPEL_BUNDLE`. The CPU's bundle is empty. The simulator needs the vendor's compiler.
    ///
    /// ```
    /// let bundle = impel::Device::cpu().export_kernels()?;
    /// assert!(bundle.starts_with(b"impelkb\0"));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("bundle", "aot"))]
    pub fn export_kernels(&self) -> Result<Vec<u8>> {
        let Backend::Gpu(gpu) = self.backend() else { return Ok(raw::Bundle::default().to_bytes()) };
        let (context, sources) = (&gpu.stream.context, gpu.stream.context.kernels.sources());
        let kernels = sources.iter().map(|source| (&*source.name, &*source.text));
        Ok(context.driver.supply().export(kernels).map_err(convert)?.to_bytes())
    }

    /// Lets every GPU of the process take kernels from a bundle. Call it before opening a device that has no compiler.
    ///
    /// A bundle that is damaged, or from another release of impel, is an [`Error::Bundle`]. A kernel that is in no
    /// bundle is compiled, and with no compiler its call gives that error too.
    ///
    /// ```
    /// use impel::{Device, Error};
    ///
    /// let bundle = Device::cpu().export_kernels()?;
    /// // SAFETY: it is our own export.
    /// let [whole, cut] = [&bundle[..], &bundle[..50]].map(|bytes| unsafe { Device::import_kernels(bytes) });
    /// assert!(matches!((whole, cut), (Ok(()), Err(Error::Bundle(_)))));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Safety
    /// A bundle is machine code, and is trusted as a shared library is. The bytes must come from
    /// [`export_kernels`](Self::export_kernels): the checksum catches accidents, but not forgery.
    pub unsafe fn import_kernels(bundle: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise is passed on.
        unsafe { raw::Bundle::import(bundle) }.map_err(convert)
    }
}

/// Both ends, and between them each length that has few significant bits, with the one after it.
fn ladder(lengths: &impl RangeBounds<usize>) -> Vec<usize> {
    let next =
        |&len: &usize| (len < LONGEST).then(|| len + ((len + 1).next_power_of_two() / 2 / STEPS).max(1));
    let mut ladder: Vec<_> = iter::successors(Some(0), next).flat_map(|len| [len, len + 1]).collect();
    for bound in [lengths.start_bound(), lengths.end_bound()] {
        if let Bound::Included(&end) | Bound::Excluded(&end) = bound {
            ladder.extend([end.saturating_sub(1), end, end.saturating_add(1)]);
        }
    }
    ladder.retain(|len| lengths.contains(len));
    ladder.sort_unstable();
    ladder.dedup();
    ladder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ladder_has_its_ends_and_no_wide_gap() {
        assert_eq!(ladder(&(1000..1100)), [1000, 1001, 1024, 1025, 1088, 1089, 1099]);
        assert_eq!(ladder(&(7..7)), [0; 0]);
        let endless = ladder(&..);
        assert_eq!((endless[0], endless[endless.len() - 1]), (0, LONGEST + 1));
        assert!(endless.windows(2).all(|pair| pair[1] - pair[0] <= (pair[0] / STEPS).max(1)));
    }
}
