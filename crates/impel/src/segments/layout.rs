//! Where the segments of a sequence lie.

use std::fmt;

use super::index::Index;
use super::lengths::Lengths;
use super::on_cpu;
use crate::device::{GraphData, Listing};
use crate::iter::kept;
use crate::prelude::*;
use crate::{Error, Integer, IntoChain, OnDevice, Result, deferred};

/// A division of a sequence into consecutive segments, any of which may be empty.
///
/// Making one checks it, and waits for the device. It is not checked again. It takes a word of the device's memory
/// for each segment, or two if some are empty, and three bits for each item. For ordinary slices, make it on
/// [`Device::cpu`]. An operator can capture it, as a [`SegmentsView`](super::SegmentsView).
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let segments = Segments::from_offsets(&dev.upload(&[0, 2, 2, 5])?, 5)?;
/// let mut v = dev.upload(&[2, 1, 5, 3, 4])?;
/// v.segments_mut(&segments).sort()?;
/// assert_eq!(v.to_vec()?, [1, 2, 3, 4, 5]);
/// assert_eq!((segments.len(), segments.items(), segments.longest()), (3, 5, 3));
/// # Ok::<(), impel::Error>(())
/// ```
pub struct Segments {
    offsets: DeviceVec<usize>,
    index: Index,
    /// How many segments have items, and the length of the shortest of those.
    occupied: usize,
    shortest: usize,
    longest: usize,
    /// On a GPU, if there is a length between those two.
    lengths: Option<Lengths>,
}

#[impel_macros::profiled]
impl Segments {
    /// Segment `i` of a sequence of so many `items` is `offsets[i]..offsets[i + 1]`.
    ///
    /// The offsets must start at 0, never fall, and end at `items`. If not, the error names the first that is wrong.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let error = Segments::from_offsets(&Device::best()?.upload(&[0u32, 4, 2, 5])?, 5).unwrap_err();
    /// assert_eq!(error.to_string(), "these are no segments: offset 2 is less than the one before it");
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("csr", "row_pointers"))]
    pub fn from_offsets<I: Integer, Via>(
        offsets: impl IntoChain<OnDevice, Via, Chain: Chain<Item = I>>,
        items: usize,
    ) -> Result<Self> {
        Self::checked(offsets.into_chain().map(op!(|offset| position_of(offset))).collect()?, items)
    }

    /// Segments of these lengths.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2u8, 0, 3])?)?;
    /// assert_eq!(segments.offsets().to_vec()?, [0, 2, 2, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn from_lengths<I: Integer, Via>(
        lengths: impl IntoChain<OnDevice, Via, Chain: ExactChain<Item = I>>,
    ) -> Result<Self> {
        let lengths = lengths.into_chain();
        let mut offsets = DeviceVec::from_elem(lengths.runner(), 0, lengths.len() + 1)?;
        let ends = lengths.map(op!(|len| position_of(len))).inclusive_scan(op!(|a, b| a.saturating_add(b)));
        ends.write_to(offsets.slice_mut(1..))?;
        match offsets.read(offsets.len() - 1)? {
            NOT_A_POSITION => {
                let position = offsets.iter().position(op!(|end| end == NOT_A_POSITION))?.unwrap_or(1) - 1;
                Err(Error::NotSegments { what: "length", position, flaw: "is negative or too large" })
            }
            items => Self::checked(offsets, items),
        }
    }

    /// A segment for each run of equal keys.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_runs(&Device::best()?.upload(b"aabaaa")?)?;
    /// assert_eq!(segments.offsets().to_vec()?, [0, 2, 3, 6]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn from_runs<K: Key, Via>(
        keys: impl IntoChain<OnDevice, Via, Chain: ExactChain<Item = K>>,
    ) -> Result<Self> {
        let keys = keys.into_chain();
        let items = keys.len();
        let heads = keys.runs_by(op!(|a: K, b: K| crate::key_cmp(&a, &b).is_eq())).heads();
        let mut offsets = kept(heads.map(op!(|(_, is_head): (K, bool)| is_head)).enumerate()).collect()?;
        offsets.push(items)?;
        Self::checked(offsets, items)
    }

    /// So many `segments`, given the number of each item's. The numbers must never fall, but may leave segments out.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_sorted_ids(&Device::best()?.upload(&[0, 0, 2])?, 4)?;
    /// assert_eq!(segments.offsets().to_vec()?, [0, 2, 2, 3, 3]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn from_sorted_ids<I: Integer, Via>(
        ids: impl IntoChain<OnDevice, Via, Chain: ExactChain<Item = I>>,
        segments: usize,
    ) -> Result<Self> {
        let ids = ids.into_chain().map(op!(|id| position_of(id)));
        let (dev, items) = (ids.runner().clone(), ids.len());
        let count = segments.checked_add(1).ok_or(Error::OutOfMemory { bytes: usize::MAX })?;
        // If there are more runs than this, one of these is wrong.
        let (firsts, room) = (ids.enumerate().dedup_by(op!(|(_, a), (_, b)| a == b)), count.min(items));
        let (mut positions, mut ids) =
            (DeviceVec::from_elem(&dev, 0, room)?, DeviceVec::from_elem(&dev, 0, room)?);
        let runs = match firsts.compact_to((&mut positions, &mut ids)) {
            Err(Error::LengthMismatch { left, right }) if left.min(right) == count => room,
            runs => runs?,
        };
        let (positions, ids) = (positions.slice(..runs), ids.slice(..runs));
        let is_wrong = op!(|run: usize| ids[run] >= segments || run > 0 && ids[run] <= ids[run - 1]);
        if let Some(run) = dev.range(0..ids.len()).position(is_wrong)? {
            let flaw = if ids.read(run)? >= segments { "is not a segment's number" } else { FALLS };
            return Err(Error::NotSegments { what: "id", position: positions.read(run)?, flaw });
        }
        let mut offsets = DeviceVec::from_elem(&dev, items, count)?;
        ids.iter().zip(positions).scatter(&mut offsets)?;
        // A segment that has no items starts where the next does.
        let backwards =
            offsets.iter().rev().inclusive_scan(op!(|later, start| later.min(start))).collect()?;
        backwards.iter().rev().write_to(&mut offsets)?;
        Self::checked(offsets, items)
    }

    /// This and its helpers are inline, so that only programs with segments compile their chains.
    #[inline]
    pub(super) fn checked(offsets: DeviceVec<usize>, items: usize) -> Result<Self> {
        let (dev, Some(last)) = (offsets.device(), offsets.len().checked_sub(1)) else {
            return Err(Error::NotSegments { what: "offset", position: 0, flaw: "is missing" });
        };
        let is_few = !dev.is_host() && last <= FEW_SEGMENTS;
        let copy = is_few.then(|| Device::seq().upload(&offsets.to_vec()?)).transpose()?;
        let nearest = copy.as_ref().unwrap_or(&offsets).as_slice();
        let (occupied, shortest, longest) = check(nearest, items)?;
        let is_uneven = !dev.is_host() && longest.saturating_sub(shortest) > 1;
        let lengths = is_uneven.then(|| Lengths::of(nearest, items, longest)).transpose()?;
        let index = if occupied < last && dev.is_host() && last <= on_cpu::MAX_SERIAL_OFFSETS {
            let (numbers, starts) = on_cpu::with_items(dev, offsets.as_slice().host_items(), occupied)?;
            Index::on_cpu(&starts, numbers, items)?
        } else if occupied < last {
            let with_items = dev.range(0..last).filter(op!(|i| offsets[i] < offsets[i + 1]));
            let pairs = with_items.map(op!(|i| (i, offsets[i])));
            // SAFETY: that is how many there are.
            let ((numbers, starts), _) = unsafe { deferred::unzip(&pairs, occupied) }?;
            Index::new(starts.as_slice(), numbers, items)?
        } else {
            Index::new(offsets.slice(..last), DeviceVec::new(dev), items)?
        };
        Ok(Self { offsets, index, occupied, shortest, longest, lengths })
    }

    /// The number of segments.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.len(), 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no segments.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert!(Segments::from_offsets(&Device::best()?.upload(&[0])?, 0)?.is_empty());
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items in all the segments.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.items(), 5);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn items(&self) -> usize {
        self.index.items()
    }

    /// The length of the longest segment.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.longest(), 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Where each segment starts, and then where the last ends.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::best()?.upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.offsets().to_vec()?, [0, 2, 2, 5]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn offsets(&self) -> DeviceSlice<'_, usize> {
        self.offsets.as_slice()
    }

    /// The device that can use them.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Segments::from_lengths(&Device::seq().upload(&[2, 3])?)?.device().name(), "seq");
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn device(&self) -> &Device {
        self.offsets.device()
    }

    pub(super) fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn has_empty(&self) -> bool {
        self.occupied < self.len()
    }

    /// The number of items that are among the first `k` of their segments. On the CPU, where it costs no wait, `count`
    /// may be asked for it.
    pub(crate) fn items_up_to(&self, k: usize, count: impl FnOnce() -> Result<usize>) -> Result<usize> {
        match &self.lengths {
            _ if k >= self.longest => Ok(self.items()),
            _ if k <= self.shortest => Ok(k * self.occupied),
            Some(lengths) => Ok(lengths.items_up_to(k)),
            None => count(),
        }
    }
}

impl GraphData for Segments {
    fn list<'a>(&'a self, listing: &mut Listing<'a>) {
        self.offsets.list(listing);
        self.index.list(listing);
    }
}

impl fmt::Debug for Segments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} segments of {} items on {}", self.len(), self.items(), self.device())
    }
}

/// Gives how many segments have items, and the lengths of the shortest and the longest of those. There is an offset.
#[inline]
fn check(offsets: DeviceSlice<'_, usize>, items: usize) -> Result<(usize, usize, usize)> {
    let (dev, last) = (offsets.device(), offsets.len() - 1);
    if let Some(extent) = on_cpu::extent(dev, offsets.host_items(), items)? {
        return Ok(extent);
    }
    let findings = dev.range(0..offsets.len()).map(op!(|i| {
        let (before, offset) = (if i > 0 { offsets[i - 1] } else { 0 }, offsets[i]);
        let is_wrong =
            offset < before || offset > items || i == 0 && offset > 0 || i == last && offset < items;
        let len = offset.wrapping_sub(before);
        let shortest = if len > 0 { len } else { usize::MAX };
        (if is_wrong { i } else { NOT_A_POSITION }, (len > 0) as usize, shortest, len)
    }));
    let (position, occupied, shortest, longest) = findings.fold(
        (NOT_A_POSITION, 0, usize::MAX, 0),
        op!(|a, b| (a.0.min(b.0), a.1.wrapping_add(b.1), a.2.min(b.2), a.3.max(b.3))),
    )?;
    if position != NOT_A_POSITION {
        let flaw = match offsets.read(position)? {
            NOT_A_POSITION => "is negative or too large",
            offset if offset > items => "is past the end of the items",
            _ if position == 0 && last > 0 => "is not 0",
            offset if position > 0 && offset < offsets.read(position - 1)? => FALLS,
            _ => "is the last, but is short of the end of the items",
        };
        return Err(Error::NotSegments { what: "offset", position, flaw });
    }
    Ok((occupied, shortest, longest))
}

/// Up to this many, one download of the offsets takes less time than a GPU's answers about them.
const FEW_SEGMENTS: usize = 2048;
const FALLS: &str = "is less than the one before it";
pub(super) const NOT_A_POSITION: usize = usize::MAX;

/// The number, unless it is negative or too large for a position.
#[device]
pub(super) fn position_of<I: Integer>(number: I) -> usize {
    let wide = u128::cast_from(number);
    if wide < NOT_A_POSITION as u128 { wide as usize } else { NOT_A_POSITION }
}
