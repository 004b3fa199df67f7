//! Segments inside operators.

use std::ops::Range;

use impel_ir::Scalar;
use impel_ir::language::{self, Method, index, name};
use impel_ir::trace::{Flow, Value};

use super::Segments;
use crate::operator::{Capture, Captured, Description, Reader};
use crate::{Position, View};

/// What an operator sees of captured [`Segments`]. Any integer up to 64 bits can number a segment, and one that is
/// out of bounds is a fault.
///
/// ```
/// use impel::prelude::*;
///
/// let dev = Device::best()?;
/// let (rows, columns) = (Segments::from_lengths(&dev.upload(&[2, 0, 1])?)?, dev.upload(&[1u32, 2, 0])?);
/// let frontier = dev.upload(&[2u32, 0])?;
/// let neighbours = frontier.iter().expand(op!(|v| rows.len_of(v))).map(op!(|(v, k)| columns[rows.start(v) + k]));
/// assert_eq!(neighbours.collect()?.to_vec()?, [0, 1, 2]);
///
/// let loops = dev.range(0..3u32).filter(op!(|v| columns[rows.range(v)].contains(&v)));
/// assert_eq!(loops.count()?, 0);
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SegmentsView<'a> {
    offsets: View<'a, usize>,
}

impl SegmentsView<'_> {
    /// The number of segments.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.as_view().len(), 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[expect(clippy::len_without_is_empty, reason = "operators use it as a bound")]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The position of a segment's first item. For the number after the last segment's, it is the end.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 3])?)?;
    /// assert_eq!((segments.as_view().start(1), segments.as_view().start(3)), (2, 5));
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn start(&self, segment: impl Position) -> usize {
        self.offsets[segment]
    }

    /// The positions of a segment's items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.as_view().range(2), 2..5);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn range(&self, segment: impl Position) -> Range<usize> {
        self.offsets[segment]..self.offsets[segment.position() + 1]
    }

    /// The number of a segment's items.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.as_view().len_of(2), 3);
    /// # Ok::<(), impel::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn len_of(&self, segment: impl Position) -> usize {
        self.range(segment).len()
    }
}

impl Segments {
    /// What an operator captures of them. A struct that derives [`Capture`](macro@crate::Capture) can hold it, and
    /// if they are on the CPU, a plain closure can use it.
    ///
    /// ```
    /// # use impel::prelude::*;
    /// let segments = Segments::from_lengths(&Device::cpu().upload(&[2, 0, 3])?)?;
    /// assert_eq!(segments.as_view().range(2), 2..5);
    /// # Ok::<(), impel::Error>(())
    /// ```
    pub fn as_view(&self) -> SegmentsView<'_> {
        SegmentsView { offsets: View::new(self.offsets()) }
    }
}

impl Capture for Segments {
    type Inside<'a> = SegmentsView<'a>;

    fn capture_for_device(&self) -> SegmentsView<'_> {
        self.as_view()
    }
}

impl Capture for SegmentsView<'_> {
    type Inside<'a>
        = Self
    where
        Self: 'a;

    fn capture_for_device(&self) -> Self {
        *self
    }
}

impl Captured for SegmentsView<'_> {
    fn describe(&self, description: &mut Description) {
        self.offsets.describe(description);
    }

    fn trace(reader: &mut Reader) -> Value {
        Value::tuple(&[<View<usize> as Captured>::trace(reader)])
    }

    #[inline(always)]
    fn is_on_host(&self) -> bool {
        self.offsets.is_on_host()
    }
}

/// The twins of the methods. `#[device]` cannot make them, since they are generic.
macro_rules! twins {
    ($($name:literal: |$arguments:ident| $body:expr;)*) => {$(
        twins!(SegmentsView<'_>, $name, $arguments, $body);
        twins!(&SegmentsView<'_>, $name, $arguments, $body);
    )*};
    ($receiver:ty, $name:literal, $arguments:ident, $body:expr) => {
        #[diagnostic::do_not_recommend]
        impl Method<{ name($name) }> for $receiver {
            fn trace($arguments: &[Value]) -> Flow {
                Some($body)
            }
        }
    };
}

twins! {
    "len": |arguments| arguments[0].field(0).len() - 1;
    "start": |arguments| offset(arguments, 0);
    "range": |arguments| language::range(&[("start", offset(arguments, 0)), ("end", offset(arguments, 1))]);
    "len_of": |arguments| {
        let start = offset(arguments, 0);
        offset(arguments, 1) - start
    };
}

/// The offset so many after that of the segment in a method's arguments.
fn offset(arguments: &[Value], after: usize) -> Value {
    index(arguments[0].field(0), arguments[1].convert(Scalar::U64) + Value::constant(after)).read()
}
