//! What kernels are tuned by, and the setting that overrides it.

use std::env;

use impel_ir::Dialect;

use crate::{Error, Result};

/// Who makes a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    Amd,
    Simulator,
}

/// What kernels are tuned by.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) vendor: Vendor,
    /// Whose rows of the tuning tables apply, such as `sm_90` or `gfx942`. It need not be the card's own.
    pub(crate) architecture: String,
    pub(crate) warp_width: u32,
    pub(crate) multiprocessors: u32,
    /// The most shared memory that one block can have.
    pub(crate) max_shared_bytes: u32,
    pub(crate) total_memory: u64,
}

impl Target {
    /// Whether it takes the tuning that was measured, on an H100.
    pub(crate) fn is_hopper(&self) -> bool {
        self.architecture.starts_with("sm_90")
    }

    /// The same card, with another architecture's tuning and no more than its shared memory.
    pub(super) fn tuned_as(self, other: &Architecture) -> Self {
        let max_shared_bytes = self.max_shared_bytes.min(other.max_shared_bytes);
        Self { architecture: other.name.clone(), max_shared_bytes, ..self }
    }
}

/// An architecture that is known by its name alone, with no card to ask.
pub(super) struct Architecture {
    pub(super) name: String,
    pub(super) dialect: Dialect,
    pub(super) warp_width: u32,
    pub(super) max_shared_bytes: u32,
}

/// The start of an architecture's name, with its dialect, warp width and shared memory. The first match counts.
const FAMILIES: [(&str, Dialect, u32, u32); 4] = [
    ("sm_90", Dialect::Cuda, 32, 227 << 10),
    ("sm_", Dialect::Cuda, 32, 64 << 10),
    ("gfx9", Dialect::Hip, 64, 64 << 10),
    ("gfx1", Dialect::Hip, 32, 64 << 10),
];

impl Architecture {
    /// `asker` is who wants it, for the error.
    pub(super) fn named(name: &str, asker: &str) -> Result<Self> {
        let number = name.trim_start_matches(|c: char| !c.is_ascii_digit());
        let is_well_formed = (2..=4).contains(&number.len()) && number.bytes().all(|b| b.is_ascii_hexdigit());
        match FAMILIES.iter().find(|(prefix, ..)| is_well_formed && name.starts_with(prefix)) {
            Some(&(_, dialect, warp_width, max_shared_bytes)) => {
                Ok(Self { name: name.into(), dialect, warp_width, max_shared_bytes })
            }
            None => Err(Error::NoDevice(format!(
                "{asker} needs an architecture such as sm_90, gfx942 or gfx1100, not `{name}`"
            ))),
        }
    }

    /// The one whose tuning `IMPEL_TUNING` forces on every real GPU.
    pub(super) fn forced() -> Result<Option<Self>> {
        let setting = env::var_os("IMPEL_TUNING").filter(|setting| !setting.is_empty());
        setting.map(|setting| Self::named(&setting.to_string_lossy(), "IMPEL_TUNING")).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_tuning_keeps_the_warps_and_never_adds_shared_memory() {
        let card = Target {
            vendor: Vendor::Nvidia,
            architecture: "sm_86".into(),
            warp_width: 32,
            multiprocessors: 84,
            max_shared_bytes: 99 << 10,
            total_memory: 1 << 30,
        };
        for (name, kilobytes) in [("gfx90a", 64), ("sm_90", 99)] {
            let tuned = card.clone().tuned_as(&Architecture::named(name, "a test").unwrap());
            assert_eq!((&*tuned.architecture, tuned.warp_width), (name, 32));
            assert_eq!(tuned.max_shared_bytes, kilobytes << 10);
        }
    }

    #[test]
    fn a_malformed_name_is_refused() {
        for name in ["", "cdna", "sm_", "sm90", "gfx9", "gfx942 ", "gfx803"] {
            assert!(Architecture::named(name, "a test").is_err(), "{name}");
        }
    }
}
