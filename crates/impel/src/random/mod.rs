//! Random numbers, for operators and for the host.
//!
//! A generator is a small value. An operator makes one for each item, or captures one and moves a copy of it to the
//! item's own place. Everything here gives the same bits on every device, normal values included.
//!
//! ```
//! use impel::{prelude::*, random::Philox};
//!
//! let hits = Device::best()?.range(0..10_000u64).filter(op!(|i| {
//!     let mut rng = Philox::new(7).stream(i);
//!     let (x, y) = (rng.uniform_f32(0.0..1.0), rng.uniform_f32(0.0..1.0));
//!     x * x + y * y < 1.0
//! }));
//! assert!((3.1..3.2).contains(&(hits.count()? as f64 / 2500.0)));
//! # Ok::<(), impel::Error>(())
//! ```
//!
//! None of it is fit for cryptography.

pub(crate) mod deal;
mod distributions;
mod min_std;
mod normal;
mod permutation;
mod philox;
mod product;

pub use min_std::MinStd;
pub use permutation::Permutation;
pub use philox::Philox;
