//! NVRTC and hipRTC behind one interface.

mod options;
mod program;

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, ptr};

use crate::api::{ComgrApi, CompilerApi, NvrtcApi, ONLY_COLUMN};
use crate::discovery::{self, Machine};
use crate::driver::Driver;
use crate::library::{Library, naming, text_at};
use crate::{Error, Gpu, Result, Vendor};

/// The first NVRTC that is served.
const OLDEST_NVRTC: u32 = 12;

/// Machine code for one architecture: a cubin, or an AMD code object.
#[derive(Clone, PartialEq, Eq)]
pub struct Binary(pub(crate) Arc<[u8]>);

impl Binary {
    /// The ELF image.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Binary({} bytes)", self.0.len())
    }
}

/// NVRTC or hipRTC. It needs no GPU and no driver, and several threads may use it at once.
///
/// It compiles C++17 with the arithmetic of the CPU: no fused multiply-add unless written, subnormals kept,
/// division and square root correctly rounded.
#[derive(Clone)]
pub struct Compiler {
    vendor: Vendor,
    api: CompilerApi,
    version: (u32, u32),
    path: PathBuf,
    architectures: Vec<String>,
    /// Tells this build of the compiler from others, which its version alone does not.
    pub(crate) identity: String,
}

impl Compiler {
    /// Finds a vendor's compiler: where a driver is installed, one whose code that driver can run.
    ///
    /// NVRTC is where `IMPEL_NVRTC` says, or else in a toolkit, a conda prefix, a pip wheel or the loader's
    /// path. hipRTC is under `ROCM_PATH` or in the usual places. The search takes milliseconds: keep the result.
    pub fn load(vendor: Vendor) -> Result<Compiler> {
        Self::choose(vendor, Machine::real().compilers(vendor), newest_runnable(vendor), None)
    }

    /// As [`load`](Self::load), but passes over compilers that do not know this GPU's architecture.
    pub fn for_gpu(gpu: &Gpu) -> Result<Compiler> {
        Self::for_architecture(gpu.vendor(), &gpu.properties().architecture)
    }

    pub(crate) fn for_architecture(vendor: Vendor, architecture: &str) -> Result<Compiler> {
        Self::choose(vendor, Machine::real().compilers(vendor), newest_runnable(vendor), Some(architecture))
    }

    /// Whose compiler it is.
    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    /// The major and minor version that it reports. For hipRTC this is not ROCm's version.
    pub fn version(&self) -> (u32, u32) {
        self.version
    }

    /// The library's file, or its bare name if the system's loader found it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What it can compile for, such as `sm_90` or `gfx942`.
    pub fn architectures(&self) -> &[String] {
        &self.architectures
    }

    /// Compiles `source`, which can include no header. `name` is what messages call it.
    ///
    /// [`Cache::compile`](crate::Cache::compile) does the same through the disk cache.
    pub fn compile(&self, name: &str, source: &str, architecture: &str) -> Result<Binary> {
        self.require(architecture)?;
        match program::compile(&self.api, name, source, &self.options(architecture)) {
            Ok(image) => Ok(Binary(image.into())),
            Err(log) => Err(Error::Compile { compiler: self.to_string(), name: name.into(), log }),
        }
    }

    pub(crate) fn options(&self, architecture: &str) -> Vec<String> {
        options::for_compiler(self.vendor, self.version, architecture)
    }

    /// hipRTC crashes on an architecture that it does not know, so it must never be given one.
    fn require(&self, architecture: &str) -> Result<()> {
        if self.architectures.iter().any(|known| known == architecture) {
            return Ok(());
        }
        let (compiler, known) = (self.to_string(), self.architectures.clone());
        Err(Error::UnknownArchitecture { compiler, architecture: architecture.into(), known })
    }

    fn choose(
        vendor: Vendor,
        candidates: Result<Vec<PathBuf>, String>,
        newest_major: Option<u32>,
        architecture: Option<&str>,
    ) -> Result<Compiler> {
        let missing = |reason| Error::NoCompiler { vendor, reason, remedy: remedy(vendor, newest_major) };
        let (mut rejections, mut unknown_architecture) = (Vec::new(), None);
        for path in candidates.map_err(missing)? {
            match Self::open(vendor, &path) {
                Ok(compiler) if newest_major.is_some_and(|newest| compiler.version.0 > newest) => {
                    rejections.push(format!("{compiler} at {} is newer than the driver", path.display()));
                }
                Ok(compiler) => match architecture.map_or(Ok(()), |wanted| compiler.require(wanted)) {
                    Ok(()) => return Ok(compiler),
                    Err(error) => unknown_architecture = unknown_architecture.or(Some(error)),
                },
                Err(reason) if path.is_absolute() => rejections.push(naming(&path, reason)),
                Err(_) => {}
            }
        }
        let reason = if rejections.is_empty() { "none was found".into() } else { rejections.join("; ") };
        Err(unknown_architecture.unwrap_or_else(|| missing(reason)))
    }

    fn open(vendor: Vendor, path: &Path) -> Result<Compiler, String> {
        let companion_paths = discovery::companions(vendor, path);
        let companions: Vec<_> = companion_paths.iter().filter_map(|path| Library::open(path).ok()).collect();
        let library = Library::open(path)?;
        let api = CompilerApi::resolve(&library, vendor.constants().column)?;

        let (mut major, mut minor) = (0, 0);
        // SAFETY: both are valid for writes.
        program::check(api.version.name, unsafe { (api.version.function)(&mut major, &mut minor) })?;
        let version = (major as u32, minor as u32);
        let architectures = match vendor {
            Vendor::Nvidia if version.0 < OLDEST_NVRTC => {
                return Err(format!("version {major}.{minor} is too old"));
            }
            Vendor::Nvidia => nvrtc_architectures(&library)?,
            // Of several, only the oldest lists nothing that hipRTC's own might lack.
            Vendor::Amd => {
                comgr_architectures(companions.last().ok_or("comgr is missing or does not load")?)?
            }
        };
        let files: Vec<_> = companion_paths.iter().map(|path| fingerprint(path)).collect();
        let identity = format!("{vendor} {major}.{minor} {} {}", fingerprint(path), files.join(" "));
        Ok(Compiler { vendor, api, version, path: path.into(), architectures, identity })
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}.{}", self.vendor.compiler_name(), self.version.0, self.version.1)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.path.display())
    }
}

/// A CUDA driver runs cubins up to its own major version. hipRTC is found beside its runtime.
pub(crate) fn newest_runnable(vendor: Vendor) -> Option<u32> {
    if vendor != Vendor::Nvidia {
        return None;
    }
    let major = Driver::get(vendor).and_then(Driver::major_version).ok()? as u32;
    // An older driver runs nothing of ours, which is for `Gpu::open` to say.
    (major >= OLDEST_NVRTC).then_some(major)
}

fn remedy(vendor: Vendor, newest_major: Option<u32>) -> String {
    let wheel = if newest_major == Some(12) { "nvidia-cuda-nvrtc-cu12" } else { "'nvidia-cuda-nvrtc==13.*'" };
    match vendor {
        Vendor::Nvidia => format!(
            "Run `pip install {wheel}` or install the CUDA toolkit; IMPEL_NVRTC, if set, must name the \
             library or its folder"
        ),
        Vendor::Amd => "Install ROCm 6 or 7, and set ROCM_PATH to its folder".into(),
    }
}

/// The real name and size of a library, which change with its patch release.
fn fingerprint(path: &Path) -> String {
    let real = path.is_absolute().then(|| path.canonicalize().ok()).flatten();
    let size = real.as_ref().and_then(|real| real.metadata().ok()).map_or(0, |metadata| metadata.len());
    format!("{}:{size}", real.as_deref().unwrap_or(path).file_name().unwrap_or_default().display())
}

fn nvrtc_architectures(nvrtc: &Library) -> Result<Vec<String>, String> {
    let api = NvrtcApi::resolve(nvrtc, ONLY_COLUMN)?;
    let mut count = 0;
    // SAFETY: `count` is valid for the write.
    program::check(api.architecture_count.name, unsafe { (api.architecture_count.function)(&mut count) })?;
    let mut numbers: Vec<c_int> = vec![0; count as usize];
    // SAFETY: there is room for as many as NVRTC said it has.
    program::check(api.architectures.name, unsafe { (api.architectures.function)(numbers.as_mut_ptr()) })?;
    Ok(numbers.iter().map(|number| format!("sm_{number}")).collect())
}

fn comgr_architectures(comgr: &Library) -> Result<Vec<String>, String> {
    let api = ComgrApi::resolve(comgr, ONLY_COLUMN)?;
    let mut count = 0;
    // SAFETY: `count` is valid for the write.
    unsafe { (api.isa_count.function)(&mut count) };
    let architecture = |index| {
        let mut name = ptr::null();
        // SAFETY: comgr leaves `name` null or points it at a static string.
        let name = unsafe {
            (api.isa_name.function)(index, &mut name);
            text_at(name)
        };
        Some(name?.strip_prefix("amdgcn-amd-amdhsa--")?.to_owned())
    };
    // No card reports a generic target, and hipRTC 6 ends the process when given one.
    Ok((0..count).filter_map(architecture).filter(|name| !name.ends_with("-generic")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::available_or_skip;

    fn nvrtc() -> Option<Compiler> {
        // Other tests here need the HIP runtime, and conda's cannot load after NVRTC has brought in the
        // system's older C++ library.
        let _ = Driver::get(Vendor::Amd);
        available_or_skip("nvrtc", Compiler::load(Vendor::Nvidia))
    }

    fn choose(paths: &[&Path], newest_major: Option<u32>, architecture: Option<&str>) -> Result<Compiler> {
        let candidates = paths.iter().map(|path| path.to_path_buf()).collect();
        Compiler::choose(Vendor::Nvidia, Ok(candidates), newest_major, architecture)
    }

    #[test]
    fn with_no_compiler_the_remedy_suits_the_driver() {
        let [for_12, for_13] = [12, 13].map(|driver| choose(&[], Some(driver), None).unwrap_err());
        assert!(for_12.to_string().contains("pip install nvidia-cuda-nvrtc-cu12"), "{for_12}");
        assert!(for_13.to_string().contains("nvidia-cuda-nvrtc==13"), "{for_13}");
        assert!(!for_12.is_absent());
    }

    #[test]
    fn a_broken_library_is_named_or_passed_over() {
        let broken = tempfile::NamedTempFile::new().unwrap();
        let error = choose(&[broken.path()], None, None).unwrap_err().to_string();
        assert!(error.contains(broken.path().to_str().unwrap()), "{error}");

        let Some(nvrtc) = nvrtc() else { return };
        assert_eq!(choose(&[broken.path(), nvrtc.path()], None, None).unwrap().path(), nvrtc.path());
    }

    #[test]
    fn a_compiler_must_suit_the_driver_and_the_card() {
        let Some(nvrtc) = nvrtc() else { return };
        let (found, major) = ([nvrtc.path()], nvrtc.version().0);
        assert!(choose(&found, Some(major), Some("sm_90")).is_ok());
        let error = choose(&found, Some(major - 1), None).unwrap_err().to_string();
        assert!(error.contains("newer than the driver"), "{error}");
        assert!(matches!(choose(&found, None, Some("sm_20")), Err(Error::UnknownArchitecture { .. })));
    }
}
