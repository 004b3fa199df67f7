//! Sequences that are paired with their segments.

use std::marker::PhantomData;

use super::{Cuts, Segments};
use crate::iter::{Data, Mode};
use crate::{ExactChain, OnDevice, Sort};

/// A chain whose algorithms treat each segment by itself. See [`InSegments`].
#[must_use = "segments do nothing until they are consumed"]
#[derive(Clone, Copy)]
pub struct Segmented<'s, C, M = OnDevice> {
    pub(crate) chain: C,
    pub(crate) cuts: Cuts<'s>,
    mode: PhantomData<fn() -> M>,
}

impl<'s, C, M> Segmented<'s, C, M> {
    pub(super) fn new(chain: C, cuts: Cuts<'s>) -> Self {
        Self { chain, cuts, mode: PhantomData }
    }
}

/// Cuts a chain into segments.
///
/// The work is shared out evenly whatever their lengths. Segments that do not fit the chain are an error of the
/// method that consumes them.
pub trait InSegments<M: Mode = OnDevice>: ExactChain<M> {
    /// Cuts it as `segments` says.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (v, segments) = (dev.upload(&[9, 4, 7, 8, 1])?, Segments::from_lengths(&dev.upload(&[2, 3])?)?);
    /// assert_eq!(v.iter().segments(&segments).sorted()?.to_vec()?, [4, 9, 1, 7, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn segments(self, segments: &Segments) -> Segmented<'_, Self, M> {
        Segmented::new(self, Cuts::At(segments))
    }

    /// Cuts it every `len` items, like the rows of a matrix. The last chunk may be shorter.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let v = Device::best()?.upload(&[9, 4, 7, 8, 1])?;
    /// assert_eq!(v.iter().chunks(3).sorted()?.to_vec()?, [4, 7, 9, 1, 8]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("rows", "par_chunks"))]
    fn chunks(self, len: usize) -> Segmented<'static, Self, M> {
        Segmented::new(self, Cuts::Every(len))
    }
}

impl<M: Mode, C: ExactChain<M>> InSegments<M> for C {}

/// Data whose algorithms change each segment by itself, in place. See [`InSegmentsMut`].
#[must_use = "segments do nothing until they are consumed"]
pub struct SegmentedMut<'a, D: ?Sized, T, M = OnDevice> {
    pub(crate) data: &'a mut D,
    pub(crate) cuts: Cuts<'a>,
    items: PhantomData<fn() -> (T, M)>,
}

/// Cuts a vector, a mutable slice, or a tuple of those into segments.
pub trait InSegmentsMut<T: Data<M>, M: Mode = OnDevice>: Sort<T, M> {
    /// Cuts it as `segments` says.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (mut keys, mut values) = (dev.upload(&[9, 4, 8, 1])?, dev.upload(b"abcd")?);
    /// let segments = Segments::from_lengths(&dev.upload(&[3, 1])?)?;
    /// (&mut keys, &mut values).segments_mut(&segments).sort_by_key(op!(|(key, _)| key))?;
    /// assert_eq!(values.to_vec()?, b"bcad");
    /// # Ok::<(), impel::Error>(())
    /// ```
    fn segments_mut<'a>(&'a mut self, segments: &'a Segments) -> SegmentedMut<'a, Self, T, M> {
        SegmentedMut { data: self, cuts: Cuts::At(segments), items: PhantomData }
    }

    /// Cuts it every `len` items, like the rows of a matrix. The last chunk may be shorter.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let mut matrix = [3, 1, 2, 9, 8, 7];
    /// matrix.par_mut().chunks_mut(3).sort()?;
    /// assert_eq!(matrix, [1, 2, 3, 7, 8, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias("rows_mut", "par_chunks_mut"))]
    fn chunks_mut(&mut self, len: usize) -> SegmentedMut<'_, Self, T, M> {
        SegmentedMut { data: self, cuts: Cuts::Every(len), items: PhantomData }
    }
}

impl<T: Data<M>, M: Mode, D: Sort<T, M>> InSegmentsMut<T, M> for D {}
