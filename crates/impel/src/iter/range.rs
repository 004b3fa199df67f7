use std::ops;

use super::destination::Discard;
use super::{Chain, Cursor, ExactChain, IndexedChain, Promised, pass};
use crate::Result;
use crate::cpu::Chunk;
use crate::plan::{Node, Plan, Window};
use crate::{Device, Error, Integer, Op, Shape};

/// See [`Device::range`].
///
/// ```
/// # use impel::prelude::*;
/// use impel::iter::Range;
///
/// let numbers: Range<u32> = Device::best()?.range(2..5);
/// assert_eq!(numbers.collect()?.to_vec()?, [2, 3, 4]);
/// # Ok::<(), impel::Error>(())
/// ```
#[must_use = "a chain does nothing until it is consumed"]
#[derive(Clone)]
pub struct Range<T> {
    device: Device,
    numbers: ops::Range<T>,
}

#[impel_macros::profiled]
impl Device {
    /// A chain of the integers in `numbers`, which takes no memory.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// assert_eq!(Device::best()?.range(1..101u32).sum()?, 5050);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "counting_iterator")]
    pub fn range<T: Integer>(&self, numbers: ops::Range<T>) -> Range<T> {
        Range { device: self.clone(), numbers }
    }

    /// Calls `op` once with each index, in no particular order. Neighbouring threads get neighbouring indices.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let dev = Device::best()?;
    /// let (matrix, mut transposed) = (dev.upload(&[1, 2, 3, 4, 5, 6])?, dev.upload(&[0; 6])?);
    /// let out = transposed.as_shared();
    /// dev.parallel_for(0..6, op!(|i| out.store(i % 3 * 2 + i / 3, matrix[i])))?;
    /// assert_eq!(transposed.to_vec()?, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[doc(alias = "DeviceFor")]
    pub fn parallel_for<T: Integer>(&self, indices: ops::Range<T>, op: impl Op<T, ()>) -> Result<()> {
        self.range(indices).for_each(op)
    }

    /// As [`parallel_for`](Self::parallel_for), with a GPU's blocks in this shape and not the tuned one.
    ///
    /// ```
    /// # use impel::{Shape, prelude::*};
    /// let dev = Device::best()?;
    /// let mut squares = dev.upload(&[0; 4])?;
    /// let out = squares.as_shared();
    /// dev.parallel_for_with(Shape::new(64, 1)?, 0..4, op!(|i| out.store(i, i * i)))?;
    /// assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn parallel_for_with<T: Integer>(
        &self,
        shape: Shape,
        indices: ops::Range<T>,
        op: impl Op<T, ()>,
    ) -> Result<()> {
        pass::write(&self.range(indices).map(op), Discard, Some(shape))
    }
}

/// Adds the `window` of the integers from `start` on.
pub(crate) fn describe<T: Integer>(start: T, window: &Window, plan: &mut Plan<'_>) {
    let Window { ref positions, is_reversed } = *window;
    let first = start.after(if is_reversed { positions.end.saturating_sub(1) } else { positions.start });
    let first = plan.argument::<crate::OnDevice, _>(&first);
    plan.nodes.push(Node::Count { first, is_reversed });
}

impl<T: Integer> Chain for Range<T> {
    type Item = T;
    const IS_FILTERED: bool = false;

    fn runner(&self) -> &Device {
        &self.device
    }

    fn positions(&self) -> usize {
        self.numbers.start.steps_to(self.numbers.end).try_into().unwrap_or(usize::MAX)
    }

    #[inline(always)]
    fn describe<'a>(&'a self, window: Window, plan: &mut Plan<'a>) -> Result<()> {
        let len = self.numbers.start.steps_to(self.numbers.end);
        if usize::try_from(len).is_err() {
            return Err(Error::Unsupported(format!("a range of {len} numbers, since a length has 64 bits")));
        }
        describe(self.numbers.start, &window, plan);
        Ok(())
    }

    #[inline(always)]
    unsafe fn cursor(&self, chunk: Chunk<'_>) -> impl Cursor<Self::Item> {
        let first = self.numbers.start.after(chunk.start);
        Promised(move |index| Some(first.after(index)))
    }
}

impl<T: Integer> ExactChain for Range<T> {}
impl<T: Integer> IndexedChain for Range<T> {}
