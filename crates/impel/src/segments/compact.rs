//! Removes items from segments.

use super::heads::WithHeads;
use super::{Cuts, Segmented, SegmentedMut, on_cpu};
use crate::Result;
use crate::iter::{self, Collection, Data, Equate, Mode, Stored};
use crate::prelude::*;
use crate::slice::Table;

/// Each method removes items as its namesake in [`Compact`] does, and gives the segments of those that are left. They
/// keep their numbers, even if they are now empty. It waits, and takes a byte of scratch memory for each item.
#[impel_macros::profiled]
impl<M: Mode, T: Data<M>, D: Compact<T, M> + ?Sized> SegmentedMut<'_, D, T, M> {
    /// Removes the items for which `op` is false.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[1, -2, -3, -4, 5, 6])?;
    /// let rows = v.chunks_mut(2).retain(op!(|n| n > 0))?;
    /// assert_eq!((v.to_vec()?, rows.offsets().to_vec()?), (vec![1, 5, 6], vec![0, 1, 1, 3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn retain(self, op: impl Op<T, bool, M>) -> Result<Segments> {
        let mask = mask_of(Table::<_, M>::new(self.data.rows())?.map(op), self.cuts)?;
        self.keep(mask)
    }

    /// Keeps the first of each run of [equal](Equate) items within a segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut v, segments) = (dev.upload(&[7, 7, 8, 8, 8])?, Segments::from_lengths(&dev.upload(&[3, 0, 2])?)?);
    /// let segments = v.segments_mut(&segments).dedup()?;
    /// assert_eq!((v.to_vec()?, segments.offsets().to_vec()?), (vec![7, 8, 8], vec![0, 2, 2, 3]));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("segmented_unique", "unique"))]
    pub fn dedup(self) -> Result<Segments>
    where
        T: Equate<M>,
    {
        self.dedup_by(T::equal())
    }

    /// Removes each item for which `is_same(previous, item)` is true, unless it is the first of its segment. Even then,
    /// the operator is given the two.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = [1, 2, 3, 4, 7, 8];
    /// let rows = v.par_mut().chunks_mut(3).dedup_by(|a, b| b == a + 1)?;
    /// assert_eq!(v[..rows.items()], [1, 4, 7]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn dedup_by(self, is_same: impl Op2<T, T, bool, M>) -> Result<Segments> {
        let mask = firsts(Table::<_, M>::new(self.data.rows())?, self.cuts, is_same)?;
        self.keep(mask)
    }

    /// Keeps the first of each run of items within a segment for which `key` gives [equal](Equate) results.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut v = Device::best()?.upload(&[11, 12, 25, 26, 27, 38])?;
    /// v.chunks_mut(3).dedup_by_key(op!(|n| n / 10))?;
    /// assert_eq!(v.to_vec()?, [11, 25, 26, 38]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn dedup_by_key<K: Equate<M>>(self, key: impl Op<T, K, M>) -> Result<Segments> {
        let mask = firsts(Table::<_, M>::new(self.data.rows())?.map(key), self.cuts, K::equal())?;
        self.keep(mask)
    }

    /// The items move last, so that they are intact if anything else fails.
    fn keep(self, mask: DeviceVec<bool>) -> Result<Segments> {
        let segments = segments_of_kept(&mask, self.cuts)?;
        self.data.retain_where(Stored::<_, M>::new(mask))?;
        Ok(segments)
    }
}

#[inline]
fn segments_of_kept(mask: &DeviceVec<bool>, cuts: Cuts<'_>) -> Result<Segments> {
    if mask.device().is_host() {
        let (offsets, items) = on_cpu::offsets_of_kept(mask.device(), mask.as_slice().host_items(), cuts)?;
        return Segments::checked(offsets, items);
    }
    Segments::from_lengths(Segmented::new(mask.iter().map(op!(|is_kept| is_kept as usize)), cuts).sum())
}

/// Whether each key begins a run or a segment.
fn firsts<M: Mode, K: Data<M>>(
    keys: impl ExactChain<M, Item = K>,
    cuts: Cuts<'_>,
    is_same: impl Op2<K, K, bool, M>,
) -> Result<DeviceVec<bool>> {
    let both = WithHeads { items: keys.runs_by(is_same).heads(), cuts, is_reversed: false };
    mask_of(both.map(M::own(op!(|(segment, run): (((), bool), (K, bool))| segment.1 | run.1))), cuts)
}

fn mask_of<M: Mode>(verdicts: impl ExactChain<M, Item = bool>, cuts: Cuts<'_>) -> Result<DeviceVec<bool>> {
    cuts.check(verdicts.runner(), verdicts.len())?;
    let mut mask = DeviceVec::new(verdicts.runner());
    iter::write(&verdicts, mask.slots(verdicts.len())?, None)?;
    // SAFETY: the pass has written that many.
    unsafe { mask.assume_filled(verdicts.len()) };
    Ok(mask)
}
