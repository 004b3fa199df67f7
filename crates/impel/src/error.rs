//! What can go wrong.

use std::fmt;

/// The result of anything that uses a device.
///
/// ```
/// # use impel::prelude::*;
/// fn total(items: &[i32]) -> impel::Result<i32> {
///     Device::best()?.upload(items)?.iter().sum()
/// }
///
/// assert_eq!(total(&[7, 8]), Ok(15));
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// ```
/// # use impel::{Device, Error};
/// let mut v = Device::best()?.upload(&[1, 2, 3])?;
/// assert_eq!(v.copy_from_slice(&[4, 5]), Err(Error::LengthMismatch { left: 3, right: 2 }));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(alias = "system_error")]
pub enum Error {
    /// The device asked for is missing or unusable. The text says why, and how to mend it.
    #[error("no usable device: {0}")]
    NoDevice(String),
    /// An allocation failed. The call's input is intact.
    #[error("out of memory: {bytes} bytes were needed")]
    #[doc(alias = "bad_alloc")]
    OutOfMemory {
        /// The size of the request, or `usize::MAX` if it is larger still.
        bytes: usize,
    },
    /// Two sequences that must be equally long are not.
    #[error("the lengths differ: {left} and {right}")]
    LengthMismatch {
        /// The length of the first.
        left: usize,
        /// The length of the second.
        right: usize,
    },
    /// One call was given data of two devices.
    #[error("the devices differ: {left} and {right}")]
    DeviceMismatch {
        /// The name of the first.
        left: String,
        /// The name of the second.
        right: String,
    },
    /// The host asked for a position past the end.
    #[error("index {index} is out of range for a length of {len}")]
    IndexOutOfRange {
        /// The position.
        index: usize,
        /// The length of the sequence.
        len: usize,
    },
    /// The host asked for a range that runs backwards or past the end.
    #[error("range {start}..{end} is out of range for a length of {len}")]
    RangeOutOfRange {
        /// The first position.
        start: usize,
        /// The position after the last.
        end: usize,
        /// The length of the sequence.
        len: usize,
    },
    /// What [`Segments`](crate::Segments) were to be made from describes none.
    #[error("these are no segments: {what} {position} {flaw}")]
    NotSegments {
        /// The kind of number that was given: an offset, a length or an id.
        what: &'static str,
        /// The position of the first that is wrong.
        position: usize,
        /// What is wrong with it.
        flaw: &'static str,
    },
    /// A slice's bytes cannot be seen as items of another type.
    #[error("cannot cast to `{to}`: {flaw}")]
    Cast {
        /// The name of that type.
        to: &'static str,
        /// Why not.
        flaw: String,
    },
    /// An operator failed. On a GPU, that may have been in an earlier call on the same stream.
    #[error("an operator failed: {0}")]
    Fault(Fault),
    /// The data was written by an operator that failed or a call that the driver broke off, or was computed from
    /// such data. It stays poisoned until it is overwritten whole or cleared.
    #[error("the data is poisoned, because a call failed: {0}")]
    Poisoned(Fault),
    /// An argument makes no sense, such as a range with no width or a quantile above 1.
    #[error("invalid argument: {0}")]
    InvalidArgument(String),
    /// The calls cannot go into a [`Graph`](crate::Graph) or a stream's capture, or the graph does not fit its data.
    #[error("not possible with a graph: {0}")]
    Graph(String),
    /// The request is beyond a limit of the library or the device.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// The GPU's driver reported an error.
    #[error("the driver failed: {0}")]
    Driver(String),
    /// The vendor's compiler refused a kernel.
    #[error("a kernel did not compile: {0}")]
    Compile(String),
    /// A bundle of kernels is damaged or stale, or lacks a kernel that no compiler is there to make.
    #[error("the bundle of kernels does not serve: {0}")]
    Bundle(String),
    /// The simulator caught a kernel breaking a rule.
    #[error("the simulator stopped a kernel: {0}")]
    Violation(String),
}

impl Error {
    /// Fails unless two lengths are equal.
    #[inline]
    pub(crate) fn check_lengths(left: usize, right: usize) -> Result<()> {
        if left == right { Ok(()) } else { Err(Self::LengthMismatch { left, right }) }
    }
}

/// The failure of an operator: a bad index, a division by zero, an overflow or a failed assertion.
///
/// ```
/// # use impel::prelude::*;
/// let Err(impel::Error::Fault(fault)) = Device::best()?.range(0..2).map(op!(|n| 6 / n)).sum() else { panic!() };
/// assert_eq!(fault.cause, "attempt to divide by zero");
/// # Ok::<(), impel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What happened, worded like a panic.
    pub cause: String,
    /// The operator's source file. It is empty for a plain closure, which only the panic hook can place.
    pub file: &'static str,
    /// The line in that file.
    pub line: u32,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file {
            "" => self.cause.fmt(f),
            file => write!(f, "{} at {file}:{}", self.cause, self.line),
        }
    }
}
