//! Other crates' types, each behind its feature.

#[cfg(feature = "bytemuck")]
mod casts;
#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "half")]
mod halves;
#[cfg(feature = "glam")]
mod vectors;
