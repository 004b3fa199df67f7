//! Where machine code comes from: a bundle, else the disk cache, else the compiler.

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, fs};

use super::bundle::{Bundle, key_of};
use super::{Cache, Origin};
use crate::compiler::newest_runnable;
use crate::{Binary, Compiler, Error, Result, Vendor};

/// The bundles of the process, which start as those that `IMPEL_BUNDLE` lists.
fn imported() -> Result<MutexGuard<'static, Vec<Bundle>>> {
    static IMPORTED: LazyLock<Result<Mutex<Vec<Bundle>>>> = LazyLock::new(|| {
        let read = |path: PathBuf| {
            let bytes = fs::read(&path).map_err(|error| format!("cannot be read: {error}"));
            let named = |flaw| Error::Bundle(format!("{}, from IMPEL_BUNDLE, {flaw}", path.display()));
            bytes.and_then(|bytes| Bundle::parse(&bytes)).map_err(named)
        };
        let setting = env::var_os("IMPEL_BUNDLE").unwrap_or_default();
        let paths = env::split_paths(&setting).filter(|path| !path.as_os_str().is_empty());
        paths.map(read).collect::<Result<_>>().map(Mutex::new)
    });
    Ok(IMPORTED.as_ref().map_err(Error::clone)?.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Bundle {
    /// Lets every [`Supply`] of the process draw on a stored bundle.
    ///
    /// # Safety
    ///
    /// The bytes are from [`to_bytes`](Self::to_bytes), apart from accidental damage.
    pub unsafe fn import(bytes: &[u8]) -> Result<()> {
        let bundle =
            Bundle::parse(bytes).map_err(|flaw| Error::Bundle(format!("what was imported {flaw}")))?;
        let mut imported = imported()?;
        if !imported.contains(&bundle) {
            imported.push(bundle);
        }
        Ok(())
    }

    /// Whether the process has any. It fails if `IMPEL_BUNDLE` lists one that is refused.
    pub fn is_any_imported() -> Result<bool> {
        Ok(!imported()?.is_empty())
    }
}

/// The machine code of one architecture. The compiler is not looked for until it is needed.
#[derive(Debug)]
pub struct Supply {
    vendor: Vendor,
    architecture: String,
    compiler: OnceLock<Result<(Compiler, Cache)>>,
}

impl Supply {
    /// The supply for an architecture such as `sm_90` or `gfx942`.
    pub fn new(vendor: Vendor, architecture: &str) -> Supply {
        Supply { vendor, architecture: architecture.into(), compiler: OnceLock::new() }
    }

    /// Fails if there is neither a bundle for the architecture nor a compiler.
    pub fn check(&self) -> Result<()> {
        let unfit: Vec<_> = imported()?.iter().map(|bundle| self.misfit(bundle)).collect();
        if unfit.iter().any(Option::is_none) {
            return Ok(());
        }
        self.compiler().map(drop).map_err(|error| match unfit.last() {
            Some(Some(misfit)) => Error::Bundle(format!("{misfit}, and there is {error}")),
            _ => error,
        })
    }

    /// Where [`get`](Self::get) would turn, or why it would fail. It compiles nothing.
    pub fn origin(&self, name: &str, source: &str) -> Result<Origin> {
        match self.bundled(source)? {
            Some(_) => Ok(Origin::Bundled),
            None => self.compiler_for(name).map(|_| Origin::Compiled),
        }
    }

    /// The machine code for `source`. `name` is what messages call it.
    pub fn get(&self, name: &str, source: &str) -> Result<(Binary, Origin)> {
        match self.bundled(source)? {
            Some((binary, _)) => Ok((binary, Origin::Bundled)),
            None => self.compile(name, source),
        }
    }

    /// A bundle of these kernels, each given by its name and source.
    pub fn export<'a>(&self, kernels: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Bundle> {
        let mut bundle = Bundle { architecture: self.architecture.clone(), ..Bundle::default() };
        for (name, source) in kernels {
            let (binary, compiler) = match self.bundled(source)? {
                Some(found) => found,
                None => (self.compile(name, source)?.0, self.compiler()?.0.version().0),
            };
            bundle.kernels.insert(key_of(source), binary);
            bundle.compiler = bundle.compiler.max(compiler);
        }
        Ok(bundle)
    }

    /// The code, and the version of the compiler of its bundle.
    fn bundled(&self, source: &str) -> Result<Option<(Binary, u32)>> {
        let (imported, key) = (imported()?, LazyLock::new(|| key_of(source)));
        let mut fitting = imported.iter().filter(|bundle| self.misfit(bundle).is_none());
        Ok(fitting.find_map(|bundle| Some((bundle.kernels.get(&*key)?.clone(), bundle.compiler))))
    }

    /// Why a bundle is of no use here.
    fn misfit(&self, Bundle { architecture, compiler, .. }: &Bundle) -> Option<String> {
        if *architecture != self.architecture {
            let theirs = if architecture.is_empty() { "the CPU" } else { architecture };
            return Some(format!("the bundle is for {theirs}, not {}", self.architecture));
        }
        let driver = newest_runnable(self.vendor).filter(|driver| driver < compiler)?;
        Some(format!("NVRTC {compiler} compiled the bundle, but the driver is for CUDA {driver}"))
    }

    fn compile(&self, name: &str, source: &str) -> Result<(Binary, Origin)> {
        let (compiler, cache) = self.compiler_for(name)?;
        cache.compile(compiler, name, source, &self.architecture)
    }

    fn compiler_for(&self, name: &str) -> Result<&(Compiler, Cache)> {
        self.check()?;
        self.compiler().map_err(|error| {
            Error::Bundle(format!(
                "the kernel `{name}` is in no bundle, as the program has changed since the export, or this call \
                 was not warmed up at this length. Export again. It cannot be compiled here: {error}"
            ))
        })
    }

    fn compiler(&self) -> Result<&(Compiler, Cache)> {
        let find = || Ok((Compiler::for_architecture(self.vendor, &self.architecture)?, Cache::from_env()));
        self.compiler.get_or_init(find).as_ref().map_err(Error::clone)
    }
}
