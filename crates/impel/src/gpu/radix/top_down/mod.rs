//! Most significant digit first, which is the quickest way for keys that are evenly spread.
//!
//! A *segment* is a range whose keys agree above some bit. Each round [counts](count) the next 8 bits of every
//! segment, [divides](divide) it by them, and [scatters](scatter) it to the other of two copies of the data. A
//! part that fits a block is then [finished](super::finish) on chip, and the others are the next round's segments. So
//! evenly spread keys take two rounds whatever their width, and others take more only where they crowd.
//!
//! Counting also finds which bits vary, and the others cost nothing. Where a record is nothing but its key, the
//! last bits are only counted, and the records are [generated](generate) from the counts.
//!
//! The host cannot know the number of rounds without waiting, so blocks take their work from [lists](super::work) on
//! the device until [none is left](rounds).

mod count;
mod divide;
mod generate;
mod rounds;
mod scatter;
mod sizes;

pub(super) use self::rounds::{Phases, Role, finish_round, scatter_round, sort_in_rounds, steps};
pub(super) use self::sizes::{Sizes, shortened};
