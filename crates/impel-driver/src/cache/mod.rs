//! Compiled kernels on disk.
//!
//! An entry is a file named by the hash of everything that went into it, and holds a checksum and then the
//! image. It appears by a rename, so processes need no lock. Its modification time is when it was last used.

mod bundle;
mod supply;
#[cfg(test)]
mod tests;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

pub use self::bundle::Bundle;
pub use self::supply::Supply;
use crate::{Binary, Compiler, Result};

const ENTRY_SUFFIX: &str = ".kernel";
const PARTIAL_SUFFIX: &str = ".kernel-partial";

/// A partial entry this old was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

type Hash = [u8; 32];

/// Where a binary came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It was in a [`Bundle`].
    Bundled,
    /// It was read from the disk cache.
    Cached,
    /// The compiler ran.
    Compiled,
}

/// A folder of compiled kernels, private to the user and bounded in size, that processes can share.
///
/// Trouble with the folder or an entry is never an error: the kernel is compiled instead.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    /// The bound of [`from_env`](Self::from_env): room for some thousands of kernels.
    pub const DEFAULT_MAX_BYTES: u64 = 256 << 20;

    /// The cache that `IMPEL_CACHE` names (a folder, or `off`), or else `impel` in the user's cache directory.
    pub fn from_env() -> Cache {
        let folder = match std::env::var_os("IMPEL_CACHE") {
            Some(setting) if setting == "off" => None,
            Some(setting) if !setting.is_empty() => Some(setting.into()),
            _ => etcetera::choose_base_strategy().ok().map(|user| user.cache_dir().join("impel")),
        };
        folder.map_or_else(Cache::off, |folder| Cache::at(folder, Self::DEFAULT_MAX_BYTES))
    }

    /// A cache in `folder`, which is made if need be. Beyond `max_bytes` the least recently used entries go.
    ///
    /// It is off if the folder cannot be made, or if another user owns it or can write to it.
    pub fn at(folder: impl AsRef<Path>, max_bytes: u64) -> Cache {
        Cache { folder: private_folder(folder.as_ref()), max_bytes }
    }

    /// A cache that keeps nothing.
    pub fn off() -> Cache {
        Cache { folder: None, max_bytes: 0 }
    }

    /// Where the entries are, or `None` if the cache is off.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// As [`Compiler::compile`], but runs the compiler only for what it has not compiled before.
    pub fn compile(
        &self,
        compiler: &Compiler,
        name: &str,
        source: &str,
        architecture: &str,
    ) -> Result<(Binary, Origin)> {
        let options = compiler.options(architecture).join(" ");
        let key = hash(&[&compiler.identity, &options, architecture, source].map(str::as_bytes));
        self.get_or_insert(&key, || compiler.compile(name, source, architecture))
    }

    fn get_or_insert(
        &self,
        key: &Hash,
        compile: impl FnOnce() -> Result<Binary>,
    ) -> Result<(Binary, Origin)> {
        let Some(folder) = &self.folder else { return Ok((compile()?, Origin::Compiled)) };
        if let Some(binary) = read(folder, key) {
            return Ok((binary, Origin::Cached));
        }
        let binary = compile()?;
        // Evicting even after a failed write can make room on a full disk.
        let _ = write(folder, key, &binary);
        let _ = evict(folder, self.max_bytes);
        Ok((binary, Origin::Compiled))
    }
}

/// Lengths go in too, so that moving bytes from one part to the next changes the hash.
fn hash(parts: &[&[u8]]) -> Hash {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

fn entry_path(folder: &Path, key: &Hash) -> PathBuf {
    let name: String = key.iter().map(|byte| format!("{byte:02x}")).collect();
    folder.join(name + ENTRY_SUFFIX)
}

fn read(folder: &Path, key: &Hash) -> Option<Binary> {
    let (mut file, mut contents) = (File::open(entry_path(folder, key)).ok()?, Vec::new());
    file.read_to_end(&mut contents).ok()?;
    let (checksum, image) = contents.split_first_chunk()?;
    if *checksum != hash(&[key, image]) {
        return None;
    }
    // Windows sets times only through a handle that can write; elsewhere any handle serves.
    let writable = cfg!(windows).then(|| File::options().write(true).open(entry_path(folder, key)).ok());
    let _ = writable.flatten().unwrap_or(file).set_modified(SystemTime::now());
    Some(Binary(image.into()))
}

/// There is no `fsync`: the checksum catches an entry that a power cut left short.
fn write(folder: &Path, key: &Hash, binary: &Binary) -> io::Result<()> {
    let mut file = tempfile::Builder::new().suffix(PARTIAL_SUFFIX).tempfile_in(folder)?;
    file.write_all(&hash(&[key, binary.bytes()]))?;
    file.write_all(binary.bytes())?;
    file.persist(entry_path(folder, key))?;
    Ok(())
}

/// Touches only files named as ours are, since the user may have pointed the cache at a folder in use.
fn evict(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for file in folder.read_dir()?.flatten() {
        // Another process may have removed it since the listing.
        let Ok(metadata) = file.metadata() else { continue };
        let (name, used) = (file.file_name().to_string_lossy().into_owned(), metadata.modified()?);
        if name.strip_suffix(ENTRY_SUFFIX).is_some_and(|key| key.len() == 2 * size_of::<Hash>()) {
            entries.push((used, metadata.len(), file.path()));
        } else if name.ends_with(PARTIAL_SUFFIX) && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_file(file.path());
        }
    }
    entries.sort_unstable();
    let mut kept = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept += bytes;
        if kept > max_bytes {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// Whoever can write to the folder chooses the code that we run, so it must be ours alone.
#[cfg(unix)]
fn private_folder(folder: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
    let folder = folder.canonicalize().ok()?;
    let metadata = folder.metadata().ok()?;
    let is_private = metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
    is_private.then_some(folder)
}

/// A folder under the user's profile inherits an access list that keeps others out.
#[cfg(not(unix))]
fn private_folder(folder: &Path) -> Option<PathBuf> {
    DirBuilder::new().recursive(true).create(folder).ok()?;
    folder.canonicalize().ok()
}
