//! The kinds of search, and the types of their answers.

use crate::number::check_index;
use crate::plan::Type;
use crate::{Integer, Result};

/// What a search gives for a needle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wanted {
    LowerBound,
    UpperBound,
    EqualRange,
    Membership,
}

/// A kind of search whose answers can have the type `R`.
///
/// ```
/// # use impel::prelude::*;
/// use impel::{iter::Iter, sorted::{Answers, Question, Sorted}};
///
/// fn indices(search: Answers<Sorted<Iter<i32>>, Iter<i32>, impl Question<u8>>) -> impel::Result<Vec<u8>> {
///     search.collect()?.to_vec()
/// }
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// assert_eq!(indices(v.iter().assume_sorted().lower_bounds(&v))?, [0, 1, 2]);
/// assert_eq!(indices(v.iter().assume_sorted().upper_bounds(&v))?, [1, 2, 3]);
/// # Ok::<(), impel::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "the answers of this search cannot have the type `{R}`",
    note = "bounds are integers, ranges are pairs of one integer type, and membership is a `bool`"
)]
pub trait Question<R>: Sync {
    #[doc(hidden)]
    const WANTED: Wanted;
    /// The type of each number in an answer.
    #[doc(hidden)]
    const INDEX: Type;

    /// Fails unless the answers for a table of this length fit.
    #[doc(hidden)]
    fn check(len: usize) -> Result<()>;

    /// `end` is only for a range, and `start` is 1 for a member.
    #[doc(hidden)]
    fn answer(start: usize, end: usize) -> R;
}

macro_rules! questions {
    ($($name:ident, $method:literal, $found:literal, $answer:ty, |$start:pat_param, $end:pat_param| $make:expr;)*) => {$(
        #[doc = concat!("See [`", $method, "`](super::Sorted::", $method, ").")]
        ///
        /// ```
        /// # use impel::prelude::*;
        #[doc = concat!("use impel::sorted::{Answers, ", stringify!($name), "};")]
        ///
        /// let (table, needles) = ([1, 2, 2, 3], [2]);
        #[doc = concat!("let search: Answers<_, _, ", stringify!($name), "> = table.par().assume_sorted().", $method, "(&needles[..]);")]
        #[doc = concat!("assert_eq!(search.collect()?.pop(), Some(", $found, "));")]
        /// # Ok::<(), impel::Error>(())
        /// ```
        pub enum $name {}

        impl<I: Integer> Question<$answer> for $name {
            const WANTED: Wanted = Wanted::$name;
            const INDEX: Type = Type::of::<I>();

            fn check(len: usize) -> Result<()> {
                check_index::<I>(len)
            }

            #[inline(always)]
            fn answer($start: usize, $end: usize) -> $answer {
                $make
            }
        }
    )*};
}

questions! {
    LowerBound, "lower_bounds", "1u32", I, |start, _| I::ZERO.after(start);
    UpperBound, "upper_bounds", "3u32", I, |start, _| I::ZERO.after(start);
    EqualRange, "equal_ranges", "(1u32, 3u32)", (I, I), |start, end| (I::ZERO.after(start), I::ZERO.after(end));
}

/// See [`contains_each`](super::Sorted::contains_each).
///
/// ```
/// # use impel::prelude::*;
/// use impel::sorted::{Answers, Membership};
///
/// let v = Device::best()?.upload(&[1, 2, 3])?;
/// let found: Answers<_, _, Membership> = v.iter().assume_sorted().contains_each(v.device().range(3..5));
/// assert_eq!(found.collect()?.to_vec()?, [true, false]);
/// # Ok::<(), impel::Error>(())
/// ```
pub enum Membership {}

impl Question<bool> for Membership {
    const WANTED: Wanted = Wanted::Membership;
    const INDEX: Type = Type::of::<bool>();

    fn check(_: usize) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn answer(start: usize, _: usize) -> bool {
        start == 1
    }
}
