//! Compiled kernels that travel with a program. `docs/deployment.md` gives the format.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::Hash;
use crate::Binary;

const MAGIC: &[u8; 8] = b"impelkb\0";
const FORMAT_VERSION: u32 = 1;

/// Another release writes other source for the same call, and may compile it with other options.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// Machine code for one architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    pub(super) architecture: String,
    /// The major version of the newest compiler that had a part in it.
    pub(super) compiler: u32,
    /// By the hash of their source.
    pub(super) kernels: BTreeMap<Hash, Binary>,
}

pub(super) fn key_of(source: &str) -> Hash {
    Sha256::digest(source).into()
}

impl Bundle {
    /// The form in which it is stored. Equal bundles give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.written_by(RELEASE)
    }

    fn written_by(&self, release: &str) -> Vec<u8> {
        let counted = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let mut body = [counted(release.as_bytes()), counted(self.architecture.as_bytes())].concat();
        body.extend(self.compiler.to_le_bytes());
        for (key, binary) in &self.kernels {
            body.extend(key);
            body.extend(counted(binary.bytes()));
        }
        [MAGIC, &FORMAT_VERSION.to_le_bytes()[..], &Sha256::digest(&body), &body].concat()
    }

    /// The error ends a sentence that begins with the bundle's name.
    pub(super) fn parse(bytes: &[u8]) -> Result<Bundle, String> {
        const DAMAGED: &str = "is damaged or cut short; copy or export it again";
        let mut rest = Reader(bytes.strip_prefix(MAGIC).ok_or("is not a bundle of kernels")?);
        let format = rest.number().ok_or(DAMAGED)?;
        if format != FORMAT_VERSION {
            return Err(format!(
                "has format version {format}, and impel {RELEASE} reads version {FORMAT_VERSION}; export it again"
            ));
        }
        rest.array().filter(|checksum: &Hash| Sha256::digest(rest.0)[..] == *checksum).ok_or(DAMAGED)?;
        match rest.text().ok_or(DAMAGED)? {
            RELEASE => Ok(rest.bundle().ok_or(DAMAGED)?),
            other => Err(format!("is stale: impel {other} made it, and this is {RELEASE}; export it again")),
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn number(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn counted(&mut self) -> Option<&'a [u8]> {
        let len = self.number()? as usize;
        self.0.split_off(..len)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.counted()?).ok()
    }

    fn bundle(mut self) -> Option<Bundle> {
        let (architecture, compiler) = (self.text()?.into(), self.number()?);
        let mut kernels = BTreeMap::new();
        while !self.0.is_empty() {
            kernels.insert(self.array()?, Binary(self.counted()?.into()));
        }
        Some(Bundle { architecture, compiler, kernels })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Bundle {
        let kernels = ["one", "another"].map(|source| (key_of(source), Binary(source.as_bytes().into())));
        Bundle { architecture: "sm_90".into(), compiler: 13, kernels: kernels.into() }
    }

    #[test]
    fn the_bytes_are_as_documented() {
        let bundle = Bundle { kernels: [([7; 32], Binary([1, 2].into()))].into(), ..sample() };
        let body = [&b"\x03\0\0\x001.2\x05\0\0\0sm_90\x0d\0\0\0"[..], &[7; 32], &[2, 0, 0, 0, 1, 2]].concat();
        assert_eq!(
            bundle.written_by("1.2"),
            [&b"impelkb\0\x01\0\0\0"[..], &Sha256::digest(&body), &body].concat()
        );
        assert_eq!(Bundle::parse(&sample().to_bytes()), Ok(sample()));
    }

    #[test]
    fn any_changed_missing_or_added_byte_is_noticed() {
        let bytes = sample().to_bytes();
        for position in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[position] ^= 0x10;
            assert!(Bundle::parse(&changed).is_err() && Bundle::parse(&bytes[..position]).is_err());
        }
        assert!(Bundle::parse(&[&bytes[..], &[0]].concat()).unwrap_err().contains("damaged"));
    }

    #[test]
    fn another_release_or_format_is_named() {
        assert!(Bundle::parse(&sample().written_by("0.0.9")).unwrap_err().contains("stale: impel 0.0.9"));
        let mut later = sample().to_bytes();
        later[MAGIC.len()] = 2;
        assert!(Bundle::parse(&later).unwrap_err().contains("format version 2"));
    }
}
